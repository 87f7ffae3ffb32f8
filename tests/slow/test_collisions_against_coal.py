"""The collision check on thousands of seeded random moves, with coal as the judge."""

from collections import Counter

import pytest
from support.random_cells import (
    RandomCell,
    check_against_coal,
    check_distance_against_coal,
    check_partings_against_coal,
)

from pdlang.scene.collision.tables import KERNELS


@pytest.fixture(autouse=True)
def _compiled_kernels():
    KERNELS.compile()


def test_never_late_and_never_silent():
    endings = Counter(map(check_against_coal, range(3000)))
    assert min(endings["contact"], endings["clear"]) > 500


def test_partings():
    assert sum(map(check_partings_against_coal, range(1000))) > 400


def test_distances():
    assert sum(check_distance_against_coal(seed) > 0 for seed in range(3000)) > 1500


@pytest.mark.parametrize("seed", range(30))
def test_both_speeds_give_the_same_bits(seed):
    def results():
        cell = RandomCell(seed)
        world = cell.world
        queries = world.nearest(), world.cast(0, (0.1, 0.2, -0.3), [1, 2]), world.pose_of(0)
        return queries, [world.advance(cell.times, cell.rows) for _ in range(2)], world.clearance

    with KERNELS.kept_plain():
        plain = results()
    assert results() == plain
