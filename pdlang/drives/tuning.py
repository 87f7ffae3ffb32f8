"""The `[servo]` table of a cell file: the axis controllers, and the simulated arm that they drive."""

from typing import Annotated, Literal, TypeAlias, get_args

from msgspec import Meta, Struct, field

from pdlang.drives.vibration import BeamTable, DampingTable, WristSensorTable
from pdlang.errors import RunError
from pdlang.robots.inertia import BodyTable, Finite, NotNegative, Positive

Law: TypeAlias = Literal["pid", "computed-torque", "pd-gravity", "inverse-dynamics"]
Gain: TypeAlias = NotNegative | tuple[NotNegative, ...] | None  # for all axes, or for each; None takes the default

LAWS: tuple[Law, ...] = get_args(Law)
MOST_STEPS_PER_TICK = 64
AT_LIMIT = 0.999  # of a torque limit: the drive is saturated


class FollowingError(RunError):
    """An axis has strayed too far from its set-point, and the brakes hold the arm."""


class CascadeGains(Struct, forbid_unknown_fields=True):
    kp: Gain = None  # 1/s
    kv: Gain = None  # N m s/rad
    ki: Gain = None  # N m/rad


class PdGains(Struct, forbid_unknown_fields=True):
    kp: Gain = None
    kd: Gain = None


class ModelTable(Struct, forbid_unknown_fields=True):
    """How the arm that the controllers believe in differs from the one that they drive."""

    robot: str | None = None  # takes the dynamic data from this robot file
    mass_scale: Positive = 1.0
    payload_scale: NotNegative = 1.0
    friction_scale: NotNegative = 1.0
    gravity_scale: NotNegative = 1.0


class PartTable(BodyTable, kw_only=True):
    """What a hand holds while it is closed, in the flange frame."""

    hand: Annotated[int, Meta(ge=1, le=2)] = 1


class BaseSensorTable(Struct, forbid_unknown_fields=True):
    """A force/torque sensor under the base: three forces in N, then three moments in N m."""

    gains: tuple[Finite, Finite, Finite, Finite, Finite, Finite] = (1.0,) * 6
    bias: tuple[Finite, Finite, Finite, Finite, Finite, Finite] = (0.0,) * 6
    noise: tuple[NotNegative, NotNegative, NotNegative, NotNegative, NotNegative, NotNegative] = (0.0,) * 6


class ServoTable(Struct, forbid_unknown_fields=True):
    control: Law = "computed-torque"
    bandwidth_hz: Annotated[float, Meta(ge=0.01, le=200)] = 10.0
    following_error: Positive | tuple[Positive, ...] | None = None  # degrees or mm
    elastic: bool = False
    steps_per_tick: Annotated[int, Meta(ge=1, le=MOST_STEPS_PER_TICK)] | None = None
    pid: CascadeGains = field(default_factory=CascadeGains)  # computed-torque has the same loops
    pd_gravity: PdGains = field(default_factory=PdGains, name="pd-gravity")
    inverse_dynamics: PdGains = field(default_factory=PdGains, name="inverse-dynamics")
    model: ModelTable = field(default_factory=ModelTable)
    parts: tuple[PartTable, ...] = ()
    base_sensor: BaseSensorTable | None = None
    beam: BeamTable | None = None
    wrist_sensor: WristSensorTable | None = None  # a beam or a damping loop brings an ideal one
    damping: DampingTable | str | None = None  # the table, or the file that `pdlang tune` wrote
