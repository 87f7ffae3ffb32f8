"""Every run here is also judged by the independent checker: limits, and rest at both ends."""

import numpy as np
import pytest
from support.checker import TICK_S, Limits, comau_flange, violations
from support.motions import close
from support.running import SIX_LENGTHS, down, load
from support.tracking import DATA, OVER_THE_BELT, belt_cell, moved, send, sensor_on, with_sensor

import pdlang
from pdlang.motion.online.records import KERNELS

WAIT = "DELAY 300"
SLOWLY = "WITH $SPD_OPT = SPD_LIN, $LIN_SPD = 0.1"
TURNED_FRAME = "$UFRAME := POS(100, 0, 0, 0, 0, 90, '')"


@pytest.mark.parametrize(
    ("kind", "expected"),
    [(5, (-4, 0, -8)), (6, (0, 4, 8)), (7, (4, 0, 8)), (9, (-2, 0, -4)), (10, (0, 2, 4)), (11, (2, 0, 4))],
)
def test_each_frame_at_rest(kind, expected):
    done = with_sensor(TURNED_FRAME, sensor_on(kind), send(2, 0, 4), "DELAY 20", send(2, 0, 4))
    assert close(moved(done), expected)


@pytest.mark.parametrize("kind", [8, 12])
def test_the_weave_frame_lies_along_the_travel(kind):
    """The tool travels along +Y and points down, so the frame's Y is the world's +X."""
    done = with_sensor(
        sensor_on(kind), f"MOVE LINEAR RELATIVE VEC(0, 40, 0) IN BASE ADVANCE {SLOWLY}", "DELAY 100", send(1, 3, 2)
    )
    assert close(moved(done), (3, 41, -2))


@pytest.mark.parametrize("kind", [8, 12])
def test_the_weave_frame_is_the_tools_if_the_first_data_come_at_rest(kind):
    """The tool points down, with its X along the world's -X. The line that has ended gives no direction."""
    done = with_sensor(sensor_on(kind), "MOVE LINEAR RELATIVE VEC(0, 10, 0) IN BASE", WAIT, send(1, 3, 2))
    assert close(moved(done), (-1, 13, -2))


def test_the_weave_frame_does_not_swing_with_a_weave():
    wave = "$WEAVE_TBL[1].WV_LEFT_AMP := 2; $WEAVE_TBL[1].WV_RIGHT_AMP := 2; $WEAVE_TBL[1].WV_LENGTH_WAVE := 10"
    start = f"{wave}; $WEAVE_MODALITY := 1; {sensor_on(12)}; MOVE LINEAR AWAY 1"
    seam = "MOVE LINEAR RELATIVE VEC(0, 20, 0) IN BASE ADVANCE WITH $WEAVE_NUM = 1, $SPD_OPT = SPD_LIN, $LIN_SPD = 0.02"
    plain, shifted = (with_sensor(start, seam, "DELAY 100", send(0, y)) for y in (0, 3))
    rows = plain.during("RELATIVE")[200:]
    assert close(shifted.xyz[rows] - plain.xyz[rows], (3, 0, 0))


def test_on_a_positioner_the_weave_frame_lies_along_the_seam():
    """The table turns a quarter while the tool goes along the part's X, which ends up as the world's Y."""
    cell = {
        "start": [*OVER_THE_BELT, 0],
        "auxiliary": [{"kind": "rotary", "at": [800, 0, 500], "range": [-720, 720], "speed": 90}],
    }
    body = f"AUX_COOP(ON, 7); {sensor_on(12)}; x.POS := {down(20, 0, 450)}; x.AUX[1] := 90"
    done = load(f"{body}\nMOVE LINEAR TO x ADVANCE\n{send(3)}", f"{DATA}\n  x : XTNDPOS", cell=cell).run()
    assert close(comau_flange(SIX_LENGTHS, done.q[-1, :6])[0, :3, 3], (800, 23, 950), 0.02)


def test_an_absolute_offset_turns_with_the_tool():
    done = with_sensor(sensor_on(9), send(5), "MOVE ABOUT VEC(0, 0, 1) BY 90 IN BASE")
    assert close(moved(done), (0, -5, 0))


def test_a_turn_is_about_the_tool_point():
    done = with_sensor("$TOOL := POS(0, 0, 200, 0, 0, 0, '')", sensor_on(7), send(0, 0, 0, 2), send(0, 0, 0, 3))
    assert close(done.flange @ [0, 0, 200, 1], done.flange[0] @ [0, 0, 200, 1], 1e-4)
    assert close(done.flange[-1, :3, 2], (0, np.sin(np.radians(5)), -np.cos(np.radians(5))), 1e-4)


def test_counts_gains_and_the_offset_in_force():
    settings = "$SENSOR_CNVRSN[1] := 10; $SENSOR_GAIN[3] := 50"
    done = with_sensor(sensor_on(11), settings, send(30, 0, 8), WAIT, "SENSOR_GET_OFST(data); WRITE (data[1], data[3])")
    assert close(moved(done), (3, 0, 4))
    assert [float(each) for each in done.out.split()] == [3, 4]


def test_a_correction_is_spread_over_its_time():
    done = with_sensor(sensor_on(11), "$SENSOR_TIME := 400", send(0, 0, 4))
    assert close(np.interp([0.1, 0.2, 0.42], done.t, done.xyz[:, 2] - done.xyz[0, 2]), (1, 2, 4), 0.1)


def test_coming_back_from_type_0_resets_the_origin():
    off_and_on = f"$SENSOR_TYPE := 0; {send(0, 0, 50)}; $SENSOR_TYPE := 11"
    assert close(moved(with_sensor(sensor_on(11), send(0, 0, 3), WAIT, off_and_on, send(0, 0, 3))), (0, 0, 6))


def test_switching_off_and_on_keeps_the_origin():
    """As the comments in Comau's ROS 2 driver say of a real controller."""
    off_and_on = "$SENSOR_ENBL := FALSE; SENSOR_TRK(FALSE); DELAY 100; SENSOR_TRK(TRUE); $SENSOR_ENBL := TRUE"
    assert close(moved(with_sensor(sensor_on(11), send(0, 0, 3), WAIT, off_and_on, send(0, 0, 4))), (0, 0, 4))


def test_an_offset_stays_for_later_moves_until_the_sensor_is_switched_off():
    line = f"MOVE LINEAR TO {down(800, 0, 940)}"
    done = with_sensor(sensor_on(11), send(4), line, WAIT, "WRITE (ARM_POS); $SENSOR_ENBL := FALSE", line)
    assert done.out.strip(" <").startswith("804.0")
    assert close(done.xyz[-1], (800, 0, 940))


def test_a_sensor_that_is_switched_on_during_a_slow_move_acts_at_once():
    done = with_sensor(f"MOVE LINEAR AWAY 60 ADVANCE {SLOWLY}", "DELAY 101", sensor_on(11), send(4))
    assert close(done.xyz[200, 0], done.xyz[0, 0] + 4)
    assert close(moved(done), (4, 0, 60))


def test_a_move_that_takes_the_whole_arm_ends_before_the_sensor_acts():
    done = with_sensor("MOVE BY {20} ADVANCE", "DELAY 101", sensor_on(11), send(0, 0, 4))
    assert close(done.xyz[done.during("MOVE"), 2], done.xyz[0, 2])
    assert close(moved(done)[2], 4)


def test_moves_leave_headroom_only_while_a_sensor_is_on():
    done = with_sensor(
        "MOVE BY {20}", sensor_on(11), "MOVE BY {-20}", "$SENSOR_ENBL := FALSE; SENSOR_TRK(FALSE)", "MOVE BY {20.0}"
    )
    whole, shared, again = (len(done.during(text)) for text in ("{20}", "{-20}", "{20.0}"))
    assert close([shared * 0.6**0.5, again], whole, 2)


def test_a_lock_stops_the_offset():
    done = with_sensor(sensor_on(11), send(30), "DELAY 50; LOCK; DELAY 200; UNLOCK; RESUME")
    assert close(done.speed[60:120], 0, 0)
    assert close(moved(done), (30, 0, 0))


def test_data_without_effect_are_warned_of():
    done = with_sensor("$SENSOR_TYPE := 11; $SENSOR_ENBL := TRUE", send(5))
    assert "without SENSOR_TRK" in done.diagnostics[0].message
    assert close(moved(done), 0, 0)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        (f"$SENSOR_OFST_LIM[1] := 5; {send(3)}; {send(3)}", "6 mm, and $SENSOR_OFST_LIM[1] is 5"),
        (send(0, 0, 0, 0, 100), "100 degrees, and $SENSOR_OFST_LIM[2] is 90"),
        (f"$SENSOR_CNVRSN[2] := 0; {send(0, 1)}", "$SENSOR_CNVRSN[2] is 0"),
        (send(1e30), "far past"),
        (f"$SENSOR_TYPE := 2; {send(1)}", "$SENSOR_TYPE 2"),
        ("SENSOR_SET_DATA(data)", "uninitialised"),
        (send(1500), "the sensor's offset carries the tool out of reach"),
    ],
)
def test_what_cannot_be_done(statement, message):
    assert message in with_sensor(sensor_on(7), statement, fails=True).error.message


def test_an_offset_that_fails_at_rest_is_blamed_on_the_statement_that_sent_it():
    error = with_sensor(sensor_on(7), send(1500), WAIT, fails=True).error
    assert "SENSOR_SET_DATA" in error.place.source.text.splitlines()[error.line - 1]


def test_an_offset_goes_through_the_wrist_singularity_in_its_plane():
    done = with_sensor(sensor_on(11), send(0, 0, 5), WAIT, send(0, 0, -5), cell={"start": [0, 0, -90, 0, 0, 0]})
    assert close(moved(done), (0, 0, -5))
    assert done.q[:, 4].min() < 0 < done.q[:, 4].max()
    assert close(done.q[:, 3], 0)


def test_a_move_that_swings_the_corrected_wrist_too_fast_is_an_error():
    cell = {"start": [0, 0, -90, 0, 20, 0]}
    done = with_sensor(sensor_on(11), send(0, 5), WAIT, "MOVE BY {, , , , -40}", cell=cell, fails=True)
    assert "cannot follow the sensor's offset: axis" in done.error.message


@pytest.mark.parametrize("robot", ["ur5e", "scara", "delta", "iiwa7"])
def test_other_arms(robot):
    model = pdlang.load_robot(robot)
    start = {"iiwa7": [0, 30, 0, -60, 0, 60, 0]}.get(robot)
    done = with_sensor(sensor_on(11), send(1, 1, -1), cell={"robot": robot} | ({"start": start} if start else {}))
    first, last = (model.flange(model.from_display(row)).position for row in done.q[[0, -1]].tolist())
    assert close(np.subtract(last, first) * 1000, (1, 1, -1))


def test_a_drive_is_given_a_tail_that_stops_belt_move_and_offset():
    body = f"CONV_TRACK(CONV_INIT_ON, 1); {sensor_on(11)}\nMOVE LINEAR AWAY 200 ADVANCE\n{send(40)}; DELAY 1000"
    done = load(body, DATA, cell=belt_cell())
    done.controller.step(0.35)
    [arm] = done.controller.machine.arms
    tail = arm.braking_tail(len(done.t) * TICK_S) / arm.robot.units
    done.controller.step(TICK_S)
    whole = np.vstack([done.q, tail])
    assert 20 < len(tail) < 200
    assert not violations(np.arange(len(whole)) * TICK_S, whole, Limits.of(arm.robot), OVER_THE_BELT)


def test_the_trace_does_not_depend_on_who_watches():
    body = f"CONV_TRACK(CONV_INIT_ON, 1); {sensor_on(5)}; {send(4, 0, 0, 2)}\nMOVE LINEAR AWAY 20"
    watched, alone = load(body, DATA, cell=belt_cell()), load(body, DATA, cell=belt_cell())
    for _ in range(30):
        watched.controller.step(0.0137)
    with KERNELS.kept_plain():
        watched.run()
    assert close(watched.q, alone.run().q, 1e-9)


def test_a_move_that_the_offset_pushes_past_a_range_stops_inside_it():
    end = pdlang.load_robot("gantry").axes[0].high * 1000
    cell = {"robot": "gantry", "start": [end - 100, 100, 100]}
    done = with_sensor(sensor_on(11), send(30), WAIT, f"MOVE TO {{{end}}}", cell=cell, fails=True)
    assert done.error.message == "the sensor's offset carries axis 1 out of its range"
    assert close(done.q[-1, 0], end, 2)
