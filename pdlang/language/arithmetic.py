"""What the operators do to numbers, where PDL2 and Python differ."""

import math
import operator
from collections.abc import Callable
from typing import Any, NoReturn

from pdlang.errors import RunError

MAXINT = 2**31 - 1
MININT = -(2**31)
_WORD = 2**32 - 1


def overflow(value: float) -> NoReturn:
    if isinstance(value, int):
        raise RunError(f"INTEGER overflow: {value} is outside {MININT} to {MAXINT}", "use a REAL")
    raise RunError("REAL overflow: the result is too large")


def checked(value: Any) -> Any:
    if (type(value) is int and not MININT <= value <= MAXINT) or (type(value) is float and not math.isfinite(value)):
        overflow(value)
    return value


def signed(bits: int) -> int:
    """The INTEGER with these low 32 bits."""
    return ((bits - MININT) & _WORD) + MININT


def divide(a: int, b: int) -> int:
    """Toward zero."""
    quotient = abs(a) // abs(b)
    result: int = checked(quotient if (a < 0) == (b < 0) else -quotient)
    return result


def modulo(a: int, b: int) -> int:
    """With the sign of the dividend."""
    return abs(a) % abs(b) * (-1 if a < 0 else 1)


def power(base: float, exponent: float) -> float:
    if isinstance(base, int) and isinstance(exponent, int):
        if exponent < 0:
            raise RunError("an INTEGER has no negative power", "make the base a REAL, as in 2.0 ** n")
        if abs(base) > 1 and exponent > 32:
            raise RunError(f"INTEGER overflow: {base} ** {exponent} is too large", "use a REAL")
    elif base < 0 and exponent % 1:
        raise RunError("a negative number has no fractional power")
    result: float = checked(base**exponent)
    return result


def _places(count: int) -> int:
    if count < 0:
        raise RunError(f"cannot shift by {count} bits")
    return min(count, 32)


def _rotate_left(bits: int, count: int) -> int:
    return signed((bits & _WORD) << count % 32 | (bits & _WORD) >> 32 - count % 32)


OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "DIV": divide,
    "MOD": modulo,
    "**": power,
    "AND": operator.and_,
    "OR": operator.or_,
    "XOR": operator.xor,
    "SHL": lambda bits, count: signed(bits << _places(count)),
    "SHR": lambda bits, count: signed((bits & _WORD) >> _places(count)),
    "ROL": _rotate_left,
    "ROR": lambda bits, count: _rotate_left(bits, -count),
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
COMPARISONS = ("=", "<>", "<", "<=", ">", ">=")
