"""Rename a name in every program that uses it, and in the points and cell files beside them."""

import re
from collections import defaultdict
from functools import partial
from pathlib import Path

from lsprotocol import types as lsp

from pdlang.errors import PdlError
from pdlang.language.checker.expressions import WORD_EVENTS
from pdlang.language.checker.sharing import compare_shared
from pdlang.language.glossary import predefined_names
from pdlang.language.syntax.parser import keywords
from pdlang.lsp.positions import text_edit
from pdlang.lsp.references import Identity, identity_of, references
from pdlang.lsp.saved_names import saved_names
from pdlang.project.buffers import Buffer, Span
from pdlang.project.meanings import Meaning
from pdlang.project.program import Mention, Program
from pdlang.project.project import Project

_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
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
    is_predefined = meaning.kind not in ("field", "label") and name.upper() in predefined_names()
    if is_new and (name.upper() in keywords() or is_predefined):
        raise PdlError(f"{name.upper()} is a word of PDL2")
    found = references(project, program, mention)
    spans: dict[Path, list[Span]] = defaultdict(list)
    for each in found:
        if is_new and _is_taken(project, each.program, meaning, name, each.mention.line):
            raise PdlError(f"{name} is already used in {each.program.path.name}")
        spans[each.program.path].append(each.mention.span)
    if is_new and not identity.is_local:
        _refuse_doubtful_users(project, program, meaning, identity, spans)
    if meaning.kind in ("variable", "field") and not identity.is_local:
        for path in project.programs_in(program.path.parent):
            for file, span in saved_names(project, path, identity, name if is_new else ""):
                spans[file].append(span)
    for path in spans:
        if project.files.read(path)[0].is_private:
            raise PdlError(f"{path.name} is a link to a file that is hidden or outside this folder")
    spans = {path: sorted(set(own)) for path, own in spans.items()}
    if is_new and not identity.is_local:
        _refuse_new_mistakes(project, program, spans, meaning.name, name)
    return {path: [text_edit(project.files.read(path)[1], span, name) for span in own] for path, own in spans.items()}


def _is_taken(project: Project, program: Program, meaning: Meaning, name: str, line: int) -> bool:
    scopes = project.scopes(program.path)
    if meaning.kind == "field":
        return meaning.record.field(name) is not None
    if meaning.kind == "label":
        return name.upper() in map(str.upper, scopes.labels_at(line))
    # The name would hide an event such as START.
    events = (each for each in program.mentions(containing=name.upper()) if each.word.text.upper() == name.upper())
    if name.upper() in WORD_EVENTS and any(events):
        return True
    return scopes.find(name, line) is not None


def _refuse_doubtful_users(
    project: Project, asking: Program, meaning: Meaning, identity: Identity, spans: dict[Path, list[Span]]
) -> None:
    """A mistake in an IMPORT or in an EXPORTED FROM hides that a program uses the name, which would stay as it was."""
    assert identity.home
    home = re.compile(rf"(?:IMPORT|FROM)\W*{re.escape(identity.home.stem)}\b", re.IGNORECASE)
    name = re.compile(rf"\b{identity.name}\b", re.IGNORECASE)
    for other in project.mentioning(identity.name, asking.path.parent):
        if other.path in spans or other.unit.name.upper() == identity.home.stem.upper():
            continue
        for mistake in other.diagnostics:
            if mistake.severity != "error" or mistake.place is None or not mistake.place.line:
                continue
            code = other.buffer.lines[mistake.place.line - 1].partition("--")[0]
            if home.search(code) and name.search(other.buffer.text if "IMPORT" in code.upper() else code):
                advice = f"first mend the mistake on its line {mistake.place.line}"
                raise PdlError(f"{other.path.name} may use {meaning.name} too; {advice}")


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
    shared = compare_shared(program.unit, partial(project.unit_named, asking=program), portable=False)
    return {each.place.line: each.message for each in (*program.diagnostics, *shared) if each.place}


def _home_of(project: Project, path: Path, name: str) -> str | None:
    symbol = project.program(path).unit.symbols.get(name.upper())
    return symbol.place.source.name if symbol else None
