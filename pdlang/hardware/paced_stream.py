"""The stream to a real arm. The drives set the pace, and their feedback comes some ticks after the set-points."""

from collections import deque

import numpy as np

from pdlang.drives.protocols import Feedback
from pdlang.drives.supervisor import Supervisor
from pdlang.errors import RunError
from pdlang.hardware.reactions import Reactions
from pdlang.robots.kinematics import Joints
from pdlang.runtime.machine import Machine
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.signals import Signal
from pdlang.runtime.vm.clock import TICK_S
from pdlang.stream.stream import Stream
from pdlang.stream.ticks import Ticks


class PacedStream(Stream):
    """Listeners hear of a tick once it is over, with what the drives were given and what they did."""

    sets_the_pace = True

    def __init__(self, machine: Machine, supervisor: Supervisor, ticks: Signal[Ticks], reactions: Reactions) -> None:
        super().__init__(machine, [supervisor], ticks)
        self._supervisor, self._arm = supervisor, machine.arms[0]
        self._reactions = reactions
        self._unheard: deque[Ticks] = deque()

    def advance(self, until_s: float) -> None:
        self._block_ticks = self._supervisor.wanted_ticks
        super().advance(until_s)
        # What follows a move must find the real arm there, not only its set-points.
        if self._supervisor.is_moving and self._arm.motion.rest_s <= self._machine.clock.now_s:
            self.flush()
        self._emit()

    def flush(self) -> None:
        super().flush()
        while True:
            # A move that ends on a tick, but for rounding, still has a speed there.
            while self._supervisor.needs_ticks or self._supervisor.is_moving:
                self._machine.advance(self._next_tick * TICK_S)
                self._send(1)
            if fault := self._supervisor.drain():
                self._take_fault(self._arm, fault, self._machine.clock.now_s)
            if not self._supervisor.needs_ticks:
                break
        self._arm.measured = self._supervisor.joints
        self._emit()

    def _send(self, count: int) -> int:
        self._reactions.note_block(self._supervisor.sent + count, (self._next_tick + count - 1) * TICK_S)
        return super()._send(count)

    def _take_fault(self, arm: Arm, fault: RunError, time_s: float) -> None:
        """The feeder has stopped the arm already."""
        super()._take_fault(arm, fault, time_s)
        arm.restart_at(self._supervisor.joints)

    def _publish(self, ticks: Ticks) -> None:
        self._unheard.append(ticks)

    def _emit(self) -> None:
        while self._unheard and (records := self._supervisor.take_records(len(self._unheard[0].times))):
            ticks = self._unheard.popleft()
            if ticks.arms:
                self._ticks.emit(_as_recorded(ticks, records))


def _as_recorded(ticks: Ticks, records: list[tuple[Joints, Joints]]) -> Ticks:
    commanded, measured = np.array(records).swapaxes(0, 1)
    arm = ticks.arms[0]
    setpoints = arm.setpoints
    if not np.array_equal(commanded, setpoints.positions):  # a braking tail took the place of the plan
        velocities = np.gradient(commanded, TICK_S, axis=0) if len(commanded) > 1 else 0 * commanded
        setpoints = setpoints._replace(positions=commanded, velocities=velocities, accelerations=0 * commanded)
    return Ticks(ticks.times, [arm._replace(setpoints=setpoints, feedback=Feedback(measured))])
