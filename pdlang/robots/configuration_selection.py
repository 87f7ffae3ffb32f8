"""Whether joints have the configuration that a target asks for, and how a path could still get into it."""

import math
from collections.abc import Iterator

import numpy as np

from pdlang.errors import RunError
from pdlang.geometry.algebra import Array
from pdlang.geometry.pose import Pose
from pdlang.geometry.tolerances import SINGULAR
from pdlang.robots.configuration import Configuration
from pdlang.robots.ik.inverse import counts_the_elbow
from pdlang.robots.kinematics import Joints
from pdlang.robots.robot import Robot

_MOST_SPINS = 16  # more than the last axis of any arm can turn
_SPINS_TO_TRY = 4
_NUDGE = 0.1  # radians


class ConfigurationError(RunError):
    """A path ends on another branch, or in another turn, than its target."""


def singular_flags(robot: Robot, joints: Joints) -> str:
    return robot.kinematics.singular_flags(joints[: robot.arm_axes])


def wrong_flags(robot: Robot, wanted: Configuration, joints: Joints, free: str = "") -> ConfigurationError | None:
    """`free` holds the flags that may differ."""
    differing = set(robot.kinematics.flags(joints[: robot.arm_axes])) ^ set(wanted.flags)
    if differing and differing - set(singular_flags(robot, joints) + free):
        return ConfigurationError(
            f"the target has the configuration '{wanted}', but this path ends in '{robot.configuration(joints)}'",
            "change configuration with a JOINT move, or set $CNFG_CARE := FALSE",
        )
    return None


def wrong_turn(robot: Robot, wanted: Configuration, joints: Joints) -> ConfigurationError | None:
    for counter, (axis, turn) in enumerate(zip(robot.kinematics.turn_axes, wanted.turns, strict=False)):
        is_wrong = abs(joints[axis] - math.tau * turn) > math.pi + SINGULAR
        if is_wrong and not counts_the_elbow(counter, turn, np.array(joints)):
            return ConfigurationError(
                f"this path ends in another turn of axis {axis + 1} than its target, '{wanted}'",
                "unwind the axis with a JOINT move, or set $TURN_CARE := FALSE",
            )
    return None


def spins_into_turn(robot: Robot, start: Joints, flange: Pose, wanted: Configuration, spin: float) -> list[int]:
    """Whole spins about the tool's Z that, added to `spin`, may bring the last axis into the target's turn.

    The likeliest comes first. The tool's Z may point either way along that axis, and other axes share in the spin.
    """
    last = robot.arm_axes - 1
    travel = robot.reach(flange, wanted, start, count_turns=True)[last] - start[last]
    candidates = [spins for spins in range(-_MOST_SPINS, _MOST_SPINS + 1) if spins]
    return sorted(candidates, key=lambda spins: abs(abs(spin + spins * math.tau) - abs(travel)))[:_SPINS_TO_TRY]


def beside_the_singularity(robot: Robot, joints: Joints) -> Iterator[Joints]:
    """The joints with the wrist bent or the arm leaning either way, by too little to see.

    Nothing unless the wrist is straight, or its centre is on the line of axis 1.
    """
    singular = singular_flags(robot, joints)
    for axis in (axis for flag, axis in (("W", robot.arm_axes - 2), ("S", 1)) if flag in singular):
        for bend in (SINGULAR / 10, -SINGULAR / 10):
            yield *joints[:axis], joints[axis] + bend, *joints[axis + 1 :]


def nudges(robot: Robot) -> list[Array]:
    """Changes to a singular seed that lead a solver onto the branches which meet there. The first is no change."""
    free = [axis for axis in range(robot.arm_axes) if axis not in robot.carried_axes]
    steps = _NUDGE * np.eye(len(robot.axes))[free]
    return [0 * steps[0], *steps, *-steps]
