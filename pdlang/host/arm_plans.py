"""What the scene needs to know about the arms' moves: where they lead, and which statements made them."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from pdlang.errors import Place
from pdlang.geometry.algebra import ZERO, Vector
from pdlang.geometry.frames import Frames
from pdlang.geometry.pose import Pose
from pdlang.hardware.guards import cancelling_whens
from pdlang.robots.kinematics import Joints
from pdlang.runtime.machine import Machine
from pdlang.runtime.moves.handles import handle_of
from pdlang.runtime.moves.settings import frames_of
from pdlang.runtime.vm.clock import TICK_S, ticks_before
from pdlang.runtime.vm.values import first_unset
from pdlang.scene.scene import Stretch
from pdlang.stream.stream import where_programs_stand

_MOST_MOVES_AHEAD = 50  # in which to look for the next stop


class _Noted(NamedTuple):
    """A move, which its queue may have forgotten by the time that the scene asks."""

    start_s: float
    end_s: float
    start: Joints
    end: Joints
    flies: bool
    place: Place
    frames: Frames


class ArmPlans:
    """The scene's Plans. Arms count from 0."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._moves: list[list[_Noted]] = [[] for _ in machine.arms]  # the latest that has started comes first
        self._frames = [Frames() for _ in machine.arms]  # as the $variables last gave them in full
        self._stated: list[tuple[object, ...]] = [() for _ in machine.arms]  # the values that gave those
        self._own_tools: list[Frames | None] = [None for _ in machine.arms]  # of a move with another than $TOOL
        self._supposed: dict[int, tuple[float, Joints]] = {}
        self.note(machine.clock.now_s)

    def note(self, until_s: float) -> float:
        """Before time passes. Returns the time up to which no arm's base changes."""
        now_s = self._machine.clock.now_s
        for number, arm in enumerate(self._machine.arms):
            noted = self._moves[number] = self._upcoming(number, until_s) or self._moves[number][-1:]
            if arm.queue.moves:
                frames, variables = noted[0].frames, self._variables(number)
                self._own_tools[number] = frames if frames[1:] != variables[1:] else None
                changes = (each.start_s for each in noted if each.frames.base_in_world != frames.base_in_world)
                until_s = min([until_s, *(start_s for start_s in changes if start_s > now_s)])
        return until_s

    def _upcoming(self, arm: int, until_s: float) -> list[_Noted]:
        """The moves that start by then, and those that follow them without a stop."""
        queue, noted, beyond = self._machine.arms[arm].queue, list[_Noted](), 0
        for queued in queue.moves:
            start_s, move, segment = queue.start_time(queued), queued.move, queued.segment
            beyond += start_s > until_s
            if noted and beyond and (beyond > _MOST_MOVES_AHEAD or not noted[-1].flies):
                break
            times, place = (start_s, queue.end_time(queued)), handle_of(queued).place
            noted.append(_Noted(*times, segment.start, segment.end, bool(move.fly), place, move.style.frames))
        return noted

    def stretch(self, until_s: float) -> Stretch:
        """The set-points from now: at each tick while an arm moves, and at both ends."""
        arms, now_s = self._machine.arms, self._machine.clock.now_s
        rest_s = min(max(arm.motion.rest_s for arm in arms), until_s)
        first = ticks_before(now_s)
        ticks = np.arange(first + (first * TICK_S <= now_s), ticks_before(rest_s), dtype=float) * TICK_S
        times = np.concatenate([[now_s], ticks, sorted({rest_s, until_s} - {now_s})])
        return Stretch(times, [arm.motion.sample(times).positions for arm in arms])

    def _variables(self, arm: int) -> Frames:
        values = self._machine.arms[arm].variables.values
        stated = *values["BASE"], *values["TOOL"], values["TOOL_RMT"]
        if first_unset([values["BASE"], values["TOOL"], values["UFRAME"]]) is None and stated != self._stated[arm]:
            self._frames[arm], self._stated[arm] = frames_of(values)[0], stated
        return self._frames[arm]

    def base(self, arm: int) -> Pose:
        moves = self._machine.arms[arm].queue.moves
        return (moves[0].move.style.frames if moves else self._variables(arm)).base_in_world

    def tool_point(self, arm: int) -> Vector:
        frames = self._own_tools[arm] or self._variables(arm)
        return ZERO if frames.remote else frames.tool.position

    @contextmanager
    def supposing(self, arm: int, end_s: float, end: Joints) -> Iterator[None]:
        """Meanwhile the arm counts as on its way there, by a move that is only tried."""
        self._supposed[arm] = end_s, end
        try:
            yield
        finally:
            del self._supposed[arm]

    def arrivals(self, arm: int, t_s: float) -> list[tuple[float, Joints]]:
        if arm in self._supposed:
            return [self._supposed[arm]]
        watched, found = self._machine.arms[arm], []
        ahead = [move for move in self._moves[arm] if t_s <= move.end_s < math.inf] if self._is_current(arm) else []
        for move in ahead:
            found.append((move.end_s, watched.corrected(move.end, move.end_s)))
            if not move.flies:
                break
        if ahead and watched.measured:  # it lags, so it may still be arriving where this move starts
            found.append((t_s, watched.corrected(ahead[0].start, t_s)))
        if not ahead or any(cancelling_whens(watched)):  # a search may end anywhere
            found.append((t_s, self._joints_at(arm, t_s)))
        return found

    def _is_current(self, arm: int) -> bool:
        """Cancelled moves lead nowhere."""
        watched = self._machine.arms[arm]
        return bool(watched.queue.moves or watched.measured)

    def _joints_at(self, arm: int, t_s: float) -> Joints:
        motion, now_s = self._machine.arms[arm].motion, self._machine.clock.now_s
        return tuple(motion.sample(np.array([max(t_s, now_s)])).positions[0].tolist())

    def place(self, arm: int, t_s: float) -> Place | None:
        watched = self._machine.arms[arm]
        started = [move for move in self._moves[arm] if move.start_s <= t_s]
        if started and (t_s <= started[-1].end_s or t_s < watched.queue.rest_s):
            return started[-1].place
        return where_programs_stand(watched)
