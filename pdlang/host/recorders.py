"""Write a run to files as it goes, so that memory does not grow with it."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TextIO

import numpy as np

from pdlang.errors import PdlError, Place, Source
from pdlang.geometry.algebra import Array
from pdlang.host.results import Result
from pdlang.host.stream import ArmTicks, Ticks
from pdlang.runtime.signals import Event

if TYPE_CHECKING:
    from pdlang.host.controller import Controller

_USERS_FILES = (".pdl", ".lsv", ".var", ".toml", ".urdf")


class Recorder(Protocol):
    def start(self, controller: "Controller") -> None:
        """Subscribe to what it needs."""

    def finish(self, result: Result) -> None:
        """Called however the run ends."""


def open_output(path: Path) -> TextIO:
    place = Place(Source(str(path)))
    if path.suffix.lower() in _USERS_FILES:
        raise PdlError(f"a run does not write {path.suffix} files", place, "choose another name for its output")
    try:
        return path.open("w", encoding="utf-8", newline="\n")
    except OSError as error:
        raise PdlError(f"cannot write the file: {error.strerror}", place) from None


class TraceFile:
    """A CSV file with one row per tick."""

    def __init__(self, path: str | Path) -> None:
        self._path = Path(path)
        self._row = ""

    def start(self, controller: "Controller") -> None:
        self._file = open_output(self._path)
        self._unsubscribe = controller.ticks.subscribe(self._write)

    def finish(self, result: Result) -> None:
        self._unsubscribe()
        self._file.close()

    def _write(self, ticks: Ticks) -> None:
        columns = {"t_s": ticks.times}
        for number, arm in enumerate(ticks.arms, 1):
            columns |= {f"arm{number}_" * (number > 1) + name: values for name, values in _columns(arm).items()}
        if not self._row:
            self._row = ",".join("%d" if name.endswith("line") else "%.9f" for name in columns) + "\n"
            self._file.write(",".join(columns) + "\n")
        rows = np.column_stack(list(columns.values())).round(9) + 0.0  # no negative zeros
        self._file.write(self._row * len(rows) % tuple(rows.ravel().tolist()))


def _columns(arm: ArmTicks) -> dict[str, Array]:
    def numbered(stem: str, rows: Array) -> dict[str, Array]:
        return {f"{stem}{axis}": column for axis, column in enumerate(rows.T, 1)}

    columns = numbered("q", arm.setpoints.positions / arm.robot.units)
    columns |= dict(zip("xyzaer", arm.tool().T, strict=True)) | {"line": arm.setpoints.lines}
    if arm.feedback:
        columns |= numbered("actual", arm.feedback.positions / arm.robot.units)
        columns |= {} if arm.feedback.torques is None else numbered("torque", arm.feedback.torques)
        columns |= arm.feedback.channels
    return columns


class SummaryFile:
    """A JSON file. Its events come first, because they are written as they happen."""

    def __init__(self, path: str | Path) -> None:
        self._path = Path(path)
        self._separator = "\n  "

    def start(self, controller: "Controller") -> None:
        self._file = open_output(self._path)
        self._file.write('{"events": [')
        self._unsubscribe = controller.events.subscribe(self._write)

    def finish(self, result: Result) -> None:
        self._unsubscribe()
        fields = "".join(f",\n {json.dumps(key)}: {json.dumps(value)}" for key, value in result.summary().items())
        self._file.write(f"]{fields}}}\n")
        self._file.close()

    def _write(self, event: Event) -> None:
        self._file.write(self._separator + json.dumps(event._replace(t_s=round(event.t_s, 9))._asdict()))
        self._separator = ",\n  "
