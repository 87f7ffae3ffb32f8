"""Closed forms for SCARA, planar and Cartesian arms."""

import math

import numpy as np

from pdlang.kernels import Record
from pdlang.robots.chain import Chain
from pdlang.robots.ik.model import CARTESIAN, PLANAR
from pdlang.robots.solvers.base import ClosedForm
from pdlang.robots.solvers.parts import Elbow
from pdlang.robots.solvers.six_axes import APART


class Planar(ClosedForm):
    """Two or three parallel axes that turn. A SCARA also has one, anywhere in the chain, that slides along them."""

    family = PLANAR
    flag_names = "E"

    def __init__(self, chain: Chain) -> None:
        super().__init__(chain)
        self._turning = [index for index, slides in enumerate(self.slides) if not slides]
        self.turn_axes, self.places_only = tuple(self._turning[2:]), len(self._turning) == 2
        self.ties_orientation = self.places_only
        self.method = "closed form, SCARA" if any(self.slides) else "closed form, planar"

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

    def describe(self, arm: Record) -> None:
        super().describe(arm)
        arm["flag_links"][:3] = shoulder, elbow, placed = [*self._turning, len(self.lines)][:3]
        arm["centre"] = point = self.chain.at_zero[placed].position
        arm["elbow"] = Elbow.of(self.lines[shoulder], self.lines[elbow], point, self.lines[elbow].direction)


class Cartesian(ClosedForm):
    """Three axes that slide, and then perhaps one that turns the tool."""

    family = CARTESIAN
    method = "closed form, Cartesian"

    def __init__(self, chain: Chain) -> None:
        super().__init__(chain)
        self.turn_axes = tuple(range(3, len(self.slides)))

    @staticmethod
    def misfit(chain: Chain) -> float:
        if chain.axis_slides not in ((True,) * 3, (True, True, True, False)):
            return math.inf
        volume = np.linalg.det([line.direction for line in chain.lines(chain.at_zero)[:3]])
        return 0.0 if abs(volume) > APART else math.inf

    def describe(self, arm: Record) -> None:
        super().describe(arm)
        arm["centre"] = self.chain.at_zero[3].position
        arm["to_axes"] = np.linalg.inv([line.direction for line in self.lines[:3]]).T
