"""The page's server, without a browser. tests/slow has the page itself."""

import json
import time
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from support.pendant_page import served
from support.running import program
from support.toy_drive import ToyDrive

SLIDE = json.dumps({"do": "slide", "arm": 1, "axis": 0, "value": 20})


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def pendant():
    body = "WAIT FOR $DIN[ready] OR $DIN[2]  -- not $DIN[3]\nWRITE ('a')\nWRITE ('b', NL)\nMOVE TO pick"
    Path("demo.pdl").write_text(program(body, "CONST ready = 1\nVAR pick : POSITION"))
    with served("demo.pdl") as pendant:
        yield pendant


def test_a_command_needs_the_token_and_the_pages_own_origin(pendant):
    host = urlsplit(pendant.url).netloc
    own = {"Origin": f"http://{host}"}
    foreign = {"Origin": "http://site.example"}
    for path, headers in [
        ("command", {}),
        ("command", foreign),
        ("command", {"Origin": "null"}),
        ("command", {"Origin": "http://127.0.0.1"}),
        ("command", foreign | {"Host": "site.example"}),
        ("/command", own),
        (f"/{'0' * 24}/command", own),
    ]:
        assert pendant.request("POST", path, SLIDE, **headers)[0] == 403
    assert pendant.request("GET", "command", **own)[0] == 404
    assert pendant.joints[0] == 0
    assert pendant.request("POST", "command", SLIDE, **own)[0] == 200
    assert pendant.joints[0] == pytest.approx(20)


def test_the_browser_is_started_with_an_address_that_works_once(pendant, monkeypatch):
    opened = []
    monkeypatch.setenv("BROWSER", "none")
    monkeypatch.setattr("webbrowser.open", opened.append)
    pendant.view.open_browser()
    pendant.until(lambda _: opened)
    assert urlsplit(pendant.url).path.strip("/") not in opened[0]
    assert [pendant.request("GET", urlsplit(opened[0]).path)[0] for _ in range(2)] == [303, 403]


def test_what_is_no_command_is_refused(pendant):
    for body in [
        b"\xff",
        "[]",
        '{"do": "enter", "text": "MOVE TO {9}"}',
        '{"do": "press", "button": "quit"}',
        '{"do": "slide", "arm": 1, "axis": 0, "value": 1e300}',
        '{"do": "drag", "arm": 1, "position": [1, 0, 1], "rotation": [0, 0, 0, 0]}',
        '{"do": "setport", "name": "pick.x", "value": 1}',
        '{"do": "goto", "label": "pick\\nMOVE TO {9}"}',
        '{"do": "goto", "label": "{9}"}',
        SLIDE + " " * 5000,
    ]:
        assert pendant.post(body)[0] == 400, body
    assert pendant.send("slide", arm=1, axis=6, value=1) == {"refusal": "there is no axis 7"}
    assert "chosen meanwhile" in pendant.send("slide", arm=2, axis=0, value=1)["refusal"]
    assert "pick" in pendant.send("point", arm=1, label="pick")["refusal"]
    assert pendant.joints[0] == 0


def test_with_a_real_arm_it_only_shows(tmp_path):
    with served(robot="comau-six", backend=partial(ToyDrive, folder=tmp_path), enable=True) as pendant:
        for command in (
            SLIDE,
            '{"do": "press", "button": "run"}',
            '{"do": "setport", "name": "$DOUT[1]", "value": true}',
        ):
            assert pendant.post(command)[0] == 403
        assert pendant.state["takesCommands"] is False
        assert (pendant.thread.snapshot.ports, pendant.joints[0]) == ((), pytest.approx(3))


def test_the_page_and_the_prompt_share_one_state(pendant):
    ports = pendant.state["ports"]
    assert [(port["name"], port["aliases"]) for port in ports] == [("$DIN[1]", ["ready"]), ("$DIN[2]", [])]
    pendant.send("position", arm=1, index=2, value=900)
    pendant.send("teach", label="pick")
    pendant.type(":break 8\n:run")
    pendant.until(lambda now: now.waits_for)
    assert "running" in pendant.send("home", arm=1)["refusal"]
    pendant.send("setport", name="$DIN[1]", value=True)
    pendant.until(lambda now: now.state == "stopped")
    pendant.send("home", arm=1)
    assert pendant.send("point", arm=1, label="pick", onlyLooks=True)["obstacle"] == ""
    assert pendant.state["position"][2] == pytest.approx(1075)
    pendant.send("point", arm=1, label="pick")
    pendant.send("press", button="save")
    state = pendant.state
    assert (state["line"], state["breakpoints"], state["position"][2]) == (8, [8], pytest.approx(900))
    assert [message["text"] for message in state["messages"] if message["kind"] == "screen"] == ["ab\n"]
    assert "Z: 900 " in Path("demo.lsv").read_text()


@pytest.mark.parametrize("says_so", [True, False])
def test_a_held_jog_ends_when_it_is_let_go_or_the_page_falls_silent(pendant, says_so):
    pendant.send("startjog", press="p", axis="j1", isForwards=True, frame="base")
    while pendant.joints[0] < 25:  # for longer than it would last by itself
        assert pendant.thread.snapshot.is_busy
        pendant.send("keepjog", press="p", isHeld=True)
        time.sleep(0.02)
    pendant.send("keepjog", press="another" if not says_so else "p", isHeld=not says_so)
    pendant.until(lambda now: not now.is_busy)
    stopped = pendant.joints[0]
    assert stopped < (40 if says_so else 60)
    pendant.send("keepjog", press="p", isHeld=True)
    pendant.send("override", percent=100)
    assert (pendant.joints[0], pendant.thread.snapshot.is_at_rest) == (stopped, True)


def test_deleting_the_row_of_a_node_leaves_no_hole_in_its_path():
    Path("demo.pdl").write_text(program("", "TYPE stop = NODEDEF\n$MAIN_POS\nENDNODEDEF\nVAR seam : PATH OF stop"))
    with served("demo.pdl") as pendant:
        pendant.type(":append seam\n:append")
        pendant.until(lambda _: len(pendant.state["points"]) == 2)
        pendant.send("delete", label=pendant.state["points"][0]["label"])
        pendant.until(lambda _: "Deleted" in str(pendant.replies))
        pendant.until(lambda _: len(pendant.state["points"]) == 1)
        assert pendant.state["points"][0]["label"] == "seam.NODE[1]"
