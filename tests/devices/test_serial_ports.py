"""Real ports are tried on a pseudo-terminal that each test makes for itself."""

import json
import os
import select
import threading

import pytest
from support.running import command, load, run

import pdlang

termios = pytest.importorskip("termios")

UNIT = "VAR port, n : INTEGER; reply : STRING[20]"
OPEN = "OPEN FILE port ('COM1:', 'rw')"


class Peer:
    """The far end of a line."""

    def __init__(self):
        self.end, self.near_end = os.openpty()
        self.mapping = f"COM1={os.ttyname(self.near_end)}"

    def receive(self, count):
        data = b""
        while len(data) < count and select.select([self.end], [], [], 10)[0]:
            data += os.read(self.end, count - len(data))
        return data

    def hang_up(self):
        if self.end is not None:
            os.close(self.end)
            self.end = None


@pytest.fixture
def peer():
    peer = Peer()
    yield peer
    peer.hang_up()
    os.close(peer.near_end)


def run_against(peer, act, body, fails=False):
    thread = threading.Thread(target=act)
    recording = load(body, UNIT, serial=[peer.mapping])
    with recording.controller:
        thread.start()
        recording.run(fails, duration=20)
    thread.join()
    return recording


def test_an_unmapped_port_is_logged_in_virtual_time():
    done = run(f"{OPEN}\nDELAY 60000\nFOR n := 1 TO 12 DO\nWRITE port ('pump', n, NL)\nENDFOR", UNIT)
    assert done.events[0] == (60, "COM1:", "pump 1\n")
    assert (len(done.events), len(done.diagnostics), done.out) == (12, 10, "")


def test_the_log_is_in_the_summary_and_does_not_upset_the_report(write, tmp_path):
    write("demo", f"{OPEN}\nWRITE port ('pump on')", UNIT)
    done = command("run", "demo.pdl", "--summary", "s.json", "--report", "r.html", cwd=tmp_path)
    assert (done.returncode, "'pump on'" in done.stderr) == (0, True)
    assert json.loads((tmp_path / "s.json").read_text())["events"] == [{"t_s": 0, "name": "COM1:", "value": "pump on"}]


def test_nothing_arrives_on_it():
    assert "timed out" in run(f"{OPEN}\n$READ_TOUT := 5000\nREAD port (n)", UNIT, fails=True).error.message


def test_a_question_and_its_answer(peer):
    heard = []

    def answer():
        heard.append(peer.receive(7))
        os.write(peer.end, b"4")
        os.write(peer.end, b"2 kg\r\n")

    settings = "DV_CNTRL(4, 'COM1:', COM_BD19200 OR COM_BIT8 OR COM_PAR_NO OR COM_STOP2, 1024)"
    done = run_against(
        peer, answer, f"{settings}\n{OPEN}\nWRITE port ('weigh?', NL)\nREAD port (n, reply)\nWRITE (n, reply)"
    )
    _, _, control, _, speed, _, _ = termios.tcgetattr(peer.near_end)
    assert (heard, done.out, done.events) == ([b"weigh?\n"], " 42kg", [])
    assert (speed, control & termios.CSTOPB) == (termios.B19200, termios.CSTOPB)


def test_more_than_the_line_holds_arrives_whole_though_the_program_has_ended(peer):
    heard = []
    body = f"{OPEN}\nFOR n := 1 TO 100 DO\nWRITE port (n::1000)\nENDFOR"
    run_against(peer, lambda: heard.append(peer.receive(100_000)), body)
    assert [int(word) for word in heard[0].split()] == list(range(1, 101))


def test_a_device_that_is_unplugged_fails_the_read_and_ends_no_item(peer):
    def leave():
        peer.receive(1)
        os.write(peer.end, b"12")
        peer.receive(1)
        peer.hang_up()

    body = f"{OPEN}\nWRITE port ('?')\nWAIT FOR FL_BYTES_LEFT(port) = 2\nWRITE port ('!')\nREAD port (n)"
    done = run_against(peer, leave, body, fails=True)
    assert "READ from COM1: failed" in done.error.message


def test_a_missing_device_is_named(tmp_path):
    assert str(tmp_path) in run(OPEN, UNIT, fails=True, serial=[f"com1:={tmp_path}/tty"]).error.message


def test_a_real_cell_logs_no_port_unasked():
    assert "is not connected" in run(OPEN, UNIT, fails=True, enable=True).error.message
    assert run(f"{OPEN}\nWRITE port ('x')", UNIT, enable=True, serial=["COM1=log"]).events


@pytest.mark.parametrize("serial", [["COM1"], ["LPT1=x"], ["COM1=a", "COM1=b"], ["COM1=a", "COM2=a"]])
def test_a_bad_mapping_is_refused(serial):
    with pytest.raises(pdlang.UsageError, match="--serial"):
        pdlang.Controller(serial=serial)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("'COM1:', COM_BD9600 OR COM_BD300", "contradict"),
        ("'COM1:', -1", "not made of COM_ flags"),
        ("'UD:', COM_BD9600", "not a serial port"),
        ("'COM1:'", "cannot take these arguments"),
    ],
)
def test_bad_settings_are_named(arguments, words):
    assert words in run(f"DV_CNTRL(4, {arguments})", fails=True).error.message
