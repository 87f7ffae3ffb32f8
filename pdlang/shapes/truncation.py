"""Notice that a mesh file is cut off. trimesh would read what is left of an STL or OBJ file without a word."""

import re
from collections.abc import Iterable

from pdlang.errors import counted

_STL_HEADER_BYTES = 84  # the last four count the triangles
_STL_TRIANGLE_BYTES = 50
_OBJ_VERTEX = re.compile(r"^v ", re.MULTILINE)
_OBJ_ELEMENT = re.compile(r"^([flp]) (.*)", re.MULTILINE)  # a face, a line or a point
_OBJ_CORNER = re.compile(r"(?<!\S)\d{1,9}")  # the first number of 7/1/3 is the vertex


class CutOffError(Exception):
    """Its argument says what shows that the file is not whole."""


def is_binary_stl(data: bytes) -> bool:
    """Many binary files begin with "solid" too. But their count of triangles has a zero byte, which text has not."""
    is_utf16 = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    return b"\0" in data[:_STL_HEADER_BYTES] and not is_utf16


def stated_triangles(data: bytes) -> int:
    """As the header of a binary STL file gives them."""
    if len(data) < _STL_HEADER_BYTES:
        raise CutOffError("it ends within its header")
    return int.from_bytes(data[_STL_HEADER_BYTES - 4 : _STL_HEADER_BYTES], "little")


def whole_binary_stl(data: bytes) -> bytes:
    """Without the few bytes that some programs write after the last triangle."""
    stated, present = stated_triangles(data), (len(data) - _STL_HEADER_BYTES) // _STL_TRIANGLE_BYTES
    if present != stated:
        raise CutOffError(f"its header gives {counted(stated, 'triangle')}, but it holds {present:,}")
    return data[: _STL_HEADER_BYTES + stated * _STL_TRIANGLE_BYTES]


def check_text_stl(text: str) -> None:
    lower = text.lower()
    if lower.rfind("endfacet") > lower.rfind("endsolid") or lower.rfind("vertex ") > lower.rfind("endsolid"):
        raise CutOffError("`endsolid` does not follow its last triangle")


def check_obj(text: str) -> None:
    """OBJ has no mark for its end. But a cut leaves half a line, or vertices whose faces never came."""
    last = text[text.rfind("\n") + 1 :].split()
    if last and last[0] in ("v", "vn", "f") and len(last) < 4:
        raise CutOffError("its last line is incomplete")
    elements = _OBJ_ELEMENT.findall(text)
    used = set(map(int, _OBJ_CORNER.findall(" ".join(corners for _, corners in elements))))
    count = len(_OBJ_VERTEX.findall(text))
    if not elements or len(used) >= count:
        return
    if last and not last[0].startswith("#"):
        raise CutOffError("its last line has no end, and some vertices belong to no face")
    # A whole file may have a few loose vertices too.
    ends_in_vertices = text.rfind("\nv ") > text.rfind("\nf ") and count not in used
    if ends_in_vertices or _is_open(corners for key, corners in elements if key == "f"):
        raise CutOffError("some vertices belong to no face, and its surface is not complete")


def _is_open(faces: Iterable[str]) -> bool:
    """Whether some edge has a face on one side only."""
    edges: set[frozenset[str]] = set()
    for face in faces:
        corners = _OBJ_CORNER.findall(face)
        edges ^= {frozenset(edge) for edge in zip(corners, corners[1:] + corners[:1], strict=True)}
    return bool(edges)


def check_step(data: bytes) -> None:
    if b"END-ISO-10303-21" not in data:
        raise CutOffError("END-ISO-10303-21 is missing at its end")
