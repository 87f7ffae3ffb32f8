"""WRITE and ENCODE."""

from collections.abc import Sequence

from pdlang.errors import RunError
from pdlang.language.compiler.output import Item
from pdlang.language.constants import CONSTANTS
from pdlang.runtime.builtins import builtin
from pdlang.runtime.formats import as_text
from pdlang.runtime.task import Task
from pdlang.runtime.values import Reference

_SCREENS = (CONSTANTS["LUN_CRT"], CONSTANTS["LUN_TP"])


def _text(items: Sequence[Item]) -> str:
    return "".join(as_text(item.value, item.formats) for item in items)


@builtin("WRITE")
def write(task: Task, lun: int | None, items: Sequence[Item]) -> None:
    lun = task.variables["DFT_LUN"] if lun is None else lun
    if lun in _SCREENS:
        task.machine.screen.emit(_text(items))
    elif lun != CONSTANTS["LUN_NULL"]:
        raise RunError(f"no file is open as unit {lun}")


@builtin("ENCODE")
def encode(_: Task, into: Reference, items: Sequence[Item]) -> None:
    into.set(_text(items))
