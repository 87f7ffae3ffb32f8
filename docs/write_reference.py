"""Write the two reference pages from the tables that the checker and the runtime use."""

from itertools import chain, groupby
from pathlib import Path

from pdlang.language.builtins import builtins
from pdlang.language.constants import CONSTANTS
from pdlang.language.system_variables import system_variables
from pdlang.language.unsimulated import UNSUPPORTED_CHOICES, Effect, unsimulated_builtins, unsimulated_variables

NOTICE = "<!-- Written by docs/write_reference.py. Change the tables in pdlang/language, and run it. -->"
NOT_SIMULATED = """\
`check` accepts these, and warns where one matters. Zero, FALSE or `''` is harmless, except in
`$STRK_END_SYS_N`, `$STRK_END_SYS_P`, `$MTR_SPD_LIM` and `$ARM_USED`. For the overrides
`$LIN_SPD_RT_OVR`, `$LAD_OVR` and `$RPL_SPD_OVR` that value is 100. Any other value that could change the path, the
time or an output on a real controller is an error, which names the variable and where it was set. That holds in a WITH
clause and in a node too. A [dry run](libraries.md#a-dry-run---stub-missing) lists it as a stub and goes on.

Tracking, those overrides and outputs that follow the arm act on a move that is under way. Set then, they are
an error at once.

A simulated arm never collides, but a real one may: with real drives, a move under `$COLL_ENBL` is an error.

Reading one that was never assigned is an error. So is reading one that changes by itself on a real controller.

The names are from [Marco Nardo's keyword list](https://github.com/gammabellatrix/Comau-syntax-npp), and a few recalled
ones, most for conveyors. Their subjects and effects are inferred from the names."""
OWNERS = {
    "port": "Ports",
    "controller": "Of the controller",
    "program": "Of each program",
    "arm": "Of each arm",
    "file": "In the WITH of an OPEN FILE",
    "node": "Of a path's nodes",
}
TRAITS = {"r": "read-only", "i": "input", "w": "WITH", "n": "node", "c": "*recalled*", "o": "*own form*"}
ORIGINS = {"": "", "recalled": " *Recalled.*", "own": " *Own form.*"}
EFFECTS = {Effect.NONE: "Kept, with a warning", Effect.REGISTER: "Kept"}


def builtins_page() -> str:
    routines = [name for name, forms in builtins().items() if forms[0].topic != "Commands"]
    lines = [
        "# Built-in routines",
        "",
        NOTICE,
        "",
        "Angles are in degrees. `->` marks a variable that is written to, `[...]` what may be left out, and `...` what",
        "repeats. The commands at the end are statements, written as in `OPEN HAND 1 FOR ARM[2]` or `LOCK ARM[2]`.",
        "",
        f"pdlang has {len(routines)} built-in routines. It [lacks {len(unsimulated_builtins())} names](#not-supported)",
        "of a real controller. *Recalled* and *own form* mark real names whose use",
        "[no public source shows](compatibility.md#recalled-and-own-forms).",
    ]
    for topic, forms in groupby(chain.from_iterable(builtins().values()), lambda form: form.topic):
        lines += ["", f"## {topic}", "", "| Form | Meaning |", "|---|---|"]
        lines += [f"| `{form}` | {form.summary}{ORIGINS[form.origin]} |" for form in forms]
    lines += [
        "",
        "## Not supported",
        "",
        "A real controller has these. `check` warns of them, and running one is an error.",
    ]
    lines += ["", listed(sorted(unsimulated_builtins()))]
    return "\n".join(lines) + "\n"


def system_variables_page() -> str:
    lines = [
        "# System variables",
        "",
        NOTICE,
        "",
        "A bare `$TOOL` is that of the program's arm, and `$ARM_DATA[2].TOOL` that of arm 2. WITH marks those that",
        "may stand in a WITH clause, and node those that may be a field of a NODEDEF. The other variables of a",
        "real controller are [not simulated](#not-simulated).",
    ]
    for owner, variables in groupby(system_variables().values(), lambda variable: variable.owner):
        lines += ["", f"## {OWNERS.get(owner, owner.capitalize())}", ""]
        lines += ["| Name | Type | Start | Values | Use | Meaning |", "|---|---|---|---|---|---|"]
        for each in variables:
            lines += [row(f"${each.name}", each), *(row(f"${each.name}[i].{f.name}", f) for f in each.fields)]
    return "\n".join([*lines, *unsimulated_section()]) + "\n"


def row(name, variable) -> str:
    use = ", ".join(words for trait, words in TRAITS.items() if trait in variable.traits)
    kind = "Table" if variable.fields else str(variable.type)
    return f"| {' | '.join((f'`{name}`', kind, start_of(variable), variable.allowed, use, variable.summary))} |"


def unsimulated_section() -> list[str]:
    lines = ["", "## Not simulated", "", NOT_SIMULATED, ""]
    lines += ["| Subject | Variables | Of | Any other value | Reading |", "|---|---|---|---|---|"]
    table = unsimulated_variables()
    for feature, names in groupby(table, table.get):
        outcome = EFFECTS.get(feature.effect, f"An error at {feature.effect.refused}")
        reading = "An error" if feature.is_live else "What was assigned"
        columns = (feature.subject.capitalize(), listed(f"${n}" for n in names), feature.owner, outcome, reading)
        lines.append(f"| {' | '.join(columns)} |")
    lines += ["", f"These values of simulated settings are an error at {Effect.CARTESIAN.refused}:", ""]
    return lines + [f"- `${name}`: {listed(choices)}" for name, choices in UNSUPPORTED_CHOICES.items()]


def listed(names) -> str:
    return ", ".join(f"`{name}`" for name in names)


def start_of(variable) -> str:
    names = (name for name in variable.allowed.split() if CONSTANTS.get(name, name) == variable.start)
    return next(names, "" if variable.start is None else str(variable.start).upper())


PAGES = {"builtins.md": builtins_page, "system-variables.md": system_variables_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        Path(__file__).with_name(name).write_text(page(), "utf-8")
