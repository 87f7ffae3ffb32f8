"""The points of a program, as an operator teaches, lists and saves them."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from pdlang.cell.point import Point, is_within, rounded, variable_name
from pdlang.cell.point_variables import holds_points, plain
from pdlang.errors import Diagnostic, PdlError, RunError, did_you_mean
from pdlang.language.types import SIMPLE, TARGET_KINDS
from pdlang.language.workspace import Workspace
from pdlang.motion.move import Trajectory
from pdlang.motion.path.targets import joint_target
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.destinations import make_move
from pdlang.runtime.moves.taught_frames import settings_in
from pdlang.runtime.signals import Signal
from pdlang.runtime.vm.values import complete
from pdlang.teach.console import Console
from pdlang.teach.frames import FrameWatch
from pdlang.teach.jobs import Jobs
from pdlang.teach.literals import literal
from pdlang.teach.manual import Manual
from pdlang.teach.point_editing import PointEditor
from pdlang.teach.point_scope import NODE_TARGETS, PointScope
from pdlang.teach.point_store import PointState, PointStore
from pdlang.teach.typed_changes import TypedChanges

_NODE = re.compile(r".*\.\s*NODE\s*\[.*\]", re.IGNORECASE)
_SAME_JOINTS = 0.002  # radians or metres
_MOST_NAMED = 12  # in one message


class Listed(NamedTuple):
    label: str
    value: str
    is_saved: bool
    frames_differ: bool
    is_computed: bool  # a program has given it this value, which is never saved


class TaughtPoints:
    """A point is named as in PDL2: `feeder`, `slot[3]` or `seam.NODE[2]`. It is saved beside its program."""

    def __init__(self, console: Console, jobs: Jobs, manual: Manual, workspace: Workspace) -> None:
        self.taught: Signal[Point] = Signal()
        self._console, self._jobs, self._manual = console, jobs, manual
        self._machine = jobs.machine
        self._scope = PointScope(console, jobs, workspace)
        self._store = PointStore(self._scope, self._machine.signals.diagnostics)
        self._typed = TypedChanges(console, self._machine, self._scope, self._store)
        self._frames = FrameWatch(console, self._machine)
        self.editor = PointEditor(self._scope, self._store, manual)

    def open(self, program: Path) -> None:
        """Read the points beside a program, which need not exist. Those that are unsaved stay."""
        self._store.open(program)

    @property
    def program(self) -> Path | None:
        return self._store.program

    @property
    def unsaved(self) -> dict[str, Point]:
        """By label in capitals."""
        return self._store.unsaved

    @property
    def names(self) -> list[str]:
        return [variable.name for variable in self._scope.variables().values()]

    @property
    def has_points(self) -> bool:
        return bool(self._store.all_taught())

    def has_value(self, label: str) -> bool:
        try:
            return self._scope.find(label)[0].value is not None
        except PdlError:
            return False

    @staticmethod
    def show(point: Point) -> str:
        return literal(point.value, SIMPLE[point.kind])

    def target(self, label: str) -> str:
        """What to write after MOVE TO. For a node, that is one of its fields."""
        return self._scope.find(label)[0].label if _NODE.fullmatch(label) else label

    def label_of(self, label: str) -> str:
        """In its usual spelling, with any index worked out. It may name a whole array, record, path or node."""
        return self._scope.part(label).label

    def kind_of(self, label: str) -> str:
        return self._scope.find(label)[0].kind

    def field_of(self, label: str, field: str) -> Any:
        """None if that node or record has no such field, or it has no value."""
        part = self._scope.part(label)
        return plain(self._scope.part(f"{part.label}.{field}").target.peek()) if part.target.type.field(field) else None

    def position_named(self, label: str) -> str:
        """The label of a POSITION, which is declared if it is new."""
        self._declare_if_new(label.strip(), "POSITION")
        point, _ = self._scope.find(label)
        if point.kind != "POSITION":
            raise PdlError(f"{point.label} is declared as {point.kind}, not as POSITION")
        return point.label

    def is_used(self, label: str) -> bool:
        """Whether a statement of the program names its variable."""
        return self._scope.part(label).variable in self._console.program.used

    def is_declared(self, label: str) -> bool:
        """By the program, and not only at the prompt."""
        return variable_name(label).upper() in self._console.program.symbols

    def listing(self) -> list[Listed]:
        """The points that have a value, and the other fields of records and nodes that were taught."""
        rows = []
        for point, _ in self._scope.parts(self._scope.variables().values()):
            taught = self._store.taught(point)
            if point.value is not None and (point.kind in TARGET_KINDS or taught.value is not None):
                is_computed = point.value != taught.value and rounded(point.value) != taught.value
                frames_differ = bool(self._frames.not_in_force(taught))
                rows.append(
                    Listed(point.label, self.show(point), point.key not in self.unsaved, frames_differ, is_computed)
                )
        return rows

    def missing(self) -> list[str]:
        """The points that the program neither has nor works out."""
        units = (
            program.unit for name, program in self._machine.interpreter.linker.programs.items() if name.isidentifier()
        )
        computed = {key for unit in units for key in unit.computed}  # by a program, not by what was typed
        has_value: dict[str, bool] = {}
        for variable in self._console.program.variables:
            if not holds_points(variable.type) or self._scope.is_complete(variable) or variable.key in computed:
                continue
            if variable.type.kind == "PATH":
                has_value[f"{variable.name}.NODE[1]"] = False
            for point, _ in self._scope.parts([variable]):
                if point.kind in TARGET_KINDS and ".FRM_TBL[" not in point.part:
                    # A node needs only one of its targets.
                    label = point.label.rpartition(".")[0] if point.part.endswith(NODE_TARGETS) else point.label
                    has_value[label] = has_value.get(label, False) or point.value is not None
        return [label for label, is_taught in has_value.items() if not is_taught]

    def check_teachable(self) -> None:
        self._manual.check_held()
        if not self._manual.is_at_rest:
            raise PdlError("the arm is still moving")

    def teach(self, label: str, kind: str = "") -> Point:
        """Where the arm stands now. A new name is declared as `kind`, or as what this arm needs."""
        self.check_teachable()
        self._declare_if_new(label.strip(), kind)
        before, _ = self._scope.find(label)
        if kind and kind != before.kind:
            raise PdlError(f"{before.label} is declared as {before.kind}, not as {kind}")
        arm = self._machine.arm(before.arm)
        joints, position = list(arm.robot.to_display(arm.joints)), list(arm.position_at(arm.joints))
        value = {"JOINTPOS": joints, "POSITION": position}.get(before.kind, [position, joints[arm.robot.arm_axes :]])
        point = replace(before, value=rounded(value), frames=self._frames.now(before))
        if earlier := self._frames.not_in_force(self._store.taught(before)):
            self._warn(f"{point.label} was taught with other frames: {earlier}", f"now it has {point.frames}")
        if not self._scope.place(point):
            raise PdlError(f"{point.label} is declared for an arm with other axes", hint="choose that one with :arm")
        self._store.change([(before, point)])
        self._check_return(point, arm)
        self.taught.emit(point)
        return point

    def assign(self, label: str, value: Any) -> None:
        """Write to anything in the console's scope. If it is a point, that teaches it."""
        with self._frames.typing():
            self._typed.assign(label, value)

    @property
    def undo_depth(self) -> int:
        """How many changes `undo` can take back."""
        return self._store.undo_depth

    def undo(self) -> list[Point]:
        """Take back the last change. Returns the points as they are again."""
        return self._store.undo()

    def redo(self) -> list[Point]:
        """Make again the change that `undo` has taken back."""
        return self._store.redo()

    def save(self) -> list[tuple[Path, Path | None]]:
        """Returns each file that was written, with its backup."""
        if self.program is None:
            raise PdlError("these points belong to no program yet", hint="name one: :save cell writes cell.lsv")
        points = list(self.unsaved.values())
        written = self._store.save()
        self._check_frames(points)
        return written

    def save_as(self, program: Path, points_only: bool = False) -> Path:
        """Write a copy of the file, with the unsaved points, beside another program that has none yet."""
        path = self._store.save_copy(program, points_only)
        if not points_only:  # a recorded program sets its frames itself
            self._check_frames(list(self.unsaved.values()))
        if self.program is None:
            self.discard()
            self.open(program)
        return path

    def discard(self) -> None:
        """Give up the means to save and to recover the unsaved points."""
        self._store.discard()

    def recoverable(self) -> list[Point]:
        """What other pendants have left unsaved."""
        return self._store.recoverable()[0]

    def recover(self, discard: bool = False) -> list[Point]:
        return self._store.recover(discard)

    def keep_safe(self) -> None:
        """Call it now and then, so that the unsaved points can always be recovered."""
        self._store.keep_safe()

    def frames_to_set(self) -> list[Diagnostic]:
        """A program that has not yet run has not yet set its frames."""
        hint, places = "before you teach, type that line or :step past it", self._frames.set_by_the_program()
        return [Diagnostic("note", f"the program sets ${name} as it runs", at, hint) for name, at in places.items()]

    def note_saved_frame(self, arm: int, name: str, value: Sequence[float]) -> None:
        """The cell file has this frame from now on."""
        self._frames.note_saved(arm, name, value)
        if place := self._frames.set_by_the_program().get(name):
            message = f"the program sets ${name} itself, so from this line on the saved one is not in force"
            hint = "take the line out, or give it the new value"
            self._machine.signals.diagnostics.emit(Diagnostic("warning", message, place, hint))

    def has_other_frames(self, label: str) -> bool:
        """Whether it is a point that was taught in other frames than those in force."""
        try:
            return bool(self._frames.not_in_force(self._store.taught(self._scope.find(label)[0])))
        except PdlError:
            return False

    def taught_frames(self, label: str) -> dict[str, str]:
        """Each $variable of the frames in which a point was taught, with its value as PDL2 text."""
        point = self._store.taught(self._scope.find(label)[0])
        if not point.frames:
            hint = "they are noted for a POSITION or an XTNDPOS that is taught at this pendant"
            raise PdlError(f"the frames in which {point.label} was taught are not known", hint=hint)
        self._frames.check_carrier(point)
        return settings_in(point.frames)

    def reframe(self, label: str, stays: bool) -> list[Point]:
        """Make the points within a label, or all, belong to the frames in force.

        If a point `stays`, it gets the numbers for the same place of the arm. Otherwise it keeps its numbers.
        """
        self._manual.check_held()
        outer, arm = label and self.label_of(label), self._jobs.arm.number
        chosen = (point for point in self._store.all_taught() if not outer or is_within(point.label, outer))
        points = [
            self._frames.in_the_frames_in_force(point) if stays else replace(point, frames=self._frames.now(point))
            for point in chosen
            if (outer or self._is_for_arm(point, arm)) and self._frames.not_in_force(point)
        ]
        if not points:
            raise PdlError(f"{f'{outer} was not' if outer else 'no point was'} taught in other frames")
        self._store.edit([PointState(point, point) for point in points])
        return points

    def _is_for_arm(self, point: Point, arm: int) -> bool:
        if len(self._machine.arms) > 1 and point.kind == "POSITION":
            raise PdlError("a POSITION does not say which arm it is for", hint="name each point, or its array or path")
        return point.arm == arm

    def _declare_if_new(self, name: str, kind: str) -> None:
        if not name.isidentifier() or self._console.symbol(name) or self._scope.is_local(name):
            return
        if self._console.program.symbols:
            self._warn(f"the program does not declare {name}", did_you_mean(name, self.names))
        robot = self._jobs.arm.robot
        usual = "XTNDPOS" if len(robot.axes) > robot.arm_axes else "POSITION"
        self._scope.declare_for(Point(name, kind or usual, None))

    def _check_frames(self, points: list[Point]) -> None:
        for frame, labels in self._frames.in_no_file(points).items():
            named = ", ".join(labels if len(labels) <= _MOST_NAMED else [*labels[:_MOST_NAMED], "..."])
            hint = "put that line into the program, or :keep the frame in the cell file; else a run goes elsewhere"
            if not self._frames.is_in_force(frame):
                hint = "put that line into the program, or :reframe the points; else a run goes elsewhere"
            self._warn(f"the frame of {named} is in no file: {frame}", hint)

    def _check_return(self, point: Point, arm: Arm) -> None:
        """Would a joint move from home come back to these joints?"""
        if point.kind == "JOINTPOS":
            return
        count = arm.robot.arm_axes
        try:
            target = complete(self._scope.find(point.label)[1].peek())
            move = make_move(arm, self._manual.slowly(arm, True), Trajectory.JOINT, "TO", [target])
            distance = math.dist(joint_target(arm.robot, arm.robot.home, move)[:count], arm.joints[:count])
        except RunError:
            distance = math.inf
        if distance > _SAME_JOINTS:
            hint = "if the joints matter, teach a JOINTPOS: :teach NAME jointpos"
            self._warn(f"a {point.kind} does not fix the joints here, so a move to {point.label} may take others", hint)

    def _warn(self, message: str, hint: str = "") -> None:
        self._machine.signals.diagnostics.emit(Diagnostic("warning", message, hint=hint))
