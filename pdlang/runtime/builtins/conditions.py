"""Defining, enabling and signalling condition handlers."""

from collections.abc import Sequence

from pdlang.errors import RunError
from pdlang.language.compiler.output import Action, Condition
from pdlang.language.unsimulated import Effect
from pdlang.runtime.builtins import builtin, machine_builtin
from pdlang.runtime.machine import Machine
from pdlang.runtime.unsimulated import Unsupported
from pdlang.runtime.vm.handlers import Armed, Handler
from pdlang.runtime.vm.task import Task

_ALL = -1
HIGHEST_HANDLER = 255
USER_EVENTS = range(49152, 50176)


@machine_builtin("CONDITION")
def define(
    machine: Machine,
    task: Task,
    number: int,
    stays_enabled: bool,
    arm: int | None,
    whens: Sequence[tuple[Condition, Sequence[Action]]],
    scan: int,
) -> None:
    if not 1 <= number <= HIGHEST_HANDLER:
        raise RunError(f"a handler's number goes from 1 to {HIGHEST_HANDLER}, not {number}")
    if scan > 1:  # the handler would fire later, by a period that only a real controller knows
        machine.unsimulated.refuse([Unsupported("SCAN", Effect.AT_ONCE, spelling=f"SCAN({scan})")])
    disable(machine, task, number)
    handler = Handler(number, task.call_stack()[0].place, stays_enabled, machine.arm_of(task, arm).number, whens)
    machine.interpreter.handlers.defined(task)[number] = handler


@machine_builtin("ENABLE")
def enable(machine: Machine, task: Task, number: int) -> None:
    handlers = machine.interpreter.handlers
    for each in handlers.defined(task) if number == _ALL else [number]:
        if not handlers.enabled(task, each):
            handlers.armed.append(armed := Armed(task, handlers.numbered(task, each)))
            for watch in armed.watches:
                machine.arm(armed.handler.arm_number).triggers.join(watch)


@machine_builtin("DISABLE")
def disable(machine: Machine, task: Task, number: int) -> None:
    enabled = machine.interpreter.handlers.enabled(task, None if number == _ALL else number)
    machine.interpreter.handlers.remove(lambda armed: armed in enabled)


@machine_builtin("PURGE")
def purge(machine: Machine, task: Task, number: int) -> None:
    disable(machine, task, number)
    defined = machine.interpreter.handlers.defined(task)
    for each in list(defined) if number == _ALL else [number]:
        defined.pop(each, None)


@machine_builtin("COND_ENABLED")
def is_enabled(machine: Machine, task: Task, number: int) -> bool:
    return bool(machine.interpreter.handlers.enabled(task, number))


@machine_builtin("COND_ENBL_ALL")
def is_armed(machine: Machine, task: Task, number: int) -> bool:
    return any(armed.handler.number == number for armed in machine.interpreter.handlers.of(task))


@builtin("ENABLE INTERRUPT")
def enable_interrupts(task: Task) -> None:
    task.takes_interrupts = True


@builtin("DISABLE INTERRUPT")
def disable_interrupts(task: Task) -> None:
    task.takes_interrupts = False


@machine_builtin("SIGNAL EVENT")
def signal_event(machine: Machine, task: Task, number: int) -> object:
    if number not in USER_EVENTS:
        raise RunError(f"an event's number goes from {USER_EVENTS[0]} to {USER_EVENTS[-1]}, not {number}")
    machine.interpreter.raise_event("EVENT", number, task.name)
    return task.give_way()
