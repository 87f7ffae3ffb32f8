"""Deleting, renaming and restoring points, and teaching a path node by node."""

import re
from pathlib import Path

import numpy as np
import pytest

from pdlang.cell.points_file import PointsFile

POINTS = """
    TYPE stop = NODEDEF
      $MAIN_POS
      $MOVE_TYPE
      amps : INTEGER
    ENDNODEDEF
    VAR p, q : POSITION
      rest : JOINTPOS
      slot : ARRAY[2] OF POSITION
      grid : ARRAY[2, 2] OF POSITION
      seam, spare : PATH OF stop
"""
SEAM = ":append seam\n:jog y 100\n:append\n:jog y 100\n:append\nseam.NODE[3].amps := 7\n:save\n"


def saved():
    """The y of each point, or its whole value if it has none."""
    points = PointsFile(Path("demo.pdl")).points.values()
    return {p.label.removesuffix(".$MAIN_POS"): round(p.value[1]) if p.kind == "POSITION" else p.value for p in points}


def nodes(*ys, amps, name="seam"):
    return {f"{name}.NODE[{number}]": y for number, y in enumerate(ys, 1)} | {f"{name}.NODE[{amps}].amps": 7}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_deleted_record_leaves_only_its_comments(teach, ending):
    record = "POS Priv\n X: 900 Y: 0 Z: 400 A: 0 E: 180 R: 0"
    Path("demo.lsv").write_text(f"-- top\np {record} -- why\n CNFG: ''\nq {record}\n", newline=ending)
    done = teach(":delete p\n:save", "MOVE TO p", POINTS)
    assert Path("demo.lsv").read_bytes().decode() == f"-- top\n-- why\nq {record}\n".replace("\n", ending)
    assert "the program uses p" in done.remarks


def test_parts_and_whole_variables_are_deleted(teach):
    teach(":teach slot[1]\n:teach slot[2]\n:teach grid[1,2]\n:teach grid[2,1]\n" + SEAM, "", POINTS)
    teach(":delete slot[1]\n:delete grid[1]\n:delete seam\n:save")
    assert saved() == {"slot[2]": 0, "grid[2,1]": 0}
    teach(":delete slot\n:delete grid\n:save")
    assert Path("demo.lsv").read_text() == ""


def test_renaming_takes_the_frames_along(teach):
    teach("$TOOL := POS(0, 0, 50, 0, 0, 0)\n:teach p\n:teach slot[2]\n" + SEAM, "MOVE TO p", POINTS)
    done = teach(":rename p grid[2, 1]\n:rename slot places\n:rename seam spare\n:save")
    assert saved() == {"grid[2,1]": 0, "places[2]": 0} | nodes(0, 100, 200, amps=3, name="spare")
    assert "-- grid[2,1] was taught with $TOOL := POS(0, 0, 50," in Path("demo.lsv").read_text()
    assert "the program still uses p" in done.remarks
    assert "the program does not declare places" in done.remarks


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        (":rename p q", "q has a value already"),
        (":rename p rest", "p is declared as POSITION, but rest as JOINTPOS"),
        (":rename slot[1] r", "slot[1] has no taught value"),
        (":rename p if", "if is a word of PDL2"),
        (":rename p", "write :rename OLD NEW"),
        (":delete sema", "did you mean seam?"),
        (":delete seam.NODE[4]", "give a number from 1 to 3"),
        (":insert seam.NODE[5]", "give a number from 1 to 4"),
        (":insert p", "p is not a node"),
        (":append slot", "slot is no PATH"),
        (":forward", "this is the last node"),
        (":restore p", "no save has replaced p"),
        (":redo", "nothing to redo"),
        (":jog j9 1\n:insert seam.NODE[1]", "is not added, because the move on line"),
    ],
)
def test_a_refused_edit_changes_nothing(teach, line, complaint):
    done = teach(f":teach p\n:teach q\n{SEAM}{line}", "", POINTS, ok=False, judged=False)
    assert complaint in done.remarks
    assert not done.bench.points.unsaved


def test_an_insertion_that_cannot_be_taught_is_taken_back(teach):
    declarations = "TYPE bare = NODEDEF\namps : INTEGER\nv : VECTOR\nENDNODEDEF\nVAR odd : PATH OF bare"
    script = "NODE_APP(odd)\nodd.NODE[1].amps := 3\n:save\n:insert odd.NODE[1]\nodd.NODE[1].amps"
    done = teach(script, "", declarations, ok=False)
    assert (done.answers, done.bench.points.unsaved) == (["3"], {})


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (":jog y 50\n:insert seam.NODE[2]", nodes(0, 50, 100, 200, amps=4)),
        (":goto seam.NODE[2]\n:jog y 10\n:insert\n:jog y 10\n:insert", nodes(0, 100, 110, 120, 200, amps=5)),
        (":delete seam.NODE[1]", nodes(100, 200, amps=2)),
        (":insert seam.NODE[2]\n:undo", nodes(0, 100, 200, amps=3)),
        (":insert seam.NODE[2]\n:undo\n:redo", nodes(0, 0, 100, 200, amps=4)),
        (":delete seam.NODE[1]\n:save\n:undo", nodes(0, 100, 200, amps=3)),
        (":delete seam.NODE[1]\n:save\n:append seam\n:save\n:restore seam 2", nodes(0, 100, 200, amps=3)),
        (":delete seam\n:save\n" + ":append seam\n" * 4 + ":save\n:restore seam 2", nodes(0, 100, 200, amps=3)),
        ("seam.NODE[1].amps := 1\n:run\n:delete seam.NODE[1]", nodes(100, 200, amps=2)),
    ],
)
def test_nodes_keep_their_fields_when_they_are_renumbered(teach, script, expected):
    teach(SEAM, "seam.NODE[2].$MAIN_POS.y := 555", POINTS)
    done = teach(f"{script}\n:save\nPATH_LEN(seam)")
    assert saved() == expected
    assert done.answers == [str(len(expected) - 1)]


def test_stepping_goes_from_node_to_node_in_lines(teach):
    teach(SEAM, "", POINTS)
    steps = [":goto seam.NODE[1]", ":forward", ":forward", ":back", ":delete seam.NODE[2]\n:back", ":forward"]
    done = teach("".join(f"{step}\nROUND(ARM_POS.y)\n" for step in steps))
    assert done.answers == ["0", "100", "200", "100", "0", "200"]
    assert np.ptp(done.xyz[:, 0]) < 0.05


def test_a_step_follows_the_move_type_of_its_segment(teach):
    done = teach(SEAM + "seam.NODE[3].$MOVE_TYPE := JOINT\n:back", "", POINTS)
    assert np.ptp(done.xyz[:, 0]) > 1


def test_a_new_change_ends_what_could_be_redone(teach):
    assert "nothing to redo" in teach(":teach p\n:undo\n:teach q\n:redo", "", POINTS, ok=False).remarks


def test_a_wrong_teach_and_two_saves_do_not_lose_the_point(teach):
    teach(":jog y 11\n:teach p\n:teach gone\n:save", "", POINTS)
    teach(":jog y 22\n:teach p\n:delete gone\n:save\n:jog y 11\n:teach p\n:save\n:teach q\n:save")
    with Path("demo.lsv.history").open("a") as history:
        history.write("<<<<<<< HEAD\n")
        history.write('{"saved_at":"2027-01-01T00:00:00Z","points":[{"name":"p","kind":"POSITION","value":[1]}]}')
    done = teach(":history p\n:restore p 2\n:restore gone\n:save")
    assert [(row[0], row.split(", ")[1]) for row in done.answers] == [("1", "22"), ("2", "11")]
    assert re.search(r"demo.lsv.history:3:.* cannot read this save", done.remarks)
    assert "p holds no POSITION" in done.remarks
    assert saved() == {"p": 11, "gone": 11, "q": 33}


def test_a_history_that_is_a_link_is_not_copied(teach):
    teach(":teach p\n:save", "", POINTS)
    Path("secret").write_text("private")
    Path("demo.lsv.history").symlink_to("secret")
    assert "must not be a link" in teach(":jog y 5\n:teach p\n:save", ok=False).remarks
    assert (saved(), Path("secret").read_text()) == ({"p": 0}, "private")


def test_the_current_node_follows_a_renamed_path(teach):
    teach(SEAM + ":rename seam spare\n:append\n:save", "", POINTS)
    assert saved() == nodes(0, 100, 200, 200, amps=3, name="spare")


def test_the_label_of_a_point_runs_no_routine(teach):
    routine = "ROUTINE first : INTEGER\nBEGIN\n$DOUT[5] := ON\nRETURN (1)\nEND first"
    done = teach(":teach slot[1]\n:goto slot[first]\n$DOUT[5]", "", POINTS + routine, ok=False)
    assert "first cannot be called here" in done.remarks
    assert done.answers == ["FALSE"]
