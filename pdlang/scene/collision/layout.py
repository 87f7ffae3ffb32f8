"""The frames, bodies and pairs of a world, kept as the tables that the kernels read."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np

from pdlang.geometry.algebra import Array, Vector, norm, scale
from pdlang.geometry.pose import IDENTITY, Pose
from pdlang.scene.collision.tables import BODY, FIXED, FRAME, NODE, PAIR, STALE
from pdlang.scene.collision.transforms import flattened
from pdlang.scene.collision.trees import tree_of
from pdlang.shapes.solids import Shape

WORLD = 0  # the frame that does not move

_FIRST_CAPACITY = 32


class Rule(IntEnum):
    """What is done about a pair of bodies."""

    IGNORE = 0
    CHECK = 1
    MEASURE = 2  # check it, and count it for the clearance


class Layout:
    """Frames and bodies are known by their numbers. The number of a removed body is used again."""

    def __init__(self) -> None:
        self.coordinates = np.zeros(0)  # one for each frame that turns or slides, in the order of their adding
        self._frames = np.array([(flattened(IDENTITY), (0, 0, 0), WORLD, 0, FIXED, False)], FRAME)
        self._nodes, self._seeds = np.zeros(0, NODE), np.zeros((0, 3))
        self._node_count = 0
        self._trees: dict[Shape, tuple[int, int, int, bool]] = {}  # the last four fields of a body with this shape
        self._bodies = np.zeros(0, BODY)
        self._unused: list[int] = []
        self._rules = np.zeros((0, 0), np.uint8)  # both ways round
        self._states = np.zeros((0, 0), np.uint8)
        self._has_stale = False

    def add_frame(self, parent: int, origin: Pose = IDENTITY, axis: Vector | None = None, slides: bool = False) -> int:
        """With an `axis`, the frame turns about it or slides along it, by a new coordinate that starts at zero."""
        column, direction = FIXED, (0.0, 0.0, 0.0)
        if axis is not None:
            column, direction = len(self.coordinates), scale(axis, 1 / norm(axis))
            self.coordinates = np.append(self.coordinates, 0.0)
        row = flattened(origin), direction, parent, self._frames[parent]["depth"] + 1, column, slides
        self._frames = np.concatenate([self._frames, np.array([row], FRAME)], dtype=FRAME)
        return len(self._frames) - 1

    def move_frame(self, frame: int, origin: Pose) -> None:
        self._frames[frame]["origin"] = flattened(origin)
        self._mark_stale()

    def add_body(self, shape: Shape, frame: int = WORLD, pose: Pose = IDENTITY) -> int:
        """No rule applies to it yet."""
        if not self._unused:
            self._grow()
        body = self._unused.pop()
        row = self._bodies[body]
        row["root"], row["first_seed"], row["seeds"], row["has_faces"] = self._planted(shape)
        self._place(body, frame, pose)
        return body

    def move_body(self, body: int, frame: int, pose: Pose) -> None:
        """Put it elsewhere at once. Its pairs keep their rules."""
        if frame != self._bodies[body]["frame"]:
            self._forget_pairs()
        self._place(body, frame, pose)
        self._mark_stale(np.s_[body, :])
        self._mark_stale(np.s_[:, body])

    def remove_body(self, body: int) -> None:
        self.set_rule(body, np.flatnonzero(self._rules[body]), Rule.IGNORE)
        self._unused.append(body)

    @contextmanager
    def probe(self, shape: Shape, pose: Pose) -> Iterator[int]:
        """A body in the world for the time of a query. It must get no rule."""
        body = self.add_body(shape, WORLD, pose)
        try:
            yield body
        finally:
            self._unused.append(body)

    def set_rule(self, bodies: int | Iterable[int], others: int | Iterable[int], rule: Rule) -> None:
        """For each of `bodies` with each of `others`."""
        rows, columns = numbers_of(bodies), numbers_of(others)
        for block in ((rows[:, None], columns), (columns[:, None], rows)):
            self._rules[block] = rule
            if rule == Rule.IGNORE:
                self._states[block] = 0
            self._mark_stale(block)
        self._forget_pairs()

    @property
    def _tables(self) -> tuple[Array, Array, Array, Array]:
        """The first arguments of most kernels."""
        return self._nodes, self._seeds, self._frames, self._bodies

    @cached_property
    def _pairs(self) -> Array:
        """The body with more joints behind it is the mover. So the many fixed bodies share one look at its motion."""
        frames, count = np.ascontiguousarray(self._bodies["frame"]), len(self._bodies)
        ones, others = np.divmod(np.flatnonzero(self._rules != 0), max(count, 1))  # far quicker than np.nonzero
        ranks = self._frames["depth"][frames] * count + np.arange(count)
        is_mover = ranks[ones] > ranks[others]
        movers, others = ones[is_mover], others[is_mover]
        order = np.argsort(frames[others] - ranks[movers] * len(self._frames), kind="stable")
        pairs = pairs_of(movers[order], others[order])
        pairs["is_measured"] = self._rules[pairs["mover"], pairs["other"]] == Rule.MEASURE
        return pairs

    @cached_property
    def _moving_pairs(self) -> Array:
        """Without those whose bodies are in one frame."""
        frames = self._bodies["frame"]
        return np.compress(frames[self._pairs["mover"]] != frames[self._pairs["other"]], self._pairs)

    def _forget_pairs(self) -> None:
        vars(self).pop("_pairs", None)
        vars(self).pop("_moving_pairs", None)

    def _mark_stale(self, block: Any = ...) -> None:
        self._states[block] |= STALE
        self._has_stale = True

    def _place(self, body: int, frame: int, pose: Pose) -> None:
        row, numbers = self._bodies[body], np.array(flattened(pose))
        around = self._nodes[row["root"]]["vectors"].reshape(4, 3) @ numbers[:9].reshape(3, 3)
        centre, half = around[0] + numbers[9:], np.abs(around[1:]).sum(axis=0)
        row["frame"], row["pose"], row["bounds"] = frame, numbers, np.concatenate([centre - half, centre + half])

    def _planted(self, shape: Shape) -> tuple[int, int, int, bool]:
        if shape not in self._trees:
            tree, root = tree_of(shape), self._node_count
            self._node_count += len(tree.nodes)
            if self._node_count > len(self._nodes):
                earlier, self._nodes = self._nodes[:root], np.zeros(2 * self._node_count, NODE)
                self._nodes[:root] = earlier
            self._nodes[root : self._node_count] = tree.nodes
            self._nodes["first_child"][root : self._node_count] += root
            self._trees[shape] = root, len(self._seeds), len(tree.seeds), tree.has_faces
            self._seeds = np.vstack([self._seeds, tree.seeds])
        return self._trees[shape]

    def _grow(self) -> None:
        count = len(self._bodies)
        more = max(count // 2, _FIRST_CAPACITY)
        self._bodies = np.concatenate([self._bodies, np.zeros(more, BODY)], dtype=BODY)
        self._rules = np.pad(self._rules, (0, more))
        self._states = np.pad(self._states, (0, more), constant_values=STALE)
        self._unused = list(reversed(range(count, count + more)))


def numbers_of(bodies: int | Iterable[int]) -> Array:
    return np.fromiter(bodies, np.int64) if isinstance(bodies, Iterable) else np.array([bodies], np.int64)


def pairs_of(movers: int | Array, others: Array) -> Array:
    pairs = np.zeros(len(others), PAIR)
    pairs["mover"], pairs["other"] = movers, others
    return pairs
