"""Errors and warnings, and the places in users' files that they point at."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, Self

_SHOWN_COLUMNS = 120
_CONTROLS = [*range(9), *range(11, 32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_PRIVATE_MESSAGE = "something is wrong here, but a file that is hidden or outside the programs' folder is not quoted"
_PRIVATE_HINT = "to see the details, copy the file into that folder, or give its real path on the command line"
_ESCAPES = {code: f"\\{code:03d}" for code in _CONTROLS}


def printable(text: str) -> str:
    """`text` with control characters spelt as PDL2 escapes, so that it cannot drive a terminal."""
    return text.replace("\r\n", "\n").translate(_ESCAPES)


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A hint naming the nearest of `known`, or nothing if none is near."""
    spellings = {candidate.upper(): candidate for candidate in known}
    nearest = get_close_matches(name.upper(), spellings, n=1, cutoff=0.65)
    return f"did you mean {spellings[nearest[0]]}?" if nearest else ""


class Source:
    """The text of one file, under the name by which the user knows it."""

    def __init__(self, name: str, text: str = "") -> None:
        self.name = name
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self.folder: Path | None = None  # of the file that the user named, and from which this one was reached
        self.is_private = False  # it may be used, but no message or page may quote it

    @property
    def quotable_text(self) -> str:
        return (
            "-- This file is hidden or outside the programs' folder, so it is not shown."
            if self.is_private
            else self.text
        )

    def place_at(self, offset: int) -> "Place":
        return Place(self, self.text.count("\n", 0, offset) + 1, offset - self.text.rfind("\n", 0, offset))

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")


class Place(NamedTuple):
    """A position in a source, counted from 1. Line 0 is the file as a whole."""

    source: Source
    line: int = 0
    column: int = 1

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}" if self.line else self.source.name

    def excerpt(self) -> list[str]:
        """The source line, with a caret under the column."""
        if self.source.is_private or not 0 < self.line <= len(self.source.lines):
            return []
        text = self.source.lines[self.line - 1].replace("\t", " ").rstrip()
        first = max(0, self.column - _SHOWN_COLUMNS + 20)
        indent = len(printable(text[first : self.column - 1]))
        return [f"{self.line:5} | {text[first : first + _SHOWN_COLUMNS]}", f"{'':5} | {' ' * indent}^"]


class Call(NamedTuple):
    """One level of a PDL2 call stack."""

    routine: str
    place: Place


Severity = Literal["error", "warning", "note"]


class _DiagnosticFields(NamedTuple):
    severity: Severity
    message: str
    place: Place | None = None
    hint: str = ""
    stack: Sequence[Call] = ()


class Diagnostic(_DiagnosticFields):
    """Something to tell the user about a place. A complaint about a private file loses its words, which may echo it."""

    __slots__ = ()

    def __new__(
        cls, severity: Severity, message: str, place: Place | None = None, hint: str = "", stack: Sequence[Call] = ()
    ) -> Self:
        if severity != "note" and place and place.source.is_private:
            message, hint = _PRIVATE_MESSAGE, _PRIVATE_HINT
        return super().__new__(cls, severity, message, place, hint, stack)

    def __str__(self) -> str:
        lines = [f"{self.place or 'pdlang'}: {self.severity}: {self.message}"]
        lines += self.place.excerpt() if self.place else []
        lines += _stack_lines(self.stack)
        if self.hint:
            lines.append("  hint: " + self.hint.replace("\n", "\n        "))
        return printable("\n".join(lines))


def _stack_lines(stack: Sequence[Call]) -> list[str]:
    if len(stack) < 2:
        return []
    lines = [f"  in {call.routine} at {call.place.source.name}, line {call.place.line}" for call in stack]
    return lines if len(lines) <= 12 else [*lines[:6], f"  ... {len(lines) - 10} more calls", *lines[-4:]]


class PdlError(Exception):
    """The root of every error that pdlang raises on purpose."""

    def __init__(self, message: str, place: Place | None = None, hint: str = "") -> None:
        if place and place.source.is_private:
            message, hint = _PRIVATE_MESSAGE, _PRIVATE_HINT
        super().__init__(message)
        self.message = message
        self.place = place
        self.hint = hint
        self.stack: Sequence[Call] = ()
        self.related: Sequence[Diagnostic] = ()

    @property
    def file(self) -> str | None:
        return self.place.source.name if self.place else None

    @property
    def line(self) -> int | None:
        return self.place.line or None if self.place else None

    @property
    def diagnostics(self) -> Sequence[Diagnostic]:
        return [Diagnostic("error", self.message, self.place, self.hint, self.stack), *self.related]

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class CheckError(PdlError):
    """All the mistakes found in a file. Its own place and message are those of the first."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        first = next(found for found in diagnostics if found.severity == "error")
        super().__init__(first.message, first.place, first.hint)
        self.args = (diagnostics,)  # from which pickle makes it again, for a pool of processes
        self._diagnostics = diagnostics

    @property
    def diagnostics(self) -> Sequence[Diagnostic]:
        return self._diagnostics


class UsageError(PdlError):
    """A wrong option or argument, as opposed to a mistake in a file."""


class BlockedError(PdlError):
    """Every program waits for something that nothing in the run can bring about."""


class RunError(PdlError):
    """A statement failed. `number` is what ERR_TRAP_ON names and $ERROR shows."""

    EXECUTION = 36864

    def __init__(self, message: str, hint: str = "", number: int = EXECUTION) -> None:
        super().__init__(message, hint=hint)
        self.number = number
        self.arm = 0  # the one that it concerns, from 1; 0 if that is not known
        self.target: tuple[float, ...] | None = None  # of a move that failed: x, y, z in the world, in metres

    @property
    def diagnostics(self) -> Sequence[Diagnostic]:
        """Its words tell of the run and not of the file's text, so they stay even in a private file."""
        own, *related = super().diagnostics
        return [own._replace(message=self.message, hint=self.hint), *related]
