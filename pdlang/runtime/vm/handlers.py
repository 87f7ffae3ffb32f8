"""Condition handlers: which are defined and enabled, and what happens when one fires."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from pdlang.errors import Place, RunError
from pdlang.language.compiler.output import Action, Condition
from pdlang.runtime.vm.clock import tick_after
from pdlang.runtime.vm.conditions import Watch
from pdlang.runtime.vm.requests import Frame
from pdlang.runtime.vm.task import Task
from pdlang.runtime.vm.thread import Thread

MOST_PENDING_ROUTINES = 1000  # of one program


class Handler(NamedTuple):
    """As a CONDITION statement defines it."""

    number: int
    place: Place | None
    stays_enabled: bool
    arm_number: int  # whose motion events it sees
    whens: Sequence[tuple[Condition, Sequence[Action]]]


class Armed:
    """A handler while it is enabled, or while a move that names it is in progress."""

    def __init__(self, task: Task, handler: Handler, for_move: bool = False) -> None:
        self.task = task
        self.handler = handler
        self.for_move = for_move
        self.watches = [Watch(task, condition) for condition, _ in handler.whens]
        self.context: dict[str, Any] = {}  # $THRD_ variables for its actions
        self.is_expiring = False  # its move has ended, and it gets one more look
        self.quiet_until_s = 0.0  # a state that stays true does not fire it again before this
        self.awaits_stop = any(watch.awaits_stop for watch in self.watches)

    @property
    def settings_at_stop(self) -> dict[str, Any]:
        """The ports that a STOP would set, as far as that can be told without running anything."""
        settings: dict[str, Any] = {}
        for watch, (_, actions) in zip(self.watches, self.handler.whens, strict=True):
            if watch.awaits_stop and watch.would_hold([each.kind == "STOP" for each in watch.condition.triggers]):
                settings.update(setting for action in actions for setting in action.sets)
        return settings


class Handlers:
    """Those of all programs."""

    def __init__(self) -> None:
        self._defined: dict[Task, dict[int, Handler]] = {}
        self.armed: list[Armed] = []
        self.is_switching = False  # for a stop; a routine that runs meanwhile gets no further than its first move

    def defined(self, task: Task) -> dict[int, Handler]:
        """A program's handlers by number, enabled or not."""
        return self._defined.setdefault(task, {})

    def numbered(self, task: Task, number: int) -> Handler:
        if handler := self.defined(task).get(number):
            return handler
        raise RunError(f"CONDITION[{number}] is not defined", "its CONDITION ... ENDCONDITION must run first")

    def of_moves(self, arm_number: int) -> list[Armed]:
        """Those that are armed for the move in progress, by its WITH or TIL."""
        return [armed for armed in self.armed if armed.for_move and armed.handler.arm_number == arm_number]

    def of(self, task: Task) -> list[Armed]:
        return [armed for armed in self.armed if armed.task is task]

    def enabled(self, task: Task, number: int | None = None) -> list[Armed]:
        own = (armed for armed in self.armed if armed.task is task and not armed.for_move)
        return [armed for armed in own if number in (None, armed.handler.number)]

    def remove(self, unwanted: Callable[[Armed], bool]) -> None:
        self.armed = [armed for armed in self.armed if not unwanted(armed)]

    def forget(self, task: Task) -> None:
        self._defined.pop(task, None)
        self.remove(lambda armed: armed.task is task)

    def look(self, now_s: float) -> tuple[bool, float]:
        """Fire those whose condition holds. Returns whether any did, and when to look again."""
        any_fired, due_s = False, math.inf
        if not self.armed:
            return any_fired, due_s
        for armed in tuple(self.armed):
            fired = False
            for watch, (_, actions) in zip(armed.watches, armed.handler.whens, strict=True):
                if armed in self.armed and self._holds(armed, watch):
                    # A state that stays true fires once a tick, and not while its routine is still running.
                    if watch.had_event or not (now_s < armed.quiet_until_s or _is_being_served(armed)):
                        self._fire(armed, watch, actions)
                        fired = True
                    if not _is_being_served(armed):
                        due_s = min(due_s, tick_after(now_s))
                due_s = min(due_s, watch.changes_s)
            if fired:
                any_fired, armed.quiet_until_s = True, tick_after(now_s)
            if armed.is_expiring and armed in self.armed:
                self.armed.remove(armed)
        return any_fired, due_s

    def force(self, armed: Armed, index: int) -> None:
        """Fire a WHEN whose condition the drives have found true."""
        if armed in self.armed:
            self._holds(armed, armed.watches[index])  # which uses up the edge, or the next look would fire again
        armed.quiet_until_s = tick_after(armed.task.interpreter.clock.now_s)
        self._fire(armed, armed.watches[index], armed.handler.whens[index][1])

    def switch_for_stop(self, handlers: Iterable[Armed]) -> None:
        """Set the outputs that these handlers set at a STOP, and leave them as they are otherwise.

        This is for the stops after which a handler gets no turn, such as a fault or the cancel of its move.
        """
        if self.is_switching:  # an action that fails stops its program, which leads here again
            return
        with self._switching():
            for armed in handlers:
                for watch, (_, actions) in zip(armed.watches, armed.handler.whens, strict=True):
                    if watch.awaits_stop:
                        _switch_outputs(watch, actions)

    @contextmanager
    def _switching(self) -> Iterator[None]:
        before, self.is_switching = self.is_switching, True
        try:
            yield
        finally:
            self.is_switching = before

    def _holds(self, armed: Armed, watch: Watch) -> bool:
        armed.task.interpreter.current = armed.task
        try:
            return watch.holds()
        except (RunError, ArithmeticError) as error:
            failure = error if isinstance(error, RunError) else RunError(str(error))
            failure.place = failure.place or armed.handler.place
            self.armed.remove(armed)
            armed.task.interpreter.fail(armed.task, failure)
            return False

    def _fire(self, armed: Armed, watch: Watch, actions: Sequence[Action]) -> None:
        task = armed.task
        if not armed.handler.stays_enabled and armed in self.armed:
            self.armed.remove(armed)
        task.variables.values.update(armed.context)
        failures, is_stopped = task.failures, task.is_suspended or task.interpreter.state.is_halted
        for action in actions:
            if task.failures > failures and not (action.switches and armed.awaits_stop):
                continue
            if action.interrupts and action.switches and watch.awaits_stop and is_stopped:
                with self._switching():  # its outputs cannot wait until the program runs again
                    if task.run_until_it_waits(action.run(task)):
                        continue
            if action.interrupts and len(task.interrupts) >= MOST_PENDING_ROUTINES:
                message = f"{MOST_PENDING_ROUTINES:,} routines that handlers have called are still waiting to run"
                error = RunError(message, "this handler fires faster than its routine runs; drop its NODISABLE")
                error.place = armed.handler.place
                self.remove(lambda other: other is armed)
                task.interpreter.fail(task, error)
            elif action.interrupts:
                task.interrupts.append(Thread(_serving(task, action, dict(armed.context)), armed.handler.number))
            elif task.threads:
                task.budget -= 1
                task.finish_now(action.run(task))


def _switch_outputs(watch: Watch, actions: Sequence[Action]) -> None:
    """An action that fails does not keep the others from switching."""
    with suppress(RunError, ArithmeticError):  # such as an input of a lost device: a condition in doubt counts as true
        if not watch.holds_at_stop():
            return
    for action in actions:
        if action.switches and action.interrupts:
            watch.task.run_until_it_waits(action.run(watch.task))
        elif action.switches:
            watch.task.finish_now(action.run(watch.task))


def _serving(task: Task, action: Action, context: dict[str, Any]) -> Frame:
    task.variables.values.update(context)
    yield from action.run(task)


def _is_being_served(armed: Armed) -> bool:
    return any(
        thread.handler_number == armed.handler.number for thread in (*armed.task.threads, *armed.task.interrupts)
    )
