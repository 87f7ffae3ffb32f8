import numpy as np
import pytest

from pdlang.geometry.pose import IDENTITY, Pose
from pdlang.scene.collision.world import CollisionWorld
from pdlang.shapes.solids import Box, Compound, Cylinder, Mesh, Sphere, joined

CUBE = Box((1, 1, 1)).to_mesh()  # its last two triangles are its top
BALL = Sphere(0.5).to_mesh()
BEAD = Sphere(0.01)
TURNED = Pose.from_mm_deg(300, 200, 100, 10, 20, 30)


def distance(*shapes_and_poses):
    return CollisionWorld().distance_between(*shapes_and_poses)


def cracked(mesh):
    """Each triangle on its own, and a little too small."""
    corners = mesh.vertices[mesh.faces]
    corners += (corners.mean(axis=1, keepdims=True) - corners) / 1000
    return Mesh(corners.reshape(-1, 3), np.arange(corners.size // 3).reshape(-1, 3))


SOLIDS = {
    "a box": Box((1, 1, 1)),
    "a cylinder": Cylinder(0.5, 1),
    "closed": CUBE,
    "inside out": Mesh(CUBE.vertices, CUBE.faces[:, ::-1]),
    "half of it flipped": Mesh(CUBE.vertices, np.vstack([CUBE.faces[1::2, ::-1], CUBE.faces[::2]])),
    "both sides saved": Mesh(CUBE.vertices, np.vstack([CUBE.faces, CUBE.faces[:, ::-1]])),
    "a triangle missing": Mesh(CUBE.vertices, CUBE.faces[:-1]),
    "full of holes": Mesh(BALL.vertices, np.delete(BALL.faces, np.s_[::23], axis=0)),
    "cracked": cracked(CUBE),
    "overlapping": joined([CUBE, CUBE.placed(Pose((0.1, 0.1, 0.1)))]),
    "in a compound": Compound(((BEAD, Pose((3, 0, 0))), (CUBE, Pose.from_mm_deg(0, 0, 0, 40, 50, 60)))),
}
HOLLOWS = {
    "a bin with no thickness": Mesh(CUBE.vertices, CUBE.faces[:-2]),
    "a fence": Mesh(CUBE.vertices, CUBE.faces[:-4]),
    "a closed cabin": joined([CUBE, Mesh(CUBE.vertices * 0.9, CUBE.faces[:, ::-1])]),
}


@pytest.mark.parametrize("name", SOLIDS)
def test_inside_a_solid(name):
    inside, outside = TURNED @ Pose((0.0, 0.0, -0.1)), TURNED @ Pose((0.9, 0.0, 0.0))
    assert distance(BEAD, inside, SOLIDS[name], TURNED) == 0
    assert distance(SOLIDS[name], TURNED, BEAD, inside) == 0
    assert distance(BEAD, outside, SOLIDS[name], TURNED) > 0


@pytest.mark.parametrize("name", HOLLOWS)
def test_inside_a_hollow(name):
    assert distance(BEAD, Pose((0.0, 0.0, -0.3)), HOLLOWS[name], IDENTITY) > 0.1


def test_one_loose_piece_of_a_mesh_is_inside():
    pieces = joined([Box((0.1, 0.1, 0.1)).to_mesh().placed(Pose((x, 0.0, 0.0))) for x in (-2, 0, 2)])
    assert distance(pieces, IDENTITY, CUBE, IDENTITY) == 0
    assert distance(pieces, Pose((1.0, 0.0, 0.0)), CUBE, IDENTITY) == pytest.approx(0.45)
