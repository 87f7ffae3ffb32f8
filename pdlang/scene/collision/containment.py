"""Whether a body lies wholly inside a solid mesh, where no two surfaces meet to show it.

A ray from inside leaves a closed surface once more than it enters. Real meshes have holes, overlapping parts and
triangles that face the wrong way, so rays in many directions vote.
"""

import math

import numpy as np

from pdlang.geometry.algebra import cross, dot, subtract
from pdlang.kernels import Matrix, Record
from pdlang.scene.collision.convex import Piece, depth_in, piece_of
from pdlang.scene.collision.search import Found, nearest
from pdlang.scene.collision.tables import FACE, Nodes
from pdlang.scene.collision.transforms import UNMOVED, Point, Transform, load_point, moved, seen_from

_RAY_COUNT = 25
_MOST_ESCAPING = 5  # rays that may find no surface around a point that is inside


def _even_directions() -> Matrix:
    """A Fibonacci spiral, shifted so that no ray runs along an axis or a plane of the mesh's frame."""
    steps = np.arange(_RAY_COUNT) + 0.37
    heights, angles = 1 - 2 * steps / _RAY_COUNT, steps * math.pi * (3 - math.sqrt(5))
    radii = np.sqrt(1 - heights * heights)
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles), heights])


_RAYS = _even_directions()


def solid_distance(
    nodes: Nodes,
    seeds: Matrix,
    stack: Matrix,
    still: Record,
    other: Record,
    pose: Transform,
    within: float,
    accuracy: float,
) -> Found:
    """As `nearest`, for two bodies. It is zero if one has a piece inside the other."""
    still_root, other_root = int(still["root"]), int(other["root"])
    found = nearest(nodes, stack, still_root, other_root, pose, within, accuracy)
    if found[0] > 0 and still["has_faces"]:
        seed = _seed_inside(nodes, seeds, stack, still_root, other, pose)
        if seed >= 0:
            point = moved(pose, load_point(seeds[seed]))
            return 0.0, point, point, -1, -1
    if found[0] > 0 and other["has_faces"]:
        seed = _seed_inside(nodes, seeds, stack, other_root, still, seen_from(pose, UNMOVED))
        if seed >= 0:
            point = load_point(seeds[seed])
            return 0.0, point, point, -1, -1
    return found


def _seed_inside(nodes: Nodes, seeds: Matrix, stack: Matrix, root: int, body: Record, pose: Transform) -> int:
    """The first of a body's seeds that is inside a tree, or -1."""
    around = piece_of(nodes[root])
    for seed in range(body["first_seed"], body["first_seed"] + body["seeds"]):
        point = moved(pose, load_point(seeds[seed]))
        if depth_in(around, point) > 0 and _is_inside(nodes, stack, root, point):
            return seed
    return -1


def _is_inside(nodes: Nodes, stack: Matrix, root: int, point: Point) -> bool:
    escaping = 0
    for ray in range(_RAY_COUNT):
        # Counting with signs suits overlapping solids. A triangle that faces the wrong way keeps the count odd.
        if _exits(nodes, stack, root, point, load_point(_RAYS[ray])) == 0:
            escaping += 1
            if escaping > _MOST_ESCAPING:
                return False
    return True


def _exits(nodes: Nodes, stack: Matrix, root: int, start: Point, direction: Point) -> int:
    """How many more times a ray leaves the surface than it enters."""
    exits, waiting = 0, 1
    stack[0, 0] = root
    while waiting:
        waiting -= 1
        node = nodes[int(stack[waiting, 0])]
        piece = piece_of(node)
        if piece[0] == FACE:
            exits += _crossing(piece, start, direction)
        elif node["children"] and _meets_box(piece, start, direction):
            for child in range(node["children"]):
                stack[waiting, 0] = node["first_child"] + child
                waiting += 1
    return exits


def _meets_box(box: Piece, start: Point, direction: Point) -> bool:
    offset = subtract(start, box[1])
    enters, leaves = 0.0, math.inf
    for half_axis in (box[2], box[3], box[4]):
        at, rate, side = dot(offset, half_axis), dot(direction, half_axis), dot(half_axis, half_axis)
        if rate != 0:
            one, other = (side - at) / rate, (-side - at) / rate
            enters, leaves = max(enters, min(one, other)), min(leaves, max(one, other))
        elif abs(at) > side:
            return False
    return enters <= leaves


def _crossing(triangle: Piece, start: Point, direction: Point) -> int:
    """1 if the ray passes through from behind, -1 if from the front, and 0 if it misses."""
    a, b, c = subtract(triangle[2], start), subtract(triangle[3], start), subtract(triangle[4], start)
    across_a = cross(b, c)
    volume = dot(a, across_a)
    u, v, w = dot(direction, across_a), dot(direction, cross(c, a)), dot(direction, cross(a, b))
    if volume > 0 and u > 0 and v > 0 and w > 0:
        return 1
    return -1 if volume < 0 and u < 0 and v < 0 and w < 0 else 0
