"""What programs call their ports: the constants that they write as an index, as in `$DOUT[open_door]`."""

import re
from collections.abc import Iterable, Iterator

from pdlang.language.symbols import ConstantSymbol, Unit
from pdlang.language.syntax.tokens import code_tokens

_MAY_NAME_A_PORT = re.compile(r"\$\w+\s*\[\s*[A-Za-z_]")  # most lines of a long program need no tokens


def port_names(units: Iterable[Unit]) -> dict[str, list[str]]:
    """By port, such as `$DOUT[3]`. The first program that names a port decides. Private files are left out."""
    names: dict[str, list[str]] = {}
    for unit in units:
        own: dict[str, dict[str, None]] = {}
        for port, name in () if unit.source.is_private else _uses(unit):
            own.setdefault(port, {})[name] = None
        names = {port: list(found) for port, found in own.items()} | names
    return names


def _uses(unit: Unit) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(unit.source.lines, 1):
        words = [token.text.upper() for token in code_tokens(line)] if _MAY_NAME_A_PORT.search(line) else []
        for bank, opening, name, closing in zip(words, words[1:], words[2:], words[3:], strict=False):
            symbol = unit.symbols.get(name) if (bank[0], opening, closing) == ("$", "[", "]") else None
            if not (isinstance(symbol, ConstantSymbol) and type(symbol.value) is int):
                continue
            if not symbol.place.source.is_private and not _is_hidden(unit, name, number):
                yield f"{bank}[{symbol.value}]", symbol.name


def _is_hidden(unit: Unit, name: str, line: int) -> bool:
    """By a parameter or a variable of the routine around the line."""
    around = (routine for routine in unit.routines if routine.place.line <= line <= routine.end[0])
    return any(own.name.upper() == name for routine in around for own in (*routine.parameters, *routine.locals))
