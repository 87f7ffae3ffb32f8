"""Definition, references and rename."""

import re
import struct

import pytest
from support.editor import RefusedError, covered, edited, path_of
from support.running import program

import pdlang

TOOLS = """
TYPE bin = RECORD
  slot : POSITION
  step : INTEGER
  size : REAL
ENDRECORD
VAR count : INTEGER EXPORTED FROM tools GLOBAL
ROUTINE lift(mm : REAL) EXPORTED FROM tools GLOBAL
ROUTINE lift(mm : REAL)
VAR pick : INTEGER
BEGIN
  pick := ROUND(mm)
END lift
"""
DECLARATIONS = """
IMPORT 'tools'
IMPORT 'std_grip'
VAR pick, spare : POSITION
  bins : ARRAY[2] OF bin
  step : INTEGER
  lost : REAL EXPORTED FROM absent
ROUTINE visit(spare : POSITION)
BEGIN
  again::
  MOVE TO spare
  GOTO again
END visit
"""
BODY = """
WRITE ('pick 🙂', PICK::8)  -- pick
FOR step := 1 TO 2 STEP step DO
  again::
  bins[step].step := count
  MOVE TO bins[1].slot
ENDFOR
lift(lost)
IF grip_pick(pick, 1, 1, 1, 1) THEN; ENDIF
"""
VALUE = "X: 800 Y: 0 Z: 400 A: 0 E: 180 R: 0 CNFG: ''"
POINTS = (
    f"-- pick was taught with $TOOL := POS(0, 0, 0, 0, 0, 0)\r\n-- pick è\r\nPick POS Priv\r\n {VALUE}\r\n"
    f"pick2 POS Priv {VALUE}\r\n--pdlang bins[1].slot POS {VALUE}\r\nstep INT Priv 1\r\n"
)


@pytest.fixture(params=["", "IF pick.x > (\n"], ids=["whole", "broken"])
def demo(request, editor, opened, write, tmp_path):
    write("tools", "", TOOLS)
    write("watcher", "WRITE (pick)", "VAR pick : POSITION EXPORTED FROM demo")
    write("stranger", "WRITE (pick)", "VAR pick, count : POSITION")
    (tmp_path / "demo.lsv").write_bytes(POINTS.encode("cp1252"))
    (tmp_path / "demo.toml").write_text('[set]\nstep = 1\n"tools.count" = 2\n')
    return opened(BODY + request.param + "ENDIF" * bool(request.param), DECLARATIONS)


def text_of(path):
    return path.read_bytes().decode("cp1252" if path.suffix == ".lsv" else "utf-8")


def shown(location):
    """The file, and the line with the place in angle brackets."""
    path = path_of(location["uri"])
    text = edited(text_of(path), [{**location, "newText": f"<{covered(text_of(path), location['range'])}>"}])
    return f"{path.stem}: {text.splitlines()[location['range']['start']['line']].strip()}"


def renamed(editor, path, marked, name):
    changes = editor.at("rename", path, marked, newName=name)["changes"]
    return {path_of(uri): edited(text_of(path_of(uri)), edits) for uri, edits in changes.items()}


def test_definitions(editor, demo):
    expected = {
        "PICK|::8": "demo: VAR <pick>, spare : POSITION",
        "TO s|pare": "demo: ROUTINE visit(<spare> : POSITION)",
        "STEP |step": "demo: <step> : INTEGER",
        "].s|tep": "tools: <step> : INTEGER",
        "OF b|in": "tools: TYPE <bin> = RECORD",
        "l|ift(": "tools: ROUTINE <lift>(mm : REAL)",
        "'to|ols'": "tools: PROGRAM <tools>",
        "GOTO a|gain": "demo: <again>::",
    }
    assert {marked: shown(editor.at("definition", demo, marked)) for marked in expected} == expected
    assert shown(editor.at("definition", demo, "grip_|pick")).startswith("std_grip: ROUTINE <grip_pick>")
    assert editor.at("definition", demo, "2 ST|EP") is None


def test_references_leave_out_namesakes_strings_and_comments(editor, demo):
    found = editor.at("references", demo, "VAR p|ick", context={"includeDeclaration": False})
    assert {shown(each) for each in found} - {"demo: IF <pick>.x > ("} == {
        "demo: WRITE ('pick 🙂', <PICK>::8)  -- pick",
        "demo: IF grip_pick(<pick>, 1, 1, 1, 1) THEN; ENDIF",
        "watcher: WRITE (<pick>)",
    }
    assert len(found) == 3 + ("pick.x" in editor.texts[demo])
    assert len(editor.at("references", demo, "GOTO a|gain", context={"includeDeclaration": True})) == 2


@pytest.mark.parametrize(
    ("marked", "counts"),
    [
        ("VAR p|ick", {"demo.pdl": 3, "watcher.pdl": 2, "demo.lsv": 2}),
        ("FOR s|tep", {"demo.pdl": 4, "demo.lsv": 1, "demo.toml": 1}),
        (":= c|ount", {"demo.pdl": 1, "tools.pdl": 1, "demo.toml": 1}),
        ("].s|lot", {"demo.pdl": 1, "tools.pdl": 1, "demo.lsv": 1}),
        ("b|ins[1]", {"demo.pdl": 3, "demo.lsv": 1}),
        ("l|ift(", {"demo.pdl": 1, "tools.pdl": 3}),
        ("TO s|pare", {"demo.pdl": 2}),
    ],
)
def test_rename(editor, demo, marked, counts):
    texts, is_broken = renamed(editor, demo, marked, "zz"), "pick.x" in editor.texts[demo]
    counts = counts | {"demo.pdl": counts["demo.pdl"] + (is_broken and marked == "VAR p|ick")}
    assert {path.name: len(re.findall(r"\bzz\b", text)) for path, text in texts.items()} == counts
    for path, text in texts.items():
        path.write_bytes(text.encode("cp1252" if path.suffix == ".lsv" else "utf-8"))
    assert len(pdlang.check(demo.parent)) == is_broken


def test_a_renamed_point_is_still_taught(editor, opened, tmp_path):
    (tmp_path / "demo.lsv").write_bytes(POINTS.encode("cp1252"))
    demo = opened("MOVE TO pick", "VAR pick : POSITION")
    for path, text in renamed(editor, demo, "TO p|ick", "feeder").items():
        path.write_text(text, "utf-8")
    controller = pdlang.Controller()
    controller.load(demo)
    assert controller.variables["feeder"][:3] == [800, 0, 400]


@pytest.mark.parametrize(
    ("marked", "name", "words"),
    [
        ("VAR p|ick", "spare", "already used in demo.pdl"),
        ("VAR p|ick", "pick2", "demo.lsv already has a record pick2"),
        ("VAR p|ick", "move", "a word of PDL2"),
        ("VAR p|ick", "sqrt", "a word of PDL2"),
        ("VAR p|ick", "2nd", "a name is one word"),
        ("TO s|pare", "count", "already used"),
        ("].s|lot", "size", "already used"),
        ("grip_|pick", "zz", "standard library"),
        ("(l|ost)", "zz", "not in this folder"),
        ("INT|EGER", "zz", "predefined"),
        ("PROGRAM d|emo", "zz", "name of its file"),
        ("-- p|ick", "zz", "no declared name"),
    ],
)
def test_a_rename_that_is_refused(editor, demo, marked, name, words):
    with pytest.raises(RefusedError, match=words):
        editor.at("rename", demo, marked, newName=name)


def test_a_rename_that_would_break_another_program_is_refused(editor, opened, write):
    record = "TYPE pair = RECORD; a, b : REAL; ENDRECORD\nVAR both : pair EXPORTED FROM demo\n"
    write("copy", "", record)
    write("second", "", "CONST other = 2")
    write("user", "WRITE (other)", "IMPORT 'demo'\nIMPORT 'second'")
    demo = opened("", record + "CONST own = 1")
    with pytest.raises(RefusedError, match="a mistake at copy"):
        editor.at("rename", demo, "|a, b", newName="c")
    with pytest.raises(RefusedError, match=r"in user\.pdl, other already means something else"):
        editor.at("rename", demo, "o|wn", newName="other")


def test_a_point_in_a_binary_file_is_not_renamed(editor, opened, tmp_path):
    (tmp_path / "demo.var").write_bytes(
        bytes(0x4A) + b"\x04pick\x06\xff\x00" + struct.pack("<6f", *range(6)) + bytes(5)
    )
    with pytest.raises(RefusedError, match="binary"):
        editor.at("rename", opened("", "VAR pick : POSITION"), "p|ick", newName="zz")


def test_a_link_out_of_the_folder_is_neither_quoted_nor_edited(editor, opened, tmp_path, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "tools.pdl"
    outside.write_text(program("", "CONST code = 4711  -- private", "tools"))
    (tmp_path / "tools.pdl").symlink_to(outside)
    demo = opened("WRITE (code)", "IMPORT 'tools'")
    assert not re.search("4711|private", editor.at("hover", demo, "c|ode")["contents"]["value"])
    with pytest.raises(RefusedError, match="is a link"):
        editor.at("rename", demo, "c|ode", newName="zz")


def test_names_whose_declarations_have_mistakes(editor, tmp_path):
    text = (
        "VAR k : INTEGER\n  lame :\nROUTINE r(a, b : REAL\nVAR k : REAL\nBEGIN\nk := b\nEND r\nBEGIN\nk := lame; r(1)\n"
    )
    (demo := tmp_path / "demo.pdl").write_text(text)
    editor.open(demo)
    assert shown(editor.at("definition", demo, "|k := b")) == "demo: VAR <k> : REAL"
    assert shown(editor.at("definition", demo, ":= |b")) == "demo: ROUTINE r(a, <b> : REAL"
    assert shown(editor.at("definition", demo, ":= |lame")) == "demo: <lame> :"
    assert shown(editor.at("definition", demo, "|r(1)")) == "demo: ROUTINE <r>(a, b : REAL"
    assert renamed(editor, demo, "|k := lame", "zz")[demo].count("zz") == 2


@pytest.mark.parametrize("declaration", ["IMPORT 'demo", "VAR pick : POSITION EXPORTED FROM demo,"])
def test_a_rename_that_a_mistake_in_another_program_would_leave_half_done(editor, opened, write, declaration):
    write("user", "MOVE TO pick", declaration)
    demo = opened("", "VAR pick : POSITION EXPORTED FROM demo GLOBAL")
    with pytest.raises(RefusedError, match=r"user\.pdl may use pick too.*line 2"):
        editor.at("rename", demo, "p|ick", newName="zz")


def test_a_mistake_elsewhere_does_not_stop_a_rename(editor, opened, write):
    write("user", "MOVE TO pick ((", "IMPORT 'demo'")
    write("namesake", "CALL demo\nMOVE TO pick ((", "VAR pick : POSITION")
    write("stranger", "MOVE TO pick")
    demo = opened("", "VAR pick : POSITION EXPORTED FROM demo GLOBAL")
    assert {path.name for path in renamed(editor, demo, "p|ick", "zz")} == {"demo.pdl", "user.pdl"}


def test_a_rename_spares_a_string_that_is_not_closed_yet(editor, opened):
    demo = opened("WRITE (pick, 'now pick the part)", "VAR pick : POSITION")
    assert "(zz, 'now pick the part)" in renamed(editor, demo, "p|ick", "zz")[demo]
