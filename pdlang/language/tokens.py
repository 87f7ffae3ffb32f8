"""Group tokens into logical lines, and settle those whose meaning depends on where they stand."""

from collections.abc import Container, Iterable, Iterator

from lark import Token

# Never names. Every other keyword is also the name of a variable or a label in somebody's program.
RESERVED = frozenset(
    """AND ANYERROR BEGIN CASE CONDITION DIV DO DOWNTO ELSE ENDCONDITION ENDFOR ENDIF ENDMOVE ENDNODEDEF ENDOPEN
    ENDRECORD ENDSELECT ENDTRY ENDWHILE ERRORCLASS ERRORNUM EXPORTED FOR GOTO IF MOD MOVEFLY NOT OF OR PROGRAM
    REPEAT RETURN ROUTINE THEN UNTIL WHEN WHILE WITH XOR""".split()
)
_EVENT_WORDS = frozenset("AT TIME DISTANCE PERCENT EVENT SEGMENT ACTIVATES DEACTIVATES PAUSES UNPAUSES CYCLES".split())
_AFTER_A_NAME = frozenset(":= += -= :: : , = <> < <= > >= [ . ) ] * /".split())
_AFTER_AN_EDGE = frozenset("DO AND OR ) , WITH ADVANCE ENDMOVE SYNCMOVE".split())
_CONTINUING = frozenset("WITH TIL ENDMOVE ENDOPEN SYNCMOVE SYNCMOVEFLY".split())
_CONDITION_ENDS = frozenset("DO WITH SYNCMOVE SYNCMOVEFLY".split())
_IN_CONDITIONS = {"AND": "BOTH", "OR": "EITHER", "PLUS": "RISES", "MINUS": "FALLS"}


def logical_lines(tokens: Iterable[Token]) -> Iterator[list[Token]]:
    """Statements, with the lines of a MOVE ... ENDMOVE or an OPEN FILE ... ENDOPEN joined."""
    pending: list[Token] = []
    for line in _physical_lines(tokens):
        if pending and _continues(pending, line):
            pending += line
            continue
        if pending:
            yield pending
        pending = line
    if pending:
        yield pending


def _physical_lines(tokens: Iterable[Token]) -> Iterator[list[Token]]:
    line: list[Token] = []
    for token in tokens:
        if token.type == "NEWLINE" or (token.type == "SEMICOLON" and not _in_parameter_list(line)):
            if line:
                yield line
            line = []
        else:
            line.append(token)
    if line:
        yield line


def _in_parameter_list(line: list[Token]) -> bool:
    return bool(line) and line[0].type == "ROUTINE" and line.count("(") > line.count(")")  # type: ignore[arg-type]


def _continues(pending: list[Token], line: list[Token]) -> bool:
    first = line[0].type
    if pending[-1].type == "COMMA" and first in ("SYSTEM_NAME", "CONDITION", "ADVANCE"):
        return pending[0].type != "SYSTEM_NAME" and ":=" not in line and line[-1] != ":"
    closed = pending[-1].type in ("ENDMOVE", "ENDOPEN")
    return first in _CONTINUING and not closed and pending[0].type in ("MOVE", "MOVEFLY", "OPEN")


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
    following = _following(line, index)
    if kind in _EVENT_WORDS and (index == 0 or line[index - 1].type != "SIGNAL"):
        return not has_condition or following in _AFTER_A_NAME or following in ("+", "-")
    if kind == "CATCH" and following == ":":
        return False
    return following in _AFTER_A_NAME and not (kind == "ARM" and following == "[")


def _following(line: list[Token], index: int) -> str:
    return line[index + 1].upper() if index + 1 < len(line) else ""
