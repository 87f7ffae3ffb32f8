"""The delta robot: three motors above, each with an arm and a pair of rods, carry a level platform."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from pdlang.errors import PdlError
from pdlang.geometry.algebra import Z_AXIS, Array, Number, Vector, add, cross, dot, maths_for, scale, subtract
from pdlang.geometry.pose import MM, Pose
from pdlang.kernels import Record
from pdlang.robots.ik.forward import TOOL_DOWN, where_rods_meet
from pdlang.robots.ik.model import DELTA
from pdlang.robots.solvers.base import Solver

_OUTWARD: list[Vector] = [(math.cos(leg * math.tau / 3), math.sin(leg * math.tau / 3), 0.0) for leg in range(3)]


class Delta(Solver):
    """The first arm points along X. An axis is zero with its arm level, and positive downwards."""

    family = DELTA
    method = "closed form, delta"

    def __init__(self, height: float, base_radius: float, platform_radius: float, arm: float, rod: float) -> None:
        super().__init__([False] * 3)
        self.platform_radius, self.arm, self.rod = platform_radius, arm, rod
        # Moved inwards by the platform's radius, all three legs end in the flange.
        self._hips = [add(scale(out, base_radius - platform_radius), (0.0, 0.0, height)) for out in _OUTWARD]

    def describe(self, arm: Record) -> None:
        super().describe(arm)
        arm["delta"] = self._hips, _OUTWARD, self.arm, self.rod

    def frames(self, joints: Sequence[Number]) -> list[Pose]:
        first, second, third = self._knees(joints)
        centre, up, depth_sq = where_rods_meet(first, second, third, self.rod)
        depth = np.sqrt(np.where(depth_sq >= 0, depth_sq, np.nan))
        position = subtract(centre, scale(up, depth if depth.ndim else float(depth)))
        w, x, y, z = (part + 0 * position[0] for part in TOOL_DOWN)
        return [Pose(position, (w, x, y, z))]

    def why_out_of_reach(self, flange: Pose) -> str:
        """A rod must span from some point on its knee's circle to the flange."""
        gaps: list[float] = []
        for hip, out in zip(self._hips, _OUTWARD, strict=True):
            target = subtract(flange.position, hip)
            in_plane, aside = math.hypot(dot(target, out), target[2]), dot(target, cross(Z_AXIS, out))
            nearest, furthest = math.hypot(in_plane - self.arm, aside), math.hypot(in_plane + self.arm, aside)
            gaps += nearest - self.rod, self.rod - furthest
        return f"the target is out of reach: by at least {max(gaps) / MM:.2f} mm"

    def jacobian(self, joints: Sequence[float]) -> Array:
        rods, pushes = self._rods(joints)
        return np.vstack([np.linalg.solve(rods, np.diag(pushes * self.arm)), np.zeros((3, 3))])

    def margins(self, joints: Sequence[float]) -> dict[str, float]:
        rods, pushes = self._rods(joints)
        return {"elbow": float(np.abs(pushes).min()), "platform": float(abs(np.linalg.det(rods)))}

    def check_ranges(self, ranges: Array) -> None:
        """The rods must meet, with every knee outwards."""
        grid = np.array(list(itertools.product(*np.linspace(ranges[:, 0], ranges[:, 1], 7).T))).T
        if not (self._rods(list(grid))[1] > 0).all():
            raise PdlError("the rods do not meet all over these ranges", hint="narrow the ranges")

    def skeleton(self, joints: Sequence[Number]) -> list[list[Vector]]:
        flange, shifts = self.flange(joints).position, [scale(out, self.platform_radius) for out in _OUTWARD]
        legs = [
            [add(point, shift) for point in (hip, knee, flange)]
            for hip, knee, shift in zip(self._hips, self._knees(joints), shifts, strict=True)
        ]
        base, platform = ([leg[end] for leg in (*legs, legs[0])] for end in (0, -1))
        return [base, *legs, [*platform, flange]]

    def _knees(self, joints: Sequence[Number]) -> list[Vector]:
        return [add(hip, scale(way, self.arm)) for hip, way in zip(self._hips, _directions(joints), strict=True)]

    def _rods(self, joints: Sequence[Number]) -> tuple[Array, Array]:
        """The direction of each rod, and the share of its knee's speed that goes along it."""
        flange = self.flange(joints).position
        rods = [scale(subtract(flange, knee), 1 / self.rod) for knee in self._knees(joints)]
        swings = _directions([angle + math.pi / 2 for angle in joints])
        return np.array(rods), np.array([dot(rod, swing) for rod, swing in zip(rods, swings, strict=True)])


def _directions(joints: Sequence[Number]) -> list[Vector]:
    maths = maths_for(joints[0])
    return [(x * maths.cos(q), y * maths.cos(q), -maths.sin(q)) for (x, y, _), q in zip(_OUTWARD, joints, strict=True)]
