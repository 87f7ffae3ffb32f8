"""Random moves under the independent judge. PDLANG_RANDOM_MOVES sets how many, and PDLANG_FIRST_SEED the start."""

import itertools
import os
from collections import Counter

import numpy as np
import pytest
from support.arms import arm
from support.motions import LAWS
from support.random_moves import Series

from pdlang.robots.ik.model import KERNELS

MOVES = int(os.environ.get("PDLANG_RANDOM_MOVES", "10000"))
FIRST_SEED = int(os.environ.get("PDLANG_FIRST_SEED", "0"))
ROBOTS = [
    *"comau-six comau-nj220 ur5e comau-edo comau-racer3 comau-ns12 scara".split() * 2,
    *"comau-six comau-nj370 comau-ns16 comau-racer5 ur10e iiwa7 gantry".split(),
]


def series_of(seed, law, moves=40):
    return Series(arm(ROBOTS[seed % len(ROBOTS)]), seed, law, moves)


@pytest.mark.parametrize("law", LAWS)
def test_random_moves_keep_every_limit_and_none_is_refused_in_vain(law):
    KERNELS.compile()
    counts, worst, faults = Counter(), Counter(), []
    for seed in itertools.count(FIRST_SEED + LAWS.index(law), len(LAWS)):
        series = series_of(seed, law)
        counts += series.counts
        worst |= Counter(series.worst)
        if series.faults:
            faults.append(f"seed {seed}, {series.robot.name}: {series.faults}")
            print(faults[-1], flush=True)
        if counts["tried"] >= MOVES / len(LAWS):
            break
    print(law, dict(counts), {name: round(float(share), 4) for name, share in worst.items()})
    assert not faults


@pytest.mark.parametrize("seed", range(0, len(ROBOTS), 2))
def test_plain_and_compiled_kernels_give_the_same_bits(seed):
    KERNELS.compile()
    compiled = series_of(seed, LAWS[seed % len(LAWS)], moves=12)
    with KERNELS.kept_plain():
        plain = series_of(seed, LAWS[seed % len(LAWS)], moves=12)
    assert np.array_equal(plain.joints, compiled.joints)
