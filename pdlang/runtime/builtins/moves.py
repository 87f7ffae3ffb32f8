"""The MOVE statement: queue its moves, and wait as PDL2 says."""

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from pdlang.errors import RunError
from pdlang.language.compiler.output import MoveOrder
from pdlang.motion.move import Move, Trajectory
from pdlang.runtime.arm import Arm, Issued, issued_of
from pdlang.runtime.arrival import ArmWait, running_short, settle, settle_last, window_after
from pdlang.runtime.builtins import builtin
from pdlang.runtime.builtins.arms import check_free
from pdlang.runtime.builtins.conditions import handler_numbered
from pdlang.runtime.builtins.paths import move_along
from pdlang.runtime.destinations import Start, make_move
from pdlang.runtime.in_step import ready_s, submit_in_step
from pdlang.runtime.lookahead import run_length, value_of
from pdlang.runtime.requests import Failure, Frame, Step, Wait
from pdlang.runtime.styles import Frozen, freeze, settings_for

if TYPE_CHECKING:
    from pdlang.runtime.task import Task


@builtin("MOVE")
def move(task: "Task", order: MoveOrder) -> Frame:
    arm = task.arm_numbered(order.arm)
    check_free(task, arm)
    if order.sync:
        yield from _move_in_step(task, order)
        return
    if order.kind == "ALONG":
        yield from move_along(task, arm, order)
        return
    if (yield from settle_last(arm)):
        return
    frozen = freeze(arm, settings_for(task, arm, order.settings))
    [issued] = arm.submit([_move_for(task, arm, frozen, order, order.operands)])
    yield ArmWait(arm, issued, until_start=order.advance)
    yield from settle(arm, issued, order, frozen)


def _move_in_step(task: "Task", order: MoveOrder) -> Frame:
    orders = [order]
    while other := orders[-1].sync:
        orders.append(other)
    arms = [task.arm_numbered(each.arm) for each in orders]
    if len(set(arms)) < len(arms):
        raise RunError("SYNCMOVE needs another arm than its MOVE", "name it, as in SYNCMOVE ARM[2] TO goal")
    if any(each.kind == "ALONG" for each in orders):
        raise RunError("SYNCMOVE is not supported with MOVE ALONG", "move to the nodes one by one, with SYNCMOVEFLY")
    for arm in arms:
        check_free(task, arm)
        if (yield from settle_last(arm)):
            return
    frozen = [freeze(arm, settings_for(task, arm, each.settings)) for arm, each in zip(arms, orders, strict=True)]
    clearings = [arm.clearings for arm in arms]
    yield Wait("the arms", partial(ready_s, arms), order.place)
    if clearings != [arm.clearings for arm in arms]:  # CANCEL ALL takes a move that waits its turn too
        return
    moves = [_move_for(task, *each, each[-1].operands) for each in zip(arms, frozen, orders, strict=True)]
    if not all(each.fly for each in moves):
        for each in moves:
            each.fly = None
    issued = [issued_of(ticket) for ticket in submit_in_step(arms, moves)]
    advances = any(each.advance for each in orders)
    yield ArmWait(arms[0], issued[0], until_start=advances)
    if not advances:
        for arrival in zip(arms, issued, orders, frozen, strict=True):
            yield from settle(*arrival)


@builtin("MOVE TABLE")
def move_table(task: "Task", orders: Sequence[MoveOrder]) -> Frame:
    """Consecutive moves to literals and plain variables. The planner may look over those that fly."""
    index = 0
    flown: list[Issued] = []  # what is queued of the run being looked over
    while index < len(orders):
        order = orders[index]
        if task.debugged:
            yield Step(order.place)
        window = window_after(len(flown))
        count = 1 if task.debugged else run_length(task, orders, index, window + 1)
        try:
            arm = task.arm_numbered(order.arm)
            check_free(task, arm)
            if (yield from settle_last(arm)):
                index += 1
                continue
            issued, frozen = _submit(task, arm, orders[index : index + min(count, window)])
            index += len(issued)
            if len(issued) < count:
                yield running_short(arm, issued[-1])
            else:
                yield ArmWait(arm, issued[-1], until_start=orders[index - 1].advance)
        except RunError as error:
            if flown:
                yield ArmWait(task.arm_numbered(orders[index - 1].arm), flown[-1], until_start=False)
            yield Failure(error, order.place)
            index, flown = index + 1, []
            continue
        flown = [each for each in flown if each.ticket.started_s == math.inf] + issued
        if issued[-1].ticket.cancelled:
            # But for the look-ahead, only one of the moves that never started would have been issued.
            index -= max(sum(each.ticket.started_s == math.inf for each in flown) - 1, 0)
        if issued[-1].ticket.cancelled or len(issued) == count:
            flown = []
            try:
                yield from settle(arm, issued[-1], orders[index - 1], frozen)
            except RunError as error:
                yield Failure(error, issued[-1].place)


def _submit(task: "Task", arm: Arm, orders: Sequence[MoveOrder]) -> tuple[list[Issued], Frozen]:
    """Queue as many of the orders as can be made. Also returns the settings of the last of them."""
    moves: list[Move] = []
    frozen: list[Frozen] = []
    start = Start(arm)
    try:
        for before, order in zip([None, *orders], orders, strict=False):
            operands = [value_of(task, each) for each in order.operands]
            if before is not None and before.settings == order.settings:
                frozen.append(frozen[-1])
            else:
                changes = [(name, index, value_of(task, value)) for name, index, value in order.settings]
                frozen.append(freeze(arm, settings_for(task, arm, changes)))
            moves.append(_move_for(task, arm, frozen[-1], order, operands, start))
            start.go_on(moves[-1])
    except RunError:
        if not moves:
            raise
    issued = arm.submit(moves)
    return issued, frozen[len(issued) - 1]


def _move_for(
    task: "Task", arm: Arm, frozen: Frozen, order: MoveOrder, operands: Sequence[Any], start: Start | None = None
) -> Move:
    named = order.trajectory or ("CIRCULAR" if order.kind == "TO VIA" else None)
    made = make_move(arm, frozen, Trajectory[named] if named else frozen.trajectory, order.kind, operands, start)
    made.fly, made.line = frozen.fly if order.fly else None, order.place.line
    handlers = [handler_numbered(task, number) for number in order.handlers if number]
    made.tag = Issued(task, order.place, None, handlers, order.til)
    return made
