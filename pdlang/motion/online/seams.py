"""The direction of a seam, where the tool's own travel does not show it: under a weave, and on a part that moves."""

import numpy as np

from pdlang.geometry.algebra import Array, conjugate, rotate, subtract
from pdlang.motion.path.path import PathSegment, poses_on
from pdlang.motion.queue import MotionQueue

_STEP = 1e-4  # of a path segment


def seam_directions(queue: MotionQueue, times: Array, joints: Array) -> Array:
    """A unit vector in the base frame for each of these times and nominal joints; zero for other moves."""
    directions, profile = np.zeros((len(times), 3)), queue.profile
    if profile is None or not len(profile.phases):
        return directions
    for queued in queue.moves:
        if queue.start_time(queued) > times[-1]:
            break
        style, segment = queued.move.style, queued.segment
        if (
            (style.weave or style.frames.carrier)
            and not (style.frames.remote or segment.stands_still)
            and segment.length
        ):
            phases, first = profile.phases, profile.coordinate_of(profile.first)
            coordinates = np.interp(
                times, np.append(profile.start_s, phases["end_s"]), np.append(first, phases["end_coordinate"])
            )
            shares = coordinates - queued.segment_coordinate
            if (own := (shares >= 0) & (shares <= 1)).any():
                directions[own] = _along(segment, shares[own], joints[own])
    return directions


def _along(segment: PathSegment, shares: Array, joints: Array) -> Array:
    records = segment.path.records[segment.index - 1 :]
    behind, ahead = (poses_on(records, (shares + step).clip(0, 1)).position for step in (-_STEP, _STEP))
    base = segment.move.style.frames.at(list(joints.T)).base_in_world
    chords = np.column_stack(rotate(conjugate(base.rotation), subtract(ahead, behind)))
    return np.asarray(chords / np.linalg.norm(chords, axis=1, keepdims=True))
