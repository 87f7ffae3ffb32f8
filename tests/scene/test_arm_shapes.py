"""An arm against itself."""

import pytest
from support.arms import arm, postures

import pdlang
from pdlang.robots.catalogue import robot_names
from pdlang.scene.arm_shapes import link_shapes, self_pairs

FAR_AWAY = [{"sphere": 1, "at": [9000, 0, 0]}]


def scene_of(name):
    return pdlang.Controller(name, {"body": FAR_AWAY}).scene


@pytest.mark.parametrize("name", robot_names())
def test_ordinary_poses_are_free(name):
    robot, scene = arm(name), scene_of(name)
    for joints in [robot.home, *postures(robot, 3, spread=0.3)]:
        assert scene.contacts(robot.to_display(joints)) == []


@pytest.mark.parametrize("name", robot_names())
def test_nothing_stands_out_beyond_the_flange(name):
    robot = arm(name)
    last = link_shapes(robot)[robot.flange_link].to_mesh().placed(robot.flange_pose.inverse())
    along = 0 if name.startswith("planar") else 2
    assert last.bounds[1, along] == pytest.approx(0, abs=1e-9)


def test_an_arm_can_hit_its_own_base():
    assert any("link0" in pair for pair in scene_of("comau-six").contacts([0, 130, -170, 0, 0, 0]))


def test_links_of_a_urdf_that_overlap_by_design_are_not_checked(tmp_path):
    def link(name, parent, xyz, size):
        ball = f'<collision><geometry><sphere radius="{size}"/></geometry></collision>' if size else ""
        ends = f'<parent link="{parent}"/><child link="{name}"/><origin xyz="{xyz}"/><axis xyz="0 0 1"/>'
        limit = '<limit lower="-3" upper="3" effort="1" velocity="1"/>'
        return f'<link name="{name}">{ball}</link><joint name="{name}" type="revolute">{ends}{limit}</joint>'

    links = [("a", "foot", "0 0 0", 0.2), ("b", "a", "1 0 0", 0), ("c", "b", "1 0 0", 0.2)]
    links += [("d", "c", "0.1 0 0", 0), ("e", "d", "0.1 0 0", 0.1)]
    (tmp_path / "a.urdf").write_text(f'<robot><link name="foot"/>{"".join(link(*each) for each in links)}</robot>')
    robot = pdlang.load_robot(tmp_path / "a.urdf")
    assert robot.link_pairs == ((1, 3), (1, 5), (3, 5))
    assert self_pairs(robot) == [(1, 3), (1, 5)]
