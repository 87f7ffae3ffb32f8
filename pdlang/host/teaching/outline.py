"""Questions about checked code: where it can stop, whether it moves an arm, and where it sets frames."""

from collections.abc import Iterator

from pdlang.errors import PdlError, Place
from pdlang.language import syntax as s
from pdlang.language.symbols import (
    Invocation,
    RoutineSymbol,
    SystemUse,
    Unit,
    reachable,
    root_of,
)

FRAMES = ("TOOL", "UFRAME", "BASE")


def statements(block: s.Block | None) -> Iterator[s.Statement]:
    """With those inside them. The actions of a handler run on their own, and are left out."""
    for node in block or []:
        yield node
        match node:
            case s.If():
                yield from statements([*node.then, *node.otherwise])
            case s.Select():
                yield from statements([each for case in node.cases for each in case.body] + (node.otherwise or []))
            case s.Loop():
                yield from statements(node.body)
            case s.Try():
                yield from statements([*node.body, *node.recovery])


def stopping_place(unit: Unit, line: int) -> Place:
    """The first line, from this one on, at which a debugger can stop."""
    nodes = (node for node in _all_statements(unit) if not isinstance(node, s.Label | s.Cycle))
    lines = ((node.until if isinstance(node, s.Repeat) else node).at[0] for node in nodes)
    if not (found := min((other for other in lines if other >= line > 0), default=0)):
        raise PdlError(f"{unit.source.name} has no statement on or after line {line}")
    return Place(unit.source, found)


def may_move(routine: RoutineSymbol) -> bool:
    """A routine whose body is in another program may."""
    return any(each.body is None or any(map(_moves, statements(each.body))) for each in reachable([routine]))


def frame_assignments(unit: Unit) -> dict[str, Place]:
    """Where a program first sets each of $TOOL, $UFRAME and $BASE."""
    places: dict[str, Place] = {}
    for node in _all_statements(unit):
        root = root_of(node.target) if isinstance(node, s.Assignment) else None
        if isinstance(root, SystemUse) and root.variable.name in FRAMES:
            places.setdefault(root.variable.name, Place(unit.source, *node.at))
    return places


def _all_statements(unit: Unit) -> Iterator[s.Statement]:
    return (node for routine in (unit.main, *unit.routines) for node in statements(routine.body))


def _moves(node: s.Statement) -> bool:
    call = node.call if isinstance(node, s.CallStatement) else None
    return isinstance(node, s.Move) or (isinstance(call, Invocation) and call.callee.name in ("CALL", "CALLS"))
