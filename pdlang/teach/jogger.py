"""Move an arm by a step, and stop short of what it cannot do."""

import math
import re
from collections.abc import Generator

import numpy as np

from pdlang.errors import Diagnostic, PdlError, RunError, did_you_mean
from pdlang.geometry.algebra import Array
from pdlang.geometry.pose import DEGREE
from pdlang.host.installation import Installation
from pdlang.language.constants import CONSTANTS
from pdlang.motion.move import Move, Trajectory
from pdlang.motion.path.attempts import attempt
from pdlang.motion.path.path import poses_on
from pdlang.motion.path.planning import segments_from
from pdlang.robots.robot import Range, RangeError
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.destinations import make_move
from pdlang.runtime.vm.requests import Frame, Wait
from pdlang.teach.jobs import Job, Jobs
from pdlang.teach.manual import Manual

_CARTESIAN = ("x", "y", "z", "rx", "ry", "rz")
_FRAMES = {"base": CONSTANTS["BASE"], "tool": CONSTANTS["TOOL"], "user": CONSTANTS["UFRAME"]}
_MARGIN = 0.1  # degrees or mm before a limit, so that a point taught there is still in range once rounded
_SHORT_OF_CONTACT = 0.5  # degrees or mm
_RESOLUTION = 0.05  # degrees or mm
_CREEP = 0.5  # degrees or mm that the kinematics' tolerances allow in a direction that the arm lacks
_SAMPLES = 200  # along a jog
_LEAP = 30 * DEGREE  # between two of them
_SHORT_WAIT_S = 0.01
# How far an axis may turn in a Cartesian jog, in degrees. Away from singularities an axis turns about as far as the
# tool,
# or less than a degree for each mm; and no straight line needs much more than a third of a turn.
_SWING_PER_DEGREE, _SWING_PER_MM, _LONGEST_SWING, _SWING_MARGIN = 2.0, 1.0, 130.0, 20.0
_LONGEST = 100_000.0


class Jogger:
    """Amounts are in degrees and millimetres."""

    frames = tuple(_FRAMES)

    def __init__(self, jobs: Jobs, manual: Manual, installation: Installation) -> None:
        self._jobs, self._manual, self._installation = jobs, manual, installation

    @property
    def joint_axes(self) -> list[str]:
        return [f"j{number}" for number in range(1, len(self._jobs.arm.robot.axes) + 1)]

    @property
    def cartesian_axes(self) -> list[str]:
        return list(_CARTESIAN)

    def unit_of(self, axis: str) -> str:
        joints = dict(zip(self.joint_axes, self._jobs.arm.robot.axes, strict=True))
        return "mm" if (joints[axis].slides if axis in joints else len(axis) == 1) else "degrees"

    def jog(self, axis: str, amount: float, frame: str = "base", is_open_ended: bool = False) -> Job:
        """Along or about an axis of a frame, or of the arm. It fails only if the arm cannot move that way at all.

        If it `is_open_ended`, the operator has named no amount, so no message does.
        """
        axes = [*self.joint_axes, *_CARTESIAN]
        if axis not in axes:
            raise PdlError(f"there is no axis {axis}", hint=f"this arm has {', '.join(axes)}")
        if frame not in _FRAMES:
            raise PdlError(f"there is no frame {frame}", hint=did_you_mean(frame, _FRAMES) or "use base, tool or user")
        if not abs(amount) <= _LONGEST:
            raise PdlError(f"a jog is limited to {_LONGEST:,.0f} {self.unit_of(axis)}")
        return self._jobs.start(self._jogging(self._jobs.arm, axis, amount, frame, is_open_ended))

    def _jogging(self, arm: Arm, axis: str, amount: float, frame: str, is_open_ended: bool) -> Frame:
        yield from self._manual.taking_over()
        if not amount:
            return
        done = self._easy_room(arm, axis, amount, frame) if is_open_ended and axis in _CARTESIAN else 0.0
        if done:
            yield from self._manual.moving(arm, self._move(arm, axis, done, frame))
        if axis in _CARTESIAN:
            possible, obstacle = yield from self._cartesian_room(arm, axis, amount - done, frame)
        else:
            possible, obstacle = _joint_room(arm, self.joint_axes.index(axis), amount)
        if abs(possible) >= _RESOLUTION and (contact := self._room_before_contact(arm, axis, possible, frame)):
            possible, obstacle = contact
        if obstacle and abs(done + possible) < _RESOLUTION:
            hint = "jog the other way, or jog a single axis, as in :jog j2 5" if axis in _CARTESIAN else ""
            raise PdlError(f"cannot jog {axis} that way: {obstacle}", hint=hint)
        yield from self._manual.moving(arm, self._move(arm, axis, possible, frame))
        if obstacle:
            of_amount = "" if is_open_ended else f" of {amount:g}"
            message = f"stopped after {done + possible:.1f}{of_amount} {self.unit_of(axis)}: {obstacle}"
            arm.interpreter.signals.diagnostics.emit(Diagnostic("warning", message))

    def _move(self, arm: Arm, axis: str, amount: float, frame: str) -> Move:
        settings = self._manual.slowly(arm, by_axes=axis not in _CARTESIAN)
        if axis not in _CARTESIAN:
            steps = [amount * (axis == other) for other in self.joint_axes]
            return make_move(arm, settings, Trajectory.JOINT, "BY", [steps])
        direction = [float(axis[-1] == letter) for letter in "xyz"]
        if axis.startswith("r"):
            return make_move(arm, settings, Trajectory.LINEAR, "ABOUT BY IN", [direction, amount, _FRAMES[frame]])
        return make_move(
            arm, settings, Trajectory.LINEAR, "RELATIVE IN", [[amount * d for d in direction], _FRAMES[frame]]
        )

    def _easy_room(self, arm: Arm, axis: str, amount: float, frame: str) -> float:
        """Most of how far the tool can go, or 0. Finding the very end takes too long for a button that is held."""
        joints = _joints_along(arm, self._move(arm, axis, amount, frame))
        low, high = (np.array([getattr(each, end) for each in arm.robot.axes]) for end in ("low", "high"))
        is_easy = ((low <= joints) & (joints <= high))[1:] & (np.abs(np.diff(joints, axis=0)) <= _LEAP)
        room = amount * max(int(is_easy.all(axis=1).cumprod().sum()) - 1, 0) / _SAMPLES
        for tried in (room, room / 2, room / 4) if room else ():
            if not _obstacle(arm, self._move(arm, axis, tried, frame), abs(tried), axis.startswith("r")):
                return (self._room_before_contact(arm, axis, tried, frame) or (tried,))[0]
        return 0.0

    def _room_before_contact(self, arm: Arm, axis: str, amount: float, frame: str) -> tuple[float, str] | None:
        """How far the jog can go, and what it would hit. None if it hits nothing."""
        scene = self._installation.scene
        if scene is None or not (found := scene.try_move(arm, self._move(arm, axis, amount, frame))):
            return None
        collision, way = found
        progress = _progress(arm, way.joints[arm.number - 1], axis)
        room = max(abs(amount) * float(np.interp(collision.t_s, way.times, progress)) - _SHORT_OF_CONTACT, 0.0)
        return math.copysign(room, amount), f"{collision.bodies[0]} would hit {collision.bodies[1]}"

    def _cartesian_room(
        self, arm: Arm, axis: str, amount: float, frame: str
    ) -> Generator[Wait, None, tuple[float, str]]:
        """How far the tool can go, and what stops it. Found by bisection on the planner."""

        def obstacle_to(distance: float) -> str:
            return _obstacle(arm, self._move(arm, axis, distance, frame), abs(distance), axis.startswith("r"))

        if obstacle := obstacle_to(math.copysign(min(abs(amount), _MARGIN), amount)):
            return 0.0, obstacle
        if not (obstacle := obstacle_to(amount)):
            return amount, ""
        good, bad = 0.0, amount
        while abs(bad - good) > _RESOLUTION:
            yield _short_wait(arm)
            middle = (good + bad) / 2
            if nearer := obstacle_to(middle):
                bad, obstacle = middle, nearer
            else:
                good = middle
        shorter = math.copysign(max(abs(good) - _MARGIN, 0.0), amount)
        return 0.0 if abs(shorter) < _CREEP or obstacle_to(shorter) else shorter, obstacle


def _progress(arm: Arm, joints: Array, axis: str) -> Array:
    """For each row of a jog, the share of it that is done. It goes evenly in its axis, or in the flange's pose."""
    values = arm.robot.flange(list(joints.T)).to_matrix().reshape(len(joints), -1) if axis in _CARTESIAN else joints
    lengths = np.linalg.norm(np.diff(values, axis=0, prepend=values[:1]), axis=1).cumsum()
    return np.asarray(lengths / (lengths[-1] or 1.0))


def _short_wait(arm: Arm) -> Wait:
    """A short wait between two trials, so that the controller goes on and Ctrl-C can act."""
    due_s = arm.interpreter.clock.now_s + _SHORT_WAIT_S
    return Wait("the planner", lambda: due_s)


def _obstacle(arm: Arm, move: Move, distance: float, turns: bool) -> str:
    robot, start = arm.robot, arm.queue.end_joints
    try:
        if (leaping := _leaping_axis(arm, move)) is not None:
            return f"axis {leaping + 1} would swing round, near a singularity"
        end = segments_from(robot, start, [move])[0].end
    except RangeError as error:
        return _end_of(error.limit, error.value > error.limit.high)
    except RunError as error:
        return re.split("[:,] ", error.message)[0]  # its figures are those of a trial
    flipped = set(robot.configuration(start).flags) ^ set(robot.configuration(end).flags)
    if flipped - set(robot.kinematics.singular_flags(start[: robot.arm_axes])):
        return "the arm would pass through a singularity"
    # Beside a singularity a small step of the tool swings an axis far round, which nobody who jogs expects.
    swings = [0.0 if axis.slides else abs(b - a) / DEGREE for axis, a, b in zip(robot.axes, start, end, strict=True)]
    expected = _SWING_PER_DEGREE * distance if turns else min(_SWING_PER_MM * distance, _LONGEST_SWING)
    if max(swings) > expected + _SWING_MARGIN:
        return f"axis {swings.index(max(swings)) + 1} would swing round, near a singularity"
    return ""


def _leaping_axis(arm: Arm, move: Move) -> int | None:
    """An axis that would jump, or swing round while the tool stands almost still."""
    leaps = np.argwhere(np.abs(np.diff(_joints_along(arm, move), axis=0)) > _LEAP)
    return int(leaps[0, 1]) if len(leaps) else None


def _joints_along(arm: Arm, move: Move) -> Array:
    """A row for the start of a Cartesian move, and one for each sample. NaN where it is out of reach."""
    robot, start, frames = arm.robot, arm.queue.end_joints, move.style.frames
    poses = poses_on(attempt(robot, start, move).records, np.linspace(0, 1, _SAMPLES + 1)[1:])
    return np.vstack([start, robot.follow(frames.at(start).flange_at(poses), start).T])


def _joint_room(arm: Arm, index: int, amount: float) -> tuple[float, str]:
    """Only the limits ahead count, so an axis can always come back from one."""
    robot, room, obstacle = arm.robot, abs(amount), ""
    for limit in robot.ranges:
        weights = (*limit.weights, *[0.0] * len(robot.axes))
        if rate := weights[index] * math.copysign(robot.axes[index].unit, amount):
            end = limit.high if rate > 0 else limit.low
            now = sum(map(math.prod, zip(weights, arm.queue.end_joints, strict=False)))
            left = max((end - now) / rate - _MARGIN, 0.0)
            if left < room:
                room, obstacle = left, _end_of(limit, rate > 0)
    return math.copysign(room, amount), obstacle


def _end_of(limit: Range, is_upper: bool) -> str:
    return f"{limit.name} ends at {(limit.high if is_upper else limit.low) / limit.unit:g}"
