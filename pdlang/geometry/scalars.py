"""Kernels for single vectors, rotations and transforms. numba can compile much of algebra.py as it is."""

import math
from typing import TypeAlias

from pdlang.geometry.algebra import Array, Quaternion, Vector, add, conjugate, dot, multiply, rotate, scale, subtract

Transform: TypeAlias = tuple[Vector, Quaternion]  # a Pose without its methods


def vector(values: Array) -> Vector:
    return float(values[0]), float(values[1]), float(values[2])


def transform(values: Array) -> Transform:
    """From a position and then a quaternion."""
    return vector(values), (float(values[3]), float(values[4]), float(values[5]), float(values[6]))


def store_vector(values: Array, stored: Vector) -> None:
    values[0], values[1], values[2] = stored


def store_transform(values: Array, stored: Transform) -> None:
    values[0], values[1], values[2] = stored[0]
    values[3], values[4], values[5], values[6] = stored[1]


def copy_values(target: Array, source: Array, count: int) -> None:
    """numba compiles a loop far sooner than the assignment of a slice."""
    for index in range(count):
        target[index] = source[index]


def length(of: Vector) -> float:
    return math.sqrt(dot(of, of))


def distance(first: Vector, second: Vector) -> float:
    return length(subtract(first, second))


def nearest_multiple(value: float, step: float) -> float:
    return step * math.floor(value / step + 0.5)


def wrapped(angle: float, centre: float) -> float:
    """The same direction as `angle`, within half a turn of `centre`."""
    return angle - nearest_multiple(angle - centre, math.tau)


def turn(axis: Vector, angle: float) -> Quaternion:
    """The rotation by `angle` about a unit `axis`."""
    sine = math.sin(angle / 2)
    return math.cos(angle / 2), axis[0] * sine, axis[1] * sine, axis[2] * sine


def rotation_vector(rotation: Quaternion) -> Vector:
    """Its axis times its angle, which is at most half a turn."""
    w, x, y, z = rotation
    sine = length((x, y, z))
    if sine == 0:
        return 0.0, 0.0, 0.0
    return scale((x, y, z), math.copysign(2 * math.atan2(sine, abs(w)) / sine, w))


def turn_onto(start: Quaternion, end: Quaternion) -> Vector:
    """The rotation vector that takes one orientation to the other, in the frame in which both are given."""
    return rotation_vector(multiply(end, conjugate(start)))


def apply(outer: Transform, point: Vector) -> Vector:
    return add(outer[0], rotate(outer[1], point))


def compose(outer: Transform, inner: Transform) -> Transform:
    return apply(outer, inner[0]), multiply(outer[1], inner[1])


def invert(forward: Transform) -> Transform:
    back = conjugate(forward[1])
    return scale(rotate(back, forward[0]), -1.0), back
