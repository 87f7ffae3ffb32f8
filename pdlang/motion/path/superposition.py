"""Kernels that lay the end of one segment and the start of the next over each other, which is what a blend is.

Progress on the first fades out while progress on the second fades in. The sum joins both with continuous curvature,
whatever their kind. It is taken in Cartesian space where both segments follow poses, so that a corner stays in its
plane, and else in joint space.
"""

from pdlang.geometry.algebra import Array, add, conjugate, multiply, subtract
from pdlang.geometry.scalars import Transform, transform
from pdlang.kernels import Record
from pdlang.motion.path.frames import have_same_frames
from pdlang.motion.path.primitives import pose_on
from pdlang.motion.path.records import BY_POSE
from pdlang.motion.path.splines import JOINTS, Rows, polynomial_of, row_at, value_of


def fade(progress: float) -> float:
    """From 0 to 1, leaving with no slope or curvature and arriving with slope 2 and no curvature."""
    return progress * progress * progress * (2 - progress)


def fade_slope(progress: float) -> float:
    return progress * progress * (6 - 4 * progress)


def shares_in_blend(join: Record, progress: float) -> tuple[float, float]:
    """Those that are behind, of the segment that it leaves and of the one that it enters."""
    return float(1 - join["before"] * fade(1 - progress)), float(join["after"] * fade(progress))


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
