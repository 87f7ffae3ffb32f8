"""The monitors of one machine. Each kind is made when a program first uses it, so that other runs pay nothing."""

from functools import cached_property
from typing import TYPE_CHECKING

from pdlang.runtime.io.ports import Ports
from pdlang.runtime.vm.interpreter import Interpreter

if TYPE_CHECKING:
    from pdlang.runtime.monitors.at_home import HomeSignals
    from pdlang.runtime.monitors.flows import Flows
    from pdlang.runtime.monitors.latch import Latch
    from pdlang.runtime.monitors.monitor import Monitor


class Monitors:
    def __init__(self, interpreter: Interpreter, ports: Ports) -> None:
        self.active: list[Monitor] = []
        self._interpreter, self._ports = interpreter, ports
        interpreter.variables.computed |= {
            "ON_POS_TBL": lambda: self.home_signals.table,
            "FLOW_TBL": lambda: self.flows.table,
        }

    def review(self) -> bool:
        """After anything that may have changed a plan. Returns whether any output has changed."""
        return sum(monitor.review() for monitor in self.active) > 0

    @cached_property
    def home_signals(self) -> "HomeSignals":
        from pdlang.runtime.monitors.at_home import HomeSignals

        return HomeSignals(self._interpreter, self.active)

    @cached_property
    def flows(self) -> "Flows":
        from pdlang.runtime.monitors.flows import Flows

        return Flows(self.active)

    @cached_property
    def latch(self) -> "Latch":
        from pdlang.runtime.monitors.latch import Latch

        return Latch(self._ports["HDIN"])
