"""One use of a point by a move, and what the arm makes of it."""

import itertools
import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from pdlang.errors import Place, RunError
from pdlang.geometry.pose import MM
from pdlang.layout.margins import joint_margin
from pdlang.motion.move import Move, Trajectory
from pdlang.motion.path.planning import segments_from
from pdlang.motion.path.targets import joint_target
from pdlang.robots.configuration import Configuration
from pdlang.robots.kinematics import Joints
from pdlang.robots.robot import Robot
from pdlang.scene.scene import Scene


class Surroundings(NamedTuple):
    """Of the arm at a point."""

    clearance_mm: float | None = None
    nearest: tuple[str, str] | None = None
    contact: tuple[str, str] | None = None


class Order(NamedTuple):
    """What a move was made from. The program may have changed all of it by the time that the arm sets off."""

    values: dict[str, Any]  # the $variables in force, without its WITH clause
    point: Any
    is_tracked: bool  # a belt carries the point along


@dataclass(eq=False)
class Visit:
    names: tuple[str, ...]  # of the points that it is; none for a literal or a relative move
    place: Place | None
    arm: int  # from 1
    move: Move
    start: Joints
    kind: str = "TO"  # the keywords of the destination, or VIA
    joints: Joints | None = None  # None if it is out of reach
    error: RunError | None = None  # why it is out of reach, or why this move cannot get there
    surroundings: Surroundings = Surroundings()  # noqa: RUF009 - it cannot be changed
    other_configuration: str | None = None
    is_run: bool = True  # the simulation came to it
    is_trapped: bool = False  # the program itself handles the error
    order: Order | None = None  # only if the rehearsal `notes_orders`

    @property
    def label(self) -> str:
        if self.names:
            return self.names[-1]
        return f"line {self.place.line}" if self.place else "a point"

    @property
    def problem(self) -> str:
        contact = self.surroundings.contact
        text = self.error.message if self.error else " touches ".join(contact or ())
        if text and self.kind == "NEAR BY":
            return f"{self.move.stated[1][1]:g} mm before it, {text}"
        return text

    def failed(self, robot: Robot, error: RunError) -> "Visit":
        """For a move that cannot be made. Its target may be in reach all the same."""
        try:
            return replace(self, joints=joint_target(robot, self.start, self.move), error=error)
        except RunError as reason:
            return replace(self, error=reason)

    def look_around(self, robot: Robot, scene: Scene | None, minds_parts: bool = True) -> None:
        """With the things of the cell as they stand now."""
        if scene and self.joints:
            found = scene.space.world.nearest(scene.coordinates({self.arm - 1: self.joints}))
            contact = self._contact(scene, self.joints, minds_parts)
            self.surroundings = Surroundings(contact=contact)
            if found:
                first, second = (scene.space.things[body].name for body in found.bodies)
                self.surroundings = Surroundings(found.distance / MM, (first, second), contact)
        if self.problem and self.move.pose:
            self.other_configuration = self._other_configuration(robot, scene, minds_parts)

    def _contact(self, scene: Scene, joints: Joints, minds_parts: bool) -> tuple[str, str] | None:
        for mover, other in scene.survey().contacts(self.arm - 1, np.array(joints)):
            is_of_this_arm = self.arm - 1 in (scene.space.mounts[thing].moved_by for thing in (mover, other))
            if is_of_this_arm and (minds_parts or other.kind in ("body", "conveyor", "link", "zone")):
                return mover.name, other.name
        return None

    def _other_configuration(self, robot: Robot, scene: Scene | None, minds_parts: bool) -> str | None:
        """Of those that work, one that changes the fewest flags, and of these the farthest from the limits."""
        own, found = self.move.configuration or robot.configuration(self.start), []
        for flags in all_flags(robot):
            joints = self._joints_with(robot, flags)
            if joints and not (scene and self._contact(scene, joints, minds_parts)):
                configuration = robot.configuration(joints)
                if configuration != own:
                    changes = len(set(configuration.flags) ^ set(own.flags))
                    found.append((changes, -joint_margin(robot, joints).amount, str(configuration)))
        return min(found)[2] if found else None

    def _joints_with(self, robot: Robot, flags: str) -> Joints | None:
        """In any turns. Where it was the way there that failed, the same kind of move must get there."""
        trajectory = self.move.trajectory if self.joints and self.error else Trajectory.JOINT
        style = structs.replace(self.move.style, joint_turns=False, cartesian_turns=False)
        move = structs.replace(self.move, trajectory=trajectory, style=style, configuration=Configuration(flags))
        try:
            return segments_from(robot, self.start, [move])[0].end
        except RunError:
            return None


def all_flags(robot: Robot) -> list[str]:
    return ["".join(flags) for flags in itertools.product(*(("", flag) for flag in robot.kinematics.flag_names))]


def severity(visit: Visit) -> tuple[bool, float]:
    return bool(visit.problem), -least_clearance(visit)


def least_clearance(visit: Visit) -> float:
    return math.inf if visit.surroundings.clearance_mm is None else visit.surroundings.clearance_mm
