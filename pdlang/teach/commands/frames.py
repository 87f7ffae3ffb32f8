"""Commands that calibrate a tool or a user frame, keep it, and carry points over to it."""

from collections.abc import Sequence

from pdlang.errors import Diagnostic, PdlError
from pdlang.runtime.moves.taught_frames import FRAMES
from pdlang.teach.calibration import Calibrated, Calibration, FrameCalibration, ToolCalibration
from pdlang.teach.cell_frames import CalibrationStep
from pdlang.teach.commands.points import save_frames, waiting_to_teach
from pdlang.teach.literals import numbers
from pdlang.teach.replies import some
from pdlang.teach.service import PendantCommand, TeachingService, Waits

_DECIMALS = 4  # of a mm or a degree


class Calibrate(PendantCommand, frozen=True):
    """Begin. Each Touch then says what to do next."""

    frame: str  # TOOL or UFRAME
    into: str = ""  # a POSITION that gets the result; by default it is for the cell file

    def carry_out(self, service: TeachingService) -> None:
        bench = service.bench
        if self.frame not in ("TOOL", "UFRAME"):
            raise PdlError(f"${self.frame} cannot be calibrated", hint="choose the tool or the user frame")
        kind = ToolCalibration if self.frame == "TOOL" else FrameCalibration
        calibration = kind(bench.jobs.arm, self.into and bench.points.position_named(self.into))
        bench.frames.calibration = calibration
        bench.frames.steps = [CalibrationStep(calibration, bench.points.undo_depth)]
        service.remark(f"Calibrating ${self.frame}; :calibrate cancel gives it up.")
        service.remark(calibration.guidance)


class Touch(PendantCommand, frozen=True):
    """Note where the arm stands. The last touch puts the frame in force."""

    number: int = 0  # of an earlier touch that it replaces

    def carry_out(self, service: TeachingService) -> Waits:
        bench = service.bench
        if (calibration := bench.frames.calibration) is None:
            raise PdlError("nothing is being calibrated", hint="begin with :calibrate tool or :calibrate frame")
        _check_arm(service, calibration)
        yield from waiting_to_teach(service, "the touch does not count")
        bench.points.check_teachable()
        step = CalibrationStep(calibration, bench.points.undo_depth, calibration.touches)
        calibration.touch(self.number)
        bench.frames.steps.append(step)
        if result := calibration.result():
            bench.frames.calibration = None
            yield from _adopting(service, calibration, result)
        else:
            service.remark(calibration.guidance)


class CancelCalibration(PendantCommand, frozen=True):
    """Give up the one in progress; or else put back the frames of this arm that are calibrated but not saved."""

    def carry_out(self, service: TeachingService) -> Waits:
        frames, arm = service.bench.frames, service.bench.jobs.arm.number
        if frames.calibration:
            frames.calibration, frames.steps = None, []
            service.remark("The calibration is given up.")
            return
        if not (names := [name for number, name in frames.unsaved if number == arm]):
            raise PdlError("there is no calibration to give up")
        frames.steps = []
        for name in names:
            statement = _statement(name, frames.unsaved[arm, name].earlier)
            yield service.bench.console.enter(statement)
            del frames.unsaved[arm, name]
            service.remark(f"As before: {statement}")


class KeepFrame(PendantCommand, frozen=True):
    """Write a frame that is in force to the cell file."""

    frame: str  # TOOL, UFRAME or BASE

    def carry_out(self, service: TeachingService) -> None:
        if self.frame not in FRAMES:
            raise PdlError(f"${self.frame} is not a frame", hint="choose the tool, the user frame or the base")
        bench, value = service.bench, _in_force(service, self.frame)
        bench.frames.change(bench.jobs.arm.number, self.frame, value, value)
        save_frames(service)


class UseFrames(PendantCommand, frozen=True):
    """Put in force the frames in which a point was taught."""

    label: str

    def carry_out(self, service: TeachingService) -> Waits:
        settings = service.bench.points.taught_frames(self.label)
        statements = [f"{name} := {value}" for name, value in settings.items()]
        yield service.bench.console.enter("\n".join(statements))
        service.remark("; ".join(statements))


class Reframe(PendantCommand, frozen=True):
    """Make points that were taught in other frames belong to those in force."""

    label: str  # empty for all such points
    stays: bool  # the arm's place stays and the numbers change; or else the other way round

    def carry_out(self, service: TeachingService) -> None:
        labels = some(point.label for point in service.bench.points.reframe(self.label, self.stays))
        done = "New numbers, for the same place of the arm" if self.stays else "The same numbers, in the new frames"
        service.remark(f"{done}: {labels}.")


def undoing_step(service: TeachingService) -> Waits:
    """Take back the latest step of a calibration. After its last touch, that opens it again."""
    bench, frames = service.bench, service.bench.frames
    step = frames.steps[-1]
    calibration, name = step.calibration, step.calibration.frame
    if step.earlier_touches is None:
        yield from CancelCalibration().carry_out(service)
        return
    if step.replaced_frame is not None:
        _check_arm(service, calibration)
        result = _in_force(service, name)
        yield bench.console.enter(_statement(name, step.replaced_frame))
        if step.has_set_point:
            bench.points.undo()
        if not calibration.into:
            frames.change_back(calibration.arm.number, name, step.replaced_frame, result)
        service.remark(f"As before: {_statement(name, step.replaced_frame)}")
    frames.steps.pop()
    frames.calibration, calibration.touches = calibration, step.earlier_touches
    service.remark(calibration.guidance)


def _check_arm(service: TeachingService, calibration: Calibration) -> None:
    if (arm := calibration.arm.number) != service.bench.jobs.arm.number:
        raise PdlError(f"the calibration is that of arm {arm}", hint=f"go back to it, with :arm {arm}")


def _adopting(service: TeachingService, calibration: Calibration, result: Calibrated) -> Waits:
    bench, name = service.bench, calibration.frame
    earlier, value = _in_force(service, name), _rounded(result.pose.to_mm_deg())
    fitting = {each.label for each in bench.points.listing() if not each.frames_differ}
    if calibration.into:
        bench.points.assign(calibration.into, list(value))
    else:
        bench.frames.change(calibration.arm.number, name, value, earlier)
    step, depth = bench.frames.steps[-1], bench.points.undo_depth
    bench.frames.steps[-1] = step._replace(
        undo_depth=depth, replaced_frame=earlier, has_set_point=depth > step.undo_depth
    )
    yield bench.console.enter(_statement(name, value))
    service.remark(_statement(name, value))
    service.remark(result.verdict)
    if calibration.into:
        service.remark(f"It is in force. :save keeps it as a point, for the line ${name} := {calibration.into}")
    else:
        service.remark("It is in force. :save keeps it in the cell file; :calibrate cancel takes it back.")
    if labels := some(each.label for each in bench.points.listing() if each.frames_differ and each.label in fitting):
        message = f"with this ${name}, the arm goes to other places for {labels}"
        hint = ":reframe follow if that is meant; :reframe stay keeps their places. Name a point for that one alone"
        service.replies.emit(Diagnostic("warning", message, hint=hint))


def _in_force(service: TeachingService, name: str) -> tuple[float, ...]:
    value = service.bench.console.value(f"${name}")
    if value is None or None in value:
        raise PdlError(f"${name} has no value")
    return _rounded(value[:6])


def _rounded(values: Sequence[float]) -> tuple[float, ...]:
    return tuple(round(float(value), _DECIMALS) + 0.0 for value in values)


def _statement(name: str, value: Sequence[float]) -> str:
    return f"${name} := POS({numbers(value, _DECIMALS)})"
