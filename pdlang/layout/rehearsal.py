"""Run the programs past every bad point, and note where each move goes and in which frames.

A move that cannot be made gives way to a joint move to its target, or to none. An input for which a program waits in
vain is given, since a gripper that never got to its part would otherwise end the run.
"""

import math
from collections.abc import Hashable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec import structs

from pdlang.errors import Diagnostic, PdlError, RunError
from pdlang.host.blockage import blockage, levels_that_satisfy
from pdlang.host.collision_log import CollisionError
from pdlang.language.compiler.output import MoveOrder
from pdlang.layout.points import PointNames
from pdlang.layout.simulation import Simulation
from pdlang.layout.visits import Order, Visit, severity
from pdlang.motion.move import Move, Trajectory
from pdlang.motion.path.path import PathSegment, joints_along
from pdlang.motion.path.planning import segments_from
from pdlang.robots.kinematics import Joints
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.handles import MoveHandle, handle_of, handle_of_move
from pdlang.runtime.moves.programmed import values_in_force
from pdlang.runtime.signals import MoveRecord
from pdlang.runtime.vm.clock import TICK_S
from pdlang.runtime.vm.conditions import ConditionWait
from pdlang.runtime.vm.task import Task
from pdlang.runtime.vm.values import copy
from pdlang.scene.things import Collision

_STRETCH_S = 600.0  # one that brings no new target ends the rehearsal
_MOST_GIVEN_INPUTS = 1000
_ABSOLUTE_KINDS = ("TO", "TO VIA", "NEAR BY")
_ARC_SAMPLES = 201
_SAME_DECIMALS = 7  # of metres and radians


class Step(NamedTuple):
    """A move that was made."""

    visit: Visit
    task: Task
    start_s: float


class Rehearsal:
    """The simulation must have just been restarted, and must report collisions and not stop at them."""

    def __init__(self, simulation: Simulation, looks_around: bool = False, notes_orders: bool = False) -> None:
        self.simulation = simulation
        self.names = PointNames(simulation.controller.machine)
        self.steps: list[Step] = []
        self.collisions: list[Collision] = []  # only up to the first bad point, after which the moves are not true
        self.given_inputs: dict[str, None] = {}
        self.error: PdlError | None = None  # that has ended it
        self.has_strayed = False  # from what the program would really do
        self._looks_around, self._notes_orders = looks_around, notes_orders
        self._visits: dict[Hashable, Visit] = {}
        self._last_new_s = 0.0  # when a visit last was no repeat
        self._cycle_times_s: list[float] = []
        self._planned: dict[Arm, dict[MoveHandle, list[Visit]]] = {}
        self._lost: set[Arm] = set()  # arms that are not where the program has sent them

    @property
    def visits(self) -> list[Visit]:
        """In the order of the run, without repeats."""
        return list(self._visits.values())

    def warn_of_more_targets(self) -> None:
        """If the last of several cycles went somewhere new, as on a pallet that is not yet full."""
        controller, times_s = self.simulation.controller, self._cycle_times_s
        has_run_all = 1 < len(times_s) == self.simulation.scenario.cycles
        if has_run_all and self._last_new_s > controller.time_s - times_s[-1] + TICK_S:
            message = f"cycle {len(times_s)} still went to new targets, and no later cycle is checked"
            hint = "--cycles N runs more: give as many as fill the pallet or the tray"
            controller.diagnostics.emit(Diagnostic("warning", message, hint=hint))

    def run(self, until_s: float = math.inf) -> "Rehearsal":
        controller = self.simulation.controller
        for arm in controller.machine.arms:
            self._planned[arm] = {}
            arm.proposed.subscribe(partial(self._inspect, arm))
        unsubscribers = [
            controller.moves.subscribe(self._note_arrival),
            controller.installation.scene_signals.collided.subscribe(self._note_collision),
        ]
        try:
            self._run(min(until_s, self.simulation.longest_s))
        finally:
            for unsubscribe in unsubscribers:
                unsubscribe()
        for arm in self._planned:
            self._take_ended(arm, is_over=True)
        return self

    def _run(self, until_s: float) -> None:
        simulation, controller, cycles = self.simulation, self.simulation.controller, self.simulation.scenario.cycles
        for _ in range(_MOST_GIVEN_INPUTS):
            end_s, visits, steps = min(controller.time_s + _STRETCH_S, until_s), len(self._visits), len(self.steps)
            result = simulation.run(cycles, end_s - controller.time_s)
            cycles -= len(result.cycle_times_s)
            self._cycle_times_s += result.cycle_times_s
            is_blocked = result.status == "blocked"
            self.error = None if isinstance(result.error, CollisionError) else result.error
            if result.status in ("finished", "faulted") or not cycles or controller.time_s >= until_s:
                return
            if is_blocked or len(self.steps) == steps:
                if not self._give_inputs():
                    self.error = self.error or blockage(controller.machine)
                    return
            elif len(self._visits) == visits:
                return

    def _give_inputs(self) -> bool:
        """Those that end the wait of one program. Returns whether there are any."""
        machine = self.simulation.controller.machine
        for task in sorted(machine.interpreter.tasks, key=lambda task: not task.is_holdable):
            if not task.is_plant and isinstance(task.wait, ConditionWait):
                for (bank, index), level in (levels := levels_that_satisfy(machine, task.wait.watch)):
                    if isinstance(level, bool):  # it may wait for an edge
                        bank.take(index, not level)
                    bank.take(index, level)
                    if not self.has_strayed:
                        self.given_inputs[bank.name(index)] = None
                if levels:
                    return True
        return False

    def _note_collision(self, collision: Collision) -> None:
        if not self.has_strayed:
            self.collisions.append(collision)

    # Before moves are planned

    def _inspect(self, arm: Arm, moves: Sequence[Move]) -> None:
        start, done = arm.queue.end_joints, 0
        while done < len(moves):
            move = moves[done]
            if arm in self._lost and move.stated[0] not in _ABSOLUTE_KINDS:
                _divert(move, start)
                self._planned[arm][handle_of_move(move)] = []
                done += 1
                continue
            if arm in self._lost:
                move.trajectory, move.via = Trajectory.JOINT, None
            try:
                segments = segments_from(arm.robot, start, moves[done:])
            except RunError as error:
                visit = self._visit(arm, move, start).failed(arm.robot, error)
                if _is_handled(handle_of_move(move).task, error):
                    visit.is_trapped = True
                    self._keep(arm, visit)
                    return
                start, done = self._go_round(arm, move, visit), done + 1
                continue
            self._lost.discard(arm)
            for segment in segments:
                self._note_segment(arm, segment)
            start, done = segments[-1].end, done + len(segments)

    def _go_round(self, arm: Arm, move: Move, visit: Visit) -> Joints:
        """Returns where the arm goes instead."""
        self._planned[arm][handle_of_move(move)] = [visit]
        self.has_strayed = True
        if visit.joints:
            self._lost.discard(arm)
        else:
            self._lost.add(arm)
        _divert(move, end := visit.joints or visit.start)
        return end

    def _note_segment(self, arm: Arm, segment: PathSegment) -> None:
        move, planned = segment.move, self._planned[arm]
        if any(visit.error for visit in planned.get(handle_of_move(move), ())):  # diverted, and now planned again
            return
        visit = self._visit(arm, move, segment.start)
        visit.joints = segment.end
        planned[handle_of_move(move)] = [*self._via(arm, visit, segment), visit]

    def _visit(self, arm: Arm, move: Move, start: Joints) -> Visit:
        handle, (kind, operands) = handle_of_move(move), move.stated
        names: tuple[str, ...] = ()
        if handle.node and isinstance(handle.statement, MoveOrder):
            names = self.names.of_node(handle.statement.operands[0], handle.node)
        if not names and kind in _ABSOLUTE_KINDS:
            names = self.names.of(operands[0])
        untagged = structs.replace(move, tag=None)
        visit = Visit(names, handle.place, arm.number, untagged, start, kind.removesuffix(" VIA"))
        if self._notes_orders:
            values = {name: copy(value) for name, value in values_in_force(handle.task, arm).items()}
            is_tracked = bool(arm.tracker and arm.tracker.wanted_belt)
            visit.order = Order(values, copy(operands[0]) if names else None, is_tracked)
        return visit

    def _via(self, arm: Arm, end: Visit, segment: PathSegment) -> list[Visit]:
        """The arm passes a VIA point with the orientation that the arc has there."""
        move = end.move
        if move.via_in_world is None or segment.stands_still or not (names := self.names.of(move.stated[1][1])):
            return []
        rows = joints_along(segment.rows, np.linspace(0, 1, _ARC_SAMPLES))
        axes = list(rows.T)
        positions = np.broadcast_arrays(*move.style.frames.at(axes).pose_at(arm.robot.flange(axes)).position)
        nearest = rows[np.linalg.norm(np.column_stack(positions) - move.via_in_world, axis=1).argmin()]
        return [Visit(names, end.place, arm.number, move, end.start, "VIA", tuple(nearest.tolist()))]

    # When they have ended

    def _note_arrival(self, record: MoveRecord) -> None:
        self._take_ended(self.simulation.arm(record.arm))

    def _take_ended(self, arm: Arm, is_over: bool = False) -> None:
        """A move that was only planned ahead, and then withdrawn, is no visit."""
        planned = self._planned[arm]
        current = handle_of(arm.queue.moves[0]) if arm.queue.moves and not is_over else None
        while planned and (handle := next(iter(planned))) is not current:
            visits, queued = planned.pop(handle), getattr(handle, "queued", None)
            if queued and (not handle.is_ahead or (queued.ended_s < math.inf and not queued.cancelled)):
                start_s = min(queued.started_s, queued.ended_s, arm.queue.now_s)
                for visit in visits:
                    self._keep(arm, visit)
                    self.steps.append(Step(visit, handle.task, start_s))

    def _keep(self, arm: Arm, visit: Visit) -> None:
        """Of visits that repeat each other, the worst counts: a door may be shut the second time."""
        target = visit.move.pose_in_world
        numbers = visit.joints or ((*target.position, *target.rotation) if target else ())
        key = visit.names, visit.place, visit.kind, bool(visit.error), *(round(x, _SAME_DECIMALS) for x in numbers)
        if key not in self._visits:
            self._visits[key] = visit
            if not arm.tracker:  # a belt makes every target a new one
                self._last_new_s = arm.queue.now_s
        if self._looks_around and (self._visits[key] is visit or not self._visits[key].problem):
            visit.look_around(arm.robot, self.simulation.scene)
            self._visits[key] = max(self._visits[key], visit, key=severity)


def _divert(move: Move, joints: Joints) -> None:
    move.trajectory, move.joints, move.fly = Trajectory.JOINT, joints, None
    move.pose = move.configuration = move.via = move.turn = None


def _is_handled(task: Task, error: RunError) -> bool:
    return error.number in task.trapped or task.thread.will_catch(error.number)
