"""Change some records of a .lsv file, and leave every other byte of it as it is."""

import codecs
import os
import re
import shutil
import tempfile
from bisect import bisect_left
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from pdlang.errors import PdlError, Place, Source
from pdlang.host.lsv import Record, read_lsv, record_text
from pdlang.host.points import points_files, read_points
from pdlang.text import decode, read_bytes

_NOTE = re.compile(r"^-- (\w+(?:\[\d+\])?) was taught with ([^\r\n]*)(?:\r\n?|\n|\Z)", re.MULTILINE)
_COMMENT = re.compile(r"""'[^'\r\n]*'|"[^"\r\n]*"|(--[^\r\n]*)""")
_FLAG = re.compile(r"(?<!\S)(?:PRIV|GLOB|XPORT|NOSAVE|CNST)(?!\S)", re.IGNORECASE)
_WORDS = {"POSITION": "POS", "JOINTPOS": "JNTP", "XTNDPOS": "XTND"}
_NOT_TAUGHT = " *****"


class Point(Struct, frozen=True):
    """A taught variable, or a taught element of an array."""

    name: str
    kind: str
    value: Any  # as nested lists
    frames: str = ""  # those in force when it was taught
    arm: int = 1
    index: int = 0  # from 1
    size: int = 0  # of the array

    @property
    def label(self) -> str:
        return f"{self.name}[{self.index}]" if self.index else self.name

    @property
    def key(self) -> str:
        return self.label.upper()


class PointsFile:
    """The points beside a program, as they were on disk when this was made."""

    def __init__(self, program: Path) -> None:
        found = points_files(program)
        is_text = bool(found) and found[0].suffix.lower() == ".lsv"
        self.path = found[0] if is_text else program.with_suffix(".lsv")
        self._binary = found[0] if found and not is_text else None
        self._seen = {path: _bytes_of(path) for path in (self.path, self._binary) if path}
        self.records = read_points(found[0]) if found else []
        self.record_of = {record.name.upper(): record for record in self.records}
        match = decode(self.path, self._seen[self.path] or b"")
        self._text, self._encoding = str(match), match.encoding + "_sig" * (match.bom and match.encoding == "utf_8")
        if (self._seen[self.path] or b"").startswith(codecs.BOM_UTF16_BE):
            self._encoding = "utf_16_be"
        self._frames = {note[1].upper(): note[2] for note in _NOTE.finditer(self._text)}

    def version_of(self, point: Point) -> Point:
        """The point as this file has it, even in an array of another length. It may have no value."""
        record, value = self.record_of.get(point.name.upper()), None
        if record and not record.problem and (record.kind, record.is_array) == (point.kind, bool(point.size)):
            value = next(iter(record.value[point.index - 1 : point.index]), None) if point.size else record.value
        return replace(point, value=value, frames=self._frames.get(point.key, "") if value else "")

    def holds(self, point: Point) -> bool:
        """Whether saving the point would change nothing."""
        if self.version_of(point) != point:
            return False
        return not (point.value and point.size) or len(self.record_of[point.name.upper()].value) == point.size

    def start_from(self, other: "PointsFile") -> bool:
        """Make this new file a copy of another's text, if that has any."""
        if "\0" not in other._text:
            self._text, self._encoding = other._text, other._encoding
        return bool(self._text)

    def save(self, points: list[Point]) -> Path | None:
        """Returns the backup, if there was a file. On an error the disk is as before."""
        place = Place(Source(str(self.path)))
        if changed := next((path for path, data in self._seen.items() if _bytes_of(path) != data), None):
            hint = ":reload reads it again and keeps your unsaved points; then :save"
            raise PdlError(f"{changed.name} has changed on disk since it was read, so nothing is saved", place, hint)
        if "\0" in self._text:
            message = "the file holds NUL bytes, so its encoding is in doubt and nothing is saved"
            raise PdlError(message, place, "save it as UTF-8 in an editor, and :reload")
        mark = "\ufeff" * (self._encoding == "utf_16_be")
        data = (mark + self._with(self._carried_over() + points)).encode(self._encoding)
        earlier = self._seen[self.path]
        backup = None if earlier is None else self.path.with_name(self.path.name + ".bak")
        try:
            if backup and earlier is not None:
                if not os.access(self.path, os.W_OK):
                    raise PdlError("the file is read-only, so nothing is saved", place, ":save NAME writes a copy")
                write_atomically(backup, earlier, like=self.path)
            write_atomically(self.path.resolve(), data, like=self.path)
        except OSError as error:
            raise PdlError(
                f"cannot save: {error.strerror}", place, ":save FOLDER/NAME writes a copy elsewhere"
            ) from None
        return backup

    def _carried_over(self) -> list[Point]:
        """The new .lsv will hide the .var, so it must hold all of that."""
        if self._binary is None:
            return []
        if lost := next((record for record in self.records if record.problem), None):
            message = f"{self.path.name} would hide this file, and {lost.name} cannot be carried over: {lost.problem}"
            hint = f"have the controller translate it to {self.path.name}, and :reload; or :save NAME writes a copy"
            raise PdlError(message, lost.place, hint)
        return [Point(record.name, record.kind, record.value) for record in self.records]

    def _with(self, points: list[Point]) -> str:
        changed: dict[str, dict[int, Point]] = {}
        for point in points:
            changed.setdefault(point.name.upper(), {})[point.index] = point
        names, labels = set(changed), {point.key for point in points}
        text = _NOTE.sub(lambda note: "" if note[1].upper() in labels else note[0], self._text)
        ending = next(iter(re.findall(r"\r\n?|\n", text)), "\n")
        # The reader counts each CR LF as one character.
        pairs = [found.start() - number for number, found in enumerate(re.finditer("\r\n", text))]
        parts, done = [], 0
        records = read_lsv(Source(str(self.path), text))
        for record in records:
            if record.name.upper() not in names or record.extent == (0, 0):
                continue
            start, end = (offset + bisect_left(pairs, offset) for offset in record.extent)
            new = self._replacing(record, text[start:end], changed.pop(record.name.upper(), {}))
            apart = "\n" * bool(text[start - 1 : start].strip("\r\n"))
            parts += [text[done:start], (apart + new).replace("\n", ending)]
            done = end
        head = "".join([*parts, text[done:]])
        body = head.rstrip("\x1a")  # which ends a file for DOS
        added = "".join(_notes(group) + _record(group, None) + "\n" for group in changed.values())
        if added and body and not body.endswith(("\r", "\n")):
            added = "\n" + added
        return self._verified(body + added.replace("\n", ending) + head[len(body) :], records, names)

    def _replacing(self, record: Record, old: str, group: dict[int, Point]) -> str:
        """What cannot be understood, or stands there twice, is kept as a comment."""
        first = next(iter(group.values()), None)
        size = len(record.value) if record.is_array else 0
        if first is None or record.problem or (record.kind, size) != (first.kind, first.size):
            kept = "".join(f"-- replaced: {line}\n" for line in old.splitlines())
            return kept + (_notes(group) + _record(group, None) if group else "")
        comments = "".join(f"{comment}\n" for comment in _COMMENT.findall(old) if comment)
        flags = " ".join(_FLAG.findall(_COMMENT.sub("", old).removeprefix(record.name)))
        head, values = _record(group, record).split("\n", 1)
        return f"{comments}{_notes(group)}{head.removesuffix('Priv')}{flags or 'Priv'}\n{values}"

    def _verified(self, text: str, earlier: list[Record], names: set[str]) -> str:
        """Read the new text back, rather than risk a point that was not meant to change."""
        before, after = ({r.name.upper(): r for r in records} for records in (earlier, read_lsv(Source("", text))))
        wrong = [name for name in before.keys() - names if name not in after or after[name][2:6] != before[name][2:6]]
        wrong += [name for name in names if name not in after or after[name].problem]
        if wrong:
            message = f"{wrong[0].lower()} would not read back as it should, so nothing is saved"
            raise PdlError(message, Place(Source(str(self.path))), ":save NAME writes a copy")
        return text


def _notes(group: dict[int, Point]) -> str:
    return "".join(f"-- {point.label} was taught with {point.frames}\n" for point in group.values() if point.frames)


def _record(group: dict[int, Point], earlier: Record | None) -> str:
    first = next(iter(group.values()))
    if not first.size:
        blank = f"{first.name} {_WORDS[first.kind]} Priv\n{_NOT_TAUGHT}"
        return record_text(first.name, first.kind, first.value, first.arm) if first.value else blank
    values = list(earlier.value) if earlier else [None] * first.size
    for index, point in group.items():
        values[index - 1] = point.value
    elements = (record_text("", first.kind, value).split("\n", 1)[1] if value else _NOT_TAUGHT for value in values)
    return "\n".join([f"{first.name} A{_WORDS[first.kind]}[{first.size}] Priv", *elements])


def _bytes_of(path: Path) -> bytes | None:
    return read_bytes(path) if path.exists() else None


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
