"""T3 counts axis 5, but a generator may have counted axis 3."""

import pytest
from support.running import run

ROBOT = "comau-nj220"
TARGET = "JNTP_TO_POS({0, 40, %d, 20, 50, 10}, p); POS_SET_CNFG(p, STR_CAT(POS_GET_CNFG(p), ' T3:-1'))"
NEAR_IT = "MOVE TO {0, 40, %d, 20, 45, 10}; $TURN_CARE := TRUE"


def go(trajectory, elbow, fails=False):
    body = f"{TARGET % elbow}\n{NEAR_IT % elbow}\nMOVE {trajectory} TO p"
    return run(body, "VAR p : POSITION", fails, robot=ROBOT)


@pytest.mark.parametrize("trajectory", ["JOINT", "LINEAR"])
def test_a_t3_that_is_true_of_axis_3_is_accepted(trajectory):
    assert go(trajectory, -190).q[-1] == pytest.approx([0, 40, -190, 20, 50, 10], abs=1e-4)


@pytest.mark.parametrize("trajectory", ["JOINT", "LINEAR"])
def test_one_that_is_true_of_neither_is_not(trajectory):
    assert "axis 5" in go(trajectory, -150, fails=True).error.message
