"""Connect the ports and hands of the machine to real devices."""

import math
from collections import deque
from collections.abc import Mapping
from typing import Any, NamedTuple

from pdlang.drives.port_map import BankShape, PortWire, Wire
from pdlang.drives.protocols import Channel, IoBackend, Kind, Levels
from pdlang.drives.simulated import Simulated
from pdlang.errors import RunError
from pdlang.runtime.io.ports import Bank
from pdlang.runtime.machine import Machine
from pdlang.runtime.moves.arm import HANDS
from pdlang.runtime.moves.handles import handle_of
from pdlang.runtime.refusals import RefusalError
from pdlang.runtime.signals import Event

_INTERNAL_BANKS = ("BIT", "WORD")  # memory that programs share, which needs no wire
_KINDS: dict[tuple[bool, bool], Kind] = {
    (True, True): "digital input",
    (True, False): "digital output",
    (False, True): "analogue input",
    (False, False): "analogue output",
}


class Connection(NamedTuple):
    device: IoBackend
    wire: Wire


class OutputChange(NamedTuple):
    """A new value for a wired output."""

    name: str
    value: Any
    before: Any
    is_placed: bool = False  # the moving program made it in answer to a motion event


def bank_shapes(machine: Machine) -> dict[str, BankShape]:
    shapes = {
        name: BankShape(_KINDS[isinstance(bank.variable.start, bool), bank.is_input], len(bank))
        for name, bank in machine.ports.items()
    }
    return shapes | dict.fromkeys(["HAND", "ARM[2].HAND"][: len(machine.arms)], BankShape(None, HANDS))


class Wiring:
    """A port may be used if it is wired, or if the operator has named it with --simulate. Any other is refused."""

    def __init__(self, machine: Machine, connections: Mapping[str, Connection], simulated: Simulated) -> None:
        self.connections = {name: each for name, each in connections.items() if name not in simulated}
        self.safe_values = {name: wire.safe for name, (_, wire) in self.connections.items() if wire.safe is not None}
        self.values: dict[str, Any] = {}  # of the wired outputs
        self.silent: dict[IoBackend, RunError] = {}  # devices whose inputs are stale, and why
        self.changes: deque[OutputChange] = deque()
        self.input_s = -math.inf  # when an input last changed
        self._machine, self._simulated = machine, simulated
        self._readers: dict[tuple[IoBackend, Channel], list[str]] = {}
        for name, (device, wire) in self.connections.items():
            if wire.is_input:
                self._readers.setdefault((device, wire.channels[0]), []).append(name)
            elif wire.safe is not None:
                self._check_span(name, wire.safe)
        for bank in machine.ports.values():
            for index in sorted(bank.assigned | bank.forced):
                self.check_value(bank, index, bank.peek(index))

    def watch(self) -> None:
        """From now on, pass on what programs and the host do to outputs and hands."""
        self._machine.signals.events.subscribe(self._hear)

    def connect(self, device: IoBackend) -> None:
        """Take over the device's inputs, and its outputs too, so that a gripper keeps its part across runs."""
        wires = self._wires(device)
        inputs, outputs = (
            {channel for wire in wires.values() if wire.is_input == is_input for channel in wire.channels}
            for is_input in (True, False)
        )
        levels = device.connect(inputs, outputs)
        for name, wire in wires.items():
            if absent := [channel for channel in wire.channels if channel not in levels]:
                raise RunError(f"{name} is wired to {absent[0]}, which {device.name} does not have")
        self.silent.pop(device, None)
        for name, wire in wires.items():
            is_first, value = name not in self.values, wire.value(levels)
            if not wire.is_input:
                self.values[name] = value
            if is_first and not wire.is_input and (port := self._port(name)) and port[1] in port[0].assigned:
                self._hear(Event(0.0, name, port[0].peek(port[1])))  # set by the host or the cell before the start
            else:
                self.adopt(name, value)

    def read(self, device: IoBackend, look: bool = True) -> None:
        """Take the device's inputs. Waits and handlers see each level in turn, and so miss no pulse."""
        machine, levels = self._machine, device.read()
        while levels:
            self.input_s = machine.clock.now_s
            for channel, level in levels.items():
                for name in self._readers.get((device, channel), ()):
                    self.adopt(name, bool(level) if channel.is_digital else level)
            if (levels := device.read()) and look:
                machine.interpreter.poll_conditions()

    def write(self, name: str, value: Any) -> None:
        device, wire = self.connections[name]
        for channel, level in wire.levels(value).items():
            device.write(channel, level)

    def turns_on(self, change: OutputChange) -> bool:
        """Whether it turns an output on, or takes an analogue one away from 0, other than to make it safe."""
        wire = self.connections[change.name].wire
        levels = wire.levels(change.value).items()
        turns_on = any(level and (channel.is_digital or not change.before) for channel, level in levels)
        return turns_on and change.value != wire.safe

    def belongs_to_its_place(self, change: OutputChange) -> bool:
        """Whether it must not happen if the arm stops short. Turning a port off must, or a gun would stay on."""
        return change.is_placed and bool(change.value)

    def levels_on(self, device: IoBackend, values: Mapping[str, Any]) -> Levels:
        """Those of these outputs that are on one device, by channel."""
        levels: dict[Channel, int] = {}
        for name, value in values.items():
            connection = self.connections.get(name)
            if connection and connection.device is device and not connection.wire.is_input:
                wire = connection.wire
                if all(channel.is_digital or int(value) in device.span(channel) for channel in wire.channels):
                    levels |= wire.levels(value)
        return levels

    def adopt(self, name: str, value: Any) -> None:
        """Make the machine agree with what the device has."""
        if name in self.values:
            self.values[name] = value
        if port := self._port(name):
            port[0].take(port[1], value)
        else:
            self._machine.arms[name.startswith("ARM")].hands[int(name[-2]) - 1] = value

    def resting_value(self, change: OutputChange) -> Any:
        """What the output returns to by itself if it is in a PULSE, and else its new value."""
        port = self._port(change.name)
        pulse = self._machine.ports.pulses.get((id(port[0]), port[1])) if port else None
        return pulse.before if pulse else change.value

    def impose(self, values: Mapping[str, Any], device: IoBackend | None = None) -> None:
        """Set these outputs, or those of them that are on one device."""
        for name, value in values.items():
            if self.values.get(name, value) != value and device in (None, self.connections[name].device):
                self.changes.append(OutputChange(name, value, self.values[name]))
                self.adopt(name, value)

    def make_safe(self, device: IoBackend | None = None) -> None:
        self.impose(self.safe_values, device)

    def _wires(self, device: IoBackend) -> dict[str, Wire]:
        return {name: each.wire for name, each in self.connections.items() if each.device is device}

    def _port(self, name: str) -> tuple[Bank, int] | None:
        bank, _, number = name[1:-1].partition("[")
        return (self._machine.ports[bank], int(number) - 1) if name.startswith("$") else None

    def _hear(self, event: Event) -> None:
        name, is_hand = event.name, event.name.rpartition("[")[0].endswith("HAND")
        if is_hand:
            self._check_wired(name)
        if name in self.values and (is_hand or event.value != self.values[name]):
            self.changes.append(OutputChange(name, event.value, self.values[name], self._is_at_a_motion_event()))
            self.values[name] = event.value

    def _is_at_a_motion_event(self) -> bool:
        machine, arm = self._machine, self._machine.arms[0]
        if arm.triggers.passed_s != machine.clock.now_s or not arm.queue.moves:
            return False
        return handle_of(arm.queue.moves[0]).task is machine.interpreter.current

    def is_simulated(self, name: str) -> bool:
        return name in self._simulated or (name[1:].startswith(_INTERNAL_BANKS) and name not in self.connections)

    def check_use(self, bank: Bank, index: int) -> None:
        """Raises unless the port is wired or simulated."""
        if bank.variable.name not in _INTERNAL_BANKS:
            self._check_wired(bank.name(index))

    def _check_wired(self, name: str) -> None:
        if connection := self.connections.get(name):
            if self._machine.interpreter.current and (error := self.silent.get(connection.device)):
                raise RefusalError(f"{name} is out of reach: {error.message}", "START connects again")
        elif name not in self._simulated:
            hint = f"wire it under `ports` in the cell file, or add --simulate '{name.lstrip('$')}'"
            raise RefusalError(f"{name} is not wired to any device", hint)

    def check_value(self, bank: Bank, index: int, value: Any) -> None:
        name = bank.name(index)
        if bank.is_input and name not in self._simulated:
            hint = f"to simulate it, add --simulate '{name[1:]}'"
            raise RefusalError(f"{name} is an input of a real cell, so it cannot be set or forced", hint)
        if name in self.connections:
            self._check_span(name, value)
        else:
            self.check_use(bank, index)

    def _check_span(self, name: str, value: Any) -> None:
        device, wire = self.connections[name]
        if (
            isinstance(wire, PortWire)
            and not wire.channel.is_digital
            and int(value) not in (span := device.span(wire.channel))
        ):
            raise RefusalError(f"{name} takes {span[0]} to {span[-1]} on {device.name}, not {value}")
