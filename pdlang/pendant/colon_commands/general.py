"""The colon commands that concern the pendant itself."""

from pdlang.pendant.forms import form
from pdlang.pendant.help import Help
from pdlang.teach.commands import general
from pdlang.teach.service import PendantCommand


@form("General", ":help [NAME|all]")
def _help(text: str) -> PendantCommand:
    """Explain a command, a built-in or a $variable: :help POS."""
    return Help(text)


@form("General", ":quit")
def _quit(_: str) -> PendantCommand:
    """Brake and leave. It asks if there are unsaved points."""
    return general.Quit()
