"""Where weaves, positioners, second arms, belts, sensors and flows meet."""

import numpy as np
import pytest
from support.motions import cartesian_fly, close
from support.running import down, load, run
from support.tracking import DATA, belt_cell, from_the_belt, on_belt, send, sensor_on, with_sensor
from support.welding import TABLE, TWO_ARMS, UP, on_table, to, weave

POINT = f"{DATA}\n  x : XTNDPOS"
FLOW = "$FLOW_TBL[1].FW_CNVRSN := 1000; FLOW_MOD_ON($AOUT[1], 1)"


def on_the_table(body, start=(50, 0, 50), turn=0):
    ready = f"AUX_COOP(ON, 7); {cartesian_fly(0.05)}\n{to('MOVE JOINT', start, turn)}"
    return run(ready + body, POINT, cell={"auxiliary": [TABLE]})


def flow_at(done, time_s):
    return [0, *(event.value for event in done.events if event.name == "$AOUT[1]" and event.t_s <= time_s)][-1]


@pytest.mark.parametrize("kind", [8, 12])
def test_the_sensors_weave_frame_follows_the_seam_and_not_the_wave(kind):
    """The seam runs along +Y under a tool that points down, so the frame's Y is the world's +X."""
    seam = "MOVE LINEAR RELATIVE VEC(0, 23, 0) IN BASE ADVANCE"
    done = with_sensor(sensor_on(kind), weave(), seam, "DELAY 260", send(0, 2), "DELAY 1200")
    x, y, _ = (done.xyz - done.xyz[0]).T
    assert close([x[y > 8].min(), x[y > 8].max()], (-1, 5), 0.01)
    assert close([x[-1], y[-1]], (2, 23), 0.001)


def test_the_sensors_weave_frame_lies_along_a_seam_that_turns_under_a_standing_tool():
    arc = to("MOVE CIRCULAR", (0, -50, 50), 90, more=f"VIA {down(50 / 2**0.5, -50 / 2**0.5, 50)} ADVANCE")
    done = on_the_table(f"{sensor_on(12)}\n{arc}DELAY 300; {send(0, 2)}")
    assert close(on_table(done, [-1]), (0, -48, 50), 0.01)


def test_an_absolute_offset_in_the_user_frame_turns_with_the_part():
    done = on_the_table(f"{sensor_on(10)}; {send(3)}; DELAY 100\n" + to("MOVE LINEAR", (50, 20, 50), 40))
    assert close(on_table(done, [-1]), (53, 20, 50), 0.001)


def test_base_is_no_direction_on_the_part():
    done = on_the_table("MOVE LINEAR RELATIVE VEC(10, 0, 0) IN BASE", turn=90)
    assert close(done.xyz[-1] - TABLE["at"], (10, 50, 50))


def test_a_weave_keeps_its_times_when_the_table_sets_the_pace():
    pace = "$SPD_OPT := SPD_AUX1; $JNT_OVR[7] := 10\n"  # 18 degrees take 2 s, so the seam's 40 mm pass at 20 mm/s
    body = weave(0, TRV_SPD=0.03, LEFT_DWL=100) + pace + to("MOVE LINEAR", (50, 40, 50), 18)
    done = on_the_table(body)
    x, y, _ = on_table(done, done.during("LINEAR")).T
    assert close(np.diff(y[np.flatnonzero(np.diff((x > 51.5).astype(int)) == 1)]), [10, 10, 10], 0.05)


def test_a_home_point_that_was_taught_on_the_part_is_reached():
    done = on_the_table("$ON_POS_TBL[1].OP_POS := ARM_POS; ON_POS(ON, 1); WRITE ($ON_POS_TBL[1].OP_REACHED)", turn=30)
    assert done.out == "TRUE"


def test_speed_and_flow_are_those_over_a_part_that_another_arm_moves():
    done = load(
        f"""MOVE ARM[2] JOINT TO {UP.format(900, 0, 700, 20)}
        ARM_COOP(ON, 2, 1); {cartesian_fly(0.02)}; MOVE JOINT TO {down(0, 0, 50)}; {FLOW}; $DOUT[1] := ON
        MOVE LINEAR TO {down(30, 0, 50)} ADVANCE SYNCMOVE ARM[2] TO {UP.format(900, 60, 700, 25)}
        DELAY 300; WRITE ($ARM_VEL)""",
        cell=TWO_ARMS,
    ).run()
    assert float(done.out) == 0.02
    assert flow_at(done, done.times_of("$DOUT[1]", True)[0] + 0.3) == 20


def test_work_on_a_part_waits_for_the_arm_that_is_still_bringing_it():
    bringing = f"MOVE ARM[2] JOINT TO {UP.format(900, 0, 700, 20)} ADVANCE WITH $ARM_SPD_OVR = 20"
    done = run(f"{bringing}\nARM_COOP(ON, 2, 1); MOVE JOINT TO {down(0, 0, 50)}; WRITE (ARM_POS)", cell=TWO_ARMS)
    assert close([float(number) for number in done.out.strip("<>").split(",")[:3]], (0, 0, 50))


def test_the_program_of_the_carrying_arm_can_end_the_cooperation():
    where = "WRITE (ARM_POS(2), NL)"
    before, during, after = run(
        f"{where}; ARM_COOP(ON, 1); {where}; ARM_COOP(OFF); {where}", cell=TWO_ARMS
    ).out.splitlines()
    assert before == after != during


@pytest.mark.parametrize(
    ("statements", "words"),
    [
        ("CONV_TRACK(CONV_ON, 1, 2); MOVE LINEAR AWAY 5", "a belt cannot carry"),
        ("MOVE ARM[2] ALONG bead", "arm 2 cannot move along a path while it carries the user frame of arm 1"),
    ],
)
def test_what_the_working_arm_could_not_follow_is_refused(statements, words):
    path = "TYPE stop = NODEDEF\n$MAIN_POS\nENDNODEDEF\nVAR bead : PATH OF stop"
    error = run(f"ARM_COOP(ON, 2, 1); {statements}", path, fails=True, cell=belt_cell(speed=0.1) | TWO_ARMS).error
    assert words in error.message


def test_a_weave_and_its_flow_hold_on_a_belt():
    seam = "MOVE LINEAR RELATIVE VEC(30, 0, 0) IN BASE"
    done = on_belt(f"{FLOW}; CONV_TRACK(CONV_INIT_ON, 1); DELAY 500; WRITE ($ARM_VEL)\n{weave()}{seam}\nDELAY 100")
    x, y, _ = (from_the_belt(done) - done.xyz[0])[done.during("LINEAR")].T
    assert close([y.min(), y.max(), x[-1]], (-3, 3, 30), 0.03)
    assert (float(done.out), flow_at(done, 0.4)) == (0, 0)
    assert flow_at(done, 1.0) > 20
