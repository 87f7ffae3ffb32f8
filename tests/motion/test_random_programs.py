"""The quick set. PDLANG_RANDOM_MOVES=100000 makes it the long one."""

import itertools
import os

import pytest
from support.motions import LAWS, close, jerk_shares
from support.random_programs import run_random

ROBOTS = ["comau-six", "comau-nj220", "ur5e", "comau-racer3", "scara", "comau-ns12", "gantry"]
MOVES = int(os.environ.get("PDLANG_RANDOM_MOVES", "400"))


@pytest.mark.parametrize("law", LAWS)
def test_random_programs_keep_every_limit(law):
    made = 0
    for seed in itertools.count(LAWS.index(law), len(LAWS)):
        moves, rounds = (15, 4) if seed % 3 else (50, 1)  # repeated moves run on remembered paths
        made += run_random(ROBOTS[seed % len(ROBOTS)], seed, moves, law, rounds=rounds).moves_made
        print(f"{law}: {made} moves", flush=True)
        if made >= MOVES / len(LAWS):
            break


@pytest.mark.parametrize("seed", range(3))
def test_the_s_curve_keeps_the_jerk_limit(seed):
    done = run_random("comau-six", seed, time_law="s-curve", disturbed=False).recording
    assert jerk_shares(done.q).max() < 1.05


def test_two_runs_give_the_same_trace():
    first, second = (run_random("comau-six", 1, moves=10).recording for _ in range(2))
    assert close(first.q, second.q, 0)
