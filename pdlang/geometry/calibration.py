"""Find a tool centre point or a frame from touches. Metres."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pdlang.geometry.algebra import Array
from pdlang.geometry.pose import Pose
from pdlang.geometry.rotations import from_matrix

# The root mean square, in radians, by which the touches must swing a direction of the flange to fix the tip along it.
# An error of a touch grows by about its inverse.
_LEAST_SWING = 0.07


class TipFit(NamedTuple):
    tip_in_flange: Array
    misses: Array  # for each touch, how far that tip is from the mean of all
    free_directions: int  # in which the touches do not fix the tip; there it stays where it was assumed


def fit_tip(flanges: Sequence[Pose], assumed_tip: ArrayLike) -> TipFit:
    """From flange poses that put the tip on one fixed spike: the pivot calibration, by least squares.

    A pose (R, p) puts the tip t at R t + p. Taking away the mean over all touches removes the unknown spike.
    """
    matrices = np.array([flange.to_matrix()[:3] for flange in flanges])
    centred = matrices - matrices.mean(axis=0)
    turns, shifts = centred[:, :, :3], centred[:, :, 3]
    left, swings, right = np.linalg.svd(turns.reshape(-1, 3), full_matrices=False)
    is_fixed = swings > _LEAST_SWING * np.sqrt(len(flanges))
    errors = (turns @ np.asarray(assumed_tip) + shifts).ravel()
    tip = assumed_tip - right[is_fixed].T @ (left[:, is_fixed].T @ errors / swings[is_fixed])
    return TipFit(tip, np.linalg.norm(turns @ tip + shifts, axis=1), int(np.sum(~is_fixed)))


def frame_through(origin: Array, on_x: Array, in_xy: Array) -> Pose:
    """`in_xy` is on the side of positive Y. The three must not lie on one line."""
    x, z = on_x - origin, np.cross(on_x - origin, in_xy - origin)
    x, z = x / np.linalg.norm(x), z / np.linalg.norm(z)
    return Pose(tuple(origin.tolist()), from_matrix(np.column_stack([x, np.cross(z, x), z])))
