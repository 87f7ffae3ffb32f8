"""Conveyors, sources, sinks, sensors and zones."""

import pytest
from support.running import down, load
from support.scenes import BELT, BLANK, HAND, TABLE, cell_of, lines, pairs, place_of, play, tip_at

import pdlang
from pdlang.scene import parts

EYE = {"name": "eye", "beam": [[700, 0, 420], [900, 0, 420]], "input": "DIN[1]"}
STOP = {"name": "stop", "box": [200, 10, 30], "at": [800, 25, 415]}  # a blank stops at Y = 0
SOURCE = BLANK | {"at": [800, -300, 420], "every_s": 1}
GATE = {"name": "gate", "box": [100, 100, 100], "at": [800, 0, 520]}


def ys(done):
    return [place[1] for place in done.result.parts.values()]


def test_a_part_breaks_a_beam_between_two_ticks():
    done = play(
        cell_of(part=BLANK, conveyor=BELT | {"speed": 700}, sensor=EYE), "WAIT FOR $DIN[1]\nWAIT FOR NOT $DIN[1]"
    )
    assert [event.t_s for event in done.events] == pytest.approx([180 / 700, 220 / 700], abs=0.0004)


def test_a_belt_runs_only_while_its_output_is_on():
    cell = cell_of(part=BLANK, conveyor=BELT | {"runs": "DOUT[3]"}, sensor=EYE | {"inverted": True})
    done = play(cell, "DELAY 500\n$DOUT[3] := ON\nWAIT FOR NOT $DIN[1]\n$DOUT[3] := OFF\nDELAY 500")
    assert (done.result.time_s, *ys(done)) == pytest.approx([2.8, -20], abs=0.1)


def test_a_part_that_hovers_over_a_belt_lands_on_it_and_slides_over_its_frame():
    frame = {"name": "frame", "box": [300, 100, 50], "at": [800, -100, 375]}
    guide = {"name": "guide", "box": [10, 800, 30], "at": [825.05, 0, 415]}
    done = play(cell_of(frame, guide, part=BLANK | {"at": [800, -200, 450]}, conveyor=BELT), "DELAY 3000")
    assert place_of(done, "blank") == pytest.approx([800, 100, 420], abs=0.01)


def test_parts_queue_at_an_end_stop_and_close_up_when_one_is_taken():
    cell = cell_of(STOP, source=SOURCE | {"total": 3}, conveyor=BELT, gripper=HAND)
    assert ys(play(cell, "DELAY 6000")) == pytest.approx([0, -40, -80], abs=0.3)
    done = play(cell, "DELAY 6000", (800, 0, 470), (800, 0, 440), "CLOSE HAND 1", (800, 0, 520), "DELAY 1000")
    assert ys(done) == pytest.approx([0, 0, -40], abs=0.3)
    assert place_of(done, "blank[1]")[2] == pytest.approx(500)


def test_a_part_waits_for_one_that_is_gripped_but_is_not_pushed_back_by_it():
    cell = cell_of(STOP, part=[BLANK | {"at": [800, 0, 420]}, BLANK | {"name": "next", "at": [800, -390, 420]}])
    cell |= {"conveyor": [BELT], "gripper": [HAND]}
    gripping = (800, 0, 470), (800, 0, 440), "CLOSE HAND 1", (800, 0, 450), "DELAY 4000"
    assert ys(play(cell, *gripping)) == pytest.approx([0, -40], abs=0.1)
    assert pairs(play(cell, *gripping, (800, -10, 450), fails=True)) == [("blank", "next")]


def test_a_gate_holds_parts_back_until_it_opens():
    gate = STOP | {"slide": [0, 0, 100], "open_output": "DOUT[3]"}
    done = play(cell_of(part=BLANK, conveyor=BELT, door=gate), "DELAY 5000\n$DOUT[3] := ON\nDELAY 1400")
    assert ys(done) == pytest.approx([100], abs=0.5)


def test_a_part_that_runs_into_a_tool_collides():
    done = play(cell_of(part=BLANK, conveyor=BELT), (800, 100, 430), "DELAY 5000", fails=True)
    assert pairs(done) == [("needle", "blank")]


def test_at_the_end_a_part_drops_onto_the_next_belt_or_a_table_or_leaves():
    cell = cell_of(part=BLANK, conveyor=BELT | {"size": [400, 200]})
    assert play(cell, "DELAY 3000").result.parts == {}
    lower = cell | {"body": [TABLE | {"at": [800, 0, 190]}]}
    assert place_of(play(lower, "DELAY 3000"), "blank") == pytest.approx([800, 20.5, 220], abs=0.01)
    cell["conveyor"].append({"at": [700, 50, 400], "size": [500, 100], "speed": 100})
    assert place_of(play(cell, "DELAY 3205"), "blank") == pytest.approx([900, 20.5, 420], abs=0.01)


def test_a_source_waits_for_its_place():
    cell = cell_of(STOP | {"at": [800, -215, 415]}, source=SOURCE, conveyor=BELT)
    assert ys(play(cell, "DELAY 9000")) == pytest.approx([-240, -280], abs=0.3)


def test_a_source_answers_each_edge_of_its_output():
    cell = cell_of(source=BLANK | {"output": "DOUT[6]"}, conveyor=BELT)
    done = play(cell, "DELAY 1000\n$DOUT[6] := ON\nDELAY 1000\n$DOUT[6] := OFF\n$DOUT[6] := ON\nDELAY 1000")
    assert ys(done) == pytest.approx([0, -100])


def test_a_sink_keeps_the_number_of_parts_and_bodies_flat():
    sink = {"name": "chute", "box": [100, 100, 100], "at": [800, 0, 420]}
    done = play(cell_of(source=SOURCE, conveyor=BELT, sink=sink), "DELAY 20100")
    assert done.controller.scene.counts == {"blank": 21, "chute": 18}
    assert max(done.controller.installation.scene.scene.space.things) < 20


def test_a_sink_takes_a_part_that_is_dropped_through_it_but_not_one_that_is_held():
    cell = cell_of(part=BLANK | {"on": "flange", "at": [0, 0, 320]}, gripper=HAND, sink=GATE)
    assert list(play(cell, (800, 0, 520)).result.parts) == ["blank"]
    assert play(cell, (800, 0, 700), "OPEN HAND 1").result.parts == {}


def test_too_many_parts_are_an_error(monkeypatch):
    monkeypatch.setattr(parts, "MOST_THINGS", 6)
    done = play(cell_of(source=SOURCE, conveyor=BELT), "DELAY 9000", fails=True)
    assert done.error.message.startswith("there is no room for blank[4]")


def test_a_wait_that_no_part_can_end_is_blocked():
    done = play(cell_of(STOP, part=BLANK, conveyor=BELT), "WAIT FOR $DIN[1]", fails=True)
    assert (done.result.status, ys(done)) == ("blocked", pytest.approx([0], abs=0.1))


def test_a_fixed_beam_sees_the_arm_but_not_its_posts_and_can_be_overruled():
    post = {"name": "post", "box": [20, 20, 20], "at": [700, 0, 420]}
    done = play(cell_of(post, sensor=EYE), (800, -50, 410), (800, 50, 410))
    assert [tip_at(done, event.t_s)[1] for event in done.events] == pytest.approx([-0.6, 0.7], abs=0.1)
    controller = load("WAIT FOR $DIN[1]", cell=cell_of(sensor=EYE)).controller
    controller.set("DIN[1]", True)
    assert controller.run().status == "finished"


def test_zones():
    across = (800, -100, 500), (800, 100, 500)
    assert play(cell_of(zone=GATE), *across, fails=True).error.message.startswith("needle enters gate")
    done = play(cell_of(zone=GATE | {"input": "DIN[5]"}), *across)
    assert [tip_at(done, event.t_s)[1] for event in done.events] == pytest.approx([-50.6, 50.7], abs=0.1)
    second = {"base": [0, 2000, 0, 0, 0, 0]}
    assert pairs(play(cell_of(zone=GATE | {"arm": 2}, arm2=second), *across)) == []


def test_a_conveyor_alone_is_no_geometry():
    assert load(f"MOVE TO {down(800, 0, 380)}", cell={"conveyor": [BELT]}).run().result.collisions is None


def test_times_do_not_depend_on_how_the_run_is_cut_or_watched():
    cell = cell_of(
        STOP, source=SOURCE, conveyor=BELT, gripper=HAND, sensor=EYE | {"beam": [[700, 19, 420], [900, 19, 420]]}
    )
    body = lines("WAIT FOR $DIN[1]", (800, 0, 470), (800, 0, 440), "CLOSE HAND 1", (800, 0, 520), "WAIT FOR $DIN[1]")
    watched, bench = load(body, cell=cell).run(), pdlang.Bench(cell=cell)
    bench.load_source(watched.controller.first.program.unit.source.text)
    for _ in range(2):
        assert 0 <= bench.run_until("$DIN[1]") - watched.events[0].t_s <= pdlang.TICK_S
        while bench.time_s < watched.result.time_s:
            bench.step(0.137)
        assert [event.t_s for event in bench.history] == pytest.approx(
            [event.t_s for event in watched.events], abs=1e-5
        )
        bench.reset()
