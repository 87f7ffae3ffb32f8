"""An arm of any structure, as the numbers from which web/solids.js draws it."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from pdlang import Pose, Robot
from pdlang.report.thinning import Array

TOOL_POSITION = slice(14, 17)  # in a stance
_ON_AXIS = 1e-6  # metres


def pose_numbers(pose: Pose) -> list[Any]:
    """The position, then the quaternion."""
    return [*pose.position, *pose.rotation]


def pose_from(numbers: Sequence[Any] | Array) -> Pose:
    x, y, z, w, i, j, k = numbers
    return Pose((x, y, z), (w, i, j, k))


def table(columns: Iterable[Any], rows: int) -> Array:
    """Some columns may be constants."""
    return np.column_stack([np.broadcast_to(column, rows) for column in columns])


class Figure:
    def __init__(self, robot: Robot) -> None:
        self.robot = robot
        self._chains = robot.skeleton(robot.home)
        self._hinges = self._find_hinges()

    def description(self) -> dict[str, Any]:
        """What does not change as the arm moves. Axes are in the units that users see."""
        axes = [
            {"unit": "mm" if axis.slides else "°"}
            | {name: getattr(axis, name) / axis.unit for name in ("low", "high", "speed")}
            for axis in self.robot.axes
        ]
        for axis, drive in zip(axes, self.robot.dynamics, strict=False):
            axis["torque"] = drive.torque_limit
        return {
            "name": self.robot.name,
            "axes": axes,
            "chains": [len(chain) for chain in self._chains],
            "isSerial": self.robot.chain is not None,
            "hinges": list(self._hinges.values()),
            "length": max(float(np.linalg.norm(np.diff(chain, axis=0), axis=1).sum()) for chain in self._chains),
        }

    def stances(self, joints: Array, base: Pose, tool: Pose) -> Array:
        """For each row of joints, in the world: the poses of base, flange and tool, the vertices, the hinge axes."""
        axes = list(joints.T)
        flange = base @ self.robot.flange(axes)
        columns = [*pose_numbers(base), *pose_numbers(flange), *pose_numbers(flange @ tool)]
        for chain in self.robot.skeleton(axes):
            for vertex in chain:
                columns += base.transform(tuple(vertex))
        if links := self.robot.chain:
            lines = links.lines(links.frames(axes[: self.robot.arm_axes]))
            for link in self._hinges:
                columns += Pose(rotation=base.rotation).transform(lines[link].direction)
        return table(columns, len(joints))

    def _find_hinges(self) -> dict[int, int]:
        """For each link that turns, the vertex on its axis at which to draw a housing."""
        robot, hinges = self.robot, {}
        if robot.chain is None:
            return {}
        frames = robot.chain.frames(robot.home[: robot.arm_axes])
        carried = np.subtract(robot.flange(robot.home).position, frames[-1].position)  # by a rail
        vertices = np.vstack(self._chains) - carried
        for number, (link, line) in enumerate(zip(robot.chain.links, robot.chain.lines(frames), strict=True)):
            offsets = vertices - line.point
            on_axis = np.flatnonzero(np.linalg.norm(np.cross(offsets, line.direction), axis=1) < _ON_AXIS)
            if len(on_axis) and not link.slides:
                hinges[number] = int(on_axis[np.linalg.norm(offsets[on_axis], axis=1).argmin()])
        return hinges
