"""A short cut for running generated programs, whose thousands of moves differ only in the numbers of their POS.

The middle of such a series is taken out of the text before it is lexed. Its numbers are attached to the move before it,
and whatever the checker finds in that move holds for all. Tools that need a node for each line do not use this.
"""

import re
from array import array

from pdlang.language.syntax import nodes as s

_FEWEST_LINES = 100

_NUMBER = r" *[+-]?(?:[0-9]{1,9}(?:\.[0-9]*+)?|\.[0-9]++) *"  # some of what the grammar takes
_NUMBERS = rf"(?:{_NUMBER},){{5}}{_NUMBER}"
_BEFORE = r"[ \t]*+MOVE(?:FLY)? +(?:(?:JOINT|LINEAR) +)?TO +POS *\("
_AFTER = r"(?:, *'[A-Z0-9 :+-]*' *)?\)(?: +ADVANCE)?"
_LINE_END = r"[ \t]*+(?:--[^\n]*+)?\n"
_SERIES = re.compile(
    rf"^(?P<before>{_BEFORE}){_NUMBERS}(?P<after>{_AFTER}){_LINE_END}(?:(?P=before){_NUMBERS}(?P=after){_LINE_END})*+",
    re.IGNORECASE | re.MULTILINE,
)
_NUMBERS_OF_LINES = re.compile(r"^[^(]*+\(((?:[^,]*+,){5}[^,)]*+)[^\n]*+", re.MULTILINE)


def fold_series(text: str) -> tuple[str, dict[int, s.MorePoints]]:
    """The text without the middle of each series, and what was taken out, by the line of the move before it.

    All else keeps its line and column. The first two lines of a series and the last stay, because the lines round it
    may continue a statement.
    """
    parts: list[str] = []
    folded, done, line = {}, 0, 1
    for series in _SERIES.finditer(text):
        if text.count("\n", *series.span()) < _FEWEST_LINES:
            continue
        start = text.index("\n", text.index("\n", series.start()) + 1) + 1
        end = text.rindex("\n", start, series.end() - 1) + 1
        rows = _NUMBERS_OF_LINES.findall(text, start, end)
        line += text.count("\n", done, start)
        folded[line - 1] = s.MorePoints(array("d", map(float, ",".join(rows).split(","))))
        parts += text[done:start], "\\\n" * (len(rows) - 1), "\n"  # continued lines, which the lexer skips as one
        done, line = end, line + len(rows)
    return "".join([*parts, text[done:]]), folded
