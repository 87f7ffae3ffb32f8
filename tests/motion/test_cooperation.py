"""A positioner, or a second arm, carries the user frame."""

import numpy as np
import pytest
from support.checker import distance_to_polyline
from support.motions import cartesian_fly, close
from support.running import down, load, run
from support.welding import TABLE, TWO_ARMS, UP, on_table, to

import pdlang

TILTING = [TABLE | {"at": [850, 0, 500, 90, 90, 0]}, TABLE | {"at": [0, 0, 0, 180, 90, 90], "on": "aux1"}]
POINTS = "VAR x, v : XTNDPOS\ni : INTEGER"
CORNERS = [(-50, -40, 50), (50, -40, 50), (50, 60, 50)]


def speeds(points):
    return np.linalg.norm(np.diff(points, axis=0), axis=1) / pdlang.TICK_S


@pytest.mark.parametrize("law", ["trapezoid", "s-curve"])
def test_lines_blends_and_speeds_hold_on_a_turning_table(law):
    body = f"AUX_COOP(ON, 7); {cartesian_fly(0.03, distance=2)}\n" + to("MOVE JOINT", CORNERS[0], 0)
    body += to("MOVEFLY LINEAR", CORNERS[1], 90, more="ADVANCE") + to("MOVE LINEAR", CORNERS[2], 200)
    done = run(body + "WRITE (ARM_POS)", POINTS, cell={"auxiliary": [TABLE]}, time_law=law)
    points = on_table(done, done.after("JOINT"))
    from_corner = np.linalg.norm(points - CORNERS[1], axis=1)
    assert distance_to_polyline(points[from_corner > 8], CORNERS).max() < 0.002
    assert from_corner.min() == pytest.approx(2, abs=0.01)
    is_held = from_corner[1:] > (8 if law == "s-curve" else 0)  # that law slows in a corner
    assert close(speeds(points)[is_held][200:-200], 30, 0.3)
    assert close([float(number) for number in done.out.strip("<>").split(",")[:3]], CORNERS[2])


def test_an_arc_with_a_weave_on_two_axes():
    weave = "$WEAVE_TBL[1].WV_LEFT_AMP := 2; $WEAVE_TBL[1].WV_LENGTH_WAVE := 8; $WEAVE_MODALITY := 1"
    body = f"AUX_COOP(ON, 8); {weave}; {cartesian_fly(0.03)}\n" + to("MOVE JOINT", (-50, 0, 50), 0, 0)
    body += to("MOVE CIRCULAR", (50, 0, 50), 25, 120, more=f"VIA {down(0, 50, 50)} WITH $WEAVE_NUM = 1")
    done = run(body, POINTS, cell={"auxiliary": TILTING})
    rows = done.during("CIRCULAR")
    plates = done.controller.robot.axes[6].joint.moved(np.radians(done.q[rows, 6]))
    plates = plates @ done.controller.robot.axes[7].joint.moved(np.radians(done.q[rows, 7]))
    x, y, z = 1000 * np.array(plates.inverse().transform(tuple(done.xyz[rows].T / 1000)))
    assert close(z, 50, 0.002)
    assert close([np.hypot(x, y).min(), np.hypot(x, y).max()], (50, 52), 0.005)
    assert close(done.q[-1, 6:], (25, 120))


def test_rounded_points_on_a_turning_table_keep_their_speed():
    body = f"""AUX_COOP(ON, 7); {cartesian_fly(0.05, distance=0.5)}; $MOVE_TYPE := LINEAR; NODE_APP(bead, 300)
        FOR i := 1 TO 300 DO
          x.POS := POS(ROUND(6000 * COS(i * 0.37)) / 100, ROUND(6000 * SIN(i * 0.37)) / 100, 50, 0, 180, 0, '')
          x.AUX[1] := -ROUND(3.7 * i) / 10; bead.NODE[i].$MAIN_XTND := x
        ENDFOR
        MOVE JOINT TO bead.NODE[1].$MAIN_XTND
        MOVE ALONG bead"""
    nodes = "TYPE stop = NODEDEF\n$MAIN_XTND\nENDNODEDEF\n" + POINTS + "\nbead : PATH OF stop"
    done = run(body, nodes, cell={"auxiliary": [TABLE]})
    points = on_table(done, done.during("ALONG"))
    assert close(np.hypot(*points.T[:2]), 60, 0.02)
    assert close(speeds(points)[250:-250], 50, 1)
    assert done.q[-1, 6] == pytest.approx(-111)


def test_the_table_sets_the_pace_under_spd_aux1_and_the_tool_stays_on_the_part():
    body = "AUX_COOP(ON, 7); $SPD_OPT := SPD_AUX1\n" + to("MOVE JOINT", CORNERS[0], 0)
    body += "$JNT_OVR[7] := 20; $JNT_OVR[1] := 1\n" + to("MOVE LINEAR", CORNERS[0], 60)
    done = run(body, POINTS, cell={"auxiliary": [TABLE]})
    rows = done.during("LINEAR")
    assert close(on_table(done, rows), CORNERS[0], 0.002)
    assert np.diff(done.q[rows, 6]).max() / pdlang.TICK_S == pytest.approx(18)


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("AUX_COOP(ON, 3)", "axis 3 is no auxiliary axis"),
        ("AUX_COOP(ON, 8)", "does not say where it is"),
        ("ARM_COOP(ON)", "needs a second arm"),
        (f"MOVE LINEAR TO {down(800, 0)} WITH $SPD_OPT = SPD_AUX3", "no such auxiliary axis"),
        ("AUX_COOP(ON, 7); MOVE LINEAR AWAY 5 WITH $TOOL_RMT = TRUE", "remote tool"),
    ],
)
def test_what_cannot_cooperate_is_refused(statement, words):
    gun = {"kind": "linear", "range": [0, 100], "speed": 100}
    assert words in run(statement, cell={"auxiliary": [TABLE, gun]}, fails=True).error.message


def on_flange(body):
    """Runs it with arm 2 holding a part upwards. Returns, by tick, the first arm's tool on that part, and its line."""
    ready = (
        f"MOVE ARM[2] JOINT TO {UP.format(900, 0, 700, 20)}\nARM_COOP(ON, 2, 1)\n{cartesian_fly(0.05, distance=2)}\n"
    )
    done, blocks = load(ready + f"MOVE JOINT TO {down(*CORNERS[0])}\n" + body, cell=TWO_ARMS), []
    done.controller.ticks.subscribe(blocks.append)
    done.run()
    robot, base = done.controller.robot, pdlang.Pose.from_mm_deg(*TWO_ARMS["arm2"]["base"])
    first, second = (np.concatenate([block.arms[arm].setpoints.positions for block in blocks]) for arm in range(2))
    tool = (base @ robot.flange(list(second.T))).inverse() @ robot.flange(list(first.T))
    rows = done.after("MOVE JOINT TO")
    assert np.ptp(second[rows], axis=0).max() > 0.1
    return 1000 * np.array(tool.position).T[rows]


@pytest.mark.parametrize("trajectory", ["LINEAR", "JOINT"])
def test_lines_and_blends_hold_on_a_part_that_another_arm_moves(trajectory):
    carrier = f"ARM[2] {trajectory} TO"
    points = on_flange(
        f"""MOVEFLY LINEAR TO {down(*CORNERS[1])} ADVANCE SYNCMOVEFLY {carrier} {UP.format(880, 40, 720, 30)}
        MOVE LINEAR TO {down(*CORNERS[2])} SYNCMOVE {carrier} {UP.format(900, 80, 700, 25)}"""
    )
    from_corner = np.linalg.norm(points - CORNERS[1], axis=1)
    assert distance_to_polyline(points[from_corner > 8], CORNERS).max() < 0.01
    assert 0 < from_corner.min() < 2.01
    assert speeds(points)[200:-200].min() > 10
    assert np.median(speeds(points)) == pytest.approx(50, rel=0.01)


def test_the_working_arm_keeps_its_place_when_the_carrying_arm_moves_alone():
    moves = f"MOVEFLY ARM[2] TO {UP.format(880, 40, 720, 30)} ADVANCE\nMOVE ARM[2] TO {UP.format(900, 80, 700, 25)}"
    points = on_flange(moves + "\nMOVE LINEAR RELATIVE VEC(0, 0, 10) IN UFRAME")
    assert close(points[:, :2], CORNERS[0][:2], 0.01)
    assert close(points[-1], (-50, -40, 60), 0.002)
