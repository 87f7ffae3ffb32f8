"""The distance between two convex pieces, of which one may move, by GJK.

Gilbert, Johnson and Keerthi's method needs only the point of each piece that lies furthest in a direction. A piece
that moves stands for the convex hull of its two places. Every step gives a true lower bound, so stopping early or
converging badly can only make the pieces seem nearer than they are.
"""

import math
from typing import TypeAlias

from pdlang.geometry.algebra import add, dot, scale, subtract
from pdlang.kernels import Record
from pdlang.scene.collision.simplex import extended
from pdlang.scene.collision.tables import BOX, CYLINDER, FACE, SPHERE
from pdlang.scene.collision.transforms import Point, Transform, length, load, moved, turned

Piece: TypeAlias = tuple[int, Point, Point, Point, Point]  # the kind of a node, and its vectors

# A lower and an upper bound on the distance, the direction from the second piece to the first that gave the lower
# bound, and the points of the two that gave the upper.
Gap: TypeAlias = tuple[float, float, Point, Point, Point]

_MOST_STEPS = 64


def piece_of(node: Record) -> Piece:
    centre, u, v, w = load(node["vectors"])
    return int(node["kind"]), centre, u, v, w


def placed(piece: Piece, pose: Transform) -> Piece:
    kind, centre, u, v, w = piece
    if kind >= FACE:
        return kind, moved(pose, centre), moved(pose, u), moved(pose, v), moved(pose, w)
    return kind, moved(pose, centre), turned(pose, u), turned(pose, v), turned(pose, w)


def gap(still: Piece, start: Piece, end: Piece, guess: Point, enough: float, too_near: float, tolerance: float) -> Gap:
    """Between `still` and a piece that moves from `start` to `end`. `guess` is a direction that may part them.

    It returns once the lower bound is above `enough`, the upper one is down to `too_near`, or they are within
    `tolerance` of each other.
    """
    still_radius, moving_radius = _radius(still), _radius(start)
    radii = still_radius + moving_radius
    lower, upper, best_direction = -math.inf, math.inf, guess
    direction, size = guess, length(guess)
    nothing = ((0.0, 0.0, 0.0), (0.0, 0.0, 0.0))
    simplex = (nothing, 0, nothing, nothing, nothing)
    for _ in range(_MOST_STEPS):
        on_still = _furthest(still, (-direction[0], -direction[1], -direction[2]))
        on_start, on_end = _furthest(start, direction), _furthest(end, direction)
        difference = subtract(on_still, on_start if dot(subtract(on_start, on_end), direction) >= 0 else on_end)
        apart = dot(difference, direction) / size - radii
        if apart > lower:
            lower, best_direction = apart, direction
        if lower > enough or upper - lower <= tolerance:
            break
        grown = extended(simplex, (difference, on_still))
        direction = grown[0][0]
        size = length(direction)
        if size - radii >= upper:  # rounding leaves no further progress
            break
        simplex, upper = grown, size - radii
        if upper <= too_near or upper <= tolerance:
            break
    between, on_still = simplex[0]
    # A sphere has so far been its centre. Overlapping ones meet on the line between the centres.
    reach = max(upper + radii, radii)
    if radii > 0:
        on_moving = subtract(on_still, scale(between, 1 - moving_radius / reach))
        return lower, upper, best_direction, subtract(on_still, scale(between, still_radius / reach)), on_moving
    return lower, upper, best_direction, on_still, subtract(on_still, between)


def depth_in(piece: Piece, point: Point) -> float:
    """How far a point lies inside a piece. Outside, or for a triangle, it is negative by over half the distance."""
    kind, centre, u, v, w = piece
    offset = subtract(point, centre)
    if kind == BOX:
        return min(_depth_along(u, offset), _depth_along(v, offset), _depth_along(w, offset))
    if kind == SPHERE:
        return length(u) - length(offset)
    if kind == CYLINDER and length(u) > 0:
        across = length((dot(offset, u), dot(offset, v), 0.0)) / length(u)
        return min(length(u) - across, _depth_along(w, offset))
    return -math.inf


def _depth_along(half_axis: Point, offset: Point) -> float:
    half = length(half_axis)
    return half - abs(dot(offset, half_axis)) / half if half > 0 else -math.inf


def _radius(piece: Piece) -> float:
    return length(piece[2]) if piece[0] == SPHERE else 0.0


def _furthest(piece: Piece, direction: Point) -> Point:
    """The support point. A sphere counts as its centre, and its radius is taken off the distance."""
    kind, centre, u, v, w = piece
    x, y, z = direction
    along_u = u[0] * x + u[1] * y + u[2] * z
    along_v = v[0] * x + v[1] * y + v[2] * z
    along_w = w[0] * x + w[1] * y + w[2] * z
    if kind >= FACE:
        return u if along_u >= along_v and along_u >= along_w else v if along_v >= along_w else w
    if kind == SPHERE:
        return centre
    if kind == BOX:
        a, b = 1.0 if along_u >= 0 else -1.0, 1.0 if along_v >= 0 else -1.0
    else:
        across = math.sqrt(along_u * along_u + along_v * along_v)
        a, b = (along_u / across, along_v / across) if across > 0 else (0.0, 0.0)
    c = 1.0 if along_w >= 0 else -1.0
    return add(centre, (a * u[0] + b * v[0] + c * w[0], a * u[1] + b * v[1] + c * w[1], a * u[2] + b * v[2] + c * w[2]))
