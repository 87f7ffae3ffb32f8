"""Run, hold and step a program, in PDL2 lines."""

import math
from collections.abc import Callable

from pdlang.errors import Call, Diagnostic, PdlError, Place
from pdlang.language.symbols import Unit
from pdlang.runtime.cycles import CycleLimit
from pdlang.runtime.signals import Signal
from pdlang.runtime.vm.program import Program
from pdlang.runtime.vm.requests import Frame
from pdlang.runtime.vm.task import Task
from pdlang.teach.console import Locals
from pdlang.teach.jobs import Job, Jobs
from pdlang.teach.manual import Manual
from pdlang.teach.outline import stopping_place


class Debugger:
    """At a breakpoint or after a step, the moves that have been issued still end.

    If another program may move an arm too, all are held instead.
    """

    def __init__(self, jobs: Jobs, manual: Manual) -> None:
        self.breakpoints: set[tuple[str, int]] = set()  # the name of a source, and a line
        self.stopped: Signal[str] = Signal()  # with the reason
        self.going_on: Signal[None] = Signal()  # the program is about to run, from its start or from where it stands
        self.task: Task | None = None  # the program that was started, or the one that stopped last
        self.prepare: Callable[[], Program | None] = lambda: None  # gives the program for a fresh start
        self._jobs, self._manual, self._machine = jobs, manual, jobs.machine
        self._started: Task | None = None
        self._stops: dict[Task, Place] = {}
        self._failures: dict[Task, Place | None] = {}
        self._deepest = -math.inf  # a step ends at the next statement that is no deeper in calls
        self._was_running = False
        self._run = object()  # tells the time limit of this run from those of earlier ones
        self._machine.signals.diagnostics.subscribe(self._notice)

    @property
    def is_running(self) -> bool:
        return any(not task.is_suspended for task in (*self._manual.programs, *self._focus()))

    @property
    def has_failed(self) -> bool:
        return any(task in self._machine.interpreter.tasks for task in self._failures)

    @property
    def state(self) -> str:
        """One of ready, ended, running, failed, held, stopped (by the debugger) and paused (by a PAUSE)."""
        if not self._focus():
            return "ended" if self.task else "ready"
        if self.has_failed or self.is_running:
            return "failed" if self.has_failed else "running"
        return "stopped" if self.task in self._stops else "held" if self._machine.state.is_held else "paused"

    @property
    def has_stopped(self) -> bool:
        """Whether the programs, and then the arms, have come to rest."""
        return not (self.is_running or self._was_running)

    @property
    def is_blocked(self) -> bool:
        """Whether the program waits for something that is not due at any known time, such as an input."""
        return any(not task.is_suspended and task.due_s() == math.inf for task in self._focus())

    @property
    def waits_for(self) -> str:
        """What, if it is blocked."""
        waits = (task.wait for task in self._focus() if self.is_blocked)
        return next((wait.what for wait in waits if wait), "")

    @property
    def cycles_done(self) -> int:
        """0 unless the program stands between two rounds of its CYCLE."""
        return sum(task.variables["CYCLE"] for task in self._focus() if task.is_between_rounds)

    def stack(self) -> list[Call]:
        """Innermost first. Empty if the program is not active."""
        return [
            call
            for task in self._focus()
            for call in task.call_stack(self._stops.get(task) or self._failures.get(task))
        ]

    def locals(self) -> Locals:
        """The parameters and variables of the routine in which the program stands."""
        for task in self._focus():
            for frame in task.threads[-1].python_frames() if task.is_suspended else ():
                compiled = frame.f_globals["compiled"]
                routine = compiled.routine_of[frame.f_code.co_name]
                own = (variable for variable in (*routine.parameters, *routine.locals) if not variable.owner)
                names = {variable: compiled.parameters_for(variable) for variable in own}
                held = frame.f_locals
                return {v: [held[name] for name in parts] for v, parts in names.items() if parts[0] in held}
        return {}

    def add_breakpoint(self, unit: Unit, line: int) -> Place:
        """At the first statement on or after the line."""
        place = stopping_place(unit, line)
        self.breakpoints.add((unit.source.name, place.line))
        self._watch_tasks()
        return place

    def remove_breakpoint(self, unit: Unit, line: int) -> None:
        if (key := (unit.source.name, stopping_place(unit, line).line)) not in self.breakpoints:
            raise PdlError(f"there is no breakpoint on line {line} of {unit.source.name}")
        self.breakpoints.remove(key)

    def run(self, cycles: int | None = None, seconds: float | None = None) -> Job:
        """Go on, or start if the program is not active. It stops again after so many rounds or seconds."""
        return self._go(-math.inf, cycles, seconds)

    def step(self, depth: float = math.inf) -> Job:
        """Run to the next statement at most `depth` calls deeper: 0 steps over a call, and -1 out of it."""
        return self._go(len(self.stack()) + depth if self._focus() else math.inf)

    def skip(self) -> Job:
        """Leave out the statement that failed, and stop at the next."""
        if not self.has_failed:
            raise PdlError("no statement has failed, so there is none to skip")
        self.task = next(task for task in self._failures if task in self._machine.interpreter.tasks)
        self._stops[self.task] = self._failures.pop(self.task) or self.stack()[0].place
        return self.step()

    def hold(self) -> None:
        """The arms brake on their paths. With no program to go on, their moves are dropped."""
        self._run = object()
        self._was_running |= self.is_running
        for task in self._focus():
            if not task.is_holdable:
                self._machine.state.pause(task)
        if self._manual.programs:
            self._machine.alarms.hold()
        else:
            for arm in self._machine.arms:
                arm.cancel_all()

    def end(self) -> Job:
        """Brake, and end the program and all others that may move an arm."""
        self.hold()
        self._was_running = False
        return self._jobs.start(self._ending())

    def poll(self) -> None:
        """Call it whenever time has passed."""
        limit = self._machine.cycles.limit
        if limit and limit.task.is_between_rounds and self._machine.cycles.is_at_limit(limit.task):
            self._machine.state.pause(limit.task)
            self._machine.cycles.limit = None
            self._hold_the_others()
        if not self._focus():
            others = (
                task for task in (self._started, *self._manual.programs) if task in self._machine.interpreter.tasks
            )
            self.task = next(others, self.task)
        self._watch_tasks()
        if self.is_running:
            self._was_running = True
        elif self._was_running and self._manual.is_at_rest:
            self._was_running = False
            self.stopped.emit(self.state)

    def _focus(self) -> list[Task]:
        return [task for task in self._machine.interpreter.tasks if task is self.task]

    def _go(self, deepest: float, cycles: int | None = None, seconds: float | None = None) -> Job:
        if self.has_failed:
            hint = ":run starts the program again; :skip goes on without that statement"
            place = next(place for task, place in self._failures.items() if task in self._machine.interpreter.tasks)
            raise PdlError("the program cannot go on, because this statement failed", place, hint)
        return self._jobs.start(self._going(deepest, cycles, seconds))

    def _going(self, deepest: float, cycles: int | None, seconds: float | None) -> Frame:
        machine = self._machine
        if not self.is_running:
            yield from self._manual.returning()
        if not self._focus():
            if (program := self.prepare()) is None:
                raise PdlError("no program is loaded", hint="load one with :load FILE, or make one with :record")
            self.task = self._started = machine.interpreter.task_named(program.name) or machine.interpreter.activate(
                program
            )
        assert self.task
        self.going_on.emit(None)
        for task in dict.fromkeys([self.task, self._started or self.task, *self._stops]):
            if task.is_paused and task not in self._stops:
                machine.interpreter.raise_event("UNPAUSES", None, task.name)
            machine.state.unpause(task)
        self._stops, self._deepest, self._was_running = {}, deepest, True
        counted = self._started or self.task
        machine.cycles.limit = CycleLimit(counted, counted.variables["CYCLE"] + cycles) if cycles else None
        run = self._run = object()
        if seconds is not None:
            machine.clock.at(machine.clock.now_s + seconds, lambda: self.hold() if run is self._run else None)
        self._watch_tasks()
        machine.alarms.start()

    def _ending(self) -> Frame:
        yield from self._manual.coming_to_rest()
        for task in dict.fromkeys([*self._manual.programs, *self._focus(), *self._failures]):
            self._machine.interpreter.deactivate(task)
        self._stops, self._failures, self._was_running, self.task = {}, {}, False, None
        self._manual.settle()
        self._machine.alarms.start()

    def _watch_tasks(self) -> None:
        """Mark tasks as debugged only while there is something to stop for, since that ends their look-ahead."""
        for task in self._machine.interpreter.tasks:
            is_stepped = task is self.task and self._deepest > -math.inf
            task.debugged = is_stepped or (bool(self.breakpoints) and task is not self._jobs.task)

    def stops_at(self, place: Place) -> bool:
        """The machine asks this before each statement of a task that is `debugged`."""
        task = self._machine.interpreter.current
        assert task
        self._watch_tasks()  # the last statement may have activated another program
        ends_step = task is self.task and self._deepest > 0 and len(task.call_stack()) <= self._deepest
        if not (ends_step or (place.source.name, place.line) in self.breakpoints):
            return False
        self._machine.state.pause(task)
        self.task, self._stops[task], self._deepest = task, place, -math.inf
        self._was_running, self._run = True, object()
        self._hold_the_others()
        return True

    def _hold_the_others(self) -> None:
        if any(not task.is_suspended for task in self._manual.programs):
            self._machine.alarms.hold()

    def _notice(self, diagnostic: Diagnostic) -> None:
        """Remember a statement that has failed. Its task would skip it on going on, which only :skip may do."""
        task = self._machine.interpreter.current
        if diagnostic.severity == "error" and task and task.is_paused and task is not self._jobs.task:
            self._failures[task] = diagnostic.place
            if task.is_holdable:
                self.task = task
                self.hold()
