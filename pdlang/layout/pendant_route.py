"""A route for an operator: with the points as they are taught now, and the cell as it stands now."""

from pdlang.cell.point_variables import plain
from pdlang.errors import PdlError
from pdlang.language.types import TARGET_KINDS
from pdlang.layout.frame_values import differing_frames, frames_of_statements
from pdlang.layout.points import taught_frames
from pdlang.layout.route_steps import End
from pdlang.layout.router import DEFAULT_MARGIN_MM, Route, Router
from pdlang.runtime.moves.programmed import values_in_force
from pdlang.runtime.vm.values import copy
from pdlang.teach.workbench import Workbench


def route_at_pendant(bench: Workbench, start: str, goal: str, margin_mm: float | None, time_limit_s: float) -> Route:
    """Each point counts in the frames in which it was taught, or else in those in force."""
    arm, task = bench.jobs.arm, bench.debugger.task or bench.jobs.task
    values, ends = values_in_force(task, arm), [_end(bench, label) for label in (start, goal)]
    frames = differing_frames([end.frames for end in ends], values)
    first, last = (end._replace(frames=own) for end, own in zip(ends, frames, strict=True))
    link = bench.controller.installation.set_up_scene()
    if link:
        link.catch_up()
    scene = link.scene if link and link.is_checking else None
    margin_mm = DEFAULT_MARGIN_MM if margin_mm is None else margin_mm
    router = Router(arm, values, scene, margin_mm, bench.console.program.attributes.arm)
    return router.route(first, router.joints_at(first, arm.joints), last, time_limit_s)


def _end(bench: Workbench, label: str) -> End:
    name = bench.points.target(label)
    reference = bench.console.reference(name)
    if reference.type.kind not in TARGET_KINDS:
        raise PdlError(f"{label} is no point: it is declared as {reference.type}")
    if plain(value := reference.peek()) is None:
        raise PdlError(f"{label} is not taught", hint=f"jog there, and :teach {label}")
    return End(name, copy(value), frames_of_statements(taught_frames(value)))
