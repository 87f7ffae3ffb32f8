"""Where everything is. It ties the things of a cell to the frames and bodies of the collision check."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pdlang.geometry.algebra import Array, Vector
from pdlang.geometry.pose import IDENTITY, Pose
from pdlang.robots.robot import Robot
from pdlang.scene.arm_frames import auxiliary_axes
from pdlang.scene.collision.world import WORLD, CollisionWorld
from pdlang.scene.layout import Layout
from pdlang.scene.things import ArmFrame, Carrier, Placement, Thing
from pdlang.shapes.solids import Shape

Travel = Callable[[Array], Array]  # of a door or a belt, at each of these times


class Mount(NamedTuple):
    """A pose in one of the collision check's frames, and what moves that frame."""

    frame: int = WORLD
    pose: Pose = IDENTITY
    arm: int | None = None  # the arm on whose links it rides
    link_body: int = 0  # the number of the rigid part of that arm, from 0 at its base
    moved_by: int | None = None  # the arm whose axes move it, which may be those of a positioner

    @property
    def is_on_moving_link(self) -> bool:
        """Not so for what is on an arm's base, or on the carriage of its rail: parts may be put down there."""
        return self.link_body > 0

    def at(self, pose: Pose) -> "Mount":
        return self._replace(pose=self.pose @ pose)


class Space:
    def __init__(self, layout: Layout, on_placed: Callable[[Placement], None]) -> None:
        self.world = CollisionWorld()
        self.time_s = 0.0
        self.robots = layout.robots
        self.bodies: dict[Thing, int] = {}  # the links too
        self.things: dict[int, Thing] = {}
        self.placements: dict[Thing, Placement] = {}  # of all but the links
        self.mounts: dict[Carrier, Mount] = {None: Mount()}
        self.bases: list[int] = []  # the frame of each arm's base
        self._on_placed = on_placed
        self._riders: dict[Carrier, dict[Thing, None]] = defaultdict(dict)
        self._copies: dict[Thing, dict[int, Pose]] = defaultdict(dict)
        self._auxiliary_columns: list[list[int]] = []
        self._travels: list[Travel] = []
        for arm, robot in enumerate(self.robots):
            self._add_arm(arm, robot)
        for link, frame in layout.links.items():
            self._mount(link, self.mounts[frame])

    def _add_arm(self, arm: int, robot: Robot) -> None:
        world, mounts = self.world, self.mounts
        self.bases.append(base := world.add_frame(WORLD, IDENTITY))
        frames = {-1: base}
        for index, (parent, joint) in enumerate(robot.link_joints):
            frames[index] = world.add_frame(frames[parent], joint.origin, joint.axis, joint.slides)
        for link in robot.links:
            moved_by = None if link.joint < 0 else arm
            mounts[ArmFrame(arm, link.name)] = Mount(frames[link.joint], link.pose, arm, link.body, moved_by)
        mounts[ArmFrame(arm, "flange")] = mounts[ArmFrame(arm, robot.links[robot.flange_link].name)].at(
            robot.flange_pose
        )
        self._auxiliary_columns.append(columns := [])
        for name, (index, axis) in auxiliary_axes(robot).items():
            if axis.rail:
                mounts[ArmFrame(arm, name)] = mounts[ArmFrame(arm, robot.links[0].name)]
            elif own := axis.joint:
                carrier = mounts[ArmFrame(arm, axis.on) if axis.on else None]
                frame = world.add_frame(carrier.frame, carrier.pose @ own.origin, own.axis, own.slides)
                mounts[ArmFrame(arm, name)] = carrier._replace(frame=frame, pose=IDENTITY, moved_by=arm)
                columns.append(index)

    def add_axis(self, carrier: Mount, axis: Vector, slides: bool, travel: Travel) -> Mount:
        """A frame that slides along, or turns about, an axis of the carrier's, as a door does."""
        self._travels.append(travel)
        return carrier._replace(frame=self.world.add_frame(carrier.frame, carrier.pose, axis, slides), pose=IDENTITY)

    def coordinates(self, times: Array, joints: Sequence[Array]) -> Array:
        """The rows that the collision check takes. `joints` has, for each arm, a row for each time."""
        columns: list[Array] = []
        for robot, rows, auxiliary in zip(self.robots, joints, self._auxiliary_columns, strict=True):
            columns.append(robot.joint_values(rows))
            if auxiliary:
                columns.append(rows[:, auxiliary])
        columns += (travel(times)[:, None] for travel in self._travels)
        return columns[0] if len(columns) == 1 else np.hstack(columns)

    # Things

    def put(self, placement: Placement, mount: Mount | None = None) -> None:
        """Add or move a thing, with all that rides on it. One that moves by itself needs its `mount`."""
        thing = placement.thing
        if earlier := self.placements.get(thing):
            del self._riders[earlier.on][thing]
        self._riders[placement.on][thing] = None
        self.placements[thing] = placement
        self._mount(thing, mount or self.mounts[placement.on].at(placement.pose))
        for rider in self.riders_of(thing):
            if rider.kind == "part":  # other things ride on nothing that changes its mount
                self._mount(rider, self.mounts[self.placements[rider].on].at(self.placements[rider].pose))
        self._on_placed(placement)

    def remove(self, thing: Thing) -> None:
        """Nothing may ride on it."""
        placement, body = self.placements.pop(thing), self.bodies.pop(thing)
        del self._riders[placement.on][thing], self.things[body], self.mounts[thing]
        self._riders.pop(thing, None)
        self._copies.pop(thing, None)
        self.world.remove_body(body)
        self._on_placed(Placement(self.time_s, thing, placement.on, placement.pose_at(self.time_s), is_gone=True))

    def _mount(self, thing: Thing, mount: Mount) -> None:
        self.mounts[thing] = mount
        if thing in self.bodies:
            self.world.move_body(self.bodies[thing], mount.frame, mount.pose)
        else:
            body = self.bodies[thing] = self.world.add_body(thing.shape, mount.frame, mount.pose)
            self.things[body] = thing
        for body, offset in self._copies.get(thing, {}).items():
            self.world.move_body(body, mount.frame, mount.pose @ offset)

    def add_copy(self, thing: Thing, pose_in_world: Pose, shape: Shape | None = None) -> int:
        """A body, by default of the same shape, that follows the thing but is no thing itself."""
        mount, offset = self.mounts[thing], self.pose_of(thing).inverse() @ pose_in_world
        body = self.world.add_body(shape or thing.shape, mount.frame, mount.pose @ offset)
        self._copies[thing][body] = offset
        return body

    def remove_copy(self, thing: Thing, body: int) -> None:
        del self._copies[thing][body]
        self.world.remove_body(body)

    def gap(self, thing: Thing, pose_in_world: Pose, other: Thing, coordinates: Array | None = None) -> float:
        """How far it would be from the other, if it were at this pose."""
        other_in_world = self.world.pose_of(self.bodies[other], coordinates)
        return self.world.distance_between(thing.shape, pose_in_world, other.shape, other_in_world)

    def riders_of(self, carrier: Carrier) -> list[Thing]:
        """All that rides on it, directly or not, each after its own carrier."""
        riders = list(self._riders.get(carrier, ()))
        for rider in riders:
            riders += self._riders.get(rider, ())
        return riders

    def carriers_of(self, thing: Thing) -> Iterator[Thing]:
        """From the one that it rides on, downwards."""
        while (placement := self.placements.get(thing)) and isinstance(placement.on, Thing):
            yield (thing := placement.on)

    def pose_of(self, carrier: Carrier) -> Pose:
        """In the world, now."""
        mount = self.mounts[carrier]
        return mount.pose if mount.frame == WORLD else self.world.frame_pose(mount.frame) @ mount.pose

    def is_on_flange(self, thing: Thing) -> bool:
        mount = self.mounts[thing]
        return mount.arm is not None and mount.link_body == self.mounts[ArmFrame(mount.arm, "flange")].link_body

    def is_conveyed(self, thing: Thing) -> bool:
        """Whether it is a part that lies on a belt."""
        on = self.placements[thing].on if thing.kind == "part" else None
        return isinstance(on, Thing) and on.kind == "conveyor"
