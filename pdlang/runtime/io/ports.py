"""Digital and analogue ports."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from pdlang.errors import RunError
from pdlang.language.system_variables import SystemVariable, system_variables
from pdlang.runtime.signals import Event
from pdlang.runtime.vm.conditions import CountsEdges, Watch
from pdlang.runtime.vm.interpreter import Interpreter

PORTS_PER_BANK = 8192


class Pulse(NamedTuple):
    """A PULSE in progress."""

    before: bool  # the value that its port returns to
    end: Callable[[], None]  # the action that is scheduled for that


class Bank(CountsEdges):
    """All the ports of one name, indexed from 0. Programs use it as an array, the host `drive`, and devices `take`."""

    def __init__(self, variable: SystemVariable, interpreter: Interpreter) -> None:
        self.variable = variable
        self.is_input = "i" in variable.traits
        self.values: dict[int, Any] = {}  # of the ports that have ever left their start value
        self.forced: set[int] = set()
        self.assigned: set[int] = set()  # by a program or the host, if only to the value that they had
        self.edges = Counter()
        self.on_change: Callable[[int, Any], None] | None = None
        self._interpreter, self._host = interpreter, interpreter.host
        self._trial_reads: dict[Port, None] | None = None

    def name(self, index: int) -> str:
        return f"${self.variable.name}[{index + 1}]"

    def __len__(self) -> int:
        return PORTS_PER_BANK

    def __getitem__(self, index: int) -> Any:
        if self._trial_reads is None:
            self._host.check_port_use(self.variable.name, index)
        else:
            self._trial_reads[self, index] = None
        return self.values.get(index, self.variable.start)

    def __setitem__(self, index: int, value: Any) -> None:
        if self.is_input and (task := self._interpreter.current) and not task.is_plant:
            hint = "only a plant program may; name this one under `plants` in the cell file"
            raise RunError(f"{self.name(index)} is an input, which this program cannot assign", hint)
        self._host.check_port_use(self.variable.name, index)
        self.drive(index, value)

    def peek(self, index: int) -> Any:
        """The value, whether or not a program may read it."""
        return self.values.get(index, self.variable.start)

    def announce(self, index: int, value: Any) -> None:
        """Say that a port is to be set, now or later. Raises if the real device that it is wired to forbids that."""
        self._host.check_port_value(self.variable.name, index, value)
        if self.is_input:
            self.assigned.add(index)

    def drive(self, index: int, value: Any) -> None:
        self.announce(index, value)
        self.assigned.add(index)
        self.take(index, value)

    def take(self, index: int, value: Any) -> None:
        if index not in self.forced and value != self.peek(index):
            self.values[index] = value
            self.edges[index, bool(value)] += 1
            if self.on_change:
                self.on_change(index, value)
            self._interpreter.signals.events.emit(Event(self._interpreter.clock.now_s, self.name(index), value))


Port = tuple[Bank, int]


class Ports(dict[str, Bank]):
    """The banks by name, without the $."""

    def __init__(self, interpreter: Interpreter) -> None:
        super().__init__((v.name, Bank(v, interpreter)) for v in system_variables().values() if v.owner == "port")
        self.pulses: dict[object, Pulse] = {}  # by the identity of the bank or variable, and the index

    @contextmanager
    def noting_reads(self) -> Iterator[dict[Port, None]]:
        """For trials of a condition: collect the ports that it reads, in order. No read is refused meanwhile."""
        reads: dict[Port, None] = {}
        for bank in self.values():
            bank._trial_reads = reads
        try:
            yield reads
        finally:
            for bank in self.values():
                bank._trial_reads = None


def would_hold_with(watch: Watch, fired: list[bool], levels: Iterable[tuple[Port, Any]]) -> bool:
    """Try a condition with these triggers fired and these values in ports. Nobody sees the ports change."""
    saved = []
    try:
        for (bank, index), value in levels:
            saved.append((bank, index, bank.peek(index)))
            bank.values[index] = value
        return watch.would_hold(fired)
    finally:
        for bank, index, value in saved:
            bank.values[index] = value
