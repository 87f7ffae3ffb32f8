"""Rigid transforms."""

import math
from typing import NamedTuple

import numpy as np

from pdlang.geometry.algebra import (
    NO_ROTATION,
    ZERO,
    Array,
    Number,
    Quaternion,
    Vector,
    add,
    conjugate,
    multiply,
    rotate,
    scale,
)
from pdlang.geometry.rotations import from_zyz, to_matrix, to_zyz

MM = 1e-3
DEGREE = math.pi / 180


class Pose(NamedTuple):
    """One frame in another: `tool_in_world = flange_in_world @ tool_in_flange`."""

    position: Vector = ZERO
    rotation: Quaternion = NO_ROTATION

    def __matmul__(self, other: "Pose") -> "Pose":
        if other is IDENTITY:
            return self
        if self is IDENTITY:
            return other
        return Pose(self.transform(other.position), multiply(self.rotation, other.rotation))

    def transform(self, point: Vector) -> Vector:
        return add(self.position, rotate(self.rotation, point))

    def inverse(self) -> "Pose":
        if self is IDENTITY:
            return self
        back = conjugate(self.rotation)
        return Pose(scale(rotate(back, self.position), -1.0), back)

    @staticmethod
    def from_mm_deg(x: float, y: float, z: float, a: float, e: float, r: float) -> "Pose":
        """From the six numbers of a POSITION."""
        if not (x or y or z or a or e or r):
            return IDENTITY
        return Pose((x * MM, y * MM, z * MM), from_zyz(a * DEGREE, e * DEGREE, r * DEGREE))

    def to_mm_deg(self) -> tuple[Number, ...]:
        """The six numbers of a POSITION."""
        return *scale(self.position, 1 / MM), *scale(to_zyz(self.rotation), 1 / DEGREE)

    def to_matrix(self) -> Array:
        """The homogeneous 4x4 matrix, or a stack of them."""
        parts = np.broadcast_arrays(*self.position, *self.rotation)
        matrix = np.zeros((*parts[0].shape, 4, 4))
        matrix[..., :3, :3], matrix[..., :3, 3] = to_matrix(parts[3:]), np.stack(parts[:3], axis=-1)
        matrix[..., 3, 3] = 1
        return matrix


IDENTITY = Pose()
