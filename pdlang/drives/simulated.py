"""What the operator allows to stay simulated in a real cell."""

from collections.abc import Mapping, Sequence

from pdlang.drives.port_map import BankShape, parse_range
from pdlang.errors import PdlError, UsageError


class Simulated:
    """The plant programs, ports and hands that stay simulated although the rest is real."""

    def __init__(self, words: Sequence[str], banks: Mapping[str, BankShape]) -> None:
        items = [item.strip() for text in ([words] if isinstance(words, str) else words) for item in text.split(",")]
        self._plants = any(item.lower() == "plants" for item in items)
        try:
            ranges = [parse_range(item, banks) for item in items if item.lower() != "plants"]
        except PdlError as error:
            raise UsageError(f"--simulate: {error.message}", hint=error.hint) from None
        self._names = {name for ports in ranges for name in ports.names()}

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def check_plants(self, plants: Sequence[str]) -> None:
        if plants and not self._plants:
            hint = "use a cell without it, or add --simulate plants and the inputs that it sets, as in plants,DIN[1..2]"
            raise UsageError(f"the plant program {plants[0]} would play a part of a real cell", hint=hint)
