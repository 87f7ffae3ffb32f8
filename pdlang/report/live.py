"""`--view`: the cell in a browser, as it moves."""

import math
import os
import sys
import threading
from collections import deque
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple, Self
from urllib.parse import parse_qs, urlsplit

import numpy as np

import pdlang
from pdlang.errors import printable
from pdlang.geometry.algebra import scale
from pdlang.geometry.pose import MM
from pdlang.report.figure import Figure
from pdlang.report.history import Screen
from pdlang.report.landmarks import MOST_POINTS, landmarks
from pdlang.report.models import Models
from pdlang.report.packing import as_json, page, pose_from, pose_numbers, table
from pdlang.report.things import model_number, placements_data
from pdlang.scene.things import Collision, Placement

if TYPE_CHECKING:
    from pdlang.host.scene_view import SceneView
    from pdlang.report.server import Obey, Send

_PERIOD_S = 0.02  # of controller time, between samples
_SURVEY_PERIOD_S = 0.5  # between looks at the points and frames
_MARKED_S = 1.0  # a collision stays marked until an arm moves this long after it
_TRAIL = 1000  # samples
_MOST_PORTS = 64
_FAREWELL_S = 2.0  # the longest wait for a page that has not yet asked for the end


class _Sample(NamedTuple):
    number: int
    joints: Any
    before: Any  # where the set-points' velocity puts the joints a tick earlier
    base: pdlang.Pose
    tool: pdlang.Pose


class LiveView:
    """A recorder that serves a page at `url`, from when it is made until `finish` or `close`.

    Pass it to `Controller.run`, or call `start` yourself if time passes by `Controller.step`. The controller's
    thread only leaves samples; the server's threads work out the geometry, and never touch the controller.
    """

    def __init__(self, port: int = 0) -> None:
        from pdlang.report.server import LoopbackServer

        self._subscriptions: list[Any] = []
        self._numbers = count(1)
        self._snapshot: dict[str, Any] | None = None  # each is replaced whole, so that readers need no lock
        self._was_seen, self._is_over = threading.Event(), threading.Event()
        self._farewells = threading.Condition()
        self._pages = self._endings = 0  # how many pages were served, and how many answers told of the end
        self._screen = Screen(first=0, last=8)
        self._server = LoopbackServer(port, self._answer, self._obeyer())
        self.url = self._server.url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, pdlang.PdlError):
            self.finish(pdlang.Result("faulted", error=error))
        self.close()

    def open_browser(self, wait_s: float = 0.0) -> bool:
        """Show the page if there is a desktop. Returns whether it has loaded within `wait_s`."""
        import webbrowser

        # Without a desktop, webbrowser would start a text browser in the user's terminal.
        if sys.platform in ("win32", "darwin") or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & set(os.environ):
            threading.Thread(target=webbrowser.open, args=(self._server.one_time_url(),), daemon=True).start()
        return self._was_seen.wait(wait_s)

    def start(self, controller: pdlang.Controller) -> None:
        """Calling it again moves the view to another controller."""
        self._unsubscribe()
        self._controller, self._onlooker = controller, pdlang.Onlooker(controller)
        self._figures: list[Figure] = []
        self._models, self._models_key = Models(), next(self._numbers)
        self._placed: tuple[int, list[Placement]] = 0, []  # with the number of the sample that first had them
        self._scene: SceneView | None = None
        self._collision: Collision | None = None
        self._subscriptions = [
            controller.ticks.subscribe(self._add_ticks),
            controller.screen.subscribe(lambda text: self._screen.add(controller.time_s, text)),
        ]
        self.refresh()

    def refresh(self) -> None:
        """Show at once what has changed while no time passed."""
        self._surveyed_s = -math.inf
        self._publish(self._controller.time_s, None)

    def finish(self, result: pdlang.Result) -> None:
        """Give every page the last state and the error, and stop serving."""
        if self._is_over.is_set():
            return
        try:
            if self._snapshot:
                self.refresh()
                self._snapshot = self._snapshot | {
                    "status": result.status,
                    "error": str(result.error or ""),
                    "isOver": True,
                }
            self._is_over.set()
            with self._farewells:
                watchers = max(self._pages, self._was_seen.is_set())
                self._farewells.wait_for(lambda: self._endings >= watchers, _FAREWELL_S)
        finally:
            self._is_over.set()
            self._unsubscribe()
            self._server.close()

    def close(self) -> None:
        self.finish(pdlang.Result("stopped"))

    # A view that is also a pendant replaces these three.

    def _obeyer(self) -> "Obey | None":
        return None

    def _page(self) -> str:
        return page("live.html")

    def _state(self, snapshot: dict[str, Any], known: dict[str, str]) -> dict[str, Any]:
        return _state(snapshot, known)

    def _unsubscribe(self) -> None:
        while self._subscriptions:
            self._subscriptions.pop()()

    def _note_things(self, number: int) -> None:
        if self._scene is None and (scene := self._controller.scene):  # a program that is loaded later may bring one
            self._scene = scene
            self._subscriptions.append(scene.collided.subscribe(self._collide))
        placements = self._scene.placements if self._scene else []
        if placements != self._placed[1]:
            self._placed = number, placements
            for placement in placements:
                model_number(placement.thing, self._models)  # here, so that the server's threads only read the models

    def _collide(self, collision: Collision) -> None:
        self._collision = collision

    def _add_ticks(self, ticks: pdlang.Ticks) -> None:
        if ticks.times[-1] >= self._sampled_s + _PERIOD_S - pdlang.TICK_S / 2:
            self._publish(float(ticks.times[-1]), ticks)

    def _publish(self, time_s: float, ticks: pdlang.Ticks | None) -> None:
        onlooker, controller = self._onlooker, self._controller
        if [id(figure.robot) for figure in self._figures] != [id(robot) for robot in onlooker.robots]:
            self._figures = [Figure(robot, self._models) for robot in onlooker.robots]
            self._trails: list[deque[_Sample]] = [deque(maxlen=_TRAIL) for _ in self._figures]
            self._surveyed_s = -math.inf
        if time_s >= self._surveyed_s + _SURVEY_PERIOD_S:
            self._surveyed_s, self._points = time_s, onlooker.points(MOST_POINTS)
        self._sampled_s, number = time_s, next(self._numbers)
        arms = [self._arm(arm, number, time_s, ticks.arms[arm] if ticks else None) for arm in range(len(self._figures))]
        places = [arm["place"] for arm in arms] + [pdlang.Place(source) for source in onlooker.sources]
        self._note_things(number)
        if self._collision and self._collision.t_s + _MARKED_S < min(time_s, self._moved_s):
            self._collision = None
        self._snapshot = {
            "number": number,
            "title": controller.first.name if controller.first else "pdlang",
            "time": time_s,
            "status": onlooker.status,
            "arms": arms,
            "place": next((place for place in places if place and place.source.text), None),
            "points": self._points,
            "models": (f"{self._models_key}.{len(self._models.data)}", self._models),
            "placed": self._placed,
            "collision": self._collision
            and {"bodies": self._collision.bodies, "point": scale(self._collision.point_mm, MM)},
            "ports": dict(list(controller.ports.changed().items())[:_MOST_PORTS]),
            "screen": self._screen.data()["last"],
        }

    def _arm(self, arm: int, number: int, time_s: float, ticks: pdlang.ArmTicks | None) -> dict[str, Any]:
        settings, places = self._onlooker.frames(arm), self._onlooker.places(arm, time_s)
        if ticks:
            frames, line = ticks.frames[-1][1], int(ticks.setpoints.lines[-1])
            joints = (ticks.feedback or ticks.setpoints).positions[-1].copy()
            before = joints - ticks.setpoints.velocities[-1] * pdlang.TICK_S
            base, tool = frames.base_in_world, pdlang.Pose() if frames.remote else frames.tool
        else:
            joints = before = np.array(self._onlooker.joints(arm))
            base, tool, line = settings.get("BASE", pdlang.Pose()), settings.get("TOOL", pdlang.Pose()), 0
        trail, sample = self._trails[arm], _Sample(number, joints, before, base, tool)
        if not trail or not np.array_equal(trail[-1].joints, joints):
            trail.append(sample)
            self._moved_s = time_s
        hands = self._onlooker.hands(arm)
        parts = {"figure": self._figures[arm], "now": sample, "trail": tuple(trail), "settings": settings}
        return parts | {"hands": hands, "place": places.get(line)}

    def _answer(self, target: str, send: "Send") -> None:
        """A page asks for /end once, as it loads. So even a tab that is too slow to ask again gets the last state."""
        url = urlsplit(target)
        if url.path == "/":
            with self._farewells:
                self._pages += 1
            send("text/html", self._page())
        elif url.path == "/state":
            self._was_seen.set()
            snapshot, query = self._snapshot, {name: values[0] for name, values in parse_qs(url.query).items()}
            state = snapshot and self._state(snapshot, query)
            send("application/json", as_json(state))
            if snapshot and "isOver" in snapshot and not self._pages:  # a script that polls
                self._count_ending()
        elif url.path == "/end":
            self._is_over.wait()
            try:
                send("application/json", as_json(self._snapshot and self._state(self._snapshot, {})))
            finally:
                self._count_ending()

    def _count_ending(self) -> None:
        with self._farewells:
            self._endings += 1
            self._farewells.notify()


def _state(snapshot: dict[str, Any], known: dict[str, str]) -> dict[str, Any]:
    """Without what the page knows: the trail up to sample `since`, and the `source`, `models` and `placed` so keyed."""
    since = int(known["since"][:18]) if known.get("since", "").isdecimal() else 0
    state = {name: part for name, part in snapshot.items() if name not in ("arms", "place", "points")}
    if place := snapshot["place"]:
        key = str(hash((place.source.name, place.source.text)))
        state |= {"line": place.line, "source": key}
        if key != known.get("source"):
            state["file"] = {"name": place.source.name, "text": printable(place.source.quotable_text)}
    (state["models"], models), (state["placed"], placements) = snapshot["models"], snapshot["placed"]
    if state["models"] != known.get("models"):
        state["shapes"] = list(models.data)
    if str(state["placed"]) != known.get("placed"):
        state["things"] = placements_data(placements, models)
    own_points = ([point for point in snapshot["points"] if point.arm == arm] for arm in count())
    return state | {"arms": [_arm_state(*pair, since) for pair in zip(snapshot["arms"], own_points, strict=False)]}


def _arm_state(arm: dict[str, Any], points: list[pdlang.NamedPoint], since: int) -> dict[str, Any]:
    figure: Figure = arm["figure"]
    now = arm["now"]
    robot = figure.robot
    samples = [*(sample for sample in arm["trail"] if sample.number > since), now]
    bases, tools = (
        pose_from(np.array([pose_numbers(getattr(sample, name)) for sample in samples]).T) for name in ("base", "tool")
    )
    here, before = (
        table((bases @ robot.flange(list(np.array(joints).T)) @ tools).position, len(samples))
        for joints in ([sample.joints for sample in samples], [sample.before for sample in samples])
    )
    speeds = np.linalg.norm(here - before, axis=1) / pdlang.TICK_S
    in_world = now.base @ robot.flange(now.joints.tolist()) @ now.tool
    return figure.description() | {
        "stance": figure.stances(now.joints[None], now.base, now.tool)[0].tolist(),
        "joints": (now.joints / robot.units).tolist(),
        "pose": in_world.to_mm_deg(),
        "speed": speeds[-1],
        "topSpeed": robot.cartesian.linear_speed,
        "trail": np.column_stack([here, speeds])[:-1].round(5).tolist(),
        "hands": arm["hands"],
        "landmarks": landmarks(robot, points, [arm["settings"]]),
    }
