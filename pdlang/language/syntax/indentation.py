"""How deep each line of a program is indented."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pdlang.language.syntax import nodes as s
from pdlang.language.syntax.nesting import CLOSERS, OPENERS

_DIVIDED = {"ELSE": ("IF", "SELECT"), "CASE": ("SELECT",), "WHEN": ("CONDITION",), "CATCH": ("TRY",)}
_HAS_BRANCHES = ("SELECT", "CONDITION")  # whose dividers are indented, and their statements once more
_SECTIONS = ("CONST", "TYPE", "VAR")


class Levels(NamedTuple):
    own: int
    inside: int  # of a statement that would follow


class _Block(NamedTuple):
    word: str
    levels: Levels


def levels_of(items: Iterable[s.Node]) -> Iterator[tuple[s.Node, Levels]]:
    """For what `parse_lines` gives. The blocks need not pair up."""
    blocks: list[_Block] = []
    outside = 0  # the level where no block is open
    section_line = 0
    for item in items:
        word = item.word if isinstance(item, s.Marker) else ""
        own = blocks[-1].levels.inside if blocks else outside
        if isinstance(item, s.Header | s.Import | s.Routine) or word in ("PROGRAM", "ROUTINE", "END"):
            blocks, outside, own = [], 0, 0
        elif word in ("BEGIN", *_SECTIONS):
            blocks, outside, own, section_line = [], 1, 0, item.at[0]
        elif word == "CYCLE" and not blocks:
            own = 0
        elif isinstance(item, s.Record):
            own = 0 if item.at[0] == section_line else 1
            blocks, outside = [_Block("RECORD", Levels(own, own + 1))], 1
        elif isinstance(item, s.Declaration) and not blocks:
            outside = own = 1
        elif word in OPENERS:
            blocks.append(_Block(word, Levels(own, own + 1)))
        elif word in CLOSERS and blocks:
            own = blocks.pop().levels.own
        elif blocks and blocks[-1].word in _DIVIDED.get(word, ()):
            opener, levels = blocks[-1]
            own = levels.own + (opener in _HAS_BRANCHES)
            blocks[-1] = _Block(opener, Levels(levels.own, own + 1))
        yield item, Levels(own, blocks[-1].levels.inside if blocks else outside)
