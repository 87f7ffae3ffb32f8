"""Which frames are in force for a point, and which of them no file would set again tomorrow."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from msgspec.structs import replace

from pdlang.cell.point import Point, rounded
from pdlang.errors import PdlError, Place
from pdlang.geometry.frames import Frames
from pdlang.geometry.pose import Pose
from pdlang.language.symbols import VariableUse
from pdlang.language.syntax import nodes as s
from pdlang.language.syntax.tokens import code_tokens
from pdlang.runtime.machine import Machine
from pdlang.runtime.moves.settings import CARRIER, frames_of
from pdlang.runtime.moves.taught_frames import (
    REMOTE_TOOL,
    frame_statement,
    frame_statements,
    other_cooperation,
    other_frames,
    poses_in,
)
from pdlang.teach.console import Console, Entry
from pdlang.teach.outline import frame_assignments


class FrameWatch:
    """Frames are compared as PDL2 statements, such as `$TOOL := POS(0, 0, 150, 0, 0, 0)`."""

    def __init__(self, console: Console, machine: Machine) -> None:
        self._console, self._machine = console, machine
        self._of_the_cell = {arm.number: frame_statements(arm.variables.values).split("; ") for arm in machine.arms}
        self._typed: set[str] = set()
        self._before: set[str] = set()
        console.starting.subscribe(self._before_entry)
        console.ended.subscribe(self._after_entry)

    def now(self, point: Point) -> str:
        return "" if point.kind == "JOINTPOS" else frame_statements(self._machine.arm(point.arm).values_now)

    def not_in_force(self, point: Point) -> str:
        """Those of the frames in which the point was taught."""
        if not point.frames:
            return ""
        try:
            frames, uframe = frames_of(self._machine.arm(point.arm).values_now)
        except PdlError:  # a frame has no value
            return point.frames
        return other_frames(point.frames, frames, uframe)

    def is_in_force(self, frame: str) -> bool:
        return frame in self._in_force()

    def check_carrier(self, point: Point) -> None:
        """Numbers on a part and numbers in the world have nothing to do with each other."""
        if call := other_cooperation(point.frames, self._machine.arm(point.arm).values_now[CARRIER]):
            raise PdlError(f"{point.label} was taught after {call}", hint="type that first, or teach the point again")

    @contextmanager
    def typing(self) -> Iterator[None]:
        """Around a write by the operator."""
        before = self._in_force()
        yield
        self._typed |= self._in_force() - before

    def note_saved(self, arm: int, name: str, value: Sequence[float]) -> None:
        """The cell file has this frame from now on."""
        kept = (frame for frame in self._of_the_cell[arm] if not frame.startswith(f"${name} "))
        self._of_the_cell[arm] = [*kept, frame_statement(name, value)]

    def in_the_frames_in_force(self, point: Point) -> Point:
        """The point with the numbers that put the flange where it was when the point was taught."""
        self.check_carrier(point)
        arm = self._machine.arm(point.arm)
        frames, uframe = frames_of(arm.values_now)
        poses = {"BASE": frames.base_in_world, "TOOL": frames.tool, "UFRAME": uframe} | poses_in(point.frames)
        earlier = Frames(poses["BASE"], poses["TOOL"], REMOTE_TOOL in point.frames, frames.carrier)
        position, auxiliary = point.value if point.kind == "XTNDPOS" else (point.value, [])
        joints = list(arm.joints)
        for index, value in enumerate(auxiliary, arm.robot.arm_axes):
            joints[index] = value * arm.robot.axes[index].unit
        flange = earlier.at(joints).flange_at(poses["UFRAME"] @ Pose.from_mm_deg(*position[:6]))
        position = [*map(float, (uframe.inverse() @ frames.at(joints).pose_at(flange)).to_mm_deg()), position[6]]
        value = [position, point.value[1]] if point.kind == "XTNDPOS" else position
        return replace(point, value=rounded(value), frames=self.now(point))

    def set_by_the_program(self) -> dict[str, Place]:
        """Where it first sets each frame."""
        unit = self._console.program
        places: dict[str, Place] = {}
        for name, node in frame_assignments(unit):
            places.setdefault(name, Place(unit.source, *node.at))
        return places

    def in_no_file(self, points: Iterable[Point]) -> dict[str, list[str]]:
        """The frames that neither the cell nor a program gives, each with the points that were taught in it."""
        units = [
            program.unit for name, program in self._machine.interpreter.linker.programs.items() if name.isidentifier()
        ]
        assignments = [pair for unit in units for pair in frame_assignments(unit)]
        known = {self._statement(*pair) for pair in assignments}.union(*self._of_the_cell.values())
        texts = [unit.source.text.upper() for unit in units]
        if any("$TOOL_RMT" in text for text in texts):
            known.add(REMOTE_TOOL)
        computed = tuple(f"${name} " for name, node in assignments if not isinstance(node.value, s.Literal))
        computed += tuple(call for call in ("AUX_COOP", "ARM_COOP") if any(call in text for text in texts))
        found: dict[str, list[str]] = {}
        for point in points:
            for frame in filter(None, point.frames.split("; ")):
                if frame not in known and (frame in self._typed or not frame.startswith(computed)):
                    found.setdefault(frame, []).append(point.label)
        return found

    def _statement(self, name: str, node: s.Assignment) -> str:
        """What the program's statement would set, where that is plain to see."""
        with suppress(PdlError, TypeError):  # the variable has no value
            if isinstance(node.value, s.Literal):
                return frame_statement(name, node.value.value)
            if isinstance(node.value, VariableUse):
                return frame_statement(name, self._console.value(node.value.variable.name))
        return ""

    def _in_force(self) -> set[str]:
        return {frame for arm in self._machine.arms for frame in frame_statements(arm.variables.values).split("; ")}

    def _before_entry(self, _: Entry) -> None:
        self._before = self._in_force()

    def _after_entry(self, entry: Entry) -> None:
        """A line that the program has too sets a frame that is in a file."""
        if any(frame_assignments(entry.unit)):
            lines = {_squeezed(line) for line in self._console.program.source.lines if "$" in line}
            if _squeezed(entry.unit.source.text) not in lines:
                self._typed |= self._in_force() - self._before


def _squeezed(line: str) -> str:
    return "".join(token.text for token in code_tokens(line)).upper().replace(" ", "")
