"""Judge motion from its set-points alone, by finite differences. It shares no code with the planner."""

from typing import NamedTuple

import numpy as np

TICK_S = 0.002
RANGE_SLACK = 1e-6  # degrees or mm
SPEED_SLACK = 1.001
ACCELERATION_SLACK = 1.01


class Limits(NamedTuple):
    """By axis, in degrees or mm."""

    low: np.ndarray
    high: np.ndarray
    speed: np.ndarray
    acceleration: np.ndarray

    @classmethod
    def of(cls, robot):
        return cls(*(np.array([axis[:4] for axis in robot.axes]).T / robot.units))


def violations(times, joints, limits, start=None):
    """What is wrong with a trace that should begin and end at rest."""
    if not np.isfinite(joints).all():
        return ["a set-point is not finite"]
    found = []
    if not np.allclose(np.diff(times), TICK_S, rtol=0, atol=1e-7):
        found.append("the rows are not one tick apart")
    if start is not None and not np.allclose(joints[0], start, rtol=0, atol=RANGE_SLACK):
        found.append(f"it starts at {joints[0]}, not where the arm is")
    padded = np.vstack([joints[:1], joints, joints[-1:]])
    excesses = {
        "leaves its range": np.maximum(limits.low - joints, joints - limits.high) - RANGE_SLACK,
        "is too fast": np.abs(np.diff(padded, axis=0))[:-1] / TICK_S / limits.speed - SPEED_SLACK,
        "accelerates too hard": np.abs(np.diff(padded, 2, axis=0)) / TICK_S**2 / limits.acceleration
        - ACCELERATION_SLACK,
    }
    for fault, excess in excesses.items():
        row, axis = np.unravel_index(excess.argmax(), excess.shape)
        if excess[row, axis] > 0:
            found.append(f"axis {axis + 1} {fault} at {times[row]:.3f} s, by {excess[row, axis]:.3g}")
    return found


def comau_flange(lengths, joints, parallelogram=False):
    """4x4 flange poses in mm, straight from the DH table."""
    d1, a1, a2, a3, d4, d6 = lengths
    q = np.array(joints, float, ndmin=2)
    q[:, 2] += parallelogram * q[:, 1]
    thetas = np.radians(q * [-1, 1, -1, -1, 1, -1] + [0, -90, -90, 0, 0, 180]).T
    pose = np.eye(4)
    rows = zip(thetas, (d1, 0, 0, d4, 0, d6), (a1, a2, a3, 0, 0, 0), np.radians([-90, 0, -90, 90, -90, 0]), strict=True)
    for theta, d, a, alpha in rows:
        turn = np.tile(np.eye(4), (len(q), 1, 1))
        turn[:, 0, 0] = turn[:, 1, 1] = np.cos(theta)
        turn[:, 1, 0], turn[:, 0, 1] = np.sin(theta), -np.sin(theta)
        cos, sin = np.cos(alpha), np.sin(alpha)
        pose = pose @ turn @ np.array([[1, 0, 0, a], [0, cos, -sin, 0], [0, sin, cos, d], [0, 0, 0, 1]])
    return pose


def distance_to_polyline(points, corners):
    corners = np.array(corners, float)
    starts, chords = corners[:-1], np.diff(corners, axis=0)
    offsets = points[:, None] - starts
    along = ((offsets * chords).sum(axis=2) / (chords**2).sum(axis=1).clip(1e-30)).clip(0, 1)
    return np.linalg.norm(offsets - along[..., None] * chords, axis=2).min(axis=1)
