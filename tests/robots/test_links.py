"""Links, their frames, and the shapes that robot files give them."""

import numpy as np
import pytest
from support.arms import ARMS, DATA, arm, postures, same_pose
from support.peers import peer_joints, pinocchio

import pdlang
from pdlang.robots.catalogue import robot_names

RAIL = '[[auxiliary]]\nkind = "rail"\ndirection = [0, 1, 0]\nrange = [-500, 500]\nspeed = 100\n'


def load(tmp_path, text):
    (tmp_path / "arm.toml").write_text(text)
    return pdlang.load_robot(tmp_path / "arm.toml")


def frames(robot, joints):
    return {link.name: frame for link, frame in zip(robot.links, robot.link_frames(joints), strict=True)}


def named_pairs(robot):
    return {(robot.links[first].name, robot.links[second].name) for first, second in robot.link_pairs}


@pytest.mark.parametrize("name", ARMS)
def test_the_last_link_carries_the_flange_in_one_pose_or_many(name):
    robot = arm(name)
    rows = postures(robot, 5)
    together = robot.link_frames(list(np.transpose(rows)))
    for number, joints in enumerate(rows):
        alone = robot.link_frames(joints)
        assert same_pose(alone[robot.flange_link] @ robot.flange_pose, robot.flange(joints))
        for one, many in zip(alone, together, strict=True):
            assert np.allclose(one.to_matrix(), np.broadcast_to(many.to_matrix(), (5, 4, 4))[number])


@pytest.mark.parametrize("name", ["comau-six", "delta"])
def test_a_rail_carries_every_link(tmp_path, name):
    on_rail, home = load(tmp_path, f'extends = "{name}"\n{RAIL}'), arm(name).home
    for moved, fixed in zip(on_rail.link_frames([*home, 0.3]), arm(name).link_frames(home), strict=True):
        assert same_pose(moved, pdlang.Pose((0, 0.3, 0)) @ fixed)


def test_the_parallelogram_stays_closed():
    robot = arm("comau-nj220")
    for joints in postures(robot, 10):
        at = frames(robot, joints)
        assert at["link2_rod"].position == pytest.approx(at["link2_crank"].transform((0, -0.35, 0)))
        assert at["link2_rod"].transform((1.175, 0, 0)) == pytest.approx(at["link3"].transform((0, -0.35, 0)))


def test_the_rods_of_a_delta_end_on_its_platform():
    robot = arm("delta")
    for joints in postures(robot, 10):
        at = frames(robot, joints)
        for leg in range(3):
            heading = pdlang.Pose.from_mm_deg(0, 0, 0, 120 * leg, 0, 0)
            for rod, aside in (("a", -0.045), ("b", 0.045)):
                ankle = np.add(at["link4"].position, heading.transform((0.045, aside, 0)))
                assert at[f"link{leg + 1}_rod_{rod}"].transform((0.8, 0, 0)) == pytest.approx(ankle)


def test_every_link_of_a_urdf_is_where_pinocchio_has_it():
    robot, model = arm("cobot.urdf"), pinocchio.buildModelFromUrdf(str(DATA / "cobot.urdf"))
    data = model.createData()
    for joints in postures(robot, 5):
        pinocchio.framesForwardKinematics(model, data, peer_joints(model, joints))
        for name, frame in frames(robot, joints).items():
            assert frame.to_matrix() == pytest.approx(data.oMf[model.getFrameId(name, pinocchio.BODY)].homogeneous)


@pytest.mark.parametrize("name", robot_names())
def test_every_link_of_a_built_in_arm_has_a_shape_of_stated_origin(name):
    assert all(link.collision for link in arm(name).links)
    assert arm(name).shape_source.startswith(("Measured from", "An estimate"))


def test_a_robot_file_reshapes_one_link_and_keeps_the_others(tmp_path):
    robot = load(tmp_path, 'extends = "comau-six"\nshapes.links.link3 = [{ sphere = 300, at = [10, 0, 0] }]')
    [ball] = robot.links[3].collision
    assert (ball.kind, ball.size, ball.pose.position) == ("sphere", (0.3,), (0.01, 0, 0))
    assert robot.links[2].collision == arm("comau-six").links[2].collision
    assert robot.shape_source == f"{arm('comau-six').shape_source} link3: given in the robot file."
    added = {("link1", "link3"), ("link3", "link5"), ("link3", "link6")}
    assert named_pairs(robot) == named_pairs(arm("comau-six")) | added


def test_links_count_as_apart_only_within_the_ranges_for_which_that_was_said(tmp_path):
    axes = "axes = [{{ range = [-180, 180], speed = 9 }}, {{ range = [-170, {}], speed = 9 }}]"
    assert not load(tmp_path, f'extends = "planar2"\n{axes.format(170)}').link_pairs
    assert named_pairs(load(tmp_path, f'extends = "planar2"\n{axes.format(180)}')) == {("link0", "link2")}


def test_links_may_be_declared_to_touch(tmp_path):
    robot = load(tmp_path, 'extends = "scara"\nshapes.touching = [["link4", "link0"]]')
    assert named_pairs(arm("scara")) - named_pairs(robot) == {("link0", "link4")}


def test_other_lengths_end_the_shapes(tmp_path):
    geometry = '[geometry]\nfamily = "dh"\nconvention = "standard"\nrows = [{ a = 500 }, { a = 500 }]'
    robot = load(tmp_path, f'extends = "planar2"\n{geometry}')
    assert not any(link.collision for link in robot.links)
    assert robot.shape_source == ""


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("links.link9 = [{ sphere = 1 }]", "no link called link9"),
        ('apart = [["link1", "wrist"]]', "no link called wrist"),
        ("links.link1 = [{ sphere = 1, box = [1, 1, 1] }]", "give one of"),
        ("links.link1 = [{ sphere = -1 }]", ">= 0.001"),
        ("links.link1 = [{ sphere = 1, at = [1, 2] }]", r"\[x, y, z\]"),
        ('links.link1 = [{ sphere = 1, unit = "m" }]', "takes a unit"),
        ('colour = "red"', "colour"),
        ('urdf = "none.urdf"', "none.urdf: cannot read"),
    ],
)
def test_a_mistake_in_the_shapes_is_reported_at_its_line(tmp_path, line, message):
    with pytest.raises(pdlang.PdlError, match=message) as raised:
        load(tmp_path, f'extends = "comau-six"\n[shapes]\n{line}')
    assert raised.value.line == 3
