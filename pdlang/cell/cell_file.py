"""The cell file: the robot, how it is mounted and equipped, and its surroundings."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct, field

from pdlang.cell.scene_signals import name_signal
from pdlang.drives.tuning import ServoTable
from pdlang.drives.vibration import with_reserve
from pdlang.errors import PdlError, Place, Source, UsageError
from pdlang.geometry.pose import Pose
from pdlang.robots.catalogue import DEFAULT_ROBOT, load_robot
from pdlang.robots.draft import with_auxiliary
from pdlang.robots.kinematics import Joints
from pdlang.robots.payload import check_payload
from pdlang.robots.robot import Robot
from pdlang.robots.tables import AuxiliaryTable
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.settings import payload_of
from pdlang.scene import tables as things
from pdlang.text import TomlTable, convert_document, decode_toml, find_file, place_of_key, read_source

if TYPE_CHECKING:
    from pdlang.scene.layout import Layout, Meshes

Finite = Annotated[float, Meta(gt=-1e9, lt=1e9)]
SixNumbers = tuple[Finite, Finite, Finite, Finite, Finite, Finite]  # as a POSITION has them

_ZEROS: SixNumbers = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)


class Payload(Struct, forbid_unknown_fields=True):
    mass_kg: Annotated[float, Meta(ge=0, lt=1e6)] = 0.0
    centre_mm: tuple[Finite, Finite, Finite] = (0.0, 0.0, 0.0)
    inertia_kg_m2: SixNumbers = _ZEROS  # xx, yy, zz, xy, xz, yz


class ArmTable(Struct, forbid_unknown_fields=True, kw_only=True):
    robot: str | None = None
    base: SixNumbers = _ZEROS
    tool: SixNumbers = _ZEROS
    uframe: SixNumbers = _ZEROS
    start: tuple[Finite, ...] | None = None
    payload: Payload = field(default_factory=Payload)
    servo: ServoTable = field(default_factory=ServoTable)
    auxiliary: tuple[AuxiliaryTable, ...] = ()

    def equip(self, arm: Arm) -> None:
        values, payload = arm.variables.values, self.payload
        values["BASE"][:6], values["TOOL"][:6], values["UFRAME"][:6] = self.base, self.tool, self.uframe
        values["TOOL_MASS"], values["TOOL_CNTR"][:3] = payload.mass_kg, payload.centre_mm
        values["TOOL_INERTIA"][:] = payload.inertia_kg_m2
        for part in self.servo.parts:  # no variable states them, so on `sim` no move would check them
            check_payload(arm.robot, payload_of(values).joined(part.body), values["BASE"].pose)


class CellTable(ArmTable, kw_only=True):
    """The keys of the first arm stand at the top."""

    format: Literal[1] = 1
    arm2: ArmTable | None = None
    plants: tuple[str, ...] = ()
    set: dict[str, Any] = field(default_factory=dict)
    backends: dict[str, dict[str, Any]] = field(default_factory=dict)  # each checks its own table
    io: dict[str, Any] = field(default_factory=dict)  # for --io, whose backend checks it
    body: tuple[things.BodyTable, ...] = ()
    door: tuple[things.DoorTable, ...] = ()
    clamp: tuple[things.ClampTable, ...] = ()
    conveyor: tuple[things.ConveyorTable, ...] = ()
    part: tuple[things.PartTable, ...] = ()
    tray: tuple[things.TrayTable, ...] = ()
    source: tuple[things.SourceTable, ...] = ()
    sink: tuple[things.SinkTable, ...] = ()
    zone: tuple[things.ZoneTable, ...] = ()
    sensor: tuple[things.SensorTable, ...] = ()
    gripper: tuple[things.GripperTable, ...] = ()
    contact: tuple[things.ContactTable, ...] = ()


class Cell:
    """What a cell file says. Its robot files are read once, when it is made."""

    def __init__(self, table: CellTable | None = None, source: Source | None = None) -> None:
        self.table = table or CellTable()
        self.source = source or Source("")
        self.folder = Path(self.source.name).parent
        self._robots: dict[str, Robot] = {}  # by the name in the file
        self._meshes: Meshes = {}
        for arm in self.arms if table else []:
            if arm.robot or arm is not table:  # else its start may be meant for a robot that the user chooses
                self.robot_of(arm)

    def __repr__(self) -> str:
        return f"<Cell {self.source.name or 'by default'}: {', '.join(a.robot or DEFAULT_ROBOT for a in self.arms)}>"

    @classmethod
    def from_mapping(cls, keys: Mapping[str, Any], folder: str | Path = ".") -> "Cell":
        """From the keys and tables of a cell file. A frame may be a Pose, and any list a numpy array."""
        source = Source(str(Path(folder, "<cell>")))
        return cls(convert_document(_as_toml_has_it(keys), CellTable, source), source)

    @property
    def arms(self) -> list[ArmTable]:
        return [self.table, self.table.arm2] if self.table.arm2 else [self.table]

    @property
    def named_files(self) -> list[Path]:
        """The robot, damping and mesh files that it names."""
        names = [name for arm in self.arms for name in (arm.robot, arm.servo.damping, arm.servo.model.robot)]
        names += [getattr(table, "mesh", None) for key in things.KEYS for table in getattr(self.table, key)]
        return [self.folder / name for name in names if isinstance(name, str) and Path(name).suffix]

    def agrees_with(self, other: "Cell") -> bool:
        """Whether both describe the same cell. Equal text in two folders may name different files."""
        if self.table != other.table or (self.table.plants and self.folder.resolve() != other.folder.resolve()):
            return False
        return [*map(Path.resolve, self.named_files)] == [*map(Path.resolve, other.named_files)]

    def place(self, *keys: str | int) -> Place:
        return place_of_key(self.source, *keys)

    def source_of(self, table: ArmTable) -> Source:
        """The file, with keys looked for in the table of this arm."""
        return TomlTable(self.source, "arm2") if table is self.table.arm2 else self.source

    def robot_of(self, table: ArmTable, chosen: Robot | None = None) -> tuple[Robot, Joints]:
        """The robot and where it starts. One that the user has chosen wins over the file's."""
        key, name = "robot", table.robot or DEFAULT_ROBOT
        try:
            robot = chosen or self._robot_named(name)
            key = "auxiliary"
            robot = with_auxiliary(robot, table.auxiliary)
            key = "start"
            start = robot.home if table.start is None else robot.from_display(table.start)
            robot.check_range(start)
        except PdlError as error:
            if error.line:
                raise
            raise PdlError(f"{key}: {error.message}", place_of_key(self.source_of(table), key), error.hint) from None
        return robot if table.servo.damping is None else with_reserve(robot), start

    def own_robots(self) -> list[Robot]:
        """Those that it has if the user chooses none. Raises if a start does not suit its robot."""
        return [self.robot_of(arm)[0] for arm in self.arms]

    def layout(self, robots: Sequence[Robot] | None = None) -> "Layout | None":
        """Its things, around these arms or else its own. None if it has no things. Each mesh is read once."""
        tables = {key: getattr(self.table, key) for key in things.KEYS}
        if not any(tables.values()):
            return None
        from pdlang.scene.layout import Layout  # a cell without things starts sooner without

        robots = robots or self.own_robots()
        return Layout(tables, robots, self.source, name_signal, self._meshes)

    def _robot_named(self, name: str) -> Robot:
        if name not in self._robots:
            self._robots[name] = load_robot(self.folder / name if Path(name).suffix else name, self.source)
        return self._robots[name]


def _as_toml_has_it(value: Any) -> Any:
    if isinstance(value, Mapping):
        if isinstance(value.get("start"), Pose):  # its six numbers would pass for joints
            raise UsageError(
                "the `start` of a cell is joints, not a Pose", hint="give the Pose as Controller(start=...)"
            )
        return {key: _as_toml_has_it(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_as_toml_has_it, value.to_mm_deg() if isinstance(value, Pose) else value)]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return str(value) if isinstance(value, Path) else value


def load_cell(path: str | Path) -> Cell:
    source = read_source(Path(path))
    return Cell(decode_toml(source, CellTable), source)


def cell_beside(program: Path) -> Path | None:
    return find_file(program.parent, f"{program.stem}.toml")
