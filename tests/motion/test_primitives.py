"""Single moves: tiny ones, turns of the tool, and arcs."""

import math

import numpy as np
import pytest
from support.checker import TICK_S, distance_to_polyline
from support.motions import LAWS, chain, close, nearest, seconds
from support.running import down, load, run

THERE = f"MOVE JOINT TO {down(900, 0)}\n"


@pytest.mark.parametrize("degrees", [1, 70 - 1e-13, 70, 70 + 1e-13, 140])
def test_a_lone_move_takes_the_least_time_and_leaves_other_axes_alone(degrees):
    records = []
    done = load(f"MOVE TO {{{degrees!r}}}")
    done.controller.moves.subscribe(records.append)
    done.run()
    assert records[0].end_s == pytest.approx(degrees / 140 + 0.5 if degrees > 70 else 2 * math.sqrt(degrees / 280))
    assert (done.q[:, 1:] == done.q[0, 1:]).all()


def test_the_acceleration_overrides_scale_each_ramp():
    done = run("$ARM_ACC_OVR := 50; $PROG_ACC_OVR := 50; $ARM_DEC_OVR := 50\nMOVE TO {100}")
    acceleration = np.diff(done.q[:, 0], 2) / TICK_S**2
    assert close([acceleration.max(), acceleration.min()], [70, -140], 0.1)
    done = run(f"{THERE}MOVE LINEAR TO {down(900, 300)} WITH $PROG_ACC_OVR = 20, $PROG_DEC_OVR = 40")
    acceleration = np.diff(done.xyz[done.after("JOINT"), 1], 2) / TICK_S**2
    assert close([acceleration.max(), acceleration.min()], [500, -1000], 10)


def test_a_move_to_where_the_arm_is_takes_no_time_and_fires_its_events_once():
    handler = "n := 0\nCONDITION[1] NODISABLE:\nWHEN AT START DO n += 1\nWHEN AT END DO n += 10\nENDCONDITION"
    done = run(f"{handler}\nMOVE TO $HOME WITH CONDITION[1]\nDELAY 2\nWRITE (n)", "VAR n : INTEGER")
    assert (done.out.strip(), done.result.time_s) == ("11", TICK_S)


@pytest.mark.parametrize("law", LAWS)
def test_moves_of_every_small_length_plan(law):
    lengths = [10.0**power for power in range(-15, 1, 2)] + [0.99e-5, 1e-5, 1.01e-5, 5.72e-7, 5.74e-7]
    moves = [f"MOVE BY {{{size!r}}}\nMOVEFLY LINEAR RELATIVE VEC({size!r}, 0, 0) IN BASE ADVANCE" for size in lengths]
    done = run("\n".join(moves), time_law=law)
    assert close(done.q[-1, 0], sum(lengths), 1e-4)
    assert done.result.time_s < 1


def turned(flanges):
    """The angle between each flange and the next, in degrees."""
    differences = np.linalg.norm(np.diff(flanges[:, :3, :3], axis=0), axis=(1, 2))
    return np.degrees(2 * np.arcsin(differences / math.sqrt(8)))


@pytest.mark.parametrize(("millimetres", "linear"), [(0, 0), (1, 1 / math.pi), (600, 100)])
def test_the_slower_of_travel_and_turn_sets_the_time(millimetres, linear):
    speeds = "$SPD_OPT = SPD_LIN, $LIN_SPD = 0.1, $ROT_SPD = 0.5"
    done = run(f"{THERE}MOVE LINEAR TO {down(900, millimetres, spin=90)} WITH {speeds}")
    rows = done.after("JOINT")
    assert close(done.speed[rows[2:]].max(), linear, 0.01)
    assert close(turned(done.flange[rows]).max() / TICK_S, min(math.degrees(0.5), 9000 / (millimetres or 1)), 0.02)


def test_the_orientation_blends_too():
    done = run(chain([(900, 0), (900, 1, 600, 90), (901, 1, 600, 170)], speed=1))
    assert turned(done.flange[done.after("JOINT")])[100:-100].min() / TICK_S > 20


@pytest.mark.parametrize("kind", ["RS_WORLD", "RS_TRAJ", "EUL_WORLD"])
def test_the_tool_turns_the_short_way(kind):
    done = run(
        f"MOVE JOINT TO {down(900, 0, spin=179)}\nMOVE LINEAR TO {down(900, 0, spin=-179)} WITH $ORNT_TYPE = {kind}"
    )
    assert close(turned(done.flange[done.during("JOINT")[-1] :]).sum(), 2)


@pytest.mark.parametrize("start", [-2600, 2600])
def test_half_a_turn_goes_the_way_that_the_range_allows(start):
    done = run(
        f"MOVE TO {{,,,,,{start}}}\np := ARM_POS\nMOVE LINEAR TO p : POS(0, 0, 0, 0, 0, 180)", "VAR p : POSITION"
    )
    assert close(abs(done.q[-1, 5]), 2420)


@pytest.mark.parametrize(("spin", "turn"), [(170, 0), (-170, 0), (20, 1), (0, -2)])
def test_turn_care_steers_the_last_axis_into_its_turn(spin, turn):
    target = f"POS(900, 100, 600, 0, 180, {spin}, 'T2:{turn}')"
    start = f"MOVE JOINT TO {down(900, 100, spin=-spin)}\n"
    done = run(f"{start}MOVE LINEAR TO {target} WITH $TURN_CARE = TRUE")
    assert close(done.q[-1], run(f"MOVE JOINT TO {target}").q[-1])
    assert close(done.xyz[done.after("JOINT")], (900, 100, 600))


def test_turn_care_refuses_a_turn_of_axis_4():
    done = run(f"{THERE}$TURN_CARE := TRUE\nMOVE LINEAR TO POS(900, 100, 600, 0, 180, 0, 'T1:1')", fails=True)
    assert "another turn of axis 4" in done.error.message


def test_wrist_joints_move_in_proportion_while_the_tool_keeps_to_the_line():
    start, end = (900, -200, 700), (1100, 200, 1000)
    done = run(f"""
        $TOOL := POS(20, 0, 100, 0, 0, 0, ''); $ORNT_TYPE := WRIST_JNT
        MOVE JOINT TO POS({start[0]}, {start[1]}, {start[2]}, 0, 150, 0, '')
        MOVE LINEAR TO POS({end[0]}, {end[1]}, {end[2]}, 20, 60, 40, 'W')""")
    rows = done.after("JOINT")
    tool = (done.flange[rows] @ (20, 0, 100, 1))[:, :3]
    assert distance_to_polyline(tool, [start, end]).max() < 0.001
    wrist = done.q[rows, 3:]
    shares = np.linalg.norm(tool - start, axis=1) / math.dist(start, end)
    assert close(wrist, wrist[0] + shares[:, None] * (wrist[-1] - wrist[0]))
    assert wrist[0, 1] > 0 > wrist[-1, 1]


def test_euler_angles_change_in_proportion():
    body = "MOVE JOINT TO POS(900, 0, 700, -30, 120, 10, '')\nMOVE LINEAR TO POS(900, 0, 700, 30, 160, 50, '')"
    done = run(f"$ORNT_TYPE := EUL_WORLD\n{body}")
    x, y, z = done.flange[done.after("JOINT"), :3, 2].T
    assert close((np.degrees(np.arctan2(y, x)) + 30) / 60, (np.degrees(np.arccos(z)) - 120) / 40, 1e-5)


def on_circle(degrees, radius=100):
    return 900 + radius * math.cos(math.radians(degrees)), radius * math.sin(math.radians(degrees)), 600


def test_rs_traj_carries_the_tool_round_with_the_arc():
    arc = f"MOVE CIRCULAR TO {down(*on_circle(270), spin=90)} VIA {down(*on_circle(100))}"
    done = run(f"$ORNT_TYPE := RS_TRAJ\nMOVE JOINT TO {down(*on_circle(0))}\n{arc}")
    rows = done.after("JOINT")
    assert close(done.flange[rows, :3, 0], ((900, 0, 600) - done.xyz[rows]) / 100, 1e-4)


@pytest.mark.parametrize("sweep", [179, 180, 181, 270, 359])
@pytest.mark.parametrize(("via", "radius"), [(0.02, 100), (0.5, 1), (180 / 270, 100)])
def test_an_arc_passes_its_via_point_and_ends_at_its_target(sweep, via, radius):
    start, through, end = (on_circle(degrees, radius) for degrees in (0, via * sweep, sweep))
    done = run(f"MOVE JOINT TO {down(*start)}\nMOVE CIRCULAR TO {down(*end)} VIA {down(*through)}")
    path = done.xyz[done.during("JOINT")[-1] :]
    assert close(np.linalg.norm(path - (900, 0, 600), axis=1), radius)
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).sum() == pytest.approx(math.radians(sweep) * radius, rel=0.005)
    assert nearest(path, through) < radius / 100 + 0.05
    assert close(path[-1], end)


@pytest.mark.parametrize(
    ("end", "via", "message"),
    [
        ((900, 200), (900, 100), "lie on one line"),
        ((900, 0), (1000, 0), "are the same"),
        ((900, 200), (900, 200), "are the same"),
        ((900, 300), (1700, 150), "out of reach"),
    ],
)
def test_an_impossible_arc_never_starts(end, via, message):
    done = run(f"{THERE}MOVE CIRCULAR TO {down(*end)} VIA {down(*via)}", fails=True)
    assert message in done.error.message
    assert done.error.line == 4
    assert seconds(done.after("JOINT")) <= TICK_S


def test_a_remote_tool_traces_its_line_on_the_carried_part():
    done = run("""
        $TOOL_RMT := TRUE; $TOOL := POS(900, 0, 500, 0, 180, 0, ''); $UFRAME := POS(0, 0, 100, 0, 0, 0, '')
        MOVE JOINT TO POS(-80, 20, 0, 0, 0, 0, '')
        MOVE LINEAR TO POS(80, 40, 0, 0, 20, 60, '') WITH $SPD_OPT = SPD_LIN, $LIN_SPD = 0.1""")
    on_the_part = (np.linalg.inv(done.flange[done.after("JOINT")]) @ (900, 0, 500, 1))[:, :3]
    assert distance_to_polyline(on_the_part, [(-80, 20, 100), (80, 40, 100)]).max() < 0.001
    assert close(np.linalg.norm(np.diff(on_the_part, axis=0), axis=1).max() / TICK_S, 100, 0.1)
    assert close(done.controller.position[:6], (80, 40, 0, 0, 20, 60))


def test_many_turns_about_an_axis_are_all_made():
    assert close(abs(run("MOVE LINEAR ABOUT VEC(0, 0, 1) BY 2520 IN TOOL").q[-1, 5]), 2520)
    assert "axis 6 would reach" in run("MOVE LINEAR ABOUT VEC(0, 0, 1) BY 30000 IN TOOL", fails=True).error.message
    assert "100 times at most" in run("MOVE LINEAR ABOUT VEC(0, 0, 1) BY 1e9 IN TOOL", fails=True).error.message


def test_a_speed_of_next_to_nothing_is_refused():
    done = run("MOVE LINEAR AWAY 10 WITH $SPD_OPT = SPD_LIN, $LIN_SPD = 1e-300", fails=True)
    assert "$LIN_SPD is too low" in done.error.message
