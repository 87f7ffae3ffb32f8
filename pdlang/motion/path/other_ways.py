"""When the plain line or arc of a move fails: try the freedom that it leaves, and else say why it cannot be made."""

import itertools
import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from msgspec.structs import replace

from pdlang.geometry.pose import Pose
from pdlang.geometry.tolerances import SINGULAR
from pdlang.motion.move import Move, Orientation, Trajectory
from pdlang.motion.path.attempts import Attempt, UnfollowableError, attempt, travel_of
from pdlang.motion.path.path import poses_on
from pdlang.motion.path.records import AXIS_JUMPS, BY_POSITION, NEEDS_ITS_END, OUT_OF_REACH, PLANNED, STEERED
from pdlang.motion.path.segments import accept_rows
from pdlang.motion.path.splines import SHARE
from pdlang.motion.path.stepping import step_along
from pdlang.motion.path.targets import (
    check_enough_axes,
    joint_target,
    steered_target,
    with_rounding_undone,
    wrist_joint_target,
)
from pdlang.robots.configuration_selection import beside_the_singularity, nudges, singular_flags, spins_into_turn
from pdlang.robots.ik.model import NUMERICAL
from pdlang.robots.kinematics import BeyondReachError, Joints, ReachError
from pdlang.robots.redundancy import with_spare_axis_moved
from pdlang.robots.robot import RangeError, Robot

_JUST_AFTER_THE_START = 0.01  # a share of the way, by which a stretched elbow has bent
_SWINGING_WIDTH = 0.02  # only beside a singularity does a spline need a row as narrow as this
_WITHIN_A_STEP = 0.04  # the sine of an angle; from further off, no step within the tolerance reaches another branch
_FIRST_STEPS = (0.06, 0.037, 0.022)  # each puts the later steps at other places, so that one straddles the singularity
_CAUTIOUS_STEPS = (0.01, 0.002)  # these follow an early swing, so that only a later one is stepped over
_SLACKS = (5e-6, 3e-7, 2e-8)  # the first avoids most swings, but may put one off until no step can make it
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
    if plain.failure == OUT_OF_REACH and move.pose and robot.kinematics.family == NUMERICAL:
        _refuse_target_beyond_reach(robot, start, move)
    for found in itertools.chain(_other_ways(robot, start, move, plain), _to_unrounded_target(robot, start, move)):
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
    yield from _out_of_a_singularity(robot, start, move)
    if robot.kinematics.ties_orientation:
        with suppress(ReachError):
            yield attempt(robot, start, move, end=steered_target(robot, start, move), way=STEERED)
    if move.pose and robot.kinematics.held_axes and not move.style.frames.carrier:
        flanges = move.style.frames.flange_at(poses_on(plain.records, _ROUGH_SHARES))
        for joints in with_spare_axis_moved(robot, flanges, start, move.joints_from(start)):
            yield attempt(robot, start, replace(move, joints=joints))
    if not move.style.weave and _has_target_in_reach(robot, start, move, plain):
        for failed in (plain, *others):
            yield from _in_steps(robot, start, failed)


def _to_unrounded_target(robot: Robot, start: Joints, move: Move) -> Iterator[Attempt]:
    if unrounded := with_rounding_undone(robot, start, move):
        yield (plain := attempt(robot, start, unrounded))
        if plain.has_primitive:
            yield from _other_ways(robot, start, unrounded, plain)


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
            soon = style.frames.at(start).flange_at(_pose_on(plain, _JUST_AFTER_THE_START))
            yield attempt(robot, start, move, seed=robot.reach(soon, wanted, start, count_turns=False))
        if style.cartesian_turns and style.orientation is not Orientation.WRIST_JOINTS:
            flange = style.frames.at(move.joints_from(start)).flange_at(_pose_on(plain, 1.0))
            for spins in spins_into_turn(robot, start, flange, wanted, spin):
                yield attempt(robot, start, move, extra_spins=spins)


def _out_of_a_singularity(robot: Robot, start: Joints, move: Move) -> Iterator[Attempt]:
    """From a hair beside the singularity an axis swings round in place of a jump. The lesser swing comes first."""
    tried = [attempt(robot, nudged, move) for nudged in beside_the_singularity(robot, start)]
    moving = [each for each in tried if each.failure == PLANNED and len(each.rows)]
    for found in sorted(moving, key=lambda each: travel_of(each, robot, start)):
        found.record["start"][: len(start)] = start
        if accept_rows.run(robot.model, found.records, found.rows):
            yield found


def _in_steps(robot: Robot, start: Joints, failed: Attempt) -> Iterator[Attempt]:
    """Not quite on the path, which helps only near a singularity. From one, each branch that meets there is tried."""
    starts_near = min(robot.kinematics.margins(start[: robot.arm_axes]).values(), default=1.0) < _WITHIN_A_STEP
    swings = failed.rows[:, SHARE, 1].min(initial=1.0) < _SWINGING_WIDTH
    if not (robot.chain and (starts_near or swings or failed.failure in (AXIS_JUMPS, OUT_OF_REACH))):
        return
    no_nudge, *others = nudges(robot)
    tries = [(no_nudge, step, carries_on) for carries_on in (True, False) for step in _FIRST_STEPS]
    tries += [(no_nudge, step, False) for step in _CAUTIOUS_STEPS]
    tries += [(nudge, _FIRST_STEPS[-1], True) for nudge in others if starts_near]
    for slack, (nudge, step, carries_on) in itertools.product(_SLACKS if starts_near else _SLACKS[:1], tries):
        if len(rows := step_along.run(robot.model, failed.records, nudge, step, carries_on, slack)):
            records = failed.records.copy()
            records[1]["is_stepped"] = True
            if accept_rows.run(robot.model, records, rows):
                yield Attempt(records, rows)


def _pose_on(planned: Attempt, share: float) -> Pose:
    poses = poses_on(planned.records, np.array([share]))
    x, y, z, w, i, j, k = np.ravel([*poses.position, *poses.rotation]).tolist()
    return Pose((x, y, z), (w, i, j, k))


def _refuse_target_beyond_reach(robot: Robot, start: Joints, move: Move) -> None:
    """Before the other ways are tried, which is slow without a closed form."""
    try:
        joint_target(robot, start, move)
    except BeyondReachError:
        raise
    except ReachError:
        return


def _has_target_in_reach(robot: Robot, start: Joints, move: Move, plain: Attempt) -> bool:
    """On any branch, whatever the ranges. Where that takes a search, it has been made."""
    kinematics, joints = robot.kinematics, move.joints_from(start)
    if kinematics.family == NUMERICAL:
        return True
    flange = robot.mount(joints).inverse() @ move.style.frames.at(joints).flange_at(_pose_on(plain, 1.0))
    for flags in ("", "S", "W", "SW"):  # the other elbow reaches as far
        with suppress(ReachError):
            return bool(kinematics.solve(flange, flags, joints[: robot.arm_axes]))
    return False


def _check_target(robot: Robot, start: Joints, move: Move) -> None:
    """Raise what a joint move would, if that cannot get there either: the target is then at fault, not the path."""
    if move.pose is None or robot.kinematics.places_only:  # such targets were checked before their paths
        return
    try:
        joint_target(robot, start, move)
    except RangeError as error:
        raise ReachError(f"the target is out of reach: {error.message}") from None
