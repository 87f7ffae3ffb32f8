import pytest
from support.running import command, run

VARIABLES = "VAR f, n, mark : INTEGER"


def test_reading_goes_on_from_a_position(tmp_path):
    (tmp_path / "data.txt").write_bytes(b"1\r\n22\r\n333\r\n")
    body = """OPEN FILE f ('data.txt', 'r')
        READ f (n); mark := FL_GET_POS(f); READ f (n, n); WRITE (n)
        FL_SET_POS(f, mark); READ f (n); WRITE (n)
        FL_SET_POS(f, -1); WRITE (' ', EOF(f))
        FL_SET_POS(f, 0); READ f (n); WRITE (n)"""
    assert run(body, VARIABLES, files=tmp_path).out.split() == ["333", "22", "TRUE", "1"]


def test_the_working_folder_completes_names_without_a_device(tmp_path):
    body = r"""DIR_SET('UD:\\logs\\old'); DIR_SET('../new'); WRITE (DIR_GET)
        OPEN FILE f ('a.txt', 'w'); OPEN FILE f ('UD:b.txt', 'w')"""
    assert run(body, VARIABLES, files=tmp_path).out == r"UD:\logs\new"
    assert sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.txt")) == [
        "b.txt",
        "logs/new/a.txt",
    ]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("DIR_SET('..')", "outside"),
        ("DIR_SET('/data')", "not a folder of UD:"),
        ("DIR_SET('a'); OPEN FILE f ('../../x.txt', 'w')", "outside"),
        ("DIR_SET('link'); OPEN FILE f ('x.txt', 'w')", "outside"),
        ("DIR_SET('.git'); OPEN FILE f ('x.txt', 'w')", "hidden"),
        ("OPEN FILE f ('x.txt', 'rw'); FL_SET_POS(f, 0)", "not supported"),
        ("OPEN FILE f ('x.txt', 'w'); OPEN FILE f ('x.txt', 'r'); FL_SET_POS(f, 1)", "outside the file"),
        ("n := FL_GET_POS(LUN_CRT)", "not a file"),
    ],
)
def test_what_is_refused(tmp_path, body, words):
    (folder := tmp_path / "files").mkdir()
    (folder / "link").symlink_to(tmp_path)
    assert words in run(body, VARIABLES, fails=True, files=folder).error.message
    assert list(tmp_path.iterdir()) == [folder]


def test_an_output_spares_data_that_a_working_folder_may_lead_to(write, tmp_path):
    write("demo", "IF $DIN[1] THEN\nDIR_SET('in'); OPEN FILE f ('data.csv', 'r')\nENDIF", VARIABLES)
    (tmp_path / "in").mkdir()
    (data := tmp_path / "in" / "data.csv").write_text("1,2\n")
    assert command("run", "demo.pdl", "--trace", data, cwd=tmp_path).returncode == 2
    assert data.read_text() == "1,2\n"
