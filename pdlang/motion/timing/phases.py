"""Kernels that read the phases of a timed path: where the arm is at a moment, and when it gets to a place."""

import math

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.kernels import Floats, Integers, Matrix, Record
from pdlang.motion.path.splines import JOINTS, Rows, derivative_of, polynomial_of, value_of
from pdlang.motion.timing.records import PHASE, Grid, PathState, Phases
from pdlang.robots.ik.model import KERNELS

_ROUNDING_S = 1e-9


@KERNELS.entry
def state_in_motion(grid: Grid, phases: Phases, time_s: float) -> PathState:
    """At a time before the last phase ends."""
    phase = phases[_first_after(phases, time_s)]
    elapsed, speed, acceleration, jerk = (
        max(time_s - phase["start_s"], 0.0),
        phase["speed"],
        phase["acceleration"],
        phase["jerk"],
    )
    progress = phase["progress"] + distance_after(elapsed, speed, acceleration, jerk)
    speed = max(speed + elapsed * (acceleration + jerk * elapsed / 2), 0.0)
    return phase["interval"], min(progress, grid[phase["interval"]]["length"]), speed * speed


@KERNELS.entry
def phases_between(phases: Phases, start_s: float, end_s: float, intervals_dropped: int) -> Phases:
    """A copy of those that end in this time."""
    first = _first_after(phases, start_s)
    kept = np.empty(max(_first_after(phases, end_s) - first, 0), PHASE)
    for index in range(len(kept)):
        kept[index] = phases[first + index]
        kept[index]["interval"] -= intervals_dropped
    return kept


@KERNELS.entry
def time_in_motion(grid: Grid, phases: Phases, coordinate: float) -> float:
    """When the arm gets to a path coordinate; infinity if the phases end short of it."""
    low, high = 0, len(phases)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if phases[middle]["end_coordinate"] < coordinate else (low, middle)
    if low == len(phases):
        return math.inf
    phase = phases[low]
    if coordinate == phase["end_coordinate"]:
        return float(phase["end_s"])
    interval = grid[phase["interval"]]
    extent = interval["end_coordinate"] - interval["start_coordinate"]  # 0 where the wrist swings with the tool at rest
    ahead = (coordinate - interval["start_coordinate"]) / (extent or 1.0) * interval["length"] - phase["progress"]
    taken_s = time_to_cover(
        ahead, phase["speed"], phase["acceleration"], phase["jerk"], phase["end_s"] - phase["start_s"]
    )
    return float(min(phase["start_s"] + taken_s, phase["end_s"]))


@KERNELS.entry
def steady_times(phases: Phases, time_s: float, most: int) -> Floats:
    """The first moments, from this one on, at which a phase has no acceleration or starts from rest."""
    times, count = np.empty(most), 0
    for phase in phases[_first_after(phases, time_s) :]:
        is_steady = phase["acceleration"] == 0 and (phase["start_s"] >= time_s or phase["jerk"] == 0)
        if is_steady or (phase["start_s"] >= time_s and phase["speed"] == 0):
            times[count], count = max(phase["start_s"], time_s), count + 1
            if count == most:
                break
    return times[:count]


@KERNELS.entry
def write_samples(
    grid: Grid,
    rows: Rows,
    phases: Phases,
    times: Floats,
    positions: Matrix,
    velocities: Matrix,
    accelerations: Matrix,
    lines: Integers,
) -> None:
    """At rising times before the last phase ends. A start from rest may lie ahead."""
    rates, first = np.empty((len(times), 3)), 0  # the row's parameter, and its first two derivatives by time
    index = _first_after(phases, times[0])
    while first < len(times):
        row, end = grid[phases[index]["interval"]]["row"], first
        while end < len(times):
            while phases[index]["end_s"] <= times[end]:
                index += 1
            interval = grid[phases[index]["interval"]]
            if interval["row"] != row:
                break
            rates[end, 0], rates[end, 1], rates[end, 2] = _row_rates(interval, phases[index], float(times[end]))
            lines[end], end = interval["line"], end + 1
        for axis in range(positions.shape[1] if end > first else 0):
            polynomial = polynomial_of(rows, row, JOINTS + axis)
            slope = derivative_of(polynomial)
            bend = derivative_of(slope)
            for tick in range(first, end):
                at, speed = float(rates[tick, 0]), float(rates[tick, 1])
                own_slope = value_of(slope, at)
                positions[tick, axis], velocities[tick, axis] = value_of(polynomial, at), own_slope * speed
                accelerations[tick, axis] = own_slope * rates[tick, 2] + value_of(bend, at) * speed * speed
        first = end


def coordinate_at(interval: Record, progress: float) -> float:
    extent = interval["end_coordinate"] - interval["start_coordinate"]
    return float(interval["end_coordinate"] - extent * (1 - progress / interval["length"]))


def distance_after(time_s: float, speed: float, acceleration: float, jerk: float) -> float:
    return time_s * (speed + time_s * (acceleration / 2 + time_s * jerk / 6))


def time_to_cover(distance: float, speed: float, acceleration: float, jerk: float, longest_s: float) -> float:
    """The speed must not be negative before `longest_s`."""
    if distance <= 0:
        return 0.0
    if not jerk:
        speeds = speed + math.sqrt(max(speed * speed + 2 * acceleration * distance, 0.0))
        return min(2 * distance / speeds, longest_s) if speeds else longest_s
    low, high, time_s = 0.0, longest_s, min(distance / speed if speed > 0 else longest_s, longest_s / 2)
    for _ in range(100):  # Newton's method, with bisection where it would leave the bracket
        excess = distance_after(time_s, speed, acceleration, jerk) - distance
        if abs(excess) <= 1e-14 * distance:
            break
        low, high = (low, time_s) if excess > 0 else (time_s, high)
        rate = speed + time_s * (acceleration + jerk * time_s / 2)
        better = time_s - excess / rate if rate > 0 else low
        time_s = better if low < better < high else (low + high) / 2
    return time_s


def with_room(phases: Array, count: int, more: int) -> Array:
    """The phases, or a larger copy of the first of them, with room for more after those."""
    if count + more <= len(phases):
        return phases
    larger = np.empty(count + count // 2 + more + 8, PHASE)
    for index in range(count):
        larger[index] = phases[index]
    return larger


def write_phase(
    phase: Record,
    times_s: tuple[float, float],
    end_coordinate: float,
    interval: int,
    rates: tuple[float, float, float, float],
) -> None:
    phase["start_s"], phase["end_s"] = times_s
    phase["end_coordinate"], phase["interval"] = end_coordinate, interval
    phase["progress"], phase["speed"], phase["acceleration"], phase["jerk"] = rates


def _first_after(phases: Array, time_s: float) -> int:
    """The first phase that ends after a time."""
    low, high = 0, len(phases)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if phases[middle]["end_s"] <= time_s else (low, middle)
    return low


def _row_rates(interval: Record, phase: Record, time_s: float) -> tuple[float, float, float]:
    since_s, width = time_s - float(phase["start_s"]), float(interval["row_width"])
    elapsed, speed, acceleration, jerk = (
        max(since_s, 0.0),
        float(phase["speed"]),
        float(phase["acceleration"]),
        float(phase["jerk"]),
    )
    return (
        interval["row_start"] + width * (phase["progress"] + distance_after(elapsed, speed, acceleration, jerk)),
        width * (speed + elapsed * (acceleration + jerk * elapsed / 2)),
        width * (acceleration + jerk * elapsed) if since_s >= -_ROUNDING_S else 0.0,
    )
