"""What the programs in a folder may do, judged by their tokens alone: most are never loaded, and may have mistakes."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from pdlang.errors import PdlError, Source
from pdlang.language.syntax.tokens import Token, code_tokens
from pdlang.text import read_source

_COMMENT_OR_STRING = re.compile(r"""--[^\n]*|('(?:[^'\n]|'')*+'|"(?:[^"\n]|"")*+")""")


def programs_in(folder: Path) -> Iterator[Source]:
    with suppress(OSError):
        for path in folder.iterdir():
            if path.suffix.lower() == ".pdl" and path.is_file():
                with suppress(PdlError):
                    yield read_source(path)


def may_be_called(program: Path) -> bool:
    """Whether a program beside it may run its main body as a routine, by CALL with its name or by CALLS."""
    return any(calls(source, program.stem) for source in programs_in(program.parent))


def calls(source: Source, program: str) -> bool:
    """The same, for one caller."""
    words = [token.text.upper() for token in _code_mentioning(source, "CALL")]
    return "CALLS" in words or ("CALL", program.upper()) in pairwise(words)


def strings_in(source: Source) -> set[str]:
    """Without the lexer, which would take longer than the run of a generated program."""
    return {string[1:-1] for string in _COMMENT_OR_STRING.findall(source.text) if string}


def computes_a_file_name(source: Source) -> bool:
    """Whether an OPEN FILE takes its name from anything but one string, or DIR_SET may complete that name."""
    if any(token.text.upper() == "DIR_SET" for token in _code_mentioning(source, "DIR_SET")):
        return True
    tokens, is_opening = _code_mentioning(source, "OPEN"), False
    for index, token in enumerate(tokens[1:], 1):
        if (tokens[index - 1].text.upper(), token.text.upper()) == ("OPEN", "FILE"):
            is_opening = True
        elif is_opening and token.text == "(":
            is_opening = False
            match tokens[index + 1 : index + 3]:
                case [Token(kind="string"), Token(text=",")]:
                    continue
            return True
    return False


def _code_mentioning(source: Source, word: str) -> list[Token]:
    """The tokens without blanks and comments. None at all if the text lacks the word, which saves lexing it."""
    return code_tokens(source.text) if word in source.text.upper() else []
