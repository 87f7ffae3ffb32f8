"""Keep unsaved points on disk, so that they outlast a crash."""

import hashlib
import os
import secrets
from contextlib import suppress
from pathlib import Path

import msgspec
import platformdirs

from pdlang.errors import PdlError, Place, Source
from pdlang.host.teaching.points_file import Point, write_atomically
from pdlang.text import read_bytes


class Journal:
    """Each pendant has a file of its own, so a second one on the same program overwrites nothing.

    It lies beside the points file or, if that folder cannot be written, among the user's own files.
    """

    def __init__(self, points_file: Path) -> None:
        self._prefix = f"{points_file.name}.unsaved-"
        key = hashlib.sha256(os.fsencode(points_file.parent.resolve())).hexdigest()[:16]
        self._beside, self._spare = points_file.parent, platformdirs.user_state_path("pdlang") / "unsaved" / key
        self._name = self._prefix + secrets.token_hex(3)
        self._written: Path | None = None

    @property
    def has_vanished(self) -> bool:
        """Another pendant cannot tell this one from one that has crashed, and may have taken its file."""
        return bool(self._written and not self._written.exists())

    def write(self, points: list[Point]) -> None:
        self._written = None
        if points:
            self._written = self._put(self._name, points)
        for path in (self._beside / self._name, self._spare / self._name):
            if path != self._written and path.exists():
                path.unlink()

    def set_aside(self, points: list[Point]) -> None:
        """As if an earlier pendant had left them."""
        self._put(self._prefix + secrets.token_hex(3), points)

    def left_behind(self) -> list[Path]:
        """The journals of other pendants, the oldest first."""
        found = []
        for path in (*self._beside.glob("*.unsaved-*"), *self._spare.glob("*")):
            with suppress(FileNotFoundError):
                found += [(path.stat().st_mtime_ns, path)] * path.name.startswith(self._prefix)
        return [path for _, path in sorted(found) if path.name != self._name]

    def _put(self, name: str, points: list[Point]) -> Path:
        data = msgspec.json.encode(points)
        try:
            write_atomically(path := self._beside / name, data)
        except OSError:
            self._spare.mkdir(0o700, parents=True, exist_ok=True)
            write_atomically(path := self._spare / name, data)
        return path


def read_journal(path: Path) -> list[Point]:
    try:
        return msgspec.json.decode(read_bytes(path), type=list[Point])
    except msgspec.DecodeError as error:
        raise PdlError(f"cannot recover the points: {error}", Place(Source(str(path))), "delete the file") from None
