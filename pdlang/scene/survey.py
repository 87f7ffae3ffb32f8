"""Ask whether poses and joint moves are free, as a search for a route or a placement does many times."""

import itertools
import math
from collections.abc import Sequence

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
        self._space, self._contacts, self._joints = space, contacts, joints

        def is_within_an_arm(body: int, other: int) -> bool:
            first, second = (space.mounts[thing].arm for thing in contacts.pair_of((body, other)))
            return first is not None and first == second

        own = space.world.select(lambda *pair: contacts.must_not_touch(*pair) and is_within_an_arm(*pair))
        others = space.world.select(lambda *pair: contacts.must_not_touch(*pair) and not is_within_an_arm(*pair))
        self._groups = (others, margin), (own, 0.0)

    def contacts(self, arm: int, joints: Array) -> list[Pair]:
        world, [row] = self._space.world, self._rows(arm, joints[None])
        found = (bodies for pairs, margin in self._groups for bodies in world.contacts(row, margin, among=pairs))
        return list(map(self._contacts.pair_of, found))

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
