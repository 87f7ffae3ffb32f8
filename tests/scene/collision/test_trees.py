import numpy as np
import pytest

from pdlang.geometry.pose import Pose
from pdlang.scene.collision.tables import FACE
from pdlang.scene.collision.trees import tree_of
from pdlang.shapes.solids import Compound, Mesh


def soup(count):
    corners = np.random.default_rng(count).normal(size=(3 * count, 3))
    return Mesh(corners, np.arange(3 * count).reshape(-1, 3))


def corners_below(nodes, index=0):
    """On the way, checks that each box holds them."""
    node = nodes[index]
    centre, *vectors = node["vectors"].reshape(4, 3)
    if node["kind"] >= FACE:
        return np.array(vectors)
    corners = np.vstack([corners_below(nodes, node["first_child"] + child) for child in range(node["children"])])
    for half_axis in vectors:
        assert (np.abs((corners - centre) @ half_axis) <= half_axis @ half_axis).all()
    return corners


@pytest.mark.parametrize(
    "shape",
    [
        *map(soup, [1, 2, 4, 5, 9, 64, 65, 333]),
        Mesh(np.array([(0, 0, 0), (1, 1, 1), (2, 2, 2)]), np.array([(0, 1, 2), (0, 0, 0)])),
        Compound(tuple((soup(count), Pose.from_mm_deg(900, 0, 0, 10, 20 * count, 0)) for count in (1, 7, 20))),
    ],
    ids=lambda shape: f"{len(shape.to_mesh().faces)} triangles",
)
def test_every_triangle_is_in_the_tree_and_in_the_boxes_above_it(shape):
    found = corners_below(tree_of(shape).nodes)
    assert np.unique(found.round(9), axis=0) == pytest.approx(np.unique(shape.to_mesh().vertices.round(9), axis=0))
