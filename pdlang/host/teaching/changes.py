"""The changes to points: undo them, save them, recover them, and merge them with a file that has changed."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pdlang.errors import Diagnostic, PdlError
from pdlang.host.teaching.journal import Journal, read_journal
from pdlang.host.teaching.point_store import NO_PROGRAM, PointStore
from pdlang.host.teaching.points_file import Point, PointsFile
from pdlang.runtime.signals import Signal


class _Earlier(NamedTuple):
    """These differ if a program has written to the point, which must never reach the file."""

    live: Point
    kept: Point


class Changes:
    def __init__(self, store: PointStore, diagnostics: Signal[Diagnostic]) -> None:
        self._store, self._diagnostics = store, diagnostics
        self._history: list[_Earlier] = []
        self._journal = Journal(NO_PROGRAM.with_suffix(".lsv"))

    def open(self, program: Path) -> None:
        """Read the points beside a program, which need not exist. Those that are unsaved stay."""
        store = self._store
        known = store.saved_points() if store.program and store.program.resolve() == program.resolve() else {}
        mine = list(store.unsaved.values())
        store.read(program)
        earlier, self._journal = self._journal, Journal(store.files[program].path)
        store.unsaved = {}
        vanished = [p for p in known.values() if p.name.upper() not in store.file_for(p).record_of]
        resized = [p for p in store.saved_points().values() if not store.file_for(p).holds(p)]
        for points, cause in ((vanished, "no longer in the file"), (resized, "in the file with another length")):
            if names := ", ".join(dict.fromkeys(point.name for point in points)):
                self._warn(f"{names}: {cause}", "what was taught is kept, and :save writes it")
        misfits = [point for point in (*vanished, *resized, *mine) if not self._take(point)]
        for point in filter(None, map(store.fitted, mine)):
            theirs = store.file_for(point).version_of(point)
            if theirs.value and theirs.value not in (point.value, known.get(point.key, point).value):
                self._history.append(_Earlier(theirs, theirs))
                self._warn(f"{point.label} has changed on disk too, and yours wins", ":undo takes the file's")
        if self._write_journal(misfits):
            earlier.write([])

    def make(self, *changes: tuple[Point, Point]) -> None:
        """Each is a point as its variable held it, and as it is to be."""
        for live, new in changes:
            self._history.append(_Earlier(live, self._store.kept(live)))
            self._store.put(new)
            self._store.unsaved[new.key] = new
        if changes:
            self._write_journal()

    def undo(self) -> Point:
        store = self._store
        while self._history:
            live, kept = map(store.fitted, self._history.pop())
            if live and kept:
                store.put(live)
                store.unsaved[kept.key] = kept
                if store.file_for(kept).holds(kept):
                    del store.unsaved[kept.key]
                self._write_journal()
                return live
        raise PdlError("there is nothing to undo")

    def save(self) -> list[tuple[Path, Path | None]]:
        store, written = self._store, []
        for owner, file in list(store.files.items()):
            if points := [point for point in store.unsaved.values() if store.file_for(point) is file]:
                written.append((file.path, file.save(points)))
                store.files[owner] = PointsFile(owner)
                for point in points:
                    del store.unsaved[point.key]
                self._write_journal()
        return written

    def discard(self) -> None:
        self._store.unsaved, self._history = {}, []
        self._write_journal()

    def recoverable(self) -> tuple[list[Point], list[Path]]:
        """With the journals that hold them. One that is damaged does not hide the others."""
        points: dict[str, Point] = {}
        paths = []
        for path in self._journal.left_behind():
            try:
                points |= {point.key: point for point in read_journal(path)}
                paths.append(path)
            except PdlError as error:
                self._diagnostics.emit(Diagnostic("warning", error.message, error.place, error.hint))
        return list(points.values()), paths

    def recover(self, discard: bool) -> list[Point]:
        (points, journals), store = self.recoverable(), self._store
        taken, misfits = [], []
        for point in [] if discard else points:
            if point.key in store.unsaved:
                self._warn(f"{point.label} stays as you have taught it since")
                continue
            fitted = store.fitted(point)
            earlier = fitted and _Earlier(store.find(point.label), store.kept(fitted))
            if earlier and self._take(point):
                self._history.append(earlier)
                taken.append(point)
            else:
                misfits.append(point)
        for path in journals if self._write_journal(misfits) else []:
            path.unlink(missing_ok=True)
        return points if discard else taken

    def keep_safe(self) -> None:
        if self._journal.has_vanished:
            self._write_journal()

    def _take(self, point: Point) -> bool:
        """Make it an unsaved point, if the program's declarations have a place for it."""
        with suppress(PdlError):  # such as a JOINTPOS of an arm with other axes
            if fitted := self._store.fitted(point):
                self._store.put(fitted)
                self._store.unsaved[fitted.key] = fitted
                return True
        return False

    def _write_journal(self, misfits: list[Point] | None = None) -> bool:
        try:
            self._journal.write(list(self._store.unsaved.values()))
            if misfits:
                self._journal.set_aside(misfits)
                labels = ", ".join(f"{point.label} ({point.kind})" for point in misfits)
                self._warn(f"the program has no place for {labels}", "declare it as before, and then :recover")
        except OSError as error:
            self._warn(f"unsaved points would not outlast a crash: {error.strerror}", ":save them soon")
            return False
        return True

    def _warn(self, message: str, hint: str = "") -> None:
        self._diagnostics.emit(Diagnostic("warning", message, hint=hint))
