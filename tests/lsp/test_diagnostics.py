import pytest
from support.editor import Editor, covered, edited
from support.running import ROOT, program

import pdlang

LIFT = "ROUTINE lift(mm : REAL) EXPORTED FROM tools GLOBAL\nROUTINE lift(mm : REAL)\nBEGIN\nEND lift"


def messages(found):
    return [each["message"].partition("\n")[0] for each in found]


def test_they_are_those_of_check(editor):
    for path in sorted((ROOT / "tests/spec").rglob("*mistakes.pdl")) + sorted((ROOT / "tests/spec/syntax").glob("*")):
        found = [each for each in editor.diagnostics(editor.open(path)) if "never taught" not in each["message"]]
        editor.close(path)
        lines = (each["range"]["start"]["line"] + 1 for each in found)
        expected = [(each.place.line, each.message) for each in pdlang.check(path)]
        assert sorted(zip(lines, messages(found), strict=True)) == sorted(expected), path


def test_an_unsaved_library_counts_and_closing_it_brings_the_file_back(editor, opened, write):
    tools = editor.open(write("tools", "", LIFT))
    demo = opened("lift(1)", "IMPORT 'tools'")
    assert editor.diagnostics(demo) == []
    editor.replace(tools, editor.texts[tools], editor.texts[tools].replace("mm : REAL", "mm, s : REAL"))
    assert messages(editor.diagnostics(demo, bool)) == ["lift takes 2 arguments, not 1"]
    editor.close(tools)
    editor.diagnostics(demo, lambda found: not found)


def test_a_broken_library_is_reported_at_the_import_and_still_gives_its_names(editor, opened, write):
    write("tools", "IF", LIFT)
    demo = opened("lift(1)\nlfit(2)", "IMPORT 'tools'")
    found = {covered(editor.texts[demo], each["range"]): each["message"] for each in editor.diagnostics(demo)}
    assert found.keys() == {"'tools'", "lfit"}
    assert "tools.pdl:7" in found["'tools'"]


def test_programs_that_import_each_other(editor, opened, write):
    write("tools", "WRITE (gap)", f"IMPORT 'demo'\n{LIFT}")
    assert editor.diagnostics(opened("lift(gap)", "IMPORT 'tools'\nCONST gap = 1")) == []


def test_a_file_that_appears_on_disk_is_noticed_unasked(editor, opened, write):
    demo = opened("lift(1)", "IMPORT 'tools'")
    assert messages(editor.diagnostics(demo)) == ["cannot find the program tools"]
    write("tools", "", LIFT)
    editor.diagnostics(demo, lambda found: not found)


def test_in_a_long_file_the_slower_findings_move_with_their_line(editor, opened):
    demo = opened("DELAY 1\n" * 500 + "$DOUT[0] := ON")
    [found] = editor.diagnostics(demo, bool)
    editor.replace(demo, "DELAY 1", "DELAY 1\n\nDELAY 2")
    assert [each["range"]["start"]["line"] for each in editor.diagnostics(demo)] == [
        found["range"]["start"]["line"] + 2
    ]
    editor.replace(demo, "$DOUT[0]", "$DOUT[1]")
    assert editor.diagnostics(demo) == []


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_columns_beside_accents_emoji_and_what_only_python_takes_for_a_line_end(editor, tmp_path, line_end):
    text = "\ufeff" + program("-- \x0c \u2028 \x85\nWRITE ('è🙂', gap, 1)", "CONST gap = 1").replace("\n", line_end)
    demo = editor.open(tmp_path / "demo.pdl", text)
    editor.replace(demo, "gap, 1", "gpa, 1")
    editor.replace(demo, "demo", "demo NOHOLT")
    assert [covered(editor.texts[demo], each["range"]) for each in editor.diagnostics(demo)] == ["NOHOLT", "gpa"]


def test_an_editor_that_counts_bytes_and_a_clean_exit(write):
    with Editor({"general": {"positionEncodings": ["utf-8"]}}) as editor:
        demo = editor.open(write("demo", "WRITE ('è🙂', 1)"))
        editor.change(demo, {"line": 2, "character": 17}, {"line": 2, "character": 18}, "n")
        [found] = editor.diagnostics(demo, bool)
        assert (found["range"]["start"]["character"], messages([found])) == (17, ["n is not declared"])
        editor.ask("shutdown")
        editor.tell("exit")
        assert editor.server.wait(30) == 0


def test_a_points_file_has_its_own(editor, tmp_path):
    [found] = editor.diagnostics(editor.open(tmp_path / "demo.lsv", "-- è\npick POS Priv\n X: 1 Y: oops\n"))
    assert (found["range"]["start"]["line"], "cannot read pick" in found["message"]) == (1, True)


DECLARED = "VAR n : INTEGER\n  x : REAL\n  row : ARRAY[2] OF REAL\n  seam : PATH OF knot"
KNOT = "TYPE knot = NODEDEF; $MAIN_POS; ENDNODEDEF\n"


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("rwo[1] := 1", "row[1] := 1"),
        ("$LIN_SDP := 1", "$LIN_SPD := 1"),
        ("MOVE LINAER TO $HOME", "MOVE LINEAR TO $HOME"),
        ("MOEV TO $HOME", "MOVE TO $HOME"),
        ("n = 1", "n := 1"),
        ("row[1] = 1", "row[1] := 1"),
        ("IF n := 1 THEN; ENDIF", "IF n = 1 THEN; ENDIF"),
        ("IF n == 1 THEN; ENDIF", "IF n = 1 THEN; ENDIF"),
        ("IF n != 1 THEN; ENDIF", "IF n <> 1 THEN; ENDIF"),
        ("IF $DIN[1] && $DIN[2] THEN; ENDIF", "IF $DIN[1] AND $DIN[2] THEN; ENDIF"),
        ("IF $DIN[1]||$DIN[2] THEN; ENDIF", "IF $DIN[1] OR $DIN[2] THEN; ENDIF"),
        ("IF n > 1  -- why\nENDIF", "IF n > 1 THEN  -- why\nENDIF"),
        ("FOR n := 1 TO 2\nENDFOR", "FOR n := 1 TO 2 DO\nENDFOR"),
        ("IF n > 1 THEN\nEND IF", "IF n > 1 THEN\nENDIF"),
        ("IF n > 1 THEN\n  n := 1\nELSE\n  n := 2\nn := 3", "IF n > 1 THEN\n  n := 1\nELSE\n  n := 2\nENDIF\nn := 3"),
        ("MOVE TO $HOME,\nWITH $FLY_PER = 1,", "MOVE TO $HOME,\nWITH $FLY_PER = 1,\nENDMOVE"),
        ("WHILE n < 1 DO\nn := 1\nendif", "WHILE n < 1 DO\nn := 1\nENDWHILE"),
        ("MOVE TO $HOME,\n  WITH $FLY_PER = 1,", "MOVE TO $HOME,\n  WITH $FLY_PER = 1,\nENDMOVE"),
        ("WRITE ('a // b') // c", "WRITE ('a // b') -- c"),
        ("n++", "n += 1"),
        ("x := 1,5", "x := 1.5"),
        ("x := 12345678901", "x := 12345678901.0"),
        ("n := x / 2 + 1", "n := ROUND(x / 2 + 1)"),
        ("x := row[1", "x := row[1]"),
        ("x := row(1)", "x := row[1]"),
        ("x := SQRT(2", "x := SQRT(2)"),
        ("WRITE ('è🙂, NL)", "WRITE ('è🙂', NL)"),
        ("WRITE (\u2018a\u2019)", "WRITE ('a')"),
        ("$DOUT := ON", "$DOUT[1] := ON"),
        ("$ARM_DATA[1].GEN_OVR := 5", "$GEN_OVR := 5"),
        ("MOVE TO seam", "MOVE ALONG seam"),
        ("WRITE (seam[1].$MAIN_POS)", "WRITE (seam.NODE[1].$MAIN_POS)"),
    ],
)
def test_a_quick_fix_in_a_statement(editor, opened, wrong, right):
    assert program(right, KNOT + DECLARED) in fixed(editor, opened(wrong, KNOT + DECLARED))


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        (program("", "VAR n = INTEGER"), program("", "VAR n : INTEGER")),
        (program("", "VAR n : INTGER"), program("", "VAR n : INTEGER")),
        (program("", "VAR s : STRING"), program("", "VAR s : STRING[80]")),
        (program("").replace("END demo", "END other"), program("")),
        (program("MOVE AWAY 1", attributes="NOHOLD"), program("MOVE AWAY 1", attributes="HOLD")),
        (program("MOVE TO goal"), program("MOVE TO goal", "VAR\n  goal : POSITION")),
        (program("zz := 1.5", "VAR n : INTEGER"), program("zz := 1.5", "VAR n : INTEGER\n  zz : REAL")),
        (program("zz := ARM_POS"), program("zz := ARM_POS", "VAR\n  zz : POSITION")),
        (
            program("", "ROUTINE r\nBEGIN\nFOR i := 1 TO 2 DO; ENDFOR\nEND r"),
            program("", "ROUTINE r\nVAR\n  i : INTEGER\nBEGIN\nFOR i := 1 TO 2 DO; ENDFOR\nEND r"),
        ),
    ],
)
def test_a_quick_fix_in_a_declaration(editor, tmp_path, wrong, right):
    assert right in fixed(editor, editor.open(tmp_path / "demo.pdl", wrong))


def fixed(editor, path):
    """The text after each fix that is offered."""
    whole = {"start": {"line": 0, "character": 0}, "end": {"line": 99, "character": 0}}
    actions = editor.about("codeAction", path, range=whole, context={"diagnostics": []})
    return [edited(editor.texts[path], action["edit"]["changes"][path.as_uri()]) for action in actions]
