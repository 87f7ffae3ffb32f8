"""The commands that start with a colon. One that takes time yields what it waits for."""

import importlib
import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from pdlang import Job, PdlError, did_you_mean

if TYPE_CHECKING:
    from pdlang.pendant.session import Session

Waits: TypeAlias = Iterator[Job | Callable[[], bool]]
Action: TypeAlias = Callable[["Session", str], Waits | None]

_TOPICS = ("moving", "points", "running", "debugging", "ports", "general")
_ALIASES = {"continue": "start", "c": "start", "s": "step", "n": "next", "b": "break", "q": "quit", "exit": "quit"}
_ALIASES |= {"?": "help", "go": "goto", "over": "next", "list": "points"}
_registered: list["Command"] = []


class Command(NamedTuple):
    name: str
    usage: str
    action: Action
    is_urgent: bool  # it takes no time, and need not wait for earlier lines

    @property
    def topic(self) -> str:
        return self.action.__module__.rpartition(".")[2]

    @property
    def help(self) -> list[str]:
        """A summary, and then details."""
        return [line.strip() for line in (self.action.__doc__ or "").strip().splitlines() if line.strip()]


def command(usage: str, urgent: bool = False) -> Callable[[Action], Action]:
    """The function's docstring is the command's help."""

    def register(action: Action) -> Action:
        _registered.append(Command(usage.split()[0][1:], usage, action, urgent))
        return action

    return register


@cache
def commands() -> dict[str, Command]:
    for topic in _TOPICS:
        importlib.import_module(f"{__name__}.{topic}")
    return {each.name: each for each in sorted(_registered, key=lambda each: _TOPICS.index(each.topic))}


def find_command(name: str) -> Command:
    found = commands().get(_ALIASES.get(name.lower(), name.lower()))
    if found is None:
        hint = did_you_mean(f":{name}", (f":{known}" for known in commands()))
        raise PdlError(f"there is no command :{name}", hint=hint or ":help lists them")
    return found


def misuse(name: str, problem: str = "") -> PdlError:
    return PdlError(problem or f"that is not how :{name} is used", hint=f"write {commands()[name].usage}")


def number(name: str, text: str) -> float:
    try:
        value = float(text.removesuffix("%"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        advice = "; write a decimal point, not a comma" * ("," in text)
        raise misuse(name, f"{text} is not a number{advice}" if text else "a number is missing")
    return value
