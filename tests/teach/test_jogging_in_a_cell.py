import pytest
from support.scenes import BLANK, HAND, TABLE, cell_of

POST = {"name": "post", "cylinder": [10, 100], "at": [0, 800, 700]}
WALL = {"name": "wall", "box": [10, 400, 200], "at": [905, 0, 850]}


@pytest.mark.parametrize(
    ("jog", "said", "gap"),
    [
        ("z -400", "stopped after 249.4 of -400 mm: needle would hit table", 0.6),
        ("j1 -120", "stopped after 88.7 of -120 degrees: needle would hit post", 7.1),
    ],
)
def test_a_jog_stops_short_of_a_contact_and_can_go_back(teach, jog, said, gap):
    done = teach(f":jog {jog}\n:jog z 5", cell=cell_of(TABLE, POST))
    assert said.replace("after ", "after -") in done.remarks
    assert (done.controller.scene.collisions, done.controller.scene.clearance.mm) == ([], pytest.approx(gap, abs=1))


def test_a_turning_jog_stops_short(teach):
    rod = {"name": "rod", "on": "flange", "box": [150, 2, 2], "at": [0, 75, 100, 0, 0, 90]}
    scene = teach(":jog rz -170", cell=cell_of(rod, WALL)).controller.scene
    assert (scene.collisions, scene.distance("rod", "wall").mm) == ([], pytest.approx(1, abs=0.3))


def test_a_jog_that_cannot_start_says_what_is_in_the_way(teach):
    assert (
        "cannot jog z that way: needle would hit"
        in teach(":jog z -400\n:jog z -9", cell=cell_of(TABLE), ok=False).remarks
    )


def test_a_jog_may_go_to_a_part_and_pick_it_up(teach):
    cell = cell_of(TABLE, part=BLANK, gripper=HAND)
    done = teach(":jog y -200\n:jog z -212\nCLOSE HAND 1\n:jog z 30\n:jog z -100", cell=cell)
    assert "blank would hit table" in done.remarks
    assert done.controller.scene.position("blank")[2] == pytest.approx(420.6, abs=0.1)


def test_a_typed_move_that_collides_is_an_error_and_the_pendant_goes_on(teach):
    done = teach("$GEN_OVR := 5\nMOVE LINEAR AWAY -260", cell=cell_of(TABLE), ok=False)
    assert "needle hits table" in done.remarks
    done.bench.clear_fault()
    job = done.bench.jogger.jog("z", 50)
    done.bench.wait_until(lambda: job.is_over)
    assert job.succeeded
