"""Lines in space, such as the axes of joints."""

from typing import NamedTuple

from pdlang.geometry.algebra import Number, Vector, cross, dot, norm, scale, subtract


def across(vector: Vector, direction: Vector) -> Vector:
    """The part of `vector` at right angles to a unit `direction`."""
    return subtract(vector, scale(direction, dot(vector, direction)))


class Line(NamedTuple):
    point: Vector
    direction: Vector  # a unit vector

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
