"""Seeded series of random moves, given straight to a motion queue and judged from its set-points alone.

A fifth of the moves end beside a singularity, or pass one closely. A refusal counts as a fault if the judge's own
solver can follow the move.
"""

import math
import random
from collections import Counter

import numpy as np
from msgspec.structs import replace

from pdlang import TICK_S, Pose, RunError
from pdlang.geometry.frames import CarrierLink, Frames
from pdlang.motion.move import Corner, Fly, Move, Orientation, Speeds, Style, TimeLaw, Trajectory
from pdlang.motion.queue import MotionQueue
from pdlang.motion.weave import WaveShape, weave_of
from pdlang.robots.draft import with_auxiliary
from pdlang.robots.tables import AuxiliaryTable
from support import judge

# By how much a finite difference may pass a limit
SLACK = {
    "axis speed": 1.001,
    "axis acceleration": 1.01,
    "axis jerk": 1.02,
    "tool speed": 1.005,
    "tool acceleration": 1.02,
}

SINGULAR_SHARE = 0.26  # that a series aims for; a fifth results, since some arms and some postures have none

_TOOLS = [Pose.from_mm_deg(*each) for each in [(0, 0, 0, 0, 0, 0), (0, 0, 150, 0, 0, 0), (40, -20, 100, 0, 30, 0)]]
_STEPS = (0, 1e-9, 1e-6, 1e-4, 0.003, 0.003, 0.01, 0.01, 0.03, 0.03, 0.1, 0.1)  # shares of each axis's travel
_SHARES = (0.3, 0.6, 1.0, 1.0, 1.0)
_ORIENTATIONS = [Orientation.SWING_AND_SPIN] * 9 + list(Orientation)[1:]
_DISTANCES = (1e-6, 1e-5, 5e-4, 0.005, 0.05)


class Series:
    """`counts` has the fates of the moves. `worst` has the highest share of each limit, and `faults` what failed."""

    def __init__(self, robot, seed, law, moves=40, singular_share=SINGULAR_SHARE):
        self.robot, self.random, self.law = robot, random.Random(seed), TimeLaw(law)
        self.singular_share = singular_share
        self.counts, self.worst, self.faults = Counter(), {}, []
        self.frames = self._frames()
        self.arm = judge.description(robot, self.frames.tool)
        self.low, self.high = np.array([(axis.low, axis.high) for axis in robot.axes]).T
        self.is_disturbed = self.random.random() < 0.3
        self.queue = MotionQueue(robot, self._near(robot.home, 0.1))
        self.queue.time_law = self.law
        self.start, self.tick, self.samples, self.made = self.queue.end_joints, 0, [], []
        while self.counts["tried"] < moves:
            self._append(self._short_run() if self.random.random() < 0.01 else self._next_moves())
        self.queue.set_override(1.0, self.queue.now_s)
        self._advance(self.queue.rest_s + 2 * TICK_S)
        self._judge()

    # Making moves

    def _near(self, joints, step):
        travel = np.minimum(self.high - self.low, math.tau)
        for _ in range(20):
            shares = [self.random.uniform(-step, step) * (self.random.random() < 0.8) for _ in joints]
            if self._is_in_range(found := tuple((joints + travel * shares).clip(self.low, self.high).tolist())):
                return found
        return joints

    def _is_in_range(self, joints):
        try:
            self.robot.check_range(joints)
        except RunError:
            return False
        return True

    def _beside_a_singularity(self, joints):
        """By the secant method on one axis. None if that finds nothing in range."""
        kinematics, joints = self.robot.kinematics, list(self._near(joints, 0.03))
        flag = self.random.choice(kinematics.flag_names)
        own = self.robot.arm_axes
        free = [axis for axis in range(own) if axis not in kinematics.held_axes]
        axis = free[{"S": 1, "E": 2, "W": 4}[flag] if len(free) == 6 else 1]
        before, side_before = joints[axis], kinematics.sides(joints[:own])[flag]
        joints[axis] += 0.1
        for _ in range(12):
            side = kinematics.sides(joints[:own])[flag]
            if abs(side) < 1e-12 or side == side_before:
                break
            before, side_before, joints[axis] = (
                joints[axis],
                side,
                joints[axis] - side * (joints[axis] - before) / (side - side_before),
            )
        joints[axis] += self.random.choice((-1, 0, 1, 1, -1)) * 10 ** self.random.uniform(-8, -1.5)
        return tuple(joints) if abs(side) < 1e-12 and self._is_in_range(joints) else None

    def _frames(self):
        return Frames(tool=self.random.choice(_TOOLS))

    def _pose(self, joints):
        return self.frames.at(joints).pose_at(self.robot.flange(joints))

    def _style(self):
        limits, choice = self.robot.cartesian, self.random.choice
        speed = choice(_SHARES)
        linear = min(choice((0.25, 0.5, 1.0, 9.0)), limits.linear_speed) * speed
        accelerations = limits.linear_acceleration, limits.angular_acceleration, choice(_SHARES), choice(_SHARES)
        speeds = Speeds(linear, limits.angular_speed * speed, *accelerations)
        axis_speeds = tuple((speed * self.robot.speeds).tolist())
        return Style(speeds, axis_speeds, self.frames, choice(_ORIENTATIONS), self.random.random() < 0.1, False)

    def _fly(self):
        choice = self.random.choice
        corner = choice([None, None, Corner.OVERLAP, *Corner])
        return corner and Fly(corner, choice((0.1, 0.6, 1.0, 1.0)), choice(_DISTANCES), choice((0.2, 0.5, 1.0)))

    def _next_moves(self):
        """One, as a loop issues them, or a few that are planned ahead."""
        moves, joints = [], self.queue.end_joints
        for _ in range(self.random.choice((1, 1, 1, 4))):
            trajectory = self.random.choice(
                [Trajectory.JOINT, Trajectory.LINEAR, Trajectory.LINEAR, Trajectory.CIRCULAR]
            )
            move, step = Move(trajectory, self._style(), fly=self._fly()), self.random.choice(_STEPS)
            wants_singular = (
                self.robot.kinematics.flag_names
                and self.counts["singular"] < self.singular_share * self.counts["made up"]
            )
            singular = self._beside_a_singularity(joints) if wants_singular else None
            start, joints = joints, singular or self._near(joints, step)
            move.pose, move.configuration = self._pose(joints), self.robot.configuration(joints)
            if trajectory is Trajectory.CIRCULAR:
                move.via = self._pose(self._near(tuple(np.add(start, joints) / 2), max(step, 0.01) / 4)).position
            elif trajectory is Trajectory.LINEAR and singular and self.random.random() < 0.5:
                move.pose = self._as_far_beyond(self._pose(start), move.pose)
            elif trajectory is Trajectory.JOINT and (self.robot.carried_axes or self.random.random() < 0.5):
                move.pose, move.configuration, move.joints = None, None, joints
            if move.pose and len(joints) > self.robot.arm_axes:
                move.joints = (*[None] * self.robot.arm_axes, *joints[self.robot.arm_axes :])
            self.counts.update({"made up": 1, "singular": bool(singular)})
            moves.append(move)
        return moves

    def _as_far_beyond(self, start, middle):
        position = tuple((2 * np.array(middle.position) - start.position).tolist())
        return Pose(position, (middle @ start.inverse() @ middle).rotation)

    def _short_run(self):
        """Rounded points on a gentle curve, as CAD gives them."""
        start, style, fly = self.queue.end_joints, self._style(), self._fly() or Fly()
        ends = np.array([start, self._near(start, 0.005)])
        poses = (
            self._pose(tuple((share * ends[1] + (1 - share) * ends[0]).tolist())) for share in np.arange(1, 16) / 15
        )
        self.counts["made up"] += 15
        return [
            Move(Trajectory.LINEAR, style, Pose.from_mm_deg(*np.round(pose.to_mm_deg(), 2).tolist()), fly=fly)
            for pose in poses
        ]

    # Running them

    def _append(self, moves):
        queue = self.queue
        while moves:
            for line, move in enumerate(moves, len(self.made) + 1):
                move.line = line
            try:
                taken = queue.append(moves)
            except RunError as error:
                self._judge_refusal(moves[0], error)
                self.counts.update(("tried", "refused"))
                return
            self.counts["tried"] += len(taken)
            self.made += taken
            moves = moves[len(taken) :]
        self._disturb()
        self._let_time_pass()

    def _let_time_pass(self):
        late_s = self.random.choice((0, 0, 0, 0.2)) * self.random.random()
        self._advance(max(self.queue.start_time(self.made[-1]), self.queue.now_s) + late_s)

    def _disturb(self):
        queue = self.queue
        if self.is_disturbed and self.random.random() < 0.4:
            self._advance(queue.now_s + 0.3 * self.random.random())
            if self.random.random() < 0.5:
                queue.set_override(0.0)
                self._advance(queue.now_s + self.random.choice((0.003, 0.04, 0.7)))
            queue.set_override(self.random.choice((0.4, 0.75, 1.0, 1.0)), math.ceil(queue.now_s / TICK_S) * TICK_S)

    def _advance(self, time_s):
        end = math.ceil(time_s / TICK_S)
        if end > self.tick:
            self.samples.append(self.queue.sample(np.arange(self.tick, end) * TICK_S))
        self.tick = max(end, self.tick)
        self.queue.advance(time_s)

    # Judging them

    def _judge_refusal(self, move, error):
        robot, start = self.robot, self.queue.end_joints
        if move.trajectory is not Trajectory.JOINT:
            if move.style.orientation is not Orientation.SWING_AND_SPIN or "VIA" in error.message:
                return
            path = judge.cartesian_path(self._pose(start).to_matrix(), move.pose.to_matrix(), move.via)
            free = np.array([axis for axis in range(len(start)) if axis not in robot.carried_axes])
            ranges = [np.array(column) for column in zip(*(each[1:4] for each in robot.ranges), strict=True)]
            self.counts["refusals judged"] += 1
            if not judge.can_follow(self.arm, path, np.array(start), free, *ranges):
                return
        self.faults.append(f"move {move.line} can be made, but: {error.message}")
        self.refused = start, move

    def _judge(self):
        robot = self.robot
        joints = np.concatenate([[self.start], *(each.positions for each in self.samples)])
        lines = np.concatenate([[0], *(each.lines for each in self.samples)])
        self.joints, self.lines, self.counts["ticks"] = joints, lines, len(joints)
        if not np.isfinite(joints).all():
            self.faults.append("a set-point is not finite")
            return
        least, most, speed, acceleration, jerk = judge.axis_extremes(joints, TICK_S)
        if (least < self.low - 1e-8).any() or (most > self.high + 1e-8).any():
            self.faults.append("an axis leaves its range")
        if math.dist(joints[-1], self.queue.end_joints) > 1e-8:
            self.faults.append("it does not end where its moves lead")
        self.worst["axis speed"] = (speed / robot.speeds).max()
        self.worst["axis acceleration"] = (acceleration / robot.accelerations).max()
        if self.law is TimeLaw.S_CURVE and not self.is_disturbed:  # a hold or an override need not keep it
            self.worst["axis jerk"] = (jerk / np.minimum(robot.accelerations / 0.05, robot.jerks)).max()
        self._judge_tool(joints, lines)
        self.faults += [
            f"{name} at {share:.4f} of its limit" for name, share in self.worst.items() if share > SLACK[name]
        ]

    def _judge_tool(self, joints, lines):
        self.tool_shares = shares = judge.tool_rates(self.arm, joints, TICK_S) / self._tool_limits(lines)
        self.worst["tool speed"], self.worst["tool acceleration"] = shares[:, :2].max(), shares[:, 2:].max()

    def _tool_limits(self, lines):
        """By tick. None holds in a joint move or in a blend beside one, and a blend may have either move's speed."""
        moving = [queued for queued in self.made if not queued.segment.stands_still]
        limits = np.full((len(self.made) + 1, 4), math.inf)
        for before, queued in zip([None, *moving], moving, strict=False):
            is_blended = queued.start_coordinate < queued.segment_coordinate
            moves = [queued.move, before.move] if is_blended else [queued.move]
            if all(move.trajectory is not Trajectory.JOINT for move in moves):
                limits[queued.move.line] = np.max([move.style.speeds[:4] for move in moves], axis=0)
        by_tick = limits[lines]
        for tick in np.flatnonzero(np.diff(lines) > 1):  # a move may be over between two ticks
            passed = [queued.move.line for queued in moving if lines[tick] < queued.move.line < lines[tick + 1]]
            by_tick[tick] = limits[[lines[tick], *passed]].max(axis=0)
        by_tick[1:-1] = np.maximum(np.maximum(by_tick[:-2], by_tick[2:]), by_tick[1:-1])  # differences span ticks
        return by_tick


class ProcessSeries(Series):
    """On a positioner with two axes, and half of the moves with a weave. Only the axes are judged."""

    def __init__(self, robot, *arguments, **keywords):
        x, y, z = (1000 * np.array(robot.flange(robot.home).position)).tolist()
        table = {"kind": "rotary", "range": (-400.0, 400.0), "speed": 120.0}
        tilting = AuxiliaryTable(**table, at=(x, y, z - 200, 90.0, 90.0, 0.0))
        turning = AuxiliaryTable(**table, at=(0.0, 0.0, 0.0, 180.0, 90.0, 90.0), on="aux1")
        super().__init__(with_auxiliary(robot, [tilting, turning]), *arguments, **keywords)

    def _frames(self):
        axes = range(self.robot.arm_axes, len(self.robot.axes) - self.random.randrange(2))
        return super()._frames()._replace(carrier=tuple(CarrierLink(self.robot.axes[i].joint.origin, i) for i in axes))

    def _style(self):
        style, choice = super()._style(), self.random.choice
        if self.random.random() < 0.5:
            return style
        speed = choice((0.05, 0.15))
        dwells_s = choice(((0, 0, 0), (0.05, 0, 0.02), (0.03, 0.03, 0.03)))
        pace = choice(((0.02, 0.0), (0.0, 0.05)))
        shape = WaveShape(
            choice((0.0, 0.001, 0.004)), 0.002, dwells_s, choice((0.0, 0.7)), choice((True, False)), *pace
        )
        return replace(style, speeds=style.speeds._replace(linear=speed), weave=weave_of(shape, speed))

    def _judge_refusal(self, move, error):
        if move.trajectory is Trajectory.JOINT:
            super()._judge_refusal(move, error)

    def _judge_tool(self, joints, lines):
        self.counts["weaving"] = sum(bool(queued.move.style.weave and queued.segment.length) for queued in self.made)


class CurveSeries(Series):
    """A long path of rounded points, with a corner now and then. It comes in windows of any size and at any time."""

    step = None  # of the joints, from one point to the next

    def _next_moves(self):
        choice = self.random.choice
        if self.step is None or self.random.random() < 0.2:
            self.style, self.fly, self.decimals = self._style(), self._fly() or Fly(), choice((1, 2, 6))
            self.here = np.array(self.queue.end_joints)
            self.step = np.subtract(self._near(self.queue.end_joints, choice((2e-5, 1e-4, 5e-4))), self.here)
        moves, count = [], choice((1, 3, 10, 30, 100))
        for _ in range(count):
            self.step += np.roll(self.step, 1) * 0.01 - self.step * 0.005
            self.here = self.here + self.step * ~np.isin(range(len(self.step)), self.robot.carried_axes)
            pose = Pose.from_mm_deg(
                *np.round(self._pose(tuple(self.here.tolist())).to_mm_deg(), self.decimals).tolist()
            )
            moves.append(Move(Trajectory.LINEAR, self.style, pose, fly=self.fly))
        self.counts["made up"] += count
        return moves

    def _let_time_pass(self):
        """So that the next window comes early, or just in time, or late."""
        share = self.random.choice((0, 0, 0.3, 0.8, 1))
        self._advance(self.queue.now_s + share * (self.queue.rest_s - self.queue.now_s))
