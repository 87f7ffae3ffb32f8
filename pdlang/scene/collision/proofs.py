"""Prove that a pair keeps its state over one interval of a motion: that it stays clear, or stays in contact."""

import math
from typing import TypeAlias

from pdlang.geometry.algebra import Array
from pdlang.geometry.pose import MM
from pdlang.kernels import Floats, Matrix, Record
from pdlang.scene.collision.containment import solid_distance
from pdlang.scene.collision.convex import Piece, depth_in, piece_of, placed
from pdlang.scene.collision.search import nearest, stays_apart
from pdlang.scene.collision.tables import LEEWAY, Frames, Nodes
from pdlang.scene.collision.transforms import UNMOVED, Point, Transform, load, moved, moved_back, seen_from
from pdlang.scene.collision.travel import in_world, motion_bounds

KEEPS, UNSURE, CHANGES = range(3)  # CHANGES is said only of an interval so short that its start is the moment

Corners: TypeAlias = tuple[Point, Point]  # the lowest and the highest of a box

# A body as some frame sees it: its first and last pose, its travel and slack, and a box around both of its places.
Motion: TypeAlias = tuple[Transform, Transform, float, float, Corners]

AT_REST: Motion = (UNMOVED, UNMOVED, 0.0, 0.0, (UNMOVED[3], UNMOVED[3]))

_FINEST_TRAVEL = 1e-8  # metres. So the time of an event hardly depends on how a motion is cut into calls.
_SHORTEST_PARTING = 1 * MM  # of travel; bodies that part for less than this may count as touching all along


def motion_of(
    nodes: Nodes,
    frames: Frames,
    before: Array,
    after: Array,
    changes: Floats,
    straying: Floats,
    body: Record,
    viewer: int,
) -> Motion:
    root = nodes[body["root"]]
    around, start, end = piece_of(root), in_world(body, before), in_world(body, after)
    ball = moved(start, around[1]), moved(end, around[1]), float(root["size"])
    travel, slack = motion_bounds(frames, before, after, changes, straying, body["frame"], viewer, ball)
    if viewer:
        start, end = seen_from(load(before[viewer]["pose"]), start), seen_from(load(after[viewer]["pose"]), end)
    first, last = placed(around, start), placed(around, end)
    x, y, z = _span(first, last, 0), _span(first, last, 1), _span(first, last, 2)
    return start, end, travel, slack, ((x[0], y[0], z[0]), (x[1], y[1], z[1]))


def is_far(corners: Corners, body: Record, distance: float) -> bool:
    """The broad phase: whether a box is further than this from the bounds of a body."""
    (low, high), bounds = corners, body["bounds"]
    x = max(low[0] - bounds[3], bounds[0] - high[0], 0.0)
    y = max(low[1] - bounds[4], bounds[1] - high[1], 0.0)
    z = max(low[2] - bounds[5], bounds[2] - high[2], 0.0)
    return math.sqrt(x * x + y * y + z * z) > distance


def stays_clear(nodes: Nodes, stack: Matrix, mover: Record, other: Record, motion: Motion, wanted: float) -> int:
    """`motion` is the mover's, in the frame of the other. They are to stay `wanted` apart."""
    start, end, travel, slack, _ = motion
    viewer = load(other["pose"])
    start, end = seen_from(viewer, start), seen_from(viewer, end)
    is_short = travel + slack <= LEEWAY
    # Once the slack is a tenth of the boxes, halving the interval gains more than opening them.
    finest = 0.0 if is_short else 10 * slack
    if stays_apart(nodes, stack, int(other["root"]), int(mover["root"]), start, end, wanted + slack, finest):
        return KEEPS
    if not is_short:
        return UNSURE
    # It is a contact already. Unless the bodies only graze, go on to find just when they pass the wanted distance.
    return UNSURE if travel > _FINEST_TRAVEL and ends_within(nodes, stack, mover, other, motion, wanted) else CHANGES


def ends_within(nodes: Nodes, stack: Matrix, mover: Record, other: Record, motion: Motion, distance: float) -> bool:
    end = last_pose(other, motion)
    return nearest(nodes, stack, int(other["root"]), int(mover["root"]), end, distance, distance)[0] <= distance


def last_pose(other: Record, motion: Motion) -> Transform:
    """Of the mover, as the other body sees it."""
    return seen_from(load(other["pose"]), motion[1])


def stays_touching(
    nodes: Nodes, seeds: Matrix, stack: Matrix, mover: Record, other: Record, motion: Motion, limit: float
) -> int:
    """They are to stay within `limit`. The proofs follow a point at which they touch in the end."""
    end, travel, slack = last_pose(other, motion), motion[2], motion[3]
    distance, on_other, on_mover, a, b = solid_distance(nodes, seeds, stack, other, mover, end, limit, limit)
    if distance > limit:
        return CHANGES if travel <= _FINEST_TRAVEL else UNSURE
    if travel <= _SHORTEST_PARTING:
        return KEEPS
    if a < 0:
        return UNSURE
    # A piece is convex, so a point that is in it at both ends is in it all along its chord.
    piece, start = piece_of(nodes[a]), seen_from(load(other["pose"]), motion[0])
    if min(depth_in(piece, on_mover), depth_in(piece, moved(start, moved_back(end, on_mover)))) >= slack - limit / 2:
        return KEEPS
    # No point of the mover is further than twice the travel from its last place.
    return KEEPS if depth_in(placed(piece_of(nodes[b]), end), on_other) >= 2 * travel else UNSURE


def _span(first: Piece, last: Piece, axis: int) -> tuple[float, float]:
    first_half = abs(first[2][axis]) + abs(first[3][axis]) + abs(first[4][axis])
    last_half = abs(last[2][axis]) + abs(last[3][axis]) + abs(last[4][axis])
    low = min(first[1][axis] - first_half, last[1][axis] - last_half)
    return low, max(first[1][axis] + first_half, last[1][axis] + last_half)
