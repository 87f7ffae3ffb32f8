"""The place in a file from which READ goes on, and a program's working folder."""

from pdlang.errors import RunError
from pdlang.runtime.builtins import machine_builtin
from pdlang.runtime.builtins.transfers import reporting
from pdlang.runtime.channels import END_OF_FILE, DeviceError
from pdlang.runtime.error_numbers import READ_FAILED
from pdlang.runtime.io.scanning import Input
from pdlang.runtime.machine import Machine
from pdlang.runtime.refusals import RefusalError
from pdlang.runtime.vm.task import Task


def _whole_input(machine: Machine, number: int) -> Input:
    """A file that is only read arrives in one piece, so a place in its input is a place in the file."""
    lun = machine.luns[number]
    if not lun.input.is_file:
        raise RunError(f"{lun.name} is not a file, so it has no position")
    if lun.mode != "r":
        raise RefusalError("a position in a file that is open for writing is not supported", "open it with 'r'")
    lun.fill()
    return lun.input


@machine_builtin("FL_GET_POS")
def position(machine: Machine, task: Task, number: int) -> int:
    with reporting(task, "FL_GET_POS failed", READ_FAILED):
        return _whole_input(machine, number).at


@machine_builtin("FL_SET_POS")
def go_to_position(machine: Machine, task: Task, number: int, place: int) -> None:
    with reporting(task, "FL_SET_POS failed", READ_FAILED):
        source = _whole_input(machine, number)
        if not -1 <= place <= len(source.text):
            raise DeviceError(f"{place} is outside the file, which goes from 0 to {len(source.text)}", END_OF_FILE)
        source.go_to(len(source.text) if place == -1 else place)


@machine_builtin("DIR_GET")
def folder(machine: Machine, task: Task) -> str:
    return machine.luns.folders.of(task)


@machine_builtin("DIR_SET")
def change_folder(machine: Machine, task: Task, name: str) -> None:
    machine.luns.folders.change(task, name)
