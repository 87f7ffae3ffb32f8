"""Kernels for the jerk-limited time law: the double-S profile (Biagiotti and Melchiorri, 2008).

Neighbouring grid intervals with like limits merge into sections. The path acceleration is zero where two sections
meet. Within one, the speed ramps to a cruise and on to the next section's, inside the section's steady limits.

A section has one parameter, which carries on the progress of its first interval. Segments and blends join with
continuous curvature in it, so the arm moves as smoothly as that parameter does.
"""

import math
from typing import TypeAlias

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.kernels import Record
from pdlang.motion.axis_group import JERK_TIME_S
from pdlang.motion.timing.passes import ROUNDING
from pdlang.robots.ik.model import record

SteadyLimits: TypeAlias = tuple[float, float, float, float]  # as the fields of STEADY_LIMITS

SECTION = record(
    ("first", np.int64),
    ("end", np.int64),  # the interval after its last
    ("progress", float),  # where it starts in its first interval
    ("length", float),
    ("limits", float, 4),
    ("exit_ratio", float),  # the next section's speed over this one's, where they meet
    ("highest_exit", float),
)
STEPS_PER_SECTION = 7  # a step is a row of its duration, its first acceleration and its jerk

_WORTH_A_SECTION_S = JERK_TIME_S / 2  # merging intervals may cost this much time
_NO_RAMP = -1.0


def sections_of(grid: Array, first: int, end: int, progress: float, first_speed: float) -> Array:
    """Of the intervals between two stops."""
    sections, count = np.empty(end - first, SECTION), 0
    limits, length, scale = _limits_of(grid[first], 1.0), float(grid[first]["length"]) - progress, 1.0
    least_s, quickest_ramp = length / limits[0], min(limits[1], limits[2])
    for index in range(first + 1, end):
        scale /= math.sqrt(grid[index]["entry_ratio"])
        own, own_length = _limits_of(grid[index], scale), float(grid[index]["length"]) * scale
        merged = min(limits[0], own[0]), min(limits[1], own[1]), min(limits[2], own[2]), min(limits[3], own[3])
        least_s, quickest_ramp = least_s + own_length / own[0], max(quickest_ramp, min(own[1], own[2]))
        lost_s = (length + own_length) / merged[0] - least_s
        if max(length, own_length) > 2 * JERK_TIME_S * merged[0]:
            # Ramps at the lower acceleration cost time too, unless the section is over before it could use more.
            lost_s += merged[0] * (1 / min(merged[1], merged[2]) - 1 / quickest_ramp) / 4
        if lost_s < _WORTH_A_SECTION_S and (count > 0 or merged[0] * ROUNDING >= first_speed):
            limits, length = merged, length + own_length
            continue
        _write_section(sections[count], (first, index), progress, length, limits, 1 / scale)
        count, first, progress, scale = count + 1, index, 0.0, 1.0
        limits, length = _limits_of(grid[index], 1.0), float(grid[index]["length"])
        least_s, quickest_ramp = length / limits[0], min(limits[1], limits[2])
    _write_section(sections[count], (first, end), progress, length, limits, 1.0)
    return sections[: count + 1]


def highest_entry(sections: Array) -> float:
    """From which the arm can still stop at their end. Also writes the highest exit of each."""
    highest = 0.0
    for index in range(len(sections) - 1, -1, -1):
        section = sections[index]
        limits = _slowed(section, 1.0)
        section["highest_exit"] = last = min(highest / float(section["exit_ratio"]), limits[0])
        highest = _nearest_that_fits(limits, section["length"], (_NO_RAMP, last), last, limits[0])
    return highest


def write_steps(section: Record, first: float, override: float, steps: Array) -> float:
    """Returns the speed at the end of the section."""
    length, limits, highest_exit = float(section["length"]), _slowed(section, override), float(section["highest_exit"])
    cruise, wanted, certain = limits[0], highest_exit * override, min(first, highest_exit)
    if first <= cruise * ROUNDING and (first <= wanted or _ramp_length(limits, first, wanted) <= length * ROUNDING):
        certain = min(first, wanted)
    else:
        limits = _slowed(section, 1.0)  # the override has just come down, so the arm slows as fast as it may
    last = _nearest_that_fits(limits, length, (first, _NO_RAMP), certain, wanted)
    cruise = _nearest_that_fits(limits, length, (first, last), max(first, last), max(cruise, last))
    _write_ramp(limits, first, cruise, steps, 0)
    steps[3, 0] = max(length - _ramps_length(limits, (first, last), cruise), 0.0) / cruise if cruise else 0.0
    steps[3, 1] = steps[3, 2] = 0.0
    _write_ramp(limits, cruise, last, steps, 4)
    return last


def _limits_of(interval: Record, scale: float) -> SteadyLimits:
    steady = interval["steady"]
    speed, jerk = float(steady["speed"] * scale), float(steady["jerk"] * scale)
    return speed, float(steady["acceleration"] * scale), float(steady["deceleration"] * scale), jerk


def _slowed(section: Record, override: float) -> SteadyLimits:
    limits, squared = section["limits"], override * override
    return (
        float(limits[0] * override),
        float(limits[1] * squared),
        float(limits[2] * squared),
        float(limits[3] * squared * override),
    )


def _write_section(
    section: Record, intervals: tuple[int, int], progress: float, length: float, limits: SteadyLimits, exit_ratio: float
) -> None:
    section["first"], section["end"] = intervals
    section["progress"], section["length"], section["exit_ratio"] = progress, length, exit_ratio
    for part in range(4):
        section["limits"][part] = limits[part]


def _ramp_times(limits: SteadyLimits, start: float, end: float) -> tuple[float, float]:
    """How long the acceleration takes to build up, and how long it stays."""
    change, most, jerk = abs(end - start), limits[1] if end > start else limits[2], limits[3]
    if change * jerk < most * most:
        return math.sqrt(change / jerk), 0.0
    return most / jerk, change / most - most / jerk


def _ramp_length(limits: SteadyLimits, start: float, end: float) -> float:
    if start == _NO_RAMP or end == _NO_RAMP:
        return 0.0
    building_s, staying_s = _ramp_times(limits, start, end)
    return (start + end) * (building_s + staying_s / 2)


def _ramps_length(limits: SteadyLimits, ends: tuple[float, float], speed: float) -> float:
    return _ramp_length(limits, ends[0], speed) + _ramp_length(limits, speed, ends[1])


def _write_ramp(limits: SteadyLimits, start: float, end: float, steps: Array, row: int) -> None:
    (building_s, staying_s), jerk = _ramp_times(limits, start, end), math.copysign(limits[3], end - start)
    steps[row, 0], steps[row, 1], steps[row, 2] = building_s, 0.0, jerk
    steps[row + 1, 0], steps[row + 1, 1], steps[row + 1, 2] = staying_s, jerk * building_s, 0.0
    steps[row + 2, 0], steps[row + 2, 1], steps[row + 2, 2] = building_s, jerk * building_s, -jerk


def _nearest_that_fits(
    limits: SteadyLimits, length: float, ends: tuple[float, float], certain: float, wanted: float
) -> float:
    """The speed nearest to `wanted` whose ramps from and to these ends fit in the length, by bisection."""
    if _ramps_length(limits, ends, wanted) <= length:
        return wanted
    for _ in range(200):
        if abs(wanted - certain) <= 1e-7 * certain:
            break
        middle = (certain + wanted) / 2
        certain, wanted = (middle, wanted) if _ramps_length(limits, ends, middle) <= length else (certain, middle)
    return certain
