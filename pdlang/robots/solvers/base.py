"""What the solvers share: above all, the refusal of poses that an arm with few axes cannot take."""

from collections.abc import Sequence

import numpy as np

from pdlang.geometry.algebra import Number, conjugate, cross, dot, multiply, norm, rotate, subtract
from pdlang.geometry.pose import DEGREE, MM, Pose
from pdlang.geometry.tolerances import OFF_POSITION
from pdlang.kernels import Record
from pdlang.robots.chain import Chain
from pdlang.robots.ik.entries import pose_row
from pdlang.robots.kinematics import Joints, Kinematics, ReachError

_ANY_ORIENTATION = "\nto let targets state any orientation, write ignore_orientation = true in a robot file"


class Solver(Kinematics):
    def __init__(self, slides: Sequence[bool]) -> None:
        self.slides = tuple(slides)
        self.freedom = len(self.slides)

    def solve(self, flange: Pose, flags: str, near: Sequence[float]) -> Joints:
        joints = super().solve(flange, flags, near)
        if self.freedom < 6:
            self.check_near_enough(flange, joints)
        return joints

    def check_target(self, flange: Pose, near: Sequence[float], tool: Pose | None) -> None:
        if self.freedom >= 6:
            return
        if self.places_only and (tool is None or self._tool_point_moves(tool, near)):
            raise ReachError(
                f"an arm with {len(self.slides)} axes cannot keep this tool on a path: no axis is left to steer it",
                "use a JOINT move, or make the tool a part of the last link in the robot file",
            )
        on_branch = self.solve_near(flange, np.array(near, dtype=float)[:, None])
        if np.isfinite(on_branch).all():
            self.check_near_enough(flange, on_branch[:, 0].tolist())
        else:
            self.solve(flange, self.flags(near), near)

    def check_near_enough(self, flange: Pose, joints: Sequence[float]) -> None:
        """For an arm with few axes: raise, and say by how much it misses a target, unless these joints will do."""
        nearest = self.flange(joints)
        distance, angle = _miss(nearest, flange)
        if not np.isfinite(distance + angle):
            raise ReachError("the target is out of reach")
        tilted = angle > self.off_angle and not self.ignores_orientation
        if distance <= OFF_POSITION and not tilted:
            return
        faults = []
        if distance > OFF_POSITION:
            faults.append(f"its position is {distance / MM:.2f} mm out of reach")
        if tilted:
            faults.append(f"its orientation is {angle / DEGREE:.2f} degrees from what the axes allow there")
        numbers = ", ".join(f"{round(float(number), 3) + 0.0:.10g}" for number in nearest.to_mm_deg())
        hint = f"the flange can go to POS({numbers}) in the base frame"
        if self.places_only and distance <= OFF_POSITION:
            hint += _ANY_ORIENTATION
        raise ReachError(f"an arm with {len(self.slides)} axes cannot take this pose: {', and '.join(faults)}", hint)

    def _tool_point_moves(self, tool: Pose, joints: Sequence[float]) -> bool:
        offset = rotate(self.flange(joints).rotation, tool.position)
        return bool(np.max(norm(cross(tuple(self.jacobian(joints)[3:]), offset))) > OFF_POSITION)


class ChainSolver(Solver):
    chain: Chain

    def __init__(self, chain: Chain) -> None:
        super().__init__(chain.axis_slides)
        self.chain = chain

    def frames(self, joints: Sequence[Number]) -> list[Pose]:
        return self.chain.frames(joints)


class ClosedForm(ChainSolver):
    def __init__(self, chain: Chain) -> None:
        super().__init__(chain)
        self.lines = chain.lines(chain.at_zero)

    def describe(self, arm: Record) -> None:
        super().describe(arm)
        arm["from_zero"] = pose_row(self.chain.at_zero[-1].inverse())
        arm["points"][: len(self.lines)], arm["directions"][: len(self.lines)] = zip(*self.lines, strict=True)


def _miss(actual: Pose, wanted: Pose) -> tuple[Number, Number]:
    w, x, y, z = multiply(conjugate(actual.rotation), wanted.rotation)
    gap = subtract(actual.position, wanted.position)
    return np.sqrt(dot(gap, gap)), 2 * np.atan2(norm((x, y, z)), np.abs(w))
