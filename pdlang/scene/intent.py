"""Tell a contact that is meant from a collision, by where the arm is going and what has just been done to a part."""

import math
from collections.abc import Mapping, Sequence
from typing import Protocol

from pdlang.geometry.algebra import Array, Vector
from pdlang.scene.collision.world import Event
from pdlang.scene.doors import Door
from pdlang.scene.seating import PLAY, SEAT, way_out
from pdlang.scene.space import Space
from pdlang.scene.things import ArmFrame, Thing


class Handling(Protocol):
    """What the grippers, the clamps and the arms' plans say about a contact."""

    def stops(self, arm: int, t_s: float) -> Sequence[Array]:
        """The coordinates at which an arm is next to arrive."""

    def has_gripper(self, arm: int) -> bool: ...

    def would_grip(self, arm: int, part: Thing, coordinates: Array) -> bool: ...

    def clamps_holding(self, part: Thing) -> Sequence[Thing]: ...


class Intent:
    """Each question is about two things that touch, of which the one that moves comes first."""

    def __init__(self, space: Space, doors: Mapping[Thing, Door], handling: Handling) -> None:
        self._space, self._doors, self._handling = space, doors, handling
        self.just_placed: set[Thing] = set()  # at this instant
        self.just_added: set[Thing] = set()  # of those, the parts that are new in the cell
        self.is_at_start = True  # an arm has just been mounted, so what its base touches is its floor

    def end_instant(self) -> None:
        self.just_placed.clear()
        self.just_added.clear()
        self.is_at_start = False

    def is_mounted_on(self, a: Thing, b: Thing) -> bool:
        """A base on its floor or rail, a positioner on its stand, or a bracket across a joint of the arm."""
        first, second = self._space.mounts[a], self._space.mounts[b]
        if "part" in (a.kind, b.kind) or a.kind == b.kind == "link":
            return False
        if first.arm is not None and first.arm == second.arm:
            return abs(first.link_body - second.link_body) <= 1
        return first.link_body == second.link_body == 0

    def was_put_there(self, a: Thing, b: Thing) -> bool:
        """A part that was gripped, let go or added while it touched the other."""
        return any(
            part.kind == "part"
            and part in self.just_placed
            and (not self._space.mounts[other].is_on_moving_link or other.kind == "part" or self._was_handled(part))
            for part, other in ((a, b), (b, a))
        )

    def is_clamping(self, a: Thing, b: Thing, t_s: float) -> bool:
        """A jaw that closes on a part; or a clamp with no jaws, into which the move pushes a part while it is open."""
        if {a.kind, b.kind} != {"part", "clamp"}:
            return False
        space, (clamp, part) = self._space, (a, b) if a.kind == "clamp" else (b, a)
        door, arm = self._doors[clamp], space.mounts[part].arm
        if part in self.just_placed or (door.table.moves and door.is_closing):
            return True
        stops = self._handling.stops(arm, t_s) if arm is not None and door.is_open and not door.table.moves else ()
        return any(
            space.world.distance(space.bodies[part], space.bodies[clamp], stop).distance <= SEAT for stop in stops
        )

    def is_gripping(self, a: Thing, b: Thing, t_s: float) -> bool:
        """A tool on the part that its gripper has reached, or is about to."""
        for tool, part in ((a, b), (b, a)):
            arm = self._space.mounts[tool].arm
            if arm is not None and part.kind == "part" and tool.kind != "part" and self._space.is_on_flange(tool):
                return self._was_handled(part) or bool(self._gripping_stops(arm, part, t_s))
        return False

    def _was_handled(self, part: Thing) -> bool:
        """Gripped or let go, at this instant."""
        return part in self.just_placed and part not in self.just_added and not self.is_at_start

    def _gripping_stops(self, arm: int, part: Thing, t_s: float) -> list[Array]:
        return [stop for stop in self._handling.stops(arm, t_s) if self._handling.would_grip(arm, part, stop)]

    def _arm_of_rigid_tool(self, tool: Thing, part: Thing) -> int | None:
        """None for any other pair. A finger that moves is none, since it closes on the part."""
        mounts, arm = self._space.mounts, self._space.mounts[tool].arm
        if arm is None or part.kind != "part" or tool.kind not in ("body", "link"):
            return None
        return arm if mounts[tool].frame == mounts[ArmFrame(arm, "flange")].frame else None

    def way_out_of_grip(self, tool: Thing, part: Thing, t_s: float) -> Vector | None:
        """For a tool that is gripping, and only touches the part there, as a cup does. It may not go through it."""
        arm = self._arm_of_rigid_tool(tool, part)
        if arm is None:
            return None
        stop = None if self._was_handled(part) else self._gripping_stops(arm, part, t_s)[0]
        return way_out(self._space, tool, part, stop, PLAY)

    def reaches_into(self, tool: Thing, part: Thing, t_s: float) -> bool:
        """Fingers that are drawn as one block, on a move that ends with them around the part."""
        arm = self._arm_of_rigid_tool(tool, part)
        stops = () if arm is None else self._gripping_stops(arm, part, t_s)
        return any(not way_out(self._space, tool, part, stop, PLAY) for stop in stops)

    def arrives(self, a: Thing, b: Thing, event: Event, coordinates: Array | None) -> bool:
        """A part that is being set down, or a gripper beside the part that it takes: the move ends all but here."""
        space, arm = self._space, self._space.mounts[a].moved_by
        if arm is None or b in self.just_added:
            return False
        if b.kind == "link" or (space.mounts[b].arm == arm and space.mounts[b].is_on_moving_link):
            return False
        if a.kind != "part" and not (b.kind == "part" and space.is_on_flange(a) and self._handling.has_gripper(arm)):
            return False
        world, first, second = space.world, space.bodies[a], space.bodies[b]
        on_a, on_b = (world.pose_of(body, coordinates).inverse().transform(event.point) for body in (first, second))
        return any(
            math.dist(world.pose_of(first, stop).transform(on_a), world.pose_of(second, stop).transform(on_b)) <= SEAT
            for stop in self._handling.stops(arm, event.t_s)
        )
