"""The cell's things, as a Python program sees them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pdlang.errors import UsageError, did_you_mean
from pdlang.geometry.algebra import Array, Number, Vector, scale
from pdlang.geometry.pose import IDENTITY, MM, Pose
from pdlang.host.installation import Installation
from pdlang.host.scene_link import SceneLink
from pdlang.scene.arm_frames import arm_frames, prefixed
from pdlang.scene.collision.world import Nearest as NearestBodies
from pdlang.scene.scene import Scene
from pdlang.scene.things import SOLID_KINDS, ArmFrame, Clearance, Collision, Placement, Thing


class Nearest(NamedTuple):
    """Two bodies, how far apart they are, and their nearest points in the world."""

    mm: float
    bodies: tuple[str, str]
    points_mm: tuple[Vector, Vector]


class SceneView:
    """Reads the scene without changing it. Joints are in degrees and mm, and are those of `arm`, counted from 1."""

    def __init__(self, installation: Installation) -> None:
        self._installation, signals = installation, installation.scene_signals
        self.placed, self.collided, self.clearances = signals.placed, signals.collided, signals.clearances

    def __repr__(self) -> str:
        return f"<scene of {len(self.placements)} things at {self._scene.time_s:.3f} s>"

    @property
    def _link(self) -> SceneLink:
        """A reset makes a new one."""
        link = self._installation.set_up_scene()
        assert link
        return link

    @property
    def _scene(self) -> Scene:
        return self._link.scene

    # Things

    @property
    def placements(self) -> list[Placement]:
        return list(self._scene.space.placements.values())

    def poses(self) -> dict[Thing, Pose]:
        """In the world."""
        return {thing: self._scene.space.pose_of(thing) for thing in self._scene.space.placements}

    def position(self, name: str) -> list[float]:
        """Of a thing or a link: x, y, z, a, e, r in the world."""
        return [float(number) for number in self._scene.space.pose_of(self._thing(name)).to_mm_deg()]

    @property
    def parts(self) -> dict[str, list[float]]:
        """The position of each part that is in the cell, by its name."""
        return self._scene.part_positions

    def carrier(self, name: str) -> str | None:
        """The name of what a thing rides or rests on, such as "flange" for a part in a gripper."""
        placement = self._scene.space.placements.get(self._thing(name))
        on = placement.on if placement else None
        return prefixed(on.arm, on.name) if isinstance(on, ArmFrame) else on.name if on else None

    @property
    def counts(self) -> dict[str, int]:
        """How many parts each source has added and each sink has removed."""
        scene = self._scene
        return {each.name: each.count for each in scene.sources} | {sink.thing.name: sink.count for sink in scene.sinks}

    def arm_frames(self, arm: int, joints: Sequence[Number], base_in_world: Pose = IDENTITY) -> dict[str, Pose]:
        """For a picture: the frames that placements name. As there, arms count from 0, and joints are in radians."""
        return arm_frames(self._scene.space.robots[arm], joints, base_in_world)

    # What has happened

    @property
    def is_checked(self) -> bool:
        return self._link.is_checking

    @property
    def collisions(self) -> list[Collision]:
        """Since the latest `run` began."""
        self._need_checks()
        return list(self._link.log.collisions)

    @property
    def clearance(self) -> Clearance | None:
        """The least since the latest `run` began."""
        self._need_checks()
        return self._scene.clearance

    # Questions

    def distance(self, name: str, other: str, joints: Sequence[float] | None = None, arm: int = 1) -> Nearest:
        """Between any two things or links."""
        space = self._scene.space
        first, second = (space.bodies[self._thing(each)] for each in (name, other))
        return self._named(space.world.distance(first, second, self._coordinates(joints, arm)))

    def nearest(self, joints: Sequence[float] | None = None, arm: int = 1) -> Nearest | None:
        """Of the moving links and tools, the one that is nearest to a body of the cell."""
        self._need_checks()
        found = self._scene.space.world.nearest(self._coordinates(joints, arm))
        return found and self._named(found)

    def contacts(
        self, joints: Sequence[float] | None = None, arm: int = 1, margin_mm: float = 0.0
    ) -> list[tuple[str, str]]:
        """The pairs that touch, or come within a margin, and must not. Those that are meant are left out."""
        self._need_checks()
        found = self._scene.survey(margin_mm * MM).contacts(arm - 1, self._joints(joints, arm))
        return [(a.name, b.name) for a, b in found]

    def first_contact(
        self, start: Sequence[float], end: Sequence[float], arm: int = 1, margin_mm: float = 0.0
    ) -> tuple[float, tuple[str, str]] | None:
        """On a joint move: the share of the way, from 0 to 1, at which `contacts` first finds a pair; and that pair."""
        self._need_checks()
        ends = self._joints(start, arm), self._joints(end, arm)
        found = self._scene.survey(margin_mm * MM).first_contact(arm - 1, *ends)
        return found and (found[0], (found[1][0].name, found[1][1].name))

    def ray(self, start_mm: Sequence[float], end_mm: Sequence[float]) -> tuple[float, str] | None:
        """How many mm along a line in the world it first meets something solid, and the name of that."""
        space = self._scene.space
        solids = [body for thing, body in space.bodies.items() if thing.kind in SOLID_KINDS]
        (x, y, z), (u, v, w) = start_mm, end_mm
        hit = space.world.cast_ray(scale((x, y, z), MM), scale((u, v, w), MM), solids)
        return hit and (hit.distance / MM, space.things[hit.body].name)

    def _need_checks(self) -> None:
        """So that a test cannot pass for want of any."""
        if not self.is_checked:
            raise UsageError("collisions are not checked here", hint="that needs a body, a part or a zone in the cell")

    def _thing(self, name: str) -> Thing:
        things = {thing.name: thing for thing in self._scene.space.bodies}
        if name not in things:
            raise UsageError(f"the cell has no {name}", hint=did_you_mean(name, things))
        return things[name]

    def _joints(self, joints: Sequence[float] | None, arm: int) -> Array:
        robots = self._scene.space.robots
        if not 1 <= arm <= len(robots):
            raise UsageError(f"there is no arm {arm}: this cell has {len(robots)}")
        return self._scene.joints[arm - 1] if joints is None else np.array(robots[arm - 1].from_display(joints))

    def _coordinates(self, joints: Sequence[float] | None, arm: int) -> Array:
        return self._scene.coordinates({arm - 1: self._joints(joints, arm)})

    def _named(self, found: NearestBodies) -> Nearest:
        first, second = (self._scene.space.things[body].name for body in found.bodies)
        return Nearest(
            found.distance / MM, (first, second), (scale(found.points[0], 1 / MM), scale(found.points[1], 1 / MM))
        )
