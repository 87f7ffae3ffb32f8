"""An arm that follows a belt or a sensor: when that begins and ends, and what happens if it cannot go on.

A belt is joined and left only between moves, so a move is carried along either wholly or not at all.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from pdlang.errors import Place, RunError
from pdlang.geometry.algebra import conjugate, rotate, scale
from pdlang.geometry.frames import ReferenceFrame
from pdlang.geometry.pose import IDENTITY, MM, Pose
from pdlang.motion.online.headroom import PLANNED_ACCELERATION, PLANNED_SPEED, planned_speed_beside
from pdlang.motion.queued import QueuedMove
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.belt_shifts import BeltShifts
from pdlang.runtime.moves.handles import handle_of
from pdlang.runtime.moves.settings import frames_of
from pdlang.runtime.vm.clock import TICK_S
from pdlang.runtime.vm.task import Task

if TYPE_CHECKING:  # a run that tracks nothing starts sooner without
    from pdlang.motion.online.corrected import CorrectedMotion, Correction

_USUAL_LIMITS = 50.0, 10.0  # of an offset, in mm and degrees
_NOTED_LAG = 0.3 * MM
_JUDGED_S, _JUDGING_STEP_S = 60.0, 0.01  # of a plan without headroom
_SLOW_SHARE = 0.1  # of an axis's speed; below this a ramp is over before the arm can fall behind
_FREE_ACCELERATION = 0.75


class Tracking:
    """An arm's Tracker."""

    def __init__(self, arm: Arm, shifts: BeltShifts) -> None:
        self.motion: CorrectedMotion | None = None
        self.corrects_at_rest = False  # SENSOR_TRK
        self._arm, self._queue, self._shifts = arm, arm.queue, shifts
        self.wanted_belt = self._belt = 0  # conveyors, or 0
        self._belt_task: Task | None = None
        self._sensor_task: Task | None = None  # while there may be an offset
        self._data_place: Place | None = None  # of the SENSOR_SET_DATA that gave the latest offset
        self._sensor_has_ended = False
        self._has_failed = False
        self._was_catching_up = False
        self._speed_cap = 1.0
        self._last_tight_move: QueuedMove | None = None  # it was planned without headroom, and needs the whole arm

    # What programs ask

    def follow_belt(self, task: Task, number: int) -> None:
        """0 is none."""
        self._arm.make_way()
        self.wanted_belt, self._belt_task = number, task
        self.review()

    def correct(self, task: Task, data: "Correction", spread_s: float, check: Callable[[float, float], None]) -> None:
        if not self._has_failed:
            self._corrected_motion().correct(data, self._tool(), spread_s, check)
            self._sensor_task, self._sensor_has_ended, self._data_place = task, False, _place_in(task)

    def note_sensor_settings(self) -> None:
        if self._arm.variables["SENSOR_ENBL"]:
            self._sensor_has_ended = False
        if self.motion and not self.takes_data:
            self.motion.suspend_sensor(resets_origin=not self._arm.variables["SENSOR_TYPE"])
        self.review()

    @property
    def takes_data(self) -> bool:
        variables = self._arm.variables
        is_on = variables["SENSOR_ENBL"] and variables["SENSOR_TYPE"]
        return bool(is_on and (self.corrects_at_rest or self._queue.moves))

    # The arm's Tracker

    @property
    def is_catching_up(self) -> bool:
        return bool(self.motion and self._belt and not self.motion.state["is_joined"])

    @property
    def is_changing(self) -> bool:
        if self.wanted_belt != self._belt:
            return True
        if self.motion is None:
            return False
        is_leaving = not self._belt and not (self._sensor_task and self.motion.belt_stands)
        return is_leaving or self._sensor_has_ended or self.is_catching_up

    def carried(self, frame: ReferenceFrame) -> ReferenceFrame:
        if not (self.motion and self._belt):
            return frame
        # The offset counts from its origin, so the targets take the travel up to there.
        travel = float(self.motion.state["belt_origin"]) - self._shifts.zero_of(self._belt)
        shift = Pose(scale(self._shifts.belt(self._belt).direction, travel))
        return frame._replace(frame_in_world=shift @ frame.frame_in_world)

    def expect_move(self) -> None:
        if self._sensor_task and not self._arm.variables["SENSOR_ENBL"]:
            self._sensor_has_ended = True
        self.review()

    def before_move(self) -> None:
        if self.motion and self._is_idle:
            if self.motion.state["belt_shift"]:
                self.motion.absorb(sensor_too=False)
            shares = self.motion.speed_shares if self._belt else np.zeros(len(self._arm.robot.axes))
            self._queue.keep_headroom([planned_speed_beside(each) for each in shares.tolist()], PLANNED_ACCELERATION)

    def set_held(self, is_held: bool) -> None:
        if self.motion:
            self.motion.set_held(is_held)
            if self._speed_cap != self._arm.speed_cap:
                self._speed_cap = self._arm.speed_cap
                self.motion.limit_speed(self._speed_cap)
        self._was_catching_up = self.is_catching_up

    def release(self, task: Task) -> None:
        if task is self._belt_task and self.wanted_belt:
            self.wanted_belt = 0
            self.review()

    def forget(self) -> None:
        self.motion, self.wanted_belt, self._belt, self._sensor_task = None, 0, 0, None
        self._sensor_has_ended = self._has_failed = False

    def review(self) -> bool:
        was_changing, motion = self.is_changing, self.motion
        if motion and motion.state["cause"] and not self._has_failed:
            from pdlang.motion.online.causes import error_of

            self._fail(error_of(motion.state, self._arm.robot, self._subject))
            return True
        if self._is_idle:
            self._change_between_moves()
        self._keep_headroom()
        if self.motion:
            if self._last_tight_move is None or self._is_idle or self._last_tight_move not in self._queue.moves:
                self.motion.begin()
            if self._belt and not self._watch_belt(self.motion):
                return True
        if self._was_catching_up != self.is_catching_up:
            self._was_catching_up = self.is_catching_up
            self._arm.update_override()
            return True
        return was_changing != self.is_changing

    # Beginning and ending

    @property
    def _is_idle(self) -> bool:
        return not self._queue.moves and self._queue.rest_s <= self._queue.now_s

    def _tool(self) -> Pose:
        """That of the move in progress. With a remote tool, the flange stands in for it."""
        moves = self._queue.moves
        frames = moves[0].move.style.frames if moves else frames_of(self._arm.variables.values)[0]
        return IDENTITY if frames.remote else frames.tool

    def _corrected_motion(self) -> "CorrectedMotion":
        if self.motion is None:
            from pdlang.motion.online.corrected import CorrectedMotion

            self.motion, self._speed_cap = CorrectedMotion(self._queue, TICK_S, self._tool()), 1.0
            self._arm.update_override()
        return self.motion

    def _change_between_moves(self) -> None:
        motion = self.motion
        if motion and self._belt not in (0, self.wanted_belt):
            motion.leave_belt()
            self._belt = 0
        if motion and self._sensor_has_ended and motion.sensor_stands:
            motion.absorb(sensor_too=True)
            self._sensor_task, self._sensor_has_ended = None, False
        if motion and motion.is_at_rest and not (self._belt or self._sensor_task):
            self._queue.rest_at(motion.joints)
            self.motion, motion, self._has_failed = None, None, False
        if self.wanted_belt != self._belt and not self._has_failed and (motion is None or motion.belt_stands):
            belt, base = self._shifts.belt(self.wanted_belt), frames_of(self._arm.variables.values)[0].base_in_world
            motion = self._corrected_motion()
            motion.absorb(sensor_too=False)
            motion.join_belt(rotate(conjugate(base.rotation), belt.direction), belt.motion)
            self._belt = self.wanted_belt

    def _keep_headroom(self) -> None:
        queue = self._queue
        is_needed = bool(self.motion or self.corrects_at_rest or self._arm.variables["SENSOR_ENBL"])
        if is_needed and not queue.keeps_headroom:
            self._last_tight_move = queue.moves[-1] if queue.moves and self._plan_is_tight() else None
            queue.keep_headroom([PLANNED_SPEED] * len(queue.robot.axes), PLANNED_ACCELERATION)
        elif queue.keeps_headroom and not is_needed:
            queue.use_whole_limits()

    def _plan_is_tight(self) -> bool:
        queue = self._queue
        times = np.arange(queue.now_s, min(queue.rest_s, queue.now_s + _JUDGED_S) + _JUDGING_STEP_S, _JUDGING_STEP_S)
        _, speeds, accelerations, _ = queue.sample(times)
        speed, acceleration = (
            (abs(speeds) / queue.robot.speeds).max(),
            (abs(accelerations) / queue.robot.accelerations).max(),
        )
        return bool(speed > PLANNED_SPEED or (speed > _SLOW_SHARE and acceleration > _FREE_ACCELERATION))

    # What goes wrong

    def _watch_belt(self, motion: "CorrectedMotion") -> bool:
        """Returns whether the arm may go on."""
        arm, belt = self._arm, self._shifts.belt(self._belt).motion
        motion.update_belt(belt)
        if abs(belt.end_speed) > (top := arm.speed_cap * arm.robot.cartesian.linear_speed):
            limit = "the speed cap allows" if arm.speed_cap < 1 else "the tool's limit is"
            self._fail(RunError(f"conveyor {self._belt} runs at {abs(belt.end_speed):.3g} m/s, and {limit} {top:.3g}"))
            return False
        if motion.state["worst_lag"] > _NOTED_LAG:
            message = f"the tool fell more than {_NOTED_LAG / MM:g} mm behind conveyor {self._belt}, and caught up"
            hint = "the belt changed its speed faster than the arm can: it needs a longer ramp (`ramp_s`)"
            arm.interpreter.remarks.warn(message, hint, self._place(self._belt_task))
        return True

    @property
    def _subject(self) -> str:
        subjects = [f"conveyor {self._belt}"] if self._belt else []
        if self._sensor_task or not subjects:
            subjects.append("the sensor's offset" if self._sensor_task else "the conveyor")
        return " with ".join(subjects)

    def _place(self, task: Task | None) -> Place | None:
        if self._queue.moves:
            return handle_of(self._queue.moves[0]).place
        return _place_in(task) if self._belt or not self._sensor_task else self._data_place

    def _fail(self, error: RunError) -> None:
        """Stop following, and drop the moves. No program may trap this: its arm is not where it thinks."""
        arm, interpreter = self._arm, self._arm.interpreter
        owner = self._belt_task if self._belt else self._sensor_task
        tasks = [task for task in dict.fromkeys([*(each.task for each in arm.handles), owner]) if task]
        error.place = self._place(owner)
        if interpreter.variables["NUM_ARMS"] > 1:
            error.message = f"arm {arm.number}: {error.message}"
        assert self.motion
        self.motion.leave_belt()
        self.motion.suspend_sensor(resets_origin=True)
        self.wanted_belt, self._belt, self._sensor_task = 0, 0, None
        self._has_failed, self._sensor_has_ended = True, False
        active = [task for task in tasks if task in interpreter.tasks]
        for task in active:
            interpreter.equipment.stop_for(task, error)
        if not active:
            interpreter.state.report_fault(error)
        arm.cancel_all()


def _place_in(task: Task | None) -> Place | None:
    return next((call.place for call in task.call_stack()), None) if task else None


def describe_sensor(arm: Arm, shifts: BeltShifts) -> None:
    def note_change() -> None:
        if arm.tracker or arm.variables["SENSOR_ENBL"]:
            tracking_of(arm, shifts).note_sensor_settings()

    arm.variables.values |= {"SENSOR_CNVRSN": [1.0] * 6, "SENSOR_GAIN": [100] * 6, "SENSOR_OFST_LIM": [*_USUAL_LIMITS]}
    arm.variables.on_change |= {"SENSOR_ENBL": note_change, "SENSOR_TYPE": note_change}


def tracking_of(arm: Arm, shifts: BeltShifts) -> Tracking:
    if not isinstance(arm.tracker, Tracking):
        arm.tracker = Tracking(arm, shifts)
    return arm.tracker
