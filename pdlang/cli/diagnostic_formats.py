"""Diagnostics for other programs to read."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from pdlang.errors import Diagnostic, printable

# GitHub's workflow commands end at a line break, and their properties at a comma or a colon.
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def as_json(diagnostics: Iterable[Diagnostic]) -> str:
    """Lines and columns count characters from 1. Both are null where a file as a whole is meant."""
    entries = [
        {
            "file": each.place.source.name if each.place else None,
            "line": each.place.line if each.place and each.place.line else None,
            "column": each.place.column if each.place and each.place.line else None,
            "severity": each.severity,
            "message": each.message,
            "hint": each.hint,
        }
        for each in diagnostics
    ]
    return json.dumps({"diagnostics": entries}, indent=2)


def as_annotation(diagnostic: Diagnostic) -> str:
    """A workflow command of GitHub Actions."""
    properties: dict[str, object] = {}
    if place := diagnostic.place:
        properties["file"] = _from_the_repository(place.source.name)
        properties |= {"line": place.line, "col": place.column} if place.line else {}
    listed = ",".join(
        f"{key}={printable(str(value)).translate(_PROPERTY_ESCAPES)}" for key, value in properties.items()
    )
    message = diagnostic.message + (f"\nhint: {diagnostic.hint}" if diagnostic.hint else "")
    command = "notice" if diagnostic.severity == "note" else diagnostic.severity
    return f"::{command} {listed}::{printable(message).translate(_MESSAGE_ESCAPES)}"


def _from_the_repository(name: str) -> str:
    """GitHub counts a path from the root of the checkout, whatever the working directory of the step is."""
    path, root = Path(name).resolve(), Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else name
