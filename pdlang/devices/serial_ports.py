"""The serial ports COM0: to COM9:. One is real only if the user maps it to a device; the others are logged."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pdlang.errors import Diagnostic, UsageError
from pdlang.language.device_names import SERIAL_PORT
from pdlang.runtime.channels import ByteChannel, SerialSettings, Silence
from pdlang.runtime.machine import Machine
from pdlang.runtime.refusals import RefusalError
from pdlang.runtime.signals import Event

if TYPE_CHECKING:
    from pdlang.devices.serial_line import SerialLine

LOGGED = "log"  # in place of a device

_WRITES_SHOWN = 10


def serial_map(entries: Sequence[str]) -> dict[str, str]:
    """From the user's `COM1=/dev/ttyUSB0` to the device of each port."""
    devices: dict[str, str] = {}
    for entry in [entries] if isinstance(entries, str) else entries:
        name, _, device = (part.strip() for part in entry.partition("="))
        port = name.upper().removesuffix(":")
        if not (SERIAL_PORT.fullmatch(port) and device):
            raise UsageError(f"--serial {entry}: this is not PORT=DEVICE", hint="write --serial COM1=/dev/ttyUSB0")
        if port in devices:
            raise UsageError(f"--serial names {port} twice")
        if device != LOGGED and device in devices.values():
            raise UsageError(f"--serial gives {device} to two ports")
        devices[port] = device
    return devices


class SerialPorts:
    """A real port stays open from its first OPEN FILE to the end of the run, since closing it resets some devices."""

    def __init__(self, machine: Machine, devices: dict[str, str]) -> None:
        self._machine, self._devices = machine, devices
        self._settings: dict[str, SerialSettings] = {}
        self._lines: dict[str, SerialLine] = {}
        self._logs: dict[str, _Log] = {}

    @property
    def has_real_port(self) -> bool:
        return bool(self._lines)

    @property
    def has_units(self) -> bool:
        """Whether a program has a real port open."""
        return any(line.units for line in self._lines.values())

    def configure(self, port: str, settings: SerialSettings) -> None:
        if line := self._lines.get(port):
            line.configure(settings)
        self._settings[port] = settings

    def open(self, port: str, binary: bool) -> ByteChannel:
        device = self._devices.get(port)
        if device is None and self._machine.interpreter.host.is_physical:
            hint = f"--serial {port}=DEVICE connects it, and --serial {port}={LOGGED} keeps it simulated"
            raise RefusalError(f"{port}: is not connected, and this cell is real", hint)
        if device is None or device == LOGGED:
            return _LoggedUnit(self._logs.setdefault(port, _Log(self._machine, port)), binary)
        if port not in self._lines:
            self._lines[port] = _real_line(port, device, self._settings.get(port, SerialSettings()))
        return self._lines[port].open_unit()

    def close(self) -> None:
        while self._lines:
            port, line = self._lines.popitem()
            if trouble := line.release():
                self._machine.signals.diagnostics.emit(Diagnostic("warning", f"{port}: {trouble}"))


def _real_line(port: str, device: str, settings: SerialSettings) -> "SerialLine":
    try:
        from pdlang.devices.serial_line import SerialLine
    except ModuleNotFoundError:
        raise RefusalError(f"{port}: needs pyserial", "install it with: pip install 'pdlang[serial]'") from None
    return SerialLine(device, settings)


class _Log:
    """Each WRITE to a simulated port is an event. The first few are notes too."""

    def __init__(self, machine: Machine, port: str) -> None:
        self._machine, self._port = machine, port
        self._count = 0

    def add(self, text: str) -> None:
        signals = self._machine.signals
        signals.events.emit(Event(self._machine.clock.now_s, f"{self._port}:", text))
        self._count += 1
        if self._count <= _WRITES_SHOWN:
            rest = "; --summary lists what follows" if self._count == _WRITES_SHOWN else ""
            signals.diagnostics.emit(Diagnostic("note", f"the simulated {self._port}: is sent {text!r}{rest}"))


class _LoggedUnit(Silence):
    def __init__(self, log: _Log, binary: bool) -> None:
        self._log = log
        self._encoding = "latin-1" if binary else "utf-8"

    def write(self, data: bytes) -> None:
        self._log.add(data.decode(self._encoding))
