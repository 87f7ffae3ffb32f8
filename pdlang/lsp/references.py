"""Where a name is declared, and where it is used."""

from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import NamedTuple

from pdlang.language.symbols import RoutineSymbol, Symbol, Variable
from pdlang.project.buffers import Span
from pdlang.project.meanings import Meaning
from pdlang.project.program import Mention, Program
from pdlang.project.project import Project
from pdlang.project.scopes import declared_in, text_at


class Identity(NamedTuple):
    """Equal for the mentions of one thing, in whichever file they are."""

    home: Path | None  # of the program that holds it; None if that is absent or if the name is predefined
    holder: Hashable  # the routine, the record or the absent program
    name: str
    is_local: bool = False  # no other file can name it


class Reference(NamedTuple):
    program: Program
    mention: Mention

    @property
    def is_declaration(self) -> bool:
        words, number = self.mention.words, self.mention.number
        is_label = text_at(words, number + 1) == "::" and number == 0
        return is_label or words[number - 1].keyword == "PROGRAM" or number in declared_in(words)


def identity_of(project: Project, program: Program, meaning: Meaning, line: int) -> Identity:
    scopes, key = project.scopes(program.path), meaning.name.upper()
    routine = region.name.upper() if (region := scopes.routine_at(line)) else ""
    if meaning.kind == "label":
        return Identity(program.path, ("label", routine), key, is_local=True)
    if meaning.kind == "program":
        named = project.named(meaning.name, program)
        return Identity(named.path if named else None, "program", "" if named else key)
    if meaning.kind == "field":
        record = scopes.find(meaning.record.name, line)
        return Identity(_file_of(record) if record else None, ("field", str(meaning.record).upper()), key)
    if (symbol := meaning.symbol) is None:
        return Identity(None, meaning.kind, key)
    if isinstance(symbol, Variable | RoutineSymbol) and symbol.owner:
        owner = project.owner_of(symbol)
        return Identity(owner.path, "", key) if owner else Identity(None, symbol.owner.upper(), key)
    if region and region.symbols.get(key) is symbol:
        return Identity(program.path, ("routine", routine), key, is_local=True)
    return Identity(_file_of(symbol), "", key)


def references(project: Project, program: Program, mention: Mention) -> list[Reference]:
    """In the program's folder, and in the file that declares the name."""
    meaning = project.meaning(program, mention)
    if meaning is None or meaning.kind == "keyword":
        return []
    wanted, text = identity_of(project, program, meaning, mention.line), meaning.name.upper().removeprefix("$")
    programs = [program]
    if not wanted.is_local:
        programs += project.mentioning(text, program.path.parent)
        programs += [project.program(wanted.home)] if wanted.home else []
    return [found for each in dict.fromkeys(programs) for found in _references_in(project, each, text, wanted)]


def definition(project: Project, program: Program, mention: Mention) -> tuple[Program, Span] | None:
    """Of a routine, that is its body."""
    if (meaning := project.meaning(program, mention)) is None:
        return None
    if meaning.symbol:
        symbol = project.original(meaning.symbol)
        return _named_at(project.program(_file_of(symbol)), symbol)
    wanted = identity_of(project, program, meaning, mention.line)
    if wanted.home is None:
        return None
    home = project.program(wanted.home)
    if meaning.kind == "program":
        return _named_at(home, home.unit.main)
    found = _references_in(project, home, wanted.name, wanted)
    return next(((home, each.mention.span) for each in found if each.is_declaration), None)


def _references_in(project: Project, program: Program, text: str, wanted: Identity) -> Iterator[Reference]:
    for mention in program.mentions(containing=text):
        is_alike = mention.word.text.upper().strip("$'\"") == text
        meaning = project.meaning(program, mention) if is_alike and not _is_in_an_open_string(mention) else None
        if meaning and identity_of(project, program, meaning, mention.line) == wanted:
            yield Reference(program, mention)


def _is_in_an_open_string(mention: Mention) -> bool:
    """The lexer reads what follows an unmatched quote as code."""
    return any(word.text in ("'", '"') for word in mention.words[: mention.number])


def _file_of(symbol: Symbol) -> Path:
    return Path(symbol.place.source.name)


def _named_at(program: Program, symbol: Symbol) -> tuple[Program, Span]:
    start = program.buffer.offset_of(*symbol.place[1:])
    return program, (start, start + len(symbol.name))
