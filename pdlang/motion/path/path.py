"""A path as Python sees it: the records and splines that the kernels have planned, with a view of each move's part."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from pdlang.geometry.algebra import Array
from pdlang.geometry.pose import Pose
from pdlang.kernels import Record
from pdlang.motion.move import Move
from pdlang.motion.path.records import BY_POSITION, IN_PROPORTION, Segments
from pdlang.motion.path.segments import link_segments, poses_along
from pdlang.motion.path.splines import DEGREE, JOINTS, SHARE, Rows
from pdlang.robots.kinematics import Joints


class Path(NamedTuple):
    """Segments in a row. Once its blends are fitted nothing writes to it, so the plan cache can share it."""

    records: Segments
    rows: Rows  # of the segments' own splines
    ends: list[Joints | None]  # from segment 1 on; None for one that stands still
    open_end: int  # the segment that the next move may blend with, or -1

    @classmethod
    def linked(cls, records: Segments, rows: Rows) -> "Path":
        ends, moves, open_end = link_segments.run(records, rows.shape[1] - JOINTS)
        pairs = zip(ends.tolist(), moves.tolist(), strict=True)
        return cls(records, rows, [tuple(end) if is_moving else None for end, is_moving in pairs], open_end)

    def segments(self, start: Joints, moves: Sequence[Move]) -> list["PathSegment"]:
        segments = []
        for index, (move, end) in enumerate(zip(moves, self.ends, strict=False), 1):
            segments.append(PathSegment(move, start, start := end or start, self, index))
        return segments


class PathSegment(Struct, eq=False):
    """The path of one move, from stop to stop."""

    move: Move
    start: Joints
    end: Joints
    path: Path
    index: int

    @property
    def stands_still(self) -> bool:
        return self.end is self.start

    @property
    def record(self) -> Record:
        return self.path.records[self.index]

    @property
    def rows(self) -> Rows:
        record = self.record
        return self.path.rows[record["first_row"] : record["end_row"]]

    @property
    def length(self) -> float | None:
        """Of the tool's line, arc or curve; None if the axes move in proportion."""
        record = self.record
        return None if record["request"]["way"] == IN_PROPORTION else float(record["primitive"]["length"])

    @property
    def nominal_time_s(self) -> float:
        """At its programmed speed, with no time to speed up or brake."""
        return float(self.record["nominal_time_s"])

    @property
    def via_share(self) -> float:
        return float(self.record["primitive"]["via_share"])

    @property
    def continues_a_curve(self) -> bool:
        return bool(self.record["primitive"]["stretch"])

    @property
    def moves_wrist_in_proportion(self) -> bool:
        return bool(self.record["request"]["way"] == BY_POSITION)


def joints_along(rows: Rows, shares: Array) -> Array:
    """One row of joints for each share of a spline."""
    own = rows[np.searchsorted(rows[:, SHARE, 0], shares, side="right") - 1]
    powers = ((shares[:, None] - own[:, SHARE, :1]) / own[:, SHARE, 1:2]) ** np.arange(DEGREE + 1)
    return np.asarray((own[:, JOINTS:] * powers[:, None]).sum(axis=2))


def poses_on(records: Segments, shares: Array) -> Pose:
    """On the primitive of segment 1."""
    x, y, z, w, i, j, k = poses_along.run(records, np.ascontiguousarray(shares, dtype=float))
    return Pose((x, y, z), (w, i, j, k))
