"""What the arms did in a block of ticks, as `Controller.ticks` gives it to its listeners."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pdlang.drives.protocols import Feedback
from pdlang.errors import Call, Place
from pdlang.geometry.algebra import Array
from pdlang.geometry.frames import Frames
from pdlang.motion.timing.profile import Samples
from pdlang.robots.robot import Robot


class ArmTicks(NamedTuple):
    """What one arm did, one row per tick, in SI units and radians."""

    robot: Robot
    setpoints: Samples
    feedback: Feedback | None  # None from an ideal backend
    frames: list[tuple[int, Frames]]  # in force from each of these rows on
    moves: Sequence[tuple[int, Place]] = ()  # the statement of the move that starts at each of these rows
    stacks: Sequence[Sequence[Call]] = ()  # for each of the `moves`, after Onlooker.note_calls

    def numbered_moves(self, number_of: Callable[[Place], int]) -> Array:
        """For each row, the number that `number_of` gives to the statement of its move; 0 where there is none."""
        return self.by_move(number_of(place) for _, place in self.moves)

    def by_move(self, numbers: Iterable[int]) -> Array:
        """Given a number for each of the `moves`: for each row, that of its move; 0 where there is none."""
        lines = self.setpoints.lines
        rows = np.zeros(len(lines))
        for (row, place), number in zip(self.moves, numbers, strict=True):
            rows[row:][lines[row:] == place.line] = number
        return rows

    def tool(self) -> Array:
        """The tool centre point in the world, as rows of x, y, z, a, e, r in mm and degrees."""
        parts = np.split(self.setpoints.positions, [row for row, _ in self.frames[1:]])
        poses = (
            frames._replace(remote=False, tool=Frames().tool if frames.remote else frames.tool).pose_at(
                self.robot.flange(list(part.T))
            )
            for part, (_, frames) in zip(parts, self.frames, strict=True)
        )
        return np.vstack([np.column_stack(np.broadcast_arrays(*pose.to_mm_deg())) for pose in poses])


class Ticks(NamedTuple):
    times: Array
    arms: list[ArmTicks]
