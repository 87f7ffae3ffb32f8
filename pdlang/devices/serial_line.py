"""A real serial port, through pyserial. No call waits for the line."""

import sys
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any

import serial

from pdlang.runtime.channels import BROKEN, REFUSED, DeviceError, SerialSettings

if sys.platform == "win32":
    _FAILURES = (OSError, ValueError)
else:
    import termios

    _FAILURES = (OSError, ValueError, termios.error)  # pyserial lets the last through

_CHUNK_BYTES = 2**12
_MOST_PENDING_WRITES = 16
_BITS_PER_BYTE = 12  # at most, with the start, parity and stop bits
_GRACE_S = 1.0  # at the end of a run, beyond the time that the last bytes need on the line


@contextmanager
def _failing_as(status: int) -> Iterator[None]:
    try:
        yield
    except _FAILURES as error:
        raise DeviceError(str(error.args[-1] if error.args else error), status) from None


class SerialLine:
    """It is the channel of every unit that is open on the port.

    A thread does the writing, because pyserial's own non-blocking write spins while the line's buffer is full.
    """

    def __init__(self, device: str, settings: SerialSettings) -> None:
        self.units = 0
        with _failing_as(REFUSED):
            self._port = serial.Serial(device, timeout=0, exclusive=True, **_options(settings))
        self._writer = ThreadPoolExecutor(max_workers=1)
        self._pending: deque[tuple[Future[int | None], int]] = deque()  # each write, and its size

    def configure(self, settings: SerialSettings) -> None:
        with _failing_as(REFUSED):
            for name, value in _options(settings).items():
                if getattr(self._port, name) != value:
                    setattr(self._port, name, value)

    def open_unit(self) -> "SerialLine":
        if not self.units:
            with _failing_as(BROKEN):
                self._port.reset_input_buffer()  # what came while no program listened is stale
        self.units += 1
        return self

    @property
    def has_news(self) -> bool:
        try:
            return self._port.in_waiting > 0
        except _FAILURES:
            return True  # `read` reports it

    @property
    def is_congested(self) -> bool:
        return sum(not write.done() for write, _ in self._pending) >= _MOST_PENDING_WRITES

    def read(self) -> bytes:
        with _failing_as(BROKEN):
            return self._port.read(_CHUNK_BYTES)

    def write(self, data: bytes) -> None:
        """A failure shows in the next WRITE, or at the end of the run."""
        self._collect_writes()
        self._pending.append((self._writer.submit(self._port.write, data), len(data)))

    def close(self) -> None:
        self.units -= 1

    def release(self) -> str:
        """Send what is left, and close the device. Returns what went wrong, if anything did."""
        unsent_bytes = sum(size for write, size in self._pending if not write.done())
        trouble = ""
        try:
            # The system's buffer must drain before the last bytes fit into it.
            sending_s = (unsent_bytes + _CHUNK_BYTES) * _BITS_PER_BYTE / self._port.baudrate
            if wait([write for write, _ in self._pending], sending_s + _GRACE_S).not_done:
                trouble = "the device takes nothing, so the last output is lost"
            self._collect_writes()
        except DeviceError as error:
            trouble = f"the last output is lost: {error}"
        finally:
            self._writer.shutdown(wait=False, cancel_futures=True)
            self._port.cancel_write()
            self._writer.shutdown()
            self._port.close()
        return trouble

    def _collect_writes(self) -> None:
        with _failing_as(BROKEN):
            while self._pending and self._pending[0][0].done():
                self._pending.popleft()[0].result()


def _options(settings: SerialSettings) -> dict[str, Any]:
    names = ("baudrate", "bytesize", "parity", "stopbits", "xonxoff")
    return dict(zip(names, settings, strict=True))
