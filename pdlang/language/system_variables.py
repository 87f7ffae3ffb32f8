"""The $variables, read from system_variables.txt."""

import math
from ast import literal_eval
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from pdlang.language.constants import CONSTANTS
from pdlang.language.types import ANY, SIMPLE, Type, array_of
from pdlang.language.unsimulated import Effect, unsimulated_variables, unsupported_choice

PER_ARM_TABLES = ("$ARM_DATA", "$CRNT_DATA", "$PROG_ARM_DATA")
SYNONYMS = {"SPD_EMT": "SPD_OPT"}  # as Comau's ROS 2 servers write it
# The fields by which a node changes a setting of another name.
NODE_SETTINGS = SYNONYMS | {
    f"SEG_{name}": name for name in ("FLY_TYPE", "FLY_PER", "FLY_TRAJ", "FLY_DIST", "STRESS_PER", "TERM_TYPE")
}


class SystemVariable(NamedTuple):
    name: str  # without the $
    type: Type
    owner: str  # port, controller, program, arm, file or node; unsimulated for the rest
    traits: str = "w"
    start: Any = None
    allowed: str = ""
    summary: str = ""
    fields: tuple["SystemVariable", ...] = ()  # of each entry of a table

    @property
    def origin(self) -> str:
        """Recalled or own, if no public source shows its use."""
        return "recalled" if "c" in self.traits else "own" if "o" in self.traits else ""

    @property
    def shapes_moves(self) -> bool:
        if feature := unsimulated_variables().get(self.name):
            return feature.effect in (Effect.MOVE, Effect.CARTESIAN)
        return "w" in self.traits and self.owner in ("arm", "program")

    def objection(self, value: Any) -> str:
        """Why this variable, or an element of it, cannot take a value; nothing if it can."""
        if not self.allowed or unsupported_choice(self.name, value):
            return ""
        if self.allowed == "positive":
            wanted = "" if value > 0 else "above 0"
        elif ".." in self.allowed:
            low, high = self.allowed.split("..")
            inside = float(low) <= value <= (float(high) if high else math.inf)
            wanted = "" if inside else f"from {low} to {high}" if high else f"at least {low}"
        else:
            choices = self.allowed.split()
            wanted = "" if value in map(CONSTANTS.get, choices) else "one of " + ", ".join(choices)
        return f"${self.name} must be {wanted}, not {value:g}" if wanted else ""


@cache
def system_variables() -> dict[str, SystemVariable]:
    table: dict[str, SystemVariable] = {}
    owner = ""
    for line in Path(__file__).with_name("system_variables.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            owner = line.strip("[]")
        elif line and not line.startswith("#"):
            name, kind, traits, start, allowed, summary = (column.strip() for column in line.split("|"))
            element = Type("RECORD") if kind.endswith("RECORD") else SIMPLE[kind.split()[-1]]
            value = None if start == "-" else CONSTANTS[start] if start in CONSTANTS else literal_eval(start)
            type_ = array_of(element, *[None] * (1 + kind.count(","))) if kind.startswith("ARRAY") else element
            variable = SystemVariable(name.lstrip("."), type_, owner, traits, value, allowed, summary)
            if name.startswith("."):
                variable = _with_field(next(reversed(table.values())), variable)
            table[variable.name] = variable
    return table


def _with_field(table: SystemVariable, field: SystemVariable) -> SystemVariable:
    fields = (*table.fields, field)
    entry = Type("RECORD", name=f"${table.name} entry", fields=tuple((each.name, each.type) for each in fields))
    return table._replace(type=array_of(entry, None), fields=fields)


def find_system_variable(name: str) -> SystemVariable | None:
    name = name.upper().removeprefix("$")
    if name in unsimulated_variables():
        return SystemVariable(name, ANY, "unsimulated")
    return system_variables().get(SYNONYMS.get(name, name))


def known_names() -> list[str]:
    """Of every variable, simulated or not, without the $."""
    return [*system_variables(), *SYNONYMS, *(table[1:] for table in PER_ARM_TABLES), *unsimulated_variables()]
