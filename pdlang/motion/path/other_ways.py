"""When the plain line or arc of a move fails: try the freedom that it leaves, and else say why it cannot be made."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from msgspec.structs import replace

from pdlang.geometry.pose import Pose
from pdlang.geometry.tolerances import SINGULAR
from pdlang.motion.move import Move, Orientation, Trajectory
from pdlang.motion.path.attempts import Attempt, UnfollowableError, attempt, travel_of
from pdlang.motion.path.bridges import bridged
from pdlang.motion.path.path import poses_on
from pdlang.motion.path.records import BY_POSITION, NEEDS_ITS_END, PLANNED, STEERED
from pdlang.motion.path.splines import JOINTS
from pdlang.motion.path.targets import check_enough_axes, joint_target, steered_target, wrist_joint_target
from pdlang.robots.configuration_selection import beside_a_straight_wrist, singular_flags, spins_into_turn
from pdlang.robots.kinematics import Joints, ReachError
from pdlang.robots.redundancy import with_spare_axis_moved
from pdlang.robots.robot import RangeError, Robot

_JUST_AFTER_THE_START = 0.01  # a share of the way, by which a stretched elbow has bent
_ROUGH_SHARES = np.linspace(0, 1, 33)


def plan_alone(robot: Robot, start: Joints, move: Move) -> Attempt:
    """Raises if the move cannot be made in any way."""
    if move.trajectory is Trajectory.JOINT:
        return attempt(robot, start, move, end=joint_target(robot, start, move))
    plain = attempt(robot, start, move)
    if not plain.has_primitive:
        raise plain.error(robot, start, move)
    if plain.record["request"]["way"] == BY_POSITION:
        found = attempt(robot, start, move, end=wrist_joint_target(robot, start, move))
        if found.failure != PLANNED:
            raise found.error(robot, start, move)
        return found
    if plain.failure == NEEDS_ITS_END:
        robot.check_range(move.joints_from(start))
    if robot.kinematics.places_only:  # its paths leave the orientation free, so they would not fail
        check_enough_axes(robot, start, move)
    if plain.failure == PLANNED:
        return plain
    for found in _other_ways(robot, start, move, plain):
        if found.failure == PLANNED:
            return found
    check_enough_axes(robot, start, move)  # which may know a better reason
    error = plain.error(robot, start, move)
    if isinstance(error, UnfollowableError):
        _check_target(robot, start, move)
    raise error


def _other_ways(robot: Robot, start: Joints, move: Move, plain: Attempt) -> Iterator[Attempt]:
    """Exact ways come first."""
    others = []
    for other in _other_branches(robot, start, move, plain):
        others.append(other)
        yield other
    yield from _out_of_a_straight_wrist(robot, start, move)
    if robot.kinematics.ties_orientation:
        with suppress(ReachError):
            yield attempt(robot, start, move, end=steered_target(robot, start, move), way=STEERED)
    if move.pose and robot.kinematics.held_axes:
        flanges = move.style.frames.flange_at(poses_on(plain.records, _ROUGH_SHARES))
        for joints in with_spare_axis_moved(robot, flanges, start, move.joints_from(start)):
            yield attempt(robot, start, replace(move, joints=joints))
    for failed in (plain, *others):
        yield from bridged(robot, start, move, failed)


def _other_branches(robot: Robot, start: Joints, move: Move, plain: Attempt) -> Iterator[Attempt]:
    """With the elbow bent the other way, or with whole spins of the tool on top of the shortest way."""
    style, spin = move.style, float(plain.record["primitive"]["spin"])
    if move.turn is None and abs(spin) > math.pi - SINGULAR:
        yield attempt(robot, start, move, extra_spins=-round(spin / math.pi))  # half a turn is as short either way
    wanted = move.configuration if move.pose else robot.configuration(move.joints_from(start))
    if wanted is None:
        return
    with suppress(ReachError):
        if "E" in singular_flags(robot, start):  # a stretched elbow can bend either way
            soon = style.frames.flange_at(_pose_on(plain, _JUST_AFTER_THE_START))
            yield attempt(robot, start, move, seed=robot.reach(soon, wanted, start, count_turns=False))
        if style.cartesian_turns and style.orientation is not Orientation.WRIST_JOINTS:
            for spins in spins_into_turn(robot, start, style.frames.flange_at(_pose_on(plain, 1.0)), wanted, spin):
                yield attempt(robot, start, move, extra_spins=spins)


def _out_of_a_straight_wrist(robot: Robot, start: Joints, move: Move) -> Iterator[Attempt]:
    """From a hair beside the singularity the wrist swings round in place of a jump. The lesser swing comes first."""
    tried = [attempt(robot, nudged, move) for nudged in beside_a_straight_wrist(robot, start)]
    moving = [each for each in tried if each.failure == PLANNED and len(each.rows)]
    for found in sorted(moving, key=lambda each: travel_of(each, robot, start)):
        gap = start - found.rows[0, JOINTS:, 0]  # it is closed over the first row
        found.rows[0, JOINTS:, :2] += np.column_stack([gap, -gap])
        found.record["start"][: len(start)] = start
        yield found


def _pose_on(planned: Attempt, share: float) -> Pose:
    poses = poses_on(planned.records, np.array([share]))
    x, y, z, w, i, j, k = np.ravel([*poses.position, *poses.rotation]).tolist()
    return Pose((x, y, z), (w, i, j, k))


def _check_target(robot: Robot, start: Joints, move: Move) -> None:
    """Raise what a joint move would, if that cannot get there either: the target is then at fault, not the path."""
    if move.pose is None or robot.kinematics.places_only:  # such targets were checked before their paths
        return
    try:
        joint_target(robot, start, move)
    except RangeError as error:
        raise ReachError(f"the target is out of reach: {error.message}") from None
