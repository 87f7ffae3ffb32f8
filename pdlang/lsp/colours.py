"""Semantic tokens. They cover keywords, values and comments too, since an editor may have no grammar for PDL2."""

import re
from collections.abc import Iterator

from lsprotocol import types as lsp

from pdlang.language.syntax.statements import Statement
from pdlang.project.buffers import Span
from pdlang.project.meanings import meaning_of
from pdlang.project.program import Program
from pdlang.project.reparsing import Piece
from pdlang.project.scopes import Scopes, declared_in

_TYPE_OF = {
    "keyword": "keyword",
    "comment": "comment",
    "string": "string",
    "number": "number",
    "variable": "variable",
    "system variable": "variable",
    "constant": "variable",
    "parameter": "parameter",
    "type": "type",
    "routine": "function",
    "built-in": "function",
    "field": "property",
    "label": "label",
    "program": "namespace",
}
_TYPES = list(dict.fromkeys(_TYPE_OF.values()))
_NUMBER_OF = {kind: _TYPES.index(type_) for kind, type_ in _TYPE_OF.items()}
_DECLARATION, _READ_ONLY, _PREDEFINED = 1, 2, 4
LEGEND = lsp.SemanticTokensLegend(_TYPES, ["declaration", "readonly", "defaultLibrary"])

_COMMENT = re.compile(r"--[^\n]*")
_Coloured = tuple[int, int, str, int]  # where it starts and ends in its piece, its kind, and its modifiers


def semantic_tokens(program: Program, scopes: Scopes, span: Span | None = None) -> list[int]:
    """Five numbers for each, whose line and column count from the token before."""
    first, last = span or (0, len(program.buffer.text))
    units, data = program.buffer.units, list[int]()
    last_line = last_column = 0
    for piece in program.pieces:
        if piece.offset > last or piece.offset + len(piece.text) <= first:
            continue
        text = program.buffer.text[piece.offset : piece.offset + len(piece.text)]
        is_ascii, line, line_start, counted_to = text.isascii(), piece.line, 0, 0
        for start, end, kind, modifiers in sorted(_coloured(piece, scopes)):
            if breaks := text.count("\n", counted_to, start):
                line, line_start = line + breaks, text.rfind("\n", 0, start) + 1
            counted_to = start
            column, length = start - line_start, end - start
            if not is_ascii:
                column, length = units(text[line_start:start]), units(text[start:end])
            step = column - last_column if line == last_line else column
            data += line - last_line, step, length, _NUMBER_OF[kind], modifiers
            last_line, last_column = line, column
    return data


def _coloured(piece: Piece, scopes: Scopes) -> Iterator[_Coloured]:
    text, strings = piece.text, []
    for statement in piece.statements:
        line = piece.line + 1 + text.count("\n", 0, statement[0].start)
        for number, (kind, spelling, start, _, is_doubtful) in enumerate(statement):
            if kind in ("name", "variable") or is_doubtful:
                if found := _by_meaning(scopes, statement, number, line):
                    yield start, start + len(spelling), *found
            elif kind in _TYPE_OF:
                yield start, start + len(spelling), kind, 0
                if kind == "string" and "--" in spelling:
                    strings.append((start, start + len(spelling)))
    for start, end in strings:
        text = text[:start] + " " * (end - start) + text[end:]
    yield from ((*found.span(), "comment", 0) for found in _COMMENT.finditer(text))


def _by_meaning(scopes: Scopes, statement: Statement, number: int, line: int) -> tuple[str, int] | None:
    if (meaning := meaning_of(scopes, statement, number, line)) is None:
        return None
    modifiers = _READ_ONLY if meaning.kind == "constant" else 0
    if meaning.symbol is None and meaning.kind in ("constant", "type", "built-in", "system variable"):
        modifiers |= _PREDEFINED
    elif not scopes.is_among_statements(line) and number in declared_in(statement):
        modifiers |= _DECLARATION
    return meaning.kind, modifiers
