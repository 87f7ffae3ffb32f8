"""Read the <collision> and <visual> elements of a URDF."""

from contextlib import suppress
from typing import Literal

from pdlang.errors import PdlError, Source
from pdlang.geometry.pose import Pose
from pdlang.robots.links import Solid
from pdlang.robots.urdf_elements import Element, origin_of, robot_of

_KINDS = ("box", "cylinder", "sphere", "capsule", "mesh")


class UrdfGeometry:
    def __init__(self, source: Source) -> None:
        robot = robot_of(source)
        self._links = {link.text("name"): link for link in robot.all("link")}
        # A material may be defined at the top, or in the first <visual> that names it.
        materials = (Element(xml, source, "a material") for xml in robot.xml.iter("{*}material"))
        self._colours = {each.xml.get("name"): colour for each in materials if (colour := _colour(each))}

    def solids(self, link: str, tag: Literal["collision", "visual"]) -> tuple[Solid, ...]:
        solids = []
        for element in self._links[link].each(tag):
            named = (_colour(each) or self._colours.get(each.xml.get("name")) for each in element.each("material"))
            colour, pose = next(named, None), origin_of(element)
            solids += [solid._replace(pose=pose @ solid.pose, colour=colour) for solid in _solids(element)]
        return tuple(solids)


def _solids(element: Element) -> list[Solid]:
    geometry = element.one("geometry")
    given = [(kind, shape) for kind in _KINDS for shape in geometry.each(kind)]
    if len(given) != 1:
        raise geometry.error(f"<geometry> needs one of {', '.join(f'<{kind}>' for kind in _KINDS)}")
    [(kind, shape)] = given
    if kind == "mesh":
        factors = shape.vector("scale", (1.0, 1.0, 1.0))
        if not all(factors):
            raise shape.error("the scale of its mesh is zero")
        return [Solid("mesh", factors, mesh=shape.text("filename"), place=shape.place)]
    if kind == "box":
        size = shape.numbers("size", 3)
    else:
        size = [shape.numbers(key, 1)[0] for key in (["radius"] if kind == "sphere" else ["radius", "length"])]
    if min(size) < 0:
        raise shape.error(f"its {kind} has a negative size")
    if kind == "capsule":
        ends = [Solid("sphere", (size[0],), Pose((0.0, 0.0, side * size[1] / 2))) for side in (-1, 1)]
        solids = [Solid("cylinder", tuple(size)), *ends]
    else:
        solids = [Solid("box" if kind == "box" else "sphere" if kind == "sphere" else "cylinder", tuple(size))]
    return [solid for solid in solids if max(solid.size) > 0 and (kind == "box" or min(solid.size) > 0)]


def _colour(material: Element) -> str | None:
    with suppress(PdlError):  # it has none, or a texture
        shares = material.one("color").numbers("rgba", 4)[:3]
        return "#" + "".join(f"{round(255 * min(max(share, 0), 1)):02x}" for share in shares)
    return None
