"""Commands that move the arm, or choose how it moves."""

from pdlang.errors import PdlError
from pdlang.teach.service import PendantCommand, TeachingService, Waits


class Jog(PendantCommand, frozen=True):
    """Move by an amount in degrees or mm."""

    axis: str
    amount: float
    frame: str | None = None  # by default the one of ChooseFrame

    @property
    def is_move(self) -> bool:
        return True

    def carry_out(self, service: TeachingService) -> Waits:
        yield service.bench.jogger.jog(self.axis, self.amount, self.frame or service.jog_frame)


class GoTo(PendantCommand, frozen=True):
    """Move to a point at jog speed."""

    label: str
    is_linear: bool = False
    in_taught_frames: bool = False  # for this move alone; by default those in force, as a program would

    @property
    def is_move(self) -> bool:
        return True

    def carry_out(self, service: TeachingService) -> Waits:
        points = service.bench.points
        target = points.target(self.label)
        service.bench.console.reference(target)  # raises if the label is more than a name, such as a routine's call
        statement = f"MOVE {'LINEAR' if self.is_linear else 'JOINT'} TO {target}"
        if self.in_taught_frames and points.kind_of(target) != "JOINTPOS":
            statement += " WITH " + ", ".join(map(" = ".join, points.taught_frames(target).items()))
        elif points.has_other_frames(target):
            service.remark(f"This uses the frames in force. :goto {self.label} taught uses those it was taught in.")
        yield service.bench.console.enter(statement, at_jog_speed=True)
        service.note_visit(target)


class ChooseFrame(PendantCommand, frozen=True):
    """For Cartesian jogs."""

    frame: str

    def carry_out(self, service: TeachingService) -> None:
        if self.frame not in service.bench.jogger.frames:
            raise PdlError(f"the frame is {service.jog_frame}; name another", hint="write :frame base|tool|user")
        service.jog_frame = self.frame


class ChooseArm(PendantCommand, frozen=True):
    number: int

    def carry_out(self, service: TeachingService) -> None:
        service.bench.choose_arm(self.number)


class ShowWhere(PendantCommand, frozen=True):
    def carry_out(self, service: TeachingService) -> None:
        console, status = service.bench.console, service.bench.status()
        rows = [(name, console.show(name)) for name in ("ARM_JNTP", "ARM_POS", "$TOOL", "$UFRAME", "$BASE")]
        near = f"; near a singularity: {', '.join(status.singularities)}" if status.singularities else ""
        service.table([*rows, ("manipulability", f"{status.manipulability:.3g}{near}")])


class SetOverride(PendantCommand, frozen=True):
    percent: float

    is_urgent = True

    def carry_out(self, service: TeachingService) -> None:
        if not 1 <= self.percent <= 100:
            raise PdlError(f"the override must be from 1 to 100, not {self.percent:g}", hint=":hold stops the arm")
        service.bench.assign("$GEN_OVR", round(self.percent))


class SetSpeedCap(PendantCommand, frozen=True):
    percent: float

    is_urgent = True

    def carry_out(self, service: TeachingService) -> None:
        service.bench.controller.speed_cap = self.percent
