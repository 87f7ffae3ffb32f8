import io
import json
import sys

import pytest
from support.running import ROOT

from pdlang import PdlError
from pdlang.cli.main import parse
from pdlang.cli.terminal import fail

UNTIDY = "program a\r\nbegin\r\nwrite('è')--à\r\nend a\r\n"
TIDY = "PROGRAM a\r\nBEGIN\r\n  WRITE ('è')  --à\r\nEND a\r\n"


@pytest.fixture
def run(tmp_path, monkeypatch, capsysbinary):
    """Returns the status, the output and the remarks."""
    monkeypatch.chdir(tmp_path)

    def run_command(*words, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        arguments = parse([*map(str, words)])
        try:
            status = arguments.main(arguments)
        except PdlError as error:
            status = fail(error)
        out, remarks = capsysbinary.readouterr()
        return status, out, remarks.decode()

    return run_command


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_format_keeps_the_encoding_and_the_mode(run, tmp_path, encoding):
    (path := tmp_path / "A.PDL").write_bytes(UNTIDY.encode(encoding))
    path.chmod(0o640)
    assert run("format", "--check", ".")[:2] == (1, b"A.PDL\n")
    assert path.read_bytes() == UNTIDY.encode(encoding)
    assert run("format", ".")[0] == 0
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (TIDY.encode(encoding), 0o640)
    assert run("format", "--check", ".")[:2] == (0, b"")
    assert run("format", "-", stdin=UNTIDY.encode(encoding))[:2] == (0, TIDY.encode(encoding))


def test_a_file_that_does_not_parse_is_left_and_the_others_are_formatted(run, tmp_path):
    broken = UNTIDY.replace("write", "if").encode()
    (tmp_path / "a.pdl").write_bytes(broken)
    (tmp_path / "b.pdl").write_bytes(UNTIDY.encode())
    status, _, remarks = run("format", ".")
    assert (status, "a.pdl:3:" in remarks) == (1, True)
    assert [(tmp_path / name).read_bytes() for name in ("a.pdl", "b.pdl")] == [broken, TIDY.encode()]
    assert run("format", "-", stdin=broken)[:2] == (1, broken)


def test_a_file_with_broken_characters_a_link_out_of_the_folder_and_a_hidden_file_are_left(run, tmp_path):
    (tmp_path / "cell").mkdir()
    data = UNTIDY.encode("utf-8-sig").replace("à".encode(), b"\xe0")
    (tmp_path / "cell/a.pdl").write_bytes(data)
    (tmp_path / "b.pdl").write_bytes(UNTIDY.encode())
    (tmp_path / "cell/b.pdl").symlink_to(tmp_path / "b.pdl")
    (tmp_path / "cell/.history").mkdir()
    (tmp_path / "cell/.history/c.pdl").write_bytes(UNTIDY.encode())
    assert run("format", "cell")[:2] == (1, b"")
    assert [(tmp_path / name).read_bytes() for name in ("cell/a.pdl", "b.pdl")] == [data, UNTIDY.encode()]


def test_check_as_json(run, write):
    write("demo", "WRITE ('🙂', gpa)", "CONST gap = 1")
    status, out, _ = run("check", "--json", "demo.pdl", "absent.pdl")
    mistake, absent = json.loads(out)["diagnostics"]
    assert mistake == {"file": "demo.pdl", "line": 4, "column": 13, "severity": "error"} | {
        "message": "gpa is not declared",
        "hint": "did you mean gap?",
    }
    assert (status, absent["file"], absent["line"], absent["column"]) == (1, "absent.pdl", None, None)


def test_annotations_count_from_the_checkout_and_users_text_stays_text(run, write, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path.parent))
    write("a,b:c/demo", "", r"IMPORT '100%\010::error::x'")
    [line] = run("check", "--github", ".")[1].decode().splitlines()
    where = f"file={tmp_path.name}/a%2Cb%3Ac/demo.pdl,line=2,col=8"
    assert line.startswith(f"::error {where}::cannot find the program 100%25%0A::error::x%0Ahint: ")


def test_only_the_plant_programs_of_a_cell_are_excused_from_portable(run, write, tmp_path):
    write("feeder", "$DIN[1] := ON", attributes="NOHOLD")
    assert run("check", "--portable", "feeder.pdl")[0] == 1
    (tmp_path / "notes.toml").write_text("not toml")
    (tmp_path / "line.toml").write_text('plants = ["Feeder"]')
    assert run("check", "--portable", "feeder.pdl")[0] == 0
    assert run("check", "--portable", *(ROOT / "programs").glob("pack*.pdl"))[0] == 0
