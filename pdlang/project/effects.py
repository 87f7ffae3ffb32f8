"""Which frames and variables a statement may write, with all that it calls."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TypeAlias

from pdlang.language.builtins import Builtin
from pdlang.language.checker.walking import nodes_of, targets_in
from pdlang.language.symbols import Invocation, RoutineSymbol, Variable, VariableUse, root_of, routines_called
from pdlang.language.syntax import nodes as s
from pdlang.language.unsimulated import unsimulated_builtins
from pdlang.project.program import Program
from pdlang.project.project import Project

FRAMES = ("BASE", "TOOL", "UFRAME", "TOOL_RMT")

Written: TypeAlias = Variable | str  # a $variable by its name, for any arm

_RUN_OTHER_CODE = ("CALL", "CALLS", "SYS_CALL")
_CARRY_THE_FRAME = ("COOP", "CONV")  # in the names of the built-ins that put it on a positioner, an arm or a belt


def written_through(node: s.Expression) -> Written | None:
    root = root_of(node)
    if root is None:
        return None
    return root.variable if isinstance(root, VariableUse) else root.variable.name


class Effects:
    def __init__(self, project: Project, program: Program, doubtful_words: set[str]) -> None:
        self._project, self._program, self._doubtful = project, program, doubtful_words
        self._direct: dict[RoutineSymbol, tuple[set[Written], set[RoutineSymbol]]] = {}  # with the routines it calls
        self._whole: dict[RoutineSymbol, set[Written]] = {}

    @cached_property
    def at_any_time(self) -> set[Written]:
        """What handlers and other programs may write, and what lines with mistakes may have been meant to."""
        unit = self._program.unit
        written: set[Written] = {name for name in FRAMES if not self._doubtful.isdisjoint((name, f"${name}"))}
        for word in self._doubtful:
            if isinstance(routine := unit.symbols.get(word), RoutineSymbol):
                written |= self.of_routine(routine)
        for node in nodes_of(unit):
            if isinstance(node, s.Handler):
                written |= self.of([node])
            elif isinstance(node, Invocation) and isinstance(node.callee, Builtin):
                if node.callee.name == "ACTIVATE":
                    written |= self._of_program(node.arguments[0])
                elif any(word in node.callee.name for word in _CARRY_THE_FRAME):
                    written.add("UFRAME")
        return written

    def of(self, statements: Iterable[s.Node]) -> set[Written]:
        nodes = list(s.walk(statements))
        return set(self.apart_from_routines(nodes)).union(*map(self.of_routine, routines_called(nodes)))

    def of_routine(self, routine: RoutineSymbol) -> set[Written]:
        if routine not in self._whole:
            written, seen, waiting = set[Written](), {routine}, [routine]
            while waiting:
                own, callees = self._of_body(waiting.pop())
                written |= own
                waiting += callees - seen
                seen |= callees
            self._whole[routine] = written
        return self._whole[routine]

    def apart_from_routines(self, nodes: list[s.Node]) -> Iterator[Written]:
        """It counts what is passed to a routine that writes its parameter, but not what that routine names itself."""
        only_read: set[s.Expression] = set()
        for node in nodes:
            if isinstance(node, s.CallStatement) and isinstance(node.call, s.Mistake):
                yield from FRAMES
            elif not isinstance(node, Invocation):
                continue
            elif isinstance(node.callee, Builtin):
                if node.callee.name in _RUN_OTHER_CODE or node.callee.name in unsimulated_builtins():
                    yield from FRAMES
            else:
                only_read |= self._project.only_read_by(node, node.callee)
        yield from filter(None, (written_through(target) for target in targets_in(nodes) if target not in only_read))

    def _of_body(self, header: RoutineSymbol) -> tuple[set[Written], set[RoutineSymbol]]:
        if header not in self._direct:
            body = self._project.body_of(header).body
            nodes = list(s.walk([body]))
            self._direct[header] = (
                set(FRAMES if body is None else self.apart_from_routines(nodes)),
                set(routines_called(nodes)),
            )
        return self._direct[header]

    def _of_program(self, name: s.Expression) -> set[Written]:
        other = self._project.named(name.value, self._program) if isinstance(name, s.Literal) else None
        return self.of_routine(other.unit.main) if other else set(FRAMES)
