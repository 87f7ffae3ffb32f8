"""A cell's things in motion. It is all kinematic: nothing has momentum, so every run repeats exactly.

Start reading here. The arms' joints and the controller's outputs go in; inputs, placements and collisions come out.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from pdlang.errors import Diagnostic, Place
from pdlang.geometry.algebra import Array, Vector, scale
from pdlang.geometry.pose import MM, Pose
from pdlang.robots.kinematics import Joints
from pdlang.scene.collision.world import Event
from pdlang.scene.contacts import Contacts, Pair
from pdlang.scene.conveyors import Conveyor
from pdlang.scene.doors import Door
from pdlang.scene.grippers import Clamp, Gripper
from pdlang.scene.intent import Intent
from pdlang.scene.layout import Item, Layout
from pdlang.scene.pairs import Pairs
from pdlang.scene.parts import Parts
from pdlang.scene.seating import stands_within
from pdlang.scene.space import Space
from pdlang.scene.supplies import Sink, Source, Tray
from pdlang.scene.survey import Survey
from pdlang.scene.tables import PartTable
from pdlang.scene.things import SOLID_KINDS, Clearance, Collision, Placement, Thing


class Plans(Protocol):
    """What the controller knows of each arm's motion. Arms count from 0."""

    def base(self, arm: int) -> Pose: ...

    def tool_point(self, arm: int) -> Vector:
        """The tool centre point, in the flange frame."""

    def arrivals(self, arm: int, t_s: float) -> Sequence[tuple[float, Joints]]:
        """When and where its moves end, from the one at this time up to the next stop."""

    def place(self, arm: int, t_s: float) -> Place | None: ...


class Stretch(NamedTuple):
    """A piece of the arms' motion, which counts as straight between its rows."""

    times: Array  # rising
    joints: Sequence[Array]  # for each arm, a row for each time

    def at(self, t_s: float) -> list[Array]:
        after = min(int(self.times.searchsorted(t_s)), len(self.times) - 1)
        if after == 0 or self.times[after] <= t_s:
            return [rows[after] for rows in self.joints]
        share = (t_s - self.times[after - 1]) / (self.times[after] - self.times[after - 1])
        return [rows[after - 1] + share * (rows[after] - rows[after - 1]) for rows in self.joints]

    def between(self, start_s: float, end_s: float) -> "Stretch":
        """The rows after `start_s`, ending with one at `end_s`."""
        inside = slice(self.times.searchsorted(start_s, "right"), self.times.searchsorted(end_s))
        joints = [np.vstack([rows[inside], last]) for rows, last in zip(self.joints, self.at(end_s), strict=True)]
        return Stretch(np.append(self.times[inside], end_s), joints)


class Scene:
    """`levels` has the ports that the layout follows, and the hands that are open or closed, named as in events."""

    def __init__(
        self,
        layout: Layout,
        plans: Plans,
        joints: Sequence[Joints],
        levels: Mapping[str, bool],
        checks_collisions: bool,
        on_placed: Callable[[Placement], None],
    ) -> None:
        self.layout, self._plans = layout, plans
        self.joints = [np.array(each) for each in joints]
        self.bases = [plans.base(arm) for arm in range(len(joints))]
        self.inputs: dict[str, bool] = {}
        self.new_collisions: list[Collision] = []  # the caller takes them out
        self.clearance: Clearance | None = None
        self.space = space = Space(layout, on_placed)
        self.doors: dict[Thing, Door] = {}
        self.conveyors: dict[Thing, Conveyor] = {}  # in the order of the cell file
        self._levels = dict(levels)
        self._add_fixtures()
        self._movers: list[Door | Conveyor] = [*self.doors.values(), *self.conveyors.values()]
        pairs = Pairs(layout, space, checks_collisions)
        self._intent = Intent(space, self.doors, self)
        self._contacts = Contacts(space, pairs, self.conveyors, self._intent, self, self._collide)
        self.parts = Parts(space, self.conveyors, self._contacts)
        self.grippers = [Gripper(space, self.parts, table) for table in layout.grippers]
        self._clamps = {i.thing: Clamp(space, self.parts, self.doors[i.thing], i) for i in layout.of_kind("clamp")}
        self._sensors = layout.of_kind("sensor", "watched zone")
        for frame, base in zip(space.bases, self.bases, strict=True):
            space.world.move_frame(frame, base)
        space.world.jump(0.0, self.coordinates())
        self._contacts.watch(space.bodies)
        for item in self._from_the_bottom_up(layout.parts):
            self._add_part(item)
        self._trays = [Tray(space, self.parts, supply) for supply in layout.trays]
        self.sources = [Source(space, self.parts, self._contacts, supply) for supply in layout.sources]
        self.sinks = [Sink(self.parts, self._contacts, item) for item in layout.of_kind("sink")]
        self._settle()

    def _add_fixtures(self) -> None:
        for item in self.layout.fixtures:
            if item.thing.kind in ("door", "clamp"):
                self.doors[item.thing] = Door(self.space, item, self._levels)
            elif item.thing.kind == "conveyor":
                self.conveyors[item.thing] = Conveyor(self.space, item, self._levels)
            else:
                self.space.put(Placement(0.0, item.thing, item.on, item.pose))

    @staticmethod
    def _from_the_bottom_up(parts: list[Item[PartTable]]) -> list[Item[PartTable]]:
        """So that each finds what it rests on. Those that name their carrier keep their order."""
        return sorted(parts, key=lambda item: math.inf if item.on else item.pose.position[2])

    def _add_part(self, item: Item[PartTable]) -> None:
        self.parts.add(item.thing, item.on, item.pose)
        arm = self.space.mounts[item.thing].arm
        gripper = next((each for each in self.grippers if each.arm == arm and not each.is_holding), None)
        if gripper and item.on not in self.parts.holders and self.space.is_on_flange(item.thing):
            self.parts.take(item.thing, gripper, gripper.flange)

    @property
    def time_s(self) -> float:
        return self.space.time_s

    @property
    def due_s(self) -> float:
        """When something next happens by itself. A contact may come sooner."""
        devices: list[Door | Conveyor | Gripper | Source] = [*self._movers, *self.grippers, *self.sources]
        return min([device.due_s for device in devices], default=math.inf)

    @property
    def is_moving(self) -> bool:
        """Whether a door or a part on a belt is."""
        return any(device.due_s < math.inf for device in self._movers)

    @property
    def warnings(self) -> list[Diagnostic]:
        """Of fixed bodies that stand within a base, where nothing can reach them."""
        space, found = self.space, []
        bases = [link for link, frame in self.layout.links.items() if not space.mounts[link].is_on_moving_link]
        for item in self.layout.of_kind("body"):
            if item.on is None and any(stands_within(space, item.thing, base) for base in bases):
                hint = 'a tool needs on = "flange"; and lengths are in mm'
                found.append(Diagnostic("warning", f"{item.thing.name} stands inside the base of the arm", hint=hint))
        return found

    @property
    def part_positions(self) -> dict[str, list[float]]:
        """By name: x, y, z, a, e, r in the world, in mm and degrees."""
        return {part.name: list(map(float, self.space.pose_of(part).to_mm_deg())) for part in self.parts.holders}

    def coordinates(self, joints: Mapping[int, Joints | Array] | None = None, t_s: float | None = None) -> Array:
        """One row for the collision check: as things are now, or with other joints, or at another time."""
        rows = [np.array([(joints or {}).get(arm, own)]) for arm, own in enumerate(self.joints)]
        return np.asarray(self.space.coordinates(np.array([self.time_s if t_s is None else t_s]), rows)[0])

    # What the controller does to it

    def switch(self, signal: str, level: bool) -> None:
        """An output has changed, or a hand has closed or opened."""
        self._levels[signal] = level
        self._settle()

    def count(self, signal: str, count: int) -> None:
        """The port of an encoder has changed."""
        for conveyor in self.conveyors.values():
            if conveyor.table.encoder == signal:
                conveyor.read_encoder(count)

    def note_arrival(self, arm: int) -> None:
        if any(gripper.is_vacuum and not gripper.is_holding for gripper in self.grippers):
            self._settle(arrived=arm)

    def remount(self, arm: int, base: Pose) -> None:
        """The arm is now said to stand elsewhere. If no time has passed, it never stood where it was."""
        space = self.space
        things = [thing for thing in space.bodies if space.mounts[thing].arm == arm and thing.kind != "part"]
        if not self.time_s:
            self.new_collisions.clear()
            self.restart_clearance()
            things = list(space.bodies)
        self._contacts.forget(things)
        self.bases[arm] = base
        space.world.move_frame(space.bases[arm], base)
        self._contacts.watch(things)
        self._intent.is_at_start = True
        self._settle()

    def jump(self, joints: Sequence[Joints]) -> None:
        """The arms are found to be elsewhere, as real ones may be after a fault."""
        self.joints = [np.array(each) for each in joints]
        self.space.world.jump(self.time_s, self.coordinates())
        self._settle()

    def advance(self, stretch: Stretch, stops_for_news: bool = False) -> None:
        """Let time pass to the end of the stretch, or only until an input changes or there is a collision."""
        space, inputs = self.space, self.inputs
        while self.time_s < stretch.times[-1]:
            due_s = self.due_s
            ahead = stretch if due_s >= stretch.times[-1] else stretch.between(self.time_s, due_s)
            event = space.world.advance(ahead.times, space.coordinates(*ahead))
            space.time_s = space.world.time_s
            self.joints = stretch.at(self.time_s)
            self._note_clearance()
            if event:
                self._contacts.hear(event)
            if event or self.time_s >= due_s:
                self._settle()
            if stops_for_news and (self.new_collisions or self.inputs != inputs):
                break

    def foresee(self, stretch: Stretch) -> Collision | None:
        """The first collision that this motion would bring. Nothing changes."""
        space, meant = self.space, set[tuple[int, int]]()
        rows = space.coordinates(*stretch)
        unfelt = [body for thing, body in space.bodies.items() if thing.kind not in (*SOLID_KINDS, "zone")]
        while event := space.world.look_ahead(stretch.times, rows, unfelt, meant):
            there = self.coordinates(dict(enumerate(stretch.at(event.t_s))), event.t_s)
            if self._contacts.would_collide(event, there):
                return self._collision(self._contacts.pair_of(event.bodies), event)
            meant.add(event.bodies)
        return None

    def restart_clearance(self) -> None:
        self.clearance = self.space.world.clearance = None

    def survey(self, margin: float = 0.0) -> Survey:
        """For questions about poses and moves that the arms might make, among the things as they stand now."""
        return Survey(self.space, self._contacts, self.joints, margin)

    # One instant

    def _settle(self, arrived: int | None = None) -> None:
        """Do all that is due now, and all that follows from it at once."""
        levels = self._levels
        self._hear_contacts()
        for mover in self._movers:
            mover.update(levels)
        for tray in self._trays:
            tray.update(levels)
        for clamp in self._clamps.values():
            clamp.update()
        for gripper in self.grippers:
            gripper.update(levels, self._plans.tool_point(gripper.arm), gripper.arm == arrived)
        for conveyor in self.conveyors.values():
            for part in conveyor.parts_at_the_end:
                self.parts.drop(part, may_leave=True)
        self._hear_contacts()
        ends: list[Sink | Source] = [*self.sinks, *self.sources, *self.sinks]  # a source may put a part into a sink
        for end in ends:
            if end.update(levels):
                self._hear_contacts()
        self._intent.end_instant()
        self._note_clearance()
        self.inputs = self._read_inputs()

    def _hear_contacts(self) -> None:
        world = self.space.world
        while event := world.advance([world.time_s], [world.coordinates]):
            self._contacts.hear(event)

    def _read_inputs(self) -> dict[str, bool]:
        levels: dict[str | None, bool] = {}
        for item in self._sensors:
            is_inverted = item.thing.kind == "sensor" and item.table.inverted
            levels[item.table.input] = bool(self._contacts.touching(item.thing)) != is_inverted
        for door in self.doors.values():
            levels |= {door.table.open_input: door.is_open, door.table.closed_input: door.is_closed}
        levels |= {gripper.table.holding: gripper.is_holding for gripper in self.grippers}
        levels |= {clamp.table.holding: clamp.is_holding for clamp in self._clamps.values()}
        return {signal: level for signal, level in levels.items() if signal}

    # Collisions and the clearance

    def _collide(self, pair: Pair, event: Event) -> None:
        self.new_collisions.append(self._collision(pair, event))

    def _collision(self, pair: Pair, event: Event) -> Collision:
        (mover, other), point_mm = pair, scale(event.point, 1 / MM)
        collision = Collision(event.t_s, (mover.name, other.name), self._place(pair, event.t_s), point_mm)
        if not event.touches:
            return collision._replace(kind="clamp")
        return collision._replace(kind="zone") if other.kind == "zone" else collision

    def _note_clearance(self) -> None:
        least = self.space.world.clearance
        if least and (self.clearance is None or least.distance / MM < self.clearance.mm):
            pair = self._contacts.pair_of(least.bodies)
            names = pair[0].name, pair[1].name
            self.clearance = Clearance(least.distance / MM, least.t_s, names, self._place(pair, least.t_s))

    def _place(self, pair: Pair, t_s: float) -> Place | None:
        """Of two arms, the statement of one that is moving."""
        arms = [arm for thing in pair if (arm := self.space.mounts[thing].moved_by) is not None] or [0]
        moving = (arm for arm in arms if any(end_s > t_s for end_s, _ in self._plans.arrivals(arm, t_s)))
        return self._plans.place(next(moving, arms[0]), t_s)

    # The Handling of its contacts

    def stops(self, arm: int, t_s: float) -> list[Array]:
        return [self.coordinates({arm: joints}, end_s) for end_s, joints in self._plans.arrivals(arm, t_s)]

    def has_gripper(self, arm: int) -> bool:
        return any(gripper.arm == arm for gripper in self.grippers)

    def would_grip(self, arm: int, part: Thing, coordinates: Array) -> bool:
        world, tool_point = self.space.world, self._plans.tool_point(arm)
        pose = world.pose_of(self.space.bodies[part], coordinates)
        for gripper in self.grippers:
            mount = self.space.mounts[gripper.flange]
            flange = world.frame_pose(mount.frame, coordinates) @ mount.pose
            if gripper.arm == arm and gripper.reaches(part, pose, flange.transform(gripper.point(tool_point))):
                return True
        return False

    def clamps_holding(self, part: Thing) -> list[Thing]:
        return [holder.door.thing for holder in self.parts.holders.get(part, ()) if isinstance(holder, Clamp)]
