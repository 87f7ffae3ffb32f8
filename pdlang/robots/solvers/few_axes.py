"""Closed forms for SCARA, planar and Cartesian arms."""

import math
from collections.abc import Sequence

import numpy as np

from pdlang.geometry.algebra import Number, dot, subtract
from pdlang.geometry.pose import Pose
from pdlang.robots.chain import Chain
from pdlang.robots.solvers.base import ChainSolver
from pdlang.robots.solvers.closed import Branch, ClosedForm
from pdlang.robots.solvers.parts import Elbow, twist
from pdlang.robots.solvers.six_axes import APART


class Planar(ChainSolver, ClosedForm):
    """Two or three parallel axes that turn. A SCARA also has one, anywhere in the chain, that slides along them."""

    def __init__(self, chain: Chain) -> None:
        super().__init__(chain)
        self.lines = chain.lines(chain.at_zero)
        self.turns = [index for index, slides in enumerate(self.slides) if not slides]
        self.turn_axes, self.places_only = tuple(self.turns[2:]), len(self.turns) == 2
        self.ties_orientation = self.places_only
        self.method = "closed form, SCARA" if any(self.slides) else "closed form, planar"
        shoulder, elbow = (self.lines[index] for index in self.turns[:2])
        self._point = self._placed(chain.at_zero).position
        self._from_zero = chain.at_zero[-1].inverse()
        self.elbow = Elbow(shoulder, elbow, self._point, elbow.direction)

    @staticmethod
    def misfit(chain: Chain) -> float:
        lines = chain.lines(chain.at_zero)
        turning = [line for line, slides in zip(lines, chain.axis_slides, strict=True) if not slides]
        if len(turning) not in (2, 3) or len(lines) > len(turning) + 1:
            return math.inf
        point = turning[2].point if turning[2:] else chain.at_zero[-1].position
        if min(turning[0].distance_to(turning[1].point), turning[1].distance_to(point)) < APART:
            return math.inf
        return float(max(line.sine_to(lines[0]) for line in lines))

    def _placed(self, frames: Sequence[Pose]) -> Pose:
        return frames[-1 if self.places_only else self.turns[2]]

    def sides_of(self, frames: Sequence[Pose]) -> dict[str, Number]:
        shoulder, elbow = (self.chain.lines(frames)[index] for index in self.turns[:2])
        return {"E": self.elbow.side(shoulder.point, elbow, self._placed(frames).position)}

    def joints_on(self, flanges: Pose, branch: Branch) -> Sequence[Number]:
        motion = flanges @ self._from_zero
        point = motion.transform(self._point)
        angles = list(self.elbow.solve(point, branch))
        if not self.places_only:
            *others, last = (self.lines[index].direction for index in self.turns)
            turned = sum(round(dot(axis, last)) * angle for axis, angle in zip(others, angles, strict=True))
            angles.append(twist(motion.rotation, last) - turned)
        shift = subtract(point, self._point)
        return [
            dot(shift, line.direction) if s else angles.pop(0) for line, s in zip(self.lines, self.slides, strict=True)
        ]


class Cartesian(ChainSolver, ClosedForm):
    """Three axes that slide, and then perhaps one that turns the tool."""

    method = "closed form, Cartesian"

    def __init__(self, chain: Chain) -> None:
        super().__init__(chain)
        lines = chain.lines(chain.at_zero)
        self._spindles = [line.direction for line in lines[3:]]
        self.turn_axes = (3,) * len(self._spindles)
        self._point, self._from_zero = chain.at_zero[3].position, chain.at_zero[-1].inverse()
        self._to_axes = np.linalg.inv([line.direction for line in lines[:3]]).T.tolist()

    @staticmethod
    def misfit(chain: Chain) -> float:
        if chain.axis_slides not in ((True,) * 3, (True, True, True, False)):
            return math.inf
        volume = np.linalg.det([line.direction for line in chain.lines(chain.at_zero)[:3]])
        return 0.0 if abs(volume) > APART else math.inf

    def joints_on(self, flanges: Pose, branch: Branch) -> Sequence[Number]:
        motion = flanges @ self._from_zero
        shift = subtract(motion.transform(self._point) if self._spindles else flanges.position, self._point)
        return [*(dot(row, shift) for row in self._to_axes), *(twist(motion.rotation, h) for h in self._spindles)]
