"""Counting semaphores. Those who wait are served in the order in which they came."""

import math
from typing import Any

from pdlang.errors import RunError
from pdlang.runtime.builtins import builtin
from pdlang.runtime.builtins.programs import after_waking
from pdlang.runtime.requests import Frame, Wait
from pdlang.runtime.task import Task
from pdlang.runtime.values import Semaphore


class _Turn(Wait):
    needs_a_program = True

    def __init__(self, task: Task, semaphore: Semaphore) -> None:
        super().__init__(f"a SIGNAL of {_name_of(task, semaphore)}", self._due_s)
        self._task, self._thread, self._semaphore = task, task.thread, semaphore

    @property
    def can_run(self) -> bool:
        """A program that is paused, or busy with an interrupt, does not hold up those behind it."""
        task = self._task
        return not task.is_suspended and self._thread not in task.threads[:-1]

    def _due_s(self) -> float:
        waiting: list[Any] = self._semaphore.waiting
        ahead = sum(turn.can_run for turn in waiting[: waiting.index(self)])
        return self._task.machine.clock.now_s if ahead < self._semaphore.count else math.inf


def _name_of(task: Task, semaphore: Semaphore) -> str:
    linker = task.machine.linker
    for program in (task.program, *linker.programs.values()):
        for variable in program.unit.variables:
            if variable.type.leaf.kind == "SEMAPHORE":
                value = linker.cell(variable)[0]
                if value is semaphore:
                    return variable.name
                if isinstance(value, list) and semaphore in value:
                    return f"{variable.name}[{value.index(semaphore) + 1}]"
    return "its semaphore"


@builtin("WAIT")
def wait(task: Task, semaphore: Semaphore) -> Frame:
    if semaphore.waiting or not semaphore.count:
        semaphore.waiting.append(turn := _Turn(task, semaphore))
        try:
            yield turn
        finally:
            semaphore.waiting.remove(turn)
    semaphore.count -= 1


@builtin("SIGNAL")
def signal(task: Task, semaphore: Semaphore) -> object:
    semaphore.count += 1
    return after_waking(task) if semaphore.waiting else None


@builtin("CANCEL")
def cancel(_: Task, semaphore: Semaphore) -> None:
    if semaphore.waiting:
        raise RunError("a semaphore cannot be cancelled while a program waits for it")
    semaphore.count = 0
