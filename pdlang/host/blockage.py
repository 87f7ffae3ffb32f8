"""Explain a run that cannot go on: what each program waits for, and what would end the wait."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

from pdlang.errors import BlockedError, Diagnostic
from pdlang.runtime.io.ports import Bank, Port, would_hold_with
from pdlang.runtime.machine import Machine
from pdlang.runtime.moves.arrival import ArmWait
from pdlang.runtime.vm.conditions import ConditionWait, Watch
from pdlang.runtime.vm.task import Task

_MOST_GUESSES = 5000
_RESUME_HINT = "after LOCK it needs UNLOCK and RESUME; after HOLD it needs START, as from --press START"


def blockage(machine: Machine, drivers: Mapping[str, str] | None = None) -> BlockedError:
    """`drivers` names the thing of the cell that drives each input."""
    reports = [_waiting(machine, task, drivers or {}) for task in machine.interpreter.tasks if not task.is_plant]
    first, *others = reports or [Diagnostic("error", "the arm is stopped with moves to make", hint=_RESUME_HINT)]
    error = BlockedError(first.message, first.place, first.hint)
    error.stack, error.related = first.stack, others
    return error


def _waiting(machine: Machine, task: Task, drivers: Mapping[str, str]) -> Diagnostic:
    wait, stack = task.wait, task.call_stack()
    what, hint = wait.what if wait else "", ""
    if task.is_paused:
        what = "UNPAUSE"
    elif task.is_suspended:
        what, hint = "START", "--press START gives it, as do the pendant and a host"
    elif isinstance(wait, ArmWait) and any(arm.awaits_resume for arm in wait.arm.group or [wait.arm]):
        hint = "the arm is locked: it needs UNLOCK and then RESUME"
    elif isinstance(wait, ConditionWait) and (levels := levels_that_satisfy(machine, wait.watch)):
        # An edge must come after the wait has begun.
        later = f"@{math.floor(machine.clock.now_s) + 1}" if wait.watch.condition.triggers else ""
        options = (f"--set '{bank.name(index)}={_spelt(level)}{later}'" for (bank, index), level in levels)
        hint = f"this would end the wait: {' '.join(options)}"
        ports = (bank.name(index) for (bank, index), _ in levels)
        hint = "\n".join([*(f"in the cell, {drivers[port]} drives {port}" for port in ports if port in drivers), hint])
    place = stack[0].place if stack else task.program.unit.main.place
    message = f"{task.name} waits for {what}, and nothing in this run can end the wait"
    return Diagnostic("error", message, place, hint, stack)


def levels_that_satisfy(machine: Machine, watch: Watch) -> list[tuple[Port, Any]]:
    """Search for the fewest changes of ports that make the condition true."""
    condition = watch.condition
    for trigger in condition.triggers:
        if trigger.kind in ("RISES", "FALLS") and isinstance(bank := trigger.operand.container, Bank):
            return [((bank, trigger.operand.key), trigger.kind == "RISES")]
    none_fired = [False] * len(condition.triggers)
    with machine.ports.noting_reads() as reads:
        watch.would_hold(none_fired)
    # A number can matter only at or beside one that the condition names.
    numbers = sorted({round(number) + step for number in (0, *condition.numbers) for step in (0, 1, -1)}, key=abs)
    choices = []
    for bank, index in reads:
        now = bank.peek(index)
        choices.append([((bank, index), level) for level in ([not now] if type(now) is bool else numbers)])
    subsets = (subset for size in range(len(choices)) for subset in itertools.combinations(choices, size + 1))
    guesses = itertools.islice((guess for subset in subsets for guess in itertools.product(*subset)), _MOST_GUESSES)
    return next((list(guess) for guess in guesses if would_hold_with(watch, none_fired, guess)), [])


def _spelt(level: bool | int) -> str:
    if type(level) is bool:
        return "ON" if level else "OFF"
    return str(level)
