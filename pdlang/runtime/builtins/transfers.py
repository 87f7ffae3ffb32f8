"""Files, and READ, WRITE, ENCODE and DECODE."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pdlang.errors import RunError
from pdlang.language.compiler.output import Item
from pdlang.runtime import error_numbers as numbers
from pdlang.runtime.builtins import builtin, machine_builtin
from pdlang.runtime.channels import END_OF_FILE, NOT_OPEN, TIMED_OUT, DeviceError
from pdlang.runtime.io.formats import as_text
from pdlang.runtime.io.luns import FileAttributes, Lun
from pdlang.runtime.io.packing import packed, unpacked
from pdlang.runtime.io.scanning import Input, MalformedError, ShortError
from pdlang.runtime.machine import Machine
from pdlang.runtime.refusals import RefusalError
from pdlang.runtime.vm.requests import Frame, Wait
from pdlang.runtime.vm.task import Task
from pdlang.runtime.vm.unmeasured import as_reported
from pdlang.runtime.vm.values import KEEP, JointPos, Reference, XtndPos

MOST_PENDING = 2**16  # characters that one READ may hold while it waits for the rest

_ALL = -1
_ATTRIBUTES = {"FL_BINARY": "binary", "FL_SWAP": "swapped", "FL_ADLMT": "delimiters", "FL_RDFLUSH": "flushes"}

# Without this cost, a peer that floods a READ loop makes each tick take longer than a tick on the wall clock.
_STEPS_PER_NETWORK_ITEM = 25


@contextmanager
def reporting(task: Task, doing: str, number: int, status: str = "FL_STS") -> Iterator[None]:
    """Make a device's failure a numbered error, with its detail in a $variable."""
    try:
        yield
    except DeviceError as error:
        task.variables.values[status] = error.status
        raise RunError(f"{doing}: {error}", error.hint, number) from None
    task.variables.values[status] = 0


def waiting(task: Task, what: str, is_over: Callable[[], bool], deadline_s: float) -> Wait:
    clock = task.interpreter.clock
    return Wait(what, lambda: clock.now_s if is_over() else deadline_s)


def deadline(task: Task, time_out: str) -> float:
    milliseconds: int = task.variables[time_out]
    return task.interpreter.clock.now_s + milliseconds / 1000 if milliseconds else math.inf


@machine_builtin("OPEN FILE")
def open_file(
    machine: Machine, task: Task, into: Reference, name: str, mode: str, settings: Sequence[tuple[str, Any, Any]]
) -> None:
    unsimulated = machine.unsimulated
    for setting, _, value in settings:
        if setting not in _ATTRIBUTES:
            unsimulated.refuse(unsimulated.for_one_statement(setting, value, ""))
    attributes = FileAttributes(
        **{_ATTRIBUTES[setting]: value for setting, _, value in settings if setting in _ATTRIBUTES}
    )
    with reporting(task, f"cannot open {name}", numbers.OPEN_FAILED):
        into.set(machine.luns.open(task, name, mode, attributes))


@machine_builtin("CLOSE FILE")
def close_file(machine: Machine, task: Task, number: int) -> None:
    if number == _ALL:
        machine.luns.close_all(task)
    else:
        machine.luns.close(number)


def _lun_for(machine: Machine, task: Task, number: int, verb: str) -> Lun:
    lun = machine.luns[number]
    if lun.mode not in (("r", "rw") if verb == "reading" else ("w", "rw", "a")):
        raise DeviceError(f"{lun.name} is not open for {verb}", NOT_OPEN)
    return lun


def _text(items: Sequence[Item]) -> str:
    return "".join(as_text(item.value, item.formats) for item in items)


@machine_builtin("WRITE")
def write(machine: Machine, task: Task, number: int | None, items: Sequence[Item]) -> Frame | None:
    number = task.variables["DFT_LUN"] if number is None else number
    lun = machine.luns.find(number)
    items = [Item(as_reported(value), type_, formats) for value, type_, formats in items]
    if lun is machine.luns.console:
        machine.luns.screen.show(_text(items))
        return None
    if lun and lun.attributes.binary:
        data = b"".join(packed(item.value, item.formats, lun.attributes.swapped) for item in items)
    else:
        data = _text(items).encode(errors="replace")
    return _writing(machine, task, number, data)


def _writing(machine: Machine, task: Task, number: int, data: bytes) -> Frame:
    with reporting(task, "WRITE failed", numbers.WRITE_FAILED):
        channel, deadline_s = _lun_for(machine, task, number, "writing").channel, deadline(task, "WRITE_TOUT")
        if channel.is_congested:
            yield waiting(task, "its peer to read", lambda: not channel.is_congested, deadline_s)
        if channel.is_congested:
            raise DeviceError("the peer takes nothing, and $WRITE_TOUT has passed", TIMED_OUT)
        channel.write(data)


@builtin("ENCODE")
def encode(_: Task, into: Reference, items: Sequence[Item]) -> None:
    into.set(_text(items))


@builtin("DECODE")
def decode(task: Task, text: str, items: Sequence[Item]) -> None:
    with reporting(task, "DECODE failed", numbers.READ_FAILED):
        if not _scan(Input(text, is_complete=True), FileAttributes(), items):
            raise DeviceError(f"'{text}' has too few items", END_OF_FILE)


@machine_builtin("READ")
def read(machine: Machine, task: Task, number: int | None, items: Sequence[Item]) -> Frame:
    """Takes nothing until all its items have arrived, so a time-out loses no input."""
    number = task.variables["DFT_LUN"] if number is None else number
    deadline_s = deadline(task, "READ_TOUT")
    known = machine.luns.find(number)
    with reporting(task, f"READ from {known.name} failed" if known else "READ failed", numbers.READ_FAILED):
        lun = _lun_for(machine, task, number, "reading")
        if lun.is_remote:
            task.budget -= _STEPS_PER_NETWORK_ITEM * len(items)
        if lun.attributes.flushes and not lun.input.is_file:
            lun.fill()
            lun.restart()
        while not _scan(lun.input, lun.attributes, items):
            if len(lun.input) > MOST_PENDING and not lun.end:
                lun.restart()
                raise DeviceError(f"{MOST_PENDING:,} characters came without the end of an item, and are dropped", 0)
            if lun.fill():
                continue
            if end := lun.end:
                if lun.is_remote:
                    lun.restart()  # or EOF would never come true
                raise end
            if task.interpreter.clock.now_s >= deadline_s:
                task.variables.values["FL_STS"] = TIMED_OUT
                raise RunError(f"READ from {lun.name} timed out", "$READ_TOUT sets the time", numbers.READ_TIMED_OUT)
            lun = yield from _more_input(machine, task, number, lun, deadline_s)


def _more_input(machine: Machine, task: Task, number: int, lun: Lun, deadline_s: float) -> Frame:
    """Returns the unit, which an interrupt may have closed and opened again meanwhile."""
    luns, seen = machine.luns, (lun.input, lun.input.text)

    def is_over() -> bool:
        return lun.channel.has_news or luns.find(number) is not lun or (lun.input, lun.input.text) != seen

    lun.readers += 1
    try:
        yield waiting(task, f"input from {lun.name}", is_over, deadline_s)
    finally:
        lun.readers -= 1
    if (now := luns.find(number)) is None or now.name != lun.name:
        task.variables.values["FL_STS"] = NOT_OPEN
        raise RunError(f"READ was cancelled: {lun.name} has been closed", number=numbers.READ_CANCELLED)
    return now


def _scan(source: Input, attributes: FileAttributes, items: Sequence[Item]) -> bool:
    """Fill all the items. If the input is too short, change nothing and return False."""
    before = source.at, source.ending
    found: list[tuple[Reference, Any]] = []
    try:
        for into, type_, formats in items:
            if not isinstance(into, Reference):
                source.skip_line()
            elif type_.kind == "ANY":
                raise RefusalError("READ into a variable that is not simulated is not supported")
            elif attributes.binary:
                found.append((into, unpacked(source, into, formats, attributes.swapped)))
            else:
                found.append((into, _fitted(source.value(type_, formats), into)))
        if items and items[-1].type.kind == "REAL":
            source.refuse_decimal_comma()
    except ShortError:
        source.at, source.ending = before
        return False
    except MalformedError as error:
        raise DeviceError(error.message, 0, error.hint) from None
    for into, value in found:
        into.set(value)
    return True


def _fitted(value: Any, into: Reference) -> Any:
    """Joints with as many axes as the variable has. Those that the text does not give are left open."""
    if isinstance(value, JointPos | XtndPos):
        given, axes = (value[1], into.peek()[1]) if isinstance(value, XtndPos) else (value, into.peek())
        if len(given) > len(axes):
            raise MalformedError(f"there are {len(given)} values for {len(axes)} axes")
        given += [KEEP] * (len(axes) - len(given))
    return value


def _looked_at(machine: Machine, task: Task, number: int, name: str) -> Lun:
    try:
        lun = _lun_for(machine, task, number, "reading")
    except DeviceError as error:
        raise RunError(f"{name} failed: {error}", error.hint, numbers.READ_FAILED) from None
    while len(lun.input) <= MOST_PENDING and lun.fill():
        pass
    if not lun.end:
        task.interpreter.clock.note_change()
    return lun


@machine_builtin("EOF")
def is_at_end(machine: Machine, task: Task, number: int) -> bool:
    lun = _looked_at(machine, task, number, "EOF")
    return lun.end is not None and (not lun.input if lun.attributes.binary else lun.input.is_blank)


@machine_builtin("FL_BYTES_LEFT")
def bytes_left(machine: Machine, task: Task, number: int) -> int:
    return len(_looked_at(machine, task, number, "FL_BYTES_LEFT").input)
