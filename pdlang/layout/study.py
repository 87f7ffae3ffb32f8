"""The three questions about the layout of a cell, as a Python program asks them."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pdlang.cell.cell_file import Cell
from pdlang.errors import Diagnostic, UsageError
from pdlang.host.controller import DEFAULT_CYCLES, Controller
from pdlang.kernels import announcing_compilation
from pdlang.layout.placement import BaseSearch, Progress, search_base
from pdlang.layout.reach import ReachTable, reach_table
from pdlang.layout.region import Span
from pdlang.layout.rehearsal import Rehearsal
from pdlang.layout.robot_choice import RobotVerdict, compare_robots
from pdlang.layout.route_setting import route_setting
from pdlang.layout.router import DEFAULT_MARGIN_MM, DEFAULT_TIME_LIMIT_S, Route
from pdlang.layout.simulation import Scenario, Simulation
from pdlang.outputs import OutputFile
from pdlang.robots.robot import Robot
from pdlang.runtime.signals import Signal

MOST_TRIALS = 100_000
MOST_WORKERS = 256
_FEWEST_TRIALS = 5


class LayoutStudy:
    """Programs and their cell, to be simulated many times. No simulation writes a file, or opens a socket or a device.

    `robot`, `cell`, `time_law`, `files` and `stub_missing` are as for a Controller. A run has `cycles` rounds of the
    first program's CYCLE, and counts as endless after `duration` seconds. `prepare` is called with the controller
    before each run, to set its inputs and variables.
    """

    def __init__(
        self,
        *programs: str | Path,
        robot: str | Path | Robot | None = None,
        cell: str | Path | Mapping[str, Any] | Cell | None = None,
        cycles: int = DEFAULT_CYCLES,
        duration: float | None = None,
        prepare: Callable[[Controller], object] | None = None,
        time_law: str | None = None,
        files: str | Path | None = None,
        stub_missing: bool = False,
    ) -> None:
        if not programs:
            raise UsageError("a layout study needs a program")
        if cycles < 1:
            raise UsageError(f"the number of cycles must be 1 or more, not {cycles}")
        if duration is not None and not 0 < duration < math.inf:
            raise UsageError(f"the duration must be above 0 seconds, not {duration:g}")
        self.diagnostics: Signal[Diagnostic] = Signal()
        self._told: set[str] = set()
        self._controller = controller = Controller(robot, cell, files=files, stub_missing=stub_missing)
        controller.load(*programs)  # it finds their cell, and their mistakes
        paths, chosen = tuple(map(Path, programs)), controller.installation.robot
        self._scenario = Scenario(
            paths, controller.cell, chosen, cycles, duration, prepare, time_law, files, stub_missing
        )

    def __repr__(self) -> str:
        return f"<LayoutStudy of {', '.join(map(str, self._scenario.programs))}>"

    def reach(self) -> ReachTable:
        """Every point, in the frames in which the programs use it."""
        with self._simulation() as simulation:
            simulation.restart()
            rehearsal = Rehearsal(simulation, looks_around=True)
            simulation.controller.diagnostics.subscribe(
                lambda found: None if rehearsal.has_strayed else self._tell(found)
            )
            rehearsal.run().warn_of_more_targets()
            return reach_table(rehearsal)

    def robots(self) -> list[RobotVerdict]:
        """Each built-in arm in place of the first arm, the quickest first."""
        with self._simulation() as simulation:
            simulation.restart()  # a mistake in `prepare` is no arm's fault
            return compare_robots(self._scenario)

    def place(
        self,
        x: Span | None = None,
        y: Span | None = None,
        z: Span | None = None,
        turn: Span | None = None,
        *,
        joint_margin_deg: float = 0.0,
        clearance_mm: float = 0.0,
        arm: int = 1,
        trials: int | None = None,
        workers: int | None = None,
        progress: Progress | None = None,
    ) -> BaseSearch:
        """The base, within these ranges in the world, that gives the shortest cycle."""
        for name, value in (("joint margin", joint_margin_deg), ("clearance", clearance_mm)):
            if not 0 <= value < math.inf:
                raise UsageError(f"the {name} must be 0 or more, not {value:g}")
        if trials is not None and not _FEWEST_TRIALS <= trials <= MOST_TRIALS:
            raise UsageError(f"the number of trials must be from {_FEWEST_TRIALS} to {MOST_TRIALS:,}, not {trials:,}")
        if workers is not None and not 1 <= workers <= MOST_WORKERS:
            raise UsageError(f"the number of workers must be from 1 to {MOST_WORKERS}, not {workers}")
        with self._simulation() as simulation:
            spans = x, y, z, turn
            return search_base(simulation, spans, arm, joint_margin_deg, clearance_mm, trials, workers, progress)

    def route(
        self, start: str, goal: str, margin_mm: float = DEFAULT_MARGIN_MM, time_limit_s: float = DEFAULT_TIME_LIMIT_S
    ) -> Route:
        """Between two points, with the cell as it stands when the program leaves the first. Raises a NoRouteError."""
        with self._simulation() as simulation:
            setting = route_setting(simulation, start, goal, margin_mm)
            return setting.router.route(setting.start, setting.start_joints, setting.goal, time_limit_s)

    def open_output(self, path: Path) -> OutputFile:
        """A file that replaces none of the inputs."""
        return self._controller.open_output(path)

    @contextmanager
    def _simulation(self) -> Iterator[Simulation]:
        """One for rehearsals. What it says of single moves is left out, since it may stray from the program."""
        simulation = Simulation(self._scenario, collisions="report")
        stop_telling = simulation.controller.diagnostics.subscribe(self._tell)
        simulation.load()
        stop_telling()
        simulation.controller.diagnostics.subscribe(lambda found: None if found.place else self._tell(found))
        with announcing_compilation(lambda message: self._tell(Diagnostic("note", message))):
            yield simulation

    def _tell(self, diagnostic: Diagnostic) -> None:
        if (text := str(diagnostic)) not in self._told:
            self._told.add(text)
            self.diagnostics.emit(diagnostic)
