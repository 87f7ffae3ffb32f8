"""$WRIST_FORCE: what a backend's force sensor reads."""

from collections.abc import Callable, Sequence

from pdlang.drives.protocols import ArmBackend, Load
from pdlang.errors import RunError
from pdlang.runtime.arm import Arm


def connect_wrist_force(arm: Arm, backend: ArmBackend, load: Callable[[], Load]) -> None:
    sensor: Callable[[Load], Sequence[float] | None] = getattr(backend, "wrist_force", lambda load: None)

    def read() -> list[float]:
        if (force := sensor(load())) is None:
            hint = "give the cell a [servo.wrist_sensor] or a [servo.beam], and add --backend dynamic"
            raise RunError("$WRIST_FORCE cannot be read: this arm has no wrist sensor", hint)
        arm.machine.clock.note_change()
        return list(force)

    arm.variables.computed["WRIST_FORCE"] = read
