"""Try the program with the arm at one place. A place that cannot work is refused without a run."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

from pdlang.errors import PdlError, RunError
from pdlang.geometry.pose import Pose
from pdlang.host.collision_log import CollisionError
from pdlang.host.results import Result
from pdlang.layout.footprint import Footprint
from pdlang.layout.margins import JointMargin, joint_margin
from pdlang.layout.simulation import Base, Scenario, Simulation
from pdlang.layout.visits import Visit, all_flags
from pdlang.motion.move import Trajectory
from pdlang.motion.path.attempts import UnfollowableError
from pdlang.robots.configuration import Configuration
from pdlang.robots.configuration_selection import ConfigurationError
from pdlang.robots.ik.model import NUMERICAL
from pdlang.robots.kinematics import Joints, ReachError
from pdlang.robots.robot import RangeError, Robot
from pdlang.stream.ticks import Ticks

Reason = Literal["reach", "limit", "collision", "no room", "error", "endless"]

_PLACE_ERRORS = ReachError, UnfollowableError, ConfigurationError  # those that depend on where the arm stands
_MOST_TARGETS = 200  # that are tried before a run
_SAME_DECIMALS = 7  # of metres and quaternions


class Target(NamedTuple):
    """Where the flange must get to, wherever the arm stands."""

    label: str
    flange_in_world: Pose
    flags: tuple[str, ...]  # any of these will do


@dataclass(frozen=True)
class Trial:
    """What came of one place."""

    base: Base
    time_s: float | None = None  # None if it fails
    moving_s: float | None = None
    reason: Reason | None = None
    message: str = ""
    culprits: frozenset[str] = frozenset()  # the points that fail; a run finds only the first
    joint_margin: JointMargin | None = None  # only where it was asked for
    clearance_mm: float | None = None
    is_simulated: bool = True


@dataclass(frozen=True)
class Demands:
    """What a place must offer."""

    scenario: Scenario
    arm: int
    joint_margin: float  # degrees, or mm
    clearance_mm: float
    targets: Sequence[Target]
    labels: dict[tuple[str, int], str]  # by file and line: the one point that a statement goes to


class Judge:
    def __init__(self, demands: Demands) -> None:
        self.demands = demands
        self.simulation = simulation = Simulation(demands.scenario).load()
        simulation.restart()
        arm = simulation.arm(demands.arm)
        self._robot, self._start = arm.robot, arm.queue.joints
        self._footprint = simulation.scene and Footprint(simulation.scene, demands.arm - 1)

    def refusal(self, base: Base) -> Trial | None:
        """From the points and the foot of the arm alone."""
        pose = Pose.from_mm_deg(*base)
        world_in_base, errors = pose.inverse(), dict[str, RunError]()
        for target in self.demands.targets:
            if target.label not in errors and (error := _error(self._robot, world_in_base, target, self._start)):
                errors[target.label] = error
        if errors:
            label, first = next(iter(errors.items()))
            message = f"{label}: {first.message}"
            return Trial(base, reason=_reason(first), message=message, culprits=frozenset(errors), is_simulated=False)
        if self._footprint and (obstacle := self._footprint.obstacle(pose)):
            message, culprits = f"the base would stand in {obstacle}", frozenset([f"the base (in {obstacle})"])
            return Trial(base, reason="no room", message=message, culprits=culprits, is_simulated=False)
        return None

    def trial(self, base: Base, cycles: int, measures_margin: bool = False) -> Trial:
        if refusal := self.refusal(base):
            return refusal
        simulation, demands = self.simulation, self.demands
        simulation.restart(base, demands.arm)
        watch = _MarginWatch(simulation, demands)
        is_watched = measures_margin or demands.joint_margin > 0
        skipped: list[RunError] = []
        with ExitStack() as subscriptions:
            controller, note_skip = simulation.controller, partial(self._note_skip, skipped)
            subscriptions.callback(controller.installation.signals.handled_errors.subscribe(note_skip))
            if is_watched:
                subscriptions.callback(controller.ticks.subscribe(watch.look))
            result = simulation.run(cycles)
        if failure := self._failure(base, result, watch, skipped):
            return failure
        time_s, moving_s = (round(each, 9) for each in (simulation.time_of(result), simulation.moving_time_of(result)))
        clearance_mm = result.clearance and round(result.clearance.mm, 2)
        return Trial(base, time_s, moving_s, joint_margin=watch.least, clearance_mm=clearance_mm)

    def _note_skip(self, skipped: list[RunError], error: RunError) -> None:
        """A program that traps a move which it cannot make has a shorter cycle, and such a place must not win."""
        if isinstance(error, _PLACE_ERRORS) and error.arm in (0, self.demands.arm):
            skipped.append(error)
            self.simulation.controller.stop()

    def _failure(self, base: Base, result: Result, watch: "_MarginWatch", skipped: list[RunError]) -> Trial | None:
        def failed(reason: Reason, message: str, file: str | None, line: int | None) -> Trial:
            label = self.demands.labels.get((file or "", line or 0), f"line {line}" if line else "the start")
            return Trial(base, reason=reason, message=f"{label}: {message}", culprits=frozenset([label]))

        if result.collisions and not result.collisions[0].t_s and result.error:
            return failed("collision", result.error.message, None, None)
        if error := (skipped[0] if skipped else result.error):
            return failed(_reason(error), error.message, error.file, error.line)
        if (least := watch.least) and least.amount < self.demands.joint_margin:
            message = f"{least.axis} comes within {least.amount:.1f} {least.unit} of its limit"
            return failed("limit", message, str(self.demands.scenario.programs[0]), watch.line)
        if self.simulation.is_endless(result):
            return Trial(base, reason="endless")
        if (nearest := result.clearance) and nearest.mm < self.demands.clearance_mm:
            message = f"{nearest.bodies[0]} comes within {nearest.mm:.0f} mm of {nearest.bodies[1]}"
            place = nearest.place
            return failed("collision", message, place and place.source.name, place and place.line)
        return None


class _MarginWatch:
    """It ends a run as soon as an axis is too near to its limit."""

    def __init__(self, simulation: Simulation, demands: Demands) -> None:
        self.least: JointMargin | None = None
        self.line = 0
        self._simulation, self._demands = simulation, demands

    def look(self, ticks: Ticks) -> None:
        wanted, robot = self._demands.joint_margin, self._simulation.arm(self._demands.arm).robot
        if self.least and self.least.amount < wanted:
            return
        own = ticks.arms[self._demands.arm - 1]
        rows = own.setpoints.positions
        margin = joint_margin(robot, rows)
        self.least = min(margin, self.least or margin)
        if margin.amount < wanted:
            first = bisect_left(range(len(rows)), True, key=lambda n: joint_margin(robot, rows[: n + 1])[0] < wanted)
            self.line = int(own.setpoints.lines[first]) if ticks.times[first] else 0
            self._simulation.controller.stop()


def fixed_targets(robot: Robot, visits: Iterable[Visit], visits_elsewhere: Iterable[Visit]) -> list[Target]:
    """Those that are the same from two places of the arm, and so do not depend on where it stands.

    There are none for an arm whose joints for a pose depend on where it comes from.
    """
    if robot.carried_axes or robot.kinematics.places_only or robot.kinematics.family == NUMERICAL:
        return []
    elsewhere = _targets(robot, visits_elsewhere)
    targets = [target for key, target in _targets(robot, visits).items() if key in elsewhere]
    return targets[:: math.ceil(len(targets) / _MOST_TARGETS) or 1]


def _targets(robot: Robot, visits: Iterable[Visit]) -> dict[tuple[object, ...], Target]:
    targets: dict[tuple[object, ...], Target] = {}
    for visit in visits:
        move, frames = visit.move, visit.move.style.frames
        if move.pose_in_world and visit.kind != "VIA" and not frames.carrier:
            flange = frames.base_in_world @ frames.flange_at(move.pose_in_world)
            is_bound = move.trajectory is Trajectory.JOINT or move.style.check_flags
            flags = (move.configuration.flags,) if move.configuration and is_bound else tuple(all_flags(robot))
            key = flags, *(round(number, _SAME_DECIMALS) for number in flange.to_matrix().ravel().tolist())
            targets.setdefault(key, Target(visit.label, flange, flags))
    return targets


def _error(robot: Robot, world_in_base: Pose, target: Target, near: Joints) -> RunError | None:
    errors, flange = [], world_in_base @ target.flange_in_world
    for flags in target.flags:
        try:
            robot.reach(flange, Configuration(flags), near, count_turns=False)
        except ReachError as error:
            errors.append(error)
        else:
            return None
    return errors[0]


def _reason(error: PdlError) -> Reason:
    if isinstance(error, CollisionError):
        return "collision"
    if isinstance(error, RangeError):
        return "limit"
    return "reach" if isinstance(error, ReachError) else "error"
