"""A controller without its host: the interpreter, and the arms, ports and files that its programs control.

Time passes in two alternating steps. `work` does all that is due at this instant, and says when something is next due.
`advance` then moves the clock and the arms to that time.
"""

from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter
from typing import Any

from msgspec import Struct

from pdlang.errors import RunError
from pdlang.language.compiler.output import Compiled
from pdlang.robots.kinematics import Joints
from pdlang.robots.robot import Robot
from pdlang.runtime.alarms import Alarms
from pdlang.runtime.cycles import Cycles
from pdlang.runtime.host import Host
from pdlang.runtime.io.luns import Luns
from pdlang.runtime.io.ports import Ports
from pdlang.runtime.monitors.monitors import Monitors
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.belt_shifts import BeltShifts
from pdlang.runtime.moves.tracking import describe_sensor
from pdlang.runtime.moves.weaves import weave_table
from pdlang.runtime.status import describe_arm, describe_controller
from pdlang.runtime.stopwatch import Stopwatch
from pdlang.runtime.unsimulated import UnsimulatedVariables
from pdlang.runtime.vm.clock import tick_after
from pdlang.runtime.vm.interpreter import Interpreter
from pdlang.runtime.vm.task import Task

_DUE_S, _REST_S = attrgetter("due_s"), attrgetter("motion.rest_s")  # of an arm
_MOST_ROUNDS = 10_000  # in one instant; handlers that set each other off then go on at the next tick


class Due(Struct, frozen=True):
    """When there is next something to do."""

    next_s: float = 0.0
    without_plants_s: float = 0.0  # leaving out the plant programs and the belts, which may run for ever to no purpose


class Machine:
    """`names_for` gives the built-ins that a compiled unit calls, bound to this machine."""

    def __init__(self, host: Host, names_for: Callable[["Machine", Compiled], dict[str, Any]]) -> None:
        self.interpreter = interpreter = Interpreter(host, self, partial(names_for, self))
        self.clock, self.state, self.signals = interpreter.clock, interpreter.state, interpreter.signals
        self.arms: list[Arm] = []
        self.ports = Ports(interpreter)
        self.luns = Luns(host, self.signals.screen.emit)
        self.unsimulated = UnsimulatedVariables(interpreter)
        self.alarms = Alarms(interpreter, self.arms, self.ports, self.luns)
        self.monitors = Monitors(interpreter, self.ports)
        self.stopwatch = Stopwatch(interpreter, self.arms)
        self.cycles = Cycles(interpreter, self.stopwatch)
        self.belt_shifts = BeltShifts(interpreter)
        self.due = Due()  # as the last `work` has found
        interpreter.variables.on_change["GEN_OVR"] = self._update_overrides
        interpreter.variables.values["WEAVE_TBL"] = weaves = weave_table()
        for entry in weaves:
            entry.on_change = self._withdraw_weaves
        describe_controller(interpreter, self.ports, self.unsimulated)

    def install_arms(self, arms: Sequence[tuple[Robot, Joints]]) -> None:
        self.arms[:] = [Arm(self.interpreter, self.unsimulated, number, *arm) for number, arm in enumerate(arms, 1)]
        self.interpreter.variables.values["NUM_ARMS"] = len(arms)
        for arm in self.arms:
            arm.submitted.subscribe(partial(self.stopwatch.note_moves, arm))
            describe_arm(arm)
            describe_sensor(arm, self.belt_shifts)
        self._update_overrides()

    def arm(self, number: int) -> Arm:
        if not 1 <= number <= len(self.arms):
            raise RunError(f"there is no arm {number}: this cell has {len(self.arms)}")
        return self.arms[number - 1]

    def arm_of(self, task: Task, number: int | None = None) -> Arm:
        """The arm that a statement names, or else its program's."""
        return self.arm(task.arm_number if number is None else number)

    def store(self, task: Task, owner: str, arm_number: int | None = None) -> Any:
        """Where a program finds the $variables of an owner, as system_variables.txt names it."""
        if owner == "port":
            return self.ports
        if owner == "program":
            return task.variables
        if owner == "controller":
            return self.interpreter.variables
        arm = self.arm_of(task, arm_number)
        return arm.variables if owner == "arm" else self.unsimulated.store(task.name, arm.number)

    def work(self) -> Due:
        """Do all that is due now. Handlers look at their conditions after each thing that may change them."""
        interpreter, clock = self.interpreter, self.clock
        handlers, now_s = interpreter.handlers, clock.now_s
        for _ in range(_MOST_ROUNDS):
            is_busy = False
            while clock.run_next():
                is_busy = True
                handlers.look(now_s)
                interpreter.current = None
            for arm in self.arms:
                while arm.triggers.work():
                    is_busy = True
                    handlers.look(now_s)
            any_fired, handlers_due_s = handlers.look(now_s)
            turns = interpreter.give_turns()
            is_busy = is_busy or any_fired or turns.any_taken
            for arm in self.arms:
                is_busy = is_busy or arm.review()
            is_busy = is_busy or interpreter.host.update_surroundings()
            if self.monitors.active and not is_busy:
                is_busy = self.monitors.review()
            if not is_busy or self.state.fault:
                self.alarms.report()
                due_s = min(handlers_due_s, turns.due_s, clock.due_s, *map(_DUE_S, self.arms))
                self.due = Due(min(due_s, turns.plants_due_s, interpreter.host.surroundings_due_s), due_s)
                return self.due
        self.alarms.report()
        self.due = Due(tick_after(now_s), tick_after(now_s))
        return self.due

    def look_ahead(self, until_s: float) -> float:
        """Before time passes. Returns how far it may, since an arm that tracks may have news sooner."""
        for arm in self.arms:
            if arm.tracker and arm.tracker.motion:
                until_s = arm.tracker.motion.look_ahead(until_s)
        return until_s

    def advance(self, time_s: float) -> None:
        """Let time pass. The host takes the set-points up to then first."""
        self.stopwatch.moving_s += min(time_s, max(map(_REST_S, self.arms))) - self.clock.now_s
        self.clock.now_s = time_s
        for arm in self.arms:
            arm.advance(time_s)

    def halt(self) -> None:
        """Begin to brake, at the end of a run.

        The handlers of a moving arm hear STOP, as under a hold. All others only switch their outputs.
        """
        if self.state.is_halted:
            return
        interpreter, handlers = self.interpreter, self.interpreter.handlers
        braking = [arm.number for arm in self.arms if arm.queue.moves and arm.queue.override]
        self.state.set_halted(True)
        self._update_overrides()
        handlers.switch_for_stop([armed for armed in handlers.armed if armed.handler.arm_number not in braking])
        if braking:
            current = interpreter.current
            handlers.look(self.clock.now_s)
            interpreter.current = current
        self.monitors.review()

    def resume(self) -> None:
        """Take up the moves that a halt has left in the queues."""
        self.state.set_halted(False)
        self._update_overrides()

    def clear_fault(self) -> RunError | None:
        """End the programs that a fault has stopped, so that the machine can be used again. Returns the fault."""
        if fault := self.state.take_fault():
            for task in [task for task in self.interpreter.tasks if task.is_paused or task.is_holdable]:
                self.interpreter.deactivate(task)
            for arm in self.arms:
                arm.cancel_all()
        return fault

    def _withdraw_weaves(self) -> None:
        """Moves that were planned ahead may have used the entry that has just been written."""
        for arm in self.arms:
            if any(handle.is_ahead for handle in arm.handles):
                arm.make_way()

    def _update_overrides(self) -> None:
        for arm in self.arms:
            arm.update_override()

    # The interpreter's Equipment

    def axes_of(self, arm_number: int) -> tuple[int, int]:
        """An arm that is absent counts as arm 1, so that a program may declare a variable for it."""
        robot = self.arms[arm_number - 1 if 1 <= arm_number <= len(self.arms) else 0].robot
        return len(robot.axes), len(robot.axes) - robot.arm_axes

    def admit(self, task: Task) -> None:
        """A program that moves attaches its arm, but not at a pendant, where the operator moves it too."""
        arm, moves = self.arm_of(task), {"MOVE", "MOVE TABLE"} & task.program.compiled.builtins.keys()
        if moves and not (task.program.unit.attributes.detached or arm.owner or self.interpreter.host.is_teaching):
            arm.owner = task

    def before_turn(self, task: Task) -> None:
        if self.stopwatch.is_correcting:
            self.stopwatch.note_turn(task, task.wait)

    def has_event_due(self, task: Task) -> bool:
        return self.arm_of(task).triggers.due_s <= self.clock.now_s

    def has_events_ahead(self, task: Task) -> bool:
        return any(arm.triggers.concern(task) for arm in self.arms)

    def stop_for(self, task: Task, error: RunError) -> None:
        self.alarms.fail(task, error)

    def release(self, task: Task, keep_moves: bool) -> None:
        for arm in self.arms:
            arm.release(task, keep_moves)
            if arm.tracker:
                arm.tracker.release(task)
        self.luns.release(task)
        self.stopwatch.forget(task)
