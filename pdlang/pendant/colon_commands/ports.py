"""The colon commands that set and force ports."""

from pdlang.pendant.forms import form, misuse
from pdlang.teach.commands import ports
from pdlang.teach.service import PendantCommand


@form("Ports", ":set NAME=VALUE")
def _set(text: str) -> PendantCommand:
    """Set a port, even an input, or a variable: :set DIN[1]=ON."""
    return ports.Assign(*_name_and_value("set", text))


@form("Ports", ":force PORT=VALUE")
def _force(text: str) -> PendantCommand:
    """Keep a port at a value, whatever is written to it."""
    return ports.Force(*_name_and_value("force", text))


@form("Ports", ":release [PORT]")
def _release(text: str) -> PendantCommand:
    """End the forcing of a port, or of all."""
    return ports.Release(text)


@form("Ports", ":ports")
def _ports(_: str) -> PendantCommand:
    """List the ports that have changed or are forced."""
    return ports.ListPorts()


@form("Ports", ":type TEXT")
def _type(text: str) -> PendantCommand:
    """Give a line to a program that READs from the keyboard."""
    return ports.TypeLine(text)


def _name_and_value(command: str, text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    name, value = name.removesuffix(":").strip(), value.strip()
    if not (name and value):
        raise misuse(command)
    return name, value
