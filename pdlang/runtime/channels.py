"""What the runtime needs of files, the keyboard and sockets. The host supplies them, and no method blocks."""

from typing import NamedTuple, Protocol, runtime_checkable

# Values of $FL_STS and $DV_STS. Those up to NOT_OPEN are a real controller's.
NOT_CONNECTED = 15467
DISCONNECTED = 15468
ADDRESS_IN_USE = 15470
BROKEN = 15474
NOT_OPEN = 15480
TIMED_OUT = 15481
REFUSED = 15482
END_OF_FILE = 15483
SYSTEM_FAULT = 15484


class DeviceError(Exception):
    """A failure that a program may expect, and trap. What the user has not allowed is a RunError instead."""

    def __init__(self, message: str, status: int = SYSTEM_FAULT, hint: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.hint = hint


class ByteChannel(Protocol):
    @property
    def has_news(self) -> bool:
        """Whether `read` would give something, or raise."""

    @property
    def is_congested(self) -> bool:
        """Whether so much is still on its way out that a WRITE should wait."""

    def read(self) -> bytes:
        """What has arrived, if anything. Raises a DeviceError once nothing more can."""

    def write(self, data: bytes) -> None: ...

    def close(self) -> None: ...


@runtime_checkable
class Socket(ByteChannel, Protocol):
    def accept(self, port: int, client: str) -> None:
        """Begin to wait for a client."""

    def connect(self, host: str, port: int) -> None:
        """Begin to reach a server."""

    @property
    def is_connecting(self) -> bool: ...

    def ends(self) -> tuple[str, int, str, int]:
        """The host and port here, and those of the peer. Raises the reason if there is no connection."""

    def disconnect(self) -> None:
        """Also gives up an accept or a connect."""


class SerialSettings(NamedTuple):
    baud: int = 9600
    data_bits: int = 8
    parity: str = "N"  # or E or O
    stop_bits: float = 1
    xon_xoff: bool = False


class Devices(Protocol):
    @property
    def keyboard(self) -> ByteChannel: ...

    @property
    def address(self) -> str:
        """The IP address on which programs listen."""

    def open(self, name: str, mode: str, binary: bool) -> ByteChannel:
        """`mode` is r, w, rw or a. Text travels as UTF-8."""

    def configure_serial(self, port: str, settings: SerialSettings) -> None:
        """`port` is a name such as COM1. It may be open already."""

    def tidy(self) -> None:
        """A program has ended, so what was kept in case it came back can go."""


class Silence:
    """A channel on which nothing arrives, and which drops what is written."""

    has_news = is_congested = False

    def read(self) -> bytes:
        return b""

    def write(self, data: bytes) -> None:
        pass

    def close(self) -> None:
        pass
