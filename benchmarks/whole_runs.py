"""Whole processes of `pdlang run`: start-up, the interpreter, shifts, computed moves and a dense path."""

import compileall
import json
import math
import os
import sys
import tempfile
from pathlib import Path

from measure import PDLANG, process_usage, report

import pdlang
from pdlang.robots.ik.model import KERNELS

EXAMPLES = Path(__file__).parents[1] / "programs"
PACK = """PROGRAM demo
VAR rest, feeder, table : POSITION
BEGIN
  rest := POS(750, 0, 1000, 0, 180, 0, '')
  feeder := POS(750, -450, 450, 0, 180, 0, '')
  table := POS(800, 400, 500, 0, 180, 90, '')
CYCLE
  MOVE TO rest
  WAIT FOR $DIN[1]
  MOVE TO feeder
  CLOSE HAND 1
  MOVE TO table
  OPEN HAND 1
END demo
"""
PICKING = """PROGRAM demo
VAR
  p : POSITION
  i, side : INTEGER
BEGIN
  $SPD_OPT := SPD_LIN; $LIN_SPD := 1; i := 0
CYCLE
  i += 1
  p := POS({x} + 100 * SIN(i * 37.1), -250 + 50 * COS(i * 11.3), 280, 0, 180, 40 * SIN(i * 3.3), '')
  FOR side := 1 TO 2 DO
    MOVEFLY JOINT NEAR p BY 100 ADVANCE
    MOVE LINEAR TO p
    MOVEFLY LINEAR AWAY 100 ADVANCE
    p.Y := -p.Y
  ENDFOR
END demo
"""
STEPS = """PROGRAM demo
VAR i : INTEGER
BEGIN
  $SPD_OPT := SPD_LIN; $LIN_SPD := 0.05; $FLY_TYPE := FLY_CART
  MOVE TO POS(950, 0, 600, 0, 180, 0, '')
  FOR i := 1 TO 20000 DO
    MOVEFLY LINEAR TO POS(850 + 100 * COS(i * 0.573), 100 * SIN(i * 0.573), 600 + i / 100, 0, 180, 0, '') ADVANCE
  ENDFOR
END demo
"""
LOOP = """PROGRAM demo
VAR
  i, s : INTEGER
  a : ARRAY[16] OF INTEGER
BEGIN
  s := 0
  FOR i := 1 TO 10000000 DO
    s := (s + i * 3) MOD 1009
    IF s > 500 THEN
      a[s MOD 16 + 1] := i
    ENDIF
  ENDFOR
END demo
"""
PLAIN_LOOP = """def main():
    s, a = 0, [0] * 17
    for i in range(1, 10_000_001):
        s = (s + i * 3) % 1009
        if s > 500:
            a[s % 16 + 1] = i
main()
"""


def simulate(text, *options, runs=1):
    """What the process used, and the controller time that passed."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "demo.pdl").write_text(text)
        usage = process_usage(*PDLANG, "run", "demo.pdl", "--summary", "summary.json", *options, cwd=folder, runs=runs)
        with (folder / "summary.json").open() as summary:
            return usage, json.load(summary)["time_s"]


def start_up():
    ours, _ = simulate(PACK, "--set", "DIN[1]=ON", "--cycles", 1, runs=5)
    imports = process_usage(sys.executable, "-c", "import numpy, lark, rich.console", runs=5)
    report("one pack cycle: times the import of numpy, lark and rich", ours.cpu_s / imports.cpu_s, "x")


def interpreter():
    ours, plain = simulate(LOOP, runs=2)[0], process_usage(sys.executable, "-c", PLAIN_LOOP, runs=2)
    report("an integer loop: times plain CPython", ours.cpu_s / plain.cpu_s, "x")


def shift():
    """Two hours are enough to load the compiled kernels, so that the rest shows only growth."""

    def pack(seconds, *options):
        return simulate(PACK, "--set", "DIN[1]=ON", "--duration", seconds, *options)[0]

    brief, whole = pack(2 * 3600), pack(8 * 3600)
    report("8 hours of packing: times real time", 8 * 3600 / whole.cpu_s, "x")
    report("  its peak memory over that of 2 hours", whole.peak_mb - brief.peak_mb, "MB")
    brief, whole = pack(2 * 3600, "--trace", os.devnull), pack(8 * 3600, "--trace", os.devnull)
    report("  with a trace: times real time", 8 * 3600 / whole.cpu_s, "x")
    report("  with a trace: its peak memory over that of 2 hours", whole.peak_mb - brief.peak_mb, "MB")


def shipped_example():
    usage = process_usage(*PDLANG, "run", EXAMPLES / "pack.pdl", "--cycles", 0, "--duration", 8 * 3600, runs=3)
    report("8 hours of the example pack.pdl: times real time", 8 * 3600 / usage.cpu_s, "x")


def picking():
    """No two moves are alike, so each is planned."""

    def cpu_s(x_mm, *options):
        return simulate(PICKING.format(x=x_mm), "--cycles", 0, "--duration", 2 * 3600, *options, runs=2)[0].cpu_s

    trapezoid_s = cpu_s(750)
    report("2 hours of picking at computed places: times real time", 2 * 3600 / trapezoid_s, "x")
    report("  its CPU time with the s-curve, over that", cpu_s(750, "--time-law", "s-curve") / trapezoid_s, "x")
    for robot in ("ur5e", "iiwa7"):
        report(f"  on {robot}: times real time", 2 * 3600 / cpu_s(450, "--robot", robot), "x")


def computed_steps():
    usage, time_s = simulate(STEPS, runs=2)
    report("a loop of 20,000 steps of 1 mm: times real time", time_s / usage.cpu_s, "x")


def spiral(points, *options):
    """1 mm from point to point, at 0.1 m/s."""
    first, *others = (
        f"POS({850 + 150 * math.cos(k / 150):.6f}, {150 * math.sin(k / 150):.6f}, {600 + k / 750:.6f}, 0, 180, 0, '')"
        for k in range(points + 1)
    )
    moves = "\n".join(f"MOVEFLY LINEAR TO {point} ADVANCE" for point in others)
    settings = "$SPD_OPT := SPD_LIN; $LIN_SPD := 0.1; $FLY_TYPE := FLY_CART"
    usage, time_s = simulate(f"PROGRAM demo\nBEGIN\n{settings}\nMOVE JOINT TO {first}\n{moves}\nEND demo\n", *options)
    assert time_s < points / 100 + 2, "the tool keeps its speed"
    return usage


def dense_path():
    small, large = spiral(5_000), spiral(50_000)
    report("50,000 MOVEFLY points: times real time", 500 / large.cpu_s, "x")
    report("  its peak memory", large.peak_mb, "MB")
    report("  its time over that of 5,000 points", large.cpu_s / small.cpu_s, "x")
    report("  its time with the s-curve, over that", spiral(50_000, "--time-law", "s-curve").cpu_s / large.cpu_s, "x")


if __name__ == "__main__":
    compileall.compile_dir(Path(pdlang.__file__).parent, quiet=1)  # as pip does, unless the install is editable
    KERNELS.compile()  # once for an installation; each run still loads the result
    for benchmark in (start_up, interpreter, shift, shipped_example, picking, computed_steps, dense_path):
        benchmark()
