"""Follow a program without running it, to find where its moves go and in which frames.

A value counts as known only if it is the same on every way to the statement. It comes from the cell file, from a
literal, or from a taught point. Calls are followed with their arguments.
"""

from collections.abc import Hashable, Iterable, Iterator
from itertools import islice, product
from math import prod
from typing import Any, NamedTuple, TypeAlias

from pdlang.cell.cell_file import Cell
from pdlang.cell.point import Point
from pdlang.language.findings import At
from pdlang.language.symbols import (
    Invocation,
    PassedByReference,
    RoutineSymbol,
    SystemUse,
    Variable,
    VariableUse,
    root_of,
)
from pdlang.language.syntax import nodes as s
from pdlang.language.types import TARGET_KINDS
from pdlang.project.effects import FRAMES, Effects, Written, written_through
from pdlang.project.program import Program
from pdlang.project.project import Project
from pdlang.project.reach import FrameValues, Target, frames_of, target_of
from pdlang.project.taught import TaughtPoints, is_whole_point, label_of

_MOST_VARIABLES = 100  # followed at once, since each branch copies them
_MOST_STATEMENTS = 200_000  # after which no call is followed
_DEEPEST = 150  # blocks and calls, after which no call is followed
_MOST_ELEMENTS = 1000  # that the counters of FOR loops select in one operand
_NODE_FRAMES = ("$SEG_REF_IDX", "$SEG_TOOL_IDX")

# What is known, by a variable or by the name of a frame and its arm.
State: TypeAlias = dict[Hashable, Any]


class Mentioned(NamedTuple):
    """A point, and where the program names it."""

    target: Target | None  # None for an element that is not taught
    at: At | None  # None if that is in another file
    label: str = ""
    variable: Variable | None = None


class Destination(NamedTuple):
    point: Mentioned
    arm: int
    frames: FrameValues | None  # None if they are not known
    back_mm: float | None = 0.0  # along the tool; None if the arm does not go to a known place by this point
    via_for: Target | None = None  # the end of the arc, whose orientation may count instead


class _Body:
    """One routine, while it is followed."""

    def __init__(self, is_own: bool, arguments: dict[Variable, tuple[Mentioned, ...]]) -> None:
        self.is_own, self.arguments = is_own, arguments
        self.counters: dict[Variable, range] = {}
        self.jumps: dict[str, State] = {}  # what holds at the GOTOs so far, by label; at RETURNs under ""


class Destinations:
    def __init__(self, project: Project, program: Program, cell: Cell | None) -> None:
        """Without a cell, no frame is known at the start."""
        self.found: dict[Destination, None] = {}  # in order
        self._unit, self._taught = program.unit, TaughtPoints(project, program)
        self._effects = Effects(project, program, self._taught.doubtful_words)
        self._followed: dict[Hashable, State | None] = {}  # the state after each call; None during it
        self._project = project
        self._statements = self._depth = 0
        self._body = _Body(True, {})
        start: State = {}
        for number, table in enumerate(cell.arms if cell else (), 1):
            for name, value in zip(FRAMES, frames_of(table), strict=True):
                self._set(start, (name, number), value)
        self._follow(self._unit.main, start, {})
        called = {key[0] for key in self._followed if isinstance(key, tuple)}
        for routine in self._unit.routines:
            if routine not in called:
                self._follow(routine, {}, {})

    def _follow(self, routine: RoutineSymbol, state: State, arguments: dict[Variable, tuple[Mentioned, ...]]) -> State:
        outer, self._body = self._body, _Body(routine.place.source is self._unit.source, arguments)
        state = self._block(routine.body or [], _without(state, routine.locals))
        state = _common([state, self._body.jumps.get("", state)])
        self._body = outer
        return _without(state, routine.locals)

    def _block(self, block: s.Block, state: State) -> State:
        """It may change the state that it is given."""
        self._depth += 1
        last_writes: dict[Written, int] | None = None
        for index, node in enumerate(block):
            self._project.checkpoint()
            if isinstance(node, s.Label | s.Cycle):  # any later statement may lead back here
                if last_writes is None:
                    last_writes = {w: n for n, later in enumerate(block) for w in self._effects.of([later])}
                earlier = self._body.jumps.get(node.name.upper(), state) if isinstance(node, s.Label) else state
                state = _without(_common([state, earlier]), (w for w, n in last_writes.items() if n > index))
            else:
                state = self._statement(node, state)
        self._statements += len(block)
        self._depth -= 1
        return state

    def _statement(self, node: s.Statement, state: State) -> State:
        match node:
            case s.Move():
                return self._move(node, state)
            case s.If():
                return self._branches([node.then, node.otherwise], self._calls([node.condition], state))
            case s.Select():
                branches = [*(case.body for case in node.cases), *filter(None, [node.otherwise])]
                return self._branches([*branches, []], self._calls([node.selector], state))
            case s.Loop():
                return self._loop(node, _without(state, self._effects.of([node])))
            case s.Try():
                unsure = _without(state, self._effects.of(node.body))
                return _common([self._block(node.body, state), self._block(node.recovery, unsure)])
            case s.Handler():
                return state
            case s.Assignment(target=target) if target.type.kind in TARGET_KINDS or written_through(target) in FRAMES:
                return self._assignment(node, state)
        state = self._calls([node], state)
        if isinstance(node, s.Jump) and node.kind in ("GOTO", "RETURN"):
            label = node.label.upper()
            self._body.jumps[label] = _common([state, self._body.jumps.get(label, state)])
        return state

    def _branches(self, branches: list[s.Block], state: State) -> State:
        return _common([self._block(branch, dict(state)) for branch in branches])

    def _loop(self, node: s.Loop, state: State) -> State:
        outer = self._body.counters
        match node:
            case s.For(variable=VariableUse() as counter, first=s.Literal() as first, last=s.Literal() as last):
                low, high = (last, first) if node.down else (first, last)
                if node.step is None and not any(isinstance(each, s.Jump) for each in s.walk([node.body])):
                    self._body.counters = {**outer, counter.variable: range(low.value, high.value + 1)}
        self._block(node.body, dict(state))
        self._body.counters = outer
        return state

    def _assignment(self, node: s.Assignment, state: State) -> State:
        state = self._calls([node.target, node.value], state)
        value, target = self._value(node.value, state), node.target
        if isinstance(target, SystemUse) and (arm := self._arm(target.arm)):
            self._set(state, (target.variable.name, arm), _as_frame(value))
        elif isinstance(target, VariableUse) and self._is_followed(target.variable):
            is_room = len(state) < _MOST_VARIABLES or target.variable in state
            self._set(state, target.variable, value if is_room else None)
        else:
            state = _without(state, self._effects.of([node]))
        return state

    def _is_followed(self, variable: Variable) -> bool:
        return not (variable.is_parameter or (variable.owner and self._taught.may_change_elsewhere(variable)))

    def _set(self, state: State, key: tuple[str, int] | Variable, value: object) -> None:
        if value is None or (key[0] if isinstance(key, tuple) else key) in self._effects.at_any_time:
            state.pop(key, None)
        else:
            state[key] = value

    def _calls(self, parts: list[s.Node | None], state: State) -> State:
        """Follow the calls within these, and forget whatever else they write."""
        nodes = list(s.walk(parts))
        for node in reversed(nodes):
            if isinstance(node, Invocation) and isinstance(node.callee, RoutineSymbol):
                state = self._call(node, node.callee, state)
        written = set(self._effects.apart_from_routines(nodes))
        return _without(state, written) if written else state

    def _call(self, node: Invocation, header: RoutineSymbol, state: State) -> State:
        routine, written = self._project.body_of(header), self._effects.of_routine(header)
        if routine.body is None or self._statements > _MOST_STATEMENTS or self._depth > _DEEPEST:
            return _without(state, written)
        arguments = {}
        for parameter, argument in zip(routine.parameters, node.arguments, strict=False):
            target = argument.target if isinstance(argument, PassedByReference) else argument
            may_change = parameter.is_written or parameter.is_lent or written_through(target) in written
            if parameter.type.kind in (*TARGET_KINDS, "REAL", "INTEGER") and not may_change:
                arguments[parameter] = tuple(self._points(target, state))
        key = routine, frozenset(state.items()), tuple(arguments.values())
        if key not in self._followed:
            self._followed[key] = None
            self._followed[key] = self._follow(routine, state, arguments)
        after = self._followed[key]
        return _without(state, written) if after is None else dict(after)

    def _move(self, move: s.Move, state: State) -> State:
        if move.til or move.settings or not all(isinstance(each, s.Literal | VariableUse) for each in move.operands):
            state = self._calls([*move.operands, move.til, *move.settings], state)
        if arm := self._arm(move.arm):
            own = {setting.name[1:]: _as_frame(self._value(setting.value, state)) for setting in move.settings}
            values: list[Any] = [own[name] if name in own else state.get((name, arm)) for name in FRAMES]
            for destination in self._destinations(move, arm, None if None in values else FrameValues(*values), state):
                if destination.point.at:
                    self.found[destination] = None
        return self._move(move.sync, state) if move.sync else state

    def _destinations(self, move: s.Move, arm: int, frames: FrameValues | None, state: State) -> Iterator[Destination]:
        first, last = move.operands[0], move.operands[-1]
        if move.kind in ("TO", "TO VIA"):
            yield from (Destination(point, arm, frames) for point in self._points(first, state))
        if move.kind == "TO VIA" and isinstance(end := self._value(first, state), Target):
            yield from (Destination(point, arm, frames, via_for=end) for point in self._points(last, state))
        elif move.kind == "NEAR BY":
            back_mm = self._value(last, state)
            yield from (Destination(point, arm, frames, back_mm) for point in self._points(first, state))
        elif move.kind == "ALONG" and first is last and (node_type := first.type.element):
            frames = None if any(name in _NODE_FRAMES for name, _ in node_type.fields) else frames
            yield from (Destination(point, arm, frames) for point in self._nodes(first))

    def _arm(self, node: s.Expression | None) -> int | None:
        if node is None:
            return self._unit.attributes.arm
        return node.value if isinstance(node, s.Literal) else None

    def _value(self, node: s.Expression, state: State) -> Any:
        points = list(islice(self._points(node, state), 2))
        return points[0].target if len(points) == 1 else None

    def _points(self, node: s.Expression, state: State) -> Iterator[Mentioned]:
        """What an operand is, if that is known. Under a FOR loop it may be several. A number is its own target."""
        node = getattr(node, "inner", node)
        root, at = root_of(node), node.at if self._body.is_own else None
        if isinstance(node, s.Literal):
            yield Mentioned(node.value if node.type.is_scalar else target_of(node.type.kind, node.value), at)
        elif not isinstance(root, VariableUse):
            return
        elif node is root and root.variable in self._body.arguments:
            yield from self._body.arguments[root.variable]
        elif node is root and root.variable in state:
            yield Mentioned(state[root.variable], at, root.variable.name)
        elif is_whole_point(node) and (points := self._fixed_points(root.variable)):
            for label in self._labels(node):
                yield _mentioned(points.get(label.upper()), at, label, root.variable)

    def _labels(self, node: s.Expression) -> Iterator[str]:
        used = {each.variable for each in s.walk([node]) if isinstance(each, VariableUse)}
        counters = {counter: values for counter, values in self._body.counters.items() if counter in used}
        if prod(map(len, counters.values())) <= _MOST_ELEMENTS:
            for values in product(*counters.values()):
                if label := label_of(node, dict(zip(counters, values, strict=True))):
                    yield label

    def _nodes(self, path: s.Expression) -> Iterator[Mentioned]:
        if isinstance(root := root_of(path), VariableUse) and (label := label_of(path)) and self._body.is_own:
            for key, point in self._fixed_points(root.variable).items():
                if key.startswith(f"{label.upper()}.NODE[") and ".$MAIN_" in key:
                    yield _mentioned(point, path.at, point.label, root.variable)

    def _fixed_points(self, variable: Variable) -> dict[str, Point]:
        is_usable = variable.owner and self._taught.is_fixed(variable) and not self._taught.problem_of(variable)
        return self._taught.points_of(variable) if is_usable else {}


def _mentioned(point: Point | None, at: At | None, label: str, variable: Variable) -> Mentioned:
    return Mentioned(target_of(point.kind, point.value, point.frames) if point else None, at, label, variable)


def _as_frame(value: object) -> Any:
    if isinstance(value, Target):
        return value.pose if value.joints is None else None
    return value if isinstance(value, bool) else None


def _without(state: State, written: Iterable[Written]) -> State:
    lost = set(written)
    return {key: value for key, value in state.items() if (key[0] if isinstance(key, tuple) else key) not in lost}


def _common(states: list[State]) -> State:
    first, *others = states
    return {key: value for key, value in first.items() if all(other.get(key) == value for other in others)}
