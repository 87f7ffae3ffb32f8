"""Kernels that relate the pose on a primitive to the flange, as geometry.frames does for Python.

Poses count in the world, or else in the frame of a carrier: the plate of a positioner, or the flange of another arm.
"""

import math

from pdlang.geometry.algebra import Z_AXIS, Array, multiply
from pdlang.geometry.scalars import Transform, apply, compose, invert, transform, turn
from pdlang.kernels import Record
from pdlang.motion.path.splines import POSITION, QUATERNION, Rows, polynomial_of, row_at, value_of


def base_at(style: Record, joints: Array) -> Transform:
    """The arm's base in the frame of the poses, with a carrying arm where it ends its move."""
    base = transform(style["base_in_world"])
    for link in range(style["carrier_links"]):
        frame, axis = transform(style["carrier_origins"][link]), style["carrier_axes"][link]
        if axis >= 0 and style["carrier_slides"][link]:
            frame = apply(frame, (0.0, 0.0, float(joints[axis]))), frame[1]
        elif axis >= 0:
            frame = frame[0], multiply(frame[1], turn(Z_AXIS, joints[axis]))
        base = compose(invert(frame), base)
    return base


def base_on_the_way(style: Record, joints: Array, rows: Rows, carrier_rows: Array, share: float) -> Transform:
    """The same along a segment or a blend. `carrier_rows` are the first and the end row of a carrying arm's flange."""
    if carrier_rows[0] == carrier_rows[1]:
        return base_at(style, joints)
    row, at = row_at(rows, carrier_rows[0], carrier_rows[1], share)
    position = _value(rows, row, POSITION, at), _value(rows, row, POSITION + 1, at), _value(rows, row, POSITION + 2, at)
    w, x = _value(rows, row, QUATERNION, at), _value(rows, row, QUATERNION + 1, at)
    y, z = _value(rows, row, QUATERNION + 2, at), _value(rows, row, QUATERNION + 3, at)
    unit = 1 / math.sqrt(w * w + x * x + y * y + z * z)
    return compose(invert((position, (w * unit, x * unit, y * unit, z * unit))), transform(style["base_in_world"]))


def flange_at(style: Record, base: Transform, pose: Transform) -> Transform:
    tool = transform(style["tool"])
    return compose(invert(base), compose(tool, invert(pose)) if style["is_remote"] else compose(pose, invert(tool)))


def pose_at(style: Record, base: Transform, flange: Transform) -> Transform:
    placed = compose(base, flange)
    return compose(invert(placed) if style["is_remote"] else placed, transform(style["tool"]))


def have_same_frames(style: Record, other: Record) -> bool:
    return bool(style["frames_identity"] == other["frames_identity"])


def _value(rows: Rows, row: int, channel: int, at: float) -> float:
    return value_of(polynomial_of(rows, row, channel), at)
