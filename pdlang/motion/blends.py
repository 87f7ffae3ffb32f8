"""Fly-by: the end of one leg and the start of the next, laid over each other.

Over a blend, progress on the first leg fades out while progress on the second fades in. The sum of the
two motions joins both legs with continuous curvature, whatever their kind. It is taken in Cartesian
space where both legs are Cartesian, so that a corner stays in its plane, and else in joint space.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pdlang.geometry.algebra import Array, conjugate, multiply
from pdlang.geometry.pose import Pose
from pdlang.geometry.tolerances import SINGULAR
from pdlang.motion.legs import Leg
from pdlang.motion.move import Frames
from pdlang.motion.shapes import Shapes, half_turns
from pdlang.motion.spans import Spans, fit, join, tool_channels
from pdlang.robots.robot import Robot

_SHRINK_ATTEMPTS = 4


class Blends(NamedTuple):
    """By corner: corner i joins leg i to leg i + 1. A reach is a share of its leg; 0 is a stop."""

    before: Array
    after: Array
    holds_speed: Array
    shrunk: Array

    def with_first_scaled(self, share: float) -> "Blends":
        before, after, holds_speed, shrunk = (column.copy() for column in self)
        shrunk[0] |= share < 1
        share *= share > 1e-9  # what is left of a blend as its corner goes by is only rounding
        before[0] *= share
        after[0] *= share
        return Blends(before, after, holds_speed, shrunk)


def fade(progress: Array) -> Array:
    """From 0 to 1, leaving with no slope or curvature and arriving with slope 2 and no curvature."""
    return np.asarray(progress**3 * (2 - progress))


def fade_slope(progress: Array) -> Array:
    return np.asarray(progress**2 * (6 - 4 * progress))


class _Space(NamedTuple):
    """Where a blend is taken."""

    frames: Frames | None  # of the tool whose limits hold in it, which is the first leg's
    is_cartesian: bool


def _space(first: Leg, second: Leg) -> _Space:
    if not (first.shape and second.shape):
        return _Space(None, False)
    frames = first.move.style.frames
    return _Space(frames, frames == second.move.style.frames and not (first.by_wrist or second.by_wrist))


def tool_points(robot: Robot, legs: Sequence[Leg], spans: Spans, corner: int, before: float, after: float) -> Array:
    """Rows of x, y and z of the first leg's tool, all along a blend of these reaches."""
    axes, (frames, is_cartesian) = len(robot.axes), _space(*legs[corner : corner + 2])
    assert frames
    progress, first = np.linspace(0, 1, 201), np.full(201, corner)
    values = spans.at(first, 1 - before * fade(1 - progress)) + spans.at(first + 1, after * fade(progress))
    values -= spans.at(first[:1] + 1, progress[:1])
    return (
        values[axes : axes + 3]
        if is_cartesian
        else np.array(frames.pose_at(robot.flange(list(values[:axes]))).position)
    )


def fit_blends(robot: Robot, legs: Sequence[Leg], spans: Spans, blends: Blends) -> Spans | None:
    """The curve of each blend, numbered by corner. One that the arm cannot follow shrinks, in place."""
    fitted = []
    corners = np.flatnonzero(blends.before).tolist()
    for space, alike in itertools.groupby(corners, lambda corner: _space(*legs[corner : corner + 2])):
        pending = np.array(list(alike))
        for attempt in range(_SHRINK_ATTEMPTS, 0, -1):
            curves, failed = _fit(robot, legs, spans, blends, pending, space)
            fitted.append(curves.select(~np.isin(curves.curve, failed)).renumbered(pending))
            pending = pending[failed]
            if not len(pending):
                break
            blends.shrunk[pending] = True
            for reach in (blends.before, blends.after):
                reach[pending] *= 0.25 if attempt > 1 else 0
    return join(fitted) if fitted else None


def _fit(
    robot: Robot, legs: Sequence[Leg], spans: Spans, blends: Blends, corners: Array, space: _Space
) -> tuple[Spans, Array]:
    axes, frames = len(robot.axes), space.frames
    involved = np.union1d(corners, corners + 1)
    shapes = Shapes([shape for i in involved.tolist() if (shape := legs[i].shape)]) if space.is_cartesian else None
    corner_joints = np.array([legs[corner].end for corner in corners.tolist()]).T

    def sample(which: Array, progress: Array) -> Array:
        corner = corners[which]
        leaving = 1 - blends.before[corner] * fade(1 - progress)
        entering = blends.after[corner] * fade(progress)
        values = spans.at(corner, leaving) + spans.at(corner + 1, entering)
        values[:axes] -= corner_joints[:, which]
        if shapes is None or frames is None:
            values[axes:] = tool_channels(frames.pose_at(robot.flange(list(values[:axes])))) if frames else 0
            return values
        poses = overlay(shapes, np.searchsorted(involved, corner), leaving, entering)
        return np.vstack([robot.solve_near(frames.flange_at(poses), values[:axes]), *poses.position, *poses.rotation])

    curves, failures = fit(
        sample, half_turns(np.array([legs[i].angle + legs[i + 1].angle for i in corners.tolist()]) / 2), robot
    )
    # Near a singularity a blend can pass it on the other side, and so end on another branch.
    arrivals = curves.at(np.arange(len(corners)), np.ones(len(corners))) - spans.at(corners + 1, blends.after[corners])
    astray = np.flatnonzero(~(np.abs(arrivals[:axes]).max(axis=0) < SINGULAR))
    return curves, np.union1d(astray, np.array(list(failures), int))


def overlay(shapes: Shapes, first: Array, leaving: Array, entering: Array) -> Pose:
    """The pose with the given progress on shape `first` and on the one after it."""
    second, zero = first + 1, np.zeros(len(first))
    x, y, z = shapes.positions(first, leaving) + shapes.positions(second, entering) - shapes.positions(second, zero)
    onward = multiply(conjugate(shapes.rotations(second, zero)), shapes.rotations(second, entering))
    return Pose((x, y, z), multiply(shapes.rotations(first, leaving), onward))
