"""Turn what a robot says of its links into shapes, reading any mesh files."""

from collections import Counter
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from pdlang.errors import PdlError
from pdlang.geometry.algebra import Array
from pdlang.robots.links import Linkage, Solid
from pdlang.robots.robot import Robot
from pdlang.robots.ros_packages import find_mesh
from pdlang.scene.collision.world import WORLD, CollisionWorld, Rule
from pdlang.shapes.mesh_files import read_pieces
from pdlang.shapes.solids import Box, Compound, Cylinder, Mesh, Shape, Sphere, joined

_SURVEY_POSES = 24

_shapes: WeakKeyDictionary[Linkage, list[Shape | None]] = WeakKeyDictionary()  # so that each mesh is read once


def link_shapes(robot: Robot) -> list[Shape | None]:
    """What is checked of each link, in the link's frame."""
    if robot.linkage.fault:
        raise robot.linkage.fault
    if robot.linkage not in _shapes:
        members = (tuple((_shape(solid), solid.pose) for solid in link.collision) for link in robot.links)
        _shapes[robot.linkage] = [Compound(each) if each else None for each in members]
    return list(_shapes[robot.linkage])


def self_pairs(robot: Robot) -> list[tuple[int, int]]:
    """The indices of the links that are checked against each other.

    Links that overlap by design, as coarse shapes do in a wrist, are left out: they touch at home and in most poses.
    """
    if robot.linkage.is_surveyed or not robot.link_pairs:
        return list(robot.link_pairs)
    world, frames = CollisionWorld(), {-1: WORLD}
    for index, (parent, joint) in enumerate(robot.link_joints):
        frames[index] = world.add_frame(frames[parent], *joint)
    shaped = zip(robot.links, link_shapes(robot), strict=True)
    bodies = [-1 if shape is None else world.add_body(shape, frames[link.joint], link.pose) for link, shape in shaped]

    def touching(pairs: Sequence[tuple[int, int]], rows: Array) -> list[tuple[int, int]]:
        for first, second in pairs:
            world.set_rule(bodies[first], bodies[second], Rule.CHECK)
        contacts = Counter(frozenset(pair) for row in robot.joint_values(rows) for pair in world.contacts(row))
        return [pair for pair in pairs if contacts[frozenset(bodies[link] for link in pair)] > len(rows) / 2]

    suspects = touching(robot.link_pairs, np.array([robot.home]))
    present = [body for body in bodies if body >= 0]
    world.set_rule(present, present, Rule.IGNORE)
    low, high = np.array([axis[:2] for axis in robot.axes]).T
    poses = np.random.default_rng(0).uniform(low, high, (_SURVEY_POSES, len(low)))
    by_design = touching(suspects, poses) if suspects else []
    return [pair for pair in robot.link_pairs if pair not in by_design]


def pieces_of(solid: Solid) -> list[Shape]:
    """A mesh has a piece for each colour in its file."""
    return [*_meshes(solid)] if solid.kind == "mesh" else [_shape(solid)]


def _shape(solid: Solid) -> Shape:
    match solid.kind, solid.size:
        case "box", (x, y, z):
            return Box((x, y, z))
        case "cylinder", (radius, height):
            return Cylinder(radius, height)
        case "sphere", (radius,):
            return Sphere(radius)
    return joined(_meshes(solid))


def _meshes(solid: Solid) -> list[Mesh]:
    assert solid.place
    path = find_mesh(solid.mesh, solid.place)
    x, y, z = solid.size
    try:
        return read_pieces(path, scale=(x, y, z))
    except PdlError as error:
        raise PdlError(f"{solid.mesh}: {error.message}", solid.place, error.hint) from None
