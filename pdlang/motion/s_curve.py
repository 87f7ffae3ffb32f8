"""The jerk-limited time law.

Neighbouring cells with like limits merge into sections. The acceleration along the path is zero where two
sections meet, and within one the speed ramps to a cruise and on to the next section's, inside the section's box.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pdlang.motion.cells import Cell
from pdlang.motion.limits import JERK_TIME_S
from pdlang.motion.stretches import Step, Stretch

_WORTH_A_SECTION_S = JERK_TIME_S / 2  # merging cells may cost this much time
_ROUNDING = 1 + 1e-9


class Box(NamedTuple):
    speed: float
    speeding: float
    braking: float
    jerk: float

    def slowed(self, override: float) -> "Box":
        return Box(
            self.speed * override, self.speeding * override**2, self.braking * override**2, self.jerk * override**3
        )

    def ramp_times(self, start: float, end: float) -> tuple[float, float]:
        """How long the acceleration takes to build up, and how long it stays."""
        change, most = abs(end - start), self.speeding if end > start else self.braking
        if change * self.jerk < most * most:
            return math.sqrt(change / self.jerk), 0.0
        return most / self.jerk, change / most - most / self.jerk

    def ramp_length(self, start: float, end: float) -> float:
        building, staying = self.ramp_times(start, end)
        return (start + end) * (building + staying / 2)

    def ramp(self, start: float, end: float) -> list[Step]:
        (building, staying), jerk = self.ramp_times(start, end), math.copysign(self.jerk, end - start)
        return [Step(building, 0.0, jerk), Step(staying, jerk * building, 0.0), Step(building, jerk * building, -jerk)]


class _Section(NamedTuple):
    stretch: Stretch
    box: Box
    exit: float  # the next section's speed over this one's, where they meet


def s_curve(
    cells: Sequence[Cell], stretch: Stretch, speed: float, override: float
) -> list[tuple[Stretch, float, list[Step]]] | None:
    """Each section with its first speed and its steps, up to a stop. None if the arm is too fast for that."""
    sections = _sections(cells, stretch, speed)
    highest_exits, highest = [], 0.0
    for section in reversed(sections):
        highest_exits.append(last := min(highest / section.exit, section.box.speed))
        highest = _highest_entry(section, last)
    if speed > highest * _ROUNDING:
        return None
    planned = []
    for section, highest_exit in zip(sections, reversed(highest_exits), strict=True):
        steps, last = _steps(section, speed, highest_exit, override)
        planned.append((section.stretch, speed, steps))
        speed = last * section.exit
    return planned


def _sections(cells: Sequence[Cell], stretch: Stretch, first_speed: float) -> list[_Section]:
    """Each section measures its length in the s of its first cell."""
    sections: list[_Section] = []
    first, s = stretch.first, stretch.s
    box, length, scale = Box(*cells[first].box), cells[first].length - s, 1.0
    least_time, quickest_ramp = length / box.speed, min(box[1:3])
    for index in range(first + 1, stretch.end):
        cell = cells[index]
        scale /= math.sqrt(cell.entry)
        speed, speeding, braking, jerk = (limit * scale for limit in cell.box)
        merged = Box(min(box.speed, speed), min(box.speeding, speeding), min(box.braking, braking), min(box.jerk, jerk))
        longer, least_time = length + cell.length * scale, least_time + cell.length * scale / speed
        lost = longer / merged.speed - least_time
        quickest_ramp = max(quickest_ramp, min(speeding, braking))
        if length > 2 * JERK_TIME_S * merged.speed or longer - length > 2 * JERK_TIME_S * merged.speed:
            # A section that is over in a moment has no time to use a higher acceleration.
            lost += merged.speed * (1 / min(merged[1:3]) - 1 / quickest_ramp) / 4
        if lost < _WORTH_A_SECTION_S and (sections or merged.speed * _ROUNDING >= first_speed):
            box, length = merged, longer
        else:
            sections.append(_Section(Stretch(first, index, s, length), box, 1 / scale))
            first, s, box, length, scale = index, 0.0, Box(*cell.box), cell.length, 1.0
            least_time, quickest_ramp = length / box.speed, min(box[1:3])
    return [*sections, _Section(Stretch(first, stretch.end, s, length), box, 1.0)]


def _highest_entry(section: _Section, last: float) -> float:
    box, length = section.box, section.stretch.length
    return _furthest(lambda first: box.ramp_length(first, last) <= length, last, box.speed)


def _steps(section: _Section, first: float, highest_exit: float, override: float) -> tuple[list[Step], float]:
    """Also returns the speed at the end."""
    length, box, wanted = section.stretch.length, section.box.slowed(override), highest_exit * override
    cruise = box.speed
    if first > cruise * _ROUNDING or (first > wanted and box.ramp_length(first, wanted) > length * _ROUNDING):
        box = section.box  # the override has just come down, so the arm slows as fast as it may
    certain = min(first, wanted if box is not section.box else highest_exit)
    last = _furthest(lambda speed: box.ramp_length(first, speed) <= length, certain, wanted)

    def ramps(speed: float) -> float:
        return box.ramp_length(first, speed) + box.ramp_length(speed, last)

    cruise = _furthest(lambda speed: ramps(speed) <= length, max(first, last), max(cruise, last))
    cruising = max(length - ramps(cruise), 0.0) / cruise if cruise else 0.0
    return [*box.ramp(first, cruise), Step(cruising, 0.0, 0.0), *box.ramp(cruise, last)], last


def _furthest(fits: Callable[[float], bool], certain: float, wanted: float) -> float:
    """The value nearest to `wanted` that fits, by bisection from one that is certain to."""
    if fits(wanted):
        return wanted
    for _ in range(200):
        if abs(wanted - certain) <= 1e-7 * certain:
            break
        middle = (certain + wanted) / 2
        certain, wanted = (middle, wanted) if fits(middle) else (certain, middle)
    return certain
