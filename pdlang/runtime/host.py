"""All that a machine needs from the world outside it. The machine is given one Host when it is made."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from pdlang.errors import Place, RunError
from pdlang.geometry.algebra import Vector
from pdlang.geometry.belt_motion import BeltMotion
from pdlang.language.symbols import RoutineSymbol, Unit
from pdlang.runtime.channels import Devices
from pdlang.runtime.signals import Signals


class Belt(Protocol):
    """A conveyor of the cell."""

    @property
    def direction(self) -> Vector:
        """In the world."""

    @property
    def motion(self) -> BeltMotion: ...


class Host(Protocol):
    @property
    def signals(self) -> Signals:
        """Through which the machine tells what happens."""

    @property
    def devices(self) -> Devices:
        """Files, sockets and the keyboard."""

    # Programs

    def load_program(self, name: str) -> None:
        """Load the program of this name into the linker, if there is one."""

    def explain(self, error: RunError) -> None:
        """Add what the host knows to the message of an error, such as which points were never taught."""

    # A dry run, in which stubs stand in for what is missing

    def stub_program(self, name: str) -> Unit | None: ...

    def stub_routine(self, routine: RoutineSymbol) -> Callable[..., Any] | None: ...

    def stub_setting(self, label: str, place: Place | None) -> bool:
        """Returns whether the run may go on without the effect of this unsupported setting."""

    # People

    @property
    def is_teaching(self) -> bool:
        """Whether someone is at a pendant. An error then stops its program and the arm, but does not end the run."""

    @property
    def may_press_a_button(self) -> bool:
        """Whether START or RESET may yet be pressed, so that an alarm is worth waiting out."""

    def stops_at(self, place: Place) -> bool:
        """Whether a debugger stops the running program before this statement."""

    # The things around the arms

    def update_surroundings(self) -> bool:
        """The programs can do no more at this instant. Returns whether the things have given them something to see."""

    @property
    def surroundings_due_s(self) -> float:
        """When a door, a belt or the like next does something by itself."""

    @property
    def belts(self) -> Sequence[Belt]:
        """In the order of the cell file."""

    # Real hardware

    @property
    def is_physical(self) -> bool:
        """Whether any part of the cell may be real."""

    @property
    def has_real_arm(self) -> bool:
        """A real arm lags the plan, and so also the programs."""

    def is_simulated(self, port: str) -> bool:
        """Whether a port, named as in an event, is left to the simulation."""

    def check_port_use(self, bank: str, index: int) -> None:
        """Raises if a program may not read or write this port. The index counts from 0."""

    def check_port_value(self, bank: str, index: int, value: Any) -> None:
        """Raises if this port may not be given this value."""

    def before_braking(self, is_cancel: bool) -> None:
        """The plan is about to brake. A real arm may have to brake from an earlier point on it."""
