"""Tell the plant programs of a folder from those that are meant for a real controller."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from pdlang.errors import PdlError
from pdlang.language.workspace import file_name_of
from pdlang.text import decode_toml, read_source


class _Plants(Struct):
    """All that is read of a cell file."""

    plants: tuple[str, ...] = ()


def plants_in(folder: Path) -> set[str]:
    """The file names, in small letters, of the programs that any cell file in the folder names as plants."""
    names: list[str] = []
    for path in folder.glob("*"):
        if path.suffix.lower() == ".toml" and path.is_file():
            with suppress(PdlError):  # it may be no cell file at all
                names += decode_toml(read_source(path), _Plants).plants
    return {file_name_of(name).lower() for name in names}
