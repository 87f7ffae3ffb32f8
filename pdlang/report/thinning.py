"""Keep a bounded record of a series of any length, without losing its peaks."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]


class Buckets(NamedTuple):
    """One row for each stretch of a series."""

    start: NDArray[np.int64]  # the number of its first sample
    first: Array
    last: Array
    low: Array
    high: Array

    def merged(self, width: int) -> "Buckets":
        """Join the rows that start within the same `width` samples."""
        begins = np.flatnonzero(np.diff(self.start // width, prepend=-1))
        ends = np.append(begins[1:], len(self.start)) - 1
        low, high = np.fmin.reduceat(self.low, begins), np.fmax.reduceat(self.high, begins)
        return Buckets(self.start[begins], self.first[begins], self.last[ends], low, high)

    def rows(self, begin: int | None, end: int | None) -> "Buckets":
        return Buckets._make(column[begin:end] for column in self)


def _joined(*parts: Buckets) -> Buckets:
    return Buckets._make(np.concatenate(columns) for columns in zip(*parts, strict=True))


class Thinned:
    """At most `4 * detail` buckets. The first and last `detail` keep their `width`; those between grow as needed.

    The start shows what a cycle looks like, and the end what led to a fault.
    """

    def __init__(self, detail: int, width: int = 1) -> None:
        self._detail = detail
        self._fine = self._coarse = width
        self._parts: list[Buckets] = []
        self._rows = 0
        self.count = 0  # of samples

    def add(self, states: Array, values: Array) -> None:
        """A bucket keeps its first and last row of `states`, and the extremes of each column of `values`."""
        numbers = np.arange(self.count, self.count + len(values))
        self._parts.append(Buckets(numbers, states, states, values, values).merged(self._fine))
        self.count += len(values)
        self._rows += len(self._parts[-1].start)
        if self._rows > 8 * self._detail or len(self._parts) > self._detail:
            self.buckets()

    def buckets(self) -> Buckets:
        whole, detail = _joined(*self._parts).merged(self._fine), self._detail
        if len(whole.start) > 4 * detail or self._coarse > self._fine:
            middle = whole.rows(detail, -detail).merged(self._coarse)
            while len(middle.start) > 2 * detail:
                self._coarse *= 2
                middle = middle.merged(self._coarse)
            whole = _joined(whole.rows(0, detail), middle, whole.rows(-detail, None))
        self._parts, self._rows = [whole], len(whole.start)
        return whole
