"""Cooperative motion: a positioner, or another arm, carries the user frame."""

from pdlang.errors import RunError
from pdlang.geometry.frames import MOST_CARRIER_LINKS, CarrierLink
from pdlang.robots.robot import Robot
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
    links = _links_up_to(arm.robot, axis) if is_on else ()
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


def _links_up_to(robot: Robot, axis: int) -> tuple[CarrierLink, ...]:
    """From the world to the plate that this axis moves."""
    if not robot.arm_axes < axis <= len(robot.axes):
        others = range(robot.arm_axes + 1, len(robot.axes) + 1)
        hint = (
            f"the auxiliary axes are {', '.join(map(str, others))}" if others else "add [[auxiliary]] to the cell file"
        )
        raise RunError(f"axis {axis} is no auxiliary axis", hint)
    links: list[CarrierLink] = []
    index = axis - 1
    while True:
        own = robot.axes[index]
        if own.joint is None:
            hint = "add at = [x, y, z] to its [[auxiliary]] table" if own.rail is None else "it carries the arm"
            raise RunError(f"axis {index + 1} is no positioner: the cell does not say where it is", hint)
        links.insert(0, CarrierLink(own.joint.origin, index, own.slides))
        if not own.on:
            return tuple(links)
        if not own.on.startswith("aux") or len(links) == MOST_CARRIER_LINKS:
            raise RunError(f"a positioner stands in the world and has {MOST_CARRIER_LINKS} axes at most")
        index = robot.arm_axes + int(own.on.removeprefix("aux")) - 1
