"""Hold, override and cancel change the timing, never the path."""

import numpy as np
import pytest
from support.checker import TICK_S, distance_to_polyline
from support.motions import CORNER, LAWS, chain, close, fly_through, nearest, seconds
from support.running import down, load, program, run

SMALL = [(900, -40, 600), (900, 0, 600), (940, 0, 600), (940, 5, 600), (900, 30, 600)]
THERE = f"MOVE JOINT TO {down(*CORNER[0])}\n"


def at(done, time_s):
    return done.xyz[round(time_s / TICK_S)]


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("distance", [0.01, 5])
def test_a_hold_at_any_moment_stays_on_the_path(law, distance):
    plain, rows = fly_through(SMALL, law, speed=0.5, distance=distance)
    for hold_s in np.linspace(plain.t[rows[0]], plain.t[-1], 9)[1:-1]:
        done = load(chain(SMALL, speed=0.5, distance=distance), time_law=law)
        controller = done.controller
        controller.step(hold_s)
        for pause_s in (0.004, 0.5):  # the second hold comes while the arm is speeding up again
            controller.hold()
            controller.step(pause_s)
            controller.start()
            controller.step(0.01)
        done.run()
        assert distance_to_polyline(done.xyz[rows[0] :: 3], plain.xyz[rows[0] - 1 :]).max() < 0.01
        assert close(done.xyz[-1], SMALL[-1])


def test_a_hold_during_the_last_braking_does_not_start_the_next_move():
    done = load("MOVE TO {10} ADVANCE\nMOVE TO {, 10}")
    done.controller.step(0.37)
    done.controller.hold()
    done.controller.step(2)
    assert close(done.controller.joints_deg[:2], (10, 0), 1e-9)


def test_a_locked_arm_starts_again_only_after_resume_and_keeps_its_override():
    done = run("$GEN_OVR := 40\nMOVE TO {140} ADVANCE\nDELAY 501\nLOCK\nDELAY 500\nUNLOCK\nDELAY 500\nRESUME")
    assert (done.q[450:752] == done.q[450]).all()
    assert close(np.diff(done.q[752:, 0]).max() / TICK_S, 56)


@pytest.mark.parametrize("law", LAWS)
def test_an_override_scales_the_speed_everywhere(law):
    full, slow = (run(f"$GEN_OVR := {percent}\n{chain(SMALL, speed=1)}", time_law=law) for percent in (100, 25))
    assert close(slow.q[::4], full.q[: len(slow.q[::4])], 1e-4)


def test_the_path_does_not_depend_on_the_override_when_moves_come_one_by_one():
    body = chain(SMALL, speed=1.5, distance=2).replace("ADVANCE", "ADVANCE\n$STRESS_PER := 2")
    full, slow = (run(f"$GEN_OVR := {percent}\n{body}") for percent in (100, 25))
    assert close(slow.q[::4], full.q[: len(slow.q[::4])], 1e-4)


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("change_ms", [30, 2000])
def test_a_live_override_acts_within_the_move(law, change_ms):
    move = f"MOVE LINEAR TO {down(700, 400)} ADVANCE WITH $SPD_OPT = SPD_LIN, $LIN_SPD = 0.1"
    done = run(f"{THERE}{move}\nDELAY {change_ms}\n$ARM_OVR := 30\nDELAY 3000\n$ARM_OVR := 100", time_law=law)
    changed = done.after("JOINT")[change_ms // 2 :]
    assert done.speed[changed[150:1490]].max() < 30.01
    assert done.speed[changed[1500:]].max() > 99


def test_outputs_change_on_arrival_after_advance_and_at_a_place_on_the_path():
    handler = "CONDITION[1]:\nWHEN DISTANCE 100 AFTER START DO $DOUT[3] := ON\nENDCONDITION\n"
    body = f"{THERE}$DOUT[1] := ON\nMOVE LINEAR TO {down(*CORNER[1])} ADVANCE{{}}\n$DOUT[2] := ON"
    plain, done = run(body.format("")), run(handler + body.format(" WITH CONDITION[1]"))
    [arrived], [started], [passed] = (done.times_of(f"$DOUT[{port}]", True) for port in (1, 2, 3))
    assert arrived == started
    assert close(at(done, arrived), CORNER[0])
    assert close(at(done, passed), (800, -200, 600), 0.75)
    assert (done.q == plain.q).all()


@pytest.mark.parametrize("law", LAWS)
def test_after_a_cancel_no_event_fires_and_the_arm_is_where_it_stopped(law):
    handler = "CONDITION[1]:\nWHEN AT END DO $DOUT[1] := ON\nENDCONDITION\n"
    body = f"MOVE LINEAR TO {down(*CORNER[1])} ADVANCE WITH CONDITION[1]\nDELAY 150\nCANCEL ALL\nDELAY 900"
    done = run(handler + THERE + body, time_law=law)
    assert not done.events
    assert distance_to_polyline(done.xyz[done.after("JOINT")], CORNER[:2]).max() < 0.001
    assert 701 < done.controller.position[0] == pytest.approx(done.xyz[-1, 0])
    assert done.xyz[-1, 0] < 900


def cancelling(action, body):
    return f"CONDITION[1]:\nWHEN $TIMER[1] > 2200 DO {action}\nENDCONDITION\nENABLE CONDITION[1]\n{body}"


@pytest.mark.parametrize("action", ["CANCEL CURRENT", "CANCEL ALL"])
def test_looking_ahead_does_not_change_what_a_cancel_drops(action):
    points = [(700 + 200 * (k % 2), 100 * k - 200, 600) for k in range(7)]
    body = chain(points, speed=0.4, distance=2)
    ahead, one_by_one = (run(cancelling(action, text)) for text in (body, body.replace("ADVANCE", "ADVANCE\nDELAY 0")))
    passed = [[bool(nearest(done.xyz, point) < 2.1) for point in points] for done in (ahead, one_by_one)]
    assert passed[0] == passed[1]
    assert passed[0].count(False) == (1 if action == "CANCEL CURRENT" else 2)


def test_a_bad_point_in_a_run_faults_after_the_arm_has_stopped_at_the_one_before():
    done = run(chain([*CORNER, (3000, 0, 600), CORNER[0]]), fails=True)
    assert done.error.line == done.line_of("3000")
    assert close(done.xyz[-1], CORNER[2])


def test_the_end_of_a_run_brakes_on_the_path():
    done = load(chain(CORNER)).run(duration=1.4)
    assert 0.09 < seconds(done.t[done.t > 1.4]) < 0.11
    assert distance_to_polyline(done.xyz[done.after("JOINT")], CORNER).max() < 0.001


def test_a_move_that_a_cancel_makes_impossible_faults_at_its_own_line():
    arc = f"MOVE CIRCULAR TO {down(700, 100)} VIA {down(700, -50)}"
    handler = "CONDITION[1]:\nWHEN $DOUT[1] DO CANCEL CURRENT\nENDCONDITION\nENABLE CONDITION[1]\n"
    done = load(f"{handler}{THERE}MOVE LINEAR TO {down(800, -200)} ADVANCE\n{arc}")
    done.controller.moves.subscribe(lambda move: done.controller.set("$DOUT[1]", True, move.end_s + 1e-9))
    done.run(fails=True)
    assert done.error.line == done.line_of("CIRCULAR")
    assert done.error.message.startswith("after the cancel, the arc's")


def test_ending_one_program_keeps_the_move_of_another():
    done = load("MOVE TO {100}", attributes="DETACH")
    done.controller.load_source(program("MOVE TO {0, 20}", name="other", attributes="DETACH"))
    done.controller.load_source(program("DELAY 300\nDEACTIVATE demo", name="stopper", attributes="NOHOLD"))
    done.run()
    assert done.q[:, 0].max() < 30
    assert close(done.q[-1, :2], (0, 20))
