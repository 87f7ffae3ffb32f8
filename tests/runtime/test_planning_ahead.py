"""Planning ahead may make the arm faster, and nothing else."""

import os
import random

import numpy as np
import pytest
from support.checker import Limits, violations
from support.motions import LAWS, cartesian_fly, close
from support.running import Recording, down, load, program, run

import pdlang
from pdlang.runtime.moves import feeds

ONE_AT_A_TIME = "\nDELAY 0\n"
START = f"$SPD_OPT := SPD_LIN; $LIN_SPD := 0.1\nMOVE JOINT TO {down(800, -400)}\n$TIMER[1] := 0"


def flying(head="", between="\n", step=20, count=40):
    moves = (f"MOVEFLY LINEAR TO {down(800, -400 + step * k)} ADVANCE" for k in range(1, count + 1))
    return f"{START}\n{head}\n{between.join(moves)}"


def when(condition, action):
    return f"CONDITION[1]:\nWHEN {condition} DO {action}\nENDCONDITION\nENABLE CONDITION[1]"


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("action", ["PAUSE", "ERR_POST(43010, 'jam', 4)"])
def test_a_pause_or_an_alarm_stops_at_the_same_point(action, law):
    def stop(between):
        done = load(flying(when("$TIMER[1] > 1100", action), between), time_law=law)
        done.controller.step(20)
        assert not violations(done.t, done.q, Limits.of(done.controller.robot), done.start)
        return done.controller.position[1] + 400

    assert stop("\n") == pytest.approx(stop(ONE_AT_A_TIME)) == pytest.approx(140)


@pytest.mark.parametrize("law", ["trapezoid", "s-curve"])
def test_an_arm_that_is_too_fast_for_the_next_point_goes_no_further_than_it_must(law):
    def stop(action):
        done = load(flying("$LIN_SPD := 0.5\n" + when("$TIMER[1] > 500", action), step=1, count=700), time_law=law)
        done.controller.step(5)
        assert not violations(done.t, done.q, Limits.of(done.controller.robot), done.start)
        return done.controller.position[1]

    assert 0 <= stop("PAUSE") - stop("LOCK") <= (1 if law == "trapezoid" else 30)


def test_a_program_that_a_handler_activates_slows_the_moves_that_follow():
    def seconds(between):
        done = load(flying(when("$TIMER[1] > 1100", "ACTIVATE careful"), between))
        careful = program("$ARM_SPD_OVR := 10", name="careful", attributes="NOHOLD")
        done.controller.installation.loader.load(
            done.controller.installation.workspace.check_source(pdlang.Source("careful", careful))
        )
        return done.run().result.time_s

    assert seconds("\n") == pytest.approx(seconds(ONE_AT_A_TIME), rel=0.01)


def test_a_routine_that_takes_no_time_does_not_slow_the_arm():
    declarations = "ROUTINE note\nBEGIN\n$DOUT[1] := ON\nEND note"
    noted = run(flying(when("$TIMER[1] > 300", "note"), step=1, count=200), declarations)
    assert noted.times_of("$DOUT[1]", True)
    assert noted.result.time_s == pytest.approx(run(flying(step=1, count=200)).result.time_s, abs=1e-6)


@pytest.mark.parametrize(
    "setting",
    ["$LIN_SPD = 99", "$SPD_OPT = SPD_JNT, $LIN_SPD = 0.3", "$WEAVE_TYPE = 1"],
    ids=["cap", "ignored", "stub"],
)
@pytest.mark.parametrize("action", ["$DOUT[1] := ON", "$ARM_SPD_OVR := 90", "DEACTIVATE"])
def test_a_remark_on_a_move_comes_at_its_line_and_only_if_it_is_issued(setting, action):
    late = f"MOVEFLY LINEAR TO {down(800, 0)} ADVANCE WITH {setting}"
    done = load(f"{flying(when('$TIMER[1] > 300', '$DOUT[2] := ON'), count=6)}\n{late}", stub_missing=True)
    line = done.line_of("WITH")
    done.controller.step(1)
    assert done.controller.ports["$DOUT[2]"]
    assert done.diagnostics == []
    done.controller.load_source(program(action.replace("DEACTIVATE", "DEACTIVATE demo"), name="other"))
    done.run()
    assert [each.place.line for each in done.diagnostics] == ([] if action == "DEACTIVATE" else [line])


def test_a_bad_point_stops_the_arm_at_the_point_before():
    for between in ("\n", ONE_AT_A_TIME):
        done = run(flying(between=between, count=5) + f"{between}MOVEFLY LINEAR TO {down(5000, 0)} ADVANCE", fails=True)
        assert close(done.xyz[-1], (800, -300, 600))


def test_a_paused_program_stands_at_the_line_that_it_has_reached():
    def line(between):
        done = load(flying(when("$TIMER[1] > 1100", "PAUSE"), between)).run(fails=True)
        return done.controller.first.program.unit.source.lines[done.error.line - 1]

    assert line("\n") == line(ONE_AT_A_TIME)


@pytest.mark.parametrize("action", ["PAUSE", "aside"])
def test_a_path_is_one_move_however_long_it_is(monkeypatch, action):
    declarations = f"""TYPE stop = NODEDEF\n$MAIN_POS\nENDNODEDEF\nVAR seam : PATH OF stop\nk : INTEGER
    ROUTINE aside\nBEGIN\nMOVE LINEAR TO {down(900, 0)}\nEND aside"""
    filling = (
        "NODE_APP(seam, 60)\nFOR k := 1 TO 60 DO\nseam.NODE[k].$MAIN_POS := POS(800, 10 * k - 400, 600, 0, 180, 0, '')"
    )
    body = f"{START}\n{filling}\nENDFOR\n{when('$TIMER[1] > 300', action)}\nMOVE LINEAR ALONG seam"

    def path():
        done = load(body, declarations)
        done.controller.step(15)
        return done.xyz

    whole = path()
    monkeypatch.setattr(feeds, "window_for", lambda _: 5)
    assert close(path(), whole, 0.01)


class Trial:
    """A random run of flying moves, which handlers, a second program and the host disturb.

    Each disturbance comes at a place on the path and not at a time, because planning ahead may change the times.
    The moves are so long and slow that the arm can stop within each.
    """

    DECLARATIONS = """VAR spot : POSITION
ROUTINE rest\nBEGIN\nDELAY 1500\nEND rest
ROUTINE step_aside\nBEGIN\nMOVE LINEAR RELATIVE VEC(0, 0, 25) IN BASE\nEND step_aside
ROUTINE redefine\nBEGIN\nCONDITION[9]:\nWHEN AT END DO $DOUT[2] := NOT $DOUT[2]\nENDCONDITION\nEND redefine
ROUTINE jam\nBEGIN\nERR_POST(43010, 'jam', 4)\nEND jam"""
    ACTIONS = ("PAUSE", "HOLD", "jam", "rest", "step_aside", "redefine", "CANCEL CURRENT", "CANCEL ALL")
    WRITES = (
        ("$ARM_SPD_OVR", 50),
        ("$PROG_SPD_OVR", 70),
        ("$LIN_SPD", 0.08),
        ("$UFRAME", (0, 0, 20, 0, 0, 0)),
        ("$UFRAME.x", 15),
        ("$TOOL", (0, 0, 30, 0, 0, 0)),
        ("$FLY_DIST", 1),
        ("spot.z", 640),
    )

    def __init__(self, seed):
        choose = random.Random(seed)
        self.law = choose.choice(["trapezoid", "s-curve"])
        self.head = [cartesian_fly(speed=0.1, distance=2), f"MOVE JOINT TO {down(800, -400)}"]
        self.head += ["CONDITION[9]:\nWHEN AT END DO $DOUT[1] := NOT $DOUT[1]\nENDCONDITION"]
        actions = choose.sample(self.ACTIONS, 3) + [f"$DOUT[{n}] := ON" for n in (11, 12, 13)]
        for number, action in enumerate(actions, 1):
            event = choose.choice(["PERCENT 30 AFTER START", "PERCENT 60 AFTER START", "AT START"])
            self.head += [f"CONDITION[{number}]:\nWHEN {event} DO {action}\nENDCONDITION"]
        self.writes = dict(zip(("$DOUT[11]", "$DOUT[12]", "$DOUT[13]"), choose.sample(self.WRITES, 3), strict=True))
        self.moves, handlers = [], dict(zip(choose.sample(range(20), 6), range(1, 7), strict=True))
        for k in range(24):
            here = f"TO {down(800 + choose.uniform(-30, 30), -360 + 30 * k)}"
            target = choose.choice([here] * 5 + ["RELATIVE VEC(40, 0, 5) IN UFRAME", f"NEAR spot BY {-40 - 9 * k}"])
            self.moves += [f"MOVEFLY LINEAR {target} ADVANCE WITH CONDITION[{handlers.get(k, 9)}]"]
        if choose.random() < 0.3:
            self.moves.insert(choose.randrange(1, 24), f"MOVEFLY LINEAR TO {down(5000, 0)} ADVANCE")
            self.head += ["ERR_TRAP_ON(36864)"] * choose.randrange(2)

    def run(self, between):
        """What the program means: each move's statement, target and speed, the outputs, and where the arm stops."""
        text = program("\n".join([*self.head, between.join(self.moves)]), self.DECLARATIONS)
        controller, story = pdlang.Controller(time_law=self.law), []
        controller.load_source(text)
        controller.variables["spot"] = (850, 0, 700, 0, 180, 0)
        done = Recording(controller)
        controller.events.subscribe(lambda event: story.append((event.name, event.value)))
        controller.events.subscribe(
            lambda event: event.name in self.writes and controller.set(*self.writes[event.name])
        )
        queue, advance = controller.machine.arms[0].queue, controller.machine.arms[0].queue.advance

        def recording_moves(time_s):
            ended = advance(time_s)
            for segment in (ticket.segment for ticket in ended):
                story.append(
                    (text.split("\n")[segment.move.line - 1], segment.move.style.speeds, *np.round(segment.end, 3) + 0)
                )
            return ended

        queue.advance = recording_moves
        for _ in range(10):
            try:
                controller.step(150)
            except pdlang.RunError as error:
                story.append(error.message)
            story.append(tuple(np.round(controller.position[:3], 0) + 0))
            if not controller.machine.interpreter.tasks:
                break
            controller.start()
            controller.machine.interpreter.tasks[0].paused = False
        controller.step(0.01)
        assert not violations(done.t, done.q, Limits.of(controller.robot), done.start), text
        return story, text


@pytest.mark.parametrize("seed", range(int(os.environ.get("PDLANG_RANDOM_PROGRAMS", "24"))))
def test_random_programs_mean_the_same_planned_ahead_and_one_move_at_a_time(seed):
    trial = Trial(seed)
    (ahead, text), (one_by_one, _) = trial.run("\n"), trial.run(ONE_AT_A_TIME)
    assert len(ahead) > 4
    assert ahead == one_by_one, text
