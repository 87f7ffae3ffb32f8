"""Write a file so that it never replaces an input, and replaces an earlier output in one step."""

import errno
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self, TextIO

from pdlang.errors import PdlError, Place, Source, UsageError
from pdlang.text import is_stream

_USERS_FILE = re.compile(r"\.(pdl|cod|lsv|var|toml|urdf|hal)(\.bak|\.history)?$", re.IGNORECASE)
_OUTPUT_STARTS = (b"t_s,q1,", b'{"events": [', b"<!doctype html>")  # of a trace, a summary and a report
_OTHER_NAME = "choose another name for the output"


def users_suffix(path: Path) -> str:
    """The ending of a program, of points, of a cell or robot file, or of a backup of one. Others have none."""
    found = _USERS_FILE.search(path.name)
    return found[0].lower() if found else ""


def is_same_file(path: Path, other: Path) -> bool:
    """Also on a disk that ignores letter case, and for a file that is yet to be made."""
    with suppress(OSError):
        return path.samefile(other)
    return os.path.realpath(path).lower() == os.path.realpath(other).lower()


def holds_other_data(path: Path) -> bool:
    """Whether a file is neither empty nor an earlier output of a run."""
    with path.open("rb") as file:
        start = file.read(max(map(len, _OUTPUT_STARTS)))
    return bool(start) and not start.startswith(_OUTPUT_STARTS)


def open_output(path: str | Path, inputs: Iterable[str | Path] = (), suffix: str = "") -> "OutputFile":
    """Refuses the `inputs` under any name, and every kind of user's file but that with the `suffix`."""
    path = Path(path)
    place = Place(Source(str(path)))
    if "\0" in str(path):
        raise UsageError("the name of a file cannot hold a NUL character", place)
    for name in (path, Path(os.path.realpath(path))):
        if users_suffix(name) not in ("", suffix):
            raise PdlError(f"a run does not write {users_suffix(name)} files", place, _OTHER_NAME)
    with naming_failures(path):
        for other in map(Path, inputs):
            if path.is_file() and is_same_file(path, other):
                raise UsageError(f"this would replace {other}, which is being read", place, _OTHER_NAME)
        return OutputFile(path)


class OutputFile:
    """Text goes to a draft beside the file, which takes the file's place on `commit`.

    A pipe or a device cannot be replaced, so it is written directly.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_open = True
        self._file: TextIO | None = None  # a draft is made by the first write, so that a killed run leaves none
        self._draft: Path | None = None
        self._target = Path(os.path.realpath(path))  # a link stays a link
        if is_stream(path) or (path.exists() and not path.is_file()):
            self._file = _open_stream(path)
        elif path.exists() and not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        else:
            tempfile.TemporaryFile(dir=self._target.parent).close()  # fail now, and not after the work

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure:
            self.discard()
        else:
            self.commit()

    def write(self, text: str) -> None:
        if self.is_open:
            with self._discarding_on_failure():
                self._started().write(text)

    def commit(self) -> None:
        if not self.is_open:
            return
        with self._discarding_on_failure(), self._started() as file:
            file.flush()
            if self._draft:
                os.fsync(file.fileno())
                file.close()
                if self._target.exists():
                    shutil.copymode(self._target, self._draft)
                self._draft.replace(self._target)
        self.is_open = False

    def discard(self) -> None:
        """Leave the file as it was. Whatever is written after this is dropped."""
        if self.is_open and self._file:
            with suppress(OSError):
                self._file.close()
            if self._draft:
                self._draft.unlink(missing_ok=True)
        self.is_open = False

    def _started(self) -> TextIO:
        if self._file is None:
            draft = self._target.with_name(f"{self._target.name[:50]}.{os.urandom(4).hex()}.part")
            self._file, self._draft = draft.open("x", encoding="utf-8", newline="\n"), draft
        return self._file

    @contextmanager
    def _discarding_on_failure(self) -> Iterator[None]:
        try:
            with naming_failures(self.path):
                yield
        except BaseException:
            self.discard()
            raise


def write_atomically(path: Path, data: bytes, like: Path | None = None) -> None:
    """A crash or a full disk leaves the old file or the new one, never a part. It gets the permissions of `like`."""
    with tempfile.TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if like and like.exists():
            shutil.copymode(like, draft)
        draft.replace(path)


def _open_stream(path: Path) -> TextIO:
    """Opening /dev/stdout anew would empty a file that it is redirected to, and write over what others write."""
    descriptor = {"stdout": "1", "stderr": "2"}.get(path.name, path.name)
    if is_stream(path) and descriptor.isdecimal() and path.exists():
        return os.fdopen(os.dup(int(descriptor)), "w", encoding="utf-8", newline="\n")
    return path.open("w", encoding="utf-8", newline="\n")


@contextmanager
def naming_failures(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PdlError(f"cannot write {path}: {error.strerror}") from None
