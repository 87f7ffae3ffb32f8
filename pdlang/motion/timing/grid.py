"""The grid on which a path is timed: short intervals, each with its curve and with what the limits allow on it."""

from collections.abc import Sequence
from typing import NamedTuple

from pdlang.kernels import with_own_dtype
from pdlang.motion.axis_group import Limits
from pdlang.motion.path.records import Segments
from pdlang.motion.path.splines import Rows
from pdlang.motion.timing.jerk_limits import bound_jerk
from pdlang.motion.timing.limits import bound_grid
from pdlang.motion.timing.records import INTERVAL, Grid
from pdlang.motion.timing.subdivision import subdivide
from pdlang.motion.timing.synchronising import share_strictest_bounds, share_strictest_steady_limits, with_common_edges


class BlendedPath(NamedTuple):
    """Segments with the blends between them, and the limits of the axes that follow them."""

    limits: Limits
    records: Segments
    rows: Rows


class GriddedPath(NamedTuple):
    """It can be laid at any path coordinate."""

    records: Segments
    rows: Rows
    grid: Grid
    may_slow: bool  # a limit may hold a move below its programmed speed


def gridded(paths: Sequence[BlendedPath], is_smooth: bool) -> list[GriddedPath]:
    """Several paths are those of synchronised arms."""
    are_several = len(paths) > 1
    grids = [with_own_dtype(subdivide.run(*path), INTERVAL) for path in paths]
    if are_several:
        grids = with_common_edges(grids)
    # A smooth law may cruise below the limits, which only timing shows.
    found = [
        GriddedPath(records, rows, grid, bound_grid.run(limits, records, rows, grid) or is_smooth)
        for (limits, records, rows), grid in zip(paths, grids, strict=True)
    ]
    if are_several:
        share_strictest_bounds(grids)
    if is_smooth:
        for path, grid in zip(paths, grids, strict=True):
            bound_jerk.run(*path, grid)
        if are_several:
            share_strictest_steady_limits(grids)
    return found
