"""Files that an editor reads otherwise than pdlang, so that an edit would damage them."""

import pytest
from support.editor import Editor, RefusedError
from support.running import program

POINTS = "-- città\npick POS Priv X: 800 Y: 0 Z: 400 A: 0 E: 180 R: 0 CNFG: ''\n"
PROGRAM = program("move to pick", "VAR pick : POSITION")


def test_no_edit_is_offered_where_editors_count_lines_differently(editor, tmp_path):
    """A transfer by FTP leaves CR CR LF, which is one line end in Neovim and two in the protocol."""
    demo = editor.open(tmp_path / "demo.pdl", program("move to pik", "VAR pick : POSITION").replace("\n", "\r\r\n"))
    editor.replace(demo, "move", "Move")
    assert "carriage return" in editor.diagnostics(demo)[0]["message"]
    with pytest.raises(RefusedError, match="carriage return"):
        editor.about("formatting", demo, options={"tabSize": 2, "insertSpaces": True})
    with pytest.raises(RefusedError, match="carriage return"):
        editor.at("rename", demo, "p|ick", newName="zz")
    whole = {"start": {"line": 0, "character": 0}, "end": {"line": 99, "character": 0}}
    assert editor.about("codeAction", demo, range=whole, context={"diagnostics": []}) == []


def test_such_a_file_is_not_edited_while_closed_either(editor, tmp_path):
    (tmp_path / "demo.lsv").write_bytes(POINTS.replace("\n", "\r\r\n").encode())
    with pytest.raises(RefusedError, match=r"demo\.lsv has a carriage return"):
        editor.at("rename", editor.open(tmp_path / "demo.pdl", PROGRAM), "p|ick", newName="zz")


def test_a_file_in_latin_1_is_not_handed_to_an_editor_that_would_save_it_as_utf_8(tmp_path):
    (points := tmp_path / "demo.lsv").write_bytes(POINTS.encode("latin-1"))
    with Editor(options={"opensAsUtf8": True}) as editor:
        demo = editor.open(tmp_path / "demo.pdl", PROGRAM)
        with pytest.raises(RefusedError, match=r"demo\.lsv is not UTF-8"):
            editor.at("rename", demo, "p|ick", newName="zz")
        editor.open(points, points.read_text("utf-8", "replace"))
        [mark] = editor.diagnostics(points)
        assert "saving would destroy" in mark["message"]
        assert mark["range"]["start"] == {"line": 0, "character": 7}
        with pytest.raises(RefusedError, match="saving would destroy"):
            editor.at("rename", demo, "p|ick", newName="zz")
        editor.replace(points, "\ufffd", "à")
        assert editor.diagnostics(points) == []
        assert len(editor.at("rename", demo, "p|ick", newName="zz")["changes"]) == 2


def test_a_replacement_character_that_is_in_the_file_is_no_misreading(editor, tmp_path):
    (demo := tmp_path / "demo.pdl").write_text(program("-- citt\ufffd"), "utf-8")
    assert editor.diagnostics(editor.open(demo)) == []
