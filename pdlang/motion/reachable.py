"""How fast the arm can get on each leg. The s-curve gives up acceleration only for speed that it can use."""

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.motion.limits import JERK_TIME_S, Bounds
from pdlang.motion.pieces import Course, Pieces


def reachable_x(course: Course, pieces: Pieces, allowed: Bounds) -> Array:
    """By piece, about the x that the arm gets up to between the stops or corners at the ends of its leg."""
    leg, in_blend, width = pieces.leg, pieces.in_blend, pieces.width
    in_corner, (speeding, braking) = np.full(len(course.legs) + 1, np.inf), np.zeros((2, len(course.legs)))
    np.minimum.at(in_corner, leg[in_blend], (allowed.cap_at_start * width**2)[in_blend])
    np.maximum.at(speeding, leg, allowed.speeding[0] * allowed.acceleration_share * width * ~in_blend)
    np.maximum.at(braking, leg, allowed.braking[0] * allowed.deceleration_share * width * ~in_blend)
    leg = leg[~in_blend]
    after, before = course.blends.after[leg - 1], np.append(course.blends.before, bool(course.legs[-1].move.fly))[leg]
    first = np.where(after, in_corner[leg], 0) * (2 * after) ** 2
    last = np.where(before, in_corner[leg + 1], 0) * (2 * before) ** 2
    speeding, braking = speeding[leg], braking[leg]
    peak = (2 * speeding * braking + braking * first + speeding * last) / (speeding + braking)
    reachable = np.full(len(width), np.inf)
    top = np.max([first, peak, last], axis=0)
    top[top * JERK_TIME_S**2 > 1] = np.inf  # a leg that is over so soon has no ramp of its own
    reachable[~in_blend] = top / width[~in_blend] ** 2
    return reachable
