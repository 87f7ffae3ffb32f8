"""Conveyors: belts that carry parts along, until something is in their way or the belt ends."""

import math
from collections.abc import Mapping

from pdlang.geometry.algebra import X_AXIS, Array, Vector, rotate
from pdlang.geometry.belt_motion import BeltMotion
from pdlang.geometry.pose import MM, Pose
from pdlang.scene.encoders import Encoder
from pdlang.scene.layout import Item
from pdlang.scene.space import Space
from pdlang.scene.tables import ConveyorTable
from pdlang.scene.things import Placement, Thing

_PAST_THE_END = 0.5 * MM  # a part falls when it is this far clear of the belt
_RAMP_STEP_S = 0.02  # a placement has a steady speed, so on a ramp the parts get a new one this often


class Conveyor:
    """`frame` is in the world: the middle of the belt's first edge, with X along it."""

    def __init__(self, space: Space, item: Item[ConveyorTable], levels: Mapping[str, bool]) -> None:
        self.thing, self.table, self.frame = item.thing, item.table, item.pose
        self.direction: Vector = rotate(self.frame.rotation, X_AXIS)
        self.speed = self._wanted(levels)  # of its parts now, in m/s
        self.motion = BeltMotion(0.0, 0.0, self.speed, self.speed)
        self._space = space
        self._encoder = Encoder(counts, self.table.encoder_bits) if (counts := self.table.counts_per_mm) else None
        self._next_step_s = math.inf
        self._obstacles: dict[Thing, set[Thing]] = {}  # of each part on it
        self._last_x: dict[Thing, float] = {}  # of each part's origin, where it falls off
        self._falls_s: dict[Thing, float] = {}  # for those that are moving
        space.put(Placement(0.0, self.thing, None, self.frame))
        self._belt = space.add_axis(space.mounts[self.thing], X_AXIS, True, self.travel_at)

    def travel_at(self, times: Array) -> Array:
        """How far the belt has run since the start, if it goes on as it does now."""
        return self.motion.travel_at(times)

    @property
    def travel(self) -> float:
        return self.motion.travel_by(self._space.time_s)

    @property
    def due_s(self) -> float:
        return min([self._next_step_s, *self._falls_s.values()])

    @property
    def parts_at_the_end(self) -> list[Thing]:
        return [part for part, time_s in self._falls_s.items() if time_s <= self._space.time_s]

    def update(self, levels: Mapping[str, bool]) -> None:
        now_s, table = self._space.time_s, self.table
        if self._encoder:
            self._encoder.update(now_s)
            self._run(self._encoder.motion)
        elif (wanted := self._wanted(levels)) != self.motion.end_speed and table.speed:
            speed = self.motion.speed_at(now_s)
            ramp_s = table.ramp_s * abs(wanted - speed) / (table.speed * MM)
            self._run(BeltMotion(now_s, self.travel, speed, wanted, ramp_s))
        else:
            self._run(self.motion)

    def read_encoder(self, count: int) -> None:
        assert self._encoder
        self._encoder.read(self._space.time_s, count)
        self._run(self._encoder.motion)

    def _run(self, motion: BeltMotion) -> None:
        now_s, ramp_end_s = self._space.time_s, motion.start_s + motion.ramp_s
        if motion == self.motion and now_s < self._next_step_s:
            return
        poses = {part: self._pose_of(part, motion.travel_by(now_s) - self.travel) for part in self._obstacles}
        self.motion, self.speed = motion, motion.end_speed
        self._next_step_s = self._encoder.due_s if self._encoder else math.inf
        if now_s < ramp_end_s:
            self._next_step_s = min(now_s + _RAMP_STEP_S, ramp_end_s)
            self.speed = motion.speed_at((now_s + self._next_step_s) / 2)
        for part, pose in poses.items():
            self._place(part, pose)

    def _pose_of(self, part: Thing, jump: float) -> Pose:
        """Now, after a jump of the belt: each count of an encoder corrects its travel a little."""
        pose = self._space.placements[part].pose_at(self._space.time_s)
        return pose if self._obstacles[part] or not jump else Pose((jump, 0.0, 0.0)) @ pose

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
        return (self.table.speed or 0.0) * MM if self.table.runs is None or levels[self.table.runs] else 0.0

    def _place(self, part: Thing, pose: Pose | None = None) -> None:
        space, now_s = self._space, self._space.time_s
        pose = pose or space.placements[part].pose_at(now_s)
        self._falls_s.pop(part, None)
        if self._obstacles[part] or not self.speed:
            space.put(Placement(now_s, part, self.thing, pose))
            return
        if self.speed > 0:  # an encoder may count backwards
            self._falls_s[part] = now_s + max(self._last_x[part] - pose.position[0], 0.0) / self.speed
        mount = self._belt.at(Pose((-self.travel, 0.0, 0.0)) @ pose)
        space.put(Placement(now_s, part, self.thing, pose, (self.speed, 0.0, 0.0)), mount)
