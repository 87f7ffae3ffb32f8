"""Turn the destination of a MOVE statement into a move for the planner."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from pdlang.errors import RunError
from pdlang.geometry.algebra import Vector, add, multiply, norm, rotate, scale, subtract
from pdlang.geometry.frames import carrier_in_world
from pdlang.geometry.pose import DEGREE, IDENTITY, MM, Pose
from pdlang.geometry.rotations import about
from pdlang.geometry.tolerances import STANDSTILL
from pdlang.language.constants import CONSTANTS
from pdlang.motion.move import Move, Trajectory
from pdlang.motion.path.path import joints_along
from pdlang.motion.path.planning import segments_from
from pdlang.motion.path.splines import SHARE
from pdlang.robots.configuration import parse_configuration
from pdlang.robots.kinematics import Joints, ReachError
from pdlang.robots.robot import Robot
from pdlang.robots.steering import with_reached_orientation
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.programmed import check_settings
from pdlang.runtime.moves.settings import MoveSettings
from pdlang.runtime.moves.taught_frames import other_frames
from pdlang.runtime.moves.weaves import NamedShape
from pdlang.runtime.vm.values import KEEP, Position, TaughtFrames, XtndPos

_FARTHEST_MM = 1e9  # beyond this the planner's arithmetic could overflow
_SINGULARITY_SAMPLES = 100


class MoveStart:
    """Where the next move begins: at the end of the queue, and of any moves that are about to join it."""

    def __init__(self, arm: Arm, joints: Joints) -> None:
        self.arm = arm
        self._joints = joints
        self._after: list[Move] = []  # from those joints; planned only if a destination depends on them

    def go_on(self, move: Move) -> None:
        self._after.append(move)

    def joints(self) -> Joints:
        while self._after:
            segments = segments_from(self.arm.robot, self._joints, self._after)
            self._joints, self._after = segments[-1].end, self._after[len(segments) :]
        return self._joints

    def pose(self, move: Move) -> Pose:
        """The tool of a move, in that move's frame."""
        last = self._after[-1] if self._after else None
        is_known = last and (last.style.frames, last.frame) == (move.style.frames, move.frame)
        if last and last.pose and is_known and not self.arm.robot.kinematics.ties_orientation:
            return last.pose
        return _pose_at(move, self.arm.robot, self.joints())


def make_move(
    arm: Arm,
    settings: MoveSettings,
    trajectory: Trajectory,
    kind: str,
    operands: Sequence[Any],
    start: MoveStart | None = None,
) -> Move:
    """Relative destinations count from `start`, or else from where the issued moves end."""
    if (trajectory is Trajectory.CIRCULAR) != (kind == "TO VIA"):
        raise RunError("a CIRCULAR move needs a VIA point", "$MOVE_TYPE is CIRCULAR; name another trajectory")
    check_settings(arm, settings, trajectory)
    frame = arm.tracker.carried(settings.frame) if arm.tracker else settings.frame
    move = Move(trajectory, settings.style, frame=frame, stated=(kind, operands))
    start = start or MoveStart(arm, arm.goal_joints)
    if kind == "TO":
        _aim(move, arm, settings, operands[0])
    elif kind == "TO VIA":
        _aim(move, arm, settings, operands[0])
        move.via = _as_pose(_unaimed(move), start, settings, operands[1]).position
    elif kind == "NEAR BY":
        move.pose = _as_pose(move, start, settings, operands[0]) @ _backwards(operands[1])
    elif kind == "BY":
        steps = _joints(arm, operands[0])
        move.joints = tuple(now + (step or 0.0) for now, step in zip(start.joints(), steps, strict=True))
    else:
        _aim_from_here(move, start, settings, kind, operands)
    target = move.pose_in_world
    if target and not math.hypot(*target.position, *((move.via and move.via_in_world) or ())) < _FARTHEST_MM * MM:
        raise ReachError("the position is out of reach: it is over a thousand kilometres away")
    if target and arm.robot.kinematics.places_only and move.configuration is None and move.turn is None:
        # The program gave no orientation.
        reached = with_reached_orientation(
            arm.robot, settings.style.frames.at(move.joints_from(start.joints())), target, start.joints()
        )
        move.pose = move.frame.frame_in_world.inverse() @ reached
    if settings.untimed_weave and trajectory is not Trajectory.JOINT:
        _time_weave(move, settings.untimed_weave, start)
    if target and settings.minds_singularities and trajectory is not Trajectory.JOINT:
        _check_singularities(move, start)
    return move


def _time_weave(move: Move, shape: NamedShape, start: MoveStart) -> None:
    """Where axes set the pace, the speed along the seam follows from the move itself."""
    joints = start.joints()
    try:
        [segment] = segments_from(start.arm.robot, joints, [move])
    except RunError:  # the queue reports it, in its turn
        return
    if not segment.stands_still and (length := segment.length or 0.0) > STANDSTILL:
        speed = float(f"{length / segment.nominal_time_s:.4g}")  # so that like moves share one weave
        move.style = replace(move.style, weave=shape.weave_at(speed))


def _check_singularities(move: Move, start: MoveStart) -> None:
    robot = start.arm.robot
    try:
        [segment] = segments_from(robot, start.joints(), [move])
    except RunError:  # the queue reports it, in its turn
        return
    if segment.stands_still:
        return
    harmless = "wrist" if segment.moves_wrist_in_proportion else ""
    # Spline segments are short where the axes swing, and the even shares catch a singularity that is crossed straight.
    shares = np.union1d(segment.rows[:, SHARE, 0], np.linspace(0, 1, _SINGULARITY_SAMPLES))
    for joints in joints_along(segment.rows, shares).tolist():
        if names := [name for name in robot.near_singularities(joints) if name != harmless]:
            hint = "go round it, use a JOINT move, or set $SING_CARE := FALSE to slow down there"
            raise RunError(f"the move comes near the {names[0]} singularity, and $SING_CARE is TRUE", hint)


def _unaimed(move: Move) -> Move:
    return Move(move.trajectory, move.style, frame=move.frame)


def _pose_at(move: Move, robot: Robot, joints: Joints) -> Pose:
    return move.frame.frame_in_world.inverse() @ move.style.frames.at(joints).pose_at(robot.flange(joints))


def _aim(move: Move, arm: Arm, settings: MoveSettings, target: Any) -> None:
    """`target` may also be a literal from a table: a tuple for a POSITION, a list for joints."""
    if isinstance(target, XtndPos):
        target, auxiliary = target
        if count := len(arm.robot.axes) - arm.robot.arm_axes:
            move.joints = _joints(arm, [None] * arm.robot.arm_axes + auxiliary[:count])
    if isinstance(target, (tuple, Position)):
        move.pose = Pose.from_mm_deg(*target[:6])
        move.configuration = parse_configuration(target[6])
        if taught := getattr(target, "taught_frames", None):
            _check_frames(arm, settings, taught)
    else:
        move.joints = _joints(arm, target)


def _check_frames(arm: Arm, settings: MoveSettings, taught: TaughtFrames) -> None:
    if differing := other_frames(taught.statements, settings.style.frames, settings.uframe):
        hint = "so the arm goes to another place; set those frames first, or teach the point again"
        arm.interpreter.remarks.warn(f"{taught.variable} was taught with other frames: {differing}", hint)


def _joints(arm: Arm, values: Sequence[Any]) -> tuple[float | None, ...]:
    axes = arm.robot.axes
    given = [None if value is KEEP else value for value in values]
    if any(given[len(axes) :]):
        raise RunError(f"{arm.robot.name} has {len(axes)} axes, but {len(values)} values are given")
    given += [None] * len(axes)
    return tuple(None if value is None else value * axis.unit for value, axis in zip(given, axes, strict=False))


def _as_pose(move: Move, start: MoveStart, settings: MoveSettings, target: Any) -> Pose:
    """Aim at the target, as a pose even if it is given as joints."""
    _aim(move, start.arm, settings, target)
    if move.pose is None:
        robot, joints = start.arm.robot, move.joints_from(start.joints())
        move.pose = _pose_at(move, robot, joints)
        move.configuration = robot.configuration(joints)
    return move.pose


def _backwards(millimetres: float) -> Pose:
    return Pose((0.0, 0.0, -millimetres * MM))


def _aim_from_here(move: Move, start: MoveStart, settings: MoveSettings, kind: str, operands: Sequence[Any]) -> None:
    here = start.pose(move)
    if kind == "AWAY":
        move.pose = here @ _backwards(operands[0])
    elif kind == "RELATIVE IN":
        shift = scale(_in_user_frame(operands[0], operands[1], here, settings, start), MM)
        move.pose = Pose(add(here.position, shift), here.rotation)
    elif kind == "ABOUT BY IN":
        direction = _in_user_frame(operands[0], operands[2], here, settings, start)
        if not 0 < norm(direction) < math.inf:
            raise RunError("the axis of ABOUT has no direction")
        move.turn = scale(direction, 1 / norm(direction)), operands[1] * DEGREE
        move.pose = Pose(here.position, multiply(about(*move.turn), here.rotation))
    else:
        goal = _as_pose(_unaimed(move), start, settings, operands[1])
        way = subtract(goal.position, here.position)
        if norm(way) < STANDSTILL:
            raise RunError("MOVE FOR has no direction: the arm is at its target")
        move.pose = Pose(add(here.position, scale(way, operands[0] * MM / norm(way))), here.rotation)


def _in_user_frame(vector: Sequence[float], frame: int, here: Pose, settings: MoveSettings, start: MoveStart) -> Vector:
    uframe, carrier = settings.uframe, settings.style.frames.carrier
    if carrier and frame == CONSTANTS["BASE"]:
        uframe = carrier_in_world(carrier, start.joints()) @ uframe
    frames = {CONSTANTS["BASE"]: uframe.inverse(), CONSTANTS["TOOL"]: here, CONSTANTS["UFRAME"]: IDENTITY}
    if frame not in frames:
        raise RunError("the frame must be BASE, TOOL or UFRAME")
    return rotate(frames[frame].rotation, (vector[0], vector[1], vector[2]))
