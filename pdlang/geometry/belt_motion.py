"""How a belt runs. The scene moves its parts by this, and an arm that tracks it follows the same figures."""

from typing import NamedTuple

import numpy as np

from pdlang.geometry.algebra import Array


class BeltMotion(NamedTuple):
    """From `start_s` its speed changes steadily for `ramp_s`, and then stays. Metres and seconds."""

    start_s: float
    travel: float  # at `start_s`, like the speed
    speed: float
    end_speed: float
    ramp_s: float = 0.0

    def travel_at(self, times: Array) -> Array:
        elapsed = times - self.start_s
        if not self.ramp_s:
            return self.travel + self.end_speed * elapsed
        left = self.ramp_s - np.minimum(elapsed, self.ramp_s)
        behind = (self.end_speed - self.speed) * (self.ramp_s - left * left / self.ramp_s) / 2
        return np.asarray(self.travel + self.end_speed * elapsed - behind)

    def travel_by(self, time_s: float) -> float:
        return float(self.travel_at(np.array(time_s)))

    def speed_at(self, time_s: float) -> float:
        if time_s >= self.start_s + self.ramp_s:
            return self.end_speed
        return self.speed + (self.end_speed - self.speed) * (time_s - self.start_s) / self.ramp_s

    def is_still_from(self, time_s: float) -> bool:
        return not (self.end_speed or self.speed_at(time_s))
