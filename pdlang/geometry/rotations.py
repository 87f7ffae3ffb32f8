"""Conversions between unit quaternions (w, x, y, z) and the other ways to write a rotation. Radians."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from pdlang.errors import PdlError
from pdlang.geometry.algebra import (
    X_AXIS,
    Y_AXIS,
    Z_AXIS,
    Array,
    Number,
    Quaternion,
    Vector,
    maths_for,
    multiply,
    rotate,
    wrap,
)
from pdlang.geometry.tolerances import POLE

_TYPED = 2e-3  # the rounding in a matrix that is given to three decimals


def about(axis: Vector, angle: Number) -> Quaternion:
    """The rotation by `angle` about a unit `axis`."""
    maths = maths_for(angle)
    sine = maths.sin(angle / 2)
    return maths.cos(angle / 2), axis[0] * sine, axis[1] * sine, axis[2] * sine


def from_axis_angle(axis: Sequence[float], angle: float) -> Quaternion:
    """The rotation about an axis of any length."""
    length = math.hypot(*axis)
    if len(axis) != 3 or not 0 < length < math.inf:
        raise PdlError("the axis of a rotation must be three finite numbers, not all zero")
    return about((axis[0] / length, axis[1] / length, axis[2] / length), angle)


def to_axis_angle(rotation: Quaternion) -> tuple[Vector, float]:
    """The unit axis, and the angle from 0 to pi."""
    w, x, y, z = rotation
    sine = math.hypot(x, y, z)
    if sine == 0:
        return Z_AXIS, 0.0
    factor = math.copysign(1 / sine, w)
    return (x * factor, y * factor, z * factor), 2 * math.atan2(sine, abs(w))


def from_zyz(a: float, e: float, r: float) -> Quaternion:
    """Rz(a) Ry(e) Rz(r)."""
    cosine, sine = math.cos(e / 2), math.sin(e / 2)
    total, difference = (a + r) / 2, (a - r) / 2
    return (
        cosine * math.cos(total),
        -sine * math.sin(difference),
        sine * math.cos(difference),
        cosine * math.sin(total),
    )


def to_zyz(rotation: Quaternion) -> Vector:
    """Euler angles with e from 0 to pi. At both poles a is 0."""
    w, x, y, z = rotation
    maths = maths_for(w)
    cosine, sine = maths.hypot(w, z), maths.hypot(x, y)
    total, difference = maths.atan2(z, w), maths.atan2(-x, y)
    # Weights of 0 and 1 stand in for a branch, which an array cannot take.
    total = total - (cosine < POLE) * (total + difference)
    difference = difference - (sine < POLE) * (total + difference)
    return -wrap(-total - difference), 2 * maths.atan2(sine, cosine), -wrap(difference - total)


def from_rpy(roll: float, pitch: float, yaw: float) -> Quaternion:
    """Rz(yaw) Ry(pitch) Rx(roll)."""
    return multiply(multiply(about(Z_AXIS, yaw), about(Y_AXIS, pitch)), about(X_AXIS, roll))


def to_rpy(rotation: Quaternion) -> Vector:
    """Roll, pitch and yaw. With the pitch at a right angle, yaw is 0."""
    yaw, tilt, roll = to_zyz(multiply(rotation, about(Y_AXIS, math.pi / 2)))
    return roll, tilt - math.pi / 2, yaw


def from_axes(x_axis: Vector, y_axis: Vector, z_axis: Vector) -> Quaternion:
    """The rotation whose matrix has these columns."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = x_axis, y_axis, z_axis
    # Each row is the quaternion times one of its own parts; the largest has the least rounding.
    rows = [
        (1 + xx + yy + zz, yz - zy, zx - xz, xy - yx),
        (yz - zy, 1 + xx - yy - zz, yx + xy, zx + xz),
        (zx - xz, yx + xy, 1 - xx + yy - zz, zy + yz),
        (xy - yx, zx + xz, zy + yz, 1 - xx - yy + zz),
    ]
    w, x, y, z = rows[max(range(4), key=lambda part: rows[part][part])]
    length = math.hypot(w, x, y, z)
    return w / length, x / length, y / length, z / length


def to_axes(rotation: Quaternion) -> tuple[Vector, Vector, Vector]:
    """The columns of the rotation matrix."""
    return rotate(rotation, X_AXIS), rotate(rotation, Y_AXIS), rotate(rotation, Z_AXIS)


def from_matrix(matrix: ArrayLike) -> Quaternion:
    """From a 3x3 rotation matrix."""
    rows = np.asarray(matrix, dtype=float)
    if rows.shape != (3, 3) or not np.isfinite(rows).all():
        raise PdlError("a rotation matrix must be 3 by 3 finite numbers")
    if np.abs(rows @ rows.T - np.eye(3)).max() > _TYPED or np.linalg.det(rows) < 0:
        raise PdlError("this matrix is no rotation: its columns must be unit vectors at right angles, right-handed")
    return from_axes(*rows.T.tolist())


def to_matrix(rotation: Sequence[Number]) -> Array:
    """The 3x3 rotation matrix, or a stack of them. The quaternion may have any length but zero."""
    parts = np.asarray(rotation, dtype=float)
    length = np.linalg.norm(parts, axis=0)
    if (length == 0).any():
        raise PdlError("a quaternion of four zeros is no rotation")
    return np.array(to_axes(tuple(parts / length))).T


def turn_between(start: Array, end: Array) -> Array:
    """For stacks of rotation matrices, axis times angle of the turns that take `start` to `end`."""
    turn = end @ start.swapaxes(-1, -2)
    skew = (turn - turn.swapaxes(-1, -2))[..., (2, 0, 1), (1, 2, 0)]
    sine, cosine = np.linalg.norm(skew, axis=-1), np.einsum("...ii", turn) - 1
    if (half_turns := (sine < POLE) & (cosine < 0)).any():
        # The skew part has vanished. Each row of the turn plus the identity lies along the axis.
        longest = np.einsum("...ii->...i", turn).argmax(axis=-1)[..., None, None]
        skew = np.where(half_turns[..., None], np.take_along_axis(turn + np.eye(3), longest, -2)[..., 0, :], skew)
    return np.asarray(skew * (np.atan2(sine, cosine) / (np.linalg.norm(skew, axis=-1) + 1e-300))[..., None])
