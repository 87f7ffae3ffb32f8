import json
import re
import signal
import subprocess
import sys
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from support.pictures import drawn
from support.running import program

import pdlang
from pdlang.report import LiveView

MARKUP = "<img src=x onerror=alert(1)>"
BODY = f"WRITE ('{MARKUP}', NL)\nMOVE TO {{30, 0, -90, 0, 90, 0}}\n$DOUT[2] := ON\nWAIT FOR $DIN[1]"


def get(url, path="/state", **headers):
    connection = HTTPConnection(urlsplit(url).netloc, timeout=300)
    try:
        connection.request("GET", urlsplit(url).path.rstrip("/") + path, headers=headers)
        answer = connection.getresponse()
        return answer.status, answer.read().decode()
    finally:
        connection.close()


@pytest.fixture
def controller():
    controller = pdlang.Controller()
    controller.load_source(program(BODY), "demo.pdl")
    return controller


@pytest.fixture
def view(controller):
    with LiveView() as view:
        view.start(controller)
        yield view


def test_the_page_follows_a_controller_that_is_stepped(controller, view, show):
    page = show(view.url)
    assert page.locator("#joints output").first.inner_text() == "0.0°"
    assert drawn(page, "live")["link2"] == pytest.approx([0.15, 0, 0.45])
    for _ in range(40):
        controller.step(0.05)
    page.locator("#clock", has_text="2.0 s").wait_for()
    assert page.locator("#joints output").first.inner_text() == "30.0°"
    assert page.inner_text(".line.current code") == "WAIT FOR $DIN[1]"
    assert page.inner_text("#ports") == "$DOUT[2] ON"
    assert page.inner_text("#screen") == MARKUP
    assert drawn(page, "live")["link2"] == pytest.approx([0.15 * 3**0.5 / 2, -0.075, 0.45])
    assert page.evaluate("live.stage.picture.path.length") > 10

    view.finish(pdlang.Result("faulted", error=pdlang.RunError("it broke")))
    page.locator("#error", has_text="it broke").wait_for()
    assert page.inner_text("#status") == "faulted"


def test_it_answers_only_its_own_host_and_origin(view):
    own = urlsplit(view.url)
    assert own.hostname == "127.0.0.1"
    assert get(view.url)[0] == get(view.url, Host=f"localhost:{own.port}")[0] == 200
    assert get(view.url, Origin=f"http://{own.netloc}")[0] == 200
    for path in ("/", "/state"):
        for headers in ({"Host": f"site.example:{own.port}"}, {"Origin": "http://site.example"}, {"Origin": "null"}):
            status, text = get(view.url, path, **headers)
            assert status == 403
            assert "demo" not in text
    assert get(view.url, "/live.py")[0] == 404


def test_the_port_alone_gives_nothing_away(view):
    own = urlsplit(view.url)
    with LiveView() as other:
        for root in ("", urlsplit(other.url).path, own.path[:-2]):
            for path in ("/", "/state"):
                status, text = get(f"http://{own.netloc}{root}", path)
                assert status == 403
                assert own.path.strip("/") not in text


def test_a_port_in_use_is_a_clear_error(view):
    with pytest.raises(pdlang.UsageError, match="cannot serve the view on port"):
        LiveView(urlsplit(view.url).port)


def test_the_option_runs_in_real_time(tmp_path):
    (tmp_path / "demo.pdl").write_text(program("DELAY 900000"))
    arguments = [sys.executable, "-m", "pdlang", "run", "demo.pdl", "--view"]
    began = time.monotonic()
    with subprocess.Popen(
        arguments, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        url, state = re.search(r"http://\S+", process.stderr.readline())[0], {}
        try:
            while state.get("time", 0) < 0.3:
                time.sleep(0.05)
                state = json.loads(get(url)[1]) or {}
            assert state["time"] < time.monotonic() - began
        finally:
            process.send_signal(signal.SIGINT)
        process.communicate(timeout=300)
    assert process.returncode == 130


def test_tabs_that_are_too_slow_to_poll_still_get_the_end(controller, view, show, browser):
    first = show(view.url)
    with browser.new_page() as second:
        second.route("**/state*", lambda route: held.append(route))
        held = []
        second.goto(view.url)
        controller.step(2)
        view.finish(pdlang.Result("faulted", error=pdlang.RunError("it broke")))
        while not held:
            second.wait_for_timeout(10)
        held[0].abort()  # as the server has gone
        for page in (first, second):
            page.locator("#error", has_text="it broke").wait_for()
            assert page.locator("#joints output").first.inner_text() == "30.0°"


def test_piped_teach_leaves_its_last_state_and_error(tmp_path):
    (tmp_path / "script.txt").write_text("MOVE TO {5}\nDELAY 500\nMOVE TO nowhere\n")
    arguments = [sys.executable, "-m", "pdlang", "teach", "--view"]
    with (
        (tmp_path / "script.txt").open() as script,
        subprocess.Popen(arguments, cwd=tmp_path, stdin=script, stderr=subprocess.PIPE, text=True) as process,
    ):
        url = next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line)))
        get(url, "/")
        state = json.loads(get(url, "/end")[1])
        process.communicate(timeout=300)
    assert "nowhere" in state["error"]
    assert state["arms"][0]["joints"][0] == pytest.approx(5)
