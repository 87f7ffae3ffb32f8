"""What each save has replaced in a points file. Nothing is ever taken out, so no saved point is lost for good."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import msgspec

from pdlang.cell.lsv_values import record_text
from pdlang.cell.point import Point
from pdlang.errors import Diagnostic, PdlError, Place, Source
from pdlang.outputs import write_atomically


class Replaced(msgspec.Struct, frozen=True):
    """One save, which is one line of JSON in the file."""

    saved_at: datetime
    points: list[Point]  # as they were before it; a part that it added has no value

    def __post_init__(self) -> None:
        """The file may have been edited. msgspec reports a ValueError as a mistake in it."""
        for point in self.points:
            try:
                record_text(point.name, point.kind, point.value)
            except (LookupError, TypeError, ValueError):
                raise ValueError(f"{point.label} holds no {point.kind}") from None


class PointHistory:
    def __init__(self, points_file: Path) -> None:
        self.path = points_file.with_name(f"{points_file.name}.history")
        self._points_file = points_file

    def add(self, points: Sequence[Point]) -> None:
        """The caller holds the lock of the points file."""
        if points:
            line = msgspec.json.encode(Replaced(datetime.now().astimezone().replace(microsecond=0), list(points)))
            write_atomically(self.path, b"\n".join([*self._lines(), line, b""]), like=self._points_file)

    def read(self) -> tuple[list[Replaced], list[Diagnostic]]:
        """The latest save first. A damaged line gives a warning, and does not hide the others."""
        saves, warnings = [], []
        for number, line in enumerate(self._lines(), 1):
            try:
                if line.strip():
                    saves.append(msgspec.json.decode(line.decode("utf-8-sig"), type=Replaced))
            except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
                place = Place(Source(str(self.path)), number)
                warnings.append(Diagnostic("warning", f"cannot read this save: {error}", place))
        return saves[::-1], warnings

    def _lines(self) -> list[bytes]:
        if self.path.is_symlink():  # in a downloaded folder it could lead to a private file, which a save would copy
            raise PdlError("the history of the points must not be a link", Place(Source(str(self.path))), "remove it")
        return self.path.read_bytes().splitlines() if self.path.exists() else []
