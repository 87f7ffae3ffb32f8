"""Kernels that lay one smooth curve through a run of short flying lines, such as the points of a CAD path.

Rounding makes such points zigzag by microns, and at speed each zigzag asks for more acceleration than the arm has. So
the points are first moved onto a smooth line by Whittaker's smoother (1923), which trades their squared shifts against
the third differences of the result. A point that would move too far gets more weight. Quintic polynomials, one for
each move, then join the points with continuous curvature. The first and the last point stay where they are.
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

    That is `first` if no run begins there. Moves of no length within a run get no curve.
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
    auxiliary_axes, style = min(arm["axes"] - arm["arm_axes"], MOST_CURVED_AXES), segments[first]["style"]
    if len(points):
        _write_point(points, 0, start, 0.0, first)
        for number in range(auxiliary_axes):
            points[0, _AXES + number] = segments[first]["start"][arm["arm_axes"] + number]
    for index in range(first, end):
        segment = segments[index]
        request = segment["request"]
        if not (
            _is_plain_line(arm, request)
            and have_same_frames(segment["style"], style)
            and have_same_weave(segment["style"], style)
        ):
            break
        position, rotation = transform(request["pose"])
        change = multiply(conjugate(here[1]), rotation)
        step, angle = distance(position, here[0]), 2 * length((change[1], change[2], change[3]))
        if max(step, angle) >= STANDSTILL:
            if not _SHORTEST_MOVE <= step <= LONGEST_MOVE or angle > _MOST_ROTATION:
                break
            onward = scale(subtract(position, here[0]), 1 / step)
            is_corner = _is_corner(distance(onward, direction), max(step, span), tolerance)
            if count > 1 and (is_corner or segment["starts_at_corner"]):
                break
            if change[0] < 0:  # the same orientation, but the channels must be continuous
                rotation = -rotation[0], -rotation[1], -rotation[2], -rotation[3]
            here, direction, span, tolerance = (position, rotation), onward, step, _tolerance(request)
            if len(points):
                points[count - 1, _SPAN] = step
                _write_point(points, count, here, tolerance, index)
                for number in range(auxiliary_axes):
                    stated = request["joints"][arm["arm_axes"] + number] if request["has_joints"] else math.nan
                    points[count, _AXES + number] = points[count - 1, _AXES + number] if math.isnan(stated) else stated
            count += 1
        elif request["has_joints"]:
            break  # its auxiliary axes may move
        if request["corner"] == STOP:
            break
    return count


def _is_plain_line(arm: Record, request: Record) -> bool:
    if request["has_joints"]:
        for axis in range(arm["axes"]):
            if not (math.isnan(request["joints"][axis]) or 0 <= axis - arm["arm_axes"] < MOST_CURVED_AXES):
                return False
    has_extras = request["has_via"] or request["has_turn"]
    return bool(request["way"] == BY_POSE and request["has_pose"] == 1 and has_extras == 0)


def _moved_axes(arm: Record, points: Array) -> int:
    """How many auxiliary axes need a curve: all, or none if they stand still."""
    count = min(arm["axes"] - arm["arm_axes"], MOST_CURVED_AXES)
    for number in range(len(points)):
        for channel in range(_AXES, _AXES + count):
            if points[number, channel] != points[0, channel]:
                return int(count)
    return 0


def _tolerance(request: Record) -> float:
    if request["corner"] == WITHIN:
        return float(request["distance"])
    if request["corner"] in (OVERLAP, AUTOMATIC):
        return USUAL_TOLERANCE
    return float(min(request["distance"], USUAL_TOLERANCE))


def _is_corner(turn: float, span: float, tolerance: float) -> bool:
    """Whether a bend is part of the shape, and not something that a curve can round off or that rounding has made."""
    if turn <= _GENTLE_TURN:
        return span * turn / 8 > tolerance / 2  # an arc through such points bulges by this much
    return turn > _SHARPEST_TURN or span * turn > tolerance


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
    """Move some channels by half their tolerance at most, if the weights can achieve it. 0 is that of each point."""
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
            allowed = (tolerance or points[number, _TOLERANCE]) / 2
            if shift_sq > allowed * allowed:
                weights[number] = min(weights[number] * 3 * shift_sq / max(allowed * allowed, 1e-30), _FIXED)
                is_settled = False
        if is_settled:
            break
    for number in range(1, count - 1):
        for channel in range(channels):
            smooth[number, first_channel + channel] -= shifts[number, channel]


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
        segment = segments[int(points[number + 1, _INDEX])]
        primitive = segment["primitive"]
        for channel in range(_AXES + axes):
            first, last = _end_at(smooth, number, channel), _end_at(smooth, number + 1, channel)
            coefficients = quintic(stretched(first, smooth[number, _SPAN]), stretched(last, smooth[number, _SPAN]))
            for order in range(CURVE_DEGREE + 1):
                primitive["curve"][channel, order] = coefficients[order]
        primitive["is_curve"], primitive["curves_axes"] = True, axes > 0
        start, end = pose_on(primitive, 0.0), pose_on(primitive, 1.0)
        store_transform(primitive["start"], start)
        store_transform(primitive["end"], end)
        turn = multiply(conjugate(start[1]), end[1])
        primitive["length"] = points[number, _SPAN]
        primitive["stretch"] = points[number, _SPAN] / points[number - 1, _SPAN] if number else 0.0
        primitive["angle"] = 2 * length((turn[1], turn[2], turn[3]))
        if _strays(primitive, points, number):
            segment["starts_at_corner"], is_within = True, False
            if number == 0:
                segments[int(points[2, _INDEX])]["starts_at_corner"] = True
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
        # The samples may miss the worst place by a little.
        if not (
            math.sqrt(dot(offset, offset)) <= 0.9 * tolerance and 2 * math.sqrt(turn_sq) <= 0.9 * ORIENTATION_TOLERANCE
        ):
            return True
    return False
