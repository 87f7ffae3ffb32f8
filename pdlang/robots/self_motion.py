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
_STEPS_EACH_WAY = 90


def along_self_motion(
    solve: _Solver, excess: Callable[[Joints], float], near: Sequence[float], flags: str
) -> Iterator[Joints]:
    """Joints that may be within their ranges, with each axis that is free turned ever further.

    `solve` keeps a free axis as it is in the seed. `excess` is by how much joints pass their ranges at worst.
    """
    for axis in (axis for flag, axis in _FREE_AXES.items() if flag in flags):
        turned = partial(_with_seed_turned, solve, near, axis)
        if _differ(turned(0.0), turned(_STEP)):
            tried = map(turned, _turns_to_try(partial(_excess_of, turned, excess)))
            yield from (joints for joints in tried if not isinstance(joints, str))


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


def _turns_to_try(excess_at: Callable[[float], float]) -> Iterator[float]:
    """First in steps. End stops may leave less room than a step, so then the best places between the steps."""
    excesses: dict[int, float] = {}
    for count in sorted(range(-_STEPS_EACH_WAY, _STEPS_EACH_WAY + 1), key=abs):
        excesses[count] = excess_at(count * _STEP)
        if excesses[count] <= RANGE_SLACK:
            yield count * _STEP
    for count, least in excesses.items():
        if least < excesses.get(count - 1, math.inf) and least <= excesses.get(count + 1, math.inf):
            best, step = count * _STEP, _STEP
            while min(least, step) > RANGE_SLACK:
                step /= 2
                least, best = min((least, best), *((excess_at(turn), turn) for turn in (best - step, best + step)))
            yield best


def _excess_of(turned: Callable[[float], Joints | str], excess: Callable[[Joints], float], turn: float) -> float:
    return math.inf if isinstance(joints := turned(turn), str) else excess(joints)
