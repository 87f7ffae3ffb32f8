"""Find the part of a queued curve that is planned again when more of its points become known.

A curve ends exactly on its last point, which is rounded, and is smoothed there from one side only. A blend or a second
curve that began at that end would cost speed. So the next moves are planned together with the last ones before them.
"""

import itertools
import math
from collections.abc import Reversible

from pdlang.motion.move import Move, Trajectory
from pdlang.motion.path.path import PathSegment
from pdlang.motion.path.runs import FEWEST_MOVES, LONGEST_MOVE
from pdlang.motion.queued import QueuedMove
from pdlang.motion.timing.records import SLIVER

_MOST_POINTS = 128  # the smoother reaches over 12 at most, and its influence falls off slowly beyond that


def may_extend_curve(last: PathSegment, move: Move) -> bool:
    """A quick test, so that few moves are planned again in vain."""
    if len(last.path.ends) < FEWEST_MOVES or move.trajectory is not Trajectory.LINEAR:
        return False
    return bool(move.pose and last.move.pose and math.dist(move.pose.position, last.move.pose.position) <= LONGEST_MOVE)


def end_of_curve(moves: Reversible[QueuedMove], committed_coordinate: float) -> list[QueuedMove]:
    """The last moves of a queue: one that ends inside a curve and stays, and all after it, which can be planned again.

    No moves if there is no such curve, or if the arm is too near its end. The very last points may lie on no curve,
    as when a corner comes shortly before them.
    """
    found: list[QueuedMove] = []
    points, count, is_inside_curve = 0, 0, False
    for queued in itertools.takewhile(lambda queued: queued.move.fly, reversed(moves)):
        found.append(queued)
        if queued.segment.stands_still:
            continue
        if is_inside_curve and points >= FEWEST_MOVES:
            count = len(found)
        if points == _MOST_POINTS or queued.start_coordinate <= committed_coordinate + SLIVER:
            break
        points, is_inside_curve = points + 1, queued.segment.continues_a_curve
    return found[:count][::-1]
