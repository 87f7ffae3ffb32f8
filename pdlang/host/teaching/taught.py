"""The points of a program, as an operator teaches and lists them."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from pdlang.errors import Diagnostic, PdlError, RunError, did_you_mean
from pdlang.host.conversion import to_python
from pdlang.host.loader import Loader
from pdlang.host.teaching.changes import Changes
from pdlang.host.teaching.console import Console, Entry
from pdlang.host.teaching.literals import literal, numbers
from pdlang.host.teaching.manual import Manual
from pdlang.host.teaching.outline import FRAMES, frame_assignments
from pdlang.host.teaching.point_store import LABEL, PointStore
from pdlang.host.teaching.points_file import Point, PointsFile
from pdlang.language.symbols import Variable
from pdlang.language.types import SIMPLE
from pdlang.motion.legs import joint_leg
from pdlang.motion.move import Trajectory
from pdlang.runtime.arm import Arm
from pdlang.runtime.destinations import make_move
from pdlang.runtime.signals import Signal
from pdlang.runtime.values import complete

_READS_ARM = re.compile(r"\bARM_(POS|JNTP|XTND)\b", re.IGNORECASE)
_DECIMALS = 6  # as in the file
_SAME_JOINTS = 0.002  # radians or metres


class Listed(NamedTuple):
    label: str
    value: str
    is_saved: bool
    frames_differ: bool
    is_computed: bool  # a program has given it this value, which is never saved


class TaughtPoints:
    """A point is named as in PDL2: `feeder`, or `slot[3]`. It is saved beside the program that owns it."""

    def __init__(self, console: Console, manual: Manual, loader: Loader) -> None:
        self.taught: Signal[Point] = Signal()
        self._console, self._manual = console, manual
        self._machine = manual.task.machine
        self._store = PointStore(console, manual.task, loader.library)
        self._changes = Changes(self._store, self._machine.diagnostics)
        self._before: dict[str, Point] = {}
        console.starting.subscribe(self._before_entry)
        console.finished.subscribe(self._after_entry)

    def open(self, program: Path) -> None:
        """Read the points beside a program, which need not exist. Those that are unsaved stay."""
        self._changes.open(program)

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
        return [
            Listed(
                point.label,
                literal(point.value, SIMPLE[point.kind]),
                point.key not in self.unsaved,
                self._differ(point),
                _rounded(point.value) != _rounded(self._store.kept(point).value),
            )
            for point in self._store.points_of(self._store.variables())
            if point.value
        ]

    def missing(self) -> list[str]:
        """The points that the program neither has nor works out."""
        units = (program.unit for name, program in self._machine.linker.programs.items() if name.isidentifier())
        computed = {key for unit in units for key in unit.computed}  # by a program, not by what was typed
        owned = (v for v in self._store.variables() if v.name.upper() in self._console.program.symbols)
        return [p.label for p in self._store.points_of(v for v in owned if v.key not in computed) if p.value is None]

    def teach(self, label: str, kind: str = "") -> Point:
        """Where the arm stands now. A new name is declared as `kind`, or as what this arm needs."""
        self._manual.check_held()
        if not self._manual.is_at_rest:
            raise PdlError("the arm is still moving")
        found, robot = LABEL.fullmatch(label.strip()), self._manual.task.arm.robot
        if found and not found[2] and found[1].upper() not in self._console.symbols:
            if self._console.program.symbols:
                self._warn(f"the program does not declare {found[1]}", did_you_mean(found[1], self.names))
            self._store.declare(found[1], kind or ("XTNDPOS" if len(robot.axes) > robot.arm_axes else "POSITION"))
        before = self._store.find(label)
        if kind and kind != before.kind:
            raise PdlError(f"{before.name} is declared as {before.kind}, not as {kind}")
        arm = self._machine.arm(before.arm)
        joints, position = list(arm.robot.to_display(arm.joints)), list(arm.position_at(arm.joints))
        value = {"JOINTPOS": joints, "POSITION": position}.get(before.kind, [position, joints[arm.robot.arm_axes :]])
        self._check_frames(before)
        point = replace(before, value=_rounded(value), frames=self._frames_for(before))
        self._changes.make((before, point))
        self._check_return(point, arm)
        self.taught.emit(point)
        return point

    def undo(self) -> str:
        """Returns the label of the point that has its earlier value again."""
        return self._changes.undo().label

    def save(self) -> list[tuple[Path, Path | None]]:
        """Returns each file that was written, with its backup."""
        if self.program is None:
            raise PdlError("these points belong to no program yet", hint="name one: :save cell writes cell.lsv")
        return self._changes.save()

    def save_as(self, program: Path, points_only: bool = False) -> Path:
        """Write a copy of the file, with the unsaved points, beside another program that has none yet."""
        copy, store = PointsFile(program), self._store
        if copy.path.exists() or copy.records:
            raise PdlError(
                f"{program.with_suffix('')} already has points, which would be lost", hint="use another name"
            )
        own = store.files[self.program] if self.program and not points_only else None
        copied = own if own and copy.start_from(own) else None
        others = {key: point for key, point in store.saved_points().items() if store.file_for(point) is not copied}
        copy.save(list((others | self.unsaved).values()))
        if self.program is None:
            self.discard()
            self.open(program)
        return copy.path

    def discard(self) -> None:
        """Give up the means to save and to recover the unsaved points."""
        self._changes.discard()

    def recoverable(self) -> list[Point]:
        """What other pendants have left unsaved."""
        return self._changes.recoverable()[0]

    def recover(self, discard: bool = False) -> list[Point]:
        return self._changes.recover(discard)

    def keep_safe(self) -> None:
        """Call it now and then, so that the unsaved points can always be recovered."""
        self._changes.keep_safe()

    @contextmanager
    def assigning(self, target: str) -> Iterator[None]:
        """Around a write to a variable, which changes a point if it is one."""
        name = re.split(r"[.\[]", target)[0].strip().upper()
        variables = [variable for variable in self._store.variables() if variable.name.upper() == name]
        before = self._snapshot(variables)
        yield
        self._take_changes(variables, before)

    def frames_to_set(self) -> list[Diagnostic]:
        """A program that has not yet run has not yet set its frames."""
        places = frame_assignments(self._console.program).items()
        hint = "before you teach, type that line or :step past it"
        return [Diagnostic("note", f"the program sets ${name} as it runs", place, hint) for name, place in places]

    def _before_entry(self, entry: Entry) -> None:
        for variable in set(entry.unit.move_targets) & set(self._store.variables()):
            if point := next(filter(self._differ, self._store.points_of([variable])), None):
                self._check_frames(point)
        self._before = self._snapshot(self._assigned_by(entry))

    def _after_entry(self, entry: Entry) -> None:
        """A typed assignment to a point, such as `feeder.z := 400`, teaches it too."""
        self._take_changes(self._assigned_by(entry), self._before, bool(_READS_ARM.search(entry.unit.source.text)))

    def _snapshot(self, variables: list[Variable]) -> dict[str, Point]:
        return {point.key: point for point in self._store.points_of(variables)}

    def _take_changes(self, variables: list[Variable], before: dict[str, Point], reads_arm: bool = False) -> None:
        changes = []
        for key, point in self._snapshot(variables).items():
            if before.get(key, point).value != point.value and _is_whole(point.value):
                frames = self._frames_for(point) if reads_arm else point.frames
                changes.append((before[key], replace(point, value=_rounded(point.value), frames=frames)))
        self._changes.make(*changes)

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
