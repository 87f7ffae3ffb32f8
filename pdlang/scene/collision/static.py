"""The distance between two shapes, for those who need no world."""

from pdlang.geometry.pose import Pose
from pdlang.scene.collision.world import WORLD, CollisionWorld, Nearest
from pdlang.shapes.solids import Shape


def distance(shape: Shape, pose: Pose, other: Shape, other_pose: Pose) -> Nearest:
    """Each call copies both trees, so keep a CollisionWorld to ask about large meshes often."""
    world = CollisionWorld()
    return world.distance(world.add_body(shape, WORLD, pose), world.add_body(other, WORLD, other_pose))
