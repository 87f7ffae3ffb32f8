"""The arm as a page gets it."""

import numpy as np
import pytest
from support.arms import DATA
from support.pictures import unpack

import pdlang
from pdlang.report import models as models_module
from pdlang.report.figure import TOOL_POSITION, Figure
from pdlang.report.models import Models, Piece
from pdlang.report.packing import pose_from
from pdlang.robots.catalogue import robot_names
from pdlang.robots.chain import Link
from pdlang.shapes.solids import Mesh, Sphere

TILTED = pdlang.Pose.from_mm_deg(100, 200, 300, 10, 120, 0)
TOOL = pdlang.Pose.from_mm_deg(0, 0, 100, 0, 0, 0)


@pytest.mark.parametrize("name", [*robot_names(), DATA / "rail.toml", DATA / "stanford.toml", DATA / "cobot.urdf"])
def test_the_joints_of_a_figure_lead_to_the_flange(name):
    robot = pdlang.load_robot(name)
    figure, joints = Figure(robot, Models()), np.add(robot.home, 0.05)
    arm, [stance] = figure.description(), figure.stances(joints[None], TILTED, TOOL)
    frames = {-1: pose_from(stance[:7])}
    for index, (joint, value) in enumerate(zip(arm["tree"], stance[17:], strict=True)):
        link = Link(pose_from(joint["origin"]), joint["axis"], joint["slides"])
        frames[index] = frames[joint["parent"]] @ link.moved(value)
    flange = next(frame for frame in arm["frames"] if frame["name"] == "flange")
    expected = TILTED @ robot.flange(joints.tolist())
    assert (frames[flange["joint"]] @ pose_from(flange["pose"])).to_matrix() == pytest.approx(expected.to_matrix())
    assert stance[TOOL_POSITION] == pytest.approx((expected @ TOOL).position)
    assert {part["joint"] for part in arm["parts"]} >= {robot.links[each].joint for each in robot.linkage.numbered}


def test_an_arm_whose_meshes_are_missing_is_sketched_and_says_so():
    note = Figure(pdlang.load_robot(DATA / "cobot.urdf"), Models()).description()["shapeNote"]
    assert "from the joints alone" in note
    assert "link0.dae" in note


def triangles_of(mesh):
    models = Models()
    data = models.data[models.number([Piece(mesh)], 0.0)]["pieces"][0]["mesh"]
    vertices = data["low"] + data["step"] * unpack(data["coordinates"]).cumsum(axis=1, dtype=np.uint16).T
    return vertices[unpack(data["corners"]).cumsum()].reshape(-1, 3, 3), len(vertices)


def test_a_packed_mesh_keeps_its_triangles_and_shares_their_corners():
    ball = Sphere(1.5).to_mesh()
    loose = ball.vertices[ball.faces]  # as in an STL file
    triangles, vertices = triangles_of(Mesh(loose.reshape(-1, 3), np.arange(loose.size // 3).reshape(-1, 3)))
    assert np.abs(triangles - loose).max() < 3 / 2**16
    assert vertices == len(np.unique(ball.faces))


def test_a_mesh_with_too_many_triangles_is_drawn_more_coarsely(monkeypatch):
    monkeypatch.setattr(models_module, "MOST_TRIANGLES", 2000)
    triangles, _ = triangles_of(Sphere(1.0).to_mesh())
    assert 1000 < len(triangles) <= 2000
    assert np.linalg.norm(triangles, axis=2) == pytest.approx(1, abs=1e-4)
