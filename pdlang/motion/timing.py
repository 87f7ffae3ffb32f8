"""Time a path: a backward pass for the ceiling, and a forward pass that follows it.

The ceiling is the highest speed at each place from which the arm can still obey every later limit and
stop at the end. An override scales it, and a hold scales it to nothing. Above the scaled ceiling the
arm brakes as hard as it may, so one pass serves running, slowing down and stopping.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from pdlang.motion.cells import Cell
from pdlang.motion.profile import Phase, Profile, State

_ROUNDING = 1 + 1e-9


class Ceiling(NamedTuple):
    """By cell: x at its end, and the deceleration that leads there."""

    at_exit: list[float]
    braking: list[float]

    def last(self, cells: int) -> "Ceiling":
        return Ceiling(self.at_exit[-cells:], self.braking[-cells:])

    def at(self, cells: Sequence[Cell], state: State) -> float:
        cell = cells[state.cell]
        braked = self.at_exit[state.cell] + 2 * self.braking[state.cell] * (cell.length - state.s)
        return min(cell.cap + cell.cap_slope * state.s, braked)

    def allows(self, cells: Sequence[Cell], state: State) -> bool:
        return state.x <= self.at(cells, state) * _ROUNDING


def ceiling_of(cells: Sequence[Cell]) -> Ceiling:
    at_exit, brakings = [], []
    x = 0.0
    for length, entry, cap, cap_slope, _, bound, _, share, *_ in reversed(cells):
        x = min(x, cap + cap_slope * length)
        braking = _growing(bound, share, x, length)
        at_exit.append(x)
        brakings.append(braking)
        x = min(cap, x + 2 * braking * length) / entry if entry else 0.0
    return Ceiling(at_exit[::-1], brakings[::-1])


def follow(cells: Sequence[Cell], ceiling: Ceiling, state: State, override: float, start_s: float) -> Profile:
    """From `state` at time `start_s` until the arm rests: at the end, or sooner if the override is 0."""
    scale = override * override
    phases: list[Phase] = []
    index, s, x = state
    time = start_s
    while True:
        cell = cells[index]
        length, braking = cell.length, ceiling.braking[index]
        # Across a cell the ceiling is its cap up to a knee, and then the braking line.
        braked = ceiling.at_exit[index] + 2 * braking * length
        closing = cell.cap_slope + 2 * braking
        knee = min((braked - cell.cap) / closing, length) if closing > 0 else 0.0
        while s < length and (scale or x):
            if s < knee:
                end, target, end_target = knee, cell.cap + cell.cap_slope * s, cell.cap + cell.cap_slope * knee
            else:
                end, end_target = length, ceiling.at_exit[index]
                target = end_target + 2 * braking * (length - s)
            target, end_target = target * scale, end_target * scale
            above = x > target * _ROUNDING
            if above:
                rate = -_shrinking(cell.braking, x, length - s)
            else:
                rate = scale * _growing(cell.speeding, cell.acceleration_share, x / scale, length - s)
            end_x = x + 2 * rate * (end - s)
            if (end_x < end_target) if above else (end_x > end_target):
                if above or x * _ROUNDING < target:
                    share = (target - x) / (target - x + end_x - end_target)
                    end, end_target = s + share * (end - s), target + share * (end_target - target)
                end_x = end_target
            speed, end_speed = math.sqrt(x), math.sqrt(end_x)
            if end > s and speed + end_speed > 0:
                duration = 2 * (end - s) / (speed + end_speed)
                acceleration = (end_speed - speed) / duration
                phases.append(Phase(time, time + duration, cell.station_at(end), index, s, speed, acceleration, 0.0))
                time += duration
            s, x = end, end_x
        if s < length or index + 1 == len(cells):
            return Profile(cells, phases, start_s, state, State(index, s, 0.0))
        index += 1
        s, x = 0.0, x * cells[index].entry


def _growing(bound: Sequence[float], share: float, x: float, length: float) -> float:
    """The largest steady u within `bound` while x grows from the value given over `length`."""
    offset, slope, other_offset, other_slope = bound
    first, second = offset + slope * x, other_offset + other_slope * x
    if slope < 0:
        first /= 1 - 2 * length * share * slope
    if other_slope < 0:
        second /= 1 - 2 * length * share * other_slope
    return share * (first if first < second else second)


def _shrinking(bound: Sequence[float], x: float, length: float) -> float:
    """The largest steady u within `bound` while x shrinks from the value given over `length`."""
    lines = (bound[:2], bound[2:])
    return min((offset + slope * x) / (1 + 2 * length * max(slope, 0.0)) for offset, slope in lines)
