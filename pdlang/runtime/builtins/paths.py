"""MOVE ALONG: queue the nodes of a path, up to each one at which the arm must stand."""

import math
from typing import TYPE_CHECKING

from pdlang.errors import RunError
from pdlang.language.compiler.output import MoveOrder
from pdlang.language.constants import CONSTANTS
from pdlang.runtime.arm import Arm, Issued
from pdlang.runtime.arrival import ArmWait, settle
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
    while section:
        # The arm must stand at a node that waits or settles, so the program queues no further.
        stops = (i for i, each in enumerate(section) if each.waits or (each.frozen.settling and not each.move.fly))
        count = next(stops, len(section) - 1) + 1
        try:
            issued = arm.submit([segment.move for segment in section[:count]])
        except RunError as error:
            error.message = f"node {section[0].node}: {error.message}"
            raise
        last, section = section[len(issued) - 1], section[len(issued) :]
        if order.advance and not (section or failure or last.waits):
            yield ArmWait(arm, issued[0], until_start=True)
            return
        yield ArmWait(arm, issued[-1], until_start=False)
        if issued[-1].ticket.cancelled:
            return
        yield from settle(arm, issued[-1], order, last.frozen)
        if last.waits:
            yield from _waiting_at_node(task, path)
    if failure:
        raise failure


def _waiting_at_node(task: "Task", path: Path) -> Frame:
    signals = path.signals
    task.machine.raise_event("SEGMENT WAIT", path)
    yield Wait("SIGNAL SEGMENT", lambda: task.machine.clock.now_s if path.signals > signals else math.inf)


@builtin("SIGNAL SEGMENT")
def signal_segment(_: "Task", path: Path) -> None:
    path.signals += 1
