"""The virtual controller, as a Python program sees it."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self, Unpack

from pdlang.cell.cell_file import Cell, cell_beside, load_cell
from pdlang.errors import Diagnostic, Source, UsageError
from pdlang.geometry.pose import Pose
from pdlang.host.backends import start_backends
from pdlang.host.blockage import blockage
from pdlang.host.buttons import Buttons
from pdlang.host.early_settings import EarlySettings
from pdlang.host.installation import Installation
from pdlang.host.interrupts import deferring_interrupt
from pdlang.host.options import OptionKeywords, Options
from pdlang.host.ports import PortView
from pdlang.host.python_routines import PythonFunction, as_routine
from pdlang.host.results import Result, Status
from pdlang.host.runner import Runner
from pdlang.host.start_pose import StartPose
from pdlang.host.times import check_time
from pdlang.host.variables import VariableView
from pdlang.kernels import announcing_compilation
from pdlang.language.symbols import RoutineSymbol, Unit
from pdlang.outputs import OutputFile
from pdlang.robots.catalogue import load_robot
from pdlang.robots.ik.model import KERNELS
from pdlang.robots.robot import Robot
from pdlang.runtime.cycles import CycleLimit
from pdlang.runtime.machine import Machine
from pdlang.runtime.signals import CycleRecord, Signal
from pdlang.runtime.vm.program import Function
from pdlang.runtime.vm.task import Task
from pdlang.stream.ticks import Ticks

if TYPE_CHECKING:
    from pdlang.host.scene_view import SceneView

DEFAULT_CYCLES = 10
_LONG_RUN_S = 3600.0


class Recorder(Protocol):
    """Keeps a record of one `run`."""

    def start(self, controller: "Controller") -> None:
        """Subscribe to what it needs."""

    def finish(self, result: Result) -> None:
        """Called however the run ends."""


class Controller:
    """Controllers share nothing, so a process may have any number. One is used by one thread at a time.

    `robot` is a name, a file or a Robot. `cell` is a cell file, or a dict with the keys of one; without it, the cell
    file beside the first program applies. `start` is where the first arm starts: joints in degrees and mm, or a Pose
    of its tool in the user frame. `robot` and `start` win over the cell's.
    """

    def __init__(
        self,
        robot: str | Path | Robot | None = None,
        cell: str | Path | Mapping[str, Any] | Cell | None = None,
        *,
        start: StartPose | None = None,
        **options: Unpack[OptionKeywords],
    ) -> None:
        checked = Options.from_keywords(options)
        self.installation = Installation(checked, load_robot(robot) if isinstance(robot, str | Path) else robot, start)
        self._early = EarlySettings()
        self.ports = PortView(self.installation, self._early)
        self.variables = VariableView(self.installation, self._early)
        self.buttons = Buttons(self.installation)
        self.keyboard = self.installation.keyboard
        self.result = Result()  # of the last run, also if it raised

        signals = self.installation.signals
        self.events = signals.events
        self.screen = signals.screen
        self.diagnostics = signals.diagnostics
        self.moves = signals.moves
        self.cycles = signals.cycles
        self.ticks: Signal[Ticks] = Signal()

        self.first: Task | None = None  # the program whose cycles count
        self._loaded: dict[str, Unit] = {}  # by name, for `reset`
        self._started: list[Unit] = []  # those that were active after the latest load
        self._routines: dict[tuple[str, str], Callable[[RoutineSymbol], Function]] = {}
        self._runner: Runner | None = None  # until the backends have been started
        self._time_is_passing = False
        self._cut_off: str | None = None  # a program that an exception has left in the middle of a statement
        self._cell_is_named = bool(cell) or isinstance(cell, Mapping)
        if isinstance(cell, Mapping):
            self.installation.install(Cell.from_mapping(cell))
        elif cell:
            self.installation.install(cell if isinstance(cell, Cell) else load_cell(cell))

    def __repr__(self) -> str:
        machine = self.installation.machine
        robots = " and ".join(arm.robot.name for arm in machine.arms) or "no cell yet"
        programs = ", ".join(task.name for task in machine.interpreter.tasks) or "none"
        return f"<{type(self).__name__} {robots}, at {self.time_s:.3f} s, active programs: {programs}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def machine(self) -> Machine:
        return self.installation.equipped_machine()

    @property
    def options(self) -> Options:
        return self.installation.options

    @property
    def cell(self) -> Cell:
        return self.installation.cell

    @property
    def robot(self) -> Robot:
        return self.machine.arms[0].robot

    @property
    def scene(self) -> "SceneView | None":
        """The things of the cell, and questions about collisions. None if the cell has no things."""
        if self.installation.set_up_scene() is None:
            return None
        from pdlang.host.scene_view import SceneView

        return SceneView(self.installation)

    @property
    def time_s(self) -> float:
        return self.installation.machine.clock.now_s

    @property
    def is_realtime(self) -> bool:
        """Whether controller time follows the wall clock."""
        return self._runner.is_realtime if self._runner else self.options.realtime or self.installation.is_physical

    @property
    def is_live(self) -> bool:
        """Whether hardware, a socket or the keyboard may yet wake a program."""
        return self._runner is not None and self._runner.is_live

    @property
    def joints_deg(self) -> tuple[float, ...]:
        """Of the first arm; millimetres for an axis that slides."""
        return self.robot.to_display(self.machine.arms[0].joints)

    @property
    def position(self) -> list[Any]:
        """ARM_POS of the first arm: x, y, z, a, e, r and the configuration."""
        arm = self.machine.arms[0]
        return list(arm.position_at(arm.joints))

    @property
    def pose(self) -> Pose:
        """The first arm's tool in its user frame, in metres and as a quaternion."""
        arm = self.machine.arms[0]
        return arm.pose_at(arm.joints)

    @property
    def speed_cap(self) -> float:
        """The operator's limit on the override of all arms, in percent. No program can raise it."""
        return self.options.speed_cap or 100 * self.machine.arms[0].speed_cap

    @speed_cap.setter
    def speed_cap(self, percent: float) -> None:
        self.installation.options = replace(self.options, speed_cap=percent)
        for arm in self.installation.machine.arms:
            arm.speed_cap = percent / 100

    def load(self, *paths: str | Path) -> None:
        """Check programs and load them, with their taught points. They start with the next `run` or `step`.

        If any has a mistake, none is loaded, and the error lists the mistakes of all.
        """
        files = [Path(path) for path in paths]
        units = self.installation.loader.check_files(files)
        self._adopt_cell_beside(files)
        if files:
            self.installation.files.default_to_folder_of(files[0])
            self._start_programs(units)

    def load_source(self, text: str, name: str = "<source>") -> None:
        self._start_programs([self.installation.workspace.check_source(Source(name, text))])

    def routine(self, program: str, name: str | None = None) -> Callable[[PythonFunction], PythonFunction]:
        """A decorator: the function becomes the routine of its name that is EXPORTED FROM `program`."""

        def offer(function: PythonFunction) -> PythonFunction:
            routine_name, bind = as_routine(function, name)
            self._routines[program, routine_name] = bind
            self.installation.machine.interpreter.linker.offer(program, routine_name, bind)
            return function

        return offer

    def set(self, name: str, value: Any, at_s: float = 0.0) -> None:
        """Set a port or a variable at a controller time. A value that does not fit is refused now."""
        check_time("the time", at_s)
        assign = self.variables.setter(name, value)
        if self._early.are_kept:
            self._early.keep(self.set, name, value, at_s)
        else:
            self.machine.clock.at(at_s, assign)

    def hold(self) -> None:
        """The HOLD button: the arms brake on their paths, and holdable programs stop."""
        self.installation.machine.alarms.hold()

    def start(self) -> None:
        """The START button. After a fault of real hardware, nothing moves until it is pressed."""
        if self._runner:
            self._runner.acknowledge()
        self.installation.machine.alarms.start()

    def reset_alarms(self) -> None:
        """The RESET button. What the alarms have stopped still needs START."""
        self.installation.machine.alarms.reset()

    def stop(self) -> None:
        """Make `run` brake and return. It may be called from a listener or from another thread."""
        if self._runner:
            self._runner.stop_requested = True

    def step(self, seconds: float) -> None:
        """Let this much controller time pass. After an error the arms brake, and then it is raised."""
        check_time("a step", seconds)
        with self._passing_time(host_is_present=True) as runner:
            try:
                with deferring_interrupt(self.stop):
                    if self._run_until(runner, self.time_s + seconds, to_the_end=False) == "faulted":
                        runner.halt()
                        moving_s, fault = self.machine.stopwatch.moving_s, self.machine.clear_fault()
                        self.result = Result("faulted", self.time_s, moving_s, error=fault)
                        assert fault
                        raise fault
            except (KeyboardInterrupt, SystemExit):
                if runner.hardware:  # a real cell must come to rest and be made safe
                    runner.halt()
                raise

    def run(
        self, cycles: int | None = None, duration: float | None = None, recorders: Iterable[Recorder] = ()
    ) -> Result:
        """Until the programs end, or the first has done `cycles` more rounds, or `duration` seconds have passed.

        Raises the error of a fault, or a BlockedError. The arms are at rest however it ends.
        """
        check_time("the duration", duration or 0)
        if not 0 <= (cycles or 0) < math.inf:
            raise UsageError(f"the number of cycles must be 0 or more, not {cycles}")
        with self._passing_time(host_is_present=False) as runner, ExitStack() as cleanup:
            result = self.result = Result("faulted")
            if stubs := self.installation.loader.stubs:
                result.figures["stubs"] = stubs.used
            if runner.scene:
                runner.scene.begin_run()
            cleanup.enter_context(deferring_interrupt(self.stop))
            for recorder in recorders:
                recorder.start(self)
                cleanup.callback(recorder.finish, result)
            cleanup.enter_context(self._judging_axes(runner, result))  # it ends first, so the recorders get its figures
            cleanup.callback(self.moves.subscribe(result.add_move))
            cleanup.callback(self.cycles.subscribe(self._count_cycle))
            self._limit_cycles(cycles, duration)
            if (duration or 0) >= _LONG_RUN_S:
                KERNELS.expect_long_job()
            try:
                until_s = self.time_s + (math.inf if duration is None else duration)
                result.status = self._run_until(runner, until_s, to_the_end=True)
                drivers = runner.scene.scene.layout.inputs if runner.scene else None
                result.error = blockage(self.machine, drivers) if result.status == "blocked" else None
            finally:
                self._come_to_rest(runner, result)
        if result.error:
            raise result.error
        return result

    def reset(self, start: StartPose | None = None) -> None:
        """Go back to time 0, with the programs as they were just after the latest load. Nothing is compiled again.

        Listeners, Python routines and the speed cap stay. What the host has set, typed or scheduled is dropped.
        A `start` replaces the earlier one, for this and later resets.
        """
        installation = self.installation
        if self._time_is_passing:
            raise UsageError("a listener or a Python routine cannot call reset", hint="call stop, and reset afterwards")
        if installation.is_physical or installation.hardware or installation.is_teaching:
            raise UsageError("only a simulated cell without a Workbench can be reset", hint="make a new Controller")
        if start is not None:
            installation.change_start(start)  # first, so that a refusal loses nothing
        self._release_backends()
        if installation.scene:
            installation.scene.close()
        self.keyboard.clear()
        installation.build_machine()
        self.variables.forget_machine()
        self._early.begin_again()
        self.result, self.first, self._runner, self._cut_off = Result(), None, None, None
        for (program, name), bind in self._routines.items():
            installation.machine.interpreter.linker.offer(program, name, bind)
        for unit in self._loaded.values():
            if unit not in self._started:
                installation.equipped_machine()
                installation.loader.load(unit)  # it had ended, but others may use its variables and routines
        if self._started:
            self._start_programs(self._started)

    def open_output(self, path: Path) -> OutputFile:
        """For a recorder: a file that replaces no input of the run, and an earlier output only when it is complete."""
        return self.installation.files.open_output(path)

    def halt(self) -> None:
        """Brake, and make a real cell safe, as at the end of a `run`. The next `step` or `run` goes on from there."""
        if self._time_is_passing:
            raise UsageError("a listener or a Python routine cannot call halt", hint="call stop, or hold")
        if self._runner:
            self._runner.halt()

    def close(self) -> None:
        """Brake, and let go of the backends and devices."""
        with ExitStack() as cleanup:
            cleanup.callback(self.keyboard.close)
            cleanup.callback(self._release_backends)
            if self._runner:
                self._runner.halt()

    def _release_backends(self) -> None:
        with ExitStack() as cleanup:
            cleanup.callback(self.installation.devices.close)
            if self.installation.hardware:
                cleanup.callback(self.installation.hardware.close)
            for backend in self._runner.stream.backends if self._runner else ():
                cleanup.callback(backend.close)

    def _start_backends(self) -> Runner:
        """When time first passes."""
        self._settle_cell()
        scene = self.installation.set_up_scene()
        if scene and self.is_realtime:
            scene.prepare_for_real_time()
        runner = self._runner = Runner(self.installation, start_backends(self.installation, self.ticks))
        if scene:
            scene.start(runner.stream, self.ticks)
        if runner.is_realtime:
            self.installation.devices.follow_wall_clock()
        return runner

    @contextmanager
    def _passing_time(self, host_is_present: bool) -> Iterator[Runner]:
        if self._time_is_passing:
            raise UsageError("a listener or a Python routine cannot call run or step: time is passing already")
        if self._cut_off:
            message = f"an exception has left {self._cut_off} in the middle of a statement, so it cannot go on"
            raise UsageError(message, hint="load it again")
        with announcing_compilation(lambda message: self.diagnostics.emit(Diagnostic("note", message))):
            runner = self._runner or self._start_backends()
            self.installation.host_is_present = host_is_present
            runner.stop_requested = False
            runner.machine.resume()
            self._time_is_passing = True
            try:
                yield runner
            finally:
                self._time_is_passing = False

    def _run_until(self, runner: Runner, time_s: float, to_the_end: bool) -> Status:
        interpreter = runner.machine.interpreter
        interpreter.current = None
        try:
            return runner.run(time_s, to_the_end)
        except BaseException:
            if task := interpreter.current:
                interpreter.current = None
                self._cut_off = None if self.installation.is_teaching else task.name  # an operator sees it end
                interpreter.deactivate(task)
            raise

    @contextmanager
    def _judging_axes(self, runner: Runner, result: Result) -> Iterator[None]:
        """Add `axis_control` to the figures of a run whose backend has axis controllers."""
        if not runner.stream.servo_loops:
            yield
            return
        from pdlang.stream.axis_figures import AxisFigures  # it needs the dynamics, which an ideal arm does not

        figures = AxisFigures(runner.machine, runner.stream, self.ticks, self.first.program if self.first else None)
        try:
            yield
        finally:
            if entries := figures.finish():
                result.figures["axis_control"] = entries

    def _adopt_cell_beside(self, programs: list[Path]) -> None:
        """A program's cell file is never passed over in silence, unless the host has named another."""
        if self._cell_is_named:
            return
        for path in filter(None, map(cell_beside, programs)):
            if self._early.are_kept and not (self.cell.source.name or self._loaded):
                self.installation.install(load_cell(path))
            elif not self.cell.source.name:
                message = f"the cell {path} comes too late: this controller has begun without one"
                raise UsageError(message, hint="load its program first, or name the cell when you make the controller")
            elif not load_cell(path).agrees_with(self.cell):
                message = f"the programs have different cells, {self.cell.source.name} and {path}"
                raise UsageError(message, hint="name the one to use, with --cell or Controller(cell=...)")

    def _start_programs(self, units: list[Unit]) -> None:
        interpreter = self.machine.interpreter
        for unit in units:
            task = self.installation.loader.start(unit)
            self._loaded[unit.name.upper()] = unit
            if self.first not in interpreter.tasks:
                self.first = task
        self._started = [unit for unit in self._loaded.values() if interpreter.task_named(unit.name)]
        self._cut_off = None
        self._settle_cell()
        self.variables.hand_over()

    def _settle_cell(self) -> None:
        """Not before the first programs are loaded, because the cell's settings may name their variables."""
        if self._early.are_kept:
            self.installation.equipped_machine()
            self.installation.loader.start_plants(self.cell)
            self.variables.set_as_in(self.cell)
            self._early.repeat()

    def _limit_cycles(self, cycles: int | None, duration: float | None) -> None:
        first, is_default = self.first, cycles is None
        has_no_end = cycles is None and duration is None and first is not None and first.program.unit.has_cycle
        if has_no_end and not self.is_realtime:
            cycles = DEFAULT_CYCLES
            self.diagnostics.emit(Diagnostic("note", f"stopping after {cycles} cycles; --cycles 0 runs for ever"))
        self.machine.cycles.limit = None
        if first and cycles:
            last_round = first.variables["CYCLE"] + cycles
            if first.is_cycling and not first.is_between_rounds:
                last_round -= 1  # the rest of the round in progress counts as one
            self.machine.cycles.limit = CycleLimit(first, last_round, is_default)

    def _count_cycle(self, cycle: CycleRecord) -> None:
        if self.first and cycle.program == self.first.name:
            self.result.add_cycle(cycle)

    def _come_to_rest(self, runner: Runner, result: Result) -> None:
        machine = runner.machine
        count_the_stop = machine.stopwatch.stop_arms()
        runner.halt()
        machine.cycles.limit = None
        result.time_s, result.moving_s = self.time_s, machine.stopwatch.moving_s
        runner.stream.flush()
        count_the_stop()
        if fault := machine.clear_fault():
            result.status, result.error = "faulted", fault
        if runner.scene:
            runner.scene.sum_up(result)
