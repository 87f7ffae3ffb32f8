"""Flow modulation: an analogue output that follows the speed of the tool or of an axis, as a glue gun needs."""

import math

import numpy as np

from pdlang.errors import RunError
from pdlang.geometry.algebra import Array
from pdlang.language.arithmetic import MAXINT
from pdlang.runtime.monitors.monitor import Monitor
from pdlang.runtime.monitors.output import Output
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.tool_speed import tool_speed
from pdlang.runtime.refusals import RefusalError
from pdlang.runtime.vm.tables import TableEntry
from pdlang.runtime.vm.values import complete, offset

ENTRIES = 2

_OF_AN_AXIS = 2  # a value of FW_VAR


class Flows:
    """`monitors` are the machine's. An entry's monitor is among them while the entry is on."""

    def __init__(self, monitors: list[Monitor]) -> None:
        self.table = [TableEntry("FLOW_TBL", FW_SPD_LIM=[0.0, 0.0], FW_FLOW_LIM=[0, 0]) for _ in range(ENTRIES)]
        self._monitors = monitors
        self._active: dict[int, _FlowMonitor] = {}

    def entry(self, number: int) -> TableEntry:
        return self.table[offset(self.table, number, "$FLOW_TBL")]

    def switch_on(self, number: int, port: Output, arm: Arm) -> None:
        entry = self.entry(number)
        monitor = _FlowMonitor(arm, entry, f"$FLOW_TBL[{number}]", port)
        for other, each in self._active.items():
            if other != number and each.port == port:
                message = f"{port.name} already follows $FLOW_TBL[{other}]"
                raise RunError(message, f"call FLOW_MOD_OFF({other}) first")
        earlier = self._active.get(number)
        self.switch_off(number, keeps_output=bool(earlier and earlier.port == port))
        self._active[number] = monitor
        self._monitors.append(monitor)
        entry.put("FW_ENBL", True)
        monitor.review()

    def switch_off(self, number: int, keeps_output: bool = False) -> None:
        self.entry(number).put("FW_ENBL", False)
        if monitor := self._active.pop(number, None):
            monitor.stop()
            self._monitors.remove(monitor)
            if not keeps_output:
                monitor.port.set(0)


class _FlowMonitor(Monitor):
    """The factor may change while it is on. The other fields count as they were at FLOW_MOD_ON."""

    def __init__(self, arm: Arm, entry: TableEntry, name: str, port: Output) -> None:
        super().__init__(arm)
        self.port, self._entry = port, entry
        self._axis = entry.get("FW_AXIS") - 1 if entry.get("FW_VAR") == _OF_AN_AXIS else None
        self._slowest, fastest = complete(entry.get("FW_SPD_LIM"))
        self._least, most = complete(entry.get("FW_FLOW_LIM"))
        self._fastest, self._most = fastest or math.inf, most or MAXINT
        if entry.get("FW_START"):
            raise RefusalError(f"{name}.FW_START is not supported", "leave it 0")
        if self._axis is not None and self._axis >= len(arm.robot.axes):
            raise RunError(f"{name}.FW_AXIS is {self._axis + 1}, but arm {arm.number} has {len(arm.robot.axes)} axes")
        if self._slowest > self._fastest or self._least > self._most:
            raise RunError(f"a lower limit of {name} is above its upper limit")
        if fastest and not most:
            raise RunError(f"{name} has a top speed, but no flow for it", "set FW_FLOW_LIM[2]")

    def present(self) -> int:
        """Nothing flows once a run is ending, or onto one spot while the arm is stopped."""
        queue = self.arm.queue
        if self.arm.interpreter.state.is_halted or (not queue.override and self.arm.motion.rest_s <= queue.now_s):
            return 0
        return int(self._flow(np.array([queue.now_s]))[0])

    def forecast(self, times: Array) -> Array:
        queue = self.arm.queue
        if self.arm.interpreter.state.is_halted:
            return np.zeros_like(times)
        if queue.moves:  # the next move may have another tool
            times = times[: np.searchsorted(times, queue.end_time(queue.moves[0])) + 1]
        return self._flow(times)

    def publish(self) -> None:
        self.port.set(self.value)

    def _flow(self, times: Array) -> Array:
        if self._axis is None:
            speed = np.atleast_1d(tool_speed(self.arm, times))
        else:
            speed = abs(self.arm.motion.sample(times).velocities[:, self._axis])
        flow = np.rint(speed * self._entry.get("FW_CNVRSN")).clip(self._least, self._most)
        return np.where(speed < self._slowest, self._least, np.where(speed > self._fastest, self._most, flow))
