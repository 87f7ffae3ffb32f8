"""Kernels that move the points of a run onto a smooth line, within their tolerances.

The method is Whittaker's smoother (1923), which trades the squared shifts of the points against the third differences
of the result. A point that would move too far gets more weight. The two ends and any pinned points stay where they are.
"""

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.geometry.pose import MM
from pdlang.kernels import Record
from pdlang.motion.path.runs import DENSE_SHIFT, PINNED, SPAN, TOLERANCE, start_of

_DENSE_SPAN = 3 * MM  # from here on, half of the tolerance is kept for the bulge between two points
_SPARSE_SHIFT = 0.5  # in place of DENSE_SHIFT
_SMOOTHING_S = 0.03  # the smoother reaches as far as the tool goes in this time,
_LEAST_REACH, _MOST_REACH = 2.0, 12.0  # but within so many moves
_FIXED = 1e12  # the weight of a point that must not move
_REWEIGHTINGS = 12
_BAND = 4  # points in a third difference


def reach_of(style: Record, points: Array) -> float:
    """The length of path over which the smoother averages."""
    mean_span = 0.0
    for number in range(len(points) - 1):
        mean_span += points[number, SPAN] / (len(points) - 1)
    return float(min(max(style["linear_speed"] * _SMOOTHING_S, _LEAST_REACH * mean_span), _MOST_REACH * mean_span))


def smooth_channels(
    points: Array, smooth: Array, reach: float, first_channel: int, end_channel: int, tolerance: float
) -> None:
    """Move some channels, within their tolerance if the weights can achieve it. 0 is that of each point."""
    count, channels, first_free = len(points), end_channel - first_channel, PINNED if start_of(points) else 1
    penalty, pull = _roughness(points, reach, first_channel, end_channel)
    weights, band, shifts = np.empty(count), np.empty((count, _BAND)), np.empty((count, channels))
    for number in range(count):  # a point counts for the length of path that it stands for
        is_fixed = number < first_free or number == count - 1
        weights[number] = _FIXED if is_fixed else (points[number - 1, SPAN] + points[number, SPAN]) / (2 * reach)
    for _ in range(_REWEIGHTINGS):
        _solve_banded(penalty, weights, pull, band, shifts)
        is_settled = True
        for number in range(first_free, count - 1):
            shift_sq = 0.0
            for channel in range(channels):
                shift_sq += shifts[number, channel] * shifts[number, channel]
            allowed = (tolerance or points[number, TOLERANCE]) * _shift_share(points, number)
            if shift_sq > allowed * allowed:
                weights[number] = min(weights[number] * 3 * shift_sq / max(allowed * allowed, 1e-30), _FIXED)
                is_settled = False
        if is_settled:
            break
    for number in range(first_free, count - 1):
        for channel in range(channels):
            smooth[number, first_channel + channel] -= shifts[number, channel]


def _shift_share(points: Array, number: int) -> float:
    """The bulge between two points grows with the square of their span, and needs the rest of the tolerance."""
    sparseness = min(max(points[number - 1, SPAN], points[number, SPAN]) / _DENSE_SPAN, 1.0)
    return float(DENSE_SHIFT + (_SPARSE_SHIFT - DENSE_SHIFT) * sparseness * sparseness)


def _roughness(points: Array, reach: float, first_channel: int, end_channel: int) -> tuple[Array, Array]:
    """The upper bands of the matrix whose quadratic form is the penalty, and its product with the points."""
    penalty, pull = np.zeros((len(points), _BAND)), np.zeros((len(points), end_channel - first_channel))
    at, factors = np.zeros(_BAND), np.empty(_BAND)
    for first in range(len(points) - _BAND + 1):
        for point in range(1, _BAND):
            at[point] = at[point - 1] + points[first + point - 1, SPAN] / reach
        for point in range(_BAND):  # six times the third divided difference is the third derivative
            product = 1.0
            for other in range(_BAND):
                product *= 1.0 if other == point else at[point] - at[other]
            factors[point] = 6 / product
        extent = at[_BAND - 1] / (_BAND - 1)
        for point in range(_BAND):
            for later in range(point, _BAND):
                penalty[first + point, later - point] += extent * factors[point] * factors[later]
        for channel in range(first_channel, end_channel):
            third = 0.0
            for point in range(1, _BAND):
                third += factors[point] * (points[first + point, channel] - points[first, channel])
            for point in range(_BAND):
                pull[first + point, channel - first_channel] += extent * factors[point] * third
    return penalty, pull


def _solve_banded(penalty: Array, weights: Array, pull: Array, band: Array, shifts: Array) -> None:
    """Solve (penalty + weights) shifts = pull by Gauss's method. `band` is room for the eliminated matrix."""
    count, channels = shifts.shape
    for row in range(count):
        for offset in range(_BAND):
            band[row, offset] = penalty[row, offset]
        band[row, 0] += weights[row]
        for channel in range(channels):
            shifts[row, channel] = pull[row, channel]
    for row in range(count):
        band[row, 0] = 1 / max(band[row, 0], weights[row])  # only rounding could make it smaller than the weight
        for offset in range(1, min(_BAND, count - row)):
            factor = band[row, offset] * band[row, 0]
            for later in range(offset, _BAND):
                band[row + offset, later - offset] -= factor * band[row, later]
            for channel in range(channels):
                shifts[row + offset, channel] -= factor * shifts[row, channel]
    for row in range(count - 1, -1, -1):
        for channel in range(channels):
            for offset in range(1, min(_BAND, count - row)):
                shifts[row, channel] -= band[row, offset] * shifts[row + offset, channel]
            shifts[row, channel] *= band[row, 0]
