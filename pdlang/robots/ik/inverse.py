"""Inverse kinematics for any family: along a path, and for a target with its configuration."""

import math

import numpy as np

from pdlang.geometry.algebra import Array, subtract
from pdlang.geometry.scalars import Transform, copy_values, distance, length, turn_onto, wrapped
from pdlang.geometry.tolerances import OFF_POSITION, ON_TARGET, RANGE_SLACK, SINGULAR
from pdlang.kernels import Record
from pdlang.robots.ik.closed_forms import solve_cartesian, solve_comau, solve_delta, solve_planar, solve_six_axes
from pdlang.robots.ik.forward import flags_of, flange_of, mount_of, sides_of, singular_flags_of
from pdlang.robots.ik.model import CARTESIAN, COMAU, DELTA, NO_SOLUTION, NUMERICAL, PLANAR, SOLVED
from pdlang.robots.ik.newton import ITERATIONS, converge

EXACT = 1e-10  # metres and radians
NO_RANGE = -1
_ELBOW = 2  # axis 3
SAME_BRANCH = 1.0  # radians; without flags, only a solution this close is sure to be on the branch of its seed


def from_foot(arm: Record, flange: Transform, joints: Array) -> Transform:
    return subtract(flange[0], mount_of(arm, joints)), flange[1]


def solve(arm: Record, flange: Transform, flags: int, on_path: bool, joints: Array) -> tuple[int, float]:
    """As the closed forms do, which ignore a motion that the arm lacks. The numerical solver ignores the flags."""
    target, family = from_foot(arm, flange, joints), arm["family"]
    if family == COMAU:
        return solve_comau(arm["comau"], target, flags, on_path, joints)
    if family == PLANAR:
        return solve_planar(arm, target, flags, joints)
    if family == CARTESIAN:
        return solve_cartesian(arm, target, joints)
    if family == DELTA:
        return solve_delta(arm["delta"], target, joints)
    if family == NUMERICAL:
        off_position, off_angle = converge(arm, target, joints, False, ITERATIONS, 0.0)
        return SOLVED if arm["freedom"] < 6 or off_position + off_angle < EXACT else NO_SOLUTION, off_position
    return solve_six_axes(arm, target, flags, on_path, joints)


def branch_of(arm: Record, joints: Array) -> int:
    """The flags that a path from these joints keeps. In a singularity it takes the side without the flag."""
    if arm["family"] == NUMERICAL:
        return 0
    sides = sides_of(arm, joints)
    return flags_of(sides) & ~singular_flags_of(sides, SINGULAR)


def follow(arm: Record, flange: Transform, branch: int, joints: Array) -> bool:
    """Take the next pose of a path."""
    return solve(arm, flange, branch, True, joints)[0] == SOLVED and _has_arrived(
        arm, flange, joints, arm["places_only"]
    )


def reach(arm: Record, flange: Transform, flags: int, turns: Array, counts_turns: bool, joints: Array) -> bool:
    """The quick way to a target, inside the ranges. If it fails, `Robot.reach` searches further or says why."""
    near = joints.copy()
    if solve(arm, flange, flags, False, joints)[0] != SOLVED:
        return False
    if arm["family"] == NUMERICAL:
        if arm["flag_family"] == NUMERICAL and joint_distance(joints, near, len(near)) >= SAME_BRANCH:
            return False
        sides = sides_of(arm, joints)
        if flags_of(sides) != flags or singular_flags_of(sides, arm["singular"]):
            return False
    if not _has_arrived(arm, flange, joints, arm["ignores_orientation"]):
        return False
    choose_turns(arm, turns, counts_turns, near, joints)
    return is_in_range(arm, joints)


def choose_turns(arm: Record, turns: Array, counts_turns: bool, near: Array, joints: Array) -> None:
    """Bring each axis into its turn if that counts, and else as near as its range allows."""
    for axis in range(arm["arm_axes"]):
        is_left_free = joints[axis] == near[axis] and singular_flags_of(sides_of(arm, joints), arm["singular"]) != 0
        if arm["slides"][axis] or is_left_free:
            continue
        angle = _nearest_in_range(joints[axis], arm["low"][axis], arm["high"][axis], near[axis])
        for counter in range(3):
            if counts_turns and arm["turn_axes"][counter] == axis:
                counted = _in_turn(joints[axis], turns[counter], near[axis])
                is_possible = arm["low"][axis] - ON_TARGET <= counted <= arm["high"][axis] + ON_TARGET
                if is_possible or not counts_the_elbow(counter, turns[counter], joints):
                    angle = counted
        joints[axis] = angle


def counts_the_elbow(counter: int, turns: int, joints: Array) -> bool:
    """Whether this is a T3 that is true of axis 3, whose turns RoboDK writes there instead of those of axis 5."""
    return counter == 2 and turns != 0 and abs(joints[_ELBOW] - math.tau * turns) <= math.pi + SINGULAR


def turns_of(angle: float) -> int:
    """Whole turns from zero. Half a turn either way still counts as none."""
    turns = math.floor((abs(angle) + math.pi - SINGULAR) / math.tau)
    return turns if angle >= 0 else -turns


def range_passed(arm: Record, joints: Array) -> int:
    """The first that these joints are outside of."""
    for limit in range(arm["ranges"]):
        value = 0.0
        for axis in range(arm["weighted_axes"][limit, 0], arm["weighted_axes"][limit, 1]):
            value += arm["weights"][limit, axis] * joints[axis]
        if not arm["low"][limit] - RANGE_SLACK <= value <= arm["high"][limit] + RANGE_SLACK:
            return limit
    return NO_RANGE


def is_in_range(arm: Record, joints: Array) -> bool:
    return range_passed(arm, joints) == NO_RANGE


def joint_distance(first: Array, second: Array, axes: int) -> float:
    total = 0.0
    for axis in range(axes):
        total += (first[axis] - second[axis]) * (first[axis] - second[axis])
    return math.sqrt(total)


def joints_from(values: Array, axes: int) -> Array:
    """A copy of the first of a record's values, for a solver to work on."""
    joints = np.empty(axes)
    copy_values(joints, values, axes)
    return joints


def _has_arrived(arm: Record, flange: Transform, joints: Array, in_any_orientation: bool) -> bool:
    """An arm with few axes gets as near as it can, which may not be near enough."""
    if arm["freedom"] >= 6:
        return True
    position, rotation = flange_of(arm, joints)
    is_turned_right = in_any_orientation or length(turn_onto(rotation, flange[1])) <= arm["off_angle"]
    return is_turned_right and distance(position, flange[0]) <= OFF_POSITION


def _in_turn(angle: float, turns: int, near: float) -> float:
    within = wrapped(angle, 0.0)
    angle = within + math.tau * turns
    if math.pi - abs(within) > SINGULAR:
        return angle
    other_end = angle - math.copysign(math.tau, within)  # of that turn, which is the same direction
    return angle if abs(angle - near) <= abs(other_end - near) else other_end


def _nearest_in_range(angle: float, low: float, high: float, near: float) -> float:
    nearest = wrapped(angle, near)
    for candidate in (nearest, nearest - math.tau, nearest + math.tau):
        if low - ON_TARGET <= candidate <= high + ON_TARGET:
            return candidate
    return nearest
