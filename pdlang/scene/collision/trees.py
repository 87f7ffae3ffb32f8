"""Build the tree of oriented boxes for a shape.

A mesh is halved again and again, each time along the direction in which its triangles are most spread. All the nodes
of one level hold equally many triangles, so numpy builds a whole level at once.
"""

import itertools
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.geometry.pose import Pose
from pdlang.geometry.rotations import to_matrix
from pdlang.scene.collision.tables import BOX, CYLINDER, FACE, NODE, SHEET, SPHERE
from pdlang.shapes.solids import Box, Compound, Cylinder, Mesh, Shape
from pdlang.shapes.topology import topology_of

_MOST_IN_A_LEAF = 4
_PADDING = 1e-9  # metres. It covers rounding, and a flat box keeps the direction of its third axis.
_CORNER_SIGNS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))


class Tree(NamedTuple):
    nodes: Array  # the root is first, and is no triangle
    seeds: Array  # one point of each connected piece
    has_faces: bool  # whether any of its triangles bound a solid


_trees: WeakKeyDictionary[Shape, Tree] = WeakKeyDictionary()  # each reset of a controller plants them again


def tree_of(shape: Shape) -> Tree:
    if shape not in _trees:
        _trees[shape] = _new_tree(shape)
    return _trees[shape]


def _new_tree(shape: Shape) -> Tree:
    if isinstance(shape, Mesh):
        return _mesh_tree(shape)
    if isinstance(shape, Compound):
        return _united([_placed(tree_of(member), pose) for member, pose in shape.members])
    node = _boxes(np.zeros((1, 3)), np.eye(3)[None], shape.bounds[1:])
    node["kind"] = BOX if isinstance(shape, Box) else CYLINDER if isinstance(shape, Cylinder) else SPHERE
    return Tree(node, np.zeros((1, 3)), has_faces=False)


def _mesh_tree(mesh: Mesh) -> Tree:
    topology = topology_of(mesh)
    triangles = np.asarray(mesh.vertices, dtype=float)[topology.faces]
    depth = (-(-len(triangles) // _MOST_IN_A_LEAF) - 1).bit_length()
    leaves = 2**depth
    per_leaf = -(-len(triangles) // leaves)
    # Some triangles are repeated, evenly, to fill the leaves. The repeats that share a leaf are dropped at the end.
    order = np.arange(leaves * per_leaf) * len(triangles) // (leaves * per_leaf)
    levels = []
    for level in range(depth + 1):
        count = 2**level
        boxes, along = _fitted(np.ascontiguousarray(triangles[order].reshape(count, -1, 3, 3).transpose(0, 3, 2, 1)))
        boxes["first_child"], boxes["children"] = 2 * np.arange(count - 1, 2 * count - 1) + 1, 2
        levels.append(boxes)
        if level < depth:
            order = np.take_along_axis(order.reshape(count, -1), along.argsort(axis=1, kind="stable"), axis=1).ravel()
    by_leaf = np.sort(order.reshape(leaves, -1), axis=1)
    is_new = np.diff(by_leaf, prepend=-1) > 0
    counts = is_new.sum(axis=1)
    levels[-1]["first_child"], levels[-1]["children"] = 2 * leaves - 1 + counts.cumsum() - counts, counts
    pieces = _triangle_nodes(triangles[by_leaf[is_new]], FACE if topology.is_solid else SHEET)
    return Tree(np.concatenate([*levels, pieces]), topology.seeds, topology.is_solid)


def _fitted(points: Array) -> tuple[Array, Array]:
    """A box around each group of pieces, and where each piece lies in the direction in which to halve the group.

    `points` is indexed by group, coordinate, corner and piece. The box has the principal axes of the corners, or the
    shape's own axes if it is then smaller, as it is for much of CAD.
    """
    flat = points.reshape(len(points), 3, -1)
    spread = flat - flat.mean(axis=2, keepdims=True)
    axes = np.linalg.eigh(spread @ spread.transpose(0, 2, 1))[1].transpose(0, 2, 1)
    along = axes @ flat
    is_own_better = _girth(np.ptp(flat, axis=2)) <= _girth(np.ptp(along, axis=2))
    axes[is_own_better], along[is_own_better] = np.eye(3), flat[is_own_better]
    lows, highs = along.reshape(points.shape).min(axis=2), along.reshape(points.shape).max(axis=2)
    low, high = lows.min(axis=2), highs.max(axis=2)
    boxes = _boxes(np.einsum("na,nax->nx", (low + high) / 2, axes), axes, (high - low) / 2 + _PADDING)
    # Not simply the longest side: the long slivers of a cylinder's wall can be parted only around it.
    middles = lows + highs
    return boxes, middles[np.arange(len(points)), middles.var(axis=2).argmax(axis=1)]


def _girth(sides: Array) -> Array:
    """Between the surface of a box and its volume: a thin box is much better than a thick one of the same surface."""
    return np.asarray((sides + sides.max(axis=1, keepdims=True) / 50).prod(axis=1))


def _boxes(centres: Array, axes: Array, half_sides: Array) -> Array:
    nodes = np.zeros(len(centres), NODE)
    nodes["vectors"] = np.hstack([centres, (axes * half_sides[:, :, None]).reshape(-1, 9)])
    nodes["size"], nodes["kind"] = np.linalg.norm(half_sides, axis=1), BOX
    return nodes


def _triangle_nodes(triangles: Array, kind: int) -> Array:
    nodes, centres = np.zeros(len(triangles), NODE), triangles.mean(axis=1, keepdims=True)
    nodes["vectors"] = np.hstack([centres, triangles]).reshape(-1, 12)
    nodes["size"], nodes["kind"] = np.linalg.norm(triangles - centres, axis=2).max(axis=1), kind
    return nodes


def _placed(tree: Tree, pose: Pose) -> Tree:
    turn, nodes = to_matrix(pose.rotation).T, tree.nodes.copy()
    vectors = nodes["vectors"].reshape(-1, 4, 3) @ turn
    vectors[:, 0] += pose.position
    vectors[nodes["kind"] >= FACE, 1:] += pose.position
    nodes["vectors"] = vectors.reshape(-1, 12)
    return Tree(nodes, tree.seeds @ turn + pose.position, tree.has_faces)


def _united(trees: list[Tree]) -> Tree:
    if len(trees) == 1:
        return trees[0]
    roots = np.array([tree.nodes["vectors"][0] for tree in trees]).reshape(-1, 4, 3)
    root, along = _fitted((roots[:, :1] + _CORNER_SIGNS @ roots[:, 1:]).T[None])
    ordered = [trees[index] for index in along[0].argsort(kind="stable")]
    left, right = _united(ordered[: len(trees) // 2]), _united(ordered[len(trees) // 2 :])
    # Siblings must be neighbours, so the two roots come first, and then the rest of each tree.
    left_nodes, right_nodes = left.nodes.copy(), right.nodes.copy()
    left_nodes["first_child"] += 2
    right_nodes["first_child"] += len(left_nodes) + 1
    root["first_child"], root["children"] = 1, 2
    nodes = np.concatenate([root, left_nodes[:1], right_nodes[:1], left_nodes[1:], right_nodes[1:]])
    return Tree(nodes, np.vstack([left.seeds, right.seeds]), left.has_faces or right.has_faces)
