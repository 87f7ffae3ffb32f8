"""What the machine tells its host."""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from pdlang.errors import Diagnostic, Place, RunError

Payload = TypeVar("Payload")


class Signal(Generic[Payload]):
    def __init__(self) -> None:
        self._listeners: list[Callable[[Payload], object]] = []

    def subscribe(self, listener: Callable[[Payload], object]) -> Callable[[], None]:
        """Returns a function that ends the subscription."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    @property
    def has_listeners(self) -> bool:
        return bool(self._listeners)

    def emit(self, payload: Payload) -> None:
        for listener in tuple(self._listeners):
            listener(payload)


class Event(NamedTuple):
    """A change of a port, a HAND statement, or a WRITE to a simulated serial port."""

    t_s: float
    name: str
    value: bool | int | str


class MoveRecord(NamedTuple):
    """A move that has ended."""

    place: Place
    arm: int
    start_s: float
    end_s: float
    speed_share: float  # the lowest share of its programmed speed that the limits allowed
    limiting_axis: int  # from 1; 0 if none, or if a Cartesian limit ruled
    blend_shrank: bool
    lacked_look_ahead: bool = False  # no limit slowed it, but the next move became known too late


class CycleRecord(NamedTuple):
    """A round of a program's CYCLE that has ended."""

    program: str
    number: int
    start_s: float
    end_s: float
    moving_s: float


class Signals:
    def __init__(self) -> None:
        self.events: Signal[Event] = Signal()
        self.screen: Signal[str] = Signal()
        self.diagnostics: Signal[Diagnostic] = Signal()
        self.moves: Signal[MoveRecord] = Signal()
        self.cycles: Signal[CycleRecord] = Signal()
        self.handled_errors: Signal[RunError] = Signal()  # those that a program traps or catches
