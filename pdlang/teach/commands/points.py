"""Commands for taught points, and for the program that is recorded from them."""

from pathlib import Path

from pdlang.cell.cell_file import cell_beside
from pdlang.cell.point import Point, is_within, variable_name
from pdlang.cell.points_file import points_files
from pdlang.errors import Diagnostic, PdlError
from pdlang.teach.point_editing import node_of
from pdlang.teach.replies import some
from pdlang.teach.service import PendantCommand, TeachingService, Waits


class Teach(PendantCommand, frozen=True):
    """Give a point the place where the arm stands."""

    label: str
    kind: str = ""  # for a new name: POSITION, JOINTPOS or XTNDPOS; by default what the arm needs

    def carry_out(self, service: TeachingService) -> Waits:
        points = service.bench.points
        yield from waiting_to_teach(service, f"{self.label} is not overwritten" if points.has_value(self.label) else "")
        tell_taught(service, points.teach(self.label, self.kind))


class ListPoints(PendantCommand, frozen=True):
    label: str = ""  # of an array, a record or a path; by default all points

    def carry_out(self, service: TeachingService) -> None:
        rows = []
        for each in service.bench.points.listing():
            notes = {
                "unsaved": not each.is_saved,
                "other frames": each.frames_differ,
                "set by the program": each.is_computed,
            }
            rows.append((each.label, each.value, ", ".join(filter(notes.get, notes))))
        rows += [(label, "not taught", "") for label in service.bench.points.missing()]
        if self.label:
            outer = service.bench.points.label_of(self.label)
            rows = [row for row in rows if is_within(row[0], outer)]
        service.table(rows)
        if not rows:
            service.remark("There are no points yet. Jog the arm, and :teach NAME.")


class Delete(PendantCommand, frozen=True):
    """A point, or all of an array, a record, a path or a node. The nodes after a deleted one close up."""

    label: str

    def carry_out(self, service: TeachingService) -> None:
        points = service.bench.points
        label = points.editor.delete(self.label).label
        service.remark(f"Deleted {label}. :undo brings it back.")
        if (node := node_of(label)) and node.label == label:
            service.remark(f"The length of {node.path} is now {points.editor.length_of(node.path)}.")
            if (current := service.node) and current.path == node.path and current.number >= node.number:
                service.node = current._replace(number=current.number - 1)
                service.is_past_node |= current == node
        elif points.is_used(label):
            message = f"the program uses {variable_name(label)}"
            service.replies.emit(Diagnostic("warning", message, hint=f"teach {label} again before you run it"))


class Rename(PendantCommand, frozen=True):
    """Give the taught values of one name to another that has none. The program's text is not changed."""

    old: str
    new: str

    def carry_out(self, service: TeachingService) -> None:
        points = service.bench.points
        old, new = (part.label for part in points.editor.rename(self.old, self.new))
        service.remark(f"{old} is now {new}.")
        if (current := service.node) and is_within(current.path, old):
            service.node = current._replace(path=new + current.path[len(old) :])
        if points.is_used(old) and old == variable_name(old):
            message = f"the program still uses {old}, which has no value now"
            service.replies.emit(Diagnostic("warning", message, hint="rename it in the program too, or :undo"))
        elif service.bench.program and not points.is_declared(new):
            service.replies.emit(Diagnostic("warning", f"the program does not declare {variable_name(new)}"))


class ShowHistory(PendantCommand, frozen=True):
    """The values that saves have replaced or deleted, the latest first."""

    label: str = ""

    def carry_out(self, service: TeachingService) -> None:
        points = service.bench.points
        rows: list[tuple[str, ...]] = []
        for number, save in enumerate(points.editor.history(self.label), 1):
            until = f"until {save.saved_at:%Y-%m-%d %H:%M:%S}"
            if self.label:
                rows += [(str(number), until, point.label, points.show(point)) for point in save.points]
            else:
                rows.append((until, some(dict.fromkeys(point.name for point in save.points))))
        service.table(rows)
        if not rows:
            service.remark(f"No save has replaced {self.label or 'a point'}.")
        elif self.label:
            service.remark(f":restore {self.label} NUMBER brings one back.")
        else:
            service.remark(":history NAME shows the values.")


class Restore(PendantCommand, frozen=True):
    """Bring back what a save has replaced or deleted, as an unsaved change."""

    label: str
    number: int = 1  # in the label's history

    def carry_out(self, service: TeachingService) -> None:
        points = service.bench.points
        match points.editor.restore(self.label, self.number):
            case [point]:
                service.remark(f"{point.label} is {points.show(point)} again. It is not yet saved.")
            case _:
                service.remark(f"{self.label} is as before that save. It is not yet saved.")


class Save(PendantCommand, frozen=True):
    """The points, and the frames that were calibrated."""

    program: Path | None = None  # beside which to write a copy; by default the points' own file is updated

    def carry_out(self, service: TeachingService) -> None:
        points, frames, program = service.bench.points, service.bench.frames, self.program
        if program and not (points.program and points.program.resolve().with_suffix(".pdl") == program.resolve()):
            if frames.unsaved and points.program is None and not points_files(program):
                save_frames(service, program)
            service.remark(f"Wrote {points.save_as(program)}.")
            return
        if not (points.unsaved or frames.unsaved):
            service.remark("No point has changed, so there is nothing to save.")
        try:
            if frames.unsaved:  # first, so that the points are known to be in saved frames
                save_frames(service)
        finally:  # a cell file that cannot be written must not cost the points
            for path, backup in points.save() if points.unsaved else []:
                _tell_saved(service, path, backup)


class Reload(PendantCommand, frozen=True):
    """Read the points file again, keeping the unsaved points."""

    def carry_out(self, service: TeachingService) -> None:
        points = service.bench.points
        if points.program is None:
            raise PdlError("there is no points file yet")
        points.open(points.program)
        kept = some(point.label for point in points.unsaved.values())
        service.remark(f"The points are read again. Still unsaved: {kept}." if kept else "The points are read again.")


class Recover(PendantCommand, frozen=True):
    """Bring back, or forget, the points that an earlier pendant left unsaved."""

    discard: bool = False

    def carry_out(self, service: TeachingService) -> None:
        labels = some(point.label for point in service.bench.points.recover(self.discard))
        done = f"Forgot {labels}." if self.discard else f"Recovered {labels}. They are not yet saved."
        service.remark(done if labels else "There is nothing to recover.")


class ShowRecording(PendantCommand, frozen=True):
    def carry_out(self, service: TeachingService) -> None:
        service.answer(service.bench.transcript.program("recorded").rstrip())


class ClearRecording(PendantCommand, frozen=True):
    def carry_out(self, service: TeachingService) -> None:
        service.bench.transcript.clear()
        service.remark("The recording starts from here.")


class WriteRecording(PendantCommand, frozen=True):
    program: Path

    def carry_out(self, service: TeachingService) -> None:
        written = service.bench.record(self.program)
        then = ":run runs it." if service.bench.program == self.program else f":load {self.program} loads it."
        service.remark(f"Wrote {' and '.join(map(str, written))}. {then}")


def waiting_to_teach(service: TeachingService, refusal: str) -> Waits:
    """Until the arm is at rest. In a script whose last move failed, `refusal` is raised, unless it is empty."""
    bench = service.bench
    yield lambda: bench.is_at_rest or bench.debugger.is_running
    if refusal and (failed := service.failed_move):
        raise PdlError(f"{refusal}, because the move on line {failed.line} of {failed.source.name} failed")


def tell_taught(service: TeachingService, point: Point) -> None:
    bench = service.bench
    service.note_visit(point.label)
    service.remark(f"{point.label} := {bench.points.show(point)}")
    if bench.has_held_moves:
        service.remark("The move that is held keeps its target.")
    if missing := bench.points.missing():
        service.remark(f"Still to teach: {some(missing)}.")


def save_frames(service: TeachingService, program: Path | None = None) -> None:
    """`program` stands in for the one that the points belong to."""
    program = program or service.bench.points.program
    path, backup = service.bench.save_frames(program)
    _tell_saved(service, path, backup)
    if program and (cell_beside(program) or Path()).resolve() != path.resolve():
        service.remark(f"{program.name} gets these frames with --cell {path}.")


def _tell_saved(service: TeachingService, path: Path, backup: Path | None) -> None:
    service.remark(f"Saved {path}; the earlier file is {backup.name}." if backup else f"Saved {path}.")


def program_named(text: str) -> Path:
    """`cell`, `cell.pdl` and `cell.lsv` all name the same program."""
    path = Path(text.strip("'\"")).expanduser()
    if not path.stem.strip("."):
        raise PdlError(f"{text} is not the name of a file")
    if path.suffix.lower() == ".pdl":
        return path
    return path.with_name((path.stem if path.suffix.lower() == ".lsv" else path.name) + ".pdl")
