"""Closed forms for six turning axes, of which the second and third are parallel."""

import math
from collections.abc import Sequence

from pdlang.geometry.algebra import Number, Vector
from pdlang.geometry.lines import Line
from pdlang.geometry.pose import Pose
from pdlang.kernels import Record
from pdlang.robots.chain import Chain
from pdlang.robots.ik.model import OFFSET_WRIST, SPHERICAL_WRIST
from pdlang.robots.kinematics import Joints, ReachError
from pdlang.robots.solvers.base import ClosedForm
from pdlang.robots.solvers.parts import Elbow, Shoulder, Wrist

APART = 0.01  # metres, or a sine: lines that are nearer than this do not make a link or a joint of their own


class _SixAxes(ClosedForm):
    """The wrist centre is where axes 5 and 6 meet."""

    flag_names = "SEW"
    turn_axes = (3, 5, 4)
    plain_wrist = 0.5  # a value of axis 5 without W

    @classmethod
    def misfit(cls, chain: Chain) -> float:
        """How far the chain is from this structure, in metres or radians."""
        if chain.axis_slides != (False,) * 6:
            return math.inf
        first, second, third, fourth, fifth, sixth = lines = chain.lines(chain.at_zero)
        if min(first.sine_to(second), fourth.sine_to(fifth), fifth.sine_to(sixth)) < APART:
            return math.inf
        centre = fifth.nearest_to(sixth)
        if min(second.distance_to(third.point), third.distance_to(cls._placed(lines, centre))) < APART:
            return math.inf
        return float(max(second.sine_to(third), sixth.distance_to(centre), cls._fourth_misfit(lines, centre)))

    def describe(self, arm: Record) -> None:
        super().describe(arm)
        zero, lines = self.chain.at_zero, self.lines
        arm["centre"] = centre = lines[4].nearest_to(lines[5])
        arm["shoulder"] = shoulder = Shoulder.of(lines[0], lines[1], centre)
        arm["elbow"] = Elbow.of(lines[1], lines[2], self._placed(lines, centre), shoulder.forward_tilt)
        arm["wrist"] = Wrist.of(lines[3].direction, lines[4].direction, lines[5].direction, self.plain_wrist)
        arm["centre_in_link"] = zero[4].inverse().transform(centre)
        arm["shoulder_in_link"] = zero[1].inverse().transform(lines[1].nearest_to(lines[0]))
        arm["flag_links"] = range(6)

    @staticmethod
    def _fourth_misfit(lines: Sequence[Line], centre: Vector) -> Number:
        return lines[3].distance_to(centre)

    @staticmethod
    def _placed(lines: Sequence[Line], centre: Vector) -> Vector:
        """The point that axes 2 and 3 place."""
        return centre


class SphericalWrist(_SixAxes):
    """The last three axes meet in a point, as on most industrial arms."""

    family = SPHERICAL_WRIST
    method = "closed form, spherical wrist"


class OffsetWrist(_SixAxes):
    """Axes 2, 3 and 4 are parallel, as on Universal Robots' arms."""

    family = OFFSET_WRIST
    method = "closed form, offset wrist"
    plain_wrist = -0.5  # as these arms usually stand, with the tool down

    @staticmethod
    def _fourth_misfit(lines: Sequence[Line], centre: Vector) -> Number:
        return lines[3].sine_to(lines[1])

    @staticmethod
    def _placed(lines: Sequence[Line], centre: Vector) -> Vector:
        return lines[3].point

    def solve(self, flange: Pose, flags: str, near: Sequence[float]) -> Joints:
        """At the wrist singularity the pitch is free, but the elbow may not reach the present one."""
        failures = []
        for change in sorted(range(-17, 19), key=abs):
            try:
                return super().solve(flange, flags, (*near[:3], near[3] + change * math.pi / 18, *near[4:]))
            except ReachError as error:
                failures.append(error)
        raise failures[0]
