"""Answers to the requests that need an analysis, in the protocol's terms. They run on the project's thread."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from lsprotocol import types as lsp

from pdlang.errors import CheckError
from pdlang.language.syntax.formatter import formatted
from pdlang.lsp import colours, outline, references, renaming
from pdlang.lsp.descriptions import Description
from pdlang.lsp.diagnostics import for_editor
from pdlang.lsp.fixes import Fixes
from pdlang.lsp.hover import hover
from pdlang.lsp.misreading import refuse_if_misread
from pdlang.lsp.positions import offset_at, range_of, text_edit
from pdlang.project.buffers import Span
from pdlang.project.program import Mention, Program
from pdlang.project.project import Project

_MOST_LINES_COLOURED = 10_000  # at once; of a longer file, an editor asks for the part that it shows


class Requests:
    """About one open program."""

    def __init__(
        self,
        project: Project,
        path: Path,
        uri_of: Callable[[Path], str],
        markup: Callable[[list[Description]], lsp.MarkupContent],
        opens_as_utf8: bool,
    ) -> None:
        self._project, self._program, self._scopes = project, project.program(path), project.scopes(path)
        self._buffer, self._uri_of, self._markup = self._program.buffer, uri_of, markup
        self._refuse_if_misread = partial(refuse_if_misread, project.files, opens_as_utf8=opens_as_utf8)

    def hover(self, params: lsp.HoverParams) -> lsp.Hover | None:
        mention = self._mention(params.position)
        found = hover(self._project, self._program, mention) if mention else []
        return lsp.Hover(self._markup(found), range_of(self._buffer, mention.span)) if mention and found else None

    def definition(self, params: lsp.DefinitionParams) -> lsp.Location | None:
        mention = self._mention(params.position)
        found = references.definition(self._project, self._program, mention) if mention else None
        return self._location(*found) if found else None

    def references(self, params: lsp.ReferenceParams) -> list[lsp.Location]:
        mention = self._mention(params.position)
        found = references.references(self._project, self._program, mention) if mention else []
        wanted = (each for each in found if params.context.include_declaration or not each.is_declaration)
        return [self._location(each.program, each.mention.span) for each in wanted]

    def prepare_rename(self, params: lsp.PrepareRenameParams) -> lsp.Range:
        mention, _, _ = renaming.renamable(self._project, self._program, self._mention(params.position))
        return range_of(self._buffer, mention.span)

    def rename(self, params: lsp.RenameParams) -> lsp.WorkspaceEdit:
        edits = renaming.rename(self._project, self._program, self._mention(params.position), params.new_name)
        for path in edits:
            self._refuse_if_misread(path)
        return lsp.WorkspaceEdit({self._uri_of(path): own for path, own in edits.items()})

    def outline(self, _: lsp.DocumentSymbolParams) -> list[lsp.DocumentSymbol]:
        return outline.outline(self._program, self._scopes)

    def folds(self, _: lsp.FoldingRangeParams) -> list[lsp.FoldingRange]:
        return outline.folds(self._program, self._scopes)

    def colours(self, params: lsp.SemanticTokensParams | lsp.SemanticTokensRangeParams) -> lsp.SemanticTokens | None:
        span = self._span(params.range) if isinstance(params, lsp.SemanticTokensRangeParams) else None
        if span is None and len(self._buffer.lines) > _MOST_LINES_COLOURED:
            return None
        return lsp.SemanticTokens(colours.semantic_tokens(self._program, self._scopes, span))

    def quick_fixes(self, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
        """For the mistakes on the lines of the range."""
        is_wanted = not params.context.only or lsp.CodeActionKind.QuickFix in params.context.only
        if not is_wanted or self._buffer.has_stray_return:
            return []
        actions, uri = [], params.text_document.uri
        for diagnostic in self._program.diagnostics:
            if diagnostic.place and params.range.start.line < diagnostic.place.line <= params.range.end.line + 1:
                for title, edits in Fixes(self._program, self._scopes, diagnostic):
                    edit = lsp.WorkspaceEdit({uri: [text_edit(self._buffer, *each) for each in edits]})
                    mended = [for_editor(self._buffer, diagnostic)]
                    actions.append(lsp.CodeAction(title, lsp.CodeActionKind.QuickFix, mended, edit=edit))
        return actions

    def format(self, _: lsp.DocumentFormattingParams) -> list[lsp.TextEdit] | None:
        """One edit for each line that changes, so the editor keeps its line ends and its cursor."""
        self._refuse_if_misread(self._program.path)
        try:
            lines = formatted(self._buffer.text).split("\n")
        except CheckError:  # the mistakes are underlined already
            return None
        changes = zip(self._buffer.starts, self._buffer.lines, lines, strict=True)
        return [text_edit(self._buffer, (start, start + len(old)), new) for start, old, new in changes if new != old]

    def _mention(self, position: lsp.Position) -> Mention | None:
        return self._program.mention_at(offset_at(self._buffer, position))

    def _span(self, range_: lsp.Range) -> Span:
        return offset_at(self._buffer, range_.start), offset_at(self._buffer, range_.end)

    def _location(self, program: Program, span: Span) -> lsp.Location:
        return lsp.Location(self._uri_of(program.path), range_of(program.buffer, span))
