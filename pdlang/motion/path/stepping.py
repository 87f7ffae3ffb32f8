"""Kernels that step across a singularity which a line or an arc misses, or overshoots, by a hair.

Followed exactly, such a path swings an axis half round, or is out of reach for a few microns. So the arm goes in steps
instead, each as long as a straight line in joint space stays near the path. The steps are then joined smoothly, and
where that would leave the tolerance, the arm stops between them.
"""

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.geometry.pose import DEGREE, MM
from pdlang.geometry.scalars import Transform, copy_values, distance, length, store_transform, turn_onto
from pdlang.geometry.tolerances import OFF_POSITION
from pdlang.kernels import Floats, Record
from pdlang.motion.path.frames import base_at, flange_at, pose_at
from pdlang.motion.path.hermite import End, parabola, quintic, stretched
from pdlang.motion.path.primitives import pose_on
from pdlang.motion.path.records import Segments
from pdlang.motion.path.splines import DEGREE as ORDER
from pdlang.motion.path.splines import JOINTS, NODES, POSITION, SHARE, STOPS, Rows, value_of, write_row
from pdlang.robots.ik.forward import flange_of
from pdlang.robots.ik.inverse import from_foot, is_in_range, joint_distance
from pdlang.robots.ik.model import KERNELS, Model
from pdlang.robots.ik.newton import converge

OFF_PATH = 0.05 * MM
OFF_ANGLE = 0.05 * DEGREE

_STRAIGHT_SHARE = 0.6  # of those tolerances, for a straight step; the rest is for the smoothing
_LAST_SLACK = 1e-6  # metres plus radians: by how much the last step may miss the target
_NEWTON_STEPS = 25
_SHORTEST, _LONGEST = 1e-8, 0.06  # shares of the segment
_LONGEST_SWING = 2.5  # radians, of all axes together in one step
_MOST_STEPS = 1000


@KERNELS.entry
def step_along(
    model: Model, segments: Segments, nudge: Floats, first_step: float, carries_on: bool, slack: float
) -> Rows:
    """The rows of segment 1, or none if the steps leave a range or get stuck.

    `nudge` changes the seed of the first step. With `carries_on`, later seeds go on in the direction of the step
    before, and so pass through a singularity where they might also turn back. A step may end `slack` beside the path,
    in metres plus radians, if only a swing would bring it nearer.
    """
    arm, segment, axes = model[0], segments[1], len(nudge)
    points, shares = np.empty((_MOST_STEPS + 1, axes)), np.zeros(_MOST_STEPS + 1)
    copy_values(points[0], segment["start"], axes)
    count, step = 1, first_step
    while shares[count - 1] < 1:
        if step < _SHORTEST or count > _MOST_STEPS:
            return np.empty((0, JOINTS + axes, ORDER + 1))
        share = shares[count - 1] + step if shares[count - 1] + 1.3 * step < 1 else 1.0  # leave no sliver at the end
        onward = (
            (share - shares[count - 1]) / (shares[count - 1] - shares[count - 2]) if carries_on and count > 1 else 0.0
        )
        for axis in range(axes):
            last = points[count - 1, axis]
            points[count, axis] = last + (onward * (last - points[count - 2, axis]) if count > 1 else nudge[axis])
        shares[count] = share
        if not (
            _arrives(arm, segment, share, slack, points[count])
            and _is_straight_enough(arm, segment, points, shares, count)
        ):
            step /= 2
        elif is_in_range(arm, points[count]):
            count, step = count + 1, min(1.5 * step, _LONGEST)
        else:
            step = 0.0
    return _joined(arm, segment, points[:count], shares[:count])


def _arrives(arm: Record, segment: Record, share: float, slack: float, joints: Array) -> bool:
    for axis in range(len(joints)):
        if arm["is_carried"][axis]:
            joints[axis] = segment["start"][axis] + (segment["end"][axis] - segment["start"][axis]) * share
    flange = flange_at(segment["style"], base_at(segment["style"], joints), pose_on(segment["primitive"], share))
    allowed = slack if share < 1 else min(slack, _LAST_SLACK)
    off_position, off_angle = converge(arm, from_foot(arm, flange, joints), joints, False, _NEWTON_STEPS, allowed)
    if arm["freedom"] < 6:
        return bool(off_position <= OFF_POSITION and (arm["places_only"] or off_angle <= arm["off_angle"]))
    return off_position + off_angle < allowed


def _tool_at(arm: Record, style: Record, joints: Array) -> Transform:
    return pose_at(style, base_at(style, joints), flange_of(arm, joints))


def _miss(arm: Record, segment: Record, share: float, joints: Array) -> float:
    """How far the tool is from the path, as a share of the tolerance."""
    reached, wanted = _tool_at(arm, segment["style"], joints), pose_on(segment["primitive"], share)
    angle = 0.0 if arm["places_only"] else length(turn_onto(reached[1], wanted[1]))
    return max(distance(reached[0], wanted[0]) / OFF_PATH, angle / OFF_ANGLE)


def _is_straight_enough(arm: Record, segment: Record, points: Array, shares: Array, end: int) -> bool:
    joints = np.empty(points.shape[1])
    if joint_distance(points[end], points[end - 1], len(joints)) > _LONGEST_SWING:
        return False
    for part in (0.5, 0.2, 0.8):
        for axis in range(len(joints)):
            joints[axis] = points[end - 1, axis] + (points[end, axis] - points[end - 1, axis]) * part
        if _miss(arm, segment, shares[end - 1] + (shares[end] - shares[end - 1]) * part, joints) > _STRAIGHT_SHARE:
            return False
    return True


def _joined(arm: Record, segment: Record, points: Array, shares: Array) -> Rows:
    """One row for each step. A row with a stop at both ends is the straight step itself, so this always ends."""
    rows, stops = np.empty((len(points) - 1, JOINTS + points.shape[1], ORDER + 1)), np.zeros(len(points), np.bool_)
    stops[0] = stops[-1] = True
    samples, row = np.empty((ORDER + 1, rows.shape[1])), 0
    while row < len(rows):
        width, miss = shares[row + 1] - shares[row], 0.0
        for axis in range(points.shape[1]):
            chord = (points[row + 1, axis] - points[row, axis]) / width
            first, last = (
                _end_at(points, shares, stops, row, axis, chord),
                _end_at(points, shares, stops, row + 1, axis, chord),
            )
            polynomial = quintic(stretched(first, width), stretched(last, width))
            for node in range(ORDER + 1):
                samples[node, JOINTS + axis] = value_of(polynomial, float(NODES[node]))
        for node in range(ORDER + 1):
            joints = samples[node, JOINTS:]
            store_transform(samples[node, POSITION:], _tool_at(arm, segment["style"], joints))
            if 0 < node < ORDER:
                off_path = _miss(arm, segment, shares[row] + width * NODES[node], joints)
                miss = max(miss, off_path if is_in_range(arm, joints) else 1.0)
        if miss < 0.9 or (stops[row] and stops[row + 1]):  # the nodes may miss the worst place by a little
            write_row(rows, row, shares[row], width, samples)
            rows[row, SHARE, STOPS], row = stops[row], row + 1
        else:
            stops[row] = stops[row + 1] = True
            row = max(row - 1, 0)
    return rows


def _end_at(points: Array, shares: Array, stops: Array, middle: int, axis: int, chord: float) -> End:
    """By the parabola through a point and its neighbours, or at a stop by the straight step."""
    if stops[middle]:
        return points[middle, axis], chord, 0.0
    values = points[middle - 1, axis], points[middle, axis], points[middle + 1, axis]
    slope, bend = parabola(values, shares[middle] - shares[middle - 1], shares[middle + 1] - shares[middle], 0.0)
    return points[middle, axis], slope, bend
