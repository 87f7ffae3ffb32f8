"""The straight line by which a route leaves or enters a point that is nearer to something than the margin."""

from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from pdlang.errors import RunError
from pdlang.geometry.algebra import X_AXIS, Y_AXIS, Z_AXIS, Vector, add, rotate, scale
from pdlang.geometry.pose import MM, Pose
from pdlang.layout.route_steps import End, NoRouteError, RouteStep, StepPlanner, setpoints
from pdlang.motion.move import Trajectory
from pdlang.robots.kinematics import Joints
from pdlang.scene.contacts import Pair
from pdlang.scene.scene import Scene
from pdlang.scene.seating import SEAT
from pdlang.scene.survey import Survey

_LENGTHS_MM = (20, 40, 60, 80, 100, 150, 200, 300, 400, 600)
_ROOM_TO_TURN = 10 * MM  # beyond the margin, at the far end; without it, most ways on would be barred
_TOUCH_HINT = "doors and parts count as they stand; at the pendant, set the point's $TOOL and $UFRAME first"


class Retreat(NamedTuple):
    step: RouteStep
    joints: Joints  # at its far end, where the margin holds


class Retreats:
    """On the line, what is within the margin at the point must only not be hit. All else keeps the margin."""

    def __init__(self, planner: StepPlanner, scene: Scene, with_margin: Survey, margin_mm: float) -> None:
        self._planner, self._scene, self._with_margin, self._margin_mm = planner, scene, with_margin, margin_mm
        self._robot, self._arm = planner.arm.robot, planner.arm.number - 1
        self._exact = scene.survey()
        self._roomy = scene.survey(margin_mm * MM + _ROOM_TO_TURN).for_travel(self._arm)

    def out_of(self, end: End, joints: Joints) -> Retreat | None:
        """None if the point itself keeps the margin."""
        near = self._with_margin.contacts(self._arm, np.array(joints))
        if not near:
            return None
        touching = self._exact.contacts(self._arm, np.array(joints))
        pressing = [pair for pair in touching if pair in near and not self._holds(pair, joints)]
        if all(map(self._may_rest, pressing)):
            exact = self._exact.without(set(touching) - set(pressing)) if touching else self._exact
            others = self._with_margin.without(near)
            for step in self._candidates(end, joints):
                if found := self._tried(joints, step, exact, others, rests=bool(pressing)):
                    return found
        if pressing:
            mover, other = min(pressing, key=self._may_rest)
            raise NoRouteError(f"at {end.name}, {mover.name} touches {other.name}", hint=_TOUCH_HINT)
        raise self._too_near(end, joints, near)

    def _holds(self, pair: Pair, joints: Joints) -> bool:
        """Whether it is a part in a clamp, or a gripper round its part."""
        mover, other = pair
        if mover.kind == "part":
            return other.kind == "clamp"
        is_tool_on_a_part = other.kind == "part" and self._scene.space.is_on_flange(mover)
        there = self._scene.coordinates({self._arm: joints})
        return is_tool_on_a_part and self._scene.would_grip(self._arm, other, there)

    def _may_rest(self, pair: Pair) -> bool:
        """As a part does on its support, or a tool on a part."""
        return self._scene.space.is_on_flange(pair[0]) and "part" in (thing.kind for thing in pair)

    def _tried(self, joints: Joints, step: RouteStep, exact: Survey, others: Survey, rests: bool) -> Retreat | None:
        try:
            queue = self._planner.planned(joints, [step])
        except RunError:
            return None
        rows = lifted = setpoints(queue)
        if rests:  # a contact within the last little way is meant
            positions = np.column_stack(np.broadcast_arrays(*self._robot.flange(list(rows.T)).position))
            lifted = rows[np.linalg.norm(positions - positions[0], axis=1) >= SEAT]
        is_barred = exact.first_contact_along(self._arm, lifted) or others.first_contact_along(self._arm, rows)
        return None if is_barred else Retreat(step, queue.end_joints)

    def _candidates(self, end: End, joints: Joints) -> Iterator[RouteStep]:
        """For each direction, the shortest line that leaves room to turn; failing those, that gains the margin."""
        for survey in self._roomy, self._with_margin:
            for line in self._lines(end, joints):
                yield from islice((step for step, there in line if not survey.contacts(self._arm, np.array(there))), 1)

    def _lines(self, end: End, joints: Joints) -> Iterator[Iterator[tuple[RouteStep, Joints]]]:
        """Back along the tool, straight up, and then sideways. Each gives its places from the nearest on."""
        robot, frames = self._robot, self._planner.move(RouteStep(Trajectory.JOINT, end), joints).style.frames
        flange = robot.flange(joints)
        tool = flange if frames.remote else flange @ frames.tool

        def along(direction: Vector, is_back: bool = False) -> Iterator[tuple[RouteStep, Joints]]:
            for length_mm in _LENGTHS_MM:
                shifted = Pose(add(flange.position, scale(direction, length_mm * MM)), flange.rotation)
                try:
                    there = robot.reach(shifted, robot.configuration(joints), joints, count_turns=False)
                except RunError:
                    return
                near = RouteStep(Trajectory.LINEAR, end, length_mm)
                yield near if is_back else RouteStep.to_joints(robot, there, Trajectory.LINEAR), there

        yield along(rotate(tool.rotation, scale(Z_AXIS, -1.0)), is_back=not frames.remote)
        yield along(rotate(frames.base_in_world.inverse().rotation, Z_AXIS))
        for axis, sign in product((X_AXIS, Y_AXIS), (1.0, -1.0)):
            yield along(rotate(tool.rotation, scale(axis, sign)))

    def _too_near(self, end: End, joints: Joints, near: Sequence[Pair]) -> NoRouteError:
        space, there = self._scene.space, self._scene.coordinates({self._arm: joints})
        gap, mover, other = min(
            (space.world.distance(space.bodies[a], space.bodies[b], there).distance, a.name, b.name) for a, b in near
        )
        message = f"at {end.name}, {mover} is {gap / MM:.0f} mm from {other}, and no straight move gains the margin"
        return NoRouteError(message, hint=f"give a smaller margin than {self._margin_mm:g} mm, or another point")
