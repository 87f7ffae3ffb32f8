"""What the kinematics of every family of arms provides."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np

from pdlang.errors import RunError
from pdlang.geometry.algebra import ZERO, Array, Number, Vector
from pdlang.geometry.pose import MM, Pose
from pdlang.geometry.tolerances import OFF_ANGLE, POLE, SINGULAR
from pdlang.kernels import Record
from pdlang.robots.chain import Chain
from pdlang.robots.ik import entries
from pdlang.robots.ik.model import (
    ARM,
    BEYOND_REACH,
    FLAGS,
    NEAR_FIRST_AXIS,
    NEAR_SHOULDER,
    NO_SOLUTION,
    SOLVED,
    WRIST_CANNOT_BEND,
    Model,
    flag_bits,
)

Joints: TypeAlias = tuple[float, ...]

_ORIENTATION_WEIGHT = 0.3  # of a radian of error, against an error of the arm's size in position
WEAK_ORIENTATION_WEIGHT = 0.01  # the same with too few axes for both, where the position must come first
_SINGULARITIES = {"S": "shoulder", "E": "elbow", "W": "wrist"}
_REASONS = {
    NO_SOLUTION: "the target is out of reach",
    BEYOND_REACH: "the target is out of reach: {} mm beyond the arm's reach",
    NEAR_SHOULDER: "the target is out of reach: {} mm too close to the arm's shoulder",
    NEAR_FIRST_AXIS: "the target is out of reach: too close to the line of axis 1",
    WRIST_CANNOT_BEND: "the orientation is out of reach: the wrist cannot bend that far",
}


class ReachError(RunError):
    """The arm cannot take a pose."""


class BeyondReachError(ReachError):
    """A search has found no joints at all for a pose, on any branch."""


class Kinematics(ABC):
    """Between joints and the flange in the base frame. Arrays of joints have one row per axis."""

    family: int  # which solver the kernels use
    slides: tuple[bool, ...]  # by axis
    flag_names = ""  # those of S, E and W that it has
    turn_axes: tuple[int, ...] = ()  # the axes, from 0, whose turns T1, T2 and T3 count
    held_axes: tuple[int, ...] = ()  # the spare axes of a redundant arm, which a pose does not move
    chain: Chain | None = None  # a parallel arm has none
    freedom = 6  # in how many independent ways the flange can move
    places_only = False  # every axis is needed for the position, and the orientation is whatever results
    ties_orientation = False  # which orientations the flange can take depends on where it is
    ignores_orientation = False  # the targets of an arm that only places may state any orientation
    off_angle = OFF_ANGLE  # by how much an arm with few axes may miss an orientation
    singular = SINGULAR  # this near to a singularity, its flag means nothing
    method = "closed form"

    @cached_property
    def model(self) -> Model:
        model = np.zeros(1, ARM)
        self.describe(model[0])
        return model

    def describe(self, arm: Record) -> None:
        """Fill in the record that the kernels read. Each family adds its own fields."""
        count = len(self.slides)
        arm["family"] = arm["flag_family"] = self.family
        arm["arm_axes"] = arm["axes"] = count
        arm["slides"][:count], arm["is_carried"][list(self.held_axes)] = self.slides, True
        arm["turn_axes"] = (*self.turn_axes, -1, -1, -1)[:3]
        for name in "freedom places_only ties_orientation ignores_orientation off_angle singular".split():
            arm[name] = getattr(self, name)
        if not self.places_only:
            arm["orientation_weight"] = _ORIENTATION_WEIGHT if self.freedom == 6 else WEAK_ORIENTATION_WEIGHT
        if chain := self.chain:
            arm["links"] = links = len(chain.links)
            arm["origins"][:links] = [entries.pose_row(link.origin) for link in chain.links]
            arm["link_axes"][:links] = [link.axis for link in chain.links]
            arm["link_slides"][:links] = [link.slides for link in chain.links]
            arm["is_coupled"], arm["coupling"][:links, :count] = chain.coupled, chain.coupling
            arm["flange"], arm["size"] = entries.pose_row(chain.flange), chain.size

    @abstractmethod
    def frames(self, joints: Sequence[Number]) -> list[Pose]:
        """The frame of each link, ending with the flange."""

    def flange(self, joints: Sequence[Number]) -> Pose:
        return self.frames(joints)[-1]

    def skeleton(self, joints: Sequence[Number]) -> list[list[Vector]]:
        """Polylines that draw the arm."""
        return [[ZERO, *(frame.position for frame in self.frames(joints))]]

    def jacobian(self, joints: Sequence[float]) -> Array:
        """The flange's linear and angular velocity, in the base frame, for a unit speed of each axis."""
        assert self.chain, "an arm that is no chain has its own Jacobian"
        return np.asarray(self.chain.linearised(np.array(joints, dtype=float)[:, None])[1][0])

    def margins(self, joints: Sequence[float]) -> dict[str, float]:
        """By name, how far each singularity is: about the sine of the angle that is left."""
        return {_SINGULARITIES[flag]: abs(side) for flag, side in self.sides(joints).items()}

    def check_ranges(self, ranges: Array) -> None:
        """Raise if the mechanism would come apart within these rows of low and high."""
        return

    def check_target(self, flange: Pose, near: Sequence[float], tool: Pose | None) -> None:
        """Raise if the arm has too few axes to end a Cartesian move here. `tool` is None if it is remote."""
        return

    def sides(self, joints: Sequence[float]) -> dict[str, float]:
        """By flag, a number that is negative under the flag and zero at its singularity."""
        sides = entries.sides.run(self.model, np.array(joints, dtype=float))
        return {flag: side for flag, side in zip(FLAGS, sides, strict=True) if flag in self.flag_names}

    def flags(self, joints: Sequence[float]) -> str:
        """The letters, of S, E and W, that tell these joints from others with the same pose."""
        return "".join(flag for flag, side in self.sides(joints).items() if side < -POLE)

    def singular_flags(self, joints: Sequence[float]) -> str:
        """The letters whose two branches meet at these joints."""
        return "".join(flag for flag, side in self.sides(joints).items() if abs(side) < self.singular)

    def solve(self, flange: Pose, flags: str, near: Sequence[float]) -> Joints:
        """The joints on one branch, in any turn. What the pose leaves free stays as in `near`."""
        target, joints = entries.pose_row(flange), np.array(near, dtype=float)
        if not math.isfinite(target @ target):
            raise ReachError(_REASONS[NO_SOLUTION])
        report, excess = entries.solve_target.run(self.model, target, flag_bits(flags), joints)
        if report != SOLVED:
            millimetres = f"{excess / MM:.{2 if excess >= 0.005 * MM else 3}f}"
            raise ReachError(self.why_out_of_reach(flange) or _REASONS[report].format(millimetres))
        return tuple(joints.tolist())

    def why_out_of_reach(self, flange: Pose) -> str:
        """For a family that can say more than its solver reports."""
        return ""

    def solve_near(self, flanges: Pose, seeds: Array) -> Array:
        """For each pose, the joints nearest to its own seed; NaN where it is out of reach."""
        return entries.solve_poses(self.model, flanges, seeds, is_one_path=False)
