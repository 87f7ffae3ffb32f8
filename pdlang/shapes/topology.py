"""How the triangles of a mesh hang together: its connected pieces, and whether it encloses anything."""

from typing import NamedTuple

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.shapes.solids import Mesh

# A mesh whose holes are a larger share of its surface is a sheet, such as a bin that is drawn with no thickness.
_LARGEST_OPENING = 1 / 8


class Topology(NamedTuple):
    faces: Array  # those of the mesh, without repeats: some programs save each triangle once for each side
    seeds: Array  # one vertex of each connected piece
    is_solid: bool


def topology_of(mesh: Mesh) -> Topology:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    vertices = np.asarray(mesh.vertices, dtype=float)
    welded = _first_equal(vertices)[mesh.faces]  # STL gives every triangle its own three vertices
    faces = welded[_first_equal(np.sort(welded, axis=1)) == np.arange(len(welded))]
    starts, ends = faces.ravel(), np.roll(faces, 1, axis=1).ravel()
    pieces = connected_components(coo_array((np.ones(len(starts)), (starts, ends)), (len(vertices),) * 2), False)[1]
    seeds = starts[np.unique(pieces[starts], return_index=True)[1]]
    uses = np.unique(np.minimum(starts, ends) * len(vertices) + np.maximum(starts, ends), return_counts=True)[1]
    return Topology(faces, vertices[seeds], bool(uses.min() > 1) or _opening(vertices[faces]) <= _LARGEST_OPENING)


def _first_equal(rows: Array) -> Array:
    """For each row, the number of the first that equals it."""
    order = np.lexsort(rows.T)
    is_first = np.concatenate([[True], np.diff(rows[order], axis=0).any(axis=1)])
    firsts = np.empty(len(rows), dtype=np.int64)
    firsts[order] = order[is_first][is_first.cumsum() - 1]
    return firsts


def _opening(triangles: Array) -> float:
    """The area vectors of a closed surface add up to zero, even if it has cracks. What is left over is its holes."""
    areas = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    total = np.linalg.norm(areas, axis=1).sum()
    return float(np.linalg.norm(areas.sum(axis=0)) / total) if total else 1.0
