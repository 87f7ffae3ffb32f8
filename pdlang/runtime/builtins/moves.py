"""The MOVE statement: queue its moves, and wait as PDL2 says."""

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from pdlang.errors import RunError
from pdlang.geometry.pose import MM
from pdlang.language.compiler.output import MoveOrder
from pdlang.language.constants import CONSTANTS
from pdlang.language.symbols import Variable
from pdlang.motion.move import Move, Trajectory
from pdlang.runtime.arm import Arm, Issued
from pdlang.runtime.builtins import builtin
from pdlang.runtime.builtins.arms import check_free
from pdlang.runtime.builtins.conditions import handler_numbered
from pdlang.runtime.clock import tick_after
from pdlang.runtime.destinations import make_move
from pdlang.runtime.lookahead import run_length
from pdlang.runtime.nodes import Segment, node_numbers, segments
from pdlang.runtime.requests import Failure, Frame, Step, Wait
from pdlang.runtime.styles import Frozen, Settling, freeze, settings_for
from pdlang.runtime.values import Path, complete

if TYPE_CHECKING:
    from pdlang.runtime.task import Task

_WINDOW = 1000  # moves planned at once
_HORIZON_S = 4.0  # of planned motion at full override, which is more than any arm needs to stop
_SETTLING_TIME_OUT_S = 5.0


class _ArmWait(Wait):
    def __init__(self, arm: Arm, issued: Issued, until_start: bool) -> None:
        time_of = arm.queue.start_time if until_start else arm.queue.end_time
        super().__init__("the arm", lambda: time_of(issued.ticket), issued.place)
        self._arm = arm

    def remedy(self) -> str:
        return "the arm is locked: it needs UNLOCK and then RESUME" if self._arm.awaits_resume else ""


@builtin("MOVE")
def move(task: "Task", order: MoveOrder) -> Frame:
    arm = task.arm_numbered(order.arm)
    check_free(task, arm)
    if order.sync:
        raise RunError("SYNCMOVE is not supported")
    if order.kind == "ALONG":
        yield from _move_along(task, arm, order)
        return
    frozen = freeze(arm, settings_for(task, arm, order.settings))
    [issued] = arm.submit([_move_for(task, arm, frozen, order, order.operands)])
    yield from _finishing(arm, issued, order, frozen)


@builtin("MOVE TABLE")
def move_table(task: "Task", orders: Sequence[MoveOrder]) -> Frame:
    """Consecutive moves to literals and plain variables. The planner may look over those that fly."""
    index = 0
    flown: list[Issued] = []  # what is queued of the run being looked over
    while index < len(orders):
        order = orders[index]
        if task.debugged:
            yield Step(order.place)
        count = 1 if task.debugged else run_length(task, orders, index, _WINDOW + 1)
        try:
            arm = task.arm_numbered(order.arm)
            check_free(task, arm)
            issued, frozen = _submit(task, arm, orders[index : index + min(count, _WINDOW)])
            index += len(issued)
            if len(issued) < count:
                yield Wait("the arm", partial(_running_short, arm, issued[-1]), issued[-1].place)
            else:
                yield from _finishing(arm, issued[-1], orders[index - 1], frozen, settle=False)
        except RunError as error:
            if flown:
                yield _ArmWait(task.arm_numbered(orders[index - 1].arm), flown[-1], until_start=False)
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
                yield from _settling(arm, issued[-1], orders[index - 1], frozen)
            except RunError as error:
                yield Failure(error, issued[-1].place)


def _submit(task: "Task", arm: Arm, orders: Sequence[MoveOrder]) -> tuple[list[Issued], Frozen]:
    """Queue as many of the orders as can be made. Also returns the settings of the last of them."""
    moves: list[Move] = []
    frozen: list[Frozen] = []
    cell = task.machine.linker.cell
    try:
        for before, order in zip([None, *orders], orders, strict=False):
            same = before is not None and before.settings == order.settings
            frozen.append(frozen[-1] if same else freeze(arm, settings_for(task, arm, order.settings)))
            operands = [complete(cell(each)[0]) if type(each) is Variable else each for each in order.operands]
            moves.append(_move_for(task, arm, frozen[-1], order, operands))
    except RunError:
        if not moves:
            raise
    issued = arm.submit(moves)
    return issued, frozen[len(issued) - 1]


def _running_short(arm: Arm, last: Issued) -> float:
    """When the planner needs the next window of a run."""
    start_s, override = arm.queue.start_time(last.ticket), arm.queue.override
    return min(start_s, arm.queue.rest_s - _HORIZON_S / override) if override and not last.ticket.cancelled else start_s


def _move_for(task: "Task", arm: Arm, frozen: Frozen, order: MoveOrder, operands: Sequence[Any]) -> Move:
    named = order.trajectory or ("CIRCULAR" if order.kind == "TO VIA" else None)
    made = make_move(arm, frozen, Trajectory[named] if named else frozen.trajectory, order.kind, operands)
    made.fly, made.line = frozen.fly if order.fly else None, order.place.line
    handlers = [handler_numbered(task, number) for number in order.handlers if number]
    made.tag = Issued(task, order.place, None, handlers, order.til)
    return made


def _finishing(arm: Arm, issued: Issued, order: MoveOrder, frozen: Frozen, settle: bool = True) -> Frame:
    yield _ArmWait(arm, issued, until_start=order.advance)
    if settle:
        yield from _settling(arm, issued, order, frozen)


def _settling(arm: Arm, issued: Issued, order: MoveOrder, frozen: Frozen) -> Frame:
    """Wait for an arm that lags its set-points to come as near as $TERM_TYPE asks."""
    clock, settling = arm.machine.clock, frozen.settling
    if order.advance or settling is None or issued.ticket.cancelled:
        return
    deadline_s = clock.now_s + _SETTLING_TIME_OUT_S
    while not arm.queue.tickets and (distance := _distance_left(arm, frozen, settling)) > settling.tolerance:
        if clock.now_s > deadline_s:
            unit = "degrees" if settling.of_axes else "mm"
            message = f"the arm did not settle within {settling.tolerance:g} {unit}: it stays {distance:.3g} {unit} off"
            raise RunError(message, "loosen $TERM_TYPE or its tolerance, or tune the axis controllers")
        yield Wait("the arm to settle", partial(float, tick_after(clock.now_s)), order.place)


def _distance_left(arm: Arm, frozen: Frozen, settling: Settling) -> float:
    robot, goal = arm.robot, arm.queue.end_joints
    if arm.measured is None:
        return 0.0
    if settling.of_axes:
        return max(map(abs, robot.to_display([a - b for a, b in zip(arm.measured, goal, strict=True)])))
    return math.dist(*(frozen.style.frames.pose_at(robot.flange(q)).position for q in (arm.measured, goal))) / MM


def _move_along(task: "Task", arm: Arm, order: MoveOrder) -> Frame:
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
            yield _ArmWait(arm, issued[0], until_start=True)
            return
        yield _ArmWait(arm, issued[-1], until_start=False)
        if issued[-1].ticket.cancelled:
            return
        yield from _settling(arm, issued[-1], order, last.frozen)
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
