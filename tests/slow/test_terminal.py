"""The pendant in a real pseudo-terminal, read through a terminal emulator."""

import json
import signal
import time
from pathlib import Path
from urllib.request import urlopen

import pytest
from support.running import command, program
from support.terminal import Terminal

UP, DOWN, RIGHT, LEFT = (f"\x1b[{letter}" for letter in "ABCD")
CTRL_C, CTRL_D = "\x03", "\x04"


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    started = []

    def starter(*arguments):
        started.append(Terminal(*arguments))
        return started[-1]

    yield starter
    for terminal in started:
        terminal.child.close(force=True)


def test_editing(start):
    terminal = start()
    terminal.type("VAR gripper_gap : INTEGER (21)\r1 DIV 0\r", "division by zero")
    terminal.type("gripper_g\t", "pdl> gripper_gap\n")
    terminal.type(" * 2\r", "\n42\n")
    terminal.type("IF TRUE THEN\r", r"\n \.\.\.")
    terminal.type("gripper_gap := 4\rENDIF\r", r"ENDIF\npdl>")
    terminal.type("$gen_o\t", r"pdl> \$GEN_OVR")
    terminal.type(" + gripper_gap\r", "\n104\n")
    terminal.type(":overr\t", "pdl> :override")
    terminal.type(" 30\r", "override 30%")
    terminal.type(UP + UP, r"pdl> \$GEN_OVR \+ gripper_gap\n\n")
    row = terminal.screen.buffer[terminal.screen.cursor.y]
    assert row[5].fg != row[20].fg == "default"
    terminal.type("\r", "\n34\n")
    terminal.child.send(CTRL_D)
    assert terminal.status() == 0
    start().type(UP, r"pdl> \$GEN_OVR \+ gripper_gap")


def test_arrow_keys_jog_and_quitting_asks(start):
    Path("demo.pdl").write_text(program("MOVE TO p", "VAR p : POSITION"))
    terminal = start("demo.pdl")
    terminal.see("Still to teach: p")
    terminal.type(":jog\r", "jog joint")
    terminal.type("+" + RIGHT, r"j1 +5\.00")
    terminal.type("\t" + DOWN + DOWN + "+" + LEFT, r"z 1065\.00")
    terminal.type("tp\r", "1 unsaved")
    terminal.type(CTRL_D, "Save them")
    terminal.type("cancel\r", "cancel\npdl>")
    terminal.type(":quit\r", "Save them[^\n]*cancel:\n")
    terminal.child.send("y\r")
    assert terminal.status() == 0
    assert "Z: 1065 " in Path("demo.lsv").read_text()


def test_the_prompt_stays_usable_while_a_program_runs_and_ctrl_c_holds(start):
    Path("demo.pdl").write_text(program("WAIT FOR $DIN[1]\nCLOSE HAND 1\nMOVE TO {160}\nWRITE ('there', NL)"))
    terminal = start("demo.pdl")
    terminal.type(":override 2\r:run\r", r"RUNNING +demo.pdl line 3 .*waits for")
    terminal.type(":set DIN[1]=ON\r", r"(?s)j1 +[1-9].*hands closed.*\$DIN\[1\] ON")
    terminal.type(CTRL_C, "Held at demo.pdl:5")
    terminal.type(":jog j2 0.1\r", "HELD .*override 2% .*off path")
    terminal.type(":override 100\r:start\r", r"(?s)there\ndemo has ended.*j1 +160\.00 +j2 +0\.00")

    terminal.type(":override 2\rMOVE TO {0}\r:teach wrong\r", r"(?s)busy \+1.*j1 +15")
    terminal.child.kill(signal.SIGINT)
    terminal.see("Not carried out: :teach wrong")
    terminal.type(CTRL_C + "1 + 1\r", "\n2\n")


@pytest.mark.parametrize("ending", ["killed", "closed"])
def test_points_outlast_the_terminal(start, ending):
    Path("demo.pdl").write_text(program("", "VAR p : POSITION"))
    terminal = start("demo.pdl")
    terminal.type(":jog z 3\r:teach p\r", "1 unsaved")
    if ending == "killed":
        terminal.child.kill(signal.SIGKILL)
    else:
        terminal.child.ptyproc.fileobj.close()
    deadline = time.monotonic() + 60
    while terminal.child.isalive():
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert command("teach", "demo.pdl", cwd=Path(), stdin=":recover\np.z").stdout == "1078.0\n"


def test_the_view_follows_a_jog(start):
    terminal = start("--view")
    url = terminal.see(r"http://127\.0\.0\.1:\S+")[0]
    terminal.type(":jog j1 12\rDELAY 100\r6 * 7\r", "\n42\n")
    with urlopen(url.rstrip("/") + "/state") as answer:
        assert json.load(answer)["arms"][0]["joints"][0] == pytest.approx(12)


def test_points_without_a_program_get_a_file_on_the_way_out_and_can_be_opened_again(start):
    terminal = start()
    terminal.type(":teach spot\r", "1 unsaved")
    terminal.type(CTRL_D, "Save them")
    terminal.type("yes\r", "Name of the file")
    terminal.child.send("cell\r")
    assert terminal.status() == 0
    start("cell.lsv").type("spot.z\r", r"\n1075\.0\n")


@pytest.mark.parametrize("text", [None, "PROGRAM demo\nBEGIN\nMOVE TO\n"])
def test_a_program_that_is_missing_or_broken_can_be_taught_and_mended(start, text):
    Path("demo.toml").write_text('robot = "scara"\n')
    if text:
        Path("demo.pdl").write_text(text)
    terminal = start("demo.pdl")
    terminal.see(r"(?s)demo.pdl.*error: .*scara")
    terminal.type(":jog j1 5\r:teach p\r:save\r", "Saved demo.lsv")
    Path("demo.pdl").write_text(program("MOVE BY {9}\nMOVE TO p", "VAR p : POSITION"))
    terminal.type(":run\r", r"(?s)demo has ended.*j1 +-40\.00")


def test_stop_does_not_wait_for_a_step(start):
    Path("demo.pdl").write_text(program("DELAY 900000"))
    terminal = start("demo.pdl")
    terminal.type(":step\r:step\r", "RUNNING.*busy")
    terminal.type(":stop\r", "READY")
