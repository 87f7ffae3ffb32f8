"""Choose the solver for a chain from its geometry, and a start pose if it has none."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from pdlang.errors import PdlError
from pdlang.geometry.algebra import Array
from pdlang.robots.chain import Chain
from pdlang.robots.kinematics import Joints
from pdlang.robots.solvers.base import ChainSolver
from pdlang.robots.solvers.few_axes import Cartesian, Planar
from pdlang.robots.solvers.numerical import Numerical
from pdlang.robots.solvers.six_axes import OffsetWrist, SphericalWrist

_EXACT = 1e-9
_ROUGH = 2e-3  # a right angle written as 1.57, or a calibrated arm
_POSTURES = 1500


def closed_form(chain: Chain, tolerance: float = _EXACT) -> ChainSolver | None:
    """One for the joints of the links, whatever couples them to the axes."""
    chain = chain.without(())
    for family in (SphericalWrist, OffsetWrist, Planar, Cartesian):
        if family.misfit(chain) <= tolerance:
            return family(chain)
    return None


def solver_for(chain: Chain, ranges: Array, held_axes: Sequence[int] | None = None) -> ChainSolver:
    """`ranges` has a row of low and high for each axis."""
    if not chain.coupled and not held_axes and (exact := closed_form(chain)):
        return exact
    low, high = _usual_ranges(chain, ranges).T
    jacobians = _scaled_jacobians(chain, np.random.default_rng(0).uniform(low, high, (16, len(low))).T)[1]
    freedom = _rank(jacobians)
    spare = chain.axis_count - freedom
    if held_axes is None:
        held_axes = _spare_axes(chain, jacobians, freedom)
    elif len(set(held_axes)) != spare or _rank(np.delete(jacobians, held_axes, axis=2)) < freedom:
        raise PdlError(f"this arm has {spare} spare axes: name so many, and such that the others can do their work")
    square = chain.axis_count == len(chain.links)
    guide = closed_form(chain.without(held_axes), _ROUGH) if square and not chain.coupled else None
    turns = bool(np.abs(jacobians[:, 3:]).max() > _ROUGH)
    return Numerical(chain, ranges, sorted(held_axes), guide, turns and _rank(jacobians[:, :3]) == freedom)


def start_pose(solver: ChainSolver, ranges: Array) -> Joints:
    """Round numbers well inside the ranges and clear of singularities; if it can be, with the tool down in front."""
    options = [_round_values(low, high, s) for (low, high), s in zip(ranges.tolist(), solver.slides, strict=True)]
    for axis in {0, *solver.held_axes, *[len(options) - 1] * (solver.freedom == 6)}:
        del options[axis][1:]
    if math.prod(map(len, options)) <= _POSTURES:
        postures = np.array(list(itertools.product(*options))).T
    else:
        random = np.random.default_rng(0)
        postures = np.array([random.choice(values, _POSTURES) for values in options])
    flanges, jacobians = _scaled_jacobians(solver.chain, postures)
    rows = np.delete(jacobians, solver.held_axes, axis=2)[:, : 3 if solver.places_only else 6]
    ease = np.linalg.svd(rows, compute_uv=False)[:, -1]
    flagged = sum(side < 0 for side in solver.sides(list(postures)).values())
    plainness = np.abs(postures - np.array([[values[0]] for values in options])).sum(axis=0)
    height = flanges[:, 2, 3] / solver.chain.size
    score = 10 * np.minimum(ease / (ease.max() or 1), 0.5) - 3 * flagged - 0.15 * flanges[:, 2, 2] - 0.08 * plainness
    return tuple(postures[:, (score + 2 * np.minimum(height, 0.3)).round(6).argmax()].tolist())


def _round_values(low: float, high: float, slides: bool) -> list[float]:
    """The first is the most neutral."""
    margin = min((high - low) / 4, math.radians(25))
    values = [] if slides else [math.radians(angle) for angle in (0, 45, -45, 90, -90, 135, -135)]
    return [value for value in values if low + margin <= value <= high - margin] or [(low + high) / 2]


def _usual_ranges(chain: Chain, ranges: Array) -> Array:
    """Slides count for no more than the arm's size, lest a long one hide what the other axes do."""
    near = np.clip(0.0, ranges[:, :1], ranges[:, 1:])
    reach = np.where(chain.axis_slides, chain.size, math.tau)[:, None]
    return np.asarray(ranges.clip(near - reach, near + reach))


def _scaled_jacobians(chain: Chain, postures: Array) -> tuple[Array, Array]:
    flanges, jacobians = chain.linearised(postures)
    jacobians[:, :3] /= np.where(chain.axis_slides, 1.0, chain.size)
    return flanges, jacobians


def _rank(jacobians: Array) -> int:
    return int(np.linalg.matrix_rank(jacobians, tol=2 * _ROUGH).max())


def _spare_axes(chain: Chain, jacobians: Array, freedom: int) -> list[int]:
    """Slides that carry the arm, then axis 3, which swings the elbow of the usual seven-axis arm, then the rest."""
    count, held = chain.axis_count, list[int]()
    carriers = itertools.takewhile(lambda axis: chain.axis_slides[axis], range(count))
    order = [*carriers]
    for axis in dict.fromkeys([*order, len(order) + 2, *range(len(order) + 1, count), *range(count)]):
        if axis < count and count - len(held) > freedom == _rank(np.delete(jacobians, [*held, axis], axis=2)):
            held.append(axis)
    return held
