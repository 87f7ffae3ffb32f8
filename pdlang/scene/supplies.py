"""Where parts come from and where they go: trays, sources and sinks."""

import itertools
import math
from collections.abc import Mapping

from pdlang.scene.contacts import Contacts
from pdlang.scene.layout import Item, Supply
from pdlang.scene.parts import Parts
from pdlang.scene.seating import distance_from_extent
from pdlang.scene.space import Space
from pdlang.scene.tables import SinkTable, SourceTable, TrayTable


class Tray:
    """It starts full. Its `refill` output, on turning on, puts a new part in each empty place."""

    def __init__(self, space: Space, parts: Parts, supply: Supply[TrayTable]) -> None:
        self._space, self._parts, self._supply = space, parts, supply
        self._numbers = itertools.count(1)
        self._was_on = True
        for pose in supply.poses:
            parts.add(supply.part(next(self._numbers)), supply.on, pose)

    def update(self, levels: Mapping[str, bool]) -> None:
        is_on = self._supply.table.refill is not None and levels[self._supply.table.refill]
        if is_on and not self._was_on:
            self._refill()
        self._was_on = is_on

    def _refill(self) -> None:
        space, supply = self._space, self._supply
        present = [(part, space.pose_of(part)) for part in self._parts.holders]
        middle = tuple(supply.model.shape.bounds.mean(axis=0).tolist())
        for pose in supply.poses:
            point = (space.pose_of(supply.on) @ pose).transform(middle)
            if all(distance_from_extent(part, its_pose, point) for part, its_pose in present):
                self._parts.add(supply.part(next(self._numbers)), supply.on, pose)


class Source:
    """It adds a part when one is due and the place is free. One that comes due meanwhile is not added later."""

    def __init__(self, space: Space, parts: Parts, contacts: Contacts, supply: Supply[SourceTable]) -> None:
        self.name, self.count = supply.model.name, 0
        self.due_s = math.inf
        self._space, self._parts, self._contacts, self._supply = space, parts, contacts, supply
        self._is_wanted, self._was_on = supply.table.output is None, False

    def update(self, levels: Mapping[str, bool]) -> bool:
        """Returns whether it has added a part."""
        table, now_s = self._supply.table, self._space.time_s
        if table.output:
            self._is_wanted |= levels[table.output] and not self._was_on
            self._was_on = levels[table.output]
        if now_s >= self.due_s:
            self._is_wanted, self.due_s = True, math.inf
        assert self._supply.space
        if not self._is_wanted or self.count == table.total or self._contacts.touching(self._supply.space):
            return False
        self._is_wanted = False
        self.count += 1
        self._parts.add(self._supply.part(self.count), self._supply.on, self._supply.poses[0])
        if table.every_s and self.count != table.total:
            self.due_s = now_s + table.every_s
        elif not table.output:
            self._is_wanted = True
        return True


class Sink:
    """It removes the parts that touch it and that nothing holds. With an `output`, it does so only while that is on."""

    def __init__(self, parts: Parts, contacts: Contacts, item: Item[SinkTable]) -> None:
        self.thing, self.count = item.thing, 0
        self._parts, self._contacts, self._output = parts, contacts, item.table.output

    def update(self, levels: Mapping[str, bool]) -> bool:
        """Returns whether it has removed a part."""
        parts, before = self._parts, self.count
        if self._output and not levels[self._output]:
            parts.open_sinks.discard(self.thing)
            return False
        parts.open_sinks.add(self.thing)
        for part in self._contacts.touching(self.thing):
            if parts.holders.get(part) == {}:
                self.count += len(parts.remove(part))
        return self.count > before
