"""A move instruction: all that the planner needs, as it was when the program issues it. SI units."""

from collections.abc import Sequence
from enum import Enum, IntEnum, auto
from typing import NamedTuple

from msgspec import Struct

from pdlang.errors import RunError, UsageError
from pdlang.geometry.algebra import Vector, rotate
from pdlang.geometry.frames import WORLD, Frames, ReferenceFrame
from pdlang.geometry.pose import IDENTITY, Pose
from pdlang.motion.weave import Weave
from pdlang.robots.configuration import Configuration
from pdlang.robots.inertia import Body
from pdlang.robots.kinematics import Joints


class MoveError(RunError):
    """A move cannot be made."""


class TimeLaw(Enum):
    """How the speed along a path rises and falls."""

    TRAPEZOID = "trapezoid"
    S_CURVE = "s-curve"
    CUBIC = "cubic"
    CYCLOIDAL = "cycloidal"

    @classmethod
    def named(cls, name: str) -> "TimeLaw":
        try:
            return cls(name.lower())
        except ValueError:
            hint = f"choose one of {', '.join(law.value for law in cls)}"
            raise UsageError(f"there is no time law '{name}'", hint=hint) from None


class Trajectory(Enum):
    JOINT = auto()
    LINEAR = auto()
    CIRCULAR = auto()


class Orientation(IntEnum):
    """How the tool turns along a line or an arc."""

    SWING_AND_SPIN = auto()
    WITH_PATH = auto()
    EULER = auto()
    WRIST_JOINTS = auto()


class Corner(IntEnum):
    """What sets the size of a blend."""

    OVERLAP = auto()  # a share of the time that braking would take
    AUTOMATIC = auto()
    WITHIN = auto()  # miss the corner by at most the distance
    PASSING = auto()  # miss it by exactly the distance
    LEAVING = auto()  # leave the segment that far before it


class Fly(NamedTuple):
    """How a move runs on into the next."""

    corner: Corner = Corner.OVERLAP
    overlap: float = 1.0
    distance: float = 0.0
    stress: float = 0.5  # the share of the linear acceleration that the corner may use


class Speeds(NamedTuple):
    """What the program asks for. The axis limits apply on top."""

    linear: float
    angular: float
    linear_acceleration: float
    angular_acceleration: float
    acceleration_share: float = 1.0
    deceleration_share: float = 1.0


class Style(Struct, frozen=True, cache_hash=True):
    """The settings of a move, which many moves in a row share."""

    speeds: Speeds
    axis_speeds: tuple[float, ...]  # these pace joint moves, and all moves if `paced_by_axes`
    frames: Frames = Frames()
    orientation: Orientation = Orientation.SWING_AND_SPIN
    paced_by_axes: bool = False
    check_flags: bool = True  # a Cartesian move must end in the configuration of its target
    joint_turns: bool = True  # a joint move takes the turns of its target, not the nearest
    cartesian_turns: bool = False
    load: Body | None = None  # from a WITH clause, in place of the arm's own payload
    pacing_axis: int = -1  # with `paced_by_axes`, the one axis that paces Cartesian moves; -1 for all
    weave: Weave | None = None


class Move(Struct, eq=False):
    """The target is `pose` or else `joints`. A joint that is None stays where it is.

    Beside a pose, `joints` gives only the auxiliary axes. `pose`, `via` and `turn` are given in `frame`.
    Where the frames have a carrier, that takes the place of the world.
    """

    trajectory: Trajectory
    style: Style
    pose: Pose | None = None
    configuration: Configuration | None = None  # None keeps the arm's
    joints: tuple[float | None, ...] = ()
    via: Vector | None = None
    turn: tuple[Vector, float] | None = None  # the axis and angle of a rotation that may go the long way
    frame: ReferenceFrame = WORLD
    fly: Fly | None = None
    line: int = 0
    tag: object = None  # for whoever issued the move
    stated: tuple[str, Sequence[object]] = ("", ())  # the keywords of its destination, and the program's own operands

    @property
    def pose_in_world(self) -> Pose | None:
        return self.pose and self.frame.frame_in_world @ self.pose

    @property
    def via_in_world(self) -> Vector | None:
        frame_in_world = self.frame.frame_in_world
        return self.via if self.via is None or frame_in_world is IDENTITY else frame_in_world.transform(self.via)

    @property
    def turn_in_world(self) -> tuple[Vector, float] | None:
        if self.turn is None or self.frame.frame_in_world is IDENTITY:
            return self.turn
        return rotate(self.frame.frame_in_world.rotation, self.turn[0]), self.turn[1]

    def joints_from(self, start: Joints) -> Joints:
        """`joints`, with the axes that it leaves open as they are at the start."""
        if not self.joints:
            return start
        return tuple(now if goal is None else goal for goal, now in zip(self.joints, start, strict=True))
