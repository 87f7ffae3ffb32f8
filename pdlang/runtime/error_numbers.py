"""The numbers of run-time errors, and their classes."""

from pdlang.errors import RunError
from pdlang.language.constants import CONSTANTS

# Public programs trap these on real controllers.
READ_FAILED = 39990
READ_CANCELLED = 39991
READ_TIMED_OUT = 39992
WRITE_FAILED = 40033
DEVICE_FAILED = 40040
# These are assumed.
SYS_CALL_FAILED = 39960
OPEN_FAILED = 40003

TEXTS = {
    RunError.EXECUTION: "execution error",
    READ_FAILED: "READ failed",
    READ_CANCELLED: "READ was cancelled",
    READ_TIMED_OUT: "READ timed out",
    WRITE_FAILED: "WRITE failed",
    DEVICE_FAILED: "DV_CNTRL failed",
    SYS_CALL_FAILED: "SYS_CALL failed",
    OPEN_FAILED: "OPEN FILE failed",
}

_CLASSES = {
    "EC_PROG": range(36864, 37192),
    "EC_TRAP": range(39936, 40960),
    "EC_USR1": range(43008, 44032),
    "EC_USR2": range(44032, 45056),
}


def class_of(number: int) -> int | None:
    """The constant that WHEN ERRORCLASS names."""
    return next((int(CONSTANTS[name]) for name, members in _CLASSES.items() if number in members), None)
