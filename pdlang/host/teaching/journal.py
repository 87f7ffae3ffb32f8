"""Keep unsaved points on disk, so that they outlast a crash."""

import secrets
from pathlib import Path

import msgspec

from pdlang.errors import PdlError, Place, Source
from pdlang.host.teaching.points_file import Point, write_atomically
from pdlang.text import read_bytes


class Journal:
    """Each pendant has a file of its own, so a second one on the same program overwrites nothing."""

    def __init__(self, points_file: Path) -> None:
        self._prefix = f"{points_file.name}.unsaved-"
        self.path = points_file.with_name(self._prefix + secrets.token_hex(3))

    def write(self, points: list[Point]) -> None:
        if points:
            write_atomically(self.path, msgspec.json.encode(points))
        else:
            self.path.unlink(missing_ok=True)

    def left_behind(self) -> list[Path]:
        """The journals of other pendants, the oldest first."""
        others = (path for path in self.path.parent.glob("*.unsaved-*") if path.name.startswith(self._prefix))
        return sorted((path for path in others if path != self.path), key=lambda path: path.stat().st_mtime_ns)


def read_journal(path: Path) -> list[Point]:
    try:
        return msgspec.json.decode(read_bytes(path), type=list[Point])
    except msgspec.DecodeError as error:
        raise PdlError(f"cannot recover the points: {error}", Place(Source(str(path))), "delete the file") from None
