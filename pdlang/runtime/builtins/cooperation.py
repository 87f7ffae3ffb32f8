"""Cooperative motion: a positioner, or another arm, carries the user frame."""

from pdlang.errors import RunError
from pdlang.geometry.frames import CarrierLink
from pdlang.robots.positioners import positioner_links
from pdlang.runtime.builtins import machine_builtin
from pdlang.runtime.machine import Machine
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.arrival import wait_for_move
from pdlang.runtime.moves.settings import CARRIER
from pdlang.runtime.vm.requests import Wait
from pdlang.runtime.vm.task import Task


@machine_builtin("AUX_COOP")
def cooperate_with_positioner(
    machine: Machine, task: Task, is_on: bool, axis: int = 0, number: int | None = None
) -> None:
    arm = machine.arm_of(task, number)
    links = positioner_links(arm.robot, axis) if is_on else ()
    if is_on or not arm.carried_by:
        _set_carrier(arm, links, None)


@machine_builtin("ARM_COOP")
def cooperate_with_arm(
    machine: Machine, task: Task, is_on: bool, carrying: int | None = None, working: int | None = None
) -> Wait | None:
    if len(machine.arms) < 2:
        raise RunError("ARM_COOP needs a second arm", "add [arm2] to the cell file")
    if working is None and carrying is not None:
        working = 3 - carrying if carrying == task.arm_number else None
    arm = machine.arm_of(task, working)
    if not is_on and working is None and arm.follower:  # a bare OFF ends it, whichever part the program's arm has
        arm = arm.follower
    other = machine.arm(3 - arm.number if carrying is None else carrying)
    if other is arm:
        raise RunError(
            "an arm cannot carry its own user frame", "name the carrying arm first, and then the working one"
        )
    if is_on and other.carried_by is arm:
        raise RunError(f"arm {arm.number} already carries the frame of arm {other.number}", "switch that off first")
    if is_on or arm.carried_by:
        other.make_way()
        _set_carrier(arm, (), other if is_on else None)
    if is_on and other.queue.moves:  # the working arm cannot follow moves that were planned without it
        return wait_for_move(other, other.handles[-1], until_start=False)
    return None


def _set_carrier(arm: Arm, links: tuple[CarrierLink, ...], other: Arm | None) -> None:
    """Moves that have been issued keep the frames that they had."""
    arm.make_way()
    if arm.carried_by:
        arm.carried_by.follower = None
    arm.variables.values[CARRIER], arm.carried_by = links, other
    if other:
        other.follower = arm
