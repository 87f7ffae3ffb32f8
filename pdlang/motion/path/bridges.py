"""Cross a singularity that a line or an arc misses, or overshoots, by a hair.

Followed exactly, such a path swings an axis half round, or is out of reach for a few microns. A bridge is a short
polynomial in joint space that takes the place of that part. It meets the exact path on both sides with the same slope
and curvature, and is accepted only if the tool stays within BRIDGE_DISTANCE and BRIDGE_ANGLE of where it should be.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pdlang.geometry.algebra import Array, conjugate, multiply, norm, subtract
from pdlang.geometry.pose import DEGREE, MM
from pdlang.motion.move import Move
from pdlang.motion.path.attempts import Attempt, travel_of
from pdlang.motion.path.path import joints_along, poses_on
from pdlang.motion.path.records import AXIS_JUMPS, OUT_OF_REACH, PLANNED
from pdlang.motion.path.segments import accept_rows, fit_part
from pdlang.motion.path.splines import JOINTS, NODES, POSITION, SHARE, Rows, no_rows, write_row
from pdlang.robots.configuration_selection import nudges
from pdlang.robots.kinematics import Joints
from pdlang.robots.robot import Robot

BRIDGE_DISTANCE = 0.05 * MM
BRIDGE_ANGLE = 0.05 * DEGREE

_HALF_WIDTHS = 0.25 / 2.0 ** np.arange(18)  # as shares of the segment
_GOOD_ENOUGH = 0.01  # of the tolerance
_SWINGING_WIDTH = 0.01  # only beside a singularity does a spline need a row as narrow as this
_CHECKED = np.linspace(0, 1, 33)
_PARTS = 4  # rows of a bridge, so that they follow the tool closely too


class _Bridge(NamedTuple):
    miss: float  # as a share of the tolerance
    rows: Rows  # from the start of the segment to the far end of the bridge


def bridged(robot: Robot, start: Joints, move: Move, failed: Attempt) -> Iterator[Attempt]:
    """The ways to make a failed attempt by a bridge over its worst place, the shortest first."""
    place = _singular_place(robot, start, failed)
    if place is None:
        return
    found = []
    # An arm that starts in a singularity may leave it on any of the branches that meet there.
    for nudge in nudges(robot) if place < _HALF_WIDTHS[-1] else [np.zeros(len(start))]:
        records = failed.records.copy()
        if bridge := _best_bridge(robot, start, move, Attempt(records, failed.rows), place, nudge):
            rows, far_end = bridge.rows, bridge.rows[-1, SHARE, :2].sum()
            if far_end < 1:
                rows, count = fit_part.run(robot.model, records, (far_end, 1.0), _end_of(rows), rows, len(rows))
                rows = rows[:count]
            if (far_end >= 1 or records[1]["failure"] == PLANNED) and accept_rows.run(robot.model, records, rows):
                found.append(Attempt(records, rows))
    yield from sorted(found, key=lambda each: travel_of(each, robot, start))


def _singular_place(robot: Robot, start: Joints, failed: Attempt) -> float | None:
    widths = failed.rows[:, SHARE, 1]
    if failed.failure in (OUT_OF_REACH, AXIS_JUMPS):
        place = float(failed.record["failed_share"])
    elif len(widths) and widths.min() < _SWINGING_WIDTH:
        place = float(failed.rows[widths.argmin(), SHARE, 0])
    else:
        return None
    is_in_first_row = not len(widths) or place < _SWINGING_WIDTH
    return 0.0 if is_in_first_row and robot.kinematics.singular_flags(start[: robot.arm_axes]) else place


def _best_bridge(
    robot: Robot, start: Joints, move: Move, failed: Attempt, place: float, nudge: Array
) -> _Bridge | None:
    """A wider one lets the arm go faster, so a narrower one must be clearly more exact."""
    best = None
    for half_width in _HALF_WIDTHS.tolist():
        shares = max(place - half_width, 0.0), min(place + half_width, 1.0)
        bridge = _bridge(robot, start, move, failed, shares, nudge)
        if bridge is None and (best or half_width < _SWINGING_WIDTH):
            break
        if bridge and bridge.miss < (best.miss / 2 if best else 1):
            best = bridge
        if best and best.miss < _GOOD_ENOUGH:
            break
    return best


def _bridge(
    robot: Robot, start: Joints, move: Move, failed: Attempt, shares: tuple[float, float], nudge: Array
) -> _Bridge | None:
    """None if the exact path fails beside it as well."""
    near, far = shares
    width, before = far - near, no_rows(len(start))
    conditions = [(0.0, 0, np.array(start))]  # a place on the bridge, the order of a derivative, and its value
    seed = np.array(start) + nudge
    if near:
        before = _exact_rows(robot, failed, (0.0, near), np.array(start))
        if not len(before):
            return None
        conditions = _conditions(before, near, 0.0, width)
        seed = conditions[0][2] + conditions[1][2]
    if far < 1:
        after = _exact_rows(robot, failed, (far, min(far + width / 8, 1.0)), seed)
        if not len(after):
            return None
        conditions += _conditions(after, far, 1.0, width)
    else:
        end = _end_near(robot, move, failed, seed, start)
        if not np.isfinite(end).all():
            return None
        conditions.append((1.0, 0, end))
    orders = np.arange(len(conditions))
    matrix = [[math.perm(k, order) * at ** max(k - order, 0) for k in orders.tolist()] for at, order, _ in conditions]
    coefficients = np.linalg.solve(matrix, np.array([values for *_, values in conditions]))

    frames = move.style.frames
    reached = frames.pose_at(robot.flange(list((_CHECKED[:, None] ** orders @ coefficients).T)))
    wanted = poses_on(failed.records, near + width * _CHECKED)
    distances = norm(subtract(reached.position, wanted.position))
    angles = 2 * norm(multiply(conjugate(reached.rotation), wanted.rotation)[1:])
    miss = float(max(distances.max() / BRIDGE_DISTANCE, angles.max() / BRIDGE_ANGLE))
    if not miss < 1:
        return _Bridge(math.inf, before)
    rows = np.concatenate([before, np.empty((_PARTS, *before.shape[1:]))])
    for part in range(_PARTS):
        samples = np.zeros((len(NODES), rows.shape[1]))
        samples[:, JOINTS:] = ((part + NODES[:, None]) / _PARTS) ** orders @ coefficients
        tool = frames.pose_at(robot.flange(list(samples[:, JOINTS:].T)))
        samples[:, POSITION:JOINTS] = np.column_stack(np.broadcast_arrays(*tool.position, *tool.rotation))
        write_row(rows, len(before) + part, near + width * part / _PARTS, width / _PARTS, samples)
    return _Bridge(miss, rows)


def _exact_rows(robot: Robot, failed: Attempt, shares: tuple[float, float], seed: Array) -> Rows:
    """None at all if the arm cannot follow that part."""
    rows, count = fit_part.run(robot.model, failed.records, shares, seed, no_rows(len(seed)), 0)
    return rows[: count if failed.failure == PLANNED else 0]


def _conditions(rows: Rows, share: float, at: float, width: float) -> list[tuple[float, int, Array]]:
    return [(at, order, joints_along(rows, np.array([share]), order)[0] * width**order) for order in range(3)]


def _end_near(robot: Robot, move: Move, failed: Attempt, seed: Array, start: Joints) -> Array:
    seed[robot.carried_axes] = np.array(move.joints_from(start))[robot.carried_axes]
    return robot.solve_near(move.style.frames.flange_at(poses_on(failed.records, np.ones(1))), seed[:, None])[:, 0]


def _end_of(rows: Rows) -> Array:
    return np.asarray(rows[-1, JOINTS:].sum(axis=1))
