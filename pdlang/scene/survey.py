"""Ask whether poses and joint moves are free, as a search for a route or a placement does many times."""

import itertools
import math
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.scene.contacts import Contacts, Pair
from pdlang.scene.space import Space

_STEP = 0.01  # radians between the rows of a move, for an arm whose links do not turn in proportion to its axes


class Survey:
    """It holds until the scene changes. Arms count from 0, and one that is not asked about stays where it is.

    The margin is kept from the cell and from the other arm, but not between the links of one arm, or under a base.
    """

    def __init__(
        self, space: Space, contacts: Contacts, joints: Sequence[Array], margin: float, excused: Iterable[Pair] = ()
    ) -> None:
        self._space, self._contacts, self._joints, self._margin = space, contacts, joints, margin
        self._excused = frozenset(excused)

    def without(self, pairs: Iterable[Pair]) -> "Survey":
        """One in which these pairs may touch."""
        return Survey(self._space, self._contacts, self._joints, self._margin, [*self._excused, *pairs])

    @cached_property
    def _groups(self) -> list[tuple[Array, float]]:
        """The pairs that must not touch, by their margin. Sorting them costs as much as dozens of queries."""
        world, must_not_touch = self._space.world, self._must_not_touch
        own = world.select(lambda *pair: must_not_touch(*pair) and self._needs_no_margin(pair))
        others = world.select(lambda *pair: must_not_touch(*pair) and not self._needs_no_margin(pair))
        return [(others, self._margin), (own, 0.0)]

    def _must_not_touch(self, body: int, other: int) -> bool:
        is_excused = self._excused and self._contacts.pair_of((body, other)) in self._excused
        return not is_excused and self._contacts.must_not_touch(body, other)

    def _needs_no_margin(self, bodies: tuple[int, int]) -> bool:
        first, second = (self._space.mounts[thing].arm for thing in self._contacts.pair_of(bodies))
        return (first is not None and first == second) or self._contacts.is_mounting(bodies)

    def contacts(self, arm: int, joints: Array) -> list[Pair]:
        world, [row] = self._space.world, self._rows(arm, joints[None])
        near = [bodies for bodies in world.contacts(row, self._margin) if self._must_not_touch(*bodies)]
        touching = world.contacts(row) if self._margin and near else near
        return [self._contacts.pair_of(each) for each in near if each in touching or not self._needs_no_margin(each)]

    def first_contact(self, arm: int, start: Array, end: Array) -> tuple[float, Pair] | None:
        """On a joint move: the share of the way, and the pair."""
        joints = self._line(arm, start, end)
        found = self.first_contact_along(arm, joints)
        return found and (found[0] / (len(joints) - 1), found[1])

    def first_contact_along(self, arm: int, joints: Array) -> tuple[float, Pair] | None:
        """Through rows of joints: the number of the row, which may lie between two, and the pair."""
        world, rows = self._space.world, self._rows(arm, joints)
        events = (world.first_contact_along(rows, margin, among=pairs) for pairs, margin in self._groups)
        first = min(filter(None, events), default=None)
        return first and (first.t_s, self._contacts.pair_of(first.bodies))

    def is_clear(self, arm: int, start: Array, end: Array) -> bool:
        """Whether `first_contact` would find nothing. It knows that much sooner."""
        steps = itertools.pairwise(self._rows(arm, self._line(arm, start, end)))
        world = self._space.world
        return all(world.is_clear(*rows, margin, among=pairs) for rows in steps for pairs, margin in self._groups)

    def _line(self, arm: int, start: Array, end: Array) -> Array:
        if self._space.robots[arm].chain:
            return np.array([start, end])
        return np.linspace(start, end, 2 + math.floor(np.abs(end - start).max() / _STEP))

    def _rows(self, arm: int, joints: Array) -> Array:
        rows = [joints if each == arm else np.tile(own, (len(joints), 1)) for each, own in enumerate(self._joints)]
        return self._space.coordinates(np.full(len(joints), self._space.time_s), rows)
