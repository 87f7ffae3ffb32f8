"""Whether there is room for the base of an arm. A run does not ask: it takes what the base touches for its floor."""

import itertools
import math

import numpy as np
from scipy.spatial import ConvexHull

from pdlang.geometry.algebra import Array, Vector
from pdlang.geometry.pose import MM, Pose
from pdlang.scene.collision.tables import CONTACT
from pdlang.scene.scene import Scene
from pdlang.scene.things import SOLID_KINDS, Thing

_OFF_THE_FLOOR = Pose((0.0, 0.0, 2 * MM))  # in the base frame
_OUT_OF_THE_FLOOR = Pose((0.0, 0.0, 50 * MM))  # a cell may have it sunk in a little


class Footprint:
    """For the things as they stand in this scene, in which the arm is where the cell file has it."""

    def __init__(self, scene: Scene, arm: int) -> None:
        space, base = scene.space, scene.bases[arm]
        self._world = space.world
        solids = {thing: space.pose_of(thing) for thing in space.bodies if thing.kind in (*SOLID_KINDS, "zone")}
        own = [thing for thing in solids if space.mounts[thing].arm == arm]
        feet = [thing for thing in own if space.mounts[thing].link_body == 0 and thing.kind != "zone"]
        self._in_base = {foot: base.inverse() @ solids[foot] for foot in feet}
        for_others = {item.thing for item in scene.layout.of_kind("zone") if item.table.arm not in (None, arm + 1)}
        self._in_world = {thing: pose for thing, pose in solids.items() if thing not in own and thing not in for_others}
        self._pairs = [
            (foot, other)
            for foot in feet
            for other in self._in_world
            if frozenset((foot.name, other.name)) not in scene.layout.may_touch
            and (
                not self._touch(foot, other, base, _OFF_THE_FLOOR) or self._touch(foot, other, base, _OUT_OF_THE_FLOOR)
            )
        ]

    def obstacle(self, base: Pose) -> str | None:
        return next((other.name for foot, other in self._pairs if self._touch(foot, other, base, _OFF_THE_FLOOR)), None)

    def _touch(self, foot: Thing, other: Thing, base: Pose, lift: Pose) -> bool:
        pose, other_pose = base @ lift @ self._in_base[foot], self._in_world[other]
        if math.dist(_centre(foot, pose), _centre(other, other_pose)) > _radius(foot) + _radius(other):
            return False
        return self._world.distance_between(foot.shape, pose, other.shape, other_pose) <= CONTACT


def _centre(thing: Thing, pose: Pose) -> Vector:
    x, y, z = thing.shape.bounds.mean(axis=0).tolist()
    return pose.transform((x, y, z))


def _radius(thing: Thing) -> float:
    return math.dist(*thing.shape.bounds) / 2


def outlines_of(scene: Scene | None, arm: int) -> dict[str, Array]:
    """Of all that the arm does not carry, by name: the bounding box seen from above, as a closed polygon in mm."""
    outlines = {}
    for thing in scene.space.placements if scene else ():
        assert scene
        if thing.kind in ("body", "door", "conveyor", "zone") and scene.space.mounts[thing].arm != arm:
            pose = scene.space.pose_of(thing)
            corners = np.array([pose.transform(corner)[:2] for corner in itertools.product(*thing.shape.bounds.T)])
            hull = ConvexHull(corners, qhull_options="QJ").vertices  # QJ takes the edge of a thin wall too
            outlines[thing.name] = corners[[*hull, hull[0]]] / MM
    return outlines
