"""Decide what an error or an alarm stops, and what the HOLD, RESET and START buttons do about it."""

from pdlang.errors import Diagnostic, Place, RunError, counted
from pdlang.runtime.error_numbers import TEXTS, class_of
from pdlang.runtime.io.luns import Luns
from pdlang.runtime.io.ports import Ports
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.handles import handle_of
from pdlang.runtime.refusals import RefusalError
from pdlang.runtime.signals import Signal
from pdlang.runtime.state import HOLDS, PAUSES, Alarm, Pause
from pdlang.runtime.status import show_alarms
from pdlang.runtime.vm.interpreter import Interpreter
from pdlang.runtime.vm.task import Task

_ERROR_SEVERITY = PAUSES + 1  # of a statement that fails


class Alarms:
    def __init__(self, interpreter: Interpreter, arms: list[Arm], ports: Ports, luns: Luns) -> None:
        self.texts = {number: (text, _ERROR_SEVERITY) for number, text in TEXTS.items()}  # for ERR_STR
        self.stops: Signal[None] = Signal()  # something has stopped, and needs a button
        self._interpreter, self._arms, self._ports, self._luns = interpreter, arms, ports, luns
        self._host, self._state = interpreter.host, interpreter.state
        self._diagnostics = interpreter.signals.diagnostics
        self._failures: dict[Task, tuple[RunError, list[Place]]] = {}  # with the moves that each has dropped
        self._unreported: list[RunError] = []
        self._stopped_arms: list[Arm] = []

    def fail(self, task: Task, error: RunError) -> None:
        """A statement has failed, and nothing traps the error.

        That ends the run, unless someone can put it right: an operator at the pendant, or a peer on a socket.
        """
        self.announce(task, error.number, error.message, _ERROR_SEVERITY)
        self._state.pause(task, Pause.UNTIL_OPERATOR if isinstance(error, RefusalError) else Pause.UNTIL_UNPAUSE)
        if self._host.is_teaching:
            self._diagnostics.emit(error.diagnostics[0])
            self._stop_moves_of(task)
        elif self._luns.has_network and self._state.pause_of(task) is not Pause.UNTIL_OPERATOR:
            self._raise_alarm(task, Alarm(error, _ERROR_SEVERITY, task.name))
            self._failures.setdefault(task, (error, []))[1].extend(self._stop_moves_of(task))
        else:
            self._state.report_fault(error)

    def post(self, task: Task, error: RunError, text: str, severity: int) -> None:
        """ERR_POST, above the severity of a warning."""
        self.announce(task, error.number, text, severity)
        if severity >= HOLDS:
            self.hold()
        else:
            self._state.pause(task)
        is_fatal = severity >= HOLDS and not self._luns.has_network
        self._raise_alarm(task, Alarm(error, severity, task.name, is_fatal))

    def announce(self, task: Task, number: int, text: str, severity: int) -> None:
        """Tell the handlers that watch for errors."""
        self.texts[number] = text, severity
        events = {"ANYERROR": None, "ERRORNUM": number, "ERRORCLASS": class_of(number)}
        for kind, operand in events.items():
            self._interpreter.raise_event(kind, operand, task.name, THRD_ERROR=number)

    def report(self) -> None:
        """At the end of an instant, show the new alarms. One from which nothing can recover becomes the fault."""
        state = self._state
        if (alarms := state.alarms) and self._is_hopeless():
            state.report_fault(alarms[-1].error)
            self._failures.clear()
            self._recover()  # the host now brakes and ends the stopped programs, and may then load others
            state.set_held(False)
        unreported, self._unreported = self._unreported, []
        for error in unreported:
            if error is not state.fault:
                self._diagnostics.emit(error.diagnostics[0])

    def hold(self) -> None:
        """The HOLD button."""
        if not self._state.is_held:
            self._set_held(True)
            self.stops.emit(None)

    def start(self) -> None:
        """The START button, which also resets."""
        if self._recover() or self._state.is_held:
            self._set_held(False)

    def reset(self, number: int | None = None, program: str | None = None) -> None:
        """The RESET button, or a reset of one number or one program. What the alarms have stopped still needs START."""
        self._state.reset_alarms(number, program)
        show_alarms(self._state, self._ports)

    def unpause(self, task: Task) -> None:
        """A failed statement cannot be tried again. Leaving it out may change the path, so a real arm never does."""
        if self._state.pause_of(task) is Pause.UNTIL_OPERATOR:
            return
        if task in self._failures:
            error, dropped = self._failures.pop(task)
            if self._host.is_physical and task.is_holdable:
                refusal = RunError(f"{task.name} cannot go on with real hardware, because this statement failed")
                refusal.place, refusal.hint = error.place, f"correct it, and run again: {error.message}"
                self._state.report_fault(refusal)
                return
            message = f"{task.name} goes on without this statement, which failed"
            if dropped:
                message += f", and without {counted(len(dropped), 'unfinished move')} from {dropped[0]}"
            self._diagnostics.emit(Diagnostic("warning", message, error.place))
        self._state.unpause(task)

    def _set_held(self, is_held: bool) -> None:
        self._state.set_held(is_held)
        for arm in self._arms:
            arm.update_override()
        self._interpreter.raise_event("HOLD" if is_held else "START")

    def _recover(self) -> bool:
        """Reset, and let the holdable programs and the arms that alarms have stopped go on. Returns whether any did."""
        self.reset()
        tasks = [task for task in self._interpreter.tasks if self._state.pause_of(task) is Pause.UNTIL_START]
        for task in tasks:
            self.unpause(task)
        arms, self._stopped_arms = self._stopped_arms, []
        for arm in arms:
            arm.resume()
        return bool(tasks or arms)

    def _is_hopeless(self) -> bool:
        if self._host.may_press_a_button or self._host.is_teaching:
            return False
        nothing_runs = all(task.is_suspended or task.is_plant for task in self._interpreter.tasks)
        return nothing_runs or any(alarm.is_fatal for alarm in self._state.alarms)

    def _raise_alarm(self, task: Task, alarm: Alarm) -> None:
        self._state.add_alarm(alarm)
        if self._host.is_teaching:
            self._diagnostics.emit(alarm.error.diagnostics[0])
        else:
            self._unreported.append(alarm.error)
        if task.is_holdable and alarm.severity < HOLDS:
            self._state.pause(task, Pause.UNTIL_START)
        show_alarms(self._state, self._ports)
        self.stops.emit(None)

    def _stop_moves_of(self, task: Task) -> list[Place]:
        """Cancel a program's moves, and return their places.

        If another program has moves on the same arm, the arm only stops: those would go on from the wrong place.
        """
        dropped, handlers = [], self._interpreter.handlers
        handlers.switch_for_stop(handlers.of(task))
        for arm in self._arms:
            owners = {handle.task for handle in arm.handles}
            if owners == {task}:
                handlers.switch_for_stop([armed for armed in handlers.armed if armed.handler.arm_number == arm.number])
                dropped += [handle_of(queued).place for queued in arm.cancel_all()]
            elif owners and (arm.number == task.arm_number or task in owners) and not arm.awaits_resume:
                self._stopped_arms.append(arm)
                arm.stop()
            if arm.tracker:
                arm.tracker.release(task)
        return dropped
