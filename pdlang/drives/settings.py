"""The tables of the cell file that describe real devices."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct, field

from pdlang.errors import PdlError

Address = Annotated[int, Meta(ge=0, le=65535)]
Milliseconds = Annotated[float, Meta(ge=1, le=60_000)]
Settings = TypeVar("Settings")


class SettingError(PdlError):
    """A mistake in a device's table. The host finds the line from the key."""

    def __init__(self, key: str, message: str, hint: str = "") -> None:
        super().__init__(message, hint=hint)
        self.key = key


class PortTable(Struct, forbid_unknown_fields=True):
    address: Address  # of the first port, if the key is a range
    safe: bool | int | None = None
    signed: bool = False
    from_output: bool = False  # an input that the device keeps among its outputs, as in a holding register


class HandTable(Struct, forbid_unknown_fields=True):
    """The digital outputs that are on while the hand is in each state."""

    open: Address | None = None
    closed: Address | None = None
    safe: Literal["open", "closed", "relaxed"] | None = None


class DeviceSettings(Struct, forbid_unknown_fields=True, kw_only=True):
    timeout_ms: Milliseconds = 500  # silence for this long is a fault
    ports: dict[str, Any] = field(default_factory=dict)


class DriveSettings(DeviceSettings, kw_only=True):
    lead_ms: Annotated[float, Meta(ge=40, le=3000)] = 200  # how far the set-points run ahead of a moving arm
    following_error: Annotated[float, Meta(gt=0, le=90)] = 1.0  # degrees or mm
    lag_ms: Annotated[float, Meta(ge=0, le=500)] = 30  # a delay of the arm that is no following error


def read_settings(table: Mapping[str, Any], layout: type[Settings], key: str = "") -> Settings:
    try:
        return msgspec.convert(table, layout)
    except msgspec.ValidationError as error:
        message = str(error).replace("Object contains unknown field", "unknown key").replace("`$.", "`")
        message = message.replace("Object missing required field", "missing key")
        named = re.findall(r"(?:unknown key|at) `(\w+)", message)
        raise SettingError(key or "".join(named[:1]), f"{key}: {message}" if key else message) from None
