"""What holds parts: the grippers and vacuum cups of the arms, and clamps."""

import math
from collections.abc import Mapping, Sequence

from pdlang.geometry.algebra import Vector, norm, scale
from pdlang.geometry.pose import MM, Pose
from pdlang.scene.doors import Door
from pdlang.scene.layout import Item
from pdlang.scene.parts import Parts
from pdlang.scene.seating import distance_from_extent
from pdlang.scene.space import Space
from pdlang.scene.tables import ClampTable, GripperTable
from pdlang.scene.things import ArmFrame, Thing

_CLAMP_REACH = 5 * MM
_NEAR_MISS = 50 * MM


class Gripper:
    def __init__(self, space: Space, parts: Parts, table: GripperTable) -> None:
        self.table, self.arm = table, table.arm - 1
        self.flange = ArmFrame(self.arm, "flange")
        self.due_s = math.inf  # when it has finished closing or opening
        self.miss: tuple[Thing, float] | None = None  # a part that it has just failed to reach, and how far that was
        self._space, self._parts = space, parts
        self._is_closing: bool | None = None  # a hand that has never been commanded keeps what it starts with

    @property
    def is_vacuum(self) -> bool:
        """It draws as long as it is on, whereas fingers that have closed on nothing stay empty."""
        return "HAND" not in str(self.table.output)

    @property
    def is_holding(self) -> bool:
        return bool(self._parts.held_by(self))

    def update(self, levels: Mapping[str, bool], tool_point: Vector, has_arrived: bool) -> None:
        """`tool_point` is the arm's tool centre point on its flange. `has_arrived` says that it has just stopped."""
        now_s, level = self._space.time_s, levels.get(str(self.table.output))
        if level != self._is_closing:
            self._is_closing, self.due_s = level, now_s + self.table.time_s
        if now_s >= self.due_s:
            self.due_s = math.inf
            if self._is_closing:
                self.miss = self._grip(tool_point)
            else:
                for part in self._parts.held_by(self):
                    self._parts.let_go(part, self)
        elif has_arrived and self.is_vacuum and self._is_closing and self.due_s == math.inf:
            self._grip(tool_point)

    def point(self, tool_point: Vector) -> Vector:
        """Where it grips, in the flange frame."""
        return tool_point if self.table.at is None else scale(self.table.at, MM)

    def reaches(self, part: Thing, part_in_world: Pose, point_in_world: Vector) -> bool:
        return distance_from_extent(part, part_in_world, point_in_world) <= self.table.reach * MM

    def _grip(self, tool_point: Vector) -> tuple[Thing, float] | None:
        """Take the nearest part; of two, as in a stack, the one nearer to the flange. Returns a near miss."""
        space, reach = self._space, self.table.reach * MM
        flange = space.pose_of(self.flange)
        point = flange.transform(self.point(tool_point))
        carried = space.riders_of(self.flange)
        poses = {part: space.pose_of(part) for part in self._parts.holders if part not in carried}
        gaps = {
            part: distance_from_extent(part, poses[part], point) for part in _near(poses, point, reach + _NEAR_MISS)
        }
        if self.is_holding or not gaps:
            return None
        nearest = min(
            gaps, key=lambda part: (round(gaps[part] / MM, 1), distance_from_extent(part, poses[part], flange.position))
        )
        if gaps[nearest] <= reach:
            self._parts.take(nearest, self, self.flange)
        return (nearest, gaps[nearest]) if reach < gaps[nearest] <= reach + _NEAR_MISS else None


class Clamp:
    """Once closed, it holds the parts that it reaches."""

    def __init__(self, space: Space, parts: Parts, door: Door, item: Item[ClampTable]) -> None:
        self.door, self.table = door, item.table
        self._space, self._parts, self._carrier = space, parts, item.on
        self._is_closed = False

    @property
    def is_holding(self) -> bool:
        return bool(self._parts.held_by(self))

    def update(self) -> None:
        if self.door.is_closed == self._is_closed:
            return
        self._is_closed = self.door.is_closed
        for part in self._parts.held_by(self):
            self._parts.let_go(part, self)
        for part in self._within_reach() if self._is_closed else ():
            self._parts.take(part, self, self._carrier)

    def _within_reach(self) -> list[Thing]:
        space, jaw = self._space, self.door.thing
        poses = {part: space.pose_of(part) for part in self._parts.holders}
        near = _near(poses, space.pose_of(jaw).position, _radius(jaw) + _CLAMP_REACH)
        return [part for part in near if space.gap(part, poses[part], jaw) <= _CLAMP_REACH]


def _near(poses: Mapping[Thing, Pose], point: Vector, reach: float) -> Sequence[Thing]:
    """A quick choice of those that may come within this reach of a point."""
    return [part for part, pose in poses.items() if math.dist(pose.position, point) <= _radius(part) + reach]


def _radius(thing: Thing) -> float:
    return float(norm(tuple(abs(thing.shape.bounds).max(axis=0).tolist())))
