"""Build the links of an arm from what its files say of their shapes."""

from dataclasses import replace
from typing import NamedTuple

from pdlang.errors import PdlError, Place, Source, did_you_mean
from pdlang.geometry.algebra import Array, scale
from pdlang.geometry.pose import MM, Pose
from pdlang.robots.family_links import bare_linkage
from pdlang.robots.kinematics import Kinematics
from pdlang.robots.links import Linkage, Pair, Solid
from pdlang.robots.shape_tables import METRES_IN, ShapeNotes, ShapesTable, SolidTable
from pdlang.text import place_of_key


def build_linkage(notes: ShapeNotes, kinematics: Kinematics, ranges: Array) -> Linkage:
    linkage = _bare_linkage(notes, kinematics)
    touching: set[Pair] = set()
    apart: set[Pair] = set()
    for table, source, stated_ranges in notes.layers:
        layer = _Layer(table, source)
        before, linkage = linkage, layer.applied_to(linkage, kinematics)
        # That two links never touch holds only for the shapes, and within the ranges, for which it was said.
        reshaped = {index for index, link in enumerate(before.links) if linkage.links[index] != link}
        apart = {pair for pair in apart if not pair & reshaped}
        stated_apart = layer.pairs("apart", linkage)
        if not ((ranges[:, 0] < stated_ranges[:, 0]) | (ranges[:, 1] > stated_ranges[:, 1])).any():
            apart |= stated_apart
        touching |= layer.pairs("touching", linkage)
    return replace(linkage, unchecked=frozenset(touching | apart), is_surveyed=notes.is_built_in)


def _bare_linkage(notes: ShapeNotes, kinematics: Kinematics) -> Linkage:
    if notes.urdf:
        from pdlang.robots.urdf_shapes import linkage_of_urdf  # its libraries are slow to import

        return linkage_of_urdf(*notes.urdf)
    return bare_linkage(notes.geometry, kinematics)


class _Layer(NamedTuple):
    """The `[shapes]` table of one file."""

    table: ShapesTable
    source: Source

    def applied_to(self, linkage: Linkage, kinematics: Kinematics) -> Linkage:
        origins = [linkage.source]
        if self.table.urdf:
            from pdlang.robots.urdf_fitting import with_shapes_of_urdf

            linkage = with_shapes_of_urdf(linkage, kinematics, self.table.urdf, self._place("urdf"))
            origins = [linkage.source]
        links, given = list(linkage.links), set()
        for name, tables in self.table.links.items():
            index = self._index(name, linkage, "links", name)
            solids = tuple(self._solid(table, name, number) for number, table in enumerate(tables))
            links[index] = links[index]._replace(collision=solids, visual=solids)
            given.add(index)
        if given >= {index for index, link in enumerate(links) if link.collision}:
            origins = []
        if given or self.table.source:
            origins.append(self.table.source or f"{', '.join(self.table.links)}: given in the robot file.")
        return replace(linkage, links=tuple(links), source=" ".join(filter(None, origins)))

    def pairs(self, key: str, linkage: Linkage) -> set[Pair]:
        named = enumerate(getattr(self.table, key))
        return {Pair(self._index(name, linkage, key, number) for name in pair) for number, pair in named}

    def _solid(self, table: SolidTable, link: str, number: int) -> Solid:
        pose, colour = Pose.from_mm_deg(*(*table.at, 0.0, 0.0, 0.0)[:6]), table.colour or self.table.colour
        if table.mesh:
            factors = (METRES_IN[table.unit or "mm"],) * 3 if table.has_unit else (1.0,) * 3
            return Solid("mesh", factors, pose, colour, table.mesh, self._place("links", link, number))
        if table.box:
            return Solid("box", scale(table.box, MM), pose, colour)
        if table.cylinder:
            return Solid("cylinder", tuple(size * MM for size in table.cylinder), pose, colour)
        assert table.sphere
        return Solid("sphere", (table.sphere * MM,), pose, colour)

    def _index(self, name: str, linkage: Linkage, *keys: str | int) -> int:
        if name not in linkage.indices:
            names = [link.name for link in linkage.links]
            hint = did_you_mean(name, names) or f"its links are: {', '.join(names[:40])}"
            raise PdlError(f"the arm has no link called {name}", self._place(*keys), hint)
        return linkage.indices[name]

    def _place(self, *keys: str | int) -> Place:
        return place_of_key(self.source, "shapes", *keys)
