"""The tools and user frames that an operator has calibrated, until they are saved in the cell file."""

from pathlib import Path
from typing import NamedTuple

from pdlang.cell.cell_file import Cell, cell_beside
from pdlang.errors import PdlError
from pdlang.teach.calibration import Calibration

Numbers = tuple[float, ...]  # the six of a POSITION


class UnsavedFrame(NamedTuple):
    value: Numbers
    earlier: Numbers  # what was in force before


class CellFrames:
    def __init__(self, cell: Cell) -> None:
        self.calibration: Calibration | None = None  # the one in progress
        self.unsaved: dict[tuple[int, str], UnsavedFrame] = {}  # by arm and name, such as (1, "TOOL")
        self._cell = cell

    @property
    def unsaved_names(self) -> list[str]:
        return [f"${name}" if arm == 1 else f"$ARM_DATA[{arm}].{name}" for arm, name in self.unsaved]

    def change(self, arm: int, name: str, value: Numbers, earlier: Numbers) -> None:
        first = self.unsaved.get((arm, name))
        self.unsaved[arm, name] = UnsavedFrame(value, first.earlier if first else earlier)

    def file_for(self, program: Path | None) -> Path:
        """The cell file in force, or else the one that the program would bring."""
        if self._cell.source.name and not self._cell.source.text and not Path(self._cell.source.name).is_file():
            raise PdlError("this cell comes from no file, so a frame cannot be saved in it")
        if self._cell.source.name:
            return Path(self._cell.source.name)
        if program is None:
            raise PdlError("there is no cell file yet", hint="name one: :save cell writes cell.toml")
        return cell_beside(program) or program.with_suffix(".toml")
