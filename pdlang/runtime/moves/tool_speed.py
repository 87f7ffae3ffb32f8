"""The speed of an arm's tool, from its set-points."""

from collections.abc import Sequence

import numpy as np

from pdlang.geometry.algebra import Number
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.settings import frames_of

_STEP_S = 1e-5  # of a central difference along the axes' velocities


def tool_speed(arm: Arm, joints: Sequence[Number], velocities: Sequence[Number]) -> Number:
    """In m/s, for one value of each axis or an array of them. The frames are those of the move in progress."""
    moves = arm.queue.moves
    frames = moves[0].move.style.frames if moves else frames_of(arm.variables.values)[0]
    postures = ([q + step_s * v for q, v in zip(joints, velocities, strict=True)] for step_s in (-_STEP_S, _STEP_S))
    before, after = (frames.at(each).pose_at(arm.robot.flange(each)).position for each in postures)
    return sum((a - b) ** 2 for a, b in zip(after, before, strict=True)) ** 0.5 / (2 * _STEP_S)


def state_now(arm: Arm) -> tuple[list[float], list[float]]:
    """The set-points of the axes, and their velocities."""
    samples = arm.motion.sample(np.array([arm.queue.now_s]))
    return samples.positions[0].tolist(), samples.velocities[0].tolist()


def tool_speed_now(arm: Arm) -> float:
    if arm.motion.rest_s <= arm.queue.now_s:
        return 0.0
    arm.interpreter.clock.note_change()
    return round(float(tool_speed(arm, *state_now(arm))), 9)
