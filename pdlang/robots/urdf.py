"""An arm from a URDF: its chain, its limits and its inertias."""

import math
from collections.abc import Sequence

import numpy as np

from pdlang.errors import PdlError, Place, Source
from pdlang.geometry.pose import IDENTITY
from pdlang.robots.chain import Chain
from pdlang.robots.draft import Draft
from pdlang.robots.inertia import AxisDynamics, Body
from pdlang.robots.robot import Axis
from pdlang.robots.shape_tables import ShapeNotes
from pdlang.robots.tables import MOST_AXES, USUAL_RAMP_S, RobotFile
from pdlang.robots.urdf_elements import UrdfJoint
from pdlang.robots.urdf_tip import TipFinder
from pdlang.robots.urdf_tree import Tree, joint_link

_ENDLESS = 100 * math.tau
_NO_LIMIT = 1e6  # exporters write such a rate, or more, for none


def read_urdf(source: Source, tip: str | None, root: str | None) -> Draft:
    tree = Tree(source)
    starts = [tree.link_named(root, Place(source))] if root else tree.roots
    path = tree.path(starts, tree.link_named(tip, Place(source)) if tip else TipFinder(tree).tip(starts))
    moving = [joint for joint in path if joint.type != "fixed"]
    if not 0 < len(moving) <= MOST_AXES:
        raise PdlError(f"{len(moving)} joints move the tip, but an arm has from 1 to {MOST_AXES}", Place(source))
    drives = {joint: tree.drive(joint) for joint in moving}
    motors = tree.motors(moving)
    links, rest = [], IDENTITY
    for joint in path:
        rest = rest @ joint.origin
        if joint in drives:
            link = joint_link(joint, rest)
            links.append(link._replace(origin=link.moved(drives[joint][2])) if joint.mimic else link)
            rest = IDENTITY
    coupling = np.array([[factor * (motor is own) for motor in motors] for own, factor, _ in drives.values()])
    axes = {motor: _axis(motor) for motor in motors}
    for joint, (motor, factor, offset) in drives.items():
        axes[motor] = _narrowed(axes[motor], _axis(joint), factor, offset)
    settings = RobotFile(
        description=f"{tree.name or 'URDF'}, from {path[0].parent} to {path[-1].child}",
        published=f"The axes are the joints {', '.join(motor.name for motor in motors)}.",
        estimated="Home, Cartesian limits, and the ramp time of each joint that states no acceleration.",
    )
    return Draft(
        Chain(links, rest, coupling),
        list(axes.values()),
        {motor.name: motor.place for motor in motors},
        _dynamics(tree, moving) if motors == moving else (),
        tip=path[-1].child,
        settings=settings,
        shapes=ShapeNotes(urdf=(source, path[0].parent, path[-1].child)),
    )


def _axis(joint: UrdfJoint) -> Axis:
    """An acceleration that is not stated is infinite here."""
    limits = joint.limits
    low, high = (-math.inf, math.inf) if joint.type == "continuous" else (limits.lower, limits.upper)
    low, high = max(low, -_ENDLESS), min(high, _ENDLESS)
    if not low < high:
        low = high = math.nan
    speed = limits.velocity if math.isfinite(_stated(limits.velocity)) else math.nan
    # An axis has one limit for speeding up and braking, so the lower of the two keeps both.
    acceleration = min(_stated(limits.acceleration), _stated(limits.deceleration))
    if math.isinf(_stated(limits.acceleration)) and math.isfinite(acceleration):
        acceleration = min(acceleration, speed / USUAL_RAMP_S)
    effort = limits.effort if limits.effort > 0 else math.inf
    return Axis(low, high, speed, acceleration, joint.type == "prismatic", jerk=_stated(limits.jerk), effort=effort)


def _stated(rate: float) -> float:
    return rate if 0 < rate < _NO_LIMIT else math.inf


def _narrowed(axis: Axis, follower: Axis, factor: float, offset: float) -> Axis:
    """Keep an axis within what limits are given for a joint that it moves."""
    low, high = sorted((bound - offset) / factor for bound in follower[:2])
    if low < axis.high and axis.low < high:
        axis = axis._replace(low=max(axis.low, low), high=min(axis.high, high))
    return axis._replace(
        speed=min(axis.speed, follower.speed / abs(factor)),
        acceleration=min(axis.acceleration, follower.acceleration / abs(factor)),
        jerk=min(axis.jerk, follower.jerk / abs(factor)),
    )


def _dynamics(tree: Tree, joints: Sequence[UrdfJoint]) -> tuple[AxisDynamics, ...]:
    """Each axis carries all that hangs on it, up to the next, with the joints of a gripper at zero."""
    drives = []
    for joint in joints:
        body, carried = Body(), [(joint.child, IDENTITY)]
        for link, pose in carried:
            body = body.joined(tree.links[link].body.placed(pose))
            carried += [(below.child, pose @ below.origin) for below in tree.below[link] if below not in joints]
        viscous, coulomb = max(joint.damping, 0.0), max(joint.friction, 0.0)
        drives.append(AxisDynamics(body, viscous=viscous, coulomb=coulomb, torque_limit=_axis(joint).effort))
    return tuple(drives) if drives[-1].body.mass > 0 else ()
