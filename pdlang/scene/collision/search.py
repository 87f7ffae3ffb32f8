"""Descend two trees together, to find their nearest pieces or to show that they stay apart.

Everything is seen from the first tree. The second is at a pose, or moves between two.
"""

import math
from typing import TypeAlias

import numpy as np

from pdlang.geometry.algebra import dot, subtract
from pdlang.kernels import Matrix
from pdlang.scene.collision.convex import gap, piece_of, placed
from pdlang.scene.collision.tables import Nodes
from pdlang.scene.collision.transforms import Point, Transform, load_point, moved_back

# The distance, which is infinite if nothing is near enough; a point on each shape; and the node of each point.
Found: TypeAlias = tuple[float, Point, Point, int, int]

NOTHING: Found = (math.inf, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0), 0, 0)
_PRECISION = 1e-9  # metres, between two pieces
_BOX_PRECISION = 0.1  # of the size of a box; knowing its distance any better would hardly ever save a descent
_MOST_WAITING = 256  # pairs of nodes. A step down either tree adds one, and the last step three.


def new_stack() -> Matrix:
    """Room for the pairs of nodes that wait, each with a direction that may part them. A last row counts visits."""
    stack = np.empty((_MOST_WAITING + 1, 5))
    stack[_MOST_WAITING, 0] = 0
    return stack


def visits(stack: Matrix) -> float:
    """How many pairs of nodes have been compared, as a measure of the work done."""
    return float(stack[_MOST_WAITING, 0])


def nearest(
    nodes: Nodes, stack: Matrix, still: int, other: int, pose: Transform, within: float, accuracy: float
) -> Found:
    """The nearest points of two surfaces, if they are `within` this distance. None is nearer by over `accuracy`."""
    found = NOTHING
    waiting = _start(nodes, stack, still, other, pose)
    while waiting and within >= 0:
        waiting -= 1
        a, b, guess = _visit(stack, waiting)
        size = _size_to_split(nodes, a, b)
        piece = placed(piece_of(nodes[b]), pose)
        tolerance = max(_BOX_PRECISION * size, _PRECISION)
        lower, upper, direction, on_a, on_b = gap(piece_of(nodes[a]), piece, piece, guess, within, 0.0, tolerance)
        if lower > within:
            continue
        if size > 0:
            waiting = _descend(nodes, stack, waiting, a, b, direction, moved_back(pose, on_a), on_b)
        elif upper <= within:
            found = (upper if upper > _PRECISION else 0.0, on_a, on_b, a, b)
            within = upper - max(accuracy, 2 * _PRECISION)
    return found


def stays_apart(
    nodes: Nodes, stack: Matrix, still: int, other: int, start: Transform, end: Transform, by: float, finest: float
) -> bool:
    """Whether two surfaces provably stay further apart than `by`, if each point moves straight from start to end.

    It gives up, and says no, when it would have to open a box that is smaller than `finest`.
    """
    waiting = _start(nodes, stack, still, other, start)
    while waiting:
        waiting -= 1
        a, b, guess = _visit(stack, waiting)
        size = _size_to_split(nodes, a, b)
        piece = piece_of(nodes[b])
        tolerance = max(_BOX_PRECISION * _BOX_PRECISION * size, _PRECISION)
        found = gap(piece_of(nodes[a]), placed(piece, start), placed(piece, end), guess, by, by, tolerance)
        lower, _, direction, on_a, on_b = found
        if lower > by:
            continue
        if size <= finest:
            return False
        waiting = _descend(nodes, stack, waiting, a, b, direction, moved_back(start, on_a), on_b)
    return True


def _start(nodes: Nodes, stack: Matrix, still: int, other: int, pose: Transform) -> int:
    guess = subtract(load_point(nodes[still]["vectors"]), placed(piece_of(nodes[other]), pose)[1])
    _put(stack, 0, still, other, guess if dot(guess, guess) > _PRECISION else (0.0, 0.0, 1.0))
    return 1


def _visit(stack: Matrix, row: int) -> tuple[int, int, Point]:
    stack[_MOST_WAITING, 0] += 1
    return int(stack[row, 0]), int(stack[row, 1]), (float(stack[row, 2]), float(stack[row, 3]), float(stack[row, 4]))


def _put(stack: Matrix, row: int, a: int, b: int, direction: Point) -> None:
    stack[row, 0], stack[row, 1] = a, b
    stack[row, 2], stack[row, 3], stack[row, 4] = direction


def _size_to_split(nodes: Nodes, a: int, b: int) -> float:
    """The larger of the two nodes is opened next. Zero if neither has children."""
    return max(_size_if_box(nodes, a), _size_if_box(nodes, b))


def _size_if_box(nodes: Nodes, index: int) -> float:
    node = nodes[index]
    return float(node["size"]) if node["children"] else 0.0


def _descend(
    nodes: Nodes, stack: Matrix, waiting: int, a: int, b: int, direction: Point, on_a: Point, on_b: Point
) -> int:
    """Stack the children of the larger node. On top is the one nearest to the other's point, given in its own frame."""
    opens_a = _size_if_box(nodes, a) >= _size_if_box(nodes, b)
    parent, target = (nodes[a], on_b) if opens_a else (nodes[b], on_a)
    first, count = int(parent["first_child"]), int(parent["children"])
    best, least = 0, math.inf
    for child in range(count):
        offset = subtract(load_point(nodes[first + child]["vectors"]), target)
        if dot(offset, offset) < least:
            best, least = child, dot(offset, offset)
    for place in range(count):
        child = first + (best + 1 + place) % count
        _put(stack, waiting + place, child if opens_a else a, b if opens_a else child, direction)
    return waiting + count
