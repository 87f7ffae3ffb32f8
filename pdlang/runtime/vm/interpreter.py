"""Run several programs on one virtual clock: start and end them, give them their turns, and tell them of events."""

import math
import random
from functools import partial
from typing import Any

from msgspec import Struct

from pdlang.errors import Place, RunError
from pdlang.language.checker.ignored_settings import DECIDING
from pdlang.language.compiler.output import Compiled
from pdlang.language.system_variables import system_variables
from pdlang.runtime.host import Host
from pdlang.runtime.refusals import RefusalError
from pdlang.runtime.state import State
from pdlang.runtime.vm.clock import Clock, Timers
from pdlang.runtime.vm.conditions import ConditionWait
from pdlang.runtime.vm.handlers import Handlers
from pdlang.runtime.vm.linker import Linker, NamesFor
from pdlang.runtime.vm.memory import MemoryBudget
from pdlang.runtime.vm.program import Program
from pdlang.runtime.vm.remarks import Remarks
from pdlang.runtime.vm.stores import Store
from pdlang.runtime.vm.task import Equipment, Task
from pdlang.runtime.vm.variables import initialise


class Turns(Struct, frozen=True):
    """The outcome of offering each program a turn."""

    any_taken: bool
    due_s: float  # when one of those that took none can next run, leaving out the plant programs
    plants_due_s: float


class Interpreter:
    def __init__(self, host: Host, equipment: Equipment, names_for: NamesFor) -> None:
        self.host = host
        self.equipment = equipment
        self.clock = Clock()
        self.state = State()
        self.signals = host.signals
        self.remarks = Remarks(self.signals.diagnostics, self.current_place)
        self.memory = MemoryBudget()
        self.linker = Linker(host, names_for, equipment.axes_of, self.memory)
        self.handlers = Handlers()
        self.variables = Store("controller", TIMER=Timers(self.clock), TIMER_S=Timers(self.clock, counts_per_s=1))
        self.random = random.Random(0)
        self.current: Task | None = None  # whose code is running; None while the host or a device acts
        self.notes_calls = False  # for a recorder: each move keeps the calls that led to it
        self._tasks: tuple[Task, ...] = ()
        self._starting: list[Task] = []

    @property
    def tasks(self) -> tuple[Task, ...]:
        """The active programs, in the order of their turns."""
        return self._tasks

    def task_named(self, name: str) -> Task | None:
        return next((task for task in self._tasks if task.name.upper() == name.upper()), None)

    def current_place(self) -> Place | None:
        """Of the statement that is running."""
        stack = self.current.call_stack() if self.current else []
        return stack[0].place if stack else None

    def load(self, compiled: Compiled) -> Program:
        program = self.linker.load(compiled)
        self.initialise(program)  # a library is never activated
        return program

    def initialise(self, program: Program, task: Task | None = None) -> None:
        """Give a program's own variables the initial values in their declarations."""
        for variable in program.unit.variables:
            if variable.initial and variable.owner.upper() == program.name.upper():
                task = task or Task(self, program, program.function(program.unit.main))
                initialise(task, variable, self.linker.box(variable))

    def activate(self, program: Program, is_plant: bool = False, in_order_given: bool = False) -> Task:
        """Programs that are started `in_order_given` take their first turns in that order, and not by priority."""
        task = Task(self, program, program.function(program.unit.main), is_plant)
        self.equipment.admit(task)
        self.initialise(program, task)
        if program.ignored_settings:
            # Scheduled in two steps, so that it comes after what the host schedules for this same instant.
            schedule = partial(self.clock.at, self.clock.now_s)
            schedule(lambda: schedule(partial(self._warn_of_ignored_settings, task)))
        self._tasks = tuple(sorted([*self._tasks, task], key=lambda each: -each.priority))
        if in_order_given:
            self._starting.append(task)
        self.raise_event("ACTIVATES", None, task.name)
        return task

    def deactivate(self, task: Task, keep_moves: bool = False) -> None:
        if not (keep_moves or self.state.is_halted):  # a halt has switched the outputs, and then made them safe
            self.handlers.switch_for_stop(self.handlers.of(task))
        self.unschedule(task)
        self.handlers.forget(task)
        threads, task.threads = task.threads, []
        for thread in threads:
            if task is not self.current or thread is not task.thread:
                thread.close()
        self.equipment.release(task, keep_moves)
        self.state.unpause(task)
        self.raise_event("DEACTIVATES", None, task.name)

    def schedule(self, task: Task) -> None:
        """Give turns to a task that is not a program, such as the pendant's. No handler hears of it."""
        if task not in self._tasks:
            self._tasks = (*self._tasks, task)

    def unschedule(self, task: Task) -> None:
        self._tasks = tuple(other for other in self._tasks if other is not task)

    def give_turns(self) -> Turns:
        """Run the most urgent programs that are due now, once each."""
        now_s, state = self.clock.now_s, self.state
        any_taken, due_s, plants_due_s = bool(self._starting), math.inf, math.inf
        priority_served = -math.inf
        for task in [self._starting.pop(0)] if self._starting else self._tasks:
            if task.priority < priority_served or state.fault:
                break  # those that have run may have woken a program that is more urgent than this one
            if (task_due_s := task.poll()) <= now_s:
                self.equipment.before_turn(task)
                task.run()
                any_taken, priority_served = True, task.priority
                self.handlers.look(now_s)
            elif task.is_plant:
                plants_due_s = min(plants_due_s, task_due_s)
            else:
                due_s = min(due_s, task_due_s)
        self.current = None
        return Turns(any_taken, due_s, plants_due_s)

    def poll_conditions(self) -> None:
        """Let handlers and WAIT FORs see a state that will be gone before the programs have their next turn."""
        self.handlers.look(self.clock.now_s)
        for task in self._tasks:
            task.poll()
        self.current = None

    def raise_event(
        self, kind: str, operand: Any = None, program: str = "", arm_number: int | None = None, **context: Any
    ) -> None:
        """Tell every handler and WAIT FOR, or those of one arm. `context` holds $THRD_ variables for the handlers."""
        for armed in self.handlers.armed:
            if arm_number in (None, armed.handler.arm_number):
                heard = [watch.notify(kind, operand, program) for watch in armed.watches]
                if any(heard):
                    armed.context.update(context)
        for task in self._tasks:
            for thread in task.threads:
                if isinstance(thread.wait, ConditionWait) and arm_number in (None, task.arm_number):
                    thread.wait.watch.notify(kind, operand, program)

    def fail(self, task: Task, error: RunError) -> bool:
        """A statement has failed. Returns whether its task goes on with the next."""
        task.variables["ERROR"] = error.number
        if error.number in task.trapped and not isinstance(error, RefusalError):
            self.signals.handled_errors.emit(error)
            return True
        task.failures += 1
        self.host.explain(error)
        self.equipment.stop_for(task, error)
        return False

    def _warn_of_ignored_settings(self, task: Task) -> None:
        """Unless the host has changed one of the $variables that decide which settings count."""
        if all(task.variables[name] == system_variables()[name].start for name in DECIDING):
            for warning in task.program.ignored_settings:
                self.remarks.warn(warning.message, place=warning.place)
