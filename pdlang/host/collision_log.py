"""What a run does about collisions: it stops at the first, or it lists them all."""

from pdlang.errors import Diagnostic, Place, RunError, counted
from pdlang.runtime.machine import Machine
from pdlang.runtime.signals import Signal
from pdlang.scene.things import Collision

MOST_COLLISIONS = 1000  # that are kept

_VERBS = {  # for one that has happened, and for one that is foreseen
    "contact": ("hits", "would hit"),
    "zone": ("enters", "would enter"),
    "clamp": ("is pulled out of the closed clamp", "would be pulled out of the closed clamp"),
}


class CollisionError(RunError):
    """Two things have touched that must not, or were about to."""


class CollisionLog:
    def __init__(self, machine: Machine, collided: Signal[Collision], stops: bool) -> None:
        self.collisions: list[Collision] = []
        self.count = 0  # with those that are not kept
        self._collided = collided
        self._machine, self._stops = machine, stops
        self._told: set[tuple[tuple[str, str], Place | None]] = set()

    def take(self, collisions: list[Collision]) -> None:
        """It empties the list. What an arm touches as it brakes for a fault is an effect, and does not count."""
        while collisions:
            collision = collisions.pop(0)
            if self._machine.state.fault is None:
                self._record(collision, _error(collision))

    def prevent(self, collision: Collision) -> None:
        """For one that is foreseen."""
        error = _error(collision, is_foreseen=True)
        error.message += ", so the arm brakes short of it"
        self._record(collision, error)

    def clear(self) -> None:
        self.collisions, self.count = [], 0
        self._told.clear()

    @property
    def closing_error(self) -> CollisionError | None:
        """For a run that has gone on through its collisions."""
        if self._stops or not self.collisions:
            return None
        first = _error(self.collisions[0])
        first.message = f"{counted(self.count, 'collision')} in this run; the first: {first.message}"
        return first

    def _record(self, collision: Collision, error: CollisionError) -> None:
        self.count += 1
        if is_kept := len(self.collisions) < MOST_COLLISIONS:
            self.collisions.append(collision)
        self._collided.emit(collision)
        if self._stops:
            self._machine.state.report_fault(error)
        elif is_kept and (collision.bodies, collision.place) not in self._told:
            self._told.add((collision.bodies, collision.place))
            self._machine.signals.diagnostics.emit(Diagnostic("warning", error.message, error.place))


def _error(collision: Collision, is_foreseen: bool = False) -> CollisionError:
    (mover, other), point = collision.bodies, ", ".join(f"{round(value)}" for value in collision.point_mm)
    verb = _VERBS[collision.kind][is_foreseen]
    hint = "--report FILE.html shows it; if the two may touch, name them in the cell file under [[contact]] may_touch"
    if collision.kind == "clamp":
        hint = "open the clamp, and wait until it lets go, before the part is moved"
    elif not collision.t_s:
        hint = f"they touch before anything moves: correct the cell, or give the arm another `start`\n{hint}"
    error = CollisionError(f"{mover} {verb} {other} at {collision.t_s:.3f} s, near [{point}]", hint)
    error.place = collision.place
    return error
