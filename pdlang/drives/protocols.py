"""The two backend protocols. Everything is in SI units and radians."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol, TypeAlias

from pdlang.drives.tuning import ServoTable
from pdlang.errors import RunError, Source
from pdlang.geometry.algebra import ZERO, Array, Vector
from pdlang.geometry.pose import IDENTITY, Pose
from pdlang.robots.kinematics import Joints
from pdlang.robots.robot import Robot

PortValue: TypeAlias = bool | int


class ArmSetup(NamedTuple):
    """What an arm backend is made from. Its entry point is called with this."""

    robot: Robot
    joints: Joints  # where a simulated arm starts
    tick_s: float
    base_in_world: Pose = IDENTITY
    options: Mapping[str, Any] = MappingProxyType({})  # its own table in the cell file, unchecked
    control: str | None = None  # the law of the axis controllers
    notify: Callable[[str], None] = lambda message: None  # tells the user, for instance of a long wait
    servo: ServoTable = ServoTable()  # for a backend that has axis controllers
    cell: Source = Source("")  # the file that those tables come from


class Load(NamedTuple):
    """What the flange carries, in the flange frame."""

    mass: float = 0.0
    centre: Vector = ZERO
    inertia: tuple[float, ...] = (0.0,) * 6  # about the centre: xx, yy, zz, xy, xz, yz
    hands: tuple[str, ...] = ()  # open, closed or relaxed


class Block(NamedTuple):
    """Set-points, one row per tick. A block never passes the scheduler's next event."""

    times: Array
    positions: Array
    velocities: Array
    accelerations: Array
    load: Load
    braking_tail: Callable[[], Array]  # positions that stop the arm on its path, should no block follow


class Feedback(NamedTuple):
    """One row per tick that was carried out, which is fewer than asked after a fault or a change of input."""

    positions: Array
    torques: Array | None = None
    channels: Mapping[str, Array] = MappingProxyType({})  # more columns for the trace
    fault: RunError | None = None


class ArmBackend(Protocol):
    block_ticks: int  # the most it takes at once
    is_ideal: bool  # it follows its set-points exactly, so it need not be given them
    is_physical: bool

    def start(self) -> Joints:
        """Get ready, and say where the arm stands."""

    def advance(self, block: Block) -> Feedback: ...

    def close(self) -> None: ...


class IoBackend(Protocol):
    """Ports are named as in PDL2: '$DIN[1]'. Hands are 'HAND[1]'. No method but `start` and `close` may block."""

    def start(self) -> None: ...

    def read(self) -> Mapping[str, PortValue]:
        """The latest inputs. Raises a RunError if they are stale."""

    def write(self, name: str, value: PortValue | str) -> None: ...

    def close(self, faulted: bool) -> None:
        """Deliver the outputs that are still on their way."""
