"""Work out how a typed line changes the taught points, apart from what a program has done to their variables.

If the program has shifted `place`, then `place.x := place.x + 1` must add 1 to the variable, and 1 to the taught
point. So such a line is first rehearsed on the taught values, and then run on the variables as they were.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import Any, NamedTuple

from msgspec.structs import replace

from pdlang.cell.point import Point, rounded, variable_name
from pdlang.cell.point_variables import note_frames, whole
from pdlang.errors import PdlError
from pdlang.language.symbols import RoutineSymbol, Unit, Variable, reachable
from pdlang.language.syntax.tokens import names_in
from pdlang.runtime.conversion import from_python
from pdlang.runtime.machine import Machine
from pdlang.runtime.moves.taught_frames import frame_statements
from pdlang.runtime.vm.values import Reference, is_blank
from pdlang.teach.console import Console, Entry
from pdlang.teach.outline import calculations
from pdlang.teach.point_scope import PointScope
from pdlang.teach.point_store import PointStore

_READ_THE_ARM = {"ARM_POS", "ARM_JNTP", "ARM_XTND"}
_RENUMBER_NODES = {"NODE_INS", "NODE_DEL"}

Parts = list[tuple[Point, Reference]]


class _BeforeLine(NamedTuple):
    """What is known before a line runs."""

    variables: list[Variable]
    before: Parts
    reads_arm: bool
    rehearsed: list[Point] | None


class TypedChanges:
    def __init__(self, console: Console, machine: Machine, scope: PointScope, store: PointStore) -> None:
        self._console, self._machine, self._scope, self._store = console, machine, scope, store
        self._typed_routines: dict[RoutineSymbol, Unit] = {}
        self._watches: dict[Unit, _BeforeLine] = {}
        console.starting.subscribe(self._before_entry)
        console.ended.subscribe(self._after_entry)

    def assign(self, label: str, value: Any) -> None:
        """The operator's write to anything in scope, which may be a point or a part of one."""

        def write() -> None:
            from_python(self._console.reference(label), value)

        variables = list(filter(None, [self._scope.variable(variable_name(label))]))
        watch = self._watch(list(self._scope.variables().values()) if self._scope.is_local(label) else variables, write)
        write()
        self._finish(watch)

    def _before_entry(self, entry: Entry) -> None:
        self._typed_routines |= dict.fromkeys(entry.unit.routines, entry.unit)
        units = [program.unit for program in self._machine.interpreter.linker.programs.values()]
        called = list(reachable([entry.unit.main], units))
        typed = [entry.unit, *(self._typed_routines[each] for each in called if each in self._typed_routines)]
        names = names_in("\n".join([entry.unit.source.text, *map(_text_of, called)]))
        keys = {key for unit in typed for key in unit.assigned}
        if names & _RENUMBER_NODES:  # the checker does not count that as a write
            keys |= {variable.key for unit in typed for variable in unit.used}
        named = (self._scope.variable(name) for _, name in sorted(keys))
        variables = [*self._passed(entry), *(variable for variable in named if variable and variable.key in keys)]
        if variables:
            statements = calculations(entry.unit.main, units)
            rehearse = partial(self._console.rehearse, entry, statements) if statements else None
            reads_arm = bool(names & _READ_THE_ARM)
            self._watches[entry.unit] = self._watch(list(dict.fromkeys(variables)), rehearse, reads_arm)

    def _after_entry(self, entry: Entry) -> None:
        if watch := self._watches.pop(entry.unit, None):
            self._finish(watch)

    def _passed(self, entry: Entry) -> list[Variable]:
        """The variables behind the parameters of the routine in which the program stands."""
        containers = {id(parts[0]) for local, parts in entry.locals.items() if local in entry.unit.used}
        if not containers:
            return []
        return [
            variable
            for variable in self._scope.variables().values()
            if any(id(each) in containers for each in _lists_in(whole(self._machine, variable).container))
        ]

    def _watch(
        self, variables: list[Variable], rehearse: Callable[[], None] | None, reads_arm: bool = False
    ) -> _BeforeLine:
        before = list(self._scope.parts(variables))
        altered = [(point, target) for point, target in before if self._is_altered(point)]
        if not (altered and rehearse):
            return _BeforeLine(variables, before, reads_arm, None)
        with self._restoring_variables():
            for point, target in altered:
                from_python(target, self._store.taught(point).value)
            as_taught = list(self._scope.parts(variables))
            with suppress(PdlError):  # the real run reports it
                rehearse()
            return _BeforeLine(variables, before, reads_arm, list(self._changed(variables, as_taught, reads_arm)))

    def _finish(self, watch: _BeforeLine) -> None:
        changed = watch.rehearsed
        if changed is None:
            changed = list(self._changed(watch.variables, watch.before, watch.reads_arm))
        if not changed:
            return
        held = {point.key: point for point, _ in watch.before}
        self._store.change([(held.get(point.key) or replace(point, value=None), point) for point in changed])
        for point, target in self._scope.parts(watch.variables):
            note_frames(target, self._store.taught(point))

    def _changed(self, variables: list[Variable], before: Parts, reads_arm: bool) -> Iterator[Point]:
        """The new taught points. A part is known by its container, because NODE_INS and NODE_DEL renumber it."""
        origins = {(id(target.container), target.key): point for point, target in before}
        frames_by_value = cache(self._frames_by_value)
        gone = {point.key: point for point, _ in before}
        for point, target in self._scope.parts(variables):
            origin, displaced = origins.get((id(target.container), target.key)), gone.pop(point.key, None)
            taught = self._store.taught(origin) if origin else replace(point, value=None)
            if point.value is None and not is_blank(target.peek()):
                self._machine.interpreter.remarks.warn(
                    f"{point.label} is not saved while an axis or a coordinate has no value"
                )
            elif origin and not _was_written(origin.value, point.value):
                if origin.key != point.key:
                    yield replace(point, value=taught.value, frames=taught.frames)
            elif origin and not reads_arm and self._builds_on_the_programs_change(origin, point):
                message = f"this change to {point.label} is not saved, because the program had changed the same numbers"
                self._machine.interpreter.remarks.warn(
                    message, "type the change on a line of its own, or teach the point"
                )
            elif point.value is not None:
                value = rounded(self._typed_value(origin, taught, point) if origin else point.value)
                frames = self._frames(point) if reads_arm else frames_by_value().get(repr(value), taught.frames)
                yield replace(point, value=value, frames=frames)
            elif displaced and displaced.value is not None:
                yield point
        yield from (replace(point, value=None) for point in gone.values() if point.value is not None)

    def _builds_on_the_programs_change(self, origin: Point, now: Point) -> bool:
        """Whether a line that could not be rehearsed may have added to a number that the program had altered."""
        if not self._is_altered(origin) or _is_replaced(origin.value, now.value):
            return False
        taught = self._store.taught(origin).value
        numbers = zip(_pairs(origin.value, now.value), _pairs(rounded(origin.value), rounded(taught)), strict=False)
        return any(before != after and held != as_taught for (before, after), (held, as_taught) in numbers)

    def _typed_value(self, origin: Point, taught: Point, now: Point) -> Any:
        """If the program had altered the point, and the line could not be rehearsed: only the numbers that changed."""
        if not self._is_altered(origin) or _is_replaced(origin.value, now.value):
            return now.value
        self._machine.interpreter.remarks.warn(
            f"the program had changed {now.label}, so only the numbers that this line changed are taught"
        )
        return _merged(origin.value, now.value, taught.value)

    def _frames_by_value(self) -> dict[str, str]:
        """A copy of a taught point has the frames of that point."""
        return {repr(point.value): point.frames for point in self._store.all_taught() if point.frames}

    def _is_altered(self, point: Point) -> bool:
        """Whether a program has written to the variable of a taught point."""
        taught = self._store.taught(point).value
        return taught is not None and point.value != taught and rounded(point.value) != taught

    def _frames(self, point: Point) -> str:
        if point.kind not in ("POSITION", "XTNDPOS"):
            return ""
        return frame_statements(self._machine.arm(point.arm).values_now)

    @contextmanager
    def _restoring_variables(self) -> Iterator[None]:
        """In place, because a program that has stopped holds references to their parts."""
        units = (program.unit for program in self._machine.interpreter.linker.programs.values())
        variables = {*(v for unit in units for v in unit.variables), *self._scope.variables().values()}
        variables |= {symbol for symbol in self._console.declared.values() if isinstance(symbol, Variable)}
        boxes = [self._machine.interpreter.linker.box(variable) for variable in variables]
        boxes += [parts[0] for parts in self._console.find_locals().values()]
        contents = [(each, list(each)) for each in _lists_in(boxes)]
        try:
            yield
        finally:
            for container, content in contents:
                container[:] = content


def _text_of(routine: RoutineSymbol) -> str:
    return "\n".join(routine.place.source.lines[routine.place.line - 1 : routine.end[0]])


def _lists_in(value: Any) -> Iterator[list[Any]]:
    if isinstance(value, list):
        yield value
        for part in value:
            if isinstance(part, list):
                yield from _lists_in(part)


def _pairs(before: Any, after: Any) -> Iterator[tuple[Any, Any]]:
    """Of the numbers in two values of one point."""
    if isinstance(before, list) and isinstance(after, list):
        for pair in zip(before, after, strict=False):
            yield from _pairs(*pair)
    elif not isinstance(before, str):
        yield before, after


def _is_replaced(before: Any, after: Any) -> bool:
    return all(a is not b for a, b in _pairs(before, after))


def _was_written(before: Any, after: Any) -> bool:
    """A number that was assigned is another object, even if it is equal."""
    return bool(before != after) or any(a is not b for a, b in _pairs(before, after))


def _merged(before: Any, after: Any, taught: Any) -> Any:
    if isinstance(after, list) and isinstance(before, list):
        return [_merged(*parts) for parts in zip(before, after, taught, strict=False)]
    return taught if before == after else after
