"""Motion events, such as AT END or DISTANCE 5 AFTER START.

Each is tied to a place on the path, and so moves in time with a hold or a change of override.
"""

import math
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from pdlang.geometry.pose import MM
from pdlang.language.checker.expressions import PLACE_EVENTS
from pdlang.language.compiler.output import Action, Trigger
from pdlang.motion.queue import MotionQueue
from pdlang.motion.queued import QueuedMove
from pdlang.runtime.moves.handles import MoveHandle, handle_of
from pdlang.runtime.vm.conditions import ConditionWait, Watch
from pdlang.runtime.vm.handlers import Armed, Handler
from pdlang.runtime.vm.interpreter import Interpreter
from pdlang.runtime.vm.requests import Frame
from pdlang.runtime.vm.task import Task

_ROUNDING_S = 1e-9


class _PathTrigger(NamedTuple):
    due_s: Callable[[], float]
    action: Callable[[], None]
    task: Task


class PathTriggers:
    """Those of one motion queue. The triggers of a move are set, and its own handlers armed, when it starts."""

    def __init__(
        self, interpreter: Interpreter, arm_number: int, queue: MotionQueue, cancel: Callable[[MoveHandle], None]
    ) -> None:
        self.passed_s = -math.inf  # when the arm last passed one
        self._handlers, self._arm_number, self._queue, self._cancel = interpreter.handlers, arm_number, queue, cancel
        self._unstarted: deque[MoveHandle] = deque()  # the moves that will need triggers
        self._pending: list[_PathTrigger] = []

    @property
    def due_s(self) -> float:
        if not (self._unstarted or self._pending):
            return math.inf
        start_s = self._queue.start_time(self._unstarted[0].queued) if self._unstarted else math.inf
        if start_s <= self._queue.now_s and self._unstarted[0].is_ahead:
            # A held program issues a move that its arm brakes into only once time has passed.
            start_s = math.nextafter(self._queue.now_s, math.inf)
        return min([start_s, *(each.due_s() for each in self._pending)])

    def expect(self, moves: Sequence[MoveHandle]) -> None:
        """Take note of moves that have just been queued."""
        defined = self._handlers.defined(moves[0].task)
        if not (defined or any(move.handlers or move.til for move in moves)):
            return
        whens = (when for handler in defined.values() for when in handler.whens)
        has_places = any(trigger.kind in PLACE_EVENTS for condition, _ in whens for trigger in condition.triggers)
        self._unstarted.extend(move for move in moves if has_places or move.handlers or move.til)

    def join(self, watch: Watch) -> None:
        """Give a condition that is armed in mid-move the events that are still ahead of its program's moves."""
        if not any(trigger.kind in PLACE_EVENTS for trigger in watch.condition.triggers):
            return
        queue, expected = self._queue, set(self._unstarted)
        handles = [handle_of(queued) for queued in queue.moves]
        for move in (move for move in handles if move.task is watch.task and move not in expected):
            if queue.start_time(move.queued) > queue.now_s:
                expected.add(move)
            else:
                self._pending += [each for each in self._triggers_of(move, watch) if each.due_s() > queue.now_s]
        self._unstarted = deque(move for move in dict.fromkeys([*handles, *self._unstarted]) if move in expected)

    def concern(self, task: Task) -> bool:
        """Whether any event of a program's moves is still to come."""
        return any(each.task is task for each in self._pending) or any(each.task is task for each in self._unstarted)

    def forget(self, moves: Sequence[MoveHandle]) -> None:
        """These were planned ahead, and have been withdrawn."""
        withdrawn = set(moves)
        self._unstarted = deque(move for move in self._unstarted if move not in withdrawn)

    def clear(self) -> None:
        """The moves are cancelled, so none of their events will happen. Their handlers still switch for a STOP."""
        handlers, queue = self._handlers, self._queue
        own_armed = handlers.of_moves(self._arm_number)
        self._unstarted.clear()
        self._pending.clear()
        handlers.remove(own_armed.__contains__)
        # Under a hold they have already had their STOP, unless the hold came in this same instant.
        handlers.switch_for_stop(
            [armed for armed in own_armed if queue.override or any(watch.has_unseen_stop for watch in armed.watches)]
        )

    def work(self) -> bool:
        """Carry out what is due now. Returns whether anything was."""
        if not (self._unstarted or self._pending):
            return False
        now_s = self._queue.now_s
        due = [each for each in self._pending if each.due_s() <= now_s]
        for each in due:
            self._pending.remove(each)
            self.passed_s = now_s
            each.action()
        is_issued = self._unstarted and not self._unstarted[0].is_ahead
        if not due and is_issued and self._queue.start_time(self._unstarted[0].queued) <= now_s:
            self._start(self._unstarted.popleft())
            self.work()
            return True
        return bool(due)

    def _start(self, move: MoveHandle) -> None:
        arm_number, handlers = self._arm_number, self._handlers
        own = [handler._replace(arm_number=arm_number) for handler in move.handlers]
        if move.til:
            cancel = Action(partial(self._cancelling, move), interrupts=False, cancels=True)
            own.append(Handler(0, move.place, False, arm_number, [(move.til, [cancel])]))
        own_armed = [Armed(move.task, handler, for_move=True) for handler in own]
        numbers = [handler.number for handler in own]
        of_this_arm = (armed for armed in handlers.enabled(move.task) if armed.handler.arm_number == arm_number)
        enabled = [armed for armed in of_this_arm if armed.handler.number not in numbers]
        handlers.armed += own_armed
        for armed in (*own_armed, *enabled):
            armed.context["THRD_PARAM"] = move.node
        watches = [watch for armed in (*own_armed, *enabled) for watch in armed.watches]
        watches += [thread.wait.watch for thread in move.task.threads if isinstance(thread.wait, ConditionWait)]
        for watch in watches:
            self._pending += self._triggers_of(move, watch)
        end_s = partial(self._queue.end_time, move.queued)
        self._pending += [
            _PathTrigger(end_s, partial(setattr, armed, "is_expiring", True), move.task) for armed in own_armed
        ]

    def _triggers_of(self, move: MoveHandle, watch: Watch) -> list[_PathTrigger]:
        return [
            _PathTrigger(due_s, partial(watch.fire, index), move.task)
            for index, trigger in enumerate(watch.condition.triggers)
            if trigger.kind in PLACE_EVENTS and (due_s := self._timing(move.queued, trigger))
        ]

    def _cancelling(self, move: MoveHandle, _: object) -> Frame:
        self._cancel(move)
        yield from ()

    def _timing(self, queued: QueuedMove, trigger: Trigger) -> Callable[[], float] | None:
        """When an event happens on a move; None if it never does."""
        queue, amount = self._queue, trigger.operand
        measure, *_, landmark = trigger.kind.split()
        if landmark == "VIA" and not queued.move.via:
            return None
        end_s = partial(queue.end_time, queued)
        if trigger.kind == "AT START":
            return lambda: queue.now_s
        if trigger.kind == "TIME AFTER START":
            return self._after_moving(queued, amount / 1000)
        if trigger.kind == "TIME BEFORE END":
            return lambda: end_s() - amount / 1000
        share = queued.segment.via_share if landmark == "VIA" else float(landmark == "END")
        if measure != "AT":
            whole = 100 if measure == "PERCENT" else self._length(queued) / MM
            share += (amount / whole if whole else math.inf) * (1 if "AFTER" in trigger.kind else -1)
        start, end = queued.segment_coordinate, queued.end_coordinate
        coordinate = start + min(max(share, 0.0), 1.0) * (end - start)
        return lambda: min(queue.time_at(coordinate), end_s())

    def _after_moving(self, queued: QueuedMove, seconds: float) -> Callable[[], float]:
        """The time that the arm stands still, as under a hold, does not count."""
        queue = self._queue
        goal_s = queue.moving_s - (queue.now_s - queue.start_time(queued)) + seconds

        def due_s() -> float:
            left_s = goal_s - queue.moving_s
            if left_s < _ROUNDING_S:
                return queue.now_s
            return min(
                queue.now_s + left_s if queue.now_s + left_s <= queue.rest_s else math.inf, queue.end_time(queued)
            )

        return due_s

    def _length(self, queued: QueuedMove) -> float:
        segment = queued.segment
        if (length := segment.length) is not None:
            return length
        ends = (
            segment.move.style.frames.pose_at(self._queue.robot.flange(joints)).position
            for joints in (segment.start, segment.end)
        )
        return math.dist(*ends)
