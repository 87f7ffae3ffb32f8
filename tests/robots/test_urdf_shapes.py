"""The geometry of a URDF, its packages, and xacro files."""

import numpy as np
import pytest
from support.running import command

import pdlang
from pdlang.scene.arm_shapes import link_shapes
from pdlang.shapes.solids import Box

LIMIT = '<limit lower="-2" upper="2" effort="1" velocity="1"/>'
MESH = '<collision><geometry><mesh filename="{}" scale="1 1 2"/></geometry></collision>'
XACRO = """<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">
<xacro:arg name="height" default="0.5"/><xacro:include filename="$(find parts)/boom.xacro"/>
<xacro:include filename="foot.xacro"/><xacro:boom z="${2 * $(arg height)}"/></robot>"""


def shape(geometry, xyz="0 0 0", tag="collision", more=""):
    return f'<{tag}><origin xyz="{xyz}"/><geometry>{geometry}</geometry>{more}</{tag}>'


def link(name, parent, inside="", kind="revolute", xyz="0 0 0.5", rpy="0 0 0", more=""):
    ends = f'<parent link="{parent}"/><child link="{name}"/><origin xyz="{xyz}" rpy="{rpy}"/><axis xyz="0 0 1"/>'
    return f'<link name="{name}">{inside}</link>\n<joint name="to_{name}" type="{kind}">{ends}{LIMIT}{more}</joint>\n'


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def urdf(path, *links):
    return write(path, f'<robot name="r"><link name="foot"/>\n{"".join(links)}</robot>')


def write_cube(path):
    cube = Box((0.1, 0.1, 0.1)).to_mesh()
    lines = [f"v {x} {y} {z}" for x, y, z in cube.vertices] + [f"f {a} {b} {c}" for a, b, c in cube.faces + 1]
    write(path, "\n".join([*lines, ""]))


def write_package(folder, name):
    write(folder / "package.xml", f"<package><name>{name}</name></package>")


def test_primitives_materials_and_what_stands_in_for_what(tmp_path):
    blue = '<material name="blue"><color rgba="0 0 1 1"/></material>'
    looks = shape('<sphere radius="0.2"/>', tag="visual", more='<material name="blue"/>')
    both = looks + shape('<cylinder radius="0.1" length="0.4"/>', "0 0 0.2") + shape('<box size="1 2 3"/>')
    capsule = shape('<capsule radius="0.1" length="1"/>')
    file = urdf(tmp_path / "a.urdf", blue, link("a", "foot", both), link("b", "a", looks), link("c", "b", capsule))
    _, a, b, c = pdlang.load_robot(file).links
    assert [solid[:2] for solid in a.collision] == [("cylinder", (0.1, 0.4)), ("box", (1, 2, 3))]
    assert a.collision[0].pose.position == (0, 0, 0.2)
    assert [(solid.kind, solid.colour) for solid in a.visual] == [("sphere", "#0000ff")]
    assert b.collision == b.visual == a.visual
    assert c.visual == c.collision
    assert [solid.pose.position[2] for solid in c.collision] == [0, -0.5, 0.5]


def test_a_link_off_the_way_follows_the_joint_that_it_mimics(tmp_path):
    rod = link("rod", "a", xyz="0.2 0 0", more='<mimic joint="to_a" multiplier="-1" offset="0.5"/>')
    robot = pdlang.load_robot(f"{urdf(tmp_path / 'a.urdf', link('a', 'foot'), rod, link('b', 'a'))}:b")
    frame = robot.link_frames([1.0, 0.3])[robot.link_index("rod")]
    assert frame.position == pytest.approx((0.2 * np.cos(1), 0.2 * np.sin(1), 0.5))
    assert frame.rotation == pytest.approx((np.cos(0.25), 0, 0, np.sin(0.25)))
    assert robot.link_index("link2") == robot.link_index("b")


def test_faulty_geometry_stops_only_a_collision_check(tmp_path):
    file = urdf(tmp_path / "a.urdf", link("a", "foot", shape('<box size="1 1"/>')))
    robot = pdlang.load_robot(file)
    assert len(robot.link_frames([0.0])) == 2
    with pytest.raises(pdlang.PdlError, match="link a: size=") as raised:
        link_shapes(robot)
    assert raised.value.line == 2


@pytest.mark.parametrize(
    ("name", "mesh", "package"),
    [
        ("package://arm/meshes/a.obj", "ws/checkout/meshes/a.obj", "ws/checkout"),  # its own, in a folder of any name
        ("package://arm/meshes/a.obj", "ws/group/other/meshes/a.obj", "ws/group/other"),
        ("package://arm/meshes/a.obj", "ws/arm/meshes/a.obj", None),
        ("package://renamed/meshes/a.obj", "ws/checkout/meshes/a.obj", None),
        ("package://arm/a.obj", "1/2/3/4/ros/arm/a.obj", None),
        ("../meshes/a.obj", "ws/checkout/meshes/a.obj", None),
        ("meshes/a.obj", "ws/checkout/meshes/a.obj", None),
        ("file://{}/a b.obj", "a b.obj", None),
    ],
)
def test_a_mesh_is_found_from_the_folders_around_the_urdf(tmp_path, monkeypatch, name, mesh, package):
    monkeypatch.setenv("ROS_PACKAGE_PATH", str(tmp_path / "1/2/3/4/ros"))
    write_cube(tmp_path / mesh)
    if package:
        write_package(tmp_path / package, "arm")
    file = urdf(tmp_path / "ws/checkout/urdf/a.urdf", link("a", "foot", MESH.format(name.format(tmp_path))))
    assert link_shapes(pdlang.load_robot(file))[1].bounds[1] == pytest.approx([0.05, 0.05, 0.1])


@pytest.mark.parametrize(
    ("name", "message"),
    [("package://lost/a.obj", "cannot find the package"), ("a.obj", "cannot read"), ("https://a/a.obj", "not on this")],
)
def test_a_missing_mesh_is_named_with_its_line(tmp_path, name, message):
    robot = pdlang.load_robot(urdf(tmp_path / "a.urdf", link("a", "foot", MESH.format(name))))
    with pytest.raises(pdlang.PdlError, match=message) as raised:
        link_shapes(robot)
    assert name in raised.value.message
    assert raised.value.line == 2


def planar_with_shapes_of(tmp_path, *links):
    urdf(tmp_path / "a.urdf", *links)
    return pdlang.load_robot(write(tmp_path / "a.toml", 'extends = "planar2"\nshapes.urdf = "a.urdf"'))


def test_a_built_in_arm_takes_the_shapes_of_a_urdf_with_other_zeros_and_frames(tmp_path):
    upper = link("upper", "foot", shape('<box size="0.1 1 0.1"/>', "0 0.5 0"), xyz="0 0 0")
    fore = link("fore", "upper", xyz="0 1 0.2", rpy=f"{np.pi} 0 {np.pi / 2}")
    hand = link("hand", "fore", shape('<sphere radius="0.1"/>'), "fixed", "1 0 0")
    robot = planar_with_shapes_of(tmp_path, upper, fore, hand)
    _, upper_shape, fore_shape = link_shapes(robot)
    assert upper_shape.bounds == pytest.approx(np.array([[0, -0.05, -0.05], [1, 0.05, 0.05]]))
    assert fore_shape.bounds.mean(axis=0) == pytest.approx([1, 0, 0.2])
    assert robot.shape_source == "The geometry of a.urdf."


@pytest.mark.parametrize(("xyz", "message"), [("0.9 0 0", "axis 2 of a.urdf is not where"), (None, "has 1 joints")])
def test_the_urdf_of_another_arm_is_refused(tmp_path, xyz, message):
    links = [link("a", "foot", shape('<sphere radius="1"/>')), *([link("b", "a", xyz=xyz)] if xyz else [])]
    with pytest.raises(pdlang.PdlError, match=message):
        planar_with_shapes_of(tmp_path, *links)


@pytest.fixture
def xacro(tmp_path):
    def template(content):
        return f'<robot xmlns:xacro="http://www.ros.org/wiki/xacro">{content}</robot>'

    boom = link("boom", "foot", MESH.format("package://parts/a.obj"), xyz="0 0 ${z}")
    write_package(tmp_path / "ws/shared", "parts")
    write_cube(tmp_path / "ws/shared/a.obj")
    write(tmp_path / "ws/shared/boom.xacro", template(f'<xacro:macro name="boom" params="z">{boom}</xacro:macro>'))
    write(tmp_path / "ws/a & b/foot.xacro", template('<link name="foot"/>'))
    return write(tmp_path / "ws/a & b/arm.urdf.xacro", XACRO)


def test_a_xacro_file_loads_with_its_includes_and_arguments(xacro):
    assert pdlang.load_robot(xacro).flange([0.0]).position[2] == 1
    robot = pdlang.load_robot(f"{xacro} height:=0.2")
    assert (robot.name, robot.files, robot.flange([0.0]).position[2]) == ("arm", (xacro,), 0.4)
    assert link_shapes(robot)[1].bounds[1, 2] == pytest.approx(0.1)


@pytest.mark.parametrize(("right", "wrong"), [("find parts", "find lost"), ("foot.xacro", "lost*.xacro")])
def test_a_mistake_in_a_xacro_file_is_named(xacro, right, wrong):
    xacro.write_text(XACRO.replace(right, wrong))
    with pytest.raises(pdlang.PdlError, match=r"the xacro file .*lost"):
        pdlang.load_robot(xacro)


@pytest.mark.parametrize("name", ["arm.urdf.xacro", "arm.urdf.xacro:boom", "ARM.XACRO", "arm.urdf.xacro height:=1"])
def test_a_xacro_file_that_another_file_names_is_never_expanded(xacro, name):
    write(xacro.with_name("ARM.XACRO"), XACRO)
    for line in (f'extends = "{name}"', f'extends = "planar2"\nshapes.urdf = "{name}"'):
        with pytest.raises(pdlang.PdlError, match=r"can run code|cannot read"):
            pdlang.load_robot(write(xacro.with_name("a.toml"), line))
    with pytest.raises(pdlang.PdlError, match="can run code"):
        pdlang.Controller(cell=write(xacro.with_name("cell.toml"), f'robot = "{name}"'))


def test_a_template_under_the_name_of_a_urdf_is_not_expanded(xacro):
    with pytest.raises(pdlang.PdlError, match="xacro template"):
        pdlang.load_robot(xacro.rename(xacro.with_name("arm.urdf")))


def test_a_urdf_that_is_written_elsewhere_still_finds_its_meshes(xacro, tmp_path):
    (folder := tmp_path / "1/2/3/4/5/6").mkdir(parents=True)
    assert command("robots", str(xacro), "--write-urdf", "arm.urdf", cwd=folder).returncode == 0
    assert link_shapes(pdlang.load_robot(folder / "arm.urdf"))[1].bounds[1, 2] == pytest.approx(0.1)
    assert "exists already" in command("robots", str(xacro), "--write-urdf", "arm.urdf", cwd=folder).stderr
