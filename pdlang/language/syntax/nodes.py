"""The nodes of the syntax tree.

The checker builds a second tree of the same classes, in which names are replaced by what they mean and each
expression has its type.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from msgspec import Struct, field
from msgspec.structs import astuple

from pdlang.language.findings import At
from pdlang.language.types import ANY, Type

Range: TypeAlias = tuple[int, int]  # offsets into the text: of the first character, and after the last
NO_RANGE: Range = (0, 0)  # of what the checker has made


class _Ranged(Struct, eq=False, kw_only=True):
    range: Range = NO_RANGE


class Node(_Ranged):
    at: At  # what a message points at, such as the operator of a sum


class Expression(Node, kw_only=True):
    type: Type = ANY


class Mistake(Expression):
    """Stands for something whose error is already reported."""


class Literal(Expression):
    value: Any


class Name(Expression):
    text: str


class SystemName(Expression):
    text: str


class Field(Expression):
    base: Expression
    name: Name


class Index(Expression):
    base: Expression
    indexes: list[Expression]


class NodeRange(Expression):
    path: Expression
    first: Expression
    last: Expression | None


class Call(Expression):
    name: str
    arguments: list[Expression]


class Unary(Expression):
    operator: str
    operand: Expression


class Binary(Expression):
    operator: str
    left: Expression
    right: Expression


class Bracketed(Expression):
    """Brackets make an argument a copy."""

    inner: Expression


class JointList(Expression):
    slots: list[Expression | None]


class Formatted(Expression):
    value: Expression
    formats: list[Expression]


class Event(Expression):
    """Something that happens, in a condition. `kind` is its keywords, such as 'TIME AFTER START'."""

    kind: str
    operand: Expression | None = None
    program: str = ""


class Statement(Node):
    pass


Block: TypeAlias = list[Statement]


class Assignment(Statement):
    target: Expression
    operator: str
    value: Expression


class CallStatement(Statement):
    """A routine, a built-in, or a command such as OPEN HAND."""

    call: Expression


class Transfer(Statement):
    """WRITE, READ, ENCODE or DECODE. The channel of the last two is a string."""

    kind: str
    channel: Expression | None
    items: list[Expression]


class Setting(Node):
    name: str
    index: Expression | None
    value: Expression


class OpenFile(Statement):
    lun: Expression
    device: Expression
    mode: Expression
    settings: list[Setting]


class MorePoints(Struct):
    """The targets of the lines after a move, which are otherwise like it. See series.py."""

    numbers: Sequence[float]  # six for each line


class Move(Statement):
    kind: str  # the keywords of the destination, such as 'TO VIA'
    operands: list[Expression]
    arm: Expression | None
    trajectory: str | None
    fly: bool = False
    advance: bool = False
    til: Expression | None = None
    settings: list[Setting] = field(default_factory=list)
    handlers: list[Expression] = field(default_factory=list)
    sync: "Move | None" = None
    more_points: MorePoints | None = None


class WaitFor(Statement):
    condition: Expression


class Label(Statement):
    name: str


class Jump(Statement):
    """GOTO, BREAK, CONTINUE, EXIT CYCLE or RETURN."""

    kind: str
    label: str = ""
    value: Expression | None = None


class If(Statement):
    condition: Expression
    then: Block
    otherwise: Block


class Case(Node):
    values: list[Expression]
    body: Block


class Select(Statement):
    selector: Expression
    cases: list[Case]
    otherwise: Block | None


class Loop(Statement):
    body: Block


class While(Loop):
    condition: Expression


class Repeat(Loop):
    until: Expression


class For(Loop):
    variable: Expression
    first: Expression
    last: Expression
    step: Expression | None
    down: bool


class Cycle(Statement):
    """CYCLE: the rest of the main body repeats from here."""


class Try(Statement):
    body: Block
    errors: list[Expression]
    recovery: Block


class When(Node):
    condition: Expression
    actions: Block


class Handler(Statement):
    number: Expression
    stays_enabled: bool
    arm: Expression | None
    whens: list[When]
    scan: Expression | None = None


class TypeName(Node):
    name: str
    sizes: list[Expression | None]
    element: "TypeName | None"
    arm: Expression | None


class Qualifiers(Struct, eq=False):
    owner: str = ""
    is_global: bool = False
    no_save: bool = False
    optional: bool = False
    initial: Expression | None = None


class Declaration(Node):
    pass


class Import(Declaration):
    program: str


class Constant(Declaration):
    name: str
    value: Expression


class Variables(Declaration):
    names: list[Name]
    type: TypeName
    qualifiers: Qualifiers


class NodeFields(Declaration):
    fields: list[tuple[SystemName, Expression | None]]


class Record(Declaration):
    name: str
    is_node: bool
    fields: list[Variables | NodeFields] = field(default_factory=list)


class Routine(Declaration):
    name: str
    parameters: list[Variables]
    result: TypeName | None
    qualifiers: Qualifiers
    declarations: list[Declaration] = field(default_factory=list)
    body: Block | None = None
    end: At = (0, 0)


class Header(Node):
    name: str
    attributes: list[tuple[Name, Expression | None]]


class Marker(Node):
    """A line that opens, divides or closes a block, before nesting pairs them."""

    word: str
    parts: list[Any] = field(default_factory=list)
    broken: bool = False


_HOLDERS_OF_NODES = list, Node, Qualifiers


def walk(roots: Iterable[Node | Block | None]) -> Iterator[Node]:
    """Every node, each before its parts."""
    pending: list[object] = [list(roots)]
    while pending:
        item = pending.pop()
        if isinstance(item, (list, tuple)):
            pending += reversed(item)
        elif isinstance(item, (Node, Qualifiers)):
            if isinstance(item, Node):
                yield item
            if not isinstance(item, Literal):
                pending += [part for part in reversed(astuple(item)) if part and isinstance(part, _HOLDERS_OF_NODES)]
