"""Load compiled programs, and connect the variables and routines that they share."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pdlang.errors import PdlError, RunError
from pdlang.language.checker.declarations import can_call
from pdlang.language.compiler.output import Compiled
from pdlang.language.compiler.routines import compile_unit
from pdlang.language.limits import MAX_PROGRAMS
from pdlang.language.symbols import RoutineSymbol, Unit, Variable
from pdlang.language.types import matches
from pdlang.runtime.host import Host
from pdlang.runtime.vm.memory import MemoryBudget, with_locals_counted
from pdlang.runtime.vm.program import Function, Program
from pdlang.runtime.vm.values import AxisCounts, blank_variable

NamesFor = Callable[[Compiled], dict[str, Any]]  # the built-ins and helpers that a compiled unit calls

_OR_STUB = ", or make a dry run with --stub-missing"


class Linker:
    """Variables outlive a run of their program, and a routine is looked up when it is first called."""

    def __init__(self, host: Host, names_for: NamesFor, axes_of: AxisCounts, memory: MemoryBudget) -> None:
        self.programs: dict[str, Program] = {}  # by name in capitals
        self.assigned: set[tuple[str, str]] = set()  # keys of variables that some program may write
        self._host, self._names_for, self._axes_of, self._memory = host, names_for, axes_of, memory
        self._routines: dict[tuple[str, str], tuple[RoutineSymbol, Function]] = {}
        self._offered: dict[tuple[str, str], Callable[[RoutineSymbol], Function]] = {}
        self._boxes: dict[tuple[str, str], tuple[Variable, list[Any]]] = {}

    def load(self, compiled: Compiled) -> Program:
        unit = compiled.unit
        if len(self.programs) >= MAX_PROGRAMS and unit.name.upper() not in self.programs:
            raise PdlError(f"loading {unit.name} would pass the limit of {MAX_PROGRAMS:,} programs", unit.main.place)
        program = self.programs[unit.name.upper()] = self.link(compiled)
        return program

    def unload(self, unit: Unit) -> None:
        """Forget its code, so that it is loaded again when it is needed. Its variables stay."""
        for name in [name for name, program in self.programs.items() if program.unit is unit]:
            del self.programs[name]
        for routine in unit.routines:
            self._routines.pop((unit.name.upper(), routine.name.upper()), None)

    def link(self, compiled: Compiled) -> Program:
        """Make a unit runnable without listing it as a program, as for a line typed at a prompt."""
        unit = compiled.unit
        for variable in unit.variables:
            self.box(variable, unit.attributes.arm)
        namespace = {**self._names_for(compiled), **compiled.constants, "compiled": compiled, "source": unit.source}
        for symbol, identifier in compiled.names.items():
            if isinstance(symbol, RoutineSymbol):
                namespace[identifier] = partial(self._first_call, symbol, namespace, identifier)
            elif symbol.owner:
                namespace[identifier] = self.box(symbol, unit.attributes.arm)
        for code in compiled.code:
            exec(code, namespace)
        program = Program(compiled, namespace)
        for routine in unit.routines:
            namespace[compiled.names[routine]] = with_locals_counted(self._memory, routine, program.function(routine))
            self._routines[unit.name.upper(), routine.name.upper()] = routine, program.function(routine)
        self.assigned |= unit.assigned
        return program

    def program(self, name: str) -> Program:
        if name.upper() not in self.programs:
            self._host.load_program(name)
        if program := self.programs.get(name.upper()):
            return program
        if stub := self._host.stub_program(name):
            return self.link(compile_unit(stub))
        raise RunError(f"cannot find the program {name}", f"put {name}.pdl beside this one{_OR_STUB}")

    def offer(self, owner: str, name: str, make: Callable[[RoutineSymbol], Function]) -> None:
        """Replace a routine with the host's version, for every caller but the program that owns it."""
        key = owner.upper(), name.upper()
        self._offered[key] = make
        for program in self.programs.values():
            for symbol, identifier in program.compiled.names.items():
                if isinstance(symbol, RoutineSymbol) and symbol.key == key and key[0] != program.name.upper():
                    program.namespace[identifier] = partial(self._first_call, symbol, program.namespace, identifier)

    def box(self, variable: Variable, arm: int = 1) -> list[Any]:
        """The one-element list that holds a program's variable, so that even a number can be passed by reference."""
        if variable.key not in self._boxes:
            self._memory.reserve_variable(variable)
            value = blank_variable(variable, lambda own_arm: self._axes_of(own_arm or arm))
            self._boxes[variable.key] = variable, [value]
        first, box = self._boxes[variable.key]
        if first is not variable and not matches(first.type, variable.type):
            message = f"{variable.name} is {variable.type} here, but {first.type} at {first.place}"
            raise PdlError(message, variable.place, "declare it the same way in both")
        return box

    def forget_retyped(self, unit: Unit) -> None:
        """Drop the variables whose type an edit has changed. A shared one stays, and must match its other users."""
        for variable in unit.variables:
            first, _ = self._boxes.get(variable.key, (variable, None))
            if not (first.exported or matches(first.type, variable.type)):
                del self._boxes[variable.key]
                self._memory.release_variable(first)

    def _first_call(
        self, routine: RoutineSymbol, namespace: dict[str, Any], identifier: str, task: object, *arguments: Any
    ) -> Any:
        function = namespace[identifier] = self._resolve(routine)
        return function(task, *arguments)

    def _resolve(self, routine: RoutineSymbol) -> Function:
        owner, name = key = routine.key
        if key in self._offered:
            return self._offered[key](routine)
        if key not in self._routines and owner not in self.programs:
            self._host.load_program(routine.owner)
        if owner in self.programs:
            key = self.programs[owner].name.upper(), name  # a file's name may differ from its program's
        if key not in self._routines:
            if owner in self.programs:
                raise RunError(f"the program {routine.owner} has no routine {routine.name}")
            if stub := self._host.stub_routine(routine):
                return stub
            hint = f"put {routine.owner}.pdl beside this program{_OR_STUB}"
            raise RunError(f"{routine.name} is EXPORTED FROM {routine.owner}, which cannot be found", hint)
        defined, function = self._routines[key]
        if not can_call(routine, defined):
            raise RunError(f"{routine} is declared otherwise at {defined.place}", f"there it is {defined}")
        return function
