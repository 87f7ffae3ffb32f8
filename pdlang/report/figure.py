"""An arm as web/cell.js draws it: a tree of joints, the frames on them, and the model of each link."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pdlang import PdlError, Pose, Robot
from pdlang.geometry.pose import IDENTITY, MM
from pdlang.report.models import Models, Piece
from pdlang.report.packing import pose_numbers, table
from pdlang.report.sketch import sketch_link, sketch_rail
from pdlang.report.thinning import Array
from pdlang.robots.links import ArmLink, Solid, TreeJoint
from pdlang.scene.arm_frames import auxiliary_axes
from pdlang.scene.arm_shapes import pieces_of
from pdlang.shapes.solids import Mesh

TOOL_POSITION = slice(14, 17)  # in a stance
_IN_WORLD = -2  # in place of a parent joint, where -1 is the base frame
_BEVEL = 12 * MM


class Figure:
    """Making one reads the arm's meshes."""

    def __init__(self, robot: Robot, models: Models) -> None:
        self._faults = [robot.linkage.fault.message] if robot.linkage.fault else []  # of files that cannot be read
        self.robot = robot
        lines = robot.skeleton(robot.home)[: 1 if robot.chain else 2]
        strokes = [axis.high - axis.low for axis in robot.axes[: robot.arm_axes] if axis.slides]
        length = max(float(np.linalg.norm(np.diff(line, axis=0), axis=1).sum()) for line in lines)
        self._length = max([length, *strokes]) or 1.0
        self._sketched: list[str] = []
        self._parts = [
            {"name": name, "kind": kind, "shape": models.number(pieces, _BEVEL), "joint": joint}
            | {"pose": pose_numbers(pose)}
            for name, kind, pieces, joint, pose in self._drawn_parts()
        ]
        self._joints = list(robot.link_joints)
        flange_link = robot.links[robot.flange_link]
        self._frames = {link.name: (link.joint, link.pose) for link in robot.links}
        self._frames["flange"] = flange_link.joint, flange_link.pose @ robot.flange_pose
        self._placed_axes: list[int] = []  # auxiliary ones, whose joints follow the arm's
        for name, (index, axis) in auxiliary_axes(robot).items():
            if axis.rail:
                self._frames[name] = len(robot.rails) - 1, IDENTITY
            elif axis.joint:
                parent, pose = self._frames[axis.on] if axis.on else (_IN_WORLD, IDENTITY)
                self._frames[name] = len(self._joints), IDENTITY
                self._joints.append(TreeJoint(parent, axis.joint._replace(origin=pose @ axis.joint.origin)))
                self._placed_axes.append(index)

    def description(self) -> dict[str, Any]:
        """What does not change as the arm moves. Axes are in the units that users see."""
        axes: list[dict[str, Any]] = [
            {"unit": "mm" if axis.slides else "°"}
            | {name: getattr(axis, name) / axis.unit for name in ("low", "high", "speed")}
            for axis in self.robot.axes
        ]
        for axis, drive in zip(axes, self.robot.dynamics, strict=False):
            axis["torque"] = drive.torque_limit
        return {
            "name": self.robot.name,
            "estimated": self.robot.estimated,
            "shapeNote": self._shape_note(),
            "axes": axes,
            "length": self._length,
            "parts": self._parts,
            "tree": [
                {"parent": parent, "origin": pose_numbers(link.origin), "axis": link.axis, "slides": link.slides}
                for parent, link in self._joints
            ],
            "frames": [
                {"name": name, "joint": joint, "pose": pose_numbers(pose)}
                for name, (joint, pose) in self._frames.items()
            ],
        }

    def stances(self, joints: Array, base: Pose, tool: Pose) -> Array:
        """For each row: the base, the tool in the flange, its position in the world, and the values of the joints."""
        in_world = base @ self.robot.flange(list(joints.T)) @ tool
        poses = table([*pose_numbers(base), *pose_numbers(tool), *in_world.position], len(joints))
        return np.hstack([poses, self.robot.joint_values(joints), joints[:, self._placed_axes]])

    def _drawn_parts(self) -> Iterator[tuple[str, str, list[Piece], int, Pose]]:
        robot = self.robot
        drawn = [(link, self._pieces(link)) for link in robot.links]
        yield from ((link.name, "link", pieces, link.joint, link.pose) for link, pieces in drawn if pieces)
        done = {link.joint for link, pieces in drawn if pieces}
        for index in robot.linkage.numbered if robot.chain else range(len(robot.links)):
            if (link := robot.links[index]).joint not in done:
                done.add(link.joint)
                self._sketched.append(link.name)
                yield link.name, "link", sketch_link(robot, link.joint, self._length), link.joint, IDENTITY
        for joint in range(len(robot.rails)):
            yield "rail", "rail", sketch_rail(robot, joint, self._length), joint - 1, IDENTITY

    def _pieces(self, link: ArmLink) -> list[Piece]:
        """A picture is no reason to refuse a run, so a link whose mesh cannot be read is drawn more plainly."""
        for solids in dict.fromkeys([link.visual, link.collision]):
            try:
                return [piece for solid in solids for piece in _solid_pieces(solid)]
            except PdlError as error:
                self._faults.append(error.message)
        return []

    def _shape_note(self) -> str:
        notes = [self.robot.shape_source]
        if self._sketched:
            notes.append(f"Drawn from the joints alone, at a guessed thickness: {', '.join(self._sketched)}.")
        if self._faults:
            notes.append(f"Not all of its geometry could be read: {self._faults[0]}.")
        return " ".join(filter(None, notes))


def _solid_pieces(solid: Solid) -> Iterator[Piece]:
    """As in RViz, the colours in a mesh file win over that of the URDF."""
    for shape in pieces_of(solid):
        yield Piece(shape, solid.pose, (shape.colour if isinstance(shape, Mesh) else None) or solid.colour)
