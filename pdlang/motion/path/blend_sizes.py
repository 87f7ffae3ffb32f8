"""Kernels that decide how much of its two segments each blend replaces, by the fly settings of the program.

The `turn` of a corner is the distance between the two unit tangents: 2 sin(a / 2) for a change of direction of a.
"""

import math

import numpy as np

from pdlang.geometry.algebra import Vector, scale
from pdlang.geometry.scalars import distance
from pdlang.geometry.tolerances import STANDSTILL, TINY
from pdlang.kernels import Record
from pdlang.motion.axis_group import Limits
from pdlang.motion.path.frames import base_at, have_same_frames, pose_at
from pdlang.motion.path.records import AUTOMATIC, LEAVING, OVERLAP, PASSING, WITHIN, Segments
from pdlang.motion.path.splines import JOINTS, POSITION, SHARE, Rows, derivative_of, polynomial_of, value_of
from pdlang.motion.path.superposition import blends_in_cartesian_space, fade, superpose_joints, superposed_pose
from pdlang.motion.path.weaving import weaves
from pdlang.robots.ik.forward import flange_of
from pdlang.robots.ik.model import KERNELS, Model

# Between two lines, the middle of a blend of radius r lies r * fade(1/2) * turn from the corner.
_MISS_PER_RADIUS = fade(0.5)
# There its derivatives are r * sqrt(4 - turn^2) and 3 * r * turn, so its curvature is 3 * turn / (r * (4 - turn^2)).
# A speed v keeps within stress * a if r >= 6 * turn / (4 - turn^2) / stress times the braking distance v^2 / (2 a).
_RADIUS_PER_BRAKING_DISTANCE = 6.3  # 6, and 5 % for the reserve that the limits keep
_RIGHT_ANGLE_TURN = math.sqrt(2)
_TANGENT_TURN = 0.01  # about half a degree; such a join has no corner to keep a distance from
_MISS_TOLERANCE = 2e-7  # metres
_MOST_SEARCH_STEPS = 40
_GOLDEN_SHARE = (math.sqrt(5) - 1) / 2
_GOLDEN_STEPS = 24


@KERNELS.entry
def size_blends(model: Model, limits: Limits, segments: Segments, rows: Rows) -> None:
    """No blend takes more than half of a segment."""
    for index in range(1, len(segments)):
        second = segments[index]
        first, join = segments[second["join"]["previous"]], second["join"]
        if not (second["moves"] and first["flies_on"]) or second["primitive"]["stretch"]:
            continue
        loses_the_wave = (weaves(first) or weaves(second)) and not blends_in_cartesian_space(first, second)
        if first["is_stepped"] or second["is_stepped"] or loses_the_wave:
            join["shrank"] = True
            continue
        lengths = first["primitive"]["length"], second["primitive"]["length"]
        arriving, arriving_effort = _end_rates(limits[0], rows, first["end_row"] - 1 - int(first["leads_out"]), 1.0)
        leaving, leaving_effort = _end_rates(limits[0], rows, second["first_row"] + int(second["leads_in"]), 0.0)
        if first["request"]["corner"] != OVERLAP and min(lengths) > STANDSTILL:
            radius = _radius(model[0], first, second, rows)
            before, after = radius / lengths[0], radius / lengths[1]
            join["holds_speed"] = have_same_frames(first["style"], second["style"])
        else:
            before, after = _overlapping(first, second, arriving_effort, leaving_effort)
        if min(before * arriving, after * leaving) > STANDSTILL:
            join["before"], join["after"] = before, after


def _slope(rows: Rows, row: int, channel: int, at: float) -> float:
    return value_of(derivative_of(polynomial_of(rows, row, channel)), at) / float(rows[row, SHARE, 1])


def _end_rates(limits: Record, rows: Rows, row: int, at: float) -> tuple[float, float]:
    """At one end of a segment: the largest slope of an axis, and the largest over its acceleration limit."""
    slope = effort = 0.0
    for axis in range(limits["axes"]):
        own = abs(_slope(rows, row, JOINTS + axis, at))
        slope, effort = max(slope, own), max(effort, own / limits["accelerations"][axis])
    return slope, effort


def _overlapping(first: Record, second: Record, arriving_effort: float, leaving_effort: float) -> tuple[float, float]:
    """The sizes when the first segment's braking and the second's start overlap in time."""
    braking, braking_s = _ramp(first, arriving_effort, first["style"]["deceleration_share"])
    starting, starting_s = _ramp(second, leaving_effort, second["style"]["acceleration_share"])
    shared_s = first["request"]["overlap"] * min(braking_s, starting_s)
    return min(braking * shared_s * shared_s / 2, 0.5), min(starting * shared_s * shared_s / 2, 0.5)


def _ramp(segment: Record, axis_effort: float, share: float) -> tuple[float, float]:
    """Its rate, in shares of the segment per second squared, and its time. The stricter of axes and tool rules.

    A ramp ends at the programmed speed, or in the middle of a segment that is too short for it.
    """
    style, primitive = segment["style"], segment["primitive"]
    linear, angular = (
        primitive["length"] / style["linear_acceleration"],
        primitive["angle"] / style["angular_acceleration"],
    )
    rate = share / max(axis_effort, linear, angular, TINY)
    return rate, min(1 / (max(segment["nominal_time_s"], TINY) * rate), 1 / math.sqrt(rate))


def _radius(arm: Record, first: Record, second: Record, rows: Rows) -> float:
    """How far before and after its corner a blend of FLY_CART reaches."""
    request, lengths = first["request"], (first["primitive"]["length"], second["primitive"]["length"])
    arriving = scale(_tangent(rows, first["end_row"] - 1 - int(first["leads_out"]), 1.0), 1 / lengths[0])
    leaving = scale(_tangent(rows, second["first_row"] + int(second["leads_in"]), 0.0), 1 / lengths[1])
    turn, room = max(distance(arriving, leaving), TINY), min(lengths) / 2
    if request["corner"] == AUTOMATIC:
        wanted = _radius_that_keeps_speed(first, second, min(turn, _RIGHT_ANGLE_TURN))
    elif request["corner"] == LEAVING:
        wanted = request["distance"]
    elif _is_line(first) and _is_line(second) and blends_in_cartesian_space(first, second):
        wanted = request["distance"] / (_MISS_PER_RADIUS * turn)
    else:
        wanted = _radius_that_misses_by(arm, first, second, rows, room)
    is_promised = request["corner"] in (PASSING, LEAVING)
    second["join"]["shrank"] = is_promised and wanted > room * (1 + 1e-9) and turn > _TANGENT_TURN
    return float(min(wanted, room))


def _tangent(rows: Rows, row: int, at: float) -> Vector:
    return _slope(rows, row, POSITION, at), _slope(rows, row, POSITION + 1, at), _slope(rows, row, POSITION + 2, at)


def _is_line(segment: Record) -> bool:
    return not (segment["request"]["has_via"] == 1 or segment["primitive"]["is_curve"])


def _radius_that_keeps_speed(first: Record, second: Record, turn: float) -> float:
    """With it, a corner of up to a right angle needs no slowing down."""
    speed = min(first["style"]["linear_speed"], second["style"]["linear_speed"])
    braking_distance = speed * speed / (2 * first["style"]["linear_acceleration"])
    factor = _RADIUS_PER_BRAKING_DISTANCE * turn / (4 - turn * turn) / first["request"]["stress"]
    return float(braking_distance * max(1.0, factor))


def _radius_that_misses_by(arm: Record, first: Record, second: Record, rows: Rows, room: float) -> float:
    """By false position, with a bisection at every third step. Infinity if no blend that has room misses by so much."""
    wanted = first["request"]["distance"]
    if first["request"]["corner"] == WITHIN:  # which holds for the points that a curve passes by, too
        wanted -= first["primitive"]["miss"]
    low, low_miss, high, high_miss = 0.0, 0.0, room, _miss(arm, first, second, rows, room)
    if high_miss <= wanted:
        return math.inf
    for step in range(_MOST_SEARCH_STEPS):
        if wanted - low_miss < _MISS_TOLERANCE:
            break
        aim = (wanted - _MISS_TOLERANCE / 2 - low_miss) / (high_miss - low_miss)
        radius = low + (high - low) * (0.5 if step % 3 == 2 else aim)
        missed = _miss(arm, first, second, rows, radius)
        if missed <= wanted:
            low, low_miss = radius, missed
        else:
            high, high_miss = radius, missed
    return low


def _miss(arm: Record, first: Record, second: Record, rows: Rows, radius: float) -> float:
    """How near a blend comes to its corner, by golden-section search."""
    corner = _tool_in_blend(arm, first, second, rows, 0.0, 0.0)
    end, other_end, best = 0.0, 1.0, _GOLDEN_SHARE
    least = distance(_tool_in_blend(arm, first, second, rows, radius, best), corner)
    for _ in range(_GOLDEN_STEPS):  # `best` lies at the golden share of the way from `end` to `other_end`
        tried = other_end + (end - other_end) * _GOLDEN_SHARE
        missed = distance(_tool_in_blend(arm, first, second, rows, radius, tried), corner)
        if missed < least:
            other_end, best, least = best, tried, missed
        else:
            end, other_end = other_end, tried
    return least


def _tool_in_blend(arm: Record, first: Record, second: Record, rows: Rows, radius: float, progress: float) -> Vector:
    """Across a change of tool, the old tool counts."""
    leaving = 1 - radius / first["primitive"]["length"] * fade(1 - progress)
    entering = radius / second["primitive"]["length"] * fade(progress)
    if blends_in_cartesian_space(first, second):
        return superposed_pose(first["primitive"], second["primitive"], leaving, entering)[0]
    joints = np.empty(arm["axes"])
    superpose_joints(first, second, rows, leaving, entering, joints)
    return pose_at(first["style"], base_at(first["style"], joints), flange_of(arm, joints))[0]
