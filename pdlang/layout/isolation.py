"""The devices of a trial run, which must leave no trace however often it is repeated."""

from pathlib import Path

from pdlang.devices.devices import HostDevices
from pdlang.devices.keyboard import Keyboard
from pdlang.devices.run_files import RunFiles
from pdlang.errors import RunError
from pdlang.language.device_names import DISKS, device_and_path
from pdlang.runtime.channels import END_OF_FILE, ByteChannel, DeviceError
from pdlang.runtime.machine import Machine
from pdlang.runtime.refusals import RefusalError

_MOST_WRITTEN_BYTES = 2**26  # to one file


class IsolatedDevices(HostDevices):
    """Programs may read their files. What they write stays in memory, and no socket opens."""

    def __init__(self, machine: Machine, files: RunFiles, keyboard: Keyboard) -> None:
        super().__init__(machine, files, keyboard, "localhost", allowed_hosts=(), serial=())
        self._written: dict[str, bytearray] = {}  # by path, in lower case as a controller's names are

    def open(self, name: str, mode: str, binary: bool) -> ByteChannel:
        device, path = device_and_path(name)
        if device == "NETT":
            hint = "lay the cell out with a program that makes the same moves without it"
            raise RefusalError("a trial run opens no socket, so it cannot open NETT:", hint)
        if device not in DISKS:  # no serial port is joined to a real one
            return super().open(name, mode, binary)
        file = self._files.locate(path, mode)
        key = str(file).lower()
        if mode == "r" and key not in self._written:
            return super().open(name, mode, binary)
        if mode == "w" or key not in self._written:
            self._written[key] = bytearray(b"" if mode == "w" else self._on_disk(file, name, binary))
        return _MemoryFile(self._written[key])

    def _on_disk(self, file: Path, name: str, binary: bool) -> bytes:
        return super().open(name, "r", binary).read() if file.exists() and file.stat().st_size else b""


class _MemoryFile:
    """As with a file on disk, reading starts at the beginning, and writing goes to the end."""

    has_news = True
    is_congested = False

    def __init__(self, data: bytearray) -> None:
        self._data, self._read_to = data, 0

    def read(self) -> bytes:
        if self._read_to == len(self._data):
            raise DeviceError("the file has ended", END_OF_FILE, "test EOF(lun) before the READ")
        unread, self._read_to = bytes(self._data[self._read_to :]), len(self._data)
        return unread

    def write(self, data: bytes) -> None:
        if len(self._data) + len(data) > _MOST_WRITTEN_BYTES:
            raise RunError(f"a trial run writes at most {_MOST_WRITTEN_BYTES >> 20} MiB to a file")
        self._data += data

    def close(self) -> None:
        """There is nothing to let go of."""
