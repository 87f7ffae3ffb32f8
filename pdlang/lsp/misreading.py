"""Files that an editor reads otherwise than pdlang. The editor applies each edit, so one would damage such a file."""

from pathlib import Path

from pdlang.errors import Diagnostic, PdlError, Place
from pdlang.project.buffers import has_stray_return
from pdlang.project.files import Files
from pdlang.text import Decoded, decode_text, read_bytes

_REPLACEMENT = "\ufffd"  # what an editor shows, and saves, for a byte that it cannot decode


def misreadings(files: Files, path: Path) -> list[Diagnostic]:
    """Of a file that is open."""
    source, buffer = files.read(path)
    found = []
    if buffer.has_stray_return:
        found.append(Diagnostic("warning", _stray_return(path), Place(source, 1, 1), "marks may be on wrong lines"))
    if _REPLACEMENT in buffer.text and (saved := _saved(path)) and _is_single_byte(saved):
        message = f"{path.name} is not UTF-8, and saving would destroy the characters shown as {_REPLACEMENT}"
        place = source.place_at(buffer.text.index(_REPLACEMENT))
        found.append(Diagnostic("warning", message, place, "open it again in its own encoding, such as Windows 1252"))
    return found


def refuse_if_misread(files: Files, path: Path, opens_as_utf8: bool) -> None:
    """`opens_as_utf8` says that the editor would take a closed file for UTF-8, whatever it holds."""
    if path in files.buffers:
        for each in misreadings(files, path):
            raise PdlError(each.message)
    elif saved := _saved(path):
        if has_stray_return(saved.text):
            raise PdlError(_stray_return(path))
        if opens_as_utf8 and _is_single_byte(saved):
            advice = "open it first in its own encoding, such as Windows 1252"
            raise PdlError(f"{path.name} is not UTF-8, and the editor would destroy its accents; {advice}")


def _stray_return(path: Path) -> str:
    return (
        f"{path.name} has a carriage return (^M) without a line feed, so editors disagree about its lines;"
        " remove those, and open it again"
    )


def _saved(path: Path) -> Decoded | None:
    return decode_text(read_bytes(path)) if path.is_file() else None


def _is_single_byte(decoded: Decoded) -> bool:
    return not decoded.encoding.startswith("utf")
