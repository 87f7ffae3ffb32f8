"""The ports and hands that the things of a cell file name."""

import re
from typing import Literal

from pdlang.errors import PdlError, did_you_mean
from pdlang.language.system_variables import system_variables
from pdlang.runtime.io.ports import PORTS_PER_BANK
from pdlang.runtime.moves.arm import HANDS

_SIGNAL = re.compile(r"\$?(?:ARM\[(?P<arm>[12])\]\.)?(?P<bank>\w+)\[(?P<number>[0-9]{1,9})\]")
_SHARED_BANK = "BIT"  # the programs and the cell may both set it


def name_signal(text: str, use: Literal["driven", "followed", "counted"]) -> str:
    """Its name as events have it. A sensor's input is driven by the cell, and an encoder's is counted."""
    is_driven, example = use == "driven", {"driven": "DIN[1]", "followed": "DOUT[1]", "counted": "FMI[1]"}[use]
    found = _SIGNAL.fullmatch(text.upper().replace(" ", ""))
    if found is None:
        raise PdlError(f"`{text}` is not a port", hint=f'write it as "{example}"')
    bank, number = found["bank"], int(found["number"])
    if bank == "HAND" and use == "followed":
        if not 1 <= number <= HANDS:
            raise PdlError(f"there is no hand {number}: an arm has {HANDS}")
        return f"ARM[2].HAND[{number}]" if found["arm"] == "2" else f"HAND[{number}]"
    banks = {name: each for name, each in system_variables().items() if each.owner == "port"}
    if bank not in banks or found["arm"]:
        raise PdlError(f"`{text}` is not a port", hint=did_you_mean(bank, banks) or f'write it as "{example}"')
    if use == "counted":
        if isinstance(banks[bank].start, bool):
            raise PdlError(
                f"${bank} is digital, and an encoder needs a port that holds numbers", hint=f"such as {example}"
            )
    elif not isinstance(banks[bank].start, bool):
        raise PdlError(f"${bank} holds numbers, and this must be a digital port", hint=f"such as {example}")
    elif bank != _SHARED_BANK and ("i" in banks[bank].traits) != is_driven:
        found_kind, wanted = ("an output", "an input") if is_driven else ("an input", "an output")
        raise PdlError(f"${bank}[{number}] is {found_kind}, and this must be {wanted}", hint=f"such as {example}")
    if not 1 <= number <= PORTS_PER_BANK:
        raise PdlError(f"there is no ${bank}[{number}]: ports go from 1 to {PORTS_PER_BANK}")
    return f"${bank}[{number}]"
