"""Paths at the edges of what the arm can do."""

import math

import numpy as np
import pytest
from support.checker import distance_to_polyline
from support.motions import LAWS, SIX, close
from support.running import down, load, run

import pdlang

STRETCHED = math.degrees(math.atan2(647.07, 130)) - 90  # axis 3
POINT = "VAR p, far : POSITION"


def wrist_line(z):
    return f"MOVE JOINT TO POS(892.07, -100, {z}, 0, 90, 0, '')\nMOVE LINEAR TO POS(892.07, 100, {z}, 0, 90, 0, '')"


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("z", [1175, 1170.05, 1170.0001])
def test_a_line_past_the_wrist_singularity_slows_and_names_the_axis(law, z):
    done = run(wrist_line(z), time_law=law)
    assert distance_to_polyline(done.xyz[done.after("JOINT")], [(892.07, -100, z), (892.07, 100, z)]).max() < 0.001
    [(place, move)] = done.result.slowdowns.items()
    assert (place.line, move.limiting_axis) == (4, 4)
    assert done.result.time_s < 12


def test_a_line_straight_through_the_wrist_singularity_leaves_axis_4_alone():
    done = run("MOVE TO {0, 0, -90, 0, 10, 0}\nMOVE LINEAR RELATIVE VEC(0, 0, -300) IN BASE")
    assert done.q[-1, 4] < -5
    assert close(done.q[:, 3], 0, 1e-6)


def test_at_the_wrist_singularity_axis_4_keeps_its_value():
    done = run("MOVE TO {0, 0, -90, 25, 0, 0}\np := ARM_POS\nMOVE TO {10,,,, 20}\nMOVE JOINT TO p", POINT)
    assert close(done.q[-1], (0, 0, -90, 25, 0, 0), 1e-5)


@pytest.mark.parametrize("law", ["trapezoid", "s-curve"])
@pytest.mark.parametrize("verb", ["MOVE LINEAR", "MOVEFLY LINEAR", "MOVEFLY JOINT"])
def test_a_line_sideways_out_of_the_wrist_singularity_swings_axis_4_the_shorter_way(law, verb):
    arrival = f"MOVE TO {{0, 0, -90, 0, 20, 0}}\n{verb} TO {{0, 0, -90, 0, 0, 0}} ADVANCE WITH $FLY_PER = 10"
    done = run(f"{arrival}\nMOVE LINEAR RELATIVE VEC(0, 50, -20) IN BASE", time_law=law)
    rows = done.during("RELATIVE")[20:]
    assert distance_to_polyline(done.xyz[rows], [(892.07, 0, 1170), (892.07, 50, 1150)]).max() < 0.5
    assert close(done.flange[-1, :3, 2:], [(1, 892.07), (0, 50), (0, 1150)], 1e-4)
    assert 45 < abs(done.q[-1, 3]) < 90
    assert 4 in [move.limiting_axis for move in done.result.slowdowns.values()]


@pytest.mark.parametrize("flags", ["", "W"])
def test_a_line_out_of_the_wrist_singularity_takes_the_flag_of_its_target(flags):
    done = run(f"MOVE TO {{0, 0, -90, 0, 0, 0}}\nMOVE LINEAR TO POS(892.07, 50, 1150, 0, 90, 0, '{flags}')")
    assert distance_to_polyline(done.xyz[done.after("MOVE TO")], [(892.07, 0, 1170), (892.07, 50, 1150)]).max() < 0.001
    assert (done.q[-1, 4] < 0) == bool(flags)


def test_wrist_joints_keep_a_line_out_of_the_wrist_singularity():
    done = run("MOVE TO {0, 0, -90, 0, 0, 0}\nMOVE LINEAR RELATIVE VEC(0, 50, -20) IN BASE WITH $ORNT_TYPE = WRIST_JNT")
    assert distance_to_polyline(done.xyz[done.after("MOVE TO")], [(892.07, 0, 1170), (892.07, 50, 1150)]).max() < 0.001


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("bend", [-40, 8], ids=["elbow-up", "other-elbow"])
def test_a_line_to_a_stretched_elbow_and_back(law, bend):
    start = (10, 60 + bend / 2, STRETCHED + bend, 20, 60, 0)
    body = f"MOVE TO {{10, 60, {STRETCHED!r}, 20, 60, 0}}\nfar := ARM_POS\nMOVE TO {{{str(start)[1:-1]}}}\np := ARM_POS"
    done = run(f"{body}\nMOVE LINEAR TO far\nMOVE LINEAR TO p", POINT, time_law=law)
    assert close(done.q[done.during("TO far")[-1], 2], STRETCHED)
    assert close(done.q[-1], start, 1e-4)


def test_a_hundredth_of_a_millimetre_beyond_reach_is_refused():
    body = f"MOVE TO {{0, 90, {STRETCHED!r}, 0, 60, 0}}\np := ARM_POS\np.X := p.X + 0.01\nMOVE JOINT TO p"
    assert "0.01 mm beyond the arm's reach" in run(body, POINT, fails=True).error.message


def shoulder_line(y):
    ends = [f"POS({x}, {y}, 1500, 0, 0, 0, '')" for x in (150, -10)]
    return f"$CNFG_CARE := FALSE\nMOVE JOINT TO {ends[0]}\nMOVE LINEAR TO {ends[1]}"


@pytest.mark.parametrize(("y", "tolerance"), [(5, 0.001), (0.01, 0.05), (0, 0.001)])
def test_a_line_past_the_shoulder_singularity(y, tolerance):
    done = run(shoulder_line(y))
    assert distance_to_polyline(done.xyz[done.after("JOINT")], [(150, y, 1500), (-10, y, 1500)]).max() < tolerance


def test_a_line_that_misses_a_singularity_by_more_than_the_tolerance_must_swing():
    assert "axis 1 would reach" in run(shoulder_line(0.2), fails=True).error.message


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize(
    ("robot", "start", "goal"),
    [
        (
            "ur5e",
            "21.257366, -93.060651, 0.001, -63.21755, -61.667377, -28.67953",
            "61.6342, -174.3477, 1010.6785, -128.247, 110.7394, -106.899",
        ),
        (
            "comau-edo",
            "5.044165, 42.701851, 47.250538, -12.767944, 1.023518, -19.707776",
            "75.9581, -19.4326, 967.8106, 171.3083, 3.5577, -143.8857",
        ),
    ],
    ids=["out of reach for a micron", "would swing out of range"],
)
def test_a_line_that_fails_by_a_hair_is_made_in_steps(law, robot, start, goal):
    done = run(f"$CNFG_CARE := FALSE\nMOVE TO {{{start}}}\nMOVE LINEAR TO POS({goal}, '')", robot=robot, time_law=law)
    robot, target = done.controller.robot, [float(number) for number in goal.split(",")[:3]]
    points = 1000 * np.array(robot.flange(list(np.radians(done.q[done.after("MOVE TO")]).T)).position).T
    assert distance_to_polyline(points, [points[0], target]).max() < 0.05
    assert close(points[-1], target, 0.001)


def test_a_joint_move_into_the_shoulder_singularity_turns_axis_1_if_the_wrist_needs_that():
    x, _, z = 95 * np.array([math.sin(math.radians(150)), 0, math.cos(math.radians(150))]) + (0, 0, 1400)
    target = f"POS({x:.9f}, 0, {z:.9f}, 0, 150, 0, '')"  # the wrist centre is on axis 1
    assert close(run(f"MOVE TO {{20}}\nMOVE JOINT TO {target}").q[-1, 0], 20)
    assert run(f"MOVE TO {{160}}\nMOVE JOINT TO {target}").q[-1, 0] < 150


@pytest.mark.parametrize(
    ("robot", "way"),
    [
        ("comau-edo", (0, 0, -50)),
        ("comau-edo", (0, 50, -50)),
        ("comau-ns12", (0, 0, -50)),
        ("comau-ns12", (0, 50, 0)),
        ("comau-ns16", (-30, -30, 30)),
    ],
)
def test_an_arm_that_starts_singular_can_leave_on_a_line(robot, way):
    done = load(f"MOVE LINEAR RELATIVE VEC{way} IN BASE", robot=robot)
    before = done.controller.position[:3]
    assert close(np.subtract(done.run().controller.position[:3], before), way)


def test_a_line_to_another_configuration_is_refused_unless_that_is_ignored():
    body = f"MOVE JOINT TO {down(900, 0)}\nMOVE LINEAR TO POS(900, 100, 600, 0, 180, 0, 'W')"
    assert "configuration 'W'" in run(body, fails=True).error.message
    assert run(f"{body} WITH $CNFG_CARE = FALSE").q[:, 4].min() > 0


def test_turning_on_the_spot_counts_turns():
    turns = "\n".join(f"MOVE LINEAR TO {down(900, 0, spin=spin)}" for spin in (90, 180, -90, 0))
    done = run(f"MOVE JOINT TO {down(900, 0)}\n{turns}\np := ARM_POS\nMOVE TO $HOME\nMOVE JOINT TO p", POINT)
    assert close(abs(done.q[-1, 5]), 360)
    assert close(run(f"MOVE TO {{,,,,,400}}\nMOVE TO {down(900, 0)} WITH $JNT_MTURN = FALSE").q[-1, 5], 360)


def test_a_line_that_would_wind_an_axis_into_its_stop_never_starts():
    done = run("MOVE TO {0, 0, -90, 205, 20, 0}\nMOVE LINEAR TO {0, 0, -90, -120, 20, 0}", fails=True)
    assert "axis 4 would reach 240 degrees" in done.error.message
    assert close(done.q[:, 3].max(), 205)


def test_joint_moves_come_back_from_beyond_the_limits():
    def from_outside(body):
        controller = pdlang.Controller()
        controller.load_source(f"PROGRAM demo\nBEGIN\n{body}\nEND demo")
        controller.machine.arms[0].restart_at(controller.robot.from_display([175, 0, -90, 0, 135, 0]))
        controller.run()
        return controller.joints_deg

    assert close(from_outside("MOVE BY {-1}\nMOVE TO {,,,, 90}\nMOVE TO {0}"), (0, 0, -90, 0, 90, 0))
    with pytest.raises(pdlang.RunError, match="axis 1 would reach 176"):
        from_outside("MOVE BY {1}")


@pytest.mark.parametrize("axis", range(6))
def test_each_limit_is_accepted_and_just_beyond_it_is_refused(axis):
    for limit, beyond in ((SIX.low[axis], -1e-4), (SIX.high[axis], 1e-4)):
        body = "\n".join(f"MOVE TO {{{',' * axis}{value:.4f}}}" for value in (limit, limit + beyond))
        done = run(body, fails=True)
        assert (done.error.line, done.q[-1, axis]) == (4, pytest.approx(limit))


def test_an_axis_that_swings_round_in_the_middle_of_a_spline_segment_keeps_its_acceleration():
    start = "{-31.087188, -27.178168, -78.407920, -60.877546, -10.212270, 71.823085}"
    goal = "POS(1058.560314943, 264.027875324, 2593.441280080, 21.796229544, 73.603375749, -8.692114451, '')"
    done = run(f"$CNFG_CARE := FALSE\nMOVE TO {start}\nMOVE LINEAR TO {goal}", robot="comau-nj220")
    accelerations = np.radians(np.diff(done.q, 2, axis=0)) / pdlang.TICK_S**2
    assert (np.abs(accelerations) / done.controller.robot.accelerations).max() < 1.001
