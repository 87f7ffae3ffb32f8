"""Kernels that fit the spline of each blend. sampling.py says what a blend is."""

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.geometry.tolerances import SINGULAR
from pdlang.kernels import Floats, Integers, Record
from pdlang.motion.path.fitting import fit
from pdlang.motion.path.records import PLANNED, Segments
from pdlang.motion.path.sampling import superpose_joints
from pdlang.motion.path.splines import JOINTS, SHARE, Rows, polynomial_of, value_of
from pdlang.robots.ik.model import KERNELS, Model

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
            if not join["before"]:
                break
            rows, end_row = fit(arm, segments, index, True, (0.0, 1.0), np.empty(0), rows, count)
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


def _close_gaps(first: Record, second: Record, rows: Rows, first_row: int, end_row: int) -> bool:
    """Make a blend meet the splines of its segments exactly, or return False if it ends on another branch.

    Those splines are off by up to a millionth of their travel. Beside a tiny blend such a step would be a large jerk.
    """
    axes, join = rows.shape[1] - JOINTS, second["join"]
    leaving, entering = np.empty(axes), np.empty(axes)
    superpose_joints(first, second, rows, 1 - join["before"], 0.0, leaving)
    superpose_joints(first, second, rows, 1.0, join["after"], entering)
    for axis in range(axes):
        at_start = leaving[axis] - rows[first_row, JOINTS + axis, 0]
        at_end = entering[axis] - value_of(polynomial_of(rows, end_row - 1, JOINTS + axis), 1.0)
        if max(abs(at_start), abs(at_end)) >= SINGULAR:  # it has passed a singularity on the other side
            return False
        for row in range(first_row, end_row):
            rows[row, JOINTS + axis, 0] += at_start
            _add_smooth_step(rows[row, JOINTS + axis], at_end - at_start, rows[row, SHARE, 0], rows[row, SHARE, 1])
    return True


def _add_smooth_step(coefficients: Array, height: float, start: float, width: float) -> None:
    """The step 10 s^3 - 15 s^4 + 6 s^5 of the share s, by its Taylor series at the start of a row."""
    s, rest, width_sq = start, 1 - start, width * width
    coefficients[0] += height * s * s * s * (10 - 15 * s + 6 * s * s)
    coefficients[1] += height * width * 30 * s * s * rest * rest
    coefficients[2] += height * width_sq * 30 * s * rest * (1 - 2 * s)
    coefficients[3] += height * width_sq * width * (10 - 60 * s * rest)
    coefficients[4] += height * width_sq * width_sq * (30 * s - 15)
    coefficients[5] += height * width_sq * width_sq * width * 6
