"""Several programs at once: starting and stopping them, and semaphores."""

import math

from pdlang.errors import RunError
from pdlang.runtime.builtins import builtin
from pdlang.runtime.requests import Frame, Wait
from pdlang.runtime.task import Task
from pdlang.runtime.values import Semaphore


def _tasks(task: Task, name: str | None) -> list[Task]:
    """Those that a statement names. A program that is not active is left alone."""
    if name is None:
        return [task]
    return [
        other
        for other in task.machine.tasks
        if other.name.upper() == name.upper() or (name == "*" and not other.is_plant)
    ]


def _stopping(task: Task) -> Wait | None:
    """Make the caller give way if it has just stopped itself."""
    if task.thread not in task.threads and task.threads:
        return None  # the action of a handler
    if task.threads and not task.is_suspended:
        return None
    return Wait("UNPAUSE" if task.paused else "START", lambda: task.machine.clock.now_s if task.threads else math.inf)


@builtin("ACTIVATE")
def activate(task: Task, name: str) -> None:
    if task.machine.task_named(name) is None:
        task.machine.activate(task.machine.linker.program(name), task.is_plant)


@builtin("DEACTIVATE")
def deactivate(task: Task, name: str | None = None) -> Wait | None:
    for other in _tasks(task, name):
        task.machine.deactivate(other)
    return _stopping(task)


@builtin("PAUSE")
def pause(task: Task, name: str | None = None) -> Wait | None:
    for other in _tasks(task, name):
        other.paused = True
        task.machine.raise_event("PAUSES", None, other.name)
    return _stopping(task)


@builtin("UNPAUSE")
def unpause(task: Task, name: str | None = None) -> None:
    for other in _tasks(task, name):
        other.paused = False
        task.machine.raise_event("UNPAUSES", None, other.name)


@builtin("HOLD")
def hold(task: Task) -> Wait | None:
    task.machine.hold(True)
    return _stopping(task)


@builtin("CALL", "CALLS")
def call(task: Task, name: str) -> Frame:
    program = task.machine.linker.program(name)
    frame: Frame = program.function(program.unit.main)(task, 0)
    return frame


@builtin("PROG_STATE")
def state_of(task: Task, name: str) -> int:
    if other := task.machine.task_named(name):
        return int(other.is_suspended)
    return -1 if name.upper() in task.machine.linker.programs else -2


@builtin("WAIT")
def wait(task: Task, semaphore: Semaphore) -> Frame:
    def due_s() -> float:
        return task.machine.clock.now_s if semaphore.waiting.index(turn) < semaphore.count else math.inf

    semaphore.waiting.append(turn := object())
    try:
        yield Wait("a SIGNAL of its semaphore", due_s)
        semaphore.count -= 1
    finally:
        semaphore.waiting.remove(turn)


@builtin("SIGNAL")
def signal(_: Task, semaphore: Semaphore) -> None:
    semaphore.count += 1


@builtin("CANCEL")
def cancel(_: Task, semaphore: Semaphore) -> None:
    if semaphore.waiting:
        raise RunError("a semaphore cannot be cancelled while a program waits for it")
    semaphore.count = 0
