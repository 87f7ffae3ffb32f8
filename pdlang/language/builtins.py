"""The signatures of built-in routines and commands, read from builtins.txt."""

import re
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from pdlang.language.types import ANY, SIMPLE, Type, array_of
from pdlang.language.unsimulated import unsimulated_builtins

_FORM = re.compile(
    r"(?P<name>[\w ]+)\((?P<parameters>.*?)\) (?:(?P<result>\w+) )?(?:\[(?P<origin>recalled|own)\] )?-- (?P<summary>.*)"
)
_PARAMETER = re.compile(
    r"(?P<repeats>\.\.\.)?(?P<passing>->|&)?(?P<name>\w+) (?P<types>(?:ARRAY OF )?[\w|]+)(?P<optional>\?)?"
)


class Parameter(NamedTuple):
    name: str
    types: tuple[Type, ...]
    passing: Literal["value", "variable", "either"] = "value"
    optional: bool = False
    repeats: bool = False


class Builtin(NamedTuple):
    """One form of a built-in."""

    name: str
    parameters: tuple[Parameter, ...]
    result: Type | None
    summary: str = ""
    topic: str = ""
    origin: str = ""  # recalled or own, if no public source shows this form

    def __str__(self) -> str:
        parameters = [
            f"{'->' if p.passing == 'variable' else ''}{p.name}{'...' if p.repeats else ''} : "
            + " or ".join(map(str, p.types))
            for p in self.parameters
        ]
        shown = [f"[{text}]" if p.optional else text for text, p in zip(parameters, self.parameters, strict=True)]
        return self.name + (f"({'; '.join(shown)})" if shown else "") + (f" : {self.result}" if self.result else "")


@cache
def builtins() -> dict[str, list[Builtin]]:
    """The forms of each built-in, by its name."""
    table: dict[str, list[Builtin]] = {}
    topic = ""
    for line in Path(__file__).with_name("builtins.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            topic = line.strip("[]")
        elif form := _FORM.fullmatch(line):
            parameters = tuple(map(_parameter, _PARAMETER.finditer(form["parameters"])))
            result = SIMPLE[form["result"]] if form["result"] else None
            builtin = Builtin(form["name"], parameters, result, form["summary"], topic, form["origin"] or "")
            table.setdefault(builtin.name, []).append(builtin)
    return table


def forms_of(name: str) -> list[Builtin]:
    """Also gives a form that takes anything for a built-in that is real but not simulated."""
    if name in unsimulated_builtins():
        return [Builtin(name, (Parameter("arguments", (ANY,), "either", repeats=True),), ANY)]
    return builtins().get(name, [])


def _type_named(name: str) -> Type:
    if name.startswith("ARRAY OF "):
        return array_of(SIMPLE[name.split()[-1]], None)
    return SIMPLE.get(name) or Type(name)


def _parameter(found: re.Match[str]) -> Parameter:
    types = tuple(_type_named(kind) for kind in found["types"].split("|"))
    passing: Literal["value", "variable", "either"] = "value"
    if found["passing"]:
        passing = "variable" if found["passing"] == "->" else "either"
    return Parameter(found["name"], types, passing, bool(found["optional"]), bool(found["repeats"]))
