"""Taught points are hours of someone's work."""

import os
import struct
from pathlib import Path

import pytest
from support.running import Recording, program

import pdlang

POINTS = "VAR p, q : POSITION"
FILE = """\
--$$  ARM: 1 AXES: 6 AUX: 0 MASK: 63
-- più su
q POS Priv X: 700.123456789 Y:-1.00 Z: 500 A: 0 E: 180 R: 0 CNFG: ''
p POS  Glob -- over the vice
 X: 900  Y: 0  Z: 400  A: 0  E: 180  R: 0
 CNFG: '' -- checked
recipe AREC Fields: 2 Priv
 1: keep-me"""


def run(name="demo.pdl", **options):
    with pdlang.Controller(**options) as controller:
        controller.load(name)
        return Recording(controller).run()


def var_file(*entries):
    packed = (
        bytes([len(name)]) + name + b"\x06\xff\0" + struct.pack("<6f", *pose) + flags for name, pose, flags in entries
    )
    Path("demo.var").write_bytes(bytes(0x4A) + b"".join(packed) + b"\0")


@pytest.mark.parametrize(
    "joints", ["12.3456789, 10, -100, 20, 40, 30", "0, 10, -100, 200, -40, -300", "169.9, -60, -120, 10, 129.9, 0"]
)
@pytest.mark.parametrize("kind", ["POSITION", "JOINTPOS", "XTNDPOS"])
def test_a_run_comes_back_to_the_joints_that_were_taught(teach, joints, kind):
    done = teach(f"MOVE TO {{{joints}}}\n:teach p\n:save", "MOVE TO p", f"VAR p : {kind}")
    assert run().q[-1] == pytest.approx(done.joints, abs=1e-5)


def test_a_singular_position_is_taught_with_a_warning(teach):
    assert "does not fix the joints" in teach("MOVE TO {0, 0, -90, 40, 0, 0}\n:teach p").remarks


@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8", "\n"), ("cp1252", "\r\n"), ("utf-8-sig", "\r"), ("utf-16", "\r\n")]
)
def test_saving_changes_nothing_but_the_taught_records(teach, encoding, ending):
    before = FILE.replace("\n", ending).encode(encoding)
    Path("demo.lsv").write_bytes(before)
    teach(":goto p\n:jog z 1\n:teach p\n:teach new\n:save", "MOVE TO p", POINTS)
    text = Path("demo.lsv").read_bytes().decode(encoding)
    lines = text.split(ending)
    assert Path("demo.lsv.bak").read_bytes() == before
    assert text.encode(encoding) == Path("demo.lsv").read_bytes()
    assert lines[:3] == FILE.split("\n")[:3]
    assert {"-- over the vice", "p POS Glob", " CNFG: '' -- checked", " 1: keep-me", "new POS Priv"} <= set(lines)
    assert run().xyz[-1] == pytest.approx((900, 0, 401))
    assert sorted(path.name for path in Path().iterdir()) == [
        "demo.lsv",
        "demo.lsv.bak",
        "demo.lsv.history",
        "demo.pdl",
    ]


def test_a_record_that_is_replaced_but_not_understood_stays_as_a_comment(teach):
    Path("demo.lsv").write_text("p POS Priv X: 1,5\np POS Priv X: 2,5\n")
    teach(":teach p\n:save", "MOVE TO p", POINTS)
    assert "-- replaced: p POS Priv X: 1,5\n" in Path("demo.lsv").read_text()
    assert not run().diagnostics


def test_elements_are_taught_one_by_one(teach):
    source = "MOVE TO slot[1]\nMOVE TO slot[3]", "VAR slot : ARRAY[3] OF POSITION"
    assert "Still to teach: slot[1], slot[2]." in teach(":jog j1 30\n:teach slot[1 + 2]\n:save", *source).remarks
    teach(":jog j1 -10\n:teach slot[1]\n:save")
    assert run().q[:, 0].min() == pytest.approx(-10)
    assert run().q[-1, 0] == pytest.approx(30)


def test_a_shared_point_is_saved_beside_its_owner(teach):
    Path("cell.pdl").write_text(program("", "VAR p : POSITION EXPORTED FROM cell", "cell"))
    Path("cell.lsv").write_text(FILE)
    teach(":jog j1 7\n:teach p\n:save", "MOVE TO p", "VAR p : POSITION EXPORTED FROM cell")
    assert not Path("demo.lsv").exists()
    assert run().q[-1, 0] == pytest.approx(7)


def test_other_frames_are_pointed_out(teach):
    teach("$TOOL := POS(0, 0, 100, 0, 0, 0)\n:teach p\n:save\n:teach p\n:save", "", POINTS)
    assert Path("demo.lsv").read_text().count("$TOOL := POS(0, 0, 100, 0, 0, 0)") == 1
    for script in (":teach p", ":goto p\nMOVE TO p"):
        assert teach(script).remarks.count("p was taught with other frames: $TOOL := POS(0, 0, 100,") == 1
    assert "other frames" not in teach("$TOOL := POS(0, 0, 100, 0, 0, 0)\n:goto p\n:points").remarks


def test_a_program_that_sets_its_tool_says_so_before_anything_is_taught(teach):
    assert "demo.pdl:3:1: note: the program sets $TOOL" in teach("", "$TOOL := POS(0, 0, 9, 0, 0, 0)").remarks


def test_undo_goes_back_through_teaching_assignments_and_saves(teach):
    Path("demo.lsv").write_text(FILE)
    done = teach(":teach p\n:save\np.z := 5\n:teach new\n:undo\nnew\n:undo\np.z\n:undo\np.z\n:save", "", POINTS)
    assert done.answers == ["uninitialised", "1075.0", "400.0"]
    assert teach("p.z").answers == ["400.0"]
    assert "new" not in Path("demo.lsv").read_text()


def test_a_point_that_changed_on_disk_too_is_not_overwritten(teach):
    points = teach(":teach p", "", POINTS).bench.points
    Path("demo.lsv").write_text(FILE)
    with pytest.raises(pdlang.PdlError, match="changed on disk"):
        points.save()
    assert Path("demo.lsv").read_text() == FILE
    points.open(Path("demo.pdl"))
    points.save()
    assert teach("p.z\nq.z").answers == ["1075.0", "500.0"]


def test_a_full_disk_costs_neither_the_file_nor_the_points(teach, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    Path("demo.lsv").write_text(FILE)
    points = teach(":teach p", "", POINTS).bench.points
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        with pytest.raises(pdlang.PdlError, match="No space left"):
            points.save()
    assert Path("demo.lsv").read_text() == FILE
    points.save()
    assert teach("p.z").answers == ["1075.0"]


def test_the_first_save_beside_a_var_file_carries_over_all_its_points(teach):
    var_file((b"q", (700.25, 0, 500, 0, 180, 0), bytes(4)), (b"spare", (1, 2, 3, 0, 0, 0), bytes(4)))
    teach(":teach p\n:save", "", POINTS)
    Path("demo.var").unlink()
    assert teach("p.z\nq.x\nspare.y").answers == ["1075.0", "700.25", "2.0"]


def test_or_refuses_if_it_cannot_read_one(teach):
    var_file((b"q", (700, 0, 500, 0, 180, 0), b"\1\0\0\0"))
    assert "q cannot be carried over" in teach(":teach p\n:save\n:save copy", "", POINTS, ok=False).remarks
    assert not Path("demo.lsv").exists()
    assert "p POS" in Path("copy.lsv").read_text()


def test_save_under_another_name_overwrites_nothing(teach):
    Path("other.lsv").write_text(FILE)
    assert "already has points" in teach(":teach p\n:save other", ok=False).remarks
    assert Path("other.lsv").read_text() == FILE


def test_unsaved_points_of_several_pendants_are_recovered(teach):
    assert "these points are not saved: p" in teach(":jog z 1\n:teach p", "", POINTS).remarks
    assert "left points unsaved: p" in teach(":jog z 2\n:teach extra").remarks
    teach(":recover\n:save")
    done = teach("p.z\nextra.z")
    assert done.answers == ["1076.0", "1077.0"]
    assert "unsaved" not in done.remarks


def test_a_recording_repeats_what_was_done(teach):
    script = """
        $TOOL := POS(0, 0, 50, 0, 0, 0)
        CONST gap = 30
        :jog j1 40
        :record clear
        VAR n : INTEGER; n := 0
        ROUTINE dip(k : INTEGER)
        BEGIN
          MOVE LINEAR AWAY -k * gap
        END dip
        :jog y -200
        :teach pick
        MOVE TO POS(9000, 0, 0, 0, 0, 0)
        n + 1
        :jog j6 10
        FOR n := 1 TO 2 DO
          dip(n)
        ENDFOR
        WRITE (n, NL)
        :record cell
        :record cell
    """
    done = teach(script, ok=False)
    again = run("cell.pdl")
    assert "cell.pdl exists" in done.remarks
    assert "MOVE JOINT TO pick" in Path("cell.pdl").read_text()
    assert again.q[-1] == pytest.approx(done.joints, abs=1e-5)
    assert again.out.splitlines() == done.answers[-1:]


def test_a_point_is_lacking_unless_the_program_works_it_out(teach):
    declarations = """
        VAR passed, assigned, filled, solved : POSITION
        ROUTINE visit(p : POSITION)
        BEGIN
          MOVE TO p
        END visit
        ROUTINE fill(p : POSITION)
        BEGIN
          p := ARM_POS
        END fill
    """
    body = "visit(passed)\nassigned := ARM_POS\nfill(filled)\nJNTP_TO_POS($HOME, solved)"
    assert teach(":points", body, declarations).answers == ["passed  not taught"]


@pytest.mark.parametrize(("script", "is_held"), [(":run 0.1 s", True), (":jog z 1\n:teach p\n:goto p", False)])
def test_teaching_mentions_a_held_move_only_if_there_is_one(teach, script, is_held):
    assert ("keeps its target" in teach(f"{script}\n:teach p", "MOVE TO {90}", POINTS).remarks) == is_held
