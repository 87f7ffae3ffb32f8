"""The taught points that a program can see, and which of them it uses without their having a value."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from pdlang.cell.lsv import Record
from pdlang.cell.point import Point, variable_name
from pdlang.cell.points_file import PointsFile
from pdlang.errors import Diagnostic, PdlError, Place, did_you_mean
from pdlang.language.builtins import Builtin
from pdlang.language.checker.walking import nodes_of
from pdlang.language.limits import MAX_ERRORS
from pdlang.language.symbols import Invocation, Member, PassedByReference, RoutineSymbol, Variable, VariableUse, root_of
from pdlang.language.syntax import nodes as s
from pdlang.language.types import TARGET_KINDS, Type
from pdlang.project.program import Program
from pdlang.project.project import Project

_WORD = re.compile(r"\$?\w+")
_MOST_NAMES_COMPARED = 50  # for the hint that a record may be misspelt


def holds_targets(type_: Type) -> bool:
    fields = type_.element.fields if type_.kind == "PATH" and type_.element else type_.leaf.fields
    return type_.leaf.kind in TARGET_KINDS or any(holds_targets(field) for _, field in fields)


def is_whole_point(node: s.Expression) -> bool:
    """The POS of an XTNDPOS is not."""
    return node.type.kind in TARGET_KINDS and not (isinstance(node, Member) and node.base.type.is_geometric)


def label_of(node: s.Expression, counters: dict[Variable, int] | None = None) -> str | None:
    """As a points file spells a variable or a part of one. None if an index is not known."""
    match node:
        case VariableUse():
            return node.variable.name
        case Member() if base := label_of(node.base, counters):
            return f"{base}.{node.base.type.fields[node.index][0]}"
        case s.Index() if base := label_of(node.base, counters):
            indexes = [_index_of(index, counters or {}) for index in node.indexes]
            return None if None in indexes else f"{base}[{','.join(map(str, indexes))}]"
    return None


def _index_of(node: s.Expression, counters: dict[Variable, int]) -> object:
    if isinstance(node, VariableUse):
        return counters.get(node.variable)
    return node.value if isinstance(node, s.Literal) else None


class TaughtPoints:
    def __init__(self, project: Project, program: Program) -> None:
        self._project, self._program = project, program
        self._by_variable: dict[Variable, dict[str, Point]] = {}
        self._by_name: dict[PointsFile, dict[str, dict[str, Point]]] = {}
        self._assigned: dict[Program, set[tuple[str, str]]] = {}  # by the owner of the variables
        self._owners: dict[str, Program | None] = {}

    def file_of(self, variable: Variable) -> PointsFile | None:
        """The one that has a record of it, or else the one that should. None if that cannot be told."""
        owner = self._owner_of(variable)
        files = [self._project.points(each.path) for each in (owner, self._program)] if owner else []
        readable = [file for file in files if isinstance(file, PointsFile)]
        if not files or len(readable) < len(files):
            return None
        return next((file for file in readable if variable.name.upper() in self._named_in(file)), readable[0])

    def points_of(self, variable: Variable) -> dict[str, Point]:
        """By key."""
        if variable not in self._by_variable:
            file = self.file_of(variable)
            self._by_variable[variable] = self._named_in(file).get(variable.name.upper(), {}) if file else {}
        return self._by_variable[variable]

    def is_fixed(self, variable: Variable) -> bool:
        """Whether only its points file can give it a value."""
        return not (variable.initial or variable.key in self._written or self.may_change_elsewhere(variable))

    @cached_property
    def _written(self) -> set[tuple[str, str]]:
        """The checker counts all that is passed to a routine of which it has only a header. Here its body is read."""
        unit = self._program.unit
        written = set(unit.computed)
        for node in nodes_of(unit) if unit.assigned - written else ():
            if isinstance(node, Invocation) and isinstance(node.callee, RoutineSymbol):
                only_read = self._project.only_read_by(node, node.callee)
                passed = (each.target for each in node.arguments if isinstance(each, PassedByReference))
                roots = (root_of(target) for target in passed if target not in only_read)
                written.update(root.variable.key for root in roots if isinstance(root, VariableUse))
        return written

    def may_change_elsewhere(self, variable: Variable) -> bool:
        """In another program, in the cell file, or on a line whose meaning is not known."""
        if variable.name.upper() in self.doubtful_words or (owner := self._owner_of(variable)) is None:
            return True
        if owner not in self._assigned:
            sharing = {owner, *self._project.mentioning(owner.path.stem, owner.path.parent)} - {self._program}
            self._assigned[owner] = {key for other in sharing for key in other.unit.assigned}
            doubted = {word for other in sharing for word in _doubtful_words(self._project, other)}
            self._assigned[owner] |= {(owner.unit.name.upper(), word) for word in doubted}
        return variable.key in self._assigned[owner]

    @cached_property
    def doubtful_words(self) -> set[str]:
        """In capitals: what the cell file sets, and what a line with a mistake may have been meant to assign."""
        cell = self._project.cell(self._program.path)
        keys = () if isinstance(cell, PdlError) else cell.table.set
        return {*_WORD.findall(" ".join(keys).upper()), *_doubtful_words(self._project, self._program)}

    def untaught_uses(self) -> list[Diagnostic]:
        used = self._program.unit.used
        fixed = {each for each in used if each.owner and holds_targets(each.type) and self.is_fixed(each)}
        nodes = nodes_of(self._program.unit) if fixed else []
        fixed -= set(_tested_for_a_value(nodes))
        found: list[Diagnostic] = []
        for node in nodes:
            root = root_of(node) if isinstance(node, VariableUse | Member | s.Index) else None
            if isinstance(root, VariableUse) and root.variable in fixed and len(found) < MAX_ERRORS:
                assert isinstance(node, s.Expression)
                found += self._untaught(node, root, with_suggestion=len(found) < _MOST_NAMES_COMPARED)
        return found

    def never_taught(self, variable: Variable, label: str, place: Place, suggestion: str = "") -> Diagnostic:
        owner = self._owner_of(variable) or self._program
        hint = f"teach it with `pdlang teach {owner.path.name}`: jog the arm, then `:teach {label}` and `:save`"
        return Diagnostic("warning", f"the point {label} was never taught", place, suggestion or hint)

    def problem_of(self, variable: Variable) -> tuple[Record, str] | None:
        """Its record, if that is of no use, and why."""
        file, type_ = self.file_of(variable), variable.type
        if file is None or (record := file.records.get(variable.name.upper())) is None:
            return None
        sizes = (len(record.value),) if record.is_array else ()
        if record.problem or (record.kind, sizes) == (type_.leaf.kind, type_.sizes if type_.kind == "ARRAY" else ()):
            return (record, record.problem) if record.problem else None
        held = f"ARRAY[{sizes[0]}] OF {record.kind}" if sizes else record.kind
        return record, f"it holds {held}, but is declared as {type_}"

    def _untaught(self, node: s.Expression, root: VariableUse, with_suggestion: bool) -> Iterator[Diagnostic]:
        variable, place = root.variable, Place(self._program.source, *root.at)
        if (file := self.file_of(variable)) is None:
            return
        points = self.points_of(variable)
        if problem := self.problem_of(variable):
            if node is root:
                record, cause = problem
                cause = "its file is a link that leads out of the folder" if record.place.source.is_private else cause
                hint = f"mend it at {Path(record.place.source.name).name}:{record.place.line}, or teach it again"
                yield Diagnostic("warning", f"the record of {variable.name} cannot be used: {cause}", place, hint)
        elif not points:
            if node is root and not _is_cut_short(file):
                suggestion = self._misspelt(variable, file) if with_suggestion else ""
                yield self.never_taught(variable, variable.name, place, suggestion)
        elif is_whole_point(node) and (label := label_of(node)) and label.upper() not in points:
            yield self.never_taught(variable, label, place)

    def _misspelt(self, variable: Variable, file: PointsFile) -> str:
        declared = self._program.unit.symbols
        unused = [record.name for key, record in file.records.items() if variable_name(key) not in declared]
        near = (
            "" if any(r.place.source.is_private for r in file.records.values()) else did_you_mean(variable.name, unused)
        )
        return f"the points file has a name that the program does not declare: {near}" if near else ""

    def _owner_of(self, variable: Variable) -> Program | None:
        if variable.owner and variable.owner not in self._owners:
            self._owners[variable.owner] = self._project.owner_of(variable)
        return self._owners.get(variable.owner)

    def _named_in(self, file: PointsFile) -> dict[str, dict[str, Point]]:
        if file not in self._by_name:
            self._by_name[file] = {variable_name(key): {} for key in file.records}
            for key, point in file.points.items():
                self._by_name[file][point.name.upper()][key] = point
        return self._by_name[file]


def _is_cut_short(file: PointsFile) -> bool:
    """What follows an unknown entry of a .var cannot be read, but a real controller has it."""
    is_binary = bool(file.found) and file.found[0].suffix.lower() == ".var"
    return is_binary and any(record.problem for record in file.records.values())


def _tested_for_a_value(nodes: list[s.Node]) -> Iterator[Variable]:
    for node in nodes:
        match node:
            case Invocation(callee=Builtin(name="VAR_UNINIT"), arguments=[PassedByReference(target=target)]):
                if isinstance(root := root_of(target), VariableUse):
                    yield root.variable


def _doubtful_words(project: Project, program: Program) -> Iterator[str]:
    if program.first_error is None:
        return
    lines = {each.place.line for each in program.diagnostics if each.severity == "error" and each.place}
    checked = {routine.place.line for routine in program.unit.routines}
    for region in project.scopes(program.path).routines:
        if region.first not in checked:
            lines.update(range(region.first, region.last + 1))
    for line in lines:
        words = _WORD.findall("".join(program.buffer.lines[line - 1 : line]).partition("--")[0].upper())
        if words and words[0] not in ("MOVE", "MOVEFLY"):  # a move assigns nothing
            yield from words
