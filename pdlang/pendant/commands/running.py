"""Starting and stopping a program."""

import re
from typing import TYPE_CHECKING

from pdlang.pendant.commands import Waits, command, misuse
from pdlang.pendant.commands.points import program_named

if TYPE_CHECKING:
    from pdlang.pendant.session import Session

_LIMIT = re.compile(r"(?P<cycles>0*[1-9][0-9]{0,8})|(?P<seconds>[0-9]{1,9}(\.[0-9]+)?)\s*s|")
_SCRIPT_CYCLES = 10


@command(":run [CYCLES|SECONDS s]")
def run(session: "Session", text: str) -> Waits:
    """Start the program, or let it go on.

    :run 3 stops after three rounds of CYCLE, and :run 1.5 s holds after that time.
    If a statement has failed, the program starts again from the top. A program that you have
    edited is loaded again when it starts.
    """
    limit, debugger = _LIMIT.fullmatch(text), session.bench.debugger
    if limit is None:
        raise misuse("run")
    if debugger.has_failed:
        session.output.remark("Starting again from the top.")
        yield debugger.end()
    seconds = float(limit["seconds"]) if limit["seconds"] else None
    cycles = int(limit["cycles"] or _SCRIPT_CYCLES * (session.is_script and seconds is None))
    session.run_seconds = seconds or 0.0
    yield debugger.run(cycles or None, seconds)


@command(":hold", urgent=True)
def hold(session: "Session", _: str) -> None:
    """Brake on the path and hold the program, as Ctrl-C does."""
    session.hold()


@command(":start")
def start(session: "Session", _: str) -> Waits:
    """Go on after a hold or a breakpoint. Also :continue.

    An arm that you have jogged first goes back to where it left the path, by a joint move at jog speed.
    After a fault of the drives, this allows motion again.
    """
    if session.bench.clear_fault():
        session.output.remark("The arm may move again.")
    else:
        yield session.bench.debugger.run(_SCRIPT_CYCLES if session.is_script else None)


@command(":stop")
def stop(session: "Session", _: str) -> Waits:
    """Brake and end the program, so that :run starts it from the top."""
    yield session.bench.debugger.end()


@command(":load FILE")
def load(session: "Session", text: str) -> None:
    """Load another program, with its points."""
    if not text:
        raise misuse("load")
    session.bench.load(program_named(text))
    session.output.remark(f"Loaded {session.bench.console.program.name}.")
    session.greet()
