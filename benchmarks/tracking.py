"""Picking from a running belt, against stopping the belt for each pick; and a sensor that corrects a seam."""

import re
import tempfile
from pathlib import Path
from shutil import copy

from measure import cpu_seconds, report

import pdlang

EXAMPLE = Path(__file__).parents[1] / "programs" / "belt_picking.pdl"
CYCLES = 100
SEAM = """PROGRAM seam
VAR
  data : ARRAY[6] OF REAL
  i : INTEGER
BEGIN
  FOR i := 1 TO 6 DO
    data[i] := 0
  ENDFOR
  SENSOR_TRK(TRUE); $SENSOR_TYPE := 12; $SENSOR_ENBL := TRUE
  $SPD_OPT := SPD_LIN; $LIN_SPD := 0.05
  MOVE JOINT TO POS(800, -100, 600, 0, 180, 0, '')
CYCLE
  MOVE LINEAR RELATIVE VEC(0, 200 - 400 * (($CYCLE + 1) MOD 2), 0) IN BASE ADVANCE
  FOR i := 1 TO 40 DO
    data[2] := 2 * SIN(9 * i)
    SENSOR_SET_DATA(data)
    DELAY 100
  ENDFOR
END seam
"""


def times_of_a_cycle(file):
    """Its CPU time, its own time, and the part of that in which the arm moves."""
    controller = pdlang.Controller()
    controller.load(file)
    controller.run(cycles=CYCLES)  # this loads or compiles the kernels
    cycles = []
    controller.cycles.subscribe(cycles.append)
    cpu_s = cpu_seconds(lambda: controller.run(cycles=CYCLES), runs=3) / CYCLES
    assert not controller.result.collisions
    return cpu_s, cycles[-1].end_s - cycles[-1].start_s, cycles[-1].moving_s


def main(folder):
    cpu_s, cycle_s, moving_s = times_of_a_cycle(EXAMPLE)
    report("belt_picking.pdl, with collisions checked: times real time", cycle_s / cpu_s, "x")
    report("  counting only the time in which the arm moves", moving_s / cpu_s, "x")
    copy(EXAMPLE.with_suffix(".toml"), folder)
    waits_for_the_box = r"\1CONV_TRACK(CONV_INIT, belt); $DOUT[run_belt] := OFF"
    text = re.sub(r"( +)CONV_TRACK\(CONV_INIT_ON, belt\)", waits_for_the_box, EXAMPLE.read_text())
    (folder / EXAMPLE.name).write_text(text.replace("CONV_TRACK(CONV_OFF, belt)", "$DOUT[run_belt] := ON"))
    report(
        "  CPU time, over that of stopping the belt for each box",
        cpu_s / times_of_a_cycle(folder / EXAMPLE.name)[0],
        "x",
    )
    (folder / "seam.pdl").write_text(SEAM)
    cpu_s, cycle_s, _ = times_of_a_cycle(folder / "seam.pdl")
    report("a seam with 10 corrections a second: times real time", cycle_s / cpu_s, "x")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
