"""The Comau arms against figures that were published, which a round trip cannot replace."""

import math

import numpy as np
import pytest
from support.arms import arm, same_pose
from support.running import run

import pdlang
from pdlang.robots.catalogue import robot_names
from pdlang.robots.kinematics import ReachError

COMAU = [name for name in robot_names() if name.startswith("comau")]

# Axes 2 and 3, and X and Z of the wrist centre, from Comau's drawings of the work envelope.
# One row of each drawing disagrees with the drawing's own lengths, and is left out.
ENVELOPES = {
    "comau-six": [
        (30, -170, 345.85, 308.45),
        (155, -100, -192.03, -377.77),
        (155, -11.36, 678.27, -682.88),
        (-85, -11.36, -1095.24, 558.94),
        (-85, 0, -1093.69, 428.31),
    ],
    "comau-racer3": [
        (135, -65.61, 180, -129.87),
        (135, -9.28, 460.12, -45.12),
        (-95, -9.28, -527.79, 314.45),
        (-95, 65.31, -275, 36.57),
        (-66.13, 90, -275, 174.28),
        (-95, -108.56, -195.83, 650.60),
        (-95, -155, 20.98, 537.74),
        (0, -90, 355.94, 685),
    ],
}
SIX_RANGES = [(-170, 170), (-85, 155), (-170, 0), (-210, 210), (-130, 130), (-2700, 2700)]


def wrist_centre(robot, q2, q3):
    flange = robot.flange(np.radians([0, q2, q3, 0, 0, 0]).tolist())
    return np.array(flange.transform((0, 0, -robot.kinematics.d6)))[::2] * 1000


@pytest.mark.parametrize(("name", "row"), [(name, row) for name, rows in ENVELOPES.items() for row in rows])
def test_the_wrist_centre_is_where_the_data_sheet_has_it(name, row):
    assert wrist_centre(arm(name), *row[:2]) == pytest.approx(row[2:], abs=0.05)


@pytest.mark.parametrize(
    "row", [(-75, -86, 700.63, 1483.7), (-20, -10, -33.831, 3433), (95, -125, 2871.3, 77.808), (0, -90, 1842.2, 2240)]
)
def test_axis_3_of_a_parallelogram_arm_is_measured_from_the_world(tmp_path, row):
    """The table is that of meclab25/comau, and the lengths were fitted to it."""
    lengths = "d1 = 830, a1 = 350, a2 = 1160, a3 = 250, d4 = 1492.2, d6 = 200"
    (tmp_path / "nj.toml").write_text(
        f'extends = "comau-nj220"\ngeometry = {{ family = "comau", {lengths}, parallelogram = true }}'
    )
    assert wrist_centre(pdlang.load_robot(tmp_path / "nj.toml"), *row[:2]) == pytest.approx(row[2:], abs=0.1)


def test_a_pose_recorded_on_a_racer5():
    flange = arm("comau-racer5").flange([2.06855, 0.24089, -1.48786, 1.09183, -0.37386, -1.2097]).to_matrix()
    rows = [(0.1353, 0.9767, -0.1668), (-0.04275, -0.1624, -0.9858), (-0.9899, 0.1405, 0.01979)]
    assert flange[:3, 3] * 1000 == pytest.approx([-265.1, -542.2, 714.6], abs=0.06)
    assert np.allclose(flange[:3, :3], rows, rtol=0, atol=1e-4)


@pytest.mark.parametrize("name", [*COMAU, "ur5e", "scara", "planar3"])
def test_the_stretched_pose_is_solved_with_a_micron_more_but_not_with_two(name):
    robot = arm(name)
    kinematics, joints = robot.kinematics, list(robot.home)
    if name in COMAU:
        joints[1:5] = 0, math.atan2(kinematics.d4, kinematics.a3) - math.pi / 2, 0, 1
    else:
        joints[: 2 + (name == "ur5e")] = (0, -math.pi / 2, 0) if name == "ur5e" else (0, 0)
    flange, flags = robot.flange(joints), kinematics.flags(joints)
    assert "elbow" in robot.near_singularities(joints)
    assert same_pose(robot.flange(kinematics.solve(flange, flags, joints)), flange)

    def solve_beyond(metres):
        return kinematics.solve(
            pdlang.Pose((0, 0, metres) if len(joints) == 6 else (metres, 0, 0)) @ flange, flags, joints
        )

    assert math.dist(robot.flange(solve_beyond(9e-7)).position, flange.position) < 1e-6
    with pytest.raises(ReachError, match=r"0\.002 mm beyond the arm's reach"):
        solve_beyond(2e-6)
    with pytest.raises(ReachError, match=r"0\.01 mm beyond the arm's reach"):
        solve_beyond(1e-5)


@pytest.mark.parametrize("name", ["comau-six", "ur5e", "scara", "gantry", "delta", "iiwa7"])
def test_a_pose_that_is_no_number_is_refused(name):
    robot = arm(name)
    with pytest.raises(ReachError):
        robot.reach(pdlang.Pose((math.nan, 0.0, 0.5)), robot.configuration(robot.home), robot.home, False)


@pytest.mark.parametrize("axis", range(6))
def test_each_limit_of_the_data_sheet_is_accepted_and_no_more(axis):
    moves = [f"MOVE TO {{{',' * axis}{limit}}}" for limit in SIX_RANGES[axis]]
    done = run("\n".join([*moves, f"MOVE TO {{{',' * axis}{SIX_RANGES[axis][1] + 0.001}}}"]), fails=True)
    assert (done.q[:, axis].min(), done.q[:, axis].max()) == pytest.approx(SIX_RANGES[axis], abs=1e-3)
    assert (done.error.line, done.error.message.split()[:2]) == (5, ["axis", str(axis + 1)])


@pytest.mark.parametrize(
    ("name", "lowest", "speeds"),
    [
        ("comau-racer3", [-2.966, -1.657, -2.704, -3.489, -2.181], [7.679, 7.854, 8.727, 10.472, 10.472, 15.708]),
        ("comau-racer5", [-2.97, -1.48, -2.71, -3.49, -2.18], [6.28, 5.24, 5.76, 8.73, 8.73, 13.96]),
        ("comau-racer7", [-2.88, -1.484, -2.932, -3.665, -2.356], [4.363, 4.363, 5.236, 10.473, 10.472, 11.345]),
    ],
)
def test_the_racers_have_the_limits_of_comaus_urdfs(name, lowest, speeds):
    """In radians, from Comau/COMAU-ROS2-DRIVER."""
    assert [axis.low for axis in arm(name).axes[:5]] == pytest.approx(lowest, abs=0.005)
    assert arm(name).speeds == pytest.approx(speeds, abs=0.005)
