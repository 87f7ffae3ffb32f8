"""Commands that start and stop a program."""

from pathlib import Path

from pdlang.errors import PdlError
from pdlang.teach.replies import some
from pdlang.teach.service import PendantCommand, TeachingService, Waits

_SCRIPT_CYCLES = 10  # a script cannot press Ctrl-C


class Run(PendantCommand, frozen=True):
    """Start the program, or let it go on, until it has done so many rounds of CYCLE or this much time has passed."""

    cycles: int | None = None
    seconds: float | None = None

    def carry_out(self, service: TeachingService) -> Waits:
        debugger = service.bench.debugger
        if debugger.has_failed:
            service.remark("Starting again from the top.")
            yield debugger.end()
        elif debugger.stack() and (edited := some(map(str, service.bench.edited_files()))):
            hint = ":stop and then :run start it afresh, with the new text; :start goes on with the old"
            raise PdlError(f"the program does not go on, because {edited} has changed since it started", hint=hint)
        needs_a_limit = service.is_script and self.seconds is None
        yield debugger.run(self.cycles or (_SCRIPT_CYCLES if needs_a_limit else None), self.seconds)


class Hold(PendantCommand, frozen=True):
    is_urgent = True

    def carry_out(self, service: TeachingService) -> None:
        service.hold()


class Start(PendantCommand, frozen=True):
    """Go on after a hold or a breakpoint, or allow motion again after a fault of the drives."""

    def carry_out(self, service: TeachingService) -> Waits:
        if service.bench.clear_fault():
            service.remark("The arm may move again.")
        else:
            yield service.bench.debugger.run(_SCRIPT_CYCLES if service.is_script else None)


class Stop(PendantCommand, frozen=True):
    """Brake, and end the program."""

    cancels_earlier = True

    def carry_out(self, service: TeachingService) -> Waits:
        yield service.bench.debugger.end()


class LoadProgram(PendantCommand, frozen=True):
    program: Path

    def carry_out(self, service: TeachingService) -> None:
        service.bench.load(self.program)
        service.remark(f"Loaded {service.bench.console.program.name}.")
        service.greet()
