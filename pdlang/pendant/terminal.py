"""The pendant in a terminal."""

import asyncio
import contextlib
import signal
from collections import deque
from functools import partial

import platformdirs
from prompt_toolkit import PromptSession
from prompt_toolkit.application import run_in_terminal
from prompt_toolkit.filters import Condition
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent, merge_key_bindings
from prompt_toolkit.styles import Style
from rich.console import Console
from rich.text import Text

from pdlang.errors import Source
from pdlang.language.syntax.entries import is_unfinished
from pdlang.pendant.editing import Highlighter, WordCompleter
from pdlang.pendant.jog_keys import JogKeys
from pdlang.pendant.output import Output
from pdlang.pendant.reading import is_colon_command, requests_in
from pdlang.pendant.status import Row, status_rows
from pdlang.teach.commands.general import Quit
from pdlang.teach.commands.running import Hold
from pdlang.teach.replies import Remark
from pdlang.teach.service import Request, TeachingService
from pdlang.teach.service_thread import ServiceThread

_STYLE = {
    "prompt": "bold ansigreen",
    "command": "bold ansicyan",
    "keyword": "bold ansibrightblue",
    "statement": "bold ansibrightblue",
    "built-in": "ansicyan",
    "variable": "ansimagenta",
    "constant": "ansiyellow",
    "number": "ansiyellow",
    "point": "ansiyellow",
    "string": "ansigreen",
    "comment": "ansibrightblack",
    "bottom-toolbar": "noreverse bg:#262626 #d0d0d0",
    "label": "#9e9e9e",
    "value": "bold #ffffff",
    "port": "#87d787",
    "flag": "bg:#d7af00 #000000",
    "state": "bold bg:#585858 #ffffff",
    "running": "bg:#008700",
    "held": "bg:#af5f00",
    "stopped": "bg:#005faf",
    "failed": "bg:#af0000",
}
_REFRESH_S = 0.05
_MOST_PENDING = 5000  # pieces of output; a program that floods the screen loses its oldest


class Terminal:
    """It starts and ends the service's thread, which other clients may share."""

    def __init__(self, service: TeachingService, thread: ServiceThread) -> None:
        self._pending: deque[Text] = deque(maxlen=_MOST_PENDING)
        self._output = Output(self._pending.append, self._pending.append)
        service.replies.subscribe(self._output.show)
        self._service = thread
        self._keys = JogKeys(self._service)
        self._console = Console(highlight=False, soft_wrap=True)
        self._open_line = Text()  # of a WRITE without NL, shown above the prompt until it ends
        self._prompt: PromptSession[str | None] = PromptSession(
            self._message,
            multiline=True,
            prompt_continuation=lambda width, *_: [("class:comment", "... ".rjust(width))],
            lexer=Highlighter(),
            completer=WordCompleter(lambda: self._service.snapshot),
            complete_while_typing=False,
            reserve_space_for_menu=6,
            history=_history(),
            bottom_toolbar=self._toolbar,
            key_bindings=merge_key_bindings([self._bindings(), self._keys.bindings()]),
            style=Style.from_dict(_STYLE),
        )
        self._prompt.app.ttimeoutlen = _REFRESH_S  # Esc acts at once

    def run(self) -> None:
        service = self._service
        self._output.show(Remark("Type PDL2, or :jog, :teach NAME, :run, :help. Ctrl-C holds the arm."))
        handlers = {"SIGINT": self._hold, "SIGTERM": service.end, "SIGHUP": service.end}
        with contextlib.ExitStack() as cleanup:
            for name, handler in handlers.items():
                if number := getattr(signal, name, None):
                    earlier = signal.signal(number, lambda *_, handler=handler: handler())
                    cleanup.callback(signal.signal, number, earlier)
            service.start()
            cleanup.callback(service.join)
            cleanup.callback(service.end)
            with contextlib.suppress(EOFError):  # the terminal is gone; the unsaved points can be recovered
                asyncio.run(self._converse())
        if service.failure:
            raise service.failure

    async def _converse(self) -> None:
        refresher = asyncio.create_task(self._refresh())
        while not self._service.is_over:
            text = await self._prompt.prompt_async(handle_sigint=False) or ""
            if text.strip().lower() == ":jog":
                self._keys.is_active = True
            elif text:
                self._service.submit(list(requests_in(Source("", text))))
        refresher.cancel()
        self._print(self._whole_lines() + self._open_line)

    async def _refresh(self) -> None:
        app, shown = self._prompt.app, None
        while True:
            await asyncio.sleep(_REFRESH_S)
            if self._service.is_over and app.is_running and not app.is_done:
                app.erase_when_done = True
                app.exit(result=None)
            elif lines := self._whole_lines():
                await run_in_terminal(partial(self._print, lines))
            if shown != (now := (self._toolbar(), self._message())):
                shown = now
                app.invalidate()

    def _hold(self) -> None:
        snapshot = self._service.snapshot
        if snapshot.is_at_rest and not (snapshot.is_busy or snapshot.question or snapshot.state == "running"):
            self._pending.append(Text("Nothing is moving. To leave, type :quit or press Ctrl-D.\n", "cyan"))
        self._service.submit([Request(Hold())])

    def _whole_lines(self) -> Text:
        text = Text().join([self._open_line, *(self._pending.popleft() for _ in range(len(self._pending)))])
        end = text.plain.rfind("\n") + 1
        end = len(text) if len(text) - end > _MOST_PENDING else end
        self._open_line = text[end:]
        return text[:end]

    def _print(self, text: Text) -> None:
        if text:
            self._console.print(text, end="" if text.plain.endswith("\n") else "\n")

    def _message(self) -> Row:
        question = self._service.snapshot.question
        above: Row = [("", self._open_line.plain + "\n")] if self._open_line and not self._prompt.app.is_done else []
        if self._keys.is_active:
            return above + self._keys.prompt()
        return [*above, ("class:prompt", question or "pdl> ")]

    def _toolbar(self) -> Row:
        return [part for row in status_rows(self._service.snapshot) for part in (*row, ("", "\n"))][:-1]

    def _bindings(self) -> KeyBindings:
        bindings = KeyBindings()

        @bindings.add("enter")
        def enter(event: KeyPressEvent) -> None:
            """An open block asks for more, until it is closed or two lines are left empty."""
            buffer = event.current_buffer
            *_, last = "", *(request.text for request in requests_in(Source("", buffer.text)))
            is_open = not is_colon_command(last) and is_unfinished(last)
            if is_open and not self._service.snapshot.question and not buffer.text.rstrip(" ").endswith("\n\n"):
                buffer.newline()
            else:
                buffer.validate_and_handle()

        @bindings.add("c-c")
        def hold(event: KeyPressEvent) -> None:
            self._hold()
            event.current_buffer.reset()

        @bindings.add("c-d", filter=Condition(lambda: not self._prompt.default_buffer.text))
        def leave(_: KeyPressEvent) -> None:
            self._service.submit([Request(Hold())])
            self._service.submit([Request(Quit())])

        return bindings


def _history() -> History:
    with contextlib.suppress(OSError):
        path = platformdirs.user_state_path("pdlang", ensure_exists=True) / "history"
        path.touch(0o600)
        return FileHistory(path)
    return InMemoryHistory()
