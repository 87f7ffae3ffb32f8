"""Trapping errors."""

from pdlang.runtime.builtins import builtin
from pdlang.runtime.task import Task


@builtin("ERR_TRAP_ON")
def trap_on(task: Task, *numbers: int) -> None:
    task.trapped.update(numbers)


@builtin("ERR_TRAP_OFF")
def trap_off(task: Task, *numbers: int) -> None:
    task.trapped.difference_update(numbers)


@builtin("ERR_TRAP")
def is_trapped(task: Task, number: int) -> bool:
    return number in task.trapped
