"""Where the frames are, and bounds on how a body moves against another frame between two instants.

Between the instants, the coordinates stray from the straight line that joins their two values. And even on that line,
the points of a body move on curves. The *slack* bounds both: no point is further than that from where it would be if
it moved straight from its first place to its last. It shrinks with the square of the interval.
"""

import math

import numpy as np

from pdlang.geometry.algebra import Array, cross, scale, subtract
from pdlang.kernels import Floats, Matrix, Record
from pdlang.scene.collision.tables import FIXED, PLACED, Frames
from pdlang.scene.collision.transforms import (
    UNMOVED,
    Point,
    Transform,
    composed,
    length,
    load,
    load_point,
    moved,
    rotation,
    seen_from,
    store,
    turned,
)


def place_frames(frames: Frames, coordinates: Floats, poses: Array) -> None:
    """Forward kinematics: fill `poses` with every frame in the world."""
    store(poses[0]["pose"], UNMOVED)
    for index in range(1, len(frames)):
        frame = frames[index]
        pose = composed(load(poses[frame["parent"]]["pose"]), load(frame["origin"]))
        if frame["column"] != FIXED:
            axis, value = load_point(frame["axis"]), float(coordinates[frame["column"]])
            if frame["slides"]:
                pose = (pose[0], pose[1], pose[2], moved(pose, scale(axis, value)))
            else:
                pose = composed(pose, rotation(axis, value))
        store(poses[index]["pose"], pose)


def frames_at(frames: Frames, coordinates: Floats) -> Array:
    poses = np.empty(len(frames), PLACED)
    place_frames(frames, coordinates, poses)
    return poses


def in_world(body: Record, poses: Array) -> Transform:
    return composed(load(poses[body["frame"]]["pose"]), load(body["pose"]))


def relative_pose(viewer: Record, body: Record, poses: Array) -> Transform:
    return seen_from(in_world(viewer, poses), in_world(body, poses))


def interpolate(rows: Matrix, at: float, values: Floats) -> None:
    """`at` counts rows, and may lie between two."""
    row = int(at)
    share = at - row
    for column in range(len(values)):
        value = rows[row, column]
        values[column] = value + share * (rows[row + 1, column] - value) if share > 0 else value


def measure_straying(rows: Matrix, start: float, end: float, first: Floats, changes: Floats, straying: Floats) -> None:
    """How far each coordinate strays from the straight line, which goes from `first` by `changes`.

    Each row is compared with the nearest point of the line, since the timing along it does not matter. So a move in
    joint space does not stray at all.
    """
    columns, squared = len(first), 0.0
    for column in range(columns):
        straying[column] = 0.0
        squared += changes[column] * changes[column]
    inverse = 1 / squared if squared > 1e-100 else 0.0
    for row in range(int(start) + 1, math.ceil(end)):
        along = 0.0
        for column in range(columns):
            along += (rows[row, column] - first[column]) * changes[column]
        share = min(max(along * inverse, 0.0), 1.0)
        for column in range(columns):
            straying[column] = max(straying[column], abs(rows[row, column] - first[column] - share * changes[column]))


def motion_bounds(
    frames: Frames,
    before: Array,
    after: Array,
    changes: Floats,
    straying: Floats,
    own: int,
    viewer: int,
    ball: tuple[Point, Point, float],
) -> tuple[float, float]:
    """How far any point of a body in the frame `own` gets from its first place as `viewer` sees it, and the slack.

    `ball` holds the body: its centre in the world before and after, and its radius. The joints between the two frames
    are taken in turn, from the body on. With time running from 0 to 1, a joint that turns by w at a radius r adds w r
    to the speed of a point, and w² r + 2 w v to its acceleration, where v is the speed that it had already. A curve
    whose acceleration is at most a keeps within a / 8 of its chord.
    """
    shared = _common_ancestor(frames, own, viewer)
    steps_up = frames[own]["depth"] - frames[shared]["depth"]
    steps = steps_up + frames[viewer]["depth"] - frames[shared]["depth"]
    speed = acceleration = offset = 0.0
    index = own
    for step in range(steps):
        if step >= steps_up:
            index = _ancestor(frames, viewer, steps - step - 1)
        frame = frames[index]
        if frame["column"] != FIXED:
            change, stray = abs(float(changes[frame["column"]])), float(straying[frame["column"]])
            if frame["slides"]:
                speed, offset = speed + change, offset + stray
            elif change > 0 or stray > 0:
                axis = load_point(frame["axis"])
                radii = _from_axis(before[index], axis, ball[0]) + _from_axis(after[index], axis, ball[1])
                radius = (radii + speed) / 2 + ball[2]
                acceleration += change * (change * radius + 2 * speed)
                speed, offset = speed + change * radius, offset + stray * radius
        index = frame["parent"]
    return speed + offset, acceleration / 8 + offset


def _from_axis(placed: Record, axis: Point, point: Point) -> float:
    pose = load(placed["pose"])
    return length(cross(turned(pose, axis), subtract(point, pose[3])))


def _ancestor(frames: Frames, index: int, generations: int) -> int:
    for _ in range(generations):
        index = frames[index]["parent"]
    return index


def _common_ancestor(frames: Frames, one: int, other: int) -> int:
    while one != other and one and other:
        if one > other:
            one = frames[one]["parent"]
        else:
            other = frames[other]["parent"]
    return min(one, other)
