"""Parse the arguments that several colon commands share."""

import re
from collections.abc import Sequence

LABEL = re.compile(r"\w+\s*(?:[.\[].*)?")


def with_last_word(text: str, choices: Sequence[str]) -> tuple[str, str]:
    """Split off the last word, in capitals, if it is one of the choices."""
    match text.rsplit(maxsplit=1):
        case [rest, last] if last.upper() in choices:
            return rest, last.upper()
    return text, ""


def with_move_options(text: str) -> tuple[str, set[str]]:
    """They may stand in either order."""
    text, last = with_last_word(text, ("JOINT", "LINEAR", "TAUGHT"))
    text, first = with_last_word(text, ("JOINT", "LINEAR") if last == "TAUGHT" else ("TAUGHT",))
    return text, {first, last}
