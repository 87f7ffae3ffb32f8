"""The `[shapes]` table of a robot file, in millimetres and degrees."""

from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct, field

from pdlang.errors import Source
from pdlang.geometry.algebra import Array
from pdlang.robots.inertia import Finite

METRES_IN = {"mm": 1e-3, "cm": 1e-2, "m": 1.0, "in": 0.0254}

_Size = Annotated[float, Meta(ge=1e-3, le=1e5)]
_Colour = Annotated[str, Meta(pattern=r"^#[0-9a-fA-F]{6}\Z")]


class SolidTable(Struct, forbid_unknown_fields=True, kw_only=True):
    """The keys are those of a body in a cell file."""

    box: tuple[_Size, _Size, _Size] | None = None
    cylinder: tuple[_Size, _Size] | None = None
    sphere: _Size | None = None
    mesh: Annotated[str, Meta(min_length=1)] | None = None
    unit: Literal["mm", "cm", "m", "in"] | None = None
    at: tuple[Finite, ...] = (0.0, 0.0, 0.0)
    colour: _Colour | None = None

    def __post_init__(self) -> None:
        if sum(each is not None for each in (self.box, self.cylinder, self.sphere, self.mesh)) != 1:
            raise ValueError("give one of box, cylinder, sphere and mesh")
        if len(self.at) not in (3, 6):
            raise ValueError("`at` is [x, y, z] or [x, y, z, a, e, r]")
        if self.unit and not self.has_unit:
            raise ValueError("only an STL or OBJ mesh takes a unit")

    @property
    def has_unit(self) -> bool:
        return bool(self.mesh and self.mesh.lower().endswith((".stl", ".obj")))


class ShapesTable(Struct, forbid_unknown_fields=True, kw_only=True):
    source: str | None = None
    urdf: str | None = None
    colour: _Colour | None = None
    touching: tuple[tuple[str, str], ...] = ()
    apart: tuple[tuple[str, str], ...] = ()
    links: dict[str, Annotated[tuple[SolidTable, ...], Meta(max_length=256)]] = field(default_factory=dict)


class ShapeNotes(NamedTuple):
    """What the files of a robot say of its shapes. Nothing is made of it until the shapes are needed."""

    geometry: object = None  # the table from which the arm was built
    urdf: tuple[Source, str, str] | None = None  # or else the file, with its root and tip links
    layers: tuple[tuple[ShapesTable, Source, Array], ...] = ()  # each with the axis ranges as they were in its file
    is_built_in: bool = False  # every layer is
