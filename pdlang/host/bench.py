"""A controller for tests of robot programs: it remembers what happened."""

from collections.abc import Callable
from typing import Any

from pdlang.errors import BlockedError, UsageError
from pdlang.host.controller import Controller
from pdlang.runtime.clock import TICK_S
from pdlang.runtime.signals import Event
from pdlang.runtime.values import UninitialisedError


class Bench(Controller):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.history: list[Event] = []
        self._written: list[str] = []
        self.events.subscribe(self.history.append)
        self.screen.subscribe(self._written.append)

    @property
    def output(self) -> str:
        """All that the programs have written to their screens."""
        return "".join(self._written)

    def times_of(self, name: str, value: bool | int | str = True) -> list[float]:
        """When a port, or a hand such as 'HAND[1]', took this value."""
        wanted = name.upper().replace(" ", "").lstrip("$")
        if not wanted.startswith("HAND["):
            self.ports[name]  # a misspelt port must not pass for one that never changed
        return [event.t_s for event in self.history if (event.name.lstrip("$"), event.value) == (wanted, value)]

    def run_until(self, condition: str | Callable[[], object], within_s: float = 60.0) -> float:
        """Step tick by tick until a PDL2 expression or a function is true. Returns the controller time."""
        deadline_s = self.time_s + within_s
        while not (self._holds(condition) if isinstance(condition, str) else condition()):
            if self.time_s >= deadline_s:
                what = condition if isinstance(condition, str) else "the condition"
                stacks = (task.call_stack() for task in self.machine.tasks if not task.is_plant)
                place = next((stack[0].place for stack in stacks if stack), None)
                raise BlockedError(f"{what} did not come true within {within_s:g} s", place)
            self.step(TICK_S)
        return self.time_s

    def _holds(self, expression: str) -> bool:
        try:
            value = self.variables.evaluate(expression)
        except UninitialisedError:
            return False
        if not isinstance(value, bool):
            raise UsageError(f"{expression} is not a BOOLEAN expression")
        return value
