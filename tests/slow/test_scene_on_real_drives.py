"""These are slow because a run in real time first compiles the collision check."""

from functools import partial

import numpy as np
import pytest
from support.running import load
from support.scenes import BLANK, HAND, PICK, TABLE, cell_of, lines, place_of
from support.toy_drive import ToyDrive, log_of

import pdlang

POST = {"name": "post", "cylinder": [10, 100], "at": [0, 797, 850]}


@pytest.fixture
def toy(tmp_path):
    def run(body, cell, fails=False, **options):
        backend = partial(ToyDrive, folder=tmp_path)
        done = load(body, robot="comau-six", cell=cell, backend=backend, enable=True, speed_cap=100, **options)
        done.start = None
        with done.controller:
            return done.run(fails)

    return run


@pytest.mark.parametrize("override", [10, 100])
def test_a_real_arm_brakes_short_of_a_contact(toy, tmp_path, override):
    done = toy(f"$GEN_OVR := {override}\nMOVE TO {{-160}}", cell_of(POST), fails=True)
    assert done.error.message.startswith("needle would hit post")
    assert done.error.line == done.line_of("MOVE")
    last = np.degrees(log_of(tmp_path)[-1]["joints"])
    assert last[0] > -89
    assert done.controller.scene.distance("needle", "post", last).mm > 10


def test_a_real_arm_goes_through_the_contacts_that_are_meant(toy):
    way = (800, -200, 470), (800, 0, 470), (800, 0, 440), "OPEN HAND 1", (800, 0, 470)
    done = toy(
        lines(*PICK, "WAIT FOR $DIN[2]", *way), cell_of(TABLE, part=BLANK, gripper=HAND), simulate=["HAND,DIN[2]"]
    )
    assert place_of(done, "blank") == pytest.approx([800, 0, 420], abs=0.01)


def test_the_cell_does_not_drive_an_input_that_has_a_wire(toy):
    done = toy(lines(*PICK, "DELAY 10"), cell_of(TABLE, part=BLANK, gripper=HAND), simulate=["HAND"])
    assert (done.controller.scene.carrier("blank"), done.times_of("$DIN[2]", True)) == ("flange", [])


def test_a_real_arm_may_not_go_on_through_collisions():
    with pytest.raises(pdlang.UsageError, match="through what it hits"):
        pdlang.Controller(enable=True, collisions="report")
