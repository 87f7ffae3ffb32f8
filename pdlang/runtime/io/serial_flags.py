"""The settings of a serial port, from the COM_ flags of DV_CNTRL(4)."""

from typing import Any

from pdlang.errors import RunError
from pdlang.language.constants import CONSTANTS, SERIAL_FLAGS
from pdlang.runtime.channels import SerialSettings

# For each setting, the flags that choose it. The other flags tune a real controller's buffers.
_CHOICES: dict[str, dict[str, Any]] = {
    "baud": {name: int(name.removeprefix("COM_BD")) for name in SERIAL_FLAGS if name.startswith("COM_BD")},
    "data_bits": {"COM_BIT7": 7, "COM_BIT8": 8},
    "parity": {"COM_PAR_NO": "N", "COM_PAR_EVEN": "E", "COM_PAR_ODD": "O"},
    "stop_bits": {"COM_STOP1": 1, "COM_STOP1_5": 1.5, "COM_STOP2": 2},
    "xon_xoff": {"COM_XSYNC": True, "COM_XSYNC_NO": False},
}


def settings_from(flags: int) -> SerialSettings:
    if flags >> len(SERIAL_FLAGS):
        raise RunError(f"{flags} is not made of COM_ flags", "join them with OR, as in COM_BD9600 OR COM_BIT8")
    chosen = {}
    for setting, choices in _CHOICES.items():
        given = [name for name in choices if flags & int(CONSTANTS[name])]
        if len(given) > 1:
            raise RunError(f"{given[0]} and {given[1]} contradict each other")
        if given:
            chosen[setting] = choices[given[0]]
    return SerialSettings(**chosen)
