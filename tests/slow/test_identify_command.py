import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from support.running import ROOT
from support.simulated_logs import degrees_between, gravity_of, recording, save

import pdlang
from pdlang.cli.main import main
from pdlang.identify import excitation_program, read_log

URDF = """<robot name="two"><link name="a"/><link name="b"/><link name="c"/>
<joint name="j" type="revolute"><parent link="a"/><child link="b"/><axis xyz="0 0 1"/>
<limit lower="-2" upper="2" velocity="3" effort="99"/></joint>
<joint name="k" type="revolute"><parent link="b"/><child link="c"/><axis xyz="0 1 0"/><origin xyz="0.3 0 0.2"/>
<limit lower="-2" upper="2" velocity="3" effort="99"/></joint></robot>"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def log():
    Path("arm.urdf").write_text(URDF)
    robot = pdlang.load_robot("arm.urdf")
    arm = pdlang.Dynamics(robot.chain, pdlang.load_robot("planar2").dynamics)
    save("log.csv", robot, recording(robot, arm, gravity_of(120))._replace(wrenches=None))
    return Path("log.csv")


def identify(*words):
    return main(["identify", "dynamics", "--robot", "arm.urdf", *words])


def tracking_error(trace):
    log = read_log(trace)
    return np.linalg.norm([log.column(f"actual{axis}") - log.column(f"q{axis}") for axis in range(1, 7)])


def test_the_workflow_of_the_docs(capsys):
    page = (ROOT / "docs/identify-dynamics.md").read_text("utf-8")
    workflow = page.split("\n## ")[1]
    for text, name in re.findall(r"```toml\n(# (\S+)\n.*?)```", workflow, re.DOTALL):
        Path(name).write_text(text)
    for command in re.findall(r"^pdlang (.*)", workflow, re.MULTILINE):
        assert main(shlex.split(command)) == 0, command
    assert float(re.search(r"Tilt: (\S+)", capsys.readouterr().out)[1]) == pytest.approx(30, abs=0.1)
    assert tracking_error("before.csv") > 5 * tracking_error("after.csv")
    assert "base_mz" in Path("fit.html").read_text("utf-8")


def test_json_and_a_robot_file_for_a_urdf_without_inertias(log, capsys):
    Path("out").mkdir()
    assert identify("log.csv", "--json", "--write", "out/mine.toml") == 0
    found = json.loads(capsys.readouterr().out)
    assert degrees_between(found["gravity"], gravity_of(120)) < 0.1
    assert found["tilt_deg"] == pytest.approx(120, abs=0.1)
    viscous = pdlang.load_robot("out/mine.toml").dynamics[0].viscous
    assert viscous == pytest.approx(pdlang.load_robot("planar2").dynamics[0].viscous, rel=0.05)


def test_actual_positions_win_and_may_be_in_radians(log, capsys):
    rows = read_log(log).values
    header = "t_s,q1,q2,torque1,torque2,actual1 [rad],actual2 [rad]"
    np.savetxt(log, np.c_[rows * [1, 0, 0, 1, 1], np.radians(rows[:, 1:3])], delimiter=",", header=header, comments="")
    assert identify("log.csv", "--json") == 0
    assert json.loads(capsys.readouterr().out)["tilt_deg"] == pytest.approx(120, abs=0.1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("torque2", "other", "no column torque2"), ("torque1", "torque1 [A]", "torque1 is in 'a'")],
)
def test_a_wrong_column_is_named(log, capsys, old, new, message):
    log.write_text(log.read_text().replace(old, new))
    assert identify("log.csv") == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    "words",
    ["", "log.csv --write kept.toml", "log.csv --plot log.csv", "log.csv --gravity 0 0 0", "log.csv --cutoff nan"],
)
def test_a_wrong_command_line_loses_nothing(log, words):
    Path("kept.toml").write_text("mine")
    before = log.read_text()
    assert identify(*words.split()) == 2
    assert (Path("kept.toml").read_text(), log.read_text()) == ("mine", before)


@pytest.mark.parametrize("name", ["comau-nj220", "scara"])
def test_the_excitation_stays_inside_its_span_and_above_the_floor(name):
    robot, ticks = pdlang.load_robot(name), []
    with pdlang.Controller(name) as controller:
        controller.load_source(excitation_program(robot, span=0.8))
        controller.ticks.subscribe(lambda block: ticks.append(block.arms[0].setpoints.positions))
        assert controller.run().status == "finished"
    joints, (low, high) = np.vstack(ticks), np.array([axis[:2] for axis in robot.axes]).T
    assert (joints - robot.home >= 0.801 * (low - robot.home)).all()
    assert (joints - robot.home <= 0.801 * (high - robot.home)).all()
    assert (np.ptp(joints, axis=0) > 0.4 * np.minimum(high - low, np.pi)).all()
    assert robot.flange(list(joints.T)).position[2].min() > 0.1
