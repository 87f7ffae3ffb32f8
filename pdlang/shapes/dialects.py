"""Forms of mesh files that trimesh would misread. Those of STL and OBJ are rewritten, and those of glTF refused."""

import re

from pdlang.errors import PdlError

_DECIMAL_COMMA = re.compile(r"v(?:ertex)? [-+\d ]*,\d")
_ODD_OBJ_LINE = re.compile(r"^(?: +[vf] |f .*[-#]|v .*#)", re.MULTILINE)
_GLTF_COMPRESSION = re.compile(rb'"extensionsRequired"\s*:\s*\[[^\]]{0,999}(?:draco_mesh|meshopt)_compression')
_GLTF_FAN = re.compile(rb'"mode"\s*:\s*6\b')


def with_decimal_points(text: str) -> str:
    """Some exporters write numbers as their user's language does. Spaces separate them, so a comma is unambiguous."""
    return text.replace(",", ".") if "," in text and _DECIMAL_COMMA.search(text) else text


def plain_obj(text: str) -> str:
    """Without indents, comments and negative numbers of vertices.

    Such a number counts back from its face, but trimesh counts back from the end of the file.
    """
    if not _ODD_OBJ_LINE.search(text):
        return text
    lines, vertices = [], 0
    for line in text.split("\n"):
        key, *values = line.partition("#")[0].split() or [""]
        vertices += key == "v"
        if key == "f":
            values = [_counted_from_the_first(corner.partition("/")[0], vertices) for corner in values]
        lines.append(" ".join([key, *values]))
    return "\n".join(lines)


def check_gltf(data: bytes) -> None:
    if _GLTF_COMPRESSION.search(data):
        raise PdlError("the mesh is compressed with Draco or meshopt", hint="export it without compression")
    if _GLTF_FAN.search(data):
        raise PdlError("the mesh has triangle fans, which cannot be read", hint="export it with plain triangles")


def _counted_from_the_first(number: str, vertices_so_far: int) -> str:
    return str(vertices_so_far + 1 + int(number)) if re.fullmatch(r"-[0-9]{1,9}", number) else number
