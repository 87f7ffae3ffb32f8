import pytest
from support.running import Recording, load, program, run

import pdlang
from pdlang.language.limits import MAX_ERRORS, MAX_LINES, MAX_NESTING
from pdlang.text import MAX_FILE_BYTES, read_source

TEXT = "-- velocità\n\nprogram Demo &PA\nbegin\n\twrite lun_crt ('più', nl);\nend DEMO"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_as_people_save_it(tmp_path, encoding, newline):
    mark = "\ufeff" * (encoding == "utf-16-be")
    (tmp_path / "DEMO.PDL").write_bytes((mark + TEXT).replace("\n", newline).encode(encoding))
    controller = pdlang.Controller()
    controller.load(tmp_path / "DEMO.PDL")
    assert Recording(controller).run().out == "più\n"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "starts with PROGRAM"),
        (b"MOVE TO $HOME", "starts with PROGRAM"),
        (b"PROGRAM a\0\1\2", "binary file"),
        (b"\n" * (MAX_LINES + 1), "limit of 1,000,000 lines"),
    ],
    ids=["empty", "no-header", "binary", "long"],
)
def test_what_is_no_program(tmp_path, content, words):
    (tmp_path / "a.pdl").write_bytes(content)
    assert words in pdlang.check(tmp_path / "a.pdl")[-1].message


def test_a_file_over_the_limit_is_refused(tmp_path):
    with (tmp_path / "a.pdl").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    assert "over the limit" in pdlang.check(tmp_path / "a.pdl")[0].message


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    (tmp_path / "pack.pdl").touch()
    assert pdlang.check(tmp_path / "pakc.pdl")[0].hint == "did you mean pack.pdl?"


def nested_loops(depth):
    return "REPEAT\n" * depth + "n := 1\nGOTO out\n" + "UNTIL FALSE\n" * depth + "out::\nWRITE (n)"


@pytest.mark.parametrize(
    "body_of",
    [
        nested_loops,
        lambda depth: "FOR n := 1 TO 1 DO\n" * depth + "WRITE (n)\nBREAK\n" + "ENDFOR\n" * depth,
        lambda depth: "IF FALSE THEN\nELSE\n" * depth + "WRITE (1)\nRETURN\n" + "ENDIF\n" * depth,
        lambda depth: "n := 0\nWRITE (1" + " + n" * (depth - 1) + ")",
        lambda depth: "n := 1\nWRITE (" + "ABS(" * (depth - 1) + "n" + ")" * depth,
    ],
    ids=["repeat", "for", "else", "sum", "calls"],
)
def test_nesting_works_up_to_its_limit_and_is_refused_beyond(body_of):
    assert run(body_of(MAX_NESTING), "VAR n : INTEGER").out == " 1"
    with pytest.raises(pdlang.CheckError, match=f"limit of {MAX_NESTING}"):
        load(body_of(20 * MAX_NESTING), "VAR n : INTEGER")


def test_a_long_body_keeps_its_jumps_and_its_line_numbers():
    body = "n := 0\nWHILE TRUE DO\n" + "n += 1\n" * 1200 + "BREAK\nENDWHILE\nWRITE (n)\nn := n DIV 0"
    done = run(body, "VAR n : INTEGER", fails=True)
    assert (done.out, done.error.line) == (" 1200", done.line_of("DIV"))


def test_the_errors_of_one_file_are_capped():
    with pytest.raises(pdlang.CheckError) as caught:
        pdlang.Controller().load_source(program("?\n" * 5 * MAX_ERRORS))
    assert len(caught.value.diagnostics) == MAX_ERRORS + 1


@pytest.mark.parametrize(
    "text", ["nome;valore\ngià;\u2212120.25\n", "1 \u2212 2 \u00b0 \u00e9\u20ac\u00b1\u00b5", "\u00e0\u2212"]
)
def test_valid_utf_8_is_never_taken_for_another_encoding(tmp_path, text):
    (tmp_path / "data.csv").write_text(text, "utf-8")
    assert read_source(tmp_path / "data.csv").text == text


@pytest.mark.parametrize(
    ("remark", "encoding"), [("für", "cp850"), ("rychlosť", "cp1250"), ("速度、位置", "shift_jis")]
)
def test_a_comment_in_another_code_page_does_no_harm(tmp_path, remark, encoding):
    (tmp_path / "demo.pdl").write_bytes(program(f"-- {remark} \nDELAY 1").encode(encoding))
    assert pdlang.check(tmp_path / "demo.pdl") == []
