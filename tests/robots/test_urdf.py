import re

import numpy as np
import pytest
from support.arms import DATA, arm, postures
from support.peers import peer_joints, pinocchio
from support.running import command, program, run

import pdlang

COBOT = (DATA / "cobot.urdf").read_text()


def load(tmp_path, text, suffix=""):
    (tmp_path / "arm.urdf").write_text(text)
    return pdlang.load_robot(f"{tmp_path / 'arm.urdf'}{suffix}")


def joint(name, parent, child, kind="revolute", xyz="0.3 0 0", rpy="0 0 0", axis="0 1 0", more=""):
    return f"""<link name="{child}"/><joint name="{name}" type="{kind}"><parent link="{parent}"/>
        <child link="{child}"/><origin xyz="{xyz}" rpy="{rpy}"/><axis xyz="{axis}"/>
        <limit lower="-2" upper="2" effort="1" velocity="1"/>{more}</joint>"""


def urdf(*joints):
    return "\n".join(['<robot name="made"><link name="l0"/>', *joints, "</robot>"])


def assert_agrees_with_pinocchio(robot, text, tip):
    model = pinocchio.buildModelFromXML(text)
    data, frame = model.createData(), model.getFrameId(tip)
    for joints in postures(robot, 20):
        q = peer_joints(model, joints)
        jacobian = pinocchio.computeFrameJacobian(model, data, q, frame, pinocchio.LOCAL_WORLD_ALIGNED)
        pinocchio.framesForwardKinematics(model, data, q)
        assert np.abs(robot.flange(joints).to_matrix() - data.oMf[frame].homogeneous).max() < 1e-9
        assert np.abs(robot.jacobian(joints) - jacobian.reshape(6, -1)[:, : len(joints)]).max() < 1e-9


@pytest.mark.parametrize(("suffix", "tip", "axes"), [("", "hand", 7), (":link7", "link7", 7), (":link4", "link4", 4)])
def test_the_tip_is_the_end_of_the_arm_unless_it_is_named(tmp_path, suffix, tip, axes):
    robot = load(tmp_path, COBOT, suffix)
    assert len(robot.axes) == axes
    assert_agrees_with_pinocchio(robot, COBOT, tip)


@pytest.mark.parametrize("seed", range(12))
def test_a_random_chain_agrees_with_pinocchio_and_can_be_solved(tmp_path, seed):
    rng = np.random.default_rng(seed)
    kinds = ["revolute", *rng.choice(["revolute", "revolute", "continuous", "prismatic", "fixed"], seed)]

    def three(size, unit=False):
        values = rng.uniform(-size, size, 3)
        return " ".join(map(str, values / np.linalg.norm(values) if unit else values))

    text = urdf(
        *(joint(f"j{i}", f"l{i}", f"l{i + 1}", k, three(0.3), three(3), three(1, True)) for i, k in enumerate(kinds))
    )
    robot = load(tmp_path, text)
    assert_agrees_with_pinocchio(robot, text, f"l{len(kinds)}")
    flange = robot.flange(postures(robot, 1)[0])
    found = robot.reach(flange, robot.configuration(robot.home), robot.home, count_turns=False)
    assert np.allclose(robot.flange(found).to_matrix(), flange.to_matrix(), rtol=0, atol=1e-7)


def test_inertias_take_in_the_gripper_and_agree_with_pinocchio():
    model = pinocchio.buildModelFromXML(COBOT)
    model = pinocchio.buildReducedModel(model, [8, 9], pinocchio.neutral(model))
    for drive, theirs in zip(arm("cobot.urdf").dynamics, list(model.inertias)[1:], strict=True):
        assert drive.body.mass == pytest.approx(theirs.mass)
        assert drive.body.centre == pytest.approx(theirs.lever)
        assert drive.body.inertia == pytest.approx(theirs.inertia[(0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)])
        assert (drive.viscous, drive.coulomb, drive.torque_limit) == (0.4, 0.2, 90)


def test_missing_limits_are_asked_for_by_name_and_the_hint_works(tmp_path):
    text = COBOT.replace('upper="1.8" effort="90" velocity="2.2"', 'upper="1.8" effort="90" velocity="0"')
    with pytest.raises(pdlang.PdlError) as caught:
        load(
            tmp_path,
            text.replace('<limit effort="90" velocity="2.2"/>', "").replace('lower="-2.8" upper="2.8"', ""),
            ":link7",
        )
    assert caught.value.message == "joint2 has no speed limit, joint4 has no range limit, joint7 has no speed limit"
    assert 'name="joint2"' in text.split("\n")[caught.value.line - 1]
    (tmp_path / "arm.toml").write_text(caught.value.hint.partition("\n")[2])
    robot = pdlang.load_robot(tmp_path / "arm.toml")
    assert [axis.speed for axis in robot.axes[:2]] == [2.2, np.pi / 2]
    assert robot.description.endswith("to link7")


def test_a_mimic_joint_keeps_the_wrist_of_a_palletiser_level(tmp_path):
    text = urdf(
        joint("turn", "l0", "l1", axis="0 0 1"),
        joint("lift", "l1", "l2"),
        joint("level", "l2", "l3", more='<mimic joint="lift" multiplier="-1" offset="0.25"/>'),
        joint("spin", "l3", "l4", axis="0 0 1"),
    )
    robot = load(tmp_path, text)
    assert len(robot.axes) == 3
    assert robot.axes[1][:2] == (-1.75, 2)
    assert robot.flange([0, 0.7, 0]).to_mm_deg()[4] == pytest.approx(np.degrees(0.25))


def test_of_two_arms_one_must_be_named(tmp_path):
    arms = [joint(f"{s}j{i}", f"{s}{i}" if i else "l0", f"{s}{i + 1}") for s in "ab" for i in range(3)]
    with pytest.raises(pdlang.PdlError, match=r"(?s)more than one arm.*end in a3, b3"):
        load(tmp_path, urdf(*arms))
    assert len(load(tmp_path, urdf(*arms), ":b3").axes) == 3


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('xyz="0 0 0.3"', 'xyz="0 0 0,3"', 'joint joint1: xyz="0 0 0,3" must be three numbers'),
        ('xyz="0 0 0.3"', 'xyz="0 0 nan"', "must be three numbers"),
        ('xyz="0 0 2"', 'xyz="0 0 0"', "the axis of joint joint5 has no direction"),
        ('<parent link="link3"/>', '<parent link="lnk3"/>', "there is no link called lnk3"),
        ('<parent link="link3"/>', '<parent link="link6"/>', "the joints form a loop"),
        ('<parent link="link3"/>', "", "joint joint4: .*parent"),
        ('<child link="right"/>', '<child link="left"/>', "two joints carry the link left"),
        ('name="joint3"', 'name="joint2"', "two joints called joint2"),
        ('"continuous"', '"floating"', "joint joint7 is floating"),
        ('"continuous"', '"ball"', "no type of joint called ball"),
        ('<mass value="0.7"/>', '<mass value="-1"/>', "link hand has a negative mass"),
        ('xyz="0 0 0.3"', 'xyz="0 0 0.3" quat_xyzw="0 0 1"', "must be four numbers|both rpy"),
        ('<origin xyz="0 0 0.3"', '<origin quat="0 0 0 1" xyz="0 0 0.3"', "<origin> has no attribute quat"),
        ('<origin xyz="0 0 0.3"', '<orgin xyz="0 0 0.3"', "has no element <orgin>"),
        ('<parent link="link3"/>', '<parent link="link3"/><origin xyz="1 2 3"/>', "two <origin>s that differ"),
        ('upper="1.8"', 'uper="1.8"', "<limit> has no attribute uper"),
        ('upper="1.8"', 'upper="1.8" jerk="-1"', "its jerk limit is negative"),
        ('upper="1.8"', 'upper="1.8" acceleration="fast"', "must be a number"),
        ("<robot ", '<robot version="2.0" ', "version 2.0 is not known"),
        ("</robot>", "", "not valid XML"),
        ('<link name="world"/>', '<x:arm xmlns:x="http://ros.org/wiki/xacro"/>', "xacro template"),
    ],
)
def test_a_mistake_is_reported_at_its_line(tmp_path, old, new, message):
    with pytest.raises(pdlang.PdlError) as caught:
        load(tmp_path, COBOT.replace(old, new))
    assert re.search(message, caught.value.message)
    assert caught.value.line


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_urdf_is_the_same_however_it_was_saved(tmp_path, encoding):
    text = "\n" + COBOT.replace("Seven axes", "Sept axes, coudé").replace("0 0 0.3", " 0  0\t0.3 ")
    (tmp_path / "Arm.URDF").write_text(text, encoding=encoding, newline="\r\n")
    assert pdlang.load_robot(tmp_path / "Arm.URDF").flange([0.1] * 7) == arm("cobot.urdf").flange([0.1] * 7)


def test_the_command_line_runs_a_line_on_a_urdf(tmp_path):
    body = "p := ARM_POS\nMOVE LINEAR RELATIVE VEC(0, 0, -50) IN BASE\nq := ARM_POS\nWRITE (ROUND(q.z - p.z), NL)"
    (tmp_path / "demo.pdl").write_text(program(body, "VAR p, q : POSITION"))
    done = command("run", "demo.pdl", "--robot", f"{DATA / 'cobot.urdf'}:link7", cwd=tmp_path)
    assert (done.returncode, done.stdout.split()) == (0, ["-50"])


def one_joint(origin='xyz="0 0 0.3"', limit="", more="", robot=""):
    return f"""<robot name="r" {robot}><link name="base"/><link name="arm"/><link name="tool0"/>
        <joint name="j" type="revolute"><parent link="base"/><child link="arm"/><origin {origin}/><axis xyz="0 0 1"/>
        <limit lower="-2" upper="2" effort="9" velocity="1" {limit}/>{more}</joint>
        <joint name="f" type="fixed"><parent link="arm"/><child link="tool0"/><origin xyz="0.4 0 0"/></joint></robot>"""


@pytest.mark.parametrize("robot", ['version="1.1"', "", 'xmlns="http://www.ros.org"'])
@pytest.mark.parametrize("quaternion", ["0 0 0.70710678 0.70710678", "0 0 1 1"])
def test_an_origin_with_a_quaternion(tmp_path, quaternion, robot):
    made = load(tmp_path, one_joint(f'xyz="0 0 0.3" quat_xyzw="{quaternion}"', robot=robot))
    assert made.flange([0]).position == pytest.approx((0, 0.4, 0.3))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (one_joint('rpy="0 0 1" quat_xyzw="0 0 0 1"'), "both rpy and quat_xyzw"),
        (one_joint('quat_xyzw="0 0 0 0"'), "no rotation"),
        (one_joint(more='<safety_controller soft_lower_limit="2.5"/>'), "leave nothing of its range"),
        ('<!DOCTYPE robot [<!ENTITY m "<mimic/>">]>' + one_joint(more="&m;"), "the entity &m; is not read"),
        (one_joint('xyz="0 0 300"').replace("0.4 0 0", "400 0 0"), "over the limit of 100 m"),
        (one_joint(limit='acceleration="1e-300"'), "axis 1: its acceleration"),
        (one_joint(more=" " * 2**23), "over the limit of 8 MiB"),
        (urdf('<link name="x"/>' * 2001), "over the limit of 2,000 links"),
        (one_joint(more="<a>" * 9999 + "</a>" * 9999), "not valid XML"),
        ("", "not valid XML|not a URDF"),
    ],
    ids=lambda value: value[-20:],
)
def test_what_cannot_be_read_is_an_error(tmp_path, text, message):
    with pytest.raises(pdlang.PdlError, match=message):
        load(tmp_path, text)


@pytest.mark.parametrize(
    ("soft", "expected"),
    [
        ('soft_lower_limit="-1.5" soft_upper_limit="3"', (-1.5, 2)),
        ('soft_upper_limit="1"', (-2, 1)),
        ('soft_lower_limit="0" soft_upper_limit="0"', (-2, 2)),
    ],
)
def test_soft_limits_narrow_the_range(tmp_path, soft, expected):
    assert load(tmp_path, one_joint(more=f'<safety_controller k_velocity="2" {soft}/>')).axes[0][:2] == expected


@pytest.mark.parametrize(
    ("limit", "expected"),
    [("", 2), ('acceleration="5"', 5), ('acceleration="5" deceleration="3"', 3), ('deceleration="9"', 2)],
)
def test_the_acceleration_keeps_what_is_stated(tmp_path, limit, expected):
    assert load(tmp_path, one_joint(limit=limit)).axes[0].acceleration == expected


def test_a_robot_file_that_changes_the_speed_keeps_a_stated_acceleration(tmp_path):
    load(tmp_path, one_joint(limit='acceleration="5"'))
    (tmp_path / "arm.toml").write_text('extends = "arm.urdf"\njoints.j.speed = 200')
    assert pdlang.load_robot(tmp_path / "arm.toml").axes[0].acceleration == 5


def test_a_stated_jerk_limit_is_kept(tmp_path):
    done = run("MOVE TO {-80}\nMOVE TO {80}", robot=load(tmp_path, one_joint(limit='acceleration="5" jerk="4"')))
    jerks = np.diff(np.radians(done.q[::5, 0]), 3) / (5 * pdlang.TICK_S) ** 3
    assert np.abs(jerks).max() == pytest.approx(4, rel=0.02)
