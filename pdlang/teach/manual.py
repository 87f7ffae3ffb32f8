"""Take the arms from the held programs, and bring them back to where those left off."""

import math
from typing import NamedTuple

from pdlang.errors import Diagnostic, PdlError, Place, Source
from pdlang.geometry.tolerances import STANDSTILL
from pdlang.language.constants import CONSTANTS
from pdlang.motion.move import Move, Trajectory
from pdlang.robots.kinematics import Joints
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.handles import MoveHandle
from pdlang.runtime.moves.programmed import move_settings, values_in_force
from pdlang.runtime.moves.settings import MoveSettings
from pdlang.runtime.vm.requests import Frame, MotionWait, Wait
from pdlang.runtime.vm.task import Task
from pdlang.teach.jobs import Jobs

_TOOL_SPEED = 0.25  # m/s, the reduced speed of ISO 10218 for teaching
_AXIS_PERCENT = 25
_PLACE = Place(Source("<pendant>"))


class _Loan(NamedTuple):
    arm: Arm
    joints: Joints
    has_moves: bool


class Manual:
    """While the operator moves the arms, they are on loan from the programs."""

    def __init__(self, jobs: Jobs) -> None:
        self._task, self._machine = jobs.task, jobs.machine
        self._loans: list[_Loan] = []
        self._paused: list[Task] = []  # while the operator has the arms, so that START cannot resume them off path

    @property
    def programs(self) -> list[Task]:
        """The active ones that may move an arm."""
        return [task for task in self._machine.interpreter.tasks if task.is_holdable]

    @property
    def is_at_rest(self) -> bool:
        return all(arm.motion.rest_s <= self._machine.clock.now_s for arm in self._machine.arms)

    @property
    def is_off_path(self) -> bool:
        return any(math.dist(loan.joints, loan.arm.motion.joints) >= STANDSTILL for loan in self._loans)

    @property
    def has_held_moves(self) -> bool:
        """Whether a program has issued moves that it will go on with."""
        queues = (arm.queue for arm in self._machine.arms)
        has_way_to_go = any(math.dist(queue.joints, queue.end_joints) >= STANDSTILL for queue in queues)
        return has_way_to_go or any(loan.has_moves for loan in self._loans)

    def coming_to_rest(self) -> Frame:
        yield Wait("the arm to stop", lambda: max(arm.motion.rest_s for arm in self._machine.arms))

    def check_held(self) -> None:
        if running := next((task for task in self.programs if not task.is_suspended), None):
            raise PdlError(f"{running.name} is running", hint="hold it first, with :hold or Ctrl-C")

    def taking_over(self) -> Frame:
        """Set the programs' moves aside, so that the operator can move the arms."""
        self.check_held()
        if self._loans:
            return
        if not self.programs:
            self._machine.alarms.start()
            return
        yield from self.coming_to_rest()
        self.check_held()
        self._machine.alarms.hold()
        self._paused = [task for task in self.programs if not task.is_paused]
        for task in self._paused:
            self._machine.state.pause(task)
        self._loans = [_Loan(arm, arm.motion.joints, bool(arm.queue.moves)) for arm in self._machine.arms]
        for arm in self._machine.arms:
            arm.set_moves_aside()

    def returning(self) -> Frame:
        """Bring each arm in turn back to where its program left off, by a joint move at jog speed."""
        yield from self.coming_to_rest()
        if self.is_off_path:
            self._machine.signals.diagnostics.emit(
                Diagnostic("note", "the arm goes back to where the program left off")
            )
        for arm, joints, *_ in self._loans:
            yield from self.moving(arm, Move(Trajectory.JOINT, self.slowly(arm, True).style, joints=joints))
        self.settle()
        if self._loans:
            raise PdlError("the arm was stopped on its way back to the path, so the program stays held")

    def settle(self) -> None:
        """End the loan if the arms are back, or if no program is left that they could go back to."""
        if not self._loans or not self.is_at_rest or any(loan.arm.queue.moves for loan in self._loans):
            return
        if self.is_off_path and self.programs:
            return
        loans, self._loans = self._loans, []
        for task in self._paused:
            self._machine.state.unpause(task)
        for arm, *_ in loans:
            joints = arm.motion.joints
            arm.restore_moves()
            if not self.programs or any(handle.task not in self.programs for handle in arm.handles):
                arm.restart_at(joints)

    def slowly(self, arm: Arm, by_axes: bool) -> MoveSettings:
        """The settings for a move at jog speed."""
        settings = move_settings(arm, values_in_force(self._task, arm) | self.speeds(arm, by_axes))
        return settings._replace(unsupported=(), speeds=())  # a program's process settings are not the operator's

    @staticmethod
    def speeds(arm: Arm, by_axes: bool) -> dict[str, object]:
        """The $variables that make a move as slow and as plain as a jog."""
        limits = arm.robot.cartesian
        return {
            "SEG_OVR": _AXIS_PERCENT if by_axes else 100,
            "SPD_OPT": CONSTANTS["SPD_LIN"],
            "LIN_SPD": min(_TOOL_SPEED, limits.linear_speed),
            "ROT_SPD": limits.angular_speed * _AXIS_PERCENT / 100,
            "ORNT_TYPE": CONSTANTS["RS_WORLD"],
            "WEAVE_NUM": 0,
        }

    def moving(self, arm: Arm, move: Move) -> Frame:
        if arm.awaits_resume:
            raise PdlError("the arm is locked", hint="type UNLOCK, and then RESUME")
        move.tag = MoveHandle(self._task, _PLACE)
        [handle] = arm.submit([move])
        yield MotionWait(lambda: arm.queue.end_time(handle.queued))
