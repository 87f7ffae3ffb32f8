"""Turn what is typed or piped into requests for the teaching service."""

from collections.abc import Iterator

from pdlang.errors import PdlError, Place, Source
from pdlang.language.syntax.entries import entry_length
from pdlang.language.syntax.tokens import tokenise
from pdlang.pendant import colon_commands  # noqa: F401 - it fills the table of forms
from pdlang.pendant.forms import find_form
from pdlang.pendant.output import Typed
from pdlang.teach.commands.general import Enter, Misunderstood
from pdlang.teach.service import PendantCommand, Request


def is_colon_command(line: str) -> bool:
    return line.lstrip().startswith(":")


def requests_in(source: Source, is_script: bool = False) -> Iterator[Request]:
    """One for each colon command, statement or whole block. A colon command ends a block that is still open."""
    lines, first = source.lines, 0
    commands = iter([number for number, line in enumerate(lines) if is_colon_command(line)])
    next_command = next(commands, len(lines))
    while first < len(lines):
        origin = Place(source, first + 1) if is_script else None
        if first == next_command:
            yield Request(_colon_command(lines[first]), lines[first], origin)
            first, next_command = first + 1, next(commands, len(lines))
            continue
        end = first + entry_length(lines[number] for number in range(first, next_command))
        if (text := "\n".join(lines[first:end])).strip():
            yield Request(Enter(Typed(text, origin)), text, origin)
        first = end


def _colon_command(line: str) -> PendantCommand:
    name, *rest = line.strip()[1:].split(maxsplit=1) or [""]
    arguments, form = "".join(rest), None
    try:
        form = find_form(name)
        return form.parse(arguments if form.name == "type" else _without_comment(arguments))
    except PdlError as error:
        return Misunderstood(error, was_a_move=form is not None and form.name in ("jog", "goto", "forward", "back"))


def _without_comment(arguments: str) -> str:
    """Only after a blank does -- begin one, because it may be part of the name of a file."""
    for token in tokenise(arguments):
        if token.kind == "comment" and not arguments[: token.start][-1:].strip():
            return arguments[: token.start].strip()
    return arguments
