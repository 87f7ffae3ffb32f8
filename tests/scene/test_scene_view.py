"""Questions about the scene from Python, and the check on other backends."""

import pytest
from support.running import load
from support.scenes import BELT, BLANK, HAND, OVER_THE_TABLE, PICK, TABLE, cell_of, lines, pairs, play

import pdlang

POST = {"name": "post", "cylinder": [10, 100], "at": [0, 800, 700]}
FACING_THE_POST = [-90, *OVER_THE_TABLE[1:]]


@pytest.fixture
def scene():
    beam = {"beam": [[0, 0, 700], [900, 900, 700]], "input": "DIN[1]"}
    return pdlang.Controller(cell=cell_of(POST, TABLE, sensor=beam, part=BLANK)).scene


def test_a_cell_without_things_has_no_scene_and_claims_nothing():
    controller = pdlang.Controller()
    summary = controller.run().summary()
    assert (controller.scene, summary["collisions"], summary["clearance"], summary["parts"]) == (None, None, None, [])


def test_contacts_leave_out_beams_and_take_a_margin(scene):
    assert scene.contacts([-45, *OVER_THE_TABLE[1:]]) == []
    assert scene.contacts(FACING_THE_POST) == [("needle", "post")]
    assert scene.contacts([-88, *OVER_THE_TABLE[1:]], margin_mm=20) == [("needle", "post")]


def test_the_first_contact_of_a_joint_move(scene):
    share, bodies = scene.first_contact(OVER_THE_TABLE, FACING_THE_POST)
    assert (90 * share, bodies) == (pytest.approx(90 - 0.76, abs=0.02), ("needle", "post"))
    assert scene.first_contact(OVER_THE_TABLE, [-80, *OVER_THE_TABLE[1:]]) is None


def test_distances_and_rays(scene):
    assert scene.distance("blank", "table").mm == pytest.approx(0, abs=0.01)
    assert scene.nearest([-88, *OVER_THE_TABLE[1:]])[:2] == (pytest.approx(17.4, abs=0.1), ("needle", "post"))
    assert scene.ray([800, -200, 500], [800, -200, 0]) == (pytest.approx(60, abs=0.01), "blank")
    assert scene.ray([0, -2000, 0], [10, -2000, 0]) is None


def test_wrong_questions(scene):
    with pytest.raises(pdlang.UsageError, match="did you mean post"):
        scene.position("pots")
    with pytest.raises(pdlang.UsageError, match="no arm 2"):
        scene.contacts(arm=2)
    with pytest.raises(pdlang.UsageError, match="not checked"):
        _ = pdlang.Controller(cell={"conveyor": [BELT]}).scene.collisions
    with pytest.raises(pdlang.UsageError, match="stop, report, off"):
        pdlang.Controller(collisions="warn")


def test_the_fixture_has_the_scene(pdl, write):
    bench = pdl(write("demo", lines(*PICK, (800, -200, 500))), cell=cell_of(TABLE, part=BLANK, gripper=HAND))
    bench.run_until("$DIN[2]")
    assert (bench.scene.carrier("blank"), bench.scene.contacts(), bench.scene.collisions) == ("flange", [], [])


def test_after_a_collision_the_arm_can_back_off_and_a_new_run_starts_clean():
    done = play(cell_of(POST | {"cylinder": [300, 100]}), "$GEN_OVR := 10\nMOVE TO {-90}", fails=True)
    done.controller.load_source("PROGRAM back\nBEGIN\nMOVE TO {0}\nEND back")
    assert done.controller.run().collisions == []
    assert done.diagnostics[-1].message.startswith("needle still touches post")


def test_a_simulated_arm_is_checked_where_it_really_is():
    """It droops, because its controllers do not know of gravity."""
    shelf = {"name": "shelf", "box": [50, 50, 10], "at": [800, 0, 644.7]}
    cell = cell_of(shelf) | {"servo": {"model": {"gravity_scale": 0}}}
    body = lines((800, 0, 650), "DELAY 500")
    assert pairs(load(body, cell=cell).run()) == []
    assert pairs(load(body, cell=cell, backend="dynamic", control="pd-gravity").run(fails=True)) == [
        ("needle", "shelf")
    ]


def test_on_a_simulated_arm_a_sensor_is_at_most_8_ms_late():
    eye = {"beam": [[700, -150, 420], [900, -150, 420]], "input": "DIN[1]"}
    done = play(cell_of(part=BLANK, conveyor=BELT, sensor=eye), "WAIT FOR $DIN[1]", backend="dynamic")
    assert 0.299 <= done.result.time_s <= 0.308
