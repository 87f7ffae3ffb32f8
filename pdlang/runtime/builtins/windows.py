"""Windows, as plain text: what would change their layout only starts a new line."""

from pdlang.errors import RunError
from pdlang.runtime.builtins import machine_builtin
from pdlang.runtime.io.screen import Screen
from pdlang.runtime.machine import Machine
from pdlang.runtime.vm.task import Task


def _screen_with(machine: Machine, window: str) -> Screen:
    if not machine.luns.screen.has_window(window):
        raise RunError(f"there is no window '{window}'", "WIN_CREATE makes one; 'TP:' and 'CRT:' are always there")
    return machine.luns.screen


@machine_builtin("WIN_CREATE")
def create(machine: Machine, _: Task, window: str, *_layout: int) -> None:
    machine.luns.screen.add_window(window)


@machine_builtin("WIN_DEL")
def delete(machine: Machine, _: Task, window: str) -> None:
    _screen_with(machine, window).delete_window(window)


@machine_builtin("WIN_POPUP", "WIN_DISPLAY", "WIN_REMOVE", "WIN_CLEAR", "WIN_SET_CRSR")
def write_elsewhere(machine: Machine, _: Task, window: str, *_layout: object) -> None:
    _screen_with(machine, window).end_line()


@machine_builtin("WIN_ATTR", "WIN_COLOR", "WIN_SEL")
def change_appearance(machine: Machine, _: Task, window: str, *_style: object) -> None:
    """Plain text has no colours, and there is one keyboard, so the window only has to exist."""
    _screen_with(machine, window)


@machine_builtin("SCRN_SET", "SCRN_CLEAR")
def change_screen(machine: Machine, _: Task, *_which: int) -> None:
    machine.luns.screen.end_line()
