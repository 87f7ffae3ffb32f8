"""The $variables, read from system_variables.txt."""

import math
import re
from ast import literal_eval
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from pdlang.language.constants import CONSTANTS
from pdlang.language.types import ANY, SIMPLE, Type, array_of

# A real controller has these. Check accepts them, they keep what is assigned, and they have no effect.
_NOT_SIMULATED = re.compile(
    r"(APPL|AUX|AX|CAL|CNTRL|COLL|CONV|CRC|CRCOPEN|C4G|DH|DNS|DYN|EMAIL|EMT|FW|GLOOP|HLD|ID|IO|IR|IS|JOG|JPAD|MOD"
    r"|MTR|NET|NUM|OP|OT|PROP|RAD|RB|RCVR|SAFE|SENSOR|SL|SYS|TP|TT|TX|VP2|WEAVE|WFR|WV)_\w+"
    r"|[A-Z]_A(LONG|REAL|STR)_[12]D(_NS)?|[BIJPRSX]REG(_NS)?|PROG_([BIRS]REG|TIMER\w*|ARG|CNFG|EXEC|LINE|LUN|OWNER|RES)"
    r"|ARM_(DISB|ID|LINKED|SENSITIVITY|SIMU|SPACE|USED|VEL)|FL_(CNFG|COMP|DLMT|ECHO|NUM_CHARS|PASSALL|RANDOM)"
    r"|(LIN|ROT)_DEC_LIM|LIN_SPD_RT(_OVR)?|TOL_(ABT|TOUT)|TOOL_XTREME|STRK_END_SYS_[NP]|THRD_(CEXP|INFO)|DFT_(DV|SPD)"
    r"|BD[IO]|SD(IN|OUT|I|O)(32)?|SLO|HDIN(_SUSP)?|HAND_TYPE|JERK|PAR|GUN|FOLL_ERR|MOVE_STATE|ODO_METER|ON_POS_TBL"
    r"|FLOW_TBL|SFRAME|SYNC_ARM|TIMER_S|TUNE|VERSION|SERIAL_NUM|STARTUP|REMOTE|RESTART|RBT_CNFG|ERROR_DATA|LOOP_DATA"
)
PER_ARM_TABLES = ("$ARM_DATA", "$CRNT_DATA", "$PROG_ARM_DATA")


class SystemVariable(NamedTuple):
    name: str  # without the $
    type: Type
    owner: str  # port, controller, program, arm, file or node; unsimulated for the rest
    traits: str = "w"
    start: Any = None
    allowed: str = ""
    summary: str = ""

    @property
    def shapes_moves(self) -> bool:
        return "w" in self.traits and self.owner in ("arm", "program")

    def objection(self, value: Any) -> str:
        """Why this variable, or an element of it, cannot take a value; nothing if it can."""
        if not self.allowed:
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
            element = SIMPLE[kind.split()[-1]]
            value = None if start == "-" else CONSTANTS[start] if start in CONSTANTS else literal_eval(start)
            type_ = array_of(element, *[None] * (1 + kind.count(","))) if kind.startswith("ARRAY") else element
            table[name] = SystemVariable(name, type_, owner, traits, value, allowed, summary)
    return table


def find_system_variable(name: str) -> SystemVariable | None:
    name = name.upper().removeprefix("$")
    if name not in system_variables() and _NOT_SIMULATED.fullmatch(name):
        return SystemVariable(name, ANY, "unsimulated")
    return system_variables().get(name)
