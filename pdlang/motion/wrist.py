"""WRIST_JNT: the wrist's axes move in proportion, while those before them keep the tool on its line or arc."""

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.geometry.tolerances import SINGULAR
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

    volumes = _volumes(_reached(robot, frames, np.hstack([first, last]))[1])
    side = np.sign(volumes[np.abs(volumes).argmax()])

    def sample(which: Array, shares: Array) -> Array:
        joints = _placed(robot, frames, first + (last - first) * shares, shapes.positions(which, shares), side)
        return np.vstack([joints, tool_channels(frames.pose_at(robot.flange(list(joints))))])

    return sample


def _placed(robot: Robot, frames: Frames, joints: Array, points: Array, side: float) -> Array:
    """Newton's method from the joints given. NaN where it finds nothing on the same side of every singularity."""
    pending = np.arange(joints.shape[1])
    lost = np.ones(len(pending), bool)
    for _ in range(_MOST_STEPS):
        reached, jacobians = _reached(robot, frames, joints[:, pending])
        misses = points[:, pending] - reached
        off = np.abs(misses).max(axis=0) > _ON_THE_SPOT
        lost[pending] = off | (side * _volumes(jacobians) < -SINGULAR)
        if not len(pending := pending[off]):
            break
        steps = (np.linalg.pinv(jacobians[off]) @ misses.T[off, :, None])[:, :, 0].T
        joints[: len(steps), pending] += steps / np.maximum(np.abs(steps).max(axis=0) / _LONGEST_STEP, 1)
    joints[:, lost] = np.nan
    return joints


def _reached(robot: Robot, frames: Frames, joints: Array) -> tuple[Array, Array]:
    """Where the tool is, and its Jacobians by the axes before the wrist."""
    nudges = _NUDGE * np.eye(len(joints), placing_axes(robot) + 1, 1)
    tried = (joints[:, :, None] + nudges[:, None]).reshape(len(joints), -1)
    points = np.reshape(frames.pose_at(robot.flange(list(tried))).position, (3, joints.shape[1], -1))
    return points[:, :, 0], (points[:, :, 1:] - points[:, :, :1]).transpose(1, 0, 2) / _NUDGE


def _volumes(jacobians: Array) -> Array:
    """These change sign across a singularity. A redundant arm has no such sides."""
    return np.asarray(np.linalg.det(jacobians)) if jacobians.shape[2] == 3 else np.zeros(len(jacobians))
