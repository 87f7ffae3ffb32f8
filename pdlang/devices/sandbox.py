"""The files that programs may open: those under one folder."""

import os
import re
import stat
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from pdlang.errors import PdlError, RunError
from pdlang.outputs import is_same_file, users_suffix
from pdlang.runtime.channels import END_OF_FILE, DeviceError
from pdlang.text import read_bytes, read_source

MOST_WRITTEN_BYTES = 2**30  # by all the programs of one controller
NEW_FILE_BYTES = 2**14  # what a new file or folder counts as, so that empty ones cannot fill a disk either

_OF_A_COMPUTER = """.py .pyc .pyw .pyd .pth .ipynb .sh .bash .zsh .bat .cmd .com .ps1 .vbs .js .exe .dll .so .dylib
    .lnk .desktop .command .mk .cmake""".split()
_RUN_BY_TOOLS = ("makefile", "gnumakefile", "cmakelists.txt")
# Windows drops a final dot or blank, reads a colon as a stream, and has devices for names like NUL.
_UNPORTABLE = re.compile(r'[\x00-\x1f<>:"|?*]|[. ]$|^(con|prn|aux|nul|com[0-9]|lpt[0-9])(\.|$)', re.IGNORECASE)
_FILES_HINT = "--files FOLDER names another folder"


class Sandbox:
    def __init__(
        self,
        folder: Callable[[], Path | None],
        protected: Callable[[], Iterable[Path]],
        before_opening: Callable[[Path], None],
    ) -> None:
        self._folder = folder
        self._protected = protected  # the programs and the cell in use, whatever their names
        self._before_opening = before_opening  # may refuse
        self._written_bytes = 0

    def charge(self, size: int) -> None:
        self._written_bytes += size
        if self._written_bytes > MOST_WRITTEN_BYTES:
            raise RunError(f"the programs have written {MOST_WRITTEN_BYTES >> 20} MiB to files, which is the limit")

    def open(self, name: str, mode: str, binary: bool) -> "DiskFile":
        """`name` is what follows the device, as in the 'data\\\\log.txt' of 'UD:data\\\\log.txt'."""
        try:
            path = self.locate(name, writes=mode != "r")
            self._before_opening(path)
            return DiskFile(self, path, mode, binary)
        except OSError as error:
            raise DeviceError(error.strerror or str(error)) from None

    def find(self, name: str) -> Path | None:
        """The file that `open` would read, if it may."""
        with suppress(PdlError, OSError):
            return self.locate(name, writes=False)
        return None

    def locate(self, name: str, writes: bool) -> Path:
        """Raises if a program may not open it."""
        folder = self._folder()
        if folder is None:
            raise RunError(
                f"cannot open {name}: this program has no folder", "--files FOLDER, or a host's `files`, gives it one"
            )
        path = root = Path(os.path.realpath(folder))
        parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".")]
        if not parts or any(part != ".." and _UNPORTABLE.search(part) for part in parts):
            raise RunError(f"'{name}' is not the name of a file")
        for part in parts:
            path = Path(os.path.realpath(_in_any_case(path, part)))
            if any(each.is_symlink() for each in (path, *path.parents)):  # realpath gives up at a loop
                raise DeviceError("its symbolic links form a loop")
            if not path.is_relative_to(root):
                raise RunError(f"{name} lies outside {folder}, where programs keep their files", _FILES_HINT)
        if any(part.startswith(".") and part != ".." for part in (*parts, *path.relative_to(root).parts)):
            raise RunError(f"{name} is hidden, so programs cannot open it", "choose a name that starts with no dot")
        if path.exists() and not path.is_file():
            raise DeviceError("it is not an ordinary file")
        if writes and (reason := self._objection_to_writing(path, [*path.relative_to(root).parts, *parts])):
            raise RunError(f"a program cannot write {name}: {reason}", "choose another name, such as a .txt")
        return path

    def _objection_to_writing(self, path: Path, parts: list[str]) -> str:
        """Folders count too: one called demo.lsv would keep the pendant from saving its points."""
        if any(users_suffix(Path(part)) for part in parts) or any(is_same_file(path, each) for each in self._in_use()):
            return "programs, taught points and cell files are protected"
        status = path.stat() if path.exists() else None
        # Some disks mark every file as executable, so a script is known by its first line.
        is_script = status and status.st_mode & stat.S_IXUSR and _starts_with(path, b"#!", b"\x7fELF")
        names = {path.name.lower(), parts[-1].lower()}
        if {Path(name).suffix for name in names} & {*_OF_A_COMPUTER} or names & {*_RUN_BY_TOOLS} or is_script:
            return "a computer would run it as code"
        return "it has a second name, by a hard link" if status and status.st_nlink > 1 else ""

    def _in_use(self) -> Iterator[Path]:
        """With the links beside them that give a program, its points or a cell another name."""
        yield from (files := list(self._protected()))
        for folder in {file.parent for file in files}:
            with suppress(OSError), os.scandir(folder) as entries:
                links = [Path(entry) for entry in entries if entry.is_symlink()]
                yield from (link for link in links if users_suffix(link))


def _in_any_case(folder: Path, name: str) -> Path:
    """A controller's names ignore letter case."""
    if os.path.lexists(folder / name) or not folder.is_dir():
        return folder / name
    return min((path for path in folder.iterdir() if path.name.lower() == name.lower()), default=folder / name)


def _starts_with(path: Path, *triggers: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(max(map(len, triggers))).startswith(triggers)


class DiskFile:
    """Reading starts at the beginning, and writing goes to the end. Nothing is held back in a buffer."""

    has_news = True
    is_congested = False

    def __init__(self, sandbox: Sandbox, path: Path, mode: str, binary: bool) -> None:
        self._sandbox = sandbox
        self._unread = bytearray()
        self._is_read = "r" in mode
        if mode in ("a", "rw") and not binary and path.exists() and _starts_with(path, BOM_UTF16_LE, BOM_UTF16_BE):
            raise DeviceError("it is UTF-16, and adding UTF-8 would spoil it", hint="save it as UTF-8")
        if mode == "r" or (mode == "rw" and path.exists()):
            try:
                self._unread += read_bytes(path) if binary else read_source(path).text.removesuffix("\x1a").encode()
            except PdlError as error:
                raise DeviceError(error.message.removeprefix("cannot read the file: "), hint=error.hint) from None
        if mode != "r":
            sandbox.charge(NEW_FILE_BYTES * sum(not each.exists() for each in (path, *path.parents)))
            path.parent.mkdir(parents=True, exist_ok=True)
        self._file = None if mode == "r" else path.open("wb" if mode == "w" else "ab")

    def read(self) -> bytes:
        if not self._unread:
            raise DeviceError("the file has ended", END_OF_FILE, "test EOF(lun) before the READ")
        data, self._unread = bytes(self._unread), bytearray()
        return data

    def write(self, data: bytes) -> None:
        assert self._file
        self._sandbox.charge(len(data))
        try:
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            raise DeviceError(error.strerror or str(error)) from None
        if self._is_read:
            self._unread += data

    def close(self) -> None:
        if self._file:
            with suppress(OSError):  # the WRITE that failed has said so
                self._file.close()
