"""A real arm that follows a belt: the drives get the corrected motion, and a tail that stops it."""

import pytest
from support.hal import wait_until
from support.toy_drive import log_of
from support.tracking import belt_cell, moved

import pdlang


def test_a_host_that_stops_stepping_leaves_the_tracking_arm_braked(toy, given, tmp_path):
    done = toy("CONV_TRACK(CONV_INIT_ON, 1); DELAY 5000", options={"cell": {"conveyor": belt_cell()["conveyor"]}})
    controller = done.controller
    controller.step(2.5)
    wait_until(lambda: len(log_of(tmp_path)) > controller.installation.hardware.arm.sent + 10)
    with pytest.raises(pdlang.RunError, match="fell behind"):
        controller.step(1)
    assert given()[-1] == pytest.approx(controller.joints_deg[0])
    assert moved(done)[[0, 2]] == pytest.approx(0, abs=0.001)
    assert 200 < moved(done)[1] < 260
