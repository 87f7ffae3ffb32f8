"""Kernels that lay one smooth curve through a run of short flying lines, such as the points of a CAD path.

Rounding makes such points zigzag by microns, and at speed each zigzag asks for more acceleration than the arm has. So
the points are first moved onto a smooth line by Whittaker's smoother (1923), which trades their squared shifts against
the third differences of the result. A point that would move too far gets more weight. Quintic polynomials, one for
each move, then join the points with continuous curvature. The first and the last point stay where they are.

A point very near the one before it says nothing about the direction. The curve only passes it by: its move gets no
length, and the next move's polynomial must come within its tolerance.
"""

import math

import numpy as np

from pdlang.geometry.algebra import Array, conjugate, dot, multiply, scale, subtract
from pdlang.geometry.pose import DEGREE, MM
from pdlang.geometry.scalars import Transform, distance, length, store_transform, transform, vector
from pdlang.geometry.tolerances import STANDSTILL
from pdlang.kernels import Record
from pdlang.motion.path.frames import have_same_frames
from pdlang.motion.path.hermite import End, parabola, quintic, stretched
from pdlang.motion.path.primitives import pose_on
from pdlang.motion.path.records import AUTOMATIC, BY_POSE, CURVE_DEGREE, MOST_CURVED_AXES, OVERLAP, STOP, WITHIN
from pdlang.motion.path.weaving import have_same_weave

LONGEST_MOVE = 10 * MM
FEWEST_MOVES = 8
USUAL_TOLERANCE = 0.1 * MM  # where the program states none
ORIENTATION_TOLERANCE = 0.5 * DEGREE

_AXIS_TOLERANCE = 0.002  # radians or metres, of an auxiliary axis; the tool keeps to its curve wherever that is
_SHORTEST_MOVE = 0.001 * MM
_NOISE = 3.0  # tolerances, of at most the usual one: how far rounding can put a point beside its neighbours' line
_MOST_PASSED_BY = 8  # points in a row
_DENSE_SPAN = 3 * MM  # from here on, half of the tolerance is kept for the bulge between two points
_DENSE_SHIFT, _SPARSE_SHIFT = 0.85, 0.5  # shares of the tolerance by which the smoother may move a point
_CHECKED_SHARE = 0.9  # of a tolerance, since the samples may miss the worst place by a little
_MOST_ROTATION = 10 * DEGREE  # of one move
_GENTLE_TURN = 2 * math.sin(30 * DEGREE / 2)  # between unit tangents, as in blend_sizes.py
_SHARPEST_TURN = 2 * math.sin(120 * DEGREE / 2)
_SMOOTHING_S = 0.03  # the smoother reaches as far as the tool goes in this time,
_LEAST_REACH, _MOST_REACH = 2.0, 12.0  # but within so many moves
_FIXED = 1e12  # the weight of a point that must not move
_REWEIGHTINGS = 12
_BAND = 4  # points in a third difference

# The columns of a table of points. The first seven are the pose, and the auxiliary axes follow.
_AXES = 7
_SPAN = _AXES + MOST_CURVED_AXES  # the length of the move to the next point
_TOLERANCE = _SPAN + 1
_INDEX = _SPAN + 2  # of the segment that leads to the point


def lay_curve(arm: Record, segments: Array, first: int, end: int, start: Transform) -> int:
    """Give the primitives of a run that begins with segment `first` their curve. Returns the index after the run.

    That is `first` if no run begins there. Moves of no length, and those to points that are passed by, get no curve.
    """
    while True:
        points = _points_of_run(arm, segments, first, end, start)
        if len(points) <= FEWEST_MOVES:
            return first
        smooth, reach = points.copy(), _reach(segments[first]["style"], points)
        _smooth(points, smooth, reach, 0, 3, 0.0)
        _smooth(points, smooth, reach, 3, _AXES, ORIENTATION_TOLERANCE / 2)  # a quaternion moves by half the angle
        axes = _moved_axes(arm, points)
        for channel in range(_AXES, _AXES + axes):
            _smooth(points, smooth, reach, channel, channel + 1, _AXIS_TOLERANCE)
        if _join_points(segments, points, smooth, axes):
            return int(points[-1, _INDEX]) + 1


def _points_of_run(arm: Record, segments: Array, first: int, end: int, start: Transform) -> Array:
    """Counted first, since most moves begin no run, and a table for all that follow them would be wasted."""
    nowhere = np.empty((0, _INDEX + 1))
    count = _walk_run(arm, segments, first, end, start, nowhere)
    if count <= FEWEST_MOVES:
        return nowhere
    points = np.empty((count, _INDEX + 1))
    _walk_run(arm, segments, first, end, start, points)
    return points


def _walk_run(arm: Record, segments: Array, first: int, end: int, start: Transform, points: Array) -> int:
    """Count the points of the run, and write them if there is room."""
    count, here, direction, span, tolerance = 1, start, (0.0, 0.0, 0.0), 0.0, 0.0
    style, passed_by, last = segments[first]["style"], 0, first
    if len(points):
        _write_point(points, 0, start, 0.0, first)
        for number in range(_curved_axes(arm)):
            points[0, _AXES + number] = segments[first]["start"][arm["arm_axes"] + number]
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
        step, angle = distance(pose[0], here[0]), _angle_between(pose, here)
        is_near = step < _noise(tolerance) and angle < ORIENTATION_TOLERANCE / 2 and passed_by < _MOST_PASSED_BY
        if max(step, angle) < STANDSTILL and not passed_by:
            if request["has_joints"]:
                break  # its auxiliary axes may move
        elif is_near and not (request["has_joints"] or segments[last]["request"]["has_joints"]):
            passed_by, last = passed_by + 1, index
        else:
            if not _SHORTEST_MOVE <= step <= LONGEST_MOVE or angle > _MOST_ROTATION:
                break
            onward = scale(subtract(pose[0], here[0]), 1 / step)
            if count > 1 and _is_corner(distance(onward, direction), min(step, span), max(step, span), tolerance):
                break
            if len(points):
                _write_target(arm, points, count, request, index)
            here, direction, span, tolerance = pose, onward, step, _tolerance(request)
            count, passed_by, last = count + 1, 0, index
        if request["corner"] == STOP:
            break
    if len(points) and passed_by:  # the last point must be met, so the one before it is passed by instead
        request = segments[last]["request"]
        if distance(vector(request["pose"]), vector(points[count - 2])) >= _SHORTEST_MOVE:
            _write_target(arm, points, count - 1, request, last)
    return count


def _curved_axes(arm: Record) -> int:
    return int(min(arm["axes"] - arm["arm_axes"], MOST_CURVED_AXES))


def _angle_between(first: Transform, second: Transform) -> float:
    """For small angles."""
    change = multiply(conjugate(first[1]), second[1])
    return 2 * length((change[1], change[2], change[3]))


def _is_plain_line(arm: Record, request: Record) -> bool:
    if request["has_joints"]:
        for axis in range(arm["axes"]):
            if not (math.isnan(request["joints"][axis]) or 0 <= axis - arm["arm_axes"] < MOST_CURVED_AXES):
                return False
    has_extras = request["has_via"] or request["has_turn"]
    return bool(request["way"] == BY_POSE and request["has_pose"] == 1 and has_extras == 0)


def _moved_axes(arm: Record, points: Array) -> int:
    """How many auxiliary axes need a curve: all, or none if they stand still."""
    count = _curved_axes(arm)
    for number in range(len(points)):
        for channel in range(_AXES, _AXES + count):
            if points[number, channel] != points[0, channel]:
                return count
    return 0


def _tolerance(request: Record) -> float:
    if request["corner"] == WITHIN:
        return float(request["distance"])
    if request["corner"] in (OVERLAP, AUTOMATIC):
        return USUAL_TOLERANCE
    return float(min(request["distance"], USUAL_TOLERANCE))


def _noise(tolerance: float) -> float:
    return _NOISE * min(tolerance, USUAL_TOLERANCE)


def _is_corner(turn: float, shorter: float, longer: float, tolerance: float) -> bool:
    """Whether the bend between two spans is part of the shape: rounding has not made it, and no curve can round it."""
    if turn > _SHARPEST_TURN:
        return True
    if shorter * turn <= _noise(tolerance):
        return False
    if turn <= _GENTLE_TURN:
        return longer * turn / 8 > _DENSE_SHIFT * tolerance  # an arc through such points bulges by this much
    return longer * turn > tolerance


def _write_target(arm: Record, points: Array, number: int, request: Record, index: int) -> None:
    (position, rotation), before = transform(request["pose"]), transform(points[number - 1])
    if multiply(conjugate(before[1]), rotation)[0] < 0:  # the same orientation, but the channels must be continuous
        rotation = -rotation[0], -rotation[1], -rotation[2], -rotation[3]
    points[number - 1, _SPAN] = distance(position, before[0])
    _write_point(points, number, (position, rotation), _tolerance(request), index)
    for axis in range(_curved_axes(arm)):
        stated = request["joints"][arm["arm_axes"] + axis] if request["has_joints"] else math.nan
        points[number, _AXES + axis] = points[number - 1, _AXES + axis] if math.isnan(stated) else stated


def _write_point(points: Array, number: int, pose: Transform, tolerance: float, index: int) -> None:
    store_transform(points[number], pose)
    points[number, _SPAN], points[number, _TOLERANCE], points[number, _INDEX] = 0.0, tolerance, index


def _reach(style: Record, points: Array) -> float:
    """The length of path over which the smoother averages."""
    mean_span = 0.0
    for number in range(len(points) - 1):
        mean_span += points[number, _SPAN] / (len(points) - 1)
    return float(min(max(style["linear_speed"] * _SMOOTHING_S, _LEAST_REACH * mean_span), _MOST_REACH * mean_span))


def _smooth(points: Array, smooth: Array, reach: float, first_channel: int, end_channel: int, tolerance: float) -> None:
    """Move some channels, within their tolerance if the weights can achieve it. 0 is that of each point."""
    count, channels = len(points), end_channel - first_channel
    penalty, pull = _roughness(points, reach, first_channel, end_channel)
    weights, band, shifts = np.empty(count), np.empty((count, _BAND)), np.empty((count, channels))
    for number in range(count):  # a point counts for the length of path that it stands for
        is_end = number == 0 or number == count - 1
        weights[number] = _FIXED if is_end else (points[number - 1, _SPAN] + points[number, _SPAN]) / (2 * reach)
    for _ in range(_REWEIGHTINGS):
        _solve_banded(penalty, weights, pull, band, shifts)
        is_settled = True
        for number in range(1, count - 1):
            shift_sq = 0.0
            for channel in range(channels):
                shift_sq += shifts[number, channel] * shifts[number, channel]
            allowed = (tolerance or points[number, _TOLERANCE]) * _shift_share(points, number)
            if shift_sq > allowed * allowed:
                weights[number] = min(weights[number] * 3 * shift_sq / max(allowed * allowed, 1e-30), _FIXED)
                is_settled = False
        if is_settled:
            break
    for number in range(1, count - 1):
        for channel in range(channels):
            smooth[number, first_channel + channel] -= shifts[number, channel]


def _shift_share(points: Array, number: int) -> float:
    """The bulge between two points grows with the square of their span, and needs the rest of the tolerance."""
    sparseness = min(max(points[number - 1, _SPAN], points[number, _SPAN]) / _DENSE_SPAN, 1.0)
    return float(_DENSE_SHIFT + (_SPARSE_SHIFT - _DENSE_SHIFT) * sparseness * sparseness)


def _roughness(points: Array, reach: float, first_channel: int, end_channel: int) -> tuple[Array, Array]:
    """The upper bands of the matrix whose quadratic form is the penalty, and its product with the points."""
    penalty, pull = np.zeros((len(points), _BAND)), np.zeros((len(points), end_channel - first_channel))
    at, factors = np.zeros(_BAND), np.empty(_BAND)
    for first in range(len(points) - _BAND + 1):
        for point in range(1, _BAND):
            at[point] = at[point - 1] + points[first + point - 1, _SPAN] / reach
        for point in range(_BAND):  # six times the third divided difference is the third derivative
            product = 1.0
            for other in range(_BAND):
                product *= 1.0 if other == point else at[point] - at[other]
            factors[point] = 6 / product
        extent = at[_BAND - 1] / (_BAND - 1)
        for point in range(_BAND):
            for later in range(point, _BAND):
                penalty[first + point, later - point] += extent * factors[point] * factors[later]
        for channel in range(first_channel, end_channel):
            third = 0.0
            for point in range(1, _BAND):
                third += factors[point] * (points[first + point, channel] - points[first, channel])
            for point in range(_BAND):
                pull[first + point, channel - first_channel] += extent * factors[point] * third
    return penalty, pull


def _solve_banded(penalty: Array, weights: Array, pull: Array, band: Array, shifts: Array) -> None:
    """Solve (penalty + weights) shifts = pull by Gauss's method. `band` is room for the eliminated matrix."""
    count, channels = shifts.shape
    for row in range(count):
        for offset in range(_BAND):
            band[row, offset] = penalty[row, offset]
        band[row, 0] += weights[row]
        for channel in range(channels):
            shifts[row, channel] = pull[row, channel]
    for row in range(count):
        band[row, 0] = 1 / max(band[row, 0], weights[row])  # only rounding could make it smaller than the weight
        for offset in range(1, min(_BAND, count - row)):
            factor = band[row, offset] * band[row, 0]
            for later in range(offset, _BAND):
                band[row + offset, later - offset] -= factor * band[row, later]
            for channel in range(channels):
                shifts[row + offset, channel] -= factor * shifts[row, channel]
    for row in range(count - 1, -1, -1):
        for channel in range(channels):
            for offset in range(1, min(_BAND, count - row)):
                shifts[row, channel] -= band[row, offset] * shifts[row + offset, channel]
            shifts[row, channel] *= band[row, 0]


def _join_points(segments: Array, points: Array, smooth: Array, axes: int) -> bool:
    """Write the curves. Where one strays too far from its line, mark a corner instead, and return False."""
    is_within = True
    for number in range(len(points) - 1):
        index = int(points[number + 1, _INDEX])
        primitive = segments[index]["primitive"]
        for channel in range(_AXES + axes):
            first, last = _end_at(smooth, number, channel), _end_at(smooth, number + 1, channel)
            coefficients = quintic(stretched(first, smooth[number, _SPAN]), stretched(last, smooth[number, _SPAN]))
            for order in range(CURVE_DEGREE + 1):
                primitive["curve"][channel, order] = coefficients[order]
        primitive["is_curve"], primitive["curves_axes"] = True, axes > 0
        start, end = pose_on(primitive, 0.0), pose_on(primitive, 1.0)
        store_transform(primitive["start"], start)
        store_transform(primitive["end"], end)
        primitive["length"], primitive["angle"] = points[number, _SPAN], _angle_between(start, end)
        primitive["stretch"] = points[number, _SPAN] / points[number - 1, _SPAN] if number else 0.0
        strays, primitive["miss"] = _strays(primitive, points, number), 0.0
        for passed in range(int(points[number, _INDEX]) + 1 if number else index, index):
            own = segments[passed]["primitive"]
            own["is_curve"], own["stretch"] = False, 0.0  # an earlier try may have given it a curve
            miss, angle = _miss(primitive, transform(segments[passed]["request"]["pose"]))
            primitive["miss"] = max(primitive["miss"], miss)
            strays = strays or miss > _tolerance(segments[passed]["request"]) or angle > ORIENTATION_TOLERANCE
        if strays:
            segments[int(points[max(number, 1), _INDEX]) + 1]["starts_at_corner"], is_within = True, False
    return is_within


def _end_at(smooth: Array, number: int, channel: int) -> End:
    """By the parabola through a point and its neighbours. The two ends of a run take that of the next point."""
    middle = min(max(number, 1), len(smooth) - 2)
    before, after = smooth[middle - 1, _SPAN], smooth[middle, _SPAN]
    values = smooth[middle - 1, channel], smooth[middle, channel], smooth[middle + 1, channel]
    slope, bend = parabola(values, before, after, -before if number < middle else after if number > middle else 0.0)
    return smooth[number, channel], slope, bend


def _strays(primitive: Record, points: Array, number: int) -> bool:
    """Whether a curve leaves the tolerances round its line. The two ends of a run state none of their own."""
    tolerance = min(points[max(number, 1), _TOLERANCE], points[min(number + 1, len(points) - 2), _TOLERANCE])
    start, chord = vector(points[number]), subtract(vector(points[number + 1]), vector(points[number]))
    for share in (0.0, 0.3, 0.5, 0.7):
        position, rotation = pose_on(primitive, share)
        offset, turn_sq = subtract(subtract(position, start), scale(chord, share)), 0.0
        for part in range(4):
            off = rotation[part] - points[number, 3 + part] * (1 - share) - points[number + 1, 3 + part] * share
            turn_sq += off * off
        is_near = length(offset) <= _CHECKED_SHARE * tolerance
        if not (is_near and 2 * math.sqrt(turn_sq) <= _CHECKED_SHARE * ORIENTATION_TOLERANCE):
            return True
    return False


def _miss(primitive: Record, target: Transform) -> tuple[float, float]:
    """The distance and the angle by which a curve misses a point that it passes by."""
    start = vector(primitive["start"])
    chord = subtract(vector(primitive["end"]), start)
    share = dot(subtract(target[0], start), chord) / max(dot(chord, chord), _SHORTEST_MOVE * _SHORTEST_MOVE)
    pose = pose_on(primitive, min(max(share, 0.0), 1.0))
    return distance(pose[0], target[0]), _angle_between(pose, target)
