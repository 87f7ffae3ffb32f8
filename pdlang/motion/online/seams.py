"""The direction of the seam and the user frame, tick by tick, where the planned joints alone do not tell them.

Under a weave the tool travels along the wave, and on a part that turns it may stand still in the world. The splines of
the path have the tool on the seam, in the frame of the part, so both are read from there.
"""

import itertools

import numpy as np

from pdlang.geometry.algebra import Array, conjugate, multiply, rotate
from pdlang.motion.move import Move
from pdlang.motion.online.records import GUIDE_COLUMNS, HEADING, IS_GUIDED, USER_FRAME
from pdlang.motion.path.splines import DEGREE, JOINTS, POSITION, QUATERNION, SHARE
from pdlang.motion.path.weaving import LEAD_SHARE
from pdlang.motion.queue import MotionQueue
from pdlang.motion.timing.phases import distance_after
from pdlang.motion.timing.profile import Profile

_LEAST_SLOPE = 1e-8  # metres in a row, that give a direction
_ORDERS = np.arange(DEGREE + 1)


def no_guides(ticks: int) -> Array:
    """The heading and the user frame stay as they are."""
    guides = np.zeros((ticks, GUIDE_COLUMNS))
    guides[:, IS_GUIDED] = True
    return guides


def guides_at(queue: MotionQueue, times: Array) -> Array:
    """One row for each of these rising times, as records.py describes it."""
    guides, profile = no_guides(len(times)), queue.profile
    if profile is None or not len(profile.phases):
        return guides
    moves = list(itertools.takewhile(lambda queued: queue.start_time(queued) <= times[-1], queue.moves))
    if not any(queued.move.style.weave or queued.move.style.frames.carrier for queued in moves):
        guides[times >= profile.start_s, IS_GUIDED] = False
        return guides
    ends = np.searchsorted(times, [queue.end_time(queued) for queued in moves])
    for queued, (first, end) in zip(moves, itertools.pairwise([0, *ends]), strict=True):
        if end > first:
            guides[first:end] = _guides_of(queued.move, profile, times[first:end])
    return guides


def _guides_of(move: Move, profile: Profile, times: Array) -> Array:
    rows, at = _places(profile, times)
    powers, frames = at[:, None] ** _ORDERS, move.style.frames
    slopes = (rows[:, POSITION:QUATERNION, 1:] * (_ORDERS[1:] * powers[:, :-1])[:, None]).sum(axis=2)
    tool_on_part = (rows[:, QUATERNION:JOINTS] * powers[:, None]).sum(axis=2)
    has_pose = tool_on_part.any(axis=1)  # a joint move has none
    on_seam = has_pose & (rows[:, SHARE, 1] != LEAD_SHARE)
    travels = on_seam & (np.linalg.norm(slopes, axis=1) > _LEAST_SLOPE)
    part_in_flange = multiply(frames.tool.rotation, conjugate(tuple(tool_on_part.T)))
    # A remote tool travels over the part, which is the flange's own frame. So the flange goes the other way.
    headings = -slopes if frames.remote else np.transpose(rotate(part_in_flange, tuple(slopes.T)))
    guides = np.zeros((len(times), GUIDE_COLUMNS))
    guides[:, IS_GUIDED] = has_pose
    guides[travels, HEADING:USER_FRAME] = headings[travels]
    if frames.carrier:
        user_in_flange = multiply(part_in_flange, move.frame.frame_in_world.rotation)
        guides[on_seam, USER_FRAME:] = np.transpose(user_in_flange)[on_seam]
    return guides


def _places(profile: Profile, times: Array) -> tuple[Array, Array]:
    """For each time, the channels before the joints of the row on which the arm is, and how far along that row."""
    phases, grid = profile.phases, profile.grid
    phases = phases[np.searchsorted(phases["end_s"], times, side="right").clip(max=len(phases) - 1)]
    elapsed, intervals = times.clip(phases["start_s"], phases["end_s"]) - phases["start_s"], phases["interval"]
    progress = phases["progress"] + distance_after(elapsed, phases["speed"], phases["acceleration"], phases["jerk"])
    at = grid["row_start"][intervals] + grid["row_width"][intervals] * progress
    return profile.rows[grid["row"][intervals], :JOINTS], at
