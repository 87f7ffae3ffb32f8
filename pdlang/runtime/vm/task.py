"""An active program: its threads, and the loop that drives their generators and answers what they yield."""

import math
from collections import deque
from types import GeneratorType
from typing import Any, Protocol

from pdlang.errors import Call, PdlError, Place, RunError
from pdlang.language.limits import MAX_CALL_DEPTH
from pdlang.runtime.host import Host
from pdlang.runtime.refusals import RefusalError
from pdlang.runtime.signals import Signals
from pdlang.runtime.state import State
from pdlang.runtime.vm.clock import Clock, tick_after
from pdlang.runtime.vm.program import Function, Program
from pdlang.runtime.vm.requests import (
    GIVE_WAY,
    BypassedError,
    Caught,
    Failure,
    Frame,
    MotionWait,
    Refused,
    Step,
    Unwinding,
    Wait,
)
from pdlang.runtime.vm.stores import Store
from pdlang.runtime.vm.thread import Thread

STEPS_PER_TICK = 1000  # loop rounds, jumps and calls; this is what makes a busy loop take time
_MOST_STEPS_AT_ONCE = 1000 * STEPS_PER_TICK  # of a condition or an action, beyond which it is taken to be endless


class Equipment(Protocol):
    """What programs control, as far as the interpreter has to know it."""

    def axes_of(self, arm_number: int) -> tuple[int, int]:
        """How many axes an arm has, and how many of them are auxiliary. This sizes a JOINTPOS or an XTNDPOS."""

    def admit(self, task: "Task") -> None:
        """A program is about to start. Raises if it cannot."""

    def before_turn(self, task: "Task") -> None: ...

    def has_event_due(self, task: "Task") -> bool:
        """Whether handlers must see an event of this instant before the program goes on."""

    def has_events_ahead(self, task: "Task") -> bool:
        """Whether the program's moves will yet cause events for its handlers."""

    def stop_for(self, task: "Task", error: RunError) -> None:
        """A statement has failed, and nothing traps the error."""

    def release(self, task: "Task", keep_moves: bool) -> None:
        """A program has ended."""


class InterpreterView(Protocol):
    """What a task needs from the interpreter that runs it."""

    host: Host
    equipment: Equipment
    clock: Clock
    state: State
    signals: Signals
    current: "Task | None"

    def fail(self, task: "Task", error: RunError) -> bool: ...

    def deactivate(self, task: "Task", keep_moves: bool = False) -> None: ...


class Task:
    def __init__(self, interpreter: InterpreterView, program: Program, body: Function, is_plant: bool = False) -> None:
        attributes = program.unit.attributes
        self.interpreter = interpreter
        self.program = program
        self.is_plant = is_plant
        self.is_holdable = attributes.holdable
        self.priority = attributes.priority
        self.arm_number = attributes.arm  # of the arm that a statement means if it names none
        self.variables = Store("program", PROG_NAME=program.name, PROG_ARM=attributes.arm)
        self.trapped: set[int] = set()
        self.failures = 0  # errors that nothing trapped
        self.interrupts: deque[Thread] = deque()  # that have yet to begin
        self.takes_interrupts = True
        self.debugged = False
        self.is_cycling = False
        self.is_between_rounds = False
        self.budget = STEPS_PER_TICK  # what is left of them in this tick
        self.main = Thread(body(self, 0))
        self.threads = [self.main]  # the last has interrupted the others
        self.thread = self.main  # the one that runs, or ran last
        self._refill_s = -math.inf

    @property
    def name(self) -> str:
        return self.program.name

    @property
    def is_paused(self) -> bool:
        return self.interpreter.state.pause_of(self) is not None

    @property
    def is_suspended(self) -> bool:
        """Paused or held."""
        return self.interpreter.state.suspends(self, self.is_holdable)

    @property
    def wait(self) -> Wait | None:
        """What the program is blocked on."""
        return self.threads[-1].wait if self.threads else None

    def axes_of(self, arm_number: int) -> tuple[int, int]:
        return self.interpreter.equipment.axes_of(arm_number or self.arm_number)

    def due_s(self) -> float:
        """When the task can next run, as far as the last `poll` has found."""
        earliest_s, wait = self._obstacles()
        return max(earliest_s, wait.due_s()) if wait else earliest_s

    def poll(self) -> float:
        """Look at what the task waits for, which may use up an event. Returns `due_s`."""
        earliest_s, wait = self._obstacles()
        if wait is None:
            return earliest_s
        self.interpreter.current = self
        due_s = wait.poll()
        return due_s if due_s > earliest_s else earliest_s

    def _obstacles(self) -> tuple[float, Wait | None]:
        """The time before which the task cannot run, and the wait that must be over as well."""
        if self.is_suspended or not self.threads:
            return math.inf, None
        top = self.threads[-1]
        earliest_s = self._refill_s if self.budget < 0 else self.interpreter.clock.now_s
        return earliest_s, None if top.is_bypassed or (self.interrupts and self._next_interrupt()) else top.wait

    def run(self) -> None:
        """Take a turn: until the task waits, ends or has spent its budget."""
        interpreter = self.interpreter
        interpreter.current = self
        if interpreter.clock.now_s >= self._refill_s:
            self.budget, self._refill_s = STEPS_PER_TICK, tick_after(interpreter.clock.now_s)
        top = self.threads[-1]
        if interrupt := self._next_interrupt():
            self.interrupts.remove(interrupt)
            self.threads.append(top := interrupt)
        top.wait = None
        self._drive(top)
        if top is self.main and not top.frames and self.threads and self._has_loose_ends():
            top.frames.append(self._ending())
        elif not top.frames and top in self.threads:
            self.threads.remove(top)
            if top is self.main:
                interpreter.deactivate(self, keep_moves=True)

    def restart(self, frame: Frame) -> None:
        """Drop whatever the task was doing, and make this its main body. Its $variables, handlers and files stay."""
        for thread in self.threads:
            thread.close()
        self.main = self.thread = Thread(frame)
        self.threads = [self.main]
        self.interpreter.state.unpause(self)

    def serve_interrupt(self) -> None:
        """Begin the routine that a handler has just called, if it can run now."""
        if self.threads and self._next_interrupt() and not self.is_suspended:
            self.run()

    def give_way(self) -> object:
        """What a statement yields if it may have woken others. It counts as a step, like a round of a loop."""
        self.budget -= 1
        return GIVE_WAY

    def _has_loose_ends(self) -> bool:
        """Whether handlers still have work after the last statement: routines to run, or moves to watch."""
        return bool(self._next_interrupt()) or self.interpreter.equipment.has_events_ahead(self)

    def _ending(self) -> Frame:
        clock, unit = self.interpreter.clock, self.program.unit
        place = Place(unit.source, *unit.main.end)
        yield MotionWait(lambda: math.inf if self._has_loose_ends() else clock.now_s, place)

    def finish_now(self, frame: Frame) -> Any:
        """Run a condition or a handler's action, which cannot wait, to its end."""
        return self._run_at_once(frame, must_end=True)[1]

    def run_until_it_waits(self, frame: Frame) -> bool:
        """Run as much of a routine as takes no time, and drop the rest. Returns whether that was all of it."""
        return self._run_at_once(frame, must_end=False)[0]

    def _run_at_once(self, frame: Frame, must_end: bool) -> tuple[bool, Any]:
        """Returns whether it has ended, and its result."""
        thread, outer, budget = Thread(frame), (self.thread, self.interpreter.current), self.budget
        self.interpreter.current, self.budget = self, _MOST_STEPS_AT_ONCE
        self._drive(thread, at_once=True)
        has_ended = not thread.frames
        if must_end and not has_ended and self.interpreter.state.fault is None and self.threads and not self.is_paused:
            problem = f"waits for {thread.wait.what}" if thread.wait else "does not end"
            hint = "in a handler, put it in a routine and call that as an action"
            self.interpreter.fail(self, self.located(RunError(f"this must take no time, but it {problem}", hint), None))
        thread.close()
        (self.thread, self.interpreter.current), self.budget = outer, budget
        return has_ended, thread.result

    def evaluate(self, frame: Frame) -> Any:
        """Like finish_now, for the host: an error is raised, and leaves the task as it was."""

        def guarded() -> Frame:
            self.thread.catches.append(())
            self.thread.reports_refusals = True
            try:
                return (yield frame)
            except (Caught, Refused) as caught:
                return caught

        result = self.finish_now(guarded())
        if isinstance(result, Caught | Refused):
            raise result.error
        return result

    def _drive(self, thread: Thread, at_once: bool = False) -> None:
        """Resume the top frame, and answer what it yields, until the thread ends or has to wait."""
        self.thread, frames = thread, thread.frames
        value = thread.result
        thrown: BaseException | None = BypassedError("bypassed") if thread.is_bypassed else None
        thread.result, thread.is_bypassed = None, False
        while frames:
            try:
                request = frames[-1].throw(thrown) if thrown else frames[-1].send(value)
            except StopIteration as stop:
                frames.pop()
                thread.result = value = stop.value
                thrown = None
                continue
            except (Exception, Unwinding) as error:
                frames.pop()
                if not frames:
                    self._escaped(error)
                thrown = error
                continue
            thread.result = value = thrown = None
            if isinstance(request, GeneratorType):
                if len(frames) < MAX_CALL_DEPTH:
                    frames.append(request)
                else:
                    hint = "does a routine call itself without end?"
                    thrown = RunError(f"calls nest deeper than the limit of {MAX_CALL_DEPTH:,}", hint)
            elif isinstance(request, Wait):
                thread.wait = request
                if request.poll() > self.interpreter.clock.now_s or (not at_once and self._must_give_way()):
                    return
                thread.wait = None
            elif isinstance(request, Failure):
                if isinstance(request.error, BypassedError):
                    continue
                failure = self.located(_as_run_error(request.error), request.place)
                if isinstance(failure, RefusalError) and thread.reports_refusals:
                    thrown = Refused(failure)
                elif thread.will_catch(failure.number) and not isinstance(failure, RefusalError):
                    self.interpreter.signals.handled_errors.emit(failure)
                    thrown = Caught(failure)
                elif not self.interpreter.fail(self, failure):
                    return
            elif request is GIVE_WAY:
                if not at_once:
                    return
            elif not isinstance(request, Step) or (not at_once and self.interpreter.host.stops_at(request.place)):
                return

    def _must_give_way(self) -> bool:
        return self.is_suspended or self.interpreter.equipment.has_event_due(self)

    def call_stack(self, place: Place | None = None) -> list[Call]:
        """Innermost first. `place` is that of the innermost statement, where it is known exactly."""
        calls = []
        threads = (
            self.threads if self.thread in self.threads or not self.thread.frames else [*self.threads, self.thread]
        )
        for thread in reversed(threads):
            place = place or (thread.wait.place if thread.wait else None)
            for frame in thread.python_frames():
                compiled = frame.f_globals["compiled"]
                place = place or _start_of_line(Place(compiled.unit.source, frame.f_lineno or 0))
                calls.append(Call(compiled.routine_of[frame.f_code.co_name].name, place))
                place = None
        return calls

    def _next_interrupt(self) -> Thread | None:
        """A routine does not interrupt an earlier call by the same handler."""
        if not (self.interrupts and self.takes_interrupts):
            return None
        served = [thread.handler_number for thread in self.threads]
        return next((thread for thread in self.interrupts if thread.handler_number not in served), None)

    def located(self, error: RunError, place: Place | None) -> RunError:
        """The error, with its place and the calls that led there."""
        if not error.stack:
            error.stack, error.arm = self.call_stack(place), error.arm or self.arm_number
            error.place = error.place or place or next((call.place for call in error.stack), None)
        return error

    def _escaped(self, error: BaseException) -> None:
        """An error has left the bottom frame. Statements catch their own, so this is a condition or a jump."""
        if isinstance(error, BypassedError):
            return
        if isinstance(error, Exception):
            raise _as_run_error(error)
        self.interpreter.fail(self, self.located(RunError("EXIT CYCLE cannot leave an interrupt"), None))


def _start_of_line(place: Place) -> Place:
    text = place.source.lines[place.line - 1] if 0 < place.line <= len(place.source.lines) else ""
    return place._replace(column=len(text) - len(text.lstrip()) + 1)


def _as_run_error(error: Exception) -> RunError:
    if isinstance(error, RunError):
        return error
    if isinstance(error, PdlError):
        wrapped = RunError(error.message, error.hint)
        wrapped.place = error.place
        return wrapped
    if isinstance(error, ZeroDivisionError):
        return RunError("division by zero")
    if isinstance(error, OverflowError):
        return RunError("REAL overflow: the result is too large")
    raise error  # a fault of pdlang or of its host, not of the program
