"""Keep a value in step with an arm's motion, to the tick, without stopping the clock at every tick."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from pdlang.errors import Place, RunError
from pdlang.geometry.algebra import Array
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.vm.clock import TICK_S, tick_after

_FORECAST_TICKS = 512
_TRACKING_FORECAST_TICKS = 16  # these are worked out one by one, and a sensor may soon make them useless
_SETTLING_S = 2.0  # for how long after its set-points rest a measured arm is still looked at in each tick


class Monitor(ABC):
    """It reads ahead in the plan to find the tick at which its value changes, and sleeps until then.

    Anything that changes the plan happens in an instant of the machine, at the end of which `review` is called.
    """

    def __init__(self, arm: Arm) -> None:
        self.arm = arm
        self.value: Any = None
        self._clock = arm.interpreter.clock
        self._place: Place | None = arm.interpreter.current_place()
        self._due_s = math.inf
        self._moved_s = self._changed_s = self._clock.now_s
        self._wake = self._on_time  # one bound method, since the clock finds an action by its identity

    @abstractmethod
    def present(self) -> Any:
        """The value now."""

    @abstractmethod
    def forecast(self, times: Array) -> Array:
        """The value at each of these times, or at the first few, if the plan stays as it is."""

    @abstractmethod
    def publish(self) -> None:
        """`value` has changed."""

    def review(self) -> bool:
        """Returns whether the value has changed."""
        has_changed = self._update()
        self._sleep_until(self._next_look_s())
        return has_changed

    def stop(self) -> None:
        self._sleep_until(math.inf)

    def _on_time(self) -> None:
        self._due_s = math.inf
        self._update()
        if self.arm.interpreter.state.is_halted:  # the arm brakes, and the machine has no instants
            self._sleep_until(self._next_look_s())

    def _update(self) -> bool:
        value = self.present()
        if value == self.value:
            return False
        self.value, self._changed_s = value, self._clock.now_s
        try:
            self.publish()
        except RunError as error:  # a real device cannot take the value
            error.place = self._place
            self.arm.interpreter.state.report_fault(error)
        return True

    def _next_look_s(self) -> float:
        now_s, rest_s = self._clock.now_s, self.arm.motion.rest_s
        if rest_s > now_s:
            self._moved_s = now_s
        if self.arm.measured:  # no plan says where it will be
            return tick_after(now_s) if now_s < self._moved_s + _SETTLING_S else math.inf
        if rest_s <= now_s:
            return math.inf
        if self._changed_s == now_s:  # a flow that has just changed will change again, so a forecast would be wasted
            return min(tick_after(now_s), rest_s)
        ticks = _FORECAST_TICKS if self.arm.motion is self.arm.queue else _TRACKING_FORECAST_TICKS
        times = tick_after(now_s) + TICK_S * np.arange(ticks)
        if times[-1] >= rest_s:
            times = np.append(times[times < rest_s], rest_s)
        values = self.forecast(times)
        changes = np.flatnonzero(values != self.value)
        return float(times[changes[0] if len(changes) else len(values) - 1])

    def _sleep_until(self, due_s: float) -> None:
        if due_s == self._due_s:
            return
        if self._due_s < math.inf:
            self._clock.cancel(self._wake)
        self._due_s = due_s
        if due_s < math.inf:
            self._clock.at(due_s, self._wake)
