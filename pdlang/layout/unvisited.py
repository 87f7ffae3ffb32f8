"""Judge the taught points that a run does not come to, in the frames that the text of the program gives them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from pdlang.errors import Place, RunError
from pdlang.layout.frame_values import frame_values, frames_of_move, frames_of_statements
from pdlang.layout.points import TaughtPoint, point_name
from pdlang.layout.simulation import Simulation
from pdlang.layout.visits import Visit
from pdlang.motion.move import Move, Trajectory
from pdlang.motion.path.targets import joint_target
from pdlang.project.destinations import Destination, Destinations
from pdlang.project.project import Project
from pdlang.robots.positioners import positioner_links
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.destinations import make_move
from pdlang.runtime.moves.programmed import move_settings, values_for_any_program
from pdlang.runtime.moves.settings import CARRIER
from pdlang.runtime.moves.taught_frames import positioner_in
from pdlang.runtime.vm.values import Position


def unvisited(simulation: Simulation, points: Sequence[TaughtPoint], visited: Sequence[Visit]) -> Iterator[Visit]:
    """At least one visit for each point. It has no place if no move is known to go there."""
    destinations = _destinations(simulation) if points else {}
    siblings = {name.partition("[")[0].upper(): visit for visit in reversed(visited) for name in visit.names}
    for point in points:
        sibling = siblings.get(point.name.partition("[")[0].upper())
        guess = frames_of_move(sibling.move) if sibling else frames_of_statements(point.frames)
        if sibling:
            guess[CARRIER] = sibling.move.style.frames.carrier
        for place, each in destinations.get(point.name.upper(), ()):
            if each.arm <= len(simulation.controller.machine.arms):
                frames = frame_values(*each.frames.poses()) if each.frames else guess
                yield _visit(simulation.arm(each.arm), point, place, frames, each)
        if point.name.upper() not in destinations:
            number = sibling.arm if sibling else point.variable.type.leaf.arm or point.unit.attributes.arm
            arm = simulation.controller.machine.arms[min(number, len(simulation.controller.machine.arms)) - 1]
            yield _visit(arm, point, sibling.place if sibling else None, guess)


def _destinations(simulation: Simulation) -> dict[str, list[tuple[Place, Destination]]]:
    """By the point's name in capitals."""
    project, found = Project(), defaultdict(list)
    for unit, path in simulation.controller.installation.workspace.paths.items():
        cell = simulation.scenario.cell if path in simulation.scenario.programs else None
        for each in Destinations(project, project.program(path.absolute()), cell).found:
            if each.point.label and each.point.at:
                found[point_name(each.point.label).upper()].append((Place(unit.source, *each.point.at), each))
    return found


def _visit(
    arm: Arm, point: TaughtPoint, place: Place | None, frames: dict[str, Any], use: Destination | None = None
) -> Visit:
    values = values_for_any_program(arm) | {CARRIER: ()} | frames
    if axis := positioner_in(point.frames):
        with suppress(RunError):  # the cell has lost that positioner
            values[CARRIER] = positioner_links(arm.robot, axis)
    settings, start = move_settings(arm, values), arm.queue.joints
    target, kind = point.value, "TO"
    if use and use.via_for and use.via_for.pose and isinstance(target, Position):  # only its position counts
        target = Position([*target[:3], *use.via_for.pose[3:], use.via_for.configuration])
    if use and use.back_mm:
        kind = "NEAR BY"
    move = Move(Trajectory.JOINT, settings.style, frame=settings.frame)
    visit = Visit((point.name,), place, arm.number, move, start, is_run=False)
    try:
        visit.move, visit.kind = make_move(arm, settings, Trajectory.JOINT, kind, [target, use and use.back_mm]), kind
        visit.joints = joint_target(arm.robot, start, visit.move)
    except RunError as error:
        visit.error = error
    return visit
