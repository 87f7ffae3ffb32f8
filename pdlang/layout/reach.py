"""The table of points: whether the arm takes each, and with how much to spare."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from pdlang.errors import BlockedError, PdlError
from pdlang.layout.margins import joint_margin, nearest_singularity
from pdlang.layout.rehearsal import Rehearsal
from pdlang.layout.unvisited import unvisited
from pdlang.layout.visits import Visit, least_clearance
from pdlang.robots.robot import Robot
from pdlang.scene.things import Collision


@dataclass(frozen=True)
class PointReach:
    """A point, at its worst over all the moves that use it. Figures are None where there is nothing to measure."""

    name: str
    reachable: bool
    joint_margin_deg: float | None  # mm, if `limiting_axis` slides
    joint_margin_unit: str | None
    limiting_axis: str | None
    singularity_deg: float | None
    singularity: str | None
    clearance_mm: float | None
    nearest: tuple[str, str] | None
    problem: str | None
    other_configuration: str | None  # in which the problem would go away
    fails: bool
    remark: str | None
    arm: int
    file: str | None
    line: int | None  # of the move that fails, or else of the first


@dataclass(frozen=True)
class ReachTable:
    points: list[PointReach]  # the variables, taught or computed
    other_targets: list[PointReach]  # literals, expressions and relative moves, by their line
    collisions: list[Collision]  # on the way between points, up to the first that is out of reach
    given_inputs: list[str]  # for which a program would have waited for ever
    error: PdlError | None  # that ended the run early

    def __getitem__(self, name: str) -> PointReach:
        return {point.name.upper(): point for point in self.points}[name.upper()]

    @property
    def is_ok(self) -> bool:
        has_faulted = self.error is not None and not isinstance(self.error, BlockedError)
        return not (has_faulted or any(point.fails for point in (*self.points, *self.other_targets)))

    def summary(self) -> dict[str, Any]:
        """As `--json` prints it."""
        error = self.error and {"file": self.error.file, "line": self.error.line, "message": self.error.message}
        return {
            "ok": self.is_ok,
            "points": list(map(asdict, self.points)),
            "other_targets": list(map(asdict, self.other_targets)),
            "collisions": [{"bodies": each.bodies, "line": each.place and each.place.line} for each in self.collisions],
            "given_inputs": self.given_inputs,
            "error": error,
        }


def reach_table(rehearsal: Rehearsal) -> ReachTable:
    """From a rehearsal that has looked around."""
    simulation, taught, visits = rehearsal.simulation, rehearsal.names.taught, rehearsal.visits
    visited = {name.upper() for visit in visits for name in visit.names}
    simulation.restart()
    for visit in unvisited(simulation, [point for key, point in taught.items() if key not in visited], visits[:]):
        # Where parts and doors would be by then is not known.
        visit.look_around(simulation.arm(visit.arm).robot, simulation.scene, minds_parts=False)
        visits.append(visit)

    named: dict[str, list[Visit]] = defaultdict(list, {point.name: [] for point in taught.values()})
    unnamed = defaultdict(list)
    for visit in visits:
        for name in visit.names:
            named[name].append(visit)
        if not visit.names:
            unnamed[visit.place].append(visit)

    def row(name: str, own: list[Visit]) -> PointReach:
        point = taught.get(name.upper())
        is_used = point is not None and point.variable in point.unit.used
        return _row(name, own, [arm.robot for arm in simulation.controller.machine.arms], point is not None, is_used)

    return ReachTable(
        [row(name, own) for name, own in named.items() if own],
        [row(own[0].label, own) for own in unnamed.values()],
        rehearsal.collisions,
        list(rehearsal.given_inputs),
        rehearsal.error,
    )


def _row(name: str, visits: Sequence[Visit], robots: Sequence[Robot], is_taught: bool, is_used: bool) -> PointReach:
    shown = min(visits, key=lambda each: (each.joints is not None, not each.problem, each.kind == "NEAR BY"))
    at_it = [visit for visit in visits if visit.kind != "NEAR BY"] or visits
    poses = [(robots[visit.arm - 1], visit.joints) for visit in at_it if visit.joints and shown.joints]
    margin = min((joint_margin(*pose) for pose in poses), default=None)
    singularity = min(filter(None, (nearest_singularity(*pose) for pose in poses)), default=None)
    clearance_mm, nearest, _ = min(at_it, key=least_clearance).surroundings if shown.joints else (None, None, None)
    is_no_target = is_used and shown.place is None  # such as a frame, or an offset
    remarks = {
        "no move goes there": shown.place is None,
        "not run": not shown.is_run,
        "the program traps this": shown.is_trapped,
        "computed": bool(shown.names) and not is_taught,
    }
    return PointReach(
        name=name,
        reachable=shown.joints is not None,
        joint_margin_deg=margin and round(margin.amount, 3),
        joint_margin_unit=margin and margin.unit,
        limiting_axis=margin and margin.axis,
        singularity_deg=singularity and round(singularity[0], 3),
        singularity=singularity and singularity[1],
        clearance_mm=None if clearance_mm is None else round(clearance_mm, 2),
        nearest=nearest,
        problem=shown.problem or None,
        other_configuration=shown.other_configuration,
        fails=bool(shown.problem) and not is_no_target,
        remark=next(filter(remarks.get, remarks), None),
        arm=shown.arm,
        file=shown.place and shown.place.source.name,
        line=shown.place and shown.place.line,
    )
