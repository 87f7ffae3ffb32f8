"""Rigid transforms as tuples, which kernels can pass about at no cost: the three axes, and then the origin."""

import math
from typing import TypeAlias

from pdlang.geometry.algebra import Array, dot, subtract
from pdlang.geometry.pose import Pose
from pdlang.geometry.rotations import from_axes, to_axes

Point: TypeAlias = tuple[float, float, float]
Transform: TypeAlias = tuple[Point, Point, Point, Point]

UNMOVED: Transform = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0), (0.0, 0.0, 0.0))


def flattened(pose: Pose) -> list[float]:
    """The twelve numbers that a table holds for a pose."""
    return [number for vector in (*to_axes(pose.rotation), pose.position) for number in vector]


def to_pose(transform: Transform) -> Pose:
    return Pose(transform[3], from_axes(*transform[:3]))


def load(numbers: Array) -> Transform:
    """Uncompiled, Python's floats are several times as fast as numpy's."""
    return (
        (float(numbers[0]), float(numbers[1]), float(numbers[2])),
        (float(numbers[3]), float(numbers[4]), float(numbers[5])),
        (float(numbers[6]), float(numbers[7]), float(numbers[8])),
        (float(numbers[9]), float(numbers[10]), float(numbers[11])),
    )


def load_point(numbers: Array) -> Point:
    return float(numbers[0]), float(numbers[1]), float(numbers[2])


def store(numbers: Array, transform: Transform) -> None:
    numbers[0], numbers[1], numbers[2] = transform[0]
    numbers[3], numbers[4], numbers[5] = transform[1]
    numbers[6], numbers[7], numbers[8] = transform[2]
    numbers[9], numbers[10], numbers[11] = transform[3]


def length(vector: Point) -> float:
    x, y, z = vector
    return math.sqrt(x * x + y * y + z * z)


def turned(transform: Transform, vector: Point) -> Point:
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz), _ = transform
    x, y, z = vector
    return xx * x + yx * y + zx * z, xy * x + yy * y + zy * z, xz * x + yz * y + zz * z


def moved(transform: Transform, point: Point) -> Point:
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz), (ox, oy, oz) = transform
    x, y, z = point
    return xx * x + yx * y + zx * z + ox, xy * x + yy * y + zy * z + oy, xz * x + yz * y + zz * z + oz


def turned_back(transform: Transform, vector: Point) -> Point:
    return dot(transform[0], vector), dot(transform[1], vector), dot(transform[2], vector)


def moved_back(transform: Transform, point: Point) -> Point:
    return turned_back(transform, subtract(point, transform[3]))


def composed(outer: Transform, inner: Transform) -> Transform:
    return turned(outer, inner[0]), turned(outer, inner[1]), turned(outer, inner[2]), moved(outer, inner[3])


def seen_from(viewer: Transform, transform: Transform) -> Transform:
    """Both are given in one frame."""
    x, y, z, origin = transform
    return turned_back(viewer, x), turned_back(viewer, y), turned_back(viewer, z), moved_back(viewer, origin)


def rotation(axis: Point, angle: float) -> Transform:
    """Rodrigues' formula, for a unit axis."""
    x, y, z = axis
    sine, cosine = math.sin(angle), math.cos(angle)
    rest = 1 - cosine
    return (
        (cosine + x * x * rest, x * y * rest + z * sine, x * z * rest - y * sine),
        (x * y * rest - z * sine, cosine + y * y * rest, y * z * rest + x * sine),
        (x * z * rest + y * sine, y * z * rest - x * sine, cosine + z * z * rest),
        (0.0, 0.0, 0.0),
    )
