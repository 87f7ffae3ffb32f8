"""Kernels that find the tool and the joints at one place on a path segment or a blend.

A sample is an array with the channels of a spline. It comes with the joints of the place before it, which are the seed.
Its tool is that on the seam, without any weave, since that is what the programmed speed applies to.
"""

from pdlang.geometry.algebra import ZERO, Array, Vector, add, subtract
from pdlang.geometry.scalars import Transform, store_transform, vector
from pdlang.kernels import Record
from pdlang.motion.path.frames import base_on_the_way, flange_at, pose_at
from pdlang.motion.path.primitives import carried_axis_on, pose_on
from pdlang.motion.path.records import BY_POSE, BY_POSITION, IN_PROPORTION, MOST_CURVED_AXES
from pdlang.motion.path.splines import JOINTS, POSITION, Rows
from pdlang.motion.path.superposition import (
    blends_in_cartesian_space,
    shares_in_blend,
    superpose_joints,
    superposed_pose,
)
from pdlang.motion.path.weaving import offset_in_blend, offset_on, weaves
from pdlang.robots.ik.forward import flange_of
from pdlang.robots.ik.inverse import branch_of, follow, from_foot
from pdlang.robots.ik.newton import place_point, steer


def placing_axes(arm: Record) -> int:
    """How many come before the wrist."""
    return int(max(3, arm["arm_axes"] - 3))


def tool_point(style: Record, pose: Transform) -> Vector:
    """Where the tool is in the flange's frame."""
    return pose[0] if style["is_remote"] else vector(style["tool"])


def sample_segment(arm: Record, segment: Record, rows: Rows, share: float, branch: int, sample: Array) -> bool:
    """Returns whether the arm can be there."""
    style, way, joints = segment["style"], segment["request"]["way"], sample[JOINTS:]
    for axis in range(len(joints)):
        if way != BY_POSE or arm["is_carried"][axis]:
            joints[axis] = segment["start"][axis] + (segment["end"][axis] - segment["start"][axis]) * share
    for number in range(
        min(arm["axes"] - arm["arm_axes"], MOST_CURVED_AXES) if segment["primitive"]["curves_axes"] else 0
    ):
        joints[arm["arm_axes"] + number] = carried_axis_on(segment["primitive"], number, share)
    base, (position, rotation) = (
        base_on_the_way(style, joints, rows, segment["carrier_rows"], share),
        pose_on(segment["primitive"], share),
    )
    # The outer end of a lead is on the seam.
    is_on_seam = not weaves(segment) or (share == 1 and segment["leads_out"])
    offset = ZERO if is_on_seam else offset_on(segment, share)
    pose = add(position, offset), rotation
    flange = flange_at(style, base, pose)
    if way == BY_POSE:
        is_reached = follow(arm, flange, branch, joints)
    else:
        target, point = from_foot(arm, flange, joints), tool_point(style, pose)
        if way == BY_POSITION:
            is_reached = place_point(arm, target, point, joints, placing_axes(arm), segment["branch"])
        else:
            is_reached = steer(arm, target, point, joints)
        position, rotation = pose_at(style, base, flange_of(arm, joints))
        position = subtract(position, offset)
    store_transform(sample[POSITION:], (position, rotation))
    return is_reached


def sample_blend(arm: Record, first: Record, second: Record, rows: Rows, progress: float, sample: Array) -> bool:
    """The limits of the first segment's tool hold in a blend, unless one of the two is a joint move."""
    style, joints = first["style"], sample[JOINTS:]
    leaving, entering = shares_in_blend(second["join"], progress)
    superpose_joints(first, second, rows, leaving, entering, joints)
    if first["request"]["way"] == IN_PROPORTION or second["request"]["way"] == IN_PROPORTION:
        sample[:JOINTS].fill(0.0)
        return True
    base = base_on_the_way(style, joints, rows, second["join"]["carrier_rows"], progress)
    if not blends_in_cartesian_space(first, second):
        store_transform(sample[POSITION:], pose_at(style, base, flange_of(arm, joints)))
        return True
    position, rotation = superposed_pose(first["primitive"], second["primitive"], leaving, entering)
    store_transform(sample[POSITION:], (position, rotation))
    if weaves(first) or weaves(second):
        position = add(position, offset_in_blend(first, second, progress))
    return follow(arm, flange_at(style, base, (position, rotation)), branch_of(arm, joints), joints)
