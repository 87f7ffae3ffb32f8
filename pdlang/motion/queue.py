"""The moves of one group of axes, planned so that the arm can stop within them at any moment."""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from pdlang.geometry.algebra import Array
from pdlang.motion.blends import fit_blends
from pdlang.motion.cells import SLIVER, Cell, Course, Slowdown, cut_into_cells, straight_cell
from pdlang.motion.corners import size_blends
from pdlang.motion.legs import Leg, joint_leg, plan_legs
from pdlang.motion.move import Fly, Move, TimeLaw, Trajectory
from pdlang.motion.profile import Profile, Samples, State
from pdlang.motion.spans import Spans, join, straight
from pdlang.motion.timing import Ceiling, ceiling_of, follow
from pdlang.robots.kinematics import Joints
from pdlang.robots.robot import Robot

_AT_REST = State(0, 0.0, 0.0)
_LATE_BLEND_SIZES = (1.0, 0.5, 0.25, 0.0)


class Ticket(Struct, eq=False):
    """A queued move, and what became of it."""

    leg: Leg
    station: float  # where its leg starts
    start_station: float  # sooner than that, if a blend leads into it
    end_station: float
    started_s: float = math.inf
    ended_s: float = math.inf
    cancelled: bool = False
    slowdown: Slowdown | None = None
    blend_shrank: bool = False  # at its end


class _Tail(NamedTuple):
    """The last move, while the next may still blend with it."""

    ticket: Ticket
    spans: Spans
    fly: Fly


class MotionQueue:
    """Every change takes effect at `now_s`, up to which the set-points are committed."""

    def __init__(self, robot: Robot, joints: Joints) -> None:
        self.robot = robot
        self.time_law = TimeLaw.TRAPEZOID  # set before the first move
        self.now_s = 0.0
        self.moving_s = 0.0
        self.end_joints = joints  # where the queued moves lead
        self.tickets: deque[Ticket] = deque()  # of the moves that have not ended
        self._override = 1.0
        self._end_station = 0.0
        self._tail: _Tail | None = None
        self._ceiling = Ceiling([], [])
        self._profile: Profile | None = None
        self._braking: Profile | None = None  # what is left of cancelled moves; the profile comes after it

    @property
    def override(self) -> float:
        """Scales the speed along the path, from 0 (hold) to 1."""
        return self._override

    @override.setter
    def override(self, share: float) -> None:
        if share != self._override:
            self._override = share
            if profile := self._profile:
                self._run(profile.cells, self._ceiling, profile.state_at(self.now_s))

    @property
    def rest_s(self) -> float:
        """When the arm comes to rest, at the end of the queue or under a hold."""
        last = self._profile or self._braking
        return max(last.end_s, self.now_s) if last else self.now_s

    @property
    def joints(self) -> Joints:
        profile = self._braking or self._profile
        return profile.joints_at(self.now_s) if profile else self.end_joints

    @property
    def station(self) -> float:
        profile = self._profile
        return profile.station_of(profile.state_at(self.now_s)) if profile else self._end_station

    def time_at(self, station: float) -> float:
        """When the arm gets to a station, as planned now; infinity if a hold stops it short."""
        return self._profile.time_at(station) if self._profile else self.rest_s

    def start_time(self, ticket: Ticket) -> float:
        if ticket.started_s < math.inf or ticket.cancelled:
            return min(ticket.started_s, ticket.ended_s)
        return self.time_at(ticket.start_station) if self._override else math.inf

    def end_time(self, ticket: Ticket) -> float:
        return ticket.ended_s if ticket.ended_s < math.inf else self.time_at(ticket.end_station)

    def append(self, moves: Sequence[Move]) -> list[Ticket]:
        """Queue as many of the moves as can be made. Raises, and changes nothing, if the first cannot."""
        first = moves[0]
        if len(moves) == 1 and first.trajectory is Trajectory.JOINT and not first.fly and not self._tail:
            legs = [joint_leg(self.robot, self.end_joints, first)]
            tickets = self._tickets(legs)
            if not legs[0].stands_still:
                cells, state = self._ahead()
                cells.append(straight_cell(self.robot, legs[0], self._end_station))
                self._run(cells, ceiling_of(cells), state)
        else:
            legs, spans = plan_legs(self.robot, self.end_joints, moves)
            tickets = self._tickets(legs)
            self._lay_path(tickets, spans)
        self.end_joints, self._end_station = legs[-1].end, tickets[-1].end_station
        self.tickets.extend(tickets)
        return tickets

    def advance(self, time_s: float) -> list[Ticket]:
        """Commit the motion up to a time. Returns the moves that have ended."""
        self.moving_s += min(time_s, self.rest_s) - self.now_s
        self.now_s = time_s
        for ticket in self.tickets:
            if (start_s := self.start_time(ticket)) > time_s:
                break
            ticket.started_s = start_s
        ended = []
        while self.tickets and (end_s := self.end_time(self.tickets[0])) <= time_s:
            ended.append(ticket := self.tickets.popleft())
            ticket.started_s, ticket.ended_s = min(ticket.started_s, end_s), end_s
        if self._braking and self._braking.end_s <= time_s:
            self._braking = None
        if self._profile and self._profile.completes and self._profile.end_s <= time_s:
            self._profile = self._tail = None
        return ended

    def cancel(self) -> list[Ticket]:
        """Brake on the path and drop every move. They are returned, and end when the arm rests."""
        if self._profile:
            braking = self._stopping(self._profile)
            self.end_joints = braking.joints_at(braking.end_s)
            self._braking = braking if braking.phases else self._braking
        self._profile = self._tail = None
        dropped, self.tickets = list(self.tickets), deque()
        for ticket in dropped:
            ticket.cancelled, ticket.ended_s = True, self.rest_s
        return dropped

    def rest_at(self, joints: Joints) -> None:
        """After `cancel`: the arm is known to stand here, whatever was planned."""
        self._braking, self.end_joints = None, joints

    def sample(self, times: Array) -> Samples:
        """The set-points at rising times from `now_s` on."""
        return self._sample(times, self._profile)

    def sample_stop(self, start_s: float, period_s: float) -> Samples:
        """The set-points of a hold that would begin at `start_s`, from one period later until rest."""
        stopping = self._stopping(self._profile, start_s) if self._profile else None
        end_s = max([start_s, *(profile.end_s for profile in (stopping, self._braking) if profile)])
        return self._sample(start_s + period_s * np.arange(1, (end_s - start_s) // period_s + 2), stopping)

    def _sample(self, times: Array, profile: Profile | None) -> Samples:
        rest = self.end_joints if profile is None or profile.completes else profile.joints_at(profile.end_s)
        positions = np.tile(rest, (len(times), 1))
        samples = Samples(positions, np.zeros_like(positions), np.zeros_like(positions), np.zeros(len(times), int))
        low = 0
        for part in (self._braking, profile):
            if part and part.phases and (high := int(np.searchsorted(times, part.end_s))) > low:
                for column, values in zip(samples, part.sample(times[low:high]), strict=True):
                    column[low:high] = values
                low = high
        if profile and not profile.completes:
            samples.lines[low:] = profile.cells[profile.last.cell].line
        return samples

    def _stopping(self, profile: Profile, start_s: float = 0.0) -> Profile:
        start_s = max(start_s, self.now_s, profile.start_s)
        return follow(profile.cells, self._ceiling, profile.state_at(start_s), 0.0, start_s)

    def _run(self, cells: Sequence[Cell], ceiling: Ceiling, state: State) -> None:
        start_s = self._braking.end_s if self._braking else self.now_s
        self._ceiling = ceiling
        self._profile = follow(cells, ceiling, state, self._override, start_s)

    def _ahead(self) -> tuple[list[Cell], State]:
        """The cells that are not yet behind the arm, and its state in the first of them."""
        if self._profile is None:
            return [], _AT_REST
        state = self._profile.state_at(self.now_s)
        return list(self._profile.cells[state.cell :]), state._replace(cell=0)

    def _tickets(self, legs: Sequence[Leg]) -> list[Ticket]:
        tickets, station = [], self._end_station
        for leg in legs:
            tickets.append(Ticket(leg, station, station, station := station + (not leg.stands_still)))
        return tickets

    def _lay_path(self, tickets: list[Ticket], spans: list[Spans]) -> None:
        """Blend the new legs with each other and with the tail, and time the result."""
        tail = self._tail
        moving: list[Ticket] = []
        flies = [tail.fly if tail else None]
        for ticket in tickets:
            if not ticket.leg.stands_still:
                moving.append(ticket)
                flies.append(ticket.leg.move.fly)
            elif not ticket.leg.move.fly:
                flies[-1] = None
        if not moving:
            self._tail = tail if flies[-1] else None
        else:
            new_spans = join(spans)
            self._blend(moving, new_spans._replace(curve=new_spans.curve + 1), flies[:-1])
            last = new_spans.select(new_spans.curve == len(moving) - 1)
            self._tail = _Tail(moving[-1], last._replace(curve=last.curve * 0), flies[-1]) if flies[-1] else None
        # A repeated point must not hold up the program, or the move after it would come too late to blend.
        following = self._tail.ticket.start_station if self._tail else math.inf
        for ticket in reversed(tickets):
            following = min(ticket.start_station, following) if ticket.leg.stands_still else ticket.start_station
            ticket.start_station = following

    def _blend(self, moving: list[Ticket], spans: Spans, flies: list[Fly | None]) -> None:
        tail, robot = self._tail, self.robot
        old_cells, state = self._ahead()
        # With no tail, a leg that stands still takes its place.
        before = tail.ticket.leg if tail else Leg(moving[0].leg.move, self.end_joints, self.end_joints)
        legs = [before, *(ticket.leg for ticket in moving)]
        spans = join([tail.spans if tail else straight(before.start, before.end), spans])
        stress = np.array([fly.stress if fly else 1.0 for fly in flies])
        room = self._end_station - self.station
        for size in _LATE_BLEND_SIZES:
            blends = size_blends(robot, legs, spans, flies)
            if blends.before[0]:
                size *= min(1.0, 0.99 * room / blends.before[0])
                blends.shrunk[0] |= size < 1
                blends.before[0] *= size
                blends.after[0] *= size
            blend_spans = fit_blends(robot, legs, spans, blends)
            cells = _cut_at(old_cells, self._end_station - blends.before[0]) if blends.before[0] else old_cells
            exit_rate = cells[-1].exit_rate if cells else 1.0
            course = Course(legs, spans, blends, blend_spans, stress, self._end_station - 1, exit_rate)
            new_cells, slowdowns = cut_into_cells(robot, course)
            cells = cells + new_cells
            ceiling = ceiling_of(cells)
            # The transaction: the speed already committed must lie under the new ceiling.
            if not blends.before[0] or ceiling.allows(cells, state):
                break
        self._run(cells, ceiling, state)
        owners = [tail.ticket if tail else None, *moving]
        for ticket, reach in zip(moving, blends.before.tolist(), strict=True):
            ticket.start_station -= reach
        for corner in np.flatnonzero(blends.shrunk).tolist():
            if owner := owners[corner]:
                owner.blend_shrank = True
        for index, slowdown in slowdowns.items():
            if owner := owners[index]:
                owner.slowdown = min(slowdown, owner.slowdown or slowdown)


def _cut_at(cells: list[Cell], station: float) -> list[Cell]:
    index = bisect_left(cells, station - SLIVER, key=attrgetter("end_station"))
    cell = cells[index]
    share = min((station - cell.station) / (cell.end_station - cell.station), 1.0)
    return [*cells[:index], cell._replace(length=cell.length * share, end_station=station)]
