"""The parts in a cell: who holds each, and what it rests on when nothing does."""

from collections.abc import Hashable, Mapping

from pdlang.errors import RunError
from pdlang.geometry.algebra import Z_AXIS
from pdlang.geometry.pose import Pose
from pdlang.robots.inertia import Body
from pdlang.scene.contacts import Contacts
from pdlang.scene.conveyors import Conveyor
from pdlang.scene.seating import BACKING_OFF, SEAT, shifted, way_out
from pdlang.scene.space import Space
from pdlang.scene.tables import MOST_THINGS
from pdlang.scene.things import SOLID_KINDS, ArmFrame, Carrier, Placement, Thing

_LONGEST_FALL = 100.0  # m


class Parts:
    def __init__(self, space: Space, conveyors: Mapping[Thing, Conveyor], contacts: Contacts) -> None:
        self._space, self._conveyors, self._contacts = space, conveyors, contacts
        # For each part, the grippers and clamps that hold it, each with the frame to which it ties the part.
        self.holders: dict[Thing, dict[Hashable, Carrier]] = {}
        self.open_sinks: set[Thing] = set()

    def held_by(self, holder: Hashable) -> list[Thing]:
        return [part for part, holders in self.holders.items() if holder in holders]

    def add(self, part: Thing, on: Carrier, pose: Pose) -> None:
        """A part that the cell puts on nothing stays where it is, unless there is a belt below it."""
        space = self._space
        if len(space.placements) >= MOST_THINGS:
            hint = "add a [[sink]] that takes parts away, or give the source a `total`"
            raise RunError(f"there is no room for {part.name}: the limit of a cell is {MOST_THINGS:,} things", hint)
        self.holders[part] = {}
        pose_in_world = space.pose_of(on) @ pose
        if on is None or on in self._conveyors:
            space.put(Placement(space.time_s, part, None, pose_in_world))
            support, fall = self._below(part)
            if support in self._conveyors:
                on, pose_in_world = support, shifted(pose_in_world, Z_AXIS, -fall)
            elif support and support.kind != "sink" and fall <= SEAT and on is None:
                on = support
        self._lay(part, on, pose_in_world)
        self._contacts.watch_new(part)

    def take(self, part: Thing, holder: Hashable, frame: Carrier) -> None:
        self.holders[part][holder] = frame
        self._follow_holders(part)

    def let_go(self, part: Thing, holder: Hashable) -> None:
        del self.holders[part][holder]
        if self.holders[part]:
            self._follow_holders(part)
        else:
            self.drop(part)

    def drop(self, part: Thing, may_leave: bool = False) -> None:
        """Straight down, at once. With nothing below it, it lands on the plane Z = 0 or else leaves the cell."""
        pose, (support, fall) = self._space.pose_of(part), self._below(part)
        if support is None and may_leave:
            self.remove(part)
            return
        if support is None:
            fall = max(float(part.shape.to_mesh().placed(pose).bounds[0, 2]), 0.0)
        self._move(part, None if support in self.open_sinks else support, shifted(pose, Z_AXIS, -fall))

    def remove(self, part: Thing) -> list[Thing]:
        """With the parts that are stacked on it. Returns them all."""
        stack = [part, *self._space.riders_of(part)]
        self._contacts.forget(stack)
        for each in reversed(stack):
            self._unload(each)
            self._space.remove(each)
            del self.holders[each]
        return stack

    def load_on(self, arm: int) -> Body:
        """The parts that an arm carries, in its flange frame. Each counts as a box that it fills evenly."""
        space, flange, load = self._space, ArmFrame(arm, "flange"), Body()
        for part in space.riders_of(flange):
            if part.mass:
                low, high = part.shape.bounds
                x, y, z = (part.mass / 12 * (high - low) ** 2).tolist()
                body = Body(part.mass, tuple(((low + high) / 2).tolist()), (y + z, x + z, x + y, 0.0, 0.0, 0.0))
                load = load.joined(body.placed(space.mounts[flange].pose.inverse() @ space.mounts[part].pose))
        return load

    def _follow_holders(self, part: Thing) -> None:
        """It goes with the last gripper that took it, and with a clamp only if no gripper has it."""
        frames = list(self.holders[part].values())
        on_arms = [frame for frame in frames if self._space.mounts[frame].is_on_moving_link]
        self._move(part, (on_arms or frames)[-1], self._space.pose_of(part))

    def _move(self, part: Thing, on: Carrier, pose_in_world: Pose) -> None:
        stack = [part, *self._space.riders_of(part)]
        self._contacts.forget(stack)
        self._unload(part)
        self._lay(part, on, pose_in_world)
        self._contacts.watch(stack)

    def _unload(self, part: Thing) -> None:
        on = self._space.placements[part].on
        if isinstance(on, Thing) and on in self._conveyors:
            self._conveyors[on].unload(part)

    def _lay(self, part: Thing, on: Carrier, pose_in_world: Pose) -> None:
        pose = self._space.pose_of(on).inverse() @ pose_in_world
        if isinstance(on, Thing) and on in self._conveyors:
            self._conveyors[on].load(part, pose)
        else:
            self._space.put(Placement(self._space.time_s, part, on, pose))

    def _below(self, part: Thing) -> tuple[Thing | None, float]:
        """What it would land on, and how far down. One that was pressed into its support comes back up."""
        space, stack = self._space, {part, *self._space.riders_of(part)}
        supports = {
            body: thing
            for body, thing in space.things.items()
            if thing not in stack and thing.kind != "link" and not space.mounts[thing].is_on_moving_link
            if thing.kind in SOLID_KINDS or thing in self.open_sinks
        }
        belts = [space.bodies[belt] for belt in self._conveyors]
        raised, down = space.add_copy(part, shifted(space.pose_of(part), Z_AXIS)), (0.0, 0.0, -_LONGEST_FALL)
        try:
            while hit := space.world.cast(raised, down, list(supports)):
                support = supports.pop(hit.body)
                if hit.distance > 0:
                    belt = space.world.cast(raised, down, belts)  # it wins over the frame that it runs in
                    hit = belt if belt and belt.distance <= hit.distance + SEAT else hit
                    return space.things[hit.body], hit.distance - BACKING_OFF
                if support.kind != "part" or not way_out(space, part, support):  # a neighbour does not hold it up
                    return support, 0.0
        finally:
            space.remove_copy(part, raised)
        return None, 0.0
