"""The variables in a console's scope that hold points, and the labels by which an operator names their parts."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from pdlang.cell.lsv import Record
from pdlang.cell.point import Point, squeezed_label, variable_name
from pdlang.cell.point_variables import SAVED_KINDS, holds_points, parts_of, plain, put, select, whole
from pdlang.errors import PdlError, did_you_mean
from pdlang.language.symbols import Variable
from pdlang.language.syntax.lines import RESERVED
from pdlang.language.types import TARGET_KINDS, Type
from pdlang.language.workspace import Workspace
from pdlang.runtime.vm.values import Reference, first_unset, is_blank
from pdlang.teach.console import Console
from pdlang.teach.jobs import Jobs

NODE_TARGETS = ("$MAIN_POS", "$MAIN_JNTP", "$MAIN_XTND")  # a move goes to the first that has a value

_PLAIN_LABEL = re.compile(r"\w+(?:\.\$?\w+|\[\d+(?:,\d+)?\])*", re.ASCII)
_COMPUTED_NODE = re.compile(r"(?P<path>.*\.NODE)\[(?!\d+\])(?P<number>[^][]+)\]", re.IGNORECASE)
_WHAT_A_POINT_IS = "a point is a POSITION, a JOINTPOS or an XTNDPOS, alone or in an array, a record or a path"


class Part(NamedTuple):
    """All of a variable, or any part of it."""

    variable: Variable
    selector: str
    target: Reference

    @property
    def label(self) -> str:
        is_row = self.selector.endswith(",")  # of a grid
        return self.variable.name + (f"{self.selector[:-1]}]" if is_row else self.selector)


class PointScope:
    def __init__(self, console: Console, jobs: Jobs, workspace: Workspace) -> None:
        self._console, self._jobs, self._machine, self._workspace = console, jobs, jobs.machine, workspace

    def variable(self, name: str) -> Variable | None:
        symbol = self._console.symbol(name)
        return symbol if isinstance(symbol, Variable) and holds_points(symbol.type) else None

    def variables(self) -> dict[str, Variable]:
        """By name in capitals."""
        return {name: variable for name in self._console.symbols if (variable := self.variable(name))}

    def owner_of(self, variable: Variable) -> Path | None:
        """The file of the other program that holds the variable, if one does."""
        program = self._machine.interpreter.linker.programs.get(variable.key[0])
        is_own = variable.key[0] == self._console.program.name.upper()
        return self._workspace.paths.get(program.unit) if program and not is_own else None

    def parts(self, variables: Iterable[Variable]) -> Iterator[tuple[Point, Reference]]:
        """With the values that the variables have now."""
        for variable in variables:
            for selector, target in parts_of(whole(self._machine, variable)):
                yield self._point(variable, selector, target), target

    def is_complete(self, variable: Variable) -> bool:
        """Whether every part has a value. This is much quicker than `parts`."""
        return first_unset(self._machine.interpreter.linker.box(variable)[0]) is None

    def is_local(self, label: str) -> bool:
        """Whether it names a parameter or a variable of the routine in which the program stands."""
        return any(local.name.upper() == variable_name(label).upper() for local in self._console.find_locals())

    def find(self, label: str) -> tuple[Point, Reference]:
        """The point that an operator means. A node stands for its target, and a parameter for what was passed."""
        if part := self._plain_part(label):
            field, target = _point_in(part.label, part.target)
            return self._point(part.variable, part.selector + field, target), target
        label = squeezed_label(label)
        _, target = _point_in(label, self._console.reference(label))
        for point, own in self.parts(self.variables().values()):
            if own.container is target.container and own.key == target.key:
                return point, own
        hint = "it lasts only as long as its routine; teach one of the program's own points"
        raise PdlError(f"{label} is no point of the program, so it could not be saved", hint=hint)

    def part(self, label: str) -> Part:
        """Unlike `find`, it also takes a whole array, record, path or node."""
        part = self._plain_part(label) or self._plain_part(self.find(label)[0].label)
        assert part
        return part

    def held(self, point: Point) -> Point:
        """With the value that its variable has now."""
        variable = self.variable(point.name)
        with suppress(PdlError):
            if variable:
                return replace(point, value=plain(select(whole(self._machine, variable), point.selector)[1].peek()))
        return replace(point, value=None)

    def fitted(self, point: Point) -> Point | None:
        """The point for its variable as that is declared now. None if it has no place there."""
        variable = self.variable(point.name)
        with suppress(PdlError):
            if variable:
                selector, target = select(whole(self._machine, variable), point.selector)
                own = self._point(variable, selector, target)
                return replace(own, value=point.value, frames=point.frames) if own.kind == point.kind else None
        return None

    def place(self, point: Point) -> Point | None:
        """Put the point into its variable. Returns it as `fitted` does."""
        variable, fitted = self.variable(point.name), self.fitted(point)
        with suppress(PdlError):  # such as a JOINTPOS of an arm with other axes
            if variable and fitted:
                put(self._machine, variable, fitted)
                return fitted
        return None

    def declare_for(self, point: Point) -> None:
        """Declare its variable, if there is none and the point shows its type."""
        if not point.part and self._console.symbol(point.name) is None:
            self._console.declare(_declaration(point.name, point.kind, point.size))

    def declare_like(self, name: str, type_: Type) -> None:
        """Unless the name is taken."""
        if name.upper() in RESERVED:
            raise PdlError(f"{name} is a word of PDL2, so it cannot name a point")
        if self._console.symbol(name) is None:
            for_arm = f" FOR ARM[{type_.leaf.arm}]" if type_.leaf.arm else ""
            self._console.declare(f"VAR {name} : {type_}{for_arm}")

    def declare_missing(self, records: Iterable[Record]) -> None:
        """The points of a file that have no variable, such as one taught before the program declared it."""
        taken = {*self._console.symbols, *RESERVED}
        lines = [
            _declaration(record.name, record.kind, len(record.value) if record.is_array else 0)
            for record in records
            if record.kind in SAVED_KINDS and not record.problem
            if record.name.isidentifier() and record.name.upper() not in taken
        ]
        with suppress(PdlError):  # a name that PDL2 does not allow; the records still stay in the file
            self._console.declare("\n".join(lines))

    def _plain_part(self, label: str) -> Part | None:
        """None if it takes the console to work the label out, as for a parameter or a computed index."""
        label = squeezed_label(label)
        if node := _COMPUTED_NODE.fullmatch(label):  # it may lie past the end of its path
            label = f"{node['path']}[{self._console.show(node['number'])}]"
        if self.is_local(label):
            return None
        if (variable := self.variable(variable_name(label))) is None:
            near = did_you_mean(variable_name(label), (each.name for each in self.variables().values()))
            raise PdlError(f"{label} is not the name of a point", hint=near or _WHAT_A_POINT_IS)
        if not _PLAIN_LABEL.fullmatch(label):
            return None
        try:
            return Part(variable, *select(whole(self._machine, variable), label[len(variable.name) :]))
        except PdlError as error:
            raise PdlError(f"there is no point {label}: {error.message}") from None

    def _point(self, variable: Variable, selector: str, target: Reference) -> Point:
        type_, value = target.type, plain(target.peek())
        arm = type_.arm or self._jobs.arm.number
        if selector and variable.type.leaf.kind in SAVED_KINDS and len(variable.type.sizes) == 1:
            return Point(variable.name, type_.kind, value, "", arm, target.key + 1, len(target.container))
        return Point(variable.name, type_.kind, value, "", arm, part=selector)


def _point_in(label: str, target: Reference) -> tuple[str, Reference]:
    """`target` itself, or the target of a node, with what selects that."""
    if target.type.kind in TARGET_KINDS:
        return "", target
    fields = [select(target, f".{name}") for name in NODE_TARGETS if target.type.field(name)]
    if not fields:
        hint = (
            f"name a node, as in {label}.NODE[1]; or :append {label}"
            if target.type.kind == "PATH"
            else _WHAT_A_POINT_IS
        )
        raise PdlError(f"there is no point {label}: it is declared as {target.type}", hint=hint)
    for name in ("$SEG_REF_IDX", "$SEG_TOOL_IDX"):
        if target.type.field(name) and plain(select(target, f".{name}")[1].peek()):
            hint = f"set that frame yourself, and name {label}{fields[0][0]}"
            raise PdlError(f"{label} has a frame of its own, by {name}", hint=hint)
    return next((field for field in fields if not is_blank(field[1].peek())), fields[0])


def _declaration(name: str, kind: str, size: int) -> str:
    return f"VAR {name} : ARRAY[{size}] OF {kind}" if size else f"VAR {name} : {kind}"
