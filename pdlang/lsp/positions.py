"""Between offsets into a buffer and the protocol's positions, whose columns are counted as the editor counts them."""

from bisect import bisect_right
from itertools import accumulate

from lsprotocol import types as lsp

from pdlang.project.buffers import LINE_END, Buffer, Span, has_stray_return


def index_at(buffer: Buffer, position: lsp.Position) -> tuple[int, int]:
    """The line, and the index of the character in it. A position past an end means that end."""
    if position.line >= len(buffer.lines):
        return len(buffer.lines) - 1, len(buffer.lines[-1])
    line = buffer.lines[position.line]
    if line.isascii():
        return position.line, min(position.character, len(line))
    return position.line, bisect_right(list(accumulate(map(buffer.units, line))), position.character)


def offset_at(buffer: Buffer, position: lsp.Position) -> int:
    line, index = index_at(buffer, position)
    return buffer.starts[line] + index


def range_of(buffer: Buffer, span: Span) -> lsp.Range:
    return lsp.Range(_position_of(buffer, span[0]), _position_of(buffer, span[1]))


def text_edit(buffer: Buffer, span: Span, text: str) -> lsp.TextEdit:
    return lsp.TextEdit(range_of(buffer, span), text)


def changed(buffer: Buffer, change: lsp.TextDocumentContentChangeEvent) -> Buffer:
    if not isinstance(change, lsp.TextDocumentContentChangePartial):
        return Buffer.of(change.text, buffer.encoding)
    (first, start), (last, end) = index_at(buffer, change.range.start), index_at(buffer, change.range.end)
    middle = LINE_END.split(buffer.lines[first][:start] + change.text + buffer.lines[last][end:])
    lines = [*buffer.lines[:first], *middle, *buffer.lines[last + 1 :]]
    return Buffer(lines, buffer.encoding, buffer.has_stray_return or has_stray_return(change.text))


def _position_of(buffer: Buffer, offset: int) -> lsp.Position:
    line = buffer.line_of(offset)
    return lsp.Position(line, buffer.units(buffer.lines[line][: offset - buffer.starts[line]]))
