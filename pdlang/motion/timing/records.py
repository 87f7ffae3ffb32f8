"""The records in which the kernels time a path."""

from typing import Annotated, TypeAlias

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.robots.ik.model import record

SLIVER = 1e-12  # a share of a path segment that is too short to keep
NOTED_SHARE = 0.98  # of its programmed speed; a move that is slower gets a note

# A bound on the path acceleration is the lesser of two lines in speed_sq.
BOUND = record(("offset", float), ("slope", float), ("other_offset", float), ("other_slope", float))

# Constant limits on progress, within which the smooth time laws may do anything
STEADY_LIMITS = record(("speed", float), ("acceleration", float), ("deceleration", float), ("jerk", float))

# A part of the path, over which progress runs from 0 to `length`
INTERVAL = record(
    ("length", float),
    ("entry_ratio", float),  # speed_sq here over that at the end of the interval before; 0 if the arm stops in between
    ("exit_rate", float),  # the share of the path segment per unit of progress, at the end
    ("start_coordinate", float),
    ("end_coordinate", float),
    # What the limits allow
    ("max_speed_sq", float),  # the maximum-velocity curve at the start
    ("max_speed_sq_slope", float),
    ("acceleration_bound", BOUND),
    ("deceleration_bound", BOUND),
    ("acceleration_share", float),
    ("deceleration_share", float),
    ("steady", STEADY_LIMITS),
    # The controllable set: the highest speed_sq at the end, and the deceleration that leads there
    ("exit_speed_sq", float),
    ("deceleration", float),
    # The joints are the polynomials of this row, at row_start + row_width * progress.
    ("row", np.int64),
    ("row_start", float),
    ("row_width", float),
    # Where it lies. A blend belongs to the path segment that it enters.
    ("start", float),  # as shares of the path segment or blend
    ("width", float),
    ("segment", np.int32),
    ("line", np.int32),
    # Where the limits allow less than the programmed speed
    ("speed_share", float),
    ("blamed", np.int32),  # the path segment; -1 if the program expects no speed here
    ("slowest_axis", np.int16),  # from 1; 0 if a Cartesian limit rules
    ("in_blend", bool),
)

# A time within one interval, in which progress has a steady jerk. The rates are those at its start.
PHASE = record(
    ("start_s", float),
    ("end_s", float),
    ("end_coordinate", float),
    ("interval", np.int64),
    ("progress", float),
    ("speed", float),
    ("acceleration", float),
    ("jerk", float),
)

Grid: TypeAlias = Annotated[Array, INTERVAL, 1]
Phases: TypeAlias = Annotated[Array, PHASE, 1]
PathState: TypeAlias = tuple[int, float, float]  # an interval, the progress in it, and speed_sq
