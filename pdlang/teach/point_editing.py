"""Delete, rename and restore points, and make room in a path. Each is one step for :undo."""

import re
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from pdlang.cell.point import Point, is_within, squeezed_label
from pdlang.cell.point_history import Replaced
from pdlang.errors import PdlError, did_you_mean
from pdlang.language.limits import MAX_NODES
from pdlang.language.types import TARGET_KINDS
from pdlang.teach.manual import Manual
from pdlang.teach.point_scope import Part, PointScope
from pdlang.teach.point_store import PointState, PointStore

_NODE = re.compile(r"(?P<path>.+)\.NODE\[(?P<number>\d+)\](?P<field>\.[$\w]+)?", re.IGNORECASE)


class PathNode(NamedTuple):
    path: str
    number: int

    @property
    def label(self) -> str:
        return f"{self.path}.NODE[{self.number}]"


def node_of(label: str) -> PathNode | None:
    """The node that a label names, or names a field of."""
    found = _NODE.fullmatch(label)
    return PathNode(found["path"], int(found["number"])) if found else None


class PointEditor:
    """A label may name one point, or all of an array, a record, a path or a node."""

    def __init__(self, scope: PointScope, store: PointStore, manual: Manual) -> None:
        self._scope, self._store, self._manual = scope, store, manual

    def delete(self, label: str) -> Part:
        """The nodes after a deleted one close up."""
        self._manual.check_held()
        part = self._scope.part(label)
        if (node := node_of(part.label)) and node.label == part.label:
            self._check_node(node, self.length_of(node.path))
            self._store.edit(self._renumbered(node, -1))
        else:
            self._store.edit([_blank(state.taught) for state in self._taught_within(part)])
        return part

    def rename(self, old: str, new: str) -> tuple[Part, Part]:
        """A new name is declared like the old one. The program's text is not changed."""
        self._manual.check_held()
        source = self._scope.part(old)
        states = self._taught_within(source)
        if new.isidentifier() and not self._scope.is_local(new):
            self._scope.declare_like(new, source.target.type)
        is_one = source.target.type.kind in TARGET_KINDS
        target = self._scope.part(self._scope.find(new)[0].label if is_one else new)
        if any(state.taught.value is not None for state in self._states_within(target)):
            raise PdlError(f"{target.label} has a value already", hint=f"if it is not needed, :delete {target.label}")
        moved = [self._moved(state, source, target) for state in states]
        self._store.edit([*moved, *(_blank(state.taught) for state in states)])
        return source, target

    def insert(self, node: PathNode, teach: Callable[[str], Point]) -> Point:
        """Teach a new node with this number. The one that had it, and all after it, move up by one."""
        self._manual.check_held()
        length = self.length_of(node.path)
        self._check_node(node, length + 1)
        if length >= MAX_NODES:
            raise PdlError(f"the path would be over the limit of {MAX_NODES:,} nodes")
        with self._store.as_one_step():
            self._store.edit(self._renumbered(node, 1))
            return teach(node.label)

    def length_of(self, path: str) -> int:
        part = self._scope.part(path)
        if part.target.type.kind != "PATH":
            raise PdlError(f"{part.label} is no PATH: it is declared as {part.target.type}")
        return len(part.target.peek()[0])

    def history(self, label: str = "") -> list[Replaced]:
        """The saves that have changed what a label names, the latest first."""
        label = squeezed_label(label)
        saves = self._store.saves_of(label)
        kept = (
            replace(save, points=[point for point in save.points if not label or is_within(point.label, label)])
            for save in saves
        )
        return [save for save in kept if save.points]

    def restore(self, label: str, number: int) -> list[Point]:
        """Make it as it was before that save of its `history`, from 1. Returns the points that have a value then."""
        self._manual.check_held()
        saves = self.history(label)
        if not saves:
            hint = did_you_mean(label, {point.name for save in self.history() for point in save.points})
            raise PdlError(f"no save has replaced {label}", hint=hint or ":undo takes back what is not yet saved")
        if not 1 <= number <= len(saves):
            raise PdlError(f"the history of {label} goes from 1 to {len(saves)}", hint=f":history {label} lists it")
        unsaved = (point for point in self._store.unsaved.values() if is_within(point.label, squeezed_label(label)))
        wanted = {point.key: self._store.saved(point) for point in unsaved}
        wanted |= {point.key: point for save in saves[:number] for point in save.points}
        points = []
        for point in wanted.values():
            self._scope.declare_for(point)
            if (fitted := self._scope.fitted(point)) is None:
                raise PdlError(f"the program has no place for {point.label}", hint="declare it as it was before")
            points.append(fitted)
        self._store.edit([PointState(point, point) for point in points])
        return [point for point in points if point.value is not None]

    def _states_within(self, part: Part) -> list[PointState]:
        """Those that have a value, in the variable or as taught. A program may have shortened a path."""
        held = {point.key: point for point, _ in self._scope.parts([part.variable]) if point.value is not None}
        taught = (point for point in self._store.all_taught() if point.key not in held)
        points = [*held.values(), *(replace(point, value=None) for point in taught)]
        return [PointState(point, self._store.taught(point)) for point in points if is_within(point.label, part.label)]

    def _taught_within(self, part: Part) -> list[PointState]:
        if states := [state for state in self._states_within(part) if state.taught.value is not None]:
            return states
        raise PdlError(f"{part.label} has no taught value", hint=":points lists those that have")

    def _moved(self, state: PointState, source: Part, target: Part) -> PointState:
        selector = target.selector + state.taught.selector[len(source.selector) :]
        point = self._scope.fitted(replace(state.taught, name=target.variable.name, index=0, part=selector))
        if point is None:
            raise PdlError(
                f"{source.label} is declared as {source.target.type}, but {target.label} as {target.target.type}"
            )
        return PointState(replace(point, value=state.in_variable.value), point)

    def _renumbered(self, first: PathNode, by: int) -> list[PointState]:
        """The new states of the nodes from `first` on. Moving down, the first is dropped."""
        nodes = self._scope.part(f"{first.path}.NODE")
        states: dict[str, PointState] = {}
        for state in self._states_within(nodes):
            digits, _, field = state.taught.part[len(nodes.selector) + 1 :].partition("]")
            if (number := int(digits)) >= first.number:
                states.setdefault(state.taught.key, _blank(state.taught))
                if number + by >= first.number:
                    part = f"{nodes.selector}[{number + by}]{field}"
                    moved = PointState(*(replace(point, part=part) for point in state))
                    states[moved.taught.key] = moved
        return list(states.values())

    @staticmethod
    def _check_node(node: PathNode, last: int) -> None:
        if not 1 <= node.number <= last:
            extent = f"give a number from 1 to {last}" if last else "the path is empty"
            raise PdlError(f"there is no place {node.number} in {node.path}: {extent}")


def _blank(point: Point) -> PointState:
    without = replace(point, value=None, frames="")
    return PointState(without, without)
