"""Rename a name in every program that uses it, and in the points and cell files beside them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types as lsp

from pdlang.cell.lsv import Filler, Record, parse_lsv
from pdlang.errors import PdlError
from pdlang.language.checker.sharing import compare_shared
from pdlang.language.glossary import predefined_names
from pdlang.language.syntax.parser import keywords
from pdlang.language.syntax.statements import statements
from pdlang.lsp.buffers import Buffer, Span
from pdlang.lsp.meanings import Meaning, meaning_of
from pdlang.lsp.program import Mention, Program
from pdlang.lsp.project import Project
from pdlang.lsp.references import Identity, identity_of, references

_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_WORD_EVENTS = ("START", "STOP", "POWERUP")  # a variable would hide them in conditions
_OWN_KINDS = ("variable", "parameter", "constant", "type", "routine", "field", "label")


def renamable(project: Project, program: Program, mention: Mention | None) -> tuple[Mention, Meaning, Identity]:
    """Raises an error that says why, if it is not."""
    meaning = project.meaning(program, mention) if mention else None
    if mention is None or meaning is None or meaning.kind == "keyword":
        raise PdlError("there is no declared name here")
    if meaning.kind == "program":
        raise PdlError("a program is found by the name of its file, so it cannot be renamed from here")
    identity = identity_of(project, program, meaning, mention.line)
    if meaning.kind not in _OWN_KINDS or (identity.home is None and meaning.symbol is None):
        raise PdlError(f"{meaning.name} is predefined")
    if identity.home is None:
        raise PdlError(f"{meaning.name} is EXPORTED FROM a program that is not in this folder")
    if project.is_in_standard_library(identity.home) and identity.home.parent != program.path.parent:
        raise PdlError(f"{meaning.name} belongs to the standard library")
    return mention, meaning, identity


def rename(project: Project, program: Program, mention: Mention | None, name: str) -> dict[Path, list[lsp.TextEdit]]:
    """Refuses whatever would change the meaning of a program, or cost a point its value."""
    mention, meaning, identity = renamable(project, program, mention)
    is_new = name.upper() != identity.name
    if not _NAME.fullmatch(name):
        raise PdlError("a name is one word of the letters A to Z, digits and _, and starts with no digit")
    is_predefined = meaning.kind not in ("field", "label") and name.upper() in (*predefined_names(), *_WORD_EVENTS)
    if is_new and (name.upper() in keywords() or is_predefined):
        raise PdlError(f"{name.upper()} is a word of PDL2")
    found = references(project, program, mention)
    spans: dict[Path, list[Span]] = defaultdict(list)
    for each in found:
        if is_new and _is_taken(project, each.program, meaning, name, each.mention.line):
            raise PdlError(f"{name} is already declared in {each.program.path.name}")
        spans[each.program.path].append(each.mention.span)
    if meaning.kind in ("variable", "field") and not identity.is_local:
        folder = program.path.parent
        for path in (path for path in project.files.listing(folder) if path.suffix.lower() == ".pdl"):
            for file, span in _saved_names(project, path, identity, name if is_new else ""):
                spans[file].append(span)
    for path in spans:
        if project.files.read(path)[0].is_private:
            raise PdlError(f"{path.name} is a link to a file that is hidden or outside this folder")
    spans = {path: sorted(set(own)) for path, own in spans.items()}
    if is_new and not identity.is_local:
        _refuse_new_mistakes(project, program, spans, meaning.name, name)
    return {path: [project.files.read(path)[1].edit(span, name) for span in own] for path, own in spans.items()}


def _is_taken(project: Project, program: Program, meaning: Meaning, name: str, line: int) -> bool:
    scopes = project.scopes(program.path)
    if meaning.kind == "field":
        return meaning.record.field(name) is not None
    if meaning.kind == "label":
        return name.upper() in map(str.upper, scopes.labels_at(line))
    return scopes.find(name, line) is not None


def _saved_names(project: Project, path: Path, identity: Identity, new: str) -> Iterator[tuple[Path, Span]]:
    """Where the points file and the cell file of one program have the name."""

    def matches(label: str, start: int) -> Iterator[Span]:
        """In a label such as bin.slot[2]."""
        if identity.name not in label.upper():
            return
        program, scopes = project.program(path), project.scopes(path)
        for statement in statements(label):
            for number, word in enumerate(statement.words):
                meaning = meaning_of(scopes, statement._replace(parses=False), number, 0)
                if word.kind == "keyword" and (symbol := scopes.globals.get(word.keyword)) and number == 0:
                    meaning = Meaning("variable", word.text, symbol)
                if meaning and identity_of(project, program, meaning, 0) == identity:
                    yield start + word.start, start + word.end

    if file := project.beside(path, ".lsv"):
        labels = list(_labels_in(project.files.read(file)[1].text))
        if spans := [span for label, start in labels for span in matches(label, start)]:
            taken = (re.split(r"[.\[]", label)[0].upper() for label, _ in labels)
            if not identity.holder and new.upper() in taken:
                raise PdlError(f"{file.name} already has a record {new}; delete that one first")
            yield from ((file, span) for span in spans)
    elif (binary := project.beside(path, ".var")) and not isinstance(points := project.points(path), PdlError):
        is_cut_short = any(record.problem for record in points.records.values())
        if new and any(matches(identity.name, 0)) and (identity.name in points.records or is_cut_short):
            hint = "`pdlang teach` writes a .lsv with :save"
            raise PdlError(f"the points are in {binary.name}, a binary file in which nothing can be renamed: {hint}")
    if (file := project.beside(path, ".toml")) and not isinstance(cell := project.cell(path), PdlError):
        buffer = project.files.read(file)[1]
        for key in cell.table.set:
            start = buffer.text.find(key, buffer.offset_of(*cell.place("set", key)[1:]))
            yield from ((file, span) for span in matches(key, start) if start >= 0)


def _labels_in(text: str) -> Iterator[tuple[str, int]]:
    """What each record and note of a .lsv is about, and where it says so."""
    offset = 0
    for node in parse_lsv("", text):
        if not isinstance(node, Filler):
            is_comment = not isinstance(node, Record) or node.text.lstrip().startswith("--")
            skipped = re.match(r"\s*--\S*\s+" if is_comment else "", node.text)
            if skipped and node.text.startswith(node.name, skipped.end()):
                yield node.name, offset + skipped.end()
        offset += len(node.text)


def _refuse_new_mistakes(project: Project, asking: Program, spans: dict[Path, list[Span]], old: str, new: str) -> None:
    """Other programs may have the new name too, or declare the same record for themselves."""
    folder = asking.path.parent
    others = {each.path for name in (old, new) for each in project.mentioning(name, folder)}
    if len(others) < 2:
        return
    renamed = Project(project.files.encoding)
    renamed.files.buffers |= project.files.buffers
    for path, own in spans.items():
        text, kept_from, parts = project.files.read(path)[1].text, 0, []
        for start, end in own:
            parts += [text[kept_from:start], new]
            kept_from = end
        renamed.files.buffers[path] = Buffer.of("".join([*parts, text[kept_from:]]), project.files.encoding)
    for path in sorted(others):
        before, after = _mistakes(project, path), _mistakes(renamed, path)
        if line := min(after.keys() - before.keys(), default=0):
            raise PdlError(f"that would cause a mistake at {path.name}:{line}: {after[line]}")
        homes = [_home_of(each, path, new) for each in (project, renamed)]
        if homes[0] not in (None, homes[1]):
            raise PdlError(f"in {path.name}, {new} already means something else")


def _mistakes(project: Project, path: Path) -> dict[int, str]:
    """By line."""
    program = project.program(path)
    shared = compare_shared(program.unit, lambda name: (own := project.named(name, program)) and own.unit, False)
    return {each.place.line: each.message for each in (*program.diagnostics, *shared) if each.place}


def _home_of(project: Project, path: Path, name: str) -> str | None:
    symbol = project.program(path).unit.symbols.get(name.upper())
    return symbol.place.source.name if symbol else None
