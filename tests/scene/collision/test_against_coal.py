"""A few seeds. tests/slow has thousands."""

import pytest
from support.random_cells import check_against_coal, check_distance_against_coal, check_partings_against_coal


@pytest.mark.parametrize("seed", range(12))
def test_a_random_move(seed):
    assert check_against_coal(seed) in ("clear", "contact", "touching at the start")


def test_random_partings():
    assert sum(map(check_partings_against_coal, range(3))) > 0


def test_random_distances():
    assert sum(check_distance_against_coal(seed) > 0 for seed in range(60)) > 30
