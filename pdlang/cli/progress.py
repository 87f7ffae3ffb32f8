"""What `pdlang run` says while it runs, and when it ends."""

import statistics
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack

import pdlang
from pdlang.cli.axis_figures import describe_axis_control
from pdlang.cli.terminal import say, show
from pdlang.errors import counted, printable

_CYCLES_ALL_SHOWN = 10
_QUIET_S = 2.0
_NOTES_SHOWN = 5


class Progress:
    """A recorder that writes to the terminal. It speaks last of the `files`, so that it knows if one has failed."""

    def __init__(self, files: Sequence[pdlang.Recorder] = ()) -> None:
        self._files = files

    def start(self, controller: pdlang.Controller) -> None:
        for file in self._files:
            file.start(controller)
        self._controller = controller
        self._spoke_s = time.monotonic()
        self._line_is_open = False
        controller.screen.subscribe(self._screen)
        controller.cycles.subscribe(self._cycle)
        if sys.stderr.isatty():
            controller.moves.subscribe(self._move)
        if controller.first:
            say(f"Running {controller.first.name} on {controller.robot.name}.")

    def finish(self, result: pdlang.Result) -> None:
        with ExitStack() as steps:  # in reverse, and each even if another fails
            steps.callback(self._sum_up, result)
            for file in self._files:
                steps.callback(file.finish, result)

    def _sum_up(self, result: pdlang.Result) -> None:
        self._end_line()
        notes = result.notes
        show(*notes[:_NOTES_SHOWN])
        if len(notes) > _NOTES_SHOWN:
            say(f"--summary lists {counted(len(notes) - _NOTES_SHOWN, 'more place')} like these.")
        say(f"{result.status.capitalize()} after {_split(result.time_s, result.moving_s)}.")
        if times := result.cycle_times_s:
            mean = _split(statistics.fmean(times), statistics.fmean(result.cycle_moving_s))
            say(f"{counted(len(times), 'cycle')}, from {min(times):.3f} to {max(times):.3f} s; mean {mean}.")
        if stubs := result.figures.get("stubs"):
            names = ", ".join(dict.fromkeys(stub["name"] for stub in stubs))
            say(f"A dry run: the time, tools and frames of these stubs are left out: {names}.")
        if len(files := result.figures.get("trace_files", ())) > 1:
            say(f"In the trace, file {', '.join(f'{number} is {name}' for number, name in enumerate(files, 1))}.")
        for line in describe_axis_control(result):
            say(line)
        if result.collisions == []:
            say(f"No collisions.{_least_clearance(result)}")
        if result.moving_s:
            unchecked = " Collisions are not checked." if result.collisions is None else ""
            say(f"Times are estimates: they are not calibrated against a real controller.{unchecked}")

    def _screen(self, text: str) -> None:
        sys.stdout.write(printable(text))
        self._line_is_open = not text.endswith("\n") if text else self._line_is_open
        if self._controller.is_realtime or sys.stdout.isatty():
            sys.stdout.flush()

    def _cycle(self, cycle: pdlang.CycleRecord) -> None:
        first = self._controller.first
        if first and cycle.program == first.name and (cycle.number <= _CYCLES_ALL_SHOWN or self._was_quiet()):
            self._report(f"  cycle {cycle.number}: {_split(cycle.end_s - cycle.start_s, cycle.moving_s)}")

    def _move(self, move: pdlang.MoveRecord) -> None:
        if not self._controller.result.cycle_times_s and self._was_quiet():
            self._report(f"  {move.end_s:.1f} s, at {move.place.source.name}, line {move.place.line}")

    def _was_quiet(self) -> bool:
        return time.monotonic() > self._spoke_s + _QUIET_S

    def _report(self, text: str) -> None:
        self._end_line()
        say(text)
        self._spoke_s = time.monotonic()

    def _end_line(self) -> None:
        """Keep our words off the line that the program left open, without adding to its output."""
        if self._line_is_open and sys.stdout.isatty():
            say("")
        self._line_is_open = False


def _least_clearance(result: pdlang.Result) -> str:
    if (least := result.clearance) is None:
        return ""
    line = f" ({least.place.source.name}, line {least.place.line})" if least.place else ""
    return (
        f" The least clearance is {least.mm:.0f} mm, between {' and '.join(least.bodies)} at {least.t_s:.3f} s{line}."
    )


def _split(total_s: float, moving_s: float) -> str:
    return f"{total_s:.3f} s ({moving_s:.3f} s moving, {max(total_s - moving_s, 0):.3f} s waiting)"
