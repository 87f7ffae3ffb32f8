"""Check programs without running them."""

from collections.abc import Iterable
from pathlib import Path

from pdlang.errors import Diagnostic, PdlError, Place, Source
from pdlang.host.cell import cell_beside, load_cell
from pdlang.host.library import Library
from pdlang.host.points import points_files, read_points
from pdlang.language.checker.units import check_syntax
from pdlang.text import read_source


def program_files(paths: Iterable[str | Path]) -> list[Path]:
    """The files named, and the .pdl files under the folders named."""
    found: list[Path] = []
    for path in map(Path, paths):
        inside = sorted(p for p in path.rglob("*") if p.suffix.lower() == ".pdl" and p.is_file())
        found += inside or [path]
    return list(dict.fromkeys(found))


def check(*paths: str | Path, syntax_only: bool = False) -> list[Diagnostic]:
    """Every error and warning in these files and folders, and in the points and cell files beside them."""
    found: list[Diagnostic] = []
    libraries: dict[Path, Library] = {}
    for path in program_files(paths):
        try:
            if path.is_dir():
                raise PdlError("this folder holds no .pdl file", Place(Source(str(path))))
            if syntax_only:
                check_syntax(read_source(path))
                continue
            found += libraries.setdefault(path.parent, Library()).check_file(path).warnings
            for points in points_files(path)[:1]:
                records = (record for record in read_points(points) if record.problem)
                found += [Diagnostic("warning", f"cannot read {r.name}: {r.problem}", r.place) for r in records]
            if cell := cell_beside(path):
                load_cell(cell)
        except PdlError as error:
            found += error.diagnostics
    return found
