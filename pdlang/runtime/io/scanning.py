"""Values from text."""

import math
import re
from collections.abc import Sequence
from typing import Any, Literal

from pdlang.errors import PdlError
from pdlang.language.arithmetic import MAXINT, MININT, signed
from pdlang.language.types import Type, a_or_an
from pdlang.runtime.vm.values import KEEP, JointPos, Position, Vector, XtndPos

_BRACKETED = re.compile(r"<\s*<[^<>\n]*>[^<>\n]*>|<(?!\s*<)[^<>\n]*>|\{[^{}\n]*\}")
_REAL = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[+-]?[0-9]+)?", re.IGNORECASE)
_DIGITS = {8: re.compile("[0-7]{1,11}"), 16: re.compile("[0-9A-Fa-f]{1,8}"), 10: re.compile("[+-]?[0-9]{1,40}")}
# A field such as 900,5 between semicolons or tabs, as spreadsheets write it in much of Europe.
_WITH_COMMA = r"[+-]?[0-9][0-9. ]{0,20},[0-9]+"
_DECIMAL_COMMA = re.compile(rf"(?<=[;\t]){_WITH_COMMA}(?![^;\t\n])|(?<![^\n]){_WITH_COMMA}(?=[;\t])")
_TRUTHS = {"TRUE": True, "ON": True, "FALSE": False, "OFF": False}
_EXAMPLES = {
    "INTEGER": f"a whole number from {MININT} to {MAXINT}",
    "REAL": "a number with a decimal point, as in 1.5",
    "BOOLEAN": "TRUE, FALSE, ON or OFF",
    "VECTOR": "<x, y, z>",
    "POSITION": "<x, y, z, a, e, r, 'configuration'>",
    "JOINTPOS": "{a value for each axis}",
    "XTNDPOS": "<<x, y, z, a, e, r, 'configuration'>, {auxiliary axes}>",
}


class ShortError(Exception):
    """The input ends before the item does."""


class MalformedError(PdlError):
    """The item has been passed over."""


class Input:
    """Characters that have arrived, with LF for a line end. How they were split never changes what is read."""

    def __init__(self, text: str = "", is_complete: bool = False, delimiters: str = "") -> None:
        self.text = text
        self.at = 0
        self.is_complete = is_complete
        self.delimiters = delimiters
        self.is_file = self.is_typed = False
        self._counted = 0, 1  # a place in the text, and its line
        self.ending: Literal["", "blank", "line"] = ""  # of the last item; after a blank, more of it may come
        extra = re.escape(delimiters)
        self._gap = re.compile(rf"[\s{extra}]*")
        self._word = re.compile(rf"[^\s,;{extra}]*")
        self._line = re.compile(rf"[^\n{extra}]*")

    def __len__(self) -> int:
        return len(self.text) - self.at

    def add(self, text: str) -> None:
        if text:
            self._counted = 0, self._line_at(self.at)
            self.text, self.at = self.text[self.at :] + text, 0

    def go_to(self, place: int) -> None:
        """In an input that has arrived in one piece."""
        self.at, self.ending, self._counted = place, "", (0, 1)

    @property
    def is_blank(self) -> bool:
        return self._end_of(self._gap) == len(self.text)

    def take(self, count: int) -> str:
        if len(self) < count:
            raise ShortError
        self.at += count
        return self.text[self.at - count : self.at]

    def skip_line(self) -> None:
        """NL: go to the next line, unless the last item has ended this one."""
        if self.ending == "line":
            self.ending = ""
        elif (end := self.text.find("\n", self.at)) >= 0:
            self.at, self.ending = end + 1, ""
        elif self.is_complete and (len(self) or self.ending):
            self.at, self.ending = len(self.text), ""
        else:
            raise ShortError

    def value(self, type_: Type, formats: Sequence[int] = ()) -> Any:
        """`formats` are a width, and for an INTEGER a base."""
        width, base = abs(formats[0]) if formats else 0, formats[1] if len(formats) > 1 else 4
        if type_.kind == "STRING":
            return self._string(width)
        if type_.kind == "INTEGER" and base == 3:
            return ord(self.take(1))
        if type_.is_geometric:
            text = self._bracketed()
        elif width:
            while self.text.startswith("\n", self.at):
                self.at, self.ending = self.at + 1, "line"
            text = self._string(width).strip()
        else:
            self.at = self._end_of(self._gap)
            doubtful = self.is_file and not self.delimiters and _DECIMAL_COMMA.match(self.text, self.at)
            text = self._up_to(doubtful.end() if doubtful else self._end_of(self._word))
        try:
            return (
                _integer(text, {1: 8, 2: 16}.get(base, 10)) if type_.kind == "INTEGER" else _PARSERS[type_.kind](text)
            )
        except ValueError:
            shown = text if len(text) <= 60 else text[:60] + "..."
            where = f" on line {self._line_at(self.at - 1)}" if self.is_file else ""
            raise MalformedError(
                f"'{shown}'{where} is not {a_or_an(type_)}", hint=f"give {_EXAMPLES[type_.kind]}"
            ) from None

    def refuse_decimal_comma(self) -> None:
        """After a READ's last item, a REAL: somebody who types 1,5 does not mean to leave the 5 for the next."""
        if self.is_typed and self.text[self.at - 1 : self.at] == "," and self.text[self.at : self.at + 1].isdigit():
            self.skip_line()
            raise MalformedError("a comma cannot be a decimal mark", hint=f"give {_EXAMPLES['REAL']}")

    def _string(self, width: int) -> str:
        if self.ending == "blank":
            self._finish_item()
        self._need_more()
        found = self._line.match(self.text, self.at, self.at + width if width else len(self.text))
        assert found
        if width and found.end() == self.at + width:
            self.ending = ""
            return self.take(width)
        return self._up_to(found.end())

    def _bracketed(self) -> str:
        self.at = self._end_of(self._gap)
        self._need_more()
        if found := _BRACKETED.match(self.text, self.at):
            self.at = found.end()
            self._finish_item()
            return found[0]
        return self._up_to(self._end_of(self._line))

    def _up_to(self, end: int) -> str:
        """An item that only the character after it, or the end of the input, can end."""
        self._need_more()
        if end == len(self.text) and not self.is_complete:
            raise ShortError
        text = self.take(end - self.at)
        self._finish_item()
        return text

    def _finish_item(self) -> None:
        while len(self) and self.text[self.at] in " \t" and self.text[self.at] not in self.delimiters:
            self.at += 1
        self.ending = "" if len(self) else "blank"
        if len(self) and self.text[self.at] in "\n,;" + self.delimiters:
            self.ending = "line" if self.take(1) == "\n" else ""

    def _line_at(self, place: int) -> int:
        start, line = self._counted
        self._counted = max(place, start), line + self.text.count("\n", start, max(place, start))
        return self._counted[1]

    def _need_more(self) -> None:
        if not len(self):
            raise ShortError

    def _end_of(self, pattern: re.Pattern[str]) -> int:
        found = pattern.match(self.text, self.at)
        assert found
        return found.end()


def _integer(text: str, base: int) -> int:
    if not _DIGITS[base].fullmatch(text):
        raise ValueError
    number = int(text, base)
    if not MININT <= number <= (MAXINT if base == 10 else 0xFFFFFFFF):
        raise ValueError
    return signed(number)


def _real(text: str) -> float:
    if not _REAL.fullmatch(text := text.strip()) or math.isinf(number := float(text)):
        raise ValueError
    return number


def _boolean(text: str) -> bool:
    if text.upper() not in _TRUTHS:
        raise ValueError
    return _TRUTHS[text.upper()]


def _parts(text: str, brackets: str) -> list[str]:
    text = text.strip()
    if text[:1] + text[-1:] != brackets:
        raise ValueError
    return [part.strip() for part in text[1:-1].split(",")]


def _vector(text: str) -> Vector:
    x, y, z = map(_real, _parts(text, "<>"))
    return Vector([x, y, z])


def _position(text: str) -> Position:
    parts = _parts(text, "<>")
    if len(parts) not in (6, 7):
        raise ValueError
    return Position([*map(_real, parts[:6]), "".join(parts[6:]).strip("'\"")])


def _joints(text: str) -> JointPos:
    parts = _parts(text, "{}")
    return JointPos(_real(part) if part else KEEP for part in parts if parts != [""])


def _extended(text: str) -> XtndPos:
    position, closer, auxiliary = text[1:-1].partition(">")
    return XtndPos([_position(position + closer), list(_joints(auxiliary.strip(" ,")))])


_PARSERS = {
    "REAL": _real,
    "BOOLEAN": _boolean,
    "VECTOR": _vector,
    "POSITION": _position,
    "JOINTPOS": _joints,
    "XTNDPOS": _extended,
}
