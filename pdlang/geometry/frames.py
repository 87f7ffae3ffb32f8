"""The frames that relate a program's positions to the flange of an arm."""

from collections.abc import Sequence
from typing import NamedTuple

from pdlang.geometry.algebra import Z_AXIS, Number
from pdlang.geometry.pose import IDENTITY, Pose
from pdlang.geometry.rotations import about

MOST_CARRIER_LINKS = 4


class CarrierLink(NamedTuple):
    """One axis of a positioner, which moves about or along the Z of its origin; or the flange of another arm."""

    origin: Pose  # in the frame of the link before it, or in the world
    axis: int = -1  # its index among the joints; -1 if it is where its origin says
    slides: bool = False

    def frame_at(self, joints: Sequence[Number]) -> Pose:
        if self.axis < 0:
            return self.origin
        value = joints[self.axis]
        return self.origin @ (Pose((0.0, 0.0, value)) if self.slides else Pose(rotation=about(Z_AXIS, value)))


def carrier_in_world(links: Sequence[CarrierLink], joints: Sequence[Number]) -> Pose:
    pose = IDENTITY
    for link in links:
        pose = pose @ link.frame_at(joints)
    return pose


class Frames(NamedTuple):
    """Relates the flange to the pose that a Cartesian move interpolates.

    That pose is the tool in the world. With a remote tool, which stands still while the arm carries
    the part, `tool` is in the world and the pose is the tool in the flange frame.
    """

    base_in_world: Pose = IDENTITY
    tool: Pose = IDENTITY
    remote: bool = False
    carrier: tuple[CarrierLink, ...] = ()  # in cooperative motion; only `at` heeds it

    @property
    def is_on_an_arm(self) -> bool:
        return any(link.axis < 0 for link in self.carrier)

    def at(self, joints: Sequence[Number]) -> "Frames":
        """For these joints: frames in which the carrier takes the place of the world."""
        if not self.carrier:
            return self
        return Frames(carrier_in_world(self.carrier, joints).inverse() @ self.base_in_world, self.tool, self.remote)

    def flange_at(self, pose: Pose) -> Pose:
        """The flange in the base frame."""
        flange_in_world = self.tool @ pose.inverse() if self.remote else pose @ self.tool.inverse()
        return self.base_in_world.inverse() @ flange_in_world

    def pose_at(self, flange_in_base: Pose) -> Pose:
        flange_in_world = self.base_in_world @ flange_in_base
        return (flange_in_world.inverse() if self.remote else flange_in_world) @ self.tool


class ReferenceFrame(NamedTuple):
    """The frame in which a target is given. With a remote tool, the flange takes the place of the world."""

    name: str
    frame_in_world: Pose


WORLD = ReferenceFrame("world", IDENTITY)
