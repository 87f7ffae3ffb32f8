"""Change the end of a path while the arm is moving on it: for one arm, or for several in synchronised motion.

Each change is a transaction. A blend is accepted only if the motion that is already committed can run into it;
otherwise it shrinks, and at last the arm stops on the point.
"""

import math
from collections.abc import Sequence

from msgspec import Struct

from pdlang.kernels import with_own_dtype
from pdlang.motion.axis_group import Limits
from pdlang.motion.blending import Blended, Unblended, with_first_blend_scaled
from pdlang.motion.move import TimeLaw
from pdlang.motion.path.blends import fit_blends
from pdlang.motion.path.path import PathSegment
from pdlang.motion.path.planning import path_to_own_target
from pdlang.motion.queued import QueuedMove, Slowdown
from pdlang.motion.timing.grid import BlendedPath, GriddedPath, gridded
from pdlang.motion.timing.passes import ROUNDING, forward_pass, spliced
from pdlang.motion.timing.profile import NO_PHASES, Profile
from pdlang.motion.timing.records import INTERVAL, NOTED_SHARE, SLIVER
from pdlang.motion.timing.slowdowns import find_slowdowns
from pdlang.motion.timing.timeline import Timeline
from pdlang.robots.robot import Robot

_LATE_BLEND_SHARES = (1.0, 0.5, 0.25, 0.0)
_ROOM_USED = 0.99  # of the path that is still open, so that a blend never starts under the arm


class Joined(Struct, frozen=True):
    blended: Blended  # as it was accepted
    slowdowns: list[tuple[int, Slowdown]]  # each with its segment


class _Continuation(Struct, frozen=True):
    profile: Profile
    was_braking: bool  # for the old end of the path, which the new one does not call for


def join_on(
    timelines: Sequence[Timeline], coordinates: Sequence[float], paths: Sequence[Unblended], blended: Sequence[Blended]
) -> list[Joined]:
    """Lay each path at its coordinate, which is the end of its timeline."""
    before = blended[0].first_before
    kept = [timeline.committed(to_the_end=not before) for timeline in timelines]
    room = coordinates[0] - kept[0].coordinate_of(kept[0].last) if before else 0.0
    for late_share in _LATE_BLEND_SHARES:
        tried, share = blended, late_share * min(1.0, _ROOM_USED * room / before) if before else 1.0
        if share < 1:
            tried = with_first_blend_scaled(paths, blended, share, timelines[0].time_law is not TimeLaw.TRAPEZOID)
        if joined := _try_joining(timelines, kept, coordinates, tried, is_late=share < 1):
            return joined
    raise AssertionError("a stop can always be joined")


def join_inside_curve(timeline: Timeline, kept: Profile, coordinate: float, blended: Blended) -> Joined | None:
    """Lay a path in place of all that follows its coordinate. None if the arm is too fast for it."""
    if (continuation := _continuing(timeline, kept, coordinate, blended.gridded, coordinate)) is None:
        return None
    timeline.adopt(continuation.profile)
    return _joined(timeline, continuation, blended, kept if continuation.was_braking else None)


def stop_instead_of_flying(
    timeline: Timeline, robot: Robot, limits: Limits, queued: QueuedMove, blend_coordinate: float
) -> bool:
    """End the path on a move's own target, without the blend that leaves it at `blend_coordinate`.

    A move that is a part of a curve ends beside its target, and so is planned again from its start. Returns False, and
    changes nothing, if the arm is too fast for that.
    """
    is_in_curve = blend_coordinate == queued.end_coordinate
    if is_in_curve and not queued.segment.record["primitive"]["stretch"]:
        return False
    cut = queued.segment_coordinate if is_in_curve else blend_coordinate
    kept = timeline.committed(to_the_end=False)
    if kept.coordinate_of(kept.last) >= cut - SLIVER:
        return False
    if (path := path_to_own_target(robot, queued.segment, refits=is_in_curve)) is None:
        return False
    rows = fit_blends.run(robot.model, path.records, path.rows)[0]
    path.records[1]["join"]["after"] = cut - queued.segment_coordinate  # the grid starts where a blend would join it
    [rest] = gridded([BlendedPath(limits, path.records, rows)], timeline.time_law is not TimeLaw.TRAPEZOID)
    if not is_in_curve:
        rest.grid[0]["entry_ratio"] = rest.grid[0]["width"] ** -2
    if (
        continuation := _continuing(timeline, kept, cut, rest, queued.segment_coordinate, at_any_override=False)
    ) is None:
        return False
    timeline.adopt(continuation.profile)
    if is_in_curve and (end := path.ends[0]):
        path.records[1]["join"]["after"] = 0.0
        queued.segment = PathSegment(queued.move, queued.segment.start, end, path, 1)
    return True


def _try_joining(
    timelines: Sequence[Timeline],
    kept: Sequence[Profile],
    coordinates: Sequence[float],
    blended: Sequence[Blended],
    is_late: bool,
) -> list[Joined]:
    """Nothing if any arm is too fast."""
    before, profiles, joined = blended[0].first_before, [], []
    for timeline, own_kept, coordinate, own in zip(timelines, kept, coordinates, blended, strict=True):
        now = own_kept
        if is_late and not before:
            own_kept = timeline.committed(to_the_end=True)
        cut = coordinate - before if before else math.inf
        if (continuation := _continuing(timeline, own_kept, cut, own.gridded, coordinate)) is None:
            return []
        profiles.append(continuation.profile)
        too_late_for = (now if before else own_kept) if continuation.was_braking or is_late else None
        joined.append(_joined(timeline, continuation, own, too_late_for))
    for timeline, profile in zip(timelines, profiles, strict=True):
        timeline.adopt(profile)
    return joined


def _joined(timeline: Timeline, continuation: _Continuation, blended: Blended, too_late_for: Profile | None) -> Joined:
    """`too_late_for` is the committed motion, if the arm had begun to brake before the new path came."""
    added = blended.gridded
    slowdowns = _slowdowns(timeline, continuation.profile, len(added.grid)) if added.may_slow else []
    if too_late_for:
        slowdowns += _for_want_of_look_ahead(timeline, too_late_for)
    return Joined(blended, slowdowns)


def _continuing(
    timeline: Timeline, kept: Profile, cut: float, added: GriddedPath, coordinate: float, at_any_override: bool = True
) -> _Continuation | None:
    """None if the arm would be too fast for the new path.

    `at_any_override` judges the speed that the arm would have at 100 %, so that a blend does not depend on it.
    """
    grid, rows, old_bound, bound = spliced.run(kept.grid, kept.rows, kept.last, cut, added.grid, added.rows, coordinate)
    speed_sq, scale = kept.last[2], timeline.override * timeline.override
    nominal = min(speed_sq / scale, old_bound) if scale else 0.0
    if speed_sq and not timeline.is_smooth and max(speed_sq, nominal if at_any_override else 0.0) > bound * ROUNDING:
        return None
    grid = with_own_dtype(grid, INTERVAL)
    if (profile := timeline.timed(kept, grid, rows)) is None:
        later = (timeline.timed(each, grid, rows) for each in timeline.longer_commitments(cut))
        if (profile := next(filter(None, later), None)) is None:
            return None
    is_held_back = timeline.is_smooth or nominal * ROUNDING >= old_bound
    return _Continuation(profile, bool(nominal) and is_held_back and old_bound < NOTED_SHARE**2 * bound)


def _slowdowns(timeline: Timeline, profile: Profile, new_intervals: int) -> list[tuple[int, Slowdown]]:
    grid, fastest = profile.grid, profile.phases
    if timeline.override != 1 or timeline.is_smooth:
        fastest = forward_pass.run(grid, NO_PHASES, profile.first, 1.0, 0.0)[0]
    smooth = profile.phases if timeline.is_smooth else NO_PHASES
    found = find_slowdowns.run(grid, len(grid) - new_intervals, fastest, smooth, timeline.override)
    return [(int(segment), Slowdown(share, int(axis))) for segment, share, axis in found.tolist()]


def _for_want_of_look_ahead(timeline: Timeline, kept: Profile) -> list[tuple[int, Slowdown]]:
    """How slow the arm is on segment 0, where `kept` ends and the new path can first make a difference."""
    index, progress, speed_sq = kept.last
    interval = kept.grid[index]
    highest = (interval["max_speed_sq"] + interval["max_speed_sq_slope"] * progress) * timeline.override**2
    share = math.sqrt(speed_sq / highest) if highest else 1.0
    return [(0, Slowdown(share * float(interval["speed_share"]), 0, True))] if share < NOTED_SHARE else []
