"""The least clearance of a motion, by branch and bound.

It is always a distance that was really seen. The sweep proves that no measured pair comes nearer than that, less a
tolerance, and measures again wherever the proof fails.
"""

import numpy as np

from pdlang.geometry.pose import MM
from pdlang.kernels import Floats, Matrix, Record
from pdlang.scene.collision.search import nearest
from pdlang.scene.collision.tables import LEEWAY, NO_PAIR, Nodes
from pdlang.scene.collision.transforms import Transform

DISTANCE, INSTANT, PAIR_INDEX = range(3)  # what the array `least` holds

_WIDEST_TOLERANCE = 1 * MM
_NARROWEST_TOLERANCE = 2.5 * LEEWAY  # so that a measurement settles every interval that is too short to halve for it


def new_least(so_far: float) -> Floats:
    """With a distance of zero, nothing is measured."""
    return np.array([so_far, 0.0, NO_PAIR])


def to_be_proved(least: Floats) -> float:
    return float(least[DISTANCE]) - _tolerance(least)


def measure(
    nodes: Nodes,
    stack: Matrix,
    mover: Record,
    other: Record,
    pose: Transform,
    roughness: float,
    least: Floats,
    instant: float,
    pair: int,
) -> None:
    """Lower `least` to the distance of a pair, found no more precisely than `roughness`."""
    best, accuracy = float(least[DISTANCE]), max(_tolerance(least) / 2, roughness)
    distance = nearest(nodes, stack, int(other["root"]), int(mover["root"]), pose, best - accuracy, accuracy)[0]
    if distance < best:
        least[DISTANCE], least[INSTANT], least[PAIR_INDEX] = distance, instant, pair


def _tolerance(least: Floats) -> float:
    """A small clearance is found more precisely than a large one."""
    return min(max(float(least[DISTANCE]) / 10, _NARROWEST_TOLERANCE), _WIDEST_TOLERANCE)
