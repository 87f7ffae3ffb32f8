"""What the tests of motion share. Millimetres and degrees, on the default arm."""

import numpy as np

import pdlang
from support.checker import TICK_S, Limits
from support.running import down, run

CORNER = [(700, -200, 600), (1000, -200, 600), (1000, 200, 600)]
LAWS = ["trapezoid", "s-curve", "cubic", "cycloidal"]
SIX = Limits.of(pdlang.load_robot("comau-six"))


def cartesian_fly(speed=0.25, mode="FLY_TOL", distance=10):
    settings = {"SPD_OPT": "SPD_LIN", "LIN_SPD": speed, "FLY_TYPE": "FLY_CART", "FLY_TRAJ": mode, "FLY_DIST": distance}
    return "; ".join(f"${name} := {value}" for name, value in settings.items())


def chain(points, **fly):
    """Go to the first point, and fly through the others."""
    flights = [f"MOVEFLY LINEAR TO {down(*point)} ADVANCE" for point in points[1:]]
    return "\n".join([cartesian_fly(**fly), f"MOVE JOINT TO {down(*points[0])}", *flights])


def fly_through(points, time_law="trapezoid", **fly):
    """The recording, and the rows from the first point on."""
    done = run(chain(points, **fly), time_law=time_law)
    assert close(done.xyz[-1], points[-1])
    return done, done.after("JOINT")


def close(actual, expected, tolerance=0.01):
    return np.abs(np.asarray(actual) - expected).max() <= tolerance


def nearest(points, point):
    return np.linalg.norm(points - point, axis=1).min()


def seconds(rows):
    return len(rows) * TICK_S


def jerk_shares(joints, limits=SIX):
    """The highest jerk of each axis, as a share of its acceleration limit in 50 ms."""
    padded = np.pad(joints, ((2, 2), (0, 0)), mode="edge")
    return np.abs(np.diff(padded, 3, axis=0)).max(axis=0) / TICK_S**3 / (limits.acceleration / 0.05)
