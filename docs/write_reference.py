"""Write the two reference pages from the tables that the checker and the runtime use."""

from itertools import chain, groupby
from pathlib import Path

from pdlang.language.builtins import builtins
from pdlang.language.constants import CONSTANTS
from pdlang.language.system_variables import system_variables

NOTICE = "<!-- Written by docs/write_reference.py. Change the tables in pdlang/language, and run it. -->"
OWNERS = {
    "port": "Ports",
    "controller": "Of the controller",
    "program": "Of each program",
    "arm": "Of each arm",
    "file": "In the WITH of an OPEN FILE",
    "node": "Of a path's nodes",
}
TRAITS = {"r": "read-only", "i": "input", "w": "WITH", "n": "node", "x": "no effect"}


def builtins_page() -> str:
    lines = [
        "# Built-in routines",
        "",
        NOTICE,
        "",
        "Angles are in degrees. `->` marks a variable that is written to, `[...]` what may be left out, and `...` what",
        "repeats. The commands at the end are statements, written as in `OPEN HAND 1 FOR ARM[2]` or `LOCK ARM[2]`.",
    ]
    for topic, forms in groupby(chain.from_iterable(builtins().values()), lambda form: form.topic):
        lines += ["", f"## {topic}", "", "| Form | Meaning |", "|---|---|"]
        lines += [f"| `{form}` | {form.summary} |" for form in forms]
    return "\n".join(lines) + "\n"


def system_variables_page() -> str:
    lines = [
        "# System variables",
        "",
        NOTICE,
        "",
        "A bare `$TOOL` is that of the program's arm, and `$ARM_DATA[2].TOOL` that of arm 2. WITH marks those that",
        "may stand in a WITH clause, and node those that may be a field of a NODEDEF. Other variables of a real",
        "controller are accepted: they keep what is assigned, and warn once that they have no effect.",
    ]
    for owner, variables in groupby(system_variables().values(), lambda variable: variable.owner):
        lines += ["", f"## {OWNERS.get(owner, owner.capitalize())}", ""]
        lines += ["| Name | Type | Start | Values | Use | Meaning |", "|---|---|---|---|---|---|"]
        for each in variables:
            use = ", ".join(words for trait, words in TRAITS.items() if trait in each.traits)
            columns = (f"`${each.name}`", str(each.type), start_of(each), each.allowed, use, each.summary)
            lines.append(f"| {' | '.join(columns)} |")
    return "\n".join(lines) + "\n"


def start_of(variable) -> str:
    names = (name for name in variable.allowed.split() if CONSTANTS.get(name, name) == variable.start)
    return next(names, "" if variable.start is None else str(variable.start).upper())


PAGES = {"builtins.md": builtins_page, "system-variables.md": system_variables_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        Path(__file__).with_name(name).write_text(page(), "utf-8")
