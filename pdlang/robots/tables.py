"""The layout of a robot file. Millimetres and degrees, but for the Cartesian limits."""

import math
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from pdlang.geometry.algebra import Z_AXIS, Vector, scale
from pdlang.geometry.pose import DEGREE, MM, Pose
from pdlang.geometry.rotations import from_rpy
from pdlang.robots.chain import Link
from pdlang.robots.inertia import DynamicsTable, Finite
from pdlang.robots.robot import Axis
from pdlang.robots.shape_tables import ShapesTable

MOST_AXES = 16
USUAL_RAMP_S = 0.5

Positive = Annotated[float, Meta(ge=1e-6, lt=1e9)]
Length = Annotated[float, Meta(ge=1e-3, le=1e5)]
AxisNumber = Annotated[int, Meta(ge=1)]
Triple = tuple[Finite, Finite, Finite]
PoseNumbers = tuple[Annotated[float, Meta(ge=-1e6, le=1e6)], ...]  # x, y, z, and perhaps a, e, r
_ZEROS: Triple = (0.0, 0.0, 0.0)


class Table(Struct, forbid_unknown_fields=True, kw_only=True):
    pass


class JointTable(Table, kw_only=True):
    """Changes to the limits of a joint of a URDF."""

    range: tuple[Finite, Finite] | None = None
    speed: Positive | None = None
    ramp_s: Positive | None = None

    def __post_init__(self) -> None:
        if self.range and not self.range[0] < self.range[1]:
            raise ValueError("a range must go from low to high")


class AxisTable(Table, kw_only=True):
    range: tuple[Finite, Finite]
    speed: Positive
    ramp_s: Positive = USUAL_RAMP_S

    def __post_init__(self) -> None:
        JointTable(range=self.range)

    def to_si(self, slides: bool) -> Axis:
        low, high, speed = (value * (MM if slides else DEGREE) for value in (*self.range, self.speed))
        return Axis(low, high, speed, speed / self.ramp_s, slides)


class AuxiliaryTable(AxisTable, kw_only=True):
    """One `[[auxiliary]]` table of a robot or cell file."""

    kind: Literal["rail", "linear", "rotary"]
    direction: Triple | None = None
    home: Finite | None = None
    at: PoseNumbers | None = None
    on: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.at is not None:
            check_pose("at", self.at)
        if self.kind == "rail" and (self.at or self.on):
            raise ValueError("a rail has no `at` or `on`: it lies under the arm's base")
        if self.on and not self.at:
            raise ValueError("`on` needs `at`, which says where the axis is on its carrier")
        if (self.kind == "rail") != bool(self.direction and any(self.direction)):
            raise ValueError("a rail, and only a rail, has a direction such as [0, 1, 0]")
        if self.home is not None and not self.range[0] <= self.home <= self.range[1]:
            raise ValueError("its home is outside its range")

    @property
    def axis(self) -> Axis:
        slides = self.kind != "rotary"
        joint = Link(pose_of(self.at), Z_AXIS, slides) if self.at else None
        return self.to_si(slides)._replace(rail=self.direction and unit_vector(self.direction), joint=joint, on=self.on)


class CoupledRange(Table):
    axes: tuple[AxisNumber, ...]
    range: tuple[Finite, Finite]


class CartesianTable(Table):
    linear_speed: Positive | None = None
    linear_acceleration: Positive | None = None
    angular_speed: Positive | None = None
    angular_acceleration: Positive | None = None


class FrameTable(Table, kw_only=True):
    xyz: Triple = _ZEROS
    rpy: Triple = _ZEROS

    @property
    def pose(self) -> Pose:
        return Pose(scale(self.xyz, MM), from_rpy(*scale(self.rpy, DEGREE)))


class LinkTable(FrameTable, kw_only=True):
    axis: Triple = (0.0, 0.0, 1.0)
    slides: bool = False

    def __post_init__(self) -> None:
        if not any(self.axis):
            raise ValueError("the axis has no direction")


class DhRowTable(Table):
    theta: Finite = 0.0
    d: Finite = 0.0
    a: Finite = 0.0
    alpha: Finite = 0.0
    slides: bool = False
    reversed: bool = False


class _Geometry(Table, tag_field="family"):
    pass


class _Serial(_Geometry, kw_only=True):
    flange: FrameTable = field(default_factory=FrameTable)
    coupling: tuple[tuple[Finite, ...], ...] = ()


class DhGeometry(_Serial, tag="dh", kw_only=True):
    convention: Literal["standard", "modified"]
    rows: Annotated[tuple[DhRowTable, ...], Meta(min_length=1, max_length=MOST_AXES)]


class ChainGeometry(_Serial, tag="chain", kw_only=True):
    links: Annotated[tuple[LinkTable, ...], Meta(min_length=1, max_length=MOST_AXES)]


class ComauGeometry(_Geometry, tag="comau"):
    d1: Finite
    a1: Finite
    a2: Positive
    a3: Finite
    d4: Positive
    d6: Finite
    parallelogram: bool = False
    crank: Length | None = None


class DeltaGeometry(_Geometry, tag="delta"):
    height: Finite
    base_radius: Length
    platform_radius: Length
    arm: Length
    rod: Length
    rod_spacing: Length | None = None


Geometry = ComauGeometry | DhGeometry | ChainGeometry | DeltaGeometry


class RobotFile(Table, kw_only=True):
    format: Literal[1] = 1
    extends: str | None = None
    tip: str | None = None
    root: str | None = None
    description: str | None = None
    published: str | None = None
    estimated: str | None = None
    payload_kg: Positive | None = None
    reach_mm: Positive | None = None
    geometry: Geometry | None = None
    axes: tuple[AxisTable, ...] | None = None
    joints: dict[str, JointTable] = field(default_factory=dict)
    coupled_ranges: Annotated[tuple[CoupledRange, ...], Meta(max_length=MOST_AXES)] | None = None
    home: tuple[Finite, ...] | None = None
    held_axes: tuple[AxisNumber, ...] | None = None
    ignore_orientation: bool | None = None
    cartesian: CartesianTable = field(default_factory=CartesianTable)
    dynamics: tuple[DynamicsTable, ...] | None = None
    shapes: ShapesTable | None = None
    auxiliary: Annotated[tuple[AuxiliaryTable, ...], Meta(max_length=MOST_AXES)] | None = None


def check_pose(key: str, numbers: PoseNumbers) -> None:
    if len(numbers) not in (3, 6):
        raise ValueError(f"`{key}` has {len(numbers)} numbers, but must be [x, y, z] or [x, y, z, a, e, r]")


def pose_of(numbers: PoseNumbers) -> Pose:
    return Pose.from_mm_deg(*(*numbers, 0.0, 0.0, 0.0)[:6])


def unit_vector(vector: Vector) -> Vector:
    length = math.hypot(*vector)
    return vector[0] / length, vector[1] / length, vector[2] / length
