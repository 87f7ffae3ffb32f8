"""Help, and leaving."""

from itertools import groupby
from typing import TYPE_CHECKING

import pdlang
from pdlang import PdlError
from pdlang.pendant.commands import command, commands, find_command
from pdlang.pendant.output import Output, some

if TYPE_CHECKING:
    from pdlang.pendant.session import Session


_FIRST_STEPS = {
    ":jog z -5": "Move by a step. :jog alone uses the arrow keys.",
    ":teach pick": "Name the place where the arm stands; then :save.",
    ":run": "Start the program. Ctrl-C holds it, and :start goes on.",
    ":help NAME": "On a command, a built-in or a $variable; or :help all.",
}


@command(":help [NAME|all]", urgent=True)
def help_(session: "Session", text: str) -> None:
    """Explain a command, a built-in or a $variable: :help POS."""
    output, word = session.output, text.upper()
    if word in ("", "ALL"):
        _overview(output, is_short=not word)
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

    def save(name: str) -> None:
        commands()["save"].action(session, name)
        session.is_over = not points.unsaved

    def answer(text: str) -> None:
        if text.lower() in ("y", "yes") and points.program is None:
            session.question = "Name of the file: ", save
        elif text.lower() in ("y", "yes"):
            save("")
        elif text.lower() in ("n", "no"):
            points.discard()
            session.is_over = True

    session.question = "Save them? yes, no or cancel: ", answer


def _overview(output: Output, is_short: bool) -> None:
    """The short one fits a small terminal."""
    if not is_short:
        output.table((each.usage, each.help[0]) for each in commands().values())
        return
    output.answer("Type any PDL2 statement, block, declaration or expression, or a command.")
    output.table((f"  {example}", meaning) for example, meaning in _FIRST_STEPS.items())
    topics = groupby(commands().values(), lambda each: each.topic.capitalize())
    output.table((topic, " ".join(f":{each.name}" for each in group)) for topic, group in topics)
