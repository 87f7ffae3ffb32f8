"""The geometry of setting a part down: which way it came to touch, and whether it is where a gripper grips."""

from collections.abc import Iterator

import numpy as np

from pdlang.geometry.algebra import X_AXIS, Y_AXIS, Z_AXIS, Vector, add, rotate, scale
from pdlang.geometry.pose import MM, Pose
from pdlang.scene.space import Space
from pdlang.scene.things import Thing

SEAT = 2 * MM  # how far a part may be pressed into what it is set down on
BACKING_OFF = SEAT + 0.5 * MM

_CLEAR = 0.3 * MM  # more than the distance at which two things have parted


def shifted(pose: Pose, direction: Vector, length: float = BACKING_OFF) -> Pose:
    return Pose(add(pose.position, scale(direction, length)), pose.rotation)


def comes_clear(space: Space, thing: Thing, other: Thing, direction: Vector) -> bool:
    """Whether it would no longer touch the other if it backed off this way."""
    return _gap(space, thing, other, direction) > _CLEAR


def way_out(space: Space, thing: Thing, other: Thing) -> Vector | None:
    """The direction in which it best backs off from what it touches. None if it is wedged, as in a tight bore."""
    best, widest = None, _CLEAR
    for direction in _directions(space.pose_of(thing), space.pose_of(other)):
        if (gap := _gap(space, thing, other, direction)) > widest:
            best, widest = direction, gap
        if widest >= SEAT:
            break
    return best


def distance_from_extent(part: Thing, pose: Pose, point: Vector) -> float:
    """From the box around a part, so that the middle of a ring or of a tube counts as on it."""
    inside = np.array(pose.inverse().transform(point))
    return float(np.linalg.norm(inside - inside.clip(*part.shape.bounds)))


def _gap(space: Space, thing: Thing, other: Thing, direction: Vector) -> float:
    return space.gap(thing, shifted(space.pose_of(thing), direction), other)


def _directions(*poses: Pose) -> Iterator[Vector]:
    """Up first, then along the axes of each pose, and then out of a corner."""
    axes = [rotate(pose.rotation, axis) for pose in poses for axis in (X_AXIS, Y_AXIS, Z_AXIS)]
    sideways = [scale(axis, sign) for axis in axes for sign in (1.0, -1.0)]
    yield Z_AXIS
    yield from sideways
    yield from (add(direction, Z_AXIS) for direction in sideways[:6] if abs(direction[2]) < 0.5)
