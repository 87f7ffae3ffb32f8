"""Put frames into a cell file. Its comments, layout, encoding and line ends stay."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import tomlkit

from pdlang.cell.cell_file import CellTable
from pdlang.errors import PdlError, Place, Source
from pdlang.outputs import naming_failures, write_atomically
from pdlang.text import decode_text, decode_toml, place_of_key, read_bytes, read_source

_NEW_FILE = b"format = 1\n"


def write_frames(path: Path, frames: Mapping[tuple[int, str], Sequence[float]]) -> Path | None:
    """`frames` is by arm and name, such as (1, "TOOL"). The file need not exist. Returns its backup, if it did."""
    old = read_bytes(path) if path.exists() else None
    if old is not None:
        _check_editable(path, frames)
    decoded = decode_text(old or _NEW_FILE)
    if decoded.encode(decoded.text) != (old or _NEW_FILE):
        message = "the file holds broken characters, so its encoding is in doubt and nothing is saved"
        raise PdlError(message, Place(Source(str(path))), "save it as UTF-8 in an editor")
    text = Source(str(path), decoded.text).text  # with plain line ends
    for (arm, name), numbers in frames.items():
        text = _with_frame(text, arm, name.lower(), [int(each) if each == int(each) else each for each in numbers])
    decode_toml(Source(str(path), text), CellTable)  # never write what tomorrow's run would refuse
    backup = path.with_name(f"{path.name}.bak")
    with naming_failures(path):
        if old is not None:
            write_atomically(backup, old, like=path)
        line_end = next((end for end in ("\r\n", "\r") if end in decoded.text), "\n")
        write_atomically(path.resolve(), decoded.encode(text.replace("\n", line_end)), like=path)
    return None if old is None else backup


def _check_editable(path: Path, frames: Mapping[tuple[int, str], Sequence[float]]) -> None:
    source = read_source(path)
    table = decode_toml(source, CellTable)
    if not os.access(path, os.W_OK):
        raise PdlError("the file is read-only, so the frame is not saved", Place(source))
    for arm, name in frames:
        spellings = (f"ARM_DATA[{arm}].{name}", name) if arm == 1 else (f"ARM_DATA[{arm}].{name}",)
        for key in table.set:
            if key.upper().replace(" ", "").lstrip("$") in spellings:
                message = f"this would replace the saved ${name}, so the frame is not saved"
                raise PdlError(message, place_of_key(source, "set", key), "take it out, and :save again")


def _with_frame(text: str, arm: int, key: str, numbers: list[float]) -> str:
    document = tomlkit.parse(text)
    table = document if arm == 1 else document.setdefault(f"arm{arm}", tomlkit.table())
    if key in table:
        for index, number in enumerate(numbers):  # one by one, since comments may stand between them
            table[key][index] = number
        return tomlkit.dumps(document)
    table[key] = numbers
    return _with_new_line_moved_up(text, tomlkit.dumps(document), key)


def _with_new_line_moved_up(old_text: str, new_text: str, key: str) -> str:
    """tomlkit adds a key just before the next table, which would part that table from the comment above it."""
    old, new = old_text.split("\n"), new_text.split("\n")
    added = next((index for index, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), None)
    if added is None or not (new[added].lstrip().startswith(f"{key} = ") and old[added].lstrip().startswith("[")):
        return new_text
    place = added
    while place and old[place - 1].lstrip().startswith("#"):
        place -= 1
    if place > 1 and not old[place - 1].strip() and not old[place - 2].lstrip().startswith("#"):
        place -= 1  # next to the other keys
    return "\n".join([*old[:place], new[added], *old[place:]])
