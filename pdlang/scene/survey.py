"""Ask whether poses and joint moves are free, as a search for a route or a placement does many times."""

import itertools
import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.scene.contacts import Contacts, Pair
from pdlang.scene.space import Space

_STEP = 0.01  # radians between the rows of a move, for an arm whose links do not turn in proportion to its axes


class Survey:
    """It holds until the scene changes. Arms count from 0, and one that is not asked about stays where it is.

    The margin is kept from the cell and from the other arm, but not between the links of one arm.
    """

    def __init__(self, space: Space, contacts: Contacts, joints: Sequence[Array], margin: float) -> None:
        self._space, self._contacts, self._joints, self._margin = space, contacts, joints, margin

    @cached_property
    def _groups(self) -> list[tuple[Array, float]]:
        """The pairs that must not touch, by their margin. Sorting them costs as much as dozens of queries."""
        world, must_not_touch = self._space.world, self._contacts.must_not_touch
        own = world.select(lambda *pair: must_not_touch(*pair) and self._is_within_an_arm(pair))
        others = world.select(lambda *pair: must_not_touch(*pair) and not self._is_within_an_arm(pair))
        return [(others, self._margin), (own, 0.0)]

    def _is_within_an_arm(self, bodies: tuple[int, int]) -> bool:
        first, second = (self._space.mounts[thing].arm for thing in self._contacts.pair_of(bodies))
        return first is not None and first == second

    def contacts(self, arm: int, joints: Array) -> list[Pair]:
        world, [row] = self._space.world, self._rows(arm, joints[None])
        near = [bodies for bodies in world.contacts(row, self._margin) if self._contacts.must_not_touch(*bodies)]
        touching = world.contacts(row) if self._margin and near else near
        return [self._contacts.pair_of(each) for each in near if each in touching or not self._is_within_an_arm(each)]

    def first_contact(self, arm: int, start: Array, end: Array) -> tuple[float, Pair] | None:
        """The share of the way, and the pair."""
        world, count = self._space.world, 1
        if self._space.robots[arm].chain is None:
            count += math.floor(np.abs(end - start).max() / _STEP)
        for step, rows in enumerate(itertools.pairwise(self._rows(arm, np.linspace(start, end, count + 1)))):
            events = (world.first_contact(*rows, margin, among=pairs) for pairs, margin in self._groups)
            if first := min(filter(None, events), default=None):
                return (step + first.t_s) / count, self._contacts.pair_of(first.bodies)
        return None

    def _rows(self, arm: int, joints: Array) -> Array:
        rows = [joints if each == arm else np.tile(own, (len(joints), 1)) for each, own in enumerate(self._joints)]
        return self._space.coordinates(np.full(len(joints), self._space.time_s), rows)
