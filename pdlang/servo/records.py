"""The tables that the compiled loop works on, each with one record per axis."""

import math
from typing import NamedTuple

import numpy as np

from pdlang.geometry.algebra import X_AXIS, Z_AXIS, Array, Vector, cross, dot, norm, scale
from pdlang.geometry.pose import IDENTITY, Pose
from pdlang.geometry.rotations import about
from pdlang.robots.chain import Chain
from pdlang.robots.dynamics import Dynamics
from pdlang.robots.inertia import AxisDynamics, rotation_matrix

_DAMPING_RATIO = 0.05  # of a rotor that swings on its transmission


def _record(numbers: str, **arrays: int) -> np.dtype[np.void]:
    return np.dtype([(name, float) for name in numbers.split()] + [(name, float, n) for name, n in arrays.items()])


JOINT = _record(
    "slides mass armature viscous coulomb slip stiffness damping spring q v a effort",
    origin=12,  # the columns of its rotation, and its position, in the previous link's frame
    inertia=9,  # mass times centre, and the tensor about the origin
    # What Newton-Euler leaves behind, in the base frame:
    screw=6,
    wrench=6,
    placed=9,  # the inertia
)
STATE = _record("position speed acceleration motor motor_speed")
LOOP = _record("kp kd ki torque_limit resolution following_limit encoder error rate integral torque")


class Bodies(NamedTuple):
    """Dynamics as the compiled loop takes it. Every joint moves about or along its own Z axis."""

    joints: Array
    coupling: Array  # empty if each axis is one joint
    gravity: Vector

    @staticmethod
    def of(dynamics: Dynamics) -> "Bodies":
        joints, chain = np.zeros(len(dynamics.axes), JOINT), dynamics.chain
        joints["slip"] = dynamics.slip_speeds
        for joint, link, axis, origin, own in zip(
            joints, chain.links, dynamics.axes, *upright_frames(chain), strict=True
        ):
            mass, *inertia = axis.body.placed(own).parameters
            joint["origin"] = *rotation_matrix(origin.rotation).T.ravel(), *origin.position
            joint["slides"], joint["mass"], joint["inertia"] = link.slides, mass, inertia
            joint["armature"], joint["viscous"], joint["coulomb"] = axis.armature, axis.viscous, axis.coulomb
            if math.isfinite(axis.stiffness):
                joint["stiffness"], joint["damping"] = axis.stiffness, transmission_damping(axis)
        x, y, z = map(float, dynamics.gravity_in_base)
        coupling = np.array(chain.coupling, dtype=float, order="C") if chain.coupled else np.zeros((0, 0))
        return Bodies(joints, coupling, (x, y, z))


def transmission_damping(axis: AxisDynamics) -> float:
    return 2 * _DAMPING_RATIO * math.sqrt(axis.stiffness * axis.armature)


def upright_frames(chain: Chain) -> tuple[list[Pose], list[Pose]]:
    """Give each joint a frame with Z along its axis: each such frame in the one before, and each link's own in it."""
    own = [_with_z_along(link.axis).inverse() for link in chain.links]
    steps = zip([IDENTITY, *own], chain.links, own, strict=False)
    return [before @ link.origin @ after.inverse() for before, link, after in steps], own


def _with_z_along(axis: Vector) -> Pose:
    normal = cross(Z_AXIS, axis)
    sine = norm(normal)
    return Pose(rotation=about(scale(normal, 1 / sine) if sine else X_AXIS, math.atan2(sine, dot(Z_AXIS, axis))))
