"""Ask whether poses and joint moves are free, as a search for a route or a placement does many times."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.scene.contacts import Contacts, Pair
from pdlang.scene.space import Space
from pdlang.scene.things import SOLID_KINDS

_STEP = 0.01  # radians between the rows of a move, for an arm whose links do not turn in proportion to its axes


@dataclass(frozen=True, eq=False)
class Survey:
    """It holds until the scene changes. Arms count from 0, and one that is not asked about stays where it is.

    The margin is kept from the cell and from the other arm, but not between the links of one arm, or under a base.
    """

    _space: Space
    _contacts: Contacts
    _joints: Sequence[Array]
    _margin: float
    _excused: frozenset[Pair] = frozenset()
    _travelling: int | None = None

    def without(self, pairs: Iterable[Pair]) -> "Survey":
        """One in which these pairs may touch."""
        return replace(self, _excused=self._excused.union(pairs))

    def for_travel(self, arm: int) -> "Survey":
        """One for an arm that is to go elsewhere, where a contact that is meant just now would be a collision.

        Only its links and what they carry keep the margin. Pairs that it does not move are left out.
        """
        return replace(self, _travelling=arm)

    @cached_property
    def _groups(self) -> list[tuple[Array, float]]:
        """The pairs that must not touch, by their margin. Sorting them costs as much as dozens of queries."""
        margin_of = cache(self._margin_of)

        def group(margin: float) -> tuple[Array, float]:
            return self._space.world.select(lambda *bodies: margin_of(bodies) == margin), margin

        return [group(margin) for margin in dict.fromkeys([self._margin, 0.0])]

    def _margin_of(self, bodies: tuple[int, int]) -> float | None:
        """None for a pair that may touch."""
        pair, arm = self._contacts.pair_of(bodies), self._travelling
        first, second = (self._space.mounts[thing] for thing in pair)
        must_not_touch = self._contacts.must_not_touch(*bodies)
        keeps_margin = (first.arm is None or first.arm != second.arm) and not self._contacts.is_mounting(bodies)
        if arm is not None:
            is_carried = any(mount.arm == arm and mount.link_body > 0 for mount in (first, second))
            must_not_touch = must_not_touch and arm in (first.moved_by, second.moved_by)
            must_not_touch = must_not_touch or (is_carried and self._touch_now(bodies))
            keeps_margin = keeps_margin and is_carried
        if pair in self._excused or not must_not_touch:
            return None
        return self._margin if keeps_margin else 0.0

    def _touch_now(self, bodies: tuple[int, int]) -> bool:
        """For two solid things. A stand-in is no thing."""
        first, second = map(self._space.things.get, bodies)
        if not (first and second and first.kind in SOLID_KINDS and second.kind in SOLID_KINDS):
            return False
        return second in self._contacts.touching(first)

    def contacts(self, arm: int, joints: Array) -> list[Pair]:
        world, [row] = self._space.world, self._rows(arm, joints[None])
        margins = {bodies: self._margin_of(bodies) for bodies in world.contacts(row, self._margin)}
        touching = world.contacts(row) if self._margin and 0.0 in margins.values() else margins
        near = (bodies for bodies, margin in margins.items() if margin or (margin == 0 and bodies in touching))
        return list(map(self._contacts.pair_of, near))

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
