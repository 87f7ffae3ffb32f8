"""Every run here is also judged by the independent checker: limits, and rest at both ends."""

import numpy as np
import pytest
from support.checker import distance_to_polyline
from support.motions import close
from support.running import down, load
from support.scenes import BELT, HAND, cell_of, place_of, play
from support.tracking import DATA, belt_cell, between, from_the_belt, moved, on_belt, send, sensor_on

import pdlang

ON, OFF = "CONV_TRACK(CONV_INIT_ON, 1)", "CONV_TRACK(CONV_OFF, 1)"
HERE, WRITE_Y = "VAR here : POSITION", "here := ARM_POS; WRITE (here.Y)"
RIDE = "$DOUT[1] := ON; DELAY 200; $DOUT[1] := OFF"


def warnings_of(done):
    return [found.message for found in done.diagnostics if found.severity == "warning"]


@pytest.mark.parametrize(("override", "speed"), [(100, 400), (30, 100)])
def test_a_line_is_straight_on_the_belt_at_any_override(override, speed):
    done = on_belt(f"$GEN_OVR := {override}\n{ON}\nMOVE LINEAR TO {down(820, -30, 920)}\n{RIDE}\n{OFF}", speed=speed)
    seen = from_the_belt(done, speed)
    assert distance_to_polyline(seen[done.during("LINEAR")], [seen[0], (820, -30, 920)]).max() < 0.03
    assert close(seen[between(done, "$DOUT[1]")], (820, -30, 920), 0.001)
    assert not warnings_of(done)


def test_targets_take_the_travel_from_before_the_arm_joined():
    body = (
        f"CONV_TRACK(CONV_INIT, 1); DELAY 3000; CONV_TRACK(CONV_ON, 1)\nMOVE LINEAR TO {down(800, -300, 930)}\n{RIDE}"
    )
    done = on_belt(body)
    assert close(from_the_belt(done)[between(done, "$DOUT[1]")], (800, -300, 930), 0.001)
    assert np.abs(done.xyz[:, 1]).max() < 100  # the arm itself is not carried by that travel


def test_a_new_zero_moves_the_targets_and_not_the_arm():
    body = f"{ON}; DELAY 500; CONV_TRACK(CONV_INIT, 1)\nMOVE LINEAR TO {down(800, 0, 930)}\n{RIDE}"
    done = on_belt(body)
    assert close(from_the_belt(done, since_s=0.5)[between(done, "$DOUT[1]")], (800, 0, 930), 0.001)


def test_after_the_belt_targets_are_in_the_world_again():
    done = on_belt(f"{ON}; DELAY 500; {OFF}; {WRITE_Y}\nMOVE LINEAR TO {down(800, 0, 930)}", HERE)
    assert close(done.xyz[-1], (800, 0, 930))
    assert close(float(done.out), done.xyz[done.during("LINEAR")[0], 1])
    assert done.xyz[:, 1].max() > 50


def test_the_shift_and_the_speed_can_be_read_and_waited_for():
    done = on_belt(
        "DELAY 100; CONV_TRACK(CONV_INIT, 1); WAIT FOR $CONV_SHIFT[1] >= 20; WRITE ($CONV_SHIFT[1], $CONV_SPD[1])"
    )
    assert close([float(each) for each in done.out.split()], (20.1, 0.1), 0.11)
    assert close(moved(done), 0, 0)


def test_a_locked_arm_rests_in_the_world_and_then_goes_on_along_its_line():
    line = f"MOVE LINEAR TO {down(800, 0, 850)} ADVANCE"
    lock = "DELAY 100; LOCK; DELAY 300; $DOUT[2] := ON; DELAY 100; $DOUT[2] := OFF; UNLOCK; RESUME"
    done = on_belt(f"{ON}\n{line}\n{lock}\nMOVE LINEAR TO {down(800, 0, 840)}\n{RIDE}")
    assert close(done.speed[between(done, "$DOUT[2]")], 0, 0)
    seen, descends = from_the_belt(done), np.append(np.diff(done.xyz[:, 2]) < -1e-3, False)
    assert close(seen[descends & (done.t > done.times_of("$DOUT[2]", False)[0]), 1], 0, 0.03)
    assert close(seen[between(done, "$DOUT[1]")], (800, 0, 840), 0.001)


def test_a_cancel_drops_the_move_and_the_arm_rides_on():
    done = on_belt(f"{ON}\nMOVE LINEAR AWAY 200 ADVANCE\nDELAY 50; CANCEL ALL; DELAY 100\n{RIDE}")
    assert close(np.ptp(from_the_belt(done)[between(done, "$DOUT[1]")], axis=0), 0, 0.001)
    assert moved(done)[2] < 20


def test_the_end_of_a_run_brakes_the_arm():
    done = load(f"{ON}; DELAY 5000", cell=belt_cell()).run(duration=0.5)
    assert 0.5 < done.t[-1] < 0.6


def test_a_belt_with_a_ramp_is_followed_as_it_starts_and_stops():
    body = f"{ON}; DELAY 20; $DOUT[3] := ON; DELAY 500; $DOUT[3] := OFF; DELAY 400; WRITE ($CONV_SHIFT[1])"
    done = on_belt(body, speed=200, runs="DOUT[3]", ramp_s=0.3)
    fine = np.arange(0, 1, 1e-5)
    travel = np.cumsum(np.interp(fine, [0.02, 0.32, 0.52, 0.82], [0, 200, 200, 0])) * 1e-5
    assert close(done.xyz[:, 1] - done.xyz[0, 1], np.interp(done.t, fine, travel), 0.02)
    assert close(float(done.out), 100)
    assert not warnings_of(done)


def test_a_belt_that_stops_at_once_is_caught_up_with_and_a_warning_says_so():
    done = on_belt(f"$DOUT[3] := ON; {ON}; DELAY 500; $DOUT[3] := OFF; DELAY 500", runs="DOUT[3]")
    assert close(moved(done), (0, 50, 0))
    assert warnings_of(done) == ["the tool fell more than 0.3 mm behind conveyor 1, and caught up"]


def test_a_fast_belt_that_stops_at_once_is_lost():
    done = on_belt(f"{ON}; DELAY 20; $DOUT[3] := ON; DELAY 500", fails=True, runs="DOUT[3]", speed=500)
    assert "more than 10 mm off" in done.error.message
    assert "ramp_s" in done.error.hint


def test_a_belt_that_carries_the_tool_out_of_reach_is_an_error_after_braking_along_it():
    done = on_belt(f"ERR_TRAP_ON(36864); {ON}\nDELAY 60000", fails=True, speed=600)
    assert (done.error.message, done.error.place.line) == ("conveyor 1 carries the tool out of reach", 4)
    assert done.xyz[-1, 1] > 500
    assert close(done.xyz[:, ::2], done.xyz[0, ::2])


def test_a_belt_that_carries_an_axis_out_of_its_range():
    cell = {"robot": "gantry", "conveyor": [{"size": [5000, 300], "speed": 300}]}
    done = load(f"{ON}; DELAY 60000", cell=cell).run(fails=True)
    assert done.error.message == "conveyor 1 carries axis 1 out of its range"


def test_a_move_that_runs_off_the_edge_with_the_belt():
    body = f"{ON}\nMOVE LINEAR TO {down(800, 900, 900)}"
    assert "out of reach" in on_belt(body, fails=True, speed=400).error.message


def test_a_belt_may_not_beat_the_speed_cap():
    done = load(f"{ON}; DELAY 500", cell=belt_cell(speed=300), speed_cap=10).run(fails=True)
    assert "speed cap" in done.error.message
    assert close(moved(done), 0)


@pytest.mark.parametrize(
    ("statement", "message"), [("CONV_TRACK(CONV_ON, 2)", "no conveyor 2"), ("CONV_TRACK(LINEAR, 1)", "the mode")]
)
def test_bad_arguments(statement, message):
    assert message in on_belt(statement, fails=True).error.message


def test_a_sensor_corrects_on_the_belt():
    done = on_belt(f"{ON}; {sensor_on(11)}; {send(5, 0, -5)}; DELAY 500\n{RIDE}", DATA)
    assert close(from_the_belt(done)[between(done, "$DOUT[1]")], done.xyz[0] + (5, 0, -5))


def test_a_simulated_servo_gets_the_corrected_motion():
    done = on_belt(f"{ON}; DELAY 400; {WRITE_Y}", HERE, backend="dynamic")
    assert close(float(done.out), 40, 1)


def test_an_encoder_that_wraps_round_is_followed(write, tmp_path, monkeypatch):
    """It counts 20 to the mm in 8 bits, and is read every 10 ms."""
    counting = "FOR i := 1 TO 70 DO\n  DELAY 10; $WORD[1] := (i * 23) MOD 256\nENDFOR"
    write("belt", counting, "VAR i : INTEGER", "NOHOLD")
    monkeypatch.chdir(tmp_path)
    cell = belt_cell(speed=None, encoder="WORD[1]", counts_per_mm=20, encoder_bits=8)
    cell |= {"plants": ["belt"], "part": [{"name": "box", "box": [9, 9, 9], "at": [800, 0, 210]}]}
    done = load(f"DELAY 50; {ON}; DELAY 400; {RIDE}; DELAY 600", cell=cell).run()
    assert close(from_the_belt(done, 115, 0.05)[between(done, "$DOUT[1]")], done.xyz[0], 0.03)
    assert close(moved(done)[1], 65 * 1.15)
    assert close(done.result.parts["box"][1], 70 * 1.15)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"speed": None}, "give its speed"),
        ({"encoder": "FMI[1]", "counts_per_mm": 1}, "leave out speed"),
        ({"speed": None, "encoder": "FMI[1]"}, "go together"),
        ({"speed": None, "encoder": "DIN[1]", "counts_per_mm": 1}, "holds numbers"),
    ],
)
def test_mistakes_in_a_conveyor(keys, message):
    with pytest.raises(pdlang.PdlError, match=message):
        on_belt("DELAY 1", **keys)


def test_parts_ride_a_ramp():
    cell = belt_cell(runs="DOUT[3]", ramp_s=0.25) | {"part": [{"name": "box", "box": [9, 9, 9], "at": [800, 0, 210]}]}
    done = load("DELAY 10; $DOUT[3] := ON; DELAY 110; $DOUT[3] := OFF; DELAY 500", cell=cell).run()
    assert close(done.result.parts["box"][1], 400 * 0.11**2, 0.03)


def test_the_collision_check_sees_the_carried_arm():
    cell = belt_cell(speed=300) | {"body": [{"name": "post", "box": [600, 20, 400], "at": [700, 260, 1000]}]}
    done = load(f"{ON}; DELAY 1500", cell=cell).run(fails=True)
    assert done.result.collisions[0].bodies[1] == "post"


def test_a_path_and_flying_moves_are_carried_along():
    declarations = "TYPE corner = NODEDEF\n  $MAIN_POS\n  $MOVE_TYPE\nENDNODEDEF\nVAR way : PATH OF corner"
    nodes = [
        f"way.NODE[{n}].$MAIN_POS := {down(790 + 10 * n, 0, 940)}; way.NODE[{n}].$MOVE_TYPE := LINEAR" for n in (1, 2)
    ]
    flights = [f"MOVEFLY LINEAR TO {down(810, 10 * n, 940)} ADVANCE" for n in (1, 2)]
    body = ["NODE_APP(way, 2)", *nodes, ON, "DELAY 300", "MOVE ALONG way", "$DOUT[2] := ON; DELAY 20; $DOUT[2] := OFF"]
    done = on_belt("\n".join([*body, *flights, f"MOVE LINEAR TO {down(800, 20, 940)}", RIDE]), declarations)
    assert close(from_the_belt(done)[between(done, "$DOUT[2]")], (810, 0, 940), 0.001)
    assert close(from_the_belt(done)[between(done, "$DOUT[1]")], (800, 20, 940), 0.001)


def test_a_handler_may_end_the_tracking():
    handler = "CONDITION[1]:\n  WHEN $CONV_SHIFT[1] > 30 DO leave\nENDCONDITION\nENABLE CONDITION[1]"
    assert 30 < moved(on_belt(f"{handler}\n{ON}; DELAY 900", f"ROUTINE leave\nBEGIN\n  {OFF}\nEND leave"))[1] < 33


def test_an_arm_that_is_mounted_askew_follows_the_belt_in_the_world():
    body = f"{ON}; DELAY 300; here := ARM_POS; WRITE (here.X, here.Y)\n" * 2
    done = load(body, HERE, cell=belt_cell() | {"base": [0, 0, 0, 0, 0, 30]}).run()
    x, y, later_x, later_y = map(float, done.out.split())
    assert close((later_x - x, later_y - y), (0, 30))


def test_a_part_is_taken_from_a_running_belt_and_set_down_on_it_again():
    box = {"name": "box", "box": [40, 40, 40], "at": [800, -100, 420]}
    cell = cell_of(conveyor=BELT, part=box, gripper=HAND)
    pick = (800, -100, 440), "CLOSE HAND 1", (800, -100, 470), (830, -100, 470), (830, -100, 440), "OPEN HAND 1"
    done = play(cell, ON, (800, -100, 470), *pick, (830, -100, 470), OFF)
    assert close(place_of(done, "box"), (830, -100 + 100 * done.result.time_s, 420), 0.01)


def test_an_encoder_is_followed_on_a_ramp(write, tmp_path, monkeypatch):
    """It starts at 9,000, counts 10 to the mm, and speeds up by 400 mm/s in each second."""
    counting = "$WORD[1] := 9000\nFOR i := 1 TO 150 DO\n  DELAY 4; $WORD[1] := 9000 + ROUND(0.032 * i * i)\nENDFOR"
    write("belt", counting, "VAR i : INTEGER", "NOHOLD")
    monkeypatch.chdir(tmp_path)
    cell = belt_cell(speed=None, encoder="WORD[1]", counts_per_mm=10) | {"plants": ["belt"]}
    done = load(f"{ON}; DELAY 600", cell=cell).run()
    counted = done.t < 0.6
    assert close(done.xyz[counted, 1], 200 * done.t[counted] ** 2, 0.3)
