"""Doors, clamps and positioners."""

import pytest
from support.running import load
from support.scenes import BLANK, HAND, PICK, TABLE, cell_of, pairs, place_of, play

import pdlang

SWITCHES = {"open_input": "DIN[3]", "closed_input": "DIN[4]"}
DOOR = {"name": "door", "box": [100, 10, 100], "at": [800, 300, 700], "open_output": "DOUT[3]", **SWITCHES}
SLIDING = DOOR | {"slide": [0, 200, 0], "time_s": 2}
CHUCK = {"name": "chuck", "box": [100, 100, 100], "at": [800, 0, 450], "close_output": "DOUT[4]", "holding": "DIN[5]"}
TURNTABLE = {"kind": "rotary", "at": [800, 0, 400], "range": [-360, 360], "speed": 180}
PLATE = {"name": "plate", "on": "aux1", "cylinder": [250, 20], "at": [0, 0, -10]}
ON_A_TURNTABLE = {"auxiliary": TURNTABLE, "start": [0, 0, -90, 0, 0, 0, 0]}


def edges(done, name):
    return [(round(event.t_s, 6), event.value) for event in done.events if event.name == name]


def test_a_door_works_its_end_switches_and_turns_back_half_way():
    body = "$DOUT[3] := ON\nWAIT FOR $DIN[3]\n$DOUT[3] := OFF\nDELAY 500\n$DOUT[3] := ON\nWAIT FOR $DIN[3]"
    done = play(cell_of(door=SLIDING), f"IF $DIN[4] THEN\nDELAY 100\n{body}\nENDIF")
    assert edges(done, "$DIN[4]") == [(0, True), (0.1, False)]
    assert edges(done, "$DIN[3]") == [(2.1, True), (2.1, False), (3.1, True)]
    assert done.controller.scene.position("door")[:3] == pytest.approx([800, 500, 700])


def test_a_door_starts_as_the_cell_sets_its_output():
    controller = pdlang.Controller(cell=cell_of(door=SLIDING) | {"set": {"DOUT[3]": True}})
    scene = controller.scene  # before the cell's settings are made
    for _ in range(2):
        controller.step(0.1)
        assert scene.position("door")[1] == pytest.approx(500)
        controller.reset()


def test_with_two_outputs_a_door_goes_on_after_a_pulse():
    body = "PULSE $DOUT[3] FOR 50\nDELAY 3000\nPULSE $DOUT[4] FOR 50\nWAIT FOR $DIN[4]"
    done = play(cell_of(door=SLIDING | {"close_output": "DOUT[4]"}), body)
    assert [level for _, level in edges(done, "$DIN[3]")] == [True, False]


def test_a_hinged_door_carries_its_handle_and_its_placements_say_where_it_is():
    handle = {"name": "handle", "on": "door", "sphere": 5, "at": [40, 0, 0]}
    controller = load(
        "$DOUT[3] := ON", cell=cell_of(handle, door=DOOR | {"swing": 90, "hinge": [750, 300, 0]})
    ).controller
    controller.step(0.5)
    scene, half = controller.scene, 90 / 2**0.5
    assert scene.position("handle") == pytest.approx([750 + half, 300 + half, 700, 0, 0, 45])
    [door] = (placement for placement in scene.placements if placement.thing.name == "door")
    assert door.pose_at(0.5).to_mm_deg() == pytest.approx(scene.position("door"))


def test_a_door_hits_an_arm_that_stands_still_but_not_its_own_frame():
    frame = {"name": "frame", "box": [200, 10, 10], "at": [800, 200, 700]}
    done = play(
        cell_of(frame, door=DOOR | {"slide": [0, -400, 0]}), (800, 0, 650), "$DOUT[3] := ON\nDELAY 2000", fails=True
    )
    assert (pairs(done), done.error.line) == ([("needle", "door")], done.line_of("DELAY"))
    assert done.result.collisions[0].t_s - done.times_of("$DOUT[3]", True)[0] == pytest.approx(294.5 / 400, abs=0.001)


def test_a_finger_follows_a_hand():
    finger = {"name": "finger", "on": "flange", "box": [5, 5, 30], "at": [22.5, 0, 300], "slide": [10, 0, 0]}
    cell = cell_of(
        TABLE, part=BLANK, gripper=HAND, door=finger | {"close_output": "HAND[1]", "time_s": 0.1, **SWITCHES}
    )
    done = play(cell, *PICK, "WAIT FOR $DIN[4]", (800, -200, 500))
    assert done.controller.scene.distance("finger", "blank").mm == pytest.approx(0, abs=0.01)


LOADING = *PICK, (800, -200, 560), (800, 0, 560), (800, 0, 520), "$DOUT[4] := ON\nWAIT FOR $DIN[5]"


def test_a_chuck_takes_a_part_and_keeps_it_also_when_it_opens():
    cell = cell_of(TABLE, part=BLANK, gripper=HAND, clamp=CHUCK)
    done = play(cell, *LOADING, "OPEN HAND 1", (800, 0, 560), "$DOUT[4] := OFF\nWAIT FOR NOT $DIN[5]\nDELAY 2000")
    assert place_of(done, "blank") == pytest.approx([800, 0, 500])


def test_a_part_cannot_be_pulled_from_a_closed_clamp():
    done = play(cell_of(TABLE, part=BLANK, gripper=HAND, clamp=CHUCK), *LOADING, (800, 0, 560), fails=True)
    assert done.error.message.startswith("blank is pulled out of the closed clamp chuck")


def test_nor_from_one_that_it_does_not_quite_touch():
    cell = cell_of(TABLE, part=BLANK, gripper=HAND, clamp=CHUCK | {"box": [10, 10, 10], "at": [828, -200, 420]})
    done = play(cell, "$DOUT[4] := ON\nWAIT FOR $DIN[5]", *PICK, (800, -200, 560), fails=True)
    assert [each.kind for each in done.result.collisions] == ["clamp"]


def test_a_chuck_is_an_obstacle_to_a_part_that_passes_through_it_or_finds_it_closed():
    cell = cell_of(TABLE, part=BLANK, gripper=HAND, clamp=CHUCK)
    assert pairs(play(cell, *PICK, (800, -200, 520), (800, 200, 520), fails=True)) == [("blank", "chuck")]
    assert pairs(play(cell, "$DOUT[4] := ON", *LOADING, fails=True)) == [("blank", "chuck")]


def test_a_jaw_may_close_on_a_part_but_is_an_obstacle_while_open():
    jaw = CHUCK | {"box": [40, 10, 20], "at": [800, -175, 410], "slide": [0, 50, 0]}
    cell = cell_of(TABLE, part=BLANK, gripper=HAND, clamp=jaw)
    assert pairs(play(cell, "$DOUT[4] := ON\nWAIT FOR $DIN[5]")) == []
    assert pairs(play(cell, *PICK, (800, -200, 445), (800, -100, 445), fails=True)) == [("blank", "chuck")]


def test_a_positioner_turns_what_rests_on_it_counter_clockwise():
    stand = {"name": "stand", "cylinder": [100, 380], "at": [800, 0, 190]}
    done = play(cell_of(PLATE, stand, part=BLANK, **ON_A_TURNTABLE), "MOVE TO {, , , , , , 90}")
    assert done.result.parts["blank"] == pytest.approx([1000, 0, 420, 0, 0, 90])


def test_what_a_positioner_turns_can_hit_the_cell():
    post = {"name": "post", "box": [10, 10, 10], "at": [1000, 0, 430]}
    done = play(cell_of(PLATE, post, part=BLANK, **ON_A_TURNTABLE), "MOVE TO {, , , , , , 180}", fails=True)
    assert (pairs(done), done.error.line) == ([("blank", "post")], done.line_of("MOVE"))


def test_a_positioner_with_two_axes():
    tilt = TURNTABLE | {"at": [800, 0, 400, 0, 90, 0]}
    axes = [tilt, TURNTABLE | {"on": "aux1", "at": [0, 0, 0, 0, -90, 0]}]
    mark = {"name": "mark", "on": "aux2", "sphere": 5, "at": [100, 0, 50]}
    done = play(cell_of(mark, auxiliary=axes, start=[0, 0, -90, 0, 0, 0, 0, 0]), "MOVE TO {, , , , , , 90, 90}")
    scene = done.controller.scene
    assert scene.position("mark")[:3] == pytest.approx([800, -50, 500])
    drawn = scene.arm_frames(0, done.controller.machine.arms[0].joints)["aux2"]
    assert drawn.transform((0.1, 0, 0.05)) == pytest.approx((0.8, -0.05, 0.5))
