"""What happened in a run besides motion, in bounded memory."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pdlang import Event
from pdlang.errors import printable
from pdlang.report.packing import packed
from pdlang.report.thinning import Thinned

_MOST_SIGNALS = 64
_MOST_ALIASES = 3
_CHANGES_IN_DETAIL = 250
_HAND_LEVELS = {"open": 0.0, "relaxed": 0.5, "closed": 1.0}
_LINE_LENGTH = 300


class SteppedSeries:
    """A value that changes now and then."""

    def __init__(self, detail: int = _CHANGES_IN_DETAIL) -> None:
        self._record = Thinned(detail)
        self._waiting: list[tuple[float, ...]] = []

    def add(self, time_s: float, *values: float) -> None:
        self._waiting.append((time_s, *values))
        if len(self._waiting) >= 1000:
            self._digest()

    def data(self) -> dict[str, Any]:
        """Each bucket has its first and last time, its last values, and their extremes."""
        self._digest()
        if not self._record.count:
            return {"count": 0}
        start, first, last, low, high = self._record.buckets()
        return {
            "count": self._record.count,
            "number": packed(start, np.float64),
            "from": packed(first[:, 0], np.float64),
            "to": packed(last[:, 0], np.float64),
        } | {name: packed(part.T, np.float64) for name, part in (("last", last[:, 1:]), ("low", low), ("high", high))}

    def _digest(self) -> None:
        if self._waiting:
            rows, self._waiting = np.array(self._waiting, float), []
            self._record.add(rows, rows[:, 1:])


class PortHistory:
    """The ports and hands that changed."""

    def __init__(self, start_s: float, start_values: dict[str, Any]) -> None:
        self._start_s = start_s
        self._signals: dict[str, tuple[str, SteppedSeries]] = {}
        self._left_out: set[str] = set()
        for name, value in start_values.items():
            if value:
                self._add(Event(start_s, name, value), is_first=True)

    def add(self, event: Event) -> None:
        if not event.name.endswith(":"):  # the text that a serial port is sent has no level to plot
            self._add(event, is_first=False)

    def data(self, aliases: Mapping[str, Sequence[str]]) -> dict[str, Any]:
        """`aliases` are what the programs call each port."""
        shown = [
            {"name": name, "aliases": aliases.get(name, [])[:_MOST_ALIASES], "kind": kind, **changes.data()}
            for name, (kind, changes) in self._signals.items()
        ]
        return {"shown": shown, "leftOut": len(self._left_out)}

    def _add(self, event: Event, is_first: bool) -> None:
        time_s, name, value = event
        if name not in self._signals:
            if len(self._signals) == _MOST_SIGNALS:
                self._left_out.add(name)
                return
            kind = "hand" if isinstance(value, str) else "bit" if isinstance(value, bool) else "number"
            self._signals[name] = kind, SteppedSeries()
            if not is_first:
                self._signals[name][1].add(self._start_s, {"hand": 0.5, "bit": not value, "number": 0}[kind])
        self._signals[name][1].add(time_s, _HAND_LEVELS[value] if isinstance(value, str) else value)


class Screen:
    """The first and the last lines that the programs wrote, each with its time."""

    def __init__(self, first: int, last: int) -> None:
        self._most_first = first
        self._first: list[tuple[float, str]] = []
        self._last: deque[tuple[float, str]] = deque(maxlen=last)
        self._open: tuple[float, str] | None = None
        self._count = 0

    def add(self, time_s: float, text: str) -> None:
        *whole, rest = text.split("\n")
        for part in whole:
            line, self._open = self._continued(time_s, part), None
            (self._first if self._count < self._most_first else self._last).append(line)
            self._count += 1
        if rest:
            self._open = self._continued(time_s, rest)

    def data(self) -> dict[str, Any]:
        last = [*self._last, *filter(None, [self._open])]
        return {"first": self._first, "skipped": self._count - len(self._first) - len(self._last), "last": last}

    def _continued(self, time_s: float, text: str) -> tuple[float, str]:
        began_s, start = self._open or (time_s, "")
        line = start + printable(text)
        return began_s, line if len(line) <= _LINE_LENGTH else line[:_LINE_LENGTH] + "…"
