"""A robot: its axes, their limits, and the kinematics that moves the flange."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pdlang.geometry.algebra import Array, Number, wrap
from pdlang.geometry.pose import DEGREE, MM, Pose
from pdlang.geometry.tolerances import RANGE_SLACK, SINGULAR
from pdlang.robots.chain import Chain
from pdlang.robots.configuration import Configuration
from pdlang.robots.inertia import AxisDynamics
from pdlang.robots.kinematics import Joints, Kinematics, ReachError


class Axis(NamedTuple):
    """Limits in radians, or in metres if the axis slides."""

    low: float
    high: float
    speed: float
    acceleration: float
    slides: bool = False

    @property
    def unit(self) -> float:
        """The size of the degree or millimetre in which users see this axis."""
        return MM if self.slides else DEGREE


class Range(NamedTuple):
    """Bounds on a weighted sum of the axes: one axis alone, or those that a linkage couples."""

    name: str
    weights: tuple[float, ...]
    low: float
    high: float
    unit: float = DEGREE


class RangeError(ReachError):
    """An axis would pass its end stop."""

    def __init__(self, limit: Range, value: float) -> None:
        low, high, shown = (number / limit.unit for number in (limit.low, limit.high, value))
        unit = "mm" if limit.unit == MM else "degrees"
        super().__init__(
            f"{limit.name} would reach {round(shown, 6):.9g} {unit}, outside its range of {low:g} to {high:g}"
        )
        self.limit = limit
        self.value = value


class CartesianLimits(NamedTuple):
    """Of the tool centre point, in metres, radians and seconds."""

    linear_speed: float
    linear_acceleration: float
    angular_speed: float
    angular_acceleration: float


@dataclass(frozen=True)
class Robot:
    """The first `arm_axes` axes belong to the kinematics; any others are auxiliary."""

    name: str
    description: str
    axes: tuple[Axis, ...]
    arm_axes: int
    kinematics: Kinematics
    cartesian: CartesianLimits
    home: Joints
    coupled_ranges: tuple[Range, ...] = ()
    published: str = ""
    estimated: str = ""
    chain: Chain | None = None  # of the arm's own axes; a parallel arm has none
    dynamics: tuple[AxisDynamics, ...] = ()  # one for each link of the chain, or none

    @cached_property
    def ranges(self) -> tuple[Range, ...]:
        count = len(self.axes)
        own = [
            Range(f"axis {i + 1}", tuple(float(i == k) for k in range(count)), axis.low, axis.high, axis.unit)
            for i, axis in enumerate(self.axes)
        ]
        return *own, *self.coupled_ranges

    @cached_property
    def speeds(self) -> Array:
        return np.array([axis.speed for axis in self.axes])

    @cached_property
    def accelerations(self) -> Array:
        return np.array([axis.acceleration for axis in self.axes])

    @cached_property
    def units(self) -> Array:
        return np.array([axis.unit for axis in self.axes])

    def from_display(self, values: Sequence[float]) -> Joints:
        """Joints from degrees and millimetres."""
        if len(values) != len(self.axes):
            raise ReachError(f"{self.name} has {len(self.axes)} axes, but {len(values)} values are given")
        return tuple(value * axis.unit for value, axis in zip(values, self.axes, strict=True))

    def to_display(self, joints: Sequence[float]) -> Joints:
        return tuple(value / axis.unit for value, axis in zip(joints, self.axes, strict=True))

    def check_range(self, joints: Sequence[float]) -> None:
        coupled = [sum(map(math.prod, zip(r.weights, joints, strict=False))) for r in self.coupled_ranges]
        for limit, value in zip(self.ranges, (*joints, *coupled), strict=True):
            if not limit.low - RANGE_SLACK <= value <= limit.high + RANGE_SLACK:
                raise RangeError(limit, value)

    def flange(self, joints: Sequence[Number]) -> Pose:
        """The flange in the base frame."""
        return self.kinematics.flange(joints[: self.arm_axes])

    def skeleton(self, joints: Sequence[Number]) -> list[Array]:
        """Polylines in the base frame that draw the arm, each indexed by point, coordinate and, if any, sample."""
        shape = np.shape(joints[0])
        lines = self.kinematics.skeleton(joints[: self.arm_axes])
        return [np.array([[np.broadcast_to(part, shape) for part in point] for point in line]) for line in lines]

    def configuration(self, joints: Sequence[float]) -> Configuration:
        turns = [_turns(joints[axis]) for axis in self.kinematics.turn_axes]
        return Configuration(self.kinematics.flags(joints[: self.arm_axes]), (*turns, 0, 0, 0, 0)[:4])

    def reach(self, flange: Pose, wanted: Configuration, near: Sequence[float], count_turns: bool) -> Joints:
        """The joints for a pose, inside the ranges. Auxiliary axes stay as in `near`."""
        solved = self.kinematics.solve(flange, wanted.flags, near[: self.arm_axes])
        turns = dict(zip(self.kinematics.turn_axes, wanted.turns, strict=False)) if count_turns else {}
        joints = list(near)
        for index, value in enumerate(solved):
            axis = self.axes[index]
            left_free = value == near[index] and self.kinematics.singular_flags(solved)
            if axis.slides or left_free:
                joints[index] = value
            elif index in turns:
                joints[index] = _in_turn(value, turns[index], near[index])
            else:
                joints[index] = _nearest_in_range(value, axis, near[index])
        self.check_range(joints)
        return tuple(joints)

    def solve_near(self, flanges: Pose, seeds: Array) -> Array:
        """As Kinematics.solve_near. Auxiliary axes stay as in the seeds."""
        return np.vstack([self.kinematics.solve_near(flanges, seeds[: self.arm_axes]), seeds[self.arm_axes :]])

    def follow(self, flanges: Pose, seed: Sequence[float], auxiliary: Array) -> Array:
        """As Kinematics.follow, with the auxiliary axes given for each pose."""
        return np.vstack([self.kinematics.follow(flanges, seed[: self.arm_axes]), auxiliary])


def _turns(angle: float) -> int:
    return int(math.copysign((abs(angle) + math.pi - SINGULAR) // math.tau, angle))


def _in_turn(angle: float, turn: int, near: float) -> float:
    within: float = wrap(angle)
    candidates = [within] if math.pi - abs(within) > SINGULAR else [within, wrap(within, -within)]
    return min((candidate + math.tau * turn for candidate in candidates), key=lambda value: abs(value - near))


def _nearest_in_range(angle: float, axis: Axis, near: float) -> float:
    nearest: float = wrap(angle, near)
    for candidate in (nearest, nearest - math.tau, nearest + math.tau):
        if axis.low - RANGE_SLACK <= candidate <= axis.high + RANGE_SLACK:
            return candidate
    return nearest
