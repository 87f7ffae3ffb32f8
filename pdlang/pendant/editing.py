"""Highlighting and completion at the prompt."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.lexers import Lexer

from pdlang.language.glossary import Term, glossary
from pdlang.language.syntax.tokens import Token, tokenise
from pdlang.pendant.forms import forms_by_topic
from pdlang.teach.jogger import Jogger
from pdlang.teach.snapshot import Snapshot

_COLON_COMMAND = re.compile(r"\s*:\w*")
_NAME_A_POINT = (
    "teach",
    "goto",
    "points",
    "delete",
    "rename",
    "history",
    "restore",
    "append",
    "insert",
    "use",
    "reframe",
)
_WORD_SO_FAR = re.compile(r"(?:^\s*:|\$)?\w*$")


@cache
def _terms() -> dict[str, Term]:
    """The first form of each word."""
    return {term.name: term for term in reversed(glossary())}


class Highlighter(Lexer):
    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        return lambda number: _styled(document.lines[number])


def _styled(line: str) -> StyleAndTextTuples:
    command = found[0] if (found := _COLON_COMMAND.match(line)) else ""
    rest = ((f"class:{_style_of(token)}", token.text) for token in tokenise(line[len(command) :]))
    return [("class:command", command), *rest]


def _style_of(token: Token) -> str:
    term = _terms().get(token.text.upper()) if token.kind in ("keyword", "name") else None
    return term.kind if term else token.kind


class WordCompleter(Completer):
    def __init__(self, snapshot: Callable[[], Snapshot]) -> None:
        self._snapshot = snapshot

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        line = document.current_line_before_cursor
        found = _WORD_SO_FAR.search(line[-200:])
        word = found[0].lstrip() if found else ""
        before = line.removesuffix(word).lower().split()
        if before[:1] == [":load"]:
            paths = PathCompleter(file_filter=lambda name: name.lower().endswith(".pdl") or "." not in name[2:])
            yield from paths.get_completions(Document(line.lstrip()[5:].lstrip()), event)
            return
        for text, summary in dict(self._candidates(before, word)).items():
            if text.upper().startswith(word.upper()):
                yield Completion(text, -len(word), display_meta=summary)

    def _candidates(self, before: list[str], word: str) -> Iterable[tuple[str, str]]:
        snapshot = self._snapshot()
        own = [(f":{each.name}", each.help[0]) for each in forms_by_topic()]
        language = [(name, term.summary) for name, term in sorted(_terms().items())]
        declared = [(name, "") for name in snapshot.names]
        match before:
            case [] if word.startswith(":") or not word:
                return own
            case [":calibrate" | ":keep" as command]:
                return [(name, "") for name in ("tool", "frame", "base" if command == ":keep" else "cancel")]
            case [":goto", _] | [":forward" | ":back"]:
                return [(name, "") for name in ("joint", "linear", "taught")]
            case [":reframe", _]:
                return [("stay", ""), ("follow", "")]
            case [":rename" | ":calibrate", _]:
                return [(name, "") for name in snapshot.point_names]
            case [command] if command.startswith(":") and command[1:] in _NAME_A_POINT:
                return [(name, "") for name in snapshot.point_names]
            case [":jog"]:
                return [(name, "") for name in snapshot.axis_units]
            case [":frame"] | [":jog", _, _]:
                return [(name, "") for name in Jogger.frames]
            case [":help"]:
                return [(name[1:], summary) for name, summary in own] + language
            case [":set" | ":force" | ":release"] if not word.startswith("$"):
                return declared + [(name[1:], summary) for name, summary in language if name.startswith("$")]
        return declared + language
