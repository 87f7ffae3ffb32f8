"""Doors and clamps: bodies that outputs move between two ends, at a steady speed."""

import math
from collections.abc import Mapping

import numpy as np

from pdlang.geometry.algebra import Z_AXIS, ZERO, Array, norm, scale
from pdlang.geometry.pose import DEGREE, IDENTITY, MM, Pose
from pdlang.geometry.rotations import about
from pdlang.robots.tables import pose_of, unit_vector
from pdlang.scene.layout import Item
from pdlang.scene.space import Space
from pdlang.scene.tables import DoorTable
from pdlang.scene.things import Placement


class Door:
    """Its opening goes from 0, where the cell file puts it, to 1."""

    def __init__(self, space: Space, item: Item[DoorTable], levels: Mapping[str, bool]) -> None:
        self.thing, self.table = item.thing, item.table
        self.due_s = math.inf  # when it reaches an end
        self._space, self._item = space, item
        table, carrier = item.table, space.mounts[item.on]
        self._hinge = IDENTITY if table.hinge is None else pose_of(table.hinge)
        self._slide, self._swing = scale(table.slide or ZERO, MM), (table.swing or 0.0) * DEGREE
        self._start_s, self._rate = 0.0, 0.0
        self._start = self._goal = float(item.thing.kind == "clamp")
        self._start = self._goal = self._wanted(levels)
        if self._swing:
            self._mount = space.add_axis(carrier.at(self._hinge), Z_AXIS, False, self._travel)
        elif table.moves:
            self._mount = space.add_axis(carrier, unit_vector(self._slide), True, self._travel)
        else:
            self._mount = carrier
        self._mount = self._mount.at(self._hinge.inverse() @ item.pose)
        self._place()

    @property
    def is_open(self) -> bool:
        return not self._rate and self._goal == 1

    @property
    def is_closed(self) -> bool:
        return not self._rate and self._goal == 0

    @property
    def is_closing(self) -> bool:
        return self._rate < 0

    def update(self, levels: Mapping[str, bool]) -> None:
        now_s, goal = self._space.time_s, self._wanted(levels)
        if goal == self._goal and now_s < self.due_s:
            return
        self._start = self._goal if now_s >= self.due_s else float(self._opening(np.array(now_s)))
        self._start_s, self._goal = now_s, goal
        self._rate = float(np.sign(goal - self._start)) / self.table.time_s
        self.due_s = now_s + abs(goal - self._start) * self.table.time_s if self._rate else math.inf
        self._place()

    def _wanted(self, levels: Mapping[str, bool]) -> float:
        """With one output a spring brings it back. With two it stays as it is while both are alike."""
        opens, closes = self.table.open_output, self.table.close_output
        is_opening, is_closing = (levels.get(str(output), False) for output in (opens, closes))
        if opens and closes and is_opening == is_closing:
            return self._goal
        return float(is_opening if opens else not is_closing)

    def _opening(self, times: Array) -> Array:
        return np.asarray(np.clip(self._start + self._rate * (times - self._start_s), 0.0, 1.0))

    def _travel(self, times: Array) -> Array:
        return self._opening(times) * (self._swing or norm(self._slide))

    def _place(self) -> None:
        moved = Pose(scale(self._slide, self._start), about(Z_AXIS, self._swing * self._start))
        pose = self._hinge @ moved @ self._hinge.inverse() @ self._item.pose
        velocity, spin = scale(self._slide, self._rate), self._swing * self._rate
        placement = Placement(self._start_s, self.thing, self._item.on, pose, velocity, spin, self._hinge)
        self._space.put(placement, self._mount)
