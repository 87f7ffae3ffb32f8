"""The smooth time laws. Cubic and cycloidal shape one move from stop to stop; the s-curve times all else."""

import itertools
import math
from collections.abc import Sequence

from pdlang.motion.cells import Cell
from pdlang.motion.move import TimeLaw
from pdlang.motion.profile import Phase, Profile, State, distance_after
from pdlang.motion.s_curve import s_curve
from pdlang.motion.stretches import Step, Stretch, between_stops, lay_steps

# A fixed shape is paced by the slowest place on its path. Beside a singularity it could take hours.
_MOST_DELAY = 4.0  # times what the s-curve takes


def _shape(accelerations: Sequence[float]) -> list[Step]:
    """Steps that cover a unit length in a unit time, with straight lines between these accelerations."""
    duration = 1 / (len(accelerations) - 1)
    steps = [Step(duration, start, (end - start) / duration) for start, end in itertools.pairwise(accelerations)]
    length = speed = 0.0
    for _, acceleration, jerk in steps:
        length += distance_after(duration, speed, acceleration, jerk)
        speed += duration * (acceleration + jerk * duration / 2)
    return [Step(duration, acceleration / length, jerk / length) for _, acceleration, jerk in steps]


_SHAPES = {
    TimeLaw.CUBIC: _shape([1 - k / 8 for k in range(17)]),
    TimeLaw.CYCLOIDAL: _shape([math.sin(math.tau * k / 64) for k in range(65)]),
}


def follow_smoothly(
    law: TimeLaw, cells: Sequence[Cell], state: State, override: float, start_s: float
) -> Profile | None:
    """From `state`, with no acceleration, to the end. None if the arm is too fast for what lies ahead."""
    phases: list[Phase] = []
    speed, time_s = math.sqrt(state.x), start_s
    for stretch in between_stops(cells, state.cell, state.s):
        sections = s_curve(cells, stretch, speed, override)
        if sections is None:
            return None
        is_one_move = cells[stretch.end - 1].end_station - cells[stretch.first].station_at(stretch.s) <= 1
        if law in _SHAPES and is_one_move and not speed and stretch.length:
            shaped = _shaped(cells, stretch, _SHAPES[law], override)
            if _duration(shaped) < _MOST_DELAY * sum(_duration(steps) for *_, steps in sections):
                sections = [(stretch, 0.0, shaped)]
        for section in sections:
            phases += lay_steps(cells, *section, time_s)
            time_s = phases[-1].end_s if phases else time_s
        speed = 0.0
    return Profile(cells, phases, start_s, state, State(len(cells) - 1, cells[-1].length, 0.0))


def _duration(steps: Sequence[Step]) -> float:
    return sum(step.duration for step in steps)


def _shaped(cells: Sequence[Cell], stretch: Stretch, shape: Sequence[Step], override: float) -> list[Step]:
    """The shape, in the shortest time that keeps every limit."""

    def lasting(time_s: float) -> list[Step]:
        scale = stretch.length / time_s**2
        return [Step(step.duration * time_s, step.acceleration * scale, step.jerk * scale / time_s) for step in shape]

    load = max(_load(cells[phase.cell], phase) for phase in lay_steps(cells, stretch, 0.0, lasting(1.0), 0.0))
    return lasting(math.sqrt(load) / override)


def _load(cell: Cell, phase: Phase) -> float:
    """The square of the factor by which a phase would have to be slowed."""
    duration = phase.end_s - phase.start_s
    x = max(phase.speed, phase.speed + duration * (phase.acceleration + phase.jerk * duration / 2)) ** 2
    u = max(phase.acceleration, phase.acceleration + phase.jerk * duration, key=abs)
    bound, share = (cell.speeding, cell.acceleration_share) if u > 0 else (cell.braking, cell.deceleration_share)
    loads = [(abs(u) / share - min(slope, 0.0) * x) / offset for offset, slope in (bound[:2], bound[2:])]
    return max(x / (cell.cap + min(cell.cap_slope * cell.length, 0.0)), *loads)
