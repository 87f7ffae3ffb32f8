"""The colon commands that start and stop the program."""

import re

from pdlang.pendant.forms import form, misuse
from pdlang.teach.commands import points, running
from pdlang.teach.service import PendantCommand

_RUN_LIMIT = re.compile(r"(?P<cycles>0*[1-9][0-9]{0,8})|(?P<seconds>[0-9]{1,9}(\.[0-9]+)?)\s*s|")


@form("Running", ":run [CYCLES|SECONDS s]")
def _run(text: str) -> PendantCommand:
    """Start the program, or let it go on.

    :run 3 stops after three rounds of CYCLE, and :run 1.5 s holds after that time.
    If a statement has failed, the program starts again from the top. A program that you have
    edited is loaded again when it starts; if it is still active, :stop it first.
    """
    limit = _RUN_LIMIT.fullmatch(text)
    if limit is None:
        raise misuse("run")
    cycles, seconds = limit["cycles"], limit["seconds"]
    return running.Run(int(cycles) if cycles else None, float(seconds) if seconds else None)


@form("Running", ":hold")
def _hold(_: str) -> PendantCommand:
    """Brake on the path and hold the program, as Ctrl-C does."""
    return running.Hold()


@form("Running", ":start")
def _start(_: str) -> PendantCommand:
    """Go on after a hold or a breakpoint. Also :continue.

    An arm that you have jogged first goes back to where it left the path, by a joint move at jog speed.
    After a fault of the drives, this allows motion again.
    """
    return running.Start()


@form("Running", ":stop")
def _stop(_: str) -> PendantCommand:
    """Brake and end the program, so that :run starts it from the top."""
    return running.Stop()


@form("Running", ":load FILE")
def _load(text: str) -> PendantCommand:
    """Load another program, with its points."""
    if not text:
        raise misuse("load")
    return running.LoadProgram(points.program_named(text))
