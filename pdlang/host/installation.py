"""A machine with what surrounds it: the cell, the programs' files, devices, hardware and people.

This is the machine's Host. Each question that the machine asks is passed to the part that can answer it.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from pdlang.cell.cell_file import Cell
from pdlang.devices.devices import HostDevices
from pdlang.devices.keyboard import Keyboard
from pdlang.devices.run_files import RunFiles
from pdlang.errors import Place, RunError, UsageError
from pdlang.host.loader import LoadedBefore, Loader
from pdlang.host.options import Options
from pdlang.host.scene_signals import SceneSignals
from pdlang.host.start_pose import StartPose, joints_at
from pdlang.language.symbols import RoutineSymbol, Unit
from pdlang.language.syntax.tree import parse_program, parse_to_run
from pdlang.language.workspace import Workspace
from pdlang.motion.move import TimeLaw
from pdlang.robots.robot import Robot
from pdlang.runtime.host import Belt
from pdlang.runtime.machine import Machine
from pdlang.runtime.signals import Signals
from pdlang.runtime.support import names_for

if TYPE_CHECKING:  # a simulated run starts sooner without
    from pdlang.hardware.hardware import Hardware
    from pdlang.host.scene_link import SceneLink
    from pdlang.scene.layout import Layout


class Operator(Protocol):
    """Someone at a pendant."""

    def stops_at(self, place: Place) -> bool: ...


class Installation:
    """`robot` and `start` are the host's choices for the first arm, and win over the cell's."""

    def __init__(self, options: Options, robot: Robot | None, start: StartPose | None) -> None:
        self.options = options
        self.robot, self.start = robot, copy(start)
        self.signals = Signals()
        self.scene_signals = SceneSignals()
        self.keyboard = Keyboard()
        self.workspace = Workspace(
            stub_missing=options.stub_missing, parse=parse_program if options.debug else parse_to_run
        )
        folder = None if options.files is None else Path(options.files)
        self.files = RunFiles(folder, self.workspace, self._cell_files, self.keyboard)
        self._loaded_before = LoadedBefore(options.debug)
        self.hardware: Hardware | None = None
        self.operator: Operator | None = None
        self.host_is_present = False  # between two steps it may press any button itself
        self._cell: Cell | None = None
        self._layout: Layout | None = None
        self._is_at_start = False
        self.build_machine()

    def build_machine(self) -> None:
        """A new one, at time 0 and without programs or arms."""
        self.machine = Machine(self, names_for)
        self.loader = Loader(self.machine, self.workspace, self._loaded_before, self.options.stub_missing)
        self.devices = HostDevices(
            self.machine, self.files, self.keyboard, self.options.listen, self.options.allow_host, self.options.serial
        )
        self.pending_presses = 0  # of buttons
        self.scene: SceneLink | None = None  # from `set_up_scene` on, if the cell has things

    @property
    def cell(self) -> Cell:
        return self._cell or Cell()

    def install(self, cell: Cell) -> None:
        """Give the machine the arms of a cell."""
        machine, chosen = self.machine, [self.robot, None]
        arms = [cell.robot_of(table, robot) for table, robot in zip(cell.arms, chosen, strict=False)]
        if cell is not self._cell:
            self._layout = cell.layout([robot for robot, _ in arms])
        machine.install_arms(arms)
        self._cell = cell
        usual_law = "s-curve" if any(arm.robot.limits_jerk for arm in machine.arms) else "trapezoid"
        for table, arm in zip(cell.arms, machine.arms, strict=True):
            table.equip(arm)
            arm.queue.time_law = TimeLaw.named(self.options.time_law or usual_law)
            arm.speed_cap = (self.options.speed_cap or 100) / 100
        self._is_at_start = False
        self._go_to_start()

    def change_start(self, start: StartPose) -> None:
        """For the next machine. It is tried on a spare one, since programs may have moved this one's arm and frames."""
        if self._cell:
            Installation(self.options, self.robot, start).install(self._cell)
        self.start = copy(start)

    def equipped_machine(self) -> Machine:
        """With its arms at their start. The default cell is put off until now, since a program may bring its own."""
        if not self.machine.arms:
            self.install(self.cell)
        self._go_to_start()
        return self.machine

    def set_up_scene(self) -> "SceneLink | None":
        """When it is first needed. None if the cell has no things."""
        machine = self.equipped_machine()
        if self._layout and not self.scene:
            from pdlang.host.scene_link import SceneLink  # a cell without things starts sooner without

            self.scene = SceneLink(machine, self._layout, self.options.collisions, self.scene_signals)
        return self.scene

    def machine_for_variables(self) -> Machine:
        """Variables may be set before the load, while the start is meant for a robot that a program will bring."""
        with suppress(UsageError):  # it is raised again before any program starts
            self.equipped_machine()
        return self.machine

    def _go_to_start(self) -> None:
        if self.start is not None and not self._is_at_start:
            arm = self.machine.arms[0]
            arm.queue.rest_at(joints_at(arm, self.start))
        self._is_at_start = True

    def _cell_files(self) -> Iterator[Path]:
        yield from (file for arm in self.machine.arms for file in arm.robot.files)
        yield Path(self.cell.source.name)
        yield from self.cell.named_files

    # The machine's Host

    def load_program(self, name: str) -> None:
        self.loader.find(name)

    def explain(self, error: RunError) -> None:
        self.loader.points.explain(error)

    def stub_program(self, name: str) -> Unit | None:
        return self.loader.stubs.program(name) if self.loader.stubs else None

    def stub_routine(self, routine: RoutineSymbol) -> Callable[..., Any] | None:
        return self.loader.stubs.routine(routine) if self.loader.stubs else None

    def stub_setting(self, label: str, place: Place | None) -> bool:
        if self.loader.stubs:
            self.loader.stubs.setting(label, place)
        return self.loader.stubs is not None

    @property
    def is_teaching(self) -> bool:
        return self.operator is not None

    @property
    def may_press_a_button(self) -> bool:
        return self.host_is_present or self.pending_presses > 0

    def stops_at(self, place: Place) -> bool:
        return self.operator is not None and self.operator.stops_at(place)

    def update_surroundings(self) -> bool:
        return self.scene is not None and self.scene.exchange()

    @property
    def surroundings_due_s(self) -> float:
        return self.scene.scene.due_s if self.scene else math.inf

    @property
    def belts(self) -> Sequence[Belt]:
        link = self.scene or self.set_up_scene()
        return list(link.scene.conveyors.values()) if link else ()

    @property
    def is_physical(self) -> bool:
        return self.options.enable or bool(self.options.io)

    @property
    def has_real_arm(self) -> bool:
        return self.hardware is not None and self.hardware.arm is not None

    def is_simulated(self, port: str) -> bool:
        return self.hardware is None or self.hardware.wiring.is_simulated(port)

    def check_port_use(self, bank: str, index: int) -> None:
        if self.hardware:
            self.hardware.wiring.check_use(self.machine.ports[bank], index)

    def check_port_value(self, bank: str, index: int, value: Any) -> None:
        if self.hardware:
            self.hardware.wiring.check_value(self.machine.ports[bank], index, value)

    def before_braking(self, is_cancel: bool) -> None:
        if self.hardware and self.hardware.reactions:
            self.hardware.reactions.before_braking(is_cancel)
