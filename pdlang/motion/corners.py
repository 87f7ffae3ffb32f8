"""How far each blend reaches along its two legs."""

from collections.abc import Sequence

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.geometry.tolerances import STANDSTILL
from pdlang.motion.blends import Blends, common_frames, fade
from pdlang.motion.legs import Leg
from pdlang.motion.move import Corner, Fly
from pdlang.motion.spans import Spans
from pdlang.robots.robot import Robot

_MISS_PER_REACH = float(fade(np.array(0.5)))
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
        reach = np.minimum(wanted, room)
        missing = np.isin(kinds, [Corner.WITHIN.value, Corner.PASSING.value])
        for corner in np.flatnonzero(by_distance & missing).tolist():
            if legs[corner].move.via or legs[corner + 1].move.via:
                reach[corner] = _missing_by(spans, corner, lengths, distance[corner], axes)
        promised = np.isin(kinds, [Corner.PASSING.value, Corner.LEAVING.value])
        shrunk = by_distance & promised & (reach >= room) & (wanted > room * (1 + 1e-9))
        before = np.where(by_distance, reach / lengths[:-1], before)
        after = np.where(by_distance, reach / lengths[1:], after)

    travel = np.minimum(before * np.abs(arriving[:axes]).max(axis=0), after * np.abs(leaving[:axes]).max(axis=0))
    blends = travel > STANDSTILL
    holds_speed = by_distance & [common_frames(*legs[i : i + 2]) is not None for i in range(len(flies))]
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


def _missing_by(spans: Spans, corner: int, lengths: Array, distance: float, axes: int) -> float:
    """The largest reach, in metres, that misses a corner of an arc by no more than `distance`."""
    progress, first = np.linspace(0, 1, 201), np.full(201, corner)
    tool = slice(axes, axes + 3)
    point = spans.at(first[:1] + 1, progress[:1])[tool]

    def miss(reach: float) -> float:
        leaving = spans.at(first, 1 - reach / lengths[corner] * fade(1 - progress))[tool]
        entering = spans.at(first + 1, reach / lengths[corner + 1] * fade(progress))[tool]
        # The two offsets cancel along the path and add up across it.
        offsets = leaving + entering - 2 * point
        steps = np.diff(offsets)
        along = (-(offsets[:, :-1] * steps).sum(axis=0) / (steps**2).sum(axis=0).clip(_TINY)).clip(0, 1)
        return float(np.linalg.norm(offsets[:, :-1] + along * steps, axis=0).min())

    low, high = 0.0, float(min(lengths[corner : corner + 2]) / 2)
    if miss(high) <= distance:
        return high
    for _ in range(16):
        middle = (low + high) / 2
        low, high = (middle, high) if miss(middle) <= distance else (low, middle)
    return low
