"""Number the chains of calls in which the arms spend their time."""

from collections.abc import Sequence
from typing import Any

from pdlang.errors import Call
from pdlang.report.packing import Listings

_MOST_CHAINS = 5000
_MOST_CALLS = 16  # in one chain


class CallChains:
    """A chain is a routine with the calls that led to it, innermost first. Its number is 0 if nothing is known.

    The line within the innermost routine is no part of it, so a long program has few chains.
    """

    def __init__(self, listings: Listings) -> None:
        self._listings = listings
        self._numbers: dict[tuple[tuple[str, int], ...], int] = {(): 0}
        self.is_cut = False  # some chains have lost their callers

    def number(self, stack: Sequence[Call]) -> int:
        if not stack:
            return 0
        innermost, *callers = stack
        own = innermost.routine, self._listings.number(innermost.place._replace(line=0))
        calls = list(dict.fromkeys((call.routine, self._listings.number(call.place)) for call in callers))
        if len(calls) >= _MOST_CALLS:  # both ends tell most
            calls[_MOST_CALLS // 2 - 1 : -_MOST_CALLS // 2], self.is_cut = [], True
        chain = (own, *calls)
        if chain not in self._numbers and len(self._numbers) > _MOST_CHAINS:
            chain, self.is_cut = (own,), True
        return self._numbers.setdefault(chain, len(self._numbers))

    def data(self) -> dict[str, Any]:
        return {"chains": list(self._numbers), "isCut": self.is_cut}
