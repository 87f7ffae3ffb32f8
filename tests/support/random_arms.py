"""Serial arms with nothing special about them: skew axes, sliding joints, full inertia tensors, a tilted base."""

import numpy as np

from pdlang.geometry.pose import Pose
from pdlang.robots.chain import Chain, Link
from pdlang.robots.dynamics import Dynamics
from pdlang.robots.inertia import AxisDynamics, Body


def _direction(rng, size):
    vector = rng.normal(size=size)
    return tuple((vector / np.linalg.norm(vector)).tolist())


def _pose(rng):
    return Pose(tuple(rng.uniform(-0.3, 0.3, 3).tolist()), _direction(rng, 4))


def random_body(rng):
    x, y, z = rng.uniform(0.005, 0.05, 3).tolist()
    return Body(rng.uniform(1, 8), inertia=(y + z, x + z, x + y, 0.0, 0.0, 0.0)).placed(_pose(rng))


def random_dynamics(joints, coupled=False, seed=1, friction=1.0):
    """`joints` has an R for each axis that turns and a P for each that slides."""
    rng = np.random.default_rng(seed)
    links = [Link(_pose(rng), _direction(rng, 3), kind == "P") for kind in joints]
    coupling = np.eye(len(links))
    if coupled:
        coupling[2, 1] = 1
    axes = tuple(
        AxisDynamics(random_body(rng), 50.0, rng.uniform(1e-4, 3e-4), *(friction * rng.uniform(0.5, 2, 2)).tolist())
        for _ in links
    )
    return Dynamics(Chain(links, _pose(rng), coupling), axes, tuple(9.81 * part for part in _direction(rng, 3)))
