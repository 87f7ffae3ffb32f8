"""Commands that take back the latest change to the points or step of a calibration, and make a change again."""

from pdlang.cell.point import Point
from pdlang.teach.commands.frames import undoing_step
from pdlang.teach.replies import some
from pdlang.teach.service import PendantCommand, TeachingService, Waits


class Undo(PendantCommand, frozen=True):
    def carry_out(self, service: TeachingService) -> Waits:
        points, steps = service.bench.points, service.bench.frames.steps
        if steps and steps[-1].undo_depth == points.undo_depth:
            yield from undoing_step(service)
        else:
            _tell_changed(service, points.undo(), "Also taken back")


class Redo(PendantCommand, frozen=True):
    def carry_out(self, service: TeachingService) -> None:
        _tell_changed(service, service.bench.points.redo(), "Also changed again")


def _tell_changed(service: TeachingService, changed: list[Point], heading_of_others: str) -> None:
    first, *others = sorted(changed, key=lambda point: point.value is None)
    service.remark(f"{first.label} is {service.bench.points.show(first)} again.")
    if others:
        service.remark(f"{heading_of_others}: {some(point.label for point in others)}.")
