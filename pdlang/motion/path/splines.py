"""Kernels for splines. A table holds those of a whole path, with one row for each spline segment.

A row is a polynomial over 0 to 1 for each channel. The first channel is the share of the spline that is behind, so its
first two coefficients are the row's start and width. The next seven are the tool's position and quaternion, which the
Cartesian limits need; they are zero where no such limit applies. The axes come last.
"""

import math
from typing import Annotated, TypeAlias

import numpy as np

from pdlang.geometry.algebra import Array, subtract
from pdlang.motion.path.hermite import NO_CHANGE, End, quintic, stretched

Rows: TypeAlias = Annotated[Array, np.float64, 3]  # by row, channel and order
Polynomial: TypeAlias = tuple[float, float, float, float, float, float, float]

DEGREE = 6
SHARE, POSITION, QUATERNION, JOINTS = 0, 1, 4, 8  # the first channel of each
STOPS = 2  # the place in the first channel that is 1 if the path has a kink where the row starts

NODES = (1 - np.cos(np.pi * np.arange(DEGREE + 1) / DEGREE)) / 2  # Chebyshev-Lobatto
_TO_COEFFICIENTS = np.linalg.inv(NODES[:, None] ** np.arange(DEGREE + 1))[1:, 1:].copy()


def no_rows(axes: int) -> Rows:
    return np.empty((0, JOINTS + axes, DEGREE + 1))


def with_room(rows: Rows, count: int, more: int) -> Rows:
    """The table, or a larger copy of its first rows, with room for more after them."""
    if count + more <= len(rows):
        return rows
    larger = np.empty((2 * count + more + 8, rows.shape[1], DEGREE + 1))
    for row in range(count):
        copy_row(larger, row, rows, row)
    return larger


def copy_row(rows: Rows, row: int, source: Rows, source_row: int) -> None:
    for channel in range(rows.shape[1]):
        for order in range(DEGREE + 1):
            rows[row, channel, order] = source[source_row, channel, order]


def write_straight_row(rows: Rows, row: int, start: Array, end: Array) -> None:
    """A whole spline, on which all axes move in proportion."""
    rows[row].fill(0.0)
    rows[row, SHARE, 1] = 1.0
    for axis in range(rows.shape[1] - JOINTS):
        rows[row, JOINTS + axis, 0], rows[row, JOINTS + axis, 1] = start[axis], end[axis] - start[axis]


def write_row(rows: Rows, row: int, start: float, width: float, values: Array) -> None:
    """The polynomials that have these values, by node and channel."""
    rows[row, SHARE].fill(0.0)
    rows[row, SHARE, 0], rows[row, SHARE, 1] = start, width
    for channel in range(POSITION, rows.shape[1]):
        changes = changes_at_nodes(values, channel)
        rows[row, channel, 0] = values[0, channel]
        for order in range(DEGREE):
            rows[row, channel, order + 1] = weighted_sum(_TO_COEFFICIENTS, order, changes)


def changes_at_nodes(values: Array, channel: int) -> tuple[float, float, float, float, float, float]:
    """Since the first node. Working with these keeps the rounding of a short row as small as the row."""
    first = float(values[0, channel])
    a, b, c = float(values[1, channel]), float(values[2, channel]), float(values[3, channel])
    d, e, f = float(values[4, channel]), float(values[5, channel]), float(values[6, channel])
    return a - first, b - first, c - first, d - first, e - first, f - first


def weighted_sum(weights: Array, row: int, changes: tuple[float, float, float, float, float, float]) -> float:
    total = 0.0
    for node in range(DEGREE):
        total += weights[row, node] * changes[node]
    return total


def polynomial_of(rows: Rows, row: int, channel: int) -> Polynomial:
    a, b, c = float(rows[row, channel, 0]), float(rows[row, channel, 1]), float(rows[row, channel, 2])
    d, e, f = float(rows[row, channel, 3]), float(rows[row, channel, 4]), float(rows[row, channel, 5])
    return a, b, c, d, e, f, float(rows[row, channel, 6])


def value_of(c: Polynomial, at: float) -> float:
    return c[0] + at * (c[1] + at * (c[2] + at * (c[3] + at * (c[4] + at * (c[5] + at * c[6])))))


def derivative_of(c: Polynomial) -> Polynomial:
    return c[1], 2 * c[2], 3 * c[3], 4 * c[4], 5 * c[5], 6 * c[6], 0.0


def row_at(rows: Rows, first_row: int, end_row: int, share: float) -> tuple[int, float]:
    """The row of a spline that holds a share of it, and the place within that row."""
    low, high = first_row, end_row - 1
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if rows[middle, SHARE, 0] <= share else (low, middle - 1)
    return low, float((share - rows[low, SHARE, 0]) / rows[low, SHARE, 1])


def end_of(rows: Rows, row: int, channel: int, at: float) -> End:
    polynomial = polynomial_of(rows, row, channel)
    slope = derivative_of(polynomial)
    return value_of(polynomial, at), value_of(slope, at), value_of(derivative_of(slope), at) / 2


def bend_to_meet(rows: Rows, row: int, channel: int, at: float, wanted: End) -> None:
    """Give a polynomial this value, slope and curvature at 0 or at 1, and leave its other end as it is.

    A fit is off by up to a millionth of its travel. Where two meet, that step would be a jerk which no limit sees.
    """
    gap = subtract(wanted, end_of(rows, row, channel, at))
    change = quintic(NO_CHANGE, gap) if at else quintic(gap, NO_CHANGE)
    for order in range(DEGREE):
        rows[row, channel, order] += change[order]


def smooth_seam(rows: Rows, row: int, rate: float, first_channel: int) -> None:
    """Between a row and the one before it, which takes `rate` units of its parameter for each of this row's.

    The shorter of the two gives way, since its errors are the larger by the common parameter.
    """
    if rate <= 1:
        meet_row_before(rows, row, rate, first_channel)
    else:
        for channel in range(first_channel, rows.shape[1]):
            bend_to_meet(rows, row - 1, channel, 1.0, stretched(end_of(rows, row, channel, 0.0), 1 / rate))


def meet_row_before(rows: Rows, row: int, rate: float, first_channel: int) -> None:
    """As `smooth_seam`, but the row before stays as it is."""
    for channel in range(first_channel, rows.shape[1]):
        bend_to_meet(rows, row, channel, 0.0, stretched(end_of(rows, row - 1, channel, 1.0), rate))


def extremes_of(polynomial: Polynomial) -> tuple[float, float]:
    """The least and the greatest of its values at 1 and at its turning points between 0 and 1."""
    slope = derivative_of(polynomial)
    least = most = value_of(polynomial, 1.0)
    parts = 2 * DEGREE  # a well-fitted row cannot hide two turning points of any height in one
    for part in range(parts):
        low, high = part / parts, (part + 1) / parts
        sign = math.copysign(1.0, value_of(slope, low))
        if sign * value_of(slope, high) > 0:
            continue
        for _ in range(30):
            middle = (low + high) / 2
            low, high = (middle, high) if sign * value_of(slope, middle) > 0 else (low, middle)
        least, most = min(least, value_of(polynomial, high)), max(most, value_of(polynomial, high))
    return least, most
