"""Ports, variables and the keyboard."""

import re
from typing import TYPE_CHECKING, Any

from pdlang import PdlError
from pdlang.pendant.commands import command, misuse

if TYPE_CHECKING:
    from pdlang.pendant.session import Session

_SETTING = re.compile(r"\s*(?P<name>(?P<first>\$?\w+)[^=]*?)\s*:?=\s*(?P<value>.+)")


@command(":set NAME=VALUE", urgent=True)
def set_(session: "Session", text: str) -> None:
    """Set a port, even an input, or a variable: :set DIN[1]=ON."""
    name, value = _setting(session, "set", text)
    if name.upper().replace(" ", "") in session.bench.controller.ports.forced:
        raise PdlError(f"{name} is forced", hint=f":release {name} lets it change again")
    session.bench.assign(name, value)


@command(":force PORT=VALUE", urgent=True)
def force(session: "Session", text: str) -> None:
    """Keep a port at a value, whatever is written to it."""
    session.bench.controller.ports.force(*_setting(session, "force", text))


@command(":release [PORT]", urgent=True)
def release(session: "Session", text: str) -> None:
    """End the forcing of a port, or of all."""
    ports = session.bench.controller.ports
    for name in [text] if text else ports.forced:
        ports.release(name)


@command(":ports", urgent=True)
def list_ports(session: "Session", _: str) -> None:
    """List the ports that have changed or are forced."""
    ports = session.bench.controller.ports
    names = dict.fromkeys([*ports.changed(), *ports.forced])
    session.output.table((name, port_value(ports[name]), "forced" * (name in ports.forced)) for name in names)
    if not names:
        session.output.remark("Every port is OFF or 0.")


@command(":type TEXT", urgent=True)
def type_(session: "Session", text: str) -> None:
    """Give a line to a program that READs from the keyboard."""
    session.bench.controller.keyboard.type(text + "\n")


def port_value(value: bool | int) -> str:
    return ("ON" if value else "OFF") if isinstance(value, bool) else str(value)


def _setting(session: "Session", name: str, text: str) -> tuple[str, Any]:
    found, console = _SETTING.fullmatch(text), session.bench.console
    if found is None:
        raise misuse(name)
    is_declared = found["first"].upper() in map(str.upper, console.names)
    if (value := console.value(found["value"])) is None:
        raise PdlError(f"{found['value']} is uninitialised")
    return found["name"] if is_declared else "$" + found["name"].removeprefix("$"), value
