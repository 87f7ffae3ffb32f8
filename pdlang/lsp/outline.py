"""The structure of a program: its outline, and what can be folded."""

from collections.abc import Iterator
from itertools import groupby

from lsprotocol import types as lsp

from pdlang.language.syntax import nodes as s
from pdlang.language.syntax.indentation import levels_of
from pdlang.lsp.positions import range_of
from pdlang.project.buffers import Buffer, Span
from pdlang.project.program import Program
from pdlang.project.scopes import Scopes

_KIND = lsp.SymbolKind
_LONGEST_DETAIL = 80


def outline(program: Program, scopes: Scopes) -> list[lsp.DocumentSymbol]:
    """The declarations, and last the main body. Each body has its handlers and labels."""
    buffer, tree = program.buffer, program.tree
    entries = list(_entries(buffer, [*tree.declarations]))
    parsed = {node.at[0] for node in tree.declarations if isinstance(node, s.Routine)}
    for region in scopes.routines:
        if region.first not in parsed and region.name:  # its header has a mistake
            span = buffer.offset_of(region.first, 1), buffer.offset_of(region.last, len(buffer.text) + 1)
            start = buffer.text.find(region.name, span[0] + len("ROUTINE"))
            entries.append(_entry(buffer, region.name, _KIND.Function, span, start))
    if scopes.begin <= len(buffer.lines):
        start, children = buffer.offset_of(scopes.begin, 1), list(_entries(buffer, _landmarks(tree.body)))
        main = _entry(buffer, "BEGIN", _KIND.Module, (start, len(buffer.text)), start, "main body", children)
        main.name = tree.header.name or main.name
        entries.append(main)
    return sorted(entries, key=lambda entry: entry.range.start)


def _entries(buffer: Buffer, nodes: list[s.Node]) -> Iterator[lsp.DocumentSymbol]:
    def text(span: Span) -> str:
        return " ".join(buffer.text[span[0] : span[1]].split())[:_LONGEST_DETAIL]

    bodies = {node.name.upper() for node in nodes if isinstance(node, s.Routine) and node.body is not None}
    for node in nodes:
        start = buffer.offset_of(*node.at)
        match node:
            case s.Constant():
                yield _entry(buffer, node.name, _KIND.Constant, node.range, start, text(node.value.range))
            case s.Variables():
                detail = text(node.type.range)
                for name in node.names:
                    yield _entry(buffer, name.text, _KIND.Variable, name.range, name.range[0], detail)
            case s.NodeFields():
                yield from (_entry(buffer, f.text, _KIND.Field, f.range, f.range[0]) for f, _ in node.fields)
            case s.Record():
                fields = list(_entries(buffer, [*node.fields]))
                for field in fields:
                    field.kind = _KIND.Field
                yield _entry(buffer, node.name, _KIND.Struct, node.range, start, "", fields)
            case s.Routine() if node.body is not None or node.name.upper() not in bodies:
                parts = _entries(buffer, [*node.parameters, *node.declarations, *_landmarks(node.body)])
                signature = buffer.lines[node.at[0] - 1][node.at[1] - 1 + len(node.name) :].partition("--")[0].strip()
                yield _entry(buffer, node.name, _KIND.Function, node.range, start, signature, list(parts))
            case s.Handler():
                entry = _entry(buffer, "CONDITION", _KIND.Event, node.range, start)
                entry.name = f"CONDITION[{text(node.number.range)}]"
                yield entry
            case s.Label():
                yield _entry(buffer, node.name, _KIND.Key, node.range, start)


def _landmarks(body: s.Block | None) -> list[s.Node]:
    return [node for node in s.walk([body]) if isinstance(node, s.Handler | s.Label)]


def _entry(
    buffer: Buffer,
    name: str,
    kind: lsp.SymbolKind,
    span: Span,
    name_start: int,
    detail: str = "",
    children: list[lsp.DocumentSymbol] | None = None,
) -> lsp.DocumentSymbol:
    name_end = min(name_start + len(name), len(buffer.text))
    # Editors insist that the whole holds the name.
    whole = range_of(buffer, (min(span[0], name_start), max(span[1], name_end)))
    return lsp.DocumentSymbol(
        name, kind, whole, range_of(buffer, (name_start, name_end)), detail or None, children=children
    )


def folds(program: Program, scopes: Scopes) -> list[lsp.FoldingRange]:
    """Routines, whatever the formatter would indent, statements of several lines, and runs of comments."""
    buffer = program.buffer
    last_lines = {region.first - 1: region.last - 2 for region in scopes.routines if region.begin}
    opened: list[tuple[int, int]] = []  # the first line and the level of each block
    last = 0
    for item, (own, inside) in levels_of(program.items):
        line = buffer.line_of(item.range[0])
        is_cycle = isinstance(item, s.Marker) and item.word == "CYCLE"
        while opened and opened[-1][1] >= own and not is_cycle:
            closes = isinstance(item, s.Marker) and item.word.startswith(("END", "UNTIL"))
            if (first := opened.pop()[0]) < line:
                last_lines.setdefault(first, line - 1 if closes else last)
        last = buffer.line_of(item.range[1])
        if inside > own and not is_cycle:
            opened.append((line, own))
        elif last > line:
            last_lines.setdefault(line, last)
    last_lines |= {line: last for line, _ in opened}
    found = [lsp.FoldingRange(first, last) for first, last in last_lines.items() if last > first]
    for is_comment, run in groupby(enumerate(buffer.lines), key=lambda pair: pair[1].lstrip().startswith("--")):
        if is_comment and len(lines := list(run)) > 1:
            found.append(lsp.FoldingRange(lines[0][0], lines[-1][0], kind=lsp.FoldingRangeKind.Comment))
    return sorted(found, key=lambda fold: fold.start_line)
