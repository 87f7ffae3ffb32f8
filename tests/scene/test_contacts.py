"""Which contact is a collision, and which is meant."""

import pytest
from support.running import down, load
from support.scenes import BLANK, HAND, NEEDLE, PICK, TABLE, boxes_as_stl, cell_of, pairs, place_of, play, tip_at

import pdlang

PICKING = {"part": BLANK, "gripper": HAND}
ACROSS = (800, -100, 500), (800, 100, 500)
WIRE = {"name": "wire", "box": [200, 0.2, 0.2], "at": [800, 0, 550]}
FLOOR = {"name": "floor", "box": [6000, 6000, 20], "at": [0, 0, -10]}


def test_the_first_contact_is_a_fault_that_names_both_bodies_the_line_and_the_time():
    done = play(cell_of(WIRE), *ACROSS, fails=True)
    [hit] = done.result.collisions
    assert isinstance(done.error, pdlang.CollisionError)
    assert done.error.message == f"needle hits wire at {hit.t_s:.3f} s, near [800, 0, 550]"
    assert done.error.line == hit.place.line == done.line_of("LINEAR")
    assert tip_at(done, hit.t_s)[1] == pytest.approx(-0.65, abs=0.06)


def test_what_the_arm_hits_as_it_brakes_is_not_listed():
    assert pairs(play(cell_of(WIRE, WIRE | {"name": "next", "at": [800, 5, 550]}), *ACROSS, fails=True)) == [
        ("needle", "wire")
    ]


def test_report_goes_on_lists_each_contact_and_warns_once_of_a_line():
    there_and_back = "FOR n := 1 TO 2 DO", *ACROSS, (800, -100, 500), "ENDFOR"
    done = play(cell_of(WIRE), *there_and_back, declarations="VAR n : INTEGER", collisions="report", fails=True)
    assert (done.result.status, len(pairs(done)), len(done.diagnostics)) == ("finished", 4, 2)
    assert done.error.message.startswith("4 collisions in this run; the first: needle hits wire")


def test_off_checks_nothing_but_parts_are_still_moved():
    done = play(cell_of(WIRE, TABLE, **PICKING), *PICK, (800, -200, 500), (800, 100, 500), collisions="off")
    assert (done.result.collisions, done.result.clearance) == (None, None)
    assert place_of(done, "blank") == pytest.approx([800, 100, 480])


def test_a_contact_while_braking_at_the_end_of_the_duration_counts():
    t_s = play(cell_of(WIRE), *ACROSS, fails=True).result.collisions[0].t_s
    done = load(f"MOVE JOINT TO {down(*ACROSS[0])}\nMOVE LINEAR TO {down(*ACROSS[1])}", cell=cell_of(WIRE))
    assert pairs(done.run(fails=True, duration=t_s - 0.01)) == [("needle", "wire")]


def test_named_pairs_may_touch():
    assert pairs(play(cell_of(WIRE, contact={"may_touch": ["wire", "needle"]}), *ACROSS)) == []


def test_the_clearance_is_from_links_and_tools_to_bodies_and_not_to_parts():
    done = play(cell_of(TABLE, **PICKING), *PICK, (800, -200, 500))
    least = done.result.summary()["clearance"]
    assert (least["bodies"], least["line"]) == (["needle", "table"], done.line_of("440"))
    assert least["mm"] == pytest.approx(40, abs=1)


def test_an_arm_can_hit_itself_with_its_tool():
    [(tool, link)] = pairs(play(cell_of(), "MOVE TO {0, 0, -160, 0, 120, 0}", fails=True))
    assert (tool, link[:4]) == ("needle", "link")


def test_a_base_stands_on_its_floor_also_on_a_rail_but_hits_a_wall():
    rail = {"kind": "rail", "direction": [0, 1, 0], "range": [-2000, 2000], "speed": 2000}
    kerb = {"name": "kerb", "box": [100, 50, 40], "at": [0, 1000, 20]}
    cell = cell_of(FLOOR, kerb, auxiliary=rail, start=[0, 0, -90, 0, 0, 0, 0])
    assert pairs(play(cell, "MOVE TO {, , , , , , 300}")) == []
    assert pairs(play(cell, "MOVE TO {, , , , , , 1000}", fails=True)) == [("link0", "kerb")]


def test_the_arm_stands_where_base_says_from_the_first_instant():
    block = {"name": "block", "box": [100, 100, 100], "at": [800, 0, 700]}
    assert play(cell_of(block), "DELAY 10", fails=True).result.collisions[0].t_s == 0
    done = play(cell_of(block), "$BASE := POS(0, 1000, 0, 0, 0, 0)\nMOVE TO {5}")
    assert "$BASE is not the cell's" in done.diagnostics[0].message
    assert done.result.clearance.mm > 500


def test_two_arms_are_checked_against_each_other():
    cell = cell_of(arm2={"base": [1600, 0, -300, 0, 0, 180], "start": [90, 0, -90, 0, 0, 0]})
    done = play(cell, "DELAY 100\nMOVE ARM[2] TO {0}", fails=True)
    assert sorted(name.startswith("arm2.") for name in pairs(done)[0]) == [False, True]
    assert done.error.line == done.line_of("ARM[2]")


def test_an_arm_without_shapes_gets_a_warning(tmp_path):
    geometry = '[geometry]\nfamily = "dh"\nconvention = "standard"\nrows = [{ a = 300 }]'
    (tmp_path / "bare.toml").write_text("axes = [{ range = [-90, 90], speed = 90 }]\n" + geometry)
    done = load("DELAY 1", cell={"robot": tmp_path / "bare.toml", "body": [TABLE]}).run()
    assert "has no shapes" in done.diagnostics[0].message


# Parts


@pytest.mark.parametrize("pressed", [0, 1.5])
def test_a_part_may_be_set_down_and_lifted_again(pressed):
    way = (800, -200, 470), (800, -100, 470), (800, -100, 440 - pressed), (800, -100, 470), (800, -100, 440 - pressed)
    done = play(cell_of(TABLE, **PICKING), *PICK, *way, "OPEN HAND 1", (800, -100, 470))
    assert place_of(done, "blank") == pytest.approx([800, -100, 420], abs=0.01)


def test_a_part_that_is_driven_into_the_table_collides_at_the_first_touch():
    done = play(cell_of(TABLE, **PICKING), *PICK, (800, -200, 470), (800, -200, 436), fails=True)
    assert pairs(done) == [("blank", "table")]
    assert tip_at(done, done.result.collisions[0].t_s)[2] == pytest.approx(440, abs=0.1)


def test_a_part_that_is_pressed_into_what_it_rests_on_collides():
    assert pairs(play(cell_of(TABLE, **PICKING), *PICK, (800, -200, 435), fails=True)) == [("blank", "table")]


def test_a_part_that_grazes_a_ridge_collides():
    ridge = {"name": "ridge", "box": [100, 1, 30.3], "at": [800, -100, 415.15]}
    done = play(cell_of(TABLE, ridge, **PICKING), *PICK, (800, -200, 470), (800, 0, 470), fails=True)
    assert pairs(done) == [("blank", "ridge")]


def test_a_part_may_slide_on_the_floor_of_a_bin_but_not_into_its_wall(tmp_path):
    mesh = boxes_as_stl(tmp_path / "bin.stl", [(700, -300, 390), (900, -90, 400)], [(700, -100, 400), (900, -90, 430)])
    cell = cell_of({"name": "bin", "mesh": mesh}, **PICKING)
    done = play(cell, *PICK, (800, -150, 440), (800, -100, 440), fails=True)
    assert (pairs(done), done.error.line) == ([("blank", "bin")], done.line_of("-100"))


def test_a_part_may_be_lifted_from_between_neighbours_that_it_touches():
    tray = BLANK | {"at": [800, -240, 420], "count": [1, 3], "pitch": [0, 40]}
    done = play(cell_of(TABLE, tray=tray, gripper=HAND), *PICK, (800, -200, 500))
    assert [place[2] for place in done.result.parts.values()] == pytest.approx([420, 480, 420])


def test_solid_fingers_may_close_round_the_part_that_the_move_ends_at():
    fingers = {"name": "fingers", "on": "flange", "box": [60, 20, 60], "at": [0, 0, 290]}
    cell = cell_of(TABLE, fingers, **PICKING)
    assert pairs(play(cell, (800, -200, 500), (800, -200, 430), "CLOSE HAND 1", "OPEN HAND 1", (800, -200, 500))) == []
    assert pairs(play(cell, (835, -200, 500), (835, -200, 430), fails=True)) == [("fingers", "blank")]


def test_a_tool_may_not_plough_through_a_part():
    assert pairs(play(cell_of(TABLE, **PICKING), (800, -100, 430), (800, -300, 430), fails=True)) == [
        ("needle", "blank")
    ]


def test_a_tool_without_a_gripper_may_not_touch_a_part():
    assert pairs(play(cell_of(TABLE, part=BLANK), *PICK, fails=True)) == [("needle", "blank")]


def test_a_search_may_touch_the_part_that_it_finds():
    probe = {"on": "flange", "sphere": 0.5, "at": [0, 0, 299], "input": "DIN[1]"}
    search = f"$SPD_OPT := SPD_LIN; $LIN_SPD := 0.02\nMOVE LINEAR TO {down(800, -200, 300)} TIL $DIN[1]"
    done = play(cell_of(TABLE, sensor=probe, **PICKING), (800, -200, 445), search, "CLOSE HAND 1\nWAIT FOR $DIN[2]")
    assert tip_at(done, done.t[-1])[2] == pytest.approx(439.5, abs=0.3)


def test_a_second_arm_takes_over_a_part():
    second = {"base": [2000, 0, 0, 0, 0, 180], "tool": [0, 0, 300, 0, 0, 0], "start": [20, 0, -135, 0, -35, 0]}
    grippers = [HAND, {"arm": 2, "hand": 1, "holding": "DIN[3]"}]
    cell = cell_of(TABLE, NEEDLE | {"name": "pin", "on": "arm2.flange"}, arm2=second, part=BLANK, gripper=grippers)
    reach = "MOVE ARM[2] LINEAR TO POS({}, -200, 540, 180, 100, 0, '')".format
    taking = "$ARM_DATA[2].CNFG_CARE := FALSE", reach(850), reach(815), "CLOSE HAND 1 FOR ARM[2]\nOPEN HAND 1"
    done = play(cell, *PICK, (800, -200, 560), *taking, (800, -200, 600), reach(915))
    assert place_of(done, "blank") == pytest.approx([900, -200, 540])
    assert (done.controller.ports["DIN[2]"], done.controller.ports["DIN[3]"]) == (False, True)
