"""How a run went."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from pdlang.errors import Diagnostic, PdlError, Place
from pdlang.runtime.signals import CycleRecord, MoveRecord

if TYPE_CHECKING:  # a cell without things starts sooner without
    from pdlang.scene.things import Clearance, Collision

Status = Literal["finished", "stopped", "blocked", "faulted"]

_MOST_NOTES = 1000
_LOOK_AHEAD_HINT = (
    "the planner cannot look past an assignment or a computed target; put the points and speeds in a PATH"
)


@dataclass
class Result:
    """Times are estimates: they are not calibrated against a real controller."""

    status: Status = "finished"
    time_s: float = 0.0  # controller time at the end
    moving_s: float = 0.0  # of that, how long any arm moved
    cycle_times_s: list[float] = field(default_factory=list)  # of the first program
    cycle_moving_s: list[float] = field(default_factory=list)
    slowdowns: dict[Place, MoveRecord] = field(default_factory=dict)  # the worst move of each statement
    error: PdlError | None = None
    collisions: "list[Collision] | None" = None  # None if they were not checked
    clearance: "Clearance | None" = None
    parts: dict[str, list[float]] = field(
        default_factory=dict
    )  # where each is at the end, as the numbers of a POSITION
    figures: dict[str, Any] = field(default_factory=dict)  # more for the summary, from recorders

    def __repr__(self) -> str:
        cycles = f", {len(self.cycle_times_s)} cycles" if self.cycle_times_s else ""
        error = f": {self.error.message}" if self.error else ""
        return f"<Result {self.status} at {self.time_s:.3f} s{cycles}{error}>"

    def add_cycle(self, cycle: CycleRecord) -> None:
        self.cycle_times_s.append(round(cycle.end_s - cycle.start_s, 9))
        self.cycle_moving_s.append(round(cycle.moving_s, 9))

    def add_move(self, move: MoveRecord) -> None:
        if move.speed_share < 1 or move.blend_shrank:
            earlier = self.slowdowns.get(move.place)
            is_worth_keeping = move.speed_share < earlier.speed_share if earlier else len(self.slowdowns) < _MOST_NOTES
            if is_worth_keeping:
                self.slowdowns[move.place] = move

    @contextmanager
    def faulting_on_error(self) -> Iterator[None]:
        """For a recorder as it finishes. Its failure faults the run, without hiding an earlier fault."""
        try:
            yield
        except PdlError as error:
            if self.error:
                self.error.related = [*self.error.related, *error.diagnostics]
            self.status, self.error = "faulted", self.error or error
            raise self.error from None

    def summary(self) -> dict[str, Any]:
        """As the summary file has it."""
        slowdowns = [
            {"file": place.source.name, "line": place.line, "axis": move.limiting_axis or None}
            | {"speed_share": round(move.speed_share, 4), "blend_shrank": move.blend_shrank}
            | {"lacked_look_ahead": move.lacked_look_ahead}
            for place, move in self.slowdowns.items()
        ]
        error = self.error and {"file": self.error.file, "line": self.error.line, "message": self.error.message}
        return {
            "status": self.status,
            "time_s": round(self.time_s, 9),
            "moving_s": round(self.moving_s, 9),
            "cycle_times_s": self.cycle_times_s,
            "cycle_moving_s": self.cycle_moving_s,
            "slowdowns": slowdowns,
            "error": error,
            "collisions": None if self.collisions is None else list(map(_collision_entry, self.collisions)),
            "clearance": self.clearance and {"mm": round(self.clearance.mm, 2), **_when_and_where(self.clearance)},
            "parts": [{"name": name, "at": _rounded(position)} for name, position in self.parts.items()],
            **self.figures,
        }

    @property
    def notes(self) -> list[Diagnostic]:
        """Where a move ran slower than programmed, or a blend shrank."""
        return [
            Diagnostic("note", _describe(move), place, _LOOK_AHEAD_HINT if move.lacked_look_ahead else "")
            for place, move in self.slowdowns.items()
        ]


def _collision_entry(collision: "Collision") -> dict[str, Any]:
    return {**_when_and_where(collision), "point": _rounded(collision.point_mm)}


def _when_and_where(found: "Collision | Clearance") -> dict[str, Any]:
    file, line = (found.place.source.name, found.place.line) if found.place else (None, None)
    return {"t_s": round(found.t_s, 9), "bodies": list(found.bodies), "file": file, "line": line}


def _rounded(numbers: Sequence[float]) -> list[float]:
    return [round(number, 3) + 0.0 for number in numbers]


def _describe(move: MoveRecord) -> str:
    remarks, share = [], f"{move.speed_share:.0%}" if move.speed_share >= 0.01 else "under 1%"
    if move.lacked_look_ahead:
        remarks.append(f"the next move is known so late that this one slows to {share} of its speed")
    elif move.speed_share < 1:
        cause = f"axis {move.limiting_axis}" if move.limiting_axis else "the tool's acceleration limit"
        remarks.append(f"{cause} slows this move to {share} of its speed")
    if move.blend_shrank:
        remarks.append("its blend is smaller than programmed")
    return "; ".join(remarks)
