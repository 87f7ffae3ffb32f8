"""The names of devices, such as 'UD:' or 'COM1:'. Both `check` and `run` go by them."""

import re

DISKS = ("UD", "TD", "")
SERIAL_PORT = re.compile(r"COM[0-9]")
STANDARD_WINDOW = re.compile(r"(CRT|TP)[0-9]?|(POP|USR)[0-9]")

_DEVICE = re.compile(r"\s*(?:([A-Za-z][A-Za-z0-9_]+):)?(.*?)\s*", re.DOTALL)


def device_and_path(name: str) -> tuple[str, str]:
    """Split a name such as 'UD:log.txt'. The device is in capitals, and empty if none is given."""
    found = _DEVICE.fullmatch(name)
    assert found
    return (found[1] or "").upper(), found[2]


def is_standard(device: str) -> bool:
    """Whether pdlang has this device before any program has made a window."""
    return device in (*DISKS, "NETT", "NULL") or any(kind.fullmatch(device) for kind in (SERIAL_PORT, STANDARD_WINDOW))
