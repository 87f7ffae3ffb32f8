"""A contact that is meant must not hide one that is not."""

import pytest
from support.scenes import BLANK, HAND, OVER_THE_TABLE, PICK, TABLE, boxes_as_stl, cell_of, pairs, place_of, play

import pdlang

CUP = {"output": "DOUT[1]"}
CARTON = {"name": "carton", "box": [200, 200, 100], "at": [800, 0, 450]}
RAIL = {"kind": "rail", "direction": [0, 1, 0], "range": [-2000, 2000], "speed": 1000}
TURNTABLE = {"kind": "rotary", "at": [800, 0, 300], "range": [-720, 720], "speed": 90}
LIFT = (800, -200, 500)


def with_axis(axis, *bodies, **tables):
    return cell_of(*bodies, auxiliary=axis, **tables) | {"start": [*OVER_THE_TABLE, 0]}


@pytest.fixture(params=["box", "mesh"])
def nested(request, tmp_path):
    """The blank in a pocket of its own size."""
    walls = [[(770, y, 400), (830, y + 10, 430)] for y in (-230, -180)]
    walls += [[(x, -230, 400), (x + 10, -170, 430)] for x in (770, 820)]
    nest = {"name": "nest", "mesh": boxes_as_stl(tmp_path / "nest.stl", [(770, -230, 380), (830, -170, 400)], *walls)}
    meshed = {"name": "blank", "mesh": boxes_as_stl(tmp_path / "blank.stl", [[-20] * 3, [20] * 3]), "at": BLANK["at"]}
    return cell_of(nest, part=BLANK if request.param == "box" else meshed, gripper=HAND)


def test_a_wedged_part_comes_out_only_the_way_that_it_went_in(nested):
    assert pairs(play(nested, *PICK, LIFT)) == []
    assert pairs(play(nested, *PICK, (800, 0, 440), fails=True)) == [("blank", "nest")]


def test_a_part_that_starts_sunk_into_its_table_cannot_be_pushed_through_it():
    cell = cell_of(TABLE, part=BLANK | {"at": [800, -200, 415]}, gripper=HAND)
    pick = (800, -200, 470), (800, -200, 435), "CLOSE HAND 1"
    assert pairs(play(cell, *pick, LIFT)) == []
    assert pairs(play(cell, *pick, (800, -200, 405), fails=True)) == [("blank", "table")]


def test_a_cup_may_not_go_through_a_part_on_its_way_to_the_top_of_it():
    done = play(
        cell_of(TABLE, part=CARTON, gripper=CUP), (800, -200, 650), (800, -200, 420), (800, 50, 500), fails=True
    )
    assert pairs(done) == [("needle", "carton")]


def test_a_cup_may_not_leave_through_the_part_that_it_has_let_go():
    carry = (800, 0, 560), (800, 0, 500), "$DOUT[1] := ON", (800, 0, 520), (800, 0, 500), "$DOUT[1] := OFF"
    cell = cell_of(TABLE, part=CARTON, gripper=CUP)
    assert pairs(play(cell, *carry, (800, 200, 500))) == []
    assert pairs(play(cell, *carry, (800, 200, 420), fails=True)) == [("needle", "carton")]


def test_a_tool_may_pause_on_a_part_and_then_reach_around_it():
    assert pairs(play(cell_of(TABLE, part=BLANK, gripper=HAND), *PICK[:2], (800, -200, 420), PICK[2], LIFT)) == []


def test_a_base_that_slides_on_a_floor_hits_a_kerb_of_the_same_mesh(tmp_path):
    hall = boxes_as_stl(tmp_path / "hall.stl", [(-900, -900, -20), (900, 2000, 0)], [(-300, 600, 0), (300, 620, 60)])
    cell = with_axis(RAIL, {"name": "hall", "mesh": hall})
    assert pairs(play(cell, "MOVE JOINT TO {,,,,,,300}")) == []
    assert pairs(play(cell, "MOVE JOINT TO {,,,,,,1000}", fails=True)) == [("link0", "hall")]
    assert pdlang.Controller(cell=cell).scene.contacts(margin_mm=10) == []


def test_a_turntable_on_a_stand_hits_a_post_of_the_same_mesh(tmp_path):
    stand = boxes_as_stl(tmp_path / "stand.stl", [(700, -100, 0), (900, 100, 300)], [(780, 200, 0), (820, 240, 500)])
    plate = {"name": "plate", "on": "aux1", "box": [600, 100, 20], "at": [0, 0, 10]}
    cell = with_axis(TURNTABLE, {"name": "stand", "mesh": stand}, plate)
    assert pairs(play(cell, "MOVE JOINT TO {,,,,,,45}")) == []
    assert pairs(play(cell, "MOVE JOINT TO {,,,,,,170}", fails=True)) == [("plate", "stand")]


def test_parts_are_taken_from_and_put_on_the_carriage_of_a_rail():
    cell = with_axis(RAIL, TABLE | {"on": "aux1"}, part=BLANK, gripper=HAND)
    put = (800, 0, 500), (800, 0, 440), "OPEN HAND 1", (800, 0, 500), "MOVE JOINT TO {,,,,,,300}"
    assert place_of(play(cell, *PICK, LIFT, *put), "blank") == pytest.approx([800, 300, 420], abs=0.1)


def test_a_tray_that_is_refilled_around_the_tool_is_a_collision():
    tray = BLANK | {"count": [1], "pitch": [60], "refill": "DOUT[5]"}
    paddle = {"name": "paddle", "on": "flange", "box": [10, 300, 10], "at": [0, 0, 290]}
    empty_it = *PICK, LIFT, (800, 200, 500), "OPEN HAND 1", (800, -100, 500), (800, -100, 420)
    done = play(cell_of(TABLE, paddle, tray=tray, gripper=HAND), *empty_it, "$DOUT[5] := ON", fails=True)
    assert pairs(done) == [("paddle", "blank[2]")]


@pytest.mark.parametrize(
    "stray", [{"cylinder": [35, 150], "at": [0, 0, 75]}, {"box": [0.9, 0.6, 0.4], "at": [1, 0, 0.2]}]
)
def test_a_tool_that_is_on_nothing_or_a_body_in_metres_gets_a_warning(stray):
    pedestal = {"name": "pedestal", "cylinder": [50, 500], "at": [0, 0, -250]}
    done = play(cell_of(stray | {"name": "stray"}, pedestal), (800, 0, 500))
    assert [each.message for each in done.diagnostics] == ["stray stands inside the base of the arm"]


def test_a_clamped_part_that_the_gripper_still_holds_cannot_be_turned_about_its_middle():
    vice = {"name": "vice", "on": "aux1", "box": [60, 60, 20], "at": [0, 0, 90], "close_output": "DOUT[4]"}
    cell = with_axis(TURNTABLE, clamp=vice | {"time_s": 0.1}, part=BLANK | {"at": [800, 0, 420]}, gripper=HAND)
    held = (800, 0, 470), (800, 0, 440), "CLOSE HAND 1", "$DOUT[4] := ON", "DELAY 200"
    [hit] = play(cell, *held, "MOVE JOINT TO {,,,,,,90}", fails=True).result.collisions
    assert (hit.bodies, hit.kind) == (("blank", "vice"), "clamp")
