"""A cell with its programs, to be run many times from the start."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from pdlang.cell.cell_file import Cell
from pdlang.errors import BlockedError, RunError, UsageError
from pdlang.host.backends import find_backend
from pdlang.host.controller import DEFAULT_CYCLES, Controller
from pdlang.host.results import Result
from pdlang.host.start_pose import StartPose
from pdlang.layout.isolation import IsolatedDevices
from pdlang.robots.robot import Robot
from pdlang.runtime.moves.arm import Arm
from pdlang.scene.scene import Scene

Base: TypeAlias = tuple[float, ...]  # x, y, z, a, e, r, as the cell file's `base`

_LONGEST_CYCLE_S = 3600.0


@dataclass(frozen=True)
class Scenario:
    """All that a simulation is made from. It can be sent to another process."""

    programs: tuple[Path, ...]
    cell: Cell
    robot: Robot | None = None
    cycles: int = DEFAULT_CYCLES
    duration_s: float | None = None  # after which a run counts as endless
    prepare: Callable[[Controller], object] | None = None
    time_law: str | None = None
    files: str | Path | None = None
    stub_missing: bool = False


class Simulation:
    """Its arms are ideal, and its programs reach nothing outside it. Call `load`, and `restart` before each run."""

    def __init__(self, scenario: Scenario, collisions: str = "stop") -> None:
        self.scenario = scenario
        self.controller = Controller(
            scenario.robot,
            scenario.cell,
            backend=find_backend("pdlang.arm_backends", "sim"),  # by name, it would be looked up for each run
            collisions=collisions,
            time_law=scenario.time_law,
            files=scenario.files,
            stub_missing=scenario.stub_missing,
        )
        self.has_cycle = False

    def load(self) -> "Simulation":
        self.controller.load(*self.scenario.programs)
        assert self.controller.first
        self.has_cycle = self.controller.first.program.unit.has_cycle
        return self

    @property
    def longest_s(self) -> float:
        return self.scenario.duration_s or _LONGEST_CYCLE_S * (self.scenario.cycles if self.has_cycle else 1)

    @property
    def scene(self) -> Scene | None:
        """None if the cell has nothing to collide with."""
        link = self.controller.installation.set_up_scene()
        return link.scene if link and link.is_checking else None

    def arm(self, number: int) -> Arm:
        arms = self.controller.machine.arms
        if not 1 <= number <= len(arms):
            raise UsageError(f"there is no arm {number}: this cell has {len(arms)}")
        return arms[number - 1]

    def restart(self, base: Base | None = None, arm: int = 1, start: StartPose | None = None) -> None:
        controller, installation = self.controller, self.controller.installation
        controller.reset(start)
        installation.devices = IsolatedDevices(controller.machine, installation.files, controller.keyboard)
        if base:
            self.arm(arm).variables.values["BASE"][:6] = base
        if self.scenario.prepare:
            self.scenario.prepare(controller)

    def run(self, cycles: int, duration_s: float = math.inf) -> Result:
        """A fault or a wait without end is in the result, and is not raised."""
        try:
            self.controller.run(cycles, min(duration_s, self.longest_s))
        except (RunError, BlockedError) as error:
            if error is not self.controller.result.error:  # the run never began
                raise
        return self.controller.result

    def time_of(self, result: Result) -> float:
        """The mean cycle, or the whole run. Cycles that were not run count as long as the last that was."""
        return self._mean(result.cycle_times_s) if result.cycle_times_s else result.time_s

    def moving_time_of(self, result: Result) -> float:
        return self._mean(result.cycle_moving_s) if result.cycle_moving_s else result.moving_s

    def _mean(self, times_s: list[float]) -> float:
        has_ended = self.controller.result.status == "finished"
        count = len(times_s) if has_ended else self.scenario.cycles
        return (sum(times_s) + times_s[-1] * (count - len(times_s))) / count

    def is_endless(self, result: Result) -> bool:
        return result.error is None and result.time_s >= self.longest_s

    def endless_error(self) -> RunError:
        what = f"done {self.scenario.cycles} cycles" if self.has_cycle else "ended"
        hint = "a program that repeats needs a CYCLE to be timed; --duration SECONDS allows a longer run"
        return RunError(f"the program has not {what} after {self.longest_s:g} s", hint)
