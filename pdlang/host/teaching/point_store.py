"""Find a point: its variable, its value, and the file that it belongs in."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from pdlang.errors import Diagnostic, PdlError
from pdlang.host.conversion import from_python, to_python
from pdlang.host.library import Library
from pdlang.host.lsv import Record
from pdlang.host.teaching.console import Console
from pdlang.host.teaching.points_file import Point, PointsFile
from pdlang.language.symbols import Variable
from pdlang.language.tokens import RESERVED
from pdlang.runtime.task import Task
from pdlang.runtime.values import Reference, Unset, blank

KINDS = ("POSITION", "JOINTPOS", "XTNDPOS")
LABEL = re.compile(r"([A-Za-z_]\w*)\s*(?:\[(.+)\])?", re.ASCII)
NO_PROGRAM = Path("pendant.pdl")


class PointStore:
    """The points in a console's scope. `task` is the operator's."""

    def __init__(self, console: Console, task: Task, library: Library) -> None:
        self.program: Path | None = None
        self.files: dict[Path, PointsFile] = {}  # by the program that they lie beside
        self.unsaved: dict[str, Point] = {}  # by label in capitals
        self._console, self._task, self._machine, self._library = console, task, task.machine, library

    def variables(self) -> list[Variable]:
        variables = (symbol for symbol in self._console.symbols.values() if isinstance(symbol, Variable))
        return [v for v in variables if v.type.leaf.kind in KINDS and len(v.type.sizes) < 2]

    def read(self, program: Path) -> None:
        """Give the variables the values that their files have now."""
        own = PointsFile(program)
        self.program, self.files = program, {program: own}
        self._declare_all(own.records)
        for variable in self.variables():
            record = self.file_of(variable).record_of.get(variable.name.upper())
            if record and not record.problem:
                self._fill(variable)

    def declare(self, name: str, kind: str, size: int = 0) -> None:
        self._console.declare(_declaration(name, kind, size))

    def fitted(self, point: Point) -> Point | None:
        """For its variable as that is declared now, which happens if need be. None if it has no place there."""
        if point.name.upper() not in self._console.symbols:
            self.declare(point.name, point.kind, point.size)
        variable = self._console.symbols[point.name.upper()]
        if not isinstance(variable, Variable) or variable.type.leaf.kind != point.kind or len(variable.type.sizes) > 1:
            return None
        size = len(self._machine.linker.cell(variable)[0]) if variable.type.sizes else 0
        return replace(point, size=size) if bool(size) == bool(point.size) and point.index <= size else None

    def kept(self, point: Point) -> Point:
        """As it was taught, whatever a program has done to its variable since."""
        return self.unsaved.get(point.key) or self.file_for(point).version_of(point)

    def saved_points(self) -> dict[str, Point]:
        saved = (self.file_for(point).version_of(point) for point in self.points_of(self.variables()))
        return {point.key: point for point in saved if point.value}

    def _declare_all(self, records: list[Record]) -> None:
        """The points of a file that have no variable, such as one taught before the program declared it."""
        taken = {*self._console.symbols, *RESERVED}
        lines = [
            _declaration(record.name, record.kind, len(record.value) if record.is_array else 0)
            for record in records
            if record.kind in KINDS and not record.problem and record.name.upper() not in taken
        ]
        with suppress(PdlError):  # a name that PDL2 does not allow; the records still stay in the file
            self._console.declare("\n".join(lines))

    def _owner(self, variable: Variable) -> Path:
        program = self._machine.linker.programs.get(variable.key[0])
        is_own = variable.key[0] == self._console.program.name.upper()
        path = self._library.paths.get(program.unit) if program and not is_own else None
        return path or self.program or NO_PROGRAM

    def file_of(self, variable: Variable) -> PointsFile:
        if (owner := self._owner(variable)) not in self.files:
            self.files[owner] = PointsFile(owner)
        return self.files[owner]

    def file_for(self, point: Point) -> PointsFile:
        return self.file_of(self._variable(point))

    def points_of(self, variables: Iterable[Variable]) -> Iterator[Point]:
        """With the values that the variables have now."""
        for variable in variables:
            type_ = variable.type
            value = to_python(self._machine.linker.cell(variable)[0], type_)
            size, arm = len(value) if type_.kind == "ARRAY" else 0, type_.leaf.arm or self._task.arm.number
            for index, element in enumerate(value, 1) if size else [(0, value)]:
                point = Point(variable.name, type_.leaf.kind, element, "", arm, index, size)
                yield replace(point, frames=self.kept(point).frames)

    def find(self, label: str) -> Point:
        found = LABEL.fullmatch(label.strip())
        variable = next((v for v in self.variables() if found and v.name.upper() == found[1].upper()), None)
        if found is None or variable is None:
            hint = "a point is a POSITION, a JOINTPOS or an XTNDPOS, or an element of an ARRAY[n] of them"
            raise PdlError(f"{label} is not the name of a point", hint=hint)
        points = {point.index: point for point in self.points_of([variable])}
        index = self._console.value(found[2]) if found[2] else 0
        if type(index) is not int or index not in points:
            raise PdlError(f"there is no point {label}: {variable.name} is declared as {variable.type}")
        return points[index]

    def place_of(self, point: Point) -> Reference:
        variable = self._variable(point)
        cell = self._machine.linker.cell(variable)
        container, key = (cell[0], point.index - 1) if point.index else (cell, 0)
        return Reference(container, key, variable.type.leaf)

    def put(self, point: Point) -> None:
        target = self.place_of(point)
        if point.value is None:
            unset = Unset(point.label, self._variable(point))
            target.peek()[:] = blank(target.type, unset, self._task.axes_of)
        from_python(target, point.value)

    def _variable(self, point: Point) -> Variable:
        variable = self._console.symbols[point.name.upper()]
        assert isinstance(variable, Variable)
        return variable

    def _fill(self, variable: Variable) -> None:
        try:
            for point in list(self.points_of([variable])):
                self.put(self.file_for(point).version_of(point))
        except PdlError as error:
            self._machine.diagnostics.emit(Diagnostic("warning", f"cannot read {variable.name}: {error.message}"))


def _declaration(name: str, kind: str, size: int) -> str:
    return f"VAR {name} : {f'ARRAY[{size}] OF ' * bool(size)}{kind}"
