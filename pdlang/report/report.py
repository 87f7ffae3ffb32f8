"""`--report`: one page that tells what happened in a run."""

import math
from pathlib import Path
from typing import Any

import pdlang
from pdlang.errors import printable
from pdlang.report.call_chains import CallChains
from pdlang.report.collisions import CollisionRecord
from pdlang.report.figure import Figure
from pdlang.report.history import PortHistory, Screen, SteppedSeries
from pdlang.report.landmarks import MOST_POINTS
from pdlang.report.models import Models
from pdlang.report.motion import FRAME_TICKS, Motion, TickCounts
from pdlang.report.packing import Listings, page
from pdlang.report.things import PlacementRecord
from pdlang.robots.kinematics import ReachError

_FRAMES_IN_DETAIL = 3000  # at each end of the run, shared among the arms
_CYCLES_IN_DETAIL = 500
_MOST_LINES = 5000
_MOST_WARNINGS = 50
_MESSAGE_LENGTH = 4000


class ReportFile:
    """A recorder that writes an HTML file, which needs no network and nothing beside it."""

    def __init__(self, path: str | Path) -> None:
        self._path = Path(path)

    def start(self, controller: pdlang.Controller) -> None:
        self._output = controller.open_output(self._path)
        self._controller = controller
        self._onlooker = onlooker = pdlang.Onlooker(controller)
        self._title = controller.first.name if controller.first else "pdlang"
        self._listings = Listings()
        for source in onlooker.sources:
            self._listings.number(pdlang.Place(source))
        detail = _FRAMES_IN_DETAIL // len(onlooker.robots)
        self._models, self._chains = Models(), CallChains(self._listings)
        onlooker.note_calls()
        figures = [Figure(robot, self._models) for robot in onlooker.robots]
        self._arms = [Motion(figure, self._listings, self._chains, detail) for figure in figures]
        self._taught = onlooker.points(MOST_POINTS)
        self._start_s: float | None = None  # of the first tick
        self._signals = PortHistory(controller.time_s, controller.ports.changed())
        self._cycles = SteppedSeries(_CYCLES_IN_DETAIL)
        self._screen = Screen(first=200, last=200)
        self._warnings: list[dict[str, Any]] = []
        self._subscriptions = [
            controller.ticks.subscribe(self._add_ticks),
            controller.events.subscribe(self._signals.add),
            controller.cycles.subscribe(self._add_cycle),
            controller.screen.subscribe(lambda text: self._screen.add(controller.time_s, text)),
            controller.diagnostics.subscribe(self._add_warning),
        ]
        scene = controller.scene
        self._placements = PlacementRecord(scene.placements if scene else ())
        self._collisions = CollisionRecord(scene, figures) if scene and scene.is_checked else None
        if scene:
            self._subscriptions.append(scene.placed.subscribe(self._placements.add))
        if scene and self._collisions:
            self._subscriptions += [
                controller.ticks.subscribe(self._collisions.add_ticks),
                scene.collided.subscribe(self._collisions.add),
                scene.clearances.subscribe(self._collisions.add_clearances),
            ]

    def finish(self, result: pdlang.Result) -> None:
        for unsubscribe in self._subscriptions:
            unsubscribe()
        with result.faulting_on_error(), self._output as output:
            if output.is_open:  # it is not if another output was refused, and the run never began
                output.write(page("report.html", self._data(result)))

    def _add_ticks(self, ticks: pdlang.Ticks) -> None:
        if self._start_s is None:
            self._start_s = float(ticks.times[0])
        for arm, (motion, own) in enumerate(zip(self._arms, ticks.arms, strict=True)):
            motion.note_frames(self._onlooker.frames(arm))
            places, stack = self._onlooker.places(arm, ticks.times[-1]), self._onlooker.stack(arm)
            motion.add(own, places, stack, "closed" in self._onlooker.hands(arm))

    def _add_cycle(self, cycle: pdlang.CycleRecord) -> None:
        if cycle.program == self._title:
            self._cycles.add(cycle.start_s, cycle.end_s - cycle.start_s, cycle.moving_s)

    def _add_warning(self, diagnostic: pdlang.Diagnostic) -> None:
        if diagnostic.severity != "note" and len(self._warnings) < _MOST_WARNINGS:
            self._warnings.append(self._message(diagnostic, self._controller.time_s))

    def _message(self, diagnostic: pdlang.Diagnostic, time_s: float) -> dict[str, Any]:
        return {
            "message": printable(diagnostic.message[:_MESSAGE_LENGTH]),
            "text": str(diagnostic)[:_MESSAGE_LENGTH],
            "line": self._listings.number(diagnostic.place) if diagnostic.place and diagnostic.place.line else 0,
            "chain": self._chains.number(diagnostic.stack),
            "time": time_s,
        }

    def _data(self, result: pdlang.Result) -> dict[str, Any]:
        # A point that a program computes has no one place, but one of a program that was loaded late has.
        late = (point for point in self._onlooker.points(MOST_POINTS) if not point.is_assigned)
        points = list(dict.fromkeys([*self._taught, *late]))[:MOST_POINTS]
        has_ticks = self._start_s is not None  # it has none if the backend could not start
        arms = [
            motion.data([point for point in points if point.arm == arm])
            for arm, motion in enumerate(self._arms if has_ticks else [])
        ]
        backend = self._controller.options.backend
        slowdowns = zip(result.notes, result.slowdowns.values(), strict=False)
        return {
            "title": self._title,
            "backend": backend if isinstance(backend, str) else "custom",
            "status": result.status,
            "start": self._start_s or 0.0,
            "end": result.time_s,
            "tick": pdlang.TICK_S,
            "frameTicks": FRAME_TICKS,
            "arms": arms,
            "errors": [self._message(each, result.time_s) for each in result.error.diagnostics[:_MOST_WARNINGS]]
            if result.error
            else [],
            "fault": _fault(result.error),
            "warnings": self._warnings,
            "slowdowns": [
                self._message(note, move.start_s) | {"text": "", "end": move.end_s, "arm": move.arm - 1}
                for note, move in slowdowns
            ],
            "cycles": self._cycles.data() | {"mean": _mean(result.cycle_times_s)},
            "moving": [motion.by_line.moving.total() * pdlang.TICK_S for motion in self._arms],
            "lines": _longest([motion.by_line for motion in self._arms], _MOST_LINES),
            "calls": self._chains.data() | {"times": _longest([motion.by_chain for motion in self._arms], None)},
            "signals": self._signals.data(self._onlooker.port_names()),
            "screen": self._screen.data(),
            "axisControl": [_axis_control(figures) for figures in result.figures.get("axis_control", [])],
            "placed": self._placements.data(self._models),
            "collisions": self._collisions
            and self._collisions.data(result, self._listings, self._placements, self._models),
            "shapes": self._models.data,
            "files": self._listings.data(),
        }


def _longest(counts: list[TickCounts], most: int | None) -> list[tuple[int, int, float, float]]:
    """The arm, the line or the chain of calls, and the seconds in motion and at rest; the longest first."""
    rows = ((arm, *row) for arm, own in enumerate(counts) for row in own.seconds())
    return sorted(rows, key=lambda row: -row[2] - row[3])[:most]


def _fault(error: pdlang.PdlError | None) -> dict[str, Any] | None:
    """The arm that had it, from 0, and the target of its move."""
    if not (isinstance(error, pdlang.RunError) and error.arm):
        return None
    return {"arm": error.arm - 1, "target": error.target, "isOutOfReach": isinstance(error, ReachError)}


def _axis_control(figures: dict[str, Any]) -> dict[str, Any]:
    """The figures of one arm, with the energy of each cycle thinned."""
    energies, record = figures["cycle_energy_j"], SteppedSeries(_CYCLES_IN_DETAIL)
    for number, energy in enumerate(energies):
        record.add(number, energy)
    return figures | {"cycle_energy_j": record.data() | {"mean": _mean(energies)}}


def _mean(values: list[float]) -> float:
    return math.fsum(values) / max(len(values), 1)
