"""The kernels that answer questions about bodies at rest."""

import math

from pdlang.geometry.algebra import add, scale
from pdlang.kernels import Floats, Integers, Matrix
from pdlang.scene.collision.containment import solid_distance
from pdlang.scene.collision.search import nearest, new_stack, stays_apart
from pdlang.scene.collision.tables import KERNELS, Bodies, Frames, Nodes, Pairs
from pdlang.scene.collision.transforms import Point, Transform, length, load, moved, seen_from, turned_back
from pdlang.scene.collision.travel import frames_at, in_world, relative_pose

_CAST_PRECISION = 1e-7  # metres
_ORIGIN = (0.0, 0.0, 0.0)


@KERNELS.entry
def frame_in_world(frames: Frames, coordinates: Floats, frame: int) -> Transform:
    return load(frames_at(frames, coordinates)[frame]["pose"])


@KERNELS.entry
def nearest_pair(
    nodes: Nodes,
    seeds: Matrix,
    frames: Frames,
    bodies: Bodies,
    pairs: Pairs,
    coordinates: Floats,
    first: int,
    within: float,
    accuracy: float,
) -> tuple[float, int, Point, Point]:
    """The distance, the pair, and the points of its mover and its other body in the world.

    The distance is infinite if no pair is `within` reach. The search is quickest if the pair `first` is the nearest.
    """
    stack, poses = new_stack(), frames_at(frames, coordinates)
    best = (math.inf, first, _ORIGIN, _ORIGIN)
    for step in range(len(pairs)):
        index = (first + step) % len(pairs)
        mover, other = bodies[pairs[index]["mover"]], bodies[pairs[index]["other"]]
        viewer = in_world(other, poses)
        pose = seen_from(viewer, in_world(mover, poses))
        distance, on_other, on_mover, _, _ = solid_distance(nodes, seeds, stack, other, mover, pose, within, accuracy)
        if distance < best[0]:
            best = (distance, index, moved(viewer, on_mover), moved(viewer, on_other))
            within = distance - accuracy
    return best


@KERNELS.entry
def distances(
    nodes: Nodes,
    seeds: Matrix,
    frames: Frames,
    bodies: Bodies,
    pairs: Pairs,
    coordinates: Floats,
    within: float,
    accuracy: float,
    results: Floats,
) -> None:
    """Of each pair; infinite if it is not `within` reach."""
    stack, poses = new_stack(), frames_at(frames, coordinates)
    for index in range(len(pairs)):
        mover, other = bodies[pairs[index]["mover"]], bodies[pairs[index]["other"]]
        pose = relative_pose(other, mover, poses)
        results[index] = solid_distance(nodes, seeds, stack, other, mover, pose, within, accuracy)[0]


@KERNELS.entry
def cast(
    nodes: Nodes,
    seeds: Matrix,
    frames: Frames,
    bodies: Bodies,
    coordinates: Floats,
    body: int,
    shift: Point,
    others: Integers,
) -> tuple[float, int, Point]:
    """The share of `shift` by which a body can slide, the first of the others that it meets or else -1, and where."""
    stack, poses, mover = new_stack(), frames_at(frames, coordinates), bodies[body]
    best = (1.0, -1, _ORIGIN)
    for index in others:
        other = bodies[index]
        viewer, still, root = in_world(other, poses), int(other["root"]), int(mover["root"])
        pose, way = seen_from(viewer, in_world(mover, poses)), turned_back(viewer, shift)
        found = solid_distance(nodes, seeds, stack, other, mover, pose, _CAST_PRECISION, _CAST_PRECISION)
        if found[0] <= _CAST_PRECISION:
            return 0.0, int(index), moved(viewer, found[1])
        free, blocked = 0.0, best[0]
        if stays_apart(nodes, stack, still, root, pose, _shifted(pose, way, blocked), _CAST_PRECISION, 0.0):
            continue
        while (blocked - free) * length(shift) > _CAST_PRECISION:
            middle = (free + blocked) / 2
            start, end = _shifted(pose, way, free), _shifted(pose, way, middle)
            if stays_apart(nodes, stack, still, root, start, end, _CAST_PRECISION, 0.0):
                free = middle
            else:
                blocked = middle
        point = nearest(nodes, stack, still, root, _shifted(pose, way, free), math.inf, _CAST_PRECISION)[1]
        best = (free, int(index), moved(viewer, point))
    return best


def _shifted(pose: Transform, way: Point, share: float) -> Transform:
    return pose[0], pose[1], pose[2], add(pose[3], scale(way, share))
