"""The tables of a cell file that describe things. Millimetres, degrees and seconds."""

import math
from typing import Annotated, Literal

from msgspec import Meta

from pdlang.robots.tables import PoseNumbers, Table, check_pose

MOST_THINGS = 2000  # in a cell at one time, parts included
KEYS = (
    "body door clamp conveyor part tray source sink zone sensor gripper contact".split()
)  # each holds a list of tables

Coordinate = Annotated[float, Meta(ge=-1e6, le=1e6)]
Point = tuple[Coordinate, Coordinate, Coordinate]
Size = Annotated[float, Meta(ge=0.01, le=1e6)]
Seconds = Annotated[float, Meta(ge=0, le=1e6)]
Count = Annotated[int, Meta(ge=1)]
Name = Annotated[str, Meta(min_length=1, max_length=100)]
Colour = Annotated[str, Meta(pattern=r"^#[0-9a-fA-F]{6}\Z")]

_SHAPE_KEYS = ("box", "cylinder", "sphere", "mesh")


class ThingTable(Table, kw_only=True):
    name: Name | None = None
    at: PoseNumbers = (0.0, 0.0, 0.0)
    colour: Colour | None = None
    opacity: Annotated[float, Meta(ge=0, le=1)] | None = None

    def __post_init__(self) -> None:
        check_pose("at", self.at)


class BodyTable(ThingTable, kw_only=True):
    on: str | None = None
    box: tuple[Size, Size, Size] | None = None
    cylinder: tuple[Size, Size] | None = None
    sphere: Size | None = None
    mesh: Annotated[str, Meta(min_length=1)] | None = None
    unit: Literal["mm", "cm", "m", "in"] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        keys = self._shape_keys()
        if len(given := [key for key in keys if getattr(self, key) is not None]) != 1:
            found = f"it has both {given[0]} and {given[1]}" if given else "it has no shape"
            raise ValueError(f"{found}: give one of {', '.join(keys)}")
        if self.unit and not self.mesh:
            raise ValueError("only a mesh has a unit: all other lengths are in mm")

    def _shape_keys(self) -> tuple[str, ...]:
        return _SHAPE_KEYS


class PartTable(BodyTable, kw_only=True):
    mass_kg: Annotated[float, Meta(ge=0, lt=1e6)] = 0.0


class TrayTable(PartTable, kw_only=True):
    """Like parts in rows, columns and layers. `at` is the first."""

    count: Annotated[tuple[Count, ...], Meta(min_length=1, max_length=3)]
    pitch: Annotated[tuple[Coordinate, ...], Meta(min_length=1, max_length=3)]
    refill: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.pitch) != len(self.count) or not all(
            p or n == 1 for p, n in zip(self.pitch, self.count, strict=True)
        ):
            raise ValueError("`pitch` needs a distance other than 0 for each number in `count`")
        if math.prod(self.count) > MOST_THINGS:
            raise ValueError(
                f"it has {math.prod(self.count):,} parts, and the limit of a cell is {MOST_THINGS:,} things"
            )


class SourceTable(PartTable, kw_only=True):
    every_s: Annotated[float, Meta(ge=0.01, le=1e6)] | None = None
    output: str | None = None
    total: Count | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.every_s and self.output:
            raise ValueError("give either every_s or output")


class SinkTable(BodyTable, kw_only=True):
    output: str | None = None


class ZoneTable(BodyTable, kw_only=True):
    input: str | None = None
    arm: Literal[1, 2] | None = None


class SensorTable(BodyTable, kw_only=True):
    beam: tuple[Point, Point] | None = None
    input: str
    inverted: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.beam and self.beam[0] == self.beam[1]:
            raise ValueError("both ends of the beam are the same point")

    def _shape_keys(self) -> tuple[str, ...]:
        return "beam", *_SHAPE_KEYS


class DoorTable(BodyTable, kw_only=True):
    """`at` is where it is when closed."""

    slide: Point | None = None
    swing: Annotated[float, Meta(ge=-360, le=360)] | None = None
    hinge: PoseNumbers | None = None
    time_s: Annotated[float, Meta(ge=0.002, le=1e6)] = 1.0
    open_output: str | None = None
    close_output: str | None = None
    open_input: str | None = None
    closed_input: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.open_output or self.close_output):
            raise ValueError('nothing moves it: give open_output or close_output, such as "DOUT[3]"')
        if self.slide and self.swing:
            raise ValueError("give either slide or swing")
        if (self.swing is None) != (self.hinge is None):
            raise ValueError("swing and hinge go together: it turns by `swing` degrees about the Z axis of `hinge`")
        if not (self.moves or isinstance(self, ClampTable)):
            raise ValueError("it does not move: give slide or swing")
        if self.hinge is not None:
            check_pose("hinge", self.hinge)

    @property
    def moves(self) -> bool:
        return bool(self.swing or any(self.slide or ()))


class ClampTable(DoorTable, kw_only=True):
    holding: str | None = None


class ConveyorTable(ThingTable, kw_only=True):
    size: tuple[Size, Size]
    speed: Annotated[float, Meta(ge=0, le=1e5)] | None = None
    runs: str | None = None
    ramp_s: Annotated[float, Meta(ge=0, le=60)] = 0.0
    encoder: str | None = None
    counts_per_mm: Annotated[float, Meta(ge=1e-3, le=1e6)] | None = None
    encoder_bits: Annotated[int, Meta(ge=8, le=32)] = 32

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.encoder is None and self.speed is None:
            raise ValueError("give its speed in mm/s, or an encoder")
        if self.encoder is not None and (self.speed is not None or self.runs or self.ramp_s):
            raise ValueError("a belt with an encoder runs as that counts: leave out speed, runs and ramp_s")
        if (self.encoder is None) != (self.counts_per_mm is None):
            raise ValueError("encoder and counts_per_mm go together")


class GripperTable(Table, kw_only=True):
    arm: Literal[1, 2] = 1
    hand: Literal[1, 2] | None = None
    output: str | None = None
    holding: str | None = None
    at: Point | None = None
    reach: Annotated[float, Meta(gt=0, le=1000)] = 5.0
    time_s: Seconds = 0.0

    def __post_init__(self) -> None:
        if (self.hand is None) == (self.output is None):
            raise ValueError('give either a hand, such as 1, or an output, such as "DOUT[1]"')


class ContactTable(Table):
    may_touch: Annotated[tuple[str, ...], Meta(min_length=2)]
