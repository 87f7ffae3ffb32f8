"""Kernels that fit the spline of each blend. sampling.py says what a blend is."""

import numpy as np

from pdlang.kernels import Floats, Integers, Record
from pdlang.motion.path.fitting import fit
from pdlang.motion.path.hermite import stretched
from pdlang.motion.path.records import PLANNED, Segments
from pdlang.motion.path.splines import JOINTS, SHARE, Rows, bend_to_meet, end_of, polynomial_of, row_at, value_of
from pdlang.motion.path.weaving import LEAD_SHARE
from pdlang.robots.ik.model import KERNELS, Model

_OTHER_BRANCH = 5e-5  # radians or metres; between its nodes, the fit of a long row is off by up to a third of this
# Radians or metres for a whole segment. Beside a singularity one can be so steep that a blend which left it there would
# begin with a step, since its path coordinate is rounded.
_STEEPEST = 1e4
_SHRINKING = (0.25, 0.25, 0.25, 0.0)  # what is kept of a blend each time that the arm cannot follow it


@KERNELS.entry
def fit_blends(model: Model, segments: Segments, rows: Rows) -> tuple[Rows, float, Floats, Integers]:
    """A blend that the arm cannot follow shrinks.

    Returns a table with the blends after these rows, and then what `Blended` keeps about their sizes.
    """
    arm, count, first_before = model[0], len(rows), 0.0
    befores, shrunk, shrunk_count = np.zeros(len(segments) - 1), np.empty(len(segments), np.int64), 0
    for index in range(1, len(segments)):
        second = segments[index]
        if not second["moves"]:
            continue
        first, join = segments[second["join"]["previous"]], second["join"]
        join["first_row"] = join["end_row"] = count
        for kept_share in _SHRINKING:
            if (first["leads_out"] or second["leads_in"]) and min(join["before"], join["after"]) < 2 * LEAD_SHARE:
                join["before"] = join["after"] = 0.0
            if join["before"] and _slope_at(first, rows, 1 - join["before"]) > _STEEPEST:
                join["before"], join["after"], join["shrank"] = 0.0, 0.0, True
            if not join["before"]:
                break
            rows, end_row = fit(arm, segments, index, True, np.empty(0), rows, count)
            if second["failure"] == PLANNED and _close_gaps(first, second, rows, count, end_row):
                join["end_row"] = count = end_row
                break
            join["before"], join["after"], join["shrank"] = (
                join["before"] * kept_share,
                join["after"] * kept_share,
                True,
            )
        first["exit_share"], first["runs_on"] = 1 - join["before"], join["before"] + second["primitive"]["stretch"] > 0
        second["exit_share"], second["runs_on"] = 1.0, second["flies_on"]
        befores[index - 1] = join["before"]
        if second["number"] == 1:
            first_before = join["before"]
        if join["shrank"]:
            shrunk[shrunk_count], shrunk_count = join["previous"], shrunk_count + 1
    return rows[:count], first_before, befores, shrunk[:shrunk_count]


def _slope_at(segment: Record, rows: Rows, share: float) -> float:
    """That of the axis which moves fastest there."""
    (row, at), slope = row_at(rows, segment["first_row"], segment["end_row"], share), 0.0
    for channel in range(JOINTS, rows.shape[1]):
        slope = max(slope, abs(end_of(rows, row, channel, at)[1]))
    return slope / float(rows[row, SHARE, 1])


def _close_gaps(first: Record, second: Record, rows: Rows, first_row: int, end_row: int) -> bool:
    """Make a blend meet the splines of its segments, or return False if it has ended on another branch."""
    join = second["join"]
    for segment, share, size, row, at in (
        (first, 1 - join["before"], join["before"], first_row, 0.0),
        (second, join["after"], join["after"], end_row - 1, 1.0),
    ):
        met_row, met_at = row_at(rows, segment["first_row"], segment["end_row"], share)
        rate = 2 * size * rows[row, SHARE, 1] / rows[met_row, SHARE, 1]  # see `fade`
        for channel in range(JOINTS, rows.shape[1]):
            wanted = stretched(end_of(rows, met_row, channel, met_at), rate)
            if abs(wanted[0] - value_of(polynomial_of(rows, row, channel), at)) >= _OTHER_BRANCH:
                return False
            bend_to_meet(rows, row, channel, at, wanted)
    return True
