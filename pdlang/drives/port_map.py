"""Which port or hand is wired to which channel of a device."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from pdlang.drives.protocols import Channel, Kind, Levels
from pdlang.drives.settings import HandTable, PortTable, SettingError, read_settings
from pdlang.errors import did_you_mean

_RANGE = re.compile(r"\$?((?:ARM\[2\]\.)?[A-Z]+)(?:\[([0-9]{1,9})(?:\.\.([0-9]{1,9}))?\])?")
_OUTPUTS: dict[Kind, Kind] = {"digital input": "digital output", "analogue input": "analogue output"}
_LAST_ADDRESS = 65535


class BankShape(NamedTuple):
    kind: Kind | None  # None for hands
    size: int


class PortRange(NamedTuple):
    bank: str
    numbers: range
    is_whole: bool

    def names(self) -> list[str]:
        """As events have them."""
        return [f"{'' if self.bank.endswith('HAND') else '$'}{self.bank}[{number}]" for number in self.numbers]


class PortWire(NamedTuple):
    channel: Channel
    is_input: bool
    safe: int | None = None

    @property
    def channels(self) -> list[Channel]:
        return [self.channel]

    def levels(self, value: Any) -> Levels:
        return {self.channel: int(value)}

    def value(self, levels: Levels) -> Any:
        return bool(levels[self.channel]) if self.channel.is_digital else levels[self.channel]


class HandWire(NamedTuple):
    valves: dict[str, Channel]
    safe: str | None = None
    is_input: bool = False

    @property
    def channels(self) -> list[Channel]:
        return list(self.valves.values())

    def levels(self, value: Any) -> Levels:
        """The valve that shuts comes first, so that both are never on."""
        states = sorted(self.valves, key=lambda state: state == value)
        return {self.valves[state]: int(state == value) for state in states}

    def value(self, levels: Levels) -> Any:
        return next((state for state, channel in self.valves.items() if levels[channel]), "relaxed")


Wire = PortWire | HandWire


def parse_range(text: str, banks: Mapping[str, BankShape]) -> PortRange:
    """`DIN`, `DIN[3]` or `DIN[1..8]`."""
    found = _RANGE.fullmatch("".join(text.upper().split()))
    if found is None or found[1] not in banks:
        hint = did_you_mean(found[1], banks) if found else ""
        raise SettingError(text, f"{text} names no ports", hint or "write DIN[3], DIN[1..8] or HAND[1]")
    size = banks[found[1]].size
    first, last = int(found[2] or 1), int(found[3] or found[2] or size)
    if not 1 <= first <= last <= size:
        raise SettingError(text, f"{text} is not within {found[1]}[1..{size}]")
    return PortRange(found[1], range(first, last + 1), not found[2])


def map_ports(table: Mapping[str, Any], banks: Mapping[str, BankShape], default_ports: int) -> dict[str, Wire]:
    """A bank that the table does not name keeps its default wires, but for outputs that the table has taken."""
    wires: dict[str, Wire] = {}
    writers: dict[tuple[Kind, int], str] = {}
    named = set()
    for key, entry in table.items():
        ports = parse_range(key, banks)
        named.add(ports.bank)
        if entry is False:
            continue
        for name, wire in zip(ports.names(), _wires(key, entry, ports, banks[ports.bank].kind), strict=True):
            if wires.setdefault(name, wire) is not wire:
                raise SettingError(key, f"{name} is wired twice")
            for channel in [] if wire.is_input else wire.channels:
                if other := writers.get(channel[:2]):
                    raise SettingError(key, f"{name} and {other} would both drive {channel}")
                writers[channel[:2]] = name
    taken = {channel for wire in wires.values() for channel in wire.channels}
    for address in range(default_ports):
        if "DIN" not in named:
            wires[f"$DIN[{address + 1}]"] = PortWire(Channel("digital input", address), True)
        if "DOUT" not in named and (channel := Channel("digital output", address)) not in taken:
            wires[f"$DOUT[{address + 1}]"] = PortWire(channel, False)
    return wires


def _wires(key: str, entry: Any, ports: PortRange, kind: Kind | None) -> Iterator[Wire]:
    if ports.is_whole:
        raise SettingError(key, f"{key}: say which ports", f'write "{ports.bank}[1]" or "{ports.bank}[1..2]"')
    if kind is None:
        yield _hand_wire(key, entry, len(ports.numbers))
        return
    port = read_settings(entry if isinstance(entry, dict) else {"address": entry}, PortTable, key)
    is_input, is_digital = kind in _OUTPUTS, kind.startswith("digital")
    mistakes = {
        "an input has no safe value": is_input and port.safe is not None,
        "only an input can be from_output": port.from_output and not is_input,
        "only an analogue port can be signed": port.signed and is_digital,
        "the safe value is true or false": is_digital and port.safe not in (None, True, False),
        f"the addresses would pass {_LAST_ADDRESS}": port.address + len(ports.numbers) > _LAST_ADDRESS + 1,
    }
    if mistake := next((text for text, is_made in mistakes.items() if is_made), None):
        raise SettingError(key, f"{key}: {mistake}")
    safe = bool(port.safe) if is_digital and port.safe is not None else port.safe
    for offset in range(len(ports.numbers)):
        channel = Channel(_OUTPUTS[kind] if port.from_output else kind, port.address + offset, port.signed)
        yield PortWire(channel, is_input, safe)


def _hand_wire(key: str, entry: Any, count: int) -> HandWire:
    hand = read_settings(entry, HandTable, key) if isinstance(entry, dict) and count == 1 else HandTable()
    addresses = {"open": hand.open, "closed": hand.closed}
    valves = {state: Channel("digital output", address) for state, address in addresses.items() if address is not None}
    if not valves:
        raise SettingError(key, f"{key}: each hand needs its own outputs", '"HAND[1]" = { open = 4, closed = 5 }')
    return HandWire(valves, hand.safe)
