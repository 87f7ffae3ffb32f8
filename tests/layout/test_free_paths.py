"""The search alone, among obstacles in joint space. tests/slow has whole routes."""

import itertools

import numpy as np

import pdlang
from pdlang.layout.free_paths import JointSpace, free_path

ROBOT = pdlang.load_robot("comau-six")
START, GOAL = np.radians([-40, 0, -90, 0, 45, 0]), np.radians([40, 0, -90, 0, 45, 0])


def clear_of(is_blocked):
    return lambda start, end: not is_blocked(np.degrees(np.linspace(start, end, 200)).T).any()


def test_a_path_goes_round_with_few_corners_and_only_the_axis_that_must():
    is_clear = clear_of(lambda q: (abs(q[0]) < 10) & (q[1] > -30))
    path = free_path(JointSpace(ROBOT, START, GOAL), is_clear, 10)
    assert 3 <= len(path) <= 4
    assert all(itertools.starmap(is_clear, itertools.pairwise(path)))
    assert np.abs(np.array(path)[:, 2:] - START[2:]).max() < 0.05
    assert np.array_equal(path, free_path(JointSpace(ROBOT, START, GOAL), is_clear, 10))


def test_it_gives_up():
    assert free_path(JointSpace(ROBOT, START, GOAL), clear_of(lambda q: abs(q[0]) < 10), 0.05) is None
