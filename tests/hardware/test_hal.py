"""--backend hal on LinuxCNC's HAL. What the drives were given is judged from halsampler's own record."""

import csv
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from pdlang_backends.contract import ArmContract, IoContract
from support.checker import TICK_S, Limits, violations
from support.hal import COMMANDS, SHIPPED, wait_until, watching
from support.running import command, program

import pdlang

# So long a lead that no load of the machine starves the stream.
PATIENT = 'robot = "comau-six"\n[backends.hal]\nlead_ms = 2500\ntimeout_ms = 30000\n'
LOOPED_BACK = SHIPPED.replace("\nstart\n", "\nnet loop dout.out-00 => wsum.0.bit.0.in\nstart\n")
OPTIONS = {"backend": "hal", "enable": True, "speed_cap": 100}
SIX = pdlang.load_robot("comau-six")

needs_root = pytest.mark.skipif(
    not hasattr(os, "getuid") or os.getuid() != 0, reason="only root can find HAL's process"
)

# Axis 6 turns for most of a minute, in step with axis 1. The gripper is to open at the far end.
GOAL = np.array([160, 0, 0, 0, 0, 2560])
SWING = program("$DOUT[2] := ON\nCLOSE HAND 1\n$ARM_SPD_OVR := 10\nMOVE TO {160, 0, 0, 0, 0, 2560}\nOPEN HAND 1")
GRIPPER = 'ports = { "DOUT[2]" = { address = 1, safe = false }, "HAND[1]" = { closed = 0 } }'


class TestContracts(ArmContract, IoContract):
    @pytest.fixture(autouse=True)
    def _hal(self, start_hal, cell):
        start_hal(LOOPED_BACK)
        self.cell = cell(PATIENT)

    def controller(self):
        return pdlang.Controller(cell=self.cell, **OPTIONS)


def test_pack_runs_unchanged_on_hal_with_its_feeder_on_a_plc(start_hal, start_plc, tmp_path):
    hal, plc = start_hal(), start_plc("feeder")
    pdlang.copy_examples(tmp_path)
    cell = tmp_path / "pack_plc.toml"
    cell.write_text(cell.read_text().replace("[io]\n", PATIENT.partition("\n")[2] + "[io]\ntimeout_ms = 30000\n"))
    hardware = "--cell", cell, "--backend", "hal", "--enable", "--speed-cap", 100, "--io", plc.url
    done = command("run", "pack.pdl", *hardware, "--cycles", 3, "--trace", "trace.csv", cwd=tmp_path)
    assert done.stdout.splitlines() == ["packed part 1", "packed part 2", "discarded a faulty part"], done.stderr
    assert plc.levels_of(0) == plc.levels_of(5) == [1, 0] * 3
    with (tmp_path / "trace.csv").open() as file:
        rows = list(csv.DictReader(file))
    times, setpoints, actual = (
        np.array([[float(row[name]) for name in names] for row in rows])
        for names in (["t_s"], [f"q{n}" for n in range(1, 7)], [f"actual{n}" for n in range(1, 7)])
    )
    assert not violations(times[:, 0], setpoints, Limits.of(SIX), [0] * 6)
    assert (abs(actual - setpoints) <= Limits.of(SIX).speed * TICK_S * 1.001).all()  # the drives lag by a tick
    assert np.allclose([hal.value(name) for name in COMMANDS], setpoints[-1], atol=1e-3)


class MidMove:
    """pdlang, in a process of its own, part of the way through SWING."""

    def __init__(self, hal, folder):
        self.hal, self._finish = hal, hal.record()
        (folder / "demo.pdl").write_text(SWING)
        words = [sys.executable, "-m", "pdlang", "run", "demo.pdl", "--cell", "cell.toml", "--backend=hal", "--enable"]
        words += ["--speed-cap", "100"]
        self.process = subprocess.Popen(words, cwd=folder, stderr=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c)

    def reach_cruise(self):
        wait_until(lambda: self.hal.value("j6-command") > 10 or self.process.poll() is not None)
        assert self.process.poll() is None, self.process.stderr.read()
        names = [row.split()[2] for row in self.hal.command("-s", "show", "comp", "pdlang-").splitlines()]
        self.feeder = int(names[0].removeprefix("pdlang-"))

    def come_to_rest(self):
        wait_until(lambda: not self.hal.value("following"))

    def outcome(self, on_the_path):
        """Judges the stop, and returns the exit status and the messages."""
        messages = self.process.communicate(timeout=120)[1]
        assert "Traceback" not in messages
        wait_until(lambda: self.hal.value("j6-ramped") == 0)
        joints = self._finish()
        assert not violations(np.arange(len(joints)) * TICK_S, joints, Limits.of(SIX), [0] * 6)
        assert (np.diff(joints, axis=0) >= 0).all(), "an axis turned back"
        assert joints[-1, 5] < GOAL[5]
        assert (abs(joints - joints[:, 5:] * GOAL / GOAL[5]).max() < 1e-5) == on_the_path
        assert self.hal.command("getp", "dout.out-00") == "TRUE", "the gripper let go"
        return self.process.returncode, messages

    @property
    def output_is_safe(self):
        return self.hal.command("getp", "dout.out-01") == "FALSE"


def hear_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a job in the background inherits that it is ignored


@pytest.fixture
def mid_move(start_hal, cell, tmp_path):
    started = []

    def start(timeout_ms=30000):
        cell(PATIENT.replace("30000", str(timeout_ms)) + GRIPPER)
        started.append(run := MidMove(start_hal(watching(COMMANDS)), tmp_path))
        run.reach_cruise()
        return run

    yield start
    for run in started:
        run.process.kill()
        run.process.wait()


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_ctrl_c_or_a_request_to_end(mid_move, number, status):
    run = mid_move()
    run.process.send_signal(number)
    assert run.outcome(on_the_path=True)[0] == status
    assert run.output_is_safe


def test_pdlang_is_killed(mid_move):
    run = mid_move()
    run.process.kill()
    run.outcome(on_the_path=True)
    assert run.output_is_safe


def test_the_planner_stalls(mid_move):
    run = mid_move()
    run.process.send_signal(signal.SIGSTOP)
    run.come_to_rest()
    run.process.send_signal(signal.SIGCONT)
    status, messages = run.outcome(on_the_path=True)
    assert (status, "demo.pdl:6:1: error: HAL: the controller fell behind" in messages) == (1, True), messages
    assert run.output_is_safe


@pytest.mark.parametrize(
    ("change", "cause"), [("estop true", "the emergency stop is pressed"), ("homed false", "the arm is not homed")]
)
def test_a_stop_signal_ramps_down_in_hal_at_once(mid_move, change, cause):
    run = mid_move()
    run.hal.command("sets", *change.split())
    status, messages = run.outcome(on_the_path=False)
    assert (status, f"HAL: {cause}" in messages) == (1, True), messages
    assert run.output_is_safe


def test_an_axis_jams(mid_move):
    run = mid_move()
    run.hal.command("setp", "j6-drive.gain", 0)
    status, messages = run.outcome(on_the_path=True)
    assert (status, "following error: axis 6" in messages) == (1, True), messages


def test_the_feeder_is_killed(mid_move):
    run = mid_move()
    os.kill(run.feeder, signal.SIGKILL)
    status, messages = run.outcome(on_the_path=False)
    assert (status, "the feeder process has died" in messages) == (1, True), messages


def test_the_feeder_freezes_until_hal_runs_dry(mid_move):
    run = mid_move()
    os.kill(run.feeder, signal.SIGSTOP)
    run.come_to_rest()
    os.kill(run.feeder, signal.SIGCONT)
    status, messages = run.outcome(on_the_path=False)
    assert status == 1
    assert "the streamer ran dry" in messages


@needs_root
def test_hal_freezes(mid_move):
    run = mid_move(timeout_ms=3000)
    os.kill(pid := run.hal.pid, signal.SIGSTOP)
    try:
        run.process.wait(120)
    finally:
        os.kill(pid, signal.SIGCONT)
    run.come_to_rest()
    status, messages = run.outcome(on_the_path=False)
    assert (status, "no feedback has come for 3000 ms" in messages) == (1, True), messages


@needs_root
def test_hal_is_killed(mid_move):
    run = mid_move(timeout_ms=3000)
    os.kill(run.hal.pid, signal.SIGKILL)
    messages = run.process.communicate(timeout=120)[1]
    assert (run.process.returncode, "no feedback has come" in messages) == (1, True), messages


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("sets homed true", "", "the arm is not homed"),
        ("period1=2000000", "period1=1000000", "a period of 1 ms, and must have 2"),
        ("cfg=ubbuffffffs", "cfg=ubbuffffffsb", "needs a streamer with cfg=ubbuffffff,"),
    ],
)
def test_a_hal_that_is_not_fit_is_refused(start_hal, cell, old, new, complaint):
    hal = start_hal(SHIPPED.replace(old, new))
    with (
        pdlang.Controller(cell=cell(PATIENT), **OPTIONS) as controller,
        pytest.raises(pdlang.RunError, match=complaint),
    ):
        controller.step(0.1)
    assert not hal.value("enabled")


def test_analogue_ports_and_only_one_pdlang_at_a_time(start_hal, cell):
    hal = start_hal()
    hal.command("sets", "ain-0", -1234)
    file = cell(PATIENT + 'ports = { "AIN[1]" = 0, "AOUT[1]" = 0 }')
    with pdlang.Controller(cell=file, **OPTIONS) as controller:
        controller.load_source(program("$AOUT[1] := 2 * $AIN[1]"))
        controller.run()
        assert hal.value("aout-0") == -2468
        with pytest.raises(pdlang.RunError, match="another pdlang is driving"):
            pdlang.Controller(cell=file, **OPTIONS).step(0.1)
