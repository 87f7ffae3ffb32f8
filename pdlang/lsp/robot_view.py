"""What the cell's arm makes of the points of one program."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path

from pdlang.cell.cell_file import Cell
from pdlang.errors import Diagnostic, PdlError, Place
from pdlang.language.findings import At
from pdlang.language.limits import MAX_ERRORS
from pdlang.project.destinations import Destination, Destinations
from pdlang.project.project import Project
from pdlang.project.reach import Reach, Target, out_of_reach
from pdlang.project.taught import TaughtPoints
from pdlang.runtime.moves.taught_frames import other_frames


class RobotView:
    """Use one for a single request, since it does not notice changes."""

    def __init__(self, project: Project, path: Path) -> None:
        self._project, self._program = project, project.program(path)
        self.taught = TaughtPoints(project, self._program)
        self._cell = project.cell(path)
        self.has_cell_file = project.beside(path, ".toml") is not None
        self.program_arm = self._program.unit.attributes.arm

    @cached_property
    def arms(self) -> list[Reach]:
        """None at all if the cell file has a mistake. They keep their answers for as long as the cell is the same."""
        path = self._program.path

        def make() -> list[Reach]:
            cell = self._project.cell(path)
            return [Reach(cell, table) for table in cell.arms] if isinstance(cell, Cell) else []

        return self._project.files.kept(("arms", path), make)

    @cached_property
    def destinations(self) -> dict[At | None, list[Destination]]:
        """By the place at which the program names each point."""
        project, program = self._project, self._program

        def make() -> dict[At | None, list[Destination]]:
            cell, found = project.cell(program.path), defaultdict(list)
            # A program that is called starts in the frames of its caller.
            start = cell if isinstance(cell, Cell) and not project.may_be_called(program.path) else None
            for destination in Destinations(project, project.program(program.path), start).found:
                found[destination.point.at].append(destination)
            return found

        return project.files.kept(("destinations", program.path), make)

    def marks(self) -> Iterator[Diagnostic]:
        """One at most for each place."""
        program = self._program
        for error in (self._cell, self._project.points(program.path)):
            if isinstance(error, PdlError):
                where = f"{Path(error.file or '').name}:{error.line or 1}"
                message = f"the points cannot be judged, because of {where}: {error.message}"
                yield Diagnostic("warning", message, program.unit.main.place, error.hint)
        yield from (untaught := self.taught.untaught_uses())
        marked = {each.place[1:] for each in untaught if each.place}
        for at, destinations in self.destinations.items():
            if at and at not in marked and len(marked) < MAX_ERRORS:
                judged = map(partial(self._judge, Place(program.source, *at)), destinations)
                if mark := next(filter(None, judged), None):
                    marked.add(at)
                    yield mark

    def _judge(self, place: Place, destination: Destination) -> Diagnostic | None:
        self._project.checkpoint()
        point, number, frames, back_mm, via_for = destination
        target = point.target
        if target is None and point.variable:
            return self.taught.never_taught(point.variable, point.label, place)
        if not isinstance(target, Target) or not 1 <= number <= len(self.arms) or back_mm is None:
            return None
        arm, name = self.arms[number - 1], point.label or "this point"
        if frames is None and (target.pose or back_mm):
            return None
        differing = other_frames(target.taught_frames, *frames.poses()) if frames and target.taught_frames else ""
        misplaced = f"{name} was taught with other frames: {differing}" if differing else ""
        candidates = [target]
        if via_for and target.pose and via_for.pose:  # an arc takes only the position of its VIA point
            candidates.append(target._replace(pose=(*target.pose[:3], *via_for.pose[3:])))
        any_flags = bool(via_for) or self._may_ignore_flags
        answers = [arm.solve(each, frames or arm.frames, back_mm, any_flags) for each in candidates]
        if not all(isinstance(answer, str) for answer in answers):
            hint = "so the arm goes to another place; set those frames first, or teach the point again"
            return Diagnostic("warning", misplaced, place, hint) if misplaced else None
        what = f"the place {back_mm:g} mm back from {name}" if back_mm else name
        message = f"{what} is {out_of_reach(arm, str(answers[0]))}"
        hint = "" if self.has_cell_file else f"that is the default arm; name yours in {self._program.path.stem}.toml"
        return Diagnostic("warning", message, place, misplaced or hint)

    @cached_property
    def _may_ignore_flags(self) -> bool:
        return "CNFG_CARE" in self._program.source.text.upper()
