"""Notice the programs whose files have been edited since they were loaded, and make way for their new text."""

from pathlib import Path

from pdlang.host.installation import Installation
from pdlang.language.symbols import Unit
from pdlang.text import read_source


def edited_programs(installation: Installation) -> dict[Unit, Path]:
    """Libraries count too."""
    return {
        unit: path
        for unit, path in _loaded_from_files(installation).items()
        if path.is_file() and read_source(path).text != unit.source.text
    }


def load_afresh(installation: Installation, program: Path) -> Unit:
    """Each library is read again when it is next needed. An active program, such as a plant, keeps its text."""
    workspace, interpreter = installation.workspace, installation.machine.interpreter
    checked_before = set(workspace.paths)
    unit = workspace.check_file(program)  # first, so that a mistake in it changes nothing
    if edited_programs(installation):
        for loaded in _loaded_from_files(installation):
            if not interpreter.task_named(loaded.name):
                interpreter.linker.unload(loaded)
    for fresh in {unit, *workspace.paths.keys() - checked_before}:
        interpreter.linker.forget_retyped(fresh)
    installation.loader.load(unit)
    return unit


def _loaded_from_files(installation: Installation) -> dict[Unit, Path]:
    paths, programs = installation.workspace.paths, installation.machine.interpreter.linker.programs
    return {program.unit: paths[program.unit] for program in programs.values() if program.unit in paths}
