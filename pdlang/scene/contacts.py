"""What touches what, and what follows: an input, a part that stops on its belt, a meant contact, a collision."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from pdlang.geometry.algebra import Z_AXIS, Array, scale
from pdlang.geometry.pose import MM, Pose
from pdlang.scene.collision.world import Event, Rule
from pdlang.scene.conveyors import Conveyor
from pdlang.scene.intent import Handling, Intent
from pdlang.scene.pairs import Pairs
from pdlang.scene.seating import SEAT, backed_off, comes_clear, free_core, shifted, way_out
from pdlang.scene.space import Space
from pdlang.scene.things import SOLID_KINDS, Thing
from pdlang.shapes.solids import Shape, Sphere

Pair = tuple[Thing, Thing]

_BEAD = Sphere(SEAT / 2)
_BEAD_OFFSET = 50 * MM  # at most, from the middle of its part towards a corner, so that a twist moves it too


class Contacts:
    """While a thing is in a contact that is meant, a stand-in is checked in its place: a copy that has backed off a
    little, or else its core. So a part that rests on the floor of a bin is still seen to hit its wall, or to be pressed
    through it.

    While both a gripper and a clamp hold a part, it is tethered: a bead on it must touch one on the clamp.
    """

    def __init__(
        self,
        space: Space,
        pairs: Pairs,
        conveyors: Mapping[Thing, Conveyor],
        intent: Intent,
        handling: Handling,
        on_collision: Callable[[Pair, Event], None],
    ) -> None:
        self._space, self._pairs, self._conveyors, self._intent = space, pairs, conveyors, intent
        self._handling, self._on_collision = handling, on_collision
        self._touching: dict[Thing, dict[Thing, None]] = defaultdict(dict)
        self._meant: set[frozenset[Thing]] = set()  # of the pairs that touch
        self._stand_ins: dict[int, Pair] = {}  # by body: for which thing, and against which
        self._tethers: dict[int, Pair] = {}  # by body: for which part, and in which clamp

    def touching(self, thing: Thing) -> list[Thing]:
        return list(self._touching.get(thing, ()))

    def forget(self, things: Iterable[Thing]) -> None:
        """Before they get a new carrier, or leave."""
        for thing in things:
            for other in self.touching(thing):
                self._part(thing, other)
            self._touching.pop(thing, None)
            self._pairs.forget(thing)
            self._remove_stand_ins([body for body, pair in self._stand_ins.items() if thing in pair])
            for body in [body for body, (part, _) in self._tethers.items() if part is thing]:
                del self._tethers[body]
                self._space.world.remove_body(body)

    def watch(self, things: Iterable[Thing]) -> None:
        """Whatever they touch now was there before them."""
        for thing in things:
            self._pairs.watch(thing)
            self._intent.just_placed.add(thing)
            for clamp in self._handling.clamps_holding(thing) if self._pairs.checks_collisions else ():
                self._tether(thing, clamp)

    def watch_new(self, part: Thing) -> None:
        """It may appear on or among other things, but not within an arm."""
        self._intent.just_added.add(part)
        self.watch([part])

    def hear(self, event: Event) -> None:
        if clamped := _among(self._tethers, event.bodies):
            if not event.touches:
                self._on_collision(clamped, event)
            return
        if stand_in := _among(self._stand_ins, event.bodies):
            if self._is_on_its_belt(*stand_in):
                self._set_obstacle(*stand_in, event.touches)
            elif event.touches and not self._intent.reaches_into(*stand_in, event.t_s):
                self._on_collision(stand_in, event)
            return
        a, b = self.pair_of(event.bodies)
        if event.touches:
            self._touching[a][b] = self._touching[b][a] = None
            self._touch(a, b, event)
        else:
            self._part(a, b)

    def pair_of(self, bodies: tuple[int, int]) -> Pair:
        """Of an event, or of the bodies of a pair that is watched."""
        return _among(self._stand_ins, bodies) or _among(self._tethers, bodies) or self._in_order(bodies)

    def _in_order(self, bodies: tuple[int, int]) -> Pair:
        """The one that moves comes first."""
        a, b = sorted((self._space.things[body] for body in bodies), key=self._rank)
        return a, b

    def must_not_touch(self, body: int, other: int) -> bool:
        """For a pair that is watched. A contact that is meant just now is left to its stand-in."""
        if _among(self._tethers, (body, other)):
            return False
        if stand_in := _among(self._stand_ins, (body, other)):
            return not self._space.is_conveyed(stand_in[0])
        a, b = self._in_order((body, other))
        if b.kind not in SOLID_KINDS:
            return b.kind == "zone"
        return not (self._is_on_its_belt(a, b) or self._is_on_its_belt(b, a) or frozenset((a, b)) in self._meant)

    def would_collide(self, event: Event, coordinates: Array) -> bool:
        """For a contact that is foreseen, at these coordinates."""
        a, b = self.pair_of(event.bodies)
        if b.kind not in SOLID_KINDS or self._is_on_its_belt(a, b) or self._is_on_its_belt(b, a):
            return b.kind == "zone"
        if _among(self._stand_ins, event.bodies):
            return not self._intent.reaches_into(a, b, event.t_s)
        if self._intent.is_clamping(a, b, event.t_s) or self._intent.is_gripping(a, b, event.t_s):
            return False
        return not (self._intent.arrives(a, b, event, coordinates) or self._runs_up_to(b, a, coordinates))

    def is_mounting(self, bodies: tuple[int, int]) -> bool:
        """Whether these are a base or a positioner and what it stands on, between which there can be no margin."""
        pair = _among(self._stand_ins, bodies)
        return pair is not None and self._intent.is_mounted_on(*pair)

    def _rank(self, thing: Thing) -> tuple[bool, bool, bool, int, bool, int]:
        mount = self._space.mounts[thing]
        is_region, is_part = thing.kind not in SOLID_KINDS, thing.kind == "part"
        return is_region, mount.arm is None, mount.moved_by is None, -mount.link_body, not is_part, mount.arm or 0

    def _touch(self, a: Thing, b: Thing, event: Event) -> None:
        space = self._space
        if b.kind not in SOLID_KINDS:
            if b.kind == "zone":
                self._on_collision((a, b), event)
        elif self._is_on_its_belt(a, b) or self._is_on_its_belt(b, a):
            self._stop_on_belt(a, b)
            self._stop_on_belt(b, a)
        elif self._intent.is_at_start and self._intent.is_mounted_on(a, b):
            space.world.set_rule(space.bodies[a], space.bodies[b], Rule.IGNORE)
            self._part(a, b)
            if not space.mounts[a].is_on_moving_link:  # the floor and the walls may be one mesh
                self._add_core(a, b)
        elif self._intent.is_clamping(a, b, event.t_s) or self._intent.is_gripping(a, b, event.t_s):
            self._meant.add(frozenset((a, b)))
            self._stop_on_belt(b, a)
            if direction := self._intent.way_out_of_grip(a, b, event.t_s):
                self._add_stand_in(a, b, backed_off(space.pose_of(a), direction))
        elif self._intent.was_put_there(a, b) or self._intent.arrives(a, b, event, None) or self._runs_up_to(b, a):
            self._meant.add(frozenset((a, b)))
            self._stop_on_belt(b, a)
            if direction := way_out(space, a, b):
                self._add_stand_in(a, b, backed_off(space.pose_of(a), direction))
            else:
                self._add_core(a, b)
        else:
            self._on_collision((a, b), event)

    def _part(self, a: Thing, b: Thing) -> None:
        self._meant.discard(frozenset((a, b)))
        for thing, other in ((a, b), (b, a)):
            self._touching[thing].pop(other, None)
            self._set_obstacle(thing, other, False)
        self._remove_stand_ins([body for body, pair in self._stand_ins.items() if pair in ((a, b), (b, a))])

    def _add_stand_in(self, thing: Thing, other: Thing, pose_in_world: Pose, shape: Shape | None = None) -> None:
        space = self._space
        body = space.add_copy(thing, pose_in_world, shape)
        space.world.set_rule(body, space.bodies[other], Rule.CHECK)
        self._stand_ins[body] = thing, other

    def _add_core(self, thing: Thing, other: Thing) -> None:
        if core := free_core(self._space, thing, other):
            self._add_stand_in(thing, other, self._space.pose_of(thing), core)

    def _remove_stand_ins(self, bodies: list[int]) -> None:
        for body in bodies:
            self._space.remove_copy(self._stand_ins.pop(body)[0], body)

    def _tether(self, part: Thing, clamp: Thing) -> None:
        space, world = self._space, self._space.world
        frames = {space.mounts[part].frame, space.mounts[space.placements[clamp].on].frame}
        if len(frames) == 2:
            low, high = part.shape.bounds
            spot = space.pose_of(part) @ Pose(tuple(high.clip(max=(low + high) / 2 + _BEAD_OFFSET).tolist()))
            first, second = (world.add_body(_BEAD, frame, world.frame_pose(frame).inverse() @ spot) for frame in frames)
            world.set_rule(first, second, Rule.CHECK)
            self._tethers[first] = self._tethers[second] = part, clamp

    # Parts on belts

    def _is_on_its_belt(self, part: Thing, other: Thing) -> bool:
        """Whether the other is only an obstacle to it: an end stop, a gate or the part ahead."""
        return self._space.is_conveyed(part) and self._space.mounts[other].arm is None

    def _runs_up_to(self, part: Thing, other: Thing, coordinates: Array | None = None) -> bool:
        """As the next in a queue does, to the part that is being lifted off the belt."""
        space, conveyor = self._space, self._conveyor_of(part)
        if not (conveyor and other.kind == "part" and any(space.placements[part].velocity)):
            return False
        behind = shifted(space.world.pose_of(space.bodies[part], coordinates), scale(conveyor.direction, -1.0))
        return space.gap(part, behind, other, coordinates) > SEAT

    def _stop_on_belt(self, part: Thing, other: Thing) -> None:
        space = self._space
        if conveyor := self._conveyor_of(part):
            if comes_clear(space, part, other, Z_AXIS):  # it slides over it
                self._add_stand_in(part, other, shifted(space.pose_of(part), Z_AXIS))
            elif comes_clear(space, part, other, scale(conveyor.direction, -1.0)):
                conveyor.set_obstacle(part, other, True)

    def _set_obstacle(self, part: Thing, other: Thing, is_in_the_way: bool) -> None:
        if conveyor := self._conveyor_of(part):
            conveyor.set_obstacle(part, other, is_in_the_way)

    def _conveyor_of(self, part: Thing) -> Conveyor | None:
        on = self._space.placements[part].on if part.kind == "part" else None
        return self._conveyors.get(on) if isinstance(on, Thing) else None


def _among(copies: Mapping[int, Pair], bodies: tuple[int, int]) -> Pair | None:
    return copies.get(bodies[0]) or copies.get(bodies[1])
