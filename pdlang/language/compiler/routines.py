"""Compile routines and their control flow.

Python has no GOTO, refuses more than 20 nested blocks, and needs much memory for a huge function. One
remedy serves all three: a stretch of statements becomes a generator of its own, which gets the routine's
variables as arguments. A jump that leaves such a part is an exception.
"""

import ast
import itertools
from collections.abc import Sequence

from pdlang.language.compiler import py
from pdlang.language.compiler.expressions import TASK
from pdlang.language.compiler.output import Compiled
from pdlang.language.compiler.statements import StatementCompiler
from pdlang.language.compiler.tables import tabled_orders
from pdlang.language.findings import At
from pdlang.language.symbols import Invocation, RoutineSymbol, SystemUse, Unit, reachable, root_of
from pdlang.language.syntax import nodes as s
from pdlang.language.syntax.nodes import walk

CYCLE_LABEL = "*cycle"
_OUTPUT_COMMANDS = ("PULSE FOR", "PULSE FOR ADVANCE", "OPEN HAND", "CLOSE HAND", "RELAX HAND")
_CANCELS = ("CANCEL CURRENT", "CANCEL ALL", "CANCEL CURRENT SEGMENT", "CANCEL ALL SEGMENT")

_CHUNK = 500
_DEEPEST = 6  # each level takes up to two of Python's nested blocks


def compile_unit(unit: Unit, debug: bool = False) -> Compiled:
    """With `debug`, each statement first gives a debugger the chance to stop."""
    output = Compiled(unit)
    for routine in (*unit.routines, unit.main):
        _RoutineCompiler(output, routine, debug).compile()
    return output


class _RoutineCompiler:
    def __init__(self, output: Compiled, routine: RoutineSymbol, debug: bool) -> None:
        self.output, self.routine, self.debug = output, routine, debug
        self.statements = StatementCompiler(output, self._enclose)
        self.expressions = self.statements.expressions
        self.parameters = ["given", *(name for p in routine.parameters for name in output.parameters_for(p))]
        self.locals = [variable for variable in routine.locals if not variable.owner]
        self.variables = [*self.parameters, *map(output.name_of, self.locals)]
        self.depth = 0
        self.length = 0  # of the function being compiled, in statements
        self.in_part = False
        self.loop_jumps: set[str] = set()

    def compile(self) -> None:
        output, routine = self.output, self.routine
        body = py.charge()
        for variable in (*(p for p in routine.parameters if p.optional), *self.locals):
            name = output.name_of(variable)
            create = py.let(name, py.call("new_box", TASK, output.constant(variable)))
            body.append(py.when(py.is_none(py.name(name)), [create]) if variable.is_parameter else create)
        body = [py.at_line(statement, routine.place.line) for statement in body]
        body.append(
            py.catching(self._block(routine.body or []), "Return", [ast.Return(py.attribute("error", "value"))])
        )
        if routine.result:
            body += self._guarded(routine.end, [ast.Expr(py.call("no_result", py.value(routine.name)))])
            body.append(self._fallback_result())
        output.define(routine, ["task", *self.parameters], body, output.name_of(routine))

    def _fallback_result(self) -> ast.stmt:
        """What a function gives if the error of its RETURN was trapped."""
        return self._returning(py.call("no_value", TASK, self.output.constant(self.routine)))

    def _enclose(self, body: list[ast.stmt], extra: Sequence[str] = ()) -> ast.expr:
        function = self.output.define(self.routine, [*self.variables, "task", *extra], body)
        return py.call("partial", py.name(function), *map(py.name, self.variables))

    def _part(self, block: s.Block) -> ast.expr:
        """A function of the task that runs the block as a generator."""
        outer = self.depth, self.length, self.in_part
        self.depth, self.length, self.in_part = 0, 0, True
        body = [*self._block(block), ast.Return(), py.yielding()]
        self.depth, self.length, self.in_part = outer
        return self._enclose(body)

    def _delegating(self, at: At, function: str | ast.expr, *arguments: ast.expr) -> ast.stmt:
        return py.at_line(ast.Expr(ast.YieldFrom(py.call(function, TASK, *arguments))), at[0])

    def _guarded(
        self, at: At, body: list[ast.stmt], then: Sequence[ast.stmt] = (), on_error: Sequence[ast.stmt] = ()
    ) -> list[ast.stmt]:
        """An exception would end the generator, so a statement that fails yields its error instead."""
        place = py.call("Place", py.name("source"), *map(py.value, at))
        failure = py.yielding(py.call("Failure", py.name("error"), place))
        pause = [py.when(py.attribute("task", "debugged"), [py.yielding(py.call("Step", place))])] if self.debug else []
        guard = py.catching(body, "Exception", [failure, *on_error], then)
        self.expressions.start_statement()
        return [py.at_line(statement, at[0]) for statement in (*pause, guard)]

    def _block(self, block: s.Block) -> list[ast.stmt]:
        if not block:
            return []
        if any(isinstance(statement, s.Label | s.Cycle) for statement in block):
            return [self._labelled(block)]
        if self.depth >= _DEEPEST:
            return [self._delegating(block[0].at, self._part(block))]
        orders = [tabled_orders(statement, self.output.unit.source) for statement in block]
        runs = [list(run) for _, run in itertools.groupby(range(len(block)), lambda i: -1 if orders[i] else i)]
        if len(runs) > _CHUNK:
            edges = [run[0] for run in runs[::_CHUNK]] + [len(block)]
            return [self._delegating(block[a].at, self._part(block[a:b])) for a, b in itertools.pairwise(edges)]
        self.depth += 1
        body = []
        for run in runs:
            if not orders[run[0]]:
                body += self._statement(block[run[0]])
            else:
                table = self.output.constant([order for index in run for order in orders[index]])
                body.append(self._delegating(block[run[0]].at, self.output.builtin("MOVE TABLE"), table))
        self.depth -= 1
        return body

    def _labelled(self, block: s.Block) -> ast.stmt:
        parts: list[s.Block] = [[]]
        labels = {}
        for statement in block:
            if isinstance(statement, s.Label | s.Cycle):
                labels[statement.name.upper() if isinstance(statement, s.Label) else CYCLE_LABEL] = len(parts)
                parts.append([])
            else:
                parts[-1].append(statement)
        functions = py.row([self._part(part) for part in parts])
        return self._delegating(block[0].at, "run_labelled", functions, self.output.constant(labels))

    def _statement(self, node: s.Statement) -> list[ast.stmt]:
        self.length += 1
        if self.length > _CHUNK and isinstance(node, s.If | s.Select | s.Loop):
            return [self._delegating(node.at, self._part([node]))]
        match node:
            case s.If():
                test = py.let("test", self._truth(node.condition))
                branch = py.when(py.name("test"), self._block(node.then), self._block(node.otherwise))
                return self._guarded(node.at, [test], [branch])
            case s.Select():
                return self._select(node)
            case s.While():
                test = py.when(py.negation(self.expressions.value(node.condition)), [ast.Break()])
                head = self._guarded(node.at, [test], on_error=[ast.Break()])
                return [py.at_line(py.forever([*head, *self._loop_body(node)]), node.at[0])]
            case s.Repeat():
                body, test = self._loop_body(node), py.when(self.expressions.value(node.until), [ast.Break()])
                foot = self._guarded(node.until.at, [test], on_error=[ast.Break()])
                return [py.at_line(py.forever([*body, *foot]), node.at[0])]
            case s.For():
                return self._for(node)
            case s.Try():
                numbers = py.let("numbers", py.row([self.expressions.defined(number) for number in node.errors]))
                parts = self._part(node.body), self._part(node.recovery)
                return self._guarded(
                    node.at, [numbers], [self._delegating(node.at, "run_try", *parts, py.name("numbers"))]
                )
            case s.Handler():
                return self._guarded(node.at, self._handler(node))
            case s.Jump():
                return self._jump(node)
        return self._guarded(node.at, self.statements.compile(node))

    def _truth(self, condition: s.Expression) -> ast.expr:
        code = self.expressions.value(condition)
        return code if isinstance(condition, s.Binary | s.Unary) else py.negation(py.negation(code))

    def _select(self, node: s.Select) -> list[ast.stmt]:
        table = {getattr(value, "value", None): index for index, case in enumerate(node.cases) for value in case.values}
        choice = f"choice{self.depth}"
        operands = (
            self.output.constant(table),
            self.expressions.defined(node.selector),
            py.value(node.otherwise is None),
        )
        choose = py.let(choice, py.call("choose", *operands))
        bodies = [*enumerate(case.body for case in node.cases), (-1, node.otherwise or [])]
        cases = [py.when(py.compare(py.name(choice), ast.Eq(), py.value(i)), self._block(body)) for i, body in bodies]
        return self._guarded(node.at, [choose], cases)

    def _for(self, node: s.For) -> list[ast.stmt]:
        expressions = self.expressions
        container, key, last, step, next_ = (
            f"{role}{self.depth}" for role in ("container", "key", "last", "step", "next")
        )
        location = expressions.location(node.variable)
        size = py.call("step_size", expressions.defined(node.step), py.value(node.down)) if node.step else py.value(1)
        start = [
            py.let(next_, expressions.defined(node.first)),
            py.let(last, expressions.defined(node.last)),
            py.let(step, size),
            py.let(container, location.container),
            py.let(key, location.key),
        ]
        # The counter is an ordinary variable, so the body may change it.
        counter = py.name(container), py.name(key)
        count = py.let(next_, ast.BinOp(py.item(*counter), ast.Sub() if node.down else ast.Add(), py.name(step)))
        going = py.compare(py.name(next_), ast.GtE() if node.down else ast.LtE(), py.name(last))
        loop = ast.While(going, [py.store(*counter, py.name(next_)), *self._loop_body(node), count], [])
        return self._guarded(node.at, start, [loop])

    def _loop_body(self, node: s.Loop) -> list[ast.stmt]:
        outer: set[str]
        outer, self.loop_jumps = self.loop_jumps, set()
        body = self._block(node.body)
        if self.loop_jumps:
            body = [py.catching(body, "LoopJump", [py.when(py.attribute("error", "leaves"), [ast.Break()])])]
        self.loop_jumps = outer
        return [*body, *py.charge()]

    def _jump(self, node: s.Jump) -> list[ast.stmt]:
        if node.kind == "RETURN":
            result = self.expressions.defined(node.value) if node.value else py.value(None)
            if node.value and not node.value.type.is_scalar:
                result = py.call("copy", result)
            return self._guarded(
                node.at, [self._returning(result)], on_error=[self._fallback_result()] if node.value else []
            )
        if node.kind == "GOTO":
            signal = py.call("Jump", py.value(node.label.upper()))
        elif node.kind == "EXIT CYCLE":
            signal = py.call("exit_cycle", TASK)
        else:
            self.loop_jumps.add(node.kind)
            signal = py.call("LoopJump", py.value(node.kind == "BREAK"))
        return self._guarded(node.at, [ast.Raise(signal)])

    def _returning(self, result: ast.expr) -> ast.stmt:
        return ast.Raise(py.call("Return", result)) if self.in_part else ast.Return(result)

    def _handler(self, node: s.Handler) -> list[ast.stmt]:
        actions = [py.row([self._action(action) for action in when.actions]) for when in node.whens]
        whens = [py.row([self.statements.condition(w.condition), a]) for w, a in zip(node.whens, actions, strict=True)]
        defined = self.expressions.defined
        arm = defined(node.arm) if node.arm else py.value(None)
        scan = defined(node.scan) if node.scan else py.value(1)
        return self.statements.command(
            "CONDITION", defined(node.number), py.value(node.stays_enabled), arm, py.row(whens), scan
        )

    def _action(self, action: s.Statement) -> ast.expr:
        call = action.call if isinstance(action, s.CallStatement) else None
        interrupts = isinstance(call, Invocation) and isinstance(call.callee, RoutineSymbol)
        command = call.callee.name if isinstance(call, Invocation) and not interrupts else ""
        switches = _switches(action) or any(map(_may_switch, reachable(_called_by(action))))
        traits = map(py.value, (interrupts, switches, command in _CANCELS))
        sets = self.statements.output.constant(_constant_settings(action))
        return py.call("Action", self._part([action]), *traits, sets)


def _constant_settings(action: s.Statement) -> tuple[tuple[str, object], ...]:
    """That of the action itself, or those that its routine begins with."""
    statements = next((routine.body or [] for routine in _called_by(action)), [action])
    return tuple(filter(None, map(_constant_setting, itertools.takewhile(_constant_setting, statements))))


def _constant_setting(action: s.Statement) -> tuple[str, object] | None:
    match action:
        case s.Assignment(
            target=s.Index(base=SystemUse(variable=bank), indexes=[s.Literal(value=number)]),
            operator=":=",
            value=s.Literal(value=value),
        ) if bank.owner == "port":
            return f"${bank.name}[{number}]", value
    return None


def _called_by(action: s.Statement) -> list[RoutineSymbol]:
    call = action.call if isinstance(action, s.CallStatement) else None
    return [call.callee] if isinstance(call, Invocation) and isinstance(call.callee, RoutineSymbol) else []


def _may_switch(routine: RoutineSymbol) -> bool:
    """The body of another program's routine is not known here."""
    return routine.body is None or any(map(_switches, walk([routine.body])))


def _switches(node: s.Node) -> bool:
    """Whether it sets a port or a hand, or gives a port to a routine, which may set it."""
    if isinstance(node, s.CallStatement) and isinstance(call := node.call, Invocation):
        if isinstance(call.callee, RoutineSymbol):
            return any(_is_port(each) for each in call.arguments if isinstance(each, s.Index))
        return call.callee.name in _OUTPUT_COMMANDS
    return isinstance(node, s.Assignment) and _is_port(node.target)


def _is_port(target: s.Expression) -> bool:
    root = root_of(target)
    return isinstance(root, SystemUse) and root.variable.owner == "port"
