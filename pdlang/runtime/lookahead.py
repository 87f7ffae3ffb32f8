"""How far the planner may look past a MOVEFLY without changing what the program means."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pdlang.language.compiler.output import MoveOrder
from pdlang.language.compiler.tables import Stored
from pdlang.language.symbols import reachable
from pdlang.runtime.values import complete

if TYPE_CHECKING:
    from pdlang.runtime.task import Task


def run_length(task: "Task", orders: Sequence[MoveOrder], first: int, most: int) -> int:
    """How many orders, from `first` on, can be issued now as they would be later."""
    count, assigned = 1, task.machine.linker.assigned
    while count < most and first + count < len(orders):
        before, order = orders[first + count - 1], orders[first + count]
        if not (before.fly and before.advance and order.arm == before.arm):
            break
        values = (*order.operands, *(value for *_, value in order.settings)) if order.settings else order.operands
        if any(type(value) is Stored and value.variable.key in assigned for value in values):
            break
        if count == 1 and not _settings_stay(task):
            break
        count += 1
    return count


def value_of(task: "Task", entry: Any) -> Any:
    """Of an operand or a setting in a table."""
    if type(entry) is not Stored:
        return entry
    value = task.machine.linker.cell(entry.variable)[0]
    for offset in entry.offsets:
        value = value[offset]
    return complete(value)


def _settings_stay(task: "Task") -> bool:
    """Whether nothing that runs beside the task can change how its moves are made."""
    units = [program.unit for program in task.machine.linker.programs.values()]
    for other in task.machine.tasks:
        unit = other.program.unit
        roots = [*unit.handler_routines] if other is task else [unit.main, *unit.routines]
        if unit.handlers_assign_settings or any(routine.assigns_settings for routine in reachable(roots, units)):
            return False
    return True
