"""What names mean, and the expressions that the checker puts in their place."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct, field

from pdlang.errors import Diagnostic, Place, Source
from pdlang.language.builtins import Builtin
from pdlang.language.findings import At
from pdlang.language.syntax.nodes import Block, Expression, Index, Node
from pdlang.language.system_variables import SystemVariable
from pdlang.language.types import Type


class Symbol(Struct, eq=False):
    name: str
    place: Place


class ConstantSymbol(Symbol):
    type: Type
    value: Any


class TypeSymbol(Symbol):
    type: Type


class Variable(Symbol):
    type: Type
    owner: str = ""  # the program that holds it; nothing for a routine's locals and parameters
    is_parameter: bool = False
    optional: bool = False
    exported: bool = False
    is_global: bool = False
    no_save: bool = False
    initial: Expression | None = None
    # Of a parameter: its routine writes to it, or hands it to a routine whose body is not known.
    is_written: bool = False
    is_lent: bool = False

    @property
    def key(self) -> tuple[str, str]:
        return self.owner.upper(), self.name.upper()


class RoutineSymbol(Symbol):
    """The main body of a program is a routine too."""

    owner: str
    parameters: list[Variable]
    result: Type | None
    exported: bool = False
    is_global: bool = False
    locals: list[Variable] = field(default_factory=list)
    scope: dict[str, Symbol] = field(default_factory=dict)  # all that it declares, by name in capitals
    body: Block | None = None
    end: At = (0, 0)
    calls: set["RoutineSymbol"] = field(default_factory=set)
    assigns_settings: bool = False  # ones that shape moves

    @property
    def key(self) -> tuple[str, str]:
        return self.owner.upper(), self.name.upper()

    def __str__(self) -> str:
        parameters = "; ".join(f"{p.name} : {p.type}{'()' if p.optional else ''}" for p in self.parameters)
        return self.name + (f"({parameters})" if parameters else "") + (f" : {self.result}" if self.result else "")


def routines_called(nodes: Iterable[Node]) -> Iterator[RoutineSymbol]:
    return (node.callee for node in nodes if isinstance(node, Invocation) and isinstance(node.callee, RoutineSymbol))


def reachable(roots: Iterable[RoutineSymbol], units: Iterable["Unit"] = ()) -> Iterator[RoutineSymbol]:
    """These routines, and all that they may call. A header stands for its body in `units`, if it has one there."""
    bodies = {(unit.name.upper(), routine.name.upper()): routine for unit in units for routine in unit.routines}
    waiting = list(roots)
    seen = set(waiting)
    while waiting:
        routine = waiting.pop()
        yield (routine := bodies.get(routine.key, routine))
        waiting += routine.calls - seen
        seen |= routine.calls


class Attributes(Struct):
    holdable: bool = True
    detached: bool = False
    arm: int = 1
    priority: int = 2


class Unit(Struct, eq=False):
    """A checked program."""

    name: str
    source: Source
    attributes: Attributes
    symbols: dict[str, Symbol]  # by name in capitals, with those that it imports
    main: RoutineSymbol
    routines: list[RoutineSymbol] = field(default_factory=list)  # those with a body here
    imports: list[str] = field(default_factory=list)
    assigned: set[tuple[str, str]] = field(default_factory=set)  # keys of variables that it may write
    computed: set[tuple[str, str]] = field(default_factory=set)  # those of them that it is known to write
    used: set[Variable] = field(default_factory=set)  # those that a statement names
    handler_routines: set[RoutineSymbol] = field(default_factory=set)
    handlers_assign_settings: bool = False
    has_cycle: bool = False
    warnings: list[Diagnostic] = field(default_factory=list)
    unportable: list[Diagnostic] = field(default_factory=list)  # what only pdlang accepts

    @property
    def variables(self) -> list[Variable]:
        return [symbol for symbol in self.symbols.values() if isinstance(symbol, Variable)]

    @property
    def shared_variables(self) -> list[Variable]:
        """Those that another program holds, with the ones that only a routine declares."""
        everywhere = (*self.variables, *(variable for routine in self.routines for variable in routine.locals))
        return [variable for variable in everywhere if variable.owner.upper() not in ("", self.name.upper())]


class VariableUse(Expression):
    variable: Variable


class SystemUse(Expression):
    variable: SystemVariable
    arm: Expression | None = None


class Member(Expression):
    base: Expression
    index: int


class Invocation(Expression):
    callee: RoutineSymbol | Builtin
    arguments: list[Expression]


class PassedByReference(Expression):
    """An argument that the callee may write to."""

    target: Expression


class Widened(Expression):
    """An INTEGER where a REAL is wanted."""

    inner: Expression


class Narrowed(Expression):
    """A value that pdlang does not simulate, used where a certain type is wanted. Its type is checked when it runs."""

    inner: Expression


def root_of(node: Expression) -> VariableUse | SystemUse | None:
    """The variable that an expression is, or is a part of."""
    while isinstance(node, Member | Index):
        node = node.base
    return node if isinstance(node, VariableUse | SystemUse) else None
