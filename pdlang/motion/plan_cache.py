"""A production cycle makes the same moves from the same places again and again. Their paths are planned once."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from pdlang.motion.blending import Blended
from pdlang.motion.move import Move
from pdlang.motion.path.packing import PackedMove
from pdlang.motion.path.path import Path
from pdlang.robots.kinematics import Joints

_MOST_MOVES = 50  # at once; longer series share the cost of planning among their moves anyway
_MOST_BYTES = 16 << 20
_STEPS_PER_RADIAN = 1e11  # of the start, so that rounding does not make each cycle a new one


class CachedPlan(NamedTuple):
    path: Path
    blended: Blended


def key_of(start: Joints, moves: Sequence[Move], packed: Sequence[PackedMove]) -> Hashable | None:
    """All that the segments of these moves depend on; None if they are not worth keeping."""
    if len(packed) > _MOST_MOVES:
        return None
    for move in moves:
        if move.style.weave:  # its phase depends on all the moves before it
            return None
    return *[(value * _STEPS_PER_RADIAN + 0.5) // 1 for value in start], *packed


class PlanCache:
    def __init__(self) -> None:
        self._plans: dict[Hashable, CachedPlan] = {}
        self._bytes = 0

    def get(self, key: Hashable) -> CachedPlan | None:
        return self._plans.get(key)

    def put(self, key: Hashable, plan: CachedPlan) -> None:
        if self._bytes > _MOST_BYTES:
            self._plans, self._bytes = {}, 0
        self._plans[key] = plan
        gridded = plan.blended.gridded
        self._bytes += gridded.records.nbytes + 3 * gridded.rows.nbytes + gridded.grid.nbytes
