"""The pendant without its terminal: lines go in, and are carried out one after the other."""

import re
from collections import deque
from collections.abc import Callable, Iterator

import pdlang
from pdlang import Job, PdlError, Place
from pdlang.pendant.commands import Command, Waits, find_command
from pdlang.pendant.commands.debugging import describe_stop
from pdlang.pendant.output import Output, Typed, some

_MOVES = re.compile(r"\s*(MOVE(FLY)?|:jog|:goto|:go)\s", re.IGNORECASE)
_BEFORE_COMMENT = re.compile(r"""(?:'[^']*'|"[^"]*"|(?!\s--).)*""")


class Session:
    """Whoever drives it lets time pass on `bench`, and calls `work` in between."""

    def __init__(self, bench: pdlang.Workbench, output: Output, is_script: bool = False) -> None:
        self.bench, self.output, self.is_script = bench, output, is_script
        self.watches: list[str] = []
        self.frame = "base"  # of Cartesian jogs
        self.wants_jog_keys = False
        self.question: tuple[str, Callable[[str], None]] | None = None  # and what takes the next line as its answer
        self.run_seconds = 0.0  # asked for by the last :run
        self.failed_move: Place | None = None  # in a script, which goes on after it
        self.is_over = False
        self._waiting: deque[Typed] = deque()
        self._steps: Iterator[Job | Callable[[], bool]] | None = None
        self._awaited: Job | Callable[[], bool] | None = None
        bench.controller.screen.subscribe(output.screen)
        bench.controller.diagnostics.subscribe(output.diagnostic)
        bench.debugger.stopped.subscribe(lambda _: describe_stop(self))

    @property
    def is_busy(self) -> bool:
        return bool(self._steps or self._waiting)

    @property
    def backlog(self) -> int:
        return len(self._waiting)

    def greet(self) -> None:
        """What someone who has just loaded a program should know."""
        points, output = self.bench.points, self.output
        if missing := points.missing():
            output.remark(f"Still to teach: {some(missing)}.")
        for note in points.frames_to_set():
            output.diagnostic(note)
        if left := points.recoverable():
            message = f"another pendant has left points unsaved: {some(point.label for point in left)}"
            hint = ":recover brings them back; :recover discard forgets them"
            output.diagnostic(pdlang.Diagnostic("warning", message, hint=hint))

    def submit(self, entries: list[Typed]) -> None:
        """A lone command such as :hold goes ahead of the lines that wait, and :stop cancels them."""
        command = _command_in(entries[0].text) if self.is_busy and len(entries) == 1 and not self.question else None
        if command and command.name == "stop":
            self.hold()
        elif command and command.is_urgent:
            try:
                deque(self._carrying_out(entries[0]), maxlen=0)
            except PdlError as error:
                self.report(error)
            return
        if self._steps and self.bench.is_at_rest and not self.is_script:
            self.output.remark("This waits for an earlier line. Ctrl-C cancels both.")
        self._waiting.extend(entries)

    def queue(self, command: str) -> None:
        self._waiting.append(Typed(command))

    def hold(self) -> None:
        """Ctrl-C: brake, hold the programs, and drop what was typed."""
        was_busy = self.is_busy
        self.bench.debugger.hold()
        self._steps = self._awaited = self.question = None
        if self.bench.jobs.cancel() or was_busy:
            self.output.remark("Held. What you typed is cancelled.")
        self._drop_backlog()

    def work(self) -> None:
        while not self.is_over and self.is_due():
            self._steps = self._steps or self._carrying_out(self._waiting.popleft())
            has_failed = isinstance(self._awaited, Job) and not self._awaited.succeeded
            try:
                if isinstance(self._awaited, Job) and self._awaited.error:
                    raise self._awaited.error
                self._awaited = None if has_failed else next(self._steps, None)
            except (PdlError, OSError) as error:
                self.report(error if isinstance(error, PdlError) else PdlError(str(error)))
                self._awaited, has_failed = None, True
            if self._awaited is None:
                self._steps = None
            if has_failed:
                self._drop_backlog()  # a :teach must not follow a move that was not made

    def report(self, error: PdlError) -> None:
        for diagnostic in error.diagnostics:
            self.output.diagnostic(diagnostic)

    def is_due(self) -> bool:
        """Whether `work` has something to do."""
        if self._awaited is None:
            return self.is_busy
        return self._awaited.is_over if isinstance(self._awaited, Job) else self._awaited()

    def _drop_backlog(self) -> None:
        if self._waiting:
            self.output.remark(f"Not carried out: {some(entry.lines[0].strip() for entry in self._waiting)}")
            self._waiting.clear()

    def _carrying_out(self, entry: Typed) -> Waits:
        if is_move := _MOVES.match(entry.text):
            self.failed_move = entry.origin
        yield from self._acting_on(entry)
        if is_move:
            self.failed_move = None

    def _acting_on(self, entry: Typed) -> Waits:
        text = entry.text.strip()
        if self.question:
            (_, answer), self.question = self.question, None
            answer(text)
        elif text.startswith(":"):
            name, arguments = _split(text)
            yield from find_command(name).action(self, arguments) or ()
        elif text.lower() in ("help", "quit", "exit") and text.upper() not in self.bench.console.symbols:
            raise PdlError("the pendant's commands start with a colon", hint=f"type :{text.lower()}")
        elif text:
            yield (job := self.bench.console.enter(entry))
            self.output.end_line()
            if job.text:
                self.output.answer(job.text)


def entries_of(source: pdlang.Source, is_script: bool = False) -> Iterator[Typed]:
    """Commands, statements and whole blocks."""
    first = 0
    while first < len(source.lines):
        length = 1 if source.lines[first].lstrip().startswith(":") else pdlang.entry_length(source.lines, first)
        text = "\n".join(source.lines[first : first + length])
        if text.strip():
            yield Typed(text, Place(source, first + 1) if is_script else None)
        first += length


def _split(command: str) -> tuple[str, str]:
    name, *arguments = command[1:].split(maxsplit=1) or [""]
    text = "".join(arguments)
    code = _BEFORE_COMMENT.match(f" {text}")
    return name, code[0].strip() if code and name.lower() != "type" else text


def _command_in(text: str) -> Command | None:
    try:
        return find_command(_split(text.strip())[0]) if text.lstrip().startswith(":") else None
    except PdlError:
        return None
