"""Check programs without running them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

from pdlang.cell.cell_file import cell_beside, load_cell
from pdlang.cell.plants import plants_in
from pdlang.cell.points_file import PointsFile
from pdlang.errors import Diagnostic, PdlError, Place, Source, UsageError
from pdlang.language.analysis import check_syntax
from pdlang.language.builtins import Builtin
from pdlang.language.checker.ignored_settings import ignored_settings
from pdlang.language.checker.layout import unportable_layout
from pdlang.language.checker.sharing import compare_shared
from pdlang.language.checker.unconfirmed import unconfirmed_forms
from pdlang.language.checker.unsupported import unsupported_uses
from pdlang.language.checker.walking import nodes_of
from pdlang.language.neighbours import may_be_called
from pdlang.language.symbols import Invocation, Unit
from pdlang.language.syntax import nodes as s
from pdlang.language.workspace import Workspace, program_files
from pdlang.runtime.foresight import foreseen_failures
from pdlang.text import read_source


def check(*paths: str | Path, syntax_only: bool = False, portable: bool = False) -> list[Diagnostic]:
    """Every error and warning in these files and folders, and in the points and cell files beside them.

    With `portable`, what only pdlang accepts is an error too, except in plant programs: no real controller gets those.
    """
    if syntax_only and portable:
        raise UsageError("--portable needs the full check, so it cannot go with --syntax")
    found: list[Diagnostic] = []
    workspace = Workspace()  # it is given no program, so each sees only its own folder and the standard library
    plants = cache(plants_in)
    for path in program_files(paths):
        with _collecting(found):
            if path.is_dir():
                raise PdlError("this folder holds no .pdl file", Place(Source(str(path))))
            if syntax_only:
                check_syntax(read_source(path))
                continue
            found += _check_program(workspace, path, portable and path.name.lower() not in plants(path.parent))
        with _collecting(found):
            if not syntax_only:
                found += PointsFile(path).warnings
        with _collecting(found):
            if not syntax_only and (cell_path := cell_beside(path)):
                cell = load_cell(cell_path)
                cell.layout(cell.own_robots())
    return found


@contextmanager
def _collecting(found: list[Diagnostic]) -> Iterator[None]:
    try:
        yield
    except PdlError as error:
        found += error.diagnostics


def _check_program(workspace: Workspace, path: Path, portable: bool) -> list[Diagnostic]:
    @cache
    def owner_named(name: str) -> Unit | None:
        other = workspace.locate(name, path)
        return workspace.outline(other) if other else None

    unit = workspace.read(path)
    is_called, locate = partial(may_be_called, path), partial(workspace.locate, beside=path)
    found = [*unit.warnings, *further_checks(unit, is_called, locate, owner_named, portable)]
    if portable:
        found += [*unit.unportable, *unportable_layout(unit.source), *unconfirmed_forms(unit)]
    return sorted(found, key=lambda each: each.place[1:] if each.place else ())


def further_checks(
    unit: Unit,
    is_called: Callable[[], bool],
    locate: Callable[[str], Path | None],
    owner_named: Callable[[str], Unit | None],
    portable: bool = False,
    checkpoint: Callable[[], None] = lambda: None,
) -> Iterator[Diagnostic]:
    """For a program whose names and types are right. `checkpoint` is called often, and may raise to end them."""
    yield from foreseen_failures(unit, is_called, checkpoint)
    yield from ignored_settings(unit, is_called)
    checkpoint()
    yield from unsupported_uses(unit)
    checkpoint()
    yield from _missing_programs(unit, locate)
    yield from compare_shared(unit, owner_named, portable)


def _missing_programs(unit: Unit, locate: Callable[[str], Path | None]) -> Iterator[Diagnostic]:
    """Warnings only, because `run` may be given such a program from another folder."""
    first: dict[str, Diagnostic] = {}
    for node in nodes_of(unit):
        match node:
            case Invocation(callee=Builtin(name="ACTIVATE" | "CALL" | "CALLS"), arguments=[s.Literal(value=name)]):
                message, hint = f"cannot find the program {name}", f"put {name}.pdl beside this one"
                first.setdefault(name.upper(), Diagnostic("warning", message, Place(unit.source, *node.at), hint))
    return (each for name, each in first.items() if name != unit.name.upper() and not locate(name))
