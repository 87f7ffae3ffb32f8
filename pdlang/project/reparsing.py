"""Parse a text again after an edit, in a time that depends on the edit.

PDL2 is parsed line by line, so the text is cut into pieces between statements. A piece whose text is unchanged keeps
its nodes, which are moved in place to where it now stands. That spoils the earlier tree.
"""

from collections.abc import Iterator
from copy import copy
from functools import cached_property
from itertools import pairwise

from pdlang.errors import CheckError, Source
from pdlang.language.findings import Findings
from pdlang.language.limits import MAX_LINES, MAX_TOKENS
from pdlang.language.syntax import nodes as s
from pdlang.language.syntax.lines import may_be_joined
from pdlang.language.syntax.nesting import Nesting
from pdlang.language.syntax.parser import lex, parse_lines
from pdlang.language.syntax.statements import Statement, statements
from pdlang.language.syntax.tree import SyntaxTree, parse_program

_LINES_PER_PIECE = 12  # an edit costs three pieces, and each piece has a small overhead


class Piece:
    """Whole statements. `line` and `offset` count what stands before them."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.line = self.offset = 0
        self.line_count = text.count("\n")
        self.doubtful_names: set[str] = set()
        findings = Findings(Source("", text.replace("\ufeff", " ", text.startswith("\ufeff"))))
        self.items = parse_lines(findings, self.doubtful_names)
        self.mistakes = findings.in_order()  # their lines count within the piece
        self._nodes = list(set(s.walk([*self.items])))

    @cached_property
    def statements(self) -> list[Statement]:
        """Their offsets count within the piece."""
        return list(statements(self.text))

    def move_to(self, line: int, offset: int) -> None:
        if down := line - self.line:
            for node in self._nodes:
                node.at = node.at[0] + down, node.at[1]
        if shift := offset - self.offset:
            for node in self._nodes:
                start, end = node.range
                if end:
                    node.range = start + shift, end + shift
        self.line, self.offset = line, offset


class Reparser:
    """For one file. `parse` gives what `parse_program` would, but goes on even if PROGRAM is missing."""

    def __init__(self) -> None:
        self.pieces: list[Piece] = []

    def parse(self, findings: Findings) -> SyntaxTree:
        text = findings.source.text
        if len(text) > MAX_TOKENS or text.count("\n") > MAX_LINES:
            parse_program(Findings(findings.source))  # raises if the file is over a limit
        try:
            self._update(text)
        except CheckError:  # a piece is over a limit, whose message needs the whole file
            self.pieces = []
            return parse_program(findings)
        tree = SyntaxTree(findings.source)
        items: list[s.Node] = []
        for piece in self.pieces:
            items += piece.items
            tree.doubtful_names |= piece.doubtful_names
            for mistake in piece.mistakes:
                assert mistake.place
                findings.error((piece.line + mistake.place.line, mistake.place.column), mistake.message, mistake.hint)
        items = [_unfilled(item) if isinstance(item, s.Routine | s.Record) else item for item in items]
        first = items[0] if items else None
        if first and not (isinstance(first, s.Header) or (isinstance(first, s.Marker) and first.word == "PROGRAM")):
            findings.error(first.at, "a program starts with PROGRAM and its name")
            items.insert(0, s.Marker(first.at, "PROGRAM", broken=True))
        tree.header, tree.declarations, tree.body = Nesting(items, findings).program()
        return tree

    def _update(self, text: str) -> None:
        old = self.pieces
        head, start = 0, 0
        while head < len(old) and text.startswith(old[head].text, start):
            head, start = head + 1, start + len(old[head].text)
        if not (head == len(old) and start == len(text)):
            tail, end = len(old), len(text)
            while tail > head and text.endswith(old[tail - 1].text, start, end):
                tail, end = tail - 1, end - len(old[tail - 1].text)
            # The edit may have joined a statement to one in a neighbouring piece.
            if head:
                head, start = head - 1, start - len(old[head - 1].text)
            if tail < len(old):
                tail, end = tail + 1, end + len(old[tail].text)
            known = {piece.text: piece for piece in old[head:tail]}
            middle = [known.pop(part) if part in known else Piece(part) for part in _cut(text[start:end])]
            self.pieces = [*old[:head], *middle, *old[tail:]]
        line = offset = 0
        for piece in self.pieces:
            piece.move_to(line, offset)
            line, offset = line + piece.line_count, offset + len(piece.text)


def _unfilled(item: s.Routine | s.Record) -> s.Node:
    """Nesting fills these in, so it gets a copy."""
    item = copy(item)
    if isinstance(item, s.Record):
        item.fields = []
    return item


def _cut(text: str) -> Iterator[str]:
    lines = text.split("\n")
    cuts = [0]
    last_code = ""
    for number, line in enumerate(lines):
        if line.lstrip().startswith("--") or not line.strip():
            continue
        if last_code and number - cuts[-1] >= _LINES_PER_PIECE and _stand_apart(last_code, line):
            cuts.append(number)
        last_code = line
    yield from ("\n".join(lines[first:last]) + "\n" for first, last in pairwise(cuts))
    yield "\n".join(lines[cuts[-1] :])


def _stand_apart(line: str, following: str) -> bool:
    """A \\ at the end is a stray token here, since the line end that it escapes is not given."""
    before, after = list(lex(line)), next(lex(following), None)
    return bool(before and after and "\\" not in (before[-1], after) and not may_be_joined(before[-1], after))
