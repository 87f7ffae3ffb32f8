"""The pendant without any display. Clients submit commands, hear replies, and draw snapshots.

Commands are carried out one after the other, while controller time passes. `commands/` has them all.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple, TypeAlias

from msgspec import Struct

from pdlang.errors import Diagnostic, PdlError, Place
from pdlang.runtime.signals import Signal
from pdlang.teach.jobs import Job
from pdlang.teach.point_editing import PathNode, node_of
from pdlang.teach.replies import Answer, Columns, Remark, Reply, ScreenText, some
from pdlang.teach.snapshot import PortStatus, Snapshot
from pdlang.teach.workbench import Workbench

Awaited: TypeAlias = Job | Callable[[], bool]
Waits: TypeAlias = Iterator[Awaited]


class PendantCommand(Struct, frozen=True):
    is_urgent: ClassVar[bool] = False  # it takes no time, and need not wait for earlier commands
    cancels_earlier: ClassVar[bool] = False

    @property
    def is_move(self) -> bool:
        return False

    def carry_out(self, service: "TeachingService") -> Waits | None:
        """One that takes time yields what it waits for. A PdlError is reported, and drops the commands that wait."""
        raise NotImplementedError


class Request(NamedTuple):
    command: PendantCommand
    text: str = ""  # as the operator gave it, for a message about it
    origin: Place | None = None  # its line in a script


class Question(NamedTuple):
    text: str
    take_answer: Callable[[str], None]


class TeachingService:
    """Whoever drives it lets time pass on `bench`, and calls `work` in between: a ServiceThread, or `play`."""

    def __init__(self, bench: Workbench, is_script: bool = False) -> None:
        self.bench = bench
        self.is_script = is_script
        self.replies: Signal[Reply] = Signal()
        self.is_over = False
        self.watches: list[str] = []
        self.jog_frame = "base"
        self.question: Question | None = None
        self.failed_move: Place | None = None  # in a script, which goes on after it
        self.node: PathNode | None = None  # the one last visited or taught
        self.is_past_node = False  # the arm is between that node and the next, since the one it was at is deleted
        self._backlog: deque[Request] = deque()
        self._steps: Waits | None = None  # of the command in progress
        self._awaited: Awaited | None = None
        bench.controller.screen.subscribe(lambda text: self.replies.emit(ScreenText(text)))
        bench.controller.diagnostics.subscribe(self.replies.emit)
        bench.debugger.stopped.subscribe(lambda _: self._describe_stop())

    # For clients

    def submit(self, requests: Sequence[Request]) -> None:
        """A lone urgent command goes ahead of those that wait. Several together keep their order."""
        if len(requests) == 1:
            command = requests[0].command
            if command.cancels_earlier and self.is_busy:
                self.hold()
            elif command.is_urgent:
                try:
                    command.carry_out(self)
                except PdlError as error:
                    self.report(error)
                return
        if self._steps and self.bench.is_at_rest and not self.is_script:
            self.remark("This waits for an earlier line. Ctrl-C cancels both.")
        self._backlog.extend(requests)

    def submit_unless_backlog(self, request: Request) -> None:
        """For a key that is held down: at most one step waits, so the arm stops soon after the key is let go."""
        if not self._backlog:
            self._backlog.append(request)

    def hold(self) -> None:
        """Brake, hold the programs, and drop the commands that are in progress or wait."""
        was_busy = self.is_busy
        self.bench.debugger.hold()
        self._steps = self._awaited = self.question = None
        if self.bench.jobs.cancel() or was_busy:
            self.remark("Held. What you typed is cancelled.")
        self._drop_backlog()

    def snapshot(self) -> Snapshot:
        bench, debugger, jogger = self.bench, self.bench.debugger, self.bench.jogger
        return Snapshot(
            state=debugger.state,
            program_file=bench.program.name if bench.program else "",
            place=next((call.place for call in debugger.stack()), None),
            waits_for=debugger.waits_for,
            arm=bench.status(),
            is_at_rest=bench.is_at_rest,
            axis_units={axis: jogger.unit_of(axis) for axis in (*jogger.joint_axes, *jogger.cartesian_axes)},
            ports=self.ports(),
            watches=self.watched(),
            names=tuple(bench.console.names),
            point_names=tuple(bench.points.names),
            unsaved_points=len(bench.points.unsaved),
            unsaved_frames=tuple(bench.frames.unsaved_names),
            guidance=bench.frames.calibration.guidance if bench.frames.calibration else "",
            node=self.node.label if self.node and not self.is_past_node else "",
            is_busy=self.is_busy,
            backlog=len(self._backlog),
            question=self.question.text if self.question else "",
        )

    # For whoever drives it

    @property
    def is_busy(self) -> bool:
        return bool(self._steps or self._backlog)

    def is_due(self) -> bool:
        """Whether `work` has something to do."""
        if self._awaited is None:
            return self.is_busy
        return self._awaited.is_over if isinstance(self._awaited, Job) else self._awaited()

    def work(self) -> None:
        """Go on with the commands, as far as that needs no time."""
        while not self.is_over and self.is_due():
            self._steps = self._steps or self._carrying_out(self._backlog.popleft())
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
                self._drop_backlog()  # a point must not be taught after a move that was not made

    # For commands

    def answer(self, text: str, stands_out: bool = False) -> None:
        self.replies.emit(Answer(text, stands_out))

    def table(self, rows: Iterable[Iterable[str]]) -> None:
        self.replies.emit(Columns(tuple(map(tuple, rows))))

    def remark(self, text: str) -> None:
        self.replies.emit(Remark(text))

    def report(self, error: PdlError) -> None:
        for diagnostic in error.diagnostics:
            self.replies.emit(diagnostic)

    def note_visit(self, label: str) -> None:
        """If it is a node of a path, the steps go on from there."""
        if node := node_of(label):
            self.node, self.is_past_node = node, False

    def greet(self) -> None:
        """Say what someone who has just loaded a program should know."""
        points = self.bench.points
        if missing := points.missing():
            self.remark(f"Still to teach: {some(missing)}.")
        for note in points.frames_to_set():
            self.replies.emit(note)
        if left := points.recoverable():
            message = f"another pendant has left points unsaved: {some(point.label for point in left)}"
            hint = ":recover brings them back; :recover discard forgets them"
            self.replies.emit(Diagnostic("warning", message, hint=hint))

    def ports(self) -> tuple[PortStatus, ...]:
        ports = self.bench.controller.ports
        forced = set(ports.forced)
        names = dict.fromkeys([*ports.changed(), *ports.forced])
        return tuple(PortStatus(name, ports[name], name in forced) for name in names)

    def watched(self) -> tuple[tuple[str, str], ...]:
        def value(expression: str) -> str:
            try:
                return self.bench.console.show(expression)
            except PdlError as error:
                return f"({error.message})"

        return tuple((expression, value(expression)) for expression in self.watches)

    def _carrying_out(self, request: Request) -> Waits:
        if request.command.is_move:
            self.failed_move = request.origin  # unless it gets to its end
        question = self.question
        yield from request.command.carry_out(self) or ()
        if request.command.is_move:
            self.failed_move = None
        if self.question is question:  # any other command than an answer dismisses it
            self.question = None

    def _drop_backlog(self) -> None:
        if self._backlog:
            first_lines = (request.text.strip().partition("\n")[0].strip() for request in self._backlog)
            self.remark(f"Not carried out: {some(first_lines)}")
            self._backlog.clear()

    def _describe_stop(self) -> None:
        debugger = self.bench.debugger
        calls, name = debugger.stack(), debugger.task.name if debugger.task else "The program"
        if debugger.state == "failed":
            self.remark(f"{name} cannot go on. :run starts it again, and :skip leaves that statement out.")
        elif debugger.cycles_done:
            self.remark(f"{name} stops after cycle {debugger.cycles_done}. :run goes on.")
        elif calls:
            self.remark(f"{debugger.state.capitalize()} at {quoted(calls[0].place)}")
        else:
            self.remark(f"{name} has ended.")
        self.table(self.watched())


def quoted(place: Place) -> str:
    """A place with the text of its line."""
    text = "".join(place.source.lines[place.line - 1 : place.line]).strip()
    return f"{Path(place.source.name).name}:{place.line}  {text}"
