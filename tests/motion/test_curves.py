"""Runs of short flying lines, which are followed as one smooth curve."""

import numpy as np
import pytest
from support.checker import distance_to_polyline
from support.motions import cartesian_fly, chain, close, fly_through, nearest
from support.running import down, load, run

from pdlang.robots.ik.model import KERNELS

PATH = "TYPE stop = NODEDEF\n$MAIN_POS\nENDNODEDEF\nVAR bead : PATH OF stop\ni : INTEGER\ny, z : REAL\np : POSITION"


def seam(points, settings):
    """Where a pipe of 120 mm meets one of 200 mm, with positions rounded to 0.01 mm and normals to 0.001."""
    return f"""NODE_APP(bead, {points + 1})
        FOR i := 0 TO {points} DO
          y := 60 * SIN(i / 2); z := SQRT(10000 - y * y)
          p := POS(800 + ROUND(6000 * COS(i / 2)) / 100, ROUND(100 * y) / 100, 400 + ROUND(100 * z) / 100, 0, 180, 0)
          POS_SET_APPR(p, VEC(0, -ROUND(10 * y) / 1000, -ROUND(10 * z) / 1000))
          bead.NODE[i + 1].$MAIN_POS := p
        ENDFOR
        MOVE TO bead.NODE[1].$MAIN_POS
        $MOVE_TYPE := LINEAR; {settings}
        MOVE ALONG bead[2..]"""


def wavy(count, step=1.0):
    return [(800 + round(20 * np.sin(k * step / 30), 2), k * step, 600) for k in range(count)]


@pytest.mark.parametrize(
    ("law", "mode", "points"),
    [("trapezoid", "FLY_TOL", 2200), ("s-curve", "FLY_TOL", 720), ("trapezoid", "FLY_AUTO", 720)],
)
def test_a_seam_of_rounded_points_keeps_its_speed(law, mode, points):
    done = run(seam(points, cartesian_fly(0.05, mode, 1)), PATH, time_law=law)
    rows = done.during("ALONG")
    x, y, z = (done.xyz[rows] - (800, 0, 400)).T
    assert close(np.hypot(x, y), 60, 0.02)
    assert close(np.hypot(y, z), 100, 0.02)
    assert close(done.flange[rows, :3, 2], -np.column_stack([0 * x, y, z]) / 100, np.radians(0.1))
    assert close(done.speed[rows[150:-150]], 50, 1)
    assert not done.result.slowdowns


def helix(count, step, decimals):
    angles = np.arange(count) * step / 60
    return np.column_stack([800 + 60 * np.cos(angles), 60 * np.sin(angles), 600 + angles]).round(decimals)


@pytest.mark.parametrize(
    ("law", "points", "speed"),
    [
        pytest.param("s-curve", helix(1100, 1, 2), 150, id="jerk"),
        pytest.param("trapezoid", helix(2100, 1, 1), 150, id="one decimal"),
        pytest.param("trapezoid", helix(3200, 0.2, 1), 50, id="the last points of a window lie on no curve"),
    ],
)
def test_the_speed_holds_where_the_next_window_of_moves_begins(law, points, speed):
    KERNELS.compile()
    done, rows = fly_through(points.tolist(), speed=speed / 1000, mode="FLY_AUTO", time_law=law)
    assert close(done.speed[rows[150:-150]], speed, speed / 100)
    assert not done.result.slowdowns
    assert distance_to_polyline(done.xyz[rows[-600:]], points[-400:]).max() <= 0.1


def test_an_arm_at_its_limits_is_no_slower_there():
    KERNELS.compile()
    done, rows = fly_through(helix(1200, 1, 1).tolist(), speed=0.3, mode="FLY_AUTO", time_law="s-curve")
    assert done.speed[rows[150:-150]].min() > 240


def uneven_helix(seed):
    angles = np.cumsum(np.random.default_rng(seed).uniform(0.4, 3.6, 1080)) / 60
    return np.column_stack([800 + 60 * np.cos(angles), 60 * np.sin(angles), 600 + angles]).round(1)


def test_the_s_curve_takes_the_next_window_while_it_brakes_for_something_else():
    KERNELS.compile()
    done, rows = fly_through(uneven_helix(179).tolist(), speed=0.4, mode="FLY_AUTO", time_law="s-curve")
    assert done.speed[rows[150:-150]].min() > 20


def test_a_hold_lets_time_pass_among_points_that_are_passed_by_and_have_events():
    handler = "CONDITION[1] NODISABLE:\nWHEN AT END DO $DOUT[1] := NOT $DOUT[1]\nENDCONDITION\nENABLE CONDITION[1]\n"
    done = load(handler + chain([(800, k / 10, 600) for k in range(60)], speed=0.05, mode="FLY_AUTO"))
    controller, events = done.controller, []
    controller.events.subscribe(events.append)
    while len(events) < 10:
        controller.step(0.002)
    controller.hold()
    controller.step(0.5)
    assert 1 < controller.position[1] < 5
    controller.start()
    controller.run()
    assert len(events) == 60


def test_each_move_of_a_curve_that_is_planned_again_has_its_events_once_and_in_place():
    KERNELS.compile()
    points = helix(1050, 1, 2)
    handler = "CONDITION[1] NODISABLE:\nWHEN AT END DO $DOUT[1] := NOT $DOUT[1]\nENDCONDITION\nENABLE CONDITION[1]\n"
    done = load(handler + chain(points.tolist(), speed=0.15, mode="FLY_AUTO"))
    places = []
    done.controller.events.subscribe(lambda _: places.append(done.controller.position[:3]))
    done.controller.run()
    assert close(places, points, 0.1)


@pytest.mark.parametrize(
    ("mode", "distance", "tolerance"), [("FLY_TOL", 1, 1), ("FLY_TOL", 0.02, 0.02), ("FLY_AUTO", 5, 0.1)]
)
def test_the_curve_stays_within_the_tolerance_of_noisy_points_and_of_a_corner(mode, distance, tolerance):
    noise = np.random.default_rng(0).uniform(-0.4, 0.4, (80, 3)) * min(tolerance, 0.3)
    points = (np.array([(800 + 0.5 * max(k - 40, 0), 0.5 * min(k, 40), 600) for k in range(80)]) + noise).round(3)
    done, rows = fly_through(points.tolist(), speed=0.02, mode=mode, distance=distance)
    assert distance_to_polyline(done.xyz[rows], points).max() <= tolerance
    assert max(nearest(done.xyz[rows], point) for point in points) <= tolerance + 0.02


def test_the_orientation_stays_within_half_a_degree():
    spins = [0] * 30 + [8] * 30
    moves = [f"MOVEFLY LINEAR TO {down(800, k, 600, spin)} ADVANCE" for k, spin in enumerate(spins)]
    done = run("\n".join([cartesian_fly(0.1, distance=1), f"MOVE JOINT TO {down(800, -1, 600)}", *moves]))
    rows = done.after("JOINT")
    turned = np.degrees(np.abs(np.arcsin(done.flange[rows, 0, 1])))
    outside_the_step = np.abs(done.xyz[rows, 1] - 29.5) > 1
    assert close(turned[outside_the_step], np.interp(done.xyz[rows, 1], range(60), spins)[outside_the_step], 0.5)


def test_repeated_points_do_not_break_the_curve():
    points = [point for point in wavy(60) for _ in range(2)]
    done, rows = fly_through(points, speed=0.1, distance=1)
    assert done.speed[rows[100:-100]].min() > 99


@pytest.mark.parametrize("offset", [(0, -0.01, 0, 0), (0, 0, 0.01, 0), (0.0005, 0, 0, 0), (0, 0, 0, 0.01)])
def test_a_point_that_is_almost_repeated_does_not_break_the_curve(offset):
    points = [(*point, 0) for point in wavy(60)]
    points.insert(30, tuple(np.add(points[29], offset)))
    done = run(chain(points, speed=0.1, mode="FLY_AUTO"))
    assert done.speed[done.after("JOINT")[100:-100]].min() > 99


@pytest.mark.parametrize(("least", "most"), [(0.1, 0.1), (0.3, 0.3), (0.01, 1)])
def test_points_with_one_decimal_keep_the_speed_within_the_usual_tolerance(least, most):
    angles = np.cumsum(np.random.default_rng(0).uniform(least, most, 200)) / 60
    points = np.column_stack([800 + 60 * np.cos(angles + 0.5), 60 * np.sin(angles + 0.5), 600 + 20 * angles]).round(1)
    done, rows = fly_through(points.tolist(), speed=0.03, mode="FLY_AUTO")
    assert done.speed[rows[50:-50]].min() > 29.5
    assert distance_to_polyline(done.xyz[rows], points).max() <= 0.1
    assert distance_to_polyline(points, done.xyz[rows]).max() <= 0.1


def test_plain_and_compiled_kernels_lay_the_same_curve():
    points = [(x, y + offset, z) for x, y, z in wavy(12) for offset in (0, 0.1)]
    KERNELS.compile()
    compiled, _ = fly_through(points, mode="FLY_AUTO")
    with KERNELS.kept_plain():
        plain, _ = fly_through(points, mode="FLY_AUTO")
    assert np.array_equal(plain.q, compiled.q)


def test_a_point_that_is_passed_by_keeps_its_tolerance():
    points = [(800, k, 600) for k in range(40)]
    points.insert(20, (800.25, 19, 600))
    done, rows = fly_through(points, speed=0.02, mode="FLY_TOL", distance=0.1)
    assert nearest(done.xyz[rows], points[20]) <= 0.11


def test_a_point_that_is_passed_by_keeps_its_tolerance_at_a_corner():
    points = [(800, 5 * k, 600) for k in range(10)] + [(800.06, 45, 600), (900, 55, 600)]
    done, rows = fly_through(points, speed=0.05, distance=0.1)
    assert distance_to_polyline(np.array(points), done.xyz[rows]).max() <= 0.101


def test_a_pause_in_a_curve_stops_exactly_on_a_point():
    points = [(x + 0.05 * (k % 2), y, z) for k, (x, y, z) in enumerate(wavy(100, step=3))]
    handler = "CONDITION[1]:\nWHEN $DIN[1] DO PAUSE\nENDCONDITION\nENABLE CONDITION[1]\n"
    done = load(handler + chain(points, speed=0.05, distance=1))
    done.controller.set("DIN[1]", True, at_s=3.0)
    done.controller.step(6)
    assert 20 < done.controller.position[1] < 150
    assert nearest(np.array(points), done.controller.position[:3]) < 1e-6


def test_a_pause_among_points_that_are_passed_by_stops_on_the_last_that_was_issued():
    handler = "CONDITION[1]:\nWHEN $DIN[1] DO PAUSE\nENDCONDITION\nENABLE CONDITION[1]\n"
    done = load(handler + chain(wavy(200, step=0.11), speed=0.06, distance=1), time_law="s-curve")
    moves = []
    done.controller.moves.subscribe(moves.append)
    done.controller.set("DIN[1]", True, at_s=0.78)
    done.controller.step(2)
    assert close(done.controller.position[1], 0.11 * (len(moves) - 1), 1e-6)
    assert 1 < done.controller.position[1] < 6


def test_a_point_out_of_reach_ends_the_curve_on_the_point_before_it():
    points = [(1340 + 4 * k, 0.05 * (k % 2), 600) for k in range(30)]
    done = run(chain(points, speed=0.05, distance=1), fails=True)
    assert "out of reach" in done.error.message
    assert close(done.xyz[-1], points[done.error.line - 5], 1e-5)


def test_a_speed_between_two_short_moves_costs_time_and_gets_a_note():
    moves = [f"$LIN_SPD := 0.5\nMOVEFLY LINEAR TO {down(*point)} ADVANCE" for point in wavy(12, step=5)[1:]]
    result = run("\n".join([cartesian_fly(0.5), f"MOVE JOINT TO {down(800, 0, 600)}", *moves])).result
    assert result.notes
    assert all("the next move is known so late" in note.message and "PATH" in note.hint for note in result.notes)
    assert all(each["lacked_look_ahead"] and each["speed_share"] < 0.7 for each in result.summary()["slowdowns"])


def test_a_speed_between_two_long_moves_costs_nothing_and_gets_no_note():
    moves = [f"$LIN_SPD := 0.1\nMOVEFLY LINEAR TO {down(800, y, 600)} ADVANCE" for y in (50, 100, 150)]
    for law in ("trapezoid", "s-curve"):
        assert not run(
            "\n".join([cartesian_fly(0.1), f"MOVE JOINT TO {down(800, 0, 600)}", *moves]), time_law=law
        ).result.notes


def test_a_table_that_turns_under_a_still_tool_gets_no_note():
    cell = {"auxiliary": [{"kind": "rotary", "range": [-360, 360], "speed": 90}]}
    body = "x := ARM_XTND\nx.AUX[1] := 90\nx.POS.X := x.POS.X + 0.001\nMOVE LINEAR TO x"
    assert not run(body, "VAR x : XTNDPOS", cell=cell).result.notes


def test_a_near_stop_is_not_rounded_to_no_speed_at_all():
    done, _ = fly_through([(800, 0, 600), (800, 50, 600), (850, 50, 600)], speed=1.5, distance=0.0005)
    assert "slows this move to under 1% of its speed" in done.result.notes[0].message
