"""A line of 1,000 poses by the numerical solver, beside Robotics Toolbox's ik_LM at the same accuracy.

Each of the peer's solutions starts from the one before, which is its quickest way along a path.
"""

import numpy as np
import roboticstoolbox as rtb
from measure import cpu_seconds, report

import pdlang
from pdlang.robots.ik.entries import solve_poses
from pdlang.robots.ik.model import KERNELS
from pdlang.robots.solvers.numerical import Numerical

POSES = 1000
LINE_M = (0.1, 0.3, -0.15)
ACCURACY = 1e-9  # metres, and entries of the rotation matrix


def peer_model(chain):
    ets = rtb.ETS()
    for link in chain.links:
        assert link.axis == (0, 0, 1)
        ets = ets * rtb.ET.SE3(link.origin.to_matrix()) * rtb.ET.Rz()
    return rtb.Robot(ets * rtb.ET.SE3(chain.flange.to_matrix())).ets()


def compare(name):
    robot = pdlang.load_robot(name)
    ranges = np.array([axis[:2] for axis in robot.axes])
    solver, ets = Numerical(robot.chain, ranges, robot.kinematics.held_axes, None, False), peer_model(robot.chain)
    line = pdlang.Pose(tuple(np.outer(LINE_M, np.linspace(0, 1, POSES)))) @ robot.flange(robot.home)
    line = line._replace(rotation=tuple(np.full(POSES, part) for part in line.rotation))
    matrices = line.to_matrix()

    def ours():
        return solve_poses(solver.model, line, np.array(robot.home)[:, None].repeat(POSES, axis=1), is_one_path=True)

    def peer(method, damping):
        joints = [np.array(robot.home)]
        for matrix in matrices:
            # Its tolerance bounds half the squared error.
            found = ets.ik_LM(matrix, joints[-1], tol=ACCURACY**2 / 2, joint_limits=False, k=damping, method=method)
            joints.append(found.q if hasattr(found, "q") else found[0])
        return np.array(joints[1:]).T

    def error(joints):
        return np.abs(robot.flange(list(joints)).to_matrix() - matrices).max()

    settings = [("chan", 1.0), ("chan", 0.01), ("wampler", 1e-6), ("sugihara", 1e-6)]
    accurate = [setting for setting in settings if error(peer(*setting)) <= ACCURACY]
    ours_s, peer_s = cpu_seconds(ours, 9), min(cpu_seconds(lambda s=setting: peer(*s)) for setting in accurate)
    report(f"{name}: largest error", error(ours()), "")
    report(f"{name}: pdlang", ours_s * 1e3, "ms")
    report(f"{name}: ik_LM, with the quickest of {len(accurate)} settings", peer_s * 1e3, "ms")
    report(f"{name}: time over that of ik_LM", ours_s / peer_s, "x")


if __name__ == "__main__":
    KERNELS.compile()
    compare("ur5e")
    compare("iiwa7")
