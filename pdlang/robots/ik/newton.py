"""Inverse kinematics by damped Newton steps, for any chain. Targets count from the arm's foot."""

import math

import numpy as np

from pdlang.geometry.algebra import Array, Vector, cross, dot, subtract
from pdlang.geometry.scalars import Transform, apply, length, turn_onto, vector
from pdlang.geometry.tolerances import OFF_POSITION, SINGULAR
from pdlang.kernels import Record
from pdlang.robots.ik.forward import link_frames, write_jacobian

ITERATIONS = 80
_LARGEST_STEP = 0.3  # radians; steps this short lead straight to the pose, and so stay on the branch
_SETTLED = 1e-7  # convergence is quadratic, so after a step this short only rounding is left
_LARGEST_REFINEMENT = 1e-4
_PROGRESS, _MOST_IDLE_STEPS = 0.95, 6  # it gives up after so many steps that leave the squared error above this share
_DAMPING_PER_ERROR_SQ = 0.01
_LEAST_DAMPING = 1e-14  # just above the rounding in the normal equations
_PLACED = 1e-13  # metres
_STEERED = 1e-11  # radians
_STEERING_DAMPING = 1e-4  # it slows the turn where hardly any is possible, but does not change where it ends
_MOST_TILT = math.radians(30)


def converge(
    arm: Record, target: Transform, joints: Array, releases_spare_axes: bool, iterations: int, good_enough: float
) -> tuple[float, float]:
    """Move the joints as near to the target as they get. Returns the distance and the angle that are left.

    The method is Levenberg-Marquardt, with a damping in proportion to the squared error (after Sugihara, 2011). That is
    steady far away, and costs no accuracy at the end. Spare axes are held, so that the other joints are a function of
    the pose. If they are released, all axes keep to their ranges. In a singularity an error that is `good_enough`
    stays, if only a swing of the axes would remove it.
    """
    count, size = arm["arm_axes"], arm["size"]
    frames, jacobian = np.empty((arm["links"] + 1, 7)), np.empty((count, 6))
    normal, step = np.empty((count, count)), np.empty(count)
    linear_weight, angular_weight = 1 / (size * size), arm["orientation_weight"] * arm["orientation_weight"]
    longest, shift, twist = math.inf, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
    least_error_sq, idle = math.inf, 0
    for left in range(iterations, -1, -1):
        position, rotation = link_frames(arm, joints, frames)
        shift, twist = subtract(target[0], position), turn_onto(rotation, target[1])
        if longest < _SETTLED or not left:
            break
        error_sq = linear_weight * dot(shift, shift) + angular_weight * dot(twist, twist)
        least_error_sq, idle = (error_sq, 0) if error_sq < _PROGRESS * least_error_sq else (least_error_sq, idle + 1)
        if idle > _MOST_IDLE_STEPS and arm["freedom"] >= 6:  # with fewer axes, the least error is the answer
            break
        write_jacobian(arm, frames, position, jacobian)
        damping = _DAMPING_PER_ERROR_SQ * error_sq
        for row in range(count):
            if arm["is_carried"][row] and not releases_spare_axes:
                jacobian[row].fill(0.0)
            linear, angular = _velocities(jacobian, row)
            step[row] = linear_weight * dot(linear, shift) + angular_weight * dot(angular, twist)
            for column in range(row + 1):
                other = _velocities(jacobian, column)
                normal[row, column] = linear_weight * dot(linear, other[0]) + angular_weight * dot(angular, other[1])
            normal[row, row] += damping + _LEAST_DAMPING * max(linear_weight, 1.0)
        _solve_symmetric(normal, step)
        if length(shift) + length(twist) < good_enough and _longest(step) > _LARGEST_REFINEMENT:
            break
        longest = _take_step(joints, step)
        if releases_spare_axes:
            for axis in range(count):
                joints[axis] = min(max(joints[axis], arm["low"][axis]), arm["high"][axis])
    return length(shift), length(twist)


def place_point(arm: Record, target: Transform, point: Vector, joints: Array, axes: int, branch: float) -> bool:
    """Put a point of the flange's frame where the target has it, by the first few axes and whatever the wrist does.

    Fails if that ends on the other side of a singularity than `branch`, which is a sign of `placing_volume`.
    """
    frames, jacobian, step = np.empty((arm["links"] + 1, 7)), np.empty((arm["arm_axes"], 6)), np.empty(axes)
    for _ in range(ITERATIONS):
        reached = apply(link_frames(arm, joints, frames), point)
        write_jacobian(arm, frames, reached, jacobian)
        shift = subtract(apply(target, point), reached)
        if length(shift) < _PLACED:
            return branch * _volume(jacobian, axes) > -SINGULAR
        _least_step(jacobian, 0, shift, _LEAST_DAMPING, step)
        _take_step(joints, step)
    return False


def placing_volume(arm: Record, point: Vector, joints: Array, axes: int) -> float:
    """The determinant of the Jacobian that `place_point` inverts."""
    frames, jacobian = np.empty((arm["links"] + 1, 7)), np.empty((arm["arm_axes"], 6))
    write_jacobian(arm, frames, apply(link_frames(arm, joints, frames), point), jacobian)
    return _volume(jacobian, axes)


def steer(arm: Record, target: Transform, point: Vector, joints: Array) -> bool:
    """Put a point of the flange's frame where the target has it, and turn as near to the target as the axes allow.

    This is task-priority inverse kinematics (Nakamura, Hanafusa and Yoshikawa, 1987), with the position first.
    """
    count = arm["arm_axes"]
    frames, jacobian = np.empty((arm["links"] + 1, 7)), np.empty((count, 6))
    step, other = np.empty(count), np.empty(count)
    for _ in range(ITERATIONS):
        flange = link_frames(arm, joints, frames)
        reached = apply(flange, point)
        shift, twist = subtract(apply(target, point), reached), turn_onto(flange[1], target[1])
        write_jacobian(arm, frames, reached, jacobian)
        for axis in range(count):
            if arm["is_carried"][axis]:
                jacobian[axis].fill(0.0)
        _least_step(jacobian, 0, shift, _LEAST_DAMPING, step)
        twist_left = subtract(twist, _motion(jacobian, 3, step))
        for part in range(3, 6):  # leave only the turning that does not move the point
            for axis in range(count):
                other[axis] = jacobian[axis, part]
            _least_step(jacobian, 0, _motion(jacobian, 0, other), _LEAST_DAMPING, other)
            for axis in range(count):
                jacobian[axis, part] -= other[axis]
        _least_step(jacobian, 3, twist_left, _STEERING_DAMPING, other)
        for axis in range(count):
            step[axis] += other[axis]
        if _take_step(joints, step) < _STEERED:
            return length(shift) < OFF_POSITION and (arm["places_only"] or length(twist) <= _MOST_TILT)
    return False


def _velocities(jacobian: Array, axis: int) -> tuple[Vector, Vector]:
    linear = float(jacobian[axis, 0]), float(jacobian[axis, 1]), float(jacobian[axis, 2])
    return linear, (float(jacobian[axis, 3]), float(jacobian[axis, 4]), float(jacobian[axis, 5]))


def _volume(jacobian: Array, axes: int) -> float:
    """It changes sign across a singularity. A redundant arm has no such sides."""
    return float(dot(vector(jacobian[0]), cross(vector(jacobian[1]), vector(jacobian[2])))) if axes == 3 else 0.0


def _motion(jacobian: Array, first_part: int, step: Array) -> Vector:
    """The linear or the angular motion that a step of the joints makes."""
    x = y = z = 0.0
    for axis in range(len(step)):
        x += jacobian[axis, first_part] * step[axis]
        y += jacobian[axis, first_part + 1] * step[axis]
        z += jacobian[axis, first_part + 2] * step[axis]
    return x, y, z


def _least_step(jacobian: Array, first_part: int, motion: Vector, damping: float, step: Array) -> None:
    """Write the shortest step of the first joints that makes this linear or angular motion."""
    normal, weights = np.zeros((3, 3)), np.empty(3)
    for row in range(3):
        weights[row], normal[row, row] = motion[row], damping
        for column in range(row + 1):
            for axis in range(len(step)):
                normal[row, column] += jacobian[axis, first_part + row] * jacobian[axis, first_part + column]
    _solve_symmetric(normal, weights)
    for axis in range(len(step)):
        step[axis] = 0.0
        for row in range(3):
            step[axis] += jacobian[axis, first_part + row] * weights[row]


def _take_step(joints: Array, step: Array) -> float:
    """Shortened if need be. Returns the largest change that was asked for."""
    longest = _longest(step)
    share = _LARGEST_STEP / max(longest, _LARGEST_STEP)
    for axis in range(len(step)):
        joints[axis] += share * step[axis]
    return longest


def _longest(step: Array) -> float:
    longest = 0.0
    for change in step:
        longest = max(longest, abs(change))
    return longest


def _solve_symmetric(matrix: Array, values: Array) -> None:
    """By Cholesky's method, in place on both. Only the lower triangle counts."""
    count = len(values)
    for row in range(count):
        for column in range(row + 1):
            rest = matrix[row, column]
            for earlier in range(column):
                rest -= matrix[row, earlier] * matrix[column, earlier]
            is_pivot = column == row
            matrix[row, column] = math.sqrt(max(rest, _LEAST_DAMPING)) if is_pivot else rest / matrix[column, column]
        for column in range(row):
            values[row] -= matrix[row, column] * values[column]
        values[row] /= matrix[row, row]
    for row in range(count - 1, -1, -1):
        for later in range(row + 1, count):
            values[row] -= matrix[later, row] * values[later]
        values[row] /= matrix[row, row]
