"""A start pose for an arm whose file gives none. All axes at zero is usually singular."""

import itertools
import math

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.geometry.pose import Pose
from pdlang.robots.kinematics import Joints
from pdlang.robots.solvers.base import ChainSolver

_POSTURES = 2500
_FINALISTS = 24
_COST_OF_A_FLAG = 3
_STEPS = 0.06 * np.hstack([np.eye(3), -np.eye(3)])  # metres


def start_pose(solver: ChainSolver, ranges: Array) -> Joints:
    """Joints in round numbers, from which the tool can move in many directions."""
    options = [_round_values(low, high, s) for (low, high), s in zip(ranges.tolist(), solver.slides, strict=True)]
    for axis in {0, *solver.held_axes, *([len(options) - 1] if solver.freedom >= 5 else [])}:
        del options[axis][1:]
    if math.prod(map(len, options)) <= _POSTURES:
        postures = np.array(list(itertools.product(*options))).T
    else:
        random = np.random.default_rng(0)
        postures = np.array([random.choice(values, _POSTURES) for values in options])
    oddness = np.abs(postures - np.array([values[:1] for values in options])).sum(axis=0)
    roomiest, most_room = postures[:, 0], -1
    for posture in _finalists(solver, postures.T, (_merits(solver, postures) - 0.08 * oddness).round(6)):
        if (room := _room(solver, posture, ranges)) > most_room:
            roomiest, most_room = posture, room
        if room == _STEPS.shape[1]:
            break
    return tuple(roomiest.tolist())


def _finalists(solver: ChainSolver, postures: Array, merits: Array) -> Array:
    """The best postures, once each flag has lowered their merits. The flags of hopeless ones are not worked out."""
    best: list[tuple[float, int]] = []
    for index in np.argsort(-merits, kind="stable").tolist():
        if len(best) == _FINALISTS and -merits[index] > best[-1][0]:
            break
        flags = sum(side < 0 for side in solver.sides(postures[index]).values())
        best = sorted([*best, (round(_COST_OF_A_FLAG * flags - merits[index], 6), index)])[:_FINALISTS]
    return np.asarray(postures[[index for _, index in best]])


def _round_values(low: float, high: float, slides: bool) -> list[float]:
    """The values to try for an axis, the most neutral first."""
    margin = min((high - low) / 4, math.radians(20))
    values = [] if slides else [math.radians(angle) for angle in (0, 45, -45, 90, -90, 135, -135)]
    return [value for value in values if low + margin <= value <= high - margin] or [(low + high) / 2]


def _merits(solver: ChainSolver, postures: Array) -> Array:
    """A score for each posture.

    Being clear of singularities counts most; then a tool above the floor, and a tool that points down.
    """
    jacobians, frames = solver.chain.scaled_jacobians(postures), solver.frames(list(postures))
    rows = np.delete(jacobians, solver.held_axes, axis=2)[:, : 3 if solver.places_only else 6]
    ease = np.linalg.svd(rows, compute_uv=False)[:, -1]
    height, wrist_height = (frame.position[2] / solver.chain.size for frame in (frames[-1], frames[-3:][0]))
    down = np.abs(jacobians[:, 5, -1]) ** 4 * np.where(height <= wrist_height + 1e-9, 1.0, 0.5)
    return np.asarray(10 * np.minimum(ease / (ease.max() or 1), 0.5) + 2 * np.minimum(height, 0.3) + down)


def _room(solver: ChainSolver, posture: Array, ranges: Array) -> int:
    """In how many of six directions the tool can take a step from a posture."""
    x, y, z = _STEPS
    joints = solver.solve_near(Pose((x, y, z)) @ solver.flange(posture.tolist()), posture[:, None].repeat(6, axis=1))
    return int(((joints >= ranges[:, :1]) & (joints <= ranges[:, 1:])).all(axis=0).sum())
