"""A serial arm as a list of joints, whatever file or table it came from."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pdlang.geometry.algebra import X_AXIS, Z_AXIS, Array, Number, Vector, rotate, scale
from pdlang.geometry.pose import IDENTITY, Pose
from pdlang.geometry.rotations import about


class Link(NamedTuple):
    """A joint and the body that it moves. The body's frame is the joint's, carried along by the joint."""

    origin: Pose  # the joint's frame at zero, in the previous link's frame
    axis: Vector  # a unit vector, in the joint's frame
    slides: bool = False

    def moved(self, value: Number) -> Pose:
        """This link's frame in the previous link's."""
        if self.slides:
            return self.origin @ Pose(scale(self.axis, value))
        return self.origin @ Pose(rotation=about(self.axis, value))


class Line(NamedTuple):
    """Where a joint's axis lies."""

    point: Vector
    direction: Vector


class Chain:
    """`flange` is in the last link's frame. `coupling` takes the axes' values to those of the links' joints."""

    def __init__(self, links: Iterable[Link], flange: Pose = IDENTITY, coupling: Array | None = None) -> None:
        self.links = tuple(links)
        self.flange = flange
        self.coupling: Array = np.eye(len(self.links)) if coupling is None else coupling
        self.coupled = not np.array_equal(self.coupling, np.eye(len(self.links)))

    def link_values(self, joints: Sequence[Number]) -> Sequence[Number]:
        if not self.coupled:
            return joints
        return [sum(w * value for w, value in zip(row, joints, strict=True) if w) for row in self.coupling.tolist()]

    def frames(self, joints: Sequence[Number]) -> list[Pose]:
        """In the base frame: each link's frame, and then the flange."""
        frames = [IDENTITY]
        for link, value in zip(self.links, self.link_values(joints), strict=True):
            frames.append(frames[-1] @ link.moved(value))
        return [*frames[1:], frames[-1] @ self.flange]

    def lines(self, frames: Sequence[Pose]) -> list[Line]:
        """The joints' axes in the base frame, given the result of `frames`."""
        return [Line(f.position, rotate(f.rotation, link.axis)) for link, f in zip(self.links, frames, strict=False)]

    @cached_property
    def at_zero(self) -> list[Pose]:
        return self.frames([0.0] * len(self.links))


class DhRow(NamedTuple):
    """The joint's value, times `sign`, adds to `theta`, or to `d` if it slides."""

    theta: float
    d: float
    a: float
    alpha: float
    slides: bool = False
    sign: float = 1.0


def from_dh(rows: Iterable[DhRow], modified: bool = False, coupling: Array | None = None) -> Chain:
    """A standard row is Rz Tz Tx Rx, and a modified one Rx Tx Rz Tz."""
    links, rest = [], IDENTITY
    for row in rows:
        across = Pose((row.a, 0.0, 0.0), about(X_AXIS, row.alpha))
        along = Pose((0.0, 0.0, row.d), about(Z_AXIS, row.theta))
        links.append(Link((across if modified else rest) @ along, scale(Z_AXIS, row.sign), row.slides))
        rest = IDENTITY if modified else across
    return Chain(links, rest, coupling)
