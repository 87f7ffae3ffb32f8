"""The operator takes an arm that a belt or a sensor has moved."""

import pytest
from support.tracking import DATA, belt_cell, send, sensor_on


def test_a_jog_during_a_hold_leaves_the_offset_in_force(teach):
    body = f"{sensor_on(11)}; {send(10)}\nDELAY 500\nMOVE LINEAR AWAY 20"
    done = teach(":run 0.4 s\n:jog z -5\n:start", body, DATA, cell=belt_cell())
    assert done.xyz[-1] - done.xyz[0] == pytest.approx((10, 0, 20), abs=0.01)


def test_the_arm_catches_up_with_the_belt_after_a_jog(teach):
    body = "CONV_TRACK(CONV_INIT_ON, 1)\nDELAY 500\nMOVE LINEAR AWAY 20\n"
    body += "here := ARM_POS; WRITE (here.Y - $CONV_SHIFT[1], NL)"
    done = teach(":run 0.4 s\n:jog z -5\n:start", body, "VAR here : POSITION", cell=belt_cell())
    assert float(done.answers[-1]) == pytest.approx(0, abs=0.03)


def test_the_operator_goes_on_from_where_a_failed_arm_has_stopped(teach):
    done = teach(":run\n:jog y -10", "CONV_TRACK(CONV_INIT_ON, 1); DELAY 9000", ok=False, cell=belt_cell(speed=600))
    assert "out of reach" in done.remarks
    assert done.xyz[-1, 1] == pytest.approx(done.xyz[:, 1].max() - 10, abs=0.01)
