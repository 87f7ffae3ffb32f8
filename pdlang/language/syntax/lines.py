"""Group tokens into logical lines, and settle those whose meaning depends on where they stand."""

import re
from collections.abc import Container, Iterable, Iterator

from lark import Token

from pdlang.language.findings import Findings
from pdlang.language.limits import MAX_STATEMENT_TOKENS
from pdlang.language.syntax.building import at

# Never names. Every other keyword is also the name of a variable or a label in somebody's program.
RESERVED = frozenset(
    """AND ANYERROR BEGIN CASE CONDITION DIV DO DOWNTO ELSE ENDCONDITION ENDFOR ENDIF ENDMOVE ENDNODEDEF ENDOPEN
    ENDRECORD ENDSELECT ENDTRY ENDWHILE ERRORCLASS ERRORNUM EXPORTED FOR GOTO IF MOD MOVEFLY NOT OF OR PROGRAM
    REPEAT RETURN ROUTINE THEN UNTIL WHEN WHILE WITH XOR""".split()
)
_EVENTS_WITH_OPERAND = frozenset("AT TIME DISTANCE PERCENT EVENT SEGMENT".split())
_EVENT_WORDS = _EVENTS_WITH_OPERAND | frozenset("ACTIVATES DEACTIVATES PAUSES UNPAUSES CYCLES".split())
_NO_OPERAND = frozenset(["", *"AND OR XOR DIV MOD SHL SHR ROL ROR ** DO WITH ADVANCE ENDMOVE SYNCMOVE".split()])
_BEFORE_A_STATEMENT = frozenset(": :: THEN ELSE DO BEGIN REPEAT TRY CATCH".split())
_CLOSERS = {"MOVE": "ENDMOVE", "MOVEFLY": "ENDMOVE", "OPEN": "ENDOPEN"}
_AFTER_A_NAME = frozenset(":= += -= :: : , = <> < <= > >= [ . ) ] * /".split())
_AFTER_AN_EDGE = frozenset("DO AND OR ) , WITH ADVANCE ENDMOVE SYNCMOVE".split())
_CONTINUING = frozenset("WITH TIL ENDMOVE ENDOPEN SYNCMOVE SYNCMOVEFLY".split())
_CONDITION_ENDS = frozenset("DO WITH SYNCMOVE SYNCMOVEFLY".split())
_IN_CONDITIONS = {"AND": "BOTH", "OR": "EITHER", "PLUS": "RISES", "MINUS": "FALLS"}
_END_OF_A_LINE = re.compile(r"[^\S\n]*(?:--|[\n;])")


def logical_lines(tokens: Iterable[Token], findings: Findings) -> Iterator[list[Token]]:
    """Statements, with the lines of a MOVE ... ENDMOVE or an OPEN FILE ... ENDOPEN joined."""
    pending: list[Token] = []
    for line in _physical_lines(tokens, findings):
        if pending and _continues(pending, line):
            pending += line
            if len(pending) > MAX_STATEMENT_TOKENS:
                _refuse_as_too_long(pending, findings)
            continue
        if pending:
            yield pending
        pending = line
    if pending:
        yield pending


def _physical_lines(tokens: Iterable[Token], findings: Findings) -> Iterator[list[Token]]:
    line: list[Token] = []
    brackets = 0
    for token in tokens:
        kind = token.type
        if kind == "NEWLINE" or (kind == "SEMICOLON" and not (brackets > 0 and line[0].type == "ROUTINE")):
            if line:
                yield line
            line, brackets = [], 0
        else:
            line.append(token)
            brackets += (kind == "LPAR") - (kind == "RPAR")
            if len(line) > MAX_STATEMENT_TOKENS:
                _refuse_as_too_long(line, findings)
    if line:
        yield line


def _refuse_as_too_long(statement: list[Token], findings: Findings) -> None:
    message = f"this statement is over the limit of {MAX_STATEMENT_TOKENS:,} names, numbers and symbols"
    findings.give_up(at(statement[0]), message, "split it")


def _block_verb(line: list[Token]) -> Token | None:
    """The MOVE or OPEN that starts the statement of a line, which may follow a label or a CASE."""
    for index, token in enumerate(line):
        if token.type in _CLOSERS and (index == 0 or line[index - 1].upper() in _BEFORE_A_STATEMENT):
            return token
    return None


def lacking_closer(line: list[Token], text: str) -> tuple[Token, str] | None:
    """The verb of a statement that runs on after a comma and is never closed, and the word that closes it."""
    last = line[-1]
    commas = (token for token in line if token == ",") if last.line != line[0].line else ()
    has_run_on = last == "," or any(_END_OF_A_LINE.match(text, comma.end_pos or 0) for comma in commas)
    verb = _block_verb(line) if has_run_on else None
    return (verb, _CLOSERS[verb.type]) if verb and last.type != _CLOSERS[verb.type] else None


def runs_on(line: list[Token]) -> int:
    """1 if a physical line starts a statement that goes on after a comma, -1 if it closes one, and else 0."""
    if _block_verb(line):
        return int(line[-1] == ",")
    return -any(token.type in _CLOSERS.values() for token in line)


def may_be_joined(last: Token, first: Token) -> bool:
    """False if a line that ends with `last` and the next, which starts with `first`, are never one statement."""
    return last.type in ("COMMA", "SEMICOLON") or first.type in _CONTINUING or first.type == "SEMICOLON"


def _continues(pending: list[Token], line: list[Token]) -> bool:
    first = line[0].type
    if pending[-1].type == "COMMA" and first in ("SYSTEM_NAME", "CONDITION", "ADVANCE"):
        return pending[0].type != "SYSTEM_NAME" and ":=" not in line and line[-1] != ":"
    closed = pending[-1].type in ("ENDMOVE", "ENDOPEN")
    return first in _CONTINUING and not closed and _block_verb(pending) is not None


def mark_conditions(line: list[Token]) -> bool:
    """Retype the operators that mean something else in a condition. Returns whether the line has one."""
    inside = found = False
    for index, token in enumerate(line):
        kind = token.type
        if kind in ("WHEN", "TIL") or (kind == "FOR" and index and line[index - 1].type == "WAIT"):
            inside = found = True
        elif not inside:
            continue
        elif kind in _CONDITION_ENDS:
            inside = False
        elif kind in ("AND", "OR") or (kind in _IN_CONDITIONS and _following(line, index) in ("", *_AFTER_AN_EDGE)):
            token.type = _IN_CONDITIONS[kind]
    return found


def is_used_as_name(line: list[Token], index: int, expected: Container[str], has_condition: bool) -> bool:
    """Whether a keyword stands for a name here, given the tokens that the parser could take."""
    kind = line[index].type
    if "NAME" not in expected or kind in RESERVED:
        return False
    if kind not in expected:
        return True
    if [token.type for token in line[max(index - 2, 0) : index]] == ["SEGMENT", "WAIT"]:
        return line[index].upper() not in _NO_OPERAND
    following = _following(line, index)
    if kind in _EVENT_WORDS and (index == 0 or line[index - 1].type != "SIGNAL"):
        lacks_operand = kind in _EVENTS_WITH_OPERAND and following in _NO_OPERAND
        return not has_condition or lacks_operand or following in _AFTER_A_NAME or following in ("+", "-")
    if kind == "CATCH" and following == ":":
        return False
    return following in _AFTER_A_NAME and not (kind == "ARM" and following == "[")


def _following(line: list[Token], index: int) -> str:
    return line[index + 1].upper() if index + 1 < len(line) else ""
