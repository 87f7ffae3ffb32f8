"""Stream blended motion to LinuxCNC's HAL, count underruns, and time reactions on HAL's own clock.

    python benchmarks/hal_stream.py [--minutes 10] [--lead-ms 200]

It starts HAL with the shipped file, so it needs linuxcnc-uspace and no other HAL running.
"""

import argparse
import os
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
from pdlang_backends.hal_fifo import Hal

import pdlang

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.hal import SHIPPED, running_hal, watching

SQUARE = """PROGRAM square
BEGIN
  MOVE JOINT TO $HOME
CYCLE
  MOVEFLY JOINT TO POS(800, -300, 700, 0, 180, 0, '') ADVANCE
  MOVEFLY LINEAR TO POS(800, 300, 700, 0, 180, 0, '') ADVANCE
  MOVEFLY LINEAR TO POS(600, 300, 500, 0, 180, 30, '') ADVANCE
  MOVEFLY LINEAR TO POS(600, -300, 500, 0, 180, 0, '') ADVANCE
END square"""
ECHO = """PROGRAM echo NOHOLD
BEGIN CYCLE
  WAIT FOR $DIN[1] <> $DOUT[1]
  $DOUT[1] := $DIN[1]
END echo"""
SWING = """PROGRAM swing
BEGIN
  $ARM_SPD_OVR := 3
  MOVE TO {-160, 0, -90, 0, 90, 0}
END swing"""

# HAL toggles the input by itself, out of step with everything else.
TOGGLE = """loadrt siggen
setp siggen.0.frequency {hertz}
addf siggen.0.update servo
net input siggen.0.clock => wsum.0.bit.0.in
net output dout.out-00
addf process_wsums"""
SIGNALS = ["seconds", "j1-speed"], ["input", "output", "moving", "fifo-empty"]


def spread(delays_s):
    if not len(delays_s):
        return "no trial"
    low, median, high = 1000 * np.percentile(delays_s, [0, 50, 100])
    return f"median {median:.0f} ms, from {low:.0f} to {high:.0f}, of {len(delays_s)}"


def edges(seconds, bit):
    return seconds[1:][np.diff(bit) != 0]


def since_last(causes, effects):
    return effects - causes[np.searchsorted(causes, effects, side="right") - 1]


def stream(controller, duration_s):
    """Returns the faults. After each it starts again, as an operator would."""
    faults, end_s = [], controller.time_s + duration_s
    while controller.time_s < end_s:
        try:
            controller.start()
            if not controller.machine.task_named("square"):
                controller.load_source(SQUARE)
            controller.run(cycles=0, duration=end_s - controller.time_s)
        except pdlang.RunError as error:
            faults.append(error.message)
    return faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--lead-ms", type=float, default=200)
    arguments = parser.parse_args()
    with ExitStack() as cleanup:
        lead_s = arguments.lead_ms / 1000
        toggle = TOGGLE.format(hertz=0.5 / (lead_s + 0.6157))  # each answer comes before the next edge
        text = watching(*SIGNALS, SHIPPED.replace("addf process_wsums", toggle))
        session = cleanup.enter_context(running_hal(text))
        finish, hal = session.record(), Hal(1, cleanup)
        cell = Path(cleanup.enter_context(tempfile.TemporaryDirectory()), "cell.toml")
        cell.write_text(f'robot = "comau-six"\n[backends.hal]\nlead_ms = {arguments.lead_ms}\n')
        options = {"cell": cell, "backend": "hal", "enable": True, "speed_cap": 100}
        seen, holds = [], []

        def now():
            return round(hal.pin("clock.out"), 6)  # as halsampler prints it

        with pdlang.Controller(**options) as controller:
            controller.load_source(ECHO)
            controller.step(1)
            controller.events.subscribe(lambda event: event.name == "$DOUT[1]" and seen.append(now()))
            resting = now()
            controller.step(15)
            streaming, cpu_s = now(), time.process_time()
            faults = stream(controller, 60 * arguments.minutes)
            ended, cpu_s, load = now(), time.process_time() - cpu_s, os.getloadavg()
        with suppress(pdlang.RunError), pdlang.Controller(**options) as controller:  # a fault leaves fewer trials
            controller.load_source("PROGRAM home\nBEGIN\n  MOVE TO {100, 0, -90, 0, 90, 0}\nEND home")
            controller.run()
            controller.load_source(SWING)
            for trial in range(15):
                controller.start()
                controller.step(lead_s + 0.5 + 0.013 * trial)
                pressed = now()
                controller.hold()
                controller.step(0.3)
                holds.append(pressed)
        seconds, speed, given, echoed, moving, empty = finish().T

    during = (streaming < seconds) & (seconds < ended) & (moving == 1)
    print(f"lead {arguments.lead_ms:g} ms; load average {load[0]:.1f} and {load[1]:.1f} on {os.cpu_count()} cores")
    print(f"{during.sum() * pdlang.TICK_S:.1f} s of motion, {int(empty[during].sum())} underruns, {len(faults)} faults")
    for fault, count in Counter(faults).items():
        print(f"  {count} times {fault}")
    print(f"the controller's process took {cpu_s / (ended - streaming):.0%} of a core")
    inputs, seen = edges(seconds, given), np.array(seen)
    for name, start_s, end_s in (("at rest", resting + 1, streaming), ("in motion", streaming + 5, ended - 1)):
        for what, times in (("the program's reaction", seen), ("its output pin", edges(seconds, echoed))):
            print(f"input to {what}, {name}: {spread(since_last(inputs, times[(start_s < times) & (times < end_s)]))}")
    slowing = seconds[1:][np.diff(abs(speed)) < -0.01]
    print(f"hold to the start of braking: {spread(slowing[np.searchsorted(slowing, holds)] - holds)}")


if __name__ == "__main__":
    main()
