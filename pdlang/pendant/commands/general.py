"""Help, and leaving."""

from itertools import groupby
from typing import TYPE_CHECKING

import pdlang
from pdlang import PdlError
from pdlang.pendant.commands import command, commands, find_command
from pdlang.pendant.output import some

if TYPE_CHECKING:
    from pdlang.pendant.session import Session


@command(":help [NAME]", urgent=True)
def help_(session: "Session", text: str) -> None:
    """Explain a command, a built-in or a $variable: :help POS."""
    output, word = session.output, text.upper()
    if not text:
        output.answer("Type any PDL2 statement, block, declaration or expression. Tab completes; Ctrl-C holds.")
        width = max(len(each.usage) for each in commands().values())
        for topic, group in groupby(commands().values(), lambda each: each.topic):
            output.answer(topic.capitalize(), "cyan")
            output.table((f"  {each.usage:{width}}", each.help[0]) for each in group)
        return
    terms = [term for term in pdlang.glossary() if word in (term.name, term.name.split()[0], term.name.lstrip("$"))]
    is_command = text.startswith(":") or text.lower() in commands()
    if is_command:
        found = find_command(text.removeprefix(":"))
        output.answer(found.usage, "bold")
        output.answer("\n".join(f"  {line}" for line in found.help))
    for term in terms:
        if term.usage:
            output.answer(term.usage, "bold")
            output.answer(f"  {term.summary}")
    if description := session.bench.console.describe(text):
        output.answer(description, "bold")
    if is_command or description or any(term.usage for term in terms):
        return
    if terms:
        output.answer(f"{word} is a {terms[0].kind} of PDL2; see docs/language.md.")
    else:
        known = [*commands(), *(term.name for term in pdlang.glossary())]
        raise PdlError(f"there is no help on {text}", hint=pdlang.did_you_mean(text, known))


@command(":quit")
def quit_(session: "Session", _: str) -> None:
    """Brake and leave. It asks if there are unsaved points."""
    points = session.bench.points
    if session.is_script or not points.unsaved:
        session.is_over = True
        return
    session.bench.debugger.hold()
    session.output.remark(f"Unsaved points: {some(point.label for point in points.unsaved.values())}.")

    def answer(text: str) -> None:
        if text.lower() in ("y", "yes"):
            commands()["save"].action(session, "")
        elif text.lower() in ("n", "no"):
            points.discard()
        session.is_over = not points.unsaved

    session.question = "Save them? yes, no or cancel: ", answer
