"""The continuous check: conservative advancement through a motion, up to the first contact or parting.

Time advances only over an interval on which every pair is proved to keep its state. The proof takes the convex hull of
each piece at the two ends of the interval, and adds the slack of `travel.py`. The pairs for which it fails try the
first half of the interval, and then the second. So a far pair crosses a whole move in one step, a tool that slides just
above a table takes steps of centimetres, and the steps shrink to nothing only at an event.

An instant is given as a number of rows of the coordinates, and may lie between two.
"""

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.kernels import Floats, Matrix, Record
from pdlang.scene.collision.clearance import DISTANCE, measure, to_be_proved
from pdlang.scene.collision.containment import solid_distance
from pdlang.scene.collision.proofs import (
    AT_REST,
    CHANGES,
    UNSURE,
    ends_within,
    is_far,
    last_pose,
    motion_of,
    stays_clear,
    stays_touching,
)
from pdlang.scene.collision.search import new_stack, visits
from pdlang.scene.collision.tables import (
    CONTACT,
    KERNELS,
    LEEWAY,
    NO_PAIR,
    PARTED,
    PLACED,
    STALE,
    TOUCHING,
    UNMEASURED,
    Bodies,
    Frames,
    Nodes,
    Pairs,
    States,
)
from pdlang.scene.collision.travel import interpolate, measure_straying, place_frames, relative_pose

GAVE_UP = -2

_MOST_HALVINGS = 64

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
    any_will_do: bool,
    most_visits: float,
) -> tuple[int, float]:
    """The first pair whose state is no longer true, or NO_PAIR, and the instant that was reached.

    `least` is lowered to the least clearance on the way. If a pair is returned, that may be from a later instant.
    With `any_will_do`, the contact that is returned need not be the first. After `most_visits`, it returns GAVE_UP.
    """
    stack, columns, room = new_stack(), rows.shape[1], _MOST_HALVINGS + 2
    # Row 0 is for the present instant, and the others for the ends of the intervals that wait, the latest first.
    values, poses = np.empty((room, columns)), np.empty((room, len(frames)), PLACED)
    changes, straying = np.empty(columns), np.empty(columns)
    interpolate(rows, 0.0, values[0])
    place_frames(frames, values[0], poses[0])
    changed = _refresh(nodes, seeds, stack, bodies, pairs, states, poses[0], margin, least)
    if changed != NO_PAIR or len(rows) == 1:
        return changed, 0.0

    intervals, listed = np.empty(room, _INTERVAL), np.empty(room * len(pairs), np.int32)
    for index in range(len(pairs)):
        listed[index] = index
    now, top, is_new = 0.0, 1, True
    _set(intervals[top], len(rows) - 1.0, 0, len(pairs))
    while top:
        if visits(stack) > most_visits:
            return GAVE_UP, now
        end, first, stop = float(intervals[top]["end"]), int(intervals[top]["first"]), int(intervals[top]["stop"])
        if is_new:
            interpolate(rows, end, values[top])
            place_frames(frames, values[top], poses[top])
        for column in range(columns):
            changes[column] = values[top, column] - values[0, column]
        measure_straying(rows, now, end, values[0], changes, straying)
        before, after, unsure = poses[0], poses[top], stop
        can_halve = now < (now + end) / 2 < end and top <= _MOST_HALVINGS and stop <= _MOST_HALVINGS * len(pairs)
        known, motion = (-1, -1), AT_REST
        for place in range(first, stop):
            index = int(listed[place])
            pair = pairs[index]
            mover, other = bodies[pair["mover"]], bodies[pair["other"]]
            if known != (pair["mover"], other["frame"]):
                known = (pair["mover"], other["frame"])
                motion = motion_of(nodes, frames, before, after, changes, straying, mover, other["frame"])
            _, _, travel, slack, corners = motion
            if travel == 0:
                continue
            if states[_cell_of(pair)] & TOUCHING:
                verdict = stays_touching(nodes, seeds, stack, mover, other, motion, margin + PARTED)
            else:
                wanted = margin + CONTACT - LEEWAY
                if pair["is_measured"] and travel + slack > LEEWAY:
                    wanted = max(wanted, to_be_proved(least))
                if is_far(corners, other, wanted + slack):
                    continue
                verdict = stays_clear(nodes, stack, mover, other, motion, wanted)
                if verdict == UNSURE and any_will_do and ends_within(nodes, stack, mover, other, motion, wanted):
                    return index, end
                if verdict == UNSURE and pair["is_measured"]:
                    # The end of a long interval gives a rough clearance early, which spares most pairs a closer look.
                    measure(nodes, stack, mover, other, last_pose(other, motion), slack / 4, least, end, index)
            if verdict == CHANGES or (verdict == UNSURE and not can_halve):
                return index, now
            if verdict == UNSURE:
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


def _cell_of(pair: Record) -> tuple[int, int]:
    return min(pair["mover"], pair["other"]), max(pair["mover"], pair["other"])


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
    """Look at the stale pairs as they stand, up to the first whose state is wrong.

    They are all measured roughly before any is measured well, since that is costly and only the nearest needs it.
    """
    for index in range(len(pairs)):
        pair = pairs[index]
        state = states[_cell_of(pair)]
        if not state & STALE:
            continue
        mover, other, was_touching = bodies[pair["mover"]], bodies[pair["other"]], state & TOUCHING != 0
        pose, limit = relative_pose(other, mover, poses), margin + (PARTED if was_touching else CONTACT)
        if (solid_distance(nodes, seeds, stack, other, mover, pose, limit, limit)[0] <= limit) != was_touching:
            return index
        states[_cell_of(pair)] = TOUCHING if was_touching else 0
        if pair["is_measured"] and not was_touching and least[DISTANCE] > 0:
            measure(nodes, stack, mover, other, pose, min(least[DISTANCE] / 8, 1.0), least, 0.0, index)
            states[_cell_of(pair)] = UNMEASURED
    for index in range(len(pairs)):
        pair = pairs[index]
        if states[_cell_of(pair)] == UNMEASURED:
            mover, other = bodies[pair["mover"]], bodies[pair["other"]]
            measure(nodes, stack, mover, other, relative_pose(other, mover, poses), 0.0, least, 0.0, index)
            states[_cell_of(pair)] = 0
    return NO_PAIR
