import math

import numpy as np
import pytest

from pdlang.geometry.pose import Pose
from pdlang.shapes.solids import Box, Compound, Cylinder, Sphere, rod


@pytest.mark.parametrize(
    ("shape", "volume"),
    [
        (Box((1, 2, 3)), 6),
        (Cylinder(1, 2), 2 * math.pi),
        (Sphere(1), 4 / 3 * math.pi),
        (Compound(((Box((1, 1, 1)), Pose((5, 0, 0))), (Box((1, 2, 1)), Pose.from_mm_deg(0, 0, 0, 10, 20, 30)))), 3),
    ],
)
def test_the_mesh_of_a_shape_faces_outwards_and_fills_it(shape, volume):
    mesh = shape.to_mesh()
    assert np.linalg.det(mesh.vertices[mesh.faces]).sum() / 6 == pytest.approx(volume, rel=0.01)
    assert mesh.bounds == pytest.approx(shape.bounds)


@pytest.mark.parametrize("end", [(1, 2, 3), (1, 1, 0), (1, 1, 4), (-2, 1, 1)])
def test_a_rod_runs_between_its_ends(end):
    assert rod((1, 1, 1), end).bounds == pytest.approx(np.sort([(1, 1, 1), end], axis=0))
