"""The joints at the end of a move, where a search or an explanation may be needed that the kernels cannot give."""

import numpy as np
from msgspec.structs import replace

from pdlang.geometry.tolerances import RANGE_SLACK
from pdlang.motion.move import Move
from pdlang.robots.configuration_selection import singular_flags, wrong_flags
from pdlang.robots.ik.inverse import EXACT
from pdlang.robots.kinematics import Joints, ReachError
from pdlang.robots.robot import RangeError, Robot


def joint_target(robot: Robot, start: Joints, move: Move) -> Joints:
    """Where a joint move ends."""
    end, target = move.joints_from(start), move.pose_in_world
    if target is None:
        _check_no_further_out(robot, start, end)
        return end
    count_turns = move.style.joint_turns and move.configuration is not None
    wanted = move.configuration or robot.configuration(start)
    return robot.reach(move.style.frames.at(end).flange_at(target), wanted, end, count_turns)


def with_rounding_undone(robot: Robot, start: Joints, move: Move) -> Move | None:
    """The move to the pose at which a joint move would end, if that is not quite its target.

    It is not where rounding has put the target just past an end stop, the reach or a singularity.
    """
    if (target := move.pose_in_world) is None or robot.kinematics.places_only:
        return None
    try:
        end = joint_target(robot, start, move)
    except ReachError:
        return None
    reached = move.style.frames.at(end).pose_at(robot.flange(end))
    if np.abs(reached.to_matrix() - target.to_matrix()).max() < EXACT:
        return None
    return replace(move, pose=move.frame.frame_in_world.inverse() @ reached)


def wrist_joint_target(robot: Robot, start: Joints, move: Move) -> Joints:
    """Where a move ends whose wrist moves in proportion. Of the flags, it can change only W."""
    end, style, target = move.joints_from(start), move.style, move.pose_in_world
    if target is None:
        robot.check_range(end)
    else:
        wanted, present = move.configuration, robot.configuration(start)
        if wanted is None or not style.check_flags:
            wanted = (wanted or present)._replace(flags=present.flags)
        count_turns = style.cartesian_turns and move.configuration is not None
        end = robot.reach(style.frames.at(end).flange_at(target), wanted, end, count_turns)
    if failure := wrong_flags(robot, robot.configuration(end), start, free="W" + singular_flags(robot, end)):
        raise failure
    return end


def steered_target(robot: Robot, start: Joints, move: Move) -> Joints:
    end, target = move.joints_from(start), move.pose_in_world
    if target is None:
        return end
    wanted = move.configuration or robot.configuration(start)
    return robot.reach(move.style.frames.at(end).flange_at(target), wanted, end, count_turns=False)


def check_enough_axes(robot: Robot, start: Joints, move: Move) -> None:
    """Raise if the arm has too few axes for the target of a Cartesian move."""
    frames, target, joints = move.style.frames, move.pose_in_world, move.joints_from(start)
    flange = robot.flange(joints) if target is None else frames.at(joints).flange_at(target)
    robot.check_target(flange, joints, None if frames.remote else frames.tool)


def _check_no_further_out(robot: Robot, start: Joints, end: Joints) -> None:
    """An arm that stands beyond its limits may come back one axis at a time, and bit by bit."""
    try:
        robot.check_range(end)
    except RangeError:
        for limit in robot.ranges:
            was, value = limit.value_at(start), limit.value_at(end)
            if not min(limit.low, was) - RANGE_SLACK <= value <= max(limit.high, was) + RANGE_SLACK:
                raise RangeError(limit, value) from None
