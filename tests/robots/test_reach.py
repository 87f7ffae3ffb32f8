"""A target that is too far away is named as such, with the distance, however the arm was to get there."""

import math
import re

import pytest
from support.arms import arm
from support.running import down, run

from pdlang.robots.catalogue import robot_names

FAR = "p := ARM_POS\np.x := p.x + 3000\nv := ARM_POS\nv.y := v.y + 50\n"
MOVES = ["JOINT TO p", "LINEAR TO p", "CIRCULAR TO p VIA v", "LINEAR RELATIVE VEC(3000, 0, 0) IN BASE"]


def shortfall(error):
    return float(re.search(r"([\d.]+) mm", error.message)[1])


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize("name", [*robot_names(), "cobot.urdf", "five.toml", "stanford.toml"])
def test_a_far_target(name, move):
    error = run(f"{FAR}MOVE {move}", "VAR p, v : POSITION", fails=True, robot=arm(name)).error
    assert "JOINT" not in error.hint
    if name in ("gantry", "stanford.toml"):  # the axes that slide would get there, but for their stops
        assert "outside its range" in error.message
    else:
        assert "out of reach" in error.message
        assert 100 < shortfall(error) < 3000


@pytest.mark.parametrize(("name", "shoulder", "stretched"), [("comau-six", (150, 450), 1250), ("iiwa7", (0, 340), 800)])
def test_the_distance_is_that_of_the_wrist_centre(name, shoulder, stretched):
    robot, (x, z) = arm(name), shoulder
    wrist_to_flange = {"comau-six": 95, "iiwa7": 126}[name]
    error = run(f"MOVE LINEAR TO {down(3000, 0, z - wrist_to_flange)}", fails=True, robot=robot).error
    assert error.message.startswith("the target is out of reach")
    assert shortfall(error) == pytest.approx(3000 - x - stretched, rel=0.01)


def test_a_joint_move_is_advised_where_it_helps():
    start, target = f"MOVE TO {down(700, 0)}", down(0, 700)
    error = run(f"{start}\nMOVE CIRCULAR TO {target} VIA {down(1500, 1500)}", fails=True).error
    assert "the path is out of reach" in error.message
    assert "JOINT move" in error.hint
    run(f"{start}\nMOVE JOINT TO {target}")


@pytest.mark.parametrize("trajectory", ["JOINT", "LINEAR"])
@pytest.mark.parametrize(
    ("name", "start", "target", "decimals"),
    [
        pytest.param("comau-six", (-165, -11, -78, 7, 63, -4), (-170, -15, -74, 12, 68, -7), 6, id="an end stop"),
        pytest.param("ur5e", (-12, -105, 61, -84, 4, -2), (-14, -109, 65, -87, 0, -5), 3, id="a straight offset wrist"),
        pytest.param("iiwa7", (-13, 40, 13, -5, 24, 63, 13), (-13, 42, 13, 0, 24, 63, 13), 6, id="no closed form"),
    ],
)
def test_rounding_does_not_put_a_pose_out_of_reach(name, start, target, decimals, trajectory):
    robot = arm(name)
    pose = [round(float(value), decimals) for value in robot.flange(robot.from_display(target)).to_mm_deg()]
    flags = robot.configuration(robot.from_display(start))
    done = run(f"MOVE {trajectory} TO POS({str(pose)[1:-1]}, '{flags}')", robot=robot, start=start)
    assert math.dist(done.controller.position[:3], pose[:3]) < 0.01
