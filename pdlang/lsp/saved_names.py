"""Where the points file and the cell file of a program name a variable or a field, so that a rename reaches them."""

import re
from collections.abc import Iterator
from pathlib import Path

from pdlang.cell.lsv import Filler, parse_lsv
from pdlang.cell.point import variable_name
from pdlang.errors import PdlError
from pdlang.language.syntax.statements import statements
from pdlang.lsp.references import Identity, identity_of
from pdlang.project.buffers import Span
from pdlang.project.meanings import meaning_of
from pdlang.project.project import Project

_COMMENT_MARK = re.compile(r"\s*--\S*\s+")


def saved_names(project: Project, program: Path, identity: Identity, new: str) -> Iterator[tuple[Path, Span]]:
    """`new` is empty if only the letter case changes. Raises if a value would be lost."""
    if file := project.beside(program, ".lsv"):
        text = project.files.read(file)[1].text
        labels = list(_labels_in(text)) if any(name in text.upper() for name in (identity.name, new.upper())) else []
        is_taken = any(variable_name(label).upper() == new.upper() for label, _ in labels)
        if is_taken and any(_matches(project, program, identity, identity.name)):
            raise PdlError(f"{file.name} already has a record {new}; delete that one first")
        for label, start in labels:
            yield from ((file, span) for span in _matches(project, program, identity, label, start))
    elif new and (file := project.beside(program, ".var")) and any(_matches(project, program, identity, identity.name)):
        points = project.points(program)
        is_unreadable = isinstance(points, PdlError) or any(record.problem for record in points.records.values())
        if is_unreadable or (not isinstance(points, PdlError) and identity.name in points.records):
            advice = "have the controller translate it to a .lsv first"
            raise PdlError(f"the points are in {file.name}, a binary file in which nothing can be renamed; {advice}")
    if (file := project.beside(program, ".toml")) and identity.name in project.files.read(file)[1].text.upper():
        yield from ((file, span) for span in _settings(project, program, file, identity))


def _matches(project: Project, path: Path, identity: Identity, label: str, start: int = 0) -> Iterator[Span]:
    """In a label such as bin.slot[2], which starts at this offset."""
    if identity.name not in label.upper():
        return
    program, scopes = project.program(path), project.scopes(path)
    for statement in statements(label):
        words = [word._replace(kind="name") if word.keyword else word for word in statement]
        for number, word in enumerate(words):
            meaning = meaning_of(scopes, words, number, 0)
            if meaning and identity_of(project, program, meaning, 0) == identity:
                yield start + word.start, start + word.end


def _labels_in(text: str) -> Iterator[tuple[str, int]]:
    """What each record and note of a .lsv is about, and where it says so."""
    offset = 0
    for node in parse_lsv("", text):
        if not isinstance(node, Filler):
            mark = _COMMENT_MARK.match(node.text)
            if node.text.startswith(node.name, start := mark.end() if mark else 0):
                yield node.name, offset + start
        offset += len(node.text)


def _settings(project: Project, path: Path, file: Path, identity: Identity) -> Iterator[Span]:
    """The keys under [set]. One may start with the name of a program, or be a variable of a plant."""
    cell = project.cell(path)
    if isinstance(cell, PdlError):
        raise PdlError(f"{file.name} may set this name, but it has a mistake: {cell.message}")
    program, buffer = project.program(path), project.files.read(file)[1]
    loaded = [program, *filter(None, (project.named(name, program) for name in cell.table.plants))]
    for key in cell.table.set:
        start, first = buffer.text.find(key, buffer.offset_of(*cell.place("set", key)[1:])), variable_name(key)
        if start < 0:  # it is spelt with escapes
            continue
        if holder := next((each for each in loaded if first.upper() in each.unit.symbols), None):
            yield from _matches(project, holder.path, identity, key, start)
        elif holder := project.named(first, program):
            yield from _matches(project, holder.path, identity, key[len(first) + 1 :], start + len(first) + 1)
