"""The collisions of a run, each with the cell as it stood, and the clearance over time."""

from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pdlang import TICK_S, Pose, Result, Ticks
from pdlang.geometry.algebra import scale
from pdlang.geometry.pose import MM
from pdlang.report.figure import Figure
from pdlang.report.models import Models
from pdlang.report.packing import Listings, packed
from pdlang.report.things import PlacementRecord, placements_data
from pdlang.report.thinning import Array, Thinned
from pdlang.scene.things import Clearance, Collision, Placement

if TYPE_CHECKING:
    from pdlang.host.scene_view import SceneView

MOST_COLLISIONS = 50
_CLEARANCES_IN_DETAIL = 3000
_RECENT_S = 1.0  # a backend that measures the arm is checked up to a tenth of this late


class CollisionRecord:
    def __init__(self, scene: "SceneView", figures: Sequence[Figure]) -> None:
        self._scene, self._figures = scene, figures
        self._count = 0
        self._kept: list[tuple[Collision, list[Placement]]] = []
        self._stances: list[list[list[float]]] = []  # of each arm, for those collisions that the ticks have reached
        self._recent: deque[Ticks] = deque()
        self._clearances = Thinned(_CLEARANCES_IN_DETAIL)
        self._waiting: list[Array] = []

    def add(self, collision: Collision) -> None:
        self._count += 1
        if len(self._kept) < MOST_COLLISIONS:
            self._kept.append((collision, self._scene.placements))

    def add_ticks(self, ticks: Ticks) -> None:
        self._recent.append(ticks)
        self._take_stances(until_s=ticks.times[-1])
        while self._recent[0].times[-1] < ticks.times[-1] - _RECENT_S:
            self._recent.popleft()

    def add_clearances(self, samples: tuple[Array, Array]) -> None:
        self._waiting.append(np.column_stack([samples[0], samples[1] / MM]))
        if len(self._waiting) >= 100:
            self._digest()

    def data(self, result: Result, listings: Listings, record: PlacementRecord, models: Models) -> dict[str, Any]:
        self._take_stances(until_s=np.inf)
        shown = [
            _moment(collision, listings)
            | {"point": scale(collision.point_mm, MM), "stances": stances}
            | {"placed": None if record.knows(collision.t_s) else placements_data(placements, models)}
            for (collision, placements), stances in zip(self._kept, self._stances, strict=False)
        ]
        least = result.clearance or self._scene.clearance
        return {
            "count": self._count,
            "shown": shown,
            "least": least and _moment(least, listings) | {"mm": least.mm},
            "clearances": self._clearance_data(),
        }

    def _take_stances(self, until_s: float) -> None:
        """The replay's frames are too far apart to show a contact, so each collision gets a stance of its own."""
        for collision, _ in self._kept[len(self._stances) :] if self._recent else ():
            if collision.t_s > until_s:
                return
            ticks = next((each for each in reversed(self._recent) if each.times[0] <= collision.t_s), self._recent[0])
            row = max(int(np.searchsorted(ticks.times, collision.t_s, side="right")) - 1, 0)
            since_s = min(collision.t_s - ticks.times[row], TICK_S)  # a real arm stops short of one that is foreseen
            stances = []
            for figure, arm in zip(self._figures, ticks.arms, strict=True):
                joints = (arm.feedback or arm.setpoints).positions[row] + arm.setpoints.velocities[row] * since_s
                frames = [frames for first, frames in arm.frames if first <= row][-1]
                tool = Pose() if frames.remote else frames.tool
                stances.append(figure.stances(joints[None], frames.base_in_world, tool)[0].tolist())
            self._stances.append(stances)

    def _digest(self) -> None:
        if self._waiting:
            rows, self._waiting = np.vstack(self._waiting), []
            if len(rows := rows[np.isfinite(rows[:, 1])]):
                self._clearances.add(rows[:, :1], rows[:, 1:])

    def _clearance_data(self) -> dict[str, Any] | None:
        self._digest()
        if not self._clearances.count:
            return None
        buckets = self._clearances.buckets()
        return {"times": packed(buckets.first[:, 0], np.float64), "mm": packed(buckets.low[:, 0])}


def _moment(event: Collision | Clearance, listings: Listings) -> dict[str, Any]:
    return {"time": event.t_s, "bodies": event.bodies, "line": listings.number(event.place) if event.place else 0}
