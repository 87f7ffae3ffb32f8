"""The kernel that finds where moves really run slower than programmed."""

import math

import numpy as np

from pdlang.kernels import Matrix, Record
from pdlang.motion.timing.records import NOTED_SHARE, Grid, Phases
from pdlang.robots.ik.model import KERNELS

_LEAST_CRUISE_S = 1e-4  # a shorter one is what rounding leaves between two ramps


@KERNELS.entry
def find_slowdowns(grid: Grid, first: int, fastest: Phases, smooth: Phases, override: float) -> Matrix:
    """Rows of a path segment, the least share of its programmed speed, and the axis to blame, from interval `first` on.

    A limit slows nothing down where the move is too short to get up to it. `fastest` shows that: it is the trapezoid at
    full speed. `smooth` are the phases of a smooth law, if one is in force, which may cruise below the limits.
    """
    shares = np.zeros(len(grid))  # of the highest speed, where the arm cruises
    for phase in fastest:
        if _share_of_highest(grid[phase["interval"]], phase) > NOTED_SHARE:
            shares[phase["interval"]] = 1.0
    for phase in smooth:
        if phase["acceleration"] == 0 and phase["jerk"] == 0 and phase["end_s"] - phase["start_s"] > _LEAST_CRUISE_S:
            shares[phase["interval"]] = min(_share_of_highest(grid[phase["interval"]], phase) / override, 1.0)
    found, count = np.empty((len(grid) - first, 3)), 0
    for index in range(first, len(grid)):
        interval = grid[index]
        share = interval["speed_share"] * shares[index]
        if interval["blamed"] < 0 or not 0 < share < NOTED_SHARE:
            continue
        if count == 0 or found[count - 1, 0] != interval["blamed"]:
            count += 1
        elif share >= found[count - 1, 1]:
            continue
        found[count - 1, 0], found[count - 1, 1], found[count - 1, 2] = (
            interval["blamed"],
            share,
            interval["slowest_axis"],
        )
    return found[:count]


def _share_of_highest(interval: Record, phase: Record) -> float:
    return float(
        phase["speed"] / math.sqrt(interval["max_speed_sq"] + interval["max_speed_sq_slope"] * phase["progress"])
    )
