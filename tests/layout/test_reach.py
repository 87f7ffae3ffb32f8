import select
import socket

import pytest
from support.running import command, down
from support.scenes import BLANK, HAND, TABLE, cell_of
from support.studies import BESIDE_THE_WALL, run_in, study_of, walled, write_program

import pdlang

GOOD, FAR = (800, 0, 400), (3000, 0, 400)
SHIFTED = "POS(-2200, 0, 0, 0, 0, 0, '')"


def reachable(table):
    return {point.name: point.reachable for point in table.points}


def test_a_bad_point_neither_ends_the_table_nor_spoils_the_moves_after_it(tmp_path):
    statements = "MOVE TO far\nMOVE RELATIVE VEC(0, 0, 5000) IN BASE\nMOVE LINEAR TO good\nMOVE TO high"
    table = study_of(tmp_path, statements, far=FAR, good=GOOD, high=(0, 0, 4000)).reach()
    assert reachable(table) == {"far": False, "good": True, "high": False}
    assert [point.fails for point in table.points] == [True, False, True]
    assert not table.is_ok
    assert table.other_targets == []


def test_bad_points_among_moves_that_are_planned_ahead(tmp_path):
    statements = "MOVEFLY TO good ADVANCE\nMOVEFLY TO far ADVANCE\nMOVEFLY LINEAR TO next_one ADVANCE\nMOVE TO good"
    table = study_of(tmp_path, statements, far=FAR, good=GOOD, next_one=(700, 100, 500)).reach()
    assert {point.name: (point.fails, point.remark) for point in table.points} == {
        "far": (True, None),
        "good": (False, None),
        "next_one": (False, None),
    }


def test_the_margins_are_those_of_the_joints(tmp_path):
    table = study_of(tmp_path, "p := {160, 0, -90, 0, 3, 0}\nMOVE TO p", "VAR p : JOINTPOS").reach()
    assert (table["p"].joint_margin_deg, table["p"].limiting_axis) == (10, "axis 1")
    assert (table["p"].singularity_deg, table["p"].singularity) == (pytest.approx(3), "wrist")


@pytest.mark.parametrize("condition", ["TRUE", "$DIN[1]"], ids=["run", "not run"])
def test_a_point_counts_in_the_frames_of_its_move(tmp_path, condition):
    statements = f"IF {condition} THEN\n$UFRAME := {SHIFTED}\nMOVE TO far\nMOVE TO good\nENDIF"
    assert reachable(study_of(tmp_path, statements, far=FAR, good=GOOD).reach()) == {"far": True, "good": False}


def test_a_point_fails_if_any_of_its_uses_does(tmp_path):
    point = study_of(tmp_path, f"MOVE TO p\nMOVE TO p WITH $UFRAME = {SHIFTED}", p=GOOD).reach()["p"]
    assert (point.reachable, point.line) == (False, 5)
    assert (
        study_of(tmp_path, "MOVE TO p\nMOVE NEAR p BY 3000", p=GOOD).reach()["p"].problem.startswith("3000 mm before")
    )


def test_elements_nodes_arguments_and_via_points_have_their_names(tmp_path):
    declarations = """
        TYPE stop = NODEDEF
          $MAIN_POS
        ENDNODEDEF
        VAR slot : ARRAY[2] OF POSITION
          way : PATH OF stop
        ROUTINE go(p : POSITION)
        BEGIN
          MOVE TO p
        END go"""
    statements = f"""
        slot[1] := {down(800, 0)}
        slot[2] := {down(3000, 0)}
        go(slot[1])
        go(slot[2])
        NODE_APP(way, 2)
        way.NODE[1].$MAIN_POS := {down(3000, 0)}
        way.NODE[2].$MAIN_POS := {down(800, -100)}
        MOVE ALONG way
        MOVE CIRCULAR TO {down(800, 100)} VIA bend"""
    table = study_of(tmp_path, statements, declarations.replace("        ", ""), bend=(900, 0, 600)).reach()
    expected = {"bend": True, "slot[1]": True, "slot[2]": False, "way.NODE[1]": False, "way.NODE[2]": True}
    assert reachable(table) == expected
    assert table["bend"].remark is None
    assert [each.name for each in table.other_targets] == ["line 21"]


def test_the_other_configuration_does_work(tmp_path):
    point = study_of(tmp_path, "MOVE TO p", p=(*GOOD, "E")).reach()["p"]
    assert point.fails
    assert run_in(None, write_program(tmp_path, "MOVE TO p", p=(*GOOD, point.other_configuration))).status == "finished"


def test_a_straight_move_into_another_configuration(tmp_path):
    point = study_of(tmp_path, "MOVE TO a\nMOVE LINEAR TO b", a=GOOD, b=(800, 100, 400, "W")).reach()["b"]
    assert (point.reachable, point.fails, point.other_configuration) == (True, True, "")


def test_a_frame_cannot_fail_but_a_forgotten_point_can(tmp_path):
    table = study_of(tmp_path, "$UFRAME := frame\nMOVE TO p", frame=(0, 0, 0), p=(-800, 0, -400), old=FAR).reach()
    assert {point.name for point in table.points if point.fails} - {"p"} == {"old"}


def test_clearance_contact_and_a_wait_for_a_part_that_was_never_reached(tmp_path):
    statements = "MOVE TO above\nMOVE TO far\nCLOSE HAND 1\nWAIT FOR $DIN[2]\nMOVE TO inside"
    cell = cell_of(TABLE, part=BLANK, gripper=HAND)
    table = study_of(tmp_path, statements, cell=cell, above=(800, 0, 430), far=FAR, inside=(800, 0, 390)).reach()
    assert (table["above"].clearance_mm, table["above"].nearest) == (30, ("needle", "table"))
    assert (table["inside"].problem, table["inside"].remark) == ("needle touches table", None)
    assert table.given_inputs == []  # the real program would not have waited there


def test_an_input_that_nothing_gives_is_given_and_named(tmp_path):
    table = study_of(tmp_path, "WAIT FOR $DIN[3]+\nMOVE TO p", p=GOOD).reach()
    assert (table.is_ok, table.given_inputs, table["p"].remark) == (True, ["$DIN[3]"], None)


def test_a_collision_on_the_way_is_listed(tmp_path):
    table = study_of(tmp_path, "MOVE TO a\nMOVE TO b", cell=walled(), **BESIDE_THE_WALL).reach()
    assert table.collisions[0].bodies == ("needle", "wall")


def test_a_fault_fails_the_table(tmp_path):
    table = study_of(tmp_path, "$TOOL_MASS := 50\nMOVE TO p", p=GOOD).reach()
    assert "rated payload" in table.error.message
    assert (table.is_ok, table["p"].remark) == (False, "not run")


def test_a_loop_without_end_is_left(tmp_path):
    assert study_of(tmp_path, "WHILE TRUE DO\nMOVE TO p\nDELAY 100000\nENDWHILE", p=GOOD).reach().is_ok


def test_files_are_read_but_written_only_in_memory(tmp_path):
    (tmp_path / "x.txt").write_text("800\n")
    statements = """
        OPEN FILE f ('UD:x.txt', 'a')
        WRITE f (3000, NL)
        CLOSE FILE f
        OPEN FILE f ('UD:new/log.txt', 'w')
        CLOSE FILE f
        OPEN FILE f ('UD:X.txt', 'r')
        READ f (a.x, b.x)
        MOVE TO a
        MOVE TO b"""
    study = study_of(tmp_path, statements, "VAR f : INTEGER", a=(4000, 0, 400), b=(700, 0, 400))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert reachable(study.reach()) == {"a": True, "b": False}
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_no_socket_opens(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"OPEN FILE f ('NETT:', 'rw')\nDV_CNTRL(30, (f), '127.0.0.1', {server.getsockname()[1]})"
        table = study_of(tmp_path, f"{connect}\nMOVE TO p", "VAR f : INTEGER", p=GOOD).reach()
        assert select.select([server], [], [], 0)[0] == []
    assert "opens no socket" in table.error.message


def test_a_door_that_is_shut_only_in_the_second_cycle(tmp_path):
    door = {"name": "lid", "box": [100, 100, 20], "at": [800, 0, 420], "slide": [0, 700, 0], "close_output": "DOUT[3]"}
    statements = "CYCLE\nMOVE TO p\nMOVE LINEAR AWAY 200\n$DOUT[3] := ON\nDELAY 1500"
    table = study_of(tmp_path, statements, cell=cell_of(door=door), options={"cycles": 2}, p=GOOD).reach()
    assert table["p"].problem == "needle touches lid"


@pytest.mark.parametrize(("shift", "warnings"), [("$CYCLE", 1), ("$CYCLE MOD 2", 0)])
def test_a_pattern_that_outlasts_the_cycles_is_pointed_out(tmp_path, shift, warnings):
    statements = f"CYCLE\nq := p\nq.y := {shift}\nMOVE TO q"
    study, heard = study_of(tmp_path, statements, "VAR q : POSITION", options={"cycles": 3}, p=GOOD), []
    study.diagnostics.subscribe(heard.append)
    study.reach()
    assert sum("still went to new targets" in each.message for each in heard) == warnings


def test_the_table_names_the_arm_and_the_file_of_a_move(tmp_path):
    (tmp_path / "away.pdl").write_text("PROGRAM away PROG_ARM = 2\nBEGIN\nMOVE LINEAR AWAY 10\nEND away\n")
    (tmp_path / "demo.toml").write_text('[arm2]\nrobot = "comau-six"\nbase = [3000, 0, 0, 0, 0, 0]\n')
    write_program(tmp_path, "MOVE TO p", p=GOOD)
    rows = command("reach", "demo.pdl", "away.pdl", cwd=tmp_path).stdout.splitlines()
    assert rows[2].split()[:4] == ["line", "3", "2", "away.pdl:3"]


@pytest.mark.parametrize("options", [{"cycles": 0}, {"duration": float("nan")}])
def test_senseless_options_are_refused(tmp_path, options):
    with pytest.raises(pdlang.UsageError):
        study_of(tmp_path, "MOVE TO p", options=options, p=GOOD)
