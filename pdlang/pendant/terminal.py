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

import pdlang
from pdlang.pendant.editing import Highlighter, WordCompleter
from pdlang.pendant.engine import Engine
from pdlang.pendant.jog_keys import JogKeys
from pdlang.pendant.output import Output
from pdlang.pendant.session import Session, entries_of
from pdlang.pendant.status import Row

_STYLE = {
    "prompt": "bold ansigreen",
    "command": "bold ansicyan",
    "keyword": "bold ansibrightblue",
    "statement": "bold ansibrightblue",
    "built-in": "ansicyan",
    "variable": "ansimagenta",
    "constant": "ansiyellow",
    "number": "ansiyellow",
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
    def __init__(self, bench: pdlang.Workbench) -> None:
        self._pending: deque[Text] = deque(maxlen=_MOST_PENDING)
        self._session = session = Session(bench, Output(self._pending.append, self._pending.append))
        self._engine = Engine(session)
        self._keys = JogKeys(bench.jogger, self._engine.jog)
        self._console = Console(highlight=False, soft_wrap=True)
        self._open_line = Text()  # of a WRITE without NL, shown above the prompt until it ends
        self._prompt: PromptSession[str | None] = PromptSession(
            self._message,
            multiline=True,
            prompt_continuation=lambda width, *_: [("class:comment", "... ".rjust(width))],
            lexer=Highlighter(),
            completer=WordCompleter(lambda: self._engine.names),
            complete_while_typing=False,
            reserve_space_for_menu=6,
            history=_history(),
            bottom_toolbar=self._toolbar,
            key_bindings=merge_key_bindings([self._bindings(), self._keys.bindings()]),
            style=Style.from_dict(_STYLE),
        )
        self._prompt.app.ttimeoutlen = _REFRESH_S  # Esc acts at once

    def run(self) -> None:
        session = self._session
        session.output.remark("Type PDL2, or :jog, :teach NAME, :run, :help. Ctrl-C holds the arm.")
        session.greet()
        handlers = {"SIGINT": lambda *_: self._engine.hold(), "SIGTERM": self._leave, "SIGHUP": self._leave}
        with contextlib.ExitStack() as cleanup:
            for name, handler in handlers.items():
                if number := getattr(signal, name, None):
                    cleanup.callback(signal.signal, number, signal.signal(number, handler))
            self._engine.start()
            cleanup.callback(self._engine.finish)
            with contextlib.suppress(EOFError):  # the terminal is gone; the journal has the unsaved points
                asyncio.run(self._converse())
        if self._engine.failure:
            raise self._engine.failure

    def _leave(self, *_: object) -> None:
        self._session.is_over = True

    async def _converse(self) -> None:
        refresher = asyncio.create_task(self._refresh())
        while not self._session.is_over:
            if text := await self._prompt.prompt_async(handle_sigint=False):
                self._engine.enter(text)
        refresher.cancel()
        self._print(self._whole_lines() + self._open_line)

    async def _refresh(self) -> None:
        session, app, shown = self._session, self._prompt.app, None
        while True:
            await asyncio.sleep(_REFRESH_S)
            if session.wants_jog_keys:
                session.wants_jog_keys, self._keys.is_active = False, True
            if session.is_over and app.is_running and not app.is_done:
                app.erase_when_done = True
                app.exit(result=None)
            elif lines := self._whole_lines():
                await run_in_terminal(partial(self._print, lines))
            if shown != (shown := (self._engine.rows, self._message())):
                app.invalidate()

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
        question = self._session.question
        above: Row = [("", self._open_line.plain + "\n")] if self._open_line and not self._prompt.app.is_done else []
        if self._keys.is_active:
            return above + self._keys.prompt()
        return [*above, ("class:prompt", question[0] if question else "pdl> ")]

    def _toolbar(self) -> Row:
        return [part for row in self._engine.rows for part in (*row, ("", "\n"))][:-1]

    def _bindings(self) -> KeyBindings:
        bindings = KeyBindings()

        @bindings.add("enter")
        def enter(event: KeyPressEvent) -> None:
            """An open block asks for more, until it is closed or two lines are left empty."""
            buffer = event.current_buffer
            *_, last = "", *(entry.text for entry in entries_of(pdlang.Source("", buffer.text)))
            is_open = not last.lstrip().startswith(":") and pdlang.is_unfinished(last)
            if is_open and not self._session.question and not buffer.text.rstrip(" ").endswith("\n\n"):
                buffer.newline()
            else:
                buffer.validate_and_handle()

        @bindings.add("c-c")
        def hold(event: KeyPressEvent) -> None:
            self._engine.hold()
            event.current_buffer.reset()

        @bindings.add("c-d", filter=Condition(lambda: not self._prompt.default_buffer.text))
        def leave(_: KeyPressEvent) -> None:
            self._engine.quit()

        return bindings


def _history() -> History:
    with contextlib.suppress(OSError):
        path = platformdirs.user_state_path("pdlang", ensure_exists=True) / "history"
        path.touch(0o600)
        return FileHistory(path)
    return InMemoryHistory()
