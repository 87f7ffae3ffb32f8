"""What a word means. It is told from the words around it, so it also works on a line that does not parse."""

from typing import Literal, NamedTuple

from pdlang.language.builtins import forms_of
from pdlang.language.checker.expressions import WORD_EVENTS
from pdlang.language.glossary import predefined_names
from pdlang.language.symbols import ConstantSymbol, RoutineSymbol, Symbol, TypeSymbol, Variable
from pdlang.language.syntax.statements import Statement, Word
from pdlang.language.system_variables import PER_ARM_TABLES, find_system_variable
from pdlang.language.types import ANY, REAL, TYPE_WORDS, Type
from pdlang.project.scopes import Scopes, declared_in, text_at

Kind = Literal[
    "variable",
    "parameter",
    "constant",
    "type",
    "routine",
    "field",
    "label",
    "program",
    "built-in",
    "system variable",
    "keyword",
]

NAME_PROGRAMS = frozenset(
    """FROM ACTIVATE DEACTIVATE PAUSE UNPAUSE BYPASS CALL ACTIVATES DEACTIVATES PAUSES UNPAUSES CYCLES""".split()
)
FRAMES = ("BASE", "TOOL", "UFRAME")
ARM_TABLE = Type("ARM TABLE")  # of $ARM_DATA[1], whose fields are $variables
_EVENTS_OF_A_PROGRAM = ("EVENT", "ERRORNUM", "ERRORCLASS", "ANYERROR")  # BY and its name may follow
_OPENER_OF = {")": "(", "]": "["}
_MOST_STEPS = 200  # in one chain of fields and indexes


class Meaning(NamedTuple):
    """A constant or a type without a symbol is predefined."""

    kind: Kind
    name: str
    symbol: Symbol | None = None
    type: Type = ANY
    record: Type = ANY  # that holds a field


def meaning_of(scopes: Scopes, words: Statement, number: int, line: int) -> Meaning | None:
    word, before = words[number], words[number - 1].keyword if number else ""
    name, key = word.text, word.text.upper()
    if word.kind == "string" and before == "IMPORT":
        return Meaning("program", name[1:-1])
    if word.kind == "keyword" and not (word.is_doubtful and _may_be_a_name(scopes, words, number, line)):
        return Meaning("keyword", key)
    if word.kind not in ("name", "variable", "keyword"):
        return None
    if text_at(words, number - 1) == ".":
        return field_of(type_ending_at(scopes, words, number - 2, line), name)
    if word.kind == "variable":
        return _system_variable(name)
    if before == "PROGRAM" or _names_a_program(words, number):
        return Meaning("program", name)
    if words[0].keyword == "PROGRAM" or before in ("AT", "AFTER", "BEFORE"):
        return Meaning("keyword", key)
    if before == "END" and not scopes.routine_at(line):
        return Meaning("program", name)
    if before in ("ROUTINE", "END"):
        return of_symbol(scopes.globals[key]) if key in scopes.globals else None
    if before == "GOTO" or (text_at(words, number + 1) == "::" and not is_in_brackets(words, number)):
        return Meaning("label", name)
    if (record := scopes.record_at(line)) and number in declared_in(words):
        holder = scopes.find(record.name, line)
        is_field = words[0].kind == "name" and text_at(words, number + 1) != "="
        if is_field and isinstance(holder, TypeSymbol) and (field := field_of(holder.type, name)):
            return field
    symbol = scopes.find(name, line)
    is_called = text_at(words, number + 1) == "(" and before not in ("WRITE", "READ", "FILE")
    # No variable hides the name of a type, a frame, or a built-in that is called.
    if (
        (key in TYPE_WORDS and is_type_wanted(words, number))
        or (key in FRAMES and before == "IN")
        or (is_called and forms_of(key) and not isinstance(symbol, RoutineSymbol))
    ):
        symbol = None
    if symbol is None and key in WORD_EVENTS and any(each.keyword in ("WHEN", "WAIT", "TIL") for each in words):
        return Meaning("keyword", key)
    return of_symbol(symbol) if symbol else _predefined(key)


def of_symbol(symbol: Symbol) -> Meaning:
    match symbol:
        case Variable():
            return Meaning("parameter" if symbol.is_parameter else "variable", symbol.name, symbol, symbol.type)
        case RoutineSymbol():
            return Meaning("routine", symbol.name, symbol, symbol.result or ANY)
        case ConstantSymbol():
            return Meaning("constant", symbol.name, symbol, symbol.type)
    assert isinstance(symbol, TypeSymbol)
    return Meaning("type", symbol.name, symbol, symbol.type)


def field_of(holder: Type, name: str) -> Meaning | None:
    if holder is ARM_TABLE or name.startswith("$"):
        return _system_variable(name)
    found = holder.field(name)
    return Meaning("field", name, type=found[1], record=holder) if found else None


def type_ending_at(scopes: Scopes, words: list[Word], number: int, line: int) -> Type:
    """Of the variable, part or call whose last word has this number."""
    steps: list[str] = []  # the fields and indexes, from the last
    while number > 0 and len(steps) < _MOST_STEPS:
        if words[number].text == "]":
            steps.append("[")
            number = opener_before(words, number) - 1
        elif words[number].text == ")":
            opener = opener_before(words, number)
            number = opener - 1 if opener > 0 and words[opener - 1].kind == "name" else number - 1
        elif words[number - 1].text == ".":
            steps.append(words[number].text)
            number -= 2
        else:
            break
    if number < 0 or len(steps) == _MOST_STEPS:
        return ANY
    root = meaning_of(scopes, words, number, line)
    type_ = root.type if root else ANY
    for step in reversed(steps):
        if step != "[":
            type_ = field.type if (field := field_of(type_, step)) else ANY
        elif type_ is not ARM_TABLE:
            type_ = REAL if type_.kind == "JOINTPOS" else type_.leaf
    return type_


def opener_before(words: list[Word], closer: int) -> int:
    """The number of the bracket that this one closes; 0 if there is none."""
    depth = 0
    for number in range(closer, -1, -1):
        depth += (words[number].text in _OPENER_OF) - (words[number].text in _OPENER_OF.values())
        if depth == 0:
            return number
    return 0


def is_in_brackets(words: list[Word], number: int) -> bool:
    return sum((word.text == "(") - (word.text == ")") for word in words[:number]) > 0


def is_type_wanted(words: list[Word], number: int) -> bool:
    return text_at(words, number - 1) in (":", "OF") and any(True for _ in declared_in(words))


def _may_be_a_name(scopes: Scopes, words: Statement, number: int, line: int) -> bool:
    before = words[number - 1]
    return before.text == "." or (not before.ends_a_value and scopes.find(words[number].text, line) is not None)


def _names_a_program(words: list[Word], number: int) -> bool:
    if number and words[number - 1].keyword == "BY":
        earlier = (word.keyword for word in reversed(words[: number - 1]) if word.keyword)
        return next(earlier, "") in _EVENTS_OF_A_PROGRAM
    if words[0].kind == "name" and text_at(words, 1) != "::":
        return number > 0 and words[number - 1].keyword == "FROM"
    while number > 2 and words[number - 1].text == "," and words[number - 2].kind == "name":
        number -= 2
    return number > 0 and words[number - 1].keyword in NAME_PROGRAMS


def _system_variable(name: str) -> Meaning | None:
    name = "$" + name.upper().removeprefix("$")
    if name in PER_ARM_TABLES:
        return Meaning("system variable", name, type=ARM_TABLE)
    variable = find_system_variable(name)
    return Meaning("system variable", name, type=variable.type) if variable else None


def _predefined(key: str) -> Meaning | None:
    match predefined_names().get(key):
        case "built-in":
            return Meaning("built-in", key, type=next((form.result for form in forms_of(key) if form.result), ANY))
        case "constant":
            return Meaning("constant", key)
        case "type":
            return Meaning("type", key)
    return None
