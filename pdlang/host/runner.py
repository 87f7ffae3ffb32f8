"""Let time pass: in virtual time as fast as it can, or in step with the wall clock."""

import math
import time
from operator import attrgetter

from pdlang.errors import RunError
from pdlang.host.installation import Installation
from pdlang.host.interrupts import deferring_interrupt
from pdlang.host.results import Status
from pdlang.runtime.vm.clock import tick_after
from pdlang.stream.stream import Stream

_STALL_S = 3600.0  # if only plant programs have run for this long, the others wait in vain
_ASK_AGAIN_S = 0.1
_MOST_LAG_S = 0.25  # a host that falls further behind the wall clock does not rush to catch up


class Runner:
    def __init__(self, installation: Installation, stream: Stream) -> None:
        self.machine, self.hardware = installation.machine, installation.hardware
        self.stream = stream
        self.scene = installation.scene
        self.stop_requested = False
        self._devices = installation.devices
        self._realtime = installation.options.realtime
        self._wall_zero_s: float | None = None  # the wall time at controller time 0

    @property
    def is_live(self) -> bool:
        """Whether something outside, such as a socket or a PLC, may wake a program. No wait is hopeless then."""
        return self.hardware is not None or self._devices.is_live

    @property
    def is_realtime(self) -> bool:
        return self._realtime or self.is_live

    def run(self, until_s: float, to_the_end: bool) -> Status:
        """`to_the_end` returns as soon as the programs have ended, or wait in vain."""
        if not self.hardware:
            return self._run(until_s, to_the_end)
        try:  # a real cell must come to rest and be made safe, even if the host only meant to take a step
            with deferring_interrupt(lambda: setattr(self, "stop_requested", True)):
                return self._run(until_s, to_the_end)
        except BaseException:
            self.halt()
            raise

    def _run(self, until_s: float, to_the_end: bool) -> Status:
        machine, clock = self.machine, self.machine.clock
        active_s = clock.now_s
        while True:
            self._poll()
            due = machine.work()
            due_s, without_plants_s = due.next_s, due.without_plants_s
            if self.hardware:
                self.hardware.check_moves()
            if machine.state.fault:
                return "faulted"
            if to_the_end:
                if self._has_finished():
                    return "finished"
                if self._has_done_its_cycles():
                    return "stopped"
                active_s = without_plants_s if without_plants_s < math.inf else active_s
                stalled = until_s == math.inf and clock.now_s > active_s + _STALL_S and not self.is_realtime
                if (due_s == math.inf or stalled) and not self.is_live:
                    return "blocked"
            if self.stop_requested or clock.now_s >= until_s:
                return "stopped"
            self._pass_time(min(due_s, until_s))

    def halt(self) -> None:
        """Brake on the path. The programs do not run meanwhile, and the moves stay queued."""
        clock, hardware = self.machine.clock, self.hardware
        is_cut_short = self.machine.state.fault or not all(task.is_plant for task in self.machine.interpreter.tasks)
        self.machine.halt()
        if hardware and is_cut_short:
            hardware.make_safe()
        while (rest_s := self._rest_s()) > clock.now_s:
            self._pass_time(min(rest_s, clock.due_s))
            while clock.run_next():
                pass
        clock.do_duties()
        if hardware:
            if is_cut_short:
                hardware.make_safe()  # again: a pulse may have ended since
            hardware.deliver(self.stream.flush)
        self.stream.settle()

    def acknowledge(self) -> None:
        """The operator has pressed START."""
        if self.hardware and self.hardware.has_faulted:
            self.stream.flush()
            self.hardware.acknowledge()

    def _rest_s(self) -> float:
        """When the arms are at rest, or when to ask again."""
        planned_s = max(arm.motion.rest_s for arm in self.machine.arms)
        return max(planned_s, self.machine.clock.now_s + _ASK_AGAIN_S) if self.stream.is_correcting else planned_s

    def _has_finished(self) -> bool:
        machine = self.machine
        if not all(map(attrgetter("is_plant"), machine.interpreter.tasks)) or machine.clock.has_duties:
            return False
        return all(not arm.queue.moves and arm.motion.rest_s <= machine.clock.now_s for arm in machine.arms)

    def _has_done_its_cycles(self) -> bool:
        limit = self.machine.cycles.limit
        if limit is None or not limit.task.is_between_rounds or self.machine.clock.has_duties:
            return False
        return not any(handle.task is limit.task for arm in self.machine.arms for handle in arm.handles)

    def _poll(self) -> None:
        try:
            if self._devices.is_live:
                self._devices.poll()
            if self.hardware:
                self.hardware.poll()
        except RunError as error:
            self.machine.state.report_fault(error)

    def _pass_time(self, until_s: float) -> None:
        now_s = self.machine.clock.now_s
        if self.stream.sets_the_pace:
            until_s = min(until_s, now_s + 1)
        elif not self.is_realtime:
            self._wall_zero_s = None
        else:
            until_s, wall_s = min(until_s, tick_after(now_s)), time.monotonic()
            if self._wall_zero_s is None or wall_s - self._wall_zero_s - now_s > _MOST_LAG_S:
                self._wall_zero_s = wall_s - now_s
            time.sleep(max(self._wall_zero_s + until_s - wall_s, 0.0))
        if self.hardware:
            self.hardware.before_ticks()
        until_s = self.machine.look_ahead(until_s)
        if self.scene:
            self.scene.pass_time(self.stream, until_s)
        else:
            self.stream.advance(until_s)
        if self.hardware:
            self.hardware.after_ticks()
