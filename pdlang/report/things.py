"""The things of a cell and their placements, as web/cell.js reads them."""

from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from pdlang.geometry.pose import MM
from pdlang.report.models import Models, Piece
from pdlang.report.packing import packed, pose_numbers
from pdlang.scene.things import ArmFrame, Carrier, Placement, Thing

PLACEMENTS_IN_DETAIL = 5000  # at each end of a run
_COLUMNS = 22
_BEVEL = 3 * MM


def model_number(thing: Thing, models: Models) -> int:
    return models.number([Piece(thing.shape)], _BEVEL)


def placements_data(placements: Sequence[Placement], models: Models) -> dict[str, Any]:
    carriers = [each.on for each in placements]
    things = dict.fromkeys([*(each.thing for each in placements), *(on for on in carriers if isinstance(on, Thing))])
    frames = dict.fromkeys(on for on in carriers if isinstance(on, ArmFrame))
    numbers: dict[Carrier, int] = {None: -1}
    numbers |= {thing: number for number, thing in enumerate(things)}
    numbers |= {frame: -2 - number for number, frame in enumerate(frames)}
    rows = [
        [
            *(each.t_s, numbers[each.thing], numbers[each.on], each.is_gone, each.spin),
            *(*each.velocity, *pose_numbers(each.pose), *pose_numbers(each.hinge)),
        ]
        for each in placements
    ]
    return {
        "things": [
            {"name": thing.name, "kind": thing.kind, "colour": thing.colour, "opacity": thing.opacity}
            | {"shape": model_number(thing, models)}
            for thing in things
        ],
        "armFrames": list(frames),
        "placements": packed(np.reshape(rows, (-1, _COLUMNS)), np.float64),
    }


class PlacementRecord:
    """Keeps the first and the last placements of a run. Between them, what moves is not drawn."""

    def __init__(self, placements: Iterable[Placement]) -> None:
        self._first = list(placements)
        self._room = len(self._first) + PLACEMENTS_IN_DETAIL
        self._last: deque[Placement] = deque()
        self._in_first = {each.thing for each in self._first}
        self._skipped: dict[Thing, Placement] = {}  # the latest of each thing's placements between the two
        self._gap_s: tuple[float, float] | None = None

    def add(self, placement: Placement) -> None:
        if len(self._first) < self._room:
            self._first.append(placement)
            self._in_first.add(placement.thing)
            return
        self._last.append(placement)
        if len(self._last) > PLACEMENTS_IN_DETAIL:
            oldest = self._last.popleft()
            self._gap_s = (self._gap_s or (oldest.t_s,))[0], oldest.t_s
            self._skipped[oldest.thing] = oldest
            if oldest.is_gone and oldest.thing not in self._in_first:
                del self._skipped[oldest.thing]

    def knows(self, time_s: float) -> bool:
        return not (self._gap_s and self._gap_s[0] <= time_s <= self._gap_s[1])

    def data(self, models: Models) -> dict[str, Any]:
        between = []
        if self._gap_s:
            start_s, end_s = self._gap_s
            between += [Placement(start_s, thing, is_gone=True) for thing in self._skipped]
            between += [each._replace(t_s=end_s, pose=each.pose_at(end_s)) for each in self._skipped.values()]
        return placements_data([*self._first, *between, *self._last], models) | {"unknown": self._gap_s}
