"""The things of a cell, where they are, and what is reported about them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from pdlang.errors import Place
from pdlang.geometry.algebra import Z_AXIS, ZERO, Vector, add, scale
from pdlang.geometry.pose import IDENTITY, Pose
from pdlang.geometry.rotations import about

if TYPE_CHECKING:  # a cell without geometry starts sooner without
    from pdlang.shapes.solids import Shape

Kind = Literal["link", "body", "door", "clamp", "conveyor", "part", "zone", "watched zone", "sensor", "source", "sink"]

SOLID_KINDS = ("link", "body", "door", "clamp", "conveyor", "part")  # the others are only regions of space


@dataclass(frozen=True, eq=False)
class Thing:
    """Anything that has a shape. Like parts share one `shape`."""

    name: str
    kind: Kind
    shape: "Shape"
    colour: str = "#9aa3ad"
    opacity: float = 1.0
    mass: float = 0.0
    family: str = ""  # the name of the tray or source that a part comes from

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name}>"


class ArmFrame(NamedTuple):
    """A frame that the axes of an arm move."""

    arm: int  # from 0
    name: str  # of a link, or "flange", or "aux1"


Carrier = Thing | ArmFrame | None  # what a thing rides on; None is the world


class Placement(NamedTuple):
    """Where a thing is from `t_s` until its next placement. All is in the frame of `on`."""

    t_s: float
    thing: Thing
    on: Carrier = None
    pose: Pose = IDENTITY
    velocity: Vector = ZERO
    spin: float = 0.0  # rad/s about the Z axis of `hinge`
    hinge: Pose = IDENTITY
    is_gone: bool = False  # it has left the cell

    def pose_at(self, t_s: float) -> Pose:
        elapsed_s = t_s - self.t_s
        if self.spin:
            return self.hinge @ Pose(rotation=about(Z_AXIS, self.spin * elapsed_s)) @ self.hinge.inverse() @ self.pose
        return Pose(add(self.pose.position, scale(self.velocity, elapsed_s)), self.pose.rotation)


class Collision(NamedTuple):
    """The first moment of a contact that is not meant."""

    t_s: float
    bodies: tuple[str, str]  # the one that moves comes first
    place: Place | None  # of the move, or of the statement at which the program stands
    point_mm: Vector  # in the world
    kind: Literal["contact", "zone", "clamp"] = "contact"  # or a zone is entered, or a part pulled from a clamp


class Clearance(NamedTuple):
    """The least distance between a moving link or tool and a body of the cell."""

    mm: float
    t_s: float
    bodies: tuple[str, str]
    place: Place | None
