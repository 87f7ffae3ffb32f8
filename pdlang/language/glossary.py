"""The words of PDL2, for help and completion."""

from functools import cache
from typing import NamedTuple

from pdlang.language.builtins import Builtin, builtins
from pdlang.language.constants import CONSTANTS
from pdlang.language.syntax.parser import keywords
from pdlang.language.system_variables import system_variables
from pdlang.language.types import TYPE_WORDS
from pdlang.language.unsimulated import unsimulated_builtins

_STATEMENTS = {
    "MOVE [JOINT|LINEAR] TO point [ADVANCE] [TIL condition] [WITH $name = value]": "Moves the arm to a point.",
    "MOVE CIRCULAR TO point VIA point": "Along an arc.",
    "MOVE NEAR point BY mm": "To a point, but back along the tool.",
    "MOVE AWAY mm": "Back along the tool.",
    "MOVE RELATIVE VEC(x, y, z) IN BASE|TOOL|UFRAME": "By a shift.",
    "MOVE ABOUT VEC(x, y, z) BY degrees IN BASE|TOOL|UFRAME": "Turns the tool in place.",
    "MOVE BY {j1, j2, ...}": "Each axis by an amount.",
    "MOVE ALONG path": "Through the nodes of a PATH.",
    "MOVEFLY ... ADVANCE": "A MOVE that runs on into the next without stopping.",
    "WAIT FOR condition": "Waits, as in WAIT FOR $DIN[1].",
    "WRITE (item, ..., NL)": "Writes to the screen. NL ends the line.",
    "VAR name, ... : type": "Declares variables.",
    "IF condition THEN ... [ELSE ...] ENDIF": "Chooses.",
    "FOR i := first TO last DO ... ENDFOR": "Counts.",
    "WHILE condition DO ... ENDWHILE": "Repeats.",
}


class Term(NamedTuple):
    """One form of a word."""

    name: str
    kind: str  # keyword, statement, built-in, variable or constant
    usage: str = ""
    summary: str = ""


@cache
def glossary() -> tuple[Term, ...]:
    return (
        *(Term(usage.split()[0], "statement", usage, summary) for usage, summary in _STATEMENTS.items()),
        *(Term(name, "built-in", _usage(form), form.summary) for name, forms in builtins().items() for form in forms),
        *(Term(f"${v.name}", "variable", f"${v.name} : {v.type}", v.summary) for v in system_variables().values()),
        *(Term(name, "constant") for name in CONSTANTS),
        *(Term(name, "keyword") for name in sorted({*keywords(), *TYPE_WORDS})),
    )


@cache
def predefined_names() -> dict[str, str]:
    """What each name is that needs no declaration: a type, a built-in or a constant. Commands are keywords."""
    routines = [name for name, forms in builtins().items() if forms[0].topic != "Commands"]
    return (
        dict.fromkeys([*routines, *sorted(unsimulated_builtins()), "ENCODE", "DECODE"], "built-in")
        | dict.fromkeys(CONSTANTS, "constant")
        | dict.fromkeys(TYPE_WORDS, "type")
    )


def _usage(form: Builtin) -> str:
    """A command such as OPEN HAND is no call, so its operands stand without brackets."""
    operands = str(form).removeprefix(form.name)
    return f"{form.name}, which takes {operands[1:-1]}" if form.topic == "Commands" and operands else str(form)
