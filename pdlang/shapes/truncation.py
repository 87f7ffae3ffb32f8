"""Notice that a mesh file is cut off. trimesh would read what is left of an STL or OBJ file without a word."""

import re

from pdlang.errors import counted

_STL_HEADER_BYTES = 84  # the last four count the triangles
_STL_TRIANGLE_BYTES = 50
_OBJ_VERTEX = re.compile(r"^v ", re.MULTILINE)
_OBJ_FACE = re.compile(r"^f (.*)", re.MULTILINE)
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
    """OBJ has no mark for its end, so a cut shows only if it falls within a line."""
    last = text[text.rfind("\n") + 1 :].split()
    if not last or last[0].startswith("#"):
        return
    if last[0] in ("v", "vn", "f") and len(last) < 4:
        raise CutOffError("its last line is incomplete")
    used = {int(corner) for face in _OBJ_FACE.findall(text) for corner in _OBJ_CORNER.findall(face)}
    if len(used) < len(_OBJ_VERTEX.findall(text)):
        raise CutOffError("its last line has no end, and some vertices belong to no face")


def check_step(data: bytes) -> None:
    if b"END-ISO-10303-21" not in data:
        raise CutOffError("END-ISO-10303-21 is missing at its end")
