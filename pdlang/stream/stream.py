"""Sample the planned motion, and pass it through the arm backends."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from pdlang.drives.protocols import ArmBackend, Block, Feedback, ServoLoops
from pdlang.errors import Place, RunError
from pdlang.geometry.algebra import Array
from pdlang.geometry.frames import Frames
from pdlang.motion.timing.profile import Samples
from pdlang.runtime.machine import Machine
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.handles import handle_of
from pdlang.runtime.moves.settings import frames_of
from pdlang.runtime.signals import Signal
from pdlang.runtime.vm.clock import TICK_S, ticks_before
from pdlang.runtime.vm.values import first_unset
from pdlang.stream.arm_loads import loads_from, stated_load
from pdlang.stream.ticks import ArmTicks, Ticks

_ROUNDING = 1e-6  # of a tick


class Stream:
    """Set-points are sampled only if a backend or a listener wants them."""

    sets_the_pace = False

    def __init__(self, machine: Machine, backends: Sequence[ArmBackend], ticks: Signal[Ticks]) -> None:
        self.backends = backends
        self._machine = machine
        self._ticks = ticks
        self._next_tick = ticks_before(machine.clock.now_s)
        self._block_ticks = min(backend.block_ticks for backend in backends)
        self.is_ideal = all(backend.is_ideal for backend in backends)
        self._faulted: set[Arm] = set()
        pairs = list(zip(machine.arms, backends, strict=False))
        self.servo_loops = {arm: backend for arm, backend in pairs if isinstance(backend, ServoLoops)}
        for arm, backend in pairs:
            arm.variables.computed["WRIST_FORCE"] = partial(self._wrist_force, arm)
            if not backend.is_ideal:
                arm.measured = arm.queue.joints

    @property
    def is_correcting(self) -> bool:
        """Whether a backend's own loop has yet to bring its arm back to the set-points."""
        return any(loops.is_correcting for loops in self.servo_loops.values())

    def advance(self, until_s: float) -> None:
        """Let the machine's time pass, by one block at most."""
        wanted = ticks_before(until_s) - self._next_tick
        if self.is_ideal and not self._ticks.has_listeners:
            self._next_tick += max(wanted, 0)
        elif wanted > 0 and self._send(min(wanted, self._block_ticks)) < wanted:
            until_s = max(self._next_tick * TICK_S, self._machine.clock.now_s)
        self._machine.advance(until_s)

    def flush(self) -> None:
        """With the arms at rest: go on to the next tick and send it, so that the record ends at rest."""
        last_tick = ticks_before(self._machine.clock.now_s)
        self._machine.advance(max(last_tick * TICK_S, self._machine.clock.now_s))
        if self._next_tick == last_tick:
            self._send(1)

    def settle(self) -> None:
        """With the set-points at rest: an arm that has faulted goes on from where it stands, not from them."""
        if self._faulted:
            self.flush()
        while self._faulted:
            arm = self._faulted.pop()
            arm.restart_at(arm.joints)

    def _wrist_force(self, arm: Arm) -> list[float]:
        loops = self.servo_loops.get(arm)
        if (force := loops.wrist_force(stated_load(arm)) if loops else None) is None:
            hint = "give the cell a [servo.wrist_sensor] or a [servo.beam], and add --backend dynamic"
            raise RunError("$WRIST_FORCE cannot be read: this arm has no wrist sensor", hint)
        self._machine.clock.note_change()
        return list(force)

    def _send(self, count: int) -> int:
        times = np.arange(self._next_tick, self._next_tick + count) * TICK_S
        results, loads = [], {}
        for arm, backend in zip(self._machine.arms, self.backends, strict=True):
            if not backend.is_ideal:  # a block ends where its loads do
                loads[arm], until_s = loads_from(arm, times[0], times[-1])
                times = times[times < until_s]
        for arm, backend in zip(self._machine.arms, self.backends, strict=True):
            samples, feedback = arm.motion.sample(times), None
            if not backend.is_ideal:
                load, base_in_world = loads[arm]
                block = Block(times, *samples[:3], load, partial(arm.braking_tail, times[-1]), base_in_world)
                feedback = backend.advance(block)
                times = times[: len(feedback.positions)]
                self._take_feedback(arm, feedback, times)
            results.append((arm, samples, feedback))
        self._next_tick += len(times)
        if len(times):
            is_heard = self._ticks.has_listeners
            self._publish(Ticks(times, [_arm_ticks(*result, times) for result in results if is_heard]))
        return len(times)

    def _publish(self, ticks: Ticks) -> None:
        """It has no arms if nobody was listening."""
        if ticks.arms:
            self._ticks.emit(ticks)

    def _take_feedback(self, arm: Arm, feedback: Feedback, times: Array) -> None:
        if len(times):
            arm.measured = tuple(feedback.positions[-1].tolist())
        if feedback.fault:
            self._take_fault(arm, feedback.fault, times[-1] if len(times) else arm.queue.now_s)

    def _take_fault(self, arm: Arm, fault: RunError, time_s: float) -> None:
        self._faulted.add(arm)
        if self._machine.state.fault is None:
            started = [queued for queued in arm.queue.moves if arm.queue.start_time(queued) <= time_s]
            fault.place = fault.place or (handle_of(started[-1]).place if started else where_programs_stand(arm))
            fault.arm = arm.number
            if len(self.backends) > 1:
                fault.message = f"arm {arm.number}: {fault.message}"
            self._machine.state.report_fault(fault)


def where_programs_stand(arm: Arm) -> Place | None:
    """For a fault between moves, such as an arm that sinks under the part that it has just gripped."""
    tasks = sorted(arm.interpreter.tasks, key=lambda task: (task.arm_number != arm.number, not task.is_holdable))
    return next((call.place for task in tasks if not task.is_plant for call in task.call_stack()), None)


def _arm_ticks(arm: Arm, samples: Samples, feedback: Feedback | None, times: Array) -> ArmTicks:
    count, values = len(times), arm.variables.values
    is_set = first_unset([values["BASE"], values["TOOL"], values["UFRAME"]]) is None
    frames = [(0, frames_of(values)[0] if is_set else Frames())]
    moves: list[tuple[int, Place]] = []
    stacks = []
    for queued in arm.queue.moves:
        start_s = arm.queue.start_time(queued)
        if not moves or start_s <= times[-1] + _ROUNDING * TICK_S:
            row = int(np.searchsorted(times, start_s - _ROUNDING * TICK_S)) if moves else 0
            moves.append((row, handle_of(queued).place))
            stacks.append(handle_of(queued).stack)
        if start_s > times[-1]:
            break
        if queued.move.style.frames != frames[-1][1]:
            frames.append((int(np.searchsorted(times, start_s)), queued.move.style.frames))
    if feedback:
        torques = None if feedback.torques is None else feedback.torques[:count]
        channels = {name: column[:count] for name, column in feedback.channels.items()}
        feedback = Feedback(feedback.positions[:count], torques, channels)
    return ArmTicks(arm.robot, Samples(*(column[:count] for column in samples)), feedback, frames, moves, stacks)
