"""WRIST_JNT: the wrist's axes move in proportion, while those before them keep the tool on its line or arc."""

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.motion.move import Frames
from pdlang.motion.shapes import Shape, Shapes
from pdlang.motion.spans import Sampler, tool_channels
from pdlang.robots.kinematics import Joints
from pdlang.robots.robot import Robot

_NUDGE = 1e-7  # for the finite differences
_LONGEST_STEP = 0.25
_MOST_STEPS = 40
_ON_THE_SPOT = 1e-13  # metres


def placing_axes(robot: Robot) -> int:
    """How many axes come before the wrist; 0 if the arm has none."""
    return max(3, robot.arm_axes - 3) if robot.arm_axes >= 5 else 0


def wrist_sampler(robot: Robot, frames: Frames, shape: Shape, start: Joints, end: Joints) -> Sampler:
    shapes, first, last = Shapes([shape]), np.array(start)[:, None], np.array(end)[:, None]

    def sample(which: Array, shares: Array) -> Array:
        joints = _placed(robot, frames, first + (last - first) * shares, shapes.positions(which, shares))
        return np.vstack([joints, tool_channels(frames.pose_at(robot.flange(list(joints))))])

    return sample


def _placed(robot: Robot, frames: Frames, joints: Array, points: Array) -> Array:
    """Newton's method from the joints given, on the axes before the wrist. NaN where it finds nothing."""
    count = placing_axes(robot)
    nudges = _NUDGE * np.eye(len(joints), count + 1, 1)
    pending = np.arange(joints.shape[1])
    for _ in range(_MOST_STEPS):
        tried = (joints[:, pending, None] + nudges[:, None]).reshape(len(joints), -1)
        reached = np.reshape(frames.pose_at(robot.flange(list(tried))).position, (3, len(pending), -1))
        misses = points[:, pending] - reached[:, :, 0]
        off = np.abs(misses).max(axis=0) > _ON_THE_SPOT
        if not len(pending := pending[off]):
            break
        jacobians = (reached[:, off, 1:] - reached[:, off, :1]).transpose(1, 0, 2) / _NUDGE
        steps = (np.linalg.pinv(jacobians) @ misses.T[off, :, None])[:, :, 0].T
        joints[:count, pending] += steps / np.maximum(np.abs(steps).max(axis=0) / _LONGEST_STEP, 1)
    joints[:, pending] = np.nan
    return joints
