"""A long series of like moves is read by a short cut, which must change nothing."""

import pytest
from support.running import program

import pdlang
from pdlang.language.syntax.series import fold_series

POINTS = 150


def series(line="MOVEFLY LINEAR TO POS(900, {y}, {z}, 0, 180, 0, '') ADVANCE", heights=()):
    moves = [line.format(y=y, z=dict(heights).get(y, 700)) for y in range(1, POINTS)]
    return program("\n".join(["MOVE TO POS(900, 0, 700, 0, 180, 0, '')", *moves]))


def result_of(text):
    controller = pdlang.Controller()
    controller.load_source(text)
    return controller.run(), controller.pose


def test_folding_keeps_every_line_in_its_place():
    text = series()
    shorter, folded = fold_series(text)
    assert shorter.count("\n") == text.count("\n")
    assert shorter.count("MOVEFLY") == 3
    assert len(folded) == 1


def test_a_folded_series_runs_as_one_that_is_not():
    unfolded = series("MOVEFLY LINEAR TO POS(9.0E2, {y}, {z}, 0, 180, 0, '') ADVANCE")
    assert not fold_series(unfolded)[1]
    (result, pose), (expected, expected_pose) = result_of(series()), result_of(unfolded)
    assert (result.time_s, pose) == (expected.time_s, expected_pose)


def test_a_bad_point_in_the_middle_is_reported_at_its_own_line():
    text = series(heights={77: 9000})
    with pytest.raises(pdlang.RunError, match="out of reach") as caught:
        result_of(text)
    assert "77, 9000" in text.splitlines()[caught.value.place.line - 1]
