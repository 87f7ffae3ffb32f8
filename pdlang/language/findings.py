"""Collect the mistakes of one file."""

from pdlang.errors import CheckError, Diagnostic, Place, Source
from pdlang.language.limits import MAX_ERRORS
from pdlang.language.syntax import At


class Findings:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.errors = 0
        self._found: list[Diagnostic] = []

    def error(self, at: At, message: str, hint: str = "") -> None:
        self._found.append(Diagnostic("error", message, Place(self.source, *at), hint))
        self.errors += 1
        if self.errors == MAX_ERRORS:
            self.give_up(at, f"stopping after {MAX_ERRORS} errors")

    def warning(self, at: At, message: str, hint: str = "") -> None:
        self._found.append(Diagnostic("warning", message, Place(self.source, *at), hint))

    def give_up(self, at: At, message: str, hint: str = "") -> None:
        raise CheckError([*self.in_order(), Diagnostic("error", message, Place(self.source, *at), hint)])

    def in_order(self) -> list[Diagnostic]:
        return sorted(self._found, key=lambda found: found.place[1:] if found.place else ())

    def raise_errors(self) -> None:
        if self.errors:
            raise CheckError(self.in_order())
