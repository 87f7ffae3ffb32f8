import math

import numpy as np
import pytest
from support.checker import TICK_S, distance_to_polyline
from support.motions import CORNER, chain, close, fly_through, jerk_shares, seconds
from support.running import down, load, run

import pdlang

SHAPES = {"cubic": lambda t: 3 * t**2 - 2 * t**3, "cycloidal": lambda t: t - np.sin(math.tau * t) / math.tau}


@pytest.mark.parametrize(
    ("law", "degrees", "time_s"),
    [
        ("cubic", 20, math.sqrt(6 * 20 / 280)),
        ("cubic", 160, 1.5 * 160 / 70),
        ("cycloidal", 20, math.sqrt(math.tau * 20 / 280)),
        ("cycloidal", 160, 2 * 160 / 70),
    ],
)
def test_a_shaped_joint_move_follows_its_formula_in_the_least_time(law, degrees, time_s):
    done = run(f"MOVE TO {{{degrees}}} WITH $ARM_SPD_OVR = 50", time_law=law)
    assert close(done.q[:, 0], degrees * SHAPES[law]((done.t / time_s).clip(max=1)), degrees * 5e-4)


@pytest.mark.parametrize("law", SHAPES)
@pytest.mark.parametrize("move", [f"LINEAR TO {down(900, 200)}", f"CIRCULAR TO {down(900, 200)} VIA {down(1000, 100)}"])
def test_lines_and_arcs_take_the_shape_along_their_length(law, move):
    records = []
    done = load(f"MOVE JOINT TO {down(900, 0)}\nMOVE {move}", time_law=law)
    done.controller.moves.subscribe(records.append)
    done.run()
    rows, move = done.after("JOINT"), records[1]
    length = np.append(0, np.linalg.norm(np.diff(done.xyz[rows], axis=0), axis=1).cumsum())
    shares = (done.t[rows] - move.start_s) / (move.end_s - move.start_s)
    assert close(length / length[-1], SHAPES[law](shares.clip(max=1)), 1e-4)


def test_an_s_curve_adds_one_jerk_time_to_a_long_move():
    done = run("MOVE TO {140}", time_law="s-curve")
    assert close(done.result.time_s, 1.55, TICK_S)
    assert close(jerk_shares(done.q)[0], 1)


@pytest.mark.parametrize("law", ["s-curve", "cycloidal"])
@pytest.mark.parametrize("distance", [0.05, 5, 60])
def test_the_jerk_is_limited_through_blends(law, distance):
    done, rows = fly_through([*CORNER, (800, 100, 700), (1000, 150, 700)], law, speed=0.6, distance=distance)
    assert jerk_shares(done.q).max() < 1.02
    assert done.speed[rows[30:-30]].min() > 1


def test_an_s_curve_costs_little_time_and_keeps_the_path():
    (plain, plain_rows), (smooth, rows) = (fly_through(CORNER, law, distance=30) for law in ("trapezoid", "s-curve"))
    assert seconds(rows) < 1.05 * seconds(plain_rows)
    assert smooth.speed[rows].max() < 250.1
    assert distance_to_polyline(smooth.xyz[rows[::5]], plain.xyz[plain_rows[0] - 1 :]).max() < 0.002


def test_an_s_curve_runs_through_blends_when_moves_come_one_by_one():
    points = [(800 + 40 * (k % 2), 60 * k, 600) for k in range(7)]
    done = run(chain(points, speed=0.5).replace("ADVANCE", "ADVANCE\nDELAY 0"), time_law="s-curve")
    assert jerk_shares(done.q).max() < 1.02
    assert done.speed[done.after("JOINT")[60:-60]].min() > 100
    assert not any(move.blend_shrank for move in done.result.slowdowns.values())


def test_an_unknown_law_is_refused():
    with pytest.raises(pdlang.UsageError, match="no time law 'quintic'"):
        run("", time_law="quintic")


def test_a_slowdown_by_the_jerk_limit_is_reported():
    points = [(900 + 0.05 * (k % 2), 2 * k, 600) for k in range(8)]
    plain, smooth = (fly_through(points, law, speed=0.1)[0].result for law in ("trapezoid", "s-curve"))
    assert not plain.slowdowns
    assert all(move.limiting_axis and move.speed_share < 0.98 for move in smooth.slowdowns.values())
    assert smooth.slowdowns


@pytest.mark.parametrize(("start", "end"), [((1100, 0), (1100, 300)), ((800, 0), (850, 0))])
def test_an_s_curve_adds_about_one_jerk_time_to_a_line_that_never_gets_up_to_speed(start, end):
    done = run(f"MOVE JOINT TO {down(*start)}\nMOVE LINEAR TO {down(*end)}", time_law="s-curve")
    at_the_limit_s = 2 * np.sqrt(np.linalg.norm(np.subtract(end, start)) / 2500)
    assert seconds(done.after("JOINT")) < at_the_limit_s + 0.06
    assert not done.result.slowdowns


@pytest.mark.parametrize("override", [100, 40])
def test_the_note_on_a_corner_gives_the_speed_that_the_s_curve_really_has(override):
    done = run(f"$GEN_OVR := {override}\n{chain(CORNER, mode='FLY_AUTO')}", time_law="s-curve")
    rows = done.after("JOINT")
    [move] = done.result.slowdowns.values()
    lowest = done.speed[rows[len(rows) // 5 : -len(rows) // 5]].min()
    assert move.speed_share == pytest.approx(lowest / (2.5 * override), abs=0.01)


def test_a_sliver_between_two_blends_does_not_slow_the_s_curve():
    def time_s(excess_mm):
        """The blends at both ends of a longer segment leave the excess of it."""
        xs = (800 + k + excess_mm * (k // 2) for k in range(1, 40))
        flights = (f"MOVEFLY LINEAR TO POS({x!r}, 0, 600, 0, 180, 0, '') ADVANCE" for x in xs)
        return run("\n".join([chain([(800, 0, 600)], speed=0.1), *flights]), time_law="s-curve").result.time_s

    assert time_s(1e-11) == pytest.approx(time_s(0), abs=0.01)


def test_the_tool_keeps_to_its_angular_acceleration():
    done = run("MOVE LINEAR ABOUT VEC(0, 0, 1) BY 90 IN TOOL")
    hardest = np.abs(np.radians(np.diff(done.q[:, 5], 2))).max() / TICK_S**2
    assert hardest == pytest.approx(done.controller.robot.cartesian.angular_acceleration, rel=0.01)
