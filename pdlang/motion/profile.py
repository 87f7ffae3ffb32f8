"""A timed path: where the arm is at any moment. Time is continuous; ticks only sample it."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.motion.cells import Cell
from pdlang.motion.spans import basis
from pdlang.robots.kinematics import Joints

_END_TIME, _END_STATION = attrgetter("end_s"), attrgetter("end_station")


class State(NamedTuple):
    cell: int
    s: float
    x: float


class Phase(NamedTuple):
    """A stretch of one cell with a steady acceleration of s."""

    start_s: float
    end_s: float
    end_station: float
    cell: int
    s: float
    speed: float
    acceleration: float


class Samples(NamedTuple):
    """One row per instant."""

    positions: Array
    velocities: Array
    accelerations: Array
    lines: Array  # of the move in progress, or 0


class Profile:
    def __init__(self, cells: Sequence[Cell], phases: list[Phase], start_s: float, first: State, last: State):
        self.cells = cells
        self.phases = phases
        self.start_s = start_s
        self.end_s = phases[-1].end_s if phases else start_s
        self.first = first
        self.last = last
        self.completes = last.cell == len(cells) - 1 and last.s >= cells[-1].length

    def state_at(self, time_s: float) -> State:
        if time_s >= self.end_s:
            return self.last
        if time_s <= self.start_s:
            return self.first
        phase = self.phases[bisect_right(self.phases, time_s, key=_END_TIME)]
        elapsed = time_s - phase.start_s
        speed = max(phase.speed + phase.acceleration * elapsed, 0.0)
        s = min(phase.s + (phase.speed + speed) / 2 * elapsed, self.cells[phase.cell].length)
        return State(phase.cell, s, speed * speed)

    def station_of(self, state: State) -> float:
        cell = self.cells[state.cell]
        return cell.end_station - (cell.end_station - cell.station) * (1 - state.s / cell.length)

    def time_at(self, station: float) -> float:
        """When the arm gets to a station: the start if it is behind, infinity if the arm stops short."""
        index = bisect_left(self.phases, station, key=_END_STATION)
        if index == len(self.phases):
            return self.end_s if self.completes or station <= self.station_of(self.last) else math.inf
        phase = self.phases[index]
        if station == phase.end_station:
            return phase.end_s
        cell = self.cells[phase.cell]
        ahead = (station - cell.station) / ((cell.end_station - cell.station) or 1.0) * cell.length - phase.s
        if ahead <= 0:
            return phase.start_s
        arrival_speed = math.sqrt(max(phase.speed**2 + 2 * phase.acceleration * ahead, 0.0))
        return min(phase.start_s + 2 * ahead / (phase.speed + arrival_speed), phase.end_s)

    def joints_at(self, time_s: float) -> Joints:
        state = self.state_at(time_s)
        cell = self.cells[state.cell]
        at = cell.origin + cell.width * state.s
        return tuple((np.array([at**order for order in range(len(cell.coefficients))]) @ cell.coefficients).tolist())

    def sample(self, times: Array) -> Samples:
        """At rising times between the start and the end."""
        low = bisect_right(self.phases, times[0], key=_END_TIME)
        phases = self.phases[low : bisect_right(self.phases, times[-1], key=_END_TIME) + 1]
        cells = [self.cells[phase.cell] for phase in phases]
        table = np.array(phases)
        which = np.searchsorted(table[:, 1], times, side="right")
        start_s, _, _, _, s, speed, acceleration = table[which].T
        origin, width, lines = np.array([(cell.origin, cell.width, cell.line) for cell in cells])[which].T
        elapsed = times - start_s
        at = origin + width * (s + elapsed * (speed + acceleration * elapsed / 2))
        rate, change = (width * (speed + acceleration * elapsed))[:, None], (width * acceleration)[:, None]
        slope = basis(at, 1)
        weights = np.stack([basis(at), slope * rate, slope * change + basis(at, 2) * rate**2], axis=1)
        values = weights @ np.array([cell.coefficients for cell in cells])[which]
        return Samples(values[:, 0], values[:, 1], values[:, 2], lines.astype(int))
