"""A production cycle makes the same moves from the same places again and again. Their paths are planned once."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from msgspec.structs import astuple, replace

from pdlang.motion.joining import Draft
from pdlang.motion.legs import Route
from pdlang.motion.move import Move
from pdlang.robots.kinematics import Joints

_MOST_MOVES = 50  # at once; longer runs share the cost of planning among their moves anyway
_MOST_CELLS = 20_000
_DECIMALS = 11  # of the start, so that rounding does not make each cycle a new one


class Plan(NamedTuple):
    route: Route
    draft: Draft

    def route_of(self, moves: Sequence[Move]) -> Route:
        legs = [replace(leg, move=move) for leg, move in zip(self.route.legs, moves, strict=False)]
        return Route(legs, self.route.spans)


def key_of(start: Joints, moves: Sequence[Move]) -> Hashable | None:
    """All that the legs of these moves depend on; None if they are not worth remembering."""
    if len(moves) > _MOST_MOVES:
        return None
    return *(round(value, _DECIMALS) for value in start), *(astuple(replace(move, tag=None)) for move in moves)


class Memory:
    def __init__(self) -> None:
        self._plans: dict[Hashable, Plan] = {}
        self._cells = 0

    def recall(self, key: Hashable) -> Plan | None:
        return self._plans.get(key)

    def keep(self, key: Hashable, plan: Plan) -> None:
        if self._cells > _MOST_CELLS:
            self._plans, self._cells = {}, 0
        untagged = plan.route_of([replace(leg.move, tag=None) for leg in plan.route.legs])
        self._plans[key] = Plan(untagged, plan.draft)
        self._cells += len(plan.draft.cut.stations) + 10
