"""Grippers, trays, and where a part goes when it is let go."""

import itertools

import pytest
from pdlang_backends.sim import SimArm
from support.running import load
from support.scenes import BLANK, HAND, PICK, TABLE, cell_of, lines, place_of, play

import pdlang

LIFT = (800, -200, 520)
CUP = {"output": "DOUT[1]", "holding": "DIN[2]"}


def test_a_part_drops_onto_the_one_below_and_then_rides_on_it():
    base = {"name": "base", "box": [200, 60, 10], "at": [800, 0, 405]}
    cell = cell_of(TABLE, part=[BLANK, base], gripper=HAND)
    taking_both = (870, 0, 520), (870, 0, 410), "CLOSE HAND 1", (870, 0, 510)
    done = play(cell, *PICK, LIFT, (800, 0, 520), "OPEN HAND 1", *taking_both)
    assert place_of(done, "blank") == pytest.approx([800, 0, 530], abs=0.01)
    assert [done.controller.scene.carrier(name) for name in ("blank", "base", "table")] == ["base", "flange", None]


def test_with_nothing_below_it_a_part_stays_until_it_is_dropped_and_then_lands_on_the_ground():
    cell = cell_of(part=BLANK, gripper=HAND)
    assert place_of(play(cell, "DELAY 10"), "blank") == pytest.approx([800, -200, 420])
    assert place_of(play(cell, *PICK, "OPEN HAND 1"), "blank") == pytest.approx([800, -200, 20])


def test_fingers_that_closed_on_nothing_stay_empty_but_a_cup_draws_on():
    assert not play(cell_of(TABLE, part=BLANK, gripper=HAND), "CLOSE HAND 1", *PICK[:2]).times_of("$DIN[2]", True)
    done = play(cell_of(TABLE, part=BLANK, gripper=CUP), "$DOUT[1] := ON", *PICK[:2], LIFT)
    assert place_of(done, "blank") == pytest.approx([800, -200, 500])


@pytest.mark.parametrize(("above", "is_taken"), [(4.9, True), (5.1, False)])
def test_a_gripper_has_a_reach(above, is_taken):
    done = play(cell_of(TABLE, part=BLANK, gripper=HAND), (800, -200, 440 + above), "CLOSE HAND 1")
    assert done.controller.ports["DIN[2]"] is is_taken
    notes = [] if is_taken else ["HAND[1] grips nothing: blank is 5.1 mm away, and its reach is 5"]
    assert [each.message for each in done.diagnostics] == notes


def test_a_wait_for_a_part_that_was_missed_points_to_the_gripper():
    missing = (800, -200, 460), "CLOSE HAND 1", "WAIT FOR $DIN[2]"
    done = play(cell_of(TABLE, part=BLANK, gripper=HAND), *missing, fails=True)
    assert done.diagnostics[0].place.line == done.line_of("CLOSE")
    assert done.error.hint.startswith("in the cell, gripper 1 drives $DIN[2]")


def test_a_gripper_takes_its_time_and_keeps_its_part_when_relaxed():
    cell = cell_of(TABLE, part=BLANK, gripper=HAND | {"time_s": 0.25})
    done = play(cell, *PICK, "WAIT FOR $DIN[2]\nRELAX HAND 1\nDELAY 500\nOPEN HAND 1\nWAIT FOR NOT $DIN[2]")
    [closed_s] = done.times_of("HAND[1]", "closed")
    assert [done.times_of("$DIN[2]", level)[0] - closed_s for level in (True, False)] == pytest.approx([0.25, 1.0])


def test_of_a_stack_the_top_one_is_taken():
    cell = cell_of(
        TABLE, tray=BLANK | {"box": [40, 40, 2], "at": [800, -200, 401], "count": [1, 1, 3], "pitch": [0, 0, 2]}
    )
    done = play(cell | {"gripper": [HAND]}, (800, -200, 470), (800, -200, 406), "CLOSE HAND 1", (800, -200, 416))
    assert [place[2] for place in done.result.parts.values()] == pytest.approx([401, 403, 415])


def test_the_tool_of_a_with_clause_says_where_the_gripper_is():
    cell = cell_of(TABLE, part=BLANK, gripper=HAND) | {"tool": [0] * 6}
    way = "\n".join(f"{move} WITH $TOOL = POS(0, 0, 300, 0, 0, 0, '')" for move in lines(*PICK[:2]).splitlines())
    assert play(cell, way, "CLOSE HAND 1").controller.ports["DIN[2]"]


def test_a_part_can_start_in_the_gripper():
    cell = cell_of(TABLE, part=BLANK | {"on": "flange", "at": [0, 0, 320]}, gripper=HAND)
    done = play(cell, "IF $DIN[2] THEN", (800, 100, 500), "OPEN HAND 1\nENDIF")
    assert place_of(done, "blank") == pytest.approx([800, 100, 420], abs=0.01)


def test_a_tray_is_refilled_only_where_it_is_empty():
    tray = BLANK | {"count": [2], "pitch": [60], "refill": "DOUT[5]"}
    done = play(cell_of(TABLE, tray=tray, gripper=HAND), *PICK, LIFT, "PULSE $DOUT[5] FOR 10")
    assert list(done.result.parts) == ["blank[1]", "blank[2]", "blank[3]"]
    assert place_of(done, "blank[3]") == pytest.approx([800, -200, 420])


def test_a_part_that_is_too_heavy_is_an_error_at_the_grip():
    done = play(cell_of(TABLE, part=BLANK | {"mass_kg": 7}, gripper=HAND), *PICK, LIFT, fails=True)
    assert done.error.message.startswith("with 7 kg of parts in its gripper, the load of 7 kg is over the rated")
    assert done.error.line == done.line_of("CLOSE")


def test_a_part_that_the_program_adds_to_the_tool_mass_counts_once():
    cell = cell_of(TABLE, part=BLANK | {"mass_kg": 4}, gripper=HAND)
    assert play(cell, "$TOOL_MASS := 1", *PICK[:2], "$TOOL_MASS := 5", PICK[2], LIFT).result.status == "finished"
    understated = play(cell, "$TOOL_MASS := 3", *PICK[:2], "$TOOL_MASS := 5", PICK[2], fails=True)
    assert "the load of 7 kg" in understated.error.message


def test_the_mass_of_a_part_joins_the_load_that_a_backend_is_given():
    loads = []

    class Scales(SimArm):
        is_ideal = False

        def advance(self, block):
            loads.append(block.load)
            return pdlang.Feedback(block.positions)

    cell = cell_of(TABLE, part=BLANK | {"mass_kg": 1.0}, gripper=HAND) | {"payload": {"mass_kg": 1.0}}
    stated = "MOVE RELATIVE VEC(0, 0, 10) IN BASE WITH $TOOL_MASS = 2\n$TOOL_MASS := 2\nDELAY 10\n$TOOL_MASS := 1"
    play(cell, *PICK, LIFT, stated, "OPEN HAND 1\nDELAY 10", backend=Scales)
    assert [mass for mass, _ in itertools.groupby(each.mass for each in loads)] == [1, 2, 1]
    assert max(loads).centre == pytest.approx((0, 0, 0.16), abs=1e-5)


def test_a_plant_program_sees_a_hand(write, cell):
    write(
        "jaws",
        "CYCLE\nWAIT FOR $HAND_CLOSED[2]\n$DIN[1] := ON\nWAIT FOR NOT $HAND_CLOSED[2]\n$DIN[1] := OFF",
        "",
        "NOHOLD",
    )
    body = "DELAY 100\nCLOSE HAND 2\nWAIT FOR $DIN[1]\nDELAY 100\nOPEN HAND 2\nWAIT FOR NOT $DIN[1]"
    done = load(body, cell=cell('plants = ["jaws"]')).run()
    assert done.times_of("$DIN[1]", True) + done.times_of("$DIN[1]", False) == pytest.approx([0.1, 0.2], abs=0.003)
