"""The thread that owns the controller, so that a slow terminal never keeps it from being stepped."""

import threading
import time
from collections.abc import Callable
from queue import SimpleQueue

from pdlang import PdlError, Source
from pdlang.pendant.editing import Names
from pdlang.pendant.session import Session, entries_of
from pdlang.pendant.status import status_rows

_STEP_S = 0.01
_REFRESH_S = 0.1


class Engine(threading.Thread):
    """Other threads only post requests, and read `rows` and `names`, which are replaced whole."""

    def __init__(self, session: Session) -> None:
        super().__init__(name="controller")
        self.session = session
        self.failure: BaseException | None = None
        self._requests: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._publish()

    def enter(self, text: str) -> None:
        self._requests.put(lambda: self._enter(text))

    def jog(self, command: str) -> None:
        """A key that is held down queues one step at most, so the arm stops soon after it is let go."""
        self._requests.put(lambda: None if self.session.backlog else self.session.queue(command))

    def hold(self) -> None:
        self._requests.put(self._hold)

    def quit(self) -> None:
        self._requests.put(self.session.hold)
        self.enter(":quit")

    def finish(self) -> None:
        self.session.is_over = True
        self.join()

    def run(self) -> None:
        session = self.session
        try:
            while not session.is_over:
                try:
                    self._work()
                except Exception as error:  # a fault of pdlang's own must not cost the operator the session
                    session.hold()
                    hint = "the arm is held, and your points are kept; please report this"
                    session.report(PdlError(f"internal error: {error!r}", hint=hint))
                    time.sleep(_REFRESH_S)
            session.bench.controller.runner.halt()
        except BaseException as error:
            self.failure, session.is_over = error, True

    def _work(self) -> None:
        while not self._requests.empty():
            self._requests.get()()
            self.session.work()
        self.session.bench.step(_STEP_S)
        self.session.work()
        if time.monotonic() > self._published_s + _REFRESH_S:
            self._publish()

    def _hold(self) -> None:
        session = self.session
        if session.bench.is_at_rest and not (session.is_busy or session.question or session.bench.debugger.is_running):
            session.output.remark("Nothing is moving. To leave, type :quit or press Ctrl-D.")
        session.hold()

    def _enter(self, text: str) -> None:
        self.session.submit(list(entries_of(Source("", text))))

    def _publish(self) -> None:
        bench = self.session.bench
        self._published_s = time.monotonic()
        self.rows = status_rows(self.session)
        self.names = Names(
            bench.console.names, bench.points.names, bench.jogger.joint_axes + bench.jogger.cartesian_axes
        )
