"""Say why an arm could not go on following."""

from pdlang.errors import RunError
from pdlang.geometry.pose import MM
from pdlang.kernels import Record
from pdlang.motion.move import MoveError
from pdlang.motion.online.offsets import MOST_LAG
from pdlang.motion.online.records import BELT_LOST, OUT_OF_RANGE, OUT_OF_REACH, TOO_FAST
from pdlang.robots.robot import Robot


def error_of(state: Record, robot: Robot, subject: str) -> RunError:
    """`subject` is what it followed."""
    cause, culprit = state["cause"], int(state["culprit"])
    sooner = "end the tracking sooner, or begin further from there"
    if cause == OUT_OF_REACH:
        return MoveError(f"{subject} carries the tool out of reach", sooner)
    if cause == OUT_OF_RANGE:
        return MoveError(f"{subject} carries {robot.ranges[culprit].name} out of its range", sooner)
    if cause == BELT_LOST:
        message = f"the arm cannot follow {subject}: the tool is more than {MOST_LAG / MM:g} mm off its place"
        return MoveError(
            message, "the belt changed its speed faster than the arm can: it needs a longer ramp (`ramp_s`)"
        )
    limit = "speed" if cause == TOO_FAST else "acceleration"
    message = f"the arm cannot follow {subject}: axis {culprit + 1} would pass its {limit} limit"
    if near := robot.near_singularities(state["joints"][: len(robot.axes)].tolist()):
        return MoveError(f"{message} near the {near[0]} singularity", "work further from it")
    return MoveError(message, "make the move or the belt slower, or the offset smaller")
