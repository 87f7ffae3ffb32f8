"""Kernels that fit a spline to a path segment or a blend, and split its rows until they match the kinematics.

Each row interpolates at Chebyshev-Lobatto nodes, and its highest Chebyshev coefficient estimates its error (Trefethen,
Approximation Theory and Approximation Practice). The rows are fitted in order, so that each seeds the next.
"""

import math

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.geometry.scalars import copy_values
from pdlang.geometry.tolerances import RANGE_SLACK
from pdlang.kernels import Record
from pdlang.motion.path.primitives import half_turns
from pdlang.motion.path.records import AXIS_JUMPS, BY_POSE, OUT_OF_RANGE, OUT_OF_REACH, PLANNED
from pdlang.motion.path.sampling import sample_blend, sample_segment
from pdlang.motion.path.splines import (
    DEGREE,
    JOINTS,
    NODES,
    POSITION,
    SHARE,
    Polynomial,
    Rows,
    changes_at_nodes,
    extremes_of,
    smooth_seam,
    weighted_sum,
    with_room,
    write_row,
)
from pdlang.motion.path.weaving import LEAD_SHARE, next_edge_in_blend, next_edge_on, weaves
from pdlang.robots.ik.inverse import branch_of
from pdlang.robots.ik.model import NUMERICAL

LARGEST_JUMP = 3e-6  # in a row that cannot be split; rounding does this much at a stretched elbow

_RELATIVE_ERROR = 1e-6  # of a row's travel; keeps the speed continuous from one to the next
_ABSOLUTE_ERROR = 2e-10
# Beside a singularity the kinematics magnifies rounding, and no splitting removes that. So the absolute error may grow
# as a row narrows, up to this.
_MOST_ROUNDING = 3e-7
_NARROWEST = 1e-12
_NARROWEST_FOR_A_SEED = 1e-3  # in a wider row, a solver may have failed, or changed branch, for want of a nearer seed
_MOST_ROWS = 500  # of a spline; beside a singularity one needs about 150
_MORE_FOR_EACH_PART = 16  # a tool that weaves, or that turns many times, needs more
_MOST_WAITING = 128  # rows that have been split off, and wait for their turn

# What the values at the nodes add to the Chebyshev coefficients of orders 3, 5 and 6
_TO_CHEBYSHEV = np.linalg.inv(np.cos(np.outer(np.acos(2 * NODES - 1), np.arange(DEGREE + 1))))[[3, 5, 6], 1:].copy()


def fit(
    arm: Record,
    segments: Array,
    index: int,
    is_blend: bool,
    seed: Array,
    rows: Rows,
    count: int,
) -> tuple[Rows, int]:
    """Append the rows of a segment, or of the blend into it.

    Returns the table and its new count. The segment's `failure` says whether the arm can follow them.
    """
    segment = segments[index]
    previous = segments[segment["join"]["previous"]] if is_blend else segment
    parts = half_turns((previous["primitive"]["angle"] + segment["primitive"]["angle"]) / 2 + _carrier_turn(segment))
    samples, ends = np.empty((DEGREE + 1, rows.shape[1])), np.empty(_MOST_WAITING)
    copy_values(samples[0, JOINTS:], seed, len(seed))
    first_row, branch, first_node, most_rows = count, 0 if is_blend else branch_of(arm, seed), 0, _MOST_ROWS
    start = LEAD_SHARE if segment["leads_in"] and not is_blend else 0.0
    end = 1 - LEAD_SHARE if segment["leads_out"] and not is_blend else 1.0
    # Where the tool's path results from the joints, it has their errors, and its limits must see the same corrections.
    first_smoothed = JOINTS if segment["request"]["way"] == BY_POSE == previous["request"]["way"] else POSITION
    segment["failure"] = PLANNED
    while start < end:
        waiting, ends[0], most_rows = 1, (math.floor(start * parts) + 1) / parts, most_rows + _MORE_FOR_EACH_PART
        if weaves(previous) or weaves(segment):
            ends[0] = min(
                ends[0], next_edge_in_blend(previous, segment, start) if is_blend else next_edge_on(segment, start)
            )
        ends[0] = end if ends[0] > end - LEAD_SHARE / 2 else ends[0]
        first_width = ends[0] - start
        while waiting:
            width, splits = ends[waiting - 1] - start, 1
            for node in range(first_node, DEGREE + 1):
                share = start + width * NODES[node]
                _seed_node(arm, samples, node)
                if is_blend:
                    is_reached = sample_blend(arm, previous, segment, rows, share, samples[node])
                else:
                    is_reached = sample_segment(arm, segment, rows, share, branch, samples[node])
                if not is_reached:
                    if width < _NARROWEST_FOR_A_SEED or node == 0:
                        segment["failure"], segment["failed_share"] = OUT_OF_REACH, share
                        return rows, count
                    splits = 4
                    break
            first_node = 1
            if splits == 1:
                excess, travel, axis = _fitting_error(
                    samples, min(_ABSOLUTE_ERROR * first_width / width, _MOST_ROUNDING)
                )
                is_crowded = count - first_row + waiting > most_rows
                if excess > 1 and (is_crowded or (width < _NARROWEST and travel > LARGEST_JUMP)):
                    segment["failure"], segment["failed_share"], segment["culprit"] = AXIS_JUMPS, start, axis
                    return rows, count
                splits = _splits_for(excess) if width >= _NARROWEST else 1
            if splits > 1:
                for split in range(splits - 1, 0, -1):
                    ends[waiting], waiting = start + width * split / splits, waiting + 1
                continue
            rows = with_room(rows, count, 1)
            write_row(rows, count, start, width, samples)
            if count > first_row:
                smooth_seam(rows, count, width / rows[count - 1, SHARE, 1], first_smoothed)
            copy_values(samples[0], samples[DEGREE], rows.shape[1])
            count, start, waiting = count + 1, ends[waiting - 1], waiting - 1
    check_ranges(arm, segment, rows, first_row, count)
    return rows, count


def check_ranges(arm: Record, segment: Record, rows: Rows, first_row: int, end_row: int) -> None:
    """Note in the segment the first range that these rows leave, with its worst value."""
    for row in range(first_row, end_row):
        for limit in range(arm["ranges"]):
            c = _weighted_polynomial(arm, limit, rows, row)
            low, high = arm["low"][limit] - RANGE_SLACK, arm["high"][limit] + RANGE_SLACK
            swing = abs(c[1]) + abs(c[2]) + abs(c[3]) + abs(c[4]) + abs(c[5]) + abs(c[6])
            if low <= c[0] - swing and c[0] + swing <= high:
                continue
            for value in extremes_of(c):
                is_worse = segment["culprit"] == limit and abs(value) > abs(segment["worst_value"])
                if not low <= value <= high and (segment["failure"] == PLANNED or is_worse):
                    segment["failure"], segment["culprit"], segment["worst_value"] = OUT_OF_RANGE, limit, value


def _carrier_turn(segment: Record) -> float:
    """How far the frame of the poses may turn in the world. A few rows of a carrying arm make a radian."""
    style, angle = segment["style"], (segment["carrier_rows"][1] - segment["carrier_rows"][0]) / 4
    for link in range(style["carrier_links"]):
        axis = style["carrier_axes"][link]
        if axis >= 0 and not style["carrier_slides"][link]:
            angle += abs(segment["end"][axis] - segment["start"][axis])
    return float(angle)


def _seed_node(arm: Record, samples: Array, node: int) -> None:
    """With the joints of the node before. Newton's method gets them carried on in a straight line."""
    if node == 0:
        return
    onward, earlier = 0.0, max(node - 2, 0)
    if arm["family"] == NUMERICAL and node > 1:
        onward = (NODES[node] - NODES[node - 1]) / (NODES[node - 1] - NODES[earlier])
    for channel in range(JOINTS, samples.shape[1]):
        last = samples[node - 1, channel]
        samples[node, channel] = last + onward * (last - samples[earlier, channel])


def _fitting_error(samples: Array, absolute_error: float) -> tuple[float, float, int]:
    """The error over what is allowed, the longest travel of an axis, and that axis.

    The error is the last Chebyshev coefficient, of order 6, or the next one if that would be larger. An axis that
    swings round in the middle of a row is an odd function there, and has no even coefficients. So the one of order 7 is
    extrapolated from those of orders 3 and 5.
    """
    third = fifth = sixth = longest = 0.0
    busiest = 0
    for channel in range(JOINTS, samples.shape[1]):
        changes = changes_at_nodes(samples, channel)
        third = max(third, abs(weighted_sum(_TO_CHEBYSHEV, 0, changes)))
        fifth = max(fifth, abs(weighted_sum(_TO_CHEBYSHEV, 1, changes)))
        sixth = max(sixth, abs(weighted_sum(_TO_CHEBYSHEV, 2, changes)))
        for change in changes:
            if abs(change) > longest:
                longest, busiest = abs(change), channel - JOINTS
    error = max(sixth, fifth * min(fifth / max(third, _ABSOLUTE_ERROR), 1.0))
    return error / (_RELATIVE_ERROR * longest + absolute_error), longest, busiest


def _splits_for(excess: float) -> int:
    """The error falls with the width to the power of DEGREE. Powers of two keep the middle of a blend on an edge."""
    splits, gain = 1, 1.0
    while excess > gain and splits < 8:
        splits, gain = 2 * splits, gain * (1 << DEGREE)
    return splits


def _weighted_polynomial(arm: Record, limit: int, rows: Rows, row: int) -> Polynomial:
    a = b = c = d = e = f = g = 0.0
    for axis in range(arm["weighted_axes"][limit, 0], arm["weighted_axes"][limit, 1]):
        weight, own = arm["weights"][limit, axis], rows[row, JOINTS + axis]
        a, b, c, d = a + weight * own[0], b + weight * own[1], c + weight * own[2], d + weight * own[3]
        e, f, g = e + weight * own[4], f + weight * own[5], g + weight * own[6]
    return a, b, c, d, e, f, g
