"""The joints with which the arm of a cell takes a point."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from pdlang.cell.cell_file import ArmTable, Cell
from pdlang.errors import RunError
from pdlang.geometry.frames import Frames
from pdlang.geometry.pose import MM, Pose
from pdlang.robots.configuration import Configuration, parse_configuration
from pdlang.robots.kinematics import Joints, ReachError

_KEPT_ANSWERS = 2**17
_FARTHEST_MM = 1e9  # beyond this the arithmetic could overflow
_PLACES_ON_A_RAIL = 17
_ALL_FLAGS = ["".join(flags) for flags in product(("", "S"), ("", "E"), ("", "W"))]

Numbers = tuple[float, ...]


class Target(NamedTuple):
    """In mm and degrees. A JOINTPOS has joints, a POSITION a pose, and an XTNDPOS a pose and auxiliary joints."""

    pose: Numbers | None
    configuration: str = ""
    joints: tuple[float | None, ...] | None = None
    taught_frames: str = ""


class FrameValues(NamedTuple):
    base: Numbers
    tool: Numbers
    uframe: Numbers
    is_remote: bool = False

    def poses(self) -> tuple[Frames, Pose]:
        return _poses(self)


@lru_cache(maxsize=64)
def _poses(values: FrameValues) -> tuple[Frames, Pose]:
    base, tool, uframe = (Pose.from_mm_deg(*numbers) for numbers in values[:3])
    return Frames(base, tool, values.is_remote), uframe


def frames_of(table: ArmTable) -> FrameValues:
    return FrameValues(table.base, table.tool, table.uframe)


def target_of(kind: str, value: Any, taught_frames: str = "") -> Target | None:
    """From a literal or a taught value. None if it is no point."""
    if kind == "JOINTPOS":
        return Target(None, joints=tuple(value))
    if kind == "XTNDPOS":
        return Target(tuple(value[0][:6]), value[0][6], tuple(value[1]), taught_frames)
    return Target(tuple(value[:6]), value[6], None, taught_frames) if kind == "POSITION" else None


class Reach:
    """For one arm. It judges a point by itself, and not the way to it."""

    def __init__(self, cell: Cell, table: ArmTable) -> None:
        self.robot, self._start = cell.robot_of(table)
        self.frames = frames_of(table)
        self.solve = lru_cache(_KEPT_ANSWERS)(self._solve)

    def _solve(self, target: Target, frames: FrameValues, back_mm: float = 0, any_flags: bool = False) -> Joints | str:
        """The joints in degrees and mm, or why there are none."""
        try:
            return self.robot.to_display(self._joints(target, frames, back_mm, any_flags))
        except RunError as error:
            return error.message

    def _joints(self, target: Target, values: FrameValues, back_mm: float, any_flags: bool) -> Joints:
        robot, (frames, uframe) = self.robot, values.poses()
        first = 0 if target.pose is None else robot.arm_axes
        given = dict(zip(range(first, len(robot.axes)), target.joints or (), strict=False))
        near = tuple(
            start if (value := given.get(index)) is None else value * axis.unit
            for index, (start, axis) in enumerate(zip(self._start, robot.axes, strict=True))
        )
        if target.pose is None and not back_mm:
            if any(given_value for given_value in (target.joints or ())[len(near) :]):
                raise ReachError(f"{robot.name} has {len(near)} axes, but {len(target.joints or ())} values are given")
            robot.check_range(near)
            return near
        if (
            not max(map(abs, (*(target.pose or ()), *values.base, *values.tool, *values.uframe, back_mm)))
            < _FARTHEST_MM
        ):
            raise ReachError("it is over a thousand kilometres away")
        if target.pose is None:
            pose, wanted = frames.pose_at(robot.flange(near)), robot.configuration(near)
        else:
            pose, wanted = uframe @ Pose.from_mm_deg(*target.pose), parse_configuration(target.configuration)
        flange = frames.flange_at(pose @ Pose((0.0, 0.0, -back_mm * MM)) if back_mm else pose)
        first_failure = None
        for seed, configuration, count_turns in self._attempts(near, wanted, set(given), any_flags):
            try:
                return robot.reach(flange, configuration, seed, count_turns)
            except ReachError as error:
                first_failure = first_failure or error
        assert first_failure
        raise first_failure

    def _attempts(
        self, near: Joints, wanted: Configuration, given: set[int], any_flags: bool
    ) -> Iterator[tuple[Joints, Configuration, bool]]:
        """A run may ignore the turns or the flags. A rail stays where it was, which is not known."""
        yield near, wanted, True
        rails = [index for index in self.robot.rails if index not in given]
        places = (np.linspace(*self.robot.axes[index][:2], _PLACES_ON_A_RAIL).tolist() for index in rails)
        for place, flags in product(product(*places), _ALL_FLAGS if any_flags else [wanted.flags]):
            moved = dict(zip(rails, place, strict=True))
            yield tuple(moved.get(i, value) for i, value in enumerate(near)), wanted._replace(flags=flags), False


def out_of_reach(arm: Reach, cause: str) -> str:
    """Says so only once, though the cause may say it too."""
    detail = re.sub(r"^the \w+ is out of reach[:,]? ?", "", cause)
    return f"out of reach of {arm.robot.name}" + (f": {detail}" if detail else "")
