"""A simulated force/torque sensor under the arm's base."""

import numpy as np

from pdlang.drives.protocols import ArmSetup
from pdlang.geometry.algebra import Array
from pdlang.robots.dynamics import Dynamics

_CHANNELS = ("base_fx", "base_fy", "base_fz", "base_mx", "base_my", "base_mz")


class BaseSensor:
    """It reads what holds the moving links, in the base frame. It is one tick late, as it differences positions."""

    def __init__(self, setup: ArmSetup) -> None:
        self._table = setup.servo.base_sensor
        self._tick_s = setup.tick_s
        self._before: Array | None = None
        self._random = np.random.default_rng(0)

    def follow_on(self, links: Array) -> None:
        """The next ticks come after these."""
        self._before = links[[-min(len(links), 2), -1]]

    def read(self, arm: Dynamics, links: Array) -> dict[str, Array]:
        """Columns for the trace, given the links' positions at the next ticks. None if the cell has no sensor."""
        if self._table is None:
            return {}
        path = np.vstack([links[[0, 0]] if self._before is None else self._before, links])
        self._before = path[-2:]
        speeds = (path[2:] - path[:-2]) / (2 * self._tick_s)
        wrenches = arm.base_wrench(path[1:-1], speeds, np.diff(path, 2, axis=0) / self._tick_s**2)
        readings = self._random.normal(wrenches * self._table.gains + self._table.bias, self._table.noise)
        return dict(zip(_CHANNELS, readings.T, strict=True))
