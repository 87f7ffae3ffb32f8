"""What a user may choose for a controller, besides its robot and its cell."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypedDict

from pdlang.drives.protocols import ArmBackend, ArmSetup, Drive
from pdlang.errors import UsageError, did_you_mean
from pdlang.motion.move import TimeLaw

Backend = str | Callable[[ArmSetup], ArmBackend | Drive]

COLLISION_MODES = ("stop", "report", "off")


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keyword arguments of Controller. Each has the meaning of the command-line option of its name."""

    backend: Backend = "sim"
    control: str | None = None
    time_law: str | None = None  # by default the trapezoid, or the s-curve if an arm states a jerk limit
    collisions: str = "stop"
    io: str | None = None
    enable: bool = False
    speed_cap: float | None = None  # percent; by default 10 for a real arm, and none for a simulated one
    simulate: Sequence[str] = ()
    files: str | Path | None = None  # the folder of the programs' files; by default that of the first program
    listen: str = "127.0.0.1"
    allow_host: Sequence[str] = ()
    serial: Sequence[str] = ()  # each like COM1=/dev/ttyUSB0
    realtime: bool = False
    stub_missing: bool = False
    debug: bool = False  # compile so that a debugger can stop at each statement

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> "Options":
        known = [field.name for field in fields(cls)]
        if unknown := [name for name in keywords if name not in known]:
            hint = did_you_mean(unknown[0], [*known, "robot", "cell", "start"]) or f"the options are {', '.join(known)}"
            raise UsageError(f"Controller has no option {unknown[0]}", hint=hint)
        return cls(**keywords)

    def __post_init__(self) -> None:
        if self.speed_cap is not None and not 0 < self.speed_cap <= 100:
            raise UsageError(f"the speed cap must be above 0 and at most 100 percent, not {self.speed_cap:g}")
        if self.collisions not in COLLISION_MODES:
            raise UsageError(
                f"collisions cannot be {self.collisions!r}", hint=f"choose from {', '.join(COLLISION_MODES)}"
            )
        if self.collisions == "report" and self.enable:
            raise UsageError("--collisions report would drive a real arm through what it hits", hint="leave it out")
        if self.time_law:
            TimeLaw.named(self.time_law)


class OptionKeywords(TypedDict, total=False):
    """The fields of Options, in the form that lets a type checker see the keyword arguments of Controller."""

    backend: Backend
    control: str | None
    time_law: str | None
    collisions: str
    io: str | None
    enable: bool
    speed_cap: float | None
    simulate: Sequence[str]
    files: str | Path | None
    listen: str
    allow_host: Sequence[str]
    serial: Sequence[str]
    realtime: bool
    stub_missing: bool
    debug: bool
