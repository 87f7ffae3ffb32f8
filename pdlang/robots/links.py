"""The rigid links of an arm: their names, their shapes, and where they are for given joints."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from pdlang.errors import PdlError, Place
from pdlang.geometry.algebra import Array, Number, Vector
from pdlang.geometry.pose import IDENTITY, Pose
from pdlang.robots.chain import Link


class Solid(NamedTuple):
    """One piece of a link's shape, centred on `pose` in the link's frame. Lengths are in metres.

    `size` is a box's three edges, a cylinder's radius and its height along Z, a sphere's radius, or the three factors
    that take a mesh to metres.
    """

    kind: Literal["box", "cylinder", "sphere", "mesh"]
    size: tuple[float, ...]
    pose: Pose = IDENTITY
    colour: str | None = None  # "#rrggbb"
    mesh: str = ""  # as it is written at `place`
    place: Place | None = None


class ArmLink(NamedTuple):
    """A link is fixed at `pose` in the frame of a joint of its linkage. Joint -1 is the arm's base frame."""

    name: str
    joint: int
    body: int  # links with the same number never move against each other; that of the base is 0
    pose: Pose = IDENTITY
    collision: tuple[Solid, ...] = ()
    visual: tuple[Solid, ...] = ()


class TreeJoint(NamedTuple):
    parent: int  # the index of a joint, or -1 for the base frame
    link: Link


Pair = frozenset[int]


@dataclass(frozen=True, eq=False)
class Linkage:
    """An arm as a tree of joints with one axis each, parents first. A closed loop is cut, and moved by formula."""

    joints: tuple[TreeJoint, ...]
    coupling: Array  # a row for each joint, which weighs the axes
    links: tuple[ArmLink, ...]
    numbered: tuple[int, ...]  # the indices of the base and of the links that the joints move, up to the flange
    flange: Pose  # in the last of those
    hinged: frozenset[Pair]  # the bodies that have one joint between them, and so are meant to touch
    passive_values: Callable[[Array], Array] | None = None  # of the last joints, which follow no weighted sum
    source: str = ""  # where the shapes come from
    fault: PdlError | None = None  # why a URDF's geometry cannot be read; it matters only to a collision check
    unchecked: frozenset[Pair] = frozenset()  # links that always touch, or never do
    is_surveyed: bool = False  # `unchecked` is known to hold every pair that always touches

    def values(self, axes: Array) -> Array:
        """The value of each joint, for each row of axis values."""
        values: Array = axes @ self.coupling.T
        if self.passive_values:
            passive = self.passive_values(axes)
            values[..., -passive.shape[-1] :] = passive
        return values

    def frames(self, axes: Sequence[Number]) -> list[Pose]:
        """Of the links, in the base frame. Each axis has one value, or an array of them."""
        values = self.values(np.stack(np.broadcast_arrays(*axes), axis=-1, dtype=float))
        frames = {-1: IDENTITY}
        for index, value in enumerate(values.tolist() if values.ndim == 1 else np.moveaxis(values, -1, 0)):
            frames[index] = frames[self.joints[index].parent] @ self.joints[index].link.moved(value)
        return [frames[link.joint] @ link.pose for link in self.links]

    def on_rails(self, rails: Mapping[int, Vector], axis_count: int) -> "Linkage":
        """With auxiliary axes after the arm's own. `rails` has the direction of each of those that carries the arm."""
        count = len(rails)
        carriers = [TreeJoint(index - 1, Link(IDENTITY, way, slides=True)) for index, way in enumerate(rails.values())]
        own = np.pad(self.coupling, ((0, 0), (0, axis_count - self.coupling.shape[1])))
        return replace(
            self,
            joints=(*carriers, *(TreeJoint(parent + count, link) for parent, link in self.joints)),
            coupling=np.vstack([np.eye(axis_count)[list(rails)], own]),
            links=tuple(link._replace(joint=link.joint + count) for link in self.links),
        )

    @cached_property
    def indices(self) -> dict[str, int]:
        """By a link's own name, and as link0, link1 and so on."""
        by_number = {f"link{number}": index for number, index in enumerate(self.numbered)}
        return by_number | {link.name: index for index, link in enumerate(self.links)}

    @cached_property
    def pairs(self) -> tuple[tuple[int, int], ...]:
        """The links that have shapes and can collide."""
        shaped = [(index, link.body) for index, link in enumerate(self.links) if link.collision]
        return tuple(
            (first, second)
            for (first, a), (second, b) in itertools.combinations(shaped, 2)
            if a != b and Pair((a, b)) not in self.hinged and Pair((first, second)) not in self.unchecked
        )
