"""What may be typed at the cursor. It needs only the scopes and the text of the line, so it waits for no analysis."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from pdlang.language.glossary import predefined_names
from pdlang.language.symbols import TypeSymbol
from pdlang.language.syntax.parser import keywords
from pdlang.language.syntax.statements import Word, statements
from pdlang.language.system_variables import find_system_variable, known_names, system_variables
from pdlang.language.types import TARGET_KINDS, TYPE_WORDS
from pdlang.language.unsimulated import unsimulated_builtins
from pdlang.project.meanings import (
    ARM_TABLE,
    FRAMES,
    NAME_PROGRAMS,
    Meaning,
    field_of,
    is_type_wanted,
    of_symbol,
    type_ending_at,
)
from pdlang.project.scopes import SECTIONS, Scopes, text_at

MOST_OFFERED = 150  # the editor asks again as more is typed

_TYPED = re.compile(r"\$?\w*$", re.ASCII)
_CODE = re.compile(r"""(?:[^'"-]|-(?!-)|'[^']*'|"[^"]*")*+""")
_IMPORT = re.compile(r"""\s*IMPORT\s*['"]\w*""", re.IGNORECASE)
_LONGEST_NAME = 200
_ATTRIBUTES = ("HOLD", "NOHOLD", "DETACH", "PROG_ARM", "PRIORITY", "STACK")


class Offer(NamedTuple):
    typed: str  # what a choice replaces, just before the cursor
    meanings: list[Meaning]  # the likeliest first
    is_complete: bool = True


def words_before(text: str) -> list[Word]:
    """Of the statement in which the text ends."""
    found = list(statements(text))
    is_ended = text.rstrip().endswith(";") and not (found and found[-1][-1].text == ";")
    return found[-1] if found and not is_ended else []


def offer(scopes: Scopes, line: int, before: str, programs: list[str]) -> Offer:
    """`before` is the line up to the cursor, and `programs` are those that can be found."""
    typed = found[0] if (found := _TYPED.search(before[-_LONGEST_NAME:])) else ""
    candidates: Iterable[Meaning]
    if _IMPORT.fullmatch(before):
        candidates = (Meaning("program", name) for name in programs)
    elif typed[:1].isdigit() or not _CODE.fullmatch(before):  # a number, a string or a comment
        candidates = ()
    else:
        words = words_before(before[: len(before) - len(typed)])
        candidates = _candidates(scopes, line, words, typed, programs)
    wanted = typed.upper()
    fitting: dict[str, Meaning] = {}
    for each in candidates:
        key = each.name.upper()
        if key.startswith(wanted) or f"_{wanted.lstrip('$')}" in key:  # SPD also finds $LIN_SPD
            fitting.setdefault(key, each)
    ranked = sorted(fitting.items(), key=lambda pair: not pair[0].startswith(wanted))
    return Offer(typed, [each for _, each in islice(ranked, MOST_OFFERED)], len(fitting) <= MOST_OFFERED)


def _candidates(scopes: Scopes, line: int, words: list[Word], typed: str, programs: list[str]) -> Iterator[Meaning]:
    count, visible = len(words), scopes.visible(line)
    last = text_at(words, count - 1)
    if words and words[-1].kind == "number" and last.endswith("."):
        return
    if last == ".":
        yield from _fields(scopes, line, words)
    elif typed.startswith("$"):
        yield from _system_variables()
    elif last == "GOTO":
        yield from (Meaning("label", name) for name in scopes.labels_at(line))
    elif last in NAME_PROGRAMS and last not in visible:
        yield from (Meaning("program", name) for name in programs)
    elif last == "END" and count == 1:
        region = scopes.routine_at(line)
        yield Meaning("routine", region.name) if region else Meaning("program", scopes.unit.name)
    elif text_at(words, 0) == "PROGRAM":
        yield from (Meaning("keyword", word) for word in _ATTRIBUTES if count > 1)
    elif words and is_type_wanted(words, count) and not scopes.is_among_statements(line):
        yield from (of_symbol(symbol) for symbol in visible.values() if isinstance(symbol, TypeSymbol))
        yield from (Meaning("type", word) for word in TYPE_WORDS)
    elif last == "IN":
        yield from (Meaning("constant", name) for name in FRAMES)
    elif last in (*SECTIONS, "ROUTINE") and not scopes.is_among_statements(line):  # a new name is being typed
        return
    elif words and words[-1].ends_a_value:
        yield from _keywords()
    else:
        yield from _choices(words)
        yield from _symbols(scopes, line, words)
        expects_a_value = words and words[-1].kind == "symbol"
        yield from (*_predefined(), *_keywords()) if expects_a_value else (*_keywords(), *_predefined())


def _symbols(scopes: Scopes, line: int, words: list[Word]) -> list[Meaning]:
    """The routine's own come first, and after TO the points."""
    region, last = scopes.routine_at(line), text_at(words, len(words) - 1)
    symbols = (*(region.symbols.values() if region else ()), *scopes.globals.values())
    meanings = [of_symbol(symbol) for symbol in symbols if not isinstance(symbol, TypeSymbol)]
    if last in ("TO", "NEAR", "VIA", "ALONG") and text_at(words, 0) != "FOR":
        kinds = ("PATH",) if last == "ALONG" else TARGET_KINDS
        meanings.sort(key=lambda meaning: meaning.type.leaf.kind not in kinds)
    return meanings


def _choices(words: list[Word]) -> Iterator[Meaning]:
    """The constants that a $variable allows, after := or =."""
    if len(words) > 1 and words[-1].text in (":=", "=", "<>") and (variable := find_system_variable(words[-2].text)):
        names = (name for name in variable.allowed.split() if name in predefined_names())
        yield from (Meaning("constant", name) for name in names)


def _fields(scopes: Scopes, line: int, words: list[Word]) -> Iterator[Meaning]:
    holder = type_ending_at(scopes, words, len(words) - 2, line)
    if holder is ARM_TABLE:
        own = (each for each in system_variables().values() if each.owner in ("arm", "program"))
        yield from (Meaning("system variable", each.name, type=each.type) for each in own)
        return
    for name, _ in holder.fields:
        if field := field_of(holder, name.lower() if holder.name else name):
            yield field


@cache
def _system_variables() -> list[Meaning]:
    """Those that are simulated come first."""
    return [Meaning("system variable", f"${name}") for name in (*system_variables(), *known_names())]


@cache
def _keywords() -> list[Meaning]:
    return [Meaning("keyword", word) for word in sorted(keywords())]


@cache
def _predefined() -> list[Meaning]:
    names = sorted(predefined_names().items(), key=lambda pair: pair[0] in unsimulated_builtins())
    return [
        *(Meaning("built-in", name) for name, kind in names if kind == "built-in"),
        *(Meaning("constant", name) for name, kind in names if kind == "constant"),
    ]
