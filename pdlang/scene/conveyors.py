"""Conveyors: belts that carry parts along, until something is in their way or the belt ends."""

import math
from collections.abc import Mapping

import numpy as np

from pdlang.geometry.algebra import X_AXIS, Array, Vector, rotate
from pdlang.geometry.pose import MM, Pose
from pdlang.scene.layout import Item
from pdlang.scene.space import Space
from pdlang.scene.tables import ConveyorTable
from pdlang.scene.things import Placement, Thing

_PAST_THE_END = 0.5 * MM  # a part falls when it is this far clear of the belt


class Conveyor:
    """`frame` is in the world: the middle of the belt's first edge, with X along it. It starts and stops at once."""

    def __init__(self, space: Space, item: Item[ConveyorTable], levels: Mapping[str, bool]) -> None:
        self.thing, self.table, self.frame = item.thing, item.table, item.pose
        self.direction: Vector = rotate(self.frame.rotation, X_AXIS)
        self.speed = self._wanted(levels)  # now, in m/s
        self._space = space
        self._changed_s, self._travel_then = 0.0, 0.0
        self._obstacles: dict[Thing, set[Thing]] = {}  # of each part on it
        self._last_x: dict[Thing, float] = {}  # of each part's origin, where it falls off
        self._falls_s: dict[Thing, float] = {}  # for those that are moving
        space.put(Placement(0.0, self.thing, None, self.frame))
        self._belt = space.add_axis(space.mounts[self.thing], X_AXIS, True, self.travel_at)

    def travel_at(self, times: Array) -> Array:
        """How far the belt has run since the start, if it goes on as it does now."""
        return self._travel_then + self.speed * (times - self._changed_s)

    @property
    def travel(self) -> float:
        return float(self.travel_at(np.array(self._space.time_s)))

    @property
    def due_s(self) -> float:
        return min(self._falls_s.values(), default=math.inf)

    @property
    def parts_at_the_end(self) -> list[Thing]:
        return [part for part, time_s in self._falls_s.items() if time_s <= self._space.time_s]

    def update(self, levels: Mapping[str, bool]) -> None:
        if (speed := self._wanted(levels)) != self.speed:
            self._travel_then, self._changed_s, self.speed = self.travel, self._space.time_s, speed
            for part in self._obstacles:
                self._place(part)

    def load(self, part: Thing, pose: Pose) -> None:
        """Lay a part on it, at a pose in its frame."""
        rear = part.shape.to_mesh().placed(Pose(rotation=pose.rotation)).bounds[0, 0]
        self._obstacles[part], self._last_x[part] = set(), self.table.size[0] * MM - float(rear) + _PAST_THE_END
        self._place(part, pose)

    def unload(self, part: Thing) -> None:
        del self._obstacles[part], self._last_x[part]
        self._falls_s.pop(part, None)

    def set_obstacle(self, part: Thing, obstacle: Thing, is_in_the_way: bool) -> None:
        """The belt slides under a part that has something in its way."""
        obstacles = self._obstacles[part]
        was_free = not obstacles
        (obstacles.add if is_in_the_way else obstacles.discard)(obstacle)
        if was_free != (not obstacles):
            self._place(part)

    def _wanted(self, levels: Mapping[str, bool]) -> float:
        return self.table.speed * MM if self.table.runs is None or levels[self.table.runs] else 0.0

    def _place(self, part: Thing, pose: Pose | None = None) -> None:
        space, now_s = self._space, self._space.time_s
        pose = pose or space.placements[part].pose_at(now_s)
        self._falls_s.pop(part, None)
        if self._obstacles[part] or not self.speed:
            space.put(Placement(now_s, part, self.thing, pose))
            return
        self._falls_s[part] = now_s + max(self._last_x[part] - pose.position[0], 0.0) / self.speed
        mount = self._belt.at(Pose((-self.travel, 0.0, 0.0)) @ pose)
        space.put(Placement(now_s, part, self.thing, pose, (self.speed, 0.0, 0.0)), mount)
