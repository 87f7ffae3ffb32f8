"""Whether a Cartesian path ends in the configuration of its target, and other ways to get there if it does not."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pdlang.geometry.pose import Pose
from pdlang.geometry.tolerances import SINGULAR
from pdlang.motion.move import Move, MoveError, Orientation
from pdlang.motion.shapes import Shape, Shapes
from pdlang.robots.configuration import Configuration
from pdlang.robots.kinematics import Joints, ReachError
from pdlang.robots.robot import Robot


class Way(NamedTuple):
    """What a line or an arc leaves open."""

    seed: Joints  # on the branch that the kinematics is to follow
    spins: int = 0  # whole turns about the tool's Z, on top of the shortest


def other_ways(robot: Robot, start: Joints, move: Move, shape: Shape, wanted: Configuration | None) -> Iterator[Way]:
    style, spin = move.style, shape.turning.spin
    if move.turn is None and abs(spin) > math.pi - SINGULAR:
        yield Way(start, -round(spin / math.pi))  # half a turn is as short either way
    if wanted is None:
        return
    try:
        if "E" in robot.kinematics.singular_flags(start[: robot.arm_axes]):  # a stretched elbow can bend either way
            soon = style.frames.flange_at(_pose_on(shape, 0.01))
            yield Way(robot.reach(soon, wanted, start, count_turns=False))
        if style.cartesian_turns and style.orientation is not Orientation.WRIST_JOINTS:
            goal = robot.reach(style.frames.flange_at(_pose_on(shape, 1.0)), wanted, start, count_turns=True)
            travel = goal[robot.arm_axes - 1] - start[robot.arm_axes - 1]
            # The tool's Z may point either way along the last axis, and the other axes take a part of the spin.
            misfits = {spins: abs(abs(spin + spins * math.tau) - abs(travel)) for spins in range(-16, 17) if spins}
            yield from (Way(start, spins) for spins in sorted(misfits, key=misfits.__getitem__)[:4])
    except ReachError:
        return


def beside_a_straight_wrist(robot: Robot, joints: Joints) -> Iterator[Joints]:
    """The joints with the wrist bent either way, by too little to see. Nothing if it is not straight."""
    if "W" in robot.kinematics.singular_flags(joints[: robot.arm_axes]):
        axis = robot.arm_axes - 2
        for bend in (SINGULAR / 10, -SINGULAR / 10):
            yield *joints[:axis], joints[axis] + bend, *joints[axis + 1 :]


def _pose_on(shape: Shape, share: float) -> Pose:
    pose = Shapes([shape]).poses(np.zeros(1, int), np.array([share]))
    x, y, z, w, *vector = np.ravel([*pose.position, *pose.rotation]).tolist()
    return Pose((x, y, z), (w, vector[0], vector[1], vector[2]))


def wrong_flags(robot: Robot, wanted: Configuration, joints: Joints, free: str = "") -> MoveError | None:
    """`free` holds the flags that may differ."""
    arm = joints[: robot.arm_axes]
    differing = set(robot.kinematics.flags(arm)) ^ set(wanted.flags)
    if differing and differing - set(robot.kinematics.singular_flags(arm) + free):
        return MoveError(
            f"the target has the configuration '{wanted}', but this path ends in '{robot.configuration(joints)}'",
            "change configuration with a JOINT move, or set $CNFG_CARE := FALSE",
        )
    return None


def wrong_turn(robot: Robot, wanted: Configuration, joints: Joints) -> MoveError | None:
    for axis, turn in zip(robot.kinematics.turn_axes, wanted.turns, strict=False):
        if abs(joints[axis] - math.tau * turn) > math.pi + SINGULAR:
            return MoveError(
                f"this path ends in another turn of axis {axis + 1} than its target, '{wanted}'",
                "unwind the axis with a JOINT move, or set $TURN_CARE := FALSE",
            )
    return None
