"""Kernels that join points by quintic polynomials, with continuous curvature."""

from typing import TypeAlias

from pdlang.geometry.algebra import Vector

End: TypeAlias = tuple[float, float, float]  # a value, a slope, and half the second derivative
NO_CHANGE = (0.0, 0.0, 0.0)


def parabola(values: Vector, before: float, after: float, from_middle: float) -> tuple[float, float]:
    """Through three values that lie `before` and `after` apart: its slope at a place, and half its curvature."""
    arriving = (values[1] - values[0]) / before
    bend = ((values[2] - values[1]) / after - arriving) / (before + after)
    return arriving + bend * (before + 2 * from_middle), bend


def stretched(end: End, rate: float) -> End:
    """By another parameter, of which each unit is `rate` units of the present one."""
    return end[0], end[1] * rate, end[2] * rate * rate


def quintic(start: End, end: End) -> tuple[float, float, float, float, float, float, float]:
    """Hermite's polynomial over 0 to 1, with a coefficient of 0 for the sixth order."""
    change, (_, slope, bend), (_, end_slope, end_bend) = end[0] - start[0], start, end
    third = 10 * change - 6 * slope - 4 * end_slope - 3 * bend + end_bend
    fourth = -15 * change + 8 * slope + 7 * end_slope + 3 * bend - 2 * end_bend
    return start[0], slope, bend, third, fourth, 6 * change - 3 * slope - 3 * end_slope - bend + end_bend, 0.0
