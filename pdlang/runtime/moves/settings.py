"""The settings with which a move is made, and the $variables of an arm that they come from."""

from typing import Any, NamedTuple

from pdlang.errors import RunError
from pdlang.geometry.frames import Frames, ReferenceFrame
from pdlang.geometry.pose import MM, Pose
from pdlang.motion.move import Fly, Style, Trajectory
from pdlang.robots.inertia import Body
from pdlang.robots.robot import Robot
from pdlang.runtime.moves.weaves import NamedShape
from pdlang.runtime.unsimulated import Unsupported
from pdlang.runtime.vm.values import JointPos, Position, complete

CARRIER = "CARRIER"  # the entry, among the variables of an arm, with the links that carry its user frame


class Settling(NamedTuple):
    """How near to its target the real arm must be for a move to be done."""

    tolerance: float  # mm at the tool, or degrees at each axis
    of_axes: bool


class MoveSettings(NamedTuple):
    """The $variables that shape a move, as they were when its statement ran, in the planner's terms."""

    style: Style
    frame: ReferenceFrame  # the user frame
    trajectory: Trajectory  # of a move that names none
    fly: Fly | None  # of a MOVEFLY
    settling: Settling | None
    unsupported: tuple[Unsupported, ...] = ()
    speeds: tuple[tuple[str, float, bool], ...] = ()  # those that were set: name, value, and whether it counts
    minds_singularities: bool = False
    weave_error: RunError | None = None  # why a line or an arc cannot have the weave in force
    capped: tuple[str, ...] = ()  # the speeds that count, but are above the arm's limit
    untimed_weave: NamedShape | None = None  # in place of the style's, where axes set the pace

    @property
    def uframe(self) -> Pose:
        return self.frame.frame_in_world


def frames_of(values: dict[str, Any]) -> tuple[Frames, Pose]:
    """The frames of a move, and the user frame, from the values of $variables."""
    base, tool, uframe = (complete(values[name]).pose for name in ("BASE", "TOOL", "UFRAME"))
    return Frames(base, tool, values["TOOL_RMT"], values.get(CARRIER, ())), uframe


def payload_of(values: dict[str, Any]) -> Body:
    """The payload that these $variables state, in the flange frame."""
    x, y, z = (MM * number for number in values["TOOL_CNTR"][:3])
    return Body(values["TOOL_MASS"], (x, y, z), tuple(values["TOOL_INERTIA"]))


def start_values(robot: Robot) -> dict[str, Any]:
    """Of the $variables that depend on the robot."""
    count, limits = len(robot.axes), robot.cartesian
    return {
        **{name: Position([0.0] * 6 + [""]) for name in ("BASE", "TOOL", "UFRAME", "TOOL_CNTR")},
        **{name: JointPos(robot.to_display(robot.home)) for name in ("HOME", "CAL_SYS")},
        CARRIER: (),
        "TOOL_INERTIA": [0.0] * 6,
        "JNT_OVR": [100] * count,
        "LIN_SPD": limits.linear_speed,
        "ROT_SPD": limits.angular_speed,
        "LIN_SPD_LIM": limits.linear_speed,
        "ROT_SPD_LIM": limits.angular_speed,
        "LIN_ACC_LIM": limits.linear_acceleration,
        "ROT_ACC_LIM": limits.angular_acceleration,
        "NUM_JNT_AXES": count,
        "NUM_AUX_AXES": count - robot.arm_axes,
        "LAST_JNT_AXIS": count,
        "JNT_MASK": (1 << count) - 1,
        "STRK_END_N": list(robot.to_display([axis.low for axis in robot.axes])),
        "STRK_END_P": list(robot.to_display([axis.high for axis in robot.axes])),
    }
