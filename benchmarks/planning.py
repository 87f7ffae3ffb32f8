"""Inverse kinematics beside EAIK, and the planning of a line beside EAIK with toppra. One thread each."""

from functools import partial

import numpy as np
import toppra
from eaik.IK_DH import DhRobot
from measure import cpu_seconds, report

import pdlang
from pdlang.geometry.pose import Pose
from pdlang.geometry.rotations import to_axes
from pdlang.motion.move import Corner, Fly, Move, Speeds, Style, Trajectory
from pdlang.motion.queue import MotionQueue
from pdlang.robots.ik.model import KERNELS

ROBOT = pdlang.load_robot("comau-six")
ARM = ROBOT.kinematics
PEER = DhRobot(
    np.radians([-90, 0, -90, 90, -90, 0]),
    np.array([ARM.a1, ARM.a2, ARM.a3, 0, 0, 0]),
    np.array([ARM.d1, 0, 0, ARM.d4, 0, ARM.d6]),
)
SIGNS, OFFSETS = np.array([-1, 1, -1, -1, 1, -1]), np.radians([0, -90, -90, 0, 0, 180])  # from axes to DH angles
POINTS = 1000


def matrices(poses):
    columns = np.array([*to_axes(poses.rotation), poses.position]).T
    return list(np.concatenate([columns, np.tile([0, 0, 0, 1.0], (len(columns), 1, 1))], axis=1))


def wrapped(angles):
    return (angles + np.pi) % (2 * np.pi) - np.pi


def along_a_path():
    """What the planner runs: one continuous branch through a row of poses. EAIK gives all branches of each."""
    joints = np.linspace(np.radians([-60, -20, -120, -90, 20, -150]), np.radians([60, 50, -50, 90, 100, 150]), 10_000)
    poses = ROBOT.flange(list(joints.T))
    theirs = matrices(poses)
    ours = ROBOT.follow(poses, joints[0]).T
    for own, peer in zip(ours[::50], PEER.IK_batched(theirs[::50], 1), strict=True):
        branches = (peer.Q[~peer.is_LS] - OFFSETS) * SIGNS
        assert np.abs(wrapped(own - branches)).max(axis=1).min() < 1e-6, "ours is one of the peer's branches"
    ours_s, peer_s = (
        cpu_seconds(lambda: ROBOT.follow(poses, joints[0])),
        cpu_seconds(lambda: PEER.IK_batched(theirs, 1)),
    )
    report("one branch along 10,000 poses: times as fast as EAIK", peer_s / ours_s, "x")


def peer_duration(start, poses):
    angles = [start * SIGNS + OFFSETS]
    for solution in PEER.IK_batched(poses[1:], 1):
        steps = wrapped(solution.Q - angles[-1])
        angles.append(angles[-1] + steps[np.abs(steps).sum(axis=1).argmin()])
    shares = np.linspace(0, 1, len(poses))
    limits = [
        toppra.constraint.JointVelocityConstraint(ROBOT.speeds),
        toppra.constraint.JointAccelerationConstraint(ROBOT.accelerations),
    ]
    path = toppra.SplineInterpolator(shares, np.array(angles))
    planner = toppra.algorithm.TOPPRA(limits, path, gridpoints=shares, parametrizer="ParametrizeConstAccel")
    return planner.compute_trajectory(0, 0).duration


def our_duration(start, moves):
    queue = MotionQueue(ROBOT, start)
    assert len(queue.append(moves)) == len(moves)
    return queue.rest_s


def line():
    """Only the axis limits apply, since toppra has no Cartesian ones."""
    first, last = Pose.from_mm_deg(700, -600, 400, 0, 180, 0), Pose.from_mm_deg(800, 600, 900, 0, 180, 0)
    start = ROBOT.reach(first, ROBOT.configuration(ROBOT.home), ROBOT.home, count_turns=False)
    points = np.linspace(first.position, last.position, POINTS)
    poses = matrices(Pose(tuple(points.T), tuple(np.tile(first.rotation, (POINTS, 1)).T)))
    style = Style(Speeds(1e3, 1e3, 1e6, 1e6), tuple(ROBOT.speeds))
    fly = Fly(Corner.WITHIN, distance=0.001, stress=1.0)
    whole = [Move(Trajectory.LINEAR, style, last)]
    pieces = [Move(Trajectory.LINEAR, style, Pose(tuple(p), first.rotation), fly=fly) for p in points[1:].tolist()]
    peer_s, best_s = cpu_seconds(lambda: peer_duration(start, poses)), peer_duration(start, poses)
    for way, moves in (("as one move", whole), ("as 999 flying moves", pieces)):
        ours_s = cpu_seconds(partial(our_duration, start, moves))
        report(f"a 1,000-point line {way}: times as fast as the peers", peer_s / ours_s, "x")
        report("  its duration over toppra's", 100 * (our_duration(start, moves) / best_s - 1), "%")


if __name__ == "__main__":
    KERNELS.compile()
    along_a_path()
    line()
