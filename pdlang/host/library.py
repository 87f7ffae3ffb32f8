"""Find programs by name, and check each once."""

from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path

from pdlang.errors import PdlError, Source
from pdlang.language.checker.units import check_program
from pdlang.language.symbols import Unit
from pdlang.text import find_file, read_source


class Library:
    """Looks in the folders of the programs that it has been given, and then in the standard library."""

    def __init__(self, folders: Iterable[Path] = ()) -> None:
        self.folders = list(folders)
        self.paths: dict[Unit, Path] = {}
        self._by_path: dict[Path, Unit | None] = {}  # None while it is being checked
        self._by_name: dict[str, Unit] = {}

    def check_file(self, path: Path) -> Unit:
        if path.parent not in self.folders:
            self.folders.append(path.parent)
        key = path.resolve()
        if key not in self._by_path:
            self._by_path[key] = None
            try:
                self.paths[unit := self.check_source(read_source(path))] = path
            except PdlError:
                del self._by_path[key]
                raise
            self._by_path[key] = unit
        found = self._by_path[key]
        if found is None:
            raise PdlError(f"{path.name} imports itself, by way of the programs that it imports")
        return found

    def check_source(self, source: Source) -> Unit:
        unit = check_program(source, self.find)
        self._by_name[unit.name.upper()] = unit
        return unit

    def locate(self, name: str) -> Path | None:
        """`name` may have a controller's path and ending, as in 'UD:\\\\lib\\\\tools.cod'."""
        stem = name.replace("\\", "/").replace(":", "/").rpartition("/")[2].partition(".")[0]
        folders = (*self.folders, Path(str(files("pdlang.stdlib"))))
        return next(filter(None, (find_file(folder, f"{stem}.pdl") for folder in folders)), None)

    def find(self, name: str) -> Unit | None:
        if name.upper() in self._by_name:
            return self._by_name[name.upper()]
        path = self.locate(name)
        return self.check_file(path) if path else None
