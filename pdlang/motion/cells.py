"""Cells: short pieces of a path, each with what the limits allow on it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.motion.blends import fade_slope
from pdlang.motion.legs import Leg
from pdlang.motion.limits import Bounds, Derivatives, Wishes, bounds, boxes, strictest, with_jerk_blamed
from pdlang.motion.pieces import Course, Pieces, cut_into_pieces, with_common_edges
from pdlang.motion.reachable import reachable_x
from pdlang.motion.spans import DEGREE, basis
from pdlang.motion.tickets import NOTED_SHARE, Slowdown
from pdlang.robots.robot import Robot

_POINTS = np.array([0.0, 0.5, 1.0])


class Cell(NamedTuple):
    """A piece of path over s from 0 to `length`. See `limits` for x and u, and `tickets` for stations."""

    length: float
    entry: float  # x here over x at the end of the cell before; 0 if the arm stops in between
    cap: float  # on x, at s = 0
    cap_slope: float
    speeding: Sequence[float]
    braking: Sequence[float]
    acceleration_share: float
    deceleration_share: float
    box: Sequence[float]  # for the smooth time laws; see `limits.boxes`
    station: float
    end_station: float
    exit_rate: float  # progress on the leg per unit of s
    coefficients: Array  # of the joints, by order and axis, over origin + width * s
    origin: float
    width: float
    line: int

    def station_at(self, s: float) -> float:
        return self.end_station - (self.end_station - self.station) * (1 - s / self.length)


class Cut(NamedTuple):
    """Cells as columns, which can be laid at any station."""

    entries: list[float]  # the first as if the cell before it had an exit rate of 1
    limits: Sequence[Sequence[Any]]  # the fields from `cap` to `box`
    stations: Array  # of the edges, from the first corner
    geometry: Sequence[Sequence[Any]]  # the fields from `exit_rate` on
    slowdowns: dict[int, tuple[int, Slowdown]]  # by cell, with the leg to blame

    def cells(self, station: float, exit_rate: float) -> list[Cell]:
        entries, edges = [self.entries[0] * exit_rate**2, *self.entries[1:]], (self.stations + station).tolist()
        columns = ([1.0] * len(entries), entries, *self.limits, edges[:-1], edges[1:], *self.geometry)
        return list(map(Cell._make, zip(*columns, strict=True)))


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
        box=(),
        station=station,
        end_station=station + 1,
        exit_rate=1.0,
        coefficients=coefficients,
        origin=0.0,
        width=1.0,
        line=leg.move.line,
    )


def cut_into_cells(courses: Sequence[Course], with_boxes: bool) -> list[Cut]:
    """Several courses are those of arms in step. Their cells differ only in the joints."""
    settings = [
        np.array([(*leg.move.style.speeds, leg.axis_time, leg.nominal_time) for leg in course.legs]).T
        for course in courses
    ]
    cut = [cut_into_pieces(course, own[-1]) for course, own in zip(courses, settings, strict=True)]
    pieces, coefficients = [each for each, _ in cut], [each for _, each in cut]
    if len(courses) > 1:
        pieces = with_common_edges(pieces)
    arms = list(zip(courses, pieces, coefficients, strict=True))
    own = [_bounds(*arm, its_settings) for arm, its_settings in zip(arms, settings, strict=True)]
    allowed = strictest(own)
    box_of_cell = [()] * len(pieces[0].leg)
    if with_boxes:
        rates = [_joint_rates(*arm) for arm in arms]
        reachable = reachable_x(courses[0], pieces[0], allowed)
        each = [boxes(course.robot, allowed, reachable, *its) for course, its in zip(courses, rates, strict=True)]
        box_of_cell = np.min(each, axis=0).T.tolist()
        own = [
            with_jerk_blamed(course.robot, its_bounds, its_rates[0], its_rates[2])
            for course, its_bounds, its_rates in zip(courses, own, rates, strict=True)
        ]
    return [_cut(*arm, its_bounds, allowed, box_of_cell) for arm, its_bounds in zip(arms, own, strict=True)]


def _is_leaving(pieces: Pieces) -> Array:
    """The first half of a blend keeps the settings of the leg that it leaves."""
    return np.asarray(pieces.in_blend & (pieces.start + pieces.width / 2 < 0.5))


def _bounds(course: Course, pieces: Pieces, coefficients: Array, settings: Array) -> Bounds:
    blends, leg, in_blend, corner = course.blends, pieces.leg, pieces.in_blend, pieces.leg - 1
    progress = pieces.start[:, None] + pieces.width[:, None] * _POINTS
    linear, angular, *accelerations, axis_time, _ = settings[:, leg - _is_leaving(pieces)]
    joints, position, rotation = _derivatives(pieces, coefficients, len(course.robot.axes))
    slowness = np.maximum(
        np.linalg.norm(position.first, axis=2) / linear[:, None],
        np.linalg.norm(rotation.first, axis=2) / angular[:, None],
    )
    slowness = np.maximum(slowness, (axis_time * pieces.width * ~in_blend)[:, None])
    holds_speed = in_blend & blends.holds_speed[corner]
    overlapping = (blends.before[corner] * settings[-1, corner])[:, None] * fade_slope(1 - progress)
    overlapping += (blends.after[corner] * settings[-1, leg])[:, None] * fade_slope(progress)
    slowness = np.where((in_blend & ~holds_speed)[:, None], overlapping * pieces.width[:, None], slowness)
    wishes = Wishes(slowness, np.where(holds_speed, course.stress[corner], 1), *accelerations)
    return bounds(course.robot, joints, position, rotation, wishes)


def _cut(
    course: Course, pieces: Pieces, coefficients: Array, own: Bounds, allowed: Bounds, box_of_cell: Sequence[Any]
) -> Cut:
    leg, in_blend = pieces.leg, pieces.in_blend
    before, after = course.blends.before[leg - 1], course.blends.after[leg - 1]
    first = np.diff(2 * leg - in_blend, prepend=-1) != 0
    last = np.append(first[1:], True)
    entry_rate = pieces.width * np.where(in_blend, 2 * before * first + ~first, 1)
    exit_rate = pieces.width * np.where(in_blend, 2 * after * last + ~last, 1)
    entry = (np.append(1.0, exit_rate[:-1]) / entry_rate) ** 2 * ~(first & (before == 0))
    reach = np.where(_is_leaving(pieces), before, after)
    stations = leg - 1 + np.where(in_blend, (2 * pieces.start - 1) * reach, pieces.start)
    stations = np.append(stations, len(course.legs) - 1)
    curves = list(np.ascontiguousarray(coefficients[:, :, : len(course.robot.axes)]))
    lines = [each.move.line for each in course.legs]
    limits = (
        allowed.cap_at_start.tolist(),
        (allowed.cap_at_end - allowed.cap_at_start).tolist(),
        allowed.speeding.T.tolist(),
        allowed.braking.T.tolist(),
        allowed.acceleration_share.tolist(),
        allowed.deceleration_share.tolist(),
        box_of_cell,
    )
    geometry = (
        exit_rate.tolist(),
        [curves[span] for span in pieces.span.tolist()],
        pieces.origin.tolist(),
        pieces.span_width.tolist(),
        [lines[index] for index in leg.tolist()],
    )
    return Cut(entry.tolist(), limits, stations, geometry, _slowdowns(course, pieces, own, bool(box_of_cell[0])))


def _slowdowns(course: Course, pieces: Pieces, own: Bounds, is_smooth: bool) -> dict[int, tuple[int, Slowdown]]:
    """A smooth law may cruise below the caps, which only timing shows, so then every cell with a speed is listed."""
    has_a_speed = ~pieces.in_blend | course.blends.holds_speed[pieces.leg - 1]
    speeds = np.array([leg.move.style.speeds.linear for leg in course.legs])
    # Round a corner between two speeds, the lower is all that the program can expect.
    expected = np.minimum(speeds[pieces.leg], speeds[pieces.leg - pieces.in_blend])
    shares = (own.speed_share * speeds[pieces.leg - _is_leaving(pieces)] / expected).clip(max=1)
    cells = np.flatnonzero(((shares < NOTED_SHARE) | is_smooth) & has_a_speed)
    found = map(Slowdown, shares[cells].tolist(), own.slowest_axis[cells].tolist())
    return dict(
        zip(cells.tolist(), zip((pieces.leg - pieces.in_blend)[cells].tolist(), found, strict=True), strict=True)
    )


def _derivatives(pieces: Pieces, coefficients: Array, axes: int) -> tuple[Derivatives, Derivatives, Derivatives]:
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


def _joint_rates(course: Course, pieces: Pieces, coefficients: Array) -> list[Array]:
    """The largest first, second and third derivative of each axis, by cell."""
    at = pieces.origin[:, None] + pieces.span_width[:, None] * _POINTS
    own, width = coefficients[pieces.span, :, : len(course.robot.axes)], pieces.span_width[:, None]
    return [np.abs(basis(at, order) @ own).max(axis=1) * width**order for order in (1, 2, 3)]
