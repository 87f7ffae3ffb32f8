"""The way of the flange of an arm that carries the part on which another arm works, as rows for that one's table."""

import math
from typing import NamedTuple

import numpy as np

from pdlang.geometry.pose import Pose
from pdlang.motion.path.splines import DEGREE, JOINTS, NODES, POSITION, SHARE, Rows
from pdlang.robots.robot import Robot

_LONGEST_TRAVEL = 0.15  # radians, of all axes together in one row; the rows are then exact but for rounding


class CarryingArm(NamedTuple):
    robot: Robot
    base_in_world: Pose

    def flange_rows(self, own_rows: Rows, channels: int) -> Rows:
        """The flange in the world, along rows of the arm's own joints."""
        parts = [max(math.ceil(travel / _LONGEST_TRAVEL), 1) for travel in np.abs(own_rows[:, JOINTS:, 1:]).sum((1, 2))]
        own, counts = own_rows.repeat(parts, axis=0), np.repeat(parts, parts)[:, None]
        starts = np.concatenate([np.arange(count) for count in parts])[:, None] / counts
        powers = (starts + NODES / counts)[..., None] ** np.arange(DEGREE + 1)
        flange = self.base_in_world @ self.robot.flange(list(np.einsum("rno,rao->arn", powers, own[:, JOINTS:])))
        values = np.stack(np.broadcast_arrays(*flange.position, *flange.rotation), axis=1)
        rows = np.zeros((len(own), channels, DEGREE + 1))
        rows[:, SHARE, :1] = own[:, SHARE, :1] + own[:, SHARE, 1:2] * starts
        rows[:, SHARE, 1:2] = own[:, SHARE, 1:2] / counts
        rows[:, POSITION:JOINTS] = (values - values[..., :1]) @ np.linalg.inv(NODES[:, None] ** np.arange(DEGREE + 1)).T
        rows[:, POSITION:JOINTS, 0] = values[..., 0]
        return rows
