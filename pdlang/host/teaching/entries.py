"""Where one entry ends and the next begins."""

import re
from collections.abc import Sequence
from pathlib import Path

from pdlang.errors import PdlError, Source
from pdlang.language.findings import Findings
from pdlang.language.nesting import UnfinishedError
from pdlang.language.parser import parse_entry
from pdlang.text import decode

_OPENER = re.compile(r"\s*(IF|FOR|WHILE|REPEAT|SELECT|TRY|CONDITION|ROUTINE)\b(?!.*\bEXPORTED\b)", re.IGNORECASE)
_CLOSER = re.compile(r"\b(END(IF|FOR|WHILE|SELECT|TRY|CONDITION|MOVE|OPEN|RECORD|NODEDEF)?|UNTIL)\b", re.IGNORECASE)
_RUNS_ON = re.compile(r"\s*(MOVE|MOVEFLY|OPEN)\b.*,\s*", re.IGNORECASE)
_NOT_CODE = re.compile(r"""'[^'\n]*'|"[^"\n]*"|--.*""")


def read_script(name: str, data: bytes) -> Source:
    return Source(name, str(decode(Path(name), data)))


def is_unfinished(text: str) -> bool:
    """Whether the text stops inside a block, so that more lines must follow."""
    findings = Findings(Source("", text))
    try:
        parse_entry(findings)
        findings.raise_errors()
    except UnfinishedError:
        return True
    except PdlError:
        # A block with a mistake in it is refused whole. Cut short, its later lines would run on their own.
        lines = _NOT_CODE.sub("", text).split("\n")
        opened = sum(bool(_OPENER.match(line) or _RUNS_ON.fullmatch(line)) for line in lines)
        return opened > sum(bool(_CLOSER.search(line)) for line in lines)
    return False


def entry_length(lines: Sequence[str], first: int) -> int:
    """How many lines, from `first` on, make one entry. A pendant command ends a block that is still open."""
    for last in range(first, len(lines)):
        if last > first and lines[last].lstrip().startswith(":"):
            return last - first
        if (last == first or _CLOSER.search(lines[last])) and not is_unfinished("\n".join(lines[first : last + 1])):
            return last + 1 - first
    return len(lines) - first
