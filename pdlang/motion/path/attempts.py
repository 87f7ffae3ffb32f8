"""Plan one move by itself, in a way that Python chooses, and say in words why that fails."""

import math
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from pdlang.errors import RunError
from pdlang.kernels import Record
from pdlang.motion.move import Move, MoveError
from pdlang.motion.path import records as kinds
from pdlang.motion.path.packing import pack, segments_of
from pdlang.motion.path.primitives import MOST_TURNS
from pdlang.motion.path.records import Segments
from pdlang.motion.path.segments import plan_segments
from pdlang.motion.path.splines import Rows, no_rows
from pdlang.motion.path.weaving import MOST_WAVES
from pdlang.robots.configuration_selection import wrong_flags, wrong_turn
from pdlang.robots.kinematics import Joints
from pdlang.robots.robot import RangeError, Robot

_SHAPE_ERRORS = {
    kinds.ARC_POINTS_COINCIDE: (
        "two of the arc's start, VIA and end points are the same",
        "an arc needs three different points; make a full circle from two arcs",
    ),
    kinds.ARC_IS_STRAIGHT: ("the arc's start, VIA and end points lie on one line", "move the VIA point, or use LINEAR"),
    kinds.TOO_MANY_TURNS: (f"one move can turn the tool {MOST_TURNS} times at most", "the angle is in degrees"),
    kinds.SWINGS_ALONG_TOOL: (
        "the tool points along its path, so a weave has no direction",
        "set $WEAVE_NUM to 0 for this move",
    ),
    kinds.TOO_MANY_WAVES: (f"one move can weave {MOST_WAVES:,} waves at most", "split the seam, or lengthen the wave"),
}


class UnfollowableError(MoveError):
    """The axes cannot follow a line or an arc all the way."""


class Attempt(NamedTuple):
    records: Segments  # the move is segment 1
    rows: Rows  # as far as the fit got

    @property
    def record(self) -> Record:
        return self.records[1]

    @property
    def failure(self) -> int:
        return int(self.record["failure"])

    @property
    def has_primitive(self) -> bool:
        return self.failure not in _SHAPE_ERRORS

    def end(self, robot: Robot) -> Joints:
        return tuple(self.record["end"][: len(robot.axes)].tolist())

    def error(self, robot: Robot, start: Joints, move: Move) -> RunError:
        failure, record = self.failure, self.record
        if failure in _SHAPE_ERRORS:
            return MoveError(*_SHAPE_ERRORS[failure])
        if failure == kinds.OUT_OF_RANGE:
            return RangeError(robot.ranges[record["culprit"]], float(record["worst_value"]))
        where = f"{record['failed_share']:.0%} of the way along"
        if failure == kinds.OUT_OF_REACH:
            hint = "go by way of another point, or use a JOINT move"
            return UnfollowableError(f"the path is out of reach, {where} it", hint)
        if failure == kinds.AXIS_JUMPS:
            message = f"axis {record['culprit'] + 1} would have to jump at a singularity, {where} the path"
            return UnfollowableError(message, "use a JOINT move here, or $ORNT_TYPE = WRIST_JNT")
        wanted, end = move.configuration if move.pose else robot.configuration(move.joints_from(start)), self.end(robot)
        assert wanted, "only a configuration is left to be wrong"
        error = (move.style.check_flags and wrong_flags(robot, wanted, end)) or wrong_turn(robot, wanted, end)
        assert error
        return error


def attempt(
    robot: Robot,
    start: Joints,
    move: Move,
    *,
    end: Joints | None = None,
    way: int | None = None,
    seed: Joints = (),
    extra_spins: int = 0,
) -> Attempt:
    """`end` gives joints that Python has found. `seed` picks another branch than that of the start."""
    records = segments_of(None, pack(robot, [replace(move, joints=end) if end else move]))
    records[0]["end"][: len(start)], record = start, records[1]
    record["has_end"], record["extra_spins"] = end is not None, extra_spins
    if way is not None:
        record["request"]["way"] = way
    _, rows, _ = plan_segments.run(robot.model, records, 1, 2, np.array(seed, dtype=float), no_rows(len(start)), 0)
    return Attempt(records, rows[: record["end_row"]])


def travel_of(found: Attempt, robot: Robot, start: Joints) -> float:
    """Rounded, so that of two ways that are as long the first wins."""
    return round(math.dist(start, found.end(robot)), 3)
