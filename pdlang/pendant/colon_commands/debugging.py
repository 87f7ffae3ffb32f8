"""The colon commands that step through the program and look into it."""

from pdlang.pendant.forms import form
from pdlang.teach.commands import debugging
from pdlang.teach.service import PendantCommand


@form("Debugging", ":step")
def _step(_: str) -> PendantCommand:
    """Run one statement, and go into a routine that it calls.

    The first :step stops before the program's first statement. Each MOVEFLY ends on its point.
    """
    return debugging.StepProgram()


@form("Debugging", ":next")
def _next(_: str) -> PendantCommand:
    """Step over: run one statement, with all that it calls."""
    return debugging.StepProgram(depth=0)


@form("Debugging", ":out")
def _out(_: str) -> PendantCommand:
    """Run until this routine returns."""
    return debugging.StepProgram(depth=-1)


@form("Debugging", ":skip")
def _skip(_: str) -> PendantCommand:
    """Leave out the statement that failed, and stop at the next."""
    return debugging.Skip()


@form("Debugging", ":break [LINE]")
def _break(text: str) -> PendantCommand:
    """Stop before a line; alone, list the breakpoints.

    LINE may also be FILE:LINE or the name of a routine.
    """
    return debugging.AddBreakpoint(text) if text else debugging.ListBreakpoints()


@form("Debugging", ":clear [LINE]")
def _clear(text: str) -> PendantCommand:
    """Remove a breakpoint, or all of them."""
    return debugging.ClearBreakpoints(text)


@form("Debugging", ":watch EXPRESSION")
def _watch(text: str) -> PendantCommand:
    """Keep a value in the status bar, and show it at each stop."""
    return debugging.AddWatch(text)


@form("Debugging", ":unwatch [EXPRESSION]")
def _unwatch(text: str) -> PendantCommand:
    """Remove a watch, or all of them."""
    return debugging.RemoveWatches(text)


@form("Debugging", ":stack")
def _stack(_: str) -> PendantCommand:
    """Show the calls that lead here, and this routine's variables."""
    return debugging.ShowStack()


@form("Debugging", ":source [LINE]")
def _source(text: str) -> PendantCommand:
    """Show the program's lines around where it stands."""
    return debugging.ShowSource(text)
