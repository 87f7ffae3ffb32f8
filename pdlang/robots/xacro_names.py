"""Tell a xacro file by its name, which is all that a user sees of it before its code runs."""

import re
from pathlib import Path

from pdlang.errors import PdlError

EXPANDED = " (expanded)"  # after the name of a xacro file, in messages about lines of the URDF that it gives

_ARGUMENT = re.compile(r"\s([\w-]+):=(\S*)")


def is_xacro(path: Path) -> bool:
    return path.suffix.lower() == ".xacro"


def refuse_xacro(path: Path) -> None:
    """For a file that another file names. That one may have been downloaded, and this one would run its code."""
    if is_xacro(path):
        hint = f"if you trust it, make a URDF of it and name that: pdlang robots {path} --write-urdf arm.urdf"
        raise PdlError("a xacro file can run code, so it is read only if the command line names it", hint=hint)


def split_arguments(name: str) -> tuple[str, dict[str, str]]:
    """From "arm.xacro prefix:=left", the file and its arguments."""
    if ".xacro" not in name.lower():
        return name, {}
    return _ARGUMENT.sub("", name).rstrip(), dict(_ARGUMENT.findall(name))
