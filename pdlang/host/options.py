"""What a user may choose for a controller, besides its robot and its cell."""

from collections.abc import Callable
from dataclasses import dataclass

from pdlang.drives.protocols import ArmBackend, ArmSetup


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keyword arguments of Controller. Each has the meaning of the command-line option of its name."""

    backend: str | Callable[[ArmSetup], ArmBackend] = "sim"
    control: str | None = None
    time_law: str = "trapezoid"
    realtime: bool = False
    stub_missing: bool = False
    debug: bool = False  # compile so that a debugger can stop at each statement
