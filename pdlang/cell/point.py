"""A taught value, and where in a variable it belongs."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from pdlang.cell.lsv import Record

_BLANKS_AT_MARKS = re.compile(r"\s*([.,\[\]])\s*")


class Point(Struct, frozen=True):
    """A point, or another field of a record or a node that holds one. An autosave is a JSON list of these."""

    name: str  # of the variable
    kind: str
    value: Any  # as nested lists; None if it is not taught
    frames: str = ""  # those in force when it was taught, as PDL2 statements
    arm: int = 1
    index: int = 0  # in an ARRAY[n] of points, from 1
    size: int = 0  # of that array
    part: str = ""  # within any other variable, such as .NODE[3].$MAIN_POS

    @property
    def selector(self) -> str:
        """What follows the variable's name."""
        return f"[{self.index}]" if self.index else self.part

    @property
    def label(self) -> str:
        return self.name + self.selector

    @property
    def key(self) -> str:
        return self.label.upper()


def variable_name(label: str) -> str:
    return re.split(r"[.\[]", label, maxsplit=1)[0].strip()


def squeezed_label(label: str) -> str:
    """Without the blanks that PDL2 allows around its marks."""
    return _BLANKS_AT_MARKS.sub(r"\1", label.strip())


def is_within(label: str, outer: str) -> bool:
    """Whether it is `outer` or a part of that. `grid[1]` stands for a row of a grid."""
    label, outer = label.upper(), outer.upper()
    return label == outer or label.startswith((f"{outer}.", f"{outer}[", f"{outer.removesuffix(']')},"))


def points_in(record: Record) -> Iterator[Point]:
    """Those that have a value."""
    if record.problem or record.value is None:
        return
    name = variable_name(record.name)
    if not record.is_array:
        yield Point(name, record.kind, record.value, part=record.name.removeprefix(name))
        return
    for index, value in enumerate(record.value, 1):
        if value is not None:
            yield Point(name, record.kind, value, index=index, size=len(record.value))


def rounded(value: Any) -> Any:
    """To a millionth of a mm or degree, as points are taught. A plain number stays as it is."""
    if not isinstance(value, list):
        return value
    return [round(part, 6) + 0.0 if isinstance(part, float) else rounded(part) for part in value]
