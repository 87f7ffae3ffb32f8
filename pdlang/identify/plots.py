"""Plots of a fit, as one page that needs no network."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pdlang.geometry.algebra import Array
from pdlang.outputs import open_output
from pdlang.plotly_text import plotly_text

_COLOURS = ("#8a94a0", "#0b6bcb", "#d9480f", "#2b8a3e", "#862e9c")
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{title}</title>
<body style="font-family: system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem">
<h1>{title}</h1><pre style="overflow-x: auto">{text}</pre>{plots}</body></html>
"""


class Panel(NamedTuple):
    """Curves over one x. All its words are plain text."""

    title: str
    x_label: str
    y_label: str
    x: Array
    curves: Mapping[str, Array]
    log_x: bool = False
    log_y: bool = False


def write_plots(path: Path, title: str, text: str, panels: Sequence[Panel]) -> None:
    """`text` stands above the plots, as in a terminal."""
    plots = "".join(_plot(panel, is_first=not index) for index, panel in enumerate(panels))
    with open_output(path) as file:
        file.write(_PAGE.format(title=plotly_text(title), text=plotly_text(text), plots=plots))


def _plot(panel: Panel, is_first: bool) -> str:
    from plotly import graph_objects

    curves = [
        {
            "type": "scatter",
            "mode": "lines",
            "name": plotly_text(name),
            "x": panel.x,
            "y": values,
            "line": {"width": 1.5},
        }
        for name, values in panel.curves.items()
    ]
    layout = {
        "title": {"text": plotly_text(panel.title)},
        "xaxis": {"title": {"text": plotly_text(panel.x_label)}, "type": "log" if panel.log_x else "linear"},
        "yaxis": {"title": {"text": plotly_text(panel.y_label)}, "type": "log" if panel.log_y else "linear"},
        "template": "none",
        "colorway": _COLOURS,
        "margin": {"t": 50, "b": 50},
    }
    options = {"include_plotlyjs": is_first, "default_height": "300px", "config": {"displaylogo": False}}
    return str(graph_objects.Figure(curves, layout).to_html(full_html=False, **options))
