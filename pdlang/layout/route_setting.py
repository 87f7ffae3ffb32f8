"""Find the moment of a program to which a route belongs: its frames, its speeds, and how the cell stands."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

from pdlang.cell.point_variables import plain
from pdlang.errors import Diagnostic, PdlError, UsageError, did_you_mean
from pdlang.language.types import TARGET_KINDS
from pdlang.layout.frame_values import differing_frames, frames_of_move
from pdlang.layout.points import point_name
from pdlang.layout.rehearsal import Rehearsal, Step
from pdlang.layout.route_steps import End, NoRouteError
from pdlang.layout.router import Router
from pdlang.layout.simulation import Simulation
from pdlang.layout.unvisited import unvisited
from pdlang.layout.visits import Visit
from pdlang.robots.kinematics import Joints
from pdlang.runtime.moves.programmed import values_in_force
from pdlang.runtime.vm.values import copy

_JUST_AFTER_S = 1e-6  # so that rounding cannot end a rehearsal before the instant
_NODE_FIELDS = ("", ".$MAIN_POS", ".$MAIN_JNTP", ".$MAIN_XTND")


class RouteSetting(NamedTuple):
    router: Router
    start: End
    start_joints: Joints
    goal: End


def route_setting(simulation: Simulation, start: str, goal: str, margin_mm: float) -> RouteSetting:
    """The simulation is left at the moment when the program leaves `start`, or at time 0 if it never goes there."""
    simulation.restart()
    rehearsal = Rehearsal(simulation, notes_orders=True).run()
    start, goal = _known(rehearsal, start), _known(rehearsal, goal)
    steps = _steps_of_one_arm(rehearsal.steps, start, goal)
    leaving, arriving = _passage(steps, start, goal)
    first, last = (
        _use_of(rehearsal, name) if index is None else steps[index].visit
        for name, index in ((start, leaving), (goal, arriving))
    )
    _check_ends(start, first, goal, last)

    simulation.restart()
    arm, task = simulation.arm(first.arm), simulation.controller.first
    if leaving is None:
        message = f"the run does not come to {start}, so the cell counts as it stands at the start"
        hint = f"it ends on line {error.line}: {error.message}" if (error := rehearsal.error) else ""
        simulation.controller.diagnostics.emit(Diagnostic("note", message, hint=hint))
    else:
        later = (step.start_s for step in steps[leaving + 1 :] if step.visit.arm == first.arm)
        Rehearsal(simulation).run(next(later, math.inf) + _JUST_AFTER_S)
        task = steps[leaving].task
    assert task
    # The route stands in place of the move to the goal, and so has the speeds and frames of that statement.
    values = last.order.values if last.order else values_in_force(task, arm)
    frames = differing_frames([frames_of_move(first.move), frames_of_move(last.move)], values)
    origin = End(*_written(simulation, start), frames[0], is_flown=first.move.fly is not None)
    end = End(*_written(simulation, goal, last.order and last.order.point), frames[1])
    if first.order and list(first.order.point) != list(origin.value):
        raise NoRouteError(f"the program changes {start} before the arm leaves it", hint="name a taught point")
    router = Router(arm, values, simulation.scene, margin_mm, task.arm_number)
    return RouteSetting(router, origin, router.joints_at(origin, first.joints or arm.queue.joints), end)


def _check_ends(start: str, first: Visit, goal: str, last: Visit) -> None:
    if first.arm != last.arm:
        raise UsageError(f"{start} is a point of arm {first.arm}, but {goal} is one of arm {last.arm}")
    hint = "leave or approach the part in the program, and ask for the route from a point that is clear of it"
    if bool(first.move.style.frames.carrier) != bool(last.move.style.frames.carrier):
        raise NoRouteError(f"only one of {start} and {goal} is used in cooperative motion", hint=hint)
    for name, visit in (start, first), (goal, last):
        if visit.order and visit.order.is_tracked:
            raise NoRouteError(f"{name} moves with a belt, so no fixed route can end there", hint=hint)


def _steps_of_one_arm(steps: Sequence[Step], start: str, goal: str) -> Sequence[Step]:
    """Of the first arm that goes to both points. All of them if none does."""
    starting, ending = ({step.visit.arm for step in steps if name in step.visit.names} for name in (start, goal))
    arm = min(starting & ending, default=None)
    return [step for step in steps if arm in (None, step.visit.arm)]


def _known(rehearsal: Rehearsal, name: str) -> str:
    names = [point.name for point in rehearsal.names.taught.values()]
    names += (each for visit in rehearsal.visits for each in visit.names)
    if found := {each.upper(): each for each in names}.get(point_name("".join(name.split())).upper()):
        return found
    if name in rehearsal.simulation.controller.variables and rehearsal.error:
        raise rehearsal.error
    raise UsageError(f"the program has no taught point {name}", hint=did_you_mean(name, names))


def _passage(steps: Sequence[Step], start: str, goal: str) -> tuple[int | None, int | None]:
    """The step to the start after which the goal comes soonest, and that step to the goal."""
    starts = [index for index, step in enumerate(steps) if start in step.visit.names]
    starts = [index for index in starts if steps[index].visit.kind == "TO"] or starts
    goals = [index for index, step in enumerate(steps) if goal in step.visit.names]
    passages = [(goals[found] - index, index) for index in starts if (found := bisect_right(goals, index)) < len(goals)]
    if passages:
        gap, index = min(passages)
        return index, index + gap
    return next(iter(starts), None), next(iter(goals), None)


def _use_of(rehearsal: Rehearsal, name: str) -> Visit:
    rehearsal.simulation.restart()
    return next(unvisited(rehearsal.simulation, [rehearsal.names.taught[name.upper()]], rehearsal.visits))


def _written(simulation: Simulation, name: str, value: Any = None) -> tuple[str, Any]:
    """What to write after MOVE TO, and its value: the one given, or else the one that it has now."""
    variables = simulation.controller.variables
    for text in (name + field for field in _NODE_FIELDS):
        reference = variables.reference(text) if text in variables else None
        if reference and reference.type.kind in TARGET_KINDS and plain(value or reference.peek()) is not None:
            return text, copy(value or reference.peek())
    raise PdlError(f"{name} has no value yet when the route starts", hint="name a taught point")
