"""How far joints are from the ends of their ranges, and from a singularity."""

import math
from typing import NamedTuple

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.geometry.pose import MM
from pdlang.robots.kinematics import Joints
from pdlang.robots.robot import Robot


class JointMargin(NamedTuple):
    amount: float  # in `unit`
    axis: str  # such as "axis 3", or the name of a range that couples several
    unit: str  # "deg", or "mm" for an axis that slides

    def __str__(self) -> str:
        return f"{self.amount:.1f} {self.unit}, at {self.axis}"


def joint_margin(robot: Robot, joints: Joints | Array) -> JointMargin:
    """The least, over all the ranges and over any rows of joints."""
    ranges = robot.ranges
    weights = np.array([(*each.weights, *[0.0] * (len(robot.axes) - len(each.weights))) for each in ranges])
    values = np.atleast_2d(joints) @ weights.T
    lows, highs = values.min(axis=0).tolist(), values.max(axis=0).tolist()
    margins = [
        min(low - each.low, each.high - high) / each.unit for each, low, high in zip(ranges, lows, highs, strict=True)
    ]
    least = ranges[margins.index(min(margins))]
    return JointMargin(max(min(margins), 0.0), least.name, "mm" if least.unit == MM else "deg")


def nearest_singularity(robot: Robot, joints: Joints) -> tuple[float, str] | None:
    """About how many degrees away it is, and its name. None for an arm that has none."""
    sines = robot.kinematics.margins(joints[: robot.arm_axes])
    return min(((math.degrees(math.asin(min(sine, 1.0))), name) for name, sine in sines.items()), default=None)
