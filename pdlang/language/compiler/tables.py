"""Moves whose operands need no code. They go into tables, over which the planner can look ahead."""

import itertools
from typing import Any

from msgspec import Struct

from pdlang.errors import Place, Source
from pdlang.language.builtins import Builtin
from pdlang.language.compiler.output import MoveOrder
from pdlang.language.symbols import Invocation, Member, Variable, VariableUse
from pdlang.language.syntax import nodes as s


class Stored(Struct, frozen=True):
    """A program's variable, or a part of it that is always the same one."""

    variable: Variable
    offsets: tuple[int, ...] = ()


class _NeedsCodeError(Exception):
    pass


def tabled_orders(node: s.Statement, source: Source) -> list[MoveOrder]:
    """None at all for a statement that needs code, and several for a series of like moves."""
    if not isinstance(node, s.Move) or node.kind.startswith("ALONG") or node.til or node.sync:
        return []
    try:
        operands = [_tabled(operand) for operand in node.operands]
        settings = tuple(
            (each.name[1:], _literal(each.index) if each.index else None, _tabled(each.value)) for each in node.settings
        )
        arm, handlers = _literal(node.arm) if node.arm else None, tuple(map(_literal, node.handlers))
    except _NeedsCodeError:
        return []
    (line, column), manner = node.at, (node.kind, node.fly, node.advance, node.trajectory)
    orders = [MoveOrder(Place(source, line, column), *manner, operands, arm, settings, handlers)]
    if node.more_points:
        columns = (node.more_points.numbers[first::6] for first in range(6))
        points = enumerate(zip(*columns, itertools.repeat(operands[0][6]), strict=False), line + 1)
        orders += [MoveOrder(Place(source, own_line, column), *manner, (point,)) for own_line, point in points]
    return orders


def _tabled(node: s.Expression) -> Any:
    match node:
        case s.Literal():
            return node.value
        case s.Bracketed():
            return _tabled(node.inner)
        case Invocation(callee=Builtin(name="VEC")):
            return tuple(map(_literal, node.arguments))
    return _stored(node)


def _literal(node: s.Expression) -> Any:
    if isinstance(node, s.Literal):
        return node.value
    raise _NeedsCodeError


def _stored(node: s.Expression) -> Stored:
    match node:
        case VariableUse(variable=variable) if variable.owner:
            return Stored(variable)
        case Member() if node.base.type.kind != "PATH":  # nodes come and go
            offsets = [node.index]
        case s.Index() if node.base.type.kind == "ARRAY" and node.base.type.sizes:
            offsets = [_literal(index) - 1 for index in node.indexes]
            if not all(0 <= offset < (size or 0) for offset, size in zip(offsets, node.base.type.sizes, strict=True)):
                raise _NeedsCodeError
        case _:
            raise _NeedsCodeError
    whole = _stored(node.base)
    return Stored(whole.variable, (*whole.offsets, *offsets))
