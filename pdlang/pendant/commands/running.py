"""Running and debugging."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from pdlang import Job, PdlError, Place
from pdlang.pendant.commands import Waits, command, misuse
from pdlang.pendant.commands.points import program_named

if TYPE_CHECKING:
    from pdlang.pendant.session import Session

_LIMIT = re.compile(r"(?P<cycles>0*[1-9][0-9]{0,8})|(?P<seconds>[0-9]{1,9}(\.[0-9]+)?)\s*s|")
_SCRIPT_CYCLES = 10
_CONTEXT_LINES = 5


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


@command(":step")
def step(session: "Session", _: str) -> Waits:
    """Run one statement, and go into a routine that it calls.

    The first :step stops before the program's first statement. Each MOVEFLY ends on its point.
    """
    return _stepping(session, session.bench.debugger.step())


@command(":next")
def next_(session: "Session", _: str) -> Waits:
    """Step over: run one statement, with all that it calls."""
    return _stepping(session, session.bench.debugger.step(0))


@command(":out")
def out(session: "Session", _: str) -> Waits:
    """Run until this routine returns."""
    return _stepping(session, session.bench.debugger.step(-1))


@command(":skip")
def skip(session: "Session", _: str) -> Waits:
    """Leave out the statement that failed, and stop at the next."""
    return _stepping(session, session.bench.debugger.skip())


@command(":break [LINE]", urgent=True)
def break_(session: "Session", text: str) -> None:
    """Stop before a line; alone, list the breakpoints.

    LINE may also be FILE:LINE or the name of a routine.
    """
    debugger = session.bench.debugger
    if text:
        session.output.remark(f"Breakpoint at {_quoted(debugger.add_breakpoint(*session.bench.locate(text)))}")
    elif not debugger.breakpoints:
        session.output.remark("There are no breakpoints.")
    else:
        session.output.table([f"{name}:{line}"] for name, line in sorted(debugger.breakpoints))


@command(":clear [LINE]", urgent=True)
def clear(session: "Session", text: str) -> None:
    """Remove a breakpoint, or all of them."""
    debugger = session.bench.debugger
    if text:
        debugger.remove_breakpoint(*session.bench.locate(text))
    else:
        debugger.breakpoints.clear()


@command(":watch EXPRESSION")
def watch(session: "Session", text: str) -> None:
    """Keep a value in the status bar, and show it at each stop."""
    if text:
        session.bench.console.show(text)
    session.watches = list(dict.fromkeys(session.watches + [text] * bool(text)))
    session.output.table(watched(session))


@command(":unwatch [EXPRESSION]")
def unwatch(session: "Session", text: str) -> None:
    """Remove a watch, or all of them."""
    kept = [each for each in session.watches if text and each.upper() != text.upper()]
    if text and kept == session.watches:
        raise PdlError(f"{text} is not being watched")
    session.watches = kept


@command(":stack")
def stack(session: "Session", _: str) -> None:
    """Show the calls that lead here, and this routine's variables."""
    calls, console = session.bench.debugger.stack(), session.bench.console
    if not calls:
        raise PdlError("the program is not active", hint=":run or :step starts it")
    session.output.table((call.routine, _quoted(call.place)) for call in calls)
    session.output.table((f"  {local.name}", console.show(local.name)) for local in session.bench.debugger.locals())


@command(":source [LINE]")
def source(session: "Session", text: str) -> None:
    """Show the program's lines around where it stands."""
    bench = session.bench
    here = next((call.place for call in bench.debugger.stack()), None)
    if bench.program is None:
        raise PdlError("no program is loaded")
    unit, line = bench.locate(text or "0")
    shown, line = (here.source, here.line) if here and not text else (unit.source, line)
    lines = shown.text.removesuffix("\n").split("\n")
    for number in range(max(line - _CONTEXT_LINES, 1), min(line + _CONTEXT_LINES if line else 60, len(lines)) + 1):
        is_here = bool(here and (here.source, here.line) == (shown, number))
        marks = " *"[(shown.name, number) in bench.debugger.breakpoints] + " >"[is_here]
        session.output.answer(f"{marks}{number:4} | {lines[number - 1]}", "bold" * is_here)


@command(":load FILE")
def load(session: "Session", text: str) -> None:
    """Load another program, with its points."""
    if not text:
        raise misuse("load")
    session.bench.load(program_named(text))
    session.output.remark(f"Loaded {session.bench.console.program.name}.")
    session.greet()


def watched(session: "Session") -> list[tuple[str, str]]:
    def value(expression: str) -> str:
        try:
            return session.bench.console.show(expression)
        except PdlError as error:
            return f"({error.message})"

    return [(expression, value(expression)) for expression in session.watches]


def describe_stop(session: "Session") -> None:
    debugger = session.bench.debugger
    calls, name = debugger.stack(), debugger.task.name if debugger.task else "The program"
    if debugger.state == "failed":
        session.output.remark(f"{name} cannot go on. :run starts it again, and :skip leaves that statement out.")
    elif debugger.cycles_done:
        session.output.remark(f"{name} stops after cycle {debugger.cycles_done}. :run goes on.")
    elif calls:
        session.output.remark(f"{debugger.state.capitalize()} at {_quoted(calls[0].place)}")
    else:
        session.output.remark(f"{name} has ended.")
    session.output.table(watched(session))


def _stepping(session: "Session", job: Job) -> Waits:
    """The next line waits for the step, unless that in turn waits for something from outside."""
    bench = session.bench
    yield job
    yield lambda: bench.debugger.is_blocked or (not bench.debugger.is_running and bench.is_at_rest)


def _quoted(place: Place) -> str:
    text = "".join(place.source.lines[place.line - 1 : place.line]).strip()
    return f"{Path(place.source.name).name}:{place.line}  {text}"
