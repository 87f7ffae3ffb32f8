"""The shape of the Python API: its names, its types, and cells, start poses and resets from Python."""

import dataclasses
import gc
import re
import subprocess
import sys
import weakref

import numpy as np
import pytest
from support.running import ROOT, program

import pdlang

PACK = ROOT / "programs/pack.pdl"
JOINTS = (20, 10, -80, 0, 70, 15)


def test_every_exported_name_is_in_the_docs():
    words = set(re.findall(r"\w+", " ".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))))
    assert set(pdlang.__all__) - words == set()
    assert all(getattr(pdlang, name) is not None for name in pdlang.__all__)


def test_the_typed_keywords_are_the_options():
    assert pdlang.OptionKeywords.__annotations__ == {
        each.name: each.type for each in dataclasses.fields(pdlang.Options)
    }


def test_mypy_catches_a_misspelt_option(tmp_path):
    pytest.importorskip("mypy")
    script = tmp_path / "script.py"
    script.write_text("import pdlang\npdlang.Controller(speed_cap=5)\npdlang.Bench(sped_cap=5)\n")
    words = sys.executable, "-m", "mypy", "--follow-imports", "silent", script
    errors = re.findall(r":(\d+): error: (.*)", subprocess.run(words, cwd=ROOT, capture_output=True, text=True).stdout)
    assert [(line, "sped_cap" in message) for line, message in errors] == [("3", True)]


def test_the_main_objects_say_what_they_are():
    controller = pdlang.Controller()
    assert repr(controller) == "<Controller no cell yet, at 0.000 s, active programs: none>"
    controller.load(PACK)
    assert re.fullmatch(r"<Result stopped at [\d.]+ s, 2 cycles>", repr(controller.run(cycles=2)))
    assert re.fullmatch(r"<Controller comau-six, at [\d.]+ s, active programs: .*pack.*>", repr(controller))
    assert "packed" in repr(controller.variables)
    assert "$DOUT[1]" in repr(controller.ports)
    assert "pack.toml" in repr(controller.cell)
    assert repr(controller.robot) == "<Robot comau-six, 6 axes>"


def test_a_cell_from_python_is_like_its_file(tmp_path):
    (tmp_path / "cell.toml").write_text(
        f'robot = "ur5e"\ntool = [0, 0, 120, 0, 30, 0]\nstart = {list(JOINTS)}\n[set]\nGEN_OVR = 40'
    )
    tool = pdlang.Pose.from_mm_deg(0, 0, 120, 0, 30, 0)
    keys = {"robot": "ur5e", "tool": tool, "start": np.array(JOINTS), "set": {"GEN_OVR": np.int64(40)}}
    controllers = [pdlang.Controller(cell=cell) for cell in (tmp_path / "cell.toml", keys)]
    for controller in controllers:
        controller.load_source(program("MOVE AWAY 30"))
    assert controllers[0].run().time_s == pytest.approx(controllers[1].run().time_s)
    assert controllers[0].position[:6] == pytest.approx(controllers[1].position[:6])


@pytest.mark.parametrize(
    ("keys", "words"), [({"tol": []}, "unknown key `tol`"), ({"tool": [1]}, "tool"), ({"robot": "nobody"}, "nobody")]
)
def test_a_mistake_in_a_cell_from_python_is_named(keys, words):
    with pytest.raises(pdlang.PdlError, match=words):
        pdlang.Controller(cell=keys)


def test_a_start_wins_over_the_cell_beside_the_program():
    controller = pdlang.Controller(start=JOINTS)
    controller.load(PACK)
    assert controller.joints_deg == pytest.approx(JOINTS)


def test_a_start_may_be_the_pose_of_the_tool():
    cell = {"tool": [0, 0, 100, 0, 0, 0], "uframe": [500, 0, 0, 90, 0, 0]}
    by_joints = pdlang.Controller(cell=cell, start=JOINTS)
    assert by_joints.pose.to_mm_deg() == pytest.approx(by_joints.position[:6])
    assert pdlang.Controller(cell=cell, start=by_joints.pose).joints_deg == pytest.approx(JOINTS)


@pytest.mark.parametrize("start", [(0, 0), (900, 0, 0, 0, 0, 0), (np.nan,) * 6, "home", pdlang.Pose((9.0, 0.0, 0.0))])
def test_a_start_that_the_arm_cannot_take_is_refused_and_loses_nothing(start):
    with pytest.raises(pdlang.UsageError, match="start"):
        pdlang.Controller(cell={}, start=start)
    controller = pdlang.Controller()
    controller.step(1)
    with pytest.raises(pdlang.UsageError, match="start"):
        controller.reset(start)
    assert controller.time_s == 1


def test_the_fixture_takes_a_cell_and_a_start(pdl):
    bench = pdl(cell={"robot": "../../pdlang/robots/data/ur5e.toml"}, start=JOINTS)
    assert (bench.robot.name, bench.joints_deg) == ("ur5e", pytest.approx(JOINTS))


@pytest.mark.parametrize("backend", ["sim", "dynamic"])
def test_an_episode_after_a_reset_is_like_the_first(backend):
    bench = pdlang.Bench(backend=backend)
    bench.load(PACK)
    ports, episodes = bench.ports, []
    for _ in range(2):
        episodes.append((bench.run(duration=6).summary(), [*bench.history], bench.output, bench.joints_deg))
        bench.variables["$GEN_OVR"], bench.variables["packed"] = 10, 99
        ports.force("$DIN[1]", False)
        bench.set("$DIN[7]", True, at_s=7)
        bench.hold()
        bench.reset()
        assert (bench.time_s, ports.forced) == (0, [])
    assert episodes[0] == episodes[1]


def test_a_reset_keeps_listeners_and_python_routines_and_may_move_the_start():
    controller, written = pdlang.Controller(), []
    controller.screen.subscribe(written.append)
    controller.routine("host", "seven")(lambda: 7)
    controller.load_source(program("WRITE (seven::1)", "ROUTINE seven : INTEGER EXPORTED FROM host"))
    controller.run()
    controller.reset(start=JOINTS)
    controller.run()
    assert (written, controller.joints_deg) == (["7", "7"], pytest.approx(JOINTS))


def test_a_reset_keeps_nothing_of_the_last_episode():
    controller = pdlang.Controller()
    controller.load(PACK)
    controller.run(cycles=1)
    assert controller.variables["packed"] == 1
    machine = weakref.ref(controller.machine)
    controller.reset()
    gc.collect()
    assert machine() is None


def test_a_reset_keeps_nothing_of_the_last_scene():
    controller = pdlang.Controller(cell={"body": [{"name": "post", "sphere": 30, "at": [0, 5000, 0]}]})
    controller.step(0.01)
    machine = weakref.ref(controller.machine)
    controller.reset()
    gc.collect()
    assert machine() is None


def test_the_start_of_a_reset_is_judged_in_the_frames_of_the_cell():
    controller = pdlang.Controller("ur5e")
    controller.load_source(program("$UFRAME := POS(-3000, 0, 0, 0, 0, 0, '')"))
    controller.run()
    with pytest.raises(pdlang.UsageError, match="out of reach"):
        controller.reset(pdlang.Pose.from_mm_deg(3400, 100, 200, 0, 180, 0))
    assert controller.variables["$UFRAME.x"] == -3000
    controller.reset(pdlang.Pose.from_mm_deg(400, 100, 200, 0, 180, 0))
    assert controller.position[:3] == pytest.approx([400, 100, 200])


def test_a_start_given_before_the_load_is_for_the_robot_of_the_program():
    controller = pdlang.Controller()
    controller.reset(start=(10, 10, 10, 0))
    controller.load(ROOT / "programs/scara_assembly.pdl")
    assert controller.joints_deg == pytest.approx((10, 10, 10, 0))


def test_a_refused_start_stays_refused():
    controller = pdlang.Controller(start=(0, 0))
    for _ in range(2):
        with pytest.raises(pdlang.UsageError, match="start"):
            controller.load_source(program("MOVE AWAY 10"))


def test_a_start_does_not_follow_the_array_that_gave_it():
    start = np.array(JOINTS)
    controller = pdlang.Controller(start=start)
    start += 1
    controller.reset()
    assert controller.joints_deg == pytest.approx(JOINTS)


def test_a_pose_is_not_taken_for_the_joints_of_a_cell():
    with pytest.raises(pdlang.UsageError, match="not a Pose"):
        pdlang.Controller(cell={"start": pdlang.Pose.from_mm_deg(*JOINTS)})


def test_a_reset_does_not_start_a_program_that_had_ended_before_the_latest_load():
    bench = pdlang.Bench()
    for name in ("one", "two"):
        bench.load_source(
            f"PROGRAM {name}\nVAR of_{name} : INTEGER (5)\nBEGIN\nMOVE AWAY 10\nWRITE ('{name}')\nEND {name}"
        )
        bench.run()
    for _ in range(2):
        bench.reset()
        bench.run()
        assert (bench.output, bench.variables["of_one"]) == ("two", 5)


def test_a_reset_drops_what_was_typed():
    controller = pdlang.Controller()
    controller.load_source(program("READ (n)", "VAR n : INTEGER"))
    controller.keyboard.type("1\n")
    controller.reset()
    controller.keyboard.type("2\n")
    controller.run()
    assert controller.variables["n"] == 2


def test_a_listener_cannot_halt():
    controller = pdlang.Controller()
    controller.load_source(program("MOVE AWAY 100 ADVANCE\nWRITE (1)"))
    controller.screen.subscribe(lambda _: controller.halt())
    with pytest.raises(pdlang.PdlError, match="cannot call halt"):
        controller.run()


def test_only_a_simulated_cell_at_rest_can_be_reset():
    with pytest.raises(pdlang.UsageError, match="only a simulated cell"):
        pdlang.Controller(enable=True).reset()
    with pytest.raises(pdlang.UsageError, match="only a simulated cell"):
        pdlang.Workbench(pdlang.Controller(debug=True)).controller.reset()
    controller = pdlang.Controller()
    controller.load_source(program("WRITE (1)"))
    controller.screen.subscribe(lambda _: controller.reset())
    with pytest.raises(pdlang.PdlError, match="cannot call reset"):
        controller.run()


def test_the_cell_beside_a_program_is_the_only_one_that_is_built(monkeypatch):
    from pdlang.cell import cell_file

    loaded, load = [], cell_file.load_robot
    monkeypatch.setattr(cell_file, "load_robot", lambda name, *rest: loaded.append(name) or load(name, *rest))
    pdlang.Controller().load(ROOT / "programs/scara_assembly.pdl")
    assert loaded == ["scara"]


def test_a_variable_set_before_the_load_does_not_tie_the_start_to_the_default_robot():
    controller = pdlang.Controller(start=(10, 10, 10, 0))
    controller.variables["$GEN_OVR"] = 50
    controller.load(ROOT / "programs/scara_assembly.pdl")
    assert (controller.variables["$GEN_OVR"], controller.joints_deg) == (50, pytest.approx((10, 10, 10, 0)))


def test_a_reset_reads_no_file(tmp_path):
    pdlang.copy_examples(tmp_path / "cell")
    controller = pdlang.Controller()
    controller.load(tmp_path / "cell/pack.pdl")
    first = controller.run(cycles=2).cycle_times_s
    (tmp_path / "cell").rename(tmp_path / "gone")
    controller.reset()
    assert controller.run(cycles=2).cycle_times_s == first
