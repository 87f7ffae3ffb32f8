"""The links of a URDF, with their collision and visual geometry."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from pdlang.errors import PdlError, Source
from pdlang.robots.links import ArmLink, Linkage, Pair, Solid, TreeJoint
from pdlang.robots.urdf_geometry import UrdfGeometry
from pdlang.robots.urdf_tree import Tree, joint_link


def linkage_of_urdf(source: Source, root: str, tip: str) -> Linkage:
    """The root and all that it carries. A joint that no axis of the arm moves stays at zero."""
    tree = Tree(source)
    moving = [joint for joint in tree.path([root], tip) if joint.type != "fixed"]
    motors = tree.motors(moving)
    joints: list[TreeJoint] = []
    weights, hinged, links = [], set(), {root: ArmLink(root, -1, 0)}
    for name in tree.descendants(root)[1:]:
        joint = tree.above[name]
        parent = links[joint.parent]
        links[name] = parent._replace(name=name, pose=parent.pose @ joint.origin)
        if joint.type == "fixed":
            continue
        with suppress(PdlError):  # a faulty joint is off the way to the tip, or the arm would have been refused
            motor, factor, offset = tree.drive(joint)
            link = joint_link(joint, links[name].pose)
            link = link._replace(origin=link.moved(offset))
            if motor in motors:
                joints.append(TreeJoint(parent.joint, link))
                weights.append([factor * (motor is each) for each in motors])
                links[name] = ArmLink(name, len(joints) - 1, len(joints))
                hinged.add(Pair((parent.body, len(joints))))
            else:
                links[name] = links[name]._replace(pose=link.origin)
    shaped, fault = tuple(links.values()), None
    try:
        shaped = _with_geometry(shaped, UrdfGeometry(source))
    except PdlError as error:
        fault = error
    return Linkage(
        joints=tuple(joints),
        coupling=np.array(weights),
        links=shaped,
        numbered=(0, *(list(links).index(joint.child) for joint in moving)),
        flange=links[tip].pose,
        hinged=frozenset(hinged),
        source="The URDF's own geometry." if any(link.collision for link in shaped) else "",
        fault=fault,
    )


def _with_geometry(links: Sequence[ArmLink], geometry: UrdfGeometry) -> tuple[ArmLink, ...]:
    """A body with no collision geometry is checked as it is drawn, and one with no visual geometry the reverse."""
    collisions = [geometry.solids(link.name, "collision") for link in links]
    checked = {link.body for link, solids in zip(links, collisions, strict=True) if solids}
    visuals = [_visual(geometry, link.name, is_needed=link.body not in checked) for link in links]
    drawn = {link.body for link, solids in zip(links, visuals, strict=True) if solids}
    return tuple(
        link._replace(
            collision=collision if link.body in checked else visual, visual=visual if link.body in drawn else collision
        )
        for link, collision, visual in zip(links, collisions, visuals, strict=True)
    )


def _visual(geometry: UrdfGeometry, link: str, is_needed: bool) -> tuple[Solid, ...]:
    try:
        return geometry.solids(link, "visual")
    except PdlError:
        if is_needed:
            raise
        return ()  # a mistake in the looks of a link is no reason to refuse its collision check
