"""The table of colon commands: how each is written, its help, and what parses its arguments."""

import math
from collections.abc import Callable
from typing import NamedTuple

from pdlang.errors import PdlError, did_you_mean
from pdlang.teach.service import PendantCommand

Parser = Callable[[str], PendantCommand]

_TOPICS = ("Moving", "Points", "Paths", "Frames", "Running", "Debugging", "Ports", "General")
_ALIASES = {"continue": "start", "c": "start", "s": "step", "n": "next", "b": "break", "q": "quit", "exit": "quit"}
_ALIASES |= {"?": "help", "go": "goto", "over": "next", "list": "points"}


class Form(NamedTuple):
    name: str
    topic: str
    usage: str
    help: list[str]  # a summary, and then details
    parse: Parser


FORMS: dict[str, Form] = {}  # by name; colon_commands/ fills it


def form(topic: str, usage: str) -> Callable[[Parser], Parser]:
    """The function's docstring is the command's help."""

    def register(parse: Parser) -> Parser:
        name = usage.split()[0].removeprefix(":")
        lines = [line.strip() for line in (parse.__doc__ or "").splitlines() if line.strip()]
        FORMS[name] = Form(name, topic, usage, lines, parse)
        return parse

    return register


def forms_by_topic() -> list[Form]:
    """In the order of the help."""
    return sorted(FORMS.values(), key=lambda each: _TOPICS.index(each.topic))


def find_form(name: str) -> Form:
    if found := FORMS.get(_ALIASES.get(name.lower(), name.lower())):
        return found
    hint = did_you_mean(f":{name}", (f":{known}" for known in FORMS))
    raise PdlError(f"there is no command :{name}", hint=hint or ":help lists them")


def misuse(name: str, problem: str = "") -> PdlError:
    return PdlError(problem or f"that is not how :{name} is used", hint=f"write {FORMS[name].usage}")


def number(name: str, text: str) -> float:
    try:
        value = float(text.removesuffix("%"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        advice = "; write a decimal point, not a comma" if "," in text else ""
        raise misuse(name, f"{text} is not a number{advice}" if text else "a number is missing")
    return value
