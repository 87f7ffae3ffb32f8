"""Turn what a robot says of its links into shapes, reading any mesh files."""

from pdlang.errors import PdlError
from pdlang.robots.links import Solid
from pdlang.robots.robot import Robot
from pdlang.robots.ros_packages import find_mesh
from pdlang.shapes.mesh_files import read_pieces
from pdlang.shapes.solids import Box, Compound, Cylinder, Mesh, Shape, Sphere, joined


def link_shapes(robot: Robot) -> list[Shape | None]:
    """What is checked of each link, in the link's frame."""
    return [
        Compound(tuple((_shape(solid), solid.pose) for solid in link.collision)) if link.collision else None
        for link in robot.links
    ]


def self_pairs(robot: Robot) -> list[tuple[int, int]]:
    """The indices of the links that are checked against each other."""
    return list(robot.link_pairs)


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
