"""The kinematics that Python calls. A pose is a row of its position and its quaternion, and joints are a row too."""

import math

import numpy as np

from pdlang.geometry.algebra import Array, Vector
from pdlang.geometry.pose import Pose
from pdlang.geometry.scalars import Transform, copy_values, transform, vector
from pdlang.kernels import Floats, Integers, Matrix
from pdlang.robots.ik.forward import flange_of, sides_of
from pdlang.robots.ik.inverse import branch_of, choose_turns, follow, from_foot, solve
from pdlang.robots.ik.model import KERNELS, NUMERICAL, Model
from pdlang.robots.ik.newton import ITERATIONS, converge, steer

_PLAIN_CLOSED_FORM_S, _PLAIN_NEWTON_S = 2e-4, 3e-3  # for one pose


@KERNELS.entry
def sides(model: Model, joints: Floats) -> Vector:
    return sides_of(model[0], joints)


@KERNELS.entry
def flange_at(model: Model, joints: Floats) -> Transform:
    return flange_of(model[0], joints)


@KERNELS.entry
def solve_target(model: Model, flange: Floats, flags: int, joints: Floats) -> tuple[int, float]:
    return solve(model[0], transform(flange), flags, False, joints)


@KERNELS.entry
def bring_into_turns(model: Model, turns: Integers, counts_turns: bool, near: Floats, joints: Floats) -> None:
    choose_turns(model[0], turns, counts_turns, near, joints)


@KERNELS.entry
def converge_from_each(model: Model, flange: Floats, joints: Matrix, releases_spare_axes: bool) -> Matrix:
    """Returns, for each row, the distance and the angle by which it misses."""
    misses = np.empty((len(joints), 2))
    for row in range(len(joints)):
        misses[row, 0], misses[row, 1] = converge(
            model[0], transform(flange), joints[row], releases_spare_axes, ITERATIONS, 0.0
        )
    return misses


@KERNELS.entry
def steer_to(model: Model, flange: Floats, point: Floats, joints: Floats) -> bool:
    return steer(model[0], from_foot(model[0], transform(flange), joints), vector(point), joints)


@KERNELS.entry
def _solve_rows(model: Model, flanges: Matrix, joints: Matrix, is_one_path: bool) -> None:
    arm, seed = model[0], joints[0].copy()
    branch = branch_of(arm, seed)
    for row in range(len(joints)):
        if is_one_path:
            for axis in range(len(seed)):
                if not arm["is_carried"][axis]:
                    joints[row, axis] = seed[axis]
        else:
            branch = branch_of(arm, joints[row])
        if math.isfinite(flanges[row].sum()) and follow(arm, transform(flanges[row]), branch, joints[row]):
            copy_values(seed, joints[row], len(seed))
        else:
            joints[row].fill(math.nan)


def solve_poses(model: Model, flanges: Pose, seeds: Array, is_one_path: bool) -> Array:
    """Joints, one row per axis, that are NaN where a pose is out of reach.

    On a path each solution seeds the next, and the seeds after the first give only the carried axes.
    """
    joints = np.array(seeds.T, dtype=float, order="C")
    KERNELS.expect(len(joints) * (_PLAIN_NEWTON_S if model["family"][0] == NUMERICAL else _PLAIN_CLOSED_FORM_S))
    rows = np.empty((len(joints), 7))
    for column, values in enumerate((*flanges.position, *flanges.rotation)):
        rows[:, column] = values
    _solve_rows.run(model, rows, joints, is_one_path)
    return joints.T


def pose_row(pose: Pose) -> Floats:
    return np.array([*pose.position, *pose.rotation], dtype=float)
