"""Write pdl2.tmLanguage.json from the tables that the parser and the checker use."""

import json
from collections.abc import Iterable
from pathlib import Path

from pdlang.language.glossary import predefined_names
from pdlang.language.syntax.lines import RESERVED
from pdlang.language.syntax.nesting import BLOCK_WORDS, CLOSERS, OPENERS
from pdlang.language.syntax.parser import keywords

GRAMMAR = Path(__file__).with_name("pdl2.tmLanguage.json")
NAME = r"[A-Za-z_]\w*"
OPERATORS = {"AND", "OR", "XOR", "NOT", "DIV", "MOD", "SHL", "SHR", "ROL", "ROR"}
CONTROL = {*BLOCK_WORDS, *OPENERS, *CLOSERS, "BEGIN", "THEN", "DO", "GOTO", "RETURN", "BREAK", "CONTINUE", "CYCLE"}


def any_of(words: Iterable[str]) -> str:
    return rf"\b(?i:{'|'.join(sorted(words))})\b"


def predefined(kind: str) -> str:
    return any_of(name for name, own in predefined_names().items() if own == kind)


def rule(scope: str, pattern: str) -> dict[str, object]:
    return {"name": f"{scope}.pdl2", "match": pattern}


def captured(pattern: str, *scopes: str) -> dict[str, object]:
    return {"match": pattern, "captures": {str(n): {"name": f"{scope}.pdl2"} for n, scope in enumerate(scopes, 1)}}


def string(quote: str, kind: str) -> dict[str, object]:
    """It ends with its line, so that a missing quote does not colour the rest of the file."""
    escape = rule("constant.character.escape", rf"{quote}{quote}|\\\\|\\\d{{3}}")
    return {"name": f"string.quoted.{kind}.pdl2", "begin": quote, "end": rf"{quote}(?!{quote})|$", "patterns": [escape]}


def grammar() -> str:
    patterns = [
        rule("comment.line.double-dash", "--.*$"),
        string("'", "single"),
        string('"', "double"),
        rule("variable.language", rf"\${NAME}"),
        rule("constant.numeric", r"(?i)\b0(?:x[0-9a-f]+|b[01]+|o[0-7]+)\b"),
        rule("constant.numeric", r"(?i)(?:\b\d+(?:\.(?!\.)\d*)?|(?<!\.)\.\d+)(?:e[+-]?\d+)?"),
        captured(rf"\b((?i:ROUTINE|PROGRAM))\s+({NAME})", "keyword.control", "entity.name.function"),
        captured(rf"^\s*((?i:END))\s+(?!{any_of(RESERVED)})({NAME})", "keyword.control", "entity.name.function"),
        captured(rf"^\s*({NAME})\s*(?=::)", "entity.name.label"),
        rule("variable.other.property", rf"(?<=[^.]\.){NAME}"),
        # Most keywords may be names too. Without a parser, that shows only where one is assigned or declared.
        rule("variable.other", rf"\b(?!{any_of(RESERVED)}){NAME}(?=\s*[:+-]=)"),
        rule(
            "variable.other", rf"\b(?!{any_of(RESERVED)}){NAME}(?=(?:\s*,\s*{NAME}){{0,20}}\s*:\s*{predefined('type')})"
        ),
        rule("keyword.operator.word", any_of(OPERATORS)),
        rule("keyword.control", any_of(CONTROL)),
        rule("keyword.other", any_of(keywords() - OPERATORS - CONTROL)),
        rule("storage.type", predefined("type")),
        rule("support.function", predefined("built-in")),
        rule("constant.language", predefined("constant")),
        rule("entity.name.function", rf"\b{NAME}(?=\()"),
        rule("variable.other", rf"\b{NAME}"),
        rule("keyword.operator", r"[:+-]=|<>|[<>]=?|\*\*|::|\.\.|[-+*/=#@]"),
    ]
    about = "Written by write_grammar.py; do not edit."
    return (
        json.dumps({"comment": about, "name": "PDL2", "scopeName": "source.pdl2", "patterns": patterns}, indent=1)
        + "\n"
    )


if __name__ == "__main__":
    GRAMMAR.write_text(grammar(), "utf-8")
