"""The axes that one motion queue moves, such as an arm with its rail and its gun. They start and stop together."""

from collections.abc import Sequence
from typing import Annotated, TypeAlias

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.robots.ik.model import MOST_AXES, record
from pdlang.robots.robot import Robot

JERK_TIME_S = 0.05  # under the s-curve, an axis may reach its acceleration limit in this time

LIMITS = record(
    ("axes", np.int64), ("speeds", float, MOST_AXES), ("accelerations", float, MOST_AXES), ("jerks", float, MOST_AXES)
)
Limits: TypeAlias = Annotated[Array, LIMITS, 1]  # one record


def limits_of(robot: Robot) -> Limits:
    limits, count = np.zeros(1, LIMITS), len(robot.axes)
    group = limits[0]
    group["axes"], group["speeds"][:count], group["accelerations"][:count] = count, robot.speeds, robot.accelerations
    group["jerks"][:count] = np.minimum(robot.accelerations / JERK_TIME_S, robot.jerks)
    return limits


def shares_of(limits: Limits, speeds: Sequence[float], acceleration: float) -> Limits:
    shared = limits.copy()
    shared[0]["speeds"][: len(speeds)] *= speeds
    shared[0]["accelerations"] *= acceleration
    return shared
