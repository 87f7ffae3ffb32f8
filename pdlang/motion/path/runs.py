"""Kernels that find a run of short flying lines, such as those of a CAD path, and put its points into a table.

A point very near the one before it says nothing about the direction. It is left out, and the curve only passes it by.

A long path is planned a window at a time, so a run may continue the curve of segment 0, which is already timed. Its
table then begins one point before its start, since the slope and curvature at a point depend on both its neighbours.
"""

import math

import numpy as np

from pdlang.geometry.algebra import ZERO, Array, conjugate, multiply, scale, subtract
from pdlang.geometry.pose import DEGREE, MM
from pdlang.geometry.scalars import Transform, distance, length, store_transform, transform, vector
from pdlang.geometry.tolerances import STANDSTILL
from pdlang.kernels import Record
from pdlang.motion.path.frames import have_same_frames
from pdlang.motion.path.primitives import direction_on
from pdlang.motion.path.records import AUTOMATIC, BY_POSE, MOST_CURVED_AXES, OVERLAP, STOP, WITHIN
from pdlang.motion.path.weaving import have_same_weave

SHORTEST_MOVE, LONGEST_MOVE = 0.001 * MM, 10 * MM
FEWEST_MOVES = 8
USUAL_TOLERANCE = 0.1 * MM  # where the program states none
ORIENTATION_TOLERANCE = 0.5 * DEGREE
DENSE_SHIFT = 0.85  # the share of its tolerance by which a point may be moved, where the points are dense
PINNED = 3  # the first points of a run that continues a curve stay where that curve has put them

_NOISE = 3.0  # tolerances, of at most the usual one: how far rounding can put a point beside its neighbours' line
_MOST_PASSED_BY = 8  # points in a row
_MOST_ROTATION = 10 * DEGREE  # of one move
_GENTLE_TURN = 2 * math.sin(30 * DEGREE / 2)  # between unit tangents, as in blend_sizes.py
_SHARPEST_TURN = 2 * math.sin(120 * DEGREE / 2)

# The columns of a table of points. The first seven are the pose, and the auxiliary axes follow.
AXES = 7
SPAN = AXES + MOST_CURVED_AXES  # the length of the move to the next point
TOLERANCE = SPAN + 1
INDEX = SPAN + 2  # of the segment that leads to the point; negative for the point before a start


def points_of_run(arm: Record, segments: Array, first: int, end: int, start: Transform) -> Array:
    """Of the run that begins with segment `first`. No points if none does.

    They are counted first, since most moves begin no run, and a table for all that follow them would be wasted.
    """
    nowhere = np.empty((0, INDEX + 1))
    continues = first == 1 and _may_continue(arm, segments[0])
    count = _walk_run(arm, segments, first, end, start, True, nowhere) if continues else 0
    if count <= PINNED:
        continues, count = False, _walk_run(arm, segments, first, end, start, False, nowhere)
        if count <= FEWEST_MOVES:
            return nowhere
    points = np.empty((count, INDEX + 1))
    _walk_run(arm, segments, first, end, start, continues, points)
    return points


def start_of(points: Array) -> int:
    """The number of the point at which the run starts."""
    return int(points[0, INDEX] < 0)


def curved_axes(arm: Record) -> int:
    return int(min(arm["axes"] - arm["arm_axes"], MOST_CURVED_AXES))


def angle_between(first: Transform, second: Transform) -> float:
    """For small angles."""
    change = multiply(conjugate(first[1]), second[1])
    return 2 * length((change[1], change[2], change[3]))


def tolerance_of(request: Record) -> float:
    if request["corner"] == WITHIN:
        return float(request["distance"])
    if request["corner"] in (OVERLAP, AUTOMATIC):
        return USUAL_TOLERANCE
    return float(min(request["distance"], USUAL_TOLERANCE))


def _may_continue(arm: Record, before: Record) -> bool:
    """A curve passes beside the values of its auxiliary axes, so only the move can tell what those were."""
    request = before["request"]
    for axis in range(curved_axes(arm) if before["primitive"]["curves_axes"] else 0):
        if not request["has_joints"] or math.isnan(request["joints"][arm["arm_axes"] + axis]):
            return False
    return bool(before["curve_goes_on"])


def _walk_run(
    arm: Record, segments: Array, first: int, end: int, start: Transform, continues: bool, points: Array
) -> int:
    """Count the points of the run, and write them if there is room."""
    count, here, direction, span, tolerance = 1, start, ZERO, 0.0, 0.0
    style, passed_by, last = segments[first]["style"], 0, first
    if continues:
        count, last, before = 2, 0, segments[0]
        here, tolerance = transform(before["request"]["pose"]), tolerance_of(before["request"])
        direction, span = direction_on(before["primitive"], 1.0), float(before["primitive"]["length"])
    if len(points):
        _write_start(arm, points, segments, first, start, continues)
    for index in range(first, end):
        segment = segments[index]
        request = segment["request"]
        if (count > 1 and segment["starts_at_corner"]) or not (
            _is_plain_line(arm, request)
            and have_same_frames(segment["style"], style)
            and have_same_weave(segment["style"], style)
        ):
            break
        pose = transform(request["pose"])
        step, angle = distance(pose[0], here[0]), angle_between(pose, here)
        is_near = step < _noise(tolerance) and angle < ORIENTATION_TOLERANCE / 2 and passed_by < _MOST_PASSED_BY
        if max(step, angle) < STANDSTILL and not passed_by:
            if request["has_joints"]:
                break  # its auxiliary axes may move
        elif is_near and not (request["has_joints"] or segments[last]["request"]["has_joints"]):
            passed_by, last = passed_by + 1, index
        else:
            if not SHORTEST_MOVE <= step <= LONGEST_MOVE or angle > _MOST_ROTATION:
                break
            onward = scale(subtract(pose[0], here[0]), 1 / step)
            if count > 1 and _is_corner(distance(onward, direction), min(step, span), max(step, span), tolerance):
                break
            if len(points):
                _write_target(arm, points, count, request, index)
            here, direction, span, tolerance = pose, onward, step, tolerance_of(request)
            count, passed_by, last = count + 1, 0, index
        if request["corner"] == STOP:
            break
    if len(points) and passed_by:  # the last point must be met, so the one before it is passed by instead
        request = segments[last]["request"]
        if distance(vector(request["pose"]), vector(points[count - 2])) >= SHORTEST_MOVE:
            _write_target(arm, points, count - 1, request, last)
    return count


def _is_plain_line(arm: Record, request: Record) -> bool:
    if request["has_joints"]:
        for axis in range(arm["axes"]):
            if not (math.isnan(request["joints"][axis]) or 0 <= axis - arm["arm_axes"] < MOST_CURVED_AXES):
                return False
    has_extras = request["has_via"] or request["has_turn"]
    return bool(request["way"] == BY_POSE and request["has_pose"] == 1 and has_extras == 0)


def _noise(tolerance: float) -> float:
    return _NOISE * min(tolerance, USUAL_TOLERANCE)


def _is_corner(turn: float, shorter: float, longer: float, tolerance: float) -> bool:
    """Whether the bend between two spans is part of the shape: rounding has not made it, and no curve can round it."""
    if turn > _SHARPEST_TURN:
        return True
    if shorter * turn <= _noise(tolerance):
        return False
    if turn <= _GENTLE_TURN:
        return longer * turn / 8 > DENSE_SHIFT * tolerance  # an arc through such points bulges by this much
    return longer * turn > tolerance


def _write_start(arm: Record, points: Array, segments: Array, first: int, start: Transform, continues: bool) -> None:
    """And the point before it, if the run continues a curve. That gets its span here, and its place in curves.py."""
    before = segments[0]
    _write_point(
        points, 0, transform(before["primitive"]["end"]) if continues else start, 0.0, -1 if continues else first
    )
    for axis in range(curved_axes(arm)):
        points[0, AXES + axis] = segments[first]["start"][arm["arm_axes"] + axis]
    if continues:
        _write_target(arm, points, 1, before["request"], 0)
        points[0, SPAN] = before["primitive"]["length"]


def _write_target(arm: Record, points: Array, number: int, request: Record, index: int) -> None:
    (position, rotation), before = transform(request["pose"]), transform(points[number - 1])
    if multiply(conjugate(before[1]), rotation)[0] < 0:  # the same orientation, but the channels must be continuous
        rotation = -rotation[0], -rotation[1], -rotation[2], -rotation[3]
    points[number - 1, SPAN] = distance(position, before[0])
    _write_point(points, number, (position, rotation), tolerance_of(request), index)
    for axis in range(curved_axes(arm)):
        stated = request["joints"][arm["arm_axes"] + axis] if request["has_joints"] else math.nan
        points[number, AXES + axis] = points[number - 1, AXES + axis] if math.isnan(stated) else stated


def _write_point(points: Array, number: int, pose: Transform, tolerance: float, index: int) -> None:
    store_transform(points[number], pose)
    points[number, SPAN], points[number, TOLERANCE], points[number, INDEX] = 0.0, tolerance, index
