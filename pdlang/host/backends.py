"""Find backends through their entry points, and start them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.metadata import entry_points
from typing import Any

from pdlang.cell.cell_file import Cell
from pdlang.drives.permit import check_dry_run, check_real_arm
from pdlang.drives.protocols import ArmSetup, IoBackend, IoSetup
from pdlang.drives.settings import SettingError
from pdlang.errors import Diagnostic, PdlError, UsageError, did_you_mean
from pdlang.host.damping import check_damping
from pdlang.host.installation import Installation
from pdlang.host.options import Options
from pdlang.motion.online.records import KERNELS as TRACKING_KERNELS
from pdlang.robots.ik.model import KERNELS
from pdlang.runtime.machine import Machine
from pdlang.runtime.moves.settings import frames_of
from pdlang.runtime.signals import Signal
from pdlang.runtime.vm.clock import TICK_S
from pdlang.runtime.vm.program import Program
from pdlang.stream.stream import Stream
from pdlang.stream.ticks import Ticks


def find_backend(group: str, name: str) -> Any:
    installed = entry_points(group=group)
    if name not in installed.names:
        hint = did_you_mean(name, installed.names) or f"there are {', '.join(sorted(installed.names))}"
        raise UsageError(f"there is no backend called {name}", hint=hint)
    return installed[name].load()


def start_backends(installation: Installation, ticks: Signal[Ticks]) -> Stream:
    """Connect to the simulated or real arms, and to any I/O. An error leaves nothing open."""
    machine, cell, options = installation.machine, installation.cell, installation.options
    chosen = options.backend
    factory: Any = find_backend("pdlang.arm_backends", chosen) if isinstance(chosen, str) else chosen
    setups = _arm_setups(machine, cell, options)
    robot_is_named = bool(installation.robot or cell.table.robot)

    def check_permission(is_physical: bool) -> None:
        if options.io or is_physical:
            check_dry_run(options.stub_missing)
        if is_physical:
            check_real_arm(options.enable, robot_is_named, len(setups))

    # A class says whether it is real before it is made, so that this error comes ahead of its own complaints.
    check_permission(getattr(factory, "is_physical", False))
    with _placing_errors(cell), ExitStack() as undo:
        with _placing_errors(cell, "backends", str(chosen)):
            backends = [factory(setup) for setup in setups]
        drive, hardware = backends[0] if backends[0].is_physical else None, None
        check_permission(bool(drive))
        check_damping(cell, backends, machine.signals.diagnostics.emit)
        if drive and isinstance(chosen, str):
            _check_table_names(cell, chosen)
        if drive and installation.start is not None:
            raise UsageError("a real arm starts where it stands, so it cannot be given a start")
        if drive or options.io:
            from pdlang.host.real_cell import plan_hardware  # a simulated run starts sooner without

            io = _io_backend(options.io, cell) if options.io else None
            hardware = plan_hardware(machine, cell, options, io, drive, setups[0])
        for arm, backend in [] if drive else zip(machine.arms, backends, strict=True):
            undo.callback(backend.close)
            arm.restart_at(backend.start())
        if hardware:
            KERNELS.compile()  # later, the wait would starve the drives
            if installation.is_teaching or any(map(_may_track, machine.interpreter.linker.programs.values())):
                TRACKING_KERNELS.compile()
            undo.callback(hardware.close)
            undo.callback(setattr, installation, "hardware", None)
            installation.hardware = hardware
            hardware.start()
        undo.pop_all()
    return hardware.stream(ticks) if hardware and drive else Stream(machine, backends, ticks)


def _arm_setups(machine: Machine, cell: Cell, options: Options) -> list[ArmSetup]:
    table = cell.table.backends.get(options.backend, {}) if isinstance(options.backend, str) else {}

    def notify(message: str) -> None:
        machine.signals.diagnostics.emit(Diagnostic("note", message))

    setups = []
    for arm, own in zip(machine.arms, cell.arms, strict=True):
        base = frames_of(arm.variables.values)[0].base_in_world
        source = cell.source_of(own)
        setups.append(
            ArmSetup(arm.robot, arm.queue.joints, TICK_S, base, table, options.control, notify, own.servo, source)
        )
    return setups


def _may_track(program: Program) -> bool:
    return bool({"CONV_TRACK", "SENSOR_SET_DATA"} & program.compiled.builtins.keys())


def _check_table_names(cell: Cell, chosen: str) -> None:
    """Under a misspelt name the wires and safe values would be ignored, and the default wires used."""
    strays = cell.table.backends.keys() - entry_points(group="pdlang.arm_backends").names
    if strays and chosen not in cell.table.backends:
        name = min(strays)
        raise SettingError(name, f"there is no backend called {name}", f"this run reads [backends.{chosen}]")


def _io_backend(url: str, cell: Cell) -> IoBackend:
    scheme, separator, _ = url.partition("://")
    if not separator:
        raise UsageError(f"--io {url}: this is no URL", hint="write it as modbus://HOST:PORT")
    with _placing_errors(cell, "io"):
        backend: IoBackend = find_backend("pdlang.io_backends", scheme.lower())(IoSetup(url, cell.table.io))
    return backend


@contextmanager
def _placing_errors(cell: Cell, *table: str) -> Iterator[None]:
    try:
        yield
    except SettingError as error:
        raise PdlError(error.message, cell.place(*table, error.key) if cell.source.name else None, error.hint) from None
