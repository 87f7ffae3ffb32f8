"""The configuration string of a POSITION, such as 'W T2:-1'."""

import re
from functools import lru_cache
from typing import NamedTuple

from pdlang.errors import RunError

_WORD = re.compile(r"([SEW])|T([1-4])\s*:\s*([+-]?\d{1,3})|[\s,]+")


class Configuration(NamedTuple):
    """Which of the joint solutions of a pose is meant."""

    flags: str = ""
    turns: tuple[int, ...] = (0, 0, 0, 0)

    def __str__(self) -> str:
        turns = [f"T{number}:{count}" for number, count in enumerate(self.turns, 1) if count]
        return " ".join([*self.flags, *turns])


@lru_cache(maxsize=256)
def parse_configuration(text: str) -> Configuration:
    if _WORD.sub("", text.upper()):
        raise RunError(f"'{text}' is not a configuration", "use the flags S, E, W and turns such as T1:1 T2:-1")
    words = _WORD.findall(text.upper())
    turns = {int(number): int(count) for _, number, count in words if number}
    flags = "".join(flag for flag in "SEW" if any(flag == word[0] for word in words))
    return Configuration(flags, tuple(turns.get(number, 0) for number in range(1, 5)))
