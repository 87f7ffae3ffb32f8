"""The geometry of setting a part down: which way it came to touch, and whether it is where a gripper grips."""

import itertools
from collections.abc import Iterator

import numpy as np

from pdlang.geometry.algebra import X_AXIS, Y_AXIS, Z_AXIS, Array, Vector, add, rotate, scale
from pdlang.geometry.pose import MM, Pose
from pdlang.scene.space import Space
from pdlang.scene.things import Thing
from pdlang.shapes.cores import core_of
from pdlang.shapes.solids import Shape

SEAT = 2 * MM  # how far a part may be pressed into what it is set down on
BACKING_OFF = SEAT + 0.5 * MM
PLAY = SEAT / 2  # that a stand-in needs, for an arm that sags or overshoots

_CLEAR = 0.3 * MM  # more than the distance at which two things have parted
_LAYERS = [BACKING_OFF * 2**doublings for doublings in range(4)]


def shifted(pose: Pose, direction: Vector, length: float = BACKING_OFF) -> Pose:
    return Pose(add(pose.position, scale(direction, length)), pose.rotation)


def comes_clear(space: Space, thing: Thing, other: Thing, direction: Vector) -> bool:
    """Whether it would no longer touch the other if it backed off this way."""
    return space.gap(thing, shifted(space.pose_of(thing), direction), other) > _CLEAR


def way_out(
    space: Space, thing: Thing, other: Thing, coordinates: Array | None = None, room: float = _CLEAR
) -> Vector | None:
    """The direction, in its own frame, in which it best backs off from what it touches.

    None if no way gives it this much room: it is wedged, as in a tight bore.
    """
    pose, other_pose = (space.world.pose_of(space.bodies[each], coordinates) for each in (thing, other))
    best, widest = None, room
    for direction in _directions(pose, other_pose):
        if (gap := space.gap(thing, shifted(pose, direction), other, coordinates)) > widest:
            best, widest = direction, gap
        if widest >= SEAT:
            break
    return best and rotate(pose.inverse().rotation, best)


def backed_off(pose: Pose, way_out: Vector) -> Pose:
    return pose @ Pose(scale(way_out, BACKING_OFF))


def free_core(space: Space, thing: Thing, other: Thing) -> Shape | None:
    """The largest core of the thing that is well clear of the other. None if it is sunk too deep to have one."""
    pose, other_pose = space.pose_of(thing), space.pose_of(other)
    for layer in _LAYERS:
        core = core_of(thing.shape, layer)
        if space.world.distance_between(core, pose, other.shape, other_pose) >= PLAY:
            return core
    return None


def distance_from_extent(part: Thing, pose: Pose, point: Vector) -> float:
    """From the box around a part, so that the middle of a ring or of a tube counts as on it."""
    inside = np.array(pose.inverse().transform(point))
    return float(np.linalg.norm(inside - inside.clip(*part.shape.bounds)))


def stands_within(space: Space, thing: Thing, base: Thing) -> bool:
    """By the boxes around them: it is no wider than the base, and its middle is not below or above it."""
    in_base = space.pose_of(base).inverse() @ space.pose_of(thing)
    corners = np.array([in_base.transform(corner) for corner in itertools.product(*thing.shape.bounds.T.tolist())])
    low, high = base.shape.bounds
    return bool(((low <= corners) & (corners <= high))[:, :2].all() and low[2] <= corners[:, 2].mean() <= high[2])


def _directions(*poses: Pose) -> Iterator[Vector]:
    """Up first, then along the axes of each pose, and then out of a corner."""
    axes = [rotate(pose.rotation, axis) for pose in poses for axis in (X_AXIS, Y_AXIS, Z_AXIS)]
    sideways = [scale(axis, sign) for axis in axes for sign in (1.0, -1.0)]
    yield Z_AXIS
    yield from sideways
    yield from (add(direction, Z_AXIS) for direction in sideways[:6] if abs(direction[2]) < 0.5)
