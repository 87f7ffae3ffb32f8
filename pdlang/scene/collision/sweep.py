"""The continuous check: conservative advancement through a motion, up to the first contact or parting.

Time advances only over an interval on which every pair is proved clear. The proof takes the convex hull of each piece
at the two ends of the interval, and adds the slack of `travel.py`. The pairs for which it fails try the first half of
the interval, and then the second. So a far pair crosses a whole move in one step, a tool that slides just above a table
takes steps of centimetres, and the steps shrink to nothing only at a contact.

An instant is given as a number of rows of the coordinates, and may lie between two.
"""

import math
from typing import TypeAlias

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.geometry.pose import MM
from pdlang.kernels import Floats, Matrix, Record
from pdlang.scene.collision.containment import solid_distance
from pdlang.scene.collision.convex import Piece, depth_in, piece_of, placed
from pdlang.scene.collision.search import nearest, new_stack, stays_apart
from pdlang.scene.collision.tables import (
    CONTACT,
    KERNELS,
    LEEWAY,
    PARTED,
    PLACED,
    STALE,
    TOUCHING,
    Bodies,
    Frames,
    Nodes,
    Pairs,
    States,
)
from pdlang.scene.collision.transforms import UNMOVED, Point, Transform, load, moved, seen_from
from pdlang.scene.collision.travel import (
    in_world,
    interpolate,
    measure_straying,
    motion_bounds,
    place_frames,
    relative_pose,
)

NO_PAIR = -1
DISTANCE, INSTANT, PAIR_INDEX = range(3)  # what the array of the least clearance holds

_CLEARANCE_TOLERANCE = 1 * MM
_SHORTEST_PARTING = 1 * MM  # of travel; bodies that part for less than this may count as touching all along
_FINEST_TRAVEL = 1e-8  # metres. So the time of an event hardly depends on how a motion is cut into calls.
_MOST_HALVINGS = 64
_CLEAR, _UNSURE, _CHANGES = range(3)  # what is known of a pair on an interval

# A body's motion as a frame sees it: its first and last pose, its travel and slack, and the corners of a box around
# both of its places.
_Motion: TypeAlias = tuple[Transform, Transform, float, float, Point, Point]

# An interval that has yet to be crossed: its end, and where the list of its pairs starts and stops.
_INTERVAL = np.dtype([("end", np.float64), ("first", np.int64), ("stop", np.int64)])


@KERNELS.entry
def sweep(
    nodes: Nodes,
    seeds: Matrix,
    frames: Frames,
    bodies: Bodies,
    pairs: Pairs,
    states: States,
    rows: Matrix,
    margin: float,
    least: Floats,
) -> tuple[int, float]:
    """The first pair whose state is no longer true, or NO_PAIR, and the instant that was reached.

    `least` is lowered to the least clearance on the way, unless its distance is zero. If a pair is returned, that may
    have been found at a later instant.
    """
    stack, columns = new_stack(), rows.shape[1]
    # Row 0 is for the present instant, and the others for the ends of the intervals that wait, the latest first.
    values, poses = np.empty((_MOST_HALVINGS + 2, columns)), np.empty((_MOST_HALVINGS + 2, len(frames)), PLACED)
    changes, straying = np.empty(columns), np.empty(columns)
    interpolate(rows, 0.0, values[0])
    place_frames(frames, values[0], poses[0])
    changed = _refresh(nodes, seeds, stack, bodies, pairs, states, poses[0], margin, least)
    if changed != NO_PAIR or len(rows) == 1:
        return changed, 0.0

    listed = np.empty((_MOST_HALVINGS + 2) * len(pairs), np.int32)
    for index in range(len(pairs)):
        listed[index] = index
    intervals = np.empty(_MOST_HALVINGS + 2, _INTERVAL)
    now, top, is_new = 0.0, 1, True
    _set(intervals[top], len(rows) - 1.0, 0, len(pairs))
    while top:
        end, first, stop = float(intervals[top]["end"]), int(intervals[top]["first"]), int(intervals[top]["stop"])
        if is_new:
            interpolate(rows, end, values[top])
            place_frames(frames, values[top], poses[top])
        for column in range(columns):
            changes[column] = values[top, column] - values[0, column]
        measure_straying(rows, now, end, values[0], changes, straying)
        before, after, unsure = poses[0], poses[top], stop
        is_last_try = (
            stop > (_MOST_HALVINGS - 1) * len(pairs) or top > _MOST_HALVINGS or not now < (now + end) / 2 < end
        )
        known, motion = (-1, -1), (UNMOVED, UNMOVED, 0.0, 0.0, UNMOVED[3], UNMOVED[3])
        for place in range(first, stop):
            index = int(listed[place])
            pair = pairs[index]
            mover, other = bodies[pair["mover"]], bodies[pair["other"]]
            if known != (pair["mover"], other["frame"]):
                known = (pair["mover"], other["frame"])
                motion = _motion_of(nodes, frames, before, after, changes, straying, mover, other["frame"])
            if motion[2] == 0:
                continue
            if states[min(pair["mover"], pair["other"]), max(pair["mover"], pair["other"])] & TOUCHING:
                verdict = _stays_touching(nodes, seeds, stack, mover, other, motion, margin)
            else:
                wanted = margin + CONTACT - LEEWAY
                if pair["is_measured"] and motion[2] + motion[3] > LEEWAY:
                    wanted = max(wanted, least[DISTANCE] - _tolerance(least[DISTANCE]))
                if _box_gap(motion[4], motion[5], other) > wanted + motion[3]:
                    continue
                verdict = _stays_clear(nodes, stack, mover, other, motion, wanted)
                if verdict == _UNSURE and pair["is_measured"]:
                    _measure(nodes, stack, mover, other, motion, least, end, index)
            if verdict == _CHANGES or (verdict == _UNSURE and is_last_try):
                return index, now
            if verdict == _UNSURE:
                listed[unsure] = index
                unsure += 1
        is_new = unsure > stop
        if is_new:
            _set(intervals[top], end, stop, unsure)
            top += 1
            _set(intervals[top], _middle(now, end), stop, unsure)
        else:
            now = end
            for column in range(columns):
                values[0, column] = values[top, column]
            for frame in range(len(frames)):
                poses[0, frame] = poses[top, frame]
            top -= 1
    return NO_PAIR, now


def _set(interval: Record, end: float, first: int, stop: int) -> None:
    interval["end"], interval["first"], interval["stop"] = end, first, stop


def _middle(start: float, end: float) -> float:
    """A whole row, if there is one near the middle. Between two rows nothing strays."""
    middle = (start + end) / 2
    return float(int(middle + 0.5)) if end - start >= 2 else middle


def _tolerance(clearance: float) -> float:
    """A small clearance is found more precisely than a large one."""
    return min(max(clearance / 10, 2.5 * LEEWAY), _CLEARANCE_TOLERANCE)


def _refresh(
    nodes: Nodes,
    seeds: Matrix,
    stack: Matrix,
    bodies: Bodies,
    pairs: Pairs,
    states: States,
    poses: Array,
    margin: float,
    least: Floats,
) -> int:
    """Look at the stale pairs as they stand, up to the first whose state is wrong."""
    for index in range(len(pairs)):
        pair = pairs[index]
        low, high = min(pair["mover"], pair["other"]), max(pair["mover"], pair["other"])
        if not states[low, high] & STALE:
            continue
        was_touching = states[low, high] & TOUCHING != 0
        mover, other = bodies[pair["mover"]], bodies[pair["other"]]
        pose, limit = relative_pose(other, mover, poses), margin + (PARTED if was_touching else CONTACT)
        if (solid_distance(nodes, seeds, stack, other, mover, pose, limit, limit)[0] <= limit) != was_touching:
            return index
        states[low, high] = TOUCHING if was_touching else 0
        if pair["is_measured"] and not was_touching:
            _lower_least(nodes, stack, mover, other, pose, 0.0, least, 0.0, index)
    return NO_PAIR


def _motion_of(
    nodes: Nodes,
    frames: Frames,
    before: Array,
    after: Array,
    changes: Floats,
    straying: Floats,
    body: Record,
    viewer: int,
) -> _Motion:
    root = nodes[body["root"]]
    around, start, end = piece_of(root), in_world(body, before), in_world(body, after)
    ball = moved(start, around[1]), moved(end, around[1]), float(root["size"])
    travel, slack = motion_bounds(frames, before, after, changes, straying, body["frame"], viewer, ball)
    if viewer:
        start, end = seen_from(load(before[viewer]["pose"]), start), seen_from(load(after[viewer]["pose"]), end)
    first, last = placed(around, start), placed(around, end)
    low_x, high_x = _span(first, last, 0)
    low_y, high_y = _span(first, last, 1)
    low_z, high_z = _span(first, last, 2)
    return start, end, travel, slack, (low_x, low_y, low_z), (high_x, high_y, high_z)


def _span(first: Piece, last: Piece, axis: int) -> tuple[float, float]:
    first_half = abs(first[2][axis]) + abs(first[3][axis]) + abs(first[4][axis])
    last_half = abs(last[2][axis]) + abs(last[3][axis]) + abs(last[4][axis])
    low = min(first[1][axis] - first_half, last[1][axis] - last_half)
    return low, max(first[1][axis] + first_half, last[1][axis] + last_half)


def _box_gap(low: Point, high: Point, body: Record) -> float:
    bounds = body["bounds"]
    x = max(low[0] - bounds[3], bounds[0] - high[0], 0.0)
    y = max(low[1] - bounds[4], bounds[1] - high[1], 0.0)
    z = max(low[2] - bounds[5], bounds[2] - high[2], 0.0)
    return math.sqrt(x * x + y * y + z * z)


def _stays_clear(nodes: Nodes, stack: Matrix, mover: Record, other: Record, motion: _Motion, wanted: float) -> int:
    start, end, travel, slack, _, _ = motion
    viewer, still, moving = load(other["pose"]), int(other["root"]), int(mover["root"])
    start, end = seen_from(viewer, start), seen_from(viewer, end)
    # Once the slack is larger than the boxes, halving the interval gains more than opening them.
    if stays_apart(nodes, stack, still, moving, start, end, wanted + slack, slack):
        return _CLEAR
    if travel + slack > LEEWAY:
        return _UNSURE
    # It is a contact already. Unless the bodies only graze, go on to find just when they pass the wanted distance.
    passes = nearest(nodes, stack, still, moving, end, wanted, wanted)[0] <= wanted
    return _UNSURE if passes and travel > _FINEST_TRAVEL else _CHANGES


def _stays_touching(
    nodes: Nodes, seeds: Matrix, stack: Matrix, mover: Record, other: Record, motion: _Motion, margin: float
) -> int:
    """A common point that lies deep in either body is still common after a travel that is less than its depth."""
    end, travel, limit = seen_from(load(other["pose"]), motion[1]), motion[2], margin + PARTED
    distance, on_other, on_mover, a, b = solid_distance(nodes, seeds, stack, other, mover, end, limit, limit)
    if distance > limit:
        return _CHANGES if travel <= _FINEST_TRAVEL else _UNSURE
    depth = 0.0
    if a >= 0:
        depth = max(depth_in(piece_of(nodes[a]), on_other), depth_in(placed(piece_of(nodes[b]), end), on_mover))
    return _CLEAR if travel <= max(depth / 2, _SHORTEST_PARTING) else _UNSURE


def _measure(
    nodes: Nodes, stack: Matrix, mover: Record, other: Record, motion: _Motion, least: Floats, end: float, index: int
) -> None:
    """The end of a long interval gives a rough clearance early, which then spares most pairs a closer look."""
    _lower_least(nodes, stack, mover, other, seen_from(load(other["pose"]), motion[1]), motion[3], least, end, index)


def _lower_least(
    nodes: Nodes,
    stack: Matrix,
    mover: Record,
    other: Record,
    pose: Transform,
    slack: float,
    least: Floats,
    instant: float,
    index: int,
) -> None:
    best = float(least[DISTANCE])
    accuracy = max(_tolerance(best) / 4, slack)
    distance = nearest(nodes, stack, int(other["root"]), int(mover["root"]), pose, best - accuracy, accuracy)[0]
    if distance < best:
        least[DISTANCE], least[INSTANT], least[PAIR_INDEX] = distance, instant, index
