"""What the kinematics of every family of arms provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TypeAlias

from pdlang.errors import RunError
from pdlang.geometry.algebra import ZERO, Array, Number, Vector
from pdlang.geometry.pose import Pose

Joints: TypeAlias = tuple[float, ...]


class ReachError(RunError):
    """The arm cannot take a pose."""


class Kinematics(ABC):
    """Between joints and the flange in the base frame. Arrays of joints have one row per axis."""

    turn_axes: tuple[int, ...] = ()  # the axes, from 0, whose turns T1, T2 and T3 count

    @abstractmethod
    def frames(self, joints: Sequence[Number]) -> list[Pose]:
        """The frame of each link, ending with the flange."""

    def flange(self, joints: Sequence[Number]) -> Pose:
        return self.frames(joints)[-1]

    def skeleton(self, joints: Sequence[Number]) -> list[list[Vector]]:
        """Polylines that draw the arm."""
        return [[ZERO, *(frame.position for frame in self.frames(joints))]]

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
