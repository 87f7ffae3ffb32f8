"""The moves of one group of axes, planned so that the axes can stop within them at any moment."""

import copy
import math
from collections import deque
from collections.abc import Hashable, Iterable, Sequence

from msgspec import Struct

from pdlang.motion.axis_group import Limits, limits_of, shares_of
from pdlang.motion.blending import Unblended, blend
from pdlang.motion.curve_ends import end_of_curve, may_extend_curve
from pdlang.motion.joining import Joined, join_inside_curve, join_on, stop_instead_of_flying
from pdlang.motion.move import Move, TimeLaw, Trajectory
from pdlang.motion.path.carrying import CarryingArm
from pdlang.motion.path.packing import pack
from pdlang.motion.path.path import Path, PathSegment
from pdlang.motion.path.planning import plan_carried_path, plan_path, plan_rest_of_curve, waiting_path
from pdlang.motion.path.splines import JOINTS
from pdlang.motion.plan_cache import CachedPlan, PlanCache, key_of
from pdlang.motion.queued import QueuedMove
from pdlang.motion.timing.records import SLIVER
from pdlang.motion.timing.timeline import Timeline
from pdlang.robots.kinematics import Joints
from pdlang.robots.robot import Robot


class _OpenEnd(Struct, frozen=True):
    """The last move of a queue that goes anywhere, while the next may still blend with it."""

    queued: QueuedMove
    key: Hashable | None = None  # under which its path is cached
    limits: Limits | None = None  # with which its path was timed, if that is known


class MotionQueue(Timeline):
    """It alone moves its axes: those of an arm, and the auxiliary axes that the robot adds to them."""

    def __init__(self, robot: Robot, joints: Joints) -> None:
        super().__init__(joints)
        self.robot = robot
        self._limits = limits_of(robot)
        self.moving_s = 0.0
        self.moves: deque[QueuedMove] = deque()  # those that have not ended
        self._end_coordinate = 0.0
        self._open_end: _OpenEnd | None = None
        self._cache = PlanCache()
        self._whole = self._limits, self._cache

    @property
    def planned_moving_s(self) -> float:
        """What `moving_s` will be when the arm rests."""
        return self.moving_s + self.rest_s - self.now_s

    def copy(self) -> "MotionQueue":
        """To try out what would happen, with no effect on this one."""
        twin, twins = copy.copy(self), {queued: copy.copy(queued) for queued in self.moves}
        twin.moves = deque(twins.values())
        if end := self._open_end:
            twin._open_end = _OpenEnd(twins.get(end.queued) or copy.copy(end.queued), end.key, end.limits)
        return twin

    @property
    def keeps_headroom(self) -> bool:
        return self._limits is not self._whole[0]

    def keep_headroom(self, speeds: Sequence[float], acceleration: float) -> None:
        """Later moves use only these shares of the axes' limits."""
        limits = shares_of(self._whole[0], speeds, acceleration)
        if limits.tobytes() != self._limits.tobytes():
            self._limits, self._cache = limits, PlanCache()

    def use_whole_limits(self) -> None:
        self._limits, self._cache = self._whole

    def start_time(self, queued: QueuedMove) -> float:
        if queued.started_s < math.inf or queued.cancelled:
            return min(queued.started_s, queued.ended_s)
        return self.time_at(queued.start_coordinate) if self._override else math.inf

    def end_time(self, queued: QueuedMove) -> float:
        return queued.ended_s if queued.ended_s < math.inf else self.time_at(queued.end_coordinate)

    def append(self, moves: Sequence[Move]) -> list[QueuedMove]:
        """Queue as many of the moves as can be made. Raises, and changes nothing, if the first cannot."""
        robot, start, end = self.robot, self.end_joints, self._open_end
        if end and end.queued.is_synchronised:  # such a move blends only into another
            end = None
        may_extend = end and end.limits is self._limits and may_extend_curve(end.queued.segment, moves[0])
        if may_extend and (taken := self._extend_curve(moves)):
            return taken
        packed = pack(robot, moves)
        own_key = key_of(start, moves, packed)
        key = (own_key, end and end.key) if own_key and (end is None or end.key) else None
        cached = self._cache.get(key)
        path = cached.path if cached else plan_path(robot, start, moves, end.queued.segment if end else None, packed)
        joined = None
        if any(path.ends):
            unblended = [Unblended(robot.model, self._limits, path)]
            blended = [cached.blended] if cached else blend(unblended, self.time_law is not TimeLaw.TRAPEZOID)
            if key and not cached:
                self._cache.put(key, CachedPlan(path, blended[0]))
            [joined] = join_on([self], [self._end_coordinate], unblended, blended)
        return self._take(path, moves, end, joined, own_key)

    def synchronised_path(self, move: Move, carrier: tuple[CarryingArm, Path] | None = None) -> Path:
        """For `append_synchronised`. `carrier` is an arm that moves the part meanwhile. Raises if the move fails."""
        after = self._open_end.queued.segment if self._open_end else None
        if carrier is None or not carrier[1].ends[0] or move.trajectory is Trajectory.JOINT:
            return plan_path(self.robot, self.end_joints, [move], after)
        arm, path = carrier
        rows = arm.flange_rows(path.rows[path.records[1]["first_row"] :], JOINTS + len(self.end_joints))
        return plan_carried_path(self.robot, self.end_joints, move, after, rows)

    @staticmethod
    def append_synchronised(
        queues: Sequence["MotionQueue"],
        moves: Sequence[Move],
        paths: Sequence[Path],
        carriers: Sequence[tuple[int, CarryingArm] | None],
    ) -> list[QueuedMove]:
        """Queue one move in each queue, so that all start and end together.

        The queues must be at rest, or hold only synchronised moves. Their overrides must stay equal.
        `carriers` has, for a queue whose part another arm carries, the index of that one.
        """
        if not any(queue.moves for queue in queues):
            for queue in queues:
                queue._end_coordinate = 0.0  # coordinates round differently as they grow
        joined: Sequence[Joined | None] = [None] * len(queues)
        if any(path.ends[0] for path in paths):
            paths = [path if path.ends[0] else waiting_path(path) for path in paths]
            unblended = [
                Unblended(each.robot.model, each._limits, path, carrier)
                for each, path, carrier in zip(queues, paths, carriers, strict=True)
            ]
            blended = blend(unblended, queues[0].time_law is not TimeLaw.TRAPEZOID)
            joined = join_on(queues, [queue._end_coordinate for queue in queues], unblended, blended)
        taken = []
        for queue, move, path, own in zip(queues, moves, paths, joined, strict=True):
            taken += queue._take(path, [move], queue._open_end, own, None)
            taken[-1].is_synchronised = True
        return taken

    def advance(self, time_s: float) -> list[QueuedMove]:
        """Commit the motion up to a time. Returns the moves that have ended."""
        self.moving_s += min(time_s, self.rest_s) - self.now_s
        self.now_s = time_s
        for queued in self.moves:
            if (start_s := self.start_time(queued)) > time_s:
                break
            queued.started_s = start_s
        ended = []
        while self.moves and (end_s := self.end_time(self.moves[0])) <= time_s:
            ended.append(queued := self.moves.popleft())
            queued.started_s, queued.ended_s = min(queued.started_s, end_s), end_s
        self._drop_what_is_over()
        if not self.moves:
            self._open_end = None
            if self._profile and self._profile.end_s <= time_s:
                self._profile = None
        return ended

    def cancel(self) -> list[QueuedMove]:
        """Brake on the path and drop every move. They are returned, and end when the arm rests."""
        self._brake_and_drop()
        dropped, self.moves, self._open_end = list(self.moves), deque(), None
        for queued in dropped:
            queued.cancelled, queued.ended_s = True, self.rest_s
        return dropped

    def withdraw(self, count: int) -> int:
        """Take back the last moves, but for those that the arm needs in order to stop. Returns how many it took."""
        moves = list(self.moves)
        stop = self.stopping_coordinate() - SLIVER if self._profile else -math.inf
        least = kept = max(len(moves) - count, sum(queued.segment_coordinate < stop for queued in moves))
        while kept < len(moves):
            if _is_passed_by(moves[:kept], moves[kept:]):
                kept += 1
            elif self._end_after(moves[:kept], moves[kept:]):
                return len(moves) - kept
            else:
                kept += 1 + (kept - least) // 8  # a smooth law needs more room; each try costs a pass over the path
        return 0

    def _extend_curve(self, moves: Sequence[Move]) -> list[QueuedMove]:
        """As `append`, by planning the end of the queue's curve again. No moves, and no change, if that fails."""
        committed = self.committed(to_the_end=False)
        ending = end_of_curve(self.moves, committed.coordinate_of(committed.last)) if self._profile else []
        if not ending:
            return []
        kept, *replanned = ending
        moves = [*(queued.move for queued in replanned), *moves]
        path = plan_rest_of_curve(self.robot, kept.segment, moves)
        if path is None or len(path.ends) <= len(replanned):
            return []
        [blended] = blend([Unblended(self.robot.model, self._limits, path)], self.time_law is not TimeLaw.TRAPEZOID)
        if (joined := join_inside_curve(self, committed, kept.end_coordinate, blended)) is None:
            return []
        for _ in replanned:
            self.moves.pop()
        self.end_joints, self._end_coordinate = kept.segment.end, kept.end_coordinate
        return self._take(path, moves, _OpenEnd(kept), joined, None, replanned)[len(replanned) :]

    def _end_after(self, kept: Sequence[QueuedMove], dropped: Sequence[QueuedMove]) -> bool:
        last, first = _first_that_moves(reversed(kept)), _first_that_moves(dropped)
        if first and first.start_coordinate == first.segment_coordinate and not first.segment.continues_a_curve:
            if not self.end_at_stop(first.segment_coordinate):
                return False
        elif first and not (
            last and stop_instead_of_flying(self, self.robot, self._limits, last, first.start_coordinate)
        ):
            return False
        self.moves, self._open_end = deque(kept), None
        self.end_joints = last.segment.end if last else dropped[0].segment.start
        self._end_coordinate = dropped[0].segment_coordinate
        if last:
            last.blend_shrank, ending = False, kept[kept.index(last) :]
            if all(queued.move.fly for queued in ending):
                self._open_end = _OpenEnd(last)
            _start_repeated_points_early(ending, self._open_end)
        return True

    def _take(
        self,
        path: Path,
        moves: Sequence[Move],
        before: _OpenEnd | None,
        joined: Joined | None,
        key: Hashable | None,
        replanned: Sequence[QueuedMove] = (),
    ) -> list[QueuedMove]:
        """Enter the moves whose path has been joined on, or that have none.

        `replanned` are the old entries of the first moves. They are updated in place, since programs hold on to them.
        """
        start, coordinate, taken = self.end_joints, self._end_coordinate, []
        befores = joined.blended.befores if joined else [0.0] * len(path.ends)
        for index, (move, end, share) in enumerate(zip(moves, path.ends, befores, strict=False), 1):
            segment, segment_coordinate = PathSegment(move, start, end or start, path, index), coordinate
            if end:
                start, coordinate = end, coordinate + 1
            taken.append(QueuedMove(segment, segment_coordinate, segment_coordinate - share, coordinate))
        for index, queued in enumerate(replanned):
            queued.take_plan_of(taken[index])
            taken[index] = queued
        if joined and (joined.blended.shrunk or joined.slowdowns):
            owners = [before and before.queued, *taken]
            for index in joined.blended.shrunk:
                if owner := owners[index]:
                    owner.blend_shrank = True
            for index, slowdown in joined.slowdowns:
                if owner := owners[index]:
                    owner.note(slowdown)
        self.end_joints, self._end_coordinate = start, coordinate
        if path.open_end > 0:
            self._open_end = _OpenEnd(taken[path.open_end - 1], key, self._limits)
        else:
            self._open_end = None if path.open_end else before
        if not all(path.ends):
            _start_repeated_points_early(taken, self._open_end)
        self.moves.extend(taken)
        return taken


def _first_that_moves(moves: Iterable[QueuedMove]) -> QueuedMove | None:
    return next((queued for queued in moves if not queued.segment.stands_still), None)


def _is_passed_by(before: Sequence[QueuedMove], after: Sequence[QueuedMove]) -> bool:
    """Whether a curve only passes by the point between these moves, so that the arm cannot stop on it."""
    last, first = _first_that_moves(reversed(before)), _first_that_moves(after)
    return bool(last and first and first.segment.continues_a_curve and before[-1].move.pose != last.move.pose)


def _start_repeated_points_early(moves: Sequence[QueuedMove], open_end: _OpenEnd | None) -> None:
    """A move of no length must not hold up the program, or the move after it would come too late to blend."""
    following = open_end.queued.start_coordinate if open_end else math.inf
    for queued in reversed(moves):
        if queued.segment.stands_still:
            queued.start_coordinate = min(queued.start_coordinate, following)
        following = queued.start_coordinate
