"""Read the files that users bring."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from pdlang.errors import PdlError, Place, Source, did_you_mean
from pdlang.toml_keys import KeyPath, key_offsets

MAX_FILE_BYTES = 64 * 2**20
MAX_TOML_BYTES = 2**20

_ENCODINGS = ["utf-8", "windows-1252", "iso-8859-1"]  # the last has a character for every byte
_STEP_OF_A_PATH = re.compile(r"\.(\w+)|\[(\d+)\]|\[\.\.\.\]")  # as msgspec writes it: $.axes[2].speed

Table = TypeVar("Table")


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    whole_file = Place(Source(str(path)))
    if "\0" in str(path):
        raise PdlError("the name of a file cannot hold a NUL character", whole_file)
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except FileNotFoundError as error:
        hint = did_you_mean(path.name, [other.name for other in path.parent.glob("*") if other != path])
        raise PdlError(f"cannot read the file: {error.strerror}", whole_file, hint) from None
    except OSError as error:
        raise PdlError(f"cannot read the file: {error.strerror}", whole_file) from None
    if len(data) > limit:
        raise PdlError(f"the file is over the limit of {limit >> 20} MiB", whole_file, "split it")
    return data


def read_source(path: Path, named_by: Source | None = None) -> Source:
    """`named_by` is the file that leads to this one, if the user did not name it.

    A downloaded file may name any other, or be a link to one. So a file outside its folder is private.
    """
    folder = (named_by and named_by.folder) or Path(os.path.realpath(path.parent))
    is_private = _is_private(path, folder, named_by)
    try:
        source = Source(str(path), decode_text(read_bytes(path)).text)
    except PdlError as error:
        error.hint = "" if is_private else error.hint  # it would name the neighbours
        raise
    source.folder, source.is_private = folder, is_private
    return source


def is_private_link(path: Path) -> bool:
    """What `read_source` finds for a file that the user named."""
    return _is_private(path, Path(os.path.realpath(path.parent)), None)


def _is_private(path: Path, folder: Path, named_by: Source | None) -> bool:
    if "\0" in str(path) or not (named_by or (os.path.islink(path) and not is_stream(path))):  # noqa: PTH114
        return False
    real = Path(os.path.realpath(path))
    return not real.is_relative_to(folder) or any(part.startswith(".") for part in real.relative_to(folder).parts)


def is_stream(path: Path) -> bool:
    """Whether it is a name such as /dev/stdout or /dev/fd/3, for something that is open already."""
    return os.path.realpath(path.parent) in ("/dev", "/dev/fd", f"/proc/{os.getpid()}/fd")


class Decoded(NamedTuple):
    """A file's text, with what it takes to write it back as it was."""

    text: str
    encoding: str
    has_byte_order_mark: bool

    def encode(self, text: str) -> bytes:
        return ("\ufeff" + text if self.has_byte_order_mark else text).encode(self.encoding)


def decode_text(data: bytes) -> Decoded:
    if data.isascii():  # as most files are, and the library is slow to import
        return Decoded(data.decode(), "utf-8", has_byte_order_mark=False)
    from bs4 import UnicodeDammit

    reading = UnicodeDammit(data, user_encodings=_ENCODINGS)
    encoding = str(reading.original_encoding)
    return Decoded(str(reading.unicode_markup), encoding, reading.detector.sniffed_encoding == encoding)


def find_file(folder: Path, name: str) -> Path | None:
    """The file called `name` in any letter case, as on a controller."""
    matches = sorted(path for path in folder.glob("*") if path.name.lower() == name.lower() and path.is_file())
    return folder / name if folder / name in matches else next(iter(matches), None)


def decode_toml(source: Source, layout: type[Table]) -> Table:
    """A TOML file as a msgspec `layout`. A mistake is reported at its line."""
    if len(source.text) > MAX_TOML_BYTES:
        raise PdlError(f"the file is over the limit of {MAX_TOML_BYTES >> 20} MiB for TOML", Place(source))
    key_offsets(source)  # refuses what would overwhelm the parser
    try:
        document = tomllib.loads(source.text)
    except tomllib.TOMLDecodeError as error:
        where = re.search(r"line (\d+), column (\d+)", str(error))
        place = Place(source, int(where[1]), int(where[2])) if where else source.place_at(len(source.text.rstrip()))
        hint = "write a path with /, or in single quotes" if "Unescaped '\\'" in str(error) else ""
        raise PdlError(f"this is not valid TOML: {error}", place, hint) from None
    return convert_document(document, layout, source)


def convert_document(document: dict[str, Any], layout: type[Table], source: Source) -> Table:
    """The tables of a TOML file, or the like from Python, as a msgspec `layout`."""
    try:
        return msgspec.convert(document, layout)
    except msgspec.ValidationError as error:
        message = str(error).replace("Object contains unknown field", "unknown key")
        message = message.replace("Object missing required field", "missing key").replace("`$.", "`")
        path = _path_of_mistake(document, layout, str(error))
        raise PdlError(message, place_of_key(source, *path), _hint(message, path, layout)) from None


def _hint(message: str, path: KeyPath, layout: type) -> str:
    """For the two mistakes that TOML itself invites."""
    if message.startswith("Expected `array`, got `object`") and len(path) == 1:
        return f"there may be several, so write [[{path[0]}]] with double brackets"
    top_keys = [field.encode_name for field in msgspec.structs.fields(layout)]
    if message.startswith("unknown key") and len(path) > 1 and path[-1] in top_keys:
        return f"a key belongs to the table above it: move `{path[-1]}` above the first table"
    return ""


def _path_of_mistake(document: dict[str, Any], layout: type, complaint: str) -> KeyPath:
    path: list[str | int] = []
    value: Any = document
    for step in _STEP_OF_A_PATH.finditer(complaint.partition(" - at `$")[2]):
        key = int(step[2]) if step[2] else step[1] or _faulty_entry(value, document, layout, complaint)
        path.append(key)
        value = value[key]
    return (*path, *re.findall(r"unknown field `(.*?)`", complaint))


def _faulty_entry(table: dict[str, Any], document: dict[str, Any], layout: type, complaint: str) -> str:
    """msgspec does not say which entry of a mapping is wrong, so leave each in turn alone in the `table`."""
    for key, value in list(table.items()):
        table.clear()
        table[key] = value
        try:
            msgspec.convert(document, layout)
        except msgspec.ValidationError as error:
            if str(error) == complaint:
                break
    return key


class TomlTable(Source):
    """A TOML file as seen from one of its tables, in which `place_of_key` then looks."""

    def __init__(self, source: Source, *keys: str) -> None:
        super().__init__(source.name, source.text)
        self.folder, self.is_private = source.folder, source.is_private
        self.keys = keys


def place_of_key(source: Source, *keys: str | int) -> Place:
    """Where a TOML file gives a key, as in `"axes", 2, "speed"`. Tables on the way may be left out.

    Of several matches the outermost counts. A key that is not given is placed at its table.
    """
    wanted = (*source.keys, *keys) if isinstance(source, TomlTable) else keys
    offsets = key_offsets(source) if len(source.text) <= MAX_TOML_BYTES else {}
    while wanted:
        if matches := [path for path in offsets if path[-1] == wanted[-1] and _passes_through(path, wanted)]:
            return source.place_at(offsets[min(matches, key=len)])
        wanted = wanted[:-1]
    return Place(source)


def _passes_through(path: KeyPath, keys: KeyPath) -> bool:
    remaining = iter(path)
    return all(key in remaining for key in keys)
