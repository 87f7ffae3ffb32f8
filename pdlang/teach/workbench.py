"""A controller, fitted out for an operator."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from pdlang.cell.cell_file import cell_beside
from pdlang.errors import Diagnostic, PdlError, Place, Source, UsageError, did_you_mean
from pdlang.host.controller import Controller
from pdlang.language.symbols import RoutineSymbol, Unit
from pdlang.language.syntax.lines import RESERVED
from pdlang.language.types import POSITION
from pdlang.outputs import write_atomically
from pdlang.runtime.conversion import to_python
from pdlang.runtime.vm.program import Program
from pdlang.teach.cell_frames import CellFrames
from pdlang.teach.console import Console
from pdlang.teach.debugger import Debugger
from pdlang.teach.edited_programs import edited_programs, load_afresh
from pdlang.teach.jobs import Jobs
from pdlang.teach.jogger import Jogger
from pdlang.teach.manual import Manual
from pdlang.teach.placer import Placer
from pdlang.teach.taught import TaughtPoints
from pdlang.teach.transcript import Transcript
from pdlang.text import find_file, read_bytes, read_source

_STALL_S = 600.0  # if only plant programs have run for this long, the others wait in vain
_LONGEST_STEP_S = 1.0


class ArmStatus(NamedTuple):
    """Of the arm that the operator has chosen. Degrees and millimetres."""

    number: int
    robot: str
    joints: tuple[float, ...]
    position: list[Any] | None  # as ARM_POS; None while a frame has no value
    override: int  # in percent, from $GEN_OVR and $ARM_OVR
    speed_cap: int  # the operator's, in percent
    hands: tuple[str, ...]
    is_locked: bool
    is_off_path: bool
    singularities: tuple[str, ...]  # those that are near, the nearest first
    manipulability: float


class Workbench:
    """The controller needs `debug=True`. The program is loaded, but starts only when the debugger says so.

    Time passes by `step` and `wait_until`. No error stops it: those of programs go to Controller.diagnostics.
    """

    def __init__(self, controller: Controller, program: str | Path | None = None) -> None:
        if not controller.options.debug:
            raise UsageError("a Workbench needs a controller with debug=True")
        self.controller, self._machine = controller, controller.machine
        points_only = None
        if program and Path(program).suffix.lower() in (".lsv", ".var"):
            read_bytes(given := Path(program))
            program = find_file(given.parent, f"{given.stem}.pdl")
            points_only = None if program else given.with_suffix(".pdl")
        if program:  # first, because its cell may bring other arms
            controller.load(program)
            assert controller.first
            self._machine.interpreter.deactivate(controller.first)
        self.jobs = Jobs(self._machine)
        self._manual = manual = Manual(self.jobs)
        self.console = Console(self.jobs, manual, controller.installation.workspace)
        self.jogger = Jogger(self.jobs, manual, controller.installation)
        self.placer = Placer(self.jobs, manual, controller.installation)
        self.debugger = Debugger(self.jobs, manual)
        controller.installation.operator = self.debugger
        self.points = TaughtPoints(self.console, self.jobs, manual, controller.installation.workspace)
        self.frames = CellFrames(controller.cell)
        self.debugger.going_on.subscribe(lambda _: self._warn_of_old_text())
        self.transcript = Transcript(self.console, self.jobs)
        self.points.taught.subscribe(self.transcript.add_point)
        self.console.find_locals, self.debugger.prepare = self.debugger.locals, self._fresh_program
        self.program: Path | None = None
        self._has_fault = False
        self._known_cell = _cell_text(Path(program)) if program else None
        if program and controller.first:
            self._adopt(controller.first.program.unit, Path(program))
        else:
            controller.installation.workspace.folders.append(Path())
        if points_only:
            self.points.open(points_only)

    def __repr__(self) -> str:
        return f"<Workbench {self.program or 'without a program'}, {self.debugger.state}>"

    @staticmethod
    def cell_of(program: Path) -> Path | None:
        return cell_beside(program)

    @property
    def is_at_rest(self) -> bool:
        return self._manual.is_at_rest

    @property
    def has_held_moves(self) -> bool:
        return self._manual.has_held_moves

    def status(self) -> ArmStatus:
        arm = self.jobs.arm
        try:
            position = to_python(arm.position_at(arm.joints), POSITION)
        except PdlError:
            position = None
        override = round(self._machine.interpreter.variables["GEN_OVR"] * arm.variables["ARM_OVR"] / 100)
        joints, cap = arm.robot.to_display(arm.joints), round(arm.speed_cap * 100)
        states = tuple(arm.hands), arm.awaits_resume, self._manual.is_off_path
        dexterity = arm.robot.near_singularities(arm.joints), arm.robot.manipulability(arm.joints)
        return ArmStatus(arm.number, arm.robot.name, joints, position, override, cap, *states, *dexterity)

    def choose_arm(self, number: int) -> None:
        """For jogging, teaching and typed statements."""
        self.jobs.task.arm_number = self._machine.arm(number).number
        self.jobs.task.variables.values["PROG_ARM"] = number

    def clear_fault(self) -> bool:
        """Let a real arm move again after a fault, which has ended the programs. Returns whether there was one."""
        if had_fault := self._has_fault:
            self.controller.start()  # raises if the cause is still there
            self._has_fault = False
        return had_fault

    def assign(self, name: str, value: Any) -> None:
        """A port, even an input, or a variable in the console's scope."""
        self.points.assign(name, value)

    def locate(self, where: str) -> tuple[Unit, int]:
        """`12`, `tools.pdl:12` or the name of a routine, as a program and a line."""
        name, _, line = where.rpartition(":")
        if line.isdecimal():
            unit = self.console.program if not name else self._machine.interpreter.linker.program(Path(name).stem).unit
            return unit, int(line[:10])
        units = [
            self.console.program,
            *(program.unit for program in self._machine.interpreter.linker.programs.values()),
        ]
        routines: list[tuple[Unit, RoutineSymbol]] = [(unit, routine) for unit in units for routine in unit.routines]
        for unit, routine in routines:
            if routine.name.upper() == where.upper():
                return unit, routine.place.line
        hint = did_you_mean(where, (routine.name for _, routine in routines))
        raise PdlError(f"there is no routine {where}", hint=hint or "give a line, FILE:LINE or the name of a routine")

    def load(self, program: Path) -> None:
        """Another program, or the same again, in the cell as it is."""
        if self.debugger.stack():
            raise PdlError(f"{self.console.program.name} is still active", hint="end it first, with :stop")
        is_same = (self.points.program or program).resolve() == program.resolve()
        if self.points.unsaved and not is_same:
            raise PdlError("there are unsaved points", hint=":save them first")
        unit = load_afresh(self.controller.installation, program)
        self.controller.installation.files.default_to_folder_of(program)
        if not is_same:
            self.points.discard()
            self.frames.steps.clear()  # :undo does not reach back into another program
        self._adopt(unit, program, is_same)
        self._check_cell(program)

    def edited_files(self) -> list[Path]:
        """The programs and libraries that have changed since they were loaded, and that a fresh start would load."""
        tasks = self._machine.interpreter.tasks
        lasting = {task.program.unit for task in tasks if not (task.is_holdable or task is self.debugger.task)}
        return [path for unit, path in edited_programs(self.controller.installation).items() if unit not in lasting]

    def save_frames(self, program: Path | None) -> tuple[Path, Path | None]:
        """Into the cell file in force, or else a new one beside the program. Returns that file and its backup."""
        from pdlang.cell.cell_editing import write_frames  # the pendant starts sooner without tomlkit

        path, frames = self.frames.file_for(program), {key: each.value for key, each in self.frames.unsaved.items()}
        was_known = program is not None and _cell_text(program) == self._known_cell
        backup = write_frames(path, frames)
        self.frames.unsaved.clear()
        if program and was_known:
            self._known_cell = _cell_text(program)
        for (arm, name), value in frames.items():
            self.points.note_saved_frame(arm, name, value)
        return path, backup

    def expect(self, program: Path) -> None:
        """Teach points for a program that cannot be loaded yet. The debugger loads it when it starts."""
        self.points.open(program)
        self.program, self._known_cell = program, _cell_text(program)

    def record(self, program: Path) -> list[Path]:
        """Write the transcript as a new program, with its points, and load it if none is. Returns the files."""
        if not re.fullmatch(r"[A-Za-z_]\w*", program.stem, re.ASCII) or program.stem.upper() in RESERVED:
            raise PdlError(f"{program.stem} cannot be the name of a program", hint="use letters, digits and _")
        if find_file(program.parent, program.name):
            raise PdlError(f"{program} exists, and is not overwritten", hint="choose another name")
        if not self.transcript.statements:
            raise PdlError("there is nothing to record yet", hint="type some statements, or jog and :teach")
        text, written = self.transcript.program(program.stem), [program]
        if self.points.program and self.points.program.resolve() == program.resolve():
            written += [path for path, _ in self.points.save()]
        elif self.points.has_points:
            written.append(self.points.save_as(program, points_only=True))
        write_atomically(program, text.encode())
        if self.program is None or self.program.resolve() == program.resolve():
            self.load(program)
        return written

    def step(self, seconds: float) -> None:
        try:
            self.controller.step(seconds)
        except PdlError as error:  # a fault of the drives or of a device, which has ended the programs
            self._has_fault = True
            self.jobs.cancel()
            for diagnostic in error.diagnostics:
                self.controller.diagnostics.emit(diagnostic)
        self._poll()

    def wait_until(self, is_done: Callable[[], bool], longest_s: float = math.inf) -> bool:
        """Let time pass, in virtual time as fast as it can. False if it is in vain, or takes too long."""
        controller = self.controller
        active_s, end_s = controller.time_s, controller.time_s + longest_s
        self.step(0)
        while not is_done():
            now_s, due = controller.time_s, self._machine.work()
            due_s, without_plants_s = due.next_s, due.without_plants_s
            is_live = controller.is_live
            active_s = without_plants_s if without_plants_s < math.inf else active_s
            if now_s >= end_s or (not is_live and (due_s == math.inf or now_s > active_s + _STALL_S)):
                return False
            self.step(max(min(due_s - now_s, _LONGEST_STEP_S / (100 if is_live else 1)), 0.0))
        return True

    def _poll(self) -> None:
        self.jobs.poll()
        if self.jobs.current is None:
            self._manual.settle()
        self.debugger.poll()
        self.points.keep_safe()

    def _adopt(self, unit: Unit, program: Path, is_same: bool = False) -> None:
        self.program = program
        self.console.enter_scope(unit, keep_declared=is_same)
        self.choose_arm(unit.attributes.arm)
        self.points.open(program)

    def _fresh_program(self) -> Program | None:
        """With the changes that an editor has made meanwhile."""
        if self.program is None:
            return None
        is_edited = read_source(self.program).text != self.console.program.source.text
        if edited := self.edited_files() or ([self.program] if is_edited else []):
            self.load(self.program)
            for path in edited:
                self.controller.diagnostics.emit(Diagnostic("note", f"{path} has changed, and is loaded again"))
        self._check_cell(self.program)
        return self.controller.installation.loader.load(self.console.program)

    def _warn_of_old_text(self) -> None:
        renewable = self.edited_files()
        for path in edited_programs(self.controller.installation).values():
            message = f"{path} has changed, but goes on with its old text"
            hint = "type :stop and :run" if path in renewable else "start the pendant again"
            self.controller.diagnostics.emit(Diagnostic("warning", message, hint=f"{hint} to load the new one"))

    def _check_cell(self, program: Path) -> None:
        """The cell is read once, at the start. Points taught without its tool would be wrong."""
        known, self._known_cell = self._known_cell, _cell_text(program)
        if self._known_cell not in (None, known):
            place, hint = Place(Source(str(cell_beside(program)))), f"to use it, start with `pdlang teach {program}`"
            self.controller.diagnostics.emit(Diagnostic("warning", "this cell is not in force", place, hint))


def _cell_text(program: Path) -> bytes | None:
    cell = cell_beside(program)
    return read_bytes(cell) if cell else None
