"""Kernels from the nominal pose and the offsets to joints."""

import numpy as np

from pdlang.geometry.algebra import (
    NO_ROTATION,
    X_AXIS,
    Y_AXIS,
    Z_AXIS,
    ZERO,
    Array,
    Quaternion,
    Vector,
    add,
    dot,
    multiply,
    rotate,
    scale,
    subtract,
)
from pdlang.geometry.scalars import Transform, apply, copy_values, length, store_vector, turn, vector
from pdlang.kernels import Record
from pdlang.motion.online.records import HEADING, IS_GUIDED, USER_FRAME
from pdlang.robots.ik.forward import flange_of
from pdlang.robots.ik.inverse import follow, joint_distance, joints_from
from pdlang.robots.ik.model import NUMERICAL

NO_BRANCH = -1

_NEAR = 0.02  # radians; a solution further from its seed may have missed the crossing of a singularity
_SHOULDER_FLAG, _WRIST_FLAG = 1, 4
_DIRECTIONS = X_AXIS, Y_AXIS, Z_AXIS
_NUDGE = 1e-5  # metres and radians
_LEAST_TRAVEL = 1e-7  # in one tick, that gives a heading


def quaternion(values: Array) -> Quaternion:
    return float(values[0]), float(values[1]), float(values[2]), float(values[3])


def store_quaternion(values: Array, stored: Quaternion) -> None:
    values[0], values[1], values[2], values[3] = stored


def turned(rotation: Quaternion, by: Vector) -> Quaternion:
    """`by` is a rotation vector, in the frame in which the rotation is given."""
    angle = length(by)
    return multiply(turn(scale(by, 1 / angle), angle), rotation) if angle else rotation


def displaced(state: Record, flange: Transform, shift: Vector, rotation: Quaternion) -> Transform:
    """The flange, turned about the tool's point and shifted."""
    pivot, orientation = vector(state["pivot"]), multiply(rotation, flange[1])
    return subtract(add(apply(flange, pivot), shift), rotate(orientation, pivot)), orientation


def corrected(state: Record, flange: Transform) -> Transform:
    shift = add(scale(vector(state["direction"]), state["belt_shift"]), vector(state["shift"]))
    return displaced(state, flange, shift, quaternion(state["turn"]))


def note_nominal(arm: Record, state: Record, nominal: Array) -> Transform:
    """Returns the nominal flange."""
    flange = flange_of(arm, nominal)
    point = apply(flange, vector(state["pivot"]))
    travel = subtract(point, vector(state["point"]))
    if not state["is_guided"] and dot(travel, travel) > _LEAST_TRAVEL * _LEAST_TRAVEL:
        store_vector(state["heading"], scale(travel, 1 / length(travel)))
    store_vector(state["point"], point)
    store_quaternion(state["flange_rotation"], flange[1])
    copy_values(state["nominal"], nominal, len(nominal))
    return flange


def heed_guide(state: Record, guide: Array) -> None:
    flange, state["is_guided"] = quaternion(state["flange_rotation"]), guide[IS_GUIDED] > 0
    heading, user_frame = vector(guide[HEADING:]), quaternion(guide[USER_FRAME:])
    if length(heading):
        store_vector(state["heading"], rotate(flange, scale(heading, 1 / length(heading))))
    if state["is_user_frame"] and (user_frame[0] or length(vector(guide[USER_FRAME + 1 :]))):
        store_quaternion(state["fixed_frame"], multiply(flange, user_frame))


def solve_near(arm: Record, flange: Transform, branch: int, joints: Array) -> int:
    """The solution that is nearest to these joints, on this branch or across a singularity. Returns its branch."""
    axes, seed = len(joints), joints.copy()
    found = branch if follow(arm, flange, branch, joints) else NO_BRANCH
    least = joint_distance(joints, seed, axes) if found == branch else np.inf
    if least > _NEAR and arm["family"] != NUMERICAL:
        for flag in (_WRIST_FLAG, _SHOULDER_FLAG):
            other = seed.copy()
            if follow(arm, flange, branch ^ flag, other) and joint_distance(other, seed, axes) < least:
                found, least = branch ^ flag, joint_distance(other, seed, axes)
                copy_values(joints, other, axes)
    return found


def measure_rates(arm: Record, state: Record, flange: Transform) -> None:
    """By inverse kinematics, which serves every family of arms. A motion that the arm lacks has no rates."""
    axes, rates = arm["axes"], state["rates"]
    for row in range(6):
        joints, is_found, nudge = joints_from(state["wanted"], axes), False, -_NUDGE
        for _ in range(2):
            if not is_found:
                nudge = -nudge
                along = scale(_DIRECTIONS[row % 3], nudge)
                shift, by = (along, ZERO) if row < 3 else (ZERO, along)
                copy_values(joints, state["wanted"], axes)
                nudged = displaced(state, flange, shift, turned(NO_ROTATION, by))
                is_found = solve_near(arm, nudged, state["branch"], joints) != NO_BRANCH
        for axis in range(axes):
            rates[row, axis] = (joints[axis] - state["wanted"][axis]) / nudge if is_found else 0.0
    state["rates_tick"] = state["tick"]
