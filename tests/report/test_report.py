"""What the report holds, read without a browser."""

import math
import signal
import subprocess
import sys
import tracemalloc

import pytest
from support.pictures import read
from support.running import Recording, command, down, program
from support.welding import TABLE

import pdlang
from pdlang.report import ReportFile, call_chains, report

TO_AND_FRO = "MOVE TO {20, 0, -90, 0, 90, 0}\nMOVE TO {0, 0, -90, 0, 90, 0}"


def loaded(folder, text, **options):
    (folder / "demo.pdl").write_text(text)
    controller = pdlang.Controller(**options)
    controller.load(folder / "demo.pdl")
    return controller


def reported(folder, controller, **limits):
    controller.run(recorders=[ReportFile(folder / "run.html")], **limits)
    return read(folder / "run.html")


def test_time_goes_to_the_right_line_of_the_right_file(tmp_path):
    swing = "ROUTINE swing EXPORTED FROM other\nROUTINE swing\nBEGIN\nMOVE TO {9, 0, -90, 0, 90, 0}\nEND swing"
    (tmp_path / "other.pdl").write_text(program("", swing, "other"))
    controller = loaded(tmp_path, program("swing\nDELAY 700", "ROUTINE swing EXPORTED FROM other"))
    data = reported(tmp_path, controller)
    times = {data["files"][line // 10**7]["text"].split("\n")[line % 10**7 - 1]: t for _, line, *t in data["lines"]}
    assert times == {
        "DELAY 700": [0, pytest.approx(0.7, abs=0.003)],
        "MOVE TO {9, 0, -90, 0, 90, 0}": pytest.approx([controller.result.moving_s, 0], abs=0.003),
    }


def test_a_change_of_tool_is_no_speed(tmp_path):
    body = f"MOVE TO {down(800, 0)}\n$TOOL := POS(0, 0, 200, 0, 0, 0, '')\n$SPD_OPT := SPD_LIN\n$LIN_SPD := 0.25"
    controller = loaded(
        tmp_path, program(f"$GEN_OVR := 10\n{body}\n$GEN_OVR := 100\nMOVE LINEAR TO {down(800, 300, 400)}")
    )
    (arm,) = reported(tmp_path, controller)["arms"]
    assert arm["series"]["tool"]["high"].max() == pytest.approx(0.25, rel=0.01)
    assert arm["stances"][-1, 14:17] == pytest.approx([0.8, 0.3, 0.4])


def test_speed_and_points_are_those_on_a_part_that_turns(tmp_path):
    (tmp_path / "demo.lsv").write_text("spot POS Priv\n X: 50 Y: 0 Z: 50 A: 0 E: 180 R: 0\n CNFG: ''\n")
    body = "AUX_COOP(ON, 7)\nMOVE TO spot\nDELAY 10\nx.POS := spot; x.AUX[1] := 90\nMOVE LINEAR TO x"
    controller = loaded(tmp_path, program(body, "VAR spot : POSITION\nx : XTNDPOS"), cell={"auxiliary": [TABLE]})
    (arm,) = reported(tmp_path, controller)["arms"]
    is_turning = arm["ticks"][:-1] > arm["ticks"][-1] - 400
    assert arm["series"]["tool"]["high"][0, is_turning].max() < 1e-4
    spot, frame = (mark["pose"][:3] for mark in arm["landmarks"])
    assert frame == pytest.approx([0.85, 0, 0.5])
    assert (math.dist(spot[:2], frame[:2]), spot[2]) == pytest.approx((0.05, 0.55))


def test_each_point_is_drawn_in_the_user_frame_that_it_was_used_in(tmp_path):
    points = {"left": (0, 0, 50, 180), "right": (0, 10, 80, 180), "jig": (800, 300, 400, 0)}
    record = "{} POS Priv\n X: {} Y: {} Z: {} A: 0 E: {} R: 0\n CNFG: ''\n"
    (tmp_path / "demo.lsv").write_text("".join(record.format(name, *place) for name, place in points.items()))
    body = "$UFRAME := jig\nMOVE TO left\n$UFRAME := POS(800, -300, 400, 0, 0, 0, '')\nMOVE TO right\ncomputed := left"
    data = reported(tmp_path, loaded(tmp_path, program(body, "VAR left, right, jig, computed : POSITION")))
    assert {(mark["kind"], mark["name"]): mark["pose"][:3] for mark in data["arms"][0]["landmarks"]} == {
        ("point", "left"): pytest.approx([0.8, 0.3, 0.45]),
        ("point", "right"): pytest.approx([0.8, -0.29, 0.48]),
        ("frame", "jig"): pytest.approx([0.8, 0.3, 0.4]),
        ("frame", "$UFRAME"): pytest.approx([0.8, -0.3, 0.4]),
    }


def test_a_thinned_run_keeps_a_lone_peak_and_a_lone_pulse(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "_FRAMES_IN_DETAIL", 20)
    chatter = "FOR i := 1 TO 1500 DO\n$DOUT[1] := NOT $DOUT[1]\n$AOUT[1] := i MOD 7\nDELAY 20\nENDFOR"
    body = f"{chatter}\n$AOUT[1] := 999\n$AOUT[1] := 0\n{TO_AND_FRO}\n{chatter}"
    controller = loaded(tmp_path, program(body, "VAR i : INTEGER"))
    recording = Recording(controller)
    data = reported(tmp_path, controller)
    series = data["arms"][0]["series"]
    assert len(data["arms"][0]["ticks"]) <= 81
    assert series["position"]["high"][0].max() == pytest.approx(recording.q[:, 0].max())
    assert series["tool"]["high"].max() == pytest.approx(recording.speed.max() / 1000, rel=0.01)
    analogue = next(each for each in data["signals"]["shown"] if each["name"] == "$AOUT[1]")
    assert len(analogue["from"]) <= 1000 < analogue["count"]
    assert analogue["high"].max() == 999


def test_memory_does_not_grow_with_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "_FRAMES_IN_DETAIL", 100)
    controller = loaded(tmp_path, program("CYCLE\nDELAY 5000"))
    recorder = ReportFile(tmp_path / "run.html")
    recorder.start(controller)
    tracemalloc.start()
    peaks = []
    for seconds in (100, 1000):
        controller.step(seconds)
        peaks.append(tracemalloc.get_traced_memory()[1])
    tracemalloc.stop()
    recorder.finish(pdlang.Result(time_s=controller.time_s))
    assert peaks[1] < 1.3 * peaks[0]


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (f"{TO_AND_FRO}\nMOVE TO {down(5000, 0)}", "faulted", "reach"),
        ("WAIT FOR $DIN[1]", "blocked", "waits for"),
    ],
)
def test_it_is_written_after_an_error(tmp_path, body, status, message):
    (tmp_path / "demo.pdl").write_text(program(body))
    assert command("run", "demo.pdl", "--report", "run.html", cwd=tmp_path).returncode == 1
    data = read(tmp_path / "run.html")
    assert data["status"] == status
    assert message in data["errors"][0]["text"]
    assert data["errors"][0]["line"] == 3 + body.count("\n")


def test_it_is_written_after_ctrl_c(tmp_path):
    (tmp_path / "demo.pdl").write_text(program(f"CYCLE\n{TO_AND_FRO}\nWRITE ('round', NL)"))
    arguments = [sys.executable, "-u", "-m", "pdlang", "run", "demo.pdl", "--cycles", "0", "--report", "run.html"]
    with subprocess.Popen(arguments, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"round\n"
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=60)
    assert process.returncode == 130
    data = read(tmp_path / "run.html")
    assert data["status"] == "stopped"
    assert data["screen"]["first"][0][1] == "round"


@pytest.mark.parametrize(("name", "message"), [("demo.pdl", "does not write"), ("no/run.html", "cannot write")])
def test_a_bad_name_is_refused_before_anything_moves(tmp_path, name, message):
    controller = loaded(tmp_path, program(TO_AND_FRO))
    with pytest.raises(pdlang.PdlError, match=message):
        controller.run(recorders=[ReportFile(tmp_path / name)])
    assert controller.time_s == 0
    assert (tmp_path / "demo.pdl").read_text() == program(TO_AND_FRO)


def test_moves_of_two_files_on_one_line_number_each_get_their_time(tmp_path):
    far = "ROUTINE far EXPORTED FROM other\n"
    other = f"PROGRAM other\n{far}ROUTINE far\nBEGIN\nMOVE TO {{90}}\nEND far\nBEGIN\nEND other"
    (tmp_path / "other.pdl").write_text(other)

    def times(blank_lines):
        text = f"PROGRAM demo\n{far}{blank_lines}BEGIN\nMOVEFLY TO {{30}} ADVANCE\nfar\nEND demo"
        data = reported(tmp_path, loaded(tmp_path, text))
        return {data["files"][line // 10**7]["name"]: moving for _, line, moving, _ in data["lines"] if moving}

    on_other_lines = times("")
    assert len(on_other_lines) == 2
    assert times("\n") == pytest.approx(on_other_lines, abs=0.003)


def test_the_page_does_not_hold_a_program_from_outside_the_folder(tmp_path):
    swing = "ROUTINE swing EXPORTED FROM other\nROUTINE swing\nBEGIN\nMOVE TO {9} -- hunter2\nEND swing"
    (tmp_path / "secret.pdl").write_text(program("", swing, "other"))
    (folder := tmp_path / "download").mkdir()
    (folder / "other.pdl").symlink_to("../secret.pdl")
    data = reported(folder, loaded(folder, program("swing", "ROUTINE swing EXPORTED FROM other")))
    assert len(data["files"]) == 2
    assert "hunter2" not in str(data)


def test_a_move_keeps_its_caller_while_the_program_runs_ahead(tmp_path):
    routine = "ROUTINE go(angle : REAL)\nBEGIN\nMOVE TO {angle} ADVANCE\nEND go"
    controller = loaded(tmp_path, program("go(10)\ngo(90)\nDELAY 3000", routine))
    moves = []
    controller.moves.subscribe(moves.append)
    data = reported(tmp_path, controller)
    lines, chains = data["files"][0]["text"].split("\n"), data["calls"]["chains"]
    times = {lines[chains[chain][-1][1] - 1]: moving for _, chain, moving, _ in data["calls"]["times"] if moving}
    assert [times["go(10)"], times["go(90)"]] == pytest.approx([m.end_s - m.start_s for m in moves], abs=0.005)


def test_deep_and_countless_calls_stay_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(call_chains, "_MOST_CHAINS", 3)
    routine = "ROUTINE down(n : INTEGER)\nBEGIN\nIF n > 0 THEN\ndown(n - 1)\nENDIF\nDELAY 10\nEND down"
    calls = reported(tmp_path, loaded(tmp_path, program("down(30)\n" * 4, routine)))["calls"]
    assert (calls["isCut"], len(calls["chains"]), max(map(len, calls["chains"]))) == (True, 5, 3)
    assert sum(resting for *_, resting in calls["times"]) == pytest.approx(1.24, abs=0.005)


def test_ports_are_named_by_the_constants_that_index_them(tmp_path):
    declarations = "CONST Glue = 1\nspeed = 2\nn = 3\nROUTINE r(n : INTEGER)\nBEGIN\n$DOUT[n] := ON\nEND r"
    body = "$dout[ glue ] := ON\n$DOUT[2] := ON -- not $DOUT[speed]\nr(3)\n$AOUT[speed] := 5"
    signals = reported(tmp_path, loaded(tmp_path, program(body, declarations)))["signals"]["shown"]
    expected = {"$DOUT[1]": ["Glue"], "$DOUT[2]": [], "$DOUT[3]": [], "$AOUT[2]": ["speed"]}
    assert {signal["name"]: signal["aliases"] for signal in signals} == expected


def test_a_constant_names_a_port_through_the_routines_that_it_is_passed_to(tmp_path):
    declarations = """CONST pause = 1\nvacuum = 4\nfingers = 2
        ROUTINE switch(port : INTEGER)\nBEGIN\n$DOUT[port] := ON\nEND switch
        ROUTINE grip(ms, cup : INTEGER)\nBEGIN\nswitch(cup)\nDELAY ms\nEND grip"""
    body = "grip(ABS(pause), \\\n  vacuum)\nswitch(vacuum + 1)\nCLOSE HAND fingers"
    signals = reported(tmp_path, loaded(tmp_path, program(body, declarations)))["signals"]["shown"]
    assert [signal["aliases"] for signal in signals] == [["vacuum"], [], ["fingers"]]
