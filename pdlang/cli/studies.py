"""What `reach`, `place` and `route` share."""

import argparse
import json
from collections.abc import Sequence
from functools import partial

import pdlang
from pdlang.cli.options import apply_setting
from pdlang.cli.terminal import show
from pdlang.errors import printable
from pdlang.host.controller import DEFAULT_CYCLES


def add_study_arguments(parser: argparse.ArgumentParser, robots: str = "NAME|FILE") -> None:
    parser.add_argument("--json", action="store_true", help="print the answer as JSON")
    add = parser.add_argument_group("the simulated runs").add_argument
    add("--robot", metavar=robots, help="a built-in arm, a robot TOML or a URDF (default: the cell's)")
    add("--cell", metavar="FILE", help="the work cell (default: the .toml named like the first program)")
    add("--set", action="append", default=[], metavar="NAME=VALUE[@SECONDS]", help="set a port or a variable")
    add("--cycles", type=int, default=DEFAULT_CYCLES, metavar="N", help="rounds of CYCLE (default %(default)s)")
    add("--duration", type=float, metavar="SECONDS", help="give up on a longer run (default: an hour for each cycle)")
    add("--time-law", metavar="LAW", help="trapezoid (the default), s-curve, cubic or cycloidal")
    add("--stub-missing", action="store_true", help="dry run: routines of absent programs do nothing")
    add("--files", metavar="FOLDER", help="where programs read files (default: the first program's folder)")


def make_study(arguments: argparse.Namespace, programs: Sequence[str], robot: str | None) -> pdlang.LayoutStudy:
    """One whose diagnostics are shown."""
    options = {name: getattr(arguments, name) for name in "cell cycles duration time_law stub_missing files".split()}
    study = pdlang.LayoutStudy(*programs, robot=robot, prepare=partial(_apply_settings, arguments.set), **options)
    study.diagnostics.subscribe(show)
    return study


def _apply_settings(settings: Sequence[str], controller: pdlang.Controller) -> None:
    for setting in settings:
        apply_setting(controller, setting)


def print_json(value: object) -> None:
    print(json.dumps(value))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first row is the heading. A column with nothing under it is left out."""
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    for row in zip(*columns, strict=True):
        print(printable("  ".join(map(str.ljust, row, widths)).rstrip()))
