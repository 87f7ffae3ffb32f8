"""What programs call their ports: the constants that they write as an index, as in `$DOUT[open_door]`.

A constant also counts if it is passed to a routine that uses its parameter so. The checker replaces constants by
their values, so this reads the tokens.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pdlang.language.symbols import ConstantSymbol, RoutineSymbol, Unit
from pdlang.language.syntax.tokens import code_tokens

_WORD = re.compile(r"\$\w+(?=\s*\[\s*[A-Za-z_])|[A-Za-z_]\w*")
_LONGEST_CALL = 10  # lines

_PortParameters = dict[tuple[str, str], set[tuple[int, str]]]  # by the key of a routine: which parameter, which bank


class _Use(NamedTuple):
    bank: str  # such as $DOUT, or HAND
    name: str  # in capitals
    line: int


def port_names(units: Sequence[Unit]) -> dict[str, list[str]]:
    """By port, such as `$DOUT[3]` or `HAND[1]`. The first program that names one decides. No private file does."""
    parameters: _PortParameters = {}
    while True:  # until no routine turns out to pass a further parameter on
        known = sum(map(len, parameters.values()))
        found = [_names_in(unit, parameters) for unit in units]
        if known == sum(map(len, parameters.values())):
            return {port: names for own in reversed(found) for port, names in own.items()}


def _names_in(unit: Unit, parameters: _PortParameters) -> dict[str, list[str]]:
    """It also adds to `parameters`."""
    names: dict[str, dict[str, None]] = {}
    for bank, name, line in list(_uses(unit, parameters)):
        routine = next((each for each in unit.routines if each.place.line <= line <= each.end[0]), None)
        own = [each.name.upper() for each in (*routine.parameters, *routine.locals)] if routine else []
        symbol = unit.symbols.get(name)
        if routine and name in own:
            if own.index(name) < len(routine.parameters):
                parameters.setdefault(routine.key, set()).add((own.index(name), bank))
        elif isinstance(symbol, ConstantSymbol) and type(symbol.value) is int and not symbol.place.source.is_private:
            names.setdefault(f"{bank}[{symbol.value}]", {})[symbol.name] = None
    return {port: list(found) for port, found in names.items()}


def _uses(unit: Unit, parameters: _PortParameters) -> Iterator[_Use]:
    routines = {
        name: parameters[symbol.key]
        for name, symbol in unit.symbols.items()
        if isinstance(symbol, RoutineSymbol) and symbol.key in parameters
    }
    lines = unit.source.lines
    for number, line in enumerate(lines, 1):
        if not any(word[0] == "$" or word == "HAND" or word in routines for word in _WORD.findall(line.upper())):
            continue  # most lines of a long program need no tokens
        words = _words(line)
        for index, (word, following) in enumerate(pairwise(words)):
            if word[0] == "$" and following == "[" and words[index + 3 : index + 4] == ["]"]:
                yield _Use(word, words[index + 2], number)
            elif word == "HAND" and index + 2 == len(words) and unit.attributes.arm == 1:
                yield _Use(word, following, number)
            elif word in routines and following == "(":
                arguments = _arguments(_words("\n".join(lines[number - 1 : number + _LONGEST_CALL]))[index + 2 :])
                yield from (_Use(bank, arguments[at], number) for at, bank in routines[word] if at < len(arguments))


def _words(text: str) -> list[str]:
    return [token.text.upper() for token in code_tokens(text)]


def _arguments(words: Sequence[str]) -> list[str]:
    """The text of each. `words` start after the opening bracket."""
    arguments, depth = [""], 0
    for word in words:
        depth += (word in ("(", "[", "{")) - (word in (")", "]", "}"))
        if depth < 0:
            break
        if word == "," and not depth:
            arguments.append("")
        else:
            arguments[-1] += word
    return arguments
