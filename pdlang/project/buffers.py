"""The text that an editor holds, or that a file has."""

import re
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from typing import Self

Span = tuple[int, int]  # offsets into a text with \n line ends: of the first character, and after the last

# Not str.splitlines, which also breaks at a form feed and at other characters that editors keep within a line.
LINE_END = re.compile(r"\r\n?|\n")
_CODE_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}  # codec and bytes


def has_stray_return(text: str) -> bool:
    """Whether a CR stands alone among other line ends. It ends a line in the protocol, but not in Neovim."""
    return "\n" in text and text.count("\r") > text.count("\r\n")


class Buffer:
    """Nothing changes it. `encoding` is the one in whose code units the editor counts columns."""

    def __init__(self, lines: list[str], encoding: str, has_stray_return: bool = False) -> None:
        self.lines = lines
        self.encoding = encoding
        self.has_stray_return = has_stray_return  # or had one, so that a change may have been applied to wrong lines

    @classmethod
    def of(cls, text: str, encoding: str) -> Self:
        return cls(LINE_END.split(text), encoding, has_stray_return(text))

    @cached_property
    def text(self) -> str:
        return "\n".join(self.lines)

    @cached_property
    def starts(self) -> list[int]:
        """The offset of each line."""
        return list(accumulate([len(line) + 1 for line in self.lines[:-1]], initial=0))

    def units(self, text: str) -> int:
        """Its length as the editor counts it."""
        codec, size = _CODE_UNITS[self.encoding]
        return len(text) if text.isascii() else len(text.encode(codec, "surrogatepass")) // size

    def offset_of(self, line: int, column: int) -> int:
        """For a place as pdlang counts it, from 1."""
        line = min(max(line, 1), len(self.lines)) - 1
        return self.starts[line] + min(column - 1, len(self.lines[line]))

    def line_of(self, offset: int) -> int:
        """From 0."""
        return bisect_right(self.starts, offset) - 1

    def common_lines(self, other: "Buffer") -> tuple[int, int]:
        """How many lines the two share at the start, and then at the end."""
        ours, theirs = self.lines, other.lines
        most = min(len(ours), len(theirs))
        head = next((count for count in range(most) if ours[count] != theirs[count]), most)
        return head, next((count for count in range(most - head) if ours[~count] != theirs[~count]), most - head)
