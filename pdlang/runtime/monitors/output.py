"""The port that a monitor drives."""

from typing import NamedTuple

from pdlang.errors import RunError
from pdlang.language.arithmetic import signed
from pdlang.runtime.io.ports import Bank
from pdlang.runtime.vm.values import Reference

_BITS = range(1, 33)


class Output(NamedTuple):
    """A whole port, or one bit of an INTEGER port."""

    bank: Bank
    element: int  # from 0
    bit: int | None = None  # from 1

    @staticmethod
    def of(port: Reference, bit: int | None = None) -> "Output":
        if not isinstance(port.container, Bank) or port.container.is_input:
            raise RunError("this needs an output port, such as $DOUT[1] or $AOUT[1], not a variable or an input")
        if bit is not None and bit not in _BITS:
            raise RunError(f"a bit's number goes from {_BITS[0]} to {_BITS[-1]}, not {bit}")
        port.peek()  # raises if a real cell has no wire for it
        return Output(port.container, port.key, bit)

    @property
    def name(self) -> str:
        return self.bank.name(self.element)

    def set(self, value: bool | int) -> None:
        if self.bit is not None:
            word, mask = self.bank.peek(self.element), 1 << (self.bit - 1)
            value = signed(word | mask if value else word & ~mask)
        self.bank.drive(self.element, value)
