"""The dynamic data of an arm: what each link weighs, and the drive that moves it."""

import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from pdlang.geometry.algebra import X_AXIS, Y_AXIS, Z_AXIS, ZERO, Array, Quaternion, Vector, rotate
from pdlang.geometry.pose import DEGREE, MM, Pose

Finite = Annotated[float, Meta(gt=-1e9, lt=1e9)]
NotNegative = Annotated[float, Meta(ge=0, lt=1e9)]
Positive = Annotated[float, Meta(gt=0, lt=1e12)]
Tensor = tuple[Finite, Finite, Finite, Finite, Finite, Finite]  # xx, yy, zz, xy, xz, yz

NO_INERTIA: Tensor = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)

_ROWS, _COLUMNS = (0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)
_ROUNDING = 1e-3  # of the largest moment: files give few digits


def rotation_matrix(rotation: Quaternion) -> Array:
    return np.array([rotate(rotation, axis) for axis in (X_AXIS, Y_AXIS, Z_AXIS)]).T


def tensor_matrix(inertia: Sequence[float] | Array) -> Array:
    xx, yy, zz, xy, xz, yz = inertia
    return np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]], dtype=float)


def _parallel_axes(mass: float, centre: Array) -> Array:
    return np.asarray(mass * (centre @ centre * np.eye(3) - np.outer(centre, centre))[_ROWS, _COLUMNS])


class Body(NamedTuple):
    """A rigid body in some frame, in kilograms and metres."""

    mass: float = 0.0
    centre: Vector = ZERO
    inertia: tuple[float, ...] = NO_INERTIA  # about the centre: xx, yy, zz, xy, xz, yz, as in a URDF

    @property
    def parameters(self) -> Array:
        """The ten in which dynamics is linear: the mass, mass times centre, and the inertia about the origin."""
        centre = np.array(self.centre, dtype=float)
        return np.array([self.mass, *self.mass * centre, *self.inertia + _parallel_axes(self.mass, centre)])

    @staticmethod
    def from_parameters(parameters: Array) -> "Body":
        mass = float(parameters[0])
        centre = parameters[1:4] / mass if mass else np.zeros(3)
        return Body(mass, tuple(centre.tolist()), tuple((parameters[4:10] - _parallel_axes(mass, centre)).tolist()))

    @property
    def is_possible(self) -> bool:
        """Whether matter can be laid out like this: no principal moment exceeds the sum of the other two."""
        low, middle, high = np.linalg.eigvalsh(tensor_matrix(self.inertia))
        return bool(self.mass >= 0 and low + middle >= high * (1 - _ROUNDING))

    def placed(self, pose: Pose) -> "Body":
        """The same body seen from another frame, in which its own frame has this pose."""
        turn = rotation_matrix(pose.rotation)
        inertia = (turn @ tensor_matrix(self.inertia) @ turn.T)[_ROWS, _COLUMNS]
        return Body(self.mass, pose.transform(self.centre), tuple(inertia.tolist()))

    def joined(self, other: "Body") -> "Body":
        """Two bodies of one frame, bolted together."""
        return Body.from_parameters(self.parameters + other.parameters)

    def scaled(self, factor: float) -> "Body":
        """The same shape at another density."""
        return Body(self.mass * factor, self.centre, tuple(factor * moment for moment in self.inertia))

    def lightened(self, mass: float) -> "Body":
        """The same shape with this much less mass, down to none."""
        if mass <= 0:
            return self
        return self.scaled(1 - mass / self.mass) if mass < self.mass else Body()


class AxisDynamics(NamedTuple):
    """One axis and the link that it moves. All but the rotor is measured at the axis, behind the gear.

    For an axis that slides, read metres for radians and newtons for newton metres.
    """

    body: Body  # in the link's frame
    gear_ratio: float = 1.0  # radians of the motor per radian of the axis
    rotor_inertia: float = 0.0
    viscous: float = 0.0
    coulomb: float = 0.0
    torque_limit: float = math.inf
    rated_torque: float = math.inf  # the RMS torque that the motor bears for ever
    resolution: float = 0.0  # one count of the encoder; 0 is exact
    stiffness: float = math.inf  # of the transmission

    @property
    def armature(self) -> float:
        """The rotor's inertia as the axis feels it."""
        return self.rotor_inertia * self.gear_ratio**2


class BodyTable(Struct, forbid_unknown_fields=True, kw_only=True):
    mass_kg: NotNegative
    centre_mm: tuple[Finite, Finite, Finite] = (0.0, 0.0, 0.0)
    inertia_kg_m2: Tensor = NO_INERTIA

    def __post_init__(self) -> None:
        if not self.body.is_possible:
            raise ValueError("no body has this inertia_kg_m2: a principal moment exceeds the sum of the other two")

    @property
    def body(self) -> Body:
        x, y, z = self.centre_mm
        return Body(self.mass_kg, (x * MM, y * MM, z * MM), self.inertia_kg_m2)


class DynamicsTable(BodyTable, kw_only=True):
    """One `[[dynamics]]` table of a robot file. There is one for each axis."""

    gear_ratio: Finite = 1.0
    rotor_inertia_kg_m2: NotNegative = 0.0
    viscous: NotNegative = 0.0  # N m s/rad, or N s/m
    coulomb: NotNegative = 0.0  # N m, or N
    torque_limit: Positive | None = None
    rated_torque: Positive | None = None
    resolution: NotNegative = 0.0  # degrees or mm
    stiffness: Positive | None = None  # N m/rad, or N/m

    def to_si(self, slides: bool) -> AxisDynamics:
        return AxisDynamics(
            self.body,
            self.gear_ratio,
            self.rotor_inertia_kg_m2,
            self.viscous,
            self.coulomb,
            self.torque_limit or math.inf,
            self.rated_torque or math.inf,
            self.resolution * (MM if slides else DEGREE),
            self.stiffness or math.inf,
        )
