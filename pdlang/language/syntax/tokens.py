"""Every character of a text as a token, with the blanks and comments that the parser skips."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from pdlang.language.syntax.parser import keywords, lex

Kind = Literal["keyword", "name", "variable", "number", "string", "point", "symbol", "comment", "blank", "stray"]

KINDS: dict[str, Kind] = {
    "NAME": "name",
    "SYSTEM_NAME": "variable",
    "INTEGER": "number",
    "REAL": "number",
    "STRING": "string",
    "POSITION": "point",  # the lexer reads a POS(...) or {...} of plain numbers as one token
    "JOINTS": "point",
    "NEWLINE": "blank",
    "STRAY": "stray",
}
_COMMENT_OR_BLANK = re.compile(r"(?P<comment>--[^\n]*)|[^-]+")


class Token(NamedTuple):
    kind: Kind
    text: str
    start: int  # an offset into the text

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def tokenise(text: str) -> Iterator[Token]:
    """Joined together, the tokens give the text again. It may have any mistakes."""
    end = 0
    for token in lex(text):
        start = token.start_pos or 0
        yield from _skipped(text, end, start)
        yield Token("keyword" if token.type in keywords() else KINDS.get(token.type, "symbol"), str(token), start)
        end = start + len(token)
    yield from _skipped(text, end, len(text))


def _skipped(text: str, start: int, end: int) -> Iterator[Token]:
    for found in _COMMENT_OR_BLANK.finditer(text, start, end):
        yield Token("comment" if found["comment"] else "blank", found[0], found.start())


def code_tokens(text: str) -> list[Token]:
    """Without blanks and comments."""
    return [token for token in tokenise(text) if token.kind not in ("blank", "comment")]


def names_in(text: str) -> set[str]:
    """In capitals. Words in strings and comments do not count."""
    return {token.text.upper() for token in tokenise(text) if token.kind == "name"}
