"""How the joints of a URDF connect its links."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

from pdlang.errors import PdlError, Place, Source, did_you_mean
from pdlang.geometry.pose import Pose
from pdlang.robots.chain import Link
from pdlang.robots.tables import unit_vector
from pdlang.robots.urdf_elements import UrdfJoint, UrdfLink, parse_urdf

_Part = TypeVar("_Part", UrdfLink, UrdfJoint)


class Tree:
    def __init__(self, source: Source) -> None:
        urdf = parse_urdf(source)
        self.source, self.name = source, urdf.name
        self.links = _by_name(urdf.links, "links")
        self.joints = _by_name(urdf.joints, "joints")
        self.above: dict[str, UrdfJoint] = {}  # the joint that carries each link
        self.below: dict[str, list[UrdfJoint]] = defaultdict(list)
        for joint in self.joints.values():
            self.link_named(joint.parent, joint.place)
            if self.link_named(joint.child, joint.place) in self.above:
                raise PdlError(f"two joints carry the link {joint.child}, which closes a loop", joint.place)
            self.above[joint.child] = joint
            self.below[joint.parent].append(joint)
        self.roots = [name for name in self.links if name not in self.above]
        if looped := self.links.keys() - set(self.descendants(*self.roots)):
            raise PdlError("the joints form a loop", self.above[min(looped)].place)

    def descendants(self, *links: str) -> list[str]:
        """The links and all that they carry, parents first."""
        found = list(links)
        for link in found:
            found.extend(joint.child for joint in self.below[link])
        return found

    def path(self, starts: list[str], tip: str) -> list[UrdfJoint]:
        """The joints from one of the starts to the tip."""
        link, joints = tip, []
        while link not in starts:
            if link not in self.above:
                raise PdlError(f"the tip, {tip}, is not carried by the root, {starts[0]}", Place(self.source))
            joints.append(self.above[link])
            link = joints[-1].parent
        return joints[::-1]

    def drive(self, joint: UrdfJoint) -> tuple[UrdfJoint, float, float]:
        """The joint that moves this one, and the factor and offset from its value to this one's."""
        motor, factor, offset = joint, 1.0, 0.0
        for _ in self.joints:
            if not (mimic := motor.mimic):
                if motor.type == "fixed" or not factor:
                    break
                return motor, factor, offset
            if mimic.joint not in self.joints:
                break
            offset += factor * mimic.offset
            motor, factor = self.joints[mimic.joint], factor * mimic.multiplier
        raise PdlError(f"joint {joint.name} mimics no joint that moves it", joint.place)

    def motors(self, moving: Sequence[UrdfJoint]) -> list[UrdfJoint]:
        """The joints that are axes. One off the path counts too, as when it drives a forearm through a linkage."""
        drives = {joint: self.drive(joint)[0] for joint in moving}
        return list(dict.fromkeys(motor for joint, motor in drives.items() if not joint.mimic or motor not in moving))

    def link_named(self, name: str, place: Place) -> str:
        if name not in self.links:
            hint = did_you_mean(name, self.links) or f"the links are: {', '.join(list(self.links)[:40])}"
            raise PdlError(f"there is no link called {name}", place, hint)
        return name


def joint_link(joint: UrdfJoint, origin: Pose) -> Link:
    if joint.type not in ("revolute", "continuous", "prismatic"):
        hint = f'to start beyond it, write a robot file with `extends` and root = "{joint.child}"'
        raise PdlError(f"joint {joint.name} is {joint.type}, which no arm's axis can be", joint.place, hint)
    if not any(joint.axis):
        raise PdlError(f"the axis of joint {joint.name} has no direction", joint.place)
    return Link(origin, unit_vector(joint.axis), joint.type == "prismatic")


def _by_name(parts: Iterable[_Part], kind: str) -> dict[str, _Part]:
    named: dict[str, _Part] = {}
    for part in parts:
        if part.name in named:
            raise PdlError(f"there are two {kind} called {part.name}", part.place)
        named[part.name] = part
    return named
