"""The kinematics of Comau's six-axis arms, which all have a spherical wrist."""

import math
from collections.abc import Sequence

import numpy as np

from pdlang.geometry.algebra import X_AXIS, Z_AXIS, Number, multiply, rotate
from pdlang.geometry.pose import IDENTITY, Pose
from pdlang.geometry.rotations import about
from pdlang.kernels import Record
from pdlang.robots.chain import Chain, DhRow, from_dh
from pdlang.robots.ik.model import COMAU
from pdlang.robots.kinematics import Kinematics

QUARTER = math.pi / 2


class ComauArm(Kinematics):
    """Lengths are those of the standard DH table. On a parallelogram arm, axis 3 is measured from the world."""

    chain: Chain
    family = COMAU
    slides = (False,) * 6
    flag_names = "SEW"
    turn_axes = (3, 5, 4)
    method = "closed form, spherical wrist"

    def __init__(self, d1: float, a1: float, a2: float, a3: float, d4: float, d6: float, parallelogram: bool):
        self.d1, self.a1, self.a2, self.a3, self.d4, self.d6 = d1, a1, a2, a3, d4, d6
        self.coupling = float(parallelogram)
        rows = [
            DhRow(0.0, d1, a1, -QUARTER, sign=-1.0),
            DhRow(-QUARTER, 0.0, a2, 0.0),
            DhRow(-QUARTER, 0.0, a3, -QUARTER, sign=-1.0),
            DhRow(0.0, d4, 0.0, QUARTER, sign=-1.0),
            DhRow(0.0, 0.0, 0.0, -QUARTER),
            DhRow(2 * QUARTER, d6, 0.0, 0.0, sign=-1.0),
        ]
        coupling = np.eye(6)
        coupling[2, 1] = parallelogram
        self.chain = from_dh(rows, coupling=coupling)

    def describe(self, arm: Record) -> None:
        super().describe(arm)
        forearm = math.hypot(self.a3, self.d4), math.atan2(self.d4, self.a3)
        arm["comau"] = self.d1, self.a1, self.a2, self.d6, self.coupling, *forearm

    def margins(self, joints: Sequence[float]) -> dict[str, float]:
        margins = super().margins(joints)
        return margins | {"shoulder": margins["shoulder"] / self.a2}

    def frames(self, joints: Sequence[Number]) -> list[Pose]:
        q1, q2, q3, q4, q5, q6 = joints
        table = [
            (-q1, self.d1, self.a1, -QUARTER),
            (q2 - QUARTER, 0.0, self.a2, 0.0),
            (-q3 - self.coupling * q2 - QUARTER, 0.0, self.a3, -QUARTER),
            (-q4, self.d4, 0.0, QUARTER),
            (q5, 0.0, 0.0, -QUARTER),
            (math.pi - q6, self.d6, 0.0, 0.0),
        ]
        frames = [IDENTITY]
        for theta, d, a, alpha in table:
            turn = about(Z_AXIS, theta)
            frames.append(frames[-1] @ Pose(rotate(turn, (a, 0.0, d)), multiply(turn, about(X_AXIS, alpha))))
        return frames[1:]
