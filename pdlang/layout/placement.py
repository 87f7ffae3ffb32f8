"""Search for the place of the base that gives the shortest cycle.

A grid of short runs draws the map. Whole runs then confirm its best places, and try seeded random ones around the
best so far, in a box that shrinks. That needs no gradient, and follows the edge of what works, where the best often is.
"""

from bisect import insort
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from pdlang.errors import PdlError
from pdlang.geometry.algebra import Array
from pdlang.geometry.frames import carrier_in_world
from pdlang.geometry.pose import Pose
from pdlang.host.blockage import blockage
from pdlang.layout.footprint import outlines_of
from pdlang.layout.region import Region, Span
from pdlang.layout.rehearsal import Rehearsal
from pdlang.layout.simulation import Base, Simulation
from pdlang.layout.trials import Demands, Judge, Trial, fixed_targets
from pdlang.layout.visits import Visit
from pdlang.layout.workers import Trials, sharing

Progress = Callable[[int, int, Trial | None], object]  # places tried, places to try, and the best so far

_TRIALS_ON_THE_FLOOR = 500  # by default; three times as many with the height, and again with the turn
_REFINING_SHARE = 0.2  # of the trials
_MOST_REFINING = 100  # for two free numbers; twice as many for each further one
_BATCH = 8  # fixed, so that the result does not depend on the number of cores
_SHORT_CYCLES = 2  # the first starts from rest, and the second is like those that follow
_LAST_BOX = 0.03  # of a step of the grid
_SEEDS = 3  # separate places around which the first half of the refining looks
_FINER = 16  # times as many places are looked at if none on the grid works
_SAME_TIME_DECIMALS = 4
_SAME_BASE = 1e-9
_ELSEWHERE = (37.0, 23.0, 0.0, 0.0)  # mm; any shift will do


@dataclass(frozen=True)
class BaseSearch:
    """`best` is None if no place works. No place then suits all the points in `conflict`."""

    best: Trial | None
    present: Trial  # with the base where the cell file has it
    grid: list[Trial]  # the map
    trials: list[Trial]  # all, in the order in which they were made
    conflict: list[str]
    has_cycle: bool
    moving_points: list[str]  # joint targets, which move with the base
    point_positions: dict[str, tuple[float, ...]]  # in the world, in mm
    outlines: dict[str, Array]  # of the cell's things, seen from above

    @property
    def base(self) -> list[float] | None:
        return list(self.best.base) if self.best else None

    @property
    def time_s(self) -> float | None:
        return self.best.time_s if self.best else None

    def summary(self) -> dict[str, Any]:
        """As `--json` prints it."""
        margin = self.best and self.best.joint_margin
        return {
            "base": self.base,
            "time_s": self.time_s,
            "joint_margin_deg": margin and round(margin.amount, 3),
            "limiting_axis": margin and margin.axis,
            "clearance_mm": self.best and self.best.clearance_mm,
            "present": _entry(self.present),
            "conflict": self.conflict,
            "trials": len(self.trials),
            "map": list(map(_entry, self.grid)),
        }


def _entry(trial: Trial) -> dict[str, Any]:
    entry = {key: value for key, value in asdict(trial).items() if key in ("base", "time_s", "reason", "message")}
    return entry | {"points": sorted(trial.culprits)}


def search_base(
    simulation: Simulation,
    spans: Sequence[Span | None],
    arm: int,
    joint_margin: float,
    clearance_mm: float,
    trials: int | None,
    workers: int | None,
    progress: Progress | None,
) -> BaseSearch:
    """`simulation` is for rehearsals."""
    simulation.restart()
    own = tuple(simulation.arm(arm).variables["BASE"][:6])
    region, outlines = Region(own, spans), outlines_of(simulation.scene, arm - 1)
    middle = (region.low + region.high) / 2 + _ELSEWHERE
    visits, elsewhere = (_rehearse(simulation, base, arm) for base in (own, (*middle.tolist(), *own[4:])))
    is_tracking = simulation.arm(arm).tracker is not None  # its targets then move with a belt
    targets = [] if is_tracking else fixed_targets(simulation.arm(arm).robot, visits, elsewhere)
    judge = Judge(Demands(simulation.scenario, arm, joint_margin, clearance_mm, targets, _labels(visits)))
    cycles = simulation.scenario.cycles
    present = _unless_endless(judge.trial(own, cycles), simulation)

    budget = trials or _TRIALS_ON_THE_FLOOR * 3 ** max(int(region.is_free.sum()) - 2, 0)
    with sharing(judge, workers) as run:
        search = _Search(region, simulation, run, budget, progress)
        search.run(present)
    best = search.best and judge.trial(search.best.base, cycles, measures_margin=True)
    return BaseSearch(
        best=best,
        present=present,
        grid=search.grid,
        trials=search.made,
        conflict=[] if best else conflict(each.culprits for each in search.made if each.reason),
        has_cycle=simulation.has_cycle,
        moving_points=list(dict.fromkeys(each.label for each in visits if each.kind == "TO" and not each.move.pose)),
        point_positions=_positions(visits),
        outlines=outlines,
    )


def _rehearse(simulation: Simulation, base: Base, arm: int) -> list[Visit]:
    """Raises what would fail wherever the arm stands."""
    simulation.restart(base, arm)
    rehearsal = Rehearsal(simulation).run()
    rehearsal.warn_of_more_targets()
    visits, expected = [visit for visit in rehearsal.visits if visit.arm == arm], Pose.from_mm_deg(*base).to_matrix()
    for visit in visits:
        if not np.allclose(visit.move.style.frames.base_in_world.to_matrix(), expected, rtol=0, atol=_SAME_BASE):
            hint = "take the assignment out, and give the cell file that `base`"
            raise PdlError("the program sets $BASE for this move, so the arm cannot be placed", visit.place, hint)
    if not (rehearsal.has_strayed or rehearsal.collisions) and (rehearsal.error or rehearsal.given_inputs):
        simulation.restart(base, arm)
        result = simulation.run(simulation.scenario.cycles)
        if error := blockage(simulation.controller.machine) if simulation.is_endless(result) else result.error:
            raise error
    if not visits and not rehearsal.error:
        raise PdlError(f"the program does not move arm {arm}, so any place will do")
    return visits


def _unless_endless(trial: Trial, simulation: Simulation) -> Trial:
    if trial.reason == "endless":
        raise simulation.endless_error()
    return trial


def _labels(visits: Iterable[Visit]) -> dict[tuple[str, int], str]:
    names: dict[tuple[str, int], set[str]] = {}
    for visit in visits:
        if visit.place and visit.names:
            names.setdefault((visit.place.source.name, visit.place.line), set()).add(visit.names[0])
    return {line: own.pop() for line, own in names.items() if len(own) == 1}


def _positions(visits: Iterable[Visit]) -> dict[str, tuple[float, ...]]:
    positions = {}
    for visit in visits:
        if visit.names and visit.kind == "TO" and (pose := visit.move.pose_in_world):
            carrier = carrier_in_world(visit.move.style.frames.carrier, visit.move.joints_from(visit.start))
            positions[visit.label] = (carrier @ pose).to_mm_deg()[:3]
    return positions


def conflict(failures: Iterable[frozenset[str]]) -> list[str]:
    """A few points of which one or another fails at every place. None of them can be left out."""
    places = Counter(failures)
    chosen: list[str] = []
    while left := [culprits for culprits in places if culprits.isdisjoint(chosen)]:
        weights = Counter[str]()
        for culprits in left:
            weights.update(dict.fromkeys(culprits, places[culprits]))
        chosen.append(max(sorted(weights), key=weights.__getitem__))
    for name in chosen[:]:
        if not any(culprits.isdisjoint(set(chosen) - {name}) for culprits in places):
            chosen.remove(name)
    return chosen


def _rank(trial: Trial) -> tuple[float, float, Base]:
    """Where waits fill the cycle, many places tie. The arm that moves least then wins."""
    return round(trial.time_s or 0.0, _SAME_TIME_DECIMALS), trial.moving_s or 0.0, trial.base


class _Search:
    def __init__(
        self, region: Region, simulation: Simulation, run: Trials, budget: int, progress: Progress | None
    ) -> None:
        self.made: list[Trial] = []
        self.grid: list[Trial] = []
        self._region, self._simulation, self._run, self._progress = region, simulation, run, progress
        self._budget, self._cycles = budget, simulation.scenario.cycles
        self._short_cycles = min(self._cycles, _SHORT_CYCLES) if simulation.has_cycle else self._cycles
        self._whole: dict[Base, Trial] = {}  # the places that have had a whole run
        self._working: list[Trial] = []  # of those, the quickest first

    @property
    def best(self) -> Trial | None:
        return self._working[0] if self._working else None

    def run(self, present: Trial) -> None:
        region = self._region
        most_refining = _MOST_REFINING * 2 ** max(int(region.is_free.sum()) - 2, 0)
        counts = region.counts(self._budget - min(int(self._budget * _REFINING_SHARE), most_refining))
        if region.base(present.base[:4]) == present.base:
            self._note_whole(present)
        self.grid = self._try(region.grid(counts), self._short_cycles)
        self._confirm(self.grid)
        if not self.best:
            counts = region.counts(len(self.grid) * _FINER)
            self._confirm(self._try_finer(region.grid(counts)))
        if self.best:
            self._refine(region.steps(counts))

    def _try(self, bases: Sequence[Base], cycles: int) -> list[Trial]:
        first = len(self.made)
        self._budget = max(self._budget, first + len(bases))
        for trial in filter(None, self._run(bases, cycles)):
            self.made.append(_unless_endless(trial, self._simulation))
            if cycles == self._cycles:
                self._note_whole(trial)
            if self._progress:
                self._progress(len(self.made), self._budget, self.best)
        return self.made[first:]

    def _note_whole(self, trial: Trial) -> None:
        if self._whole.setdefault(trial.base, trial) is trial and not trial.reason:
            insort(self._working, trial, key=_rank)

    def _try_finer(self, bases: list[Base]) -> list[Trial]:
        """For a spot that lies between the places of the grid. Only some of those that are not refused get a run."""
        allowance, tried = len(self.grid), {trial.base for trial in self.grid}
        bases = [base for base in bases if base not in tried]
        refused = {trial.base for trial in self._try(bases, 0)}
        hopeful = [base for base in bases if base not in refused]
        found = self._try(hopeful[:: 1 + len(hopeful) // allowance], self._short_cycles)
        self._budget = len(self.made) + _MOST_REFINING
        return found

    def _confirm(self, trials: Iterable[Trial]) -> None:
        """Give the best of them a whole run, until one stands it. A later cycle may go to other points."""
        bases = [each.base for each in sorted(trials, key=_rank) if not each.reason and each.base not in self._whole]
        for first in range(0, len(bases), _BATCH):
            if any(not trial.reason for trial in self._try(bases[first : first + _BATCH], self._cycles)):
                return

    def _refine(self, steps: Array) -> None:
        random, left = np.random.default_rng(0), self._budget - len(self.made)
        for first in range(0, left, _BATCH):
            done = first / left
            box = steps * _LAST_BOX**done
            centres = self._separate_best(box, _SEEDS if done < 1 / 2 else 1)
            shifts = box * random.uniform(-1, 1, (min(_BATCH, left - first), len(steps)))
            bases = (self._region.base(centres[index % len(centres)] + shift) for index, shift in enumerate(shifts))
            self._try([base for base in dict.fromkeys(bases) if base not in self._whole], self._cycles)

    def _separate_best(self, box: Array, count: int) -> list[Array]:
        centres: list[Array] = []
        for trial in self._working:
            place = np.array(trial.base[: len(box)])
            if len(centres) < count and all((np.abs(place - other) > box).any() for other in centres):
                centres.append(place)
        return centres
