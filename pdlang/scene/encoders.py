"""Estimate how a belt runs from the counts of its encoder, which come in steps and at uneven times."""

import math
from collections import deque
from statistics import linear_regression

from pdlang.geometry.belt_motion import BeltMotion
from pdlang.geometry.pose import MM

_WINDOW_S = 0.06  # of the readings through which a line is fitted; a longer one is smoother, but lags on a ramp
_MOST_READINGS = 64
_PATIENCE = 2.5  # the belt counts as stopped after so many usual intervals without a new count
_LONGEST_INTERVAL_S = 0.5


class Encoder:
    def __init__(self, counts_per_mm: float, bits: int) -> None:
        self.motion = BeltMotion(0.0, 0.0, 0.0, 0.0)
        self.due_s = math.inf  # when the belt counts as stopped
        self._per_count, self._modulus = MM / counts_per_mm, 1 << bits
        self._count: int | None = None
        self._total = 0
        self._readings: deque[tuple[float, float]] = deque(maxlen=_MOST_READINGS)

    def read(self, time_s: float, count: int) -> None:
        """The port has changed. At the start, a count only says where the counter stands."""
        half, readings = self._modulus // 2, self._readings
        if time_s > 0 and self._count is not None:
            self._total += (count - self._count + half) % self._modulus - half
        self._count, travel = count, self._total * self._per_count
        if readings and readings[-1][0] == time_s:
            readings.pop()
        if readings and time_s - readings[-1][0] > _LONGEST_INTERVAL_S:
            readings.clear()
        readings.append((time_s, travel))
        while len(readings) > 2 and readings[0][0] < time_s - _WINDOW_S:
            readings.popleft()
        if len(readings) == 1:
            self.motion, self.due_s = BeltMotion(time_s, travel, 0.0, 0.0), math.inf
            return
        ages, travels = [at_s - time_s for at_s, _ in readings], [each for _, each in readings]
        speed, fitted = linear_regression(ages, travels)
        self.motion = BeltMotion(time_s, fitted, speed, speed)
        self.due_s = time_s + _PATIENCE * max(-ages[-2], -ages[0] / (len(ages) - 1))

    def update(self, time_s: float) -> None:
        if time_s >= self.due_s:
            self.motion, self.due_s = BeltMotion(time_s, self._readings[-1][1], 0.0, 0.0), math.inf
