"""Kernels that find the tool and the joints at one place on a path segment or a blend.

A sample is an array with the channels of a spline. It comes with the joints of the place before it, which are the seed.

A blend is the end of one segment and the start of the next, laid over each other. Progress on the first fades out while
progress on the second fades in. The sum joins both with continuous curvature, whatever their kind. It is taken in
Cartesian space where both segments follow poses, so that a corner stays in its plane, and else in joint space.
"""

from pdlang.geometry.algebra import Array, Vector, add, conjugate, multiply, subtract
from pdlang.geometry.scalars import Transform, store_transform, transform, vector
from pdlang.kernels import Record
from pdlang.motion.path.primitives import flange_at, have_same_frames, pose_at, pose_on
from pdlang.motion.path.records import BY_POSE, BY_POSITION, IN_PROPORTION
from pdlang.motion.path.splines import JOINTS, POSITION, Rows, polynomial_of, row_at, value_of
from pdlang.robots.ik.forward import flange_of
from pdlang.robots.ik.inverse import branch_of, follow, from_foot
from pdlang.robots.ik.newton import place_point, steer


def fade(progress: float) -> float:
    """From 0 to 1, leaving with no slope or curvature and arriving with slope 2 and no curvature."""
    return progress * progress * progress * (2 - progress)


def fade_slope(progress: float) -> float:
    return progress * progress * (6 - 4 * progress)


def placing_axes(arm: Record) -> int:
    """How many come before the wrist."""
    return int(max(3, arm["arm_axes"] - 3))


def tool_point(style: Record, pose: Transform) -> Vector:
    """Where the tool is in the flange's frame."""
    return pose[0] if style["is_remote"] else vector(style["tool"])


def sample_segment(arm: Record, segment: Record, share: float, branch: int, sample: Array) -> bool:
    """Returns whether the arm can be there."""
    style, way, joints = segment["style"], segment["request"]["way"], sample[JOINTS:]
    pose = pose_on(segment["primitive"], share)
    flange = flange_at(style, pose)
    for axis in range(len(joints)):
        if way != BY_POSE or arm["is_carried"][axis]:
            joints[axis] = segment["start"][axis] + (segment["end"][axis] - segment["start"][axis]) * share
    if way == BY_POSE:
        is_reached = follow(arm, flange, branch, joints)
    else:
        target, point = from_foot(arm, flange, joints), tool_point(style, pose)
        if way == BY_POSITION:
            is_reached = place_point(arm, target, point, joints, placing_axes(arm), segment["branch"])
        else:
            is_reached = steer(arm, target, point, joints)
        pose = pose_at(style, flange_of(arm, joints))
    store_transform(sample[POSITION:], pose)
    return is_reached


def sample_blend(arm: Record, first: Record, second: Record, rows: Rows, progress: float, sample: Array) -> bool:
    """The limits of the first segment's tool hold in a blend, unless one of the two is a joint move."""
    join, joints = second["join"], sample[JOINTS:]
    leaving, entering = 1 - join["before"] * fade(1 - progress), join["after"] * fade(progress)
    superpose_joints(first, second, rows, leaving, entering, joints)
    if blends_in_cartesian_space(first, second):
        pose = superposed_pose(first["primitive"], second["primitive"], leaving, entering)
        store_transform(sample[POSITION:], pose)
        return follow(arm, flange_at(first["style"], pose), branch_of(arm, joints), joints)
    if first["request"]["way"] == IN_PROPORTION or second["request"]["way"] == IN_PROPORTION:
        sample[:JOINTS].fill(0.0)
    else:
        store_transform(sample[POSITION:], pose_at(first["style"], flange_of(arm, joints)))
    return True


def blends_in_cartesian_space(first: Record, second: Record) -> bool:
    both_follow_poses = first["request"]["way"] == BY_POSE and second["request"]["way"] == BY_POSE
    return bool(both_follow_poses) and have_same_frames(first["style"], second["style"])


def superpose_joints(first: Record, second: Record, rows: Rows, leaving: float, entering: float, joints: Array) -> None:
    row, at = row_at(rows, first["first_row"], first["end_row"], leaving)
    next_row, next_at = row_at(rows, second["first_row"], second["end_row"], entering)
    for axis in range(len(joints)):
        onward = value_of(polynomial_of(rows, next_row, JOINTS + axis), next_at) - first["end"][axis]
        joints[axis] = value_of(polynomial_of(rows, row, JOINTS + axis), at) + onward


def superposed_pose(first: Record, second: Record, leaving: float, entering: float) -> Transform:
    """With the given shares of two primitives behind."""
    old, new, corner = pose_on(first, leaving), pose_on(second, entering), transform(second["start"])
    return add(old[0], subtract(new[0], corner[0])), multiply(old[1], multiply(conjugate(corner[1]), new[1]))
