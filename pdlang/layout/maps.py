"""Draw the map of cycle times, for a terminal or as a page. Over the heights and turns, it shows the best."""

from collections.abc import Iterator
from typing import Any

from pdlang.layout.placement import BaseSearch
from pdlang.layout.trials import Reason, Trial
from pdlang.plotly_text import plotly_text

_REASONS: dict[Reason, tuple[str, str, str]] = {  # the letter, the words and the colour
    "reach": (".", "out of reach", "#e9ecef"),
    "limit": ("L", "axis limit", "#b8a9d9"),
    "collision": ("X", "collision", "#e8948c"),
    "no room": ("#", "no room for the base", "#8a94a0"),
    "error": ("!", "another error", "#d9b382"),
}
_MOST_COLUMNS = 50  # in a terminal
_MOST_ROWS = 30
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{title}</title>
<body style="font-family: system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem">
<h1>{title}</h1><pre style="white-space: pre-wrap">{text}</pre>{plot}</body></html>
"""


def text_map(search: BaseSearch) -> str:
    """Digits rank the times, from 0 for the quickest."""
    xs, ys, cells = _cells(search)
    xs, ys = xs[:: 1 + (len(xs) - 1) // _MOST_COLUMNS], ys[:: 1 + (len(ys) - 1) // _MOST_ROWS]
    times = [each.time_s for each in cells.values() if each.time_s is not None]
    low, high = min(times, default=0.0), max(times, default=0.0)
    marks = {
        place: _REASONS[each.reason][0] if each.reason else _digit(each.time_s or 0.0, low, high)
        for place, each in cells.items()
    }
    if best := search.best:
        marks[min(xs, key=lambda x: abs(x - best.base[0])), min(ys, key=lambda y: abs(y - best.base[1]))] = "*"
    lines = [f"{y:8.0f} | {' '.join(marks[x, y] for x in xs)}" for y in reversed(ys)]
    left, right = f"{xs[0]:.0f}", f"{xs[-1]:.0f}" if len(xs) > 1 else ""
    lines.append(f"{'y, x':>8}   {left} {right:>{max(2 * len(xs) - 2 - len(left), 0)}}".rstrip())
    keys = ["* the best"] if best else []
    keys += [f"0 to 9: {low:.2f} to {high:.2f} s"] if times else []
    keys += (f"{letter} {words}" for letter, words, _ in _REASONS.values() if letter in marks.values())
    return "\n".join([*lines, "   ".join(keys)])


def _digit(time_s: float, low: float, high: float) -> str:
    return str(round(9 * (time_s - low) / (high - low))) if high > low else "0"


def _cells(search: BaseSearch) -> tuple[list[float], list[float], dict[tuple[float, float], Trial]]:
    """A place that has failed in a whole run counts as failing."""
    latest = {trial.base: trial for trial in search.trials}
    trials = sorted(
        (latest[trial.base] for trial in search.grid),
        key=lambda each: (each.time_s is None, each.time_s, not each.is_simulated, len(each.culprits)),
    )
    cells = {(each.base[0], each.base[1]): each for each in reversed(trials)}
    return sorted({x for x, _ in cells}), sorted({y for _, y in cells}), cells


def page(search: BaseSearch, title: str, text: str) -> str:
    """One that needs no network. `text` stands above the map."""
    from plotly import graph_objects

    layout = {
        "xaxis": {"title": {"text": "x of the base (mm)"}, "zeroline": False},
        "yaxis": {"title": {"text": "y of the base (mm)"}, "zeroline": False, "scaleanchor": "x"},
        "legend": {"orientation": "h", "y": 1.06},
        "template": "none",
        "margin": {"t": 40},
    }
    figure = graph_objects.Figure([*_tiles(search), *_landmarks(search)], layout)
    plot = figure.to_html(full_html=False, default_height="720px", config={"displaylogo": False})
    return _PAGE.format(title=plotly_text(title), text=plotly_text(text), plot=plot)


def _tiles(search: BaseSearch) -> Iterator[dict[str, Any]]:
    xs, ys, cells = _cells(search)
    rows = [[cells[x, y] for x in xs] for y in ys]

    def layer(reason: Reason | None) -> dict[str, Any]:
        values = [[(each.time_s or 0) if each.reason == reason else None for each in row] for row in rows]
        texts = [[_description(each) if each.reason == reason else "" for each in row] for row in rows]
        return {
            "type": "heatmap",
            "x": xs,
            "y": ys,
            "z": values,
            "text": texts,
            "hoverinfo": "text",
            "hoverongaps": False,
        }

    reasons = {each.reason for each in cells.values()}
    for reason, (_, words, colour) in _REASONS.items():
        if reason in reasons:
            scale = [[0, colour], [1, colour]]
            yield layer(reason) | {"name": words, "colorscale": scale, "showscale": False, "showlegend": True}
    if None in reasons:
        bar = {"title": {"text": "cycle (s)" if search.has_cycle else "run (s)"}}
        yield layer(None) | {"colorscale": "Viridis", "reversescale": True, "colorbar": bar}


def _landmarks(search: BaseSearch) -> Iterator[dict[str, Any]]:
    for name, outline in search.outlines.items():
        line = {"line": {"color": "#343a40", "width": 1}, "hoverinfo": "text", "showlegend": False}
        yield {
            "type": "scatter",
            "mode": "lines",
            "x": outline[:, 0],
            "y": outline[:, 1],
            "text": plotly_text(name),
            **line,
        }
    if points := search.point_positions:
        x, y, _ = zip(*points.values(), strict=True)
        words = {
            "text": list(map(plotly_text, points)),
            "textposition": "top center",
            "name": "points",
            "hoverinfo": "text",
        }
        mode = "markers+text" if len(points) <= _MOST_ROWS else "markers"
        yield {"type": "scatter", "mode": mode, "x": x, "y": y, "marker": {"color": "#0b6bcb"}, **words}
    for name, symbol, trial in (("now", "circle", search.present), ("best", "star", search.best)):
        if trial:
            marker = {"symbol": symbol, "size": 16, "color": "white", "line": {"color": "black", "width": 2}}
            words = {"name": name, "text": _description(trial), "hoverinfo": "text"}
            yield {
                "type": "scatter",
                "mode": "markers",
                "x": trial.base[:1],
                "y": trial.base[1:2],
                "marker": marker,
                **words,
            }


def _description(trial: Trial) -> str:
    outcome = plotly_text(trial.message) if trial.reason else f"{trial.time_s:.3f} s"
    return f"base = [{', '.join(f'{number:g}' for number in trial.base)}]<br>{outcome}"
