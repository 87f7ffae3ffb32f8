"""Cut legs and blends into cells: pieces so short that the limits hardly change across one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.motion.blends import Blends, fade_slope
from pdlang.motion.legs import Leg
from pdlang.motion.limits import Derivatives, Wishes, bounds
from pdlang.motion.spans import DEGREE, NODES, Spans, basis, counting_within, join
from pdlang.robots.robot import Robot

SLIVER = 1e-12  # a share of a leg that is too short to keep

_CHANGE_PER_CELL = 0.02  # of the joints' direction and rate along the path
_CELLS_AT_FULL_LOAD = 8
_MOST_CELLS = 32
_POINTS = np.array([0.0, 0.5, 1.0])
_SLOPES_AT_NODES, _BENDS_AT_NODES = basis(NODES, 1), basis(NODES, 2)


class Cell(NamedTuple):
    """A piece of path over s from 0 to `length`. See `limits` for x and u.

    A station names a place on the path: the number of a leg plus the share of it that is behind.
    """

    length: float
    entry: float  # x here over x at the end of the cell before; 0 if the arm stops in between
    cap: float  # on x, at s = 0
    cap_slope: float
    speeding: Sequence[float]
    braking: Sequence[float]
    acceleration_share: float
    deceleration_share: float
    station: float
    end_station: float
    exit_rate: float  # progress on the leg per unit of s
    coefficients: Array  # of the joints, by order and axis, over origin + width * s
    origin: float
    width: float
    line: int


class Slowdown(NamedTuple):
    """Where a leg runs slower than programmed."""

    speed_share: float
    axis: int  # from 1; 0 if a Cartesian limit rules


def straight_cell(robot: Robot, leg: Leg, station: float) -> Cell:
    """A joint move from stop to stop is a single cell, which times it in closed form."""
    travel = [end - start for start, end in zip(leg.start, leg.end, strict=True)]
    effort = max(abs(step) / axis.acceleration for step, axis in zip(travel, robot.axes, strict=True))
    coefficients = np.zeros((DEGREE + 1, len(travel)))
    coefficients[:2] = leg.start, travel
    bound, speeds = (1 / effort, 0.0, 1 / effort, 0.0), leg.move.style.speeds
    return Cell(
        length=1.0,
        entry=0.0,
        cap=leg.axis_time**-2,
        cap_slope=0.0,
        speeding=bound,
        braking=bound,
        acceleration_share=speeds.acceleration_share,
        deceleration_share=speeds.deceleration_share,
        station=station,
        end_station=station + 1,
        exit_rate=1.0,
        coefficients=coefficients,
        origin=0.0,
        width=1.0,
        line=leg.move.line,
    )


class Course(NamedTuple):
    """Legs with their blends. The first leg has its cells already, up to the first corner."""

    legs: Sequence[Leg]
    leg_spans: Spans
    blends: Blends
    blend_spans: Spans | None
    stress: Array  # by corner
    station: float  # where the first leg starts
    exit_rate: float  # of the first leg's last cell


class _Pieces(NamedTuple):
    """Parts of spans, in the order in which the arm passes them."""

    leg: Array  # a blend belongs to the leg that it enters
    in_blend: Array
    start: Array  # as a share of the leg or blend
    width: Array
    origin: Array  # the same two, within the span
    span_width: Array
    span: Array


def cut_into_cells(robot: Robot, course: Course) -> tuple[list[Cell], dict[int, Slowdown]]:
    """The cells, and the worst slowdown of each leg that has one."""
    axes, legs, blends = len(robot.axes), course.legs, course.blends
    settings = np.array([(*leg.move.style.speeds, leg.axis_time, leg.nominal_time) for leg in legs]).T
    pieces, coefficients = _pieces(course)
    pieces = _split(pieces, _cell_counts(robot, course, pieces, coefficients, settings[-1]))
    leg, in_blend, corner = pieces.leg, pieces.in_blend, pieces.leg - 1
    before, after = blends.before[corner], blends.after[corner]
    progress = pieces.start[:, None] + pieces.width[:, None] * _POINTS
    # The first half of a blend keeps the speeds of the leg that it leaves.
    leaving = in_blend & (progress[:, 1] < 0.5)
    linear, angular, linear_limit, angular_limit, speeding, braking, axis_time, _ = settings[:, leg - leaving]

    joints, position, rotation = _derivatives(pieces, coefficients, axes)
    slowness = np.maximum(
        np.linalg.norm(position.first, axis=2) / linear[:, None],
        np.linalg.norm(rotation.first, axis=2) / angular[:, None],
    )
    slowness = np.maximum(slowness, (axis_time * pieces.width * ~in_blend)[:, None])
    holds_speed = in_blend & blends.holds_speed[corner]
    overlapping = (before * settings[-1, corner])[:, None] * fade_slope(1 - progress)
    overlapping += (after * settings[-1, leg])[:, None] * fade_slope(progress)
    slowness = np.where((in_blend & ~holds_speed)[:, None], overlapping * pieces.width[:, None], slowness)
    stress = np.where(holds_speed, course.stress[corner], 1)
    wishes = Wishes(slowness, linear_limit, angular_limit, np.minimum(speeding, braking), stress)
    allowed = bounds(robot, joints, position, rotation, wishes)

    first = np.diff(2 * leg - in_blend, prepend=-1) != 0
    last = np.append(first[1:], True)
    entry_rate = pieces.width * np.where(in_blend & first, 2 * before, 1)
    exit_rate = pieces.width * np.where(in_blend & last, 2 * after, 1)
    entry = (np.append(course.exit_rate, exit_rate[:-1]) / entry_rate) ** 2 * ~(first & (before == 0))
    reach = np.where(leaving, before, after)
    stations = course.station + leg + np.where(in_blend, (2 * pieces.start - 1) * reach, pieces.start)
    stations = np.append(stations, course.station + len(legs))
    curves, lines = list(np.ascontiguousarray(coefficients[:, :, :axes])), [each.move.line for each in legs]
    columns = (
        [1.0] * len(leg),
        entry.tolist(),
        allowed.cap_at_start.tolist(),
        (allowed.cap_at_end - allowed.cap_at_start).tolist(),
        allowed.speeding.T.tolist(),
        allowed.braking.T.tolist(),
        speeding.tolist(),
        braking.tolist(),
        stations[:-1].tolist(),
        stations[1:].tolist(),
        exit_rate.tolist(),
        [curves[span] for span in pieces.span.tolist()],
        pieces.origin.tolist(),
        pieces.span_width.tolist(),
        [lines[index] for index in leg.tolist()],
    )
    slowed = np.flatnonzero((allowed.speed_share < 0.98) & (~in_blend | holds_speed))
    slowdowns = {
        int(leg[cell] - in_blend[cell]): Slowdown(float(allowed.speed_share[cell]), int(allowed.slowest_axis[cell]))
        for cell in slowed[np.argsort(-allowed.speed_share[slowed])]
    }
    return list(map(Cell._make, zip(*columns, strict=True))), slowdowns


def _pieces(course: Course) -> tuple[_Pieces, Array]:
    """What the blends leave of the legs, with the blends in between. Also the coefficients of each span."""
    spans = course.leg_spans.select(course.leg_spans.curve > 0)
    leg_spans = len(spans.curve)
    start = np.maximum(spans.start, course.blends.after[spans.curve - 1])
    end = np.minimum(spans.start + spans.width, 1 - np.append(course.blends.before, 0)[spans.curve])
    if (blend_spans := course.blend_spans) is not None:
        spans = join([spans, blend_spans._replace(curve=blend_spans.curve + 1)])
        start, end = np.append(start, blend_spans.start), np.append(end, blend_spans.start + blend_spans.width)
    span = np.arange(len(start))
    in_blend, width = span >= leg_spans, end - start
    pieces = _Pieces(
        spans.curve, in_blend, start, width, (start - spans.start) / spans.width, width / spans.width, span
    )
    order = np.lexsort((start, ~in_blend, spans.curve))
    order = order[width[order] > np.minimum(SLIVER, spans.width[order] / 2)]
    return _Pieces(*(column[order] for column in pieces)), spans.coefficients


def _cell_counts(robot: Robot, course: Course, pieces: _Pieces, coefficients: Array, times: Array) -> Array:
    joints = coefficients[pieces.span, :, : len(robot.axes)] / robot.accelerations
    slopes = np.abs(_SLOPES_AT_NODES @ joints).max(axis=2)
    bend = np.abs(_BENDS_AT_NODES @ joints).max(axis=(1, 2))
    for_change = bend / slopes.min(axis=1).clip(1e-30) / _CHANGE_PER_CELL
    corner = pieces.leg - 1
    blend_time = 2 * np.minimum(
        course.blends.before[corner] * times[corner], course.blends.after[corner] * times[pieces.leg]
    )
    span_time = np.where(pieces.in_blend, blend_time, times[pieces.leg]) * pieces.width / pieces.span_width
    for_load = _CELLS_AT_FULL_LOAD * np.sqrt(np.minimum(bend / span_time.clip(1e-30) ** 2, 1))
    counts = np.ceil(np.maximum(for_change, for_load).clip(max=_MOST_CELLS) * pieces.span_width).clip(1).astype(int)
    # The middle of a blend, where one leg's settings give way to the next's, must be an edge.
    return np.asarray(counts + (pieces.in_blend & (counts % 2 == 1)))


def _split(pieces: _Pieces, counts: Array) -> _Pieces:
    leg, in_blend, start, width, origin, span_width, span = (column.repeat(counts) for column in pieces)
    parts, index = counts.repeat(counts), counting_within(counts)
    width, span_width = width / parts, span_width / parts
    return _Pieces(leg, in_blend, start + index * width, width, origin + index * span_width, span_width, span)


def _derivatives(pieces: _Pieces, coefficients: Array, axes: int) -> tuple[Derivatives, Derivatives, Derivatives]:
    """Of the joints, the tool's position and the tool's rotation, with respect to each cell's own s."""
    at = pieces.origin[:, None] + pieces.span_width[:, None] * _POINTS
    own, width = coefficients[pieces.span], pieces.span_width[:, None, None]
    first, second = basis(at, 1) @ own * width, basis(at, 2) @ own * width**2
    quaternion, turning = basis(at) @ own[:, :, axes + 3 :], first[:, :, axes + 3 :]
    # Even at a steady angular speed a quaternion bends towards the centre of its sphere.
    inward = (turning**2).sum(axis=2, keepdims=True) * quaternion
    return (
        Derivatives(first[:, :, :axes], second[:, :, :axes]),
        Derivatives(first[:, :, axes : axes + 3], second[:, :, axes : axes + 3]),
        Derivatives(2 * turning, 2 * (second[:, :, axes + 3 :] + inward)),
    )
