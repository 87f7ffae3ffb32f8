"""In a singularity a pose leaves an axis free. Search along that freedom for joints that are within their ranges."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeAlias

from pdlang.geometry.pose import DEGREE
from pdlang.geometry.tolerances import RANGE_SLACK
from pdlang.robots.kinematics import Joints, ReachError

_Solver: TypeAlias = Callable[[Sequence[float]], Joints]

_FREE_AXES = {"S": 0, "W": 3}  # in the singularity of each flag
_STEP = 2 * DEGREE
_TURNS = [count * _STEP for count in sorted(range(-90, 91), key=abs)]


def along_self_motion(
    solve: _Solver, excess: Callable[[Joints], float], near: Sequence[float], flags: str
) -> Iterator[Joints]:
    """For each axis that is free, the joints that turn it least, or else those that pass their ranges least.

    `solve` keeps a free axis as it is in the seed. `excess` is by how much joints pass their ranges at worst.
    """
    for axis in (axis for flag, axis in _FREE_AXES.items() if flag in flags):
        turned = partial(_with_seed_turned, solve, near, axis)
        if _differ(turned(0.0), turned(_STEP)) and (found := _best(turned, excess)):
            yield found


def _with_seed_turned(solve: _Solver, near: Sequence[float], axis: int, turn: float) -> Joints | str:
    """The joints, or why there are none. With an offset wrist, the turn decides how far the elbow must reach."""
    try:
        return solve((*near[:axis], near[axis] + turn, *near[axis + 1 :]))
    except ReachError as error:
        return error.message


def _differ(first: Joints | str, second: Joints | str) -> bool:
    if isinstance(first, str) or isinstance(second, str):
        return first != second
    return math.dist(first, second) > _STEP / 2


def _best(turned: Callable[[float], Joints | str], excess: Callable[[Joints], float]) -> Joints | None:
    def excess_at(turn: float) -> float:
        return math.inf if isinstance(joints := turned(turn), str) else excess(joints)

    best, least = 0.0, math.inf
    for turn in _TURNS:
        least, best = min((least, best), (excess_at(turn), turn))
        if least <= RANGE_SLACK:
            break
    step = _STEP
    while RANGE_SLACK < least < math.inf and step > RANGE_SLACK:  # two end stops may leave less room than a step
        step /= 2
        least, best = min((least, best), *((excess_at(turn), turn) for turn in (best - step, best + step)))
    return None if isinstance(joints := turned(best), str) else joints
