"""The open documents, and when each is checked.

The event loop only ever applies edits and answers from what is known. All analysis runs on one other thread, which
owns the project, so a long file holds up neither typing nor completion.
"""

import asyncio
import logging
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import ParamSpec, TypeVar
from urllib.parse import quote

from lsprotocol import types as lsp
from pygls.uris import from_fs_path, to_fs_path

from pdlang.errors import Diagnostic
from pdlang.lsp.diagnostics import carried_over, first_findings, for_editor, further_findings, is_points_file
from pdlang.lsp.positions import changed
from pdlang.project.buffers import Buffer
from pdlang.project.project import GaveWayError, Project
from pdlang.project.scopes import Scopes

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_Findings = Callable[[Project, Path], Iterable[Diagnostic]]

_SHORT_FILE = 400  # lines; up to here, the first findings wait for the slower ones, so that all appear at once
_PATIENCE_S = 0.1  # but no longer than this
_PATIENCE_AT_OPENING_S = 3.0  # when the robot is loaded too
_GRACE_S = 0.002  # lets the request for completion that follows a keystroke go first
_GRACE_S_PER_LINE = 2e-6  # so that a burst of keystrokes in a very long file is analysed once
_PAUSE_S_PER_LINE = 5e-6  # without a keystroke, before the slower checks start; the longer they take, the later
_POLL_S = 1.0  # for changes on disk, since not every editor reports them
_NO_FOLDER = "<not saved>"  # for a document that is no file, so that it has no neighbours


@dataclass
class Document:
    uri: str
    path: Path
    buffer: Buffer
    version: int
    scopes: Scopes | None = None  # of an earlier text, perhaps
    programs: list[str] = field(default_factory=list)  # that it could name
    is_checked: bool = False  # its last check was not cut short
    further: tuple[Buffer, list[lsp.Diagnostic]] | None = None  # the slower findings, and the text that had them
    published: tuple[int, list[lsp.Diagnostic]] | None = None


class Session:
    def __init__(self, encoding: str, publish: Callable[[lsp.PublishDiagnosticsParams], None]) -> None:
        self.project = Project(encoding)
        self.documents: dict[str, Document] = {}  # by URI; the one edited last comes last
        self._encoding, self._publish = encoding, publish
        self._worker = ThreadPoolExecutor(1)
        self._jobs = 0  # given to the worker so far
        self._checking: asyncio.Task[None] | None = None
        self._polling = asyncio.ensure_future(self._poll())

    def open(self, item: lsp.TextDocumentItem) -> None:
        uri = item.uri
        path = Path(to_fs_path(uri) or Path(_NO_FOLDER, quote(uri, safe="")))
        self._set(Document(uri, path, Buffer.of(item.text, self._encoding), item.version))

    def change(self, params: lsp.DidChangeTextDocumentParams) -> None:
        document = self.documents.pop(params.text_document.uri)
        document.version = params.text_document.version
        for change in params.content_changes:
            document.buffer = changed(document.buffer, change)
        self._set(document)

    def close(self, uri: str) -> None:
        self._submit(self.project.close, self.documents.pop(uri).path)
        self._publish(lsp.PublishDiagnosticsParams(uri, []))
        self.check_again()

    def end(self) -> None:
        for task in filter(None, (self._polling, self._checking)):
            task.cancel()

    def uri_of(self, path: Path) -> str:
        """As the editor spells it, if the file is open."""
        opened = (document.uri for document in list(self.documents.values()) if document.path == path)
        return next(opened, None) or from_fs_path(str(path)) or ""

    async def work(
        self, function: Callable[Arguments, Result], *arguments: Arguments.args, **keywords: Arguments.kwargs
    ) -> Result:
        """On the project's thread, after every edit so far."""
        return await asyncio.wrap_future(self._submit(function, *arguments, **keywords))

    async def scopes_for(self, document: Document, line: int) -> Scopes:
        """The earlier ones will do if only this line, from 0, has changed since."""
        old, new = document.scopes.buffer.lines if document.scopes else [], document.buffer.lines
        if len(old) != len(new) or old[:line] != new[:line] or old[line + 1 :] != new[line + 1 :]:
            await self.work(self._note_scopes, document)
        assert document.scopes
        return document.scopes

    def check_again(self) -> None:
        if self._checking:
            self._checking.cancel()
        self._checking = asyncio.ensure_future(self._check_all())

    def _submit(
        self, function: Callable[Arguments, Result], *arguments: Arguments.args, **keywords: Arguments.kwargs
    ) -> Future[Result]:
        self._jobs += 1
        return self._worker.submit(function, *arguments, **keywords)

    def _set(self, document: Document) -> None:
        self.documents[document.uri] = document
        self._submit(self.project.files.set_buffer, document.path, document.buffer)
        self.check_again()

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(_POLL_S)
            if (self._checking is None or self._checking.done()) and await self.work(self._is_out_of_date):
                self.check_again()

    def _is_out_of_date(self) -> bool:
        files = self.project.files
        files.look_for_changes()
        return not all(files.is_kept(("checked", path)) for path in files.buffers)

    async def _check_all(self) -> None:
        """A keystroke cancels it."""
        documents = list(reversed(self.documents.values()))
        await asyncio.sleep(_GRACE_S + _GRACE_S_PER_LINE * len(documents[0].buffer.lines) if documents else 0)
        await self.work(self.project.files.look_for_changes)
        for document in documents:
            await self._check(document)

    async def _check(self, document: Document) -> None:
        files, key, buffer = self.project.files, ("checked", document.path), document.buffer
        if document.is_checked and await self.work(files.is_kept, key):
            return
        # Kept from the start, so that a file which changes meanwhile still counts.
        document.is_checked, inputs = False, {document.path}
        self._submit(files.keep, key, None, inputs)

        def find(findings: _Findings, job: int | None = None) -> list[lsp.Diagnostic] | None:
            """With the number of its job, it gives way to any later one, and then returns None."""
            self.project.should_give_way = lambda: job is not None and self._jobs > job
            try:
                with files.noting(inputs):
                    return [for_editor(buffer, each) for each in findings(self.project, document.path)]
            except GaveWayError:
                return None
            except Exception as error:  # a fault of pdlang's, which must not pass for a clean file
                logging.getLogger(__name__).exception("cannot check %s", document.path)
                return [for_editor(buffer, Diagnostic("warning", f"pdlang failed to check this file: {error!r}"))]
            finally:
                self.project.should_give_way = lambda: False

        async def find_further() -> list[lsp.Diagnostic]:
            await self.work(self._note_scopes, document)
            while True:
                await asyncio.sleep(_PAUSE_S_PER_LINE * len(buffer.lines))
                if (found := await self.work(find, further_findings, self._jobs + 1)) is not None:
                    return found

        first = await self.work(find, first_findings) or []
        async with asyncio.TaskGroup() as tasks:
            further = tasks.create_task(find_further())
            if len(buffer.lines) <= _SHORT_FILE:
                await asyncio.wait([further], timeout=_PATIENCE_S if document.further else _PATIENCE_AT_OPENING_S)
            if not further.done():
                earlier = carried_over(document.further[1], document.further[0], buffer) if document.further else []
                self._show(document, first + earlier)
        document.further, document.is_checked = (buffer, further.result()), True
        self._show(document, first + further.result())

    def _note_scopes(self, document: Document) -> None:
        if not is_points_file(document.path):
            document.scopes = self.project.scopes(document.path)
            document.programs = self.project.names_of_programs(document.path)

    def _show(self, document: Document, diagnostics: list[lsp.Diagnostic]) -> None:
        if document.published != (document.version, diagnostics):
            document.published = document.version, diagnostics
            self._publish(lsp.PublishDiagnosticsParams(document.uri, diagnostics, document.version))
