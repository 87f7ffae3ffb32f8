"""What the operator has allowed. No program and no cell file can add to it."""

from collections.abc import Mapping, Sequence

from pdlang.drives.port_map import BankShape, parse_range
from pdlang.errors import PdlError, UsageError

DEFAULT_SPEED_CAP = 0.1


def check_dry_run(stub_missing: bool) -> None:
    if stub_missing:
        message = "--stub-missing is a dry run, and cannot be used with a physical backend or --io"
        raise UsageError(message, hint="a stub does nothing, and it may stand for an interlock")


def check_real_arm(enable: bool, robot_is_named: bool, arms: int) -> None:
    if not enable:
        hint = "clear the cell, keep the emergency stop in reach, and add --enable"
        raise UsageError("this backend moves a real arm, and --enable is not given", hint=hint)
    if not robot_is_named:
        raise UsageError("there is no default robot for a real arm", hint="name its model with --robot or in the cell")
    if arms > 1:
        raise UsageError("a physical backend drives one arm, and this cell has two")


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
