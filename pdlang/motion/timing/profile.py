"""A timed path: where the arm is at any moment. Time is continuous; ticks only sample it."""

import math
from typing import NamedTuple

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.motion.path.splines import JOINTS, Rows, value_of
from pdlang.motion.timing.passes import forward_pass
from pdlang.motion.timing.phases import (
    coordinate_at,
    phases_between,
    state_in_motion,
    steady_times,
    time_in_motion,
    write_samples,
)
from pdlang.motion.timing.records import INTERVAL, PHASE, Grid, PathState, Phases
from pdlang.robots.ik.model import KERNELS
from pdlang.robots.kinematics import Joints

NO_GRID: Grid = np.empty(0, INTERVAL)
NO_PHASES: Phases = np.empty(0, PHASE)
AT_START: PathState = (0, 0.0, 0.0)

_PLAIN_SAMPLE_S = 3e-5  # what one takes, uncompiled


class Samples(NamedTuple):
    """One row per instant."""

    positions: Array
    velocities: Array
    accelerations: Array
    lines: Array  # of the move in progress, or 0


class Profile:
    """The phases from the state `first` until the arm rests at `last`, or until a time at which they were cut.

    Nothing changes a profile or its arrays, so one that was kept can be put in force again.
    """

    __slots__ = ("_times", "end_s", "first", "grid", "last", "phases", "rows", "start_s")

    def __init__(
        self, grid: Grid, rows: Rows, phases: Phases, start_s: float, end_s: float, first: PathState, last: PathState
    ) -> None:
        self.grid, self.rows, self.phases = grid, rows, phases
        self.start_s, self.end_s = start_s, end_s
        self.first, self.last = first, last
        self._times: dict[float, float] = {}  # the runtime asks for the same few places again and again

    @property
    def completes(self) -> bool:
        interval, progress, _ = self.last
        return interval == len(self.grid) - 1 and progress >= 1  # the last interval is never cut

    def state_at(self, time_s: float) -> PathState:
        if time_s >= self.end_s:
            return self.last
        if time_s <= self.start_s:
            return self.first
        return state_in_motion.run(self.grid, self.phases, time_s)

    def coordinate_of(self, state: PathState) -> float:
        return coordinate_at(self.grid[state[0]], state[1])

    def steady_times(self, time_s: float, most: int) -> list[float]:
        """The first moments, from this one on, at which the arm rests or progress has no acceleration."""
        return [*steady_times.run(self.phases, time_s, most).tolist(), max(self.end_s, time_s)][:most]

    def between(self, start_s: float, end_s: float) -> "Profile":
        """Without the intervals behind `start_s`. `end_s` is the same time, or the end of a phase."""
        start_s = max(start_s, self.start_s)
        behind, progress, speed_sq = self.state_at(start_s)
        first, grid = (0, progress, speed_sq), self.grid[behind:]
        if end_s <= start_s:
            return Profile(grid, self.rows, NO_PHASES, start_s, start_s, first, first)
        interval, progress, speed_sq = self.state_at(end_s)
        phases = phases_between.run(self.phases, start_s, end_s, behind)
        return Profile(grid, self.rows, phases, start_s, end_s, first, (interval - behind, progress, speed_sq))

    def stopping_from(self, start_s: float) -> "Profile":
        """The same path under a hold that begins at this time."""
        start_s = max(start_s, self.start_s)
        first = self.state_at(start_s)
        phases, end_s, last = forward_pass.run(self.grid, NO_PHASES, first, 0.0, start_s)
        return Profile(self.grid, self.rows, phases, start_s, end_s, first, last)

    def time_at(self, coordinate: float) -> float:
        """When the arm gets to a path coordinate: the start if it is behind, infinity if the arm stops short."""
        if (time_s := self._times.get(coordinate)) is None:
            time_s = max(time_in_motion.run(self.grid, self.phases, coordinate), self.start_s)
            if time_s == math.inf and (self.completes or coordinate <= self.coordinate_of(self.last)):
                time_s = self.end_s
            self._times[coordinate] = time_s
        return time_s

    def joints_at(self, time_s: float) -> Joints:
        index, progress, _ = self.state_at(time_s)
        interval = self.grid[index]
        at = float(interval["row_start"] + interval["row_width"] * progress)
        return tuple(value_of(polynomial, at) for polynomial in self.rows[interval["row"], JOINTS:].tolist())

    def write_samples(self, times: Array, samples: Samples) -> None:
        """At rising times before the end."""
        KERNELS.expect(len(times) * _PLAIN_SAMPLE_S)
        write_samples.run(self.grid, self.rows, self.phases, np.ascontiguousarray(times, dtype=float), *samples)
