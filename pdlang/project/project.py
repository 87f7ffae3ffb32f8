"""Programs as they are saved, or as an editor holds them, and all that they lead to. It only ever reads them."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from functools import partial
from pathlib import Path

from pdlang.cell.cell_file import Cell, load_cell
from pdlang.cell.points_file import PointsFile
from pdlang.errors import Diagnostic, PdlError, Place
from pdlang.language.analysis import analyse, outline
from pdlang.language.limits import MAX_IMPORT_DEPTH
from pdlang.language.neighbours import calls
from pdlang.language.symbols import Invocation, PassedByReference, RoutineSymbol, Symbol, Unit, Variable
from pdlang.language.syntax import nodes as s
from pdlang.language.workspace import file_name_of, standard_library
from pdlang.project.files import Files
from pdlang.project.meanings import Meaning, meaning_of
from pdlang.project.program import Mention, Program
from pdlang.project.reparsing import Reparser
from pdlang.project.scopes import Scopes


class GaveWayError(Exception):
    """A search was dropped for more urgent work."""


class Project:
    """Like `check`, it looks for a program beside the one that asks, and then in the standard library."""

    def __init__(self, encoding: str = "utf-16") -> None:
        self.files = Files(encoding)
        self._library = standard_library()
        self._reparsers: dict[Path, Reparser] = defaultdict(Reparser)
        self._importing: list[Path] = []
        self.should_give_way: Callable[[], bool] = lambda: False

    def checkpoint(self) -> None:
        """Long searches call this often."""
        if self.should_give_way():
            raise GaveWayError

    def program(self, path: Path) -> Program:
        """Raises only if the file cannot be read."""
        return self.files.kept(("program", path), lambda: self._analyse(path))

    def scopes(self, path: Path) -> Scopes:
        return self.files.kept(("scopes", path), lambda: Scopes(self.program(path)))

    def meaning(self, program: Program, mention: Mention) -> Meaning | None:
        return meaning_of(self.scopes(program.path), mention.words, mention.number, mention.line)

    def locate(self, name: str, beside: Path) -> Path | None:
        file_name = file_name_of(name)
        return self.files.find(beside.parent, file_name) or self.files.find(self._library, file_name)

    def named(self, name: str, asking: Program) -> Program | None:
        if name.upper() == asking.unit.name.upper():
            return asking
        with suppress(PdlError):
            return self.program(path) if (path := self.locate(name, asking.path)) else None
        return None

    def unit_named(self, name: str, asking: Program) -> Unit | None:
        return program.unit if (program := self.named(name, asking)) else None

    def owner_of(self, symbol: Symbol) -> Program | None:
        """The program that holds it. None if it is EXPORTED FROM one that is absent."""
        declaring = self.program(Path(symbol.place.source.name))
        if isinstance(symbol, Variable | RoutineSymbol) and symbol.owner:
            return self.named(symbol.owner, declaring)
        return declaring

    def original(self, symbol: Symbol) -> Symbol:
        """For what is EXPORTED FROM another program, that program's own declaration, if there is one."""
        if not (isinstance(symbol, Variable | RoutineSymbol) and symbol.exported and (owner := self.owner_of(symbol))):
            return symbol
        theirs = owner.unit.symbols.get(symbol.name.upper())
        return theirs if isinstance(theirs, type(symbol)) else symbol

    def body_of(self, routine: RoutineSymbol) -> RoutineSymbol:
        """Itself, unless it is only the header of a routine that another program has."""
        original = routine if routine.body is not None else self.original(routine)
        return original if isinstance(original, RoutineSymbol) else routine

    def only_read_by(self, call: Invocation, callee: RoutineSymbol) -> set[s.Expression]:
        """The variables among the arguments that the routine is known not to write."""
        routine = self.body_of(callee)
        pairs = zip(routine.parameters, call.arguments, strict=False) if routine.body is not None else ()
        read = (argument for parameter, argument in pairs if not (parameter.is_written or parameter.is_lent))
        return {argument.target for argument in read if isinstance(argument, PassedByReference)}

    def mentioning(self, text: str, folder: Path) -> Iterator[Program]:
        """The programs of a folder that hold this text in any letter case. The others are not analysed."""
        for path in self.programs_in(folder):
            with suppress(PdlError):
                if text.upper() in self.files.read(path)[0].text.upper():
                    self.checkpoint()
                    yield self.program(path)

    def may_be_called(self, program: Path) -> bool:
        """Whether a program beside it may run its main body as a routine."""

        def is_caller(path: Path) -> bool:
            with suppress(PdlError):
                return calls(self.files.read(path)[0], program.stem)
            return False

        others = (path for path in self.programs_in(program.parent) if path != program)
        return any(self.files.kept(("calls", path, program), partial(is_caller, path)) for path in others)

    def names_of_programs(self, beside: Path) -> list[str]:
        return [path.stem for folder in (beside.parent, self._library) for path in self.programs_in(folder)]

    def programs_in(self, folder: Path) -> list[Path]:
        return [path for path in self.files.listing(folder) if path.suffix.lower() == ".pdl"]

    def close(self, path: Path) -> None:
        self.files.set_buffer(path, None)
        self._reparsers.pop(path, None)

    def is_in_standard_library(self, path: Path) -> bool:
        return path.parent == self._library

    def beside(self, program: Path, suffix: str) -> Path | None:
        return self.files.find(program.parent, program.stem + suffix)

    def points(self, program: Path) -> PointsFile | PdlError:
        def load() -> PointsFile | PdlError:
            text, binary = self.beside(program, ".lsv"), self.beside(program, ".var")
            for path in filter(None, (text, binary)):
                self.files.depend_on(path)
            buffer = self.files.buffers.get(text) if text else None
            try:
                return PointsFile(program, buffer.text.encode(errors="replace") if buffer else None)
            except PdlError as error:
                return error

        return self.files.kept(("points", program), load)

    def cell(self, program: Path) -> Cell | PdlError:
        """The one in which `run` would start this program."""

        def load() -> Cell | PdlError:
            if (path := self.beside(program, ".toml")) is None:
                return Cell()
            self.files.depend_on(path)
            try:
                cell = load_cell(path)
                robots = cell.own_robots()
            except PdlError as error:
                if error.file:
                    self.files.depend_on(Path(error.file))
                return error
            for file in (file for robot in robots for file in robot.files):
                self.files.depend_on(file)
            return cell

        return self.files.kept(("cell", program), load)

    def _analyse(self, path: Path) -> Program:
        causes: dict[str, Diagnostic] = {}  # the first mistake of each import that has one

        def importer(name: str) -> Unit | None:
            if (other := self.locate(name, path)) is None:
                return None
            if other in self._importing:  # programs that import each other see the declarations
                return self._outline(other, {})
            if len(self._importing) > MAX_IMPORT_DEPTH:
                raise PdlError(f"imports nest deeper than the limit of {MAX_IMPORT_DEPTH}")
            library = self.program(other)
            if library.first_error:
                causes[name] = library.first_error
            return library.unit  # even so, since its names are still wanted

        source, buffer = self.files.read(path)
        reparser = self._reparsers[path]
        self._importing.append(path)
        try:
            analysis = analyse(source, importer, parse=reparser.parse)
        finally:
            self._importing.pop()
        for node in analysis.tree.declarations if causes else ():
            if isinstance(node, s.Import) and (cause := causes.get(node.program)):
                hint = cause.hint if cause.message.startswith("cannot import") else f"{cause.place}: {cause.message}"
                place = Place(source, *node.at)
                analysis.diagnostics.append(Diagnostic("error", f"cannot import {node.program}", place, hint))
        return Program(path, buffer, analysis, reparser.pieces)

    def _outline(self, path: Path, seen: dict[Path, Unit | None]) -> Unit | None:
        def importer(name: str) -> Unit | None:
            other = self.locate(name, path)
            return self._outline(other, seen) if other else None

        if path not in seen and len(seen) <= MAX_IMPORT_DEPTH:
            seen[path] = None
            source = copy(self.files.read(path)[0])  # or its names, imported back, would count as declared twice
            seen[path] = outline(source, importer, self._reparsers[path].parse)
        return seen.get(path)
