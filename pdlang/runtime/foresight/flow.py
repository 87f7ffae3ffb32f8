"""Follow the control flow of a routine, so that only the statements that can be reached are judged."""

from collections.abc import Callable, Iterable, Iterator

from pdlang.language.checker.walking import targets_in
from pdlang.language.symbols import Invocation, RoutineSymbol, Variable, VariableUse, root_of
from pdlang.language.syntax import nodes as s
from pdlang.language.syntax.nodes import walk
from pdlang.runtime.foresight.rules import Counters, Foreseen, Rules


class Flow:
    def __init__(self, rules: Rules, checkpoint: Callable[[], None]) -> None:
        self._checkpoint = checkpoint
        self._rules = rules
        self._constant = rules.constants.of
        self._failures: list[Foreseen] = []
        self._unassigned: set[Variable] = set()

    def failures_of(self, routine: RoutineSymbol) -> list[Foreseen]:
        nodes = list(walk([routine.body])) if routine.locals or routine.result else []
        written = set(_variables_written(nodes))
        own = (local for local in routine.locals if not (local.owner or local.initial))
        self._unassigned = {local for local in own if local.type.is_scalar and local not in written}
        reaches_end = self._block(routine.body or [], {})
        if routine.result and reaches_end and not _has_jump(nodes, "RETURN"):
            hint = "write RETURN (value) before its END"
            self._failures.append(Foreseen(routine.end, f"{routine.name} has no RETURN", hint, is_sure=False))
        return self._failures

    def _block(self, block: s.Block, counters: Counters) -> bool:
        """Returns whether its end can be reached."""
        is_reached = True
        for statement in block:
            self._checkpoint()
            if is_reached or isinstance(statement, s.Label | s.Cycle):
                is_reached = self._statement(statement, counters)
        return is_reached

    def _statement(self, node: s.Statement, counters: Counters) -> bool:
        """Returns whether the next statement can be reached. Under a condition, `counters` no longer hold."""
        match node:
            case s.If():
                self._judge([node.condition], counters)
                truth = self._constant(node.condition)
                branches = [node.then, node.otherwise] if truth is None else [node.then if truth else node.otherwise]
                return self._any_ends(branches)
            case s.Select():
                return self._select(node, counters)
            case s.While():
                self._judge([node.condition], counters)
                truth = self._constant(node.condition)
                if truth is not False:
                    self._block(node.body, {})
                return not truth or _has_jump(walk([node.body]), "BREAK")
            case s.Repeat():
                self._block(node.body, counters)
                self._judge([node.until], counters)
                return self._constant(node.until) is not False or _has_jump(walk([node.body]), "BREAK")
            case s.For():
                self._for(node, counters)
            case s.Try():
                first = len(self._failures)
                self._block(node.body, counters)
                self._failures[first:] = [failure._replace(is_sure=False) for failure in self._failures[first:]]
                self._block(node.recovery, {})
            case s.Handler():
                self._judge([node.number, node.arm, *(when.condition for when in node.whens)], {}, node)
                self._any_ends([when.actions for when in node.whens])
            case _:
                self._judge([node], counters)
        return not isinstance(node, s.Jump)

    def _any_ends(self, branches: list[s.Block]) -> bool:
        ends = [self._block(branch, {}) for branch in branches]
        return any(ends)

    def _select(self, node: s.Select, counters: Counters) -> bool:
        self._judge([node.selector], counters, node)
        selector = self._constant(node.selector)
        if selector is None:
            return self._any_ends([*(case.body for case in node.cases), node.otherwise or []])
        chosen = (case.body for case in node.cases if selector in map(self._constant, case.values))
        return self._block(next(chosen, node.otherwise or []), counters)

    def _for(self, node: s.For, counters: Counters) -> None:
        self._judge([node.first, node.last, node.step], counters, node)
        first, last = self._constant(node.first), self._constant(node.last)
        step = self._constant(node.step) if node.step else 1
        if first is None or last is None or not step:
            self._block(node.body, {})
            return
        direction = -1 if node.down else 1
        values = range(first, last + direction, abs(step) * direction)
        if values and isinstance(node.variable, VariableUse) and _takes_every_value(node.variable.variable, node.body):
            self._block(node.body, {**counters, node.variable.variable: values})
        elif values:
            self._block(node.body, {})

    def _judge(self, parts: list[s.Node | None], counters: Counters, compound: s.Statement | None = None) -> None:
        """Judge these parts from the inside out, and last the compound statement whose head they are."""
        for node in reversed(list(walk(parts))):
            self._failures += self._rules.failures_of(node, counters)
            if isinstance(node, VariableUse) and node.variable in self._unassigned:
                self._failures.append(Foreseen(node.at, f"{node.variable.name} is used, but is never given a value"))
        if compound:
            self._failures += self._rules.failures_of(compound, counters)


def _has_jump(nodes: Iterable[s.Node], kind: str) -> bool:
    return any(isinstance(node, s.Jump) and node.kind == kind for node in nodes)


def _variables_written(nodes: list[s.Node]) -> Iterator[Variable]:
    return (root.variable for root in map(root_of, targets_in(nodes)) if isinstance(root, VariableUse))


def _takes_every_value(counter: Variable, body: s.Block) -> bool:
    """Whether nothing in the body of a FOR can leave it early, or change its counter."""
    nodes = list(walk([body]))
    calls = any(isinstance(node, Invocation) and isinstance(node.callee, RoutineSymbol) for node in nodes)
    if calls and (counter.owner or counter.is_parameter):
        return False
    return counter not in _variables_written(nodes) and not any(isinstance(node, s.Jump) for node in nodes)
