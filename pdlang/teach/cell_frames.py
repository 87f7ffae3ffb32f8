"""The tools and user frames that an operator has calibrated, until they are saved in the cell file."""

from pathlib import Path
from typing import NamedTuple

from pdlang.cell.cell_file import Cell, cell_beside
from pdlang.errors import PdlError
from pdlang.teach.calibration import Calibration, Touch

Numbers = tuple[float, ...]  # the six of a POSITION


class UnsavedFrame(NamedTuple):
    value: Numbers
    earlier: Numbers  # what was in force before


class CalibrationStep(NamedTuple):
    """The start of a calibration, or a touch, with what :undo needs to take it back."""

    calibration: Calibration
    undo_depth: int  # of the points, after this step. Their later changes are taken back first
    earlier_touches: list[Touch] | None = None  # None for the start
    replaced_frame: Numbers | None = None  # if this touch has put a result in force
    has_set_point: bool = False


class CellFrames:
    def __init__(self, cell: Cell) -> None:
        self.calibration: Calibration | None = None  # the one in progress
        self.unsaved: dict[tuple[int, str], UnsavedFrame] = {}  # by arm and name, such as (1, "TOOL")
        self.steps: list[CalibrationStep] = []  # of the latest calibration
        self._cell = cell

    @property
    def unsaved_names(self) -> list[str]:
        return [f"${name}" if arm == 1 else f"$ARM_DATA[{arm}].{name}" for arm, name in self.unsaved]

    def change(self, arm: int, name: str, value: Numbers, earlier: Numbers) -> None:
        first = self.unsaved.get((arm, name))
        self.unsaved[arm, name] = UnsavedFrame(value, first.earlier if first else earlier)

    def change_back(self, arm: int, name: str, value: Numbers, present: Numbers) -> None:
        """If the present frame is saved already, the next save must replace it."""
        unsaved = self.unsaved.get((arm, name))
        if unsaved and unsaved.earlier == value:
            del self.unsaved[arm, name]
        else:
            self.change(arm, name, value, present)

    def file_for(self, program: Path | None) -> Path:
        """The cell file in force, or else the one that the program would bring."""
        if self._cell.source.name and not self._cell.source.text and not Path(self._cell.source.name).is_file():
            raise PdlError("this cell comes from no file, so a frame cannot be saved in it")
        if self._cell.source.name:
            return Path(self._cell.source.name)
        if program is None:
            raise PdlError("there is no cell file yet", hint="name one: :save cell writes cell.toml")
        return cell_beside(program) or program.with_suffix(".toml")
