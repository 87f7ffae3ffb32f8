"""Completion, signatures, hover, outline, folding, colours and formatting."""

import pytest
from support.editor import covered, edited
from support.running import program

DECLARATIONS = """
CONST gap = 2 * 25  -- mm, ![see](a.png) <b>
TYPE bin = RECORD
  slot : POSITION
ENDRECORD
VAR step : INTEGER
  bins : ARRAY[2] OF bin
  goal : POSITION
-- Lifts the part.
-- Slowly.
ROUTINE lift(mm, speed : REAL; gently : BOOLEAN())
VAR grams : REAL
BEGIN
  WRITE (mm)
END lift
"""


def offered(editor, path, marked):
    """What the line would be after each choice, the likeliest first."""
    items = sorted(editor.at("completion", path, marked)["items"], key=lambda item: item["sortText"])
    line = items[0]["textEdit"]["range"]["start"]["line"] if items else 0
    return [edited(editor.texts[path], [item["textEdit"]]).splitlines()[line].strip() for item in items]


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("IF $lin_s", "IF $LIN_SPD"),
        ("WRITE ('🙂', ga", "WRITE ('🙂', gap"),
        ("step := rou", "step := ROUND"),
        ("MOVE TO g", "MOVE TO goal"),
        ("MOVE LIN", "MOVE LINEAR"),
        ("bins[step + 1].", "bins[step + 1].slot"),
        ("WRITE (bins[1].slot.", "WRITE (bins[1].slot.X"),
        ("$ARM_DATA[1].UF", "$ARM_DATA[1].UFRAME"),
        ("$FLY_TYPE := ", "$FLY_TYPE := FLY_NORM"),
        ("there:: GOTO there; GOTO ", "there:: GOTO there; GOTO there"),
        ("ACTIVATE std_g", "ACTIVATE std_grip"),
        ("gram", None),
        ("WRITE ('ga", None),
        ("DELAY 1 -- ga", None),
        ("step := 1.", None),
    ],
)
def test_completion(editor, opened, typed, first):
    demo = opened("here", DECLARATIONS)
    editor.diagnostics(demo)
    editor.replace(demo, "\nhere\n", f"\n{typed}\n" if "GOTO" not in typed else f"\n{typed}\n\n")
    assert next(iter(offered(editor, demo, f"\n{typed}|\n")), None) == first


def test_completion_knows_locals_types_and_what_was_just_pasted(editor, opened):
    demo = opened("", DECLARATIONS)
    assert offered(editor, demo, "WRITE (|mm")[0] == "WRITE (mmmm)"
    assert offered(editor, demo, "goal : |POSITION")[:2] == ["goal : binPOSITION", "goal : INTEGERPOSITION"]
    editor.replace(demo, "BEGIN\nEND demo", "VAR fresh : REAL\nBEGIN\nfre\nEND demo")
    assert offered(editor, demo, "fre|\n")[0] == "fresh"


@pytest.mark.parametrize(
    ("typed", "parameter"),
    [
        ("lift(", "mm : REAL"),
        ("lift(ATAN2(1, 2), bins[1, ", "speed : REAL"),
        ("lift(1, 2, ", "gently : BOOLEAN()"),
        ("lift(1, ATAN2(1, ", "x : REAL"),
        ("goal := POS(1, 2, ", "z : REAL"),
        ("ENCODE(a, b, 'c, ', d, ", "items... : ANY"),
    ],
)
def test_signatures(editor, opened, typed, parameter):
    found = editor.at("signatureHelp", opened(f"{typed} ", DECLARATIONS), f"\n{typed.strip()}|")
    signature = found["signatures"][found["activeSignature"]]
    assert signature["label"][slice(*signature["parameters"][found["activeParameter"]]["label"])] == parameter


@pytest.mark.parametrize(
    ("marked", "words"),
    [
        ("(g|ap)", "gap = 50\n```\n\nmm, !\\[see\\](a.png) \\<b\\>"),
        ("\nl|ift(g", "gently : BOOLEAN())\n```\n\nLifts the part.  \nSlowly."),
        ("$LIN|_SPD", "$LIN_SPD : REAL"),
        ("SPD_|ROT", "A value of $SPD_OPT."),
        ("SQ|RT", "The square root."),
        ("$WEAVE|_TYPE", "does not simulate"),
        ("].s|lot", "slot : POSITION"),
        ("DEL|AY", "Waits."),
    ],
)
def test_hover(editor, opened, marked, words):
    demo = opened("lift(gap)\n$SPD_OPT := SPD_ROT\n$LIN_SPD := SQRT($WEAVE_TYPE +\nDELAY bins[1].slot", DECLARATIONS)
    assert words in editor.at("hover", demo, marked)["contents"]["value"]


BODY = """
CONDITION[1]:
  WHEN START DO
    step := 1
ENDCONDITION
IF ( THEN
  top::
ELSE
  lift(1)
ENDIF
"""


def test_outline(editor, opened):
    def tree(entries):
        return [(each["name"], *tree(each["children"])) if each.get("children") else each["name"] for each in entries]

    assert tree(editor.about("documentSymbol", opened(BODY, DECLARATIONS))) == [
        *("gap", ("bin", "slot"), "step", "bins", "goal"),
        ("lift", "mm", "speed", "gently", "grams"),
        ("demo", "CONDITION[1]", "top"),
    ]


def test_folding(editor, opened):
    demo = opened(BODY, DECLARATIONS)
    lines = [line.split()[0] for line in editor.texts[demo].splitlines()]
    assert [(lines[fold["startLine"]], lines[fold["endLine"]]) for fold in editor.about("foldingRange", demo)] == [
        *(("TYPE", "slot"), ("VAR", "goal"), ("--", "--"), ("ROUTINE", "WRITE"), ("BEGIN", "WRITE")),
        *(("BEGIN", "ENDIF"), ("CONDITION[1]:", "step"), ("WHEN", "step"), ("IF", "top::"), ("ELSE", "lift(1)")),
    ]


def test_colours(editor, opened):
    demo = opened("FOR step := 1 TO gap STEP 2 DO lift('--🙂', $DIN, bins[1].slot, ABS( -- è🙂", DECLARATIONS)
    legend = editor.capabilities["semanticTokensProvider"]["legend"]
    data, found, line, column = editor.about("semanticTokens/full", demo)["data"], {}, 0, 0
    for down, right, length, kind, modifiers in zip(*[iter(data)] * 5, strict=True):
        line, column = line + down, right + (0 if down else column)
        ends = {"start": {"line": line, "character": column}, "end": {"line": line, "character": column + length}}
        marks = [name for bit, name in enumerate(legend["tokenModifiers"]) if modifiers >> bit & 1]
        found[covered(editor.texts[demo], ends)] = " ".join([legend["tokenTypes"][kind], *marks])
    expected = {"step": "variable", "STEP": "keyword", "gap": "variable readonly", "lift": "function", "2": "number"}
    expected |= {"'--🙂'": "string", "$DIN": "variable defaultLibrary", "slot": "property", "-- è🙂": "comment"}
    expected |= {"ABS": "function defaultLibrary", "mm": "parameter", "grams": "variable declaration", "bin": "type"}
    assert {text: found.get(text) for text in expected} == expected


def test_formatting(editor, tmp_path):
    demo = editor.open(tmp_path / "demo.pdl", "program demo\r\nbegin\r\nwrite('🙂',1)\r\nend demo")
    edits = editor.about("formatting", demo, options={"tabSize": 8, "insertSpaces": False})
    assert edited(editor.texts[demo], edits) == "PROGRAM demo\r\nBEGIN\r\n  WRITE ('🙂', 1)\r\nEND demo"
    editor.replace(demo, editor.texts[demo], program("if"))
    assert editor.about("formatting", demo, options={"tabSize": 8, "insertSpaces": False}) is None


def test_a_document_that_is_no_file(editor):
    document = {"uri": "untitled:Untitled-1"}
    item = {"languageId": "pdl2", "version": 1, "text": program("plc_w", "IMPORT 'std_plc'")}
    editor.tell("textDocument/didOpen", textDocument=document | item)
    found = editor.ask("textDocument/completion", textDocument=document, position={"line": 3, "character": 5})
    editor.tell("textDocument/didClose", textDocument=document)
    assert "plc_wait" in [each["label"] for each in found["items"]]
