"""--backend ur, with the real ur_rtde, against a stand-in for the robot. Time is counted on the robot's clock."""

import importlib.util
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from pdlang_backends.contract import ArmContract, IoContract
from support import ur_robot
from support.checker import TICK_S, Limits, violations
from support.hal import wait_until
from support.running import program
from support.ur_robot import EMERGENCY_STOP, PAUSED, PLAYING, PROTECTIVE_STOP, SAFEGUARD_STOP, STOPPED

import pdlang

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not importlib.util.find_spec("rtde_control"), reason="needs Linux and ur_rtde"
)

UR = pdlang.load_robot("ur5e")
PATIENT = "lead_ms = 2000\nlag_ms = 500\nwatchdog_hz = 1"
LONG_MOVE = "MOVE TO {90, , , , , }"
SAFE_OFF = 'ports = { "DOUT[1]" = { address = 0, safe = false }, "DOUT[2..8]" = 1 }'


@pytest.fixture
def robot():
    robot = ur_robot.UrRobot([0.0, *UR.home[1:]])
    yield robot
    robot.switch_off()


@pytest.fixture
def connect(robot, cell):
    def connect(body=None, settings="", timeout_ms=30000):
        table = f"host = '{robot.host}'\n{PATIENT}\ntimeout_ms = {timeout_ms}\n{settings}"
        controller = pdlang.Controller(UR, cell(f"[backends.ur]\n{table}"), backend="ur", enable=True, speed_cap=100)
        if body:
            controller.load_source(program(f"$ARM_SPD_OVR := 10\n{body}"))
        return controller

    return connect


@pytest.fixture
def run(connect):
    def run(*arguments, **options):
        with connect(*arguments, **options) as controller:
            return controller.run()

    return run


def past(robot, degrees):
    return lambda: robot.joints[0] >= np.radians(degrees)


def hold_up_feeder(robot, controller, degrees, periods):
    """Once the arm is that far. Returns a function that counts the periods since then, and is negative before."""
    controller.step(0.01)
    feeder, began = controller.installation.hardware.arm.feeder.pid, []

    def hold_up():
        os.kill(feeder, signal.SIGSTOP)
        began.append(robot.period)

    def since():
        return robot.period - began[0] if began else -1

    robot.when(past(robot, degrees), hold_up)
    robot.when(lambda: since() >= periods, lambda: os.kill(feeder, signal.SIGCONT))
    return since


def targets(robot):
    return np.degrees([joints for _, joints in robot.setpoints])


def assert_within_limits(joints):
    assert not violations(np.arange(len(joints)) * TICK_S, joints, Limits.of(UR))


class TestContracts(ArmContract, IoContract):
    @pytest.fixture(autouse=True)
    def _connect(self, connect):
        self.controller = connect


def test_it_streams_the_plan_under_the_watchdog_and_ends_its_script(robot, run):
    run("MOVE TO {1, , , , , }")
    assert_within_limits(targets(robot))
    assert targets(robot)[[0, -1], 0] == pytest.approx([0, 1])
    assert robot.log[:3] == ["upload", "setWatchdog", "servoStop"]
    assert robot.runtime_state == STOPPED


def test_it_follows_the_speed_slider_without_a_jump(robot, run):
    robot.when(past(robot, 1), slider=0.4)
    run("MOVE TO {14, , , , , }")
    assert_within_limits(targets(robot))
    axis, top_speed = targets(robot)[:, 0], Limits.of(UR).speed[0] / 10
    speed = np.diff(axis) / TICK_S
    assert speed[np.searchsorted(axis, [0.9, 13.5])] == pytest.approx([top_speed, 0.4 * top_speed], rel=0.001)


def test_a_move_takes_its_planned_time_on_the_robot_s_clock(robot, run):
    robot.when(past(robot, 0.01), periods_per_state=3)
    run("MOVE TO {30, , , , , }")
    moving = [period for period, joints in robot.setpoints if 0.01 < np.degrees(joints[0]) < 29.99]
    assert moving[-1] - moving[0] == pytest.approx(len(moving), rel=0.2)
    assert_within_limits(targets(robot))


def test_a_feeder_that_was_held_up_catches_up_and_has_seen_every_input(robot, connect):
    with connect("MOVE TO {30, , , , , } ADVANCE\nWAIT FOR $DIN[3]+\nMOVE TO {30, , , , , }") as controller:
        since = hold_up_feeder(robot, controller, 20, periods=120)
        robot.when(lambda: since() == 50, extra_inputs=0b100)
        robot.when(lambda: since() == 51, extra_inputs=0)
        assert controller.run(duration=10).status == "finished"
    moving = [period for period, joints in robot.setpoints if 0.01 < np.degrees(joints[0]) < 29.99]
    assert moving[-1] - moving[0] < len(moving) + 80


def test_a_feeder_that_is_too_late_to_catch_up_sends_no_jump(robot, connect):
    with connect(LONG_MOVE) as controller:
        hold_up_feeder(robot, controller, 2, periods=300)
        with pytest.raises(pdlang.RunError, match="ms late, and catching up would be a jump"):
            controller.run()
    assert targets(robot)[-1, 0] < 4
    assert robot.runtime_state == STOPPED


def test_outputs_go_to_the_standard_configurable_and_tool_banks(robot, run):
    robot.outputs = 0b10
    run("$DOUT[8] := ON\n$DOUT[9] := ON\n$DOUT[18] := ON\nWAIT FOR $DIN[18]")
    assert robot.outputs == 1 << 1 | 1 << 7 | 1 << 8 | 1 << 17


def test_a_pulse_after_another_output_is_in_step(robot, run):
    """Medians, so that one late turn of a busy machine does not count."""
    pulses = "$DOUT[2] := NOT $DOUT[2]\nDELAY 10\nPULSE $DOUT[1] FOR 20\nDELAY 70\n" * 9
    run(f"MOVE TO {{20, , , , , }} ADVANCE\n{pulses}")
    other, pulse = ([period for period, each, _ in robot.output_changes if each == address] for address in (1, 0))
    assert np.median(np.subtract(pulse[::2], other)) == pytest.approx(5, abs=2)
    assert np.median(np.subtract(pulse[1::2], pulse[::2])) == pytest.approx(10, abs=2)


def test_changes_that_come_faster_than_the_robot_shows_them_all_arrive(robot, run):
    run("$DOUT[1] := ON\n$DOUT[1] := OFF\n" * 20)
    assert robot.levels_of(0) == [1, 0] * 20


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        ({"safety": PROTECTIVE_STOP, "runtime_state": PAUSED}, "protective stop"),
        ({"safety": SAFEGUARD_STOP, "runtime_state": PAUSED}, "safeguard stop"),
        ({"safety": EMERGENCY_STOP, "runtime_state": PAUSED}, "emergency stop"),
        ({"runtime_state": PAUSED}, "stopped or paused"),
    ],
)
def test_a_paused_script_is_ended_through_the_dashboard(robot, run, event, cause):
    robot.when(past(robot, 2), **event)
    with pytest.raises(pdlang.RunError, match=cause):
        run(f"$DOUT[1] := ON\n{LONG_MOVE}", SAFE_OFF)
    assert set(robot.log[2:]) == {"dashboard stop"}
    assert robot.levels_of(0) == [1, 0]


def test_a_pause_that_is_over_at_once_ends_the_move_too(robot, run):
    robot.when(lambda: robot.runtime_state == PAUSED, runtime_state=PLAYING)
    robot.when(past(robot, 2), runtime_state=PAUSED)
    with pytest.raises(pdlang.RunError, match="stopped or paused"):
        run(LONG_MOVE)
    assert (robot.runtime_state, np.degrees(robot.joints[0]) < 10) == (STOPPED, True)


def test_the_program_that_follows_a_stopped_script_is_left_alone(robot, run):
    robot.when(lambda: robot.runtime_state == STOPPED and robot.setpoints, runtime_state=PLAYING)
    robot.when(past(robot, 2), lambda: robot.stop("pendant stop"))
    with pytest.raises(pdlang.RunError, match="stopped or paused"):
        run(LONG_MOVE)
    assert (robot.log[2:], robot.runtime_state) == (["pendant stop"], PLAYING)


@pytest.mark.parametrize("only_control", [True, False])
def test_a_dropped_socket_is_a_fault_and_nothing_reconnects(robot, run, only_control):
    before = []

    def drop():
        robot.drop(only_control)
        before.extend([len(robot.connections), len(robot.setpoints)])

    robot.when(past(robot, 2), drop)
    with pytest.raises(pdlang.RunError, match="the connection is lost"):
        run(f"$DOUT[1] := ON\n{LONG_MOVE}", SAFE_OFF)
    wait_until(lambda: robot.runtime_state == STOPPED)
    assert [len(robot.connections), len(robot.setpoints)] == before
    assert set(robot.log[2:]) == {"dashboard stop"}
    assert robot.levels_of(0) == ([1, 0] if only_control else [1])


def test_start_takes_control_again_after_a_fault(robot, connect):
    robot.when(past(robot, 2), lambda: robot.drop(only_control=True))
    with connect(LONG_MOVE) as controller:
        with pytest.raises(pdlang.RunError, match="the connection is lost"):
            controller.run()
        controller.start()
        controller.load_source(program("MOVE TO {1, , , , , }"))
        controller.run()
    assert (robot.log.count("upload"), np.degrees(robot.joints[0])) == (2, pytest.approx(1))


def test_a_silent_link_is_named_and_the_watchdog_stops_the_robot(robot, run):
    robot.when(past(robot, 2), is_silent=True)
    with pytest.raises(pdlang.RunError, match="no feedback has come for 1500 ms"):
        run(LONG_MOVE, timeout_ms=1500)
    wait_until(lambda: "watchdog stop" in robot.log)


def test_no_output_turns_on_after_an_emergency_stop(robot, connect):
    """The feeder is held up meanwhile, so that it has periods from before the stop to catch up with."""
    with connect(f"{LONG_MOVE} ADVANCE\nWHILE TRUE DO\nPULSE $DOUT[2] FOR 4\nDELAY 4\nENDWHILE") as controller:
        since, stopped = hold_up_feeder(robot, controller, 2, periods=60), []
        stop = {"safety": EMERGENCY_STOP, "runtime_state": PAUSED}
        robot.when(lambda: since() == 50, lambda: stopped.append(robot.period), **stop)
        with pytest.raises(pdlang.RunError, match="emergency stop"):
            controller.run()
    rises = [period for period, _, level in robot.output_changes if level]
    assert max(rises) <= stopped[0]
    assert robot.outputs == 0


def test_an_emergency_stop_leaves_each_output_at_its_stop_level(robot, run):
    robot.outputs = 0b100
    robot.when(past(robot, 2), safety=EMERGENCY_STOP, runtime_state=PAUSED)
    pulses = "PULSE $DOUT[2] FOR 99000 ADVANCE\nPULSE $DOUT[3] FOR 99000 ADVANCE"
    handler = "CONDITION[1]:\nWHEN STOP DO\n$DOUT[4] := OFF\n$DOUT[5] := ON\nENDCONDITION\nENABLE CONDITION[1]"
    ports = 'ports = { "DOUT[1]" = { address = 0, safe = true }, "DOUT[2..5]" = 1 }'
    with pytest.raises(pdlang.RunError, match="emergency stop"):
        run(f"{handler}\n{pulses}\n$DOUT[4] := ON\n{LONG_MOVE}", ports)
    assert [robot.levels_of(address) for address in range(5)] == [[1], [1, 0], [0, 1], [1, 0], []]


def test_a_kill_in_mid_move_brakes_the_arm_and_ends_the_pulse_and_the_script(robot, connect, tmp_path):
    connect()  # for its cell file
    (tmp_path / "demo.pdl").write_text(program(f"PULSE $DOUT[1] FOR 99000 ADVANCE\n{LONG_MOVE}"))
    options = ["--robot", "ur5e", "--cell", "cell.toml", "--backend", "ur", "--enable"]
    with subprocess.Popen([sys.executable, "-m", "pdlang", "run", "demo.pdl", *options], cwd=tmp_path) as process:
        robot.when(past(robot, 2), process.kill)
    wait_until(lambda: (robot.runtime_state, robot.outputs) == (STOPPED, 0))
    assert robot.levels_of(0) == [1, 0]
    assert "watchdog stop" not in robot.log
    assert_within_limits(targets(robot))


def test_a_guarded_move_latches_the_contact_and_brakes_without_waiting_for_the_lead(robot, connect):
    """The programs are 36 degrees ahead."""
    contact_deg = []
    robot.when(past(robot, 5), lambda: contact_deg.append(np.degrees(robot.joints[0])), extra_inputs=0b1000)
    handler = "CONDITION[1]:\nWHEN $DIN[4] DO\ncontact := ARM_JNTP\nCANCEL CURRENT\nENDCONDITION"
    body = f"$ARM_SPD_OVR := 10\n{handler}\n{LONG_MOVE} WITH CONDITION[1]"
    with connect() as controller:
        controller.load_source(program(body, "VAR contact : JOINTPOS"))
        controller.run()
        assert controller.variables["contact[1]"] == pytest.approx(contact_deg[0])
    assert targets(robot)[-1, 0] < 15
    assert_within_limits(targets(robot))


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        ({"runtime_state": PLAYING}, "another program is playing or paused"),
        ({"runtime_state": PAUSED}, "another program is playing or paused"),
        ({"mode": 3}, "not powered"),
        ({"safety": EMERGENCY_STOP}, "emergency stop"),
        ({"is_remote": False}, "enable remote control"),
        ({"held_fields": ["tool_digital_output_mask"]}, "a fieldbus adapter holds its tool_digital_output_mask"),
        ({"held_fields": ["input_int_register_0"]}, "already in use"),
        ({"is_silent": True}, "has not answered for 1500 ms"),
    ],
)
def test_a_robot_that_is_not_free_is_refused_and_left_as_it_is(robot, run, state, cause):
    vars(robot).update(state)
    with pytest.raises(pdlang.RunError, match=cause):
        run("DELAY 1", timeout_ms=1500)
    assert robot.log == []


def test_a_program_that_starts_while_pdlang_connects_is_left_alone(robot, run):
    robot.when(lambda: ur_robot.DASHBOARD in robot.connections, runtime_state=PLAYING)
    with pytest.raises(pdlang.RunError, match="another program is playing"):
        run("DELAY 1")
    assert robot.log == []


def test_a_robot_that_is_off(robot, run):
    robot.switch_off()
    with pytest.raises(pdlang.RunError, match=f"cannot connect to {robot.host}, port 30004"):
        run("DELAY 1")


def test_another_maker_s_model_is_refused(cell):
    with pytest.raises(pdlang.UsageError, match="no arm of Universal Robots"):
        pdlang.Controller("comau-six", cell("[backends.ur]\nhost = '127.0.0.1'"), backend="ur", enable=True).step(0)
