import tomllib

import pytest
from support.running import ROOT, command

import pdlang
from pdlang.language.checker.unconfirmed import ADVICE
from pdlang.language.workspace import program_files

VARIABLES = "VAR n : INTEGER; r : REAL; a, b, c : BOOLEAN"
FUNCTION = "ROUTINE f : BOOLEAN; BEGIN; RETURN (TRUE); END f"

UNPORTABLE = [
    ("r += 1", "", "for INTEGERs"),
    ("r := $WRIST_FORCE[1]", "", "only pdlang has"),
    ("r := $CRNT_DATA[1].WRIST_FORCE[1]", "", "only pdlang has"),
    ("WAIT FOR n > 1 AND r < 2", "", "need brackets"),
    ("WAIT FOR a AND b OR c", "", "mix AND and OR"),
    ("WAIT FOR a AND (b OR c)", "", "mix AND and OR"),
    ("WAIT FOR n + 1 > 2", "", "only variables, ports and constants"),
    ("WAIT FOR (n AND 4) = 4", "", "only variables, ports and constants"),
    ("WAIT FOR NOT f", FUNCTION, "only variables, ports and constants"),
    ("MOVE TO $HOME TIL ABS(r) > 2", "", "only variables, ports and constants"),
    ("CONDITION[1]: WHEN a DO n := n * 2; ENDCONDITION", "", "a handler can assign only"),
    ("", f"VAR {'x' * 33} : REAL", "33 characters"),
    (f"{'x' * 33}::", "", "33 characters"),
    ("", f"ROUTINE g({'x' * 33} : REAL) EXPORTED FROM other", "33 characters"),
    ("", "ROUTINE f : INTEGER; BEGIN; RETURN 1; END f", "RETURN needs brackets"),
    ("", f"ROUTINE g; BEGIN; a := f; END g; {FUNCTION}", "above its declaration"),
    ("", "ROUTINE g; BEGIN; late := 1; END g; VAR late : INTEGER", "above its declaration"),
    ("", "CONST origin = POS(0, 0, 0, 0, 0, 0)", "cannot be a POSITION"),
    ("", "limit = 3", "CONST section"),
    ("", "ROUTINE g; k : INTEGER; BEGIN; END g", "VAR section"),
    ("IF a THEN; ELSE:; ENDIF", "", "takes no colon"),
    ("SELECT n OF; CASE (1):; ELSE; ENDSELECT", "", "needs a colon"),
    ("MOVE TO $HOME\nWITH $ARM_SPD_OVR = 5", "", "after a comma"),
]
PORTABLE = [
    "n += 1",
    "WAIT FOR (n > 1) AND (r < 2 * 3) AND NOT a",
    "WAIT FOR $DIN[n + 1]+ OR $DIN[2]- OR (r >= n)",
    "WAIT FOR BIT_TEST(n, 3)",
    "MOVE TO $HOME,\nTIL n > 1,\nTIL a,\nENDMOVE",
    "CONDITION[1]: WHEN AT END DO n += 1; r := n; ENDCONDITION",
    "SELECT n OF; CASE (1):; IF a THEN; ELSE; ENDIF; ELSE:; ENDSELECT",
    f"{'x' * 32}::",
]


def plant_programs():
    cells = (tomllib.loads(path.read_text("utf-8")) for path in (ROOT / "programs").rglob("*.toml"))
    return {name.lower() for cell in cells for name in cell.get("plants", ())}


@pytest.mark.parametrize(("body", "declarations", "words"), UNPORTABLE)
def test_what_only_pdlang_accepts_is_flagged(write, body, declarations, words):
    path = write("demo", body, f"{VARIABLES}\n{declarations}")
    assert pdlang.check(path) == []
    [found] = pdlang.check(path, portable=True)
    assert found.severity == "error"
    assert words in found.message


@pytest.mark.parametrize("body", PORTABLE)
def test_ordinary_pdl2_is_not(write, body):
    assert pdlang.check(write("demo", body, VARIABLES), portable=True) == []


def test_a_name_that_its_owner_does_not_export(write):
    write("owner", "", "VAR n : INTEGER")
    path = write("demo", "", "VAR n : INTEGER EXPORTED FROM owner")
    assert pdlang.check(path) == []
    assert "does not export n" in pdlang.check(path, portable=True)[0].message


def test_the_command_refuses_a_program_that_assigns_an_input(write, tmp_path):
    write("feeder", "$DIN[1] := ON", attributes="NOHOLD")
    assert command("check", "feeder.pdl", cwd=tmp_path).returncode == 0
    done = command("check", "--portable", "feeder.pdl", cwd=tmp_path)
    assert done.returncode == 1
    assert done.stderr.startswith("feeder.pdl:3:1: error: not portable: $DIN is an input")


@pytest.mark.parametrize("folder", ["stdlib", "programs"])
def test_the_library_and_the_examples_are_portable(folder):
    paths = [path for path in program_files([ROOT / folder]) if path.stem.lower() not in plant_programs()]
    assert paths
    assert [str(found) for found in pdlang.check(*paths, portable=True) if ADVICE not in found.message] == []
