"""The tokens of each statement, with the parser's verdict on which words are keywords there."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple, TypeAlias, cast

import lark

from pdlang.errors import CheckError, Source
from pdlang.language.findings import Findings
from pdlang.language.syntax.lines import RESERVED, logical_lines
from pdlang.language.syntax.parser import keywords, lex, settle_keywords
from pdlang.language.syntax.tokens import KINDS, Kind

_IN_CONDITIONS: dict[str, Kind] = {"BOTH": "keyword", "EITHER": "keyword"}
_PART_OF_A_POINT = re.compile(
    r"(?P<name>POS)|(?P<string>'[^']*'|\"[^\"]*\")|(?P<number>[\d.]+(?:E[+-]?\d+)?)|(?P<symbol>\S)", re.IGNORECASE
)


class Word(NamedTuple):
    """A token of code. Unlike the lexer's, it is never a whole POS(...) or {...}."""

    kind: Kind
    text: str
    start: int  # an offset into the text
    is_edge: bool = False  # the + or - after a port in a condition
    is_doubtful: bool = False  # a keyword after a mistake, which may be meant as a name

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def ends_a_value(self) -> bool:
        return self.kind in ("name", "variable", "number", "string") or self.text in (")", "]", "}")

    @property
    def keyword(self) -> str:
        """In capitals; nothing if it is no keyword here."""
        return self.text.upper() if self.kind == "keyword" else ""


Statement: TypeAlias = list[Word]  # a logical line; it may also be a declaration, or open or close a block


def statements(text: str) -> Iterator[Statement]:
    """The text may have any mistakes. The semicolons between statements belong to none."""
    with suppress(CheckError):  # a statement is over the limit, which the parser reports
        for line in logical_lines(lex(text), Findings(Source(""))):
            types, judged = _settled(tuple([(token.type, _spelling(token)) for token in line]))
            words: Statement = []
            for number, (token, type_) in enumerate(zip(line, types, strict=True)):
                kind, start = _kind_of(type_), token.start_pos or 0
                if kind == "point":
                    parts = _PART_OF_A_POINT.finditer(token)
                    words += [Word(cast(Kind, part.lastgroup), part[0], start + part.start()) for part in parts]
                else:
                    is_doubtful = kind == "keyword" and number > judged and type_ not in RESERVED
                    words.append(Word(kind, token.value, start, type_ in ("RISES", "FALLS"), is_doubtful))
            yield words


_SAMPLES = {"NAME": "a", "SYSTEM_NAME": "$a", "INTEGER": "1", "REAL": "1.", "STRING": "''"}
_SAMPLES |= {"POSITION": "POS(0,0,0,0,0,0)", "JOINTS": "{0}"}


def _spelling(token: lark.Token) -> str:
    """How a line parses does not depend on its names and values, so lines that differ only in those are parsed once."""
    return _SAMPLES.get(token.type) or token.upper()


@lru_cache(maxsize=4096)
def _settled(shape: tuple[tuple[str, str], ...]) -> tuple[list[str], int]:
    """The type of each token, and the number of the last that the parser has seen."""
    line = [lark.Token(type_, spelling, line=1, column=number) for number, (type_, spelling) in enumerate(shape)]
    mistake = settle_keywords(line)
    return [token.type for token in line], mistake.column if mistake and mistake.line else len(line)


@lru_cache(maxsize=256)
def _kind_of(type_: str) -> Kind:
    return "keyword" if type_ in keywords() else _IN_CONDITIONS.get(type_) or KINDS.get(type_, "symbol")
