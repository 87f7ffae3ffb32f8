"""A move in the queue: where it lies on the path, and what became of it."""

import math
from typing import NamedTuple

from msgspec import Struct

from pdlang.motion.move import Move
from pdlang.motion.path.path import PathSegment


class Slowdown(NamedTuple):
    """Where a move runs slower than programmed."""

    speed_share: float
    axis: int  # from 1; 0 if a Cartesian limit rules, or if no limit does
    lacks_look_ahead: bool = False  # the arm was braking to stop on it when the next move became known


class QueuedMove(Struct, eq=False):
    segment: PathSegment
    segment_coordinate: float  # where its segment starts on the path
    start_coordinate: float  # sooner than that, if a blend leads into it
    end_coordinate: float
    blend_shrank: bool = False  # at its end
    started_s: float = math.inf
    ended_s: float = math.inf
    cancelled: bool = False
    slowdown: Slowdown | None = None
    is_synchronised: bool = False  # with a move of another arm

    @property
    def move(self) -> Move:
        return self.segment.move

    def take_plan_of(self, other: "QueuedMove") -> None:
        """For a move that has not started, and has been planned again."""
        for name in self.__struct_fields__:
            setattr(self, name, getattr(other, name))

    def note(self, slowdown: Slowdown) -> None:
        self.slowdown = min(slowdown, self.slowdown or slowdown)
