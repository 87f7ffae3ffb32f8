"""`pdlang format`: rewrite programs in one layout."""

import argparse
import os
import sys
from pathlib import Path

from pdlang.cli.terminal import say, show
from pdlang.errors import PdlError, Place, Source, UsageError, counted, printable
from pdlang.language.syntax.formatter import formatted
from pdlang.language.workspace import program_files
from pdlang.outputs import naming_failures, write_atomically
from pdlang.text import MAX_FILE_BYTES, decode_text, is_private_link, read_bytes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="a program, a folder of .pdl files, or - to filter standard input"
    )
    parser.add_argument("--check", action="store_true", help="only list the files that would change")


def main(arguments: argparse.Namespace) -> int:
    if "-" in arguments.paths:
        if len(arguments.paths) > 1:
            raise UsageError("- filters standard input, so it cannot go with other paths")
        return _filter(arguments.check)
    paths = program_files(arguments.paths, skip_hidden=True)  # such as a .venv, or an editor's history
    changed = failed = 0
    for path in paths:
        try:
            changed += _format_file(path, arguments.check)
        except PdlError as error:
            show(*error.diagnostics)
            failed += 1
    outcome = f"{changed:,} would change" if arguments.check else f"{changed:,} changed"
    say(
        f"Of {counted(len(paths), 'file')}, {outcome}" + (f" and {failed:,} could not be formatted." if failed else ".")
    )
    return int(bool(failed or (changed and arguments.check)))


def _filter(only_checks: bool) -> int:
    old, name = sys.stdin.buffer.read(MAX_FILE_BYTES + 1), "<stdin>"
    if len(old) > MAX_FILE_BYTES:
        raise PdlError(f"the input is over the limit of {MAX_FILE_BYTES >> 20} MiB", Place(Source(name)), "split it")
    new = old
    try:
        new = _formatted_bytes(old, name)
    finally:
        if not only_checks:  # also after a mistake, since an editor puts the output in place of its text
            sys.stdout.buffer.write(new)
    if only_checks and new != old:
        print(name)
    return int(only_checks and new != old)


def _format_file(path: Path, only_checks: bool) -> bool:
    """Returns whether the layout differs."""
    whole_file = Place(Source(str(path)))
    if path.is_dir():
        raise PdlError("this folder holds no .pdl file", whole_file)
    if is_private_link(path):
        message = "this is a link to a file that is hidden or outside its folder, so it is left as it is"
        raise PdlError(message, whole_file, "to format it, give its real path")
    old = read_bytes(path)
    new = _formatted_bytes(old, str(path))
    if new == old:
        return False
    if not only_checks:
        if not (path.is_file() and os.access(path, os.W_OK)):
            raise PdlError("the file cannot be written, so it is left as it is", whole_file)
        with naming_failures(path):
            write_atomically(path.resolve(), new, like=path)
    print(printable(str(path)))
    return True


def _formatted_bytes(data: bytes, name: str) -> bytes:
    decoded = decode_text(data)
    text = formatted(decoded.text, name)
    if decoded.encode(decoded.text) != data:
        message = "the file holds broken characters, so its encoding is in doubt and it is left as it is"
        raise PdlError(message, Place(Source(name)), "save it as UTF-8 in an editor")
    return decoded.encode(text)
