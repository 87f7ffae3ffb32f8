"""The shapes that a page draws, each packed once. web/models.js makes triangles of them."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from pdlang.geometry.pose import IDENTITY, Pose
from pdlang.report.packing import packed, pose_numbers
from pdlang.shapes.solids import Box, Compound, Cylinder, Mesh, Shape

MOST_TRIANGLES = 300_000  # of one mesh, as it is drawn
_GRID_STEPS = 2**16 - 1  # along a mesh's longest side


class Piece(NamedTuple):
    """A piece without a colour takes that of its body."""

    shape: Shape
    pose: Pose = IDENTITY
    colour: str | None = None


class Models:
    """`data` only grows, so another thread may read a copy of it."""

    def __init__(self) -> None:
        self.data: list[dict[str, Any]] = []
        self._numbers: dict[tuple[Piece, ...], int] = {}

    def number(self, pieces: Iterable[Piece], bevel: float) -> int:
        """The edges of boxes and cylinders are drawn rounded, by up to `bevel`."""
        key = tuple(pieces)
        if key not in self._numbers:
            self._numbers[key] = len(self.data)
            self.data.append({"pieces": [each for piece in key for each in _piece_data(*piece)], "bevel": bevel})
        return self._numbers[key]


def _piece_data(shape: Shape, pose: Pose, colour: str | None) -> Iterator[dict[str, Any]]:
    common = {"pose": pose_numbers(pose), "colour": colour}
    match shape:
        case Compound(members):
            for member, within in members:
                yield from _piece_data(member, pose @ within, colour)
        case Box(size):
            yield common | {"box": size}
        case Cylinder(radius, height):
            yield common | {"cylinder": (radius, height)}
        case Mesh():
            yield common | {"mesh": _mesh_data(shape)}
        case _:
            yield common | {"sphere": shape.radius}


def _mesh_data(mesh: Mesh) -> dict[str, Any]:
    """Vertices snap to a fine grid, on which equal ones merge. A mesh with too many triangles merges on a coarser one.

    Coordinates and corners go as differences from the one before, which compress well.
    """
    low, high = mesh.bounds
    step = float((high - low).max()) / _GRID_STEPS or 1.0
    points = np.rint((mesh.vertices - low) / step).astype(np.int64)
    for dropped_bits in (0, *range(5, 13)):
        cells = (points >> dropped_bits) @ [2**32, 2**16, 1]
        faces = mesh.faces[(cells[mesh.faces] != cells[np.roll(mesh.faces, 1, axis=1)]).all(axis=1)]
        if len(faces) <= MOST_TRIANGLES:
            break
    # A cell is drawn as the first of its vertices that a face uses, which lies on the true surface.
    _, first_uses, corners = np.unique(cells[faces.ravel()], return_index=True, return_inverse=True)
    by_first_use = np.argsort(first_uses)
    coordinates = points[faces.ravel()[first_uses[by_first_use]]].T
    return {
        "low": low.tolist(),
        "step": step,
        "coordinates": packed(np.diff(coordinates, prepend=0) % 2**16, np.uint16),
        "corners": packed(np.diff(np.argsort(by_first_use)[corners], prepend=0), np.int32),
    }
