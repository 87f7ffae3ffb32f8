"""How far an offset of the axes can move the flange, in whatever pose the arm is."""

import math

import numpy as np

from pdlang.geometry.algebra import Array, rotate
from pdlang.robots.chain import Link
from pdlang.robots.robot import Robot


def levers(robot: Robot) -> Array:
    """The matrix L such that an offset d moves the flange by at most the sum of |L d|.

    Each joint swings the rest of the arm, taken as stretched out. The turns of parallel joints are added first.
    """
    chain = robot.chain
    assert chain is not None
    links, rows = chain.links, []
    steps = np.array([*(link.origin.position for link in links[1:]), chain.flange.position])
    ends = np.array([max(abs(axis.low), abs(axis.high)) for axis in robot.axes[: robot.arm_axes]])
    travels = np.abs(chain.coupling) @ np.where(chain.axis_slides, ends, 0)
    carried = np.zeros(chain.axis_count)
    for index, (link, step, own) in enumerate(zip(links, steps, chain.coupling, strict=True)):
        turn, sign = carried + own, _parallel(link, links[index + 1]) if index + 1 < len(links) else 0
        rest = 0 if sign else np.linalg.norm(steps[index + 1 :], axis=1).sum() + travels[index + 1 :].sum()
        rows.append(own if link.slides else turn * (np.linalg.norm(np.cross(link.axis, step)) + rest))
        carried = sign * turn
    return np.array(rows)


def _parallel(link: Link, following: Link) -> int:
    """1 or -1 if both turn about parallel axes, and else 0."""
    cosine = float(np.dot(link.axis, rotate(following.origin.rotation, following.axis)))
    return round(cosine) if math.isclose(abs(cosine), 1) and not (link.slides or following.slides) else 0
