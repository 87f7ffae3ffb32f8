"""The files of a run: those that its programs open, and the outputs that must replace none of its inputs."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from pdlang.devices.keyboard import Keyboard
from pdlang.errors import PdlError, RunError, UsageError
from pdlang.language.device_names import DISKS, device_and_path
from pdlang.language.neighbours import computes_a_file_name, programs_in, strings_in
from pdlang.language.workspace import Workspace
from pdlang.outputs import OutputFile, holds_other_data, is_same_file, open_output, users_suffix
from pdlang.runtime.channels import ByteChannel

if TYPE_CHECKING:
    from pdlang.devices.sandbox import Sandbox


class RunFiles:
    """`cell_files` gives the cell file, and the robot and damping files in use."""

    def __init__(
        self, folder: Path | None, workspace: Workspace, cell_files: Callable[[], Iterable[Path]], keyboard: Keyboard
    ) -> None:
        if folder and not folder.is_dir():
            raise UsageError(f"--files: there is no folder {folder}")
        self._folder = folder
        self._workspace, self._cell_files, self._keyboard = workspace, cell_files, keyboard
        self._outputs: list[OutputFile] = []
        self._opened: set[Path] = set()  # by programs

    def default_to_folder_of(self, program: Path) -> None:
        """Unless the user has named one, the programs' files are beside the first program."""
        self._folder = self._folder or program.absolute().parent

    def open(self, path: str, mode: str, binary: bool) -> ByteChannel:
        return self._sandbox.open(path, mode, binary)

    def locate(self, path: str, mode: str) -> Path:
        """The file that `open` would open."""
        return self._sandbox.locate(path, writes=mode != "r")

    def open_output(self, path: Path) -> OutputFile:
        """If this one is refused the run does not start, so the others are given up too."""
        self._outputs = [output for output in self._outputs if output.is_open]
        try:
            new = open_output(path, self._inputs(path))
            others, self._outputs = self._outputs, [*self._outputs, new]
            if any(is_same_file(path, other.path) for other in others):
                raise UsageError(f"{path}: the trace, the summary and the report each need a file of their own")
            if self._keyboard.reads_file(path):
                raise UsageError(f"{path} is the standard input of this run, so it cannot be an output too")
        except PdlError:
            for output in self._outputs:
                output.discard()
            raise
        return new

    @cached_property
    def _sandbox(self) -> "Sandbox":
        from pdlang.devices.sandbox import Sandbox  # a run that opens no file starts sooner without

        return Sandbox(lambda: self._folder, self._files_in_use, self._before_opening)

    def _before_opening(self, path: Path) -> None:
        for output in self._outputs:
            if output.is_open and is_same_file(path, output.path):
                output.discard()
                raise RunError(f"{output.path} is an output of this run too", "choose another name for the output")
        self._opened.add(path)

    def _files_in_use(self) -> Iterator[Path]:
        yield from self._workspace.paths.values()
        yield from self._cell_files()

    def _inputs(self, output: Path) -> Iterator[Path]:
        """What the run has read or may yet read, as far as the `output` could be one of them."""
        yield from (files := list(self._files_in_use()))
        for folder in {file.parent for file in files}:
            with suppress(OSError):
                yield from filter(users_suffix, folder.iterdir())  # points, their backups, programs loaded later
        yield from self._opened
        if os.path.isfile(output):  # noqa: PTH113 - Path raises for a name that is too long
            yield from self._data_files(output)

    def _data_files(self, output: Path) -> Iterator[Path]:
        """Those that a string names in a program. The run may end before it opens them.

        Raises if the output holds data that a program may open by a name that it computes.
        """
        sources = self._workspace.sources
        if self._folder and output.resolve().is_relative_to(self._folder.resolve()) and holds_other_data(output):
            sources += (source for folder in self._workspace.folders for source in programs_in(folder))
            if any(map(computes_a_file_name, sources)):
                message = f"{output} is no earlier output, and a program here may open it by a name that it computes"
                raise UsageError(message, hint="choose another name for the output, or delete the file")
        for device, name in map(device_and_path, set().union(*map(strings_in, sources))):
            if device in DISKS and (path := self._sandbox.find(name)):
                yield path
