"""The links and joints of a URDF."""

import io
import math
import re
from collections import defaultdict
from contextlib import redirect_stderr, suppress
from typing import Any

from lxml import etree  # type: ignore[import-untyped, unused-ignore]
from urdf_parser_py import urdf  # type: ignore[import-untyped, unused-ignore]

from pdlang.errors import PdlError, Place, Source, did_you_mean

_EXPAND = "expand it first: xacro FILE > arm.urdf"
_READ = {"link": {"inertial"}, "joint": {"origin", "parent", "child", "axis", "limit", "dynamics", "mimic"}}


class Tree:
    """Meshes, materials and whatever else does not bear on motion are never looked at."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.links: dict[str, Any] = {}
        self.joints: dict[str, Any] = {}
        self.places: dict[Any, Place] = {}
        self.above: dict[str, Any] = {}  # the joint that carries each link
        self.below: dict[str, list[Any]] = defaultdict(list)
        robot = _parse(source)
        self.name = robot.get("name", "")
        for element in robot.iterchildren("link", "joint"):
            place = Place(source, element.sourceline)
            part, known = _convert(element, place), self.links if element.tag == "link" else self.joints
            if part.name in known:
                raise PdlError(f"there are two {element.tag}s called {part.name}", place)
            known[part.name], self.places[part] = part, place
        for joint in self.joints.values():
            self.link_named(joint.parent, self.places[joint])
            if self.link_named(joint.child, self.places[joint]) in self.above:
                raise PdlError(f"two joints carry the link {joint.child}, which closes a loop", self.places[joint])
            self.above[joint.child] = joint
            self.below[joint.parent].append(joint)
        self.roots = [name for name in self.links if name not in self.above]
        if looped := self.links.keys() - set(self.descendants(*self.roots)):
            raise PdlError("the joints form a loop", self.places[self.above[min(looped)]])

    def descendants(self, *links: str) -> list[str]:
        """The links and all that they carry, parents first."""
        found = list(links)
        for link in found:
            found.extend(joint.child for joint in self.below[link])
        return found

    def path(self, starts: list[str], tip: str) -> list[Any]:
        """The joints from one of the starts to the tip."""
        link, joints = tip, []
        while link not in starts:
            if link not in self.above:
                raise PdlError(f"the tip, {tip}, is not carried by the root, {starts[0]}", Place(self.source))
            joints.append(self.above[link])
            link = joints[-1].parent
        return joints[::-1]

    def link_named(self, name: str, place: Place) -> str:
        if name not in self.links:
            hint = did_you_mean(name, self.links) or f"the links are: {', '.join(list(self.links)[:40])}"
            raise PdlError(f"there is no link called {name}", place, hint)
        return name


def _parse(source: Source) -> Any:
    text = re.sub(r"\A(\s*)<\?xml.*?\?>", r"\1", source.text)  # it is decoded already
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, recover=True)
    with suppress(etree.XMLSyntaxError):  # it is in the log
        robot = etree.fromstring(text.encode(), parser)
    # ROS reads files whose Gazebo tags have prefixes that were never declared.
    for error in parser.error_log.filter_from_errors():
        if error.type_name != "NS_ERR_UNDEFINED_NAMESPACE":
            raise PdlError(f"this is not valid XML: {error.message}", Place(source, error.line, error.column))
    if robot.tag != "robot":
        raise PdlError(
            f"this is not a URDF: it starts with <{robot.tag}>, not <robot>", Place(source, robot.sourceline)
        )
    for element in (*robot.iterfind("*"), *robot.iterfind("link/*"), *robot.iterfind("joint/*")):
        if re.search("xacro[}:]", element.tag):
            raise PdlError("this is a xacro template, not a URDF", Place(source, element.sourceline), _EXPAND)
    return robot


def _convert(element: Any, place: Place) -> Any:
    for child in list(element):
        if child.tag not in _READ[element.tag]:
            element.remove(child)
    for limit in element.iterchildren("limit"):
        limit.attrib.update({key: limit.get(key, "0") for key in ("effort", "velocity")})
    name = f"{element.tag} {element.get('name', 'without a name')}"
    for child in element.iterdescendants("origin", "axis", "limit", "mass", "inertia", "dynamics", "mimic"):
        _check_numbers(child, name, place.source)
    try:
        with redirect_stderr(io.StringIO()):  # the library remarks on every attribute that it does not know
            kind = urdf.Link if element.tag == "link" else urdf.Joint
            return kind.from_xml_string(etree.tostring(element, with_tail=False))
    except Exception as error:  # the library has no class of its own for some
        raise PdlError(f"{name}: {str(error).strip().rpartition(chr(10))[2] or 'it is malformed'}", place) from None


def _check_numbers(element: Any, owner: str, source: Source) -> None:
    for key, text in element.items():
        if not re.fullmatch(
            "xyz|rpy|lower|upper|effort|velocity|value|i[xyz]{2}|damping|friction|multiplier|offset", key
        ):
            continue
        count = 3 if key in ("xyz", "rpy") else 1
        try:
            numbers = [float(word) for word in text.split()]
        except ValueError:
            numbers = []
        if len(numbers) != count or not all(
            abs(n) < 1e9 or (element.tag == "limit" and not math.isnan(n)) for n in numbers
        ):
            message = f'{owner}: {key}="{text}" must be {"three numbers" if count > 1 else "a number"}'
            raise PdlError(message, Place(source, element.sourceline), _EXPAND * ("$" in text))
        element.set(key, " ".join(text.split()))
