"""Lines and arcs that an arm can follow only by giving way in orientation, or by using a spare axis."""

import numpy as np
import pytest
from support.arms import arm
from support.checker import distance_to_polyline
from support.running import run

import pdlang
from pdlang.geometry.rotations import turn_between

TOOL = (20, -10, 120, 0, 15, 0)


def tool_frames(done, tool=(0, 0, 0, 0, 0, 0)):
    robot = done.controller.robot
    return (robot.flange(list((done.q * robot.units).T)) @ pdlang.Pose.from_mm_deg(*tool)).to_matrix()


def off_the_line_mm(frames):
    points = frames[:, :3, 3] * 1000
    return distance_to_polyline(points, points[[0, -1]]).max()


def position(robot, joints, tool=(0, 0, 0, 0, 0, 0)):
    numbers = (robot.flange(robot.from_display(joints)) @ pdlang.Pose.from_mm_deg(*tool)).to_mm_deg()
    return f"POS({', '.join(f'{number:.3f}' for number in numbers)}, '')"


@pytest.mark.parametrize("as_joints", [True, False])
def test_five_axes_draw_a_line_between_poses_that_they_can_take(as_joints):
    robot, end = arm("five.toml"), [70, -60, 70, -20, 0]
    target = f"{{{', '.join(map(str, end))}}}" if as_joints else position(robot, end, TOOL)
    done = run(f"$TOOL := POS{(*TOOL, '')}\nMOVE LINEAR TO {target}", robot=robot)
    frames = tool_frames(done, TOOL)
    assert done.q[-1] == pytest.approx(end, abs=0.01)
    assert off_the_line_mm(frames) < 1e-3
    flange_z = tool_frames(done)[:, 2, 2]
    assert np.ptp(np.degrees(np.acos(flange_z))) < 5  # a shortest swing between the two ends comes out so much steeper


def test_five_axes_do_not_tilt_the_tool_to_get_further():
    body = "p := ARM_POS; v := p; v.X := v.X + 110; v.Y := 60; p.X := p.X - 1\nMOVE CIRCULAR TO p VIA v"
    assert "out of reach" in run(body, "VAR p, v : POSITION", fails=True, robot=arm("five.toml")).error.message


@pytest.mark.parametrize("trajectory", ["JOINT", "LINEAR"])
@pytest.mark.parametrize("way", [(50, 0), (-50, 0), (0, 50), (-30, -40)])
def test_two_links_make_relative_moves_whatever_heading_results(way, trajectory):
    frames = tool_frames(run(f"MOVE {trajectory} RELATIVE VEC{(*way, 0)} IN BASE", robot="planar2"))
    assert (frames[-1] - frames[0])[:2, 3] * 1000 == pytest.approx(way, abs=1e-6)
    assert trajectory == "JOINT" or off_the_line_mm(frames) < 1e-3


def test_a_spare_axis_swings_where_holding_it_would_fail_and_does_not_creep(tmp_path):
    axes = [[-170, 170], [-120, 120], [-170, 170], [-120, 120], [-170, 170], [-120, 120], [-175, 175]]
    axes[0] = [-15, 15]
    table = ", ".join(f"{{ range = {limits}, speed = 200, ramp_s = 0.1 }}" for limits in axes)
    (tmp_path / "stiff.toml").write_text(f'extends = "iiwa7"\naxes = [{table}]')
    lap = [f"MOVE LINEAR RELATIVE VEC(0, {y}, 0) IN BASE" for y in (250, -500, 250)]
    done = run("\n".join(["$SPD_OPT := SPD_LIN; $LIN_SPD := 1", *lap * 3]), robot=tmp_path / "stiff.toml")
    frames = tool_frames(done)
    assert np.ptp(frames[:, 1, 3]) == pytest.approx(0.5, abs=1e-5)
    assert np.ptp(frames[:, [0, 2], 3], axis=0).max() < 1e-6
    assert np.abs(turn_between(frames[:1, :3, :3], frames[:, :3, :3])).max() < 1e-5
    assert np.ptp(done.q[:, 2]) > 29
    ends = [done.q[np.flatnonzero(done.line == line)[-1]] for line in (9, 12)]
    assert ends[0] == pytest.approx(ends[1], abs=1e-2)


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("iiwa7", "RELATIVE VEC(0, 0, -50) IN BASE"),
        ("iiwa7", "TO {0, 30, 0, -60, 0, 40, 0}"),
        ("five.toml", "RELATIVE VEC(-50, 0, 0) IN BASE"),
    ],
)
def test_the_numerical_solver_leaves_a_stretched_arm_along_a_line(name, target):
    robot = arm(name)
    done = run(f"MOVE TO {{{', '.join('0' * len(robot.axes))}}}\nMOVE LINEAR {target}", robot=robot)
    frames = tool_frames(done)[done.during("LINEAR")]
    assert np.linalg.norm((frames[-1] - frames[0])[:3, 3]) > 0.049
    assert off_the_line_mm(frames) < 0.05  # it may step out of the singularity
    assert np.abs(done.q[:, 0]).max() < 1e-4  # axis 1, which the singularity leaves free, stays
