"""A serial arm as a list of joints, whatever file or table it came from."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pdlang.geometry.algebra import X_AXIS, Z_AXIS, Array, Number, Vector, norm, rotate, scale
from pdlang.geometry.lines import Line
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

    def terms(self) -> Array:
        """Three 4x4 matrices whose sum is `moved`, weighted by 1, the sine or else the travel, and the cosine."""
        terms = np.zeros((3, 4, 4))
        terms[0] = np.eye(4)
        if self.slides:
            terms[1, :3, 3] = self.axis
        else:
            skew = np.cross(np.eye(3), self.axis)
            terms[:, :3, :3] += skew @ skew, skew, -skew @ skew
        return np.asarray(self.origin.to_matrix() @ terms)


class Chain:
    """`flange` is in the last link's frame. `coupling` takes the axes' values to those of the links' joints."""

    def __init__(self, links: Iterable[Link], flange: Pose = IDENTITY, coupling: Array | None = None) -> None:
        self.links = tuple(links)
        self.flange = flange
        self.coupling: Array = np.eye(len(self.links)) if coupling is None else coupling
        self.coupled = not np.array_equal(self.coupling, np.eye(len(self.links)))
        self.axis_count: int = self.coupling.shape[1]
        self.axis_slides = tuple(self.links[link].slides for link in self._own_links())

    def _own_links(self) -> list[int]:
        """For each axis, the first link that it moves one for one, or else the one that it moves most."""
        return [int(np.argmax(np.abs(column) + 1e9 * (column == 1))) for column in self.coupling.T]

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
        return self.frames([0.0] * self.axis_count)

    @cached_property
    def size(self) -> float:
        """A length that makes metres comparable with radians."""
        return float(sum(norm(pose.position) for pose in (*(link.origin for link in self.links[1:]), self.flange))) or 1

    def without(self, locked: Collection[int]) -> "Chain":
        """The links that remain when some are locked at zero, each in the frame that it has here."""
        links, rest = [], IDENTITY
        for index, link in enumerate(self.links):
            rest = rest @ link.origin
            if index not in locked:
                links.append(link._replace(origin=rest))
                rest = IDENTITY
        return Chain(links, rest @ self.flange)

    def linearised(self, joints: Array) -> tuple[Array, Array]:
        """For each column of `joints`, the flange as a 4x4 matrix and its geometric Jacobian."""
        terms, axes, slides, flange = self._matrices
        values = self.coupling @ joints if self.coupled else joints
        weights = np.ones((*values.shape, 3))
        weights[..., 1], weights[..., 2] = np.where(slides, values, np.sin(values)), np.cos(values)
        frames = (weights @ terms).reshape(*values.shape, 4, 4)
        for index in range(1, len(frames)):
            frames[index] = frames[index - 1] @ frames[index]
        flanges = frames[-1] @ flange
        x, y, z = directions = (frames.reshape(len(frames), -1, 4) @ axes).reshape(*values.shape, 4).T[:3]
        dx, dy, dz = (flanges[:, :3, 3] - frames[..., :3, 3]).T
        columns = np.array([y * dz - z * dy, z * dx - x * dz, x * dy - y * dx, x, y, z])
        if slides.any():
            columns = np.where(slides.T, np.concatenate([directions, 0 * directions]), columns)
        jacobians = np.ascontiguousarray(columns.transpose(1, 0, 2))
        return flanges, jacobians @ self.coupling if self.coupled else jacobians

    def scaled_jacobians(self, joints: Array) -> Array:
        """With lengths as shares of the arm's size, so that their singular values have no unit."""
        jacobians = self.linearised(joints)[1]
        jacobians[:, :3] /= np.where(self.axis_slides, 1.0, self.size)
        return jacobians

    @cached_property
    def _matrices(self) -> tuple[Array, Array, Array, Array]:
        return (
            np.array([link.terms().reshape(3, 16) for link in self.links]),
            np.array([(*link.axis, 0.0) for link in self.links])[..., None],
            np.array([[link.slides] for link in self.links]),
            self.flange.to_matrix(),
        )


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
