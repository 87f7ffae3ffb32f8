"""At-home signals, $ARM_VEL, flows and the fast input, judged by the recorded set-points."""

import numpy as np
import pytest
from support.checker import TICK_S
from support.running import down, load, run

import pdlang

HOME = (800, 100, 600)
AT_HOME = f"$ON_POS_TBL[1].OP_POS := {down(*HOME)}; ON_POS_SET_DIG($DOUT[4], 1); ON_POS(ON, 1)"
START = f"MOVE JOINT TO {down(800, -200)}"
SEAM = f"MOVE LINEAR TO {down(800, 200)} WITH $SPD_OPT = SPD_LIN, $LIN_SPD = 0.2"
FLOW = "$FLOW_TBL[1].FW_CNVRSN := 1000; FLOW_MOD_ON($AOUT[1], 1)"


def levels(done, name):
    """The port's value at each tick."""
    changes = [event for event in done.events if event.name == name]
    values = np.array([0, *(event.value for event in changes)])
    return values[np.searchsorted([event.t_s for event in changes], done.t + 1e-9)]


@pytest.mark.parametrize("override", [100, 30])
def test_the_signal_is_on_at_exactly_the_ticks_within_the_tolerance(override):
    recording = load(f"$OP_TOL_DIST := 20\n{AT_HOME}\n{START}\n{SEAM}")
    recording.controller.set("$GEN_OVR", override, at_s=1.5)
    done = recording.run()
    is_near = np.linalg.norm(done.xyz - HOME, axis=1) <= 20
    assert is_near.any()
    assert (levels(done, "$DOUT[4]") == is_near).all()


def test_the_signal_is_on_when_the_move_ends_however_small_the_tolerance():
    body = f"$OP_TOL_DIST := 0.000001\n{AT_HOME}\nMOVE TO {down(*HOME)}\nWRITE ($DOUT[4], $ON_POS_TBL[1].OP_REACHED)"
    assert run(body).out == "TRUETRUE"


def test_the_orientation_counts_but_a_later_tool_does_not():
    turned = f"MOVE TO {down(*HOME, spin=3)}\nWRITE ($DOUT[4])"
    other_tool = f"MOVE TO {down(*HOME)}\n$TOOL := POS(0, 0, 90, 0, 0, 0)\nDELAY 10\nWRITE ($DOUT[4])"
    assert run(f"{AT_HOME}\n{turned}\n{other_tool}\nON_POS(OFF, 1)\nWRITE ($DOUT[4])").out == "FALSETRUEFALSE"


def test_a_joint_signal_heeds_its_mask_and_leaves_the_other_bits():
    body = """$WORD[2] := 1; $ON_POS_TBL[2].OP_JNT := {20}; ON_JNT_SET($WORD[2], 3, 1, 2); ON_POS(ON, 2)
        WRITE ($WORD[2]); MOVE TO {20, 10}; WRITE ($WORD[2]); MOVE TO {22}; WRITE ($WORD[2])"""
    assert run(body).out.split() == ["1", "5", "1"]


def test_entries_that_share_an_output_do_not_fight():
    second = f"$ON_POS_TBL[2].OP_POS := {down(800, 0)}; ON_POS_SET_DIG($DOUT[4], 2); ON_POS(ON, 2)"
    assert run(f"MOVE TO {down(*HOME)}\n{AT_HOME}\n{second}\nDELAY 10\nWRITE ($DOUT[4])").out == "TRUE"


def test_the_signal_follows_the_arm_while_a_run_that_is_cut_short_brakes():
    body = f"""{START}\n$OP_TOL_DIST := 5\n{AT_HOME}\nMOVE LINEAR TO {down(800, 400)} ADVANCE
        WAIT FOR DISTANCE 280 AFTER START\nWRITE (1 DIV $WORD[1])"""
    done = run(body, fails=True)
    is_near = np.linalg.norm(done.xyz - HOME, axis=1) <= 5
    assert is_near.any()
    assert not is_near[-1]
    assert (levels(done, "$DOUT[4]") == is_near).all()


def test_a_wait_for_a_home_that_is_never_reached_ends_the_run():
    with pytest.raises(pdlang.PdlError, match="nothing in this run can end the wait"):
        load(f"{AT_HOME}\nMOVE LINEAR AWAY 10\nWAIT FOR $DOUT[4]").controller.run()


def test_the_speed_is_that_of_the_moves_own_tool():
    body = f"""{START}
        $SPD_OPT := SPD_LIN; $LIN_SPD := 0.1
        MOVE LINEAR TO {down(800, 0, 400, spin=40)} ADVANCE WITH $TOOL = POS(80, 0, 200, 0, 0, 0)
        WAIT FOR $ARM_VEL > 0.05
        DELAY 500
        WRITE ($ARM_VEL::8::4)
        DELAY 5000
        WRITE ($CRNT_DATA[1].ARM_VEL)"""
    assert [float(word) for word in run(body).out.split()] == [pytest.approx(0.1, abs=5e-4), 0]


def test_a_flow_follows_the_speed_at_every_tick():
    recording = load(f"{START}\n{FLOW}\n{SEAM}")
    recording.controller.set("$GEN_OVR", 50, at_s=2)
    done = recording.run()
    rows, flow = done.during("LINEAR"), levels(done, "$AOUT[1]")
    errors = np.abs(flow - done.speed)[rows]
    assert {200, 100} <= set(flow)
    assert np.percentile(errors, 98) <= 0.6  # a difference of positions blurs the corners of the speed
    assert errors.max() < 10
    assert flow[-1] == 0


def test_a_flow_keeps_its_limits_and_stops_with_the_arm():
    limits = "$FLOW_TBL[1].FW_FLOW_LIM[1] := 30; $FLOW_TBL[1].FW_FLOW_LIM[2] := 150"
    body = f"""{START}\n{limits}\n{FLOW}\n{SEAM.replace("WITH", "ADVANCE WITH")}
        WRITE ($AOUT[1]); DELAY 500; WRITE ($AOUT[1]); LOCK; DELAY 500; WRITE ($AOUT[1])
        UNLOCK; RESUME; DELAY 300; WRITE ($AOUT[1]); FLOW_MOD_OFF(1); DELAY 10; WRITE ($AOUT[1])"""
    assert run(body).out.split() == ["30", "150", "0", "150", "0"]


def test_a_flow_may_follow_an_axis():
    done = run(f"$FLOW_TBL[1].FW_VAR := 2; $FLOW_TBL[1].FW_AXIS := 6\n{FLOW}\nMOVE TO {{,,,,,170}}")
    top_speed = np.radians(np.abs(np.diff(done.q[:, 5]))).max() / TICK_S
    assert levels(done, "$AOUT[1]").max() == pytest.approx(1000 * top_speed, rel=0.01)


def test_a_flow_ends_with_a_fault():
    done = run(
        f"{START}\n{FLOW}\n{SEAM.replace('WITH', 'ADVANCE WITH')}\nDELAY 500\nWRITE (1 DIV $WORD[1])", fails=True
    )
    assert [event.value for event in done.events[-2:]] == [200, 0]


def latching(lock, rest, at_s=2.0011):
    seam = SEAM.replace("WITH", "ADVANCE WITH")
    recording = load(f"{START}\nHDIN_SET(TRUE, {lock})\n{seam}\n{rest}", "VAR p : POSITION; j : JOINTPOS")
    for level, delay_s in ((True, -0.5), (False, 0), (True, 0.1), (False, 0.2)):
        recording.controller.set("$HDIN[1]", level, at_s=at_s + delay_s)
    return recording.run()


def test_the_first_fall_is_latched_between_two_ticks():
    done = latching(
        "FALSE", "DELAY 3000\n$UFRAME := POS(0, 9, 0, 0, 0, 0)\nHDIN_READ(p); HDIN_READ(j)\nWRITE (p.Y::9::5, j[1]::9)"
    )
    y, axis_1 = map(float, done.out.split())
    assert y == pytest.approx(np.interp(2.0011, done.t, done.xyz[:, 1]), abs=1e-3)
    assert axis_1 == pytest.approx(np.interp(2.0011, done.t, done.q[:, 0]), abs=1e-3)
    assert done.xyz[-1, 1] == pytest.approx(200)


def test_the_fall_may_lock_the_arm():
    done = latching("TRUE", "WAIT FOR $HDIN[1]-\nDELAY 500\nHDIN_READ(p)\nWRITE (p.Y)\nCANCEL CURRENT; UNLOCK; RESUME")
    assert 0 < done.xyz[-1, 1] - float(done.out) < 20


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("ON_POS(ON, 1)", "OP_POS is uninitialised"),
        ("ON_POS(ON, 9)", "from 1 to 8"),
        ("ON_POS_SET_DIG(flag, 1)", "needs an output port"),
        ("ON_POS_SET($WORD[1], 33, 1)", "from 1 to 32"),
        ("ON_JNT_SET_DIG($DOUT[1], 0, 1)", "names no axis"),
        ("$ON_POS_TBL[1].OP_JNT := {0}; ON_JNT_SET_DIG($DOUT[1], 3, 1); ON_POS(ON, 1)", "lacks an axis"),
        ("ON_JNT_SET_DIG($DOUT[1], 64, 1); ON_POS(ON, 1)", "it has 6"),
        ("$ON_POS_TBL[1].OP_TOOL_DSBL := TRUE; ON_POS(ON, 1)", "not supported"),
        ("$ON_POS_TBL[1].OP_REACHED := TRUE", "read-only"),
        ("$FLOW_TBL[1].FW_VAR := 3", "from 1 to 2"),
        (f"$FLOW_TBL[1].FW_START := 5; {FLOW}", "not supported"),
        (f"$FLOW_TBL[1].FW_VAR := 2; $FLOW_TBL[1].FW_AXIS := 7; {FLOW}", "has 6 axes"),
        (f"$FLOW_TBL[1].FW_SPD_LIM[2] := 1; {FLOW}", "no flow for it"),
        (f"$FLOW_TBL[1].FW_FLOW_LIM[1] := 9; $FLOW_TBL[1].FW_FLOW_LIM[2] := 5; {FLOW}", "above its upper"),
        (f"{FLOW}; FLOW_MOD_ON($AOUT[1], 2)", "already follows"),
        ("HDIN_SET(TRUE, FALSE); HDIN_READ(p)", "has been latched"),
    ],
)
def test_a_mistake_is_named(body, words):
    assert words in run(body, "VAR flag : BOOLEAN; p : POSITION", fails=True).error.message


def test_portable_checking_points_out_each_recalled_form_once(write):
    path = write(
        "demo", "HDIN_SET(TRUE, FALSE); HDIN_SET(FALSE, FALSE); $OP_TOL_DIST := $ARM_VEL + STR_TO_IP('1.1.1.1')"
    )
    assert pdlang.check(path) == []
    assert [(found.severity, found.message.partition(":")[0]) for found in pdlang.check(path, portable=True)] == [
        ("warning", "the form of HDIN_SET is recalled"),
        ("warning", "the form of $OP_TOL_DIST is recalled"),
        ("warning", "the form of STR_TO_IP is pdlang's own"),
    ]


def test_a_sensors_offset_counts_as_motion():
    body = f"""MOVE TO {down(*HOME)}\n{AT_HOME}\nSENSOR_TRK(TRUE)
        FOR i := 1 TO 6 DO; $SENSOR_CNVRSN[i] := 1; $SENSOR_GAIN[i] := 100; data[i] := 0; ENDFOR
        $SENSOR_OFST_LIM[1] := 50; $SENSOR_TYPE := 11; $SENSOR_ENBL := TRUE; data[3] := 10
        SENSOR_SET_DATA(data); WAIT FOR $ARM_VEL > 0.01; WRITE ($DOUT[4]); DELAY 300"""
    done = run(body, "VAR i : INTEGER; data : ARRAY[6] OF REAL")
    [left_s] = done.times_of("$DOUT[4]", False)
    distances = np.linalg.norm(done.xyz - HOME, axis=1)
    assert (done.out, left_s) == ("TRUE", pytest.approx(done.t[distances <= 1][-1] + TICK_S))


def test_a_light_barrier_of_the_cell_latches_the_arm():
    probe = {"name": "probe", "on": "flange", "box": [10, 10, 100], "at": [0, 0, 50]}
    barrier = {"beam": [[700, 0, 520], [900, 0, 520]], "input": "HDIN[1]", "inverted": True}
    body = f"{START}\nHDIN_SET(TRUE, FALSE)\n{SEAM}\nHDIN_READ(p)\nWRITE (p.Y)"
    done = run(body, "VAR p : POSITION", cell={"body": [probe], "sensor": [barrier]})
    assert float(done.out) == pytest.approx(-5, abs=0.11)
