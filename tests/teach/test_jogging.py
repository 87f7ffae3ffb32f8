from pathlib import Path

import numpy as np
import pytest
from support.checker import distance_to_polyline

import pdlang
from pdlang.robots.catalogue import robot_names


@pytest.mark.parametrize(
    ("frame", "shift"), [("base", (20, 0, 0)), ("tool", (-20, 0, 0)), ("user", (0, 20, 0)), ("", (0, 20, 0))]
)
def test_a_jog_goes_straight_along_its_frame(teach, frame, shift):
    done = teach(f"$UFRAME := POS(100, 0, 0, 90, 0, 0)\n:frame user\n:jog x 20 {frame}")
    assert done.xyz[-1] - done.xyz[0] == pytest.approx(shift, abs=1e-6)
    assert distance_to_polyline(done.xyz, done.xyz[[0, -1]]).max() < 0.05


def test_a_rotation_keeps_the_tool_in_place(teach):
    done = teach("$TOOL := POS(0, 0, 100, 0, 0, 0)\n:jog ry 20")
    tip = done.flange @ [0, 0, 100, 1]
    assert np.ptp(tip, axis=0).max() < 0.05
    assert done.flange[0, :3, 2] @ done.flange[-1, :3, 2] == pytest.approx(np.cos(np.radians(20)))


def test_jogs_and_goto_are_slow_and_obey_the_cap(teach):
    script = ":teach here\n:jog z -400\n:goto here linear"
    assert teach(script).speed.max() == pytest.approx(250, rel=0.01)
    assert teach(":cap 10\n$GEN_OVR := 100\n" + script).speed.max() == pytest.approx(25, rel=0.01)


@pytest.mark.parametrize("robot", robot_names())
def test_every_axis_of_every_arm_stops_short_and_comes_back(teach, robot):
    axes = range(1, len(pdlang.load_robot(robot).axes) + 1)
    for axis in axes[:: max(len(axes) - 1, 1)] if robot.startswith("comau") else axes:
        done = teach(f":jog j{axis} 5000\n:jog j{axis} -1", robot=robot)
        assert "stopped after" in done.remarks
        assert done.joints[axis - 1] == pytest.approx(done.q[:, axis - 1].max() - 1, abs=0.01)


def test_a_coupled_range_stops_a_jog(teach):
    done = teach(":jog j2 500\n:jog j3 -500", robot="comau-nj220")
    assert done.remarks.count("axis 2 + axis 3 ends at") == 2
    done.controller.robot.check_range(done.controller.robot.from_display(done.joints))


@pytest.mark.parametrize("axis", ["x", "z", "ry"])
def test_a_cartesian_jog_stops_short_and_comes_back(teach, axis):
    done = teach(f":jog {axis} 3000\n:teach edge\n:jog {axis} 1\n:jog {axis} -10\n:goto edge", ok=False)
    assert "stopped after" in done.remarks
    assert done.remarks.count("error:") == 1
    assert f"cannot jog {axis} that way" in done.remarks


def test_a_jog_stops_before_the_wrist_flips_and_a_joint_passes(teach):
    done = teach(":jog j5 -80\n:jog ry -30\nARM_JNTP\n:jog j5 -10")
    assert "singularity" in done.remarks
    assert np.abs(done.q[:, 3]).max() < 1e-3
    assert -10 < done.joints[4] < -9


def test_a_jog_out_of_a_singularity_names_the_axis_that_would_swing(teach):
    assert "axis 4 would swing round" in teach("MOVE TO {0, 0, -90, 0, 0, 0}\n:jog rz 25", ok=False).remarks


def test_an_arm_beyond_its_end_stops_comes_back_in_steps():
    with pdlang.Controller(debug=True) as controller:
        bench = pdlang.Workbench(controller)
        controller.machine.arms[0].restart_at(controller.robot.from_display([175, 0, -90, 0, 135, 0]))
        for axis, amount, succeeds in [("j1", 1, False), ("j1", -2, True), ("j5", -2, True)]:
            job = bench.jogger.jog(axis, amount)
            bench.wait_until(lambda job=job: job.is_over)
            assert job.succeeded == succeeds
        assert controller.joints_deg == pytest.approx([173, 0, -90, 0, 133, 0])


def test_a_pose_that_the_arm_cannot_take_is_refused(teach):
    done = teach(":jog rx 10\n:jog z -10\n:teach p\n:jog j1 5\n:goto p", robot="scara", ok=False)
    assert done.remarks.count("error:") == 1
    assert done.joints[0] == pytest.approx(done.start[0], abs=1e-4)


def test_two_arms_are_jogged_taught_and_recorded(teach):
    Path("two.toml").write_text('[arm2]\nrobot = "scara"\nbase = [0, 2000, 0, 0, 0, 0]\n')
    script = (
        ":jog j1 5\n:teach a\n:arm 2\n:jog j1 7\n:teach b jointpos\nMOVE BY {1}\n:record both\nARM_JNTP(1)\nARM_JNTP"
    )
    taught = teach(script, cell="two.toml").answers
    assert [answer.split(",")[0] for answer in taught] == ["{5", "{-37"]  # the SCARA starts at -45
    assert teach(":load both\n:run\nARM_JNTP(1)\nARM_JNTP(2)", cell="two.toml").answers == taught


def test_where_names_a_singularity(teach):
    assert "near a singularity: wrist" in teach(":jog j5 -88\n:where").answers[-1]


def test_a_point_of_an_arm_on_a_rail_keeps_the_rail(teach):
    rail = 'kind = "rail"\ndirection = [0, 1, 0]\nrange = [-2000, 2000]\nspeed = 1000'
    Path("rail.toml").write_text(f"[[auxiliary]]\n{rail}\n")
    done = teach(":jog j7 300\n:jog z -50\n:teach p\nARM_JNTP\n:jog j7 -500\n:goto p\nARM_JNTP", cell="rail.toml")
    assert done.answers[0] == done.answers[1]
    assert done.answers[0].endswith(", 300}")
