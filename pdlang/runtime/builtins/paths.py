"""MOVE ALONG: queue the nodes of a path, up to each one at which the arm must stand."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from operator import attrgetter

from pdlang.errors import RunError
from pdlang.language.compiler.output import MoveOrder
from pdlang.language.constants import CONSTANTS
from pdlang.runtime.builtins import builtin
from pdlang.runtime.machine import Machine
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.arrival import ArmWait, settle, settle_last, until_the_flight_ends, wait_for_move
from pdlang.runtime.moves.feeds import PathFeed
from pdlang.runtime.moves.handles import MoveHandle
from pdlang.runtime.moves.nodes import NodeMove, node_moves, node_numbers
from pdlang.runtime.moves.programmed import values_in_force
from pdlang.runtime.vm.requests import Frame, Wait
from pdlang.runtime.vm.task import Task
from pdlang.runtime.vm.values import Path


def move_along(machine: Machine, task: Task, arm: Arm, order: MoveOrder) -> Frame:
    path: Path = order.operands[0]
    values = values_in_force(task, arm, order.settings)
    if order.trajectory:
        values = values_in_force(task, arm, [*order.settings, ("MOVE_TYPE", None, CONSTANTS[order.trajectory])])
    numbers = node_numbers(path, order.operands[1:])
    section: list[NodeMove] = []
    failure = None
    stack = task.call_stack(order.place) if machine.interpreter.notes_calls else ()
    try:
        for node_move in node_moves(arm, path, numbers, values):
            own = [
                machine.interpreter.handlers.numbered(task, number)
                for number in (*order.handlers, *node_move.handlers)
                if number
            ]
            node_move.move.line = order.place.line
            node_move.move.tag = MoveHandle(task, order.place, order, own, order.til, node_move.node, stack=stack)
            section.append(node_move)
    except RunError as error:
        failure = error
    if section and not (order.fly and failure is None):
        section[-1].move.fly = None
    was_cancelled = yield from _running(machine, task, arm, order, section, order.advance and failure is None)
    if failure and not was_cancelled:
        raise failure


def _running(
    machine: Machine, task: Task, arm: Arm, order: MoveOrder, section: Sequence[NodeMove], advances: bool
) -> Frame:
    """Returns whether the path was cancelled."""
    has_begun = False
    for stretch in _between_stands(section):
        if (yield from settle_last(arm)):
            return True
        arm.make_way()
        if arm.tracker:  # the belt has run on since the nodes were read
            for node_move in stretch:
                node_move.move.frame = arm.tracker.carried(node_move.settings.frame)
        try:
            feed = PathFeed(arm, [node_move.move for node_move in stretch])
        except RunError as error:
            if not has_begun:
                yield from until_the_flight_ends(task, arm, order.place, error)
            raise _at_node(stretch[0], error) from None
        has_begun, last = True, stretch[-1]
        if order.advance:
            feed.make_way()  # the program may not be here to hear of a bad node later
        if advances and last is section[-1] and not (last.waits or feed.error):
            yield wait_for_move(arm, feed.first, until_start=True)
        else:
            yield ArmWait(arm, partial(attrgetter("end_s"), feed), lambda: order.place)
        if arm.feed is feed:
            arm.feed = None
        if feed.is_cancelled:
            return True
        if feed.error:
            raise _at_node(stretch[feed.planned], feed.error)
        yield from settle(arm, feed.last, order, last.settings)
        waits = last.waits and not feed.last.queued.cancelled
        if waits and (yield from _waiting_at_node(machine, task, arm, order.operands[0])):
            return True
    return False


def _at_node(node_move: NodeMove, error: RunError) -> RunError:
    error.message = f"node {node_move.node}: {error.message}"
    return error


def _between_stands(section: Sequence[NodeMove]) -> Iterator[Sequence[NodeMove]]:
    """The arm must stand at a node that waits or settles, so the program queues no further."""
    start = 0
    for end, node_move in enumerate(section, 1):
        if node_move.waits or (node_move.settings.settling and not node_move.move.fly) or end == len(section):
            yield section[start:end]
            start = end


def _waiting_at_node(machine: Machine, task: Task, arm: Arm, path: Path) -> Frame:
    """Returns whether a cancel ended the wait."""
    signals, cancels = path.signals, arm.cancel_all_count + arm.idle_cancel_count

    def is_cancelled() -> bool:
        return arm.cancel_all_count + arm.idle_cancel_count > cancels

    def due_s() -> float:
        return task.interpreter.clock.now_s if path.signals > signals or is_cancelled() else math.inf

    machine.interpreter.raise_event("SEGMENT WAIT", path)
    machine.interpreter.raise_event("SEGMENT WAIT")  # for the conditions that name no path
    yield Wait("SIGNAL SEGMENT", due_s)
    return is_cancelled()


@builtin("SIGNAL SEGMENT")
def signal_segment(_: Task, path: Path) -> None:
    path.signals += 1
