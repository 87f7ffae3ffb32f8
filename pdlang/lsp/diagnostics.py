"""What is wrong in a file: all that `check` finds, and what the points and the arm add."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from lsprotocol import types as lsp

from pdlang.errors import Diagnostic, PdlError
from pdlang.host.checking import further_checks
from pdlang.lsp.misreading import misreadings
from pdlang.lsp.positions import range_of
from pdlang.lsp.robot_view import RobotView
from pdlang.project.buffers import Buffer, Span
from pdlang.project.project import Project

_SEVERITIES = {
    "error": lsp.DiagnosticSeverity.Error,
    "warning": lsp.DiagnosticSeverity.Warning,
    "note": lsp.DiagnosticSeverity.Information,
}
_UNDERLINED = re.compile(
    r"""POS\s*\([^()\n]*\)|\{[^{}\n]*\}|'[^'\n]*'?|"[^"\n]*"?|\d*\.\d+|\$?\w+|[:<>+=!-]=|<>|\*\*|//|\S""", re.IGNORECASE
)


def is_points_file(path: Path) -> bool:
    return path.suffix.lower() == ".lsv"


def first_findings(project: Project, path: Path) -> list[Diagnostic]:
    """Those that are quick to find. For a program, they are its mistakes of syntax, names and types."""
    misread = misreadings(project.files, path)
    if not is_points_file(path):
        return [*misread, *project.program(path).diagnostics]
    points = project.points(path.with_suffix(".pdl"))
    return [*misread, *(points.diagnostics if isinstance(points, PdlError) else points.warnings)]


def further_findings(project: Project, path: Path) -> Iterator[Diagnostic]:
    """The rest. The search stops at any of the project's checkpoints."""
    if is_points_file(path):
        return
    program = project.program(path)

    if program.first_error is None:
        locate, owner_named = partial(project.locate, beside=path), partial(project.unit_named, asking=program)
        is_called = partial(project.may_be_called, path)
        yield from further_checks(program.unit, is_called, locate, owner_named, checkpoint=project.checkpoint)
    yield from RobotView(project, path).marks()


def underlined(buffer: Buffer, diagnostic: Diagnostic) -> Span:
    """The word at its place. At the end of a line, that is the character before."""
    line, column = diagnostic.place[1:] if diagnostic.place else (1, 1)
    start = buffer.offset_of(line, column)
    if word := _UNDERLINED.match(buffer.text, start):
        return word.span()
    return max(start - 1, buffer.offset_of(line, 1)), start


def for_editor(buffer: Buffer, diagnostic: Diagnostic) -> lsp.Diagnostic:
    message = diagnostic.message + (f"\nhint: {diagnostic.hint}" if diagnostic.hint else "")
    range_ = range_of(buffer, underlined(buffer, diagnostic))
    return lsp.Diagnostic(range_, message, _SEVERITIES[diagnostic.severity], source="pdlang")


def carried_over(diagnostics: list[lsp.Diagnostic], old: Buffer, new: Buffer) -> list[lsp.Diagnostic]:
    """Those on lines that an edit has not touched, at their new places. They stand in until they are found again."""
    if not diagnostics:
        return []
    head, tail = old.common_lines(new)
    kept = []
    for each in diagnostics:
        start, end = each.range.start, each.range.end
        if start.line < head or start.line >= len(old.lines) - tail:
            line = start.line + (len(new.lines) - len(old.lines) if start.line >= head else 0)
            moved = lsp.Range(lsp.Position(line, start.character), lsp.Position(line, end.character))
            kept.append(lsp.Diagnostic(moved, each.message, each.severity, source=each.source))
    return kept
