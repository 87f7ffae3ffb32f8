"""The points of a program: teach them, undo that, and save them."""

import math
import re
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from pdlang.errors import Diagnostic, PdlError, RunError, did_you_mean
from pdlang.host.conversion import from_python, to_python
from pdlang.host.loader import Loader
from pdlang.host.teaching.console import Console, Entry
from pdlang.host.teaching.journal import Journal, read_journal
from pdlang.host.teaching.literals import literal, numbers
from pdlang.host.teaching.manual import Manual
from pdlang.host.teaching.outline import FRAMES, frame_assignments
from pdlang.host.teaching.point_store import LABEL, NO_PROGRAM, PointStore
from pdlang.host.teaching.points_file import Point, PointsFile
from pdlang.language.symbols import Variable
from pdlang.language.types import SIMPLE
from pdlang.motion.legs import joint_leg
from pdlang.motion.move import Trajectory
from pdlang.runtime.arm import Arm
from pdlang.runtime.destinations import make_move
from pdlang.runtime.signals import Signal
from pdlang.runtime.values import Reference, complete

_READS_ARM = re.compile(r"\bARM_(POS|JNTP|XTND)\b", re.IGNORECASE)
_DECIMALS = 6  # as in the file
_SAME_JOINTS = 0.002  # radians or metres


class Listed(NamedTuple):
    label: str
    value: str
    is_saved: bool
    frames_differ: bool


class TaughtPoints:
    """A point is named as in PDL2: `feeder`, or `slot[3]`. It is saved beside the program that owns it."""

    def __init__(self, console: Console, manual: Manual, loader: Loader) -> None:
        self.taught: Signal[Point] = Signal()
        self._console, self._manual = console, manual
        self._machine = manual.task.machine
        self._store = PointStore(console, manual.task, loader.library)
        self._history: list[Point] = []  # as they were before each change
        self._before: dict[str, Point] = {}
        self._journal = Journal(NO_PROGRAM.with_suffix(".lsv"))
        console.starting.subscribe(self._before_entry)
        console.finished.subscribe(self._after_entry)

    def open(self, program: Path) -> None:
        """Read the points beside a program, which need not exist. Those that are unsaved stay."""
        own = PointsFile(program)
        self._store.program, self._store.files = program, {program: own}
        self._store.declare_all(own.records)
        for variable in self._store.variables():
            record = self._store.file_of(variable).record_of.get(variable.name.upper())
            if record and not record.problem and record.kind == variable.type.leaf.kind:
                try:
                    from_python(Reference(self._machine.linker.cell(variable), 0, variable.type), record.value)
                except PdlError as error:
                    self._warn(f"cannot read {record.name}: {error.message}")
        earlier, self._journal = self._journal, Journal(own.path)
        if self._write_journal():
            earlier.write([])
        for point in self.unsaved.values():
            self._store.put(point)

    @property
    def program(self) -> Path | None:
        return self._store.program

    @property
    def unsaved(self) -> dict[str, Point]:
        """By label in capitals."""
        return self._store.unsaved

    @property
    def names(self) -> list[str]:
        return [variable.name for variable in self._store.variables()]

    def listing(self) -> list[Listed]:
        points = (
            point for variable in self._store.variables() for point in self._store.points_of(variable) if point.value
        )
        return [
            Listed(p.label, literal(p.value, SIMPLE[p.kind]), p.label.upper() not in self.unsaved, self._differ(p))
            for p in points
        ]

    def missing(self) -> list[str]:
        """The points that the program neither has nor works out."""
        units = (program.unit for name, program in self._machine.linker.programs.items() if name.isidentifier())
        computed = {key for unit in units for key in unit.computed}  # by a program, not by what was typed
        owned = (v for v in self._store.variables() if v.name.upper() in self._console.program.symbols)
        return [p.label for v in owned if v.key not in computed for p in self._store.points_of(v) if p.value is None]

    def teach(self, label: str, kind: str = "") -> Point:
        """Where the arm stands now. A new name is declared as `kind`, or as what this arm needs."""
        self._manual.check_held()
        if not self._manual.is_at_rest:
            raise PdlError("the arm is still moving")
        found, robot = LABEL.fullmatch(label.strip()), self._manual.task.arm.robot
        if found and not found[2] and found[1].upper() not in self._console.symbols:
            if self._console.program.symbols:
                self._warn(f"the program does not declare {found[1]}", did_you_mean(found[1], self.names))
            self._store.declared(found[1], kind or ("XTNDPOS" if len(robot.axes) > robot.arm_axes else "POSITION"))
        before = self._store.find(label)
        if kind and kind != before.kind:
            raise PdlError(f"{before.name} is declared as {before.kind}, not as {kind}")
        arm = self._machine.arm(before.arm)
        joints, position = list(arm.robot.to_display(arm.joints)), list(arm.position_at(arm.joints))
        value = {"JOINTPOS": joints, "POSITION": position}.get(before.kind, [position, joints[arm.robot.arm_axes :]])
        self._check_frames(before)
        self._change(before, point := replace(before, value=_rounded(value), frames=self._frames_for(before)))
        self._check_return(point, arm)
        self.taught.emit(point)
        return point

    def undo(self) -> str:
        """Returns the label of the point that has its earlier value again."""
        if not self._history:
            raise PdlError("there is nothing to undo")
        point = self._history[-1]
        file = self._store.file_of(self._store.declared(point.name, point.kind, point.size))
        if point.value is None and not file.holds(point):
            raise PdlError(f"{point.label} is saved, and had no value before", hint="teach it again, or edit the file")
        self._store.put(self._history.pop())
        self.unsaved[point.label.upper()] = point
        if file.holds(point):
            del self.unsaved[point.label.upper()]
        self._write_journal()
        return point.label

    def save(self) -> list[tuple[Path, Path | None]]:
        """Returns each file that was written, with its backup."""
        if self.program is None:
            raise PdlError("these points belong to no program yet", hint="name one: :save cell writes cell.lsv")
        groups: dict[Path, list[Point]] = {}
        for point in self.unsaved.values():
            variable = self._store.declared(point.name, point.kind, point.size)
            groups.setdefault(self._store.owner(variable), []).append(point)
        written = []
        for owner, points in groups.items():
            written.append((self._store.files[owner].path, self._store.files[owner].save(points)))
            self._store.files[owner] = PointsFile(owner)
            saved = {point.label.upper() for point in points}
            self._store.unsaved = {label: point for label, point in self.unsaved.items() if label not in saved}
            self._write_journal()
        return written

    def save_as(self, program: Path) -> Path:
        """Write the taught points beside another program, which has none yet."""
        copy = PointsFile(program)
        if copy.path.exists() or copy.records:
            raise PdlError(
                f"{program.with_suffix('')} already has points, which would be lost", hint="use another name"
            )
        stored = {v.name.upper() for v in self._store.variables() if v.name.upper() in self._store.file_of(v).record_of}
        points = (p for v in self._store.variables() for p in self._store.points_of(v) if p.value)
        copy.save([p for p in points if p.name.upper() in stored or p.label.upper() in self.unsaved])
        if self.program is None:
            self.discard()
            self.open(program)
        return copy.path

    def discard(self) -> None:
        """Give up the means to save and to recover the unsaved points."""
        self._store.unsaved, self._history = {}, []
        self._write_journal()

    def recoverable(self) -> list[Point]:
        """What earlier pendants left unsaved."""
        points = (point for path in self._journal.left_behind() for point in read_journal(path))
        return list({point.label.upper(): point for point in points}.values())

    def recover(self, discard: bool = False) -> list[Point]:
        journals, points = self._journal.left_behind(), self.recoverable()
        for point in [] if discard else points:
            self._store.declared(point.name, point.kind, point.size)
            self._change(self._store.find(point.label), point)
        for path in journals if self._write_journal() else []:
            path.unlink()
        return points

    def frames_to_set(self) -> list[Diagnostic]:
        """A program that has not yet run has not yet set its frames."""
        places = frame_assignments(self._console.program).items()
        hint = "before you teach, type that line or :step past it"
        return [Diagnostic("note", f"the program sets ${name} as it runs", place, hint) for name, place in places]

    def _change(self, before: Point, after: Point) -> None:
        self._store.put(after)
        self._history.append(before)
        self.unsaved[after.label.upper()] = after
        self._write_journal()

    def _write_journal(self) -> bool:
        try:
            self._journal.write(list(self.unsaved.values()))
        except OSError as error:
            self._warn(
                f"cannot write {self._journal.path}: {error.strerror}", "unsaved points would not outlast a crash"
            )
            return False
        return True

    def _before_entry(self, entry: Entry) -> None:
        for variable in set(entry.unit.move_targets) & set(self._store.variables()):
            if point := next(filter(self._differ, self._store.points_of(variable)), None):
                self._check_frames(point)
        self._before = {
            point.label: point for each in self._assigned_by(entry) for point in self._store.points_of(each)
        }

    def _after_entry(self, entry: Entry) -> None:
        """A typed assignment to a point, such as `feeder.z := 400`, teaches it too."""
        reads_arm = bool(_READS_ARM.search(entry.unit.source.text))
        for variable in self._assigned_by(entry):
            key = variable.name.upper()
            is_kept = (
                reads_arm or key in self._console.program.symbols or key in self._store.file_of(variable).record_of
            )
            for point in self._store.points_of(variable):
                before = self._before.get(point.label, point)
                has_changed = before.value != point.value and _is_whole(point.value)
                if has_changed and (is_kept or point.label.upper() in self.unsaved):
                    frames = self._frames_for(point) if reads_arm else point.frames
                    self._change(before, replace(point, value=_rounded(point.value), frames=frames))

    def _assigned_by(self, entry: Entry) -> list[Variable]:
        return [variable for variable in self._store.variables() if variable.key in entry.unit.assigned]

    def _frames_for(self, point: Point) -> str:
        return "" if point.kind == "JOINTPOS" else frames_in_force(self._machine.arm(point.arm))

    def _differ(self, point: Point) -> bool:
        return bool(point.frames) and point.frames != frames_in_force(self._machine.arm(point.arm))

    def _check_frames(self, point: Point) -> None:
        if self._differ(point):
            then, now = point.frames.split("; "), frames_in_force(self._machine.arm(point.arm)).split("; ")
            old, new = ("; ".join(part for part in a if part not in b) for a, b in ((then, now), (now, then)))
            self._warn(f"{point.label} was taught with other frames: {old}", f"now {new or 'that is not so'}")

    def _check_return(self, point: Point, arm: Arm) -> None:
        """Would a joint move from home come back to these joints?"""
        if point.kind == "JOINTPOS":
            return
        count = arm.robot.arm_axes
        try:
            target = complete(self._store.place_of(point).peek())
            move = make_move(arm, self._manual.slowly(arm, True), Trajectory.JOINT, "TO", [target])
            distance = math.dist(joint_leg(arm.robot, arm.robot.home, move).end[:count], arm.joints[:count])
        except RunError:
            distance = math.inf
        if distance > _SAME_JOINTS:
            hint = "if the joints matter, teach a JOINTPOS: :teach NAME jointpos"
            self._warn(f"a {point.kind} does not fix the joints here, so a move to {point.label} may take others", hint)

    def _warn(self, message: str, hint: str = "") -> None:
        self._machine.diagnostics.emit(Diagnostic("warning", message, hint=hint))


def frames_in_force(arm: Arm) -> str:
    """As PDL2 statements."""
    values = arm.variables.values
    poses = (f"${name} := POS({numbers(to_python(values[name], SIMPLE['POSITION'])[:6])})" for name in FRAMES)
    return "; ".join([*poses, *["$TOOL_RMT := TRUE"] * values["TOOL_RMT"]])


def _rounded(value: Any) -> Any:
    if isinstance(value, list):
        return [_rounded(part) for part in value]
    return round(value, _DECIMALS) + 0.0 if isinstance(value, float) else value


def _is_whole(value: Any) -> bool:
    return all(map(_is_whole, value)) if isinstance(value, list) else value is not None
