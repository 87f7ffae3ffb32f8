"""Turn a MOVE statement into a move for the planner, with the values that its variables have now."""

from typing import Any

from pdlang.language.compiler.output import MoveOrder
from pdlang.language.compiler.tables import Stored
from pdlang.motion.move import Move, Trajectory
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.destinations import MoveStart, make_move
from pdlang.runtime.moves.handles import MoveHandle
from pdlang.runtime.moves.programmed import move_settings, values_in_force
from pdlang.runtime.moves.settings import MoveSettings
from pdlang.runtime.vm.task import Task
from pdlang.runtime.vm.values import complete

_TRAJECTORIES = dict(Trajectory.__members__)


def settings_of_order(task: Task, arm: Arm, order: MoveOrder) -> MoveSettings:
    changes = [(name, index, _value_of(arm, value)) for name, index, value in order.settings]
    return move_settings(arm, values_in_force(task, arm, changes))


def move_for(task: Task, arm: Arm, order: MoveOrder, settings: MoveSettings, start: MoveStart | None = None) -> Move:
    operands = [_value_of(arm, each) if type(each) is Stored else each for each in order.operands]
    named = order.trajectory or ("CIRCULAR" if order.kind == "TO VIA" else None)
    made = make_move(arm, settings, _TRAJECTORIES[named] if named else settings.trajectory, order.kind, operands, start)
    made.fly, made.line = settings.fly if order.fly else None, order.place.line
    numbers = order.handlers
    handlers = [arm.interpreter.handlers.numbered(task, number) for number in numbers if number] if numbers else ()
    made.tag = MoveHandle(task, order.place, None, handlers, order.til)
    if arm.interpreter.notes_calls:
        made.tag.stack = task.call_stack(order.place)
    return made


def locate(arm: Arm, stored: Stored) -> tuple[list[Any], int]:
    """The container and the key of a variable in a table of moves."""
    container, key = arm.interpreter.linker.box(stored.variable), 0
    for offset in stored.offsets:
        container, key = container[key], offset
    return container, key


def _value_of(arm: Arm, entry: Any) -> Any:
    if type(entry) is not Stored:
        return entry
    container, key = locate(arm, entry)
    return complete(container[key])
