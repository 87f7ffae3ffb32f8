"""The quick set of the moves that tests/slow makes by the thousand."""

import numpy as np
import pytest
from support.arms import arm
from support.motions import LAWS
from support.random_moves import Series

from pdlang.robots.ik.model import KERNELS


@pytest.mark.parametrize(
    ("robot", "law", "seed"),
    [("comau-six", LAWS[1], 5), ("scara", LAWS[3], 5)],
)
def test_plain_and_compiled_kernels_give_the_same_bits(robot, law, seed):
    KERNELS.compile()
    compiled = Series(arm(robot), seed, law, moves=6)
    with KERNELS.kept_plain():
        plain = Series(arm(robot), seed, law, moves=6)
    assert not compiled.faults
    assert compiled.counts["ticks"] > 500
    assert np.array_equal(plain.joints, compiled.joints)
