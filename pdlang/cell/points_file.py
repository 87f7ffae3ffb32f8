"""The points beside a program: read them, and save some of them under a lock."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from pdlang.cell.lsv import Note, Record, parse_lsv
from pdlang.cell.lsv_editing import with_points
from pdlang.cell.point import Point, points_in
from pdlang.cell.point_history import PointHistory
from pdlang.cell.var_file import read_var
from pdlang.errors import Diagnostic, PdlError, Place, Source
from pdlang.outputs import write_atomically
from pdlang.text import MAX_FILE_BYTES, decode_text, find_file, is_private_link, read_bytes

_LOCK_TIMEOUT_S = 30
_MOST_WARNINGS = 100  # for one file
_ELSEWHERE = ":save FOLDER/NAME writes a copy elsewhere"


def points_files(program: Path) -> list[Path]:
    """Those that exist beside a program. The first is the one that counts."""
    found = (find_file(program.parent, program.stem + suffix) for suffix in (".lsv", ".var"))
    return [path for path in found if path]


class PointsFile:
    """What a program's .lsv, or else its .var, held when this was made. Neither need exist."""

    def __init__(self, program: Path, data: bytes | None = None) -> None:
        """`data` stands in for the contents of the .lsv."""
        self.found = points_files(program)
        first = next(iter(self.found), None)
        self.path = first if first and first.suffix.lower() == ".lsv" else program.with_suffix(".lsv")
        self._program = program
        self._data = read_bytes(self.path) if data is None and first == self.path else data
        self._decoded = decode_text(self._data or b"")
        self._nodes = parse_lsv(str(self.path), self._decoded.text, is_private_link(self.path))
        self._is_binary = self._data is None and first is not None
        in_text = (node for node in self._nodes if isinstance(node, Record))
        self.records: dict[str, Record] = {}  # by name in capitals
        for record in read_var(str(first), read_bytes(first)) if first and self._is_binary else in_text:
            earlier = self.records.setdefault(record.name.upper(), record)
            if earlier.content != record.content:  # then neither can be trusted
                problem = f"it is also on line {earlier.place.line}, with another value"
                self.records[record.name.upper()] = record._replace(problem=problem)

    @cached_property
    def points(self) -> dict[str, Point]:
        """Those that have a value, by key."""
        points = {point.key: point for record in self.records.values() for point in points_in(record)}
        for note in self._nodes:
            if isinstance(note, Note) and (point := points.get(note.name.upper())):
                points[point.key] = replace(point, frames=note.frames)
        return points

    @property
    def warnings(self) -> list[Diagnostic]:
        return warnings_for([record for record in self.records.values() if record.problem])

    def value_of(self, point: Point) -> object:
        own = self.points.get(point.key)
        return own.value if own else None

    def save(self, points: Sequence[Point], seen: Mapping[str, Point]) -> tuple["PointsFile", Path | None]:
        """Put the points into the file as it is now, which keeps what others have saved meanwhile.

        `seen` has the points as the caller last knew them. One that both sides have changed is an error.
        Returns the new file, and the backup if there was an old one. After an error the file is as before.
        """
        with self._locked():
            is_same = self._data is not None and self.path.exists() and read_bytes(self.path) == self._data
            current = self if is_same else PointsFile(self._program)
            for point in points:
                earlier = seen[point.key].value if point.key in seen else None
                if current.value_of(point) not in (earlier, point.value, None):
                    hint = ":reload keeps your points, and :undo then takes the file's; :save after that"
                    raise self._error(f"{point.label} has changed on disk too, so nothing is saved", hint)
            new = current._with([*current._carried_over(), *points], self._program)
            backup = None
            if current._data is not None:
                if not os.access(new.path, os.W_OK):
                    raise self._error("the file is read-only, so nothing is saved", _ELSEWHERE)
                backup = new.path.with_name(f"{new.path.name}.bak")
                write_atomically(backup, current._data, like=new.path)
            PointHistory(new.path).add(current._replaced_by(points))
            new._write()
        return new, backup

    def save_copy(self, points: Sequence[Point], program: Path) -> Path:
        """Write this file's text, with the points put into it, beside a program that has no points yet."""
        copy = self._with([*self.points.values(), *points] if self._is_binary else points, program)
        with copy._locked():
            if points_files(program):
                raise copy._error(f"{program.stem} already has points, which would be lost", "use another name")
            copy._write()
        return copy.path

    def _with(self, points: Sequence[Point], program: Path) -> "PointsFile":
        decoded = self._decoded
        if "\0" in decoded.text or decoded.encode(decoded.text) != (self._data or b""):
            message = "the file holds NUL bytes or broken characters, so its encoding is in doubt and nothing is saved"
            raise self._error(message, "save it as UTF-8 in an editor, and :reload")
        by_key = {point.key: point for point in points}
        data = decoded.encode(with_points(self._nodes, by_key.values()))
        if len(data) > MAX_FILE_BYTES:
            raise self._error(f"the file would be over the limit of {MAX_FILE_BYTES >> 20} MiB", "split the program")
        new = PointsFile(program, data)
        # Read the new text back, rather than risk a point that was not meant to change.
        rewritten = {(point.name + point.part).upper() for point in points}
        others = (point for point in self.points.values() if (point.name + point.part).upper() not in rewritten)
        for point in (*by_key.values(), *(() if self._is_binary else others)):
            if new.value_of(point) != point.value:
                raise self._error(f"{point.label} would not read back as it should, so nothing is saved")
        return new

    def _replaced_by(self, points: Sequence[Point]) -> list[Point]:
        """What the file has in their places, for its history. A variable that it never had is left out."""
        earlier = (point for save in PointHistory(self.path).read()[0] for point in save.points)
        names = {point.name.upper() for point in (*self.points.values(), *earlier)}
        pairs = ((self.points.get(point.key) or replace(point, value=None, frames=""), point) for point in points)
        return [
            old
            for old, new in pairs
            if new.name.upper() in names and (old.value, old.frames) != (new.value, new.frames)
        ]

    def _carried_over(self) -> list[Point]:
        """A new .lsv hides the .var, so it must hold all of that."""
        if not self._is_binary:
            return []
        if lost := next((record for record in self.records.values() if record.problem), None):
            message = f"{self.path.name} would hide this file, and {lost.name} cannot be carried over: {lost.problem}"
            hint = f"have the controller translate it to {self.path.name}, and :reload; or :save NAME writes a copy"
            raise PdlError(message, lost.place, hint)
        return list(self.points.values())

    def _write(self) -> None:
        write_atomically(self.path.resolve(), self._data or b"", like=self.path)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        from filelock import SoftFileLock, Timeout  # slow to import, and a run never saves

        real = self.path.resolve()
        lock = real.with_name(f"{real.name.lower()}.lock")
        try:
            if not lock.parent.is_dir():  # the lock would make it
                raise self._error(f"cannot save: there is no folder {self.path.parent}")
            with SoftFileLock(lock, timeout=_LOCK_TIMEOUT_S):
                yield
        except Timeout:
            hint = f"if no other pendant is saving, delete {lock}"
            raise self._error(f"the file stayed locked for {_LOCK_TIMEOUT_S} s, so nothing is saved", hint) from None
        except OSError as error:
            raise self._error(f"cannot save: {error.strerror}", _ELSEWHERE) from None

    def _error(self, message: str, hint: str = "") -> PdlError:
        return PdlError(message, Place(Source(str(self.path))), hint)


def warnings_for(unreadable: Sequence[Record]) -> list[Diagnostic]:
    warnings = [record.warning for record in unreadable[:_MOST_WARNINGS]]
    if more := unreadable[_MOST_WARNINGS:]:
        warnings.append(Diagnostic("warning", f"cannot read {len(more):,} more records", more[0].place))
    return warnings
