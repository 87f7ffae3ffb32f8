"""The limit monitor: kernels that let only those set-points through after which the arm can still stop.

Its way to brake needs no kinematics, so it also works at a singularity and at the edge of the reach: all axes slow down
in proportion, along a straight line in joint space. The ranges are convex, so that line is inside them if its end is.
"""

import math

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.kernels import Record
from pdlang.motion.online.records import NO_CAUSE, OUT_OF_RANGE, TOO_FAST, TOO_SUDDEN
from pdlang.robots.ik.inverse import NO_RANGE, range_passed

_MOST_LAG = 2e-4  # radians or metres by which an axis at its limit may fall behind
_CATCHING_UP = 0.1  # the share of its acceleration that it counts on for that
_STILL = 1e-11  # a smaller step is rounding in the inverse kinematics


def follow_wanted(arm: Record, limits: Record, state: Record, steps: Array) -> tuple[int, int]:
    """Take the step to the wanted joints. If the arm cannot, nothing changes; returns the cause and the culprit."""
    tick_s, joints = state["tick_s"], state["joints"]
    for axis in range(len(steps)):
        most_step, most_change = limits["speeds"][axis] * tick_s, limits["accelerations"][axis] * tick_s * tick_s
        wanted_step, last = state["wanted_step"][axis], state["step"][axis]
        lag = state["wanted"][axis] - wanted_step - joints[axis]
        step = wanted_step + math.copysign(min(abs(lag), math.sqrt(2 * _CATCHING_UP * most_change * abs(lag))), lag)
        step = step if abs(step) > _STILL else 0.0
        steps[axis] = min(max(min(max(step, -most_step), most_step), last - most_change), last + most_change)
        if abs(lag + wanted_step - steps[axis]) > _MOST_LAG:
            return TOO_FAST if abs(steps[axis]) >= most_step else TOO_SUDDEN, axis
    passed = range_passed_by_stop(arm, limits, state, steps, 1.0)
    if passed != NO_RANGE:
        return OUT_OF_RANGE, passed
    for axis in range(len(steps)):
        state["step"][axis] = steps[axis]
        joints[axis] += steps[axis]
    return NO_CAUSE, 0


def brake(limits: Record, state: Record) -> None:
    ticks = braking_ticks(limits, state, state["step"])
    for axis in range(limits["axes"]):
        state["step"][axis] *= 1 - 1 / ticks if ticks > 1 else 0.0
        state["joints"][axis] += state["step"][axis]


def braking_ticks(limits: Record, state: Record, steps: Array) -> float:
    ticks = 0.0
    for axis in range(limits["axes"]):
        ticks = max(ticks, abs(steps[axis]) / (limits["accelerations"][axis] * state["tick_s"] * state["tick_s"]))
    return ticks


def range_passed_by_stop(arm: Record, limits: Record, state: Record, steps: Array, first: float) -> int:
    """If the arm took `first` of these steps, and then braked."""
    ticks = braking_ticks(limits, state, steps)
    whole = math.floor(ticks)
    count = first + (whole - whole * (whole + 1) / (2 * ticks) if whole else 0.0)  # the steps shrink by 1 / ticks each
    stop = np.empty(limits["axes"])
    for axis in range(len(stop)):
        stop[axis] = state["joints"][axis] + count * steps[axis]
    return range_passed(arm, stop)
