"""The taught value of each point: what is saved, what is not yet, and how to undo it.

A variable may hold something else, because a program can write to it. That never comes here.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from pdlang.cell.autosave import Autosave, read_autosave
from pdlang.cell.point import Point, variable_name
from pdlang.cell.point_history import PointHistory, Replaced
from pdlang.cell.points_file import PointsFile
from pdlang.errors import Diagnostic, PdlError
from pdlang.runtime.signals import Signal
from pdlang.teach.point_scope import PointScope

_NO_PROGRAM = Path("pendant.pdl")
_MOST_NAMED = 12  # in one message


class PointState(NamedTuple):
    """A point at one time, such as before a change."""

    in_variable: Point
    taught: Point


class PointStore:
    def __init__(self, scope: PointScope, diagnostics: Signal[Diagnostic]) -> None:
        self.program: Path | None = None
        self.unsaved: dict[str, Point] = {}  # by key
        self._scope, self._diagnostics = scope, diagnostics
        self._files: dict[Path, PointsFile] = {}  # by the program that they lie beside
        self._saved: dict[str, Point] = {}  # by key, as this pendant has read or written them
        self._unplaced: list[Point] = []  # unsaved, but the declarations have no place for them
        self._history: list[list[PointState]] = []
        self._undone: list[list[PointState]] = []
        self._autosave = Autosave(_NO_PROGRAM.with_suffix(".lsv"))

    def taught(self, point: Point) -> Point:
        """The point as it was taught. It may have no value."""
        known = self.unsaved.get(point.key) or self._saved.get(point.key)
        return replace(point, value=known.value if known else None, frames=known.frames if known else "")

    def saved(self, point: Point) -> Point:
        """The point as the file has it. It may have no value."""
        return self._saved.get(point.key) or replace(point, value=None, frames="")

    def all_taught(self) -> list[Point]:
        return [point for point in (self._saved | self.unsaved).values() if point.value is not None]

    def open(self, program: Path) -> None:
        """Read the points files, and give the variables their taught values. Unsaved points stay."""
        is_same = self.program is not None and self.program.resolve() == program.resolve()
        known, mine = self._saved if is_same else {}, list(self.unsaved.values())
        self._read(program)
        names = {point.name.upper() for point in self._saved.values()}
        lost = [point for point in known.values() if point.name.upper() not in names]
        self._warn_of(lost, "no longer in the file")
        for point in known.values():
            if point.key not in self._saved and point.name.upper() in names:
                self._scope.place(replace(point, value=None))
        for point in self._saved.values():
            self._scope.place(point)
        resized = [
            point for point in self._saved.values() if point.size != self._file_for(point).points[point.key].size
        ]
        self._warn_of(resized, "in the file with another length")
        waiting, self._unplaced, self.unsaved = self._unplaced if is_same else [], [], {}
        self._take([*lost, *resized, *waiting, *mine])
        for point in mine:
            theirs, seen = self._saved.get(point.key), known.get(point.key)
            if theirs and theirs.value not in (point.value, seen.value if seen else None):
                self._remember([PointState(theirs, theirs)])
                self._warn(f"{point.label} has changed on disk too, and yours wins", ":undo takes the file's")
        earlier = self._autosave
        if not is_same:
            self._autosave = Autosave(self._files[program].path)
        if self._write_autosave() and mine and not is_same:
            earlier.write([])

    def change(self, changes: Sequence[tuple[Point, Point]]) -> None:
        """One step that `undo` can take back. Each pair is what a variable held before, and the new taught point."""
        if changes:
            self._remember([PointState(before, self.taught(before)) for before, _ in changes])
            for _, point in changes:
                self._set(point)
            self._write_autosave()

    def edit(self, states: Sequence[PointState]) -> None:
        """One step that `undo` can take back, which also sets the variables. If one has no place, none changes."""
        restored, earlier = self._enter(states)
        if len(restored) < len(states):
            self._enter(earlier)
            raise PdlError("the new place is declared for an arm with other axes")
        if earlier:
            self._remember(earlier)
            self._write_autosave()

    @contextmanager
    def as_one_step(self) -> Iterator[None]:
        """For `undo`. An error takes back what was done within."""
        start, undone = len(self._history), self._undone
        try:
            yield
        except PdlError:
            while len(self._history) > start:
                self.undo()
            self._undone = undone
            raise
        first = {state.taught.key: state for step in reversed(self._history[start:]) for state in step}
        self._history[start:] = [list(first.values())]

    @property
    def undo_depth(self) -> int:
        """How many steps `undo` can take back."""
        return len(self._history)

    def undo(self) -> list[Point]:
        """Returns what the variables hold again."""
        return self._replay(self._history, self._undone, "there is nothing to undo")

    def redo(self) -> list[Point]:
        return self._replay(self._undone, self._history, "there is nothing to redo")

    def saves_of(self, label: str) -> list[Replaced]:
        """The history of the file that holds it, the latest first."""
        if self.program is None:
            return []
        saves, warnings = PointHistory(self._file_for(Point(variable_name(label), "", None)).path).read()
        for warning in warnings[:_MOST_NAMED]:
            self._diagnostics.emit(warning)
        return saves

    def save(self) -> list[tuple[Path, Path | None]]:
        written = []
        for owner, points in self._by_owner(self.unsaved.values()).items():
            file = self._files[owner]
            self._files[owner], backup = file.save(points, self._saved)
            written.append((self._files[owner].path, backup))
            for point in points:
                self._saved[point.key] = self.unsaved.pop(point.key)
                if point.value is None:
                    del self._saved[point.key]
            self._write_autosave()
            if self._has_news(owner):
                message = f"{file.path.name} also has changes that others made"
                self._diagnostics.emit(Diagnostic("note", message, hint=":reload reads them"))
        return written

    def save_copy(self, program: Path, points_only: bool) -> Path:
        """Beside another program. Unless `points_only`, it also has the comments and other records of the file."""
        if self.program is None or points_only:
            return PointsFile(program, b"").save_copy(self.all_taught(), program)
        by_owner = self._by_owner(self._saved.values())
        shared = [point for owner, points in by_owner.items() if owner != self.program for point in points]
        return self._files[self.program].save_copy([*shared, *self.unsaved.values()], program)

    def discard(self) -> None:
        self.unsaved, self._history, self._undone = {}, [], []
        self._write_autosave()

    def recoverable(self) -> tuple[list[Point], list[Path]]:
        """What other pendants have left, and its files. One that is damaged does not hide the others."""
        points: dict[str, Point] = {}
        paths = []
        for path in self._autosave.of_others():
            try:
                points |= {point.key: point for point in read_autosave(path)}
                paths.append(path)
            except PdlError as error:
                if path.exists():
                    self._diagnostics.emit(Diagnostic("warning", error.message, error.place, error.hint))
        return list(points.values()), paths

    def recover(self, discard: bool) -> list[Point]:
        points, paths = self.recoverable()
        if discard:
            points, self._unplaced = [*points, *self._unplaced], []
        else:
            for point in points:
                if point.key in self.unsaved:
                    self._warn(f"{point.label} stays as you have taught it since")
            wanted = [point for point in points if point.key not in self.unsaved]
            before = {point.key: self.taught(point) for point in wanted}
            points = self._take(wanted)
            self._remember([PointState(before[point.key], before[point.key]) for point in points])
        if self._write_autosave():
            for path in paths:
                path.unlink(missing_ok=True)
        return points

    def keep_safe(self) -> None:
        if self._autosave.has_vanished:
            self._write_autosave()

    def _remember(self, earlier: list[PointState]) -> None:
        self._history.append(earlier)
        self._undone = []

    def _replay(self, steps: list[list[PointState]], inverses: list[list[PointState]], complaint: str) -> list[Point]:
        while steps:
            restored, earlier = self._enter(steps.pop())
            if restored:
                inverses.append(earlier)
                self._write_autosave()
                return restored
        raise PdlError(complaint)

    def _enter(self, states: Sequence[PointState]) -> tuple[list[Point], list[PointState]]:
        """Returns the points that the variables have taken, and the states that lead back."""
        before = [PointState(self._scope.held(point), self.taught(point)) for point, _ in states]
        restored, earlier = [], []
        for (in_variable, taught), state in zip(states, before, strict=True):
            if placed := self._scope.place(replace(in_variable, frames=taught.frames)):
                self._set(replace(taught, size=placed.size))
                restored.append(placed)
                earlier.append(state)
        return restored, earlier

    def _read(self, program: Path) -> None:
        own = PointsFile(program)
        self.program, self._files, self._saved = program, {program: own}, {}
        self._scope.declare_missing(own.records.values())
        owners = {name: self._scope.owner_of(variable) or program for name, variable in self._scope.variables().items()}
        for owner in dict.fromkeys(owners.values()):
            file = self._files[owner] = own if owner == program else PointsFile(owner)
            for point in file.points.values():
                if owners.get(point.name.upper()) == owner and (fitted := self._scope.fitted(point)):
                    self._saved[point.key] = fitted

    def _by_owner(self, points: Iterable[Point]) -> dict[Path, list[Point]]:
        groups: dict[Path, list[Point]] = {}
        for point in points:
            groups.setdefault(self._owner(point), []).append(point)
        return groups

    def _owner(self, point: Point) -> Path:
        """The program beside which the point is saved."""
        variable = self._scope.variable(point.name)
        owner = (variable and self._scope.owner_of(variable)) or self.program or _NO_PROGRAM
        if owner not in self._files:  # its variable was declared at the prompt
            self._files[owner] = PointsFile(owner)
        return owner

    def _file_for(self, point: Point) -> PointsFile:
        return self._files[self._owner(point)]

    def _has_news(self, owner: Path) -> bool:
        file = self._files[owner]
        return any(point.value != file.value_of(point) for point in self._by_owner(self._saved.values()).get(owner, []))

    def _set(self, point: Point) -> None:
        self.unsaved.pop(point.key, None)
        saved = self.taught(point)
        if (saved.value, saved.frames) != (point.value, point.frames):
            self.unsaved[point.key] = point

    def _take(self, points: Iterable[Point]) -> list[Point]:
        """Make them unsaved points. Returns those for which the declarations have a place."""
        taken, unplaced = [], []
        for point in points:
            with suppress(PdlError):  # a name that PDL2 does not allow
                self._scope.declare_for(point)
            if placed := self._scope.place(point):
                self.unsaved[placed.key] = placed
                taken.append(placed)
            else:
                unplaced.append(point)
        if unplaced:
            labels = ", ".join(f"{point.label} ({point.kind})" for point in unplaced[:_MOST_NAMED])
            self._warn(f"the program has no place for {labels}", "they are kept: declare them as before")
        self._unplaced += unplaced
        return taken

    def _write_autosave(self) -> bool:
        try:
            self._autosave.write([*self._unplaced, *self.unsaved.values()])
        except OSError as error:
            self._warn(f"unsaved points would not outlast a crash: {error.strerror}", ":save them soon")
            return False
        return True

    def _warn_of(self, points: list[Point], cause: str) -> None:
        if names := list(dict.fromkeys(point.name for point in points)):
            listed = ", ".join(names if len(names) <= _MOST_NAMED else [*names[:_MOST_NAMED], "..."])
            self._warn(f"{listed}: {cause}", "what was taught is kept, and :save writes it")

    def _warn(self, message: str, hint: str = "") -> None:
        self._diagnostics.emit(Diagnostic("warning", message, hint=hint))
