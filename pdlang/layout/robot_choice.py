"""Which of the built-in arms can do the job, where the cell has its arm."""

from dataclasses import dataclass, replace

from msgspec import structs

from pdlang.cell.cell_file import Cell
from pdlang.errors import PdlError
from pdlang.host.results import Result
from pdlang.layout.rehearsal import Rehearsal
from pdlang.layout.simulation import Scenario, Simulation
from pdlang.robots.catalogue import load_robot, robot_names
from pdlang.robots.robot import Robot


@dataclass(frozen=True)
class RobotVerdict:
    name: str
    can_do_it: bool
    time_s: float | None  # the mean cycle, or the whole run
    rated_payload_kg: float | None
    problem: str | None = None
    line: int | None = None
    start: tuple[float, ...] | None = None  # the joints that it starts from, if the cell's `start` does not suit it


def compare_robots(scenario: Scenario) -> list[RobotVerdict]:
    """The quickest comes first, and those that cannot do it last."""
    verdicts = [_verdict(scenario, load_robot(name)) for name in robot_names()]
    return sorted(verdicts, key=lambda each: (not each.can_do_it, each.time_s or 0.0))


def _verdict(scenario: Scenario, robot: Robot) -> RobotVerdict:
    verdict = RobotVerdict(robot.name, False, None, robot.rated_payload)
    try:
        cell = _fitted(scenario.cell, robot)
        simulation = Simulation(replace(scenario, robot=robot, cell=cell)).load()
        start = None if cell is scenario.cell else simulation.controller.joints_deg
        simulation.restart()
        result, has_moved = _run(simulation)
        if result.collisions and not has_moved and (first := _first_target(simulation.scenario)):
            start = first  # the same joints put each arm elsewhere, perhaps inside a machine
            simulation.restart(start=start)
            result, _ = _run(simulation)
        if error := simulation.endless_error() if simulation.is_endless(result) else result.error:
            raise error
    except PdlError as error:
        is_of_the_cell = error.file == scenario.cell.source.name
        return replace(verdict, problem=error.message, line=None if is_of_the_cell else error.line)
    rounded = start and tuple(round(value, 3) + 0.0 for value in start)
    return replace(verdict, can_do_it=True, time_s=round(simulation.time_of(result), 6), start=rounded)


def _run(simulation: Simulation) -> tuple[Result, bool]:
    """Also returns whether the first move ended without a fault."""
    ends_s: list[float] = []
    unsubscribe = simulation.controller.moves.subscribe(lambda move: ends_s.append(move.end_s))
    result = simulation.run(simulation.scenario.cycles)
    unsubscribe()
    return result, bool(ends_s) and not (result.collisions and result.collisions[0].t_s <= ends_s[0])


def _fitted(cell: Cell, robot: Robot) -> Cell:
    """Without its `start`, if this arm has not those joints."""
    try:
        cell.robot_of(cell.table, robot)
    except PdlError:
        return Cell(structs.replace(cell.table, start=None), cell.source)
    return cell


def _first_target(scenario: Scenario) -> tuple[float, ...] | None:
    simulation = Simulation(replace(scenario, cycles=1), collisions="off").load()
    simulation.restart()
    first = next((visit for visit in Rehearsal(simulation).run().visits if visit.arm == 1), None)
    return simulation.controller.robot.to_display(first.joints) if first and first.joints else None
