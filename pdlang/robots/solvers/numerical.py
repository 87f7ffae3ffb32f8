"""The solver for a chain that has no closed form. It searches for a target's joints from many seeds."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from pdlang.geometry.algebra import Array, wrap
from pdlang.geometry.pose import MM, Pose
from pdlang.geometry.rotations import turn_between
from pdlang.geometry.tolerances import OFF_POSITION, ON_TARGET, RANGE_SLACK
from pdlang.kernels import Record
from pdlang.robots.chain import Chain
from pdlang.robots.ik.entries import converge_from_each, pose_row
from pdlang.robots.ik.inverse import EXACT, SAME_BRANCH
from pdlang.robots.ik.model import KERNELS, NUMERICAL
from pdlang.robots.kinematics import WEAK_ORIENTATION_WEIGHT, BeyondReachError, Joints, ReachError
from pdlang.robots.solvers.base import ChainSolver

_RANDOM_SEEDS = 128
_PLAIN_SEED_S = 0.01  # to converge from one, uncompiled
_DESCENT_SEEDS, _DESCENT_STEPS = 8, 80
_DESCENDED = 1e-6  # metres; a step that gains less is the last
_HELD_ORIENTATION = 10  # a radian of error counts as this many times the arm's size
_SINE_PER_SINGULAR_VALUE = 5  # turns a singular value into the sine of an angle, as it does at the elbow of a usual arm
_NEARLY = 5e-3  # radians: the tolerance on flags and tilts that the rounded angles of a file call for


class Numerical(ChainSolver):
    """`guide` is a closed form that nearly fits the axes that are not held. It gives the first seed, and the flags.

    Arrays of joints have one row per candidate here.
    """

    family = NUMERICAL
    method = "numerical"

    def __init__(
        self, chain: Chain, ranges: Array, held_axes: Sequence[int], guide: ChainSolver | None, places_only: bool
    ) -> None:
        super().__init__(chain)
        self.held_axes, self.guide, self.places_only = tuple(held_axes), guide, places_only
        self._low, self._high = ranges.T
        self._turning = ~np.array(self.slides)
        self._free = [axis for axis in range(chain.axis_count) if axis not in held_axes]
        self.freedom = len(self._free)
        if guide:
            self.flag_names = guide.flag_names
            self.turn_axes = tuple(self._free[axis] for axis in guide.turn_axes)
            self.off_angle, self.singular = _NEARLY, 4 * _NEARLY

    def describe(self, arm: Record) -> None:
        if self.guide:
            self.guide.describe(arm)
            arm["flag_links"] = np.array([*self._free, len(self.chain.links)])[arm["flag_links"]]
        super().describe(arm)
        arm["flag_family"] = self.guide.family if self.guide else NUMERICAL
        arm["low"][: len(self._low)], arm["high"][: len(self._high)] = self._low, self._high

    def margins(self, joints: Sequence[float]) -> dict[str, float]:
        if self.guide:
            return super().margins(joints)
        [jacobian] = self.chain.scaled_jacobians(np.array(joints, dtype=float)[:, None])
        _, values, motions = np.linalg.svd(jacobian[: 3 if self.places_only else 6, self._free])
        # A singularity is named after the axes that can move in it while the flange stands still.
        placing = np.abs(motions[-1, : 3 if self.freedom >= 5 else None])
        name = "wrist" if placing.max() < 0.2 else "elbow" if placing.argmax() else "shoulder"
        return {name: float(values[-1]) * _SINE_PER_SINGULAR_VALUE}

    def solve(self, flange: Pose, flags: str, near: Sequence[float]) -> Joints:
        here, target = np.array(near, dtype=float), pose_row(flange)
        if not np.isfinite(target).all():
            raise ReachError("the target is out of reach")
        joints, misses = np.empty((0, len(here))), np.empty((0, 2))
        for seeds, releases_spare_axes in self._seed_sets(flange, flags, here):
            KERNELS.expect(len(seeds) * _PLAIN_SEED_S)
            misses = np.vstack([misses, converge_from_each.run(self.model, target, seeds, releases_spare_axes)])
            joints = np.vstack([joints, self._into_range(seeds, here)])
            arrived = joints[self._have_arrived(misses)]
            found = self._best_first(arrived[[self._has_flags(flags, each) for each in arrived]], here)
            is_sure = self.guide or len(seeds) > 1 or np.linalg.norm(found - here) < SAME_BRANCH
            if is_sure and self._inside(found).all(axis=1).any():
                break
        if not len(found) and self.freedom == 6:  # rounding may have put the target just beyond the stretched arm
            arrived = joints[misses.sum(axis=1) < ON_TARGET]
            found = self._best_first(arrived[[self._has_flags(flags, each) for each in arrived]], here)
        if len(found):
            return tuple(found[0].tolist())  # if it is outside the ranges, the caller names the axis
        if self.freedom < 6:
            self.check_near_enough(flange, joints[(misses @ (1, WEAK_ORIENTATION_WEIGHT)).round(6).argmin()].tolist())
        if len(arrived):
            raise ReachError(f"the target is out of reach in the configuration '{flags}'")
        nearest = joints[np.argsort(misses @ (1, self.chain.size), kind="stable")[:_DESCENT_SEEDS]]
        shortfall_mm = self._shortfall(flange, nearest) / MM
        amount = f"about {shortfall_mm:.1f}" if shortfall_mm >= 0.05 else "less than 0.1"
        raise BeyondReachError(f"the target is out of reach: {amount} mm too far")

    def _seed_sets(self, flange: Pose, flags: str, here: Array) -> Iterator[tuple[Array, bool]]:
        """First the likeliest seed, then random ones, and last random ones with the held axes released."""
        first = here.copy()
        if self.guide:
            with suppress(ReachError):
                first[self._free] = self.guide.solve(flange, flags, here[self._free].tolist())
        yield first[None], False
        middle = np.clip(0.0, self._low, self._high)
        reach = np.where(self._turning, math.tau, math.inf)
        low, high = np.maximum(self._low, middle - reach), np.minimum(self._high, middle + reach)
        anywhere = np.random.default_rng(0).uniform(low[:, None], high[:, None], (len(here), _RANDOM_SEEDS)).T.copy()
        anywhere[0] = here
        if not any(self.slides) and math.dist(flange.position, self.chain.links[0].origin.position) > self.chain.size:
            anywhere = anywhere[:_DESCENT_SEEDS]  # no posture reaches that far; these only show by how much
        holding = anywhere.copy()
        holding[:, list(self.held_axes)] = here[list(self.held_axes)]
        yield holding, False
        if self.held_axes:
            yield anywhere, True

    def _have_arrived(self, misses: Array) -> Array:
        distance, angle = misses.T
        if self.freedom == 6:
            return np.asarray(distance + angle < EXACT)
        return np.asarray((distance <= OFF_POSITION) & (self.ignores_orientation | (angle <= self.off_angle)))

    def _has_flags(self, flags: str, joints: Array) -> bool:
        sides = self.sides(joints.tolist())
        return all((-side if flag in flags else side) > -self.singular for flag, side in sides.items())

    def _best_first(self, joints: Array, here: Array) -> Array:
        astray = self._determinant_signs(joints) * self._determinant_signs(here[None]) < 0
        return joints[np.lexsort((np.linalg.norm(joints - here, axis=1), astray, ~self._inside(joints).all(axis=1)))]

    def _inside(self, joints: Array) -> Array:
        return np.asarray((joints >= self._low - RANGE_SLACK) & (joints <= self._high + RANGE_SLACK))

    def _determinant_signs(self, joints: Array) -> Array:
        """The sign of the Jacobian's determinant, which tells branches apart where no flag does."""
        if self.guide or self.freedom < 6 or not len(joints):
            return np.zeros(len(joints))
        return np.asarray(np.sign(np.linalg.det(self.chain.linearised(joints.T)[1][..., self._free]).round(9)))

    def _into_range(self, joints: Array, here: Array) -> Array:
        turned = wrap(joints, here)
        shifted = turned + math.tau * ((turned < self._low - RANGE_SLACK) * 1.0 - (turned > self._high + RANGE_SLACK))
        return np.where(self._turning, np.where(self._inside(shifted), shifted, turned), joints)

    def _shortfall(self, flange: Pose, tried: Array) -> float:
        """How near the flange can come to the target with its orientation, by descent from the `tried` joints."""
        weights, target = np.repeat([1.0, _HELD_ORIENTATION * self.chain.size], 3), flange.to_matrix()[None]
        least = math.inf
        for _ in range(_DESCENT_STEPS):
            flanges, jacobians = self.chain.linearised(tried.T)
            turns = turn_between(flanges[:, :3, :3], target[:, :3, :3])
            errors = np.hstack([target[:, :3, 3] - flanges[:, :3, 3], turns]) * weights
            jacobians, misses = jacobians * weights[:, None], np.linalg.norm(errors, axis=1)
            gain, least = least - misses.min(), min(least, float(misses.min()))
            if abs(gain) < _DESCENDED:
                break
            # Damping in proportion to the miss keeps the steps stable where the arm is stretched.
            damping = (misses * self.chain.size + EXACT)[:, None, None] * np.eye(tried.shape[1])
            tried = (
                tried + np.linalg.solve(jacobians.mT @ jacobians + damping, jacobians.mT @ errors[..., None])[..., 0]
            )
        return least
