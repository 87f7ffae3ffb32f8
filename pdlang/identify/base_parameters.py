"""The combinations of an arm's parameters that any log can show, on any mounting."""

from typing import NamedTuple

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.identify.equations import Model
from pdlang.robots.dynamics import PARAMETERS
from pdlang.robots.robot import Robot

_STATES = 200
_WORKING_PACE = 0.3  # of the speed and acceleration limits
_RANK_TOLERANCE = 1e-7
_ANY_GRAVITY = np.array([2, 3, -6]) / 7
_KEPT_FIRST = ("viscous", "coulomb", "Izz", "Ixx", "Ixy", "Ixz", "Iyz", "mx", "my", "armature", "Iyy", "mz", "m")
_UNITS = ("kg", *["kg m"] * 3, *["kg m2"] * 7, "N m s/rad", "N m")
_SLIDING_UNITS = (*_UNITS[:10], "kg", "N s/m", "N")


class BaseParameter(NamedTuple):
    name: str  # of the parameter that leads it, such as Izz1
    unit: str
    weights: Array  # of each of the arm's parameters

    @property
    def formula(self) -> str:
        terms = (f"{self.weights[i]:+.6g} {_name(i)}" for i in np.flatnonzero(self.weights) if _name(i) != self.name)
        return " ".join([self.name, *(f"{term[0]} {term[1:].removeprefix('1 ')}" for term in terms)])


def working_states(robot: Robot) -> tuple[Array, Array, Array]:
    """Positions, speeds and accelerations spread over what the arm does at work."""
    count, random = robot.arm_axes, np.random.default_rng(0)
    home, reach = np.array(robot.home[:count]), [np.inf if axis.slides else np.pi for axis in robot.axes[:count]]
    low, high = np.clip(np.array([axis[:2] for axis in robot.axes[:count]]).T, home - reach, home + reach)
    speeds, accelerations = random.uniform(-_WORKING_PACE, _WORKING_PACE, (2, _STATES, count))
    positions = random.uniform(low, high, (_STATES, count))
    return positions, speeds * robot.speeds[:count], accelerations * robot.accelerations[:count]


def base_parameters(model: Model, rows: Array) -> list[BaseParameter]:
    """By a rank-revealing orthogonalisation of the working states' `rows`, which folds outer links into inner ones."""
    columns = model.matrix(rows, _ANY_GRAVITY, np.ones(model.channels))[..., : model.parameters]
    columns[:, model.torques :] -= columns[:, model.torques :].mean(axis=0)  # the sensor's bias hides what is constant
    columns = columns.reshape(-1, model.parameters)
    sizes = np.linalg.norm(columns, axis=0)
    columns = np.where(sizes > _RANK_TOLERANCE * sizes.max(), columns, 0)
    left, kept, each = columns.copy(), [], len(PARAMETERS)
    for index in sorted(range(model.parameters), key=lambda i: (i // each, _KEPT_FIRST.index(PARAMETERS[i % each]))):
        if (size := np.linalg.norm(left[:, index])) > 100 * _RANK_TOLERANCE * sizes[index]:
            left -= np.outer(left[:, index], left[:, index] @ left) / size**2
            kept.append(index)
    kept.sort()
    weights = np.linalg.lstsq(columns[:, kept], columns)[0]
    weights[np.abs(weights) < _RANK_TOLERANCE] = 0
    units = [unit for slides in model.arm.chain.axis_slides for unit in (_SLIDING_UNITS if slides else _UNITS)]
    return [BaseParameter(_name(index), units[index], row) for index, row in zip(kept, weights, strict=True)]


def _name(index: int | np.integer) -> str:
    return f"{PARAMETERS[index % len(PARAMETERS)]}{index // len(PARAMETERS) + 1}"
