"""What the tables of a cell file come to: things with shapes, each on its carrier. Nothing here moves or changes."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import msgspec

from pdlang.errors import Diagnostic, PdlError, Place, Source, did_you_mean
from pdlang.geometry.algebra import Vector, scale
from pdlang.geometry.pose import MM, Pose
from pdlang.robots.robot import Robot
from pdlang.robots.tables import pose_of
from pdlang.scene import tables as t
from pdlang.scene.arm_frames import find_arm_frame, frame_names, prefixed
from pdlang.scene.arm_shapes import link_shapes
from pdlang.scene.things import ArmFrame, Carrier, Kind, Thing
from pdlang.shapes.mesh_files import read_mesh
from pdlang.shapes.solids import Box, Compound, Cylinder, Mesh, Shape, Sphere, rod
from pdlang.text import place_of_key

Table = TypeVar("Table", bound=t.ThingTable, covariant=True)
Struct = TypeVar("Struct", bound=msgspec.Struct)
Use = Literal["driven", "followed", "counted"]  # what the cell does with a port
NameSignal = Callable[[str, Use], str]  # from a port as written to its name in events
Tables = Mapping[str, Sequence[Any]]  # by their key in the cell file
Meshes = dict[tuple[str, str | None], Mesh]  # by file and unit; those that have been read

MOST_TRIANGLES = 3_000_000  # of all the mesh files of a cell

_BELT_THICKNESS = 40 * MM
_ROOM_FOR_A_NEW_PART = 5 * MM  # beside and above it
_CHECKED_KEYS = ("body", "door", "clamp", "part", "tray", "source", "zone")
_INPUT_KEYS = ("input", "holding", "open_input", "closed_input")
_OUTPUT_KEYS = ("output", "runs", "refill", "open_output", "close_output")
_APPEARANCE: dict[Kind, tuple[str, float]] = {
    "body": ("#9aa3ad", 1.0),
    "door": ("#7d98b3", 1.0),
    "clamp": ("#6b7480", 1.0),
    "conveyor": ("#3d444d", 1.0),
    "part": ("#d9a441", 1.0),
    "zone": ("#d64541", 0.15),
    "watched zone": ("#3b82d6", 0.15),
    "sensor": ("#e02424", 1.0),
    "source": ("#3fa66b", 0.12),
    "sink": ("#7a6bb5", 0.12),
}


class Item(NamedTuple, Generic[Table]):
    """A thing as the cell file places it. In `table`, ports have the names that events give them."""

    thing: Thing
    table: Table
    on: Carrier
    pose: Pose  # in the frame of `on`


class Supply(NamedTuple, Generic[Table]):
    """Where parts come from: a tray or a source."""

    model: Thing
    table: Table
    on: Carrier
    poses: list[Pose]
    space: Thing | None = None  # what must be free before a source adds a part

    def part(self, number: int) -> Thing:
        return replace(self.model, name=f"{self.model.name}[{number}]", family=self.model.name)


class Layout:
    """Raises at the first mistake, with its place in the cell file."""

    def __init__(
        self, tables: Tables, robots: Sequence[Robot], source: Source, name_signal: NameSignal, meshes: Meshes
    ) -> None:
        self.robots = robots
        self.links: dict[Thing, ArmFrame] = {
            Thing(prefixed(arm, link.name), "link", shape): ArmFrame(arm, link.name)
            for arm, robot in enumerate(robots)
            for link, shape in zip(robot.links, link_shapes(robot), strict=True)
            if shape
        }
        self.fixtures: list[Item[Any]] = []  # all but the parts, each after its carrier
        self.parts: list[Item[t.PartTable]] = []
        self.trays: list[Supply[t.TrayTable]] = []
        self.sources: list[Supply[t.SourceTable]] = []
        self.inputs: dict[str, str] = {}  # each port that the cell drives, with the name of its driver
        self.outputs: set[str] = set()  # the ports and hands that it follows
        self.encoders: set[str] = set()  # the ports that count the travel of its belts
        self.has_geometry = any(tables[key] for key in _CHECKED_KEYS)
        self._source, self._name_signal, self._meshes = source, name_signal, meshes
        self._entries = self._named(tables)
        self._items: dict[str, Item[Any]] = {}
        for name in self._in_carrying_order():
            self._add(name)
        self.grippers = [self._gripper(index, table) for index, table in enumerate(tables["gripper"])]
        self.may_touch = {
            frozenset(pair)
            for index, table in enumerate(tables["contact"])
            for pair in itertools.combinations([self._toucher(index, name) for name in table.may_touch], 2)
        }
        if (count := len(self._entries) + sum(len(tray.poses) - 1 for tray in self.trays)) > t.MOST_THINGS:
            raise PdlError(f"the cell has {count:,} things, and the limit is {t.MOST_THINGS:,}", Place(source))

    def of_kind(self, *kinds: Kind) -> list[Item[Any]]:
        return [item for item in self.fixtures if item.thing.kind in kinds]

    @property
    def warnings(self) -> list[Diagnostic]:
        shaped = {frame.arm for frame in self.links.values()}
        return [
            Diagnostic(
                "warning",
                f"{robot.name} has no shapes, so only what it carries is checked for collisions",
                hint='give its robot file shapes, or add bodies with on = "link2" and the like',
            )
            for arm, robot in enumerate(self.robots)
            if arm not in shaped
        ]

    # Names

    def _named(self, tables: Tables) -> dict[str, tuple[str, int, Any]]:
        entries: dict[str, tuple[str, int, Any]] = {}
        reserved = {link.name for link in self.links} | {"flange"}
        for key in t.KEYS:
            for index, table in enumerate(tables[key]):
                if isinstance(table, t.ThingTable):
                    name = table.name or f"{key}{index + 1}"
                    if name in entries or name in reserved:
                        owner = f"a {entries[name][0]}" if name in entries else "a part of the arm"
                        raise PdlError(f"{name} is already the name of {owner}", self._place(key, index, "name"))
                    entries[name] = key, index, table
        return entries

    def _in_carrying_order(self) -> Iterator[str]:
        done: set[str] = set()
        for name in self._entries:
            chain: dict[str, None] = {}
            while name in self._entries and name not in done:
                key, index, table = self._entries[name]
                if name in chain:
                    message = f"{name} cannot ride on itself: {' is on '.join([*chain, name])}"
                    raise PdlError(message, self._place(key, index, "on"))
                chain[name] = None
                name = getattr(table, "on", "")
            done.update(chain)
            yield from reversed(chain)

    def _carrier(self, key: str, name: str | None) -> Carrier:
        if name is None:
            return None
        if name not in self._entries:
            if frame := find_arm_frame(self.robots, name):
                return frame
            hint = did_you_mean(name, [*self._entries, *frame_names(self.robots)])
            raise PdlError(f"there is no {name} to ride on", hint=hint or 'name a body, "flange", "link3" or "aux1"')
        kind = self._entries[name][0]
        if kind in ("tray", "source") or (kind == "part" and key != "part"):
            raise PdlError(f"a {key} cannot ride on the {kind} {name}", hint="put both on the same body")
        return self._items[name].thing

    def _toucher(self, index: int, name: str) -> str:
        if name in self._entries:
            return name
        with self._placing("contact", index, "may_touch"):
            if frame := find_arm_frame(self.robots, name):
                robot = self.robots[frame.arm]
                return prefixed(
                    frame.arm, robot.links[robot.flange_link].name if name.endswith("flange") else frame.name
                )
            hint = did_you_mean(name, [*self._entries, *frame_names(self.robots)])
            raise PdlError(f"there is no body, part or link called {name}", hint=hint)

    # Things

    def _add(self, name: str) -> None:
        key, index, table = self._entries[name]
        table = self._with_signals(key, index, table, name)
        with self._placing(key, index, "on"):
            on = self._carrier(key, getattr(table, "on", None))
        if getattr(table, "arm", 0) == 2 > len(self.robots):
            raise PdlError("this cell has no second arm", self._place(key, index, "arm"))
        kind: Any = "part" if isinstance(table, t.PartTable) else key
        kind = "watched zone" if key == "zone" and table.input else kind
        colour, opacity = _APPEARANCE[kind]
        opacity = opacity if table.opacity is None else table.opacity
        mass = getattr(table, "mass_kg", 0.0)
        thing = Thing(name, kind, self._shape(key, index, table), table.colour or colour, opacity, mass)
        item = self._items[name] = Item(thing, table, on, pose_of(table.at))
        if key == "tray":
            self.trays.append(Supply(thing, table, on, [item.pose @ Pose(step) for step in _grid(table)]))
        elif key == "source":
            space = Thing(name, "source", _room_for(thing.shape), *_APPEARANCE["source"])
            self.fixtures.append(item._replace(thing=space))
            self.sources.append(Supply(thing, table, on, [item.pose], space))
        else:
            (self.parts if key == "part" else self.fixtures).append(item)

    def _shape(self, key: str, index: int, table: Any) -> Shape:
        if isinstance(table, t.ConveyorTable):
            length, width = (size * MM for size in table.size)
            return Compound(((Box((length, width, _BELT_THICKNESS)), Pose((length / 2, 0.0, -_BELT_THICKNESS / 2))),))
        if table.box:
            return Box(scale(table.box, MM))
        if table.cylinder:
            return Cylinder(*(size * MM for size in table.cylinder))
        if table.sphere:
            return Sphere(table.sphere * MM)
        if table.mesh is None:
            return rod(scale(table.beam[0], MM), scale(table.beam[1], MM))
        try:
            if (file := (table.mesh, table.unit)) not in self._meshes:
                self._meshes[file] = read_mesh(Path(self._source.name).parent / table.mesh, table.unit)
                _check_triangles(self._meshes.values())
            return self._meshes[file]
        except PdlError as error:
            raise PdlError(f"{table.mesh}: {error.message}", self._place(key, index, "mesh"), error.hint) from None

    def _gripper(self, index: int, table: t.GripperTable) -> t.GripperTable:
        """Its `output` is then a port or its hand."""
        if table.arm > len(self.robots):
            raise PdlError("this cell has no second arm", self._place("gripper", index, "arm"))
        if table.hand:
            hand = f"HAND[{table.hand}]" if table.arm == 1 else f"ARM[{table.arm}].HAND[{table.hand}]"
            table = msgspec.structs.replace(table, hand=None, output=hand)
        return self._with_signals("gripper", index, table, f"gripper {index + 1}")

    def _with_signals(self, key: str, index: int, table: Struct, name: str) -> Struct:
        signals = {}
        for field in (*_INPUT_KEYS, *_OUTPUT_KEYS):
            if (text := getattr(table, field, None)) is not None:
                with self._placing(key, index, field):
                    signal = signals[field] = self._name_signal(text, "driven" if field in _INPUT_KEYS else "followed")
                    if field in _OUTPUT_KEYS:
                        if signal.startswith("ARM") and len(self.robots) == 1:
                            raise PdlError("this cell has no second arm")
                        self.outputs.add(signal)
                    elif signal in self.inputs:
                        raise PdlError(f"{self.inputs[signal]} drives {signal} already", hint="give each its own input")
                    else:
                        self.inputs[signal] = name
        if (text := getattr(table, "encoder", None)) is not None:
            with self._placing(key, index, "encoder"):
                signals["encoder"] = self._name_signal(text, "counted")
            self.encoders.add(signals["encoder"])
        return msgspec.structs.replace(table, **signals)

    def _place(self, *keys: str | int) -> Place:
        return place_of_key(self._source, *keys)

    @contextmanager
    def _placing(self, *keys: str | int) -> Iterator[None]:
        try:
            yield
        except PdlError as error:
            raise PdlError(error.message, self._place(*keys), error.hint) from None


def _grid(table: t.TrayTable) -> list[Vector]:
    """Along X first, then along Y, then up."""
    counts, pitches = (*table.count, 1, 1)[:3], (*table.pitch, 0.0, 0.0)[:3]
    xs, ys, zs = ([pitch * MM * step for step in range(count)] for count, pitch in zip(counts, pitches, strict=True))
    return [(x, y, z) for z in zs for y in ys for x in xs]


def _room_for(shape: Shape) -> Shape:
    """It starts a little above the part's underside, since that may rest on another part."""
    low, high = shape.bounds[0] - _ROOM_FOR_A_NEW_PART, shape.bounds[1] + _ROOM_FOR_A_NEW_PART
    low[2] = shape.bounds[0, 2] + MM
    return Compound(((Box(tuple((high - low).tolist())), Pose(tuple(((low + high) / 2).tolist()))),))


def _check_triangles(meshes: Iterable[Mesh]) -> None:
    if (count := sum(len(mesh.faces) for mesh in meshes)) > MOST_TRIANGLES:
        message = f"with it the cell has {count:,} triangles, and the limit is {MOST_TRIANGLES:,}"
        raise PdlError(message, hint="export the meshes more coarsely; a file that several things use counts once")
