"""Lines in space, such as the axes of joints."""

from typing import NamedTuple

import numpy as np

from pdlang.geometry.algebra import Number, Vector, add, cross, dot, norm, rotate, scale, subtract
from pdlang.geometry.rotations import about


def across(vector: Vector, direction: Vector) -> Vector:
    """The part of `vector` at right angles to a unit `direction`."""
    return subtract(vector, scale(direction, dot(vector, direction)))


def angle_about(axis: Vector, start: Vector, end: Vector) -> Number:
    """The turn about a unit `axis` that brings `start` nearest to `end`."""
    return np.atan2(dot(axis, cross(start, end)), dot(across(start, axis), end))


class Line(NamedTuple):
    point: Vector
    direction: Vector  # a unit vector

    def turn(self, point: Vector, angle: Number) -> Vector:
        return add(self.point, rotate(about(self.direction, angle), subtract(point, self.point)))

    def offset_of(self, point: Vector) -> Vector:
        """The shortest way from the line to the point."""
        return across(subtract(point, self.point), self.direction)

    def distance_to(self, point: Vector) -> Number:
        return norm(self.offset_of(point))

    def sine_to(self, other: "Line") -> Number:
        return norm(cross(self.direction, other.direction))

    def nearest_to(self, other: "Line") -> Vector:
        """The point of this line that is nearest to another, which must not be parallel."""
        slant = across(self.direction, other.direction)
        return subtract(self.point, scale(self.direction, dot(slant, other.offset_of(self.point)) / dot(slant, slant)))
