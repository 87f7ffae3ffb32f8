"""Stepping through a program, and looking into it."""

from pathlib import Path
from typing import TYPE_CHECKING

from pdlang import Job, PdlError, Place
from pdlang.pendant.commands import Waits, command

if TYPE_CHECKING:
    from pdlang.pendant.session import Session

_CONTEXT_LINES = 5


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
    innermost, *outer = ((call.routine, _quoted(call.place)) for call in calls)
    variables = ((f"  {local.name}", console.show(local.name)) for local in session.bench.debugger.locals())
    session.output.table([innermost, *variables, *outer])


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
