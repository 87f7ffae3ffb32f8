"""Where the base may stand: ranges of its x, y, z and turn."""

import itertools
import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from pdlang.errors import UsageError
from pdlang.geometry.algebra import Array
from pdlang.layout.simulation import Base

Span: TypeAlias = Sequence[float]  # low and high

_NAMES = ("x", "y", "z", "turn")  # the turn is the A angle of the base, which is about the world's Z
_DECIMALS = (0, 0, 0, 1)  # no arm is bolted down more exactly
_FARTHEST = 1e6
_LEVELS = 4  # of the height and of the turn, in a grid that also has x or y


class Region:
    """What has no range stays as in the cell's own base."""

    def __init__(self, own: Base, spans: Sequence[Span | None]) -> None:
        for name, span in zip(_NAMES, spans, strict=True):
            if span is not None and not (len(span) == 2 and -_FARTHEST < span[0] <= span[1] < _FARTHEST):
                hint = f"give the lower number first, and both within {_FARTHEST:,.0f}"
                raise UsageError(f"{name} cannot range from {' to '.join(f'{end:g}' for end in span)}", hint=hint)
        if all(span is None for span in spans):
            raise UsageError("there is nothing to search", hint="give a range for x, y, z or the turn")
        ends = [(value, value) if span is None else span for value, span in zip(own, spans, strict=False)]
        self.low, self.high = np.array(ends, dtype=float).T
        self.is_free = self.high > self.low
        self._tilt = own[len(_NAMES) :]

    def base(self, numbers: Sequence[float] | Array) -> Base:
        """The nearest in the region, in round numbers."""
        rounded = [round(float(number), decimals) for number, decimals in zip(numbers, _DECIMALS, strict=True)]
        return *(np.where(self.is_free, np.clip(rounded, self.low, self.high), self.low) + 0.0).tolist(), *self._tilt

    def counts(self, places: int) -> list[int]:
        """Along each of the four, for a grid of at most this many places. Its cells are about square on the floor."""
        counts, sizes = [1] * len(_NAMES), self.high - self.low
        on_the_floor = [index for index in (0, 1) if self.is_free[index]]
        others = [index for index in (2, 3) if self.is_free[index]]
        for index in others:
            even = math.floor(places ** (1 / self.is_free.sum()))
            counts[index] = min(even, max(_LEVELS, even * 2 // 3)) if on_the_floor else even
        left = places // math.prod(counts)
        if len(on_the_floor) == 2:
            counts[0] = max(1, min(max(2, round(math.sqrt(left * sizes[0] / sizes[1]))), left // 2))
        if on_the_floor:
            counts[on_the_floor[-1]] = left // counts[0] if len(on_the_floor) == 2 else left
        return counts

    def grid(self, counts: Sequence[int]) -> list[Base]:
        lines = (
            np.linspace(low, high, count) if count > 1 else [(low + high) / 2]
            for low, high, count in zip(self.low, self.high, counts, strict=True)
        )
        return list(dict.fromkeys(map(self.base, itertools.product(*lines))))

    def steps(self, counts: Sequence[int]) -> Array:
        return np.asarray((self.high - self.low) / np.maximum(np.array(counts) - 1, 1))
