"""Read taught points from a .lsv file."""

import math
import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from lark import Lark, Token

from pdlang.errors import Diagnostic, PdlError, Place, Source
from pdlang.robots.configuration import parse_configuration

_NUMBER = re.compile(r"[+-]?(\d++\.?\d*+|\.\d+)(E[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_FLAGS = ("PRIV", "GLOB", "XPORT", "NOSAVE", "CNST")
_DETAILS = ("ARM", "AX", "LEN")
_KINDS = {
    "POS": "POSITION",
    "JNTP": "JOINTPOS",
    "XTND": "XTNDPOS",
    "VEC": "VECTOR",
    "INT": "INTEGER",
    "REA": "REAL",
    "BOO": "BOOLEAN",
    "STR": "STRING",
}
_LETTERS = {"POSITION": "XYZAER", "XTNDPOS": "XYZAER", "VECTOR": "XYZ", "JOINTPOS": ""}


class Record(NamedTuple):
    """One variable of a .lsv or .var file."""

    name: str
    place: Place
    kind: str = ""  # of the value, or of each element
    value: Any = None  # as nested lists; None where it is uninitialised
    is_array: bool = False
    problem: str = ""  # why it cannot be read
    extent: tuple[int, int] = (0, 0)  # in the text

    @property
    def warning(self) -> Diagnostic:
        """For a record with a problem."""
        return Diagnostic("warning", f"cannot read {self.name}: {self.problem}", self.place)


class _UnreadableError(Exception):
    pass


@cache
def _parser() -> Lark:
    grammar = files("pdlang.grammar").joinpath("lsv.lark").read_text("utf-8")
    return Lark(grammar, parser="lalr", lexer="basic", g_regex_flags=re.IGNORECASE)


def read_lsv(source: Source) -> list[Record]:
    records = []
    for node in _parser().parse(source.text).children:
        if not isinstance(node, Token):
            records.append(_record(source, [token for token in node.children if isinstance(token, Token)]))
        elif not records:
            place = Place(source, node.line or 0, node.column or 0)
            records.append(Record("the text at the top", place, problem="it belongs to no record"))
    return records


def _record(source: Source, tokens: list[Token]) -> Record:
    names = [token for token in tokens if token.type == "NAME"]
    name, word, *items = tokens[0], *tokens[len(names) :]
    record = Record(" ".join(names), Place(source, name.line or 0, name.column or 0))
    record = record._replace(extent=(name.start_pos or 0, tokens[-1].end_pos or 0))
    try:
        if not re.fullmatch(r"[A-Za-z_]\w*", record.name, re.ASCII):
            raise _UnreadableError("a name is one word of letters, digits and _, and starts with no digit")
        fields = list(_fields(items))
        if word.upper() in _KINDS or word.upper().startswith("STR["):
            return record._replace(kind=(kind := _KINDS[word.upper()[:4].rstrip("[")]), value=_value(kind, fields))
        if array := re.fullmatch(r"A(POS|JNTP|XTND|VEC)\[(\d{1,7})\]", word.upper()):
            kind = _KINDS[array[1]]
            return record._replace(kind=kind, value=_elements(kind, int(array[2]), fields), is_array=True)
        raise _UnreadableError(f"the layout of {word[:20]} records is not known")
    except _UnreadableError as error:
        return record._replace(problem=str(error))


def _fields(items: list[Token]) -> Iterator[tuple[str, str]]:
    """Pairs of a key and its value. A value that stands alone has no key."""
    tokens = iter(items)
    for token in tokens:
        if token.type == "KEY":
            key, value = token[:-1].strip().upper(), next(tokens, None)
            if value is None or value.type == "KEY":
                raise _UnreadableError(f"{key} has no value")
            if key not in _DETAILS:
                yield key, str(value)
        elif token.upper() not in _FLAGS:
            yield "", str(token)


def _elements(kind: str, count: int, fields: list[tuple[str, str]]) -> list[Any]:
    groups: list[list[tuple[str, str]]] = []
    for key, text in fields:
        if label := re.fullmatch(r"\[(\d{1,7})\]:?", text):
            if int(label[1]) != len(groups) + 1:
                raise _UnreadableError(f"element {label[1]} is out of order")
        elif not groups or key in ("", _LETTERS[kind][:1] or "1"):
            groups.append([(key, text)])
        else:
            groups[-1].append((key, text))
    if len(groups) != count:
        raise _UnreadableError(f"it has {len(groups)} elements, not {count}")
    return [_value(kind, group) for group in groups]


def _value(kind: str, fields: list[tuple[str, str]]) -> Any:
    if all(not text.strip("*") or (key, text[1:-1].strip()) == ("CNFG", "") for key, text in fields):
        return None
    if kind not in _LETTERS:
        return _scalar(kind, fields)
    values = dict(fields)
    if "" in values:
        raise _UnreadableError(f"{values[''][:20]} belongs to no key")
    if len(values) < len(fields):
        raise _UnreadableError("a key appears twice")
    numbers = [_number(letter, values.pop(letter, None)) for letter in _LETTERS[kind]]
    if len(numbers) == 6:
        position: list[Any] = [*numbers, _configuration(values.pop("CNFG", "''"))]
    count = sum(key.isdigit() for key in values) if kind in ("JOINTPOS", "XTNDPOS") else 0
    axes = [_number(f"axis {axis}", values.pop(str(axis), None)) for axis in range(1, count + 1)]
    if values:
        raise _UnreadableError(f"it has an unknown key {next(iter(values))}")
    return position if kind == "POSITION" else [position, axes] if kind == "XTNDPOS" else numbers or axes


def _scalar(kind: str, fields: list[tuple[str, str]]) -> Any:
    key, text = fields[0]
    if len(fields) == 1 and not key:
        if kind == "REAL":
            return _number("its value", text)
        if kind == "INTEGER" and re.fullmatch(r"[+-]?[0-9]{1,10}", text):
            return int(text)
        if kind == "BOOLEAN" and text.upper() in ("TRUE", "ON", "FALSE", "OFF"):
            return text.upper() in ("TRUE", "ON")
        if kind == "STRING" and len(text) > 1 and text[0] == text[-1] in "'\"":
            return text[1:-1]
    raise _UnreadableError(f"it does not hold one {kind}")


def _number(key: str, text: str | None) -> float:
    if text is None:
        raise _UnreadableError(f"{key} is missing")
    if not _NUMBER.fullmatch(text) or not math.isfinite(float(text)):
        advice = "; write a decimal point, not a comma" if re.search(r",\d", text) else ""
        raise _UnreadableError(f"{key} is {text[:20]}, which is not a number{advice}")
    return float(text)


def _configuration(text: str) -> str:
    if len(text) < 2 or not text[0] == text[-1] in "'\"":
        raise _UnreadableError("CNFG needs its value in plain quotes")
    try:
        parse_configuration(text[1:-1])
    except PdlError as error:
        raise _UnreadableError(error.message) from None
    return text[1:-1]


def record_text(name: str, kind: str, value: Any, arm: int = 1) -> str:
    """A POSITION, a JOINTPOS or an XTNDPOS as a record."""

    def numbers(keys: Any, values: list[float]) -> str:
        return " ".join(f" {key}: {round(number, 6) + 0.0:.12g}" for key, number in zip(keys, values, strict=False))

    if kind == "JOINTPOS":
        return f"{name} JNTP Arm: {arm} Ax: {len(value)} Priv\n{numbers(range(1, 99), value)}"
    position, auxiliary = value if kind == "XTNDPOS" else (value, [])
    head = f"XTND Arm: {arm} Ax: {len(auxiliary)}" if kind == "XTNDPOS" else "POS"
    values = f"{numbers('XYZAER', position)} {numbers(range(1, 99), auxiliary)}".rstrip()
    return f"{name} {head} Priv\n{values}\n CNFG: '{position[6]}'"
