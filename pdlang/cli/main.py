"""Choose the subcommand, and turn its outcome into an exit status."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence

from pdlang import PdlError, UsageError
from pdlang.cli.terminal import show

_COMMANDS = {
    "run": "check, load and run programs",
    "check": "find the mistakes in files or folders, without moving anything",
    "teach": "the teach pendant: jog, teach points, run and debug",
    "robots": "list the arms, or describe one",
    "identify": "fit a model of the real machine to a log",
    "tune": "design the loop that damps a vibrating load, from the log of a move",
    "examples": "copy the example programs into a folder",
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    parser = argparse.ArgumentParser(prog="pdlang", description="An open virtual controller for PDL2.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in arguments[:1]:  # the others need not be imported
            module = importlib.import_module(f"pdlang.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(main=module.main)
    options = parser.parse_args(arguments or ["--help"])
    try:
        status: int = options.main(options)
        sys.stdout.flush()
    except PdlError as error:
        show(*error.diagnostics)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains at exit
        return 1
    except OSError as error:
        show(*PdlError(str(error)).diagnostics)
        return 1
    return status


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"pdlang {version('pdlang')}")
        parser.exit()
