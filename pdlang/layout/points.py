"""The points in the programs' variables, by the names that a program would write."""

import re
from collections import defaultdict
from collections.abc import Hashable
from typing import Any, NamedTuple

from pdlang.cell.point_variables import holds_points, parts_of, plain, whole
from pdlang.language.symbols import Unit, Variable
from pdlang.language.types import TARGET_KINDS
from pdlang.runtime.machine import Machine
from pdlang.runtime.vm.values import XtndPos, copy

_NODE_TARGET = re.compile(r"\.\$MAIN_\w+$", re.IGNORECASE)
_FRAME_TABLE = ".FRM_TBL["


class TaughtPoint(NamedTuple):
    """One that has a value before its program runs."""

    name: str
    value: Any
    variable: Variable
    unit: Unit
    frames: str  # those in which it was taught


def point_name(label: str) -> str:
    """A node is named without the field that holds its target."""
    return _NODE_TARGET.sub("", label)


def taught_frames(value: Any) -> str:
    """As statements. Nothing if its file does not say."""
    noted = getattr(value[0] if isinstance(value, XtndPos) else value, "taught_frames", None)
    return noted.statements if noted else ""


class PointNames:
    """Tells which points an operand of a move is. Make it before the programs run."""

    def __init__(self, machine: Machine) -> None:
        self.taught: dict[str, TaughtPoint] = {}  # by name in capitals
        self._machine = machine
        self._units: set[Unit] = set()
        self._seen: set[tuple[str, str]] = set()
        self._taken: set[str] = set()
        self._by_identity: dict[int, tuple[str, object]] = {}  # with the value, so that its id is not used again
        self._by_value: dict[Hashable, list[str]] = defaultdict(list)
        self._note_new_programs()

    def of(self, operand: Any) -> tuple[str, ...]:
        """The variable that it is. One that the program has filled also stands for the taught points that it equals."""
        if not isinstance(operand, list):
            return ()
        self._note_new_programs()
        own = self._by_identity.get(id(operand))
        equal = self._by_value.get(_key(operand), [])
        if own and own[0] in equal:
            return (own[0],)
        return (own[0], *equal) if own else tuple(equal)

    def of_node(self, path: object, number: int) -> tuple[str, ...]:
        self._note_new_programs()
        own = self._by_identity.get(id(path))
        return (f"{own[0]}.NODE[{number}]",) if own else ()

    def _note_new_programs(self) -> None:
        for program in list(self._machine.interpreter.linker.programs.values()):
            if (unit := program.unit) not in self._units:
                self._units.add(unit)
                for variable in unit.variables:
                    if variable.key not in self._seen and holds_points(variable.type):
                        self._note(variable, unit)

    def _note(self, variable: Variable, unit: Unit) -> None:
        is_namesake = variable.name.upper() in self._taken
        stem = f"{unit.name}.{variable.name}" if is_namesake else variable.name
        self._seen.add(variable.key)
        self._taken.add(variable.name.upper())
        root = whole(self._machine, variable)
        if variable.type.kind == "PATH":
            self._by_identity[id(root.peek())] = stem, root.peek()
        for selector, part in parts_of(root):
            if part.type.kind not in TARGET_KINDS or _FRAME_TABLE in selector:
                continue
            name, value = point_name(stem + selector), part.peek()
            self._by_identity[id(value)] = name, value
            if plain(value) is not None:
                self.taught[name.upper()] = TaughtPoint(name, copy(value), variable, unit, taught_frames(value))
                self._by_value[_key(value)].append(name)


def _key(value: Any) -> Hashable:
    return tuple(map(_key, value)) if isinstance(value, list) else value if isinstance(value, float | str) else None
