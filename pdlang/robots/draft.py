"""A robot while its files are being read, each adding to the one that it extends."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from pdlang.errors import PdlError, Place, Source, did_you_mean
from pdlang.geometry.algebra import Array
from pdlang.geometry.pose import MM
from pdlang.robots.chain import Chain
from pdlang.robots.families import Structure, sliding_axes, structure_of
from pdlang.robots.inertia import AxisDynamics
from pdlang.robots.kinematics import Joints, Kinematics
from pdlang.robots.plausibility import check_plausible
from pdlang.robots.robot import Axis, CartesianLimits, Range, Robot
from pdlang.robots.shape_tables import ShapeNotes
from pdlang.robots.tables import USUAL_RAMP_S, AuxiliaryTable, CoupledRange, JointTable, RobotFile
from pdlang.robots.xacro_names import EXPANDED
from pdlang.text import place_of_key

if TYPE_CHECKING:
    from pdlang.robots.links import Linkage

_USUAL_LIMITS = CartesianLimits(1.0, 2.5, 2.0, 4.0)
_SETTINGS = """description published estimated payload_kg reach_mm coupled_ranges home held_axes ignore_orientation
    auxiliary""".split()


@dataclass
class Draft:
    """What the files have said of a robot so far.

    A range or speed that is not known yet is NaN; an acceleration, infinite.
    """

    structure: Structure
    axes: list[Axis] = field(default_factory=list)
    joints: dict[str, Place] = field(default_factory=dict)  # of a URDF, in the order of the axes
    dynamics: tuple[AxisDynamics, ...] = ()
    tip: str = ""  # the last link of a URDF
    cartesian: CartesianLimits = _USUAL_LIMITS
    settings: RobotFile = field(default_factory=RobotFile)
    shapes: ShapeNotes = field(default_factory=ShapeNotes)
    places: dict[str, Source] = field(default_factory=dict)  # which file gave each key
    ramps_s: dict[int, float] = field(default_factory=dict)  # by axis; they stay when a later file changes a speed

    @staticmethod
    def of(file: RobotFile, source: Source, parent: "Draft | None") -> "Draft":
        if file.geometry:
            with _blaming("geometry", source):
                structure = structure_of(file.geometry)
                if parent and sliding_axes(parent.structure) != sliding_axes(structure):
                    raise PdlError("it must have the same axes as the robot that this file extends")
            parent = replace(parent, structure=structure) if parent else Draft(structure)
            parent.settings.published = parent.settings.reach_mm = None  # they spoke of other lengths
            parent.shapes = ShapeNotes(file.geometry)
        if parent is None:
            raise PdlError("missing key `geometry`", Place(source), "describe the arm, or name one with `extends`")
        parent._take(file, source)
        return parent

    def _take(self, file: RobotFile, source: Source) -> None:
        slides = sliding_axes(self.structure)
        if file.axes is None and not self.axes:
            raise PdlError("missing key `axes`", Place(source), "give the range and the speed of each axis")
        for key in ("axes", "home", "dynamics"):
            values = getattr(file, key)
            if values is not None and len(values) != len(slides) and (values or key != "dynamics"):
                message = f"{key}: the arm has {len(slides)} axes of its own, but {len(values)} are given"
                raise PdlError(message, place_of_key(source, key))
        if file.axes:
            self.axes = [table.to_si(sliding) for table, sliding in zip(file.axes, slides, strict=True)]
            self.ramps_s = {index: table.ramp_s for index, table in enumerate(file.axes)}
        for name, table in file.joints.items():
            if name not in self.joints:
                hint = did_you_mean(name, self.joints) or f"its joints are: {', '.join(self.joints) or 'unnamed'}"
                raise PdlError(f"the arm has no joint called {name}", place_of_key(source, name), hint)
            index = list(self.joints).index(name)
            self.axes[index] = _changed(self.axes[index], table, table.ramp_s or self.ramps_s.get(index))
            if table.ramp_s:
                self.ramps_s[index] = table.ramp_s
        if file.dynamics is not None:
            self.dynamics = tuple(table.to_si(sliding) for table, sliding in zip(file.dynamics, slides, strict=False))
        if file.shapes:
            layer = file.shapes, source, np.array([axis[:2] for axis in self.axes])
            self.shapes = self.shapes._replace(layers=(*self.shapes.layers, layer))
        limits = {key: value for key, value in msgspec.structs.asdict(file.cartesian).items() if value}
        self.cartesian = self.cartesian._replace(**limits)
        given = {key: getattr(file, key) for key in _SETTINGS if getattr(file, key) is not None}
        self.settings = msgspec.structs.replace(self.settings, **given)
        self.places |= dict.fromkeys([*given, *(k for k in ("axes", "dynamics") if getattr(file, k))], source)

    def finish(self, name: str, source: Source) -> Robot:
        self._ask_for_limits(source)
        self.axes = list(map(_with_usual_ramp, self.axes))
        check_plausible(self.axes, self.structure, source)
        settings, ranges = self.settings, np.array([axis[:2] for axis in self.axes])
        kinematics = self._kinematics(ranges, source)
        with _blaming("coupled_ranges", self.places.get("coupled_ranges", source)):
            coupled = tuple(_coupled(table, self.axes) for table in settings.coupled_ranges or ())
        if self.dynamics and not (kinematics.chain and len(kinematics.chain.links) == len(self.axes)):
            place = place_of_key(self.places.get("dynamics", source), "dynamics")
            raise PdlError("dynamics: only a serial arm with one link for each axis can have them", place)
        if settings.home:
            home = tuple(value * axis.unit for value, axis in zip(settings.home, self.axes, strict=True))
        else:
            home = _chosen_home(kinematics, ranges, source)
        robot = Robot(
            name=name,
            description=settings.description or "",
            axes=tuple(self.axes),
            arm_axes=len(self.axes),
            kinematics=kinematics,
            cartesian=self.cartesian,
            home=home,
            coupled_ranges=coupled,
            published=settings.published or "",
            estimated=settings.estimated or "",
            dynamics=self.dynamics,
            rated_payload=settings.payload_kg,
            rated_reach=settings.reach_mm and settings.reach_mm * MM,
            make_linkage=partial(_linkage, self.shapes, kinematics, ranges),
        )
        with _blaming("home", self.places.get("home", source)):
            robot.check_range(home)
        return with_auxiliary(robot, settings.auxiliary or ())

    def _kinematics(self, ranges: Array, source: Source) -> Kinematics:
        structure, held = self.structure, self.settings.held_axes
        with _blaming("held_axes", self.places.get("held_axes", source)):
            if held and (max(held) > len(self.axes) or not isinstance(structure, Chain)):
                raise PdlError(f"the arm has no spare axis {max(held)}")
            held_axes = [number - 1 for number in held] if held else None
            kinematics = _solver(structure, ranges, held_axes) if isinstance(structure, Chain) else structure
        with _blaming("axes", self.places.get("axes", source)):
            kinematics.check_ranges(ranges)
        if self.settings.ignore_orientation:
            with _blaming("ignore_orientation", self.places["ignore_orientation"]):
                if not kinematics.places_only:
                    raise PdlError("this is only for an arm whose orientation follows from its position")
            kinematics.ignores_orientation = True
        return kinematics

    def _ask_for_limits(self, source: Source) -> None:
        lacking = {
            name: axis for name, axis in zip(self.joints, self.axes, strict=False) if math.isnan(axis.low + axis.speed)
        }
        if not lacking:
            return
        faults, lines = [], []
        for name, axis in lacking.items():
            keys = {"range": ("[-90, 90]", axis.low), "speed": ("90", axis.speed)}
            missing = {key: example for key, (example, value) in keys.items() if math.isnan(value)}
            faults.append(f"{name} has no {' and no '.join(missing)} limit")
            values = ", ".join(f"{key} = {example}" for key, example in missing.items())
            lines.append(f"joints.{_quoted(name)} = {{ {values} }}  # {'mm' if axis.slides else 'degrees'}, seconds")
        place = self.joints[next(iter(lacking))]
        advice = "put the true figures in the URDF, or in a robot file beside it, which --robot then names:"
        urdf = Path(source.name).name
        if source.name.endswith(EXPANDED):
            urdf, xacro = "arm.urdf", source.name.removesuffix(EXPANDED)
            advice = f"make a URDF with `pdlang robots {xacro} --write-urdf {urdf}`;\nthen {advice}"
        if place.source is source:
            lines[:0] = f"extends = {_quoted(urdf)}", f"tip = {_quoted(self.tip)}"
        hint = "\n".join([advice, *lines])
        raise PdlError(", ".join(faults), place, hint)


def with_auxiliary(robot: Robot, tables: Sequence[AuxiliaryTable]) -> Robot:
    """The robot with more auxiliary axes, after any that it has."""
    if not tables:
        return robot
    axes = [table.axis for table in tables]
    carriers = ["flange"]
    for number, axis in enumerate((*robot.axes[robot.arm_axes :], *axes), 1):
        if axis.on and axis.on not in carriers:
            hint = f"it can be on {' or '.join(carriers)}: the flange, or an earlier axis that has an `at`"
            raise PdlError(f"aux{number} cannot be on {axis.on}", hint=hint)
        if axis.joint or axis.rail:
            carriers.append(f"aux{number}")
    homes = [min(max(a.low, (table.home or 0.0) * a.unit), a.high) for table, a in zip(tables, axes, strict=True)]
    coupled = tuple(limit._replace(weights=limit.weights + (0.0,) * len(axes)) for limit in robot.coupled_ranges)
    return replace(robot, axes=(*robot.axes, *axes), home=(*robot.home, *homes), coupled_ranges=coupled)


def _solver(chain: Chain, ranges: Array, held_axes: Sequence[int] | None) -> Kinematics:
    from pdlang.robots.solvers.choice import solver_for  # the Comau arms start sooner without the solvers

    return solver_for(chain, ranges, held_axes)


def _linkage(shapes: ShapeNotes, kinematics: Kinematics, ranges: Array) -> "Linkage":
    from pdlang.robots.shape_layers import build_linkage  # most runs need no shapes

    return build_linkage(shapes, kinematics, ranges)


def _chosen_home(kinematics: Kinematics, ranges: Array, source: Source) -> Joints:
    from pdlang.robots.solvers.base import ChainSolver
    from pdlang.robots.solvers.start import start_pose

    if not isinstance(kinematics, ChainSolver):
        raise PdlError("missing key `home`", Place(source))
    return start_pose(kinematics, ranges)


@contextmanager
def _blaming(key: str, source: Source) -> Iterator[None]:
    try:
        yield
    except PdlError as error:
        raise PdlError(f"{key}: {error.message}", place_of_key(source, key), error.hint) from None


def _quoted(text: str) -> str:
    return msgspec.json.encode(text).decode()


def _changed(axis: Axis, table: JointTable, ramp_s: float | None) -> Axis:
    low, high = (bound * axis.unit for bound in table.range) if table.range else axis[:2]
    speed = table.speed * axis.unit if table.speed else axis.speed
    acceleration = speed / ramp_s if ramp_s else axis.acceleration
    return axis._replace(low=low, high=high, speed=speed, acceleration=acceleration)


def _with_usual_ramp(axis: Axis) -> Axis:
    return axis._replace(acceleration=axis.speed / USUAL_RAMP_S) if math.isinf(axis.acceleration) else axis


def _coupled(table: CoupledRange, axes: Sequence[Axis]) -> Range:
    if not table.axes or max(table.axes) > len(axes) or len({axes[number - 1].unit for number in table.axes}) > 1:
        raise PdlError("name axes of the arm that all turn, or all slide")
    weights = tuple(float(number in table.axes) for number in range(1, len(axes) + 1))
    name, unit = " + ".join(f"axis {number}" for number in table.axes), axes[table.axes[0] - 1].unit
    return Range(name, weights, table.range[0] * unit, table.range[1] * unit, unit)
