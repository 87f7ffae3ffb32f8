"""Read the links and joints of a URDF from its XML, with the defaults of ROS's urdfdom. Versions 1.0 to 1.2."""

import math
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from lxml import etree  # type: ignore[import-untyped, unused-ignore]

from pdlang.errors import PdlError, Place, Source, did_you_mean
from pdlang.geometry.algebra import X_AXIS, ZERO, Quaternion, Vector
from pdlang.geometry.pose import Pose
from pdlang.geometry.rotations import from_rpy
from pdlang.robots.inertia import Body

MAX_URDF_BYTES = 8 * 2**20
MAX_LINKS = 2000

_NEWEST_VERSION = (1, 2)
_LARGEST = 1e9
_EXPAND = "a xacro file is expanded if its name ends in .xacro, and the command line names it"
_JOINT_TYPES = ("revolute", "continuous", "prismatic", "fixed", "floating", "planar")
_MOMENTS = ("ixx", "iyy", "izz", "ixy", "ixz", "iyz")
_RATES = ("effort", "velocity", "acceleration", "deceleration", "jerk")
_ATTRIBUTES = {
    "origin": ("xyz", "rpy", "quat_xyzw"),
    "axis": ("xyz",),
    "limit": ("lower", "upper", *_RATES),
    "safety_controller": ("soft_lower_limit", "soft_upper_limit", "k_position", "k_velocity"),
    "dynamics": ("damping", "friction"),
    "mimic": ("joint", "multiplier", "offset"),
}
_CHILDREN = {
    "joint": (*_ATTRIBUTES, "parent", "child", "calibration"),
    "link": ("inertial", "visual", "collision"),
    "inertial": ("origin", "mass", "inertia"),
}


class Limits(NamedTuple):
    """A rate of 0 is one that the file does not state."""

    lower: float
    upper: float
    effort: float
    velocity: float
    acceleration: float
    deceleration: float
    jerk: float


class Mimic(NamedTuple):
    joint: str
    multiplier: float
    offset: float


@dataclass(frozen=True, eq=False)
class UrdfJoint:
    name: str
    place: Place
    type: str
    parent: str
    child: str
    origin: Pose
    axis: Vector
    limits: Limits
    mimic: Mimic | None
    damping: float
    friction: float


class UrdfLink(NamedTuple):
    name: str
    place: Place
    body: Body


class Urdf(NamedTuple):
    name: str
    links: list[UrdfLink]
    joints: list[UrdfJoint]


def parse_urdf(source: Source) -> Urdf:
    """Only what bears on motion is looked at."""
    robot = robot_of(source)
    links, joints = (robot.all(tag) for tag in ("link", "joint"))
    if max(len(links), len(joints)) > MAX_LINKS:
        raise PdlError(f"the URDF is over the limit of {MAX_LINKS:,} links or joints", Place(source))
    return Urdf(robot.xml.get("name", ""), list(map(_link, links)), list(map(_joint, joints)))


def robot_of(source: Source) -> "Element":
    return Element(_robot_element(source), source, "the robot")


def _robot_element(source: Source) -> Any:
    if len(source.text) > MAX_URDF_BYTES:
        raise PdlError(f"the file is over the limit of {MAX_URDF_BYTES >> 20} MiB for a URDF", Place(source))
    text = re.sub(r"\A(\s*)<\?xml.*?\?>", r"\1", source.text)  # it is decoded already
    parser, robot = etree.XMLParser(resolve_entities=False, remove_comments=True, recover=True), None
    with suppress(etree.XMLSyntaxError):  # it is in the log
        robot = etree.fromstring(text.encode(), parser)
    # ROS reads files whose Gazebo tags have prefixes that were never declared.
    for error in parser.error_log.filter_from_errors():
        if error.type_name != "NS_ERR_UNDEFINED_NAMESPACE":
            raise PdlError(f"this is not valid XML: {error.message}", Place(source, error.line, error.column))
    if robot is None:
        raise PdlError("this is not a URDF: it has no <robot>", Place(source))
    place = Place(source, robot.sourceline)
    if _tag(robot) != "robot":
        raise PdlError(f"this is not a URDF: it starts with <{_tag(robot)}>, not <robot>", place)
    version = re.match(r"(\d{1,9})\.(\d{1,9})", robot.get("version", ""))
    if version and tuple(map(int, version.groups())) > _NEWEST_VERSION:
        raise PdlError(f"URDF version {version[0]} is not known: the newest that is read is 1.2", place)
    return robot


def _tag(xml: Any) -> str:
    """As it is written. ROS knows no namespaces, so a default one changes nothing."""
    name = str(xml.tag).rpartition("}")[2]
    return f"{xml.prefix}:{name}" if xml.prefix else name


def _content(xml: Any) -> list[dict[str, str]]:
    return [dict(each.attrib) for each in xml.iter("*")]


class Element:
    """An XML element that reports its mistakes at its line. An absent one has no attributes."""

    def __init__(self, xml: Any, source: Source, owner: str) -> None:
        self.xml, self.owner, self.place = xml, owner, Place(source, xml.sourceline or 0)

    def error(self, message: str, hint: str = "") -> PdlError:
        return PdlError(f"{self.owner}: {message}", self.place, hint)

    def all(self, tag: str) -> list["Element"]:
        """Links and joints, each the owner of its own mistakes."""
        found = (xml for xml in self._children() if _tag(xml) == tag)
        return [Element(xml, self.place.source, f"{tag} {xml.get('name', 'without a name')}") for xml in found]

    def each(self, tag: str) -> list["Element"]:
        return [Element(xml, self.place.source, self.owner) for xml in self._children() if _tag(xml) == tag]

    def one(self, tag: str) -> "Element":
        found = self.each(tag)
        if not found:
            absent = Element(etree.Element(tag), self.place.source, self.owner)
            absent.place = self.place
            return absent
        for other in found[1:]:
            if _content(other.xml) != _content(found[0].xml):
                raise other.error(f"it has two <{tag}>s that differ", "delete one")
        found[0].check_names()
        return found[0]

    @property
    def is_absent(self) -> bool:
        return self.xml.sourceline is None

    def check_names(self) -> None:
        """Simulators add names of their own, which are passed over. A misspelt one would leave a default in force."""
        tag, attributes = _tag(self.xml), self.xml.keys()
        for name in attributes if tag in _ATTRIBUTES else ():
            hint = _meant(name, _ATTRIBUTES[tag], attributes)
            if hint or (tag == "origin" and name not in _ATTRIBUTES[tag] and name.isidentifier()):
                raise self.error(f"<{tag}> has no attribute {name}", hint or "it takes xyz, and rpy or quat_xyzw")
        children = {_tag(xml): xml for xml in self._children()}
        for name, xml in children.items():
            if hint := _meant(name, _CHILDREN.get(tag, ()), [*children, "visual", "collision", "calibration"]):
                raise Element(xml, self.place.source, self.owner).error(f"<{tag}> has no element <{name}>", hint)

    def text(self, key: str) -> str:
        if not (text := self.xml.get(key)):
            raise self.error(f"<{_tag(self.xml)}> needs {key}")
        return str(text)

    def numbers(self, key: str, count: int, may_be_infinite: bool = False) -> list[float]:
        text = self.text(key)
        with suppress(ValueError):
            numbers = [float(word) for word in text.split()]
            largest = math.inf if may_be_infinite else _LARGEST
            if len(numbers) == count and all(abs(number) <= largest for number in numbers):
                return numbers
        wanted = {1: "a number", 3: "three numbers", 4: "four numbers"}[count]
        raise self.error(f'{key}="{text[:80]}" must be {wanted}', _EXPAND if "$" in text else "")

    def number(self, key: str, default: float, may_be_infinite: bool = False) -> float:
        return self.numbers(key, 1, may_be_infinite)[0] if key in self.xml.attrib else default

    def vector(self, key: str, default: Vector) -> Vector:
        x, y, z = self.numbers(key, 3) if key in self.xml.attrib else default
        return x, y, z

    def _children(self) -> Iterator[Any]:
        for xml in self.xml.iterchildren("*", etree.Entity):
            place = Place(self.place.source, xml.sourceline or self.place.line)
            if xml.tag is etree.Entity:
                raise PdlError(f"the entity {xml.text} is not read", place, "write its text in its place")
            if _tag(xml).startswith("xacro:") or (xml.prefix and "xacro}" in xml.tag):
                raise PdlError("this is a xacro template, not a URDF", place, _EXPAND)
            yield xml


def _meant(name: str, known: Collection[str], given: Collection[str]) -> str:
    """A hint, if `name` looks like a slip for a known one that is not given."""
    if name in known or not name.isidentifier():  # one with a prefix is some simulator's
        return ""
    return did_you_mean(name, [each for each in known if each not in given and abs(len(each) - len(name)) <= 2])


def _link(link: Element) -> UrdfLink:
    link.check_names()
    inertial = link.one("inertial")
    if inertial.is_absent:
        return UrdfLink(link.text("name"), link.place, Body())
    mass, inertia = inertial.one("mass"), inertial.one("inertia")
    kilograms = 0.0 if mass.is_absent else mass.numbers("value", 1)[0]
    if kilograms < 0:
        raise PdlError(f"{link.owner} has a negative mass", mass.place)
    moments = tuple(0.0 if inertia.is_absent else inertia.numbers(key, 1)[0] for key in _MOMENTS)
    return UrdfLink(link.text("name"), link.place, Body(kilograms, ZERO, moments).placed(origin_of(inertial)))


def _joint(joint: Element) -> UrdfJoint:
    joint.check_names()
    if (kind := joint.text("type")) not in _JOINT_TYPES:
        raise joint.error(f"there is no type of joint called {kind}", f"there are {', '.join(_JOINT_TYPES)}")
    mimic, dynamics = joint.one("mimic"), joint.one("dynamics")
    return UrdfJoint(
        name=joint.text("name"),
        place=joint.place,
        type=kind,
        parent=joint.one("parent").text("link"),
        child=joint.one("child").text("link"),
        origin=origin_of(joint),
        axis=joint.one("axis").vector("xyz", X_AXIS),
        limits=_limits(joint, has_range=kind in ("revolute", "prismatic")),
        mimic=None if mimic.is_absent else _mimic(mimic),
        damping=dynamics.number("damping", 0.0),
        friction=dynamics.number("friction", 0.0),
    )


def _mimic(mimic: Element) -> Mimic:
    return Mimic(mimic.text("joint"), mimic.number("multiplier", 1.0), mimic.number("offset", 0.0))


def origin_of(parent: Element) -> Pose:
    origin = parent.one("origin")
    if "quat_xyzw" not in origin.xml.attrib:
        return Pose(origin.vector("xyz", ZERO), from_rpy(*origin.vector("rpy", ZERO)))
    if "rpy" in origin.xml.attrib:
        raise origin.error("<origin> has both rpy and quat_xyzw", "delete one")
    return Pose(origin.vector("xyz", ZERO), _quaternion(origin))


def _quaternion(origin: Element) -> Quaternion:
    x, y, z, w = origin.numbers("quat_xyzw", 4)
    if not (length := math.hypot(x, y, z, w)):
        raise origin.error("quat_xyzw is all zeros, which is no rotation", 'for none, write "0 0 0 1"')
    return w / length, x / length, y / length, z / length


def _limits(joint: Element, has_range: bool) -> Limits:
    limit, safety = joint.one("limit"), joint.one("safety_controller")
    lower, upper, *rates = (limit.number(key, 0.0, may_be_infinite=True) for key in Limits._fields)
    limits = Limits(lower, upper, *rates)
    for key in ("acceleration", "deceleration", "jerk"):
        if getattr(limits, key) < 0:
            raise limit.error(f"its {key} limit is negative")
    soft_lower = safety.number("soft_lower_limit", -math.inf, may_be_infinite=True)
    soft_upper = safety.number("soft_upper_limit", math.inf, may_be_infinite=True)
    if not has_range or not lower < upper or soft_lower == soft_upper == 0:  # exporters write zeros for none
        return limits
    lower, upper = max(lower, soft_lower), min(upper, soft_upper)
    if not lower < upper:
        raise safety.error("its soft limits leave nothing of its range")
    return limits._replace(lower=lower, upper=upper)
