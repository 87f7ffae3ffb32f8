"""What one arm did over a run, in bounded memory."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import Any

import numpy as np

from pdlang import TICK_S, ArmTicks, Feedback, NamedPoint, Place, Pose
from pdlang.errors import Call
from pdlang.report.call_chains import CallChains
from pdlang.report.figure import TOOL_POSITION, Figure
from pdlang.report.landmarks import landmarks
from pdlang.report.packing import Listings, packed, pose_from, pose_numbers, table
from pdlang.report.thinning import Array, Thinned

FRAME_TICKS = 10
_BATCH_TICKS, _BATCH_BLOCKS = 4000, 250  # in real time ticks come one by one, which numpy is slow at
_MOST_SETTINGS = 24
_MOST_CHANNELS = 4
_LINK_CHANNEL = re.compile(r"link(\d+)")  # where a link is, behind an elastic transmission
_CLOSED, _LINE, _CHAIN, _BASE, _TOOL, _VALUES = 0, 1, 2, slice(3, 10), slice(10, 17), slice(17, None)


class TickCounts:
    """How many ticks an arm spent at each of some numbered places."""

    def __init__(self) -> None:
        self.moving: Counter[int] = Counter()
        self.resting: Counter[int] = Counter()

    def add(self, numbers: Array, is_moving: Any) -> None:
        for total, rows in ((self.moving, is_moving), (self.resting, ~is_moving)):
            distinct, ticks = np.unique(numbers[rows].astype(np.int64), return_counts=True)
            total.update(dict(zip(distinct.tolist(), ticks.tolist(), strict=True)))

    def seconds(self) -> Iterator[tuple[int, float, float]]:
        """Each number but 0, with its time in motion and at rest."""
        for number in filter(None, self.moving + self.resting):
            yield number, self.moving[number] * TICK_S, self.resting[number] * TICK_S


class Motion:
    def __init__(self, figure: Figure, listings: Listings, chains: CallChains, detail: int) -> None:
        self._figure, self._robot = figure, figure.robot
        self._listings, self._chains = listings, chains
        self._record = Thinned(detail, FRAME_TICKS)
        self._waiting: list[tuple[ArmTicks, Array, bool]] = []
        self._waiting_ticks = 0
        self._previous: Array | None = None
        self._columns: dict[str, slice] = {}  # of each quantity in the record
        self._settings: list[dict[str, Pose]] = []
        self._uncounted = np.zeros((0, 2)), np.zeros(0, bool)
        self.by_line, self.by_chain = TickCounts(), TickCounts()

    def note_frames(self, frames: dict[str, Pose]) -> None:
        """A frame that rides on a part is elsewhere each time, and must leave room for the others."""
        most = _MOST_SETTINGS // 2 if "CARRIER" in frames else _MOST_SETTINGS
        if len(self._settings) < most and frames not in self._settings:
            self._settings.append(frames)

    def add(self, ticks: ArmTicks, places: dict[int, Place], stack: Sequence[Call], hand_is_closed: bool) -> None:
        """`stack` is where the arm's program stands."""
        own = ticks.setpoints.lines
        lines = np.zeros(len(own))
        for line, place in places.items():
            lines[own == line] = self._listings.number(place)
        moves = ticks.numbered_moves(self._listings.number)  # two files may each have a move on a line
        lines = np.where(moves > 0, moves, lines)
        chains = ticks.by_move(map(self._chains.number, ticks.stacks))
        chains[own == 0] = self._chains.number(stack)
        self._waiting.append((ticks, np.column_stack([lines, chains]), hand_is_closed))
        self._waiting_ticks += len(lines)
        if self._waiting_ticks >= _BATCH_TICKS or len(self._waiting) >= _BATCH_BLOCKS:
            self._digest()

    def data(self, points: list[NamedPoint]) -> dict[str, Any]:
        self._digest()
        figure, buckets = self._figure, self._record.buckets()
        states = np.vstack([buckets.first, buckets.last[-1:]])
        parts = {"value": states[:, _VALUES], "low": buckets.low, "high": buckets.high}
        joints = parts["value"][:, self._columns["position"]] * self._robot.units
        stances = figure.stances(joints, pose_from(states[:, _BASE].T), pose_from(states[:, _TOOL].T))
        path = stances[:, TOOL_POSITION]
        return {
            **figure.description(),
            "ticks": packed(np.append(buckets.start, self._record.count - 1), np.float64),
            "lines": packed(states[:, _LINE], np.float64),
            "chains": packed(states[:, _CHAIN], np.int32),
            "closed": packed(states[:, _CLOSED]),
            "stances": packed(stances),
            "series": {
                name: {part: packed(rows[:, columns].T) for part, rows in parts.items()}
                for name, columns in self._columns.items()
            },
            "landmarks": landmarks(
                self._robot, points, self._settings, lambda pose: np.square(path - pose.position).sum(axis=1).min()
            ),
        }

    def _digest(self) -> None:
        if not self._waiting:
            return
        blocks, line_parts, closed = zip(*self._waiting, strict=True)
        self._waiting, self._waiting_ticks = [], 0
        counts, lines = [len(part) for part in line_parts], np.concatenate(line_parts)
        setpoints = np.vstack([block.setpoints.positions for block in blocks])
        velocities = np.vstack([block.setpoints.velocities for block in blocks])
        speed, frames = self._tool_motion(blocks, setpoints)
        units = self._robot.units
        series = {"tool": speed[:, None], "position": setpoints / units, "speed": velocities / units}
        if feedback := [block.feedback for block in blocks if block.feedback]:
            series |= self._measured(feedback, setpoints, pose_from(frames[:, 7:].T))
        edges = pairwise(accumulate((part.shape[1] for part in series.values()), initial=0))
        self._columns = {name: slice(*edge) for name, edge in zip(series, edges, strict=True)}
        values = np.hstack(list(series.values()))
        self._record.add(np.column_stack([np.repeat(closed, counts), lines, frames, values]), values)
        self._count_time(lines, velocities.any(axis=1))

    def _measured(self, feedback: list[Feedback], setpoints: Array, tool: Pose) -> dict[str, Array]:
        units, joints = self._robot.units, np.vstack([each.positions for each in feedback])
        series = {"position": joints / units, "error": (setpoints - joints) / units}
        if torques := [each.torques for each in feedback if each.torques is not None]:
            series["torque"] = np.vstack(torques)
        links, others = joints.copy(), []
        for name in feedback[0].channels:
            values = np.concatenate([each.channels[name] for each in feedback])
            if found := _LINK_CHANNEL.fullmatch(name):
                links[:, int(found[1]) - 1] = values * units[int(found[1]) - 1]
            else:
                others.append((f"channel {name}", values[:, None]))
        aim, reached = (
            table(self._robot.flange(list(rows.T)).transform(tool.position), len(rows)) for rows in (setpoints, links)
        )
        series["tracking"] = 1000 * np.linalg.norm(reached - aim, axis=1, keepdims=True)
        return series | dict(others[:_MOST_CHANNELS])

    def _count_time(self, lines: Array, is_moving: Any) -> None:
        """`lines` has a line and a chain of calls for each tick.

        A tick counts once the next has come, since the last of a run marks its end and takes no time.
        """
        lines, is_moving = (np.concatenate(pair) for pair in zip(self._uncounted, (lines, is_moving), strict=True))
        self._uncounted, lines, is_moving = (lines[-1:], is_moving[-1:]), lines[:-1], is_moving[:-1]
        self.by_line.add(lines[:, 0], is_moving)
        self.by_chain.add(lines[:, 1], is_moving)

    def _tool_motion(self, blocks: tuple[ArmTicks, ...], setpoints: Array) -> tuple[Array, Array]:
        """The tool's speed, and the base and tool in force. A change of tool is a jump, but no speed."""
        stretches = [
            (frames, end - begin)
            for block in blocks
            for (begin, frames), (end, _) in zip(
                block.frames, [*block.frames[1:], (len(block.setpoints.lines), None)], strict=True
            )
        ]
        joints = np.vstack([setpoints[:1] if self._previous is None else self._previous, setpoints])
        self._previous = setpoints[-1:]
        speed, poses, begin = np.zeros(len(setpoints)), np.zeros((len(setpoints), 14)), 0
        for frames, group in groupby(stretches, key=lambda stretch: stretch[0]):
            end = begin + sum(count for _, count in group)
            axes = list(joints[begin : end + 1].T)
            tool = frames.at(axes).pose_at(self._robot.flange(axes))
            steps = np.diff(table(tool.position, end + 1 - begin), axis=0)
            speed[begin:end] = np.linalg.norm(steps, axis=1) / TICK_S
            poses[begin:end] = pose_numbers(frames.base_in_world) + pose_numbers(
                Pose() if frames.remote else frames.tool
            )
            begin = end
        return speed, poses
