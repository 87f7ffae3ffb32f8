"""Shoulders, elbows and wrists, from which closed forms are put together.

Each part is made from the axes of its joints, as they lie with the arm at zero. Its `polarity` says which of two
solutions has no flag. Where a part `crosses`, those two are always half a turn apart.
"""

import math
from typing import NamedTuple

from pdlang.geometry.algebra import Vector, cross, dot, norm, rotate, scale, subtract
from pdlang.geometry.lines import Line
from pdlang.geometry.rotations import about
from pdlang.geometry.tolerances import POLE

_CLEARLY = 0.02  # metres, or a cosine: too large to be a calibration or a rounded angle


def _sign_of_first(*numbers: float) -> float:
    return math.copysign(1.0, next((number for number in numbers if abs(number) > _CLEARLY), 1.0))


class Shoulder(NamedTuple):
    """The first axis, which turns the plane of the arm until it holds the wrist centre."""

    point: Vector
    axis: Vector
    second_axis: Vector
    offset: float  # of the wrist centre, along the second axis
    crosses: bool
    polarity: float
    forward_tilt: Vector  # a turn about this leans the arm forward

    @classmethod
    def of(cls, first: Line, second: Line, centre: Vector) -> "Shoulder":
        offset = dot(second.direction, subtract(centre, first.point))
        crosses = max(abs(offset), abs(dot(first.direction, second.direction))) < POLE
        outward = cross(first.direction, second.direction)
        # The front is where the arm points at zero or, if it stands upright, towards X or else Y.
        polarity = _sign_of_first(dot(outward, subtract(centre, first.point)), *outward)
        up = scale(first.direction, _sign_of_first(*reversed(first.direction)))
        return cls(*first, second.direction, offset, crosses, polarity, cross(up, scale(outward, polarity)))


class Elbow(NamedTuple):
    """Two parallel axes that place a point in a plane."""

    point: Vector  # of the shoulder's axis
    shoulder_axis: Vector
    axis: Vector
    upper: Vector
    fore: Vector
    upper_length: float
    fore_length: float
    polarity: float

    @classmethod
    def of(cls, shoulder: Line, elbow: Line, point: Vector, bending: Vector) -> "Elbow":
        """Without E, the elbow is bent forwards about `bending`."""
        upper, fore = shoulder.offset_of(elbow.point), elbow.offset_of(point)
        polarity = -math.copysign(1.0, dot(bending, elbow.direction))
        return cls(*shoulder, elbow.direction, upper, fore, norm(upper), norm(fore), polarity)


class Wrist(NamedTuple):
    """Three axes whose turns make up a rotation."""

    first: Vector
    middle: Vector
    last: Vector
    crosses: bool
    polarity: float

    @classmethod
    def of(cls, first: Vector, middle: Vector, last: Vector, plain: float) -> "Wrist":
        """`plain` is an angle of the middle axis at which W is not set."""
        crosses = max(abs(dot(first, middle)), abs(dot(middle, last))) < POLE
        polarity = math.copysign(1.0, dot(rotate(about(middle, plain), last), cross(first, middle)))
        return cls(first, middle, last, crosses, polarity)
