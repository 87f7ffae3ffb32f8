"""Kernels that time a path: a backward pass for the controllable sets, and a forward pass along their upper bound.

The method is TOPP-RA's (Pham and Pham, "A New Approach to Time-Optimal Path Parameterization Based on Reachability
Analysis", 2018). The controllable set at a place holds the speeds from which the arm can still obey every later limit
and stop at the end. An override scales its bound, and a hold scales it to nothing. Above the scaled bound the arm
brakes as hard as it may, so one pass serves running, slowing down and stopping.
"""

import math

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.kernels import Record
from pdlang.motion.path.splines import DEGREE, Rows, copy_row
from pdlang.motion.timing.phases import coordinate_at, with_room, write_phase
from pdlang.motion.timing.records import INTERVAL, SLIVER, Grid, PathState, Phases
from pdlang.robots.ik.model import KERNELS

ROUNDING = 1 + 1e-9


@KERNELS.entry
def spliced(
    grid: Grid, rows: Rows, state: PathState, cut: float, added: Grid, added_rows: Rows, coordinate: float
) -> tuple[Grid, Rows, float, float]:
    """A new grid: this one up to the path coordinate `cut`, and then another, laid at `coordinate`.

    Also returns its rows, and the highest speed_sq at the place of `state` in the old grid and in the new.
    """
    kept = 0
    while kept < len(grid) and (kept == 0 or grid[kept - 1]["end_coordinate"] < cut - SLIVER):
        kept += 1
    whole = np.empty(kept + len(added), INTERVAL)
    for index in range(kept):
        whole[index] = grid[index]
    if kept and cut < math.inf:
        last = whole[kept - 1]
        extent = last["end_coordinate"] - last["start_coordinate"]  # 0 where the wrist swings with the tool at rest
        last["length"] *= min((cut - last["start_coordinate"]) / (extent or 1.0), 1.0) or 1.0
        last["end_coordinate"] = cut
    for index in range(len(added)):
        whole[kept + index] = added[index]
        whole[kept + index]["start_coordinate"] += coordinate
        whole[kept + index]["end_coordinate"] += coordinate
    exit_rate = whole[kept - 1]["exit_rate"] if kept else 0.0
    whole[kept]["entry_ratio"] *= exit_rate * exit_rate
    _backward_pass(whole, kept - 1)
    if not kept:
        return whole, _rows_in_use(whole, kept, rows, added_rows), 0.0, 0.0
    old_bound, new_bound = _bound_at(grid[state[0]], state[1]), _bound_at(whole[min(state[0], kept)], state[1])
    return whole, _rows_in_use(whole, kept, rows, added_rows), old_bound, new_bound


@KERNELS.entry
def forward_pass(
    grid: Grid, kept: Phases, state: PathState, override: float, time_s: float
) -> tuple[Phases, float, PathState]:
    """The kept phases, and more from `state` until the arm rests: at the end, or sooner if the override is 0.

    Also returns when and where that is.
    """
    (index, progress, speed_sq), scale = state, override * override
    phases, count = with_room(kept, len(kept), 1 + (len(grid) - index if scale else 0)), len(kept)
    while True:
        interval = grid[index]
        length, highest, slope = (
            float(interval["length"]),
            float(interval["max_speed_sq"]),
            float(interval["max_speed_sq_slope"]),
        )
        at_exit, deceleration = float(interval["exit_speed_sq"]), float(interval["deceleration"])
        # Across an interval the bound is the maximum-velocity curve up to a switch point, and then the braking line.
        closing = slope + 2 * deceleration
        switch = min((at_exit + 2 * deceleration * length - highest) / closing, length) if closing > 0 else 0.0
        while progress < length and (scale > 0 or speed_sq > 0):
            if progress < switch:
                end, target, end_target = switch, highest + slope * progress, highest + slope * switch
            else:
                end, target, end_target = length, at_exit + 2 * deceleration * (length - progress), at_exit
            targets = target * scale, max(end_target * scale, 0.0)
            end, end_speed_sq = _towards_bound(interval, (progress, end), speed_sq, targets, scale)
            speed, end_speed = math.sqrt(speed_sq), math.sqrt(end_speed_sq)
            if end > progress and speed + end_speed > 0:
                phases, duration_s = with_room(phases, count, 1), 2 * (end - progress) / (speed + end_speed)
                rates = progress, speed, (end_speed - speed) / duration_s, 0.0
                write_phase(phases[count], (time_s, time_s + duration_s), coordinate_at(interval, end), index, rates)
                count, time_s = count + 1, time_s + duration_s
            progress, speed_sq = end, end_speed_sq
        if progress < length or index + 1 == len(grid):
            return phases[:count], time_s, (index, progress, 0.0)
        if switch >= length:  # where the axes hardly move, the braking line may be shorter than a rounding error
            speed_sq = min(speed_sq, at_exit)
        index += 1
        progress, speed_sq = 0.0, speed_sq * float(grid[index]["entry_ratio"])


def _backward_pass(grid: Array, unchanged: int) -> None:
    """So many intervals have their sets from before. It stops among those, where it finds the same set again."""
    speed_sq = 0.0
    for index in range(len(grid) - 1, -1, -1):
        interval = grid[index]
        length, highest = float(interval["length"]), float(interval["max_speed_sq"])
        speed_sq = min(speed_sq, highest + float(interval["max_speed_sq_slope"]) * length)
        if index < unchanged and speed_sq == interval["exit_speed_sq"]:
            return
        deceleration = _while_growing(interval["deceleration_bound"], interval["deceleration_share"], speed_sq, length)
        interval["exit_speed_sq"], interval["deceleration"] = speed_sq, deceleration
        ratio = float(interval["entry_ratio"])
        speed_sq = min(highest, speed_sq + 2 * deceleration * length) / ratio if ratio else 0.0


def _bound_at(interval: Record, progress: float) -> float:
    braked = interval["exit_speed_sq"] + 2 * interval["deceleration"] * (interval["length"] - progress)
    return float(min(interval["max_speed_sq"] + interval["max_speed_sq_slope"] * progress, braked))


def _towards_bound(
    interval: Record, span: tuple[float, float], speed_sq: float, bound: tuple[float, float], scale: float
) -> tuple[float, float]:
    """Speed up or brake over a span with this bound at its ends. Returns where that phase ends, and its speed_sq."""
    (progress, end), (target, end_target) = span, bound
    left, is_too_fast = float(interval["length"]) - progress, speed_sq > target * ROUNDING
    if is_too_fast:
        rate = -_while_shrinking(interval["deceleration_bound"], speed_sq, left)
    else:
        rate = scale * _while_growing(
            interval["acceleration_bound"], interval["acceleration_share"], speed_sq / scale, left
        )
    end_speed_sq = speed_sq + 2 * rate * (end - progress)
    if not (end_speed_sq < end_target if is_too_fast else end_speed_sq > end_target):
        return end, max(end_speed_sq, 0.0)
    if is_too_fast or speed_sq * ROUNDING < target:  # the phase ends where it meets the bound
        part = (target - speed_sq) / (target - speed_sq + end_speed_sq - end_target)
        return progress + part * (end - progress), target + part * (end_target - target)
    return end, end_target


def _while_growing(bound: Record, share: float, speed_sq: float, length: float) -> float:
    """The largest steady acceleration within `bound` while speed_sq grows from this value over `length`.

    A bound that falls with the speed is strictest at the far end, where speed_sq has grown by 2 * length * result.
    """
    slope, other_slope = float(bound["slope"]), float(bound["other_slope"])
    first = (bound["offset"] + slope * speed_sq) / (1 - 2 * length * share * min(slope, 0.0))
    second = (bound["other_offset"] + other_slope * speed_sq) / (1 - 2 * length * share * min(other_slope, 0.0))
    return float(share * min(first, second))


def _while_shrinking(bound: Record, speed_sq: float, length: float) -> float:
    """The largest steady deceleration within `bound` while speed_sq shrinks from this value over `length`."""
    slope, other_slope = float(bound["slope"]), float(bound["other_slope"])
    first = (bound["offset"] + slope * speed_sq) / (1 + 2 * length * max(slope, 0.0))
    return float(
        min(first, (bound["other_offset"] + other_slope * speed_sq) / (1 + 2 * length * max(other_slope, 0.0)))
    )


def _rows_in_use(grid: Array, kept: int, rows: Rows, added_rows: Rows) -> Rows:
    """A table of just the rows that a spliced grid refers to, which then refers to this table."""
    count = 0
    for index in range(len(grid)):
        count += index == 0 or index == kept or grid[index]["row"] != grid[index - 1]["row"]
    used, count, last = np.empty((count, added_rows.shape[1], DEGREE + 1)), 0, -1
    for index in range(len(grid)):
        row = grid[index]["row"]
        if index == kept or row != last:
            copy_row(used, count, rows if index < kept else added_rows, row)
            count, last = count + 1, row
        grid[index]["row"] = count - 1
    return used
