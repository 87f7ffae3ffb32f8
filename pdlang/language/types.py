"""The types of PDL2."""

import math
from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct

from pdlang.language.limits import MAX_STRING

_NUMBER_BYTES = 32
_CHARACTER_BYTES = 2
_AGGREGATE_BYTES = 96  # for a list or a string, before its content
_AXES_BYTES = 16 * _NUMBER_BYTES  # the arm is not known yet, so count the most axes that one may have
_UNLISTED_BYTES = {"JOINTPOS": _AXES_BYTES, "XTNDPOS": _AXES_BYTES, "SEMAPHORE": 128, "PATH": 1024}  # beside the fields


class Type(Struct, frozen=True, dict=True):
    kind: str
    sizes: tuple[int | None, ...] = ()  # of an array or a string; None where a parameter takes any
    element: "Type | None" = None  # of an array; the node of a path
    name: str = ""  # of a record
    fields: tuple[tuple[str, "Type"], ...] = ()
    arm: int = 0  # of a JOINTPOS or an XTNDPOS; 0 for the program's

    def __str__(self) -> str:
        sizes = ", ".join("*" if size is None else str(size) for size in self.sizes)
        text = self.name or self.kind
        text += f"[{sizes}]" if sizes and (self.element or any(self.sizes)) else ""
        return f"{text} OF {self.element}" if self.element else text

    @property
    def is_scalar(self) -> bool:
        """Whether a value is replaced by assignment, rather than copied into place."""
        return self.kind in ("INTEGER", "REAL", "BOOLEAN", "STRING", "ANY")

    @property
    def is_geometric(self) -> bool:
        return self.kind in ("VECTOR", "POSITION", "JOINTPOS", "XTNDPOS")

    @property
    def leaf(self) -> "Type":
        """The element of an array; any other type itself."""
        return self.element if self.kind == "ARRAY" and self.element else self

    @cached_property
    def depth(self) -> int:
        """How many levels of fields and elements it has."""
        parts = [self.element] if self.element else [field for _, field in self.fields]
        return max((part.depth + 1 for part in parts), default=0)

    @cached_property
    def is_assignable(self) -> bool:
        return self.leaf.kind not in ("PATH", "SEMAPHORE") and all(part.is_assignable for _, part in self.leaf.fields)

    @cached_property
    def size_bytes(self) -> int:
        """The memory that counts toward the limit: about what a full value takes, without the nodes of a path."""
        if self.kind == "ARRAY":
            return self.array_bytes([size or 0 for size in self.sizes])
        if self.kind == "STRING":
            return _AGGREGATE_BYTES + _CHARACTER_BYTES * (self.sizes[0] or MAX_STRING)
        if self.is_scalar:
            return _NUMBER_BYTES
        own_bytes = _UNLISTED_BYTES.get(self.kind, 0)
        return _AGGREGATE_BYTES + own_bytes + sum(field.size_bytes for _, field in self.fields)

    def array_bytes(self, sizes: Sequence[int]) -> int:
        """`size_bytes` of this array, if it had these sizes."""
        rows = sizes[0] if len(sizes) == 2 else 0
        return (1 + rows) * _AGGREGATE_BYTES + math.prod(sizes) * self.leaf.size_bytes

    def field(self, name: str) -> tuple[int, "Type"] | None:
        return next(((i, type_) for i, (own, type_) in enumerate(self.fields) if own == name.upper()), None)


def array_of(element: Type, *sizes: int | None) -> Type:
    return Type("ARRAY", sizes, element)


ANY = Type("ANY")  # of what pdlang does not simulate, and of a mistake that is already reported
INTEGER = Type("INTEGER")
REAL = Type("REAL")
BOOLEAN = Type("BOOLEAN")
STRING = Type("STRING", (None,))
SEMAPHORE = Type("SEMAPHORE")
VECTOR = Type("VECTOR", fields=tuple((name, REAL) for name in "XYZ"))
POSITION = Type("POSITION", fields=tuple((name, REAL) for name in "XYZAER"))
JOINTPOS = Type("JOINTPOS")
XTNDPOS = Type("XTNDPOS", fields=(("POS", POSITION), ("AUX", array_of(REAL, None))))
TARGET = Type("TARGET", name="point")  # of a move
TARGET_KINDS = ("POSITION", "JOINTPOS", "XTNDPOS")

SIMPLE = {t.kind: t for t in (INTEGER, REAL, BOOLEAN, STRING, SEMAPHORE, VECTOR, POSITION, JOINTPOS, XTNDPOS)}
TYPE_WORDS = (*SIMPLE, "ARRAY", "PATH")


def path_of(node: Type) -> Type:
    tables = (("FRM_TBL", array_of(POSITION, 7)), ("COND_TBL", array_of(INTEGER, 32)))
    return Type("PATH", element=node, fields=(("NODE", array_of(node, None)), *tables))


def matches(wanted: Type, given: Type) -> bool:
    """Whether a variable of one type can stand for the other. Records match by their fields."""
    if wanted is given or "ANY" in (wanted.kind, given.kind):
        return True
    if wanted.kind != given.kind:
        return False
    if wanted.kind == "ARRAY" and wanted.sizes:
        sizes = zip(wanted.sizes, given.sizes, strict=False)
        if len(wanted.sizes) != len(given.sizes) or any(a and b and a != b for a, b in sizes):
            return False
    if wanted.element and given.element:
        return matches(wanted.element, given.element)
    if wanted.kind == "RECORD" and wanted.fields:
        return len(wanted.fields) == len(given.fields) and all(
            name == other_name and field.leaf.sizes == other.leaf.sizes and matches(field, other)
            for (name, field), (other_name, other) in zip(wanted.fields, given.fields, strict=True)
        )
    return True


def accepts(wanted: Type, given: Type) -> bool:
    """Whether a value of the given type can be assigned or passed."""
    return matches(wanted, given) or (wanted.kind, given.kind) == ("REAL", "INTEGER")


def a_or_an(type_: Type) -> str:
    text = str(type_)
    return f"an {text}" if text[0] in "AEIOUXaeiou" else f"a {text}"
