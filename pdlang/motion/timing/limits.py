"""Kernels that work out what the axis and Cartesian limits allow on each grid interval.

At the squared path speed `speed_sq` and the path acceleration `acceleration`, an axis q has the speed
q' * sqrt(speed_sq) and the acceleration q' * acceleration + q'' * speed_sq. The limits give the maximum-velocity
curve, which bounds `speed_sq`, and for each `speed_sq` they bound `acceleration` from both sides.

They are kept at the start, the middle and the end of each interval. Neighbours in one row share such points, so all is
worked out by the row's own parameter, and only then scaled to the interval's progress.
"""

import math

import numpy as np

from pdlang.geometry.algebra import Array, Vector
from pdlang.geometry.pose import DEGREE, MM
from pdlang.geometry.tolerances import TINY
from pdlang.kernels import Record
from pdlang.motion.axis_group import Limits
from pdlang.motion.path.records import IN_PROPORTION, OVERLAP, STOP, Segments
from pdlang.motion.path.splines import (
    JOINTS,
    POSITION,
    QUATERNION,
    SHARE,
    Rows,
    derivative_of,
    polynomial_of,
    value_of,
)
from pdlang.motion.path.superposition import fade_slope
from pdlang.motion.timing.records import NOTED_SHARE, Grid
from pdlang.motion.timing.subdivision import is_leaving, link_intervals
from pdlang.robots.ik.model import KERNELS

# Curvature may use this share of an acceleration limit. The rest is kept so that the arm can always brake.
_CURVATURE_SHARE = 0.97
_NEARLY_ALL = 0.999
_STILL_DISTANCE, _STILL_ANGLE = 0.1 * MM, 0.1 * DEGREE  # a tool that moves less only waits for the auxiliary axes
_MOST_AT_ONCE = 32  # intervals

# The table of points has one column per point, and these rows.
_AT = 0
_SLOWNESS, _FASTEST_AXIS = 1, 2  # the largest q' over its speed limit
_LOAD, _BUSIEST_AXIS = 3, 4  # the largest q'' over its acceleration limit
_TRANSLATION, _ROTATION = 5, 8  # three rows each: the length of the first derivative; the second along and across it
_AXES = 11  # two rows each: the acceleration that it allows at rest, and what each unit of speed_sq takes from that


@KERNELS.entry
def bound_grid(limits: Limits, segments: Segments, rows: Rows, grid: Grid) -> bool:
    """Returns whether a limit may slow any move below its programmed speed."""
    link_intervals(segments, rows, grid)
    group, first, may_slow = limits[0], 0, False
    table = np.empty((_AXES + 2 * group["axes"], 2 * _MOST_AT_ONCE + 1))
    while first < len(grid):
        row, end = grid[first]["row"], first
        while end < min(len(grid), first + _MOST_AT_ONCE) and grid[end]["row"] == row:
            for half in range(3):
                table[_AT, 2 * (end - first) + half] = grid[end]["row_start"] + grid[end]["row_width"] * half / 2
            end += 1
        points = 2 * (end - first) + 1
        _tabulate_axes(group, rows, row, table, points)
        has_tool = _tabulate_tool(rows, row, table, points)
        for index in range(first, end):
            interval, point = grid[index], 2 * (index - first)
            active = _active_segment(segments, interval)
            top = _bound_speed(segments, active, interval, rows[row, SHARE, 1], table, point)
            _bound_acceleration(active["style"], interval, table, point, top, has_tool)
            may_slow = may_slow or (interval["blamed"] >= 0 and interval["speed_share"] < NOTED_SHARE)
        first = end
    return bool(may_slow)


def bound_at(bound: Record, speed_sq: float) -> float:
    return float(
        min(bound["offset"] + bound["slope"] * speed_sq, bound["other_offset"] + bound["other_slope"] * speed_sq)
    )


def _active_segment(segments: Array, interval: Record) -> Record:
    index = interval["segment"]
    return segments[segments[index]["join"]["previous"] if is_leaving(interval) else index]


def _tabulate_axes(group: Record, rows: Rows, row: int, table: Array, points: int) -> None:
    for point in range(points):
        table[_SLOWNESS, point] = table[_LOAD, point] = table[_FASTEST_AXIS, point] = table[_BUSIEST_AXIS, point] = 0.0
    for axis in range(group["axes"]):
        slope = derivative_of(polynomial_of(rows, row, JOINTS + axis))
        bend, acceleration = derivative_of(slope), float(group["accelerations"][axis])
        per_speed, per_acceleration = 1 / float(group["speeds"][axis]), 1 / acceleration
        for point in range(points):
            at = float(table[_AT, point])
            first, second = value_of(slope, at), value_of(bend, at)
            if abs(first) * per_speed > table[_SLOWNESS, point]:
                table[_SLOWNESS, point], table[_FASTEST_AXIS, point] = abs(first) * per_speed, axis + 1
            if abs(second) * per_acceleration > table[_LOAD, point]:
                table[_LOAD, point], table[_BUSIEST_AXIS, point] = abs(second) * per_acceleration, axis + 1
            per_slope = 1 / max(abs(first), TINY)
            table[_AXES + 2 * axis, point] = acceleration * per_slope
            table[_AXES + 2 * axis + 1, point] = (second if first > 0 else -second) * per_slope


def _tabulate_tool(rows: Rows, row: int, table: Array, points: int) -> bool:
    """Returns whether the tool's limits apply in this row."""
    has_tool = False
    for channel in range(QUATERNION, JOINTS):
        has_tool = has_tool or rows[row, channel, 0] != 0
    for line in range(_TRANSLATION, _AXES):
        for point in range(points):
            table[line, point] = 0.0
    for channel in range(POSITION, JOINTS if has_tool else 0):  # sum up first * first, first * second, second * second
        slope = derivative_of(polynomial_of(rows, row, channel))
        bend, line = derivative_of(slope), _TRANSLATION if channel < QUATERNION else _ROTATION
        if slope == (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0):
            continue
        for point in range(points):
            at = float(table[_AT, point])
            first, second = value_of(slope, at), value_of(bend, at)
            table[line, point] += first * first
            table[line + 1, point] += first * second
            table[line + 2, point] += second * second
    for point in range(points if has_tool else 0):
        for line in (_TRANSLATION, _ROTATION):
            rate_sq, second_sq, factor = float(table[line, point]), float(table[line + 2, point]), 1.0
            if line == _ROTATION:
                # A quaternion turns at half the angular speed. Even at a steady one it bends towards the centre of its
                # sphere, by the square of its rate, which is no acceleration of the tool.
                second_sq, factor = second_sq - rate_sq * rate_sq, 2.0
            rate = max(math.sqrt(rate_sq), TINY)
            along = float(table[line + 1, point]) / rate
            table[line, point], table[line + 1, point] = factor * rate, factor * along
            table[line + 2, point] = factor * math.sqrt(max(second_sq - along * along, 0.0))
    return bool(has_tool)


def _tool_motion(table: Array, line: int, point: int) -> Vector:
    return float(table[line, point]), float(table[line + 1, point]), float(table[line + 2, point])


def _bound_speed(
    segments: Array, active: Record, interval: Record, row_share: float, table: Array, point: int
) -> float:
    """Write the maximum-velocity curve. Returns its higher end, by the row's parameter."""
    segment, style = segments[interval["segment"]], active["style"]
    linear, angular = float(style["linear_acceleration"]), float(style["angular_acceleration"])
    curvature_share = _CURVATURE_SHARE * float(min(style["acceleration_share"], style["deceleration_share"]))
    # A load is the share of an acceleration limit that curvature uses when speed_sq is 1.
    axis_load = tool_load = across = busiest_axis = 0.0
    for own in range(point, point + 3):
        if table[_LOAD, own] > axis_load:
            axis_load, busiest_axis = float(table[_LOAD, own]), table[_BUSIEST_AXIS, own]
        _, along, bend = _tool_motion(table, _TRANSLATION, own)
        _, turning_along, turning_bend = _tool_motion(table, _ROTATION, own)
        turning_sq = (turning_along * turning_along + turning_bend * turning_bend) / (angular * angular)
        tool_load, across = (
            max(tool_load, (along * along + bend * bend) / (linear * linear), turning_sq),
            max(across, bend),
        )
    axis_load /= curvature_share
    load = max(axis_load, math.sqrt(tool_load) / curvature_share, across / (linear * _stress(segments, interval)), TINY)

    programmed = _programmed_slowness(segments, active, interval, row_share, table, point)
    at_start = 1 / max(_square(max(table[_SLOWNESS, point], programmed[0])), load)
    in_middle = 1 / max(_square(max(table[_SLOWNESS, point + 1], programmed[1])), load)
    at_end = 1 / max(_square(max(table[_SLOWNESS, point + 2], programmed[2])), load)
    # The curve is a line between the ends, and must stay below the value in the middle too.
    share, to_progress = min(1.0, 2 * in_middle / (at_start + at_end)), 1 / _square(interval["row_width"])
    interval["max_speed_sq"] = share * at_start * to_progress
    interval["max_speed_sq_slope"] = share * (at_end - at_start) * to_progress

    by_speed = _square(table[_SLOWNESS, point + 1])
    if max(by_speed, axis_load) * in_middle >= _NEARLY_ALL:
        interval["slowest_axis"] = table[_FASTEST_AXIS, point + 1] if by_speed >= axis_load else busiest_axis
    interval["blamed"] = -1
    interval["speed_share"] = programmed[1] * math.sqrt(share * in_middle) if programmed[1] > 0 else 1.0
    if not interval["in_blend"]:
        interval["blamed"] = -1 if _waits_for_auxiliary_axes(segment) else interval["segment"]
    elif segment["join"]["holds_speed"]:
        # Round a corner between two speeds, the lower is all that the program can expect.
        interval["blamed"] = previous = segment["join"]["previous"]
        expected = min(segment["style"]["linear_speed"], segments[previous]["style"]["linear_speed"])
        interval["speed_share"] *= style["linear_speed"] / expected
    interval["speed_share"] = min(interval["speed_share"], 1.0)
    return share * max(at_start, at_end)


def _stress(segments: Array, interval: Record) -> float:
    """The share of the linear acceleration that may act across the path."""
    segment = segments[interval["segment"]]
    if interval["in_blend"]:
        return (
            float(segments[segment["join"]["previous"]]["request"]["stress"]) if segment["join"]["holds_speed"] else 1.0
        )
    is_cartesian_fly = segment["request"]["corner"] not in (STOP, OVERLAP)
    return float(segment["request"]["stress"]) if segment["primitive"]["is_curve"] and is_cartesian_fly else 1.0


def _waits_for_auxiliary_axes(segment: Record) -> bool:
    request, primitive = segment["request"], segment["primitive"]
    is_still = primitive["length"] < _STILL_DISTANCE and primitive["angle"] < _STILL_ANGLE
    return bool(is_still and request["way"] != IN_PROPORTION and request["has_joints"] == 1)


def _programmed_slowness(
    segments: Array, active: Record, interval: Record, row_share: float, table: Array, point: int
) -> Vector:
    """At the three points, the seconds per unit of the row's parameter that the programmed speed takes."""
    segment = segments[interval["segment"]]
    join, style = segment["join"], active["style"]
    linear, angular = float(style["linear_speed"]), float(style["angular_speed"])
    by_axes = 0.0 if interval["in_blend"] else float(segment["axis_time_s"] * row_share)
    least = by_axes, by_axes, by_axes
    if interval["in_blend"] and not join["holds_speed"]:
        # Such a blend takes as long as the two parts that it replaces, and is no faster than the faster of them.
        previous = segments[join["previous"]]
        leaving_s = float(join["before"] * previous["nominal_time_s"] * row_share)
        entering_s = float(join["after"] * segment["nominal_time_s"] * row_share)
        start, half = float(interval["start"]), float(interval["width"]) / 2
        least = (
            leaving_s * fade_slope(1 - start) + entering_s * fade_slope(start),
            leaving_s * fade_slope(1 - start - half) + entering_s * fade_slope(start + half),
            leaving_s * fade_slope(1 - start - 2 * half) + entering_s * fade_slope(start + 2 * half),
        )
        linear = float(max(previous["style"]["linear_speed"], segment["style"]["linear_speed"]))
        angular = float(max(previous["style"]["angular_speed"], segment["style"]["angular_speed"]))
    return (
        max(table[_TRANSLATION, point] / linear, table[_ROTATION, point] / angular, least[0]),
        max(table[_TRANSLATION, point + 1] / linear, table[_ROTATION, point + 1] / angular, least[1]),
        max(table[_TRANSLATION, point + 2] / linear, table[_ROTATION, point + 2] / angular, least[2]),
    )


def _bound_acceleration(style: Record, interval: Record, table: Array, point: int, top: float, has_tool: bool) -> None:
    """Both bounds, from their values at a speed_sq of 0, of half of `top`, and of `top`."""
    at_rest = up_half = up_top = down_half = down_top = math.inf
    for own in range(point, point + 3):
        for line in range(_AXES, len(table), 2):
            room, used = float(table[line, own]), float(table[line + 1, own]) * top
            at_rest = min(at_rest, room)
            up_half, down_half = min(up_half, room - used / 2), min(down_half, room + used / 2)
            up_top, down_top = min(up_top, room - used), min(down_top, room + used)
        for line in range(_TRANSLATION, _AXES if has_tool else 0, 3):
            limit = float(style["linear_acceleration"] if line == _TRANSLATION else style["angular_acceleration"])
            rate, along, across = _tool_motion(table, line, own)
            per_rate, along, across = 1 / rate, along * top, across * top
            half_left = math.sqrt(max(limit * limit - across * across / 4, 0.0))
            top_left = math.sqrt(max(limit * limit - across * across, 0.0))
            at_rest = min(at_rest, limit * per_rate)
            up_half, up_top = (
                min(up_half, (half_left - along / 2) * per_rate),
                min(up_top, (top_left - along) * per_rate),
            )
            down_half = min(down_half, (half_left + along / 2) * per_rate)
            down_top = min(down_top, (top_left + along) * per_rate)
    width = float(interval["row_width"])
    _write_chords(interval["acceleration_bound"], (at_rest, up_half, up_top), top, width)
    _write_chords(interval["deceleration_bound"], (at_rest, down_half, down_top), top, width)
    interval["acceleration_share"], interval["deceleration_share"] = (
        style["acceleration_share"],
        style["deceleration_share"],
    )


def _write_chords(bound: Record, values: Vector, top: float, width: float) -> None:
    """Two chords of a bound that is known at 0, top / 2 and top. It is concave, so they stay below it."""
    (low, middle, high), per_width, to_slope = values, 1 / width, 2 * width / top
    bound["offset"], bound["slope"] = low * per_width, (middle - low) * to_slope
    bound["other_offset"], bound["other_slope"] = (2 * middle - high) * per_width, (high - middle) * to_slope


def _square(value: float) -> float:
    return float(value * value)
