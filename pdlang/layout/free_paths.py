"""Find a short chain of joint moves that touch nothing.

RRT-Connect (Kuffner and LaValle, 2000) finds any chain. Shortcuts then take out most of its corners, and the rest are
drawn towards the straight way. The random numbers are seeded, so the same question has the same answer.
"""

import time
from collections.abc import Callable

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.robots.robot import RangeError, Robot

IsClear = Callable[[Array, Array], bool]

_DECIMALS = 1  # of the degrees and mm of a via point, which is checked just as it is printed
_LIMIT_MARGIN = 2.0  # degrees or mm that a via point keeps from the end of a range
_FIRST_SPREAD = 0.5  # radians or metres around the straight way, in which the search looks at first
_WIDEST_SPREAD = 2 * np.pi
_SAMPLES_TO_WIDEN = 40  # by the first spread
_STEP_S = 0.25  # of one extension of a tree, as the time that the axes would take at full speed
_PULLS = (1.0, 0.5)  # the shares of its way to the straight line that are tried for each axis of a corner
_MERGING_TRIES = 6


class JointSpace:
    """The joints that a route between two others may take."""

    def __init__(self, robot: Robot, start: Array, goal: Array) -> None:
        self._robot, self.start, self.goal = robot, start, goal
        low, high = np.array([axis[:2] for axis in robot.axes]).T
        self._low = np.minimum(low + _LIMIT_MARGIN * robot.units, np.minimum(start, goal))
        self._high = np.maximum(high - _LIMIT_MARGIN * robot.units, np.maximum(start, goal))
        # A positioner or a gun that is the same at both ends stays so, and rounding must not move it.
        axes = np.arange(len(start))
        self._is_held = (axes >= robot.arm_axes) & ~np.isin(axes, list(robot.rails)) & np.isclose(start, goal)

    def rounded(self, joints: Array) -> Array:
        units = self._robot.units
        return np.where(self._is_held, self.start, (joints / units).round(_DECIMALS) * units)

    def holds(self, joints: Array) -> bool:
        """The ranges are convex, so a joint move between two such stays within them."""
        try:
            self._robot.check_range(joints.tolist())
        except RangeError:
            return False
        return True

    def sample(self, random: np.random.Generator, spread: float) -> Array:
        while True:
            middle = self.start + random.random() * (self.goal - self.start)
            low, high = np.maximum(middle - spread, self._low), np.minimum(middle + spread, self._high)
            if self.holds(joints := self.rounded(low + (high - low) * random.random(len(low)))):
                return joints

    def distances(self, rows: Array, joints: Array) -> Array:
        """In seconds at full speed, so that a slow axis counts for more."""
        return np.asarray(np.sqrt(np.square((rows - joints) / self._robot.speeds).sum(axis=-1)))


class _Tree:
    def __init__(self, root: Array) -> None:
        self._rows, self._parents = root[None].copy(), [-1]

    def nearest(self, space: JointSpace, joints: Array) -> int:
        return int(space.distances(self._rows[: len(self._parents)], joints).argmin())

    def __getitem__(self, index: int) -> Array:
        return np.asarray(self._rows[index])

    def add(self, joints: Array, parent: int) -> int:
        if (index := len(self._parents)) == len(self._rows):
            self._rows = np.vstack([self._rows, self._rows])
        self._rows[index] = joints
        self._parents.append(parent)
        return index

    def back_from(self, index: int) -> list[Array]:
        chain = []
        while index >= 0:
            chain.append(self[index])
            index = self._parents[index]
        return chain


def free_path(space: JointSpace, is_clear: IsClear, time_limit_s: float) -> list[Array] | None:
    """From the start to the goal, with both. None if there is none, or none is found in time."""
    if is_clear(space.start, space.goal):
        return [space.start, space.goal]
    random = np.random.default_rng(0)
    path = _connect(space, is_clear, random, time.monotonic() + time_limit_s)
    if path is None:
        return None
    path = _shortcut(_tightened(space, is_clear, _shortcut(path, is_clear)), is_clear)
    return _tightened(space, is_clear, _merged(space, is_clear, path, random))


def _connect(space: JointSpace, is_clear: IsClear, random: np.random.Generator, end_s: float) -> list[Array] | None:
    def step(tree: _Tree, index: int, target: Array) -> int | None:
        here = tree[index]
        distance = float(space.distances(here, target))
        there = target if distance <= _STEP_S else space.rounded(here + (target - here) * _STEP_S / distance)
        return tree.add(there, index) if space.holds(there) and is_clear(here, there) else None

    from_start = tree = _Tree(space.start)
    other, count = _Tree(space.goal), 0
    while time.monotonic() < end_s:
        count += 1
        # Every other pair of samples stays near, or a narrow way out of a machine would never be found.
        widening = count / _SAMPLES_TO_WIDEN * (random.random() if count % 4 < 2 else 1)
        target = space.sample(random, min(_FIRST_SPREAD * (1 + widening), _WIDEST_SPREAD))
        if (new := step(tree, tree.nearest(space, target), target)) is not None:
            target = tree[new]
            reached: int | None = other.nearest(space, target)
            while reached is not None and not np.array_equal(other[reached], target):
                reached = step(other, reached, target)
            if reached is not None:
                path = [*reversed(tree.back_from(new)), *other.back_from(reached)[1:]]
                return path if tree is from_start else path[::-1]
        tree, other = other, tree
    return None


def _shortcut(path: list[Array], is_clear: IsClear) -> list[Array]:
    """From each corner, go straight to the last one that can be reached."""
    kept, index = [path[0]], 0
    while index < len(path) - 1:
        later = range(len(path) - 1, index + 1, -1)
        index = next((each for each in later if is_clear(path[index], path[each])), index + 1)
        kept.append(path[index])
    return kept


def _tightened(space: JointSpace, is_clear: IsClear, path: list[Array]) -> list[Array]:
    """Axis by axis, since most axes need no detour at all."""
    path = list(path)
    for index in range(1, len(path) - 1):
        before, after = path[index - 1], path[index + 1]
        there, onward = (float(space.distances(path[index], end)) for end in (before, after))
        straight = before + (after - before) * there / ((there + onward) or 1.0)
        for axis in reversed(range(len(before))):
            for share in _PULLS:
                corner = path[index].copy()
                corner[axis] += share * (straight[axis] - corner[axis])
                corner = space.rounded(corner)
                if corner[axis] == path[index][axis]:
                    break
                if _is_a_way(space, is_clear, before, corner, after):
                    path[index] = corner
                    break
    return path


def _merged(space: JointSpace, is_clear: IsClear, path: list[Array], random: np.random.Generator) -> list[Array]:
    """Put one corner farther out in place of two."""
    path, index = list(path), 1
    while index < len(path) - 2:
        before, first, second, after = path[index - 1 : index + 3]
        shares = random.random((_MERGING_TRIES, 2))
        middles = (first + along * (second - first) for along, _ in shares)
        corners = (
            space.rounded(middle + out * (middle - (before + after) / 2))
            for middle, (_, out) in zip(middles, shares, strict=True)
        )
        corner = next((each for each in corners if _is_a_way(space, is_clear, before, each, after)), None)
        if corner is None:
            index += 1
        else:
            path[index : index + 2] = [corner]
    return path


def _is_a_way(space: JointSpace, is_clear: IsClear, before: Array, corner: Array, after: Array) -> bool:
    return space.holds(corner) and is_clear(before, corner) and is_clear(corner, after)
