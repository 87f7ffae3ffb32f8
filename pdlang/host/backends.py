"""Find backends through their entry points, and start them."""

from importlib.metadata import entry_points
from typing import Any

from pdlang.drives.protocols import ArmBackend, ArmSetup
from pdlang.errors import Diagnostic, UsageError, did_you_mean
from pdlang.host.cell import Cell
from pdlang.host.options import Options
from pdlang.host.runner import Outside, Runner
from pdlang.host.stream import Stream, Ticks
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
    backends = start_arm_backends(machine, cell, options)
    return Runner(machine, Stream(machine, backends, ticks), outside, options.realtime)


def start_arm_backends(machine: Machine, cell: Cell, options: Options) -> list[ArmBackend]:
    """One for each arm. The arms then plan on from where their backends say that they stand."""
    chosen = options.backend
    factory = find_backend("pdlang.arm_backends", chosen) if isinstance(chosen, str) else chosen
    table = cell.table.backends.get(chosen, {}) if isinstance(chosen, str) else {}

    def notify(message: str) -> None:
        machine.diagnostics.emit(Diagnostic("note", message))

    backends: list[ArmBackend] = []
    for arm in machine.arms:
        base = frames_of(arm.variables.values)[0].base_in_world
        backends.append(factory(ArmSetup(arm.robot, arm.queue.joints, TICK_S, base, table, options.control, notify)))
        arm.restart_at(backends[-1].start())
    return backends
