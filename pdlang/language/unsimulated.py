"""What a real controller has and pdlang does not simulate. Both `check` and `run` go by these facts."""

import re
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from pdlang.language.constants import CONSTANTS

TCP_CODES = range(27, 32)  # of DV_CNTRL
SERIAL_CODE = 4
PROGRAM_COMMANDS = ("ML", "PG", "PA", "PD", "PP", "PU")  # of SYS_CALL

# Settings that are simulated, but not with these values.
UNSUPPORTED_CHOICES = {
    "SPD_OPT": "SPD_AZI SPD_ELV SPD_EMAX SPD_FIRST SPD_SECOND SPD_THIRD SPD_ROLL SPD_SPN".split(),
    "ORNT_TYPE": ["RPY_WORLD", "SL_TRAJ", "SL_WORLD"],
}

# These only say what else to load and whether it may be erased. Here a program brings what it needs, and stays.
_HARMLESS_OPTIONS = ("DEPEND", "FULL", "PERMANENT")
_PERCENTAGES = ("LIN_SPD_RT_OVR", "LAD_OVR", "RPL_SPD_OVR")
_NEVER_NEUTRAL = ("STRK_END_SYS_N", "STRK_END_SYS_P", "MTR_SPD_LIM", "ARM_USED")  # 0 or FALSE is a change too
_LIVE_SUBJECTS = ("conveyor tracking", "sensor tracking", "outputs that follow the arm")
_BUILTINS = "built-ins"


class Effect(Enum):
    """What a setting would change on a real controller. unsimulated.txt explains each."""

    MOVE = "move"
    CARTESIAN = "cartesian"
    HAND = "hand"
    AT_ONCE = "at once"
    NONE = "none"
    REGISTER = "register"

    @property
    def refused(self) -> str:
        """What cannot be done under a setting with this effect, in words for the user."""
        return {
            Effect.MOVE: "the next move",
            Effect.CARTESIAN: "the next LINEAR or CIRCULAR move",
            Effect.HAND: "the next HAND statement",
            Effect.AT_ONCE: "the assignment",
        }.get(self, "")


class Feature(NamedTuple):
    """A group of $variables."""

    subject: str
    owner: str  # controller, arm or program
    effect: Effect
    is_live: bool = False  # its values change by themselves


@cache
def _sections() -> dict[str, list[str]]:
    text = re.sub("#.*", "", Path(__file__).with_name("unsimulated.txt").read_text("utf-8"))
    return {heading: names.split() for heading, names in re.findall(r"\[(.*)\]([^[]*)", text)}


@cache
def unsimulated_variables() -> dict[str, Feature]:
    """By name without the $."""
    table: dict[str, Feature] = {}
    for heading, names in _sections().items():
        if heading != _BUILTINS:
            subject, owner, effect, *traits = heading.split(" | ")
            table |= dict.fromkeys(names, Feature(subject, owner, Effect(effect), "live" in traits))
    return table


@cache
def unsimulated_builtins() -> frozenset[str]:
    return frozenset(_sections()[_BUILTINS])


def is_neutral(name: str, value: Any) -> bool:
    """Whether a value leaves the feature of a variable switched off."""
    if name in _NEVER_NEUTRAL:
        return False
    if isinstance(value, list | tuple):
        return all(is_neutral(name, part) for part in value)
    return isinstance(value, int | float | str) and value in ((100,) if name in _PERCENTAGES else (0, ""))


def acts_in_mid_move(name: str) -> bool:
    """Most settings are copied when a move is issued. These also change one that is under way."""
    feature = unsimulated_variables().get(name)
    return name in (*_PERCENTAGES, "LIN_SPD_RT") or bool(feature and feature.subject in _LIVE_SUBJECTS)


def unsupported_choice(name: str, value: Any) -> str:
    """The name of the value, if pdlang does not simulate the setting with it."""
    return next((choice for choice in UNSUPPORTED_CHOICES.get(name, ()) if CONSTANTS[choice] == value), "")


def supported_command(command: str) -> str:
    """The letters of a SYS_CALL command; nothing if it, or one of its options, is not supported."""
    letters, *options = command.upper().replace(" ", "").split("/")
    harmless = all(any(known.startswith(option) for known in _HARMLESS_OPTIONS) for option in options)
    return letters if letters in PROGRAM_COMMANDS and harmless else ""
