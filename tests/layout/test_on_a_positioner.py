"""The numbers of these points are within reach on the part, and far out of reach in the world."""

import pytest
from support.studies import write_program
from support.welding import TABLE

import pdlang


@pytest.fixture
def study(tmp_path):
    path = write_program(tmp_path, "AUX_COOP(ON, 7)\nMOVE TO a", a=(-2000, 80, 50), spare=(-2000, -80, 50))
    points = path.with_suffix(".lsv")
    points.write_text(points.read_text().replace("spare POS", "-- spare was taught with AUX_COOP(ON, 7)\nspare POS"))
    return pdlang.LayoutStudy(path, cell={"auxiliary": [TABLE | {"at": [2850, 0, 500]}]})


def test_a_point_that_no_move_uses_is_judged_on_the_part(study):
    assert study.reach().is_ok


def test_places_are_judged_by_where_the_part_is(study):
    search = study.place(x=(-100, 100), trials=5, workers=1)
    assert all(trial.time_s for trial in search.grid)
    assert search.point_positions["a"] == pytest.approx((850, 80, 550))
