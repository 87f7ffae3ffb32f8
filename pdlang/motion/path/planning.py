"""Plan the segments of a series of moves. The kernels do it, and Python steps in for each move at which they stop."""

from collections.abc import Sequence

import numpy as np

from pdlang.errors import RunError
from pdlang.motion.move import Move, MoveError
from pdlang.motion.path.attempts import Attempt
from pdlang.motion.path.other_ways import plan_alone
from pdlang.motion.path.packing import PackedMove, pack, segments_of
from pdlang.motion.path.path import Path, PathSegment
from pdlang.motion.path.records import BY_POSE, NEEDS_ITS_END, Segments
from pdlang.motion.path.segments import accept_rows, fit_again, plan_segments
from pdlang.motion.path.splines import Rows, no_rows, with_room, write_straight_row
from pdlang.robots.ik.model import KERNELS
from pdlang.robots.kinematics import Joints
from pdlang.robots.robot import Robot

_PLAIN_MOVE_S = 0.005  # what it takes to plan one, uncompiled
_NO_SEED = np.empty(0)


def plan_path(
    robot: Robot,
    start: Joints,
    moves: Sequence[Move],
    after: PathSegment | None = None,
    packed: Sequence[PackedMove] = (),
) -> Path:
    """The segments of as many of the moves as can be made. Raises only if the first cannot.

    `after` is the segment that the first may blend with. `packed` are the moves as bytes, if the caller has them.
    """
    return _plan_records(robot, start, moves, *_following(after, start, packed or pack(robot, moves)))


def plan_rest_of_curve(robot: Robot, after: PathSegment, moves: Sequence[Move]) -> Path | None:
    """As `plan_path`, after a segment that ends inside a curve. None unless the moves continue that curve."""
    records, rows = _following(after, after.end, pack(robot, moves))
    records[0]["curve_goes_on"] = True
    try:
        path = _plan_records(robot, after.end, moves, records, rows)
    except RunError:
        return None
    stretches = path.records[1:]["primitive"]["stretch"][path.records[1:]["moves"]]
    return path if len(stretches) and stretches[0] else None


def plan_carried_path(robot: Robot, start: Joints, move: Move, after: PathSegment | None, carrier_rows: Rows) -> Path:
    """For a line or an arc on a part that another arm moves meanwhile. Only the plain way is tried."""
    records, rows = _following(after, start, pack(robot, [move]))
    if records[1]["request"]["way"] != BY_POSE:
        raise MoveError("WRIST_JNT is not supported while another arm moves the part", "choose another $ORNT_TYPE")
    records[1]["carrier_rows"], rows = (len(rows), len(rows) + len(carrier_rows)), np.concatenate([rows, carrier_rows])
    _, rows, count = plan_segments.run(robot.model, records, 1, 2, _NO_SEED, rows, len(rows))
    if records[1]["failure"] == NEEDS_ITS_END:
        robot.check_range(move.joints_from(start))
    if records[1]["failure"]:
        raise Attempt(records, rows).error(robot, start, move)
    return Path.linked(records, rows[:count])


def segments_from(robot: Robot, start: Joints, moves: Sequence[Move]) -> list[PathSegment]:
    """As `plan_path`, for whoever only asks where moves would lead."""
    return plan_path(robot, start, moves).segments(start, moves)


def waiting_path(path: Path) -> Path:
    """For a single move of no length: a segment that goes nowhere, but takes as long as that of another arm."""
    record, count = path.records[1], len(path.rows)
    rows = with_room(path.rows, count, 1)[: count + 1]
    write_straight_row(rows, count, record["start"], record["start"])
    record["moves"], record["request"]["way"], record["first_row"], record["end_row"] = True, 0, count, count + 1
    record["primitive"]["length"] = record["primitive"]["angle"] = 0.0
    return Path.linked(path.records, rows)


def path_to_own_target(robot: Robot, segment: PathSegment, refits: bool) -> Path | None:
    """A path of this segment alone. With `refits`, its part of a curve is bent so that it ends on its move's target.

    None if the arm cannot follow that.
    """
    records, rows = np.concatenate([segments_of(None, []), segment.path.records[segment.index, None]]), segment.rows
    record = records[1]
    record["join"], record["first_row"], record["end_row"] = records[0]["join"], 0, len(rows)
    if refits:
        curve, target = record["primitive"]["curve"], record["request"]["pose"].copy()
        target[3:] *= np.sign(target[3:] @ record["primitive"]["end"][3:])
        target = np.concatenate([target, segment.move.joints_from(segment.start)[robot.arm_axes :]])[: len(curve)]
        # A cubic term leaves its start as smooth as it is.
        curve[: len(target), 3] += target - curve[: len(target)].sum(axis=1)
        record["primitive"]["end"] = target[:7]
        if not accept_rows.run(robot.model, records, rows := fit_again.run(robot.model, records, rows)):
            return None
    return Path.linked(records, rows)


def _plan_records(robot: Robot, start: Joints, moves: Sequence[Move], records: Segments, rows: Rows) -> Path:
    KERNELS.expect(len(moves) * _PLAIN_MOVE_S)
    done, count, end = 1, len(rows), len(records)
    steps_in_always = robot.kinematics.places_only  # only Python can tell whether such an arm can take a target
    while done < len(records):
        reached, more_rows, more_count = done, rows, count
        if not steps_in_always:
            reached, more_rows, more_count = plan_segments.run(robot.model, records, done, end, _NO_SEED, rows, count)
        if done < reached < end and _ends_inside_a_curve(records, reached):
            end = reached
            continue
        done, rows, count, end = reached, more_rows, more_count, len(records)
        if done < end:
            try:
                alone = plan_alone(robot, tuple(records[done - 1]["end"][: len(start)].tolist()), moves[done - 1])
            except RunError:
                if done == 1:
                    raise
                break
            rows, count, done = _inserted(alone, records, done, rows, count), count + len(alone.rows), done + 1
    return Path.linked(records[:done], rows[:count])


def _following(after: PathSegment | None, start: Joints, packed: Sequence[PackedMove]) -> tuple[Segments, Rows]:
    """Records and a full table, so that the kernels write to a copy of it."""
    if after is None:
        records = segments_of(None, packed)
        records[0]["end"][: len(start)] = start
        return records, no_rows(len(start))
    records, rows = segments_of(after.path.records[after.index : after.index + 1].tobytes(), packed), after.rows
    first = records[0]
    first["first_row"], first["end_row"], first["flies_on"] = 0, len(rows), True
    return records, rows


def _ends_inside_a_curve(records: Segments, end: int) -> bool:
    """Then the last segment that was planned ends beside its target, and the curve must be laid again up to there."""
    later = records[end:]["primitive"]
    parts = later["stretch"][later["is_curve"]]
    return bool(len(parts) and parts[0])


def _inserted(alone: Attempt, records: Segments, index: int, rows: Rows, count: int) -> Rows:
    rows = with_room(rows, count, len(alone.rows))
    rows[count : count + len(alone.rows)], records[index] = alone.rows, alone.record
    records[index]["first_row"], records[index]["end_row"] = count, count + len(alone.rows)
    return rows
