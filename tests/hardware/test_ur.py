"""--backend ur against a stand-in for ur_rtde."""

import json
from pathlib import Path

import numpy as np
import pytest
from pdlang_backends.contract import ArmContract, IoContract
from support.checker import TICK_S, Limits, violations
from support.running import program

import pdlang

UR = pdlang.load_robot("ur5e")


class Scene:
    def __init__(self, folder):
        self.folder = folder

    def controller(self, body=None, **scene):
        (self.folder / "scene.json").write_text(json.dumps({"q": [0.0, *UR.home[1:]], **scene}))
        table = f"host = '{self.folder}'\nlead_ms = 2000\ntimeout_ms = 30000"
        (self.folder / "cell.toml").write_text(f"[backends.ur]\n{table}")
        controller = pdlang.Controller(UR, self.folder / "cell.toml", backend="ur", enable=True, speed_cap=100)
        if body:
            controller.load_source(program(f"$ARM_SPD_OVR := 10\n{body}"))
        return controller

    def run(self, body, **scene):
        with self.controller(body, **scene) as controller:
            controller.run()

    @property
    def calls(self):
        return list(map(json.loads, (self.folder / "calls.jsonl").read_text().splitlines()))

    @property
    def names(self):
        return [call[0] for call in self.calls]

    @property
    def targets(self):
        return np.degrees([call[1] for call in self.calls if call[0] == "servoJ"])


@pytest.fixture
def scene(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).with_name("ur_stand_in"))
    return Scene(tmp_path)


class TestContracts(ArmContract, IoContract):
    @pytest.fixture(autouse=True)
    def _scene(self, scene):
        self.controller = scene.controller


def test_it_streams_the_plan_under_the_watchdog_and_ends_with_servo_stop(scene):
    scene.run("MOVE TO {1, , , , , }")
    names, targets = scene.names, scene.targets
    assert not violations(np.arange(len(targets)) * TICK_S, targets, Limits.of(UR))
    assert targets[[0, -1], 0] == pytest.approx([0, 1])
    assert (names[0], names[-2:]) == ("setWatchdog", ["servoStop", "stopScript"])
    assert set(names[1 : names.index("servoJ")]) == {"kickWatchdog"}


def test_it_follows_the_speed_slider_without_a_jump(scene):
    scene.run("MOVE TO {11, , , , , }", at=np.radians(3), scaling=0.4)
    targets, top_speed = scene.targets, Limits.of(UR).speed[0] / 10
    assert not violations(np.arange(len(targets)) * TICK_S, targets, Limits.of(UR))
    speed = np.diff(targets[:, 0]) / TICK_S
    assert speed[np.searchsorted(targets[:, 0], [2, 10])] == pytest.approx([top_speed, 0.4 * top_speed])


def test_outputs_go_to_the_standard_configurable_and_tool_banks(scene):
    scene.run("$DOUT[8] := ON\n$DOUT[9] := ON\n$DOUT[18] := ON\nWAIT FOR $DIN[18]")
    assert [call[1:] for call in scene.calls if call[0] == "output"] == [[7, True], [8, True], [17, True]]


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        ({"safety": 1 << 2 | 1 << 10}, "protective stop"),
        ({"safety": 1 << 4 | 1 << 10}, "safeguard stop"),
        ({"safety": 1 << 6 | 1 << 7 | 1 << 10}, "emergency stop"),
        ({"running": False}, "stopped or paused"),
        ({"connected": False}, "the connection is lost"),
    ],
)
def test_a_stop_of_the_robot_ends_the_stream(scene, event, cause):
    with pytest.raises(pdlang.RunError, match=cause):
        scene.run("MOVE TO {90, , , , , }", at=np.radians(2), **event)
    assert 2 <= scene.targets[-1, 0] < 2.1
    assert ("connected" in event) != (scene.names[-1] == "stopScript")


def test_a_robot_without_power_gets_no_script(scene):
    with pytest.raises(pdlang.RunError, match="not powered"):
        scene.run("DELAY 1", at=-1, mode=3)
    assert scene.calls == []


def test_another_maker_s_model_is_refused(cell):
    with pytest.raises(pdlang.UsageError, match="no arm of Universal Robots"):
        pdlang.Controller("comau-six", cell("[backends.ur]\nhost = '127.0.0.1'"), backend="ur", enable=True).step(0)
