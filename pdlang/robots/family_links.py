"""The links of each family of arms, as yet without shapes."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from pdlang.geometry.algebra import X_AXIS, Y_AXIS, Z_AXIS, Array, rotate, scale
from pdlang.geometry.pose import IDENTITY, MM, Pose
from pdlang.geometry.rotations import about
from pdlang.robots.chain import Chain, Link
from pdlang.robots.kinematics import Kinematics
from pdlang.robots.links import ArmLink, Linkage, Pair, TreeJoint
from pdlang.robots.tables import ComauGeometry, DeltaGeometry

_HEADINGS = [about(Z_AXIS, leg * math.tau / 3) for leg in range(3)]  # of a delta's legs


def bare_linkage(geometry: object, kinematics: Kinematics) -> Linkage:
    if isinstance(geometry, DeltaGeometry):
        return _delta(geometry, kinematics)
    assert kinematics.chain
    serial = _serial(kinematics.chain)
    if isinstance(geometry, ComauGeometry) and geometry.parallelogram and geometry.crank:
        return _with_parallelogram(serial, geometry.crank * MM)
    return serial


def _serial(chain: Chain) -> Linkage:
    numbers = range(len(chain.links) + 1)
    return Linkage(
        joints=tuple(TreeJoint(index - 1, link) for index, link in enumerate(chain.links)),
        coupling=chain.coupling,
        links=tuple(ArmLink(f"link{number}", number - 1, number) for number in numbers),
        numbered=tuple(numbers),
        flange=chain.flange,
        hinged=frozenset(Pair((number - 1, number)) for number in numbers[1:]),
    )


def _with_parallelogram(arm: Linkage, crank: float) -> Linkage:
    """The crank turns about axis 2 and stays parallel to link 3. The rod stays parallel to link 2."""
    elbow, elbow_weights = arm.joints[2].link, arm.coupling[2]
    crank_joint = TreeJoint(1, elbow._replace(origin=Pose(rotation=elbow.origin.rotation)))
    # Link 3 has Y along the forearm, so the crank points along -Y.
    rod_joint = TreeJoint(6, elbow._replace(origin=Pose((0.0, -crank, 0.0), elbow.origin.inverse().rotation)))
    return replace(
        arm,
        joints=(*arm.joints, crank_joint, rod_joint),
        coupling=np.vstack([arm.coupling, elbow_weights, -elbow_weights]),
        links=(*arm.links, ArmLink("link2_crank", 6, 7), ArmLink("link2_rod", 7, 8)),
        hinged=arm.hinged | {Pair(bodies) for bodies in [(1, 7), (2, 7), (7, 8), (3, 8)]},
    )


def _delta(geometry: DeltaGeometry, kinematics: Kinematics) -> Linkage:
    """Links 1 to 3 are the arms and link 4 is the platform. X runs along each arm and each rod, from its upper end."""
    hips = [Pose(rotate(way, (geometry.base_radius * MM, 0.0, geometry.height * MM)), way) for way in _HEADINGS]
    joints = [TreeJoint(-1, Link(hip, Y_AXIS)) for hip in hips]
    for parent, axis in ((-1, X_AXIS), (3, Y_AXIS), (4, Z_AXIS)):
        joints.append(TreeJoint(parent, Link(IDENTITY, axis, slides=True)))
    links = [ArmLink(f"link{number}", number - 1, number) for number in range(4)]
    links.append(ArmLink("link4", 5, 4, Pose(rotation=about(Y_AXIS, math.pi))))
    hinged = {Pair((0, leg + 1)) for leg in range(3)}
    spacing = (geometry.rod_spacing or 2 * geometry.platform_radius) * MM
    for leg in range(3):
        knee = len(joints)
        joints.append(TreeJoint(leg, Link(Pose((geometry.arm * MM, 0.0, 0.0)), Y_AXIS)))
        for letter, side in (("a", -0.5), ("b", 0.5)):
            hinged |= {Pair((leg + 1, len(links))), Pair((4, len(links)))}
            links.append(ArmLink(f"link{leg + 1}_rod_{letter}", len(joints), len(links)))
            joints.append(TreeJoint(knee, Link(Pose(scale(Y_AXIS, side * spacing)), Z_AXIS)))
    passive = partial(_delta_passive_values, geometry, kinematics)
    coupling = np.eye(len(joints), 3)
    return Linkage(tuple(joints), coupling, tuple(links), tuple(range(5)), IDENTITY, frozenset(hinged), passive)


def _delta_passive_values(geometry: DeltaGeometry, kinematics: Kinematics, axes: Array) -> Array:
    """The platform's position, and for each leg the bend of its knee and the sideways swing of its two rods."""
    angles = list(np.moveaxis(axes, -1, 0)[:3])
    platform = kinematics.flange(angles).position
    values = list(platform)
    for heading, angle in zip(_HEADINGS, angles, strict=True):
        out, aside, height = Pose(rotation=heading).inverse().transform(platform)
        inwards = (geometry.base_radius - geometry.platform_radius + geometry.arm * np.cos(angle)) * MM - out
        down = (geometry.height - geometry.arm * np.sin(angle)) * MM - height
        swing = np.atan2(aside, np.sqrt(inwards**2 + down**2))
        values += [math.pi / 2 + np.atan2(inwards, down) - angle, swing, swing]
    return np.stack(values, axis=-1)
