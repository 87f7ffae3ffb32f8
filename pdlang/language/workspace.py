"""The programs that a controller can see. Finds them by name, and checks each once."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.resources import files
from pathlib import Path

from pdlang.errors import PdlError, Source
from pdlang.language.analysis import Parser, analyse, outline
from pdlang.language.limits import MAX_IMPORT_DEPTH
from pdlang.language.symbols import Unit
from pdlang.language.syntax.tree import parse_program
from pdlang.text import find_file, read_source


def standard_library() -> Path:
    return Path(str(files("pdlang.stdlib")))


def file_name_of(program: str) -> str:
    """The name of a program may have a controller's path and ending, as in 'UD:\\\\lib\\\\tools.cod'."""
    return program.replace("\\", "/").replace(":", "/").rpartition("/")[2].partition(".")[0] + ".pdl"


def program_files(paths: Iterable[str | Path], skip_hidden: bool = False) -> list[Path]:
    """The files named, and the .pdl files under the folders named."""
    found: list[Path] = []
    for path in map(Path, paths):
        inside = sorted(p for p in path.rglob("*") if p.suffix.lower() == ".pdl" and p.is_file())
        if skip_hidden:
            inside = [p for p in inside if not any(part.startswith(".") for part in p.relative_to(path).parts)]
        found += inside or [path]
    return list(dict.fromkeys(found))


class Workspace:
    """Looks beside the program that asks, then beside those that it was given, and then in the standard library."""

    def __init__(self, folders: Iterable[Path] = (), stub_missing: bool = False, parse: Parser = parse_program) -> None:
        self._parse = parse
        self.folders = list(folders)
        self.paths: dict[Unit, Path] = {}
        self._stub_missing = stub_missing
        self._given: dict[str, Unit] = {}  # by name in capitals
        self._by_path: dict[Path, Unit | PdlError | None] = {}  # None while it is being checked
        self._found: dict[tuple[str, Path | None], Unit] = {}  # by name, and the program that asked
        self._outlines: dict[Path, Unit | None] = {}
        self._import_depth = 0

    @property
    def sources(self) -> list[Source]:
        """Of the programs that have been checked."""
        return [unit.source for unit in dict.fromkeys([*self._given.values(), *self.paths])]

    def check_file(self, path: Path) -> Unit:
        """A program that the user names. It is checked again if a file has changed since."""
        self._found.clear()
        if path.parent not in self.folders:
            self.folders.append(path.parent)
        if any(not isinstance(unit, Unit) or _has_changed(key, unit) for key, unit in self._by_path.items()):
            self._by_path, self._outlines = {}, {}
            self._given = {name: unit for name, unit in self._given.items() if unit not in self.paths}
        unit = self.read(path)
        self._given[unit.name.upper()] = unit
        return unit

    def check_source(self, source: Source) -> Unit:
        unit = analyse(source, self.find, self._stub_missing, self._parse).runnable()
        self._given[unit.name.upper()] = unit
        return unit

    def read(self, path: Path) -> Unit:
        """The checked program in a file.

        Unlike `check_file`, it does not add the program or its folder to the search.
        """
        key = path.resolve()
        if key not in self._by_path:
            with self._one_import_deeper():
                self._by_path[key] = None
                try:
                    unit = analyse(
                        read_source(path), partial(self.find, beside=path), self._stub_missing, self._parse
                    ).runnable()
                    self._by_path[key], self.paths[unit] = unit, path
                except PdlError as error:
                    self._by_path[key] = error
        found = self._by_path[key] or self.outline(path)  # programs that import each other see the declarations
        if isinstance(found, Unit):
            return found
        raise found or PdlError(f"cannot read the declarations of {path.name}")

    def outline(self, path: Path) -> Unit | None:
        """What a program declares, whatever mistakes it has. Nothing if it is no program at all."""
        key = path.resolve()
        if key not in self._outlines:
            self._outlines[key] = self._outline(path, {})
        return self._outlines[key]

    def locate(self, name: str, beside: Path | None = None) -> Path | None:
        folders = (*([beside.parent] if beside else []), *self.folders, standard_library())
        return next(filter(None, (find_file(folder, file_name_of(name)) for folder in dict.fromkeys(folders))), None)

    def find(self, name: str, beside: Path | None = None) -> Unit | None:
        if name.upper() in self._given:
            return self._given[name.upper()]
        key = name.upper(), beside
        if key not in self._found and (path := self.locate(name, beside)):
            unit = self.read(path)
            if unit not in self.paths:  # only its declarations, while it is itself being checked
                return unit
            self._found[key] = unit
        return self._found.get(key)

    def _outline(self, path: Path, seen: dict[Path, Unit | None]) -> Unit | None:
        def importer(name: str) -> Unit | None:
            other = self.locate(name, path)
            return self._outline(other, seen) if other else None

        key = path.resolve()
        if key not in seen:
            seen[key] = None
            try:
                with self._one_import_deeper():
                    seen[key] = outline(read_source(path), importer)
            except PdlError:
                return None
        return seen[key]

    @contextmanager
    def _one_import_deeper(self) -> Iterator[None]:
        if self._import_depth > MAX_IMPORT_DEPTH:
            raise PdlError(f"imports nest deeper than the limit of {MAX_IMPORT_DEPTH}")
        self._import_depth += 1
        try:
            yield
        finally:
            self._import_depth -= 1


def _has_changed(path: Path, unit: Unit) -> bool:
    return path.is_file() and read_source(path).text != unit.source.text
