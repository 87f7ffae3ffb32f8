import pickle

import numpy as np
import pytest
from support.running import load, run

import pdlang


@pytest.mark.parametrize(
    ("condition", "remedy"),
    [
        ("$DIN[1] = ON", "--set '$DIN[1]=ON'"),
        ("$DIN[1] AND NOT $DIN[2] AND $DIN[3]", "--set '$DIN[1]=ON' --set '$DIN[3]=ON'"),
        ("$DIN[4] OR $DIN[5]", "--set '$DIN[4]=ON'"),
        ("$AIN[1] > 500", "--set '$AIN[1]=501'"),
        ("$DIN[2]+", "--set '$DIN[2]=ON@1'"),
    ],
)
def test_a_wait_that_cannot_end_shows_what_would_end_it(condition, remedy):
    done = run(f"WAIT FOR {condition}", fails=True)
    assert (done.result.status, done.error.line) == ("blocked", 3)
    assert done.error.hint.endswith(remedy)


def test_a_duration_brakes_on_the_path_and_the_run_can_go_on():
    done = load("MOVE TO {140, 14}").run(duration=0.6)
    assert done.result.status == "stopped"
    assert done.result.time_s == pytest.approx(1.1)
    assert done.q[-1, :2] == pytest.approx([84, 8.4])
    assert done.run().q[-1, :2] == pytest.approx([140, 14])


def test_cycles_are_split_into_moving_and_waiting():
    done = load("CYCLE\nMOVE TO {140}\nDELAY 250\nMOVE TO {0}").run(cycles=2)
    assert (done.result.cycle_times_s, done.result.cycle_moving_s) == ([3.25, 3.25], [3, 3])
    assert done.run(cycles=1).controller.variables["$CYCLE"] == 3


def test_a_run_ends_only_when_its_moves_and_pulses_have():
    done = run("MOVE TO {140} ADVANCE\nPULSE $DOUT[1] FOR 2000 ADVANCE")
    assert done.q[-1, 0] == pytest.approx(140)
    assert done.times_of("$DOUT[1]", False) == [2]


def test_runs_repeat_exactly():
    first, second = (run("MOVE TO {RANDOM, RANDOM}\nMOVE LINEAR AWAY RANDOM(20)") for _ in range(2))
    assert np.array_equal(first.q, second.q)


def test_a_controller_can_be_used_after_a_fault():
    done = load("MOVE TO {200}").run(fails=True)
    assert "axis 1 would reach 200 degrees, outside its range of -170 to 170" in done.error.message
    done.controller.load_source("PROGRAM next\nBEGIN\nMOVE TO {20}\nEND next")
    done.error = None
    assert done.run().q[-1, 0] == pytest.approx(20)


def test_a_value_that_does_not_fit_changes_nothing():
    variables = load("", "VAR p : POSITION").controller.variables
    variables["p"] = (1, 2, 3, 4, 5, 6)
    with pytest.raises(pdlang.PdlError, match="not a REAL"):
        variables["p"] = (9, 9, 9, 9, 9, "x")
    assert variables["p"] == [1, 2, 3, 4, 5, 6, ""]


def test_a_listener_cannot_step_the_controller():
    controller = load("$DOUT[1] := ON").controller
    controller.events.subscribe(lambda _: controller.step(1))
    with pytest.raises(pdlang.PdlError, match="cannot call run or step"):
        controller.run()


def test_an_error_can_pass_between_processes():
    with pytest.raises(pdlang.CheckError) as caught:
        load("MOVE TO nowhere")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
