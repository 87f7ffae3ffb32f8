import re

import pytest
from support.editor import covered
from support.running import ROOT

import pdlang

POINTS = "VAR good, far, blank, spare : POSITION\n  row : ARRAY[3] OF POSITION\n  i : INTEGER\n"
ROUTINES = """
ROUTINE visit(p : POSITION); BEGIN; MOVE TO p; END visit
ROUTINE fill(p : POSITION); BEGIN; p := ARM_POS; END fill
ROUTINE shift; BEGIN; $UFRAME := POS(-2200, 0, 0, 0, 0, 0); END shift
"""
SHIFT = "$UFRAME := POS(-2200, 0, 0, 0, 0, 0)"  # then far is in reach, and good is not
BACK = "$UFRAME := POS(0, 0, 0, 0, 0, 0)"


def value(x):
    return f" X: {x} Y: 0 Z: 400 A: 0 E: 180 R: 0 CNFG: ''\n"


@pytest.fixture(autouse=True)
def points(tmp_path):
    text = f"good POS Priv\n{value(800)}far POS Priv\n{value(3000)}row APOS[3] Priv\n{value(800)}{value(3000)} ***\n"
    (tmp_path / "demo.lsv").write_text(text)
    return tmp_path / "demo.lsv"


def marks(editor, path):
    found = [each for each in editor.diagnostics(path) if each["severity"] == 2]
    kinds = (re.search("never taught|out of reach|other frames|cannot be \\w+|$", each["message"])[0] for each in found)
    return [f"{covered(editor.texts[path], each['range'])} {kind}" for each, kind in zip(found, kinds, strict=True)]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("MOVE TO good\nMOVE TO far\nMOVE TO blank", ["blank never taught", "far out of reach"]),
        ("MOVE TO far\nIF good.\nMOVE TO blank", ["blank never taught", "far out of reach"]),
        ("visit(good)\nvisit(far)\nvisit(blank)", ["blank never taught", "far out of reach"]),
        ("MOVE NEAR good BY 100\nMOVE NEAR good BY 5000", ["good out of reach"]),
        ("MOVE CIRCULAR TO good VIA far", ["far out of reach"]),
        ("MOVE TO POS(3000, 0, 0, 0, 180, 0)", ["POS(3000, 0, 0, 0, 180, 0) out of reach"]),
        ("$TOOL := ARM_POS\nMOVE TO {171, 0, -90}", ["{171, 0, -90} out of reach"]),
        ("MOVE TO row[1]\nMOVE TO row[3]\nMOVE TO row[i]", ["row never taught"]),
        ("FOR i := 1 TO 2 DO; MOVE TO row[i]; ENDFOR", ["row out of reach"]),
        ("FOR i := 1 TO 1 DO; MOVE TO row[i]; ENDFOR", []),
        # The program gives it a value, or may.
        ("far := ARM_POS\nMOVE TO far\nfill(blank)\nMOVE TO blank", []),
        ("blank := POS(1, 2\nMOVE TO blank", []),
        ("IF NOT VAR_UNINIT(blank) THEN; MOVE TO blank; ENDIF", []),
        ("spare := far\nMOVE TO spare\nfill(spare)\nMOVE TO spare", ["spare out of reach"]),
        # The frames are known.
        (f"{SHIFT}\nMOVE TO far\n{BACK}\nMOVE TO good", []),
        (f"{SHIFT}\nCYCLE\nMOVE TO good", ["good out of reach"]),
        ("shift\nvisit(far)\nMOVE TO good", ["good out of reach"]),
        ("MOVE TO far WITH $UFRAME = POS(-2200, 0, 0, 0, 0, 0)\nMOVE TO far", ["far out of reach"]),
        ("$UFRAME := good\nMOVE TO far", ["far out of reach"]),
        ("spare := POS(0, 0, 2000, 0, 0, 0)\n$TOOL := spare\nMOVE TO good", ["good out of reach"]),
        (f"WHILE $DIN[1] DO; {SHIFT}; MOVE TO good; {BACK}; ENDWHILE", ["good out of reach"]),
        # They are not.
        ("$UFRAME := ARM_POS\nMOVE TO far", []),
        ("$UFRAME.X := -2200\nMOVE TO far", []),
        ("fill($UFRAME)\nMOVE TO far", []),
        ("$UFRAME := POS(\nMOVE TO far", []),
        ("shfit\nMOVE TO far", []),
        ("IF $DIN[1] THEN; shift; ENDIF\nMOVE TO far\nMOVE TO good", []),
        ("WHILE $DIN[1] DO; IF $DIN[2] THEN; MOVE TO far; ENDIF; shift; ENDWHILE", []),
        (f"again::\nIF $DIN[2] THEN; MOVE TO far; ENDIF\n{SHIFT}\nGOTO again", []),
        (f"shift\nIF $DIN[1] THEN; GOTO done; ENDIF\n{BACK}\ndone::\nMOVE TO far", []),
        ("CONDITION[1]:\nWHEN $DIN[1] DO\nshift\nENDCONDITION\nMOVE TO far", []),
    ],
)
def test_marks(editor, opened, body, expected):
    assert marks(editor, opened(body, POINTS + ROUTINES)) == expected


def test_what_is_marked_is_what_a_run_refuses_and_the_joints_are_those_of_the_run(editor, opened, tmp_path):
    (tmp_path / "demo.toml").write_text(
        'robot = "comau-ns16"\ntool = [0, 30, 200, 0, 20, 0]\nbase = [100, 0, 0, 0, 0, 30]'
    )
    demo = opened("$UFRAME := POS(200, 50, 0, 0, 0, 10)\nMOVE TO good\nMOVE TO far", POINTS)
    controller = pdlang.Controller()
    controller.load(demo)
    with pytest.raises(pdlang.RunError, match="out of reach"):
        controller.run()
    assert marks(editor, demo) == ["far out of reach"]
    shown = editor.at("hover", demo, "TO g|ood")["contents"]["value"]
    assert "good = POS(800, 0, 400, 0, 180, 0, '')" in shown
    joints = map(float, re.search(r"comau-ns16, in the frames of this move.*\{(.*)\}", shown, re.DOTALL)[1].split(","))
    assert list(joints) == pytest.approx(controller.joints_deg, abs=0.006)


def test_the_examples_have_no_marks(editor):
    for path in sorted((ROOT / "programs").glob("*.pdl")):
        assert editor.diagnostics(editor.open(path)) == [], path


def test_an_unsaved_points_file_and_a_saved_cell_count(editor, opened, points, tmp_path):
    demo = opened("MOVE TO blank", POINTS)
    assert marks(editor, demo) == ["blank never taught"]
    editor.replace(editor.open(points), "good", "blank")
    editor.diagnostics(demo, lambda found: not found)
    (tmp_path / "demo.toml").write_text("base = [5000, 0, 0, 0, 0, 0]")
    editor.tell("textDocument/didSave", textDocument={"uri": demo.as_uri()})
    assert "out of reach" in editor.diagnostics(demo, bool)[0]["message"]


def test_a_rail_may_bring_the_arm_there(editor, opened, tmp_path):
    (tmp_path / "demo.toml").write_text(
        '[[auxiliary]]\nkind = "rail"\ndirection = [1, 0, 0]\nrange = [0, 4000]\nspeed = 1000\n'
    )
    assert marks(editor, opened("MOVE TO far\nMOVE TO POS(9000, 0, 0, 0, 180, 0)", POINTS)) == [
        "POS(9000, 0, 0, 0, 180, 0) out of reach"
    ]


def test_shared_points(editor, write):
    write("demo", "", "VAR far, blank, spare : POSITION EXPORTED FROM demo")
    write("camera", "spare := ARM_POS", "VAR spare : POSITION EXPORTED FROM demo")
    declarations = "VAR far, blank, spare : POSITION EXPORTED FROM demo\n  other : POSITION EXPORTED FROM absent"
    user = editor.open(write("user", "MOVE TO far; MOVE TO blank; MOVE TO spare; MOVE TO other", declarations))
    assert marks(editor, user) == ["blank never taught", "far out of reach"]


def test_the_routines_of_another_program_are_read(editor, opened, write):
    write("tools", "", ROUTINES)
    headers = "".join(f"ROUTINE {name}(p : POSITION) EXPORTED FROM tools\n" for name in ("visit", "fill"))
    body = "visit(far)\nvisit(blank)\nfill(spare)\nvisit(spare)\nguess(row[3])"
    demo = opened(body, f"{POINTS}{headers}ROUTINE guess(p : POSITION) EXPORTED FROM absent")
    assert marks(editor, demo) == ["blank never taught", "far out of reach"]


def test_a_program_that_is_called_starts_in_frames_that_are_not_known(editor, opened, write):
    write("boss", f"{SHIFT}\nCALL demo")
    assert marks(editor, opened("MOVE TO far", POINTS)) == []


def test_nodes_notes_and_records_of_no_use(editor, opened, points):
    points.write_text(
        f"-- good was taught with $TOOL := POS(0, 0, 9, 0, 0, 0)\ngood POS Priv\n{value(800)}far JNTP Priv 1: 0\n"
        f"--pdlang seam.NODE[1].$MAIN_POS POS{value(800)}--pdlang seam.NODE[2].$MAIN_POS POS{value(3000)}"
    )
    declarations = f"TYPE knot = NODEDEF; $MAIN_POS; ENDNODEDEF\n{POINTS}  seam : PATH OF knot"
    demo = opened("MOVE TO good\nMOVE TO far\nMOVE ALONG seam", declarations)
    assert marks(editor, demo) == ["far cannot be used", "good other frames", "seam out of reach"]


def test_opening_a_folder_runs_nothing_from_it(editor, opened, tmp_path):
    witness = tmp_path / "witness"
    (tmp_path / "demo.toml").write_text('robot = "arm.xacro"')
    (tmp_path / "arm.xacro").write_text('<robot name="${1 / 0}" xmlns:xacro="http://www.ros.org/wiki/xacro"/>')
    demo = opened("OPEN FILE i ('witness', 'w')\nWRITE i ('ran')\nMOVE TO good", POINTS)
    [found] = editor.diagnostics(demo)
    assert "a xacro file can run code" in found["message"]
    assert "800" in editor.at("hover", demo, "TO g|ood")["contents"]["value"]
    assert not witness.exists()
