"""Kernels for the smooth time laws. Cubic and cycloidal shape a move from stop to stop; the s-curve times the rest."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.geometry.tolerances import TINY
from pdlang.kernels import Matrix, Record
from pdlang.motion.move import TimeLaw
from pdlang.motion.timing.passes import ROUNDING
from pdlang.motion.timing.phases import coordinate_at, distance_after, time_to_cover, with_room, write_phase
from pdlang.motion.timing.records import PHASE, Grid, PathState, Phases
from pdlang.motion.timing.s_curve import STEPS_PER_SECTION, highest_entry, sections_of, write_steps
from pdlang.robots.ik.model import KERNELS

# A fixed shape is paced by the slowest place on its path. Beside a singularity it could take hours.
_MOST_DELAY = 4.0  # times what the s-curve takes


def _shape(accelerations: Sequence[float]) -> Matrix:
    """Steps that cover a unit length in a unit time, with straight lines between these accelerations."""
    duration_s = 1 / (len(accelerations) - 1)
    steps = [(duration_s, start, (end - start) / duration_s) for start, end in itertools.pairwise(accelerations)]
    length = speed = 0.0
    for _, acceleration, jerk in steps:
        length += distance_after(duration_s, speed, acceleration, jerk)
        speed += duration_s * (acceleration + jerk * duration_s / 2)
    return np.divide(steps, (1, length, length))


# Sampled accelerations: of the cubic a falling line, and of the cycloid one period of a sine.
SHAPES = {
    TimeLaw.S_CURVE: np.empty((0, 3)),
    TimeLaw.CUBIC: _shape([1 - k / 8 for k in range(17)]),
    TimeLaw.CYCLOIDAL: _shape([math.sin(math.tau * k / 64) for k in range(65)]),
}


@KERNELS.entry
def follow_smoothly(
    grid: Grid, kept: Phases, state: PathState, override: float, time_s: float, shape: Matrix
) -> tuple[Phases, float]:
    """The kept phases, and more from `state`, which has no acceleration, to the end. Also returns when that is.

    That time is NaN if the arm is too fast for what lies ahead.
    """
    first, progress, speed = state[0], state[1], math.sqrt(state[2])
    phases, count, steps = with_room(kept, len(kept), len(grid) - first), len(kept), np.empty((STEPS_PER_SECTION, 3))
    while first < len(grid):
        end = first + 1
        while end < len(grid) and grid[end]["entry_ratio"]:
            end += 1
        sections, first_phase, start_s, is_at_rest = (
            sections_of(grid, first, end, progress, speed),
            count,
            time_s,
            speed == 0,
        )
        if speed > highest_entry(sections) * ROUNDING:
            return kept, math.nan
        for section in sections:
            last = write_steps(section, speed, override, steps)
            place = section["first"], section["end"], section["progress"]
            phases, count, time_s = _lay_steps(grid, place, speed, steps, time_s, phases, count)
            speed = last * section["exit_ratio"]
        is_one_move = grid[end - 1]["end_coordinate"] - coordinate_at(grid[first], progress) <= 1
        if len(shape) and is_one_move and is_at_rest and time_s > start_s:
            shaped = _shaped(grid, (first, end, progress), shape, override)
            if shaped[0, 0] * len(shape) < _MOST_DELAY * (time_s - start_s):
                phases, count, time_s = _lay_steps(
                    grid, (first, end, progress), 0.0, shaped, start_s, phases, first_phase
                )
        first, progress, speed = end, 0.0, 0.0
    return phases[:count], time_s


def _lay_steps(
    grid: Array, place: tuple[int, int, float], speed: float, steps: Array, time_s: float, phases: Array, count: int
) -> tuple[Array, int, float]:
    """Append steps as phases, cut wherever they pass from one interval to the next.

    They cover a `place`: a first interval, the one after the last, and the progress in the first.
    """
    (index, end, progress), scale, first_phase = place, 1.0, count
    phases = with_room(phases, count, len(steps) + end - index)
    for step in range(len(steps)):
        duration_s, acceleration, jerk = float(steps[step, 0]), float(steps[step, 1]), float(steps[step, 2])
        while duration_s > 0:
            length, travel = float(grid[index]["length"]), distance_after(duration_s, speed, acceleration, jerk)
            left = (length - progress) * scale
            crosses = travel > left and index + 1 < end
            taken_s = time_to_cover(left, speed, acceleration, jerk, duration_s) if crosses else duration_s
            reached = length if crosses else min(progress + travel / scale, length)
            rates = progress, speed / scale, acceleration / scale, jerk / scale
            write_phase(phases[count], (time_s, time_s + taken_s), coordinate_at(grid[index], reached), index, rates)
            count, time_s, speed = (
                count + 1,
                time_s + taken_s,
                max(speed + taken_s * (acceleration + jerk * taken_s / 2), 0.0),
            )
            progress, duration_s, acceleration = reached, duration_s - taken_s, acceleration + jerk * taken_s
            if crosses:
                index, progress, scale = index + 1, 0.0, scale / math.sqrt(grid[index + 1]["entry_ratio"])
    if count > first_phase:
        phases[count - 1]["end_coordinate"] = grid[end - 1]["end_coordinate"]
    return phases, count, time_s


def _shaped(grid: Array, place: tuple[int, int, float], shape: Array, override: float) -> Array:
    """The steps of the shape, in the shortest time that keeps every limit."""
    length, scale = grid[place[0]]["length"] - place[2], 1.0
    for index in range(place[0] + 1, place[1]):
        scale /= math.sqrt(grid[index]["entry_ratio"])
        length += grid[index]["length"] * scale
    phases, count, _ = _lay_steps(grid, place, 0.0, _lasting(shape, length, 1.0), 0.0, np.empty(0, PHASE), 0)
    load = TINY
    for phase in phases[:count]:
        load = max(load, _load(grid[phase["interval"]], phase))
    return _lasting(shape, length, math.sqrt(load) / override)


def _lasting(shape: Array, length: float, time_s: float) -> Array:
    steps, scale = np.empty_like(shape), length / (time_s * time_s)
    for step in range(len(shape)):
        steps[step, 0], steps[step, 1], steps[step, 2] = (
            shape[step, 0] * time_s,
            shape[step, 1] * scale,
            shape[step, 2] * scale / time_s,
        )
    return steps


def _load(interval: Record, phase: Record) -> float:
    """The square of the factor by which a phase would have to be slowed."""
    duration_s, first = phase["end_s"] - phase["start_s"], phase["acceleration"]
    last = first + phase["jerk"] * duration_s
    speed = max(phase["speed"], phase["speed"] + duration_s * (first + last) / 2)
    acceleration = first if abs(first) >= abs(last) else last
    bound = interval["acceleration_bound"] if acceleration > 0 else interval["deceleration_bound"]
    needed = abs(acceleration) / (
        interval["acceleration_share"] if acceleration > 0 else interval["deceleration_share"]
    )
    by_first = (needed - min(bound["slope"], 0.0) * speed * speed) / bound["offset"]
    by_other = (needed - min(bound["other_slope"], 0.0) * speed * speed) / bound["other_offset"]
    highest = interval["max_speed_sq"] + min(interval["max_speed_sq_slope"] * interval["length"], 0.0)
    return float(max(speed * speed / highest, by_first, by_other))
