"""One program as an editor needs it: analysed whatever mistakes it has, and with its words."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pdlang.errors import Diagnostic
from pdlang.language.analysis import Analysis
from pdlang.language.syntax import nodes as s
from pdlang.language.syntax.statements import Statement, Word
from pdlang.project.buffers import Buffer, Span
from pdlang.project.reparsing import Piece


class Mention(NamedTuple):
    """A word, with the statement that it stands in."""

    words: Statement
    number: int  # of the word
    base: int  # the offset from which the words count
    line: int  # from 1

    @property
    def word(self) -> Word:
        return self.words[self.number]

    @property
    def span(self) -> Span:
        return self.base + self.word.start, self.base + self.word.end


class Program:
    """The nodes and words are good only until its file is parsed again. The symbols and the buffer stay good."""

    def __init__(self, path: Path, buffer: Buffer, analysis: Analysis, pieces: list[Piece]) -> None:
        self.path, self.buffer, self.pieces = path, buffer, pieces
        self.tree, self.unit, self.diagnostics = analysis
        self.source = self.tree.source

    @cached_property
    def first_error(self) -> Diagnostic | None:
        return next((each for each in self.diagnostics if each.severity == "error"), None)

    @cached_property
    def items(self) -> list[s.Node]:
        """What its lines hold, before they are paired into blocks."""
        return [item for piece in self.pieces for item in piece.items]

    def mentions(self, span: Span | None = None, containing: str = "") -> Iterator[Mention]:
        """Every word of the pieces that touch the span, and that contain this text in capitals."""
        start, end = span or (0, len(self.source.text))
        first = max(bisect_right(self.pieces, start, key=lambda piece: piece.offset) - 1, 0)
        for number in range(first, len(self.pieces)):
            piece = self.pieces[number]
            if piece.offset > end:
                return
            if containing in piece.text.upper():
                yield from _mentions_in(piece)

    def mentions_on(self, line: int) -> list[Mention]:
        span = self.buffer.offset_of(line, 1), self.buffer.offset_of(line, len(self.source.text) + 1)
        return [mention for mention in self.mentions(span) if mention.line == line]

    def mention_at(self, offset: int) -> Mention | None:
        """A cursor between a name and a symbol is on the name."""
        touching = [each for each in self.mentions((offset, offset)) if each.span[0] <= offset <= each.span[1]]
        return min(reversed(touching), key=lambda each: each.word.kind == "symbol", default=None)


def _mentions_in(piece: Piece) -> Iterator[Mention]:
    line, counted_to = piece.line + 1, 0
    for statement in piece.statements:
        for number, word in enumerate(statement):
            line += piece.text.count("\n", counted_to, word.start)
            counted_to = word.start
            yield Mention(statement, number, piece.offset, line)
