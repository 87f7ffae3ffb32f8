"""Kernels that lay one smooth curve through a run of short flying lines, such as the points of a CAD path.

Rounding makes such points zigzag by microns, and at speed each zigzag asks for more acceleration than the arm has. So
the points that runs.py finds are first moved onto a smooth line, by smoothing.py. Quintic polynomials, one for each
move, then join them with continuous curvature.

The move to a point that is only passed by gets no length. The next move's polynomial must come within its tolerance.
"""

import math

from pdlang.geometry.algebra import Array, dot, scale, subtract
from pdlang.geometry.scalars import Transform, distance, length, store_transform, transform, vector
from pdlang.kernels import Record
from pdlang.motion.path.hermite import End, parabola, quintic, stretched
from pdlang.motion.path.primitives import pose_on
from pdlang.motion.path.records import CURVE_DEGREE
from pdlang.motion.path.runs import (
    AXES,
    INDEX,
    ORIENTATION_TOLERANCE,
    PINNED,
    SHORTEST_MOVE,
    SPAN,
    TOLERANCE,
    angle_between,
    curved_axes,
    points_of_run,
    start_of,
    tolerance_of,
)
from pdlang.motion.path.smoothing import reach_of, smooth_channels

_QUATERNION_TOLERANCE = ORIENTATION_TOLERANCE / 2  # a quaternion moves by half the angle
_AXIS_TOLERANCE = 0.002  # radians or metres, of an auxiliary axis; the tool keeps to its curve wherever that is
_CHECKED_SHARE = 0.9  # of a tolerance, since the samples may miss the worst place by a little


def lay_curve(arm: Record, segments: Array, first: int, end: int, start: Transform) -> int:
    """Give the primitives of a run that begins with segment `first` their curve. Returns the index after the run.

    That is `first` if no run begins there. Moves of no length, and those to points that are passed by, get no curve.
    """
    while True:
        points = points_of_run(arm, segments, first, end, start)
        if not len(points):
            return first
        pinned = points.copy()
        if start_of(points):
            _pin_first_points(pinned, segments[0]["primitive"])
        smooth, reach = pinned.copy(), reach_of(segments[first]["style"], points)
        smooth_channels(pinned, smooth, reach, 0, 3, 0.0)
        smooth_channels(pinned, smooth, reach, 3, AXES, _QUATERNION_TOLERANCE)
        axes = _moved_axes(arm, pinned)
        for channel in range(AXES, AXES + axes):
            smooth_channels(pinned, smooth, reach, channel, channel + 1, _AXIS_TOLERANCE)
        if _join_points(segments, points, smooth, axes):
            return int(points[-1, INDEX]) + 1


def _pin_first_points(points: Array, primitive: Record) -> None:
    """Put the start and its two neighbours on the parabola with which this part of a curve ends."""
    shares = -1.0, 0.0, float(points[1, SPAN] / points[0, SPAN])
    for channel in range(SPAN if primitive["curves_axes"] else AXES):
        value = slope = bend = 0.0
        for order in range(CURVE_DEGREE + 1):
            term = primitive["curve"][channel, order]
            value, slope, bend = value + term, slope + order * term, bend + order * (order - 1) / 2 * term
        for number in range(PINNED):
            points[number, channel] = value + shares[number] * (slope + shares[number] * bend)


def _moved_axes(arm: Record, points: Array) -> int:
    """How many auxiliary axes need a curve: all, or none if they stand still."""
    count = curved_axes(arm)
    for number in range(len(points)):
        for channel in range(AXES, AXES + count):
            if points[number, channel] != points[0, channel]:
                return count
    return 0


def _join_points(segments: Array, points: Array, smooth: Array, axes: int) -> bool:
    """Write the curves. Where one strays too far from its line, mark a corner instead, and return False."""
    is_within = True
    for number in range(start_of(points), len(points) - 1):
        index = int(points[number + 1, INDEX])
        primitive = segments[index]["primitive"]
        for channel in range(AXES + axes):
            first, last = _end_at(smooth, number, channel), _end_at(smooth, number + 1, channel)
            coefficients = quintic(stretched(first, smooth[number, SPAN]), stretched(last, smooth[number, SPAN]))
            for order in range(CURVE_DEGREE + 1):
                primitive["curve"][channel, order] = coefficients[order]
        primitive["is_curve"], primitive["curves_axes"] = True, axes > 0
        start, end = pose_on(primitive, 0.0), pose_on(primitive, 1.0)
        store_transform(primitive["start"], start)
        store_transform(primitive["end"], end)
        primitive["length"], primitive["angle"] = points[number, SPAN], angle_between(start, end)
        primitive["stretch"] = points[number, SPAN] / points[number - 1, SPAN] if number else 0.0
        strays, primitive["miss"] = _strays(primitive, points, number), 0.0
        for passed in range(int(points[number, INDEX]) + 1 if number else index, index):
            own = segments[passed]["primitive"]
            own["is_curve"], own["stretch"] = False, 0.0  # an earlier try may have given it a curve
            miss, angle = _miss(primitive, transform(segments[passed]["request"]["pose"]))
            primitive["miss"] = max(primitive["miss"], miss)
            strays = strays or miss > tolerance_of(segments[passed]["request"]) or angle > ORIENTATION_TOLERANCE
        if strays:
            segments[int(points[max(number, 1), INDEX]) + 1]["starts_at_corner"], is_within = True, False
    return is_within


def _end_at(smooth: Array, number: int, channel: int) -> End:
    """By the parabola through a point and its neighbours. The two ends of a run take that of the next point."""
    middle = min(max(number, 1), len(smooth) - 2)
    before, after = smooth[middle - 1, SPAN], smooth[middle, SPAN]
    values = smooth[middle - 1, channel], smooth[middle, channel], smooth[middle + 1, channel]
    slope, bend = parabola(values, before, after, -before if number < middle else after if number > middle else 0.0)
    return smooth[number, channel], slope, bend


def _strays(primitive: Record, points: Array, number: int) -> bool:
    """Whether a curve leaves the tolerances round its line. The two ends of a run state none of their own."""
    tolerance = min(points[max(number, 1), TOLERANCE], points[min(number + 1, len(points) - 2), TOLERANCE])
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
    share = dot(subtract(target[0], start), chord) / max(dot(chord, chord), SHORTEST_MOVE * SHORTEST_MOVE)
    pose = pose_on(primitive, min(max(share, 0.0), 1.0))
    return distance(pose[0], target[0]), angle_between(pose, target)
