"""Lines and arcs on arms with too few axes to follow them exactly, or with axes to spare."""

from collections.abc import Iterator

import numpy as np

from pdlang.geometry.algebra import Array, Vector
from pdlang.geometry.pose import DEGREE, Pose
from pdlang.motion.move import Frames
from pdlang.motion.shapes import Shape, Shapes
from pdlang.motion.spans import Sampler, tool_channels
from pdlang.robots.kinematics import Joints
from pdlang.robots.robot import Robot
from pdlang.robots.steering import steered

# Spare axes swing only to whole notches, so that they cannot creep from cycle to cycle.
_NOTCH = 15 * DEGREE
_SLIDING_NOTCH = 0.1
_NOTCHES = (1, -1, 2, -2, 3, -3, 4, -4, 6, -6)
_ROUGH_SHARES = np.linspace(0, 1, 33)


def as_placed(robot: Robot, frames: Frames, pose: Pose, near: Joints) -> Pose:
    """The pose with the orientation that it will get, on an arm that needs all its axes for the position."""
    if not np.isfinite(pose.position).all():
        return pose
    joints = steered(robot, frames.flange_at(pose), _tool_point(frames, pose), np.array(near)[:, None])[:, 0]
    return frames.pose_at(robot.flange(joints.tolist())) if np.isfinite(joints).all() else pose


def steering_sampler(robot: Robot, frames: Frames, shape: Shape, start: Joints, end: Joints) -> Sampler:
    """The tool keeps to the positions of the shape, and as near to its orientations as it can."""
    shapes, first, last = Shapes([shape]), np.array(start)[:, None], np.array(end)[:, None]

    def sample(which: Array, shares: Array) -> Array:
        poses = shapes.poses(which, shares)
        joints = steered(robot, frames.flange_at(poses), _tool_point(frames, poses), first + (last - first) * shares)
        return np.vstack([joints, tool_channels(frames.pose_at(robot.flange(list(joints))))])

    return sample


def swings(robot: Robot, frames: Frames, shape: Shape, start: Joints, end: Joints) -> Iterator[Joints]:
    """`end` with one spare axis moved, least first, where a rough look finds the path in reach and in range."""
    if robot.kinematics.singular_flags(start[: robot.arm_axes]):  # no gradual swing helps at the very start
        return
    low, high = np.array([axis[:2] for axis in robot.axes]).T[..., None]
    for notches in _NOTCHES:
        for spare in robot.kinematics.held_axes:
            notch = _SLIDING_NOTCH if robot.axes[spare].slides else _NOTCH
            swung = (*end[:spare], notch * (round(end[spare] / notch) + notches), *end[spare + 1 :])
            flanges = frames.flange_at(Shapes([shape]).poses(np.zeros(len(_ROUGH_SHARES), int), _ROUGH_SHARES))
            joints = robot.follow(flanges, start, np.linspace(start, swung, len(_ROUGH_SHARES)).T[robot.carried_axes])
            if ((low <= joints) & (joints <= high))[:, 1:].all():
                yield swung


def _tool_point(frames: Frames, pose: Pose) -> Vector:
    """In the flange's frame."""
    return pose.position if frames.remote else frames.tool.position
