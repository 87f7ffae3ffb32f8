"""Runs of cells under one parameter, which is the s of the first cell carried on through the rest.

Legs and blends join with continuous curvature in it, so the arm moves as smoothly as that parameter does.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pdlang.motion.cells import Cell
from pdlang.motion.profile import Phase, distance_after, time_to_cover


class Stretch(NamedTuple):
    first: int
    end: int  # the cell after its last
    s: float  # where it starts in its first cell
    length: float


class Step(NamedTuple):
    """A time of steady jerk."""

    duration: float
    acceleration: float  # at its start
    jerk: float


def between_stops(cells: Sequence[Cell], first: int, s: float) -> Iterator[Stretch]:
    length, scale = cells[first].length - s, 1.0
    for index in range(first + 1, len(cells)):
        cell = cells[index]
        if cell.entry:
            scale /= math.sqrt(cell.entry)
            length += cell.length * scale
        else:
            yield Stretch(first, index, s, length)
            first, s, length, scale = index, 0.0, cell.length, 1.0
    yield Stretch(first, len(cells), s, length)


def lay_steps(
    cells: Sequence[Cell], stretch: Stretch, speed: float, steps: Sequence[Step], time_s: float
) -> list[Phase]:
    """Cut steps that cover a stretch wherever they pass from one cell to the next."""
    phases: list[Phase] = []
    index, s, scale = stretch.first, stretch.s, 1.0
    for duration, acceleration, jerk in steps:
        while duration > 0:
            cell, travel = cells[index], distance_after(duration, speed, acceleration, jerk)
            left = (cell.length - s) * scale
            crosses = travel > left and index + 1 < stretch.end
            taken = time_to_cover(left, speed, acceleration, jerk, duration) if crosses else duration
            end = cell.length if crosses else min(s + travel / scale, cell.length)
            rates = speed / scale, acceleration / scale, jerk / scale
            phases.append(Phase(time_s, time_s := time_s + taken, cell.station_at(end), index, s, *rates))
            speed = max(speed + taken * (acceleration + jerk * taken / 2), 0.0)
            s, duration, acceleration = end, duration - taken, acceleration + jerk * taken
            if crosses:
                index, s, scale = index + 1, 0.0, scale / math.sqrt(cells[index + 1].entry)
    if phases:
        phases[-1] = phases[-1]._replace(end_station=cells[stretch.end - 1].end_station)
    return phases
