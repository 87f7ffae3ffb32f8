"""Plan consecutive MOVEFLY statements before their turn, so that the arm need not brake for each.

A program issues a move when the one before it starts. Until then a move that is planned ahead is only a proposal.
It is withdrawn as soon as the program would not issue it like that: when a setting or a point is written, or when
the program is paused or interrupted. Only the moves that the arm needs in order to brake cannot be taken back.
"""

import math
from collections import deque
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from msgspec import Struct

from pdlang.errors import RunError
from pdlang.language.compiler.output import MoveOrder
from pdlang.language.compiler.tables import Stored
from pdlang.language.symbols import reachable
from pdlang.language.system_variables import system_variables
from pdlang.motion.move import Move
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.arrival import ArmWait
from pdlang.runtime.moves.destinations import MoveStart
from pdlang.runtime.moves.feeds import WINDOW, running_short_s, window_for
from pdlang.runtime.moves.handles import MoveHandle, handle_of_move
from pdlang.runtime.moves.orders import locate, move_for, settings_of_order
from pdlang.runtime.moves.settings import MoveSettings
from pdlang.runtime.unsimulated import IN_FORCE
from pdlang.runtime.vm.interpreter import Interpreter
from pdlang.runtime.vm.remarks import Remark
from pdlang.runtime.vm.requests import Frame
from pdlang.runtime.vm.task import Task
from pdlang.runtime.vm.values import UninitialisedError, copy

_WINDOW_AFTER_WITHDRAWAL = 16  # what has changed once may change again soon
_ARM_SETTINGS, _PROGRAM_SETTINGS = (
    itemgetter(*(each.name for each in system_variables().values() if each.owner == owner and each.shapes_moves))
    for owner in ("arm", "program")
)


class Planned(Struct):
    handle: MoveHandle
    order: MoveOrder
    settings: MoveSettings
    remarks: Sequence[Remark]  # to be made when the move is issued


def flies_into(before: MoveOrder, order: MoveOrder) -> bool:
    return before.fly and before.advance and order.arm == before.arm


class LookAhead:
    """The Feed for a table of moves. It issues `orders[first]` at once, and those that fly on from it in their turn."""

    def __init__(self, task: Task, arm: Arm, orders: Sequence[MoveOrder], first: int, least_window: int) -> None:
        """Raises if the first move cannot be made."""
        self.arm, self.queue = arm, arm.queue  # an operator may set this queue aside
        self.least_window = least_window
        self.next_index = first  # of the first order that the program has yet to issue
        self._task, self._thread, self._orders = task, task.thread, orders
        self._first = first
        self._ahead: deque[Planned] = deque()
        self._is_exhausted = False  # no further order can be planned with the present inputs
        self._inputs = _Inputs(task, arm, [])
        self._plan_window(self.least_window if _settings_stay(task, arm.interpreter) else 1)
        self.current = self._issue_next()  # the latest move that the program has issued

    def waiting(self) -> Frame:
        """What the program does meanwhile: wait until it has to issue a move by itself again."""
        wait = ArmWait(self.arm, self._resume_s, lambda: self.current.order.place)
        yield wait
        while self._take_turn():
            yield wait
        if self.arm.feed is self:
            self.arm.feed = None

    @property
    def due_s(self) -> float:
        if self._is_exhausted or not self._may_plan or self.current.handle.queued.cancelled:
            return math.inf
        if not self._ahead and self._turn_s <= self.queue.now_s:
            return math.inf  # the program issues the next move itself
        return running_short_s(self.queue, self._last.handle)

    def review(self) -> bool:
        changed = self._take_turn()
        if self.due_s <= self.queue.now_s:
            self._top_up()
            return True
        return changed

    def make_way(self) -> None:
        if self._ahead:
            for _ in range(len(self._ahead) - self.queue.withdraw(len(self._ahead))):
                self.current = self._issue_next()
            self.arm.triggers.forget([each.handle for each in self._ahead])
            self.least_window = _WINDOW_AFTER_WITHDRAWAL
        self.moves_were_dropped()

    def moves_were_dropped(self) -> None:
        self._ahead.clear()
        self._is_exhausted = False

    def time_has_passed(self) -> None:
        """Nothing else has run since the last review, so the program has issued every move whose turn has come."""
        now_s, is_stopped = self.queue.now_s, self._task.is_suspended or self.arm.interpreter.state.is_halted
        while self._ahead:
            # A program that is held issues nothing, but its arm may brake into moves that were planned ahead.
            if (self._ahead[0] if is_stopped else self.current).handle.queued.started_s >= now_s:
                break
            self.current = self._issue_next()

    @property
    def _last(self) -> Planned:
        return self._ahead[-1] if self._ahead else self.current

    @property
    def _turn_s(self) -> float:
        """When the program issues its next move."""
        return self.queue.start_time(self.current.handle.queued)

    @property
    def _may_plan(self) -> bool:
        task = self._task
        is_running = not (task.is_paused or task.debugged) and task.threads[-1:] == [self._thread]
        return is_running and self.arm.owner in (None, task)

    def _resume_s(self) -> float:
        if self._ahead and self._turn_s <= self.queue.now_s:
            return self.queue.now_s
        last = self._last
        return (self.queue.start_time if last.order.advance else self.queue.end_time)(last.handle.queued)

    def _take_turn(self) -> bool:
        """Issue the next move if its turn has come, or withdraw all. Returns whether either happened."""
        if self._inputs.have_changed() or not self._may_plan:
            had_moves = bool(self._ahead)
            self.make_way()
            self._inputs = _Inputs(self._task, self.arm, [])
            return had_moves
        if self._ahead and self._turn_s <= self.queue.now_s and not self._task.is_suspended:
            self.current = self._issue_next()
            return True
        return False

    def _issue_next(self) -> Planned:
        planned = self._ahead.popleft()
        planned.handle.is_ahead = False
        self.next_index += 1
        if planned.remarks:
            _make_remarks(planned)
        return planned

    def _top_up(self) -> None:
        self._is_exhausted = True
        can_follow = self._can_follow(self._last.settings, self.next_index + len(self._ahead))
        if can_follow and _settings_stay(self._task, self.arm.interpreter):
            try:
                self._plan_window(window_for(self.queue, self.least_window))
            except RunError:
                self._is_exhausted = True  # the program meets this error itself, in its turn
            self.least_window = min(2 * self.least_window, WINDOW)

    def _plan_window(self, count: int) -> None:
        """Raises if the first move cannot be made."""
        first = self.next_index + len(self._ahead)
        moves, planned = self._moves(first, count)
        if first == self._first:  # its turn has come, and a remark may explain why it fails
            _make_remarks(planned[0])
        del planned[len(self.arm.submit(moves, self)) :]
        for each in planned:
            each.handle.is_ahead = True
        self._ahead += planned
        self._is_exhausted = not self._can_follow(self._last.settings, first + len(planned))
        self._inputs = _Inputs(self._task, self.arm, [each.order for each in self._ahead])

    def _moves(self, first: int, count: int) -> tuple[list[Move], list[Planned]]:
        """As many as can be worked out. Raises if the first cannot."""
        task, arm, orders = self._task, self.arm, self._orders
        start, settings = MoveStart(arm, self.queue.end_joints), None
        moves: list[Move] = []
        planned: list[Planned] = []
        try:
            with arm.interpreter.remarks.postponed() as pending:
                for index in range(first, first + count):
                    order = orders[index]
                    if settings is None or order.settings != orders[index - 1].settings:
                        settings = settings_of_order(task, arm, order)
                    moves.append(move := move_for(task, arm, order, settings, start))
                    planned.append(Planned(handle_of_move(move), order, settings, tuple(pending)))
                    pending.clear()
                    start.go_on(move)
                    if not self._can_follow(settings, index + 1):
                        break
        except RunError:
            if not moves:
                raise
        return moves, planned

    def _can_follow(self, settings: MoveSettings, index: int) -> bool:
        """Whether an order can be planned behind the one before it, which has these settings."""
        if index == len(self._orders) or not flies_into(self._orders[index - 1], self._orders[index]):
            return False
        if settings.settling and not settings.fly and self.arm.measured:
            return False  # the arm has to settle first
        variables = _variables(self._orders[index])
        return not (variables and any(each.variable.key in self.arm.interpreter.linker.assigned for each in variables))


class _Inputs:
    """A copy of all that planned moves were made from, to tell when any of it is written."""

    def __init__(self, task: Task, arm: Arm, orders: Sequence[MoveOrder]) -> None:
        self._task, self._arm = task, arm
        points: dict[int, list[Any]] = {}
        for order in orders:
            for stored in _variables(order):
                container, key = locate(arm, stored)
                holder = container[key] if isinstance(container[key], list) else container
                points[id(holder)] = holder
        self._points = list(points.values())  # assignments fill these lists in place
        self._copy = copy(self._read())

    def have_changed(self) -> bool:
        try:
            return bool(self._read() != self._copy)
        except UninitialisedError:  # one of the two has a value, and the other has none
            return True

    def _read(self) -> list[Any]:
        task, interpreter = self._task, self._arm.interpreter
        values = [*_ARM_SETTINGS(self._arm.variables.values), *_PROGRAM_SETTINGS(task.variables.values)]
        handlers = [*interpreter.handlers.defined(task).values()]
        return [values, self._arm.variables[IN_FORCE], self._points, handlers, interpreter.tasks]


def _make_remarks(planned: Planned) -> None:
    remarks, planned.remarks = planned.remarks, ()
    for remark in remarks:
        remark(planned.order.place)


def _variables(order: MoveOrder) -> list[Stored]:
    entries = (*order.operands, *(value for *_, value in order.settings)) if order.settings else order.operands
    if len(entries) == 1 and type(entries[0]) is tuple:  # as in each of the many moves of a generated program
        return []
    return [entry for entry in entries if type(entry) is Stored]


def _settings_stay(task: Task, interpreter: Interpreter) -> bool:
    """Whether nothing that runs beside the task assigns a setting of moves.

    A program that does may count on the very move that it reaches, which the arm might need in order to brake.
    """
    units = [program.unit for program in interpreter.linker.programs.values()]
    for other in interpreter.tasks:
        unit = other.program.unit
        roots = [*unit.handler_routines] if other is task else [unit.main, *unit.routines]
        if unit.handlers_assign_settings or any(routine.assigns_settings for routine in reachable(roots, units)):
            return False
    return True
