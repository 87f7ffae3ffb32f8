"""Kernels for steady limits on the speed, acceleration and jerk of progress, which the smooth laws keep to.

At the path speed v, acceleration a and jerk j, an axis q has the jerk q''' v^3 + 3 q'' v a + q' j. Each of the first
two terms is given a share of the axis's limit, and j gets what they leave.
"""

import math

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.geometry.tolerances import TINY
from pdlang.kernels import Record
from pdlang.motion.axis_group import JERK_TIME_S, Limits
from pdlang.motion.path.records import Segments
from pdlang.motion.path.splines import JOINTS, Rows, derivative_of, polynomial_of, value_of
from pdlang.motion.timing.limits import bound_at
from pdlang.motion.timing.records import NOTED_SHARE, Grid
from pdlang.robots.ik.model import KERNELS

_FIRST_TERM_SHARE = 2 / 3
_SECOND_TERM_DIVISOR = 3 * 5  # the factor in that term, and a fifth of the limit


@KERNELS.entry
def bound_jerk(limits: Limits, segments: Segments, rows: Rows, grid: Grid) -> None:
    """Speed costs acceleration, so no interval gets more of it than the arm can reach there."""
    group, reachable_sq = limits[0], _reachable_speed_sq(segments, grid)
    derivatives = np.empty((group["axes"], 3))
    for interval in grid:
        _largest_derivatives(rows, interval, derivatives)
        top_sq = min(interval["max_speed_sq"], interval["max_speed_sq"] + interval["max_speed_sq_slope"])
        speed_sq = min(
            _leaving_a_third(interval["acceleration_bound"]), _leaving_a_third(interval["deceleration_bound"])
        )
        if not interval["in_blend"]:
            speed_sq = min(speed_sq, reachable_sq[interval["segment"]] / (interval["width"] * interval["width"]))
        within_jerk, jerkiest_axis = _speed_within_jerk(group, derivatives)
        _write_steady_limits(group, interval, derivatives, min(math.sqrt(min(speed_sq, top_sq)), within_jerk))
        # Name the axis whose jerk limit slows the arm most, where that limit is the stricter or no other slows it.
        if within_jerk * within_jerk < top_sq:
            interval["slowest_axis"] = jerkiest_axis + 1
        elif interval["speed_share"] >= NOTED_SHARE:
            interval["slowest_axis"] = _busiest_axis(group, derivatives) + 1


def _largest_derivatives(rows: Rows, interval: Record, derivatives: Array) -> None:
    """Write the first, the second and the third of each axis, by progress."""
    start, width = float(interval["row_start"]), float(interval["row_width"])
    for axis in range(len(derivatives)):
        polynomial, unit = polynomial_of(rows, interval["row"], JOINTS + axis), 1.0
        for order in range(3):
            polynomial, unit = derivative_of(polynomial), unit * width
            at_ends = max(abs(value_of(polynomial, start)), abs(value_of(polynomial, start + width)))
            derivatives[axis, order] = unit * max(at_ends, abs(value_of(polynomial, start + width / 2)))


def _leaving_a_third(bound: Record) -> float:
    """The speed_sq at which curvature leaves a third of the acceleration."""
    offset, other_offset = bound["offset"], bound["other_offset"]
    by_other = (other_offset - min(offset, other_offset) / 3) / max(-bound["other_slope"], TINY)
    return float(min((offset - offset / 3) / max(-bound["slope"], TINY), by_other))


def _speed_within_jerk(group: Record, derivatives: Array) -> tuple[float, int]:
    """The third derivative goes with the cube of the width, so on a sliver between two blends it is far below TINY."""
    highest, jerkiest = TINY * TINY * TINY, 0
    for axis in range(len(derivatives)):
        if derivatives[axis, 2] > highest * group["jerks"][axis]:
            highest, jerkiest = derivatives[axis, 2] / group["jerks"][axis], axis
    return math.exp(math.log(_FIRST_TERM_SHARE / highest) / 3), jerkiest


def _busiest_axis(group: Record, derivatives: Array) -> int:
    highest, busiest = 0.0, 0
    for axis in range(len(derivatives)):
        if derivatives[axis, 0] > highest * group["accelerations"][axis]:
            highest, busiest = derivatives[axis, 0] / group["accelerations"][axis], axis
    return busiest


def _write_steady_limits(group: Record, interval: Record, derivatives: Array, speed: float) -> None:
    most = math.inf
    for axis in range(len(derivatives)):
        most = min(most, group["jerks"][axis] / _SECOND_TERM_DIVISOR / max(derivatives[axis, 1] * speed, TINY))
    up, down = interval["acceleration_bound"], interval["deceleration_bound"]
    acceleration = min(interval["acceleration_share"] * min(bound_at(up, 0.0), bound_at(up, speed * speed)), most)
    deceleration = min(interval["deceleration_share"] * min(bound_at(down, 0.0), bound_at(down, speed * speed)), most)
    jerk = up["offset"] / JERK_TIME_S
    for axis in range(len(derivatives)):
        first, second, third = derivatives[axis, 0], derivatives[axis, 1], derivatives[axis, 2]
        left = group["jerks"][axis] - speed * (third * speed * speed + 3 * second * max(acceleration, deceleration))
        jerk = min(jerk, left / max(first, TINY))
    steady = interval["steady"]
    steady["speed"], steady["acceleration"], steady["deceleration"], steady["jerk"] = (
        speed,
        acceleration,
        deceleration,
        jerk,
    )


def _reachable_speed_sq(segments: Array, grid: Array) -> Array:
    """By segment and in its shares, about how fast the arm gets between the stops or corners at its ends."""
    count = len(segments)
    in_corner, entry_sq, exit_sq = np.full(count, math.inf), np.zeros(count), np.full(count, math.inf)
    up, down = np.zeros(count), np.zeros(count)
    for interval in grid:
        index, width = interval["segment"], interval["width"]
        if interval["in_blend"]:
            in_corner[index] = min(in_corner[index], interval["max_speed_sq"] * width * width)
        else:
            up[index] = max(
                up[index], interval["acceleration_bound"]["offset"] * interval["acceleration_share"] * width
            )
            down[index] = max(
                down[index], interval["deceleration_bound"]["offset"] * interval["deceleration_share"] * width
            )
    for index in range(1, count):
        join = segments[index]["join"]
        if segments[index]["primitive"]["stretch"]:
            entry_sq[index] = math.inf
        elif join["after"]:
            entry_sq[index] = in_corner[index] * 4 * join["after"] * join["after"]
        if join["before"]:
            exit_sq[join["previous"]] = in_corner[index] * 4 * join["before"] * join["before"]
    reachable_sq = np.full(count, math.inf)
    for index in range(1, count):
        first, last = entry_sq[index], exit_sq[index] if segments[index]["runs_on"] else 0.0
        if up[index] > 0 and down[index] > 0:
            meeting = (2 * up[index] * down[index] + down[index] * first + up[index] * last) / (up[index] + down[index])
            top_sq = max(first, meeting, last)
            if top_sq * JERK_TIME_S * JERK_TIME_S <= 1:  # else it is over too soon to have a ramp of its own
                reachable_sq[index] = top_sq
    return reachable_sq
