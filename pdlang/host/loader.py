"""Bring programs into a machine, with their taught points and the programs that they depend on."""

from pdlang.errors import PdlError
from pdlang.host.library import Library
from pdlang.host.points import Points
from pdlang.language.symbols import Unit
from pdlang.runtime.linker import Program
from pdlang.runtime.machine import Machine
from pdlang.runtime.task import Task


class Loader:
    def __init__(self, machine: Machine) -> None:
        self.library = Library()
        self.points = Points(machine)
        self._machine = machine
        machine.linker.find = self.find
        machine.explain = self.points.explain

    def find(self, name: str) -> Program | None:
        unit = self.library.find(name)
        if unit is None:
            return None
        # A file's name may differ from that of the program in it.
        return self._machine.linker.programs.setdefault(name.upper(), self.load(unit))

    def load(self, unit: Unit) -> Program:
        linker = self._machine.linker
        earlier = linker.programs.get(unit.name.upper())
        if earlier and earlier.unit is unit:
            return earlier
        if earlier and self._machine.task_named(unit.name):
            message = f"a program called {unit.name} is already running, from {earlier.unit.source.name}"
            raise PdlError(message, unit.main.place, "give one of them another name")
        program = linker.load(unit)
        for warning in unit.warnings:
            self._machine.diagnostics.emit(warning)
        if path := self.library.paths.get(unit):
            self.points.load(unit, path)
        # The owner of a shared variable holds its taught value, but need not exist.
        for owner in dict.fromkeys([*unit.imports, *(variable.owner for variable in unit.variables)]):
            if owner.upper() not in linker.programs:
                self.find(owner)
        return program

    def start(self, unit: Unit, is_plant: bool = False) -> Task:
        program = self.load(unit)
        try:
            return self._machine.task_named(unit.name) or self._machine.activate(program, is_plant)
        except PdlError as error:
            error.place = error.place or unit.main.place
            raise
