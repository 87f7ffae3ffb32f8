"""Choose the subcommand, and turn its outcome into an exit status."""

import argparse
import atexit
import gc
import importlib
import sys
from collections.abc import Sequence
from contextlib import suppress

from pdlang import PdlError
from pdlang.cli.terminal import fail, flush_streams, prepare_streams, show, silence

# Python's 700 would walk through a long program, and through numba, again for every few windows of moves.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000

_COMMANDS = {
    "run": "check, load and run programs",
    "check": "find the mistakes in files or folders, without moving anything",
    "format": "rewrite programs in one layout",
    "lsp": "the language server, for editors",
    "teach": "the teach pendant: jog, teach points, run and debug",
    "reach": "judge every taught point, or find the arms that can do the job",
    "place": "search for where the arm should stand",
    "route": "find the moves from one point to another, clear of everything",
    "robots": "list the arms, or describe one",
    "identify": "fit a model of the real machine to a log",
    "tune": "design the loop that damps a vibrating load, from the log of a move",
    "examples": "copy the example programs into a folder",
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    atexit.register(gc.freeze)  # a last search for garbage would be a tenth of a short run, and a fifth with numba
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    prepare_streams()
    try:
        try:
            return _carry_out(arguments)
        finally:
            flush_streams()
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        if not isinstance(error, BrokenPipeError):  # a reader such as `head` has simply had enough
            show(*PdlError(f"{error.filename or 'cannot write the output'}: {error.strerror or error}").diagnostics)
        with suppress(OSError):
            silence(sys.stdout)
        return 1


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="pdlang", description="An open virtual controller for PDL2.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in arguments[:1]:  # the others need not be imported
            module = importlib.import_module(f"pdlang.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(main=module.main)
    return parser.parse_args(arguments or ["--help"])


def _carry_out(arguments: Sequence[str]) -> int:
    options = parse(arguments)
    try:
        status: int = options.main(options)
    except PdlError as error:
        return fail(error)
    return status


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"pdlang {version('pdlang')}")
        parser.exit()
