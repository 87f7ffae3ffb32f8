"""MOVE ALONG: queue the nodes of a path, up to each one at which the arm must stand."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from pdlang.errors import RunError
from pdlang.language.compiler.output import MoveOrder
from pdlang.language.constants import CONSTANTS
from pdlang.runtime.arm import Arm, Issued
from pdlang.runtime.arrival import ArmWait, running_short, settle, settle_last, window_after
from pdlang.runtime.builtins import builtin
from pdlang.runtime.builtins.conditions import handler_numbered
from pdlang.runtime.nodes import Segment, node_numbers, segments
from pdlang.runtime.requests import Frame, Wait
from pdlang.runtime.styles import settings_for
from pdlang.runtime.values import Path

if TYPE_CHECKING:
    from pdlang.runtime.task import Task


def move_along(task: "Task", arm: Arm, order: MoveOrder) -> Frame:
    path: Path = order.operands[0]
    settings = settings_for(task, arm, order.settings)
    if order.trajectory:
        settings = settings_for(task, arm, [*order.settings, ("MOVE_TYPE", None, CONSTANTS[order.trajectory])])
    numbers = node_numbers(path, order.operands[1:])
    section: list[Segment] = []
    failure = None
    try:
        for segment in segments(arm, path, numbers, settings):
            own = [handler_numbered(task, number) for number in (*order.handlers, *segment.handlers) if number]
            segment.move.line = order.place.line
            segment.move.tag = Issued(task, order.place, order, own, order.til, segment.node)
            section.append(segment)
    except RunError as error:
        failure = error
    if section and not (order.fly and failure is None):
        section[-1].move.fly = None
    was_cancelled = yield from _running(task, arm, order, section, order.advance and failure is None)
    if failure and not was_cancelled:
        raise failure


def _running(task: "Task", arm: Arm, order: MoveOrder, section: Sequence[Segment], advances: bool) -> Frame:
    """Returns whether the path was cancelled."""
    index = 0
    leading: Issued | None = None  # the first move since the arm last had to stand
    issued: list[Issued] = []
    while index < len(section):
        if (yield from settle_last(arm)):
            return True
        window = list(_up_to_a_stand(section[index : index + window_after(len(arm.queue.tickets))]))
        try:
            issued = arm.submit([segment.move for segment in window])
        except RunError as error:
            error.message = f"node {window[0].node}: {error.message}"
            if leading:
                yield ArmWait(arm, issued[-1], until_start=False)
                if _ends_the_path(issued[-1]):
                    return True
            raise
        index, last, leading = index + len(issued), window[len(issued) - 1], leading or issued[0]
        if index < len(section) and not _stands(last):
            if not order.advance:
                yield running_short(arm, issued[-1])
        elif advances and index == len(section) and not last.waits:
            yield ArmWait(arm, leading, until_start=True)
            yield from settle(arm, issued[-1], order, last.frozen)
        else:
            yield ArmWait(arm, issued[-1], until_start=False)
            leading = None
            yield from settle(arm, issued[-1], order, last.frozen)
            waits = last.waits and not issued[-1].ticket.cancelled
            if waits and (yield from _waiting_at_node(task, arm, order.operands[0])):
                return True
        if _ends_the_path(issued[-1]):
            return True
    return False


def _ends_the_path(issued: Issued) -> bool:
    return issued.ticket.cancelled and not issued.is_skipped


def _stands(segment: Segment) -> bool:
    """The arm must stand at a node that waits or settles, so the program queues no further."""
    return segment.waits or bool(segment.frozen.settling and not segment.move.fly)


def _up_to_a_stand(section: Sequence[Segment]) -> Iterator[Segment]:
    for segment in section:
        yield segment
        if _stands(segment):
            return


def _waiting_at_node(task: "Task", arm: Arm, path: Path) -> Frame:
    """Returns whether a cancel ended the wait."""
    signals, cancels = path.signals, arm.clearings + arm.idle_cancels

    def is_cancelled() -> bool:
        return arm.clearings + arm.idle_cancels > cancels

    def due_s() -> float:
        return task.machine.clock.now_s if path.signals > signals or is_cancelled() else math.inf

    task.machine.raise_event("SEGMENT WAIT", path)
    yield Wait("SIGNAL SEGMENT", due_s)
    return is_cancelled()


@builtin("SIGNAL SEGMENT")
def signal_segment(_: "Task", path: Path) -> None:
    path.signals += 1
