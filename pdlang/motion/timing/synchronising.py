"""Make the grids of synchronised arms differ only in their joints, so that the arms are timed alike."""

from collections.abc import Sequence

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.motion.timing.records import STEADY_LIMITS, Grid

_ROUNDING = 1e-15


def with_common_edges(grids: Sequence[Grid]) -> list[Grid]:
    """Divide the intervals wherever any of the grids has an edge."""
    own_edges = [
        list(zip(own["segment"].tolist(), (~own["in_blend"]).tolist(), own["start"].tolist(), strict=True))
        for own in grids
    ]
    edges = sorted({edge for own in own_edges for edge in own})
    numbers = {edge: number for number, edge in enumerate(edges)}
    # For each arm, its own interval that holds each of the common ones.
    holders = [
        grid[np.searchsorted([numbers[edge] for edge in own], np.arange(len(edges)), "right") - 1]
        for grid, own in zip(grids, own_edges, strict=True)
    ]
    start = np.array([share for *_, share in edges])
    width = np.min([holder["start"] + holder["width"] for holder in holders], axis=0) - start
    for holder in holders:
        rate = holder["row_width"] / holder["width"]
        holder["row_start"] += (start - holder["start"]) * rate
        holder["start"], holder["width"], holder["row_width"] = start, width, width * rate
    return [holder[width > _ROUNDING] for holder in holders]  # not an edge that two arms have rounded differently


def share_strictest_bounds(grids: Sequence[Grid]) -> None:
    at_start = np.min([grid["max_speed_sq"] for grid in grids], axis=0)
    at_end = np.min([grid["max_speed_sq"] + grid["max_speed_sq_slope"] for grid in grids], axis=0)
    top = np.maximum(at_start, at_end)
    for ramp in ("acceleration", "deceleration"):
        bounds = [grid[f"{ramp}_bound"] for grid in grids]
        low, middle, high = (np.min([_bound_at(own, at) for own in bounds], axis=0) for at in (0 * top, top / 2, top))
        for bound in bounds:  # two chords, as in limits.py
            bound["offset"], bound["slope"] = low, 2 * (middle - low) / top
            bound["other_offset"], bound["other_slope"] = 2 * middle - high, 2 * (high - middle) / top
        _share_least([grid[f"{ramp}_share"] for grid in grids])
    _share_least([grid["entry_ratio"] for grid in grids])  # where one has a kink, all stop
    for grid in grids:
        grid["max_speed_sq"], grid["max_speed_sq_slope"] = at_start, at_end - at_start


def share_strictest_steady_limits(grids: Sequence[Grid]) -> None:
    for name in STEADY_LIMITS.names or ():
        _share_least([grid["steady"][name] for grid in grids])


def _share_least(columns: Sequence[Array]) -> None:
    least = np.min(columns, axis=0)
    for column in columns:
        column[:] = least


def _bound_at(bounds: Array, speed_sq: Array) -> Array:
    lines = bounds["offset"] + bounds["slope"] * speed_sq, bounds["other_offset"] + bounds["other_slope"] * speed_sq
    return np.asarray(np.minimum(*lines))
