"""The tables under `[servo]` for a load that vibrates: the beam, the wrist sensor and the loop that damps it."""

import math
from dataclasses import replace
from typing import Annotated, Literal, TypeAlias

import numpy as np
from msgspec import Meta, Struct

from pdlang.geometry.algebra import Array
from pdlang.geometry.pose import MM
from pdlang.robots.inertia import Finite, NotNegative
from pdlang.robots.robot import Robot

FlangeAxis: TypeAlias = Literal["x", "y", "z"]

RESERVE = 0.2  # the share of each axis's acceleration that the planner leaves to the loop


class BeamTable(Struct, forbid_unknown_fields=True):
    """A uniform cantilever, clamped to the flange."""

    mass_kg: Annotated[float, Meta(ge=0.001, le=1e4)]
    length_mm: Annotated[float, Meta(ge=1, le=1e5)]
    frequency_hz: Annotated[float, Meta(ge=0.2, le=50)]  # of its first mode
    damping_ratio: Annotated[float, Meta(ge=0, le=1)] = 0.01
    root_mm: tuple[Finite, Finite, Finite] = (0.0, 0.0, 0.0)
    along: FlangeAxis = "z"
    bends: FlangeAxis = "x"
    modes: Annotated[int, Meta(ge=1, le=3)] = 2

    def __post_init__(self) -> None:
        if self.along == self.bends:
            raise ValueError("a beam bends across its length, so `bends` must differ from `along`")


class WristSensorTable(Struct, forbid_unknown_fields=True):
    bias: tuple[Finite, Finite, Finite] = (0.0, 0.0, 0.0)  # N
    noise: NotNegative = 0.0  # N, RMS


class DampingTable(Struct, forbid_unknown_fields=True):
    """The outer loop, from the force error along one axis of the flange to a correction of the velocity along it."""

    axis: FlangeAxis
    kp: Finite  # mm/s per N
    ki: Finite  # mm/s2 per N
    kd: Finite  # mm per N
    filter_hz: Annotated[float, Meta(ge=0.01, le=200)]
    return_hz: Annotated[float, Meta(ge=0.01, le=25)]
    feedforward_kg: Finite
    active_s: Annotated[float, Meta(ge=0, le=120)] = 3.0  # after a move
    max_offset_mm: Annotated[float, Meta(ge=0.01, le=500)] = 20.0

    def sections(self) -> Array:
        """The law in SI units, as three quotients of quadratics in s. The last is the return to the path."""
        fast, slow = math.tau * self.filter_hz, math.tau * self.return_hz
        gains = np.array([self.kd, self.kp, self.ki]) * MM
        return np.array(
            [
                [gains * fast**2, [1, 2 * fast, fast**2]],
                [[0, 1, 0], [1, 2 * slow, slow**2]],
                [[0, 1, 0], [0, 1, slow]],
            ]
        )


def sampled(section: Array, rate: float) -> Array:
    """A section in powers of 1/z, by the trapezoid rule. `rate` is 2 over the step."""
    if not section[:, 0].any():  # of first order: as a quadratic it would gain a pole on the unit circle
        return np.asarray(section[:, 1:] @ [[rate, -rate], [1, 1]])
    return np.asarray(section @ [[rate**2, -2 * rate**2, rate**2], [rate, 0, -rate], [1, 2, 1]])


def unit_vector(axis: FlangeAxis) -> Array:
    return np.asarray(np.eye(3)["xyz".index(axis)])


def with_reserve(robot: Robot) -> Robot:
    """The arm as the planner is to see it. However hard a move is, the loop can then still brake its correction."""
    own = [axis._replace(acceleration=axis.acceleration * (1 - RESERVE)) for axis in robot.axes[: robot.arm_axes]]
    return replace(robot, axes=(*own, *robot.axes[robot.arm_axes :]))
