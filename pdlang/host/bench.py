"""A controller for tests of robot programs: it remembers what happened."""

import math
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Unpack

from pdlang.cell.cell_file import Cell
from pdlang.errors import BlockedError, UsageError
from pdlang.host.controller import Controller
from pdlang.host.options import OptionKeywords
from pdlang.host.start_pose import StartPose
from pdlang.robots.robot import Robot
from pdlang.runtime.moves.arm import HANDS
from pdlang.runtime.signals import Event
from pdlang.runtime.vm.clock import TICK_S, ticks_before
from pdlang.runtime.vm.values import UninitialisedError

_HAND = re.compile(r"(?:ARM\[(\d{1,9})\]\.)?HAND\[(\d{1,9})\]")
_HAND_STATES = ("open", "closed", "relaxed")


class Bench(Controller):
    def __init__(
        self,
        robot: str | Path | Robot | None = None,
        cell: str | Path | Mapping[str, Any] | Cell | None = None,
        *,
        start: StartPose | None = None,
        **options: Unpack[OptionKeywords],
    ) -> None:
        super().__init__(robot, cell, start=start, **options)
        self.history: list[Event] = []
        self._written: list[str] = []
        self.events.subscribe(self.history.append)
        self.screen.subscribe(self._written.append)

    @property
    def output(self) -> str:
        """All that the programs have written to their screens."""
        return "".join(self._written)

    def reset(self, start: StartPose | None = None) -> None:
        """Also clears `history` and `output`."""
        earlier_events = len(self.history)
        super().reset(start)
        del self.history[:earlier_events]  # the cell's settings have just made new ones
        self._written.clear()

    def times_of(self, name: str, value: bool | int | str = True) -> list[float]:
        """When a port, or a hand such as 'HAND[1]', took this value."""
        wanted = name.upper().replace(" ", "").lstrip("$")
        # A misspelt name or value must not pass for one that never came.
        if hand := _HAND.fullmatch(wanted):
            arm, number = int(hand[1] or 1), int(hand[2])
            if not (1 <= arm <= len(self.machine.arms) and 1 <= number <= HANDS):
                raise UsageError(f"this cell has no {name}")
            if value not in _HAND_STATES:
                raise UsageError(f"a hand is never {value!r}", hint=f"it is one of {', '.join(_HAND_STATES)}")
            wanted = f"HAND[{number}]" if arm == 1 else f"ARM[{arm}].HAND[{number}]"
        elif name not in self.ports:
            raise UsageError(f"{name} is neither a port nor a hand", hint="they are named like $DIN[1] and HAND[1]")
        elif isinstance(value, str):
            raise UsageError(f"{name} is never {value!r}", hint="a port is True, False or a number")
        return [event.t_s for event in self.history if (event.name.lstrip("$"), event.value) == (wanted, value)]

    def run_until(self, condition: str | Callable[[], object], within_s: float = 60.0) -> float:
        """Step until a PDL2 expression or a function is true at a tick. Returns the controller time."""
        deadline_s, has_stepped = self.time_s + within_s, False
        while not (self._holds(condition) if isinstance(condition, str) else condition()):
            if self.time_s >= deadline_s:
                what = condition if isinstance(condition, str) else "the condition"
                stacks = (task.call_stack() for task in self.machine.interpreter.tasks if not task.is_plant)
                place = next((stack[0].place for stack in stacks if stack), None)
                raise BlockedError(f"{what} did not come true within {within_s:g} s", place)
            # The first step is always short, because what the host has just set may wake a program.
            self._step_ticks(self._quiet_ticks(deadline_s) if has_stepped and isinstance(condition, str) else 1)
            has_stepped = True
        return self.time_s

    def _step_ticks(self, count: int) -> None:
        """Or fewer, if a port changes: nobody knows beforehand when a sensor will."""
        start_s, unsubscribe = self.time_s, self.events.subscribe(lambda _: self.stop())
        try:
            self.step(count * TICK_S)
        finally:
            unsubscribe()
        end_s = start_s + max(ticks_before(self.time_s - start_s), 1) * TICK_S
        if ticks_before(end_s - self.time_s):
            self.step(end_s - self.time_s)

    def _quiet_ticks(self, deadline_s: float) -> int:
        """How many ticks must pass before anything that the last expression has read can change."""
        if self.is_realtime:
            return 1
        changes_s = min(self.machine.clock.changes_s, self.machine.due.next_s, deadline_s)
        return max(ticks_before(changes_s - self.time_s), 1)

    def _holds(self, expression: str) -> bool:
        self.machine.clock.changes_s = math.inf
        try:
            value = self.variables.evaluate(expression)
        except UninitialisedError:
            return False
        if not isinstance(value, bool):
            raise UsageError(f"{expression} is not a BOOLEAN expression")
        return value
