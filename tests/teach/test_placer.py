import math

import numpy as np
import pytest
from support.running import program

import pdlang
from pdlang import Pose
from pdlang.geometry.algebra import Z_AXIS, add, rotate

TABLE = {"name": "table", "box": [400, 400, 400], "at": [800, 0, 200]}
CUP = {"name": "cup", "on": "flange", "cylinder": [20, 150], "at": [0, 0, 75]}
CELL = {"tool": [0, 0, 150, 0, 0, 0], "body": [TABLE, CUP]}


def bench_in(cell, file=None, **options):
    return pdlang.Workbench(pdlang.Controller(debug=True, cell=cell, **options), file)


def finish(bench, job):
    assert bench.wait_until(lambda: job.is_over)
    if job.error:
        raise job.error


def tool_after(bench, trial):
    finish(bench, bench.placer.place(trial.reached))
    return bench.status().position[:6]


def down_at(x, y, z):
    return Pose.from_mm_deg(x, y, z, 0, 180, 0)


@pytest.mark.parametrize("robot", "comau-six comau-nj220 ur5e scara delta gantry planar2 planar3".split())
def test_every_kind_of_arm_follows_a_drag_and_stops_within_its_reach(robot):
    bench = bench_in({"robot": robot})
    start = tool_after(bench, bench.placer.set_axis(1, bench.jobs.arm.joints[1] + 0.1))
    here = Pose.from_mm_deg(*start)
    near = bench.placer.drag(Pose(add(here.position, (-0.01, 0.005, 0)), here.rotation))
    assert tool_after(bench, near)[:3] == pytest.approx([start[0] - 10, start[1] + 5, start[2]], abs=1e-3)
    far = bench.placer.drag(Pose(add(here.position, (9, 0, 0)), here.rotation))
    assert far.obstacle
    assert start[0] - 10 < tool_after(bench, far)[0] < 3500


def test_a_drag_is_in_the_world_whatever_the_frames():
    bench = bench_in({"base": [100, 0, 50, 0, 0, 30], "uframe": [500, 0, 0, 0, 0, 0], "tool": [10, 0, 90, 0, 0, 0]})
    assert tool_after(bench, bench.placer.drag(down_at(800, 300, 700)))[:3] == pytest.approx([300, 300, 700])


def test_a_drag_into_a_body_names_it_and_stops_short():
    bench = bench_in(CELL)
    tool_after(bench, bench.placer.drag(down_at(800, 0, 600)))
    trial = bench.placer.drag(down_at(800, 0, 350))
    assert (trial.obstacle, trial.bodies) == ("cup would hit table", ("cup", "table"))
    assert tool_after(bench, trial)[:3] == pytest.approx([800, 0, 400.6], abs=0.1)
    assert bench.placer.drag(down_at(800, 0, 350)).reached is None
    bench.step(0.1)
    assert bench.controller.scene.collisions == []


def test_a_jump_over_a_body_is_no_collision():
    bench = bench_in(CELL)
    for y in (-400, 400):
        tool_after(bench, bench.placer.drag(down_at(800, y, 300)))
        bench.step(0.1)
    assert bench.controller.scene.position("cup")[:3] == pytest.approx([800, 400, 375])
    assert bench.controller.scene.collisions == []


def test_an_axis_stops_short_of_its_end():
    bench = bench_in({})
    trial = bench.placer.set_axis(0, math.radians(400))
    assert trial.obstacle == "axis 1 ends at 170"
    assert math.degrees(trial.reached[0]) == pytest.approx(169.5, abs=0.05)


@pytest.mark.parametrize(
    ("point", "normal", "stand_off", "expected"),
    [
        ((0.8, 0.1, 0.4), (0, 0, 1), 0, (800, 100, 400.5)),
        ((0.8, 0.1, 0.4), (0, 0, 2), 0.03, (800, 100, 430)),
        ((0.8, -0.2, 0.3), (0, -1, 0), 0.01, (800, -210, 300)),
    ],
)
def test_the_tool_goes_onto_a_surface_against_its_normal(point, normal, stand_off, expected):
    bench = bench_in(CELL)
    tool = tool_after(bench, bench.placer.onto_surface(point, normal, stand_off))
    assert tool[:3] == pytest.approx(expected)
    assert rotate(Pose.from_mm_deg(*tool).rotation, Z_AXIS) == pytest.approx(-np.sign(normal), abs=1e-9)


def test_a_surface_that_the_tool_cannot_face_moves_nothing():
    trial = bench_in({"robot": "scara"}).placer.onto_surface((0.4, 0, 0.1), (0, 1, 0), 0)
    assert trial.obstacle
    assert trial.reached is None


def test_a_flip_keeps_the_pose():
    bench = bench_in({})
    before = bench.status().position
    assert tool_after(bench, bench.placer.flip("W"))[:3] == pytest.approx(before[:3], abs=1e-6)
    assert "W" in bench.status().position[6]


def test_a_held_program_keeps_its_move(tmp_path):
    (tmp_path / "demo.pdl").write_text(program("MOVE TO {60}"))
    bench = bench_in({}, tmp_path / "demo.pdl")
    finish(bench, bench.debugger.run())
    bench.step(0.2)
    with pytest.raises(pdlang.PdlError, match="demo is running"):
        bench.placer.place(bench.jobs.arm.robot.home)
    bench.debugger.hold()
    bench.wait_until(lambda: bench.is_at_rest)
    tool_after(bench, bench.placer.set_axis(1, 0.3))
    assert bench.status().is_off_path
    finish(bench, bench.debugger.run())
    bench.wait_until(lambda: bench.debugger.state == "ended")
    assert bench.controller.joints_deg[:2] == pytest.approx((60, 0))


@pytest.mark.parametrize("options", [{"serial": ["COM1=/dev/null"]}, {"allow_host": ["camera.example"]}])
def test_an_arm_is_not_placed_beside_real_devices(options):
    bench = bench_in({}, **options)
    with pytest.raises(pdlang.PdlError, match="simulated cell"):
        bench.placer.place(bench.jobs.arm.robot.home)


@pytest.mark.parametrize("axis", ["y", "z"])
def test_an_open_ended_jog_starts_at_once_and_ends_where_another_would(axis):
    plain, held = bench_in(CELL), bench_in(CELL)
    finish(plain, plain.jogger.jog(axis, -5000))
    start, said = held.status().joints, []
    held.controller.diagnostics.subscribe(said.append)
    job = held.jogger.jog(axis, -5000, is_open_ended=True)
    held.step(0.05)
    assert held.status().joints != start
    finish(held, job)
    assert held.status().position[:3] == pytest.approx(plain.status().position[:3], abs=0.5)
    assert [(each.severity, "5000" in each.message) for each in said] == [("warning", False)]
