"""Points against what else changes: the program's own writes, its declarations, the file, and other pendants."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from filelock import SoftFileLock
from support.running import program

from pdlang import PdlError
from pdlang.cell import autosave, points_file

POINTS = "VAR p, q : POSITION"
FILE = """\
-- più su
p POS Priv X: 900 Y: 0 Z: 400 A: 0 E: 180 R: 0 CNFG: ''
q POS Priv X: 700 Y: 0 Z: 500 A: 0 E: 180 R: 0 CNFG: ''
layers INT Priv 4
recipe AREC Fields: 2 Priv
"""


@pytest.fixture(autouse=True)
def lsv(_empty_folder):
    Path("demo.lsv").write_text(FILE, "utf-8")
    return Path("demo.lsv")


def test_what_a_program_writes_to_a_point_is_never_saved(teach, lsv):
    done = teach(":run\n:points\n:teach p\n:undo\n:save\n:save copy", "p.z += 50", POINTS)
    assert "450" in done.answers[0]
    assert done.answers[0].endswith("set by the program")
    assert lsv.read_text("utf-8") == Path("copy.lsv").read_text("utf-8") == FILE


def test_a_copy_keeps_comments_and_other_records(teach):
    teach(":teach p\n:save copy", "", POINTS)
    copy = Path("copy.lsv").read_text("utf-8")
    assert "Z: 1075 " in copy
    assert [line for line in FILE.splitlines() if line not in copy] == [FILE.splitlines()[1]]


def test_every_way_to_write_a_point_is_saved(teach):
    teach(":set q.z=3 -- lower\nVAR w : POSITION\nw := POS(1, 2, 3, 0, 0, 0)\n:save", "", POINTS)
    assert teach("q.z\nw.y").answers == ["3.0", "2.0"]


def test_undo_passes_a_new_point_that_is_saved(teach):
    teach(":teach p\n:teach new\n:save\n:undo\n:undo\n:save", "", POINTS)
    assert teach("p.z").answers == ["400.0"]
    assert "new" not in Path("demo.lsv").read_text()


def test_a_script_does_not_overwrite_a_point_after_a_move_that_failed(teach, lsv):
    done = teach("MOVE TO POS(9000, 0, 0, 0, 0, 0)\n:teach p\n:save", "", POINTS, ok=False)
    assert "the move on line 1 of <stdin> failed" in done.remarks
    assert lsv.read_text("utf-8") == FILE
    assert teach(":goto nowhere\n:jog z 1\n:teach p\np.z", ok=False).answers == ["1076.0"]


@pytest.mark.parametrize("is_saved", [True, False])
def test_an_array_that_grows_keeps_its_points(teach, is_saved):
    teach(":teach slot[2]" + "\n:save" * is_saved, "", "VAR slot : ARRAY[2] OF POSITION")
    teach(":recover\n:jog z 1\n:teach slot[4]\n:save", "", "VAR slot : ARRAY[4] OF POSITION")
    assert teach("slot[2].z\nslot[4].z").answers == ["1075.0", "1076.0"]


def test_a_point_whose_type_is_edited_waits_to_be_recovered(teach):
    bench = teach(":teach p\n:jog z 1\n:teach q", "", POINTS).bench
    Path("demo.pdl").write_text(program("", "VAR p : JOINTPOS\nq : POSITION"))
    bench.load(Path("demo.pdl"))
    bench.points.save()
    assert "no place for p" in teach(":recover").remarks
    assert teach(":recover\np.z\nq.z", "", POINTS).answers == ["1075.0", "1076.0"]


def test_points_outlast_a_file_that_is_deleted(teach, lsv):
    points = teach(":teach p", "", POINTS).bench.points
    lsv.unlink()
    points.open(Path("demo.pdl"))
    points.save()
    assert teach("p.z\nq.z").answers == ["1075.0", "500.0"]


def test_undo_takes_the_other_side_of_a_conflict(teach):
    mine = teach(":teach p", "", POINTS).bench
    teach("p.z := 7\n:save")
    mine.points.open(Path("demo.pdl"))
    assert mine.console.value("p.z") == 1075
    mine.points.undo()
    assert (mine.console.value("p.z"), mine.points.unsaved) == (7, {})


def test_a_second_pendant_cannot_take_away_the_means_to_recover(teach):
    first = teach(":teach p", "", POINTS).bench
    teach(":recover discard")
    first.step(0)
    assert teach(":recover\np.z").answers == ["1075.0"]


def test_recovery_keeps_newer_work_and_passes_a_damaged_autosave(teach):
    teach(":teach p\n:teach q", "", POINTS)
    Path("demo.lsv.unsaved-000000").write_text("[{")
    assert teach(":jog z 1\n:teach p\n:recover\np.z\nq.z").answers == ["1076.0", "1075.0"]


def test_points_are_recovered_where_the_folder_cannot_be_written(teach, monkeypatch):
    def write(path, data, write=autosave.write_atomically):
        if path.parent == Path():
            raise PermissionError(13, "Permission denied")
        write(path, data)

    monkeypatch.setattr(autosave, "write_atomically", write)
    teach(":teach p", "", POINTS)
    assert teach(":recover\np.z\n:save").answers == ["1075.0"]
    assert "unsaved" not in teach("").remarks


def test_big_endian_text_stays_so(teach, lsv):
    lsv.write_bytes(before := f"\ufeff{FILE}".encode("utf-16-be"))
    teach(":teach new\n:save", "", POINTS)
    assert lsv.read_bytes().startswith(before)


def test_a_file_of_doubtful_encoding_is_left_alone(teach, lsv):
    lsv.write_bytes(before := FILE.replace("ù", "u").encode("utf-16-le"))
    assert "NUL bytes" in teach(":teach p\n:save", "", POINTS, ok=False).remarks
    assert lsv.read_bytes() == before


def test_a_cell_that_is_written_meanwhile_is_pointed_out(teach):
    bench, warnings = teach("", "", POINTS).bench, []
    bench.controller.diagnostics.subscribe(lambda diagnostic: warnings.append(diagnostic.message))
    Path("demo.toml").write_text("tool = [0, 0, 150, 0, 0, 0]\n")
    job = bench.debugger.run()
    bench.wait_until(lambda: job.is_over)
    assert warnings == ["this cell is not in force"]


def test_two_pendants_that_save_at_once_lose_no_point(teach):
    def teach_and_save(points, prefix):
        for number in range(15):
            points.teach(f"{prefix}{number}")
            points.save()

    pendants = [teach("", "", POINTS).bench.points for _ in range(2)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(teach_and_save, pendants, "ab"))
    assert len(teach(":points").answers) == 2 + 30


def test_saving_keeps_what_another_pendant_did_to_the_same_array(teach):
    mine = teach(":teach slot[1]", "", "VAR slot : ARRAY[2] OF POSITION").bench.points
    teach(":jog z 1\n:teach slot[2]\n:save")
    mine.save()
    assert teach("slot[1].z\nslot[2].z").answers == ["1075.0", "1076.0"]


def test_a_file_that_stays_locked_costs_no_point(teach, lsv, monkeypatch):
    monkeypatch.setattr(points_file, "_LOCK_TIMEOUT_S", 0)
    points = teach(":teach p", "", POINTS).bench.points
    with SoftFileLock("demo.lsv.lock"), pytest.raises(PdlError, match="stayed locked"):
        points.save()
    assert (lsv.read_text("utf-8"), list(points.unsaved)) == (FILE, ["P"])


def test_the_files_of_release_0_1_open_whole(teach, lsv):
    frames = "$TOOL := POS(0, 0, 9, 0, 0, 0); $UFRAME := POS(0, 0, 0, 0, 0, 0); $BASE := POS(0, 0, 0, 0, 0, 0)"
    values = " X: 700.5  Y: 0  Z: 875  A: 0  E: 180  R: 20\n CNFG: ''\n"
    lsv.write_text(f"-- row[1] was taught with {frames}\nrow APOS[3] Priv\n{values} *****\n *****\n")
    Path("demo.lsv.unsaved-0a1b2c").write_text(
        '[{"name":"row","kind":"POSITION","value":[1.0,2.0,3.0,0.0,180.0,0.0,"W"],"frames":"","arm":1,"index":3,"size":3},'
        '{"name":"rest","kind":"JOINTPOS","value":[5.0,0.0,-90.0,0.0,90.0,0.0],"frames":"","arm":1,"index":0,"size":0}]'
    )
    teach(":recover\n:save", "", "VAR row : ARRAY[3] OF POSITION")
    assert [" ".join(line.split()) for line in teach(":points").answers] == [
        "row[1] POS(700.5, 0, 875, 0, 180, 20, '') other frames",
        "row[3] POS(1, 2, 3, 0, 180, 0, 'W')",
        "rest {5, 0, -90, 0, 90, 0}",
        "row[2] not taught",
    ]
