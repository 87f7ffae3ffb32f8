"""Fly-by. Every run also goes through the checker of axis limits."""

import math

import numpy as np
import pytest
from support.checker import TICK_S, distance_to_polyline
from support.motions import CORNER, cartesian_fly, chain, close, fly_through, nearest, seconds
from support.running import down, load, run

from pdlang.motion.plan_cache import PlanCache


def test_a_blend_takes_at_most_half_a_leg_and_drops_no_point():
    points = [(800 + 10 * ((k + 1) // 2), 10 * (k // 2), 600) for k in range(8)]
    done, rows = fly_through(points, mode="FLY_FROM", distance=50)
    for middle in np.mean([points[:-1], points[1:]], axis=0):
        assert nearest(done.xyz[rows], middle) < 0.2
    assert [move.blend_shrank for move in done.result.slowdowns.values()] == [True] * 6


@pytest.mark.parametrize("distance", [20, 70])
@pytest.mark.parametrize("degrees", [10, 90, 150, 179])
@pytest.mark.parametrize("second_speed", [0.15, 1.5])
def test_what_runs_with_stops_runs_blended(distance, degrees, second_speed):
    end = (900 + 150 * math.sin(math.radians(degrees)), 150 * math.cos(math.radians(degrees)), 600)
    body = chain([(900, -300), (900, 0)], speed=1.5, mode="FLY_FROM", distance=distance)
    done = run(f"{body}\nMOVE LINEAR TO {down(*end)} WITH $LIN_SPD = {second_speed}")
    assert close(done.xyz[-1], end)
    assert nearest(done.xyz[done.after("JOINT")], (900, 0, 600)) > 0.5
    outside = (np.linalg.norm(done.xyz - (900, 0, 600), axis=1) > distance) & (done.line == done.line_of("WITH"))
    assert done.speed[outside].max() < 1001 * second_speed


@pytest.mark.parametrize("distance", [0.001, 0.1, 1, 10])
def test_small_arcs_blend_within_the_limits(distance):
    arcs = [f"MOVEFLY CIRCULAR TO {down(900, 8 * k + 8)} VIA {down(904, 8 * k + 4)} ADVANCE" for k in range(3)]
    done = run("\n".join([chain([(900, -50), (900, 0)], speed=1, distance=distance), *arcs]))
    for k in range(3):
        assert nearest(done.xyz, (900, 8 * k, 600)) < distance + 0.02


def test_a_vanishing_blend_tends_to_a_stop():
    stopped = run(chain(CORNER).replace("MOVEFLY", "MOVE")).result.time_s
    gains = [stopped - run(chain(CORNER, distance=distance)).result.time_s for distance in (0.01, 0.001, 1e-7, 0)]
    assert np.abs(gains).max() < 0.02
    assert close(gains[2:], 0, 1e-3)


@pytest.mark.parametrize("law", ["trapezoid", "s-curve"])
def test_the_next_move_may_come_at_any_moment(law):
    points = [(900, -60, 600), (900, 0, 600), (960, 0, 600)]
    misses = []
    for delay_ms in range(0, 400, 14):
        body = f"{chain(points[:2], speed=0.5, mode='FLY_FROM', distance=25)}\nDELAY {delay_ms}"
        done = run(f"{body}\nMOVE LINEAR TO {down(*points[2])}", time_law=law)
        assert close(done.xyz[-1], points[2])
        misses.append(nearest(done.xyz[done.after("JOINT")], points[1]))
    assert misses[0] > 6
    assert misses[-1] < 0.01


def test_tangent_lines_and_arcs_join_with_no_dip():
    done = run(f"""
{chain([(800, -200), (800, 0)], speed=0.2)}
MOVEFLY CIRCULAR TO {down(900, 100)} VIA {down(820, 60)} ADVANCE
MOVEFLY CIRCULAR TO {down(1000, 200)} VIA {down(980, 140)} ADVANCE
MOVE LINEAR TO {down(1000, 300)}""")
    assert close(done.speed[done.after("JOINT")[50:-50]], 200, 1)


@pytest.mark.parametrize("mode", ["FLY_AUTO", "FLY_TOL", "FLY_PASS", "FLY_FROM"])
def test_curvature_is_continuous(mode):
    done, rows = fly_through(CORNER, speed=0.05, mode=mode, distance=20 if mode != "FLY_AUTO" else 0)
    bending = np.linalg.norm(np.diff(done.xyz[rows[50:-50]], 2, axis=0), axis=1)
    assert np.abs(np.diff(bending)).max() < (0.02 if mode != "FLY_AUTO" else 0.2) * bending.max()
    assert done.speed[rows[50:-50]].min() > 48


@pytest.mark.parametrize("mode", ["FLY_TOL", "FLY_PASS"])
@pytest.mark.parametrize(
    "onward",
    [
        f"LINEAR TO {down(800, 200)}",
        f"CIRCULAR TO {down(900, 100)} VIA {down(980, -20)}",
        f"LINEAR TO {down(1000, 200)} WITH $ORNT_TYPE = WRIST_JNT",
        "LINEAR TO POS(1000, 200, 450, 0, 160, 0, '') WITH $TOOL = POS(0, 30, 150, 0, 0, 0, '')",
    ],
    ids=["line", "arc", "wrist-joints", "other-tool"],
)
def test_a_corner_is_missed_by_the_distance(mode, onward):
    done = run(f"{chain(CORNER[:2], speed=0.1, mode=mode, distance=12)}\nMOVE {onward}")
    assert close(nearest(done.xyz, CORNER[1]), 12, 0.005)


def test_fly_from_leaves_the_line_at_the_distance():
    done, rows = fly_through(CORNER, mode="FLY_FROM", distance=40)
    off_line = distance_to_polyline(done.xyz[rows], CORNER) > 5e-5
    assert 38 < np.linalg.norm(done.xyz[rows][off_line] - CORNER[1], axis=1).max() <= 40


def test_stress_limits_the_acceleration_round_a_corner():
    for percent in (20, 80):
        done = run(f"$STRESS_PER := {percent}\n{chain(CORNER, speed=1)}")
        at_the_corner = np.linalg.norm(done.xyz - CORNER[1], axis=1).argmin()
        acceleration = np.linalg.norm(np.diff(done.xyz, 2, axis=0), axis=1) / TICK_S**2
        assert acceleration[at_the_corner - 1] == pytest.approx(25 * percent, rel=0.08)


def test_more_overlap_cuts_more_of_the_corner_and_of_the_time():
    runs = [run(f"$FLY_PER := {per}\n" + chain(CORNER).partition("\n")[2]) for per in (0, 50, 100)]
    misses, times = [nearest(done.xyz, CORNER[1]) for done in runs], [done.result.time_s for done in runs]
    assert misses[0] < 0.01
    assert misses[2] == pytest.approx(4 * misses[1], rel=0.02)
    assert times == sorted(times, reverse=True)


@pytest.mark.parametrize("repeated", range(3))
def test_a_repeated_point_changes_nothing(repeated):
    plain, _ = fly_through(CORNER)
    done, _ = fly_through([*CORNER[: repeated + 1], *CORNER[repeated:]])
    assert close(done.q, plain.q, 1e-6)


def test_a_reversal_comes_to_rest_on_the_line():
    done, rows = fly_through([*CORNER[:2], CORNER[0]], speed=1)
    assert distance_to_polyline(done.xyz[rows], CORNER[:2]).max() < 0.001
    assert done.speed[done.xyz[:, 0].argmax()] < 5


@pytest.mark.parametrize("law", ["trapezoid", "s-curve"])
def test_a_line_in_pieces_shorter_than_a_tick_is_as_quick_as_a_whole_one(law):
    whole = fly_through([(900, -200, 600), (900, 200, 600)], law, speed=0.5)[1]
    pieces = fly_through([(900, -200 + k / 3, 600) for k in range(1201)], law, speed=0.5)[1]
    assert seconds(pieces) == pytest.approx(seconds(whole), rel=0.01)


def test_the_speed_is_steady_round_a_fine_polygon():
    points = [(900 + 100 * math.cos(k / 10), 100 * math.sin(k / 10), 600) for k in range(40)]
    done, rows = fly_through(points, speed=0.2, mode="FLY_FROM", distance=5)
    assert close(done.speed[rows[50:-50]], 200, 1)


def test_the_first_corner_blends_like_the_rest_when_moves_come_one_by_one():
    done = run(
        f"""{cartesian_fly(mode="FLY_PASS", distance=5)}
        MOVE JOINT TO {down(800, 0)}
        FOR i := 1 TO 4 DO
          MOVEFLY LINEAR TO POS(800 + 100 * (i MOD 2), 100 * i, 600, 0, 180, 0, '') ADVANCE
        ENDFOR""",
        "VAR i : INTEGER",
    )
    assert close([nearest(done.xyz, (800 + 100 * (i % 2), 100 * i, 600)) for i in (1, 2, 3)], 5, 0.02)


def test_a_move_keeps_the_tool_frame_and_speed_of_when_it_was_issued():
    done = run(f"""
{chain(CORNER[:2], speed=0.2)}
$TOOL := POS(0, 0, 100, 0, 0, 0, ''); $UFRAME := POS(0, 50, 0, 0, 0, 0, ''); $LIN_SPD := 0.4
MOVE LINEAR TO {down(1000, 150, 500)}""")
    first = done.during("MOVEFLY")
    assert distance_to_polyline(done.xyz[first], CORNER[:2]).max() < 0.01
    assert close([done.speed[first].max(), done.speed[done.after("MOVEFLY")].max()], [200, 400], 1)
    assert done.speed[first[50] : -100].min() > 50
    assert close(done.xyz[-1], CORNER[2])


def test_a_long_run_keeps_only_what_is_ahead():
    done = load("CYCLE\nMOVEFLY BY {5, 2} ADVANCE\nMOVEFLY BY {-5, -2} ADVANCE")
    done.controller.step(1)
    queue = done.controller.machine.arms[0].queue
    before = len(queue.profile.grid)
    done.controller.step(20)
    assert 0 < len(queue.profile.rows) < len(queue.profile.grid) < 3 * before


@pytest.mark.parametrize("law", ["trapezoid", "s-curve"])
def test_a_cycle_runs_the_same_from_remembered_paths(law, monkeypatch):
    body = f"""MOVE JOINT TO {down(900, 0)}
        CYCLE
        MOVEFLY LINEAR RELATIVE VEC(0, 80 * ($CYCLE MOD 2), 40) IN BASE ADVANCE
        DELAY 130 * ($CYCLE MOD 3)
        MOVEFLY LINEAR TO {down(800, 50)} ADVANCE
        MOVE LINEAR TO {down(900, 0)}"""
    recalled, recall = [], PlanCache.get
    monkeypatch.setattr(PlanCache, "get", lambda *given: recalled.append(recall(*given)) or recalled[-1])
    remembering = load(body, time_law=law).run(cycles=7)
    assert all(recalled[-4:])
    monkeypatch.setattr(PlanCache, "get", lambda *_: None)
    assert close(remembering.q, load(body, time_law=law).run(cycles=7).q, 1e-6)


def test_a_move_too_short_to_get_up_to_speed_has_no_note():
    start = f"MOVE JOINT TO {down(400, -300)}\n"
    assert not run(f"{start}MOVE LINEAR TO {down(400, -290)}").result.slowdowns
    [move] = run(f"{start}MOVE LINEAR TO {down(400, 300)}").result.slowdowns.values()
    assert move.limiting_axis in (1, 2)


@pytest.mark.parametrize(("first", "second"), [(0.5, 0.05), (0.05, 0.5)])
def test_a_corner_at_the_lower_of_its_two_speeds_has_no_note(first, second):
    done = run(f"{chain(CORNER, speed=first, mode='FLY_FROM', distance=30)} WITH $LIN_SPD = {second}")
    assert done.speed[done.after("JOINT")[50:-50]].min() > 49.9
    assert not done.result.slowdowns


def test_a_tangent_join_gets_no_note_on_the_size_of_its_blend():
    arc = f"MOVEFLY CIRCULAR TO {down(800, 100, 600)} VIA {down(850, 50, 600)} ADVANCE"
    body = chain([(700, 0, 600), (800, 0, 600)], speed=0.2, mode="FLY_PASS", distance=2)
    assert not run(f"{body}\n{arc}\nMOVE LINEAR TO {down(700, 100, 600)}").result.slowdowns


def test_a_loop_of_moves_of_no_length_makes_only_a_few_in_each_tick():
    done = load("WHILE TRUE DO\nMOVEFLY LINEAR TO ARM_POS ADVANCE\nn += 1\nENDWHILE", "VAR n : INTEGER (0)")
    done.controller.step(5 * TICK_S)
    assert 5 <= done.controller.variables["n"] <= 30


@pytest.mark.parametrize("y", range(-500, 501, 100))
def test_a_blend_that_the_arm_can_follow_keeps_its_size(y):
    controller = load(f"MOVEFLY LINEAR TO {down(800, y)} ADVANCE\nMOVE LINEAR TO {down(900, 0, 800)}").controller
    moves = []
    controller.moves.subscribe(moves.append)
    controller.run()
    assert [move.blend_shrank for move in moves] == [False, False]
