"""Files as the editor sees them, and results that are kept until a file that they were made from changes."""

import os
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pdlang.errors import Source
from pdlang.project.buffers import Buffer
from pdlang.text import read_source

Result = TypeVar("Result")

_LISTED = (".pdl", ".lsv", ".var", ".toml")  # an editor's own swap files must not count as a change


class _Kept(NamedTuple):
    result: Any
    inputs: set[Path]


class Files:
    """An open buffer stands in for its file. Nothing is ever written."""

    def __init__(self, encoding: str) -> None:
        self.encoding = encoding
        self.buffers: dict[Path, Buffer] = {}
        self._stamps: dict[Path, object] = {}  # of what has been read from disk
        self._kept: dict[Hashable, _Kept] = {}
        self._inputs: list[set[Path]] = []  # of each result that is being made

    def kept(self, key: Hashable, make: Callable[[], Result]) -> Result:
        if key not in self._kept:
            with self.noting(inputs := set[Path]()):
                self.keep(key, make(), inputs)
        result: Result = self._kept[key].result
        self._note(self._kept[key].inputs)
        return result

    def keep(self, key: Hashable, result: object, inputs: set[Path]) -> None:
        self._kept[key] = _Kept(result, inputs)

    def is_kept(self, key: Hashable) -> bool:
        return key in self._kept

    @contextmanager
    def noting(self, inputs: set[Path]) -> Iterator[None]:
        """Adds to `inputs` each file and folder that is used meanwhile."""
        self._inputs.append(inputs)
        try:
            yield
        finally:
            self._note(self._inputs.pop())

    def set_buffer(self, path: Path, buffer: Buffer | None) -> None:
        """None when it is closed."""
        was_open = self.buffers.pop(path, None) is not None
        if buffer:
            self.buffers[path] = buffer
        self._forget({path} if was_open and buffer else {path, path.parent})

    def look_for_changes(self) -> None:
        """On disk."""
        stamps = {path: _stamp(path) for path in self._stamps}
        changed = {path for path, stamp in stamps.items() if stamp != self._stamps[path]}
        self._stamps = stamps
        self._forget(changed - self.buffers.keys())

    def depend_on(self, path: Path) -> None:
        """Call it before the file is read, so that no change is missed."""
        if path not in self._stamps:
            self._stamps[path] = _stamp(path)
        self._note({path})

    def read(self, path: Path) -> tuple[Source, Buffer]:
        def load() -> tuple[Source, Buffer]:
            self.depend_on(path)
            if buffer := self.buffers.get(path):
                # Source would drop a byte order mark, which the editor has sent and so counts as a column.
                return Source(str(path), buffer.text.replace("\ufeff", " ", buffer.text.startswith("\ufeff"))), buffer
            source = read_source(path)
            return source, Buffer(source.lines, self.encoding)

        return self.kept(("text", path), load)

    def listing(self, folder: Path) -> list[Path]:
        """Its programs, points files and cell files, with those that are open but were never saved."""

        def load() -> list[Path]:
            self.depend_on(folder)
            saved = (folder / name for name in _names_in(folder))
            return sorted({*filter(Path.is_file, saved), *(path for path in self.buffers if path.parent == folder)})

        return self.kept(("listing", folder), load)

    def find(self, folder: Path, name: str) -> Path | None:
        """In any letter case, as on a controller."""
        matches = [path for path in self.listing(folder) if path.name.lower() == name.lower()]
        return folder / name if folder / name in matches else next(iter(matches), None)

    def _note(self, inputs: set[Path]) -> None:
        if self._inputs:
            self._inputs[-1] |= inputs

    def _forget(self, changed: set[Path]) -> None:
        self._kept = {key: kept for key, kept in self._kept.items() if kept.inputs.isdisjoint(changed)}


def _names_in(folder: Path) -> set[str]:
    with suppress(OSError, ValueError):
        return {name for name in os.listdir(folder) if name.lower().endswith(_LISTED)}  # noqa: PTH208 - faster
    return set()


def _stamp(path: Path) -> object:
    with suppress(OSError, ValueError):
        status = path.stat()
        return _names_in(path) if path.is_dir() else (status.st_mtime_ns, status.st_size, status.st_ino)
    return None
