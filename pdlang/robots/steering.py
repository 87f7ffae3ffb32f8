"""For an arm whose orientation is tied to its position."""

import numpy as np

from pdlang.geometry.frames import Frames
from pdlang.geometry.pose import Pose
from pdlang.robots.ik.entries import pose_row, steer_to
from pdlang.robots.kinematics import Joints
from pdlang.robots.robot import Robot


def with_reached_orientation(robot: Robot, frames: Frames, pose: Pose, near: Joints) -> Pose:
    """The pose with the orientation that it will get, on an arm that needs all its axes for the position."""
    if not np.isfinite(pose.position).all():
        return pose
    tool_in_flange, joints = np.array(pose.position if frames.remote else frames.tool.position, float), np.array(near)
    if steer_to.run(robot.model, pose_row(frames.flange_at(pose)), tool_in_flange, joints):
        return frames.pose_at(robot.flange(joints.tolist()))
    return pose
