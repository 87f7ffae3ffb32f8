"""--backend hal on LinuxCNC's HAL. What the drives were given is judged from halsampler's own record."""

import csv
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
from pdlang_backends.contract import ArmContract, IoContract
from support.checker import TICK_S, Limits, violations
from support.hal import COMMANDS, SHIPPED, running_hal, wait_until, watching, with_target
from support.running import command, program

import pdlang

LEAD_MS = 2000  # ten times the default, so that a loaded machine does not starve the stream
PATIENT = f'robot = "comau-six"\n[backends.hal]\nlead_ms = {LEAD_MS}\ntimeout_ms = 30000\n'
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


@pytest.fixture(scope="class")
def looped_back_hal(linuxcnc):
    with running_hal(LOOPED_BACK):
        yield


class TestContracts(ArmContract, IoContract):
    @pytest.fixture(autouse=True)
    def _hal(self, looped_back_hal, cell):
        self.cell = cell(PATIENT)

    def controller(self):
        return pdlang.Controller(cell=self.cell, **OPTIONS)


def test_pack_runs_unchanged_on_hal_with_its_feeder_on_a_plc(start_hal, start_plc, tmp_path):
    hal, plc = start_hal(), start_plc("feeder")
    pdlang.copy_examples(tmp_path)
    cell = tmp_path / "pack_plc.toml"
    cell.write_text(cell.read_text().replace("[io]\n", PATIENT.partition("\n")[2] + "[io]\ntimeout_ms = 30000\n"))
    hardware = "--cell", cell, "--backend", "hal", "--enable", "--speed-cap", 100, "--io", plc.url
    done = command("run", "pack.pdl", *hardware, "--cycles", 2, "--trace", "trace.csv", cwd=tmp_path)
    assert done.stdout.splitlines() == ["packed part 1", "discarded a faulty part"], done.stderr
    assert plc.levels_of(0) == plc.levels_of(5) == [1, 0] * 2
    with (tmp_path / "trace.csv").open() as file:
        rows = list(csv.DictReader(file))
    times, setpoints, actual = (
        np.array([[float(row[name]) for name in names] for row in rows])
        for names in (["t_s"], [f"q{n}" for n in range(1, 7)], [f"actual{n}" for n in range(1, 7)])
    )
    assert not violations(times[:, 0], setpoints, Limits.of(SIX), [0] * 6)
    assert (abs(actual - setpoints) <= Limits.of(SIX).speed * TICK_S * 1.001).all()  # the drives lag by a tick
    assert np.allclose([hal.value(name) for name in COMMANDS], setpoints[-1], atol=1e-3)


def judge_the_stop(hal, finish, on_the_path):
    wait_until(lambda: hal.value("j6-ramped") == 0)
    joints = finish()
    assert not violations(np.arange(len(joints)) * TICK_S, joints, Limits.of(SIX), [0] * 6)
    assert (np.diff(joints, axis=0) >= 0).all(), "an axis turned back"
    assert 0 < joints[-1, 5] < GOAL[5]
    assert (abs(joints - joints[:, 5:] * GOAL / GOAL[5]).max() < 1e-5) == on_the_path
    assert hal.command("getp", "dout.out-00") == "TRUE", "the gripper let go"


def output_is_safe(hal):
    return hal.command("getp", "dout.out-01") == "FALSE"


def hear_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a job in the background inherits that it is ignored


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_pdlang_gets_ctrl_c_or_is_killed(start_hal, cell, tmp_path, number, status):
    hal = start_hal(watching(COMMANDS))
    finish = hal.record()
    (tmp_path / "demo.pdl").write_text(SWING)
    words = [sys.executable, "-m", "pdlang", "run", "demo.pdl", "--cell", cell(PATIENT + GRIPPER), "--backend=hal"]
    words += ["--enable", "--speed-cap=100"]
    with subprocess.Popen(words, cwd=tmp_path, stderr=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c) as process:
        try:
            wait_until(lambda: hal.value("j6-command") > 0 or process.poll() is not None)
            process.send_signal(number)
            messages = process.communicate(timeout=120)[1]  # the feeder holds the pipe too
        finally:
            process.kill()
    assert (process.returncode, "Traceback" in messages) == (status, False), messages
    judge_the_stop(hal, finish, on_the_path=True)
    assert output_is_safe(hal)


class MidMove:
    """The real arm is part of the way through SWING."""

    def __init__(self, hal, controller):
        self.hal, self.controller, self._finish = hal, controller, hal.record()
        controller.load_source(SWING)
        controller.step(LEAD_MS / 1000 + 0.2)
        self.feeder = controller.installation.hardware.arm.feeder.pid

    def come_to_rest(self):
        wait_until(lambda: not self.hal.value("following"))

    def faults(self, cause):
        with pytest.raises(pdlang.RunError, match=f"HAL: {cause}") as caught:
            self.controller.run()
        assert caught.value.line == 6

    def has_stopped(self, on_the_path):
        judge_the_stop(self.hal, self._finish, on_the_path)


@pytest.fixture
def mid_move(start_hal, cell):
    with ExitStack() as cleanup:

        def start(timeout_ms=30000):
            hal, file = start_hal(watching(COMMANDS)), cell(PATIENT.replace("30000", str(timeout_ms)) + GRIPPER)
            return MidMove(hal, cleanup.enter_context(pdlang.Controller(cell=file, **OPTIONS)))

        yield start


def test_the_planner_stalls(mid_move):
    run = mid_move()
    run.come_to_rest()
    assert output_is_safe(run.hal)
    run.faults("the controller fell behind")
    run.has_stopped(on_the_path=True)


def test_the_emergency_stop_ramps_down_in_hal_and_its_release_moves_nothing(mid_move):
    run = mid_move()
    run.hal.command("sets", "estop", "true")
    run.come_to_rest()
    run.hal.command("sets", "estop", "false")
    run.faults("the emergency stop is pressed")
    run.has_stopped(on_the_path=False)
    assert output_is_safe(run.hal)


def test_an_axis_jams(mid_move):
    run = mid_move()
    run.hal.command("setp", "j6-drive.gain", 0)
    run.faults("following error: axis 6")
    run.has_stopped(on_the_path=True)


def test_the_feeder_is_killed_and_hal_makes_the_outputs_safe(mid_move):
    run = mid_move()
    os.kill(run.feeder, signal.SIGKILL)
    run.faults("the feeder process has died")
    run.has_stopped(on_the_path=False)
    assert output_is_safe(run.hal)
    run.controller.start()
    assert run.controller.ports["DOUT[2]"] is False


def test_the_feeder_freezes_until_hal_runs_dry(mid_move):
    run = mid_move()
    with frozen(run.feeder):
        run.come_to_rest()
    run.faults("the streamer ran dry")
    run.has_stopped(on_the_path=False)


@needs_root
def test_hal_freezes(mid_move):
    run = mid_move(timeout_ms=1500)
    with frozen(run.hal.pid):
        run.faults("no feedback has come for 1500 ms")
    run.come_to_rest()
    run.has_stopped(on_the_path=False)


@needs_root
def test_hal_is_killed(mid_move):
    run = mid_move(timeout_ms=1500)
    os.kill(run.hal.pid, signal.SIGKILL)
    run.faults("no feedback has come")


@contextmanager
def frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("sets homed true", "", "the arm is not homed"),
        ("period1=2000000", "period1=1000000", "a period of 1 ms, and must have 2"),
        ("cfg=ubbuffffffsufs", "cfg=ubbuffffffsufsb", "needs a streamer with cfg=ubbuffffffuf,"),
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


def test_the_file_of_the_first_release_is_refused_with_the_step_that_upgrades_it(start_hal, cell):
    start_hal(
        "loadrt threads name1=servo period1=2000000\n"
        "loadrt streamer depth=1024 cfg=ubbuffffffs\nloadrt sampler depth=1024 cfg=ubbbbbsfffffffs"
    )
    with pytest.raises(pdlang.RunError, match="replace its first part, 'The link to pdlang'"):
        pdlang.Controller(cell=cell(PATIENT), **OPTIONS).step(0.1)


def test_at_the_emergency_stop_hal_sets_the_stop_levels_and_then_nothing_turns_on(start_hal, cell):
    pins = "".join(f"net out{n} dout.out-0{n}\n" for n in range(5))
    signals = ["estop", *(f"out{n}" for n in range(5))]
    hal = start_hal(watching([], signals, SHIPPED.replace("\nstart\n", f"\n{pins}start\n")))
    finish = hal.record()
    ports = """[backends.hal.ports]
        "DOUT[1..3]" = 0
        "DOUT[4]" = { address = 3, safe = false }
        "DOUT[5]" = 4
        "AOUT[1]" = { address = 0, safe = 7 }"""
    body = """
        CONDITION[1]:
          WHEN STOP DO
            $DOUT[2] := OFF
        ENDCONDITION
        $DOUT[2] := ON
        PULSE $DOUT[3] FOR 60000 ADVANCE
        $DOUT[4] := ON
        $DOUT[5] := ON
        $AOUT[1] := 100
        $ARM_SPD_OVR := 10
        MOVE TO {160, 0, 0, 0, 0, 2560} WITH CONDITION[1]"""
    with pdlang.Controller(cell=cell(PATIENT + ports), **OPTIONS) as controller:
        controller.load_source(program(body))
        controller.load_source(program("CYCLE\n$DOUT[1] := NOT $DOUT[1]\nDELAY 10", name="blink", attributes="NOHOLD"))
        controller.step(LEAD_MS / 1000 + 0.2)
        hal.command("sets", "estop", "true")
        with pytest.raises(pdlang.RunError, match="emergency stop"):
            controller.run()
        hal.command("sets", "estop", "false")
        controller.step(0.1)
    estop, *outputs = finish().T
    pressed = np.flatnonzero(estop)[0]
    outputs = np.array(outputs)[:, pressed - 1 :]
    assert (outputs[1:, 0].tolist(), outputs[1:, 1].tolist()) == ([1, 1, 1, 1], [0, 0, 0, 1])
    assert (np.diff(outputs) <= 0).all()
    assert (outputs[4, -1], hal.value("aout-0")) == (1, 7)


@pytest.mark.parametrize("with_its_feeder", [False, True])
def test_a_pulse_does_not_outlive_pdlang(start_hal, cell, tmp_path, with_its_feeder):
    hal = start_hal()
    file = cell(PATIENT.replace("30000", "2000"))
    pulsing = program("$DOUT[2] := ON\nPULSE $DOUT[1] FOR 600000")
    script = f"""import pdlang
controller = pdlang.Controller(cell={str(file)!r}, **{OPTIONS})
controller.load_source({pulsing!r})
controller.step(0.1)
print(controller.installation.hardware.arm.feeder.pid, flush=True)
controller.run()"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as process:
        try:
            feeder = int(process.stdout.readline())
            assert hal.value("dout-bits") == 0b11
            if with_its_feeder:
                process.send_signal(signal.SIGSTOP)
                os.kill(feeder, signal.SIGKILL)
        finally:
            process.kill()
    wait_until(lambda: hal.value("dout-bits") == 0b10 and not hal.value("following") and hal.value("abandoned"))
    with pdlang.Controller(cell=file, **OPTIONS) as controller:
        controller.load_source(program("PULSE $DOUT[1] FOR 600000"))
        controller.step(0.1)
        assert hal.value("dout-bits") == 0b11


def test_a_run_that_finishes_leaves_outputs_with_a_safe_value_as_they_are(start_hal, cell):
    hal = start_hal()
    with pdlang.Controller(cell=cell(PATIENT.replace("30000", "2000") + GRIPPER), **OPTIONS) as controller:
        controller.load_source(program("$DOUT[2] := ON"))
        controller.run()
    wait_until(lambda: hal.value("abandoned"))
    assert not output_is_safe(hal)


def test_a_search_reports_the_contact_with_a_narrow_target(start_hal, cell):
    hal = start_hal(watching(["j1-feedback"], ["contact"], with_target(SHIPPED, 1, 1.05)))
    finish = hal.record()
    body = """
        MOVE TO {0, 0, -90, 0, 90, 0}
        goal := ARM_POS
        goal.y -= 200
        ok := search_move(goal, 0.05, 1, goal)
        POS_TO_JNTP(goal, found)"""
    with pdlang.Controller(cell=cell(PATIENT), **OPTIONS) as controller:
        declarations = "IMPORT 'std_search'\nVAR goal : POSITION\nfound : JOINTPOS\nok : BOOLEAN"
        controller.load_source(program(body, declarations))
        controller.run()
        ok, found = controller.variables["ok"], controller.variables["found[1]"]
    angles, contact = finish().T
    assert (ok, found) == (True, pytest.approx(angles[np.flatnonzero(contact)[0]], abs=1e-4))
    assert angles[-1] < 1 + 0.6 * 3.3 * LEAD_MS / 1000  # it turns at 3.3 degrees a second, and the FIFO has 40 %
