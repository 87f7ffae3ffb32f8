"""The Language Server Protocol, on pygls."""

import gc
import logging
import os
import sys
from collections.abc import Awaitable, Callable
from functools import partial
from importlib.metadata import version
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, lsp_method

from pdlang.errors import PdlError
from pdlang.lsp import colours
from pdlang.lsp.completion import offer
from pdlang.lsp.descriptions import Description, as_markdown, as_plain_text, describe
from pdlang.lsp.diagnostics import is_points_file
from pdlang.lsp.positions import index_at
from pdlang.lsp.requests import Requests
from pdlang.lsp.session import Document, Session
from pdlang.lsp.signatures import signature_help
from pdlang.project.scopes import Scopes

_ANSWERS: list[tuple[str, Callable[[Requests, Any], object], object]] = [
    (lsp.TEXT_DOCUMENT_HOVER, Requests.hover, None),
    (lsp.TEXT_DOCUMENT_DEFINITION, Requests.definition, None),
    (lsp.TEXT_DOCUMENT_REFERENCES, Requests.references, None),
    (lsp.TEXT_DOCUMENT_PREPARE_RENAME, Requests.prepare_rename, None),
    (lsp.TEXT_DOCUMENT_RENAME, Requests.rename, None),
    (lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL, Requests.outline, None),
    (lsp.TEXT_DOCUMENT_FOLDING_RANGE, Requests.folds, None),
    (lsp.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, Requests.colours, colours.LEGEND),
    (lsp.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, Requests.colours, colours.LEGEND),
    (lsp.TEXT_DOCUMENT_CODE_ACTION, Requests.quick_fixes, lsp.CodeActionOptions([lsp.CodeActionKind.QuickFix])),
    (lsp.TEXT_DOCUMENT_FORMATTING, Requests.format, None),
]
_ITEM = lsp.CompletionItemKind
_ITEM_KINDS = {
    "variable": _ITEM.Variable,
    "parameter": _ITEM.Variable,
    "system variable": _ITEM.Variable,
    "constant": _ITEM.Constant,
    "type": _ITEM.Struct,
    "routine": _ITEM.Function,
    "built-in": _ITEM.Function,
    "field": _ITEM.Field,
    "label": _ITEM.Reference,
    "program": _ITEM.Module,
    "keyword": _ITEM.Keyword,
}
_SWITCH_INTERVAL_S = 0.0005  # Python's 5 ms would add up over the hand-overs of one message
_ALLOCATIONS_PER_COLLECTION = 100_000  # at Python's 700, searching the trees for garbage takes longer than checking


class _Protocol(LanguageServerProtocol):
    """pygls would keep a second copy of each text, whose lines also break at a form feed."""

    @lsp_method(lsp.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: lsp.DidChangeTextDocumentParams) -> Any:
        yield self.fm.features[lsp.TEXT_DOCUMENT_DID_CHANGE], (params,), None


class Server:
    def __init__(self) -> None:
        self.lsp = LanguageServer("pdlang", version("pdlang"), protocol_cls=_Protocol)
        self.is_shut_down = False
        self._on(lsp.INITIALIZE, self._initialize)
        self._on(lsp.SHUTDOWN, self._shut_down)
        self._on(lsp.TEXT_DOCUMENT_DID_OPEN, lambda params: self._session.open(params.text_document))
        self._on(lsp.TEXT_DOCUMENT_DID_CHANGE, lambda params: self._session.change(params))
        self._on(lsp.TEXT_DOCUMENT_DID_CLOSE, lambda params: self._session.close(params.text_document.uri))
        for method in (lsp.TEXT_DOCUMENT_DID_SAVE, lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES):
            self._on(method, lambda _: self._session.check_again())
        self._on_request(lsp.TEXT_DOCUMENT_COMPLETION, self._complete, lsp.CompletionOptions(["$", "."]))
        self._on_request(lsp.TEXT_DOCUMENT_SIGNATURE_HELP, self._signatures, lsp.SignatureHelpOptions(["(", ","]))
        for method, answer, options in _ANSWERS:
            self._on_request(method, partial(self._analysed, answer), options)

    def _on(self, method: str, handle: Callable[[Any], None]) -> None:
        self.lsp.feature(method)(lambda params: handle(params))  # pygls sets attributes, which a method cannot have

    def _on_request(self, method: str, answer: Callable[[Document, Any], Awaitable[object]], options: object) -> None:
        async def handle(params: Any) -> object:
            document = self._session.documents.get(params.text_document.uri)
            try:
                return await answer(document, params) if document and not is_points_file(document.path) else None
            except PdlError as error:
                raise JsonRpcException(error.message, lsp.LSPErrorCodes.RequestFailed) from None

        self.lsp.feature(method, options)(handle)

    def _initialize(self, params: lsp.InitializeParams) -> None:
        encoding = lsp.PositionEncodingKind(self.lsp.workspace.position_encoding or "utf-16").value
        self._session = Session(encoding, self.lsp.text_document_publish_diagnostics)
        documents = params.capabilities.text_document
        formats = documents.hover.content_format if documents and documents.hover else None
        self._takes_markdown = lsp.MarkupKind.Markdown in (formats or ())
        options = params.initialization_options
        self._opens_as_utf8 = isinstance(options, dict) and bool(options.get("opensAsUtf8"))

    def _shut_down(self, _: None) -> None:
        self.is_shut_down = True
        self._session.end()

    def _markup(self, descriptions: list[Description]) -> lsp.MarkupContent:
        if self._takes_markdown:
            return lsp.MarkupContent(lsp.MarkupKind.Markdown, as_markdown(descriptions))
        return lsp.MarkupContent(lsp.MarkupKind.PlainText, as_plain_text(descriptions))

    async def _analysed(self, answer: Callable[[Requests, Any], object], document: Document, params: Any) -> object:
        session = self._session

        def work() -> object:
            session.project.files.look_for_changes()
            requests = Requests(session.project, document.path, session.uri_of, self._markup, self._opens_as_utf8)
            return answer(requests, params)

        return await session.work(work)

    async def _at_cursor(self, document: Document, position: lsp.Position) -> tuple[Scopes, int, str]:
        """The scopes, the line from 1, and its text up to the cursor."""
        line, index = index_at(document.buffer, position)
        before = document.buffer.lines[line][:index]
        return await self._session.scopes_for(document, line), line + 1, before

    async def _signatures(self, document: Document, params: lsp.SignatureHelpParams) -> lsp.SignatureHelp | None:
        return signature_help(*await self._at_cursor(document, params.position))

    async def _complete(self, document: Document, params: lsp.CompletionParams) -> lsp.CompletionList:
        scopes, line, before = await self._at_cursor(document, params.position)
        typed, meanings, is_complete = offer(scopes, line, before, document.programs)
        # Editors differ on whether a $ is part of a word, so each item says what it replaces.
        end = document.buffer.units(before)
        replaced = lsp.Range(lsp.Position(line - 1, end - len(typed)), lsp.Position(line - 1, end))
        items = []
        for rank, meaning in enumerate(meanings):
            code, prose = next(iter(describe(meaning)), Description(""))
            items.append(
                lsp.CompletionItem(
                    meaning.name,
                    kind=_ITEM_KINDS[meaning.kind],
                    detail=code.partition("\n")[0] or None,
                    documentation=prose or None,
                    sort_text=f"{rank:03}",
                    text_edit=lsp.TextEdit(replaced, meaning.name),
                )
            )
        return lsp.CompletionList(not is_complete, items)


def _is_a_fault(record: logging.LogRecord) -> bool:
    """pygls also logs a traceback for a request that was refused on purpose."""
    return not (record.exc_info and isinstance(record.exc_info[1], JsonRpcException))


def serve() -> int:
    """On standard input and output. Returns the exit status."""
    server = Server()
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    logging.getLogger("pygls").setLevel(logging.ERROR)
    logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_a_fault)
    server.lsp.start_io(stdout=os.fdopen(os.dup(sys.stdout.fileno()), "wb"))  # pygls closes it
    return 0 if server.is_shut_down else 1
