"""From the segments of new moves to their grid, with the blends that the programs ask for or with a smaller first one.

Lists here have one entry for each of the arms that move together. Those have one move each, and so one corner.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from pdlang.kernels import Floats, Integers
from pdlang.motion.axis_group import Limits
from pdlang.motion.path.blend_sizes import size_blends
from pdlang.motion.path.blends import fit_blends
from pdlang.motion.path.carrying import CarryingArm
from pdlang.motion.path.path import Path
from pdlang.motion.path.records import Segments
from pdlang.motion.path.splines import Rows
from pdlang.motion.timing.grid import BlendedPath, GriddedPath, gridded
from pdlang.robots.ik.model import Model

_NEGLIGIBLE_SHARE = 1e-9  # what is left of a blend as its corner goes by is only rounding


class Unblended(Struct, frozen=True):
    model: Model
    limits: Limits
    path: Path
    carrier: tuple[int, CarryingArm] | None = None  # the arm that moves its part, with its place in the list


class Blended(Struct, frozen=True):
    gridded: GriddedPath
    first_before: float  # the share of segment 0 that the first blend takes
    befores: list[float]  # the same for the blend into each segment from 1 on
    shrunk: list[int]  # the segments, from 0, whose blend at the end is smaller than programmed


def blend(paths: Sequence[Unblended], is_smooth: bool) -> list[Blended]:
    for each in paths:
        size_blends.run(each.model, each.limits, each.path.records, each.path.rows)
    records = [each.path.records for each in paths]
    if len(paths) > 1:
        _share_smallest_blend(records)
    return _fitted(paths, records, is_smooth)


def with_first_blend_scaled(
    paths: Sequence[Unblended], blended: Sequence[Blended], share: float, is_smooth: bool
) -> list[Blended]:
    records = [each.gridded.records.copy() for each in blended]
    for own in records:
        join = own[own["moves"][1:].argmax() + 1]["join"]
        join["shrank"] = True
        for side in ("before", "after"):
            join[side] *= share if share > _NEGLIGIBLE_SHARE else 0.0
    return _fitted(paths, records, is_smooth)


def _fitted(paths: Sequence[Unblended], records: Sequence[Segments], is_smooth: bool) -> list[Blended]:
    fits = [_fitted_blends(paths, records, index) for index in range(len(paths))]
    if len(paths) > 1 and len({first_before for _, first_before, *_ in fits}) > 1:  # one had to shrink, so all must
        _share_smallest_blend(records, even_none=True)
        return _fitted(paths, records, is_smooth)
    blended = [BlendedPath(each.limits, own, rows) for each, own, (rows, *_) in zip(paths, records, fits, strict=True)]
    return [
        Blended(grid, first_before, befores.tolist(), shrunk.tolist())
        for grid, (_, first_before, befores, shrunk) in zip(gridded(blended, is_smooth), fits, strict=True)
    ]


def _fitted_blends(
    paths: Sequence[Unblended], records: Sequence[Segments], index: int
) -> tuple[Rows, float, Floats, Integers]:
    """As `fit_blends`. The blend of an arm whose part is carried depends on that of the carrying arm."""
    own, rows = paths[index], paths[index].path.rows
    if own.carrier:
        carrying, arm = own.carrier
        blend_rows = _fitted_blends(paths, records, carrying)[0][len(paths[carrying].path.rows) :]
        if len(blend_rows):
            rows = np.concatenate([rows, arm.flange_rows(blend_rows, rows.shape[1])])
        records[index][1]["join"]["carrier_rows"] = len(own.path.rows), len(rows)
    return fit_blends.run(own.model, records[index], rows)


def _share_smallest_blend(records: Sequence[Segments], even_none: bool = False) -> None:
    """An arm that needs no blend, because it only waits, takes that of the others unless `even_none` is set."""
    joins = [own[1]["join"] for own in records]
    for side in ("before", "after"):
        smallest = min((join[side] for join in joins if join[side] or even_none), default=0.0)
        for join in joins:
            join["shrank"] |= even_none
            join[side] = smallest
