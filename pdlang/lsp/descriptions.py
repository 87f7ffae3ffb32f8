"""What to say about a name, for hover, completion and signatures."""

import re
from typing import NamedTuple

from pdlang.language.builtins import builtins
from pdlang.language.constants import CONSTANTS
from pdlang.language.glossary import glossary
from pdlang.language.symbols import ConstantSymbol, RoutineSymbol, Symbol, TypeSymbol, Variable
from pdlang.language.system_variables import PER_ARM_TABLES, find_system_variable, system_variables
from pdlang.language.unsimulated import unsimulated_variables
from pdlang.project.meanings import Meaning

NOT_SIMULATED = "A real controller has it, but pdlang does not simulate it."
_LONGEST_COMMENT = 20  # lines
_CODE_AND_COMMENT = re.compile(r"""(?:[^'"-]|-(?!-)|'[^']*'|"[^"]*")*+--(.*)""")
_TRANSFERS = {
    "ENCODE": ("ENCODE(->text : STRING; items... : ANY)", "Writes the items into a string, as WRITE would."),
    "DECODE": ("DECODE(text : STRING; ->items... : ANY)", "Reads the items from a string, as READ would."),
}


class Description(NamedTuple):
    code: str  # in PDL2
    prose: str = ""  # plain text, which may be a user's


def describe(meaning: Meaning) -> list[Description]:
    """One for each form."""
    name = meaning.name
    if symbol := meaning.symbol:
        return [Description(declaration_of(symbol), comment_on(symbol))]
    match meaning.kind:
        case "field":
            return [Description(f"{name} : {meaning.type}", f"A field of {meaning.record}.")]
        case "system variable":
            return [_system_variable(name)]
        case "constant":
            return [_constant(name)]
        case "built-in" if name in _TRANSFERS:
            return [Description(*_TRANSFERS[name])]
        case "built-in":
            forms = [Description(str(form), form.summary) for form in builtins().get(name, [])]
            return forms or [Description(name, NOT_SIMULATED)]
        case "keyword":
            terms = (term for term in glossary() if term.usage and term.name.split()[0] == name)
            return [Description(term.usage, term.summary) for term in terms]
    return []


def declaration_of(symbol: Symbol) -> str:
    shared = isinstance(symbol, Variable | RoutineSymbol) and symbol.exported
    exported = f" EXPORTED FROM {getattr(symbol, 'owner', '')}" if shared else ""
    match symbol:
        case RoutineSymbol():
            return f"ROUTINE {symbol}{exported}"
        case Variable():
            return f"{symbol.name} : {symbol.type}{exported}"
        case ConstantSymbol() if symbol.value is not None and not symbol.place.source.is_private:
            return f"{symbol.name} = {_literal(symbol.value)}"
        case TypeSymbol():
            word = "NODEDEF" if any(name.startswith("$") for name, _ in symbol.type.fields) else "RECORD"
            fields = (name if name[0] == "$" else f"{name.lower()} : {type_}" for name, type_ in symbol.type.fields)
            return "\n  ".join([f"{symbol.name} = {word}", *fields]) + f"\nEND{word}"
    return symbol.name


def comment_on(symbol: Symbol) -> str:
    """The comment at the end of its declaration, or else those directly above it."""
    source, line, _ = symbol.place
    if source.is_private or not 0 < line <= len(source.lines) or (isinstance(symbol, Variable) and symbol.is_parameter):
        return ""
    if own := _CODE_AND_COMMENT.match(source.lines[line - 1]):
        return own[1].strip("- \t")
    above: list[str] = []
    for text in reversed(source.lines[max(line - 1 - _LONGEST_COMMENT, 0) : line - 1]):
        if not text.lstrip().startswith("--"):
            break
        above.insert(0, text.strip("- \t"))
    return "\n".join(filter(None, above))


def _literal(value: object) -> str:
    match value:
        case bool():
            return str(value).upper()
        case str():
            return "'" + value.replace("'", "''").replace("\n", "\\010") + "'"
        case tuple():
            return f"POS({', '.join(map(_literal, value))})"
        case list():
            return "{" + ", ".join("" if part is None else _literal(part) for part in value) + "}"
    return f"{value:.15g}" if isinstance(value, float) and not value.is_integer() else str(value)


def _constant(name: str) -> Description:
    """Most numbers are pdlang's own, so they are not shown."""
    takers = [f"${each.name}" for each in system_variables().values() if name in each.allowed.split()]
    code = f"{name} = {CONSTANTS[name]}" if name in ("MAXINT", "MININT") else name
    return Description(code, f"A value of {' and '.join(takers)}." if takers else "A predefined constant.")


def _system_variable(name: str) -> Description:
    if name in PER_ARM_TABLES:
        return Description(f"{name}[arm]", "The $variables of one arm, as its fields.")
    variable = find_system_variable(name)
    assert variable
    if feature := unsimulated_variables().get(variable.name):
        return Description(name, f"{NOT_SIMULATED} It belongs to: {feature.subject}.")
    facts = [variable.summary]
    if variable.allowed:
        facts.append(f"Allowed: {', '.join(variable.allowed.split()).replace('..', ' to ').removesuffix(' to ')}")
        facts[-1] += " or more." if variable.allowed.endswith("..") else "."
    if variable.start is not None:
        named = (choice for choice in variable.allowed.split() if CONSTANTS.get(choice) == variable.start)
        facts.append(f"It starts as {next(named, _literal(variable.start))}.")
    if "r" in variable.traits:
        facts.append("Read-only.")
    return Description(f"{name} : {variable.type}", " ".join(facts))


def as_markdown(descriptions: list[Description]) -> str:
    """Users' text stays text: it can make no link, no image and no markup."""
    blocks = []
    for code, prose in descriptions:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
        blocks += [f"{fence}pdl2\n{code}\n{fence}"] if code else []
        escaped = re.sub(r"([\\`*\[\]<>#|~&]|(?<!\w)_|_(?!\w)|^[-+=])", r"\\\1", prose, flags=re.MULTILINE)
        blocks += [escaped.replace("\n", "  \n")] if prose else []
    return "\n\n".join(blocks)


def as_plain_text(descriptions: list[Description]) -> str:
    return "\n\n".join(text for description in descriptions for text in description if text)
