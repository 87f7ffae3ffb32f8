import pytest
from support.layouts import assert_one_layout, assert_only_the_layout_changes
from support.running import ROOT

from pdlang.errors import CheckError
from pdlang.language.syntax.formatter import formatted

LAID_OUT = """-- Above all.
PROGRAM demo NOHOLD, &PA, STACK = 9
IMPORT 'tools'
CONST
  a = -1        -- aligned
  longer = 2.5  -- with this
TYPE knot = NODEDEF
  $MAIN_POS
ENDNODEDEF
  pair = RECORD
    step, b : ARRAY[2, 3] OF STRING[8]
  ENDRECORD
VAR n : INTEGER (0)

-- About f.
ROUTINE f(a, b : REAL; c : BOOLEAN()) : REAL
BEGIN
  RETURN (a - -b * f(1, 2))
  -- Last in its block.
END f

BEGIN
  CONDITION[1] SCAN(2):
    WHEN $DIN[1]+ OR AT END DO
      step := 1; n += step
  ENDCONDITION
  -- Stays with what is above it.

CYCLE
  SELECT n OF
    CASE (1, 2): WRITE out (n::8::2, 'a  b', nl)
    -- About 3.
    CASE (3):
      top::
      MOVE LINEAR TO p : POS(0, 0, -5, 0, 0, 0, ''),
        WITH $Lin_Spd = 0.5,
      ENDMOVE
    ELSE:
      MOVE ALONG seam[1..n]
      j := {1, , -3} + \\
        seam.NODE[1].x
  ENDSELECT
END demo
"""


def test_the_layout():
    cramped = "\n".join(line.strip() for line in LAID_OUT.split("\n"))
    for wide, narrow in ((", ", ","), (" := ", ":="), (" : ", ":"), (" (", "("), ("MOVE", "move"), ("REAL", "Real")):
        cramped = cramped.replace(wide, narrow)
    assert formatted(cramped) == LAID_OUT


def test_each_line_end_and_the_marks_of_a_file_stay():
    text = "\ufeffprogram a\r\nbegin\rhold -- \xa0\x85\t\nend a\r\n\x1a"
    assert formatted(text) == "\ufeffPROGRAM a\r\nBEGIN\r  HOLD  -- \xa0\x85\nEND a\r\n\x1a"


@pytest.mark.parametrize("seed", range(25))
def test_a_generated_program(seed):
    assert_one_layout(seed)


def test_the_standard_library_is_formatted():
    for path in (ROOT / "stdlib").glob("*.pdl"):
        assert assert_only_the_layout_changes(path.read_text("utf-8")) == path.read_text("utf-8")


@pytest.mark.parametrize(
    ("move", "is_whole"),
    [
        ("MOVE TO grid[1, 2]\nWITH $SPD_OVR = 50", True),
        ("MOVE TO POS(1, \\\n2, 3, 4, 5, 6, '')", True),
        ("MOVE TO p WITH $SPD_OVR = 50, \\\n$ARM_OVR = 50", True),
        ("MOVE TO grid[1, 2],\nWITH $SPD_OVR = 50", False),
        ("MOVE TO grid[1, 2],  -- slowly\nWITH $SPD_OVR = 50", False),
    ],
)
def test_only_a_comma_that_ends_a_line_asks_for_endmove(move, is_whole):
    text = f"PROGRAM demo\nBEGIN\n{move}\nEND demo\n"
    if is_whole:
        assert formatted(text).split() == text.split()
    else:
        with pytest.raises(CheckError, match="lacks its ENDMOVE"):
            formatted(text)
