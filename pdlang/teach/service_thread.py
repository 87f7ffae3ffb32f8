"""Drive a teaching service in real time, on a thread of its own, so that a slow client never delays the controller."""

import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from queue import SimpleQueue

from pdlang.errors import PdlError
from pdlang.runtime.signals import Signal
from pdlang.teach.service import Request, TeachingService
from pdlang.teach.snapshot import Snapshot

_STEP_S = 0.01
_REFRESH_S = 0.1


class ServiceThread(threading.Thread):
    """Other threads call only its methods, and read `snapshot`, which is replaced whole.

    Listeners to the service's replies, and to `published`, are called on this thread.
    """

    def __init__(self, service: TeachingService) -> None:
        super().__init__(name="controller")
        self.failure: BaseException | None = None
        self.published: Signal[Snapshot] = Signal()
        self._service = service
        self._calls: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._publish()

    @property
    def is_over(self) -> bool:
        return self._service.is_over

    def submit(self, requests: Sequence[Request]) -> None:
        self._calls.put(partial(self._service.submit, requests))

    def submit_unless_backlog(self, request: Request) -> None:
        self._calls.put(partial(self._service.submit_unless_backlog, request))

    def call(self, function: Callable[[], None]) -> None:
        """On this thread, between two steps. A snapshot follows."""
        self._calls.put(function)

    def end(self) -> None:
        """Brake and leave, without a question. The unsaved points can be recovered later."""
        self._service.is_over = True

    def run(self) -> None:
        service = self._service
        try:
            service.greet()
            while not service.is_over:
                try:
                    self._work()
                except Exception as error:  # a fault of pdlang's own must not cost the operator their work
                    service.hold()
                    hint = "the arm is held, and your points are kept; please report this"
                    service.report(PdlError(f"internal error: {error!r}", hint=hint))
                    time.sleep(_REFRESH_S)
            service.bench.controller.halt()
        except BaseException as error:
            self.failure, service.is_over = error, True

    def _work(self) -> None:
        was_called = not self._calls.empty()
        while not self._calls.empty():
            self._calls.get()()
            self._service.work()
        self._service.bench.step(_STEP_S)
        self._service.work()
        if was_called or time.monotonic() > self._published_s + _REFRESH_S:
            self._publish()

    def _publish(self) -> None:
        self._published_s = time.monotonic()
        self.snapshot = self._service.snapshot()
        self.published.emit(self.snapshot)
