"""Routes and placements, which need the compiled kernels. Each route is judged by running the text that it prints."""

import json
import re
import shlex

import pytest
from support.running import ROOT, command
from support.scenes import BLANK, HAND, TABLE, cell_of
from support.studies import BESIDE_THE_WALL, run_in, study_of, walled, write_program

import pdlang

PAGE = (ROOT / "docs/layout.md").read_text("utf-8")
CROSSING = "MOVE TO a\nMOVE TO b"


def with_route(folder, cell, route, before="MOVE TO a", after="", **points):
    path = write_program(folder, f"{before}\n{route}\n{after}", **points)
    assert pdlang.check(path, portable=True) == []
    return run_in(cell, path)


@pytest.mark.parametrize("margin", [5, 30, 120])  # at 30 the first blend that is tried cuts into it
def test_a_route_keeps_its_margin_through_its_blends(tmp_path, margin):
    route = study_of(tmp_path, CROSSING, cell=walled(), **BESIDE_THE_WALL).route("a", "b", margin)
    result = with_route(tmp_path, walled(), route, **BESIDE_THE_WALL)
    assert margin <= result.clearance.mm < 2 * margin + 80
    assert 1 <= len(route.vias) <= 3
    start_s = with_route(tmp_path, walled(), "", **BESIDE_THE_WALL).time_s
    assert result.time_s - start_s == pytest.approx(route.time_s, abs=0.005)


def test_a_route_for_an_arm_on_a_rail_and_for_one_with_seven_axes(tmp_path):
    rail = {"kind": "rail", "direction": [0, 1, 0], "range": [-500, 500], "speed": 1000}
    on_a_rail = walled(auxiliary=rail) | {"start": [25, 0, -90, 0, 90, 0, 0]}
    wall = {"name": "wall", "box": [400, 10, 300], "at": [600, 0, 150]}
    seven = cell_of(wall) | {"robot": "iiwa7", "start": [-30, 20, 0, -70, 0, 90, 0]}
    for cell, points in (on_a_rail, BESIDE_THE_WALL), (seven, {"a": (550, -200, 150, "E"), "b": (550, 200, 150, "E")}):
        route = study_of(tmp_path, CROSSING, cell=cell, **points).route("a", "b")
        assert route.vias
        assert with_route(tmp_path, cell, route, **points).clearance.mm >= 20


def test_a_carried_part_is_lifted_taken_round_and_set_down(tmp_path):
    wall = {"name": "wall", "box": [400, 10, 200], "at": [800, 0, 500]}
    cell, points = cell_of(TABLE, wall, part=BLANK, gripper=HAND), {"a": (800, -200, 440), "b": (800, 200, 440)}
    before = "MOVE NEAR a BY 200\nMOVE LINEAR TO a\nCLOSE HAND 1\nWAIT FOR $DIN[2]"
    route = study_of(tmp_path, f"{before}\nMOVE TO b", cell=cell, **points).route("a", "b")
    assert route.statements[0].startswith("MOVE LINEAR NEAR a BY")
    assert route.statements[-1] == "MOVE LINEAR TO b"
    result = with_route(tmp_path, cell, route, before, "OPEN HAND 1\nDELAY 100", **points)
    assert result.parts["blank"][:3] == pytest.approx([800, 200, 420], abs=0.1)
    with pytest.raises(pdlang.NoRouteError, match="at deep, blank touches table"):
        study_of(tmp_path, f"{before}\nMOVE TO deep", cell=cell, deep=(800, 200, 425), **points).route("a", "deep")


def test_each_end_keeps_its_own_frames(tmp_path):
    points, shift = {"a": (800, -300, 400), "b": (800, 0, 400)}, "$UFRAME := POS(0, 300, 0, 0, 0, 0, '')"
    route = study_of(tmp_path, f"MOVE TO a\n{shift}\nMOVE TO b", cell=walled(), **points).route("a", "b")
    assert route.statements[-1] == "MOVE JOINT TO b WITH $UFRAME = POS(0, 300, 0, 0, 0, 0, '')"
    assert with_route(tmp_path, walled(), route, **points).clearance.mm >= 20


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("$ARM_SPD_OVR := 5\nMOVE TO a\nMOVE LINEAR AWAY 0.01\n$ARM_SPD_OVR := 100", ""),
        ("MOVE TO a ADVANCE", "$ARM_SPD_OVR := 5"),
        ("MOVE TO a", "b.y := -200"),
        ("MOVE TO c\nMOVEFLY TO a ADVANCE", ""),
    ],
    ids=["faster by then", "slower afterwards", "the goal changes afterwards", "the start is flown"],
)
def test_a_route_fits_the_statement_that_it_replaces(tmp_path, before, after):
    points = BESIDE_THE_WALL | {"c": (700, -500, 300)}
    study = study_of(tmp_path, f"{before}\nMOVE TO b ADVANCE\n{after}", cell=walled(), **points)
    route = study.route("a", "b", 30)
    result = with_route(tmp_path, walled(), route, before, after, **points)
    assert result.clearance.mm >= 30
    start_s = with_route(tmp_path, walled(), "", before.replace("MOVEFLY", "MOVE"), **points).time_s
    assert result.time_s - start_s == pytest.approx(route.time_s, abs=0.005)


def test_points_that_no_route_can_join(tmp_path):
    with pytest.raises(pdlang.UsageError, match="source is a point of arm 1, but shelf is one of arm 2"):
        pdlang.LayoutStudy(ROOT / "programs/handover.pdl").route("source", "shelf")
    with pytest.raises(pdlang.NoRouteError, match="box moves with a belt"):
        pdlang.LayoutStudy(ROOT / "programs/belt_picking.pdl", cycles=1).route("box", "chute")
    with pytest.raises(pdlang.NoRouteError, match="changes a before"):
        study_of(tmp_path, "MOVE TO a\na.y := 200\nMOVE TO b", cell=walled(), **BESIDE_THE_WALL).route("a", "b")
    cell = {"auxiliary": [{"kind": "rotary", "at": [0, 0, 0], "range": [-720, 720], "speed": 90}]}
    with pytest.raises(pdlang.NoRouteError, match="cooperative"):
        study_of(tmp_path, "MOVE TO a\nAUX_COOP(ON, 7)\nMOVE TO b", cell=cell, **BESIDE_THE_WALL).route("a", "b")


def test_a_route_between_points_that_the_program_never_goes_to(tmp_path):
    study, notes = study_of(tmp_path, "DELAY 1", cell=walled(), **BESIDE_THE_WALL), []
    study.diagnostics.subscribe(notes.append)
    assert with_route(tmp_path, walled(), study.route("A", "b"), **BESIDE_THE_WALL).clearance.mm >= 20
    assert "does not come to a" in notes[-1].message


def test_a_part_is_drawn_straight_out_of_its_chuck():
    route = pdlang.LayoutStudy(ROOT / "programs/tending.pdl").route("chuck", "tray")
    assert route.statements[0].startswith("MOVE LINEAR NEAR chuck BY")


def test_why_there_is_no_route(tmp_path):
    study = study_of(tmp_path, CROSSING, cell=walled(), far=(5000, 0, 0), inside=(800, 0, 400), **BESIDE_THE_WALL)
    for goal, margin, words in ("far", 20, "far: .*out of reach"), ("inside", 20, "touches wall"), ("b", 900, "margin"):
        with pytest.raises(pdlang.NoRouteError, match=words):
            study.route("a", goal, margin)
    with pytest.raises(pdlang.NoRouteError, match=r"found in 1e-09 s; on the straight way, needle meets wall"):
        study.route("a", "b", time_limit_s=1e-9)
    with pytest.raises(pdlang.UsageError, match="did you mean inside"):
        study.route("a", "insde")


def test_at_the_pendant(tmp_path):
    write_program(tmp_path, CROSSING, **BESIDE_THE_WALL)
    (tmp_path / "demo.toml").write_text(
        '[[body]]\nname = "wall"\nbox = [600, 10, 650]\nat = [900, 0, 325]\n',
    )
    done = command("teach", "demo.pdl", cwd=tmp_path, stdin="ARM_JNTP\n:route a b 30\nARM_JNTP\n")
    first, *route, last = done.stdout.splitlines()
    assert (done.returncode, first) == (0, last)
    assert with_route(tmp_path, tmp_path / "demo.toml", "\n".join(route), **BESIDE_THE_WALL).clearance.mm >= 30


def test_any_number_of_workers_gives_the_same_answer(tmp_path):
    study = study_of(tmp_path, CROSSING, cell=cell_of(TABLE), a=(800, -200, 500), b=(800, 200, 500))
    alone, shared = (
        study.place((-900, 600), (-400, 400), (0, 300), (-30, 30), clearance_mm=60, trials=150, workers=workers)
        for workers in (1, 2)
    )
    assert alone.summary() == shared.summary()
    assert alone.best.clearance_mm >= 60
    assert {"reach", "collision", None} <= {trial.reason for trial in alone.grid}


def test_all_robots(tmp_path):
    write_program(tmp_path, "$TOOL_MASS := 10\nMOVE TO a\nMOVE TO b", a=(1200, -200, 900), b=(1200, 200, 900))
    found = json.loads(command("reach", "demo.pdl", "--robot", "all", "--json", cwd=tmp_path).stdout)["robots"]
    robots = {each["name"]: each for each in found}
    assert "rated payload" in robots["comau-six"]["problem"]
    assert robots["comau-ns16"]["time_s"] == pytest.approx(
        run_in({"robot": "comau-ns16"}, tmp_path / "demo.pdl").time_s
    )


@pytest.mark.parametrize(("line", "shown"), re.findall(r"```sh\n(pdlang .*?)\n```\n\n```\n(.*?)```", PAGE, re.DOTALL))
def test_the_page_shows_what_its_commands_print(tmp_path, line, shown):
    pdlang.copy_examples(tmp_path)
    done = command(*shlex.split(line)[1:], cwd=tmp_path, timeout=600)
    assert done.returncode == 0
    assert [each for each in shown.splitlines() if each not in (*done.stdout.splitlines(), "...")] == []


def test_the_python_of_the_page(tmp_path, monkeypatch, capsys):
    pdlang.copy_examples(tmp_path)
    monkeypatch.chdir(tmp_path)
    exec(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)[0], {})
    assert "MOVEFLY JOINT TO {" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("start", "goal", "replaced"),
    [
        ("belt", "tray", "  MOVEFLY JOINT TO outside ADVANCE  -- the straight way to the tray goes through the door"),
        ("outside", "belt", "  MOVE JOINT NEAR belt BY 150\n  WAIT FOR NOT $DIN[belt_is_taken]"),
    ],
)
def test_a_route_runs_in_the_tending_example(tmp_path, start, goal, replaced):
    pdlang.copy_examples(tmp_path)
    path = tmp_path / "tending.pdl"
    route, text = pdlang.LayoutStudy(path).route(start, goal), path.read_text()
    assert replaced in text
    path.write_text(text.replace(replaced, f"MOVE JOINT TO {start}\n{route}" if start == "belt" else str(route)))
    assert run_in(None, path, 1).collisions == []
