"""The options that describe a controller, for every command that makes one."""

import argparse
import dataclasses
import re
from typing import Any

import pdlang
from pdlang.cli.terminal import show

_SETTING = re.compile(r"(?P<name>[^=]+?):?=(?P<value>.+?)(?:@\s*(?P<time>[^'@()]+?)\s*s?)?", re.DOTALL)


def add_controller_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the cell").add_argument
    add("--robot", metavar="NAME|FILE", help="a built-in arm, a robot TOML or a URDF (default: comau-six)")
    add("--cell", metavar="FILE", help="the work cell (default: the .toml named like the first program)")
    add("--set", action="append", default=[], metavar="NAME=VALUE[@SECONDS]", help="set a port or a variable")
    add("--collisions", metavar="stop|report|off", help="end at the first (the default), list all, or check none")
    add("--stub-missing", action="store_true", help="dry run: routines of absent programs do nothing, and are listed")

    add = parser.add_argument_group("motion").add_argument
    add("--time-law", metavar="LAW", help="trapezoid (the default), s-curve, cubic or cycloidal")
    add("--backend", metavar="NAME", help="sim (the default), dynamic, mujoco, hal or ur")
    add("--control", metavar="LAW", choices=pdlang.LAWS, help="the axis controllers of dynamic and mujoco: %(choices)s")

    add = parser.add_argument_group("what programs may reach").add_argument
    add("--files", metavar="FOLDER", help="where they keep files (default: the first program's folder)")
    add("--listen", metavar="ADDRESS", help="where TCP servers listen (default: 127.0.0.1, this computer only)")
    add("--allow-host", action="append", metavar="HOST", help="let them connect to another computer")
    add("--serial", action="append", metavar="COM1=DEVICE", help="connect a serial port (default: only logged)")

    add = parser.add_argument_group("real hardware").add_argument
    add("--io", metavar="modbus://HOST:PORT", help="connect the ports and hands to a PLC or an I/O module")
    add("--enable", action="store_true", help="allow a real arm to move")
    add("--speed-cap", type=float, metavar="PERCENT", help="the highest override (default: 10 for a real arm)")
    add("--simulate", action="append", metavar="WHAT", help="keep these simulated: plants,DIN[1..4],HAND")


def make_controller(arguments: argparse.Namespace, **options: Any) -> pdlang.Controller:
    """One whose diagnostics are shown."""
    controller = quiet_controller(arguments, **options)
    controller.diagnostics.subscribe(show)
    return controller


def quiet_controller(arguments: argparse.Namespace, **options: Any) -> pdlang.Controller:
    """An argument that is named like a field of Options is passed on."""
    given = {field.name: getattr(arguments, field.name, None) for field in dataclasses.fields(pdlang.Options)}
    options = {name: value for name, value in given.items() if value is not None} | options
    return pdlang.Controller(arguments.robot, arguments.cell, **options)


def apply_setting(controller: pdlang.Controller, text: str) -> None:
    """`DIN[1]=ON`, or `DIN[1]=ON@2.5`."""
    found = _SETTING.fullmatch(text)
    try:
        if found is None or found["name"].lstrip().startswith("["):
            hint = "write --set 'DIN[1]=ON'; outside single quotes the shell eats a $name"
            raise pdlang.UsageError("this is not NAME=VALUE", hint=hint)
        controller.set(found["name"], _value(controller, found["value"]), float(found["time"] or 0))
    except pdlang.PdlError as error:
        raise pdlang.UsageError(f"--set {text}: {error.message}", hint=error.hint) from None
    except ValueError:
        raise pdlang.UsageError(f"--set {text}: what follows @ must be a number of seconds") from None


def _value(controller: pdlang.Controller, text: str) -> Any:
    try:
        return controller.variables.evaluate(text)
    except pdlang.CheckError as error:
        hint = """a value is ON, OFF, a number or any PDL2 expression; a string needs quotes: "name='text'" """
        raise pdlang.UsageError(error.message, hint=hint.strip()) from None
