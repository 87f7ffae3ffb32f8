"""The core of a shape: what is left when a layer is taken off all round. It shows when a contact goes deep."""

from functools import lru_cache

import numpy as np

from pdlang.shapes.solids import Box, Compound, Cylinder, Mesh, Shape, Sphere

_LEAST_SHARE = 0.1  # of a length, which is kept however thick the layer is


@lru_cache(maxsize=32)  # the collision check keeps one tree for each shape, so like parts should share a core
def core_of(shape: Shape, layer: float) -> Shape:
    """That of a mesh is rough: its corners lose less, and a wall that is thinner than the layer turns inside out."""
    match shape:
        case Box(size=(x, y, z)):
            return Box((_less(x, 2 * layer), _less(y, 2 * layer), _less(z, 2 * layer)))
        case Cylinder():
            return Cylinder(_less(shape.radius, layer), _less(shape.height, 2 * layer))
        case Sphere():
            return Sphere(_less(shape.radius, layer))
        case Compound():
            return Compound(tuple((core_of(member, layer), pose) for member, pose in shape.members))
        case Mesh():
            from trimesh import Trimesh

            welded = Trimesh(shape.vertices, shape.faces)
            corners = welded.triangles - welded.vertices.mean(axis=0)
            outwards = 1.0 if np.linalg.det(corners).sum() >= 0 else -1.0  # the sign of its volume
            return Mesh(np.array(welded.vertices - outwards * layer * welded.vertex_normals), np.array(welded.faces))
    raise TypeError(shape)


def _less(length: float, loss: float) -> float:
    return max(length - loss, _LEAST_SHARE * length)
