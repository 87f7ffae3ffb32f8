"""Lay a program out. Only blanks and the case of keywords change, and every word stays on its line."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby

from pdlang.errors import Source
from pdlang.language.findings import Findings
from pdlang.language.syntax import nodes as s
from pdlang.language.syntax.indentation import levels_of
from pdlang.language.syntax.nesting import CLOSERS, Nesting
from pdlang.language.syntax.parser import parse_lines
from pdlang.language.syntax.spacing import Spacing
from pdlang.language.syntax.statements import statements

INDENT = "  "
_WIDEST_ALIGNED = 60  # a longer line would push the comments of its neighbours out of sight
_LINE_END = re.compile(r"\r\n?|\n")
_BLANK = re.compile(r"\s+")
_ENDS_OF_STATEMENTS = ("ENDMOVE", "ENDOPEN")


@dataclass
class _Line:
    code: str = ""
    comment: str = ""
    level: int = 0
    level_after: int = 0
    ends_a_block: bool = False
    code_end: int = 0  # the offset in the old text after its last word


def formatted(text: str, name: str = "") -> str:
    """Keeps each line end as it is. Raises a CheckError if the text does not parse."""
    source = Source(name, text)
    lines = _lines_of(source)
    _indent_comments(lines)
    ends = [*_LINE_END.findall(text), ""]
    byte_order_mark = "\ufeff" if text.startswith("\ufeff") else ""
    return byte_order_mark + "".join(line + end for line, end in zip(_texts(lines), ends, strict=True))


def _lines_of(source: Source) -> list[_Line]:
    findings = Findings(source)
    items = parse_lines(findings)
    spacing, levels = Spacing(items), list(levels_of(items))
    item_starts = [item.range[0] for item in items]
    Nesting(items, findings).program()
    findings.raise_errors()

    text = source.text
    starts = [0, *accumulate(len(line) + 1 for line in source.lines)]
    lines = [_Line(code_end=start) for start in starts[:-1]]
    for words in statements(text):
        for word, (blank, spelling) in zip(words, spacing.spell(words), strict=True):
            line = lines[bisect_right(starts, word.start) - 1]
            item, (own, inside) = levels[bisect_right(item_starts, word.start) - 1]
            if not line.code:
                runs_on = word.start != item.range[0] and word.keyword not in _ENDS_OF_STATEMENTS
                line.level, line.ends_a_block = own + runs_on, _ends_a_block(item)
            if word.start > line.code_end:
                line.code += _BLANK.sub("", text[line.code_end : word.start])
            line.code += f" {spelling}" if blank and line.code else spelling
            line.code_end, line.level_after = word.end, inside
    for line, end in zip(lines, starts[1:], strict=True):
        rest, dashes, comment = text[line.code_end : end - 1].partition("--")
        # What the parser skips there: semicolons, the \ that joins the next line, and the end-of-file mark of DOS.
        line.code = (line.code + _BLANK.sub("", rest).replace("\\", " \\")).lstrip()
        line.comment = dashes + comment.rstrip(" \t")
    return lines


def _ends_a_block(item: s.Node) -> bool:
    return isinstance(item, s.Marker) and (item.word in CLOSERS or item.word in ("ELSE", "CATCH"))


def _indent_comments(lines: list[_Line]) -> None:
    """A comment goes with the code below it, unless that ends a block, or the comment touches only the code above."""
    above = _Line()
    waiting: list[_Line] = []
    for line in lines:
        if not line.code:
            waiting.append(line)
            continue
        touching = next((count for count, each in enumerate(waiting) if not each.comment), 0)
        for count, each in enumerate(waiting):
            each.level = above.level_after if line.ends_a_block or count < touching else line.level
        above, waiting = line, []


def _texts(lines: list[_Line]) -> Iterator[str]:
    """The comments after code are aligned within each run of lines of one level."""
    for _, group in groupby(lines, key=lambda line: (line.level, bool(line.code or line.comment))):
        run = list(group)
        widths = (len(line.code) for line in run if line.comment)
        width = max((width for width in widths if width <= _WIDEST_ALIGNED), default=0)
        for line in run:
            text = f"{line.code:{width}}  {line.comment}" if line.code and line.comment else line.code or line.comment
            yield INDENT * line.level + text if text else ""
