"""Things and collisions, in the report and the live view."""

import numpy as np
import pytest
from support.pictures import colours_at, drawn, read
from support.running import down, program

import pdlang
from pdlang.report import LiveView, ReportFile, things
from pdlang.shapes.solids import Box

MARKUP = "<img src=x onerror=alert(1)>"
NEEDLE = {"name": "needle", "on": "flange", "cylinder": [5, 300], "at": [0, 0, 150]}
CELL = {
    "tool": [0, 0, 300, 0, 0, 0],
    "auxiliary": [{"kind": "rotary", "at": [0, 900, 300], "range": [-720, 720], "speed": 360}],
    "body": [
        NEEDLE,
        {"name": "table", "mesh": "table.obj", "at": [800, 0, 390], "colour": "#00c000"},
        {"name": MARKUP, "box": [200, 40, 100], "at": [800, 320, 450]},
        {"name": "jig", "on": "aux1", "box": [50, 50, 50], "at": [200, 0, 0]},
    ],
    "part": [{"name": "blank", "box": [40, 40, 40], "at": [800, -200, 420]}],
    "door": [
        {"name": "lid", "box": [400, 10, 100], "at": [200, -900, 100], "swing": 90, "hinge": [0, -900, 0]}
        | {"open_output": "DOUT[1]", "time_s": 0.5}
    ],
    "gripper": [{"hand": 1}],
}
CARRY = f"""$DOUT[1] := ON
MOVE JOINT TO {down(800, -200, 500)}
MOVE LINEAR TO {down(800, -200, 440)}
CLOSE HAND 1
MOVE LINEAR TO {down(800, -200, 470)}
MOVE TO {{, , , , , , 90}}
MOVE LINEAR TO {down(800, 400, 470)}"""


@pytest.fixture
def controller(tmp_path):
    table = Box((400, 800, 20)).to_mesh()
    lines = [f"v {x} {y} {z}" for x, y, z in table.vertices] + [f"f {a} {b} {c}" for a, b, c in table.faces + 1]
    (tmp_path / "table.obj").write_text("\n".join([*lines, ""]))
    controller = pdlang.Controller(cell=pdlang.Cell.from_mapping(CELL, tmp_path))
    controller.load_source(program(CARRY), "demo.pdl")
    return controller


def test_the_report_opens_at_a_collision_and_replays_the_things(controller, tmp_path, show):
    with pytest.raises(pdlang.RunError, match="hits"):
        controller.run(recorders=[ReportFile(tmp_path / "run.html")])
    page = show((tmp_path / "run.html").as_uri())

    assert page.locator("#marked .body").all_inner_texts() == ["blank", MARKUP]
    assert page.locator("img").count() == 0
    assert page.inner_text(".line.current code") == f"MOVE LINEAR TO {down(800, 400, 470)}"
    assert page.locator("#clearance output").inner_text() == "0 mm"
    places = drawn(page)
    assert places["blank"] == pytest.approx([0.8, 0.28, 0.45], abs=2e-4)  # against the wall, between two ticks
    assert places["jig"] == pytest.approx([0, 1.1, 0.3], abs=1e-6)
    assert places["lid"] == pytest.approx([0, -0.7, 0.1], abs=1e-6)
    (red, green, _), wall = colours_at(page, [0.8, 0.27, 0.45], [0.88, 0.32, 0.47])
    assert red > 2 * green
    assert min(wall[:2]) > 2 * wall[2]

    page.locator("#scrub").fill("0.25")
    page.locator("#marked").wait_for(state="hidden")
    places = drawn(page)
    assert places["blank"] == pytest.approx([0.8, -0.2, 0.42])
    assert places["lid"] == pytest.approx([0.2 * 0.5**0.5, -0.9 + 0.2 * 0.5**0.5, 0.1])
    page.get_by_role("button", name="Top").click()
    [(red, green, blue)] = colours_at(page, [0.97, -0.35, 0.4])
    assert green > 1.5 * max(red, blue)


def test_the_live_view_moves_the_things_and_marks_a_collision(controller, show):
    with LiveView() as view:
        view.start(controller)
        page = show(view.url)
        assert drawn(page, "live")["blank"] == pytest.approx([0.8, -0.2, 0.42])
        with pytest.raises(pdlang.RunError, match="hits") as fault:
            controller.step(30)
        view.finish(pdlang.Result("faulted", error=fault.value))
    page.locator("#error", has_text="hits").wait_for()
    assert page.locator("#marked .body").all_inner_texts() == ["blank", MARKUP]
    assert drawn(page, "live")["blank"] == pytest.approx(np.divide(controller.scene.position("blank")[:3], 1000))


def test_the_clearance_is_recorded_over_time(tmp_path):
    bar = {"name": "bar", "box": [200, 2, 2], "at": [800, 0, 474]}
    controller = pdlang.Controller(cell={"tool": CELL["tool"], "body": [NEEDLE, bar]})
    controller.load_source(program(f"MOVE JOINT TO {down(800, -300, 500)}\nMOVE LINEAR TO {down(800, 300, 500)}"))
    result = controller.run(recorders=[ReportFile(tmp_path / "run.html")])
    data = read(tmp_path / "run.html")["collisions"]
    assert (data["count"], data["least"]["mm"]) == (0, result.clearance.mm)
    assert data["clearances"]["mm"].min() == pytest.approx(25, abs=5)
    assert data["clearances"]["mm"][-1] == pytest.approx(np.hypot(294, 25), abs=2)


def test_the_record_of_parts_is_bounded_and_true_at_both_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(things, "PLACEMENTS_IN_DETAIL", 12)
    belt = {"name": "belt", "at": [2000, 0, 400], "size": [1000, 300], "speed": 500}
    source = {"name": "box", "box": [50, 50, 50], "at": [2100, 0, 425], "every_s": 0.7}
    controller = pdlang.Controller(cell={"conveyor": [belt], "source": [source]}, collisions="off")
    controller.load_source(program("DELAY 60000"))
    result = controller.run(recorders=[ReportFile(tmp_path / "run.html")])
    placed = read(tmp_path / "run.html")["placed"]
    assert len(placed["placements"]) < 40
    assert 0 < placed["unknown"][0] < placed["unknown"][1] < 60
    latest = {placed["things"][int(row[1])]["name"]: row for row in placed["placements"]}
    present = {name: row[8] + row[5] * (60 - row[0]) + 2 for name, row in latest.items() if not row[3]}
    del present["belt"], present["box"]
    assert present == pytest.approx({name: at[0] / 1000 for name, at in result.parts.items()})
