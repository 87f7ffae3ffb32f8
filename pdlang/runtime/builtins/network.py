"""DV_CNTRL: making and ending the TCP connection of a unit, and setting up a serial port."""

from collections.abc import Sequence
from typing import Any

from pdlang.errors import RunError
from pdlang.language.device_names import SERIAL_PORT, device_and_path
from pdlang.language.unsimulated import SERIAL_CODE, TCP_CODES
from pdlang.runtime.builtins import machine_builtin
from pdlang.runtime.builtins.transfers import deadline, reporting, waiting
from pdlang.runtime.channels import NOT_OPEN, TIMED_OUT, DeviceError, Socket
from pdlang.runtime.error_numbers import DEVICE_FAILED
from pdlang.runtime.io.serial_flags import settings_from
from pdlang.runtime.machine import Machine
from pdlang.runtime.refusals import RefusalError
from pdlang.runtime.vm.requests import Frame
from pdlang.runtime.vm.task import Task
from pdlang.runtime.vm.values import Reference

_DETAILS, _OPTIONS, _ACCEPT, _CONNECT, _DISCONNECT = TCP_CODES
_USAGE = {
    SERIAL_CODE: "'COM1:', COM_ flags [, buffer size]",
    _DETAILS: "(lun), three STRING variables, four INTEGER variables",
    _OPTIONS: "(lun), options",
    _ACCEPT: "(lun), port [, '0.0.0.0']",
    _CONNECT: "(lun), host, port",
    _DISCONNECT: "(lun)",
}
_HIGHEST_PORT = 65535


@machine_builtin("DV_CNTRL", "DV4_CNTRL")
def control(machine: Machine, task: Task, code: int, *arguments: Any) -> Frame:
    if code not in _USAGE:
        raise RefusalError(f"DV_CNTRL code {code} is not supported", "4 is, for serial ports, and 27 to 31, for TCP")
    if code == SERIAL_CODE:
        _set_up_serial_port(machine, task, arguments)
        return
    [number] = _values(code, arguments[:1], int)
    with reporting(task, f"DV_CNTRL({code}) failed", DEVICE_FAILED, "DV_STS"):
        lun, rest = machine.luns[number], arguments[1:]
        if not isinstance(socket := lun.channel, Socket):
            raise DeviceError(f"{lun.name} is not a network device", NOT_OPEN, "open 'NETT:'")
        if code == _DETAILS:
            _give_details(socket, rest)
        elif code == _ACCEPT:
            port, client = _values(code, [*rest, *(["0.0.0.0"] if len(rest) == 1 else [])], int, str)
            socket.accept(_checked(port), client)
            lun.restart()
            yield from _connecting(task, socket, f"a client on port {port}")
        elif code == _CONNECT:
            host, port = _values(code, rest, str, int)
            socket.connect(host, _checked(port))
            lun.restart()
            yield from _connecting(task, socket, f"the server on port {port} of {host}")
        elif code == _DISCONNECT:
            socket.disconnect()
            lun.restart()


def _set_up_serial_port(machine: Machine, task: Task, arguments: Sequence[Any]) -> None:
    """The size of the buffer is the system's affair."""
    name, flags, _ = _values(SERIAL_CODE, [*arguments, 0] if len(arguments) == 2 else arguments, str, int, int)
    port, path = device_and_path(name)
    if path or not SERIAL_PORT.fullmatch(port):
        raise RunError(f"'{name}' is not a serial port", "they go from 'COM0:' to 'COM9:'")
    with reporting(task, f"cannot set up {name}", DEVICE_FAILED, "DV_STS"):
        machine.interpreter.host.devices.configure_serial(port, settings_from(flags))


def _misuse(code: int) -> RunError:
    return RunError(f"DV_CNTRL({code}) cannot take these arguments", f"write DV_CNTRL({code}, {_USAGE[code]})")


def _values(code: int, arguments: Sequence[Any], *kinds: type) -> list[Any]:
    values = [each.get() if isinstance(each, Reference) else each for each in arguments]
    if tuple(map(type, values)) != kinds:
        raise _misuse(code)
    return values


def _checked(port: int) -> int:
    if not 1 <= port <= _HIGHEST_PORT:
        raise RunError(f"a TCP port goes from 1 to {_HIGHEST_PORT}, not {port}")
    return port


def _connecting(task: Task, socket: Socket, peer: str) -> Frame:
    try:
        yield waiting(task, peer, lambda: not socket.is_connecting, deadline(task, "DV_TOUT"))
        if socket.is_connecting:
            raise DeviceError(f"$DV_TOUT has passed without {peer}", TIMED_OUT)
    finally:
        if socket.is_connecting:
            socket.disconnect()
    socket.ends()


def _give_details(socket: Socket, into: Sequence[Any]) -> None:
    kinds = [each.type.kind if isinstance(each, Reference) else "" for each in into]
    if kinds != ["STRING"] * 3 + ["INTEGER"] * 4:
        raise _misuse(_DETAILS)
    host, port, peer, peer_port = socket.ends()
    for variable, value in zip(into, (peer, host, peer, peer_port, port, 0, 0), strict=True):
        variable.set(value)
