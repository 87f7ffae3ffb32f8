"""Strings as data: their words, the numbers that their bytes hold, and IP addresses."""

import math
import re
import struct

from pdlang.errors import RunError
from pdlang.language.arithmetic import signed
from pdlang.runtime.builtins import builtin
from pdlang.runtime.builtins.strings import overwritten
from pdlang.runtime.vm.task import Task
from pdlang.runtime.vm.values import Reference, is_blank

_INTEGER_LAYOUTS = {1: "<B", 2: "<h", 4: "<i"}  # by size, as in a binary file
_REAL_LAYOUT = "<f"
_IP_ADDRESS = re.compile(r"\s*" + r"\.".join(["([0-9]{1,3})"] * 4) + r"\s*")


@builtin("STR_TOKENS")
def tokens(_: Task, text: str, separators: str, into: Reference) -> int:
    parts = into.peek()
    if into.type.leaf.kind != "STRING" or len(into.type.sizes) != 1:
        raise RunError("STR_TOKENS needs an ARRAY OF STRING with one dimension")
    found = re.findall(f"[^{re.escape(separators)}]+", text) if separators else [text] if text else []
    if len(found) > len(parts):
        raise RunError(f"the string has {len(found)} parts, and the array has room for {len(parts)}")
    parts[:] = [part[: into.capacity] for part in found] + [""] * (len(parts) - len(found))
    return len(found)


def _integer_layout(size: int) -> str:
    if size not in _INTEGER_LAYOUTS:
        raise RunError(f"an INTEGER takes 1, 2 or 4 bytes, not {size}")
    return _INTEGER_LAYOUTS[size]


def _unpacked(text: str, start: int, layout: str) -> float:
    end = start - 1 + struct.calcsize(layout)
    if start < 1 or end > len(text):
        raise RunError(f"the characters {start} to {end} are outside the string, which has {len(text)}")
    try:
        number: float = struct.unpack(layout, text[start - 1 : end].encode("latin-1"))[0]
    except UnicodeEncodeError:
        raise RunError("a character with a code above 255 is not a byte") from None
    return number


def _pack(into: Reference, start: int, layout: str, number: float) -> None:
    size = struct.calcsize(layout)
    try:
        characters = struct.pack(layout, number).decode("latin-1")
    except (struct.error, OverflowError):
        raise RunError(f"{number} does not fit into {size} byte{'s' if size > 1 else ''}") from None
    if start - 1 + size > into.capacity:
        raise RunError(f"the string holds {into.capacity} characters, and this needs {start - 1 + size}")
    into.set(overwritten("" if is_blank(into.peek()) else into.get(), start, characters))


@builtin("STR_GET_INT")
def integer_in(_: Task, text: str, start: int, size: int = 4) -> int:
    return int(_unpacked(text, start, _integer_layout(size)))


@builtin("STR_SET_INT")
def put_integer(_: Task, into: Reference, start: int, number: int, size: int = 4) -> None:
    _pack(into, start, _integer_layout(size), number)


@builtin("STR_GET_REAL")
def real_in(_: Task, text: str, start: int) -> float:
    if not math.isfinite(number := _unpacked(text, start, _REAL_LAYOUT)):
        raise RunError(f"these bytes hold {number}, which no REAL can")
    return number


@builtin("STR_SET_REAL")
def put_real(_: Task, into: Reference, start: int, number: float) -> None:
    _pack(into, start, _REAL_LAYOUT, number)


@builtin("STR_TO_IP")
def address_in(_: Task, text: str) -> int:
    found = _IP_ADDRESS.fullmatch(text)
    if found is None or any(int(part) > 255 for part in found.groups()):
        raise RunError(f"'{text}' is not an IP address", "write it like '192.168.0.2'")
    return signed(int.from_bytes(bytes(map(int, found.groups()))))


@builtin("IP_TO_STR")
def address_as_text(_: Task, address: int) -> str:
    return ".".join(map(str, address.to_bytes(4, signed=True)))
