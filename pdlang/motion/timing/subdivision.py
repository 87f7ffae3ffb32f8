"""Kernels that divide a blended path into grid intervals, each so short that the limits hardly change across it."""

import math

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.geometry.tolerances import TINY
from pdlang.kernels import Record
from pdlang.motion.axis_group import Limits
from pdlang.motion.path.records import Segments
from pdlang.motion.path.splines import DEGREE, JOINTS, NODES, SHARE, STOPS, Rows, derivative_of, polynomial_of, value_of
from pdlang.motion.timing.records import INTERVAL, SLIVER, Grid
from pdlang.robots.ik.model import KERNELS

_CHANGE_PER_INTERVAL = 0.02  # of the joints' direction and rate along the path
_INTERVALS_AT_FULL_LOAD = 8  # where curvature takes all of an axis's acceleration,
_SHORTEST_WORTH_S = 0.004  # unless they would be over as soon as this
_MISSED_LOAD = 0.005  # the share of an axis's acceleration by which a ripple may rise between the samples of a row
_INTERVALS_OF_A_STEP = 16  # at least; the curvature of such a row rises and falls within it
_MOST_INTERVALS = 32  # of one row


@KERNELS.entry
def subdivide(limits: Limits, segments: Segments, rows: Rows) -> Grid:
    """The intervals, in the order in which the arm passes them, with their places but not yet their limits."""
    counts, slopes, total = np.zeros(len(rows), np.int64), np.empty(DEGREE + 1), 0
    for index in range(1, len(segments)):
        for row in _rows_of(segments[index]):
            counts[row] = _count(limits[0], segments, index, rows, row, slopes)
            total += counts[row]
    grid, total = np.zeros(total, INTERVAL), 0
    for index in range(1, len(segments)):
        segment = segments[index]
        for row in _rows_of(segment):
            start, width = _part_used(segment, rows, row)
            for part in range(counts[row]):
                interval, step = grid[total + part], width / counts[row]
                interval["segment"], interval["in_blend"] = index, row >= segment["end_row"]
                interval["line"], interval["length"] = segment["request"]["line"], 1.0
                interval["start"], interval["width"], interval["row"] = start + part * step, step, row
                interval["row_width"] = step / rows[row, SHARE, 1]
                interval["row_start"] = (start - rows[row, SHARE, 0] + part * step) / rows[row, SHARE, 1]
            total += counts[row]
    return grid


def is_leaving(interval: Record) -> bool:
    """In the first half of a blend, which keeps the settings of the segment that it leaves."""
    return bool(interval["in_blend"] and interval["start"] + interval["width"] / 2 < 0.5)


def link_intervals(segments: Array, rows: Rows, grid: Array) -> None:
    """Give the intervals their path coordinates, counted from the first corner, and relate their rates of progress.

    The first entry ratio is as if the interval before it had an exit rate of 1.
    """
    exit_rate = 1.0
    for index in range(len(grid)):
        interval = grid[index]
        segment, width = segments[interval["segment"]], interval["width"]
        join, entry_rate = segment["join"], width
        is_first = index == 0 or not _in_same_spline(grid[index - 1], interval)
        is_last = index + 1 == len(grid) or not _in_same_spline(grid[index + 1], interval)
        if interval["in_blend"]:
            # A blend meets a segment with a slope of twice its size there; see `fade`. Its halves take over the path
            # coordinates of the parts that they replace.
            entry_rate *= 2 * join["before"] if is_first else 1.0
            interval["exit_rate"] = width * (2 * join["after"] if is_last else 1.0)
            from_corner = (2 * interval["start"] - 1) * (join["before"] if is_leaving(interval) else join["after"])
        else:
            entry_rate *= segment["primitive"]["stretch"] if is_first and not join["before"] else 1.0
            is_first_of_row = index == 0 or grid[index - 1]["row"] != interval["row"]
            entry_rate *= 0.0 if is_first_of_row and rows[interval["row"], SHARE, STOPS] else 1.0
            interval["exit_rate"], from_corner = width, interval["start"]
        interval["entry_ratio"] = (exit_rate / entry_rate) * (exit_rate / entry_rate) if entry_rate else 0.0
        interval["start_coordinate"], interval["end_coordinate"] = (
            segment["number"] - 1 + from_corner,
            segment["number"],
        )
        if index:
            grid[index - 1]["end_coordinate"] = interval["start_coordinate"]
        exit_rate = interval["exit_rate"]


def _in_same_spline(interval: Record, other: Record) -> bool:
    return bool(interval["segment"] == other["segment"] and interval["in_blend"] == other["in_blend"])


def _rows_of(segment: Record) -> Array:
    """Those of the blend into a segment, and then its own. In the table the blends come after all segments."""
    in_blend = segment["join"]["end_row"] - segment["join"]["first_row"]
    rows = np.empty(in_blend + segment["end_row"] - segment["first_row"], np.int64)
    for place in range(len(rows)):
        rows[place] = (
            segment["join"]["first_row"] + place if place < in_blend else segment["first_row"] + place - in_blend
        )
    return rows


def _part_used(segment: Record, rows: Rows, row: int) -> tuple[float, float]:
    """The start and the width of what the blends leave of a row."""
    start, width = float(rows[row, SHARE, 0]), float(rows[row, SHARE, 1])
    if row >= segment["end_row"]:
        return start, width
    left = max(start, segment["join"]["after"])
    return left, min(start + width, segment["exit_share"]) - left


def _count(limits: Record, segments: Array, index: int, rows: Rows, row: int, slopes: Array) -> int:
    segment, row_width = segments[index], rows[row, SHARE, 1]
    in_blend, width = row >= segment["end_row"], _part_used(segment, rows, row)[1]
    if width <= min(SLIVER, row_width / 2):
        return 0
    # Slopes and curvature are those of the axis that uses most of its acceleration.
    curvature = ripple = row_s = 0.0
    slopes.fill(TINY)
    for axis in range(limits["axes"]):
        slope, unit = derivative_of(polynomial_of(rows, row, JOINTS + axis)), 1 / float(limits["accelerations"][axis])
        bend, row_s = derivative_of(slope), max(row_s, abs(value_of(slope, 0.5)) / limits["speeds"][axis])
        fourth = derivative_of(derivative_of(bend))
        ripple = max(ripple, max(abs(fourth[0]), abs(value_of(fourth, 0.5)), abs(value_of(fourth, 1.0))) * unit)
        for node in range(DEGREE + 1):
            slopes[node] = max(slopes[node], abs(value_of(slope, float(NODES[node]))) * unit)
            curvature = max(curvature, abs(value_of(bend, float(NODES[node]))) * unit)
    whole_s, join = segment["nominal_time_s"], segment["join"]
    if in_blend:
        whole_s = 2 * min(join["before"] * segments[join["previous"]]["nominal_time_s"], join["after"] * whole_s)
    row_s = max(row_s, whole_s * row_width, TINY)
    for_load = _INTERVALS_AT_FULL_LOAD * math.sqrt(min(curvature / (row_s * row_s), 1.0))
    for_load = min(for_load, max(row_s, math.sqrt(curvature)) / _SHORTEST_WORTH_S)
    # Between samples that are h apart, the curvature rises by at most h^2 / 8 times its own second derivative. An
    # interval is 2 h wide.
    for_ripple = math.sqrt(ripple / (32 * _MISSED_LOAD)) / max(row_s, math.sqrt(curvature), _SHORTEST_WORTH_S)
    wanted = min(max(curvature / slopes.min() / _CHANGE_PER_INTERVAL, for_load, for_ripple), _MOST_INTERVALS)
    count = max(math.ceil(wanted * width / row_width), _INTERVALS_OF_A_STEP if segment["is_stepped"] else 1)
    # The middle of a blend, where one segment's settings give way to the next's, must be an edge.
    return count + count % 2 if in_blend else count
