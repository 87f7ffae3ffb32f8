"""What published URDFs contain beside their arm."""

import subprocess
import sys

import pytest

import pdlang

ARM = """<link name="base"/><link name="arm"/>
<joint name="j" type="revolute"><parent link="base"/><child link="arm"/><origin xyz="{xyz}"/>
<limit lower="-1" upper="1" velocity="1" effort="1"/></joint>"""


def load(tmp_path, more="", xyz="0 0 0.1"):
    (tmp_path / "a.urdf").write_text(f'<robot name="a">{ARM.format(xyz=xyz)}{more}</robot>')
    return pdlang.load_robot(tmp_path / "a.urdf")


def fixed(child, z, inside=""):
    ends = f'<parent link="arm"/><child link="{child}"/><origin xyz="0 0 {z}"/>'
    return f'<link name="{child}">{inside}</link><joint name="to_{child}" type="fixed">{ends}</joint>'


def test_a_collision_shell_does_not_hide_the_flange(tmp_path):
    robot = load(tmp_path, fixed("arm_sc", 0) + fixed("link8", 0.107))
    assert robot.flange([0.0]).position[2] == pytest.approx(0.207)


def test_stray_tags_that_do_not_bear_on_motion_are_ignored(tmp_path):
    more = "<gazebo><sensor:camera/></gazebo>" + fixed("tool0", 0.2, "<visual><xacro:grey/></visual>")
    assert load(tmp_path, more).description.endswith("tool0")


@pytest.mark.parametrize(("more", "xyz"), [('<xacro:include filename="b"/>', "0 0 0"), ("", "0 0 ${height}")])
def test_a_template_is_named_as_one(tmp_path, more, xyz):
    with pytest.raises(pdlang.PdlError) as raised:
        load(tmp_path, more, xyz)
    assert "ends in .xacro" in raised.value.hint


@pytest.mark.parametrize("text", ["", "no markup", "<robot>", "<robot><link></robot>", "<robot/><robot/>"])
def test_broken_xml_is_not_guessed_at(tmp_path, text):
    (tmp_path / "a.urdf").write_text(text)
    with pytest.raises(pdlang.PdlError, match="not valid XML"):
        pdlang.load_robot(tmp_path / "a.urdf")


def test_the_default_arm_loads_no_solver_and_no_urdf_reader():
    script = "import sys, pdlang; pdlang.Controller(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "pdlang.robots.comau" in modules
    assert not [name for name in modules if name.startswith(("pdlang.robots.solvers", "pdlang.robots.urdf", "lxml"))]
