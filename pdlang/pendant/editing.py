"""Highlighting and completion at the prompt."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.lexers import Lexer

import pdlang
from pdlang.pendant.commands import commands

_TOKEN = re.compile(
    r"""(?P<command>^\s*:\w*)|(?P<comment>--.*)|(?P<string>'[^']*'?|"[^"]*"?)|(?P<variable>\$\w*)"""
    r"""|(?P<number>\d[\w.]*)|(?P<word>\w+)|.""",
)
_WORD_SO_FAR = re.compile(r"(?:^\s*:|\$)?\w*$")


class Names(NamedTuple):
    """What can be completed, besides the words of the language."""

    declared: list[str]
    points: list[str]
    axes: list[str]


@cache
def _terms() -> dict[str, pdlang.Term]:
    """The first form of each word."""
    return {term.name: term for term in reversed(pdlang.glossary())}


class Highlighter(Lexer):
    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        return lambda number: [(f"class:{_kind(token)}", token[0]) for token in _TOKEN.finditer(document.lines[number])]


def _kind(token: re.Match[str]) -> str:
    term = _terms().get(token[0].upper()) if token.lastgroup == "word" else None
    return term.kind if term else token.lastgroup or "plain"


class WordCompleter(Completer):
    def __init__(self, names: Callable[[], Names]) -> None:
        self._names = names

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
        names = self._names()
        own = [(f":{each.name}", each.help[0]) for each in commands().values()]
        language = [(name, term.summary) for name, term in sorted(_terms().items())]
        declared = [(name, "") for name in names.declared]
        match before:
            case [] if word.startswith(":") or not word:
                return own
            case [":teach" | ":goto"]:
                return [(name, "") for name in names.points]
            case [":jog"]:
                return [(name, "") for name in names.axes]
            case [":frame"] | [":jog", _, _]:
                return [(name, "") for name in ("base", "tool", "user")]
            case [":help"]:
                return [(name[1:], summary) for name, summary in own] + language
            case [":set" | ":force" | ":release"] if not word.startswith("$"):
                return declared + [(name[1:], summary) for name, summary in language if name.startswith("$")]
        return declared + language
