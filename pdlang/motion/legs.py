"""The path of each move on its own, from stop to stop."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from pdlang.errors import RunError
from pdlang.geometry.algebra import Array
from pdlang.geometry.pose import Pose
from pdlang.geometry.tolerances import SINGULAR, STANDSTILL
from pdlang.motion.move import Move, MoveError, Orientation, Trajectory
from pdlang.motion.shapes import Shape, Shapes, shape_of
from pdlang.motion.spans import Spans, fit, straight
from pdlang.robots.configuration import Configuration
from pdlang.robots.kinematics import Joints
from pdlang.robots.robot import Robot


class Leg(Struct, eq=False):
    move: Move
    start: Joints
    end: Joints
    shape: Shape | None = None  # None if the axes move in proportion

    @property
    def stands_still(self) -> bool:
        return self.end is self.start

    @property
    def axis_time(self) -> float:
        """How long the slowest axis takes at its programmed speed, where the axes set the pace."""
        style = self.move.style
        if self.shape and not style.paced_by_axes:
            return 0.0
        return max(abs(b - a) / speed for a, b, speed in zip(self.start, self.end, style.axis_speeds, strict=True))

    @property
    def nominal_time(self) -> float:
        """How long the leg takes at its programmed speed, with no time to speed up or brake."""
        if self.shape is None:
            return self.axis_time
        speeds = self.move.style.speeds
        return max(self.shape.length / speeds.linear, self.shape.angle / speeds.angular, self.axis_time)


class Route(NamedTuple):
    """Legs in a row. Curve i of `spans` belongs to the i-th leg that does not stand still."""

    legs: list[Leg]
    spans: list[Spans]


def plan_legs(robot: Robot, start: Joints, moves: Sequence[Move]) -> Route:
    """Legs for as many of the moves as can be made. Raises only if the first cannot."""
    route = Route([], [])
    curves = 0
    try:
        for _, alike in itertools.groupby(moves, lambda m: m.trajectory is Trajectory.JOINT or m.style.frames):
            run = list(alike)
            while run:
                if run[0].trajectory is Trajectory.JOINT:
                    legs, spans = _straight(joint_leg(robot, start, run[0]))
                else:
                    legs, spans = _cartesian_legs(robot, start, run)
                route.legs.extend(legs)
                if spans is not None:
                    route.spans.append(spans._replace(curve=spans.curve + curves))
                    curves += int(spans.curve[-1]) + 1
                start, run = legs[-1].end, run[len(legs) :]
    except RunError:
        if not route.legs:
            raise
    return route


def joint_leg(robot: Robot, start: Joints, move: Move) -> Leg:
    end = _filled(move, start)
    if move.pose is None:
        robot.check_range(end)
    else:
        count_turns = move.style.joint_turns and move.configuration is not None
        wanted = move.configuration or robot.configuration(start)
        end = robot.reach(move.style.frames.flange_at(move.pose), wanted, end, count_turns)
    return Leg(move, start, start if math.dist(start, end) < STANDSTILL else end)


def _filled(move: Move, start: Joints) -> Joints:
    if not move.joints:
        return start
    return tuple(now if goal is None else goal for goal, now in zip(move.joints, start, strict=True))


def _straight(leg: Leg) -> tuple[list[Leg], Spans | None]:
    return [leg], None if leg.stands_still else straight(leg.start, leg.end)


class _Goal(NamedTuple):
    move: Move
    shape: Shape
    configuration: Configuration | None
    joints: Joints  # of which only the auxiliary axes are certain
    moves: bool


def _cartesian_legs(robot: Robot, start: Joints, run: Sequence[Move]) -> tuple[list[Leg], Spans | None]:
    """Legs for the first moves of `run`, which share their frames, from one pass of the kinematics."""
    goals = _goals(robot, start, run)
    moving = [goal for goal in goals if goal.moves]
    if not moving:
        return [Leg(goal.move, start, start) for goal in goals], None
    frames, shapes = run[0].style.frames, Shapes([goal.shape for goal in moving])
    auxiliary = np.array([start, *(goal.joints for goal in moving)]).T[robot.arm_axes :]

    def sample(which: Array, shares: Array) -> Array:
        poses = shapes.poses(which, shares)
        others = auxiliary[:, which] + (auxiliary[:, which + 1] - auxiliary[:, which]) * shares
        return np.vstack([robot.follow(frames.flange_at(poses), start, others), *poses.position, *poses.rotation])

    spans, failures = fit(sample, len(moving), robot)
    last_spans = np.flatnonzero(np.diff(spans.curve, append=len(moving)))
    ends = spans.coefficients[last_spans, :, : len(start)].sum(axis=1).tolist()
    legs: list[Leg] = []
    curve = 0
    for goal in goals:
        end = start
        if goal.moves:
            end = tuple(ends[curve])
            failure = failures.get(curve) or _wrong_configuration(robot, goal, end)
            if failure and not legs:
                raise failure
            if failure:
                break
            curve += 1
        legs.append(Leg(goal.move, start, end, goal.shape))
        start = end
    return legs, spans.select(spans.curve < curve) if curve else None


def _goals(robot: Robot, joints: Joints, run: Sequence[Move]) -> list[_Goal]:
    pose = run[0].style.frames.pose_at(robot.flange(joints))
    goals: list[_Goal] = []
    try:
        for move in run:
            if move.style.orientation is Orientation.WRIST_JOINTS:
                raise MoveError("WRIST_JNT is not supported")
            end_joints = _filled(move, joints)
            end, configuration = _target(robot, move, end_joints)
            shape = shape_of(move, pose, end)
            auxiliary_travel = math.dist(joints[robot.arm_axes :], end_joints[robot.arm_axes :])
            moves = max(shape.length, shape.angle, auxiliary_travel) >= STANDSTILL
            goals.append(_Goal(move, shape, configuration, end_joints, moves))
            if moves:
                pose, joints = end, end_joints
    except RunError:
        if not goals:
            raise
    return goals


def _target(robot: Robot, move: Move, joints: Joints) -> tuple[Pose, Configuration | None]:
    if move.pose is not None:
        return move.pose, move.configuration
    robot.check_range(joints)
    return move.style.frames.pose_at(robot.flange(joints)), robot.configuration(joints)


def _wrong_configuration(robot: Robot, goal: _Goal, end: Joints) -> MoveError | None:
    wanted, style, arm = goal.configuration, goal.move.style, end[: robot.arm_axes]
    if wanted is None:
        return None
    if style.check_flags and (flags := robot.kinematics.flags(arm)) != wanted.flags:
        differing = set(flags) ^ set(wanted.flags)
        if differing - set(robot.kinematics.singular_flags(arm)):
            return MoveError(
                f"the target has the configuration '{wanted}', but this path ends in '{robot.configuration(end)}'",
                "change configuration with a JOINT move, or set $CNFG_CARE := FALSE",
            )
    if style.cartesian_turns:
        for axis, turn in zip(robot.kinematics.turn_axes, wanted.turns, strict=False):
            if abs(end[axis] - math.tau * turn) > math.pi + SINGULAR:
                return MoveError(
                    f"this path ends in another turn of axis {axis + 1} than its target, '{wanted}'",
                    "unwind the axis with a JOINT move, or set $TURN_CARE := FALSE",
                )
    return None
