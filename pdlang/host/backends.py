"""Find backends through their entry points, and start them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.metadata import entry_points
from typing import Any

from pdlang.drives.permit import DEFAULT_SPEED_CAP, Simulated, check_dry_run, check_real_arm
from pdlang.drives.port_map import map_ports
from pdlang.drives.protocols import ArmSetup, IoBackend, IoSetup
from pdlang.drives.settings import SettingError
from pdlang.drives.supervisor import Supervisor
from pdlang.errors import Diagnostic, PdlError, UsageError, did_you_mean
from pdlang.host.cell import Cell
from pdlang.host.hardware import Hardware
from pdlang.host.options import Options
from pdlang.host.paced_stream import PacedStream
from pdlang.host.runner import Outside, Runner
from pdlang.host.stream import Stream, Ticks
from pdlang.host.wiring import Connection, Wiring, bank_shapes
from pdlang.runtime.arm import frames_of
from pdlang.runtime.clock import TICK_S
from pdlang.runtime.machine import Machine
from pdlang.runtime.signals import Signal


def find_backend(group: str, name: str) -> Any:
    installed = entry_points(group=group)
    if name not in installed.names:
        hint = did_you_mean(name, installed.names) or f"there are {', '.join(sorted(installed.names))}"
        raise UsageError(f"there is no backend called {name}", hint=hint)
    return installed[name].load()


def start_runner(
    machine: Machine, cell: Cell, options: Options, outside: list[Outside], ticks: Signal[Ticks], robot_is_named: bool
) -> Runner:
    """Everything that can be refused is refused before anything connects."""
    factory = options.backend
    factory = find_backend("pdlang.arm_backends", factory) if isinstance(factory, str) else factory
    setups = _arm_setups(machine, cell, options)

    def check_permission() -> None:
        check_dry_run(options.stub_missing)
        check_real_arm(options.enable, robot_is_named, len(setups))

    if options.io:
        check_dry_run(options.stub_missing)
    if getattr(factory, "is_physical", False):
        check_permission()  # ahead of the backend's own complaints
    with _placing_errors(cell), ExitStack() as undo:
        backends = [factory(setup) for setup in setups]
        supervisor = None
        if backends[0].is_physical:
            check_permission()
            supervisor = Supervisor(backends[0], setups[0])  # type: ignore[arg-type]
        hardware = _wire(machine, cell, options, supervisor)
        _cap_speed(machine, options, bool(supervisor))
        for arm, backend in [] if supervisor else zip(machine.arms, backends, strict=True):
            undo.callback(backend.close)
            arm.restart_at(backend.start())
        if hardware:
            undo.callback(hardware.close)
            hardware.start()
            outside.append(hardware)
        undo.pop_all()
    stream = PacedStream(machine, supervisor, ticks) if supervisor else Stream(machine, backends, ticks)
    return Runner(machine, stream, outside, options.realtime, hardware)


def _arm_setups(machine: Machine, cell: Cell, options: Options) -> list[ArmSetup]:
    table = cell.table.backends.get(options.backend, {}) if isinstance(options.backend, str) else {}

    def notify(message: str) -> None:
        machine.diagnostics.emit(Diagnostic("note", message))

    setups = []
    for arm, own in zip(machine.arms, cell.arms, strict=True):
        base = frames_of(arm.variables.values)[0].base_in_world
        setups.append(
            ArmSetup(arm.robot, arm.queue.joints, TICK_S, base, table, options.control, notify, own.servo, cell.source)
        )
    return setups


def _wire(machine: Machine, cell: Cell, options: Options, supervisor: Supervisor | None) -> Hardware | None:
    """With --io the arm's own I/O has only the ports that the cell gives it, and those win over the defaults."""
    if not (options.io or supervisor):
        return None
    banks = bank_shapes(machine)
    simulated = Simulated(options.simulate, banks)
    simulated.check_plants(cell.table.plants)
    devices: list[IoBackend] = [_io_backend(options.io, cell)] if options.io else []
    devices += [supervisor] if supervisor else []
    connections: dict[str, Connection] = {}
    named: set[str] = set()
    for device in devices:
        own = map_ports(device.settings.ports, banks, 0)
        if twice := sorted(named & own.keys()):
            raise SettingError("ports", f"{twice[0]} is wired to both {devices[0].name} and {device.name}")
        named |= own.keys()
        wires = own if device is not devices[0] else map_ports(device.settings.ports, banks, device.default_ports)
        connections |= {name: Connection(device, wire) for name, wire in wires.items()}
    return Hardware(machine, Wiring(machine, connections, simulated), devices, supervisor)


def _io_backend(url: str, cell: Cell) -> IoBackend:
    scheme, separator, _ = url.partition("://")
    if not separator:
        raise UsageError(f"--io {url}: this is no URL", hint="write it as modbus://HOST:PORT")
    backend: IoBackend = find_backend("pdlang.io_backends", scheme.lower())(IoSetup(url, cell.table.io))
    return backend


def _cap_speed(machine: Machine, options: Options, is_real: bool) -> None:
    if is_real and not options.speed_cap:
        message = f"the speed is capped at {DEFAULT_SPEED_CAP:.0%}; --speed-cap raises it"
        machine.diagnostics.emit(Diagnostic("note", message))
    for arm in machine.arms if options.speed_cap or is_real else []:
        arm.speed_cap = options.speed_cap / 100 if options.speed_cap else DEFAULT_SPEED_CAP
        arm.update_override()


@contextmanager
def _placing_errors(cell: Cell) -> Iterator[None]:
    try:
        yield
    except SettingError as error:
        raise PdlError(error.message, cell.place(error.key) if cell.source.name else None, error.hint) from None
