"""Which pairs of things are watched for contact."""

from pdlang.scene.arm_frames import prefixed
from pdlang.scene.arm_shapes import self_pairs
from pdlang.scene.collision.world import WORLD, Rule
from pdlang.scene.layout import Layout
from pdlang.scene.space import Mount, Space
from pdlang.scene.things import SOLID_KINDS, Thing

_CELL_KINDS = ("body", "door", "clamp", "conveyor")


class Pairs:
    """Without `checks_collisions` there are only those pairs that sensors, sources, sinks and belts need."""

    def __init__(self, layout: Layout, space: Space, checks_collisions: bool) -> None:
        self._space, self.checks_collisions = space, checks_collisions
        self._may_touch = layout.may_touch
        self._zone_arms = {item.thing: item.table.arm for item in layout.of_kind("zone", "watched zone")}
        self._link_pairs = {
            frozenset(prefixed(arm, robot.links[index].name) for index in pair)
            for arm, robot in enumerate(layout.robots)
            for pair in (self_pairs(robot) if checks_collisions else ())
        }
        self._lively: dict[Thing, None] = {}  # all but the solids that stand still, which cannot meet each other

    def watch(self, thing: Thing) -> None:
        """Set the rules of a thing that is new, or has a new carrier. It must have none."""
        space, mount = self._space, self._space.mounts[thing]
        if thing.kind not in SOLID_KINDS or mount.frame != WORLD or space.is_conveyed(thing):
            self._lively[thing] = None
        others: dict[Rule, list[int]] = {Rule.CHECK: [], Rule.MEASURE: [], Rule.IGNORE: []}
        for other in space.bodies if thing in self._lively else self._lively:
            if other is not thing:
                others[self.rule(thing, other)].append(space.bodies[other])
        for rule in (Rule.CHECK, Rule.MEASURE):
            if others[rule]:
                space.world.set_rule(space.bodies[thing], others[rule], rule)

    def forget(self, thing: Thing) -> None:
        space = self._space
        space.world.set_rule(
            space.bodies[thing], [body for body in space.things if space.things[body] is not thing], Rule.IGNORE
        )
        self._lively.pop(thing, None)

    def rule(self, a: Thing, b: Thing) -> Rule:
        if a.kind not in SOLID_KINDS or b.kind not in SOLID_KINDS:
            region, solid = (b, a) if a.kind in SOLID_KINDS else (a, b)
            return Rule.CHECK if solid.kind in SOLID_KINDS and self._notices(region, solid) else Rule.IGNORE
        first, second = self._space.mounts[a], self._space.mounts[b]
        if self._are_allowed_to_touch(a, b):
            return Rule.IGNORE
        if first.arm is None and second.arm is None:
            return Rule.CHECK if self._can_meet_off_the_arms(a, b) else Rule.IGNORE
        if not self.checks_collisions:
            return Rule.CHECK if self._space.is_conveyed(a) or self._space.is_conveyed(b) else Rule.IGNORE
        if first.arm == second.arm:
            if a.kind == b.kind == "link":
                return Rule.CHECK if frozenset((a.name, b.name)) in self._link_pairs else Rule.IGNORE
            return Rule.IGNORE if first.link_body == second.link_body else Rule.CHECK
        if self._stands_still(a) and self._stands_still(b):
            return Rule.IGNORE
        return Rule.MEASURE if _is_measured(a, first, b, second) or _is_measured(b, second, a, first) else Rule.CHECK

    def _are_allowed_to_touch(self, a: Thing, b: Thing) -> bool:
        names = ((first, second) for first in (a.name, a.family) for second in (b.name, b.family))
        return bool(self._may_touch) and any(frozenset(pair) in self._may_touch for pair in names)

    def _stands_still(self, thing: Thing) -> bool:
        frame = self._space.mounts[thing].frame
        return (frame == WORLD or frame in self._space.bases) and not self._space.is_conveyed(thing)

    def _notices(self, region: Thing, solid: Thing) -> bool:
        own, other = self._space.mounts[region], self._space.mounts[solid]
        is_of_a_moving_arm = other.arm is not None and other.moved_by is not None
        match region.kind:
            case "sink":
                return solid.kind == "part" and not other.is_on_moving_link
            case "source":
                return solid.kind == "part" or is_of_a_moving_arm
            case "sensor" if solid.kind == "part":
                return True
            case "sensor" if own.arm is not None:
                return other.arm != own.arm or (solid.kind == "door" and other.frame != own.frame)
            case "sensor":
                return own.frame != other.frame and not (self._stands_still(region) and self._stands_still(solid))
            case "zone" if not self.checks_collisions or self._are_allowed_to_touch(region, solid):
                return False
        wanted = self._zone_arms[region]
        return is_of_a_moving_arm and other.arm != own.arm and (wanted is None or other.arm == wanted - 1)

    def _can_meet_off_the_arms(self, a: Thing, b: Thing) -> bool:
        space = self._space
        if a in space.carriers_of(b) or b in space.carriers_of(a):
            return False
        if self._is_stacked_on_a_belt(a) or self._is_stacked_on_a_belt(b):
            return False
        if space.is_conveyed(a) or space.is_conveyed(b):
            return "conveyor" not in (a.kind, b.kind)
        first, second = space.mounts[a], space.mounts[b]
        if not self.checks_collisions or first.frame == second.frame:
            return False
        # A door runs in its own frame, so it is checked only against parts and what a positioner turns.
        return "part" in (a.kind, b.kind) or first.moved_by is not None or second.moved_by is not None

    def _is_stacked_on_a_belt(self, thing: Thing) -> bool:
        return any(map(self._space.is_conveyed, self._space.carriers_of(thing)))


def _is_measured(mover: Thing, mount: Mount, obstacle: Thing, its_mount: Mount) -> bool:
    """The clearance is from a moving link or tool to a body of the cell."""
    is_moving_arm = mover.kind != "part" and mount.arm is not None and mount.moved_by is not None
    return is_moving_arm and obstacle.kind in _CELL_KINDS and its_mount.arm is None
