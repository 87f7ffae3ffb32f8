"""Join new legs to a motion that is under way: for one arm, or for several that move in step.

Joining is a transaction. The first blend is accepted only if the motion already committed can run into it;
otherwise it shrinks, and at last the arm stops on the point.
"""

from bisect import bisect_left
from collections.abc import Sequence
from operator import attrgetter

import numpy as np

from pdlang.motion.blends import Blends
from pdlang.motion.cells import Cell, cut_into_cells
from pdlang.motion.extension import Extension
from pdlang.motion.move import TimeLaw
from pdlang.motion.pieces import SLIVER
from pdlang.motion.timeline import Timeline

_LATE_BLEND_SIZES = (1.0, 0.5, 0.25, 0.0)


def join_on(timelines: Sequence[Timeline], extensions: Sequence[Extension]) -> None:
    """Arms in step get cells with the same edges and the same limits, so that they are timed alike."""
    wanted = _shared([extension.blends() for extension in extensions])
    reach = float(wanted[0].before[0])
    room = extensions[0].station - timelines[0].open_station() if reach else 0.0
    for size in _LATE_BLEND_SIZES:
        share = size * min(1.0, 0.99 * room / reach) if reach else 1.0
        if _try_joining(timelines, extensions, [blends.with_first_scaled(share) for blends in wanted]):
            return
    raise AssertionError("a stop can always be joined")


def _shared(each: list[Blends]) -> list[Blends]:
    """For arms in step, which have one corner: the least reaches of those that blend there."""
    blending = [(blends.before, blends.after) for blends in each if blends.before[0]]
    if len(each) == 1 or not blending:
        return each
    before, after = np.min(blending, axis=0)
    return [blends._replace(before=before, after=after) for blends in each]


def _try_joining(timelines: Sequence[Timeline], extensions: Sequence[Extension], blends: list[Blends]) -> bool:
    courses = [extension.course(own, 1.0) for extension, own in zip(extensions, blends, strict=True)]
    reach = float(blends[0].before[0])
    if any(own.before[0] != reach for own in blends):
        return False
    kept = [timeline.committed(to_the_end=not reach) for timeline in timelines]
    old_cells = [list(profile.cells) for profile in kept]
    if reach:
        old_cells = [_cut_at(cells, each.station - reach) for cells, each in zip(old_cells, extensions, strict=True)]
        courses = [each._replace(exit_rate=cells[-1].exit_rate) for each, cells in zip(courses, old_cells, strict=True)]
    cuts = cut_into_cells(courses, with_boxes=timelines[0].time_law is not TimeLaw.TRAPEZOID)
    timings = []
    for timeline, profile, cells, cut in zip(timelines, kept, old_cells, cuts, strict=True):
        if (timing := timeline.continuing(profile, cells + cut.cells)) is None:
            return False
        timings.append(timing)
    for timeline, timing, extension, own, cut in zip(timelines, timings, extensions, blends, cuts, strict=True):
        timeline.adopt(timing)
        # A cap slows nothing down where the move is too short to get up to it.
        first = len(timing.profile.cells) - len(cut.cells)
        capped = timeline.capped_cells() if cut.slowdowns else set()
        extension.record(own, (found for cell, found in cut.slowdowns.items() if first + cell in capped))
    return True


def _cut_at(cells: list[Cell], station: float) -> list[Cell]:
    index = bisect_left(cells, station - SLIVER, key=attrgetter("end_station"))
    cell = cells[index]
    share = min((station - cell.station) / ((cell.end_station - cell.station) or 1.0), 1.0) or 1.0
    return [*cells[:index], cell._replace(length=cell.length * share, end_station=station)]
