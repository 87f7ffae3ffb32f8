"""Where an arm is and can be, its hands, and stopping it."""

from functools import partial
from typing import Any

from pdlang.errors import RunError
from pdlang.language.unsimulated import Effect
from pdlang.motion.move import Trajectory
from pdlang.motion.path.targets import joint_target
from pdlang.robots.kinematics import Joints, ReachError
from pdlang.runtime.builtins import builtin, machine_builtin
from pdlang.runtime.machine import Machine
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.destinations import make_move
from pdlang.runtime.moves.programmed import move_settings, values_in_force
from pdlang.runtime.unsimulated import IN_FORCE
from pdlang.runtime.vm.task import Task
from pdlang.runtime.vm.values import KEEP, JointPos, Position, Reference, XtndPos

ALL = -1


def joint_position(arm: Arm, joints: Joints) -> JointPos:
    return JointPos(round(value, 10) + 0.0 for value in arm.robot.to_display(joints))


def extended_position(arm: Arm, joints: Joints, values: dict[str, Any] | None = None) -> XtndPos:
    return XtndPos([arm.position_at(joints, values), list(joint_position(arm, joints)[arm.robot.arm_axes :])])


@machine_builtin("ARM_POS")
def arm_position(machine: Machine, task: Task, number: int | None = None) -> Position:
    arm = machine.arm_of(task, number)
    return arm.position_at(arm.joints)


@machine_builtin("ARM_JNTP")
def arm_joints(machine: Machine, task: Task, number: int | None = None) -> JointPos:
    arm = machine.arm_of(task, number)
    return joint_position(arm, arm.joints)


@machine_builtin("ARM_XTND")
def arm_extended(machine: Machine, task: Task, number: int | None = None) -> XtndPos:
    arm = machine.arm_of(task, number)
    return extended_position(arm, arm.joints)


@builtin("ARM_NUM")
def arm_number(task: Task, joints: Reference) -> int:
    return int(joints.peek().arm or task.arm_number)


@machine_builtin("IS_FLY")
def is_flying(machine: Machine, task: Task) -> bool:
    queued_moves = machine.arm_of(task).queue.moves
    if queued_moves:
        task.interpreter.clock.note_change()
    return bool(queued_moves and queued_moves[0].move.fly)


def _in_frames(task: Task, arm: Arm, frames: tuple[Position, ...]) -> dict[str, Any]:
    return values_in_force(task, arm) | dict(zip(("BASE", "TOOL", "UFRAME"), frames, strict=False))


def _solve(machine: Machine, task: Task, arm: Arm, target: Any, frames: tuple[Position, ...]) -> Joints:
    """Where a joint move to the target would end."""
    # Nothing moves, so the load does not matter, nor does any unsimulated setting but those of the axes' ranges.
    machine.unsimulated.refuse(each for each in arm.variables[IN_FORCE] if each.name.startswith("STRK_END"))
    unloaded = _in_frames(task, arm, frames) | {"TOOL_MASS": 0.0}
    move = make_move(arm, move_settings(arm, unloaded)._replace(unsupported=()), Trajectory.JOINT, "TO", [target])
    return joint_target(arm.robot, arm.queue.end_joints, move)


@machine_builtin("JNTP_TO_POS")
def forward_kinematics(machine: Machine, task: Task, given: JointPos, into: Reference, *frames: Position) -> None:
    arm = machine.arm_of(task, given.arm or None)
    now = arm.robot.to_display(arm.joints)
    joints = arm.robot.from_display([now[i] if v is KEEP and i < len(now) else v for i, v in enumerate(given)])
    extended = extended_position(arm, joints, _in_frames(task, arm, frames))
    into.set(extended if into.type.kind == "XTNDPOS" else extended[0])


@machine_builtin("POS_TO_JNTP")
def inverse_kinematics(machine: Machine, task: Task, target: Any, into: Reference, *frames: Position) -> None:
    arm = machine.arm_of(task, into.peek().arm or None)
    into.set(joint_position(arm, _solve(machine, task, arm, target, frames)))


@machine_builtin("POS_IN_RANGE")
def in_range(machine: Machine, task: Task, target: Any, reachable: Reference, *frames: Position) -> None:
    try:
        _solve(machine, task, machine.arm_of(task, getattr(target, "arm", 0) or None), target, frames)
    except ReachError:
        reachable.set(False)
    else:
        reachable.set(True)


def _set_hand(state: str, machine: Machine, task: Task, hand: int, number: int | None = None) -> None:
    arm = machine.arm_of(task, number)
    machine.unsimulated.refuse(each for each in arm.variables[IN_FORCE] if each.effect is Effect.HAND)
    arm.set_hand(hand, state)


for _verb, _state in (("OPEN", "open"), ("CLOSE", "closed"), ("RELAX", "relaxed")):
    machine_builtin(f"{_verb} HAND")(partial(_set_hand, _state))


def _arms(machine: Machine, task: Task, number: int | None) -> list[Arm]:
    return machine.arms if number == ALL else [machine.arm_of(task, number)]


@machine_builtin("LOCK")
def lock(machine: Machine, task: Task, number: int | None = None) -> None:
    for arm in _arms(machine, task, number):
        arm.lock()


@machine_builtin("UNLOCK")
def unlock(machine: Machine, task: Task, number: int | None = None) -> None:
    for arm in _arms(machine, task, number):
        arm.unlock()


@machine_builtin("RESUME")
def resume(machine: Machine, task: Task, number: int | None = None) -> None:
    for arm in _arms(machine, task, number):
        arm.resume()


@machine_builtin("CANCEL CURRENT", "CANCEL ALL SEGMENT")
def cancel_current(machine: Machine, task: Task, number: int | None = None) -> None:
    for arm in _arms(machine, task, number):
        arm.cancel_current()


@machine_builtin("CANCEL CURRENT SEGMENT")
def cancel_segment(machine: Machine, task: Task, number: int | None = None) -> None:
    for arm in _arms(machine, task, number):
        arm.cancel_current(whole_statement=False)


@machine_builtin("CANCEL ALL")
def cancel_all(machine: Machine, task: Task, number: int | None = None) -> None:
    for arm in _arms(machine, task, number):
        arm.cancel_all()


def check_free(task: Task, arm: Arm) -> None:
    if arm.owner not in (None, task):
        assert arm.owner
        raise RunError(f"arm {arm.number} is attached to {arm.owner.name}", "that program must DETACH it first")


@machine_builtin("ATTACH")
def attach(machine: Machine, task: Task, number: int | None = None) -> None:
    for arm in _arms(machine, task, number):
        check_free(task, arm)
        arm.owner = task


@machine_builtin("DETACH")
def detach(machine: Machine, task: Task, number: int | None = None) -> None:
    for arm in _arms(machine, task, number):
        arm.release(task, keep_moves=True)
