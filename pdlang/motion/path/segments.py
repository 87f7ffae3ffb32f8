"""Kernels that plan the path of each move on its own, from stop to stop."""

import math

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.geometry.scalars import Transform, copy_values, transform
from pdlang.geometry.tolerances import SINGULAR, STANDSTILL
from pdlang.kernels import Floats, Record
from pdlang.motion.path.curves import lay_curve
from pdlang.motion.path.fitting import LARGEST_JUMP, check_ranges
from pdlang.motion.path.frames import base_at, base_on_the_way, flange_at, have_same_frames, pose_at
from pdlang.motion.path.leads import choose_phase, fit_with_leads
from pdlang.motion.path.primitives import make_primitive, pose_on
from pdlang.motion.path.records import (
    AXIS_JUMPS,
    BY_POSE,
    BY_POSITION,
    IN_PROPORTION,
    NEEDS_ITS_END,
    NO_FLAGS,
    PLANNED,
    STOP,
    WRONG_CONFIGURATION,
    Segments,
)
from pdlang.motion.path.sampling import placing_axes, tool_point
from pdlang.motion.path.splines import (
    JOINTS,
    SHARE,
    Rows,
    bend_to_meet,
    end_of,
    meet_row_before,
    polynomial_of,
    smooth_seam,
    value_of,
    with_room,
    write_straight_row,
)
from pdlang.robots.ik.forward import flags_of, flange_of, sides_of, singular_flags_of
from pdlang.robots.ik.inverse import (
    counts_the_elbow,
    is_in_range,
    joint_distance,
    joints_from,
    reach,
    turns_of,
)
from pdlang.robots.ik.model import KERNELS, Model
from pdlang.robots.ik.newton import placing_volume

_LARGEST_MISS = 1e-4  # radians, between the joints that a move asks for and those to which its positions lead


@KERNELS.entry
def plan_segments(
    model: Model, segments: Segments, first: int, end: int, seed: Floats, rows: Rows, count: int
) -> tuple[int, Rows, int]:
    """Plan from segment `first` until one fails. Returns the index reached, and the table of rows with its count.

    `seed`, unless it is empty, picks another branch than that of the start.
    """
    arm, last, curve_end = model[0], -1, first  # `last` has moved, and ends on its primitive's own end
    for index in range(first, end):
        segment = segments[index]
        request, start = segment["request"], joints_from(segments[index - 1]["end"], arm["axes"])
        _begin(segment, start, count)
        if request["way"] == IN_PROPORTION:
            if not _find_joint_target(arm, segment, start):
                return index, rows, count
            if segment["moves"]:
                rows = with_room(rows, count, 1)
                write_straight_row(rows, count, segment["start"], segment["end"])
                segment["end_row"] = count + 1
        else:
            pose = _start_pose(arm, segments, rows, index, last, start)
            if index >= curve_end and not arm["ties_orientation"]:
                curve_end = lay_curve(arm, segments, index, end, pose)
            if _shape(arm, segment, start, pose, index < curve_end) and segment["moves"]:
                near = seed if len(seed) and index == first else start
                choose_phase(segments, index)
                rows = fit_with_leads(arm, segments, index, index + 1 < curve_end, near, rows)
            _check_ends(arm, segment, rows)
            if segment["failure"] != PLANNED:
                return index, rows, count
            if segment["moves"] and segment["primitive"]["stretch"]:
                rate = segment["primitive"]["stretch"] * rows[count, SHARE, 1] / rows[count - 1, SHARE, 1]
                if count == segments[0]["end_row"]:  # segment 0 has been timed, and cannot give way
                    meet_row_before(rows, count, rate, JOINTS)
                else:
                    smooth_seam(rows, count, rate, JOINTS)
        if segment["moves"]:
            last, count = index if request["way"] == BY_POSE else -1, segment["end_row"]
        else:
            copy_values(segment["end"], start, len(start))
    return end, rows, count


@KERNELS.entry
def fit_again(model: Model, segments: Segments, rows: Rows) -> Rows:
    """The rows for segment 1, whose primitive has been changed. None at all if the arm cannot follow it."""
    start = joints_from(segments[1]["start"], model[0]["axes"])
    segments[1]["first_row"] = 0
    rows = fit_with_leads(model[0], segments, 1, False, start, rows[:0])
    return rows[: segments[1]["end_row"] if segments[1]["failure"] == PLANNED else 0]


@KERNELS.entry
def accept_rows(model: Model, segments: Segments, rows: Rows) -> bool:
    """Make a whole table the spline of segment 1, if it keeps to the ranges and ends in the right configuration."""
    segment = segments[1]
    if not len(rows):
        return False
    segment["failure"], segment["first_row"], segment["end_row"] = PLANNED, 0, len(rows)
    check_ranges(model[0], segment, rows, 0, len(rows))
    _check_ends(model[0], segment, rows)
    return bool(segment["failure"] == PLANNED)


@KERNELS.entry
def poses_along(segments: Segments, shares: Floats) -> Array:
    """Rows of the position and the quaternion on the primitive of segment 1."""
    poses = np.empty((7, len(shares)))
    for column in range(len(shares)):
        position, rotation = pose_on(segments[1]["primitive"], shares[column])
        for part in range(3):
            poses[part, column] = position[part]
        for part in range(4):
            poses[3 + part, column] = rotation[part]
    return poses


@KERNELS.entry
def link_segments(segments: Segments, axes: int) -> tuple[Array, Array, int]:
    """Number the segments that move, tie each to the one before it, and work out their programmed times.

    Returns the end joints of each, whether it moves, and the index of the open end, or -1 if the path ends in a stop.
    """
    ends, moves = np.empty((len(segments) - 1, axes)), np.empty(len(segments) - 1, np.bool_)
    previous = segments[0]["number"] = 0
    for index in range(1, len(segments)):
        segment, flies = segments[index], segments[index]["request"]["corner"] != STOP
        segment["number"] = segments[previous]["number"] + int(segment["moves"])
        if segment["moves"]:
            segment["join"]["previous"], segment["flies_on"], previous = previous, flies, index
            _time_as_programmed(segment, axes)
        elif not flies:
            segments[previous]["flies_on"] = False
        copy_values(ends[index - 1], segment["end"], axes)
        moves[index - 1] = segment["moves"]
    return ends, moves, previous if segments[previous]["flies_on"] else -1


def _begin(segment: Record, start: Array, count: int) -> None:
    """Until the kinematics has been run, the end holds the joints that the move states."""
    request = segment["request"]
    for axis in range(len(start)):
        is_given = request["has_joints"] and not math.isnan(request["joints"][axis])
        segment["start"][axis], segment["end"][axis] = start[axis], request["joints"][axis] if is_given else start[axis]
    segment["first_row"] = segment["end_row"] = count
    segment["failure"] = PLANNED


def _find_joint_target(arm: Record, segment: Record, start: Array) -> bool:
    request, style, end = segment["request"], segment["style"], joints_from(segment["end"], len(start))
    if segment["has_end"]:
        is_found = True
    elif request["has_pose"]:
        keeps_flags = request["flags"] == NO_FLAGS
        flags = flags_of(sides_of(arm, start)) if keeps_flags else request["flags"]
        flange = flange_at(style, base_at(style, end), transform(request["pose"]))
        is_found = reach(arm, flange, flags, request["turns"], style["joint_turns"] and not keeps_flags, end)
    else:
        is_found = is_in_range(arm, end)
    copy_values(segment["end"], end, len(end))
    segment["failure"] = PLANNED if is_found else NEEDS_ITS_END
    segment["moves"] = joint_distance(start, end, len(end)) >= STANDSTILL
    return is_found


def _start_pose(arm: Record, segments: Array, rows: Rows, index: int, last: int, start: Array) -> Transform:
    style = segments[index]["style"]
    if last >= 0 and have_same_frames(segments[last]["style"], style):
        return transform(segments[last]["primitive"]["end"])
    base = base_on_the_way(style, start, rows, segments[index]["carrier_rows"], 0.0)
    return pose_at(style, base, flange_of(arm, start))


def _shape(arm: Record, segment: Record, start: Array, pose: Transform, is_in_run: bool) -> bool:
    """Give a Cartesian segment its primitive, unless a curve has done so, and tell whether it goes anywhere."""
    request, primitive, end = segment["request"], segment["primitive"], joints_from(segment["end"], len(start))
    if is_in_run:
        segment["moves"] = primitive["is_curve"]
        return True
    if request["has_pose"]:
        target = transform(request["pose"])
    else:
        target, request["flags"] = (
            pose_at(segment["style"], base_at(segment["style"], end), flange_of(arm, end)),
            flags_of(sides_of(arm, end)),
        )
        for counter in range(3):
            request["turns"][counter] = turns_of(end[max(arm["turn_axes"][counter], 0)])
    segment["failure"] = make_primitive(segment, pose, target)
    needs_its_end = request["way"] != BY_POSE or not (request["has_pose"] or is_in_range(arm, end))
    if segment["failure"] == PLANNED and needs_its_end and not segment["has_end"]:
        segment["failure"] = NEEDS_ITS_END
    if segment["failure"] != PLANNED:
        return False
    travel = 0.0
    for axis in range(len(start)):
        if request["way"] != BY_POSE or arm["is_carried"][axis]:
            travel = max(travel, abs(end[axis] - start[axis]))
    if request["way"] == BY_POSITION:
        # The side of the singularities is judged at the end that is further from one.
        at_start = placing_volume(arm, tool_point(segment["style"], pose), start, placing_axes(arm))
        at_end = placing_volume(arm, tool_point(segment["style"], target), end, placing_axes(arm))
        segment["branch"] = math.copysign(1.0, at_start if abs(at_start) >= abs(at_end) else at_end)
    else:
        travel = max(travel, primitive["length"], primitive["angle"])
    segment["moves"] = travel >= STANDSTILL or segment["carrier_rows"][1] > segment["carrier_rows"][0]
    return True


def _check_ends(arm: Record, segment: Record, rows: Rows) -> None:
    """The spline must begin where the arm is, and end in the configuration that the move asks for."""
    end = joints_from(segment["start"], arm["axes"])
    if segment["end_row"] > segment["first_row"]:
        for axis in range(len(end)):
            if abs(rows[segment["first_row"], JOINTS + axis, 0] - end[axis]) > LARGEST_JUMP:
                segment["failure"], segment["failed_share"], segment["culprit"] = AXIS_JUMPS, 0.0, axis
                return
            _, slope, bend = end_of(rows, segment["first_row"], JOINTS + axis, 0.0)
            bend_to_meet(rows, segment["first_row"], JOINTS + axis, 0.0, (end[axis], slope, bend))
            end[axis] = value_of(polynomial_of(rows, segment["end_row"] - 1, JOINTS + axis), 1.0)
    if segment["failure"] != PLANNED:
        return
    request, style = segment["request"], segment["style"]
    for axis in range(len(end) if request["way"] == BY_POSITION and segment["moves"] else 0):
        if abs(end[axis] - segment["end"][axis]) > _LARGEST_MISS:  # the position has left an axis free
            segment["failure"], segment["failed_share"], segment["culprit"] = AXIS_JUMPS, 1.0, axis
            return
    copy_values(segment["end"], end, len(end))
    if request["way"] != BY_POSE or request["flags"] == NO_FLAGS:
        return
    if style["check_flags"]:
        sides = sides_of(arm, end)
        if (flags_of(sides) ^ request["flags"]) & ~singular_flags_of(sides, arm["singular"]):
            segment["failure"] = WRONG_CONFIGURATION
    for counter in range(3 if style["cartesian_turns"] else 0):
        axis = arm["turn_axes"][counter]
        turns = request["turns"][counter]
        is_wrong = axis >= 0 and abs(end[axis] - math.tau * turns) > math.pi + SINGULAR
        if is_wrong and not counts_the_elbow(counter, turns, end):
            segment["failure"] = WRONG_CONFIGURATION


def _time_as_programmed(segment: Record, axes: int) -> None:
    style, primitive, is_joint_move = segment["style"], segment["primitive"], segment["request"]["way"] == IN_PROPORTION
    time_s = 0.0
    for axis in range(axes if is_joint_move or style["paced_by_axes"] else 0):
        if is_joint_move or style["pacing_axis"] in (-1, axis):
            time_s = max(time_s, abs(segment["end"][axis] - segment["start"][axis]) / style["axis_speeds"][axis])
    segment["axis_time_s"] = time_s
    tool_s = max(primitive["length"] / style["linear_speed"], primitive["angle"] / style["angular_speed"])
    segment["nominal_time_s"] = max(time_s, tool_s)
