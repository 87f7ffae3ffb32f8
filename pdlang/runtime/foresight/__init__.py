"""Find the statements that must fail when they run, as far as constants decide it.

This is part of the runtime because it asks the runtime's own code what it would refuse. Nothing here stops a program
from running: it may never reach the statement, or trap the error.
"""

from collections.abc import Callable

from pdlang.errors import Diagnostic, Place, RunError
from pdlang.language.builtins import Builtin
from pdlang.language.limits import MAX_ERRORS
from pdlang.language.symbols import Invocation, RoutineSymbol, Unit, reachable, routines_called
from pdlang.language.syntax import nodes as s
from pdlang.language.syntax.nodes import walk
from pdlang.runtime.foresight.flow import Flow
from pdlang.runtime.foresight.rules import Foreseen, Rules, arm_failures


def foreseen_failures(
    unit: Unit, is_called: Callable[[], bool] = lambda: False, checkpoint: Callable[[], None] = lambda: None
) -> list[Diagnostic]:
    """An error for each, or a warning if the program may trap it or has no use for its routine.

    `is_called` tells whether another program may CALL this one. It is asked only if something was found.
    `checkpoint` is called before each statement, and may raise to end the search.
    """
    found = _failures(unit, checkpoint, is_called=False)
    return _failures(unit, checkpoint, is_called=True) if found and is_called() else found


def _failures(unit: Unit, checkpoint: Callable[[], None], is_called: bool) -> list[Diagnostic]:
    from_main = set(reachable([unit.main]))
    shared = (routine for routine in unit.routines if routine.exported or routine.is_global)
    used = from_main | set(reachable(shared))
    nodes = list(walk(routine.body for routine in used))
    may_trap = any(map(_may_turn_trap_on, nodes))
    tried = set(reachable(routines_called(walk(node.body for node in nodes if isinstance(node, s.Try)))))
    # A routine runs with the handlers and the CYCLE of its caller, which may be another program.
    handlers = _handlers_defined(nodes, used)
    found = [_diagnostic(unit, failure, False) for failure in arm_failures(unit.main.place[1:], unit.attributes.arm)]
    for routine in (unit.main, *unit.routines):
        is_own = routine in from_main and not (routine.exported or routine.is_global or is_called)
        flow = Flow(Rules(handlers if is_own else None, may_have_cycle=unit.has_cycle or not is_own), checkpoint)
        is_excused = may_trap or routine in tried or routine not in used
        found += [_diagnostic(unit, failure, is_excused) for failure in flow.failures_of(routine)]
    # A mistake may be found both where a value is made and where it is used.
    errors = {(each.place, each.message) for each in found if each.severity == "error"}
    distinct = (each for each in found if each.severity == "error" or (each.place, each.message) not in errors)
    return sorted(dict.fromkeys(distinct), key=lambda each: each.place[1:] if each.place else ())[:MAX_ERRORS]


def _diagnostic(unit: Unit, failure: Foreseen, is_excused: bool) -> Diagnostic:
    place = Place(unit.source, *failure.at)
    return Diagnostic(
        "error" if failure.is_sure and not is_excused else "warning", failure.message, place, failure.hint
    )


def _may_turn_trap_on(node: s.Node) -> bool:
    match node:
        case Invocation(callee=Builtin(name="ERR_TRAP_ON"), arguments=numbers):
            return any(not isinstance(number, s.Literal) or number.value == RunError.EXECUTION for number in numbers)
    return False


def _handlers_defined(nodes: list[s.Node], routines: set[RoutineSymbol]) -> set[int] | None:
    """The numbers of all that the program may define. None if they cannot be known."""
    if any(routine.body is None for routine in routines):
        return None
    numbers = set()
    for node in nodes:
        match node:
            case s.Handler(number=s.Literal(value=number)):
                numbers.add(number)
            case s.Handler() | Invocation(callee=Builtin(name="CALL" | "CALLS")):
                return None
    return numbers
