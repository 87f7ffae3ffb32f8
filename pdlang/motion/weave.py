"""The wave that a tool swings about its seam, as polynomials over the distance along that seam. Metres."""

import itertools
from typing import NamedTuple

from pdlang.errors import RunError

MOST_PIECES = 16  # four strokes of three pieces, and four dwells
SHORTEST_WAVE = 1e-4

_ROUNDING_S = 0.05  # for which the tool speeds up or brakes at an end of a stroke


class WaveShape(NamedTuple):
    """What a program states. One of `length` and `transverse_speed` sets the pace, and the other is 0."""

    left: float
    right: float
    dwells_s: tuple[float, float, float]  # left, centre, right
    plane: float  # radians about the path
    is_smooth: bool
    length: float
    transverse_speed: float


class Weave(NamedTuple):
    length: float  # of one wave
    plane: float
    first_phase: float  # the share of the wave at which it crosses the seam to the left
    pieces: tuple[tuple[float, ...], ...]  # each its first phase, its width, and a quartic for the offset to the left


def weave_of(shape: WaveShape, speed: float) -> Weave:
    """For a tool that goes along the seam at this speed."""
    left_dwell, centre_dwell, right_dwell = (speed * dwell_s for dwell_s in shape.dwells_s)
    corners = [(-shape.right, right_dwell), (0.0, centre_dwell), (shape.left, left_dwell), (0.0, centre_dwell)]
    corners = corners if centre_dwell else corners[::2]
    swing, dwelling = 2 * (shape.left + shape.right), sum(dwell for _, dwell in corners)
    length = shape.length or dwelling + speed * swing / shape.transverse_speed
    if dwelling >= length:
        raise RunError(
            f"the dwells take {dwelling * 1000:g} mm, which leaves nothing of a wave of {length * 1000:g} mm"
        )
    if length < SHORTEST_WAVE:
        raise RunError(f"a wave is {length * 1000:.3g} mm long, and the least is {SHORTEST_WAVE * 1000:g}")
    pieces = []  # each a length and its coefficients
    for (start, dwell), (end, _) in itertools.pairwise([*corners, corners[0]]):
        stroke = (length - dwelling) * abs(end - start) / swing
        rounding = stroke / 2 if shape.is_smooth else min(stroke / 2, speed * _ROUNDING_S)
        pieces += [(dwell, (start, 0.0, 0.0, 0.0, 0.0)), *(_stroke(start, end, stroke, rounding) if stroke else ())]
    pieces = [piece for piece in pieces if piece[0] > length * 1e-6]
    widths = [own / sum(each for each, _ in pieces) for own, _ in pieces]
    starts = itertools.accumulate(widths, initial=0.0)
    rows = tuple((start, width, *quartic) for start, width, (_, quartic) in zip(starts, widths, pieces, strict=False))
    return Weave(length, shape.plane, _crossing(rows), rows)


def _stroke(start: float, end: float, length: float, rounding: float) -> list[tuple[float, tuple[float, ...]]]:
    """The slope rises as 3 t^2 - 2 t^3, stays, and falls again, so the curvature is continuous."""
    gain = (end - start) / (length - rounding) * rounding  # what the full slope would add over one rounding
    return [
        (rounding, (start, 0.0, 0.0, gain, -gain / 2)),
        (length - 2 * rounding, (start + gain / 2, end - start - gain, 0.0, 0.0, 0.0)),
        (rounding, (end - gain / 2, gain, 0.0, -gain, gain / 2)),
    ]


def _crossing(rows: tuple[tuple[float, ...], ...]) -> float:
    """The last phase before the offset rises above zero, by bisection. A wave with no left side begins at its top."""
    start, width, *quartic = next(
        (row for row in rows if sum(row[2:]) > 1e-12), max(rows, key=lambda row: sum(row[2:]))
    )
    low, high = 0.0, 1.0
    for _ in range(60):
        middle = (low + high) / 2
        is_left = sum(coefficient * middle**order for order, coefficient in enumerate(quartic)) > 0
        low, high = (low, middle) if is_left else (middle, high)
    return start + width * low
