"""Read the files that users bring."""

import re
from pathlib import Path
from typing import TypeVar

import charset_normalizer
import msgspec

from pdlang.errors import PdlError, Place, Source, did_you_mean

MAX_FILE_BYTES = 64 * 2**20

_ENCODINGS = ("utf_8", "utf_16", "cp1252", "latin_1")

Table = TypeVar("Table")


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    whole_file = Place(Source(str(path)))
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        neighbours = [other.name for other in path.parent.glob("*")]
        hint = "" if path.exists() else did_you_mean(path.name, neighbours)
        raise PdlError(f"cannot read the file: {error.strerror}", whole_file, hint) from None
    if len(data) > limit:
        raise PdlError(f"the file is over the limit of {limit >> 20} MiB", whole_file, "split it")
    return data


def read_source(path: Path) -> Source:
    return Source(str(path), str(decode(path, read_bytes(path))))


def decode(path: Path, data: bytes) -> charset_normalizer.CharsetMatch:
    """Its `str` is the text, and its `encoding` lets the file be written back as it was."""
    readings = charset_normalizer.from_bytes(data, cp_isolation=list(_ENCODINGS), threshold=100.0)
    # By our order: valid UTF-8 is UTF-8, however unlike prose a table of numbers looks to the library.
    text = min(readings, key=lambda reading: min(map(_ENCODINGS.index, reading.could_be_from_charset)), default=None)
    if text is None:
        raise PdlError("this is not a text file", Place(Source(str(path))), "save it as UTF-8")
    return text


def find_file(folder: Path, name: str) -> Path | None:
    """The file called `name` in any letter case, as on a controller."""
    matches = sorted(path for path in folder.glob("*") if path.name.lower() == name.lower() and path.is_file())
    return folder / name if folder / name in matches else next(iter(matches), None)


def decode_toml(source: Source, layout: type[Table]) -> Table:
    """A TOML file as a msgspec `layout`. A mistake is reported at its line."""
    try:
        return msgspec.toml.decode(source.text, type=layout)
    except msgspec.ValidationError as error:
        message = str(error).replace("Object contains unknown field", "unknown key")
        message = message.replace("Object missing required field", "missing key").replace("`$.", "`")
        keys = re.findall(r"unknown key `(.*?)`", message) or re.findall(r"at `.*?(\w+)[\[\]\d.]*`", message)
        raise PdlError(message, place_of_key(source, keys[0]) if keys else Place(source)) from None
    except msgspec.DecodeError as error:
        where = re.search(r"line (\d+), column (\d+)", str(error))
        place = Place(source, int(where[1]), int(where[2])) if where else Place(source)
        raise PdlError(f"this is not valid TOML: {error}", place) from None


def place_of_key(source: Source, key: str) -> Place:
    """Where a TOML file first gives `key`."""
    pattern = re.compile(rf"""(?<!\w){re.escape(key)}["']?\s*[=\].]""")
    for number, line in enumerate(source.lines, 1):
        if found := pattern.search(line.partition("#")[0]):
            return Place(source, number, found.start() + 1)
    return Place(source)
