"""What the command line says on standard error."""

import sys

from pdlang import Diagnostic, printable

_COLOURS = {"error": "bold red", "warning": "bold yellow", "note": "cyan"}


def say(text: str) -> None:
    sys.stdout.flush()
    print(printable(text), file=sys.stderr)


def show(*diagnostics: Diagnostic) -> None:
    for diagnostic in diagnostics:
        if not sys.stderr.isatty():
            say(str(diagnostic))
            continue
        from rich.console import Console
        from rich.text import Text

        text = Text(str(diagnostic))
        start = text.plain.find(f" {diagnostic.severity}:")
        text.stylize("bold", 0, start)
        text.stylize(_COLOURS[diagnostic.severity], start, start + len(diagnostic.severity) + 2)
        sys.stdout.flush()
        Console(stderr=True).print(text, soft_wrap=True)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
