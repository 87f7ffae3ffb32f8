"""What the kinematics of every family of arms provides."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from pdlang.errors import RunError
from pdlang.geometry.algebra import ZERO, Array, Number, Vector
from pdlang.geometry.pose import Pose
from pdlang.robots.chain import Chain

Joints: TypeAlias = tuple[float, ...]


class ReachError(RunError):
    """The arm cannot take a pose."""


class Kinematics(ABC):
    """Between joints and the flange in the base frame. Arrays of joints have one row per axis."""

    slides: tuple[bool, ...]  # by axis
    turn_axes: tuple[int, ...] = ()  # the axes, from 0, whose turns T1, T2 and T3 count
    held_axes: tuple[int, ...] = ()  # the spare axes of a redundant arm, which a pose does not move
    chain: Chain | None = None  # a parallel arm has none
    freedom = 6  # in how many independent ways the flange can move
    places_only = False  # every axis is needed for the position, and the orientation is whatever results
    ties_orientation = False  # which orientations the flange can take depends on where it is
    ignores_orientation = False  # the targets of an arm that only places may state any orientation
    method = "closed form"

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
        return {}

    def check_ranges(self, ranges: Array) -> None:
        """Raise if the mechanism would come apart within these rows of low and high."""
        return

    def check_target(self, flange: Pose, near: Sequence[float], tool: Pose | None) -> None:
        """Raise if the arm has too few axes to end a Cartesian move here. `tool` is None if it is remote."""
        return

    @abstractmethod
    def flags(self, joints: Sequence[float]) -> str:
        """The letters, of S, E and W, that tell these joints from others with the same pose."""

    @abstractmethod
    def singular_flags(self, joints: Sequence[float]) -> str:
        """The letters whose two branches meet at these joints."""

    @abstractmethod
    def solve(self, flange: Pose, flags: str, near: Sequence[float]) -> Joints:
        """The joints on one branch, in any turn. What the pose leaves free stays as in `near`."""

    @abstractmethod
    def solve_near(self, flanges: Pose, seeds: Array) -> Array:
        """For each pose, the joints nearest to its own seed; NaN where it is out of reach."""

    @abstractmethod
    def follow(self, flanges: Pose, seed: Sequence[float]) -> Array:
        """Joints that go through the poses without a jump from `seed`; NaN where out of reach."""

    def follow_with(self, flanges: Pose, seed: Sequence[float], held: Array) -> Array:
        """As `follow`, with the held axes given for each pose."""
        return self.follow(flanges, seed)


def nearest_half_turn(angle: Array, centre: Array) -> Array:
    return np.asarray(angle - math.pi * np.rint((angle - centre) / math.pi))


def follow_heading(headings: Array, defined: Array, start: float) -> Array:
    """Headings made continuous modulo half a turn, so that a path can cross a singularity straight."""
    last_defined = np.maximum.accumulate(np.where(defined, np.arange(1, len(headings) + 1), 0))
    held = np.concatenate([[start], headings])[last_defined]
    return np.asarray(held - math.pi * np.rint(np.diff(held, prepend=start) / math.pi).cumsum())
