"""Work out a route between two points, among the things of a cell as they stand.

A point is often nearer to something than the margin, as a gripper is to its part. The route then leaves or enters it
in a straight line. Between those lines it is made of joint moves. The whole is planned with its blends, and checked.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pdlang.errors import RunError, UsageError
from pdlang.geometry.algebra import Array
from pdlang.geometry.pose import MM
from pdlang.geometry.tolerances import STANDSTILL
from pdlang.layout.free_paths import JointSpace, free_path
from pdlang.layout.retreats import Retreats
from pdlang.layout.route_steps import End, NoRouteError, RouteStep, StepPlanner, setpoints
from pdlang.motion.move import Trajectory
from pdlang.motion.path.targets import joint_target
from pdlang.robots.kinematics import Joints
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.vm.clock import TICK_S
from pdlang.scene.collision.tables import KERNELS
from pdlang.scene.scene import Scene

DEFAULT_MARGIN_MM = 20.0
DEFAULT_TIME_LIMIT_S = 10.0

_MOST_MARGIN_MM = 10_000
_SAME_JOINTS = 1e-3  # radians or metres


class _Corner(NamedTuple):
    """How a via point is passed."""

    push: float = 0.0  # outwards, as a share of its distance from the middle of its neighbours
    flies: bool = True
    fly_percent: int | None = None


# A blend cuts its corner, towards the obstacle. These are tried in turn until it stays clear.
_CORNERS = (_Corner(), _Corner(0.15), _Corner(0.35), _Corner(0, True, 50), _Corner(0, True, 20), _Corner(0, False))


@dataclass(frozen=True)
class Route:
    """As text, it is PDL2 to put in place of the move to its goal."""

    start: str
    goal: str
    statements: list[str]
    vias: list[list[float]]  # joints, in degrees and mm
    time_s: float
    margin_mm: float | None  # None if the cell has nothing to avoid
    steps: list[RouteStep] = field(repr=False)  # what the statements were written from

    def __str__(self) -> str:
        margin = "with nothing to avoid" if self.margin_mm is None else f"with a margin of {self.margin_mm:g} mm"
        return "\n".join([f"-- From {self.start} to {self.goal} in {self.time_s:.2f} s, {margin}", *self.statements])

    def summary(self) -> dict[str, Any]:
        """As `--json` prints it."""
        return {"statements": self.statements, "vias": self.vias, "time_s": self.time_s, "margin_mm": self.margin_mm}


class Router:
    """It moves nothing. `values` are the $variables in force, and `own_arm` is that of the program."""

    def __init__(self, arm: Arm, values: dict[str, Any], scene: Scene | None, margin_mm: float, own_arm: int) -> None:
        if not 0 <= margin_mm <= _MOST_MARGIN_MM:
            raise UsageError(f"the margin must be from 0 to {_MOST_MARGIN_MM:,} mm, not {margin_mm:g}")
        self._planner, self._scene, self._margin_mm = StepPlanner(arm, values), scene, margin_mm
        self._robot, self._index = arm.robot, arm.number - 1
        self._named_arm = None if arm.number == own_arm else arm.number
        if scene:
            self._survey = scene.survey(margin_mm * MM).for_travel(self._index)

    def joints_at(self, end: End, coming_from: Joints) -> Joints:
        try:
            move = self._planner.move(RouteStep(Trajectory.JOINT, end), coming_from)
            return joint_target(self._robot, coming_from, move)
        except RunError as error:
            raise NoRouteError(f"{end.name}: {error.message}", hint=error.hint) from None

    def route(self, start: End, start_joints: Joints, goal: End, time_limit_s: float = DEFAULT_TIME_LIMIT_S) -> Route:
        if not 0 < time_limit_s < math.inf:
            raise UsageError(f"the time limit must be above 0 seconds, not {time_limit_s:g}")
        goal_joints = self.joints_at(goal, start_joints)
        steps, vias = [RouteStep(Trajectory.JOINT, goal)], []
        if self._scene and math.dist(start_joints, goal_joints) > STANDSTILL:
            KERNELS.compile()  # a search would soon need it, and the wait must not count against the time limit
            retreats = Retreats(self._planner, self._scene, self._survey, self._margin_mm)
            leaving, entering = retreats.out_of(start, start_joints), retreats.out_of(goal, goal_joints)
            first, last = leaving.joints if leaving else start_joints, entering.joints if entering else goal_joints
            space = JointSpace(self._robot, np.array(first), np.array(last))
            path = free_path(space, lambda *ends: self._survey.is_clear(self._index, *ends), time_limit_s)
            if path is None:
                raise self._no_route(start, goal, space, time_limit_s)
            arrival = entering.step._replace(trajectory=Trajectory.JOINT) if entering else steps[0]
            steps = self._blended(space, path, arrival)
            vias = [step.target for step in steps[:-1] if isinstance(step.target, list)]
            steps = [leaving.step, *steps] if leaving else steps
            steps += [RouteStep(Trajectory.LINEAR, goal)] if entering else []
            if start.is_flown:  # the arm stops there
                steps.insert(0, RouteStep(Trajectory.JOINT, start))
        time_s = round(self._planner.planned(start_joints, steps).rest_s, 6)
        statements = [step.text(self._named_arm) for step in steps]
        return Route(start.name, goal.name, statements, vias, time_s, self._margin_mm if self._scene else None, steps)

    def _no_route(self, start: End, goal: End, space: JointSpace, time_limit_s: float) -> NoRouteError:
        found = self._survey.first_contact(self._index, space.start, space.goal)
        barred = f"; on the straight way, {found[1][0].name} meets {found[1][1].name}" if found else ""
        message = f"no route from {start.name} to {goal.name} was found in {time_limit_s:g} s{barred}"
        return NoRouteError(message, hint="try a smaller margin or a longer time, or teach a point on the way")

    def _blended(self, space: JointSpace, path: list[Array], arrival: RouteStep) -> list[RouteStep]:
        """The steps along a path whose straight moves are clear, with blends as large as keep the margin."""
        start, choices = tuple(path[0].tolist()), [0] * (len(path) - 2)
        if choices and not self._arrives(path[-2], arrival, path[-1]):
            path, choices = [*path, path[-1]], [*choices, len(_CORNERS) - 1]
        while True:
            corners = [self._corner(space, path[n : n + 3], _CORNERS[choice]) for n, choice in enumerate(choices)]
            queue = self._planner.planned(start, steps := [*corners, arrival])
            found = self._survey.first_contact_along(self._index, setpoints(queue))
            if found is None:
                return steps
            row, (mover, other) = found
            open_corners = [index for index, choice in enumerate(choices) if choice < len(_CORNERS) - 1]
            if not open_corners:
                raise NoRouteError(
                    f"the route that was found takes {mover.name} too near to {other.name} when it is run"
                )
            passing_s = [(queue.end_time(each) + queue.start_time(later)) / 2 for each, later in pairwise(queue.moves)]
            choices[min(open_corners, key=lambda index: abs(passing_s[index] - row * TICK_S))] += 1

    def _arrives(self, via: Array, arrival: RouteStep, goal: Array) -> bool:
        """A move to a POSITION leaves a rail or a spare axis where it is, and may take the nearest turns."""
        try:
            end = self._planner.planned(tuple(via.tolist()), [arrival]).end_joints
        except RunError:
            return False
        return bool(np.abs(end - goal).max() < _SAME_JOINTS)

    def _corner(self, space: JointSpace, three: Sequence[Array], corner: _Corner) -> RouteStep:
        before, via, after = three
        if corner.push and space.holds(pushed := space.rounded(via + corner.push * (via - (before + after) / 2))):
            via = pushed
        return RouteStep.to_joints(self._robot, via)._replace(flies=corner.flies, fly_percent=corner.fly_percent)
