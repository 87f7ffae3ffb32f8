"""The shapes that a body can have, each in its own frame. None can be changed, so many bodies may share one."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from pdlang.geometry.algebra import X_AXIS, Array, Vector, add, norm, scale, subtract
from pdlang.geometry.pose import Pose
from pdlang.geometry.rotations import about, to_matrix

_SIDES = 48  # of the polygon that is drawn for a circle
_BOX_SIDES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


@dataclass(frozen=True, eq=False, repr=False)
class Mesh:
    """A surface of triangles. It need not be closed. Each row of `faces` numbers three of the `vertices`."""

    vertices: Array
    faces: Array
    colour: str | None = None  # "#rrggbb", if its file gives one

    def __repr__(self) -> str:
        return f"<Mesh of {len(self.faces)} triangles>"

    @cached_property
    def bounds(self) -> Array:
        """The lowest and the highest corner."""
        return np.array([self.vertices.min(axis=0), self.vertices.max(axis=0)])

    def to_mesh(self) -> "Mesh":
        return self

    def placed(self, pose: Pose) -> "Mesh":
        return Mesh(self.vertices @ to_matrix(pose.rotation).T + pose.position, self.faces, self.colour)


@dataclass(frozen=True)
class Box:
    """Centred on the origin."""

    size: tuple[float, float, float]

    @property
    def bounds(self) -> Array:
        return _centred(*self.size)

    def to_mesh(self) -> Mesh:
        corners = np.array(list(itertools.product(*self.bounds.T)))
        return Mesh(corners, np.array([face for a, b, c, d in _BOX_SIDES for face in ((a, b, c), (a, c, d))]))


@dataclass(frozen=True)
class Cylinder:
    """Along Z, and centred on the origin."""

    radius: float
    height: float

    @property
    def bounds(self) -> Array:
        return _centred(2 * self.radius, 2 * self.radius, self.height)

    def to_mesh(self) -> Mesh:
        top = self.height / 2
        return _revolved(np.array([0, self.radius, self.radius, 0]), np.array([-top, -top, top, top]))


@dataclass(frozen=True)
class Sphere:
    radius: float

    @property
    def bounds(self) -> Array:
        return _centred(*[2 * self.radius] * 3)

    def to_mesh(self) -> Mesh:
        angles = np.linspace(0, math.pi, _SIDES // 2 + 1)
        return _revolved(self.radius * np.sin(angles), -self.radius * np.cos(angles))


@dataclass(frozen=True)
class Compound:
    """One or more shapes that move as one, each with its pose. They may overlap."""

    members: tuple[tuple["Shape", Pose], ...]

    @cached_property
    def bounds(self) -> Array:
        return self.to_mesh().bounds

    def to_mesh(self) -> Mesh:
        return joined([shape.to_mesh().placed(pose) for shape, pose in self.members])


Shape: TypeAlias = Box | Cylinder | Sphere | Mesh | Compound


def rod(start: Vector, end: Vector, radius: float = 0.0) -> Compound:
    """A cylinder between two points. With no radius it is a line, such as the beam of a light barrier."""
    x, y, z = way = subtract(end, start)
    across = math.hypot(x, y)
    turn = about((-y / across, x / across, 0.0) if across else X_AXIS, math.atan2(across, z))
    return Compound(((Cylinder(radius, norm(way)), Pose(scale(add(start, end), 0.5), turn)),))


def joined(meshes: list[Mesh], colour: str | None = None) -> Mesh:
    firsts = itertools.accumulate((len(mesh.vertices) for mesh in meshes), initial=0)
    faces = [mesh.faces + first for mesh, first in zip(meshes, firsts, strict=False)]
    return Mesh(np.vstack([mesh.vertices for mesh in meshes]), np.vstack(faces), colour)


def _centred(*size: float) -> Array:
    return np.outer([-0.5, 0.5], size)


def _revolved(radii: Array, heights: Array) -> Mesh:
    """The surface that a profile sweeps about Z. The profile rises from the axis, and returns to it."""
    angles = np.arange(_SIDES) * math.tau / _SIDES
    rings = np.outer(radii, np.cos(angles)), np.outer(radii, np.sin(angles)), np.outer(heights, np.ones(_SIDES))
    here = np.arange(len(radii) * _SIDES).reshape(-1, _SIDES)
    here[[0, -1]] = here[[0, -1], :1]  # a ring on the axis is one point
    beside = np.roll(here, -1, axis=1)
    lower = np.stack([here[1:-1], beside[1:-1], beside[2:]], axis=-1)
    upper = np.stack([here[:-2], beside[1:-1], here[1:-1]], axis=-1)
    return Mesh(np.stack(rings, axis=-1).reshape(-1, 3), np.vstack([lower, upper]).reshape(-1, 3))
