"""What a log says about an arm's dynamics, in SI units and radians."""

import math
import re
from typing import NamedTuple

import numpy as np

from pdlang.errors import PdlError, Place, Source
from pdlang.geometry.algebra import Array
from pdlang.geometry.pose import DEGREE, MM
from pdlang.identify.logs import Log
from pdlang.robots.robot import Robot

SENSOR_COLUMNS = ("base_fx", "base_fy", "base_fz", "base_mx", "base_my", "base_mz")

_ANGLES = {"": DEGREE, "deg": DEGREE, "degree": DEGREE, "degrees": DEGREE, "°": DEGREE, "rad": 1.0, "radians": 1.0}
_LENGTHS = {"": MM, "mm": MM, "m": 1.0}
_FORCES = {"": 1.0, "n": 1.0, "kn": 1e3}
_MOMENTS = {"": 1.0, "nm": 1.0, "knm": 1e3, "nmm": 1e-3}
_LARGEST = 1e9


class Recording(NamedTuple):
    """A row for each time. It needs the torques, or the base sensor's wrenches, or both."""

    times: Array
    joints: Array
    torques: Array | None = None
    wrenches: Array | None = None  # three forces and then three moments
    place: Place = Place(Source("the log"))

    @staticmethod
    def of(log: Log, robot: Robot) -> "Recording":
        times, axes = log.times(), list(enumerate(robot.axes[: robot.arm_axes], 1))
        stem = "actual" if any(log.has(f"actual{number}") for number, _ in axes) else "q"
        joints = _read(log, {f"{stem}{number}": _LENGTHS if axis.slides else _ANGLES for number, axis in axes})
        turning = [not axis.slides for _, axis in axes]
        joints[:, turning] = np.unwrap(joints[:, turning], axis=0)
        _check_other_axes(log, robot, stem)
        has_sensor = any(map(log.has, SENSOR_COLUMNS))
        efforts = {f"torque{number}": _FORCES if axis.slides else _MOMENTS for number, axis in axes}
        torques = _read(log, efforts) if any(map(log.has, efforts)) or not has_sensor else None
        sensor = dict(zip(SENSOR_COLUMNS, [_FORCES] * 3 + [_MOMENTS] * 3, strict=True))
        return Recording(times, joints, torques, _read(log, sensor) if has_sensor else None, log.place())

    @property
    def torque_count(self) -> int:
        return 0 if self.torques is None else self.torques.shape[1]

    @property
    def channels(self) -> list[str]:
        """The names of the columns of `measured`."""
        torques = [f"torque{number + 1}" for number in range(self.torque_count)]
        return torques + list(SENSOR_COLUMNS) * (self.wrenches is not None)

    @property
    def measured(self) -> Array:
        return np.hstack([part for part in (self.torques, self.wrenches) if part is not None])


def _read(log: Log, units_by_column: dict[str, dict[str, float]]) -> Array:
    columns = []
    for name, units in units_by_column.items():
        unit = re.sub(r"[ .*·_-]", "", log.unit(name))
        if unit not in units:
            message = f"{log.name(name)} is in '{log.unit(name)}', which is not a unit that it can have"
            raise PdlError(message, log.place(), f"convert it to {list(units)[1].replace('nm', 'N m')}")
        values = log.column(name)
        if abs(values[row := int(np.abs(values).argmax())]) > _LARGEST:
            raise PdlError(f"{log.name(name)} holds {values[row]:g}, which no arm measures", log.place(row))
        columns.append(values * units[unit])
    return np.column_stack(columns)


def _check_other_axes(log: Log, robot: Robot, stem: str) -> None:
    if log.has(extra := f"torque{len(robot.axes) + 1}"):
        message = f"the log has {extra}, but {robot.name} has {len(robot.axes)} axes"
        raise PdlError(message, log.place(), "name the arm that made the log with --robot")
    for name in filter(log.has, (f"{stem}{rail + 1}" for rail in robot.rails)):
        if not math.isclose(np.ptp(log.column(name)), 0, abs_tol=1):
            raise PdlError(f"the rail moves ({name}), and shakes the arm", log.place(), "log with the rail at rest")
