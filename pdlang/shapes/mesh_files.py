"""Read STL, OBJ, glTF, DAE and STEP files, and refuse those that would give a wrong shape."""

import importlib.util
import io
import logging
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from pdlang.errors import PdlError, Place, Source
from pdlang.geometry.algebra import Array, Vector
from pdlang.geometry.pose import MM
from pdlang.shapes import dialects, truncation
from pdlang.shapes.solids import Mesh, joined
from pdlang.text import decode_text, read_bytes

MAX_TRIANGLES = 1_000_000
MAX_MESH_BYTES = 256 * 2**20
UNITS = {"mm": MM, "cm": 10 * MM, "m": 1.0, "in": 25.4 * MM}

# Bounds on the longest side of a mesh. Outside them, its unit is taken for a mistake.
_LARGEST = 50.0
_SMALLEST = 1 * MM
_SMALLEST_IF_GUESSED = 10 * MM  # a machine of 3 m, saved in metres, reads as 3 mm

_FORMATS = {
    ".stl": "STL",
    ".obj": "OBJ",
    ".glb": "glTF",
    ".gltf": "glTF",
    ".dae": "DAE",
    ".step": "STEP",
    ".stp": "STEP",
}
_WITHOUT_UNIT = ("STL", "OBJ")
_STEP_CHORD_MM = 0.05  # how far the triangles may lie from a curved face
_Y_UP_TO_Z_UP = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
_EXPORT_AGAIN = "export or copy it again"


def read_mesh(path: Path, unit: str | None = None, scale: Vector | None = None) -> Mesh:
    """The whole of a file as one mesh. See `read_pieces`."""
    return joined(read_pieces(path, unit, scale))


def read_pieces(path: Path, unit: str | None = None, scale: Vector | None = None) -> list[Mesh]:
    """One mesh for each colour in a file.

    `unit` overrides the file's own, which for STL and OBJ is the millimetre. `scale` is for the mesh of a URDF: it
    multiplies X, Y and Z, and STL and OBJ are then in metres.
    """
    try:
        kind = _kind(path)
        scene = _load(path, kind)
        metres = _metres_per_unit(scene, kind, unit, is_urdf=scale is not None)
        axes = _Y_UP_TO_Z_UP if kind == "glTF" and _has_y_up(path) else np.eye(3)
        pieces = _pieces(scene, np.diag(scale or (1.0, 1.0, 1.0)) @ axes * metres)
        _check_size(pieces, kind, unit, is_urdf=scale is not None)
    except truncation.CutOffError as sign:
        raise PdlError(f"the mesh is cut off or damaged: {sign}", Place(Source(str(path))), _EXPORT_AGAIN) from None
    except PdlError as error:
        error.place = error.place or Place(Source(str(path)))
        raise
    return pieces


def _kind(path: Path) -> str:
    kind = _FORMATS.get(path.suffix.lower())
    if kind is None:
        raise PdlError("this kind of file cannot be read as a mesh", hint="export it as STL, OBJ, glTF, DAE or STEP")
    if kind == "STEP" and not importlib.util.find_spec("cascadio"):
        raise PdlError("reading STEP needs an extra", hint="pip install 'pdlang[step]', or export the model as STL")
    return kind


def _whole_data(path: Path, kind: str) -> bytes:
    """Text comes back in UTF-8, with plain line ends."""
    data = read_bytes(path, MAX_MESH_BYTES)
    if not data.strip():
        raise PdlError("the mesh file is empty", hint=_EXPORT_AGAIN)
    if data.startswith(b"version https://git-lfs"):
        raise PdlError("this is a Git LFS pointer, and not the mesh itself", hint="run: git lfs pull")
    if kind == "STL" and truncation.is_binary_stl(data):
        data = truncation.whole_binary_stl(data)
        _check_count(truncation.stated_triangles(data))
    elif kind in _WITHOUT_UNIT:
        text = Source(path.name, decode_text(data).text).text.replace("\t", " ")
        _check_count(text.count("endfacet") if kind == "STL" else text.count("\nf "))
        text = dialects.with_decimal_points(text)
        if kind == "STL":
            truncation.check_text_stl(text)
        else:
            truncation.check_obj(text := dialects.plain_obj(text))
        data = text.encode()
    elif kind == "glTF":
        dialects.check_gltf(data)
    elif kind == "STEP":
        truncation.check_step(data)
    return data


def _load(path: Path, kind: str) -> Any:
    """A trimesh scene. The files that it names are looked for only in its own folder."""
    data = _whole_data(path, kind)
    import trimesh

    options: dict[str, Any] = {"process": False}
    if kind == "DAE":
        options["ignore_broken"] = False  # or a broken part would be left out in silence
    if kind == "STEP":
        options["tol_linear"] = _STEP_CHORD_MM
    logging.getLogger("trimesh").setLevel(logging.CRITICAL)  # it complains of textures, which are not used
    try:
        with warnings.catch_warnings(action="ignore"):
            resolver = trimesh.resolvers.FilePathResolver(str(path))
            return trimesh.load_scene(io.BytesIO(data), path.suffix.lower()[1:], resolver, **options)
    except Exception as error:  # trimesh passes on whatever its parsers raise
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise PdlError(f"the mesh is cut off, or is not valid {kind}: {cause}", hint=_EXPORT_AGAIN) from None


def _metres_per_unit(scene: Any, kind: str, unit: str | None, is_urdf: bool) -> float:
    from trimesh.units import unit_conversion

    if unit is not None:
        if unit not in UNITS:
            raise PdlError(f"the unit of a mesh must be one of {', '.join(UNITS)}, not {unit!r}")
        return UNITS[unit]
    if kind in _WITHOUT_UNIT:
        return 1.0 if is_urdf else MM
    return float(unit_conversion(scene.units or "meters", "meters"))


def _has_y_up(path: Path) -> bool:
    """glTF has Y up, and exporters turn the model to suit. Only trimesh writes the axes as they are."""
    return b"github.com/mikedh/trimesh" not in read_bytes(path, MAX_MESH_BYTES)


def _pieces(scene: Any, to_metres: Array) -> list[Mesh]:
    from trimesh import Trimesh

    nodes = [scene.graph[node] for node in scene.graph.nodes_geometry]
    placed = [(scene.geometry[name], matrix) for matrix, name in nodes if isinstance(scene.geometry[name], Trimesh)]
    _check_count(sum(len(geometry.faces) for geometry, _ in placed))  # a small file may place one part many times
    by_colour = defaultdict(list)
    for geometry, matrix in placed:
        if len(geometry.faces):
            by_colour[_colour(geometry)].append(_placed(geometry, to_metres @ matrix[:3]))
    if not by_colour:
        raise PdlError("the mesh has no triangles", hint="export the surfaces of the model, not its points or lines")
    return [joined(meshes, colour) for colour, meshes in by_colour.items()]


def _placed(geometry: Any, matrix: Array) -> Mesh:
    """Without the vertices that no face uses, which would count for its size."""
    used, faces = np.unique(np.asarray(geometry.faces), return_inverse=True)
    if not 0 <= used[0] <= used[-1] < len(geometry.vertices):
        raise truncation.CutOffError("a face uses a vertex that is not there")
    vertices = np.asarray(geometry.vertices)[used]
    if vertices.shape[1:] != (3,) or not np.isfinite(vertices).all() or not np.isfinite(matrix).all():
        raise PdlError("the mesh has a corner that is not three finite numbers", hint=_EXPORT_AGAIN)
    is_mirrored = np.linalg.det(matrix[:, :3]) < 0
    return Mesh(vertices @ matrix[:, :3].T + matrix[:, 3], faces.reshape(-1, 3)[:, :: -1 if is_mirrored else 1])


def _colour(geometry: Any) -> str | None:
    visual = geometry.visual
    if not visual.defined:
        return None
    red, green, blue = (visual.material if visual.kind == "texture" else visual).main_color[:3]
    return f"#{red:02x}{green:02x}{blue:02x}"


def _check_count(triangles: int) -> None:
    if triangles > MAX_TRIANGLES:
        hint = "export it more coarsely, or without the parts that the arm cannot reach"
        raise PdlError(f"the mesh has {triangles:,} triangles, and the limit is {MAX_TRIANGLES:,}", hint=hint)


def _check_size(pieces: list[Mesh], kind: str, unit: str | None, is_urdf: bool) -> None:
    size = float(np.ptp(np.vstack([piece.bounds for piece in pieces]), axis=0).max())
    is_guessed = unit is None and kind in _WITHOUT_UNIT and not is_urdf
    smallest = 0.0 if is_urdf else _SMALLEST_IF_GUESSED if is_guessed else _SMALLEST
    if smallest <= size <= _LARGEST:
        return
    if is_urdf:
        hint = 'if the file is in millimetres, give it scale="0.001 0.001 0.001"'
    elif size > _LARGEST:
        hint = "export it in millimetres" if is_guessed else 'if the file is in millimetres, give it unit = "mm"'
    elif is_guessed:
        hint = 'if the file is in metres, give it unit = "m"; if the body is really so small, unit = "mm"'
    else:
        hint = 'if the file is in metres, give it unit = "m"'
    shown = f"{size:,.0f} m" if size > _LARGEST else f"{size / MM:.3g} mm"
    raise PdlError(f"the mesh is {shown} across, so its unit seems wrong", hint=hint)
