"""Where a host wants the first arm to start: given as joints, or as a pose of its tool."""

from collections.abc import Sequence
from typing import TypeAlias

from pdlang.errors import PdlError, UsageError
from pdlang.geometry.algebra import Array
from pdlang.geometry.pose import Pose
from pdlang.motion.move import Trajectory
from pdlang.motion.path.targets import joint_target
from pdlang.robots.kinematics import Joints
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.destinations import make_move
from pdlang.runtime.moves.programmed import move_settings, values_for_any_program
from pdlang.runtime.vm.values import Position

StartPose: TypeAlias = Pose | Sequence[float] | Array  # the tool in the user frame, or joints in degrees and mm


def joints_at(arm: Arm, start: StartPose) -> Joints:
    """For a Pose, that is where a joint move to it from the arm's present joints would end."""
    try:
        if isinstance(start, Pose):
            settings = move_settings(arm, values_for_any_program(arm))
            move = make_move(arm, settings, Trajectory.JOINT, "TO", [Position.of(start)])
            return joint_target(arm.robot, arm.queue.joints, move)
        joints = arm.robot.from_display([float(each) for each in start])
        arm.robot.check_range(joints)
    except PdlError as error:
        raise UsageError(f"start: {error.message}", hint=error.hint) from None
    except (TypeError, ValueError):
        raise UsageError(f"start must be a Pose, or a number for each axis, not {start!r}") from None
    return joints
