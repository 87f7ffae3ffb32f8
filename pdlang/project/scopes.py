"""Which names are in scope on each line, also where the checker has lost a declaration to a mistake."""

from bisect import bisect_right
from collections import ChainMap
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pdlang.errors import Place
from pdlang.language.symbols import ConstantSymbol, RoutineSymbol, Symbol, TypeSymbol, Variable
from pdlang.language.syntax import nodes as s
from pdlang.language.syntax.statements import Word
from pdlang.language.types import ANY, SIMPLE
from pdlang.project.program import Mention, Program

SECTIONS = ("CONST", "TYPE", "VAR")


class Region(NamedTuple):
    """The lines of a routine or of a record, from 1."""

    first: int
    last: int
    name: str
    symbols: dict[str, Symbol]
    begin: int = 0  # the line of its BEGIN


class Scopes:
    """It keeps no node, so it stays good while the text changes within a line."""

    def __init__(self, program: Program) -> None:
        self.path, self.buffer, self.unit = program.path, program.buffer, program.unit
        self.globals = dict(program.unit.symbols)
        self.routines: list[Region] = []
        self.records: list[Region] = []
        self.labels: list[tuple[int, str]] = []  # with their lines
        self.begin = len(program.buffer.lines) + 1  # the line of the main BEGIN
        self._find_regions(program)
        checked = {routine.place.line: routine.scope for routine in program.unit.routines}
        lost = [piece.line + each.place.line for piece in program.pieces for each in piece.mistakes if each.place]
        for region in self.routines:
            if region.first in checked:
                region.symbols.update(checked[region.first])
            else:
                lost += range(region.first, max(region.begin, region.first + 1))
        for line in lost:
            for mention in program.mentions_on(line):
                self._recover(mention)

    def routine_at(self, line: int) -> Region | None:
        return _region_at(self.routines, line)

    def record_at(self, line: int) -> Region | None:
        return _region_at(self.records, line)

    def visible(self, line: int) -> Mapping[str, Symbol]:
        """By name in capitals."""
        region = self.routine_at(line)
        return ChainMap(region.symbols, self.globals) if region else self.globals

    def find(self, name: str, line: int) -> Symbol | None:
        region, key = self.routine_at(line), name.upper()
        return (region.symbols.get(key) if region else None) or self.globals.get(key)

    def is_among_statements(self, line: int) -> bool:
        region = self.routine_at(line)
        return 0 < region.begin < line if region else line > self.begin

    def labels_at(self, line: int) -> list[str]:
        return [name for own, name in self.labels if self.routine_at(own) is self.routine_at(line)]

    def _find_regions(self, program: Program) -> None:
        declarations = program.tree.declarations
        headers_alone = {node.at for node in declarations if isinstance(node, s.Routine) and node.body is None}
        local = (node for routine in declarations if isinstance(routine, s.Routine) for node in routine.declarations)
        for record in sorted((n for n in (*declarations, *local) if isinstance(n, s.Record)), key=lambda n: n.at):
            self.records.append(Region(record.at[0], self.buffer.line_of(record.range[1]) + 1, record.name, {}))
        is_open = False
        for item in program.items:
            if isinstance(item, s.Label):
                self.labels.append((item.at[0], item.name))
            elif isinstance(item, s.Routine | s.Marker):
                line, word = item.at[0], item.word if isinstance(item, s.Marker) else "ROUTINE"
                if word == "ROUTINE":
                    words = [] if isinstance(item, s.Routine) else program.mentions_on(line)[0].words
                    name = item.name if isinstance(item, s.Routine) else "".join(each.text for each in words[1:2])
                    is_open = item.at not in headers_alone and "EXPORTED" not in (each.keyword for each in words)
                    last = len(self.buffer.lines) if is_open else self.buffer.line_of(item.range[1]) + 1
                    self.routines.append(Region(line, last, name, {}))
                elif word == "BEGIN" and is_open and not self.routines[-1].begin:
                    self.routines[-1] = self.routines[-1]._replace(begin=line)
                elif word in ("BEGIN", "END") and is_open:  # a second BEGIN is the program's, after a missing END
                    self.routines[-1], is_open = self.routines[-1]._replace(last=line - (word == "BEGIN")), False
                if word == "BEGIN" and not is_open:
                    self.begin = line

    def _recover(self, mention: Mention) -> None:
        """Put the name in scope if it looks as if it were declared here."""
        words, number, line = mention.words, mention.number, mention.line
        name, record = mention.word.text, self.record_at(line)
        if number not in declared_in(words) or (record and record.first < line) or self.is_among_statements(line):
            return
        place = Place(self.unit.source, line, mention.span[0] - self.buffer.starts[line - 1] + 1)
        region, is_header = self.routine_at(line), words[0].keyword == "ROUTINE"
        if is_header and number == 1:
            self.globals.setdefault(name.upper(), RoutineSymbol(name, place, self.unit.name, [], None))
            return
        symbol: Symbol = ConstantSymbol(name, place, ANY, None)
        if text_at(words, number + 1) != "=":
            colon = next((index for index in range(number, len(words)) if words[index].text == ":"), len(words))
            named = self.globals.get(kind := text_at(words, colon + 1))
            type_ = named.type if isinstance(named, TypeSymbol) else SIMPLE.get(kind, ANY)
            symbol = Variable(name, place, type_, "" if region else self.unit.name, is_parameter=is_header)
        (region.symbols if region else self.globals).setdefault(name.upper(), symbol)


def text_at(words: list[Word], number: int) -> str:
    """In capitals; nothing beyond either end."""
    return words[number].text.upper() if 0 <= number < len(words) else ""


def declared_in(words: list[Word]) -> Iterator[int]:
    """The numbers of the words that a statement declares, as far as its shape tells."""
    if words[0].keyword == "ROUTINE":
        yield 1
        starts = [
            index + 1 for index, word in enumerate(words) if word.text == ";" or (word.text == "(" and index == 2)
        ]
    else:
        start = next((index for index, word in enumerate(words) if word.keyword not in SECTIONS), len(words))
        starts = [start] if start or text_at(words, 1) in (",", ":", "=") else []
    for number in starts:
        while number < len(words) and words[number].kind == "name":
            yield number
            number = number + 2 if text_at(words, number + 1) == "," else len(words)


def _region_at(regions: list[Region], line: int) -> Region | None:
    index = bisect_right(regions, line, key=lambda region: region.first) - 1
    return regions[index] if index >= 0 and line <= regions[index].last else None
