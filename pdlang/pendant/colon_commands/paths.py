"""The colon commands that teach a path node by node, and step through it."""

from pdlang.pendant.colon_commands.arguments import with_move_options
from pdlang.pendant.forms import form, misuse
from pdlang.teach.commands import paths
from pdlang.teach.service import PendantCommand


@form("Paths", ":append [PATH]")
def _append(text: str) -> PendantCommand:
    """Teach a new last node; alone, of the current path."""
    return paths.AppendNode(text)


@form("Paths", ":insert [NODE]")
def _insert(text: str) -> PendantCommand:
    """Teach a new node; alone, after the current one.

    :insert seam.NODE[2] makes a new node 2, and the later ones move up by one.
    The current node is the one that you last went to or taught.
    """
    return paths.InsertNode(text)


@form("Paths", ":forward [joint|linear] [taught]")
def _forward(text: str) -> PendantCommand:
    """Move to the next node, at jog speed.

    It moves in a line, unless the node is a JOINTPOS or its $MOVE_TYPE is JOINT. taught is as for :goto.
    """
    return _step_to_node("forward", text, 1)


@form("Paths", ":back [joint|linear] [taught]")
def _back(text: str) -> PendantCommand:
    """Move to the node before, at jog speed."""
    return _step_to_node("back", text, -1)


def _step_to_node(name: str, text: str, direction: int) -> PendantCommand:
    rest, options = with_move_options(f"{name} {text}".strip())
    if rest != name:
        raise misuse(name)
    is_linear = "LINEAR" in options if options & {"JOINT", "LINEAR"} else None
    return paths.StepNode(direction, is_linear, "TAUGHT" in options)
