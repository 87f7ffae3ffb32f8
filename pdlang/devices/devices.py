"""The devices that OPEN FILE can name, within what the user allows."""

import ipaddress
import math
import re
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pdlang.devices.keyboard import Keyboard
from pdlang.devices.run_files import RunFiles
from pdlang.devices.serial_ports import SerialPorts, serial_map
from pdlang.errors import Diagnostic, RunError, UsageError
from pdlang.language.device_names import DISKS, SERIAL_PORT, device_and_path
from pdlang.runtime.channels import ByteChannel, SerialSettings
from pdlang.runtime.machine import Machine
from pdlang.runtime.refusals import RefusalError

if TYPE_CHECKING:
    from pdlang.devices.network import Network


class HostDevices:
    """Only the user's options widen what programs can reach. A cell file cannot."""

    def __init__(
        self,
        machine: Machine,
        files: RunFiles,
        keyboard: Keyboard,
        listen: str,
        allowed_hosts: Sequence[str],
        serial: Sequence[str],
    ) -> None:
        self.keyboard = keyboard
        self.address = _listening_address(listen)
        self._machine, self._files = machine, files
        self._allowed_hosts = [allowed_hosts] if isinstance(allowed_hosts, str) else allowed_hosts
        self._network: Network | None = None
        self._serial = SerialPorts(machine, serial_map(serial))

    def open(self, name: str, mode: str, binary: bool) -> ByteChannel:
        device, path = device_and_path(name)
        if device == "NETT":
            return self._start_network().open()
        if SERIAL_PORT.fullmatch(device):
            if path:
                raise RunError(f"{device}: is a serial port, which holds no file {path}")
            channel = self._serial.open(device, binary)
            if self._serial.has_real_port:
                self.follow_wall_clock()
            return channel
        if device not in DISKS:
            hint = "UD: is the disk, NETT: is TCP, COM1: is a serial port, and WIN_CREATE makes a window"
            raise RefusalError(f"the device {device}: is not supported", hint)
        if not device and re.match(r"[/\\]|.:", path):
            hint = "--files FOLDER names that folder, which is UD:"
            raise RunError(f"{path} lies outside the programs' folder", hint)
        return self._files.open(path, mode, binary)

    def configure_serial(self, port: str, settings: SerialSettings) -> None:
        self._serial.configure(port, settings)

    def tidy(self) -> None:
        if self._network:
            self._network.drop_unused_ports()

    @property
    def is_live(self) -> bool:
        """Whether a peer or a typist may yet wake a program. Time stays real between two connections too."""
        network = self._network
        if network and (network.is_delivering or self._machine.due.without_plants_s < math.inf):
            return True
        if network and network.units and not self._programs_wait_for_each_other():
            return True
        if self._serial.has_real_port and (
            self._machine.due.without_plants_s < math.inf
            or (self._serial.has_units and not self._programs_wait_for_each_other())
        ):
            return True
        return self.keyboard.is_attached and self._machine.luns.console.readers > 0

    def poll(self) -> None:
        if self._network:
            self._network.poll()

    def close(self) -> None:
        self._machine.luns.close_all()
        self._serial.close()
        if self._network:
            self._network.close()

    def follow_wall_clock(self) -> None:
        """CLOCK gives the real date from now on, unless a program would see it jump."""
        clock, self.keyboard.may_block = self._machine.clock, False
        if not clock.date_was_read:
            clock.epoch_s = time.time() - clock.now_s

    def _programs_wait_for_each_other(self) -> bool:
        waits = [task.wait for task in self._machine.interpreter.tasks if not task.is_plant]
        return bool(waits) and all(wait and wait.needs_a_program for wait in waits)

    def _start_network(self) -> "Network":
        if self._network is None:
            from pdlang.devices.network import Network  # a run that opens no socket starts sooner without

            self._network = Network(self.address, self._allowed_hosts, self._tell)
            self.follow_wall_clock()
        cycles = self._machine.cycles
        if cycles.limit and cycles.limit.is_default:
            cycles.limit = None
            self._tell("a network device is open, so the cycles go on until the run is stopped")
        return self._network

    def _tell(self, message: str) -> None:
        self._machine.signals.diagnostics.emit(Diagnostic("note", message))


def _listening_address(text: str) -> str:
    try:
        return str(ipaddress.ip_address("127.0.0.1" if text.lower() == "localhost" else text))
    except ValueError:
        raise UsageError(f"--listen: {text} is not an IP address", hint="0.0.0.0 means every network") from None
