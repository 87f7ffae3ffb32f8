"""The speed of an arm's tool, from its set-points."""

from collections.abc import Sequence

import numpy as np

from pdlang.geometry.algebra import Array, Number
from pdlang.motion.timing.profile import Samples
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.settings import frames_of

_STEP_S = 1e-5  # of a central difference along the axes' velocities


def tool_speed(arm: Arm, times: Array) -> Number:
    """In m/s over the part, wherever that rides. The frames are those of the move in progress.

    It is a plain number for a single time.
    """
    moves, other = arm.queue.moves, arm.carried_by
    frames = moves[0].move.style.frames if moves else frames_of(arm.values_now)[0]
    is_on_a_belt = arm.tracker and arm.tracker.motion and arm.tracker.motion.follows_belt
    postures = _postures((arm.queue if is_on_a_belt else arm.motion).sample(times))
    carriers = [frames.carrier] * 2
    if other and frames.is_on_an_arm:
        carriers = [other.as_carrier(joints) for joints in _postures(other.motion.sample(times))]
    before, after = (
        frames._replace(carrier=carrier).at(joints).pose_at(arm.robot.flange(joints)).position
        for joints, carrier in zip(postures, carriers, strict=True)
    )
    return sum((a - b) ** 2 for a, b in zip(after, before, strict=True)) ** 0.5 / (2 * _STEP_S)


def _postures(samples: Samples) -> list[Sequence[Number]]:
    """The axes a step sooner, and a step later. Plain numbers are far quicker than arrays of one."""
    tables = (samples.positions + step_s * samples.velocities for step_s in (-_STEP_S, _STEP_S))
    return [table[0].tolist() if len(table) == 1 else list(table.T) for table in tables]


def tool_speed_now(arm: Arm) -> float:
    if arm.motion.rest_s <= arm.queue.now_s:
        return 0.0
    arm.interpreter.clock.note_change()
    return round(float(tool_speed(arm, np.array([arm.queue.now_s]))), 9)
