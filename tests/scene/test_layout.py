"""Mistakes in the things of a cell file."""

import re
import subprocess
import sys

import pytest
from support.running import ROOT
from support.scenes import boxes_as_stl

import pdlang

BODY = '[[body]]\nname = "table"\nbox = [1, 1, 1]\n'
ROTARY = '[[auxiliary]]\nkind = "rotary"\nrange = [0, 9]\nspeed = 9\n'
DOOR = "[[door]]\nsphere = 1\n"


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ('[[body]]\nname = "a"', 1, "it has no shape: give one of box, cylinder, sphere, mesh"),
        (BODY + "sphere = 3", 1, "both box and sphere"),
        (BODY + "at = [1, 2]", 1, "`at` has 2 numbers"),
        (BODY + "at = [1, 2, nan]", 4, "body[0].at[2]"),
        (BODY + 'unit = "m"', 1, "only a mesh has a unit"),
        (BODY + 'colour = "red"', 4, "colour"),
        (BODY + "tool = [0, 0, 0, 0, 0, 0]", 4, "unknown key `tool`"),
        ("[[body]]\nbox = [1, 0, 1]", 2, ">= 0.01"),
        (BODY + BODY, 5, "table is already the name of a body"),
        (BODY.replace("table", "link3"), 2, "already the name of a part of the arm"),
        (BODY + 'on = "flang"', 4, "did you mean flange?"),
        (BODY + 'on = "table"', 4, "table cannot ride on itself"),
        (BODY + 'on = "arm2.flange"', 4, "no second arm"),
        (BODY + 'on = "part1"\n[[part]]\nsphere = 1', 4, "a body cannot ride on the part"),
        (BODY + 'on = "aux1"\n' + ROTARY, 4, "does not say where aux1 is"),
        (ROTARY + 'at = [0, 0, 0]\non = "aux1"', 1, "aux1 cannot be on aux1"),
        ('[[body]]\nmesh = "absent.stl"', 2, "absent.stl: cannot read"),
        ("[[gripper]]", 1, "give either a hand"),
        ("[[gripper]]\nhand = 1\narm = 2", 3, "no second arm"),
        ('[[gripper]]\noutput = "DIN[1]"', 2, "$DIN[1] is an input, and this must be an output"),
        ('[[gripper]]\nhand = 1\nholding = "DOUT[1]"', 3, "must be an input"),
        ('[[gripper]]\nhand = 1\nholding = "AIN[1]"', 3, "must be a digital port"),
        ('[[gripper]]\nhand = 1\nholding = "DIN[0]"', 3, "there is no $DIN[0]"),
        ('[[gripper]]\nhand = 1\nholding = "DIN1"', 3, "`DIN1` is not a port"),
        (
            '[[zone]]\nsphere = 1\ninput = "DIN[1]"\n' + '[[sensor]]\nsphere = 1\ninput = "$din[1]"',
            6,
            "drives $DIN[1] already",
        ),
        ('[[sensor]]\nbeam = [[0, 0, 0], [0, 0, 0]]\ninput = "DIN[1]"', 1, "the same point"),
        (DOOR, 1, "nothing moves it"),
        (DOOR + 'open_output = "DOUT[1]"', 1, "give slide or swing"),
        (DOOR + 'open_output = "DOUT[1]"\nswing = 90', 1, "swing and hinge go together"),
        ("[[tray]]\nsphere = 1\ncount = [2, 2]\npitch = [5]", 1, "`pitch` needs a distance"),
        ("[[tray]]\nsphere = 1\ncount = [1000, 1000]\npitch = [5, 5]", 1, "the limit of a cell is 2,000"),
        ("[[tray]]\nsphere = 1\ncount = [1500]\npitch = [5]\n" * 2, None, "the cell has 3,000 things"),
        (BODY + '[[contact]]\nmay_touch = ["link1", "tabel"]', 5, "did you mean table?"),
    ],
)
def test_a_mistake_is_named_at_its_line(cell, text, line, words):
    with pytest.raises(pdlang.PdlError) as caught:
        pdlang.Controller(cell=cell(text))
    assert (caught.value.line, words in str(caught.value)) == (line, True), str(caught.value)


def test_check_finds_it_too(write, tmp_path):
    (tmp_path / "demo.toml").write_text(BODY + 'on = "nothing"')
    assert [each.message for each in pdlang.check(write("demo"))] == ["there is no nothing to ride on"]


def test_a_thing_may_come_before_its_carrier(cell):
    text = '[[body]]\nname = "vase"\non = "table"\nsphere = 1\nat = [10, 0, 0]\n' + BODY + "at = [0, 2000, 0, 0, 0, 90]"
    assert pdlang.Controller(cell=cell(text)).scene.position("vase")[:3] == pytest.approx([0, 2010, 0])


def test_the_limit_on_triangles_counts_each_file_once(cell, tmp_path, monkeypatch):
    monkeypatch.setattr("pdlang.scene.layout.MOST_TRIANGLES", 23)
    for name in "ab":
        boxes_as_stl(tmp_path / f"{name}.stl", [(2000, 0, 0), (2100, 100, 100)])
    with pytest.raises(pdlang.PdlError, match=r"b\.stl: with it the cell has 24 triangles"):
        pdlang.Controller(cell=cell("".join(f'[[body]]\nmesh = "{name}.stl"\n' for name in "aab")))


def test_no_output_replaces_a_mesh(cell, tmp_path):
    mesh = boxes_as_stl(tmp_path / "bin.stl", [(2000, 0, 0), (2100, 100, 100)])
    with pytest.raises(pdlang.PdlError, match=r"bin\.stl"):
        pdlang.Controller(cell=cell('[[body]]\nmesh = "bin.stl"')).run(recorders=[pdlang.SummaryFile(mesh)])


def test_the_examples_in_the_docs_load(cell):
    for text in re.findall(r"```toml\n(.*?)```", (ROOT / "docs/things.md").read_text("utf-8"), re.DOTALL):
        pdlang.Controller(cell=cell(text)).step(0.01)
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/collisions.md").read_text("utf-8"), re.DOTALL)
    exec(example, {})


def test_a_cell_without_things_imports_no_geometry():
    code = "import pdlang, sys; pdlang.Controller(cell={}).run(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not [name for name in modules if name.startswith(("pdlang.shapes", "pdlang.scene.things", "trimesh"))]


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("[gripper]\nhand = 1", "write [[gripper]]"),
        (BODY + "base = [0, 0, 0, 0, 0, 0]", "move `base` above the first table"),
        ('[[body]]\nmesh = "cad\\mill.stl"', "write a path with /"),
    ],
)
def test_the_mistakes_that_toml_invites_get_a_hint(tmp_path, text, hint):
    (path := tmp_path / "cell.toml").write_text(text)
    with pytest.raises(pdlang.PdlError) as caught:
        pdlang.Controller(cell=path)
    assert hint in caught.value.hint
