"""Drive a teaching service through a list of commands, in virtual time."""

import math
from collections.abc import Iterable

from pdlang.errors import Diagnostic, PdlError, Place
from pdlang.teach.commands.running import Run
from pdlang.teach.replies import some
from pdlang.teach.service import Request, TeachingService

_LONGEST_RUN_S = 600.0  # for a program that loops without CYCLE


def play(service: TeachingService, requests: Iterable[Request]) -> None:
    """Each command waits until the program has stopped, or is blocked on something from outside."""
    bench, waits_at = service.bench, None
    service.greet()
    for request in requests:
        service.submit([request])
        _finish_command(service)
        if service.is_over:
            break
        is_timed = isinstance(request.command, Run) and bool(request.command.seconds)
        earlier, waits_at = waits_at, _let_program_run(service, math.inf if is_timed else _LONGEST_RUN_S)
        if waits_at and waits_at != earlier:
            service.replies.emit(Diagnostic("note", "the program waits here, so the script goes on", waits_at))
    bench.wait_until(lambda: bench.is_at_rest or bench.debugger.is_running)
    if unsaved := some(point.label for point in bench.points.unsaved.values()):
        hint = "end the script with :save; or start the pendant again, and :recover"
        service.replies.emit(Diagnostic("warning", f"these points are not saved: {unsaved}", hint=hint))
    if unsaved := some(bench.frames.unsaved_names):
        hint = "end the script with :save"
        service.replies.emit(Diagnostic("warning", f"these frames are not saved: {unsaved}", hint=hint))


def _finish_command(service: TeachingService) -> None:
    service.work()
    while service.is_busy and service.bench.wait_until(service.is_due):
        service.work()
    if service.is_busy:
        service.report(PdlError("this waits for something that cannot happen before the next line"))
        service.hold()


def _let_program_run(service: TeachingService, longest_s: float) -> Place | None:
    """Returns where the program waits, if it does."""
    bench, debugger = service.bench, service.bench.debugger
    if bench.wait_until(lambda: debugger.has_stopped, longest_s):
        return None
    if debugger.is_blocked:
        return debugger.stack()[0].place
    service.remark(f"Holding the program after {longest_s:g} s. For a longer run, write :run 3600 s.")
    debugger.hold()
    bench.wait_until(lambda: debugger.has_stopped or debugger.is_running)
    return None
