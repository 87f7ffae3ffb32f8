"""Jogging and teaching while a positioner carries the user frame, and with a weave in force."""

import numpy as np
import pytest
from support.motions import close
from support.running import down
from support.welding import TABLE, weave

CELL = {"auxiliary": [TABLE]}
ON_THE_PART = f":jog j7 90\nAUX_COOP(ON, 7)\nMOVE JOINT TO {down(0, 0, 50)}\n"
POINT = "VAR x : XTNDPOS"


def numbers(text):
    return [float(word) for word in text.strip("<>").split(",")[:3]]


def test_the_base_frame_of_a_jog_does_not_turn_with_the_part(teach):
    done = teach(f"{ON_THE_PART}:jog x 10\n:frame user\n:jog x 4", cell=CELL)
    assert close(done.xyz[-1] - TABLE["at"], (10, 4, 50))


@pytest.mark.parametrize("move", [":jog y 12", ":goto p linear"])
def test_the_operator_does_not_weave(teach, move):
    done = teach(f"MOVE JOINT TO {down(800, 12)}\n:teach p\nMOVE JOINT TO {down(800, 0)}\n{weave()}{move}", "")
    start = np.flatnonzero(np.linalg.norm(done.xyz - (800, 0, 600), axis=1) < 0.001)[-1]
    assert close(done.xyz[start:, 0], 800, 0.01)
    assert close(done.xyz[-1], (800, 12, 600))


def test_a_frame_is_calibrated_on_the_part(teach):
    touches = f":touch\nMOVE TO {down(0, 100, 50)}\n:touch\nMOVE TO {down(-100, 0, 50)}\n:touch"
    done = teach(f"{ON_THE_PART}:calibrate frame\n{touches}\nWRITE (ARM_POS, NL)\nWRITE ($UFRAME, NL)", "", cell=CELL)
    assert close(numbers(done.answers[-2]), (0, 100, 0))
    assert close(numbers(done.answers[-1]), (0, 0, 50))


@pytest.mark.parametrize(("body", "warns"), [("AUX_COOP(ON, 7)", False), ("", True)])
def test_saving_warns_only_if_the_program_does_not_cooperate(teach, body, warns):
    assert ("in no file" in teach(f"{ON_THE_PART}:teach x\n:save", body, POINT, cell=CELL).remarks) == warns


@pytest.mark.parametrize("command", [":goto x taught", ":reframe x stay"])
def test_numbers_on_the_part_are_not_taken_for_numbers_in_the_world(teach, command):
    done = teach(f"{ON_THE_PART}:teach x\nAUX_COOP(OFF, 7)\n{command}", "", POINT, ok=False, cell=CELL)
    assert "x was taught after AUX_COOP(ON, 7)" in done.remarks
