"""The MOVE statement: queue its moves, and wait as PDL2 says."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from pdlang.errors import RunError
from pdlang.language.compiler.output import MoveOrder
from pdlang.runtime.builtins import machine_builtin
from pdlang.runtime.builtins.arms import check_free
from pdlang.runtime.builtins.paths import move_along
from pdlang.runtime.machine import Machine
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.arrival import (
    ready_to_synchronise_s,
    settle,
    settle_last,
    until_the_flight_ends,
    wait_for_move,
)
from pdlang.runtime.moves.feeds import WINDOW
from pdlang.runtime.moves.lookahead import LookAhead, flies_into
from pdlang.runtime.moves.orders import move_for, settings_of_order
from pdlang.runtime.refusals import RefusalError
from pdlang.runtime.vm.requests import Failure, Frame, Step, Wait
from pdlang.runtime.vm.task import STEPS_PER_TICK, Task

# A move of no length takes no time. Without this cost, a loop of them would plan a thousand in each tick.
_STEPS_PER_EMPTY_MOVE = STEPS_PER_TICK // 4


@machine_builtin("MOVE")
def move(machine: Machine, task: Task, order: MoveOrder) -> Frame:
    arm = machine.arm_of(task, order.arm)
    check_free(task, arm)
    if arm.follower and not order.sync:  # it keeps its place on the part that this arm carries
        if order.kind == "ALONG":
            carrying = f"it carries the user frame of arm {arm.follower.number}"
            hint = "move to the nodes one by one, or call ARM_COOP(OFF) first"
            raise RefusalError(f"arm {arm.number} cannot move along a path while {carrying}", hint)
        staying = MoveOrder(order.place, "AWAY", order.fly, order.advance, "LINEAR", [0.0], arm.follower.number)
        order = replace(order, sync=staying)
    if order.sync:
        yield from _move_synchronised(machine, task, order)
    elif order.kind == "ALONG":
        yield from move_along(machine, task, arm, order)
    elif not (yield from settle_last(arm)):
        arm.make_way()
        try:
            settings = settings_of_order(task, arm, order)
            [handle] = arm.submit([move_for(task, arm, order, settings)])
        except RunError as error:
            yield from until_the_flight_ends(task, arm, order.place, error)
            raise
        if handle.queued.segment.stands_still:
            task.budget -= _STEPS_PER_EMPTY_MOVE
        yield wait_for_move(arm, handle, until_start=order.advance)
        yield from settle(arm, handle, order, settings)


@machine_builtin("MOVE TABLE")
def move_table(machine: Machine, task: Task, orders: Sequence[MoveOrder]) -> Frame:
    """Consecutive moves to literals and plain variables. Those that fly are planned ahead."""
    index, window = 0, WINDOW
    while index < len(orders):
        order, index = orders[index], index + 1
        if task.debugged:
            yield Step(order.place)
        try:
            is_alone = task.debugged or index == len(orders) or not flies_into(order, orders[index])
            if is_alone or machine.arm_of(task, order.arm).follower:
                yield from move(machine, task, order)
            elif ahead := (yield from _start_flying(machine, task, orders, index - 1, window)):
                yield from ahead.waiting()
                last, index, window = ahead.current, ahead.next_index, ahead.least_window
                order = last.order
                yield from settle(ahead.arm, last.handle, order, last.settings)
        except RunError as error:
            yield Failure(error, order.place)


def _start_flying(machine: Machine, task: Task, orders: Sequence[MoveOrder], first: int, window: int) -> Frame:
    """Returns the LookAhead; nothing if a CANCEL ALL took the move while it waited."""
    arm = machine.arm_of(task, orders[first].arm)
    check_free(task, arm)
    if (yield from settle_last(arm)):
        return None
    arm.make_way()
    try:
        return LookAhead(task, arm, orders, first, window)
    except RunError as error:
        yield from until_the_flight_ends(task, arm, orders[first].place, error)
        raise


def _move_synchronised(machine: Machine, task: Task, order: MoveOrder) -> Frame:
    orders = [order]
    while other := orders[-1].sync:
        orders.append(other)
    arms: list[Arm] = [machine.arm_of(task, each.arm) for each in orders]
    if len(set(arms)) < len(arms):
        raise RunError("SYNCMOVE needs another arm than its MOVE", "name it, as in SYNCMOVE ARM[2] TO goal")
    if any(each.kind == "ALONG" for each in orders):
        raise RefusalError(
            "SYNCMOVE is not supported with MOVE ALONG", "move to the nodes one by one, with SYNCMOVEFLY"
        )
    for arm in arms:
        check_free(task, arm)
        if (yield from settle_last(arm)):
            return
        arm.make_way()
    settings = [settings_of_order(task, arm, each) for arm, each in zip(arms, orders, strict=True)]
    cancel_all_count = [arm.cancel_all_count for arm in arms]
    yield Wait("the arms", partial(ready_to_synchronise_s, arms), order.place)
    if cancel_all_count != [arm.cancel_all_count for arm in arms]:  # CANCEL ALL takes a move that waits its turn too
        return
    moves = [move_for(task, *each) for each in zip(arms, orders, settings, strict=True)]
    if not all(each.fly for each in moves):
        for each in moves:
            each.fly = None
    handles = Arm.submit_synchronised(arms, moves)
    advances = any(each.advance for each in orders)
    yield wait_for_move(arms[0], handles[0], until_start=advances)
    if not advances:
        for arrival in zip(arms, handles, orders, settings, strict=True):
            yield from settle(*arrival)
