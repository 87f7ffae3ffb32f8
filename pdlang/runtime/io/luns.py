"""Logical units: the numbers by which programs know their open files and sockets."""

import codecs
import itertools
from collections.abc import Callable
from typing import NamedTuple

from pdlang.errors import RunError
from pdlang.language.constants import CONSTANTS
from pdlang.language.device_names import SERIAL_PORT, device_and_path
from pdlang.runtime.channels import NOT_OPEN, ByteChannel, DeviceError, Silence, Socket
from pdlang.runtime.host import Host
from pdlang.runtime.io.folders import WorkingFolders
from pdlang.runtime.io.scanning import Input
from pdlang.runtime.io.screen import Screen
from pdlang.runtime.vm.task import Task

MOST_OPEN = 64

_NULL, _CRT, _TP = (int(CONSTANTS[name]) for name in ("LUN_NULL", "LUN_CRT", "LUN_TP"))
_MODES = {"r": "r", "w": "w", "rw": "rw", "wr": "rw", "a": "a", "wa": "a", "rwa": "rw"}


def mode_named(text: str) -> str:
    """The mode of an OPEN FILE, in its one spelling."""
    if text.strip().lower() not in _MODES:
        raise RunError(f"there is no mode '{text}'", "use 'r', 'w', 'rw' or 'a'")
    return _MODES[text.strip().lower()]


class FileAttributes(NamedTuple):
    """From the WITH of an OPEN FILE."""

    binary: bool = False
    swapped: bool = False
    delimiters: str = ""
    flushes: bool = False


class Lun:
    """A channel, with what has arrived on it and is not read yet."""

    def __init__(
        self, name: str, channel: ByteChannel, mode: str = "rw", attributes: FileAttributes | None = None
    ) -> None:
        self.name = name
        self.channel = channel
        self.is_network = isinstance(channel, Socket)
        self.is_remote = self.is_network or SERIAL_PORT.fullmatch(device_and_path(name)[0]) is not None
        self.mode = mode
        self.attributes = attributes or FileAttributes()
        self.encoding = "latin-1" if self.attributes.binary else "utf-8"  # latin-1 gives each byte one character
        self.owner: Task | None = None
        self.readers = 0  # statements that wait for input
        self.restart()

    def restart(self) -> None:
        """Forget what has arrived, as for a new connection."""
        self.input = Input(delimiters=self.attributes.delimiters)
        self.end: DeviceError | None = None
        self._decoder = codecs.getincrementaldecoder(self.encoding)("replace")
        self._ended_with_cr = False

    def fill(self) -> bool:
        """Take what has arrived. Returns whether anything changed."""
        before = len(self.input), self.input.is_complete
        try:
            text = self._decoder.decode(self.channel.read())
            self.input.add(text if self.attributes.binary else self._with_line_feeds(text))
            self.end = None
        except DeviceError as error:
            self.end = error
        # A peer that has left may have been cut off in the middle of a number.
        self.input.is_complete = self.end is not None and not self.is_remote
        return before != (len(self.input), self.input.is_complete)

    def _with_line_feeds(self, text: str) -> str:
        """A CR ends its line at once. The LF that may follow it can arrive later."""
        rest = text.removeprefix("\n") if self._ended_with_cr else text
        self._ended_with_cr = text.endswith("\r") if text else self._ended_with_cr
        return rest.replace("\r\n", "\n").replace("\r", "\n")


class _ScreenAndKeyboard:
    """The screen and the keyboard."""

    is_congested = False

    def __init__(self, host: Host, show: Callable[[str], None]) -> None:
        self._host = host
        self._show = show

    @property
    def has_news(self) -> bool:
        return self._host.devices.keyboard.has_news

    def read(self) -> bytes:
        return self._host.devices.keyboard.read()

    def write(self, data: bytes) -> None:
        self._show(data.decode())

    def close(self) -> None:
        pass


class Luns:
    """Any program may use a unit. It closes when the program that opened it ends."""

    def __init__(self, host: Host, show: Callable[[str], None]) -> None:
        self._host = host
        self.screen = Screen(show)
        self.folders = WorkingFolders()
        self.console = Lun("the keyboard", _ScreenAndKeyboard(host, self.screen.show))
        self.console.input.is_typed = True
        self.opened: dict[int, Lun] = {}
        self._standard = {_NULL: Lun("LUN_NULL", Silence(), "w"), _CRT: self.console, _TP: self.console}
        self._numbers = itertools.count(max(self._standard) + 1)
        self._last_closed: dict[Task | None, int] = {}

    @property
    def has_network(self) -> bool:
        return any(lun.is_network for lun in self.opened.values())

    def find(self, number: int) -> Lun | None:
        return self._standard.get(number) or self.opened.get(number)

    def __getitem__(self, number: int) -> Lun:
        if lun := self.find(number):
            return lun
        raise DeviceError(f"no file is open as unit {number}", NOT_OPEN, "OPEN FILE gives a unit its number")

    def open(self, owner: Task, name: str, mode: str, attributes: FileAttributes) -> int:
        mode = mode_named(mode)
        if standard := {"NULL:": [_NULL], "CRT:": [_CRT], "TP:": [_TP]}.get(name.strip().upper()):
            return standard[0]
        if self.screen.has_window(name):
            return _CRT
        name = self.folders.completed(owner, name)
        if len(self.opened) >= MOST_OPEN:
            raise DeviceError(f"{MOST_OPEN} files are open, which is the limit", hint="close some with CLOSE FILE")
        lun = Lun(name, self._host.devices.open(name, mode, attributes.binary), mode, attributes)
        lun.input.is_file = not lun.is_remote
        # A number goes back only to the program that closed it, so a stale one never names another's file.
        lun.owner, number = owner, self._last_closed.pop(owner, None) or next(self._numbers)
        self.opened[number] = lun
        return number

    def close(self, number: int) -> None:
        if lun := self.opened.pop(number, None):
            self._last_closed[lun.owner] = number
            lun.channel.close()

    def close_all(self, owner: Task | None = None) -> None:
        for number in [number for number, lun in self.opened.items() if owner in (None, lun.owner)]:
            self.close(number)

    def release(self, owner: Task) -> None:
        """A program has ended."""
        self.close_all(owner)
        self.folders.forget(owner)
        if self._last_closed.pop(owner, None):
            self._host.devices.tidy()
