"""`teach --view`: the live view, with the controls of a pendant."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

import numpy as np

from pdlang.browser import messages
from pdlang.browser.panels import MOST_POINTS, Panels
from pdlang.errors import PdlError, printable
from pdlang.report.live import LiveView
from pdlang.report.packing import as_json, page
from pdlang.teach.commands.placing import HeldButton, JogWhileHeld, PlaceArm
from pdlang.teach.service import Request, TeachingService
from pdlang.teach.service_thread import ServiceThread
from pdlang.teach.snapshot import Snapshot

if TYPE_CHECKING:
    from pdlang.report.server import Obey

_PATIENCE_S = 20.0  # for the service to take a command, and for an arm with mass to get where it was put


class PendantView(LiveView):
    """Make it before the service's thread starts. The server's threads leave all work on the controller to that.

    The service holds all state, so any number of pages and the prompt see the same.
    """

    def __init__(self, service: TeachingService, thread: ServiceThread, port: int = 0) -> None:
        self.takes_commands = service.bench.placer.is_simulated
        self._service, self._thread, self._panels = service, thread, Panels(service)
        self._news = threading.Condition()  # of a new reading
        self._reading = self._panels.read(thread.snapshot)
        self._readings = 0
        self._has_news = False  # that the picture should show at once
        self._buttons: dict[str, HeldButton] = {}  # by the name that a page has given the press
        super().__init__(port)
        self.start(service.bench.controller)
        thread.published.subscribe(self._read)

    def _read(self, snapshot: Snapshot) -> None:
        reading = self._panels.read(snapshot)
        if self._has_news or reading["points"][0] != self._reading["points"][0]:
            self._has_news = False
            self.refresh()
        with self._news:
            self._reading, self._readings = reading, self._readings + 1
            self._news.notify_all()

    def _page(self) -> str:
        return page("pendant.html", package="pdlang.browser.web")

    def _state(self, snapshot: dict[str, Any], known: dict[str, str]) -> dict[str, Any]:
        """Without the points, the source and the messages that the page says it has."""
        pendant: dict[str, Any] = self._reading | {"takesCommands": self.takes_commands}
        (version, points), source = pendant.pop("points"), pendant.pop("source")
        said = int(known["said"][:18]) if known.get("said", "").isdecimal() else 0
        pendant["messages"] = [message for message in pendant["messages"] if message["number"] > said]
        pendant["known"] = keys = {"points": str(version), "listing": str(source and hash((source.name, source.text)))}
        if keys["points"] != known.get("points"):
            pendant |= {"points": points[:MOST_POINTS], "pointCount": len(points)}
        if source and keys["listing"] != known.get("listing"):
            pendant["file"] = {"name": source.name, "text": printable(source.quotable_text)}
        return super()._state(snapshot | {"place": None}, known) | {"pendant": pendant}

    def _obeyer(self) -> "Obey | None":
        return self._obey if self.takes_commands else None

    def _obey(self, content: bytes) -> str:
        """It answers once the state shows that the command was taken, so that a page's commands keep their order."""
        answer: dict[str, Any] = {}
        match message := messages.read_message(content):
            case messages.Order():
                self._on_service(lambda: self._service.submit([Request(message.command(), message.as_typed())]))
            case messages.Aim():
                answer = self._on_service(lambda: self._aim(message))
                if answer.get("moves"):
                    self._wait_for(lambda: not self._reading["isBusy"])
            case messages.StartJog():
                answer = self._on_service(lambda: self._start_jog(message))
            case messages.KeepJog():
                if button := self._buttons.get(message.press):
                    button.keep() if message.is_held else button.let_go()
        return as_json(answer)

    def _on_service(self, action: Callable[[], dict[str, Any] | None]) -> dict[str, Any]:
        outcome: Future[tuple[int, dict[str, Any]]] = Future()

        def act() -> None:
            if not outcome.set_running_or_notify_cancel():
                return
            answer: dict[str, Any] = {"refusal": "pdlang could not carry that out"}
            try:
                answer = action() or {}
            except PdlError as error:
                answer = {"refusal": error.message}
            finally:
                self._has_news = True
                outcome.set_result((self._readings, answer))

        self._thread.call(act)
        if not self._wait_for(lambda: outcome.done() and self._readings > outcome.result()[0]) and outcome.cancel():
            return {"refusal": "the pendant does not answer, so that was not carried out"}
        return outcome.result()[1]

    def _wait_for(self, is_done: Callable[[], bool]) -> bool:
        with self._news:
            return self._news.wait_for(is_done, _PATIENCE_S)

    def _check_idle(self) -> None:
        """What follows a pointer must happen now or never."""
        self._service.bench.placer.check_free()
        if self._service.is_busy:
            raise PdlError("the pendant is busy with an earlier command")

    def _aim(self, aim: messages.Aim) -> dict[str, Any]:
        bench = self._service.bench
        self._check_idle()
        if aim.arm != bench.jobs.arm.number:
            raise PdlError(f"arm {bench.jobs.arm.number} has been chosen meanwhile")
        trial = aim.trial(bench)
        answer: dict[str, Any] = {"obstacle": trial.obstacle, "bodies": trial.bodies}
        if trial.wanted:
            now, figure = self._trails[aim.arm - 1][-1], self._figures[aim.arm - 1]
            answer["stance"] = figure.stances(np.array([trial.wanted]), now.base, now.tool)[0].tolist()
            answer["singularities"] = figure.robot.near_singularities(trial.wanted)
        if trial.reached and not aim.only_looks:
            self._service.submit([Request(PlaceArm(trial.reached), "a move by the page")])
            answer["moves"] = True
        return answer

    def _start_jog(self, jog: messages.StartJog) -> None:
        if jog.axis not in self._thread.snapshot.axis_units:
            raise PdlError(f"there is no axis {jog.axis}")
        self._buttons = {press: button for press, button in self._buttons.items() if button.is_held}
        if self._buttons:
            raise PdlError("another jog button is held")
        button = self._buttons[jog.press] = HeldButton()
        command = JogWhileHeld(jog.axis, jog.is_forwards, jog.frame, button)
        self._service.submit([Request(command, f":jog {jog.axis}")])
