"""A robot: its axes, their limits, and the kinematics that moves the flange."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pdlang.geometry.algebra import Array, Number, Vector, add, scale
from pdlang.geometry.pose import DEGREE, IDENTITY, MM, Pose
from pdlang.geometry.tolerances import ON_TARGET, RANGE_SLACK
from pdlang.robots import differential
from pdlang.robots.chain import Chain, Link
from pdlang.robots.configuration import Configuration
from pdlang.robots.ik import entries
from pdlang.robots.ik.inverse import turns_of
from pdlang.robots.ik.model import NUMERICAL, Model
from pdlang.robots.inertia import AxisDynamics
from pdlang.robots.kinematics import Joints, Kinematics, ReachError
from pdlang.robots.self_motion import along_self_motion

if TYPE_CHECKING:
    from pdlang.robots.links import ArmLink, Linkage, TreeJoint

_NEAR_SINGULAR = math.sin(5 * DEGREE)


class Axis(NamedTuple):
    """Limits in radians, or in metres if the axis slides."""

    low: float
    high: float
    speed: float
    acceleration: float
    slides: bool = False
    rail: Vector | None = None  # the direction in which an auxiliary axis carries the whole arm
    jerk: float = math.inf  # if its maker states one
    effort: float = math.inf  # a URDF's limit of torque or force, which counts even if the links have no masses
    joint: Link | None = None  # where an auxiliary axis is, such as a positioner's, in the frame of `on`
    on: str = ""  # what carries that: "flange", an earlier axis such as "aux1", or else the world

    @property
    def unit(self) -> float:
        """The size of the degree or millimetre in which users see this axis."""
        return MM if self.slides else DEGREE

    def within_stops(self, value: float) -> float:
        """The end stop in place of a value that only rounding has carried past it, as it does beside a singularity."""
        stop = min(max(value, self.low), self.high)
        return stop if abs(value - stop) <= ON_TARGET else value


class Range(NamedTuple):
    """Bounds on a weighted sum of the axes: one axis alone, or those that a linkage couples."""

    name: str
    weights: tuple[float, ...]
    low: float
    high: float
    unit: float = DEGREE

    def value_at(self, joints: Sequence[float]) -> float:
        return float(sum(map(math.prod, zip(self.weights, joints, strict=False))))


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
    make_linkage: Callable[[], "Linkage"] = field(compare=False)
    coupled_ranges: tuple[Range, ...] = ()
    published: str = ""
    estimated: str = ""
    dynamics: tuple[AxisDynamics, ...] = ()  # one for each link of the chain, or none
    rated_payload: float | None = None  # kg
    rated_reach: float | None = None  # m, as a data sheet gives it
    files: tuple[Path, ...] = field(default=(), compare=False)  # from which it was read

    def __repr__(self) -> str:
        return f"<Robot {self.name}, {len(self.axes)} axes>"

    @property
    def chain(self) -> Chain | None:
        """Of the arm's own axes. A parallel arm has none."""
        return self.kinematics.chain

    @cached_property
    def rails(self) -> dict[int, Vector]:
        return {index: axis.rail for index, axis in enumerate(self.axes) if axis.rail}

    @cached_property
    def carried_axes(self) -> list[int]:
        """Those that a pose does not decide: the spare axes of a redundant arm, and then the auxiliary ones."""
        return [*self.kinematics.held_axes, *range(self.arm_axes, len(self.axes))]

    @cached_property
    def ranges(self) -> tuple[Range, ...]:
        count = len(self.axes)
        own = [
            Range(f"axis {i + 1}", tuple(float(i == k) for k in range(count)), axis.low, axis.high, axis.unit)
            for i, axis in enumerate(self.axes)
        ]
        return *own, *self.coupled_ranges

    @cached_property
    def model(self) -> Model:
        """That of the kinematics, with the auxiliary axes and the ranges."""
        model, count = self.kinematics.model.copy(), len(self.axes)
        arm = model[0]
        arm["axes"], arm["ranges"], arm["is_carried"][self.carried_axes] = count, len(self.ranges), True
        for index, direction in self.rails.items():
            arm["rails"][index] = direction
        for index, limit in enumerate(self.ranges):
            weighted = np.flatnonzero(limit.weights)
            arm["low"][index], arm["high"][index], arm["weights"][index, :count] = limit.low, limit.high, limit.weights
            arm["weighted_axes"][index] = weighted[0], weighted[-1] + 1
        return model

    @cached_property
    def speeds(self) -> Array:
        return np.array([axis.speed for axis in self.axes])

    @cached_property
    def accelerations(self) -> Array:
        return np.array([axis.acceleration for axis in self.axes])

    @cached_property
    def jerks(self) -> Array:
        return np.array([axis.jerk for axis in self.axes])

    @property
    def limits_jerk(self) -> bool:
        return bool(np.isfinite(self.jerks).any())

    @cached_property
    def units(self) -> Array:
        return np.array([axis.unit for axis in self.axes])

    def from_display(self, values: Sequence[float]) -> Joints:
        """Joints from degrees and millimetres."""
        self._check_count(values)
        return tuple(value * axis.unit for value, axis in zip(values, self.axes, strict=True))

    def to_display(self, joints: Sequence[float]) -> Joints:
        return tuple(value / axis.unit for value, axis in zip(joints, self.axes, strict=True))

    def check_range(self, joints: Sequence[float]) -> None:
        coupled = [limit.value_at(joints) for limit in self.coupled_ranges]
        for limit, value in zip(self.ranges, (*joints, *coupled), strict=True):
            if not limit.low - RANGE_SLACK <= value <= limit.high + RANGE_SLACK:
                raise RangeError(limit, value)

    def mount(self, joints: Sequence[Number] | Array) -> Pose:
        """Where the rails have carried the foot of the arm, in the base frame."""
        mount = IDENTITY
        for index, direction in self.rails.items():
            mount = Pose(add(mount.position, scale(direction, joints[index])))
        return mount

    def flange(self, joints: Sequence[Number]) -> Pose:
        """The flange in the base frame."""
        if type(joints) is tuple and type(joints[0]) is float and self.chain:  # one posture, as programs ask for
            return Pose(*entries.flange_at.run(self.model, np.array(joints)))
        return self.mount(joints) @ self.kinematics.flange(joints[: self.arm_axes])

    @cached_property
    def linkage(self) -> "Linkage":
        return self.make_linkage().on_rails(self.rails, len(self.axes))

    @property
    def links(self) -> tuple["ArmLink", ...]:
        """The rigid links with their shapes, from the base outwards."""
        return self.linkage.links

    @property
    def link_joints(self) -> tuple["TreeJoint", ...]:
        """The tree of joints that carries the links, with any rails first."""
        return self.linkage.joints

    @property
    def link_pairs(self) -> tuple[tuple[int, int], ...]:
        """The indices of the links that can collide with each other."""
        return self.linkage.pairs

    @property
    def flange_link(self) -> int:
        """The index of the link to which the flange is fixed."""
        return self.linkage.numbered[-1]

    @property
    def flange_pose(self) -> Pose:
        """In the frame of that link."""
        return self.linkage.flange

    @property
    def shape_source(self) -> str:
        """Where the shapes come from, and which are estimates."""
        return self.linkage.source

    def link_index(self, name: str) -> int | None:
        """Whatever its own name, the link that joint 3 moves is also found as `link3`."""
        return self.linkage.indices.get(name)

    def link_frames(self, joints: Sequence[Number]) -> list[Pose]:
        """The frame of each link in the base frame."""
        return self.linkage.frames(joints)

    def joint_values(self, rows: Array) -> Array:
        """For each row of axis values, the value of each of the `link_joints`."""
        return self.linkage.values(rows)

    def skeleton(self, joints: Sequence[Number]) -> list[Array]:
        """Polylines in the base frame that draw the arm, each indexed by point, coordinate and, if any, sample."""
        shape = np.shape(joints[0])
        mount = self.mount(joints)
        lines = [list(map(mount.transform, line)) for line in self.kinematics.skeleton(joints[: self.arm_axes])]
        for rail in self.rails:
            ends = self.axes[rail].low, self.axes[rail].high
            lines.append([self.mount([*joints[:rail], end, *[0.0] * len(joints)]).position for end in ends])
        return [np.array([[np.broadcast_to(part, shape) for part in point] for point in line]) for line in lines]

    def configuration(self, joints: Sequence[float]) -> Configuration:
        turns = [turns_of(joints[axis]) for axis in self.kinematics.turn_axes]
        return Configuration(self.kinematics.flags(joints[: self.arm_axes]), (*turns, 0, 0, 0, 0)[:4])

    def reach(self, flange: Pose, wanted: Configuration, near: Sequence[float], count_turns: bool) -> Joints:
        """The joints for a pose, inside the ranges. Auxiliary axes stay as in `near`."""
        try:
            return self._within_ranges(self._on_branch(flange, wanted, count_turns, near))
        except ReachError:
            if self.kinematics.family != NUMERICAL:  # that solver has already searched within the ranges
                solve = partial(self._on_branch, flange, wanted, count_turns)
                for joints in along_self_motion(solve, self._range_excess, near, self.kinematics.flag_names):
                    with suppress(RangeError):
                        return self._within_ranges(joints)
            raise

    def _on_branch(self, flange: Pose, wanted: Configuration, count_turns: bool, near: Sequence[float]) -> Joints:
        solved = self.kinematics.solve(self.mount(near).inverse() @ flange, wanted.flags, near[: self.arm_axes])
        joints, seed = np.array([*solved, *near[self.arm_axes :]], dtype=float), np.array(near, dtype=float)
        entries.bring_into_turns.run(self.model, np.array(wanted.turns), count_turns, seed, joints)
        return tuple(joints.tolist())

    def _within_ranges(self, joints: Joints) -> Joints:
        joints = tuple(axis.within_stops(value) for axis, value in zip(self.axes, joints, strict=True))
        self.check_range(joints)
        return joints

    def _range_excess(self, joints: Joints) -> float:
        values = (limit.value_at(joints) for limit in self.ranges)
        return max(max(limit.low - value, value - limit.high) for limit, value in zip(self.ranges, values, strict=True))

    def check_target(self, flange: Pose, near: Sequence[float], tool: Pose | None) -> None:
        """As Kinematics.check_target, with the auxiliary axes as in `near`."""
        self.kinematics.check_target(self.mount(near).inverse() @ flange, near[: self.arm_axes], tool)

    def solve_near(self, flanges: Pose, seeds: Array) -> Array:
        """As Kinematics.solve_near. Carried axes stay as in the seeds."""
        return entries.solve_poses(self.model, flanges, seeds, is_one_path=False)

    def follow(self, flanges: Pose, seed: Sequence[float], carried: Array | None = None) -> Array:
        """Joints that go through the poses without a jump from `seed`; NaN where out of reach.

        `carried` gives the last of the carried axes, or all, for each pose. Others stay.
        """
        joints = np.array(seed, dtype=float)[:, None].repeat(len(flanges.position[0]), axis=1)
        if carried is not None and len(carried):
            joints[self.carried_axes[-len(carried) :]] = carried
        return entries.solve_poses(self.model, flanges, joints, is_one_path=True)

    def jacobian(self, joints: Sequence[float], tool: Pose = IDENTITY) -> Array:
        """The geometric Jacobian: the tool's linear and then angular velocity in the base frame, by axis."""
        self._check_count(joints)
        columns = np.zeros((6, len(self.axes)))
        columns[:, : self.arm_axes] = self.kinematics.jacobian(joints[: self.arm_axes])
        for index, direction in self.rails.items():
            columns[:3, index] = direction
        return columns if tool is IDENTITY else differential.at_tool(columns, self.flange(joints), tool)

    def analytical_jacobian(self, joints: Sequence[float], tool: Pose = IDENTITY, angles: str = "zyz") -> Array:
        """As `jacobian`, with the rates of the angles, "zyz" or "rpy", for the angular velocity."""
        return differential.analytical(self.jacobian(joints, tool), (self.flange(joints) @ tool).rotation, angles)

    def manipulability(self, joints: Sequence[float], tool: Pose = IDENTITY, position_only: bool = False) -> float:
        """Yoshikawa's measure for the arm's own axes: the product of the Jacobian's singular values."""
        if position_only or self.kinematics.places_only:
            return differential.volume(self.jacobian(joints, tool)[:3, : self.arm_axes], self._placing_freedom)
        return differential.volume(self.jacobian(joints, tool)[:, : self.arm_axes], self.kinematics.freedom)

    @cached_property
    def _placing_freedom(self) -> int:
        """Two for a planar arm. It is taken beside home, which may be singular."""
        return int(np.linalg.matrix_rank(self.jacobian([value + 0.1 for value in self.home])[:3, : self.arm_axes]))

    def near_singularities(self, joints: Sequence[float]) -> tuple[str, ...]:
        """The names of those within about 5 degrees, nearest first."""
        self._check_count(joints)
        margins = self.kinematics.margins(joints[: self.arm_axes])
        return tuple(name for name in sorted(margins, key=margins.__getitem__) if margins[name] < _NEAR_SINGULAR)

    def _check_count(self, values: Sequence[float]) -> None:
        if len(values) != len(self.axes):
            raise ReachError(f"{self.name} has {len(self.axes)} axes, but {len(values)} values are given")
