"""Robot files: the built-in arms, and the user's own."""

import math
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from pdlang.errors import PdlError, UsageError, did_you_mean
from pdlang.geometry.pose import DEGREE, MM
from pdlang.robots.chain import Chain, DhRow, from_dh
from pdlang.robots.comau import ComauKinematics
from pdlang.robots.inertia import DynamicsTable
from pdlang.robots.robot import Axis, CartesianLimits, Range, Robot
from pdlang.text import decode_toml, place_of_key, read_source

DEFAULT_ROBOT = "comau-six"

_BUILT_IN = Path(__file__).with_name("data")
Positive = Annotated[float, Meta(gt=0, lt=1e9)]


class _Table(Struct, forbid_unknown_fields=True):
    pass


class _ComauGeometry(_Table):
    family: Literal["comau"]
    d1: float
    a1: float
    a2: Positive
    a3: float
    d4: Positive
    d6: float
    parallelogram: bool = False


class _AxisTable(_Table):
    range: tuple[float, float]
    speed: Positive
    ramp_s: Positive


class _CoupledRange(_Table):
    axes: tuple[Annotated[int, Meta(ge=1)], ...]
    range: tuple[float, float]


class _CartesianTable(_Table):
    linear_speed: Positive
    linear_acceleration: Positive
    angular_speed: Positive
    angular_acceleration: Positive


class _RobotFile(_Table, kw_only=True):
    format: Literal[1] = 1
    description: str = ""
    published: str = ""
    estimated: str = ""
    home: tuple[float, ...]
    axes: Annotated[tuple[_AxisTable, ...], Meta(min_length=6, max_length=6)]
    coupled_ranges: tuple[_CoupledRange, ...] = ()
    geometry: _ComauGeometry
    cartesian: _CartesianTable
    dynamics: tuple[DynamicsTable, ...] = ()


def robot_names() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("*.toml"))


def load_robot(name_or_file: str | Path = DEFAULT_ROBOT) -> Robot:
    """A built-in arm by its name, or a robot file."""
    name, path = str(name_or_file).lower(), Path(name_or_file)
    if name in robot_names():
        path = _BUILT_IN / f"{name}.toml"
    elif not path.suffix and not path.is_file():
        hint = did_you_mean(name, robot_names()) or "`pdlang robots` lists the arms"
        raise UsageError(f"there is no robot called {name_or_file}", hint=hint)
    source = read_source(path)
    file = decode_toml(source, _RobotFile)
    shape = file.geometry
    d1, a1, a2, a3, d4, d6 = (MM * size for size in (shape.d1, shape.a1, shape.a2, shape.a3, shape.d4, shape.d6))
    limits = file.cartesian
    robot = Robot(
        name=path.stem,
        description=file.description,
        axes=tuple(map(_axis, file.axes)),
        arm_axes=len(file.axes),
        kinematics=ComauKinematics(d1, a1, a2, a3, d4, d6, shape.parallelogram),
        cartesian=CartesianLimits(
            limits.linear_speed, limits.linear_acceleration, limits.angular_speed, limits.angular_acceleration
        ),
        home=tuple(value * DEGREE for value in file.home),
        coupled_ranges=tuple(_coupled(table, len(file.axes)) for table in file.coupled_ranges),
        published=file.published,
        estimated=file.estimated,
        dynamics=tuple(table.to_si(False) for table in file.dynamics),
        chain=_comau_chain(d1, a1, a2, a3, d4, d6, shape.parallelogram),
    )
    try:
        robot.check_range(robot.from_display(file.home))
    except PdlError as error:
        raise PdlError(f"home: {error.message}", place_of_key(source, "home")) from None
    return robot


def _axis(table: _AxisTable) -> Axis:
    low, high = table.range
    return Axis(low * DEGREE, high * DEGREE, table.speed * DEGREE, table.speed * DEGREE / table.ramp_s)


def _coupled(table: _CoupledRange, count: int) -> Range:
    weights = tuple(float(axis in table.axes) for axis in range(1, count + 1))
    name = " + ".join(f"axis {axis}" for axis in table.axes)
    return Range(name, weights, table.range[0] * DEGREE, table.range[1] * DEGREE)


def _comau_chain(d1: float, a1: float, a2: float, a3: float, d4: float, d6: float, parallelogram: bool) -> Chain:
    quarter = math.pi / 2
    rows = [
        DhRow(0.0, d1, a1, -quarter, sign=-1.0),
        DhRow(-quarter, 0.0, a2, 0.0),
        DhRow(-quarter, 0.0, a3, -quarter, sign=-1.0),
        DhRow(0.0, d4, 0.0, quarter, sign=-1.0),
        DhRow(0.0, 0.0, 0.0, -quarter),
        DhRow(math.pi, d6, 0.0, 0.0, sign=-1.0),
    ]
    coupling = np.eye(6)
    coupling[2, 1] = parallelogram
    return from_dh(rows, coupling=coupling)
