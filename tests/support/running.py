"""Run programs in this process or through the command, and keep what they did."""

import subprocess
import sys
import textwrap
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import pdlang
from support.checker import TICK_S, Limits, comau_flange, violations

ROOT = Path(__file__).parents[2]
SIX_LENGTHS = (450, 150, 590, 130, 647.07, 95)


def program(body, declarations="", name="demo", attributes=""):
    """With no declarations, the body starts on line 3."""
    parts = [f"PROGRAM {name} {attributes}", declarations, "BEGIN", body, f"END {name}"]
    return "\n".join(textwrap.dedent(part).strip() for part in parts if part) + "\n"


def down(x, y, z=600, spin=0):
    """A POSITION with the tool pointing at the floor."""
    return f"POS({x:.6f}, {y:.6f}, {z:.6f}, 0, 180, {spin}, '')"


def command(*arguments, cwd, stdin="", timeout=120):
    done = subprocess.run(
        [sys.executable, "-m", "pdlang", *map(str, arguments)],
        cwd=cwd,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
        check=False,
    )
    assert "Traceback (most recent" not in done.stderr, done.stderr
    return done


class Recording:
    """Everything that a controller does from now on. Joints are in degrees, and of the first arm."""

    def __init__(self, controller):
        self.controller = controller
        self.start = controller.joints_deg
        self.events, self.diagnostics, self.blocks, self._screen = [], [], [], []
        self.error = None
        controller.events.subscribe(self.events.append)
        controller.diagnostics.subscribe(self.diagnostics.append)
        controller.ticks.subscribe(self.blocks.append)
        controller.screen.subscribe(self._screen.append)

    def run(self, fails=False, **limits):
        """Run to the end, and judge the motion whatever the outcome."""
        try:
            self.controller.run(**limits)
        except pdlang.PdlError as error:
            if not fails:
                raise
            self.error = error
        assert fails == (self.error is not None)
        self.result = self.controller.result
        assert not violations(self.t, self.q, Limits.of(self.controller.robot), self.start)
        return self

    @property
    def out(self):
        return "".join(self._screen)

    @property
    def t(self):
        return np.concatenate([block.times for block in self.blocks])

    @property
    def q(self):
        return np.vstack([block.arms[0].setpoints.positions for block in self.blocks]) / self.controller.robot.units

    @property
    def line(self):
        return np.concatenate([block.arms[0].setpoints.lines for block in self.blocks])

    @cached_property
    def flange(self):
        """Of the default arm, worked out from the joints alone."""
        return comau_flange(SIX_LENGTHS, self.q[:, :6])

    @property
    def xyz(self):
        return self.flange[:, :3, 3]

    @property
    def speed(self):
        return np.linalg.norm(np.gradient(self.xyz, TICK_S, axis=0), axis=1)

    def line_of(self, text):
        lines = self.controller.first.program.unit.source.lines
        return next(number for number, line in enumerate(lines, 1) if text in line)

    def during(self, text):
        """The rows of the move on the first line that holds `text`."""
        rows = np.flatnonzero(self.line == self.line_of(text))
        assert len(rows), f"no row belongs to {text}"
        return rows

    def after(self, text):
        return np.arange(self.during(text)[-1] + 1, len(self.t))

    def times_of(self, name, value):
        return [event.t_s for event in self.events if (event.name, event.value) == (name, value)]


def load(body, declarations="", attributes="", **options):
    controller = pdlang.Controller(**options)
    controller.load_source(program(body, declarations, attributes=attributes), "demo.pdl")
    return Recording(controller)


def run(body, declarations="", fails=False, **options):
    return load(body, declarations, **options).run(fails)


def seat_an_operator(controller):
    """Errors then stop only their program, as at the pendant."""
    controller.installation.operator = SimpleNamespace(stops_at=lambda place: False)
