"""How far each blend reaches along its two legs."""

import itertools
import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.geometry.tolerances import COLLINEAR, STANDSTILL
from pdlang.motion.blends import Blends, fade, tool_points
from pdlang.motion.legs import Leg
from pdlang.motion.move import Corner, Fly
from pdlang.motion.spans import Spans
from pdlang.robots.robot import Robot

_MISS_PER_REACH = float(fade(np.array(0.5)))
_MISS_TOLERANCE = 2e-7  # metres
_TINY = 1e-30


def size_blends(robot: Robot, legs: Sequence[Leg], spans: Spans, flies: Sequence[Fly | None]) -> Blends:
    """`flies` has one entry per corner. No blend takes more than half of a leg."""
    corners, axes = np.arange(len(flies)), len(robot.axes)
    arriving = spans.at(corners, np.ones(len(flies)), derivative=1)
    leaving = spans.at(corners + 1, np.zeros(len(flies)), derivative=1)
    overlap, distance, stress = np.array([fly[1:] if fly else (0, 0, 1) for fly in flies], float).T
    before, after = _overlapping(robot, legs, overlap, arriving[:axes], leaving[:axes])

    lengths = np.array([leg.shape.length if leg.shape else 0.0 for leg in legs])
    kinds = np.array([fly.corner.value if fly else Corner.OVERLAP.value for fly in flies])
    by_distance = (kinds != Corner.OVERLAP.value) & (np.minimum(lengths[:-1], lengths[1:]) > STANDSTILL)
    shrunk = np.zeros(len(flies), bool)
    if by_distance.any():
        lengths = lengths.clip(STANDSTILL)
        tangents = arriving[axes : axes + 3] / lengths[:-1], leaving[axes : axes + 3] / lengths[1:]
        turn = np.linalg.norm(tangents[1] - tangents[0], axis=0).clip(_TINY)
        room = np.minimum(lengths[:-1], lengths[1:]) / 2
        wanted = np.select(
            [kinds == Corner.AUTOMATIC.value, kinds == Corner.LEAVING.value],
            [_keeping_speed(legs, turn, stress), distance],
            distance / (_MISS_PER_REACH * turn),
        )
        missing = np.isin(kinds, [Corner.WITHIN.value, Corner.PASSING.value])
        for corner in np.flatnonzero(by_distance & missing).tolist():
            if not _is_between_lines(*legs[corner : corner + 2]):
                miss = partial(_miss, robot, legs, spans, corner, lengths[corner : corner + 2])
                wanted[corner] = _reach_that_misses_by(distance[corner], miss, room[corner])
        reach = np.minimum(wanted, room)
        promised = np.isin(kinds, [Corner.PASSING.value, Corner.LEAVING.value])
        shrunk = by_distance & promised & (wanted > room * (1 + 1e-9)) & (turn > COLLINEAR)
        before = np.where(by_distance, reach / lengths[:-1], before)
        after = np.where(by_distance, reach / lengths[1:], after)

    travel = np.minimum(before * np.abs(arriving[:axes]).max(axis=0), after * np.abs(leaving[:axes]).max(axis=0))
    blends = travel > STANDSTILL
    holds_speed = by_distance & [a.move.style.frames == b.move.style.frames for a, b in itertools.pairwise(legs)]
    return Blends(before * blends, after * blends, holds_speed, shrunk)


def _overlapping(
    robot: Robot, legs: Sequence[Leg], overlap: Array, arriving: Array, leaving: Array
) -> tuple[Array, Array]:
    """The reaches when the first leg's braking and the second's start overlap in time."""
    times, effort, speeding, braking = np.array([_pace(leg) for leg in legs]).T
    limits = robot.accelerations[:, None]
    brake = braking[:-1] / np.maximum((np.abs(arriving) / limits).max(axis=0), effort[:-1]).clip(_TINY)
    start = speeding[1:] / np.maximum((np.abs(leaving) / limits).max(axis=0), effort[1:]).clip(_TINY)
    brake_time = np.minimum(1 / (times[:-1].clip(_TINY) * brake), brake**-0.5)
    start_time = np.minimum(1 / (times[1:].clip(_TINY) * start), start**-0.5)
    shared = overlap * np.minimum(brake_time, start_time)
    return np.minimum(brake * shared**2 / 2, 0.5), np.minimum(start * shared**2 / 2, 0.5)


def _pace(leg: Leg) -> tuple[float, float, float, float]:
    speeds, shape = leg.move.style.speeds, leg.shape
    effort = 0.0
    if shape:
        effort = max(shape.length / speeds.linear_acceleration, shape.angle / speeds.angular_acceleration)
    return leg.nominal_time, effort, speeds.acceleration_share, speeds.deceleration_share


def _keeping_speed(legs: Sequence[Leg], turn: Array, stress: Array) -> Array:
    """The reach, in metres, at which a corner of up to a right angle needs no slowing down."""
    speed, acceleration = np.array([(s.linear, s.linear_acceleration) for s in (x.move.style.speeds for x in legs)]).T
    braking_distance = np.minimum(speed[:-1], speed[1:]) ** 2 / (2 * acceleration[:-1])
    turn = turn.clip(max=np.sqrt(2))
    return np.asarray(braking_distance * np.maximum(1, 6.3 * turn / (4 - turn**2) / stress))


def _is_between_lines(first: Leg, second: Leg) -> bool:
    """Whether the blend lies in the plane of two straight lines, where its miss has a formula."""
    is_bent = first.move.via or second.move.via or first.by_wrist or second.by_wrist
    return not is_bent and first.move.style.frames == second.move.style.frames


def _miss(robot: Robot, legs: Sequence[Leg], spans: Spans, corner: int, lengths: Array, reach: float) -> float:
    """How near a blend comes to its corner. Across a change of tool, the old tool counts."""
    leg = legs[corner]
    offsets = tool_points(robot, legs, spans, corner, *(reach / lengths))
    offsets -= np.array(leg.move.style.frames.pose_at(robot.flange(leg.end)).position)[:, None]
    steps = np.diff(offsets)
    along = (-(offsets[:, :-1] * steps).sum(axis=0) / (steps**2).sum(axis=0).clip(_TINY)).clip(0, 1)
    return float(np.linalg.norm(offsets[:, :-1] + along * steps, axis=0).min())


def _reach_that_misses_by(distance: float, miss: Callable[[float], float], room: float) -> float:
    """By false position; infinity if no blend that has room misses by so much."""
    low, low_miss, high, high_miss = 0.0, 0.0, room, miss(room)
    if high_miss <= distance:
        return math.inf
    for step in range(40):
        if distance - low_miss < _MISS_TOLERANCE:
            break
        aim = (distance - _MISS_TOLERANCE / 2 - low_miss) / (high_miss - low_miss)
        reach = low + (high - low) * (0.5 if step % 3 == 2 else aim)
        if (missed := miss(reach)) <= distance:
            low, low_miss = reach, missed
        else:
            high, high_miss = reach, missed
    return low
