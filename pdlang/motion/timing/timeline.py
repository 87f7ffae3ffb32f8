"""The planned motion of a group of axes over time. It can be held, slowed or dropped at any moment."""

import math
from collections.abc import Iterator

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.kernels import with_own_dtype
from pdlang.motion.move import TimeLaw
from pdlang.motion.path.splines import Rows, no_rows
from pdlang.motion.timing.laws import SHAPES, follow_smoothly
from pdlang.motion.timing.passes import forward_pass
from pdlang.motion.timing.profile import AT_START, NO_GRID, NO_PHASES, Profile, Samples
from pdlang.motion.timing.records import PHASE, SLIVER, Grid
from pdlang.robots.kinematics import Joints

_MOST_TRIES = 8  # of the moments at which a smooth law may take up a new override
_LONGEST_WAIT_S = 0.6  # of a new override, for a smooth law to finish a ramp
_FIRST_WAIT_S, _LEAST_LEAD_S = 0.02, 0.5  # of `longer_commitments`
_TRAPEZOID = TimeLaw.TRAPEZOID  # looking it up in its class is slow
_NO_ROWS = no_rows(0)


class Timeline:
    """Every change takes effect at `now_s` or later. Up to then the set-points are committed."""

    def __init__(self, joints: Joints) -> None:
        self.time_law = TimeLaw.TRAPEZOID  # set before the first move
        self.now_s = 0.0
        self.end_joints = joints  # where the planned motion leads
        self._override = 1.0
        self._profile: Profile | None = None
        self._braking: Profile | None = None  # what is left of cancelled moves; the profile comes after it

    @property
    def override(self) -> float:
        """Scales the speed along the path, from 0 (hold) to 1."""
        return self._override

    @property
    def profile(self) -> Profile | None:
        """The plan in force. A change replaces it, so one that was kept can be adopted again."""
        return self._profile

    @property
    def is_smooth(self) -> bool:
        """Whether a smooth law is in force. A hold brakes as the trapezoid does."""
        return self.time_law is not _TRAPEZOID and self._override > 0

    def set_override(self, share: float, restart_s: float = 0.0) -> None:
        """An arm that stands under a hold starts again no sooner than `restart_s`."""
        profile, was_held = self._profile, not self._override
        if share == self._override:
            return
        self._override = share
        if profile is None:
            return
        grid, rows = profile.grid, profile.rows
        if was_held and profile.end_s <= self.now_s:
            start_s = max(self.now_s, restart_s)
            self._profile = self.timed(
                Profile(grid, rows, NO_PHASES, start_s, start_s, profile.last, profile.last), grid, rows
            )
            return
        times = [self.now_s]
        if self.is_smooth:
            soon = [at for at in profile.steady_times(self.now_s, _MOST_TRIES) if at < self.now_s + _LONGEST_WAIT_S]
            times = soon if was_held else soon + times
        for time_s in times:
            kept = profile.between(self.now_s, time_s)
            if timed := self.timed(kept, kept.grid, rows):
                self._profile = timed
                return
        self._profile = self.timed(profile.stopping_from(self.now_s), grid, rows)

    @property
    def rest_s(self) -> float:
        """When the arm comes to rest, at the end of the queue or under a hold."""
        last = self._profile or self._braking
        return last.end_s if last and last.end_s > self.now_s else self.now_s

    @property
    def joints(self) -> Joints:
        profile = self._braking or self._profile
        return profile.joints_at(self.now_s) if profile else self.end_joints

    def time_at(self, coordinate: float) -> float:
        """When the arm gets to a path coordinate, as planned now; infinity if a hold stops it short."""
        return self._profile.time_at(coordinate) if self._profile else self.rest_s

    def committed(self, to_the_end: bool) -> Profile:
        """The motion that must stay if the path changes further on: a smooth law has to finish its ramp."""
        profile = self._profile
        if profile is None:
            return Profile(NO_GRID, _NO_ROWS, NO_PHASES, self.rest_s, self.rest_s, AT_START, AT_START)
        if to_the_end:
            return profile.between(self.now_s, profile.end_s)
        return profile.between(self.now_s, profile.steady_times(self.now_s, 1)[0] if self.is_smooth else self.now_s)

    def longer_commitments(self, coordinate: float) -> Iterator[Profile]:
        """Ever more of the planned motion, each ending with no acceleration and well before a path coordinate.

        A smooth law divides the path anew from wherever it goes on, and may then find the present speed too high.
        """
        profile, wait_s = self._profile, _FIRST_WAIT_S
        while profile and self.is_smooth:
            end_s = profile.steady_times(self.now_s + wait_s, 2)[-1]  # the first may lie inside a phase
            if end_s + _LEAST_LEAD_S > min(self.time_at(coordinate), profile.end_s):
                return
            yield profile.between(self.now_s, end_s)
            wait_s = max(1.5 * wait_s, end_s - self.now_s)

    def stopping_coordinate(self) -> float:
        """Where the arm would rest if it braked now."""
        assert self._profile
        stopping = self._profile.stopping_from(self.now_s)
        return stopping.coordinate_of(stopping.last)

    def end_at_stop(self, coordinate: float) -> bool:
        """Drop the path after a place at which the arm stops anyway. Returns False if the arm has passed it."""
        profile = self._profile
        assert profile
        if profile.coordinate_of(profile.state_at(self.now_s)) > coordinate + SLIVER:
            return False
        count = int(np.searchsorted(profile.grid["start_coordinate"], coordinate - SLIVER))
        if count <= profile.first[0]:
            self._profile = None
            return True
        phases = profile.phases[: np.searchsorted(profile.phases["interval"], count)]
        end_s, last = (
            float(phases[-1]["end_s"]) if len(phases) else profile.start_s,
            min(profile.last, (count - 1, 1.0, 0.0)),
        )
        self._profile = Profile(profile.grid[:count], profile.rows, phases, profile.start_s, end_s, profile.first, last)
        return True

    def timed(self, kept: Profile, grid: Grid, rows: Rows) -> Profile | None:
        """Go on from `kept` over a grid that begins like its own. None if a smooth law cannot brake in time for it."""
        if self.is_smooth:
            shape, last = SHAPES[self.time_law], (len(grid) - 1, 1.0, 0.0)
            phases, end_s = follow_smoothly.run(grid, kept.phases, kept.last, self._override, kept.end_s, shape)
            if math.isnan(end_s):
                return None
        else:
            phases, end_s, last = forward_pass.run(grid, kept.phases, kept.last, self._override, kept.end_s)
        return Profile(grid, rows, with_own_dtype(phases, PHASE), kept.start_s, end_s, kept.first, last)

    def adopt(self, profile: Profile) -> None:
        self._profile = profile

    def rest_at(self, joints: Joints) -> None:
        """After a cancel: the arm is known to stand here, whatever was planned."""
        self._braking, self.end_joints = None, joints

    def sample(self, times: Array) -> Samples:
        """The set-points at rising times from `now_s` on."""
        return self._sample(times, self._profile)

    def sample_stop(self, start_s: float, period_s: float) -> Samples:
        """The set-points of a hold that would begin at `start_s`, from one period later until rest."""
        stopping = self._profile.stopping_from(max(start_s, self.now_s)) if self._profile else None
        end_s = max([start_s, *(profile.end_s for profile in (stopping, self._braking) if profile)])
        return self._sample(start_s + period_s * np.arange(1, math.floor((end_s - start_s) / period_s) + 2), stopping)

    def _drop_what_is_over(self) -> None:
        if self._braking and self._braking.end_s <= self.now_s:
            self._braking = None
        if self._profile and self._profile.end_s <= self.now_s and self._profile.completes:
            self._profile = None

    def _brake_and_drop(self) -> None:
        if self._profile:
            braking = self._profile.stopping_from(self.now_s)
            self.end_joints = braking.joints_at(braking.end_s)
            self._braking = braking if len(braking.phases) else self._braking
        self._profile = None

    def _sample(self, times: Array, profile: Profile | None) -> Samples:
        rest = self.end_joints if profile is None or profile.completes else profile.joints_at(profile.end_s)
        positions = np.empty((len(times), len(rest)))
        positions[:] = rest
        samples = Samples(positions, np.zeros_like(positions), np.zeros_like(positions), np.zeros(len(times), np.int64))
        low = 0
        for part in (self._braking, profile):
            if part and len(part.phases) and (high := int(np.searchsorted(times, part.end_s))) > low:
                part.write_samples(times[low:high], Samples(*(column[low:high] for column in samples)))
                low = high
        if profile and not profile.completes:
            samples.lines[low:] = profile.grid[profile.last[0]]["line"]
        return samples
