"""An arm from a URDF: its chain, its limits and its inertias."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pdlang.errors import PdlError, Place, Source
from pdlang.geometry.algebra import X_AXIS, ZERO
from pdlang.geometry.pose import IDENTITY, Pose
from pdlang.geometry.rotations import from_rpy
from pdlang.robots.chain import Chain, Link
from pdlang.robots.draft import Draft
from pdlang.robots.inertia import NO_INERTIA, AxisDynamics, Body
from pdlang.robots.robot import Axis
from pdlang.robots.tables import MOST_AXES, USUAL_RAMP_S, RobotFile, unit_vector
from pdlang.robots.urdf_tip import TipFinder
from pdlang.robots.urdf_tree import Tree

_ENDLESS = 100 * math.tau
_NO_LIMIT = 1e6  # exporters write such a speed, or more, for none


def read_urdf(source: Source, tip: str | None, root: str | None) -> Draft:
    tree = Tree(source)
    starts = [tree.link_named(root, Place(source))] if root else tree.roots
    path = tree.path(starts, tree.link_named(tip, Place(source)) if tip else TipFinder(tree).tip(starts))
    moving = [joint for joint in path if joint.type != "fixed"]
    if not 0 < len(moving) <= MOST_AXES:
        raise PdlError(f"{len(moving)} joints move the tip, but an arm has from 1 to {MOST_AXES}", Place(source))
    drives = {joint: _drive(tree, joint) for joint in moving}
    # A motor off the path counts too, as when it drives the forearm through a parallelogram.
    motors = list(dict.fromkeys(drives[j][0] for j in moving if not j.mimic or drives[j][0] not in moving))
    links, rest = [], IDENTITY
    for joint in path:
        rest = rest @ _pose(joint.origin)
        if joint in drives:
            link = _link(tree, joint, rest)
            links.append(link._replace(origin=link.moved(drives[joint][2])) if joint.mimic else link)
            rest = IDENTITY
    coupling = np.array([[factor * (motor is own) for motor in motors] for own, factor, _ in drives.values()])
    axes = {motor: _axis(motor) for motor in motors}
    for joint, (motor, factor, offset) in drives.items():
        axes[motor] = _narrowed(axes[motor], _axis(joint), factor, offset)
    settings = RobotFile(
        description=f"{tree.name or 'URDF'}, from {path[0].parent} to {path[-1].child}",
        published=f"The axes are the joints {', '.join(motor.name for motor in motors)}.",
        estimated="A URDF gives no ramp times, home or Cartesian limits; a robot file that extends it can.",
    )
    return Draft(
        Chain(links, rest, coupling),
        list(axes.values()),
        {motor.name: tree.places[motor] for motor in motors},
        _dynamics(tree, moving) if motors == moving else (),
        tip=path[-1].child,
        settings=settings,
    )


def _pose(origin: Any) -> Pose:
    if origin is None:
        return IDENTITY
    x, y, z = map(float, origin.xyz or ZERO)
    return Pose((x, y, z), from_rpy(*origin.rpy or ZERO))


def _link(tree: Tree, joint: Any, origin: Pose) -> Link:
    if joint.type not in ("revolute", "continuous", "prismatic"):
        hint = f'to start beyond it, write a robot file with `extends` and root = "{joint.child}"'
        raise PdlError(f"joint {joint.name} is {joint.type}, which no arm's axis can be", tree.places[joint], hint)
    if not any(joint.axis or X_AXIS):
        raise PdlError(f"the axis of joint {joint.name} has no direction", tree.places[joint])
    return Link(origin, unit_vector(joint.axis or X_AXIS), joint.type == "prismatic")


def _drive(tree: Tree, joint: Any) -> tuple[Any, float, float]:
    """The joint that moves this one, and the factor and offset from its value to this one's."""
    motor, factor, offset = joint, 1.0, 0.0
    for _ in tree.joints:
        if not (mimic := motor.mimic):
            if motor.type == "fixed" or not factor:
                break
            return motor, factor, offset
        if mimic.joint not in tree.joints:
            break
        offset += factor * (mimic.offset or 0.0)
        motor, factor = tree.joints[mimic.joint], factor * (1.0 if mimic.multiplier is None else mimic.multiplier)
    raise PdlError(f"joint {joint.name} mimics no joint that moves it", tree.places[joint])


def _axis(joint: Any) -> Axis:
    limit, slides = joint.limit, joint.type == "prismatic"
    low, high = (limit.lower or 0.0, limit.upper or 0.0) if limit else (0.0, 0.0)
    if joint.type == "continuous":
        low, high = -_ENDLESS, _ENDLESS
    low, high = max(low, -_ENDLESS), min(high, _ENDLESS)
    if not low < high:
        low = high = math.nan
    speed = limit.velocity if limit and 0 < limit.velocity < _NO_LIMIT else math.nan
    return Axis(low, high, speed, speed / USUAL_RAMP_S, slides)


def _narrowed(axis: Axis, follower: Axis, factor: float, offset: float) -> Axis:
    """Keep an axis within what limits are given for a joint that it moves."""
    low, high = sorted((bound - offset) / factor for bound in follower[:2])
    if low < axis.high and axis.low < high:
        axis = axis._replace(low=max(axis.low, low), high=min(axis.high, high))
    if (speed := follower.speed / abs(factor)) < axis.speed:
        axis = axis._replace(speed=speed, acceleration=speed / USUAL_RAMP_S)
    return axis


def _dynamics(tree: Tree, joints: Sequence[Any]) -> tuple[AxisDynamics, ...]:
    """Each axis carries all that hangs on it, up to the next, with the joints of a gripper at zero."""
    drives = []
    for joint in joints:
        body, carried = Body(), [(joint.child, IDENTITY)]
        for link, pose in carried:
            body = body.joined(_body(tree, tree.links[link]).placed(pose))
            carried += [(below.child, pose @ _pose(below.origin)) for below in tree.below[link] if below not in joints]
        losses = (joint.dynamics.damping, joint.dynamics.friction) if joint.dynamics else (0.0, 0.0)
        viscous, coulomb = (max(loss or 0.0, 0.0) for loss in losses)
        effort = joint.limit.effort if joint.limit and joint.limit.effort > 0 else math.inf
        drives.append(AxisDynamics(body, viscous=viscous, coulomb=coulomb, torque_limit=effort))
    return tuple(drives) if drives[-1].body.mass > 0 else ()


def _body(tree: Tree, link: Any) -> Body:
    if not link.inertial:
        return Body()
    if link.inertial.mass < 0:
        raise PdlError(f"link {link.name} has a negative mass", tree.places[link])
    i = link.inertial.inertia
    tensor = (i.ixx, i.iyy, i.izz, i.ixy, i.ixz, i.iyz) if i else NO_INERTIA
    return Body(link.inertial.mass, ZERO, tensor).placed(_pose(link.inertial.origin))
