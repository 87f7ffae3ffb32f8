"""Say in a programmer's words why a line does not parse."""

import re
from collections.abc import Mapping

from lark import Token

from pdlang.errors import did_you_mean
from pdlang.language.findings import At
from pdlang.language.syntax.building import at
from pdlang.language.syntax.lines import RESERVED

_STATEMENT_WORDS = """MOVE MOVEFLY OPEN CLOSE WAIT DELAY PULSE WRITE READ WHILE SELECT ROUTINE PROGRAM CONDITION
    ENABLE DISABLE SIGNAL CANCEL ACTIVATE DEACTIVATE RETURN UNTIL GOTO CONST IMPORT""".split()
_HABITS = {
    "ELSEIF": "there is no ELSEIF: put an IF ... ENDIF inside the ELSE",
    "ELSIF": "there is no ELSIF: put an IF ... ENDIF inside the ELSE",
    "ELIF": "there is no ELIF: put an IF ... ENDIF inside the ELSE",
    "//": "a comment starts with --",
    "#": "a comment starts with --",
    "==": "compare with a single =",
    "!=": "not equal is written <>",
    "++": "write += 1",
    "&&": "write AND",
    "||": "write OR",
}
# Words of later controllers, whose use no public program shows. They are free to be names here.
_UNSUPPORTED_WORDS = frozenset(
    "ABORT ASSERT CONNECT EXECS FINAL GOTOS LONGJUMP RAISE REPLAY RETRY SETJUMP SKIP".split()
)
_OPERATORS = frozenset("PLUS MINUS STAR SLASH DIV MOD AND OR XOR SHL SHR ROL ROR".split())
_DESCRIPTIONS = {
    "NAME": "a name",
    "SYSTEM_NAME": "a $variable",
    "STRING": "a string",
    "INTEGER": "a number",
    "REAL": "a number",
}
_TYPOGRAPHY = "\u2018\u2019\u201c\u201d\u2013\u2014\u2212"


def explain(line: list[Token], token: Token, expected: set[str], spellings: Mapping[str, str]) -> tuple[At, str, str]:
    """The place, the message and the hint. `spellings` has the text of each keyword and symbol."""
    wanted = _wanted(expected, spellings)
    hint = f"expected {wanted}" if wanted else ""
    if token.type == "$END":
        last = line[-1]
        return (last.end_line or 0, last.end_column or 0), "the line ends too early", _known_habit(line, token) or hint
    if token in ("'", '"'):
        return at(token), "this string has no closing quote", f"end it with {token} on the same line"
    if token in _TYPOGRAPHY:
        return at(token), f"unexpected character {token}", "a word processor changed it: type a plain ' or -"
    if token.type == "STRAY" and token.isalpha():
        return at(token), f"unexpected character {token}", "a name has only the letters A to Z, digits and _"
    if token.type in RESERVED and expected <= {"NAME", "SYSTEM_NAME", "$END"} and "NAME" in expected:
        return at(token), f"{token.type} is a reserved word", _known_habit(line, token) or "choose another name"
    keywords = [word for word in expected if spellings.get(word) == word]
    misspelt = did_you_mean(token, keywords) if token.type == "NAME" else ""
    hint = _known_habit(line, token) or misspelt or hint
    shown = {"POSITION": token[:3], "JOINTS": "{"}.get(token.type, token[:40])
    return at(token), f"unexpected {shown}", hint


def unsupported_word(name: str) -> str:
    """A hint if this is a word of PDL2 that pdlang lacks, and else nothing."""
    word = name.upper()
    return f"{word} is a word of later controllers, which pdlang does not support" if word in _UNSUPPORTED_WORDS else ""


def _known_habit(line: list[Token], token: Token) -> str:
    first, text = line[0].upper(), "".join(part for part in line if part.type != "STRING")
    if token != "=" and ":=" not in line and (hint := unsupported_word(first) or unsupported_word(token)):
        return hint
    if token == "=" and line[0].type in ("SYSTEM_NAME", "NAME", "FOR") and "==" not in text and ":=" not in line:
        return "assign with :="
    if token == ":=" and ":=" in line and (first in ("IF", "WHILE", "UNTIL", "WAIT", "WHEN") or "WITH" in text.upper()):
        return "write = here; := is for assignments"
    if token == "," and re.fullmatch(r".*:=-?\d+,\d+", text):
        return "write a decimal point, not a comma"
    if first == "END" and len(line) > 1 and line[1].type in ("IF", "WHILE", "FOR", "SELECT"):
        return f"write END{line[1].type} as one word"
    if line[0].type == "NAME" and token is line[1 % len(line)] and first not in _HABITS and not text.endswith("++"):
        return did_you_mean(first, _STATEMENT_WORDS)
    symbols = (hint for habit, hint in _HABITS.items() if len(habit) == 2 and habit in text)
    return _HABITS.get(first) or next(symbols, "")


def _wanted(expected: set[str], spellings: Mapping[str, str]) -> str:
    """What could have come next. A terminal with neither a spelling nor a description is left out."""
    if "IF" in expected:
        return "a statement or a declaration"
    if "POSITION" in expected:
        return "a value"
    if "PLUS" in expected:  # a value is complete, and could always go on with an operator
        expected = {name for name in expected - _OPERATORS if spellings.get(name, name) in (name, *")]},")}
    words = sorted(
        {_DESCRIPTIONS[name] for name in expected if name in _DESCRIPTIONS}
        | {_quoted(spellings[name]) for name in expected if name in spellings}
    )
    if "$END" in expected:
        words.append("the end of the line")
    return ", ".join(words[:-1]) + " or " + words[-1] if len(words) > 1 else "".join(words)


def _quoted(spelling: str) -> str:
    return spelling if spelling.isalpha() else f"'{spelling}'"
