"""Check a whole program, or what is typed at a prompt in the scope of one."""

from msgspec.structs import replace

from pdlang.errors import Place, Source
from pdlang.language.checker.context import Context, Importer
from pdlang.language.checker.declarations import Declarations
from pdlang.language.checker.expressions import Expressions
from pdlang.language.checker.statements import Statements
from pdlang.language.findings import Findings
from pdlang.language.symbols import Attributes, PassedByReference, RoutineSymbol, Unit
from pdlang.language.syntax import nodes as s
from pdlang.language.syntax.entries import parse_entry
from pdlang.language.syntax.parser import parse_expression
from pdlang.language.syntax.tree import SyntaxTree


class ProgramChecker:
    """Fills `unit` from a syntax tree, and leaves that tree as it is."""

    def __init__(self, tree: SyntaxTree, findings: Findings, importer: Importer, stub_missing: bool = False) -> None:
        name = tree.header.name
        main = RoutineSymbol(name, Place(tree.source, *tree.header.at), name, [], None, body=tree.body)
        self.unit = Unit(name, tree.source, Attributes(), {}, main)
        self._tree = tree
        context = Context(self.unit, findings, tree.doubtful_names, stub_missing)
        self._declarations = Declarations(Expressions(context), importer)

    def check(self) -> None:
        self._declarations.attributes(self._tree.header)
        _check(self._declarations, self._tree.declarations)

    def declare_only(self) -> None:
        self._declarations.attributes(self._tree.header)
        self._declarations.declare(self._tree.declarations)
        self.unit.routines = [routine for routine, _ in self._declarations.bodies]
        for routine in self.unit.routines:
            routine.body = None


def check_entry(source: Source, scope: Unit, importer: Importer) -> Unit:
    """Declarations and statements without a program around them. `scope` is left as it is."""
    findings = Findings(source)
    nodes, body = parse_entry(findings)
    unit = _within(scope, source, body)
    _check(Declarations(Expressions(Context(unit, findings)), importer), nodes)
    findings.raise_errors()
    return unit


def check_expression(source: Source, scope: Unit, by_reference: bool = False) -> Unit:
    """A unit whose main body returns the value, or a reference to the variable."""
    findings = Findings(source)
    unit = _within(scope, source, [])
    expressions, node = Expressions(Context(unit, findings)), parse_expression(findings)
    unit.attributes.holdable = False  # the host may assign inputs
    value = PassedByReference(node.at, expressions.target(node)) if by_reference else expressions.check(node)
    expressions.context.writes.follow_parameters()
    findings.raise_errors()
    unit.main.body, unit.main.result = [s.Jump((1, 1), "RETURN", value=value)], value.type
    return unit


def _within(scope: Unit, source: Source, body: s.Block) -> Unit:
    main = RoutineSymbol(scope.name, Place(source, 1), scope.name, [], None, body=body)
    return Unit(scope.name, source, replace(scope.attributes, holdable=True), dict(scope.symbols), main)


def _check(declarations: Declarations, nodes: list[s.Declaration]) -> None:
    context, expressions = declarations.context, declarations.expressions
    unit = context.unit
    declarations.declare(nodes)
    for routine, node in declarations.bodies:
        context.routine, context.locals = routine, routine.scope
        for parameter in routine.parameters:
            context.declare(parameter)
        routine.locals = declarations.declare(node.declarations)
        routine.body = Statements(expressions).body(routine.body or [])
        unit.routines.append(routine)
    context.routine, context.locals = unit.main, None
    unit.main.body = Statements(expressions).body(unit.main.body or [])
    for symbol in unit.symbols.values():
        own = isinstance(symbol, RoutineSymbol) and symbol.body is None and symbol.owner.upper() == unit.name.upper()
        if own and not context.findings.errors:
            context.error(symbol.place[1:], f"{symbol.name} is EXPORTED FROM this program, but has no body here")
    context.writes.follow_parameters()
    unit.warnings = [each for each in context.findings.in_order() if each.severity != "error"]
