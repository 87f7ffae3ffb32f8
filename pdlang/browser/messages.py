"""All that a page may ask for. Poses are in the world, in metres; axes and positions in degrees and mm."""

import math
from typing import Annotated, Literal, TypeAlias

import msgspec
from msgspec import Meta, Struct

from pdlang.errors import PdlError, Source
from pdlang.geometry.pose import MM, Pose
from pdlang.runtime.vm.values import complete
from pdlang.teach.commands import debugging, frames, general, moving, points, ports, running, undoing
from pdlang.teach.placer import PlacingTrial
from pdlang.teach.service import PendantCommand
from pdlang.teach.workbench import Workbench

_Number: TypeAlias = Annotated[float, Meta(ge=-1e6, le=1e6)]
_Vector: TypeAlias = tuple[_Number, _Number, _Number]
_Label: TypeAlias = Annotated[str, Meta(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f-\x9f]*\Z")]
_PointName: TypeAlias = Annotated[str, Meta(max_length=200, pattern=r"^\w[\w$.,\[\] ]*\Z")]
_Axis: TypeAlias = Annotated[str, Meta(pattern=r"^(r?[xyz]|j[0-9]{1,2})\Z")]
_Frame: TypeAlias = Literal["base", "tool", "user"]

_BUTTONS: dict[str, PendantCommand] = {
    "run": running.Run(),
    "start": running.Start(),
    "hold": running.Hold(),
    "stop": running.Stop(),
    "step": debugging.StepProgram(),
    "next": debugging.StepProgram(0),
    "out": debugging.StepProgram(-1),
    "skip": debugging.Skip(),
    "save": points.Save(),
    "undo": undoing.Undo(),
    "redo": undoing.Redo(),
    "touch": frames.Touch(),
}


class Message(Struct, tag_field="do", tag=str.lower, rename="camel", forbid_unknown_fields=True, frozen=True):
    pass


class Order(Message, frozen=True):
    """A command that the prompt has too."""

    def command(self) -> PendantCommand:
        raise NotImplementedError

    def as_typed(self) -> str:
        """For the message that says that it was not carried out."""
        raise NotImplementedError


class Press(Order, frozen=True):
    button: str

    def __post_init__(self) -> None:
        if self.button not in _BUTTONS:
            raise ValueError("there is no such button")

    def command(self) -> PendantCommand:
        return _BUTTONS[self.button]

    def as_typed(self) -> str:
        return f":{self.button}"


class Jog(Order, frozen=True):
    axis: _Axis
    amount: _Number
    frame: _Frame

    def command(self) -> PendantCommand:
        return moving.Jog(self.axis, self.amount, self.frame)

    def as_typed(self) -> str:
        return f":jog {self.axis} {self.amount:g}"


class Teach(Order, frozen=True):
    label: _Label

    def command(self) -> PendantCommand:
        return points.Teach(self.label)

    def as_typed(self) -> str:
        return f":teach {self.label}"


class Delete(Order, frozen=True):
    label: _Label

    def command(self) -> PendantCommand:
        return points.Delete(self.label)

    def as_typed(self) -> str:
        return f":delete {self.label}"


class GoTo(Order, frozen=True):
    label: _PointName
    is_linear: bool = False

    def command(self) -> PendantCommand:
        return moving.GoTo(self.label, self.is_linear)

    def as_typed(self) -> str:
        return f":goto {self.label}"


class Break(Order, frozen=True):
    file: str
    line: Annotated[int, Meta(ge=1)]
    is_set: bool

    def command(self) -> PendantCommand:
        where = f"{self.file}:{self.line}"
        return debugging.AddBreakpoint(where) if self.is_set else debugging.ClearBreakpoints(where)

    def as_typed(self) -> str:
        return f":{'break' if self.is_set else 'clear'} {self.line}"


class SetPort(Order, frozen=True):
    name: Annotated[str, Meta(pattern=r"^\$[A-Z]+\[[0-9]{1,9}\]\Z")]
    value: bool | int

    def command(self) -> PendantCommand:
        return ports.Assign(self.name, str(self.value).upper())

    def as_typed(self) -> str:
        return f":set {self.name}={str(self.value).upper()}"


class Hand(Order, frozen=True):
    number: Literal[1, 2]
    is_closed: bool

    def command(self) -> PendantCommand:
        return general.Enter(Source("<typed>", self.as_typed()))

    def as_typed(self) -> str:
        return f"{'CLOSE' if self.is_closed else 'OPEN'} HAND {self.number}"


class Override(Order, frozen=True):
    percent: _Number

    def command(self) -> PendantCommand:
        return moving.SetOverride(self.percent)

    def as_typed(self) -> str:
        return f":override {self.percent:g}"


class ChooseArm(Order, frozen=True):
    number: int

    def command(self) -> PendantCommand:
        return moving.ChooseArm(self.number)

    def as_typed(self) -> str:
        return f":arm {self.number}"


class ChooseFrame(Order, frozen=True):
    frame: _Frame

    def command(self) -> PendantCommand:
        return moving.ChooseFrame(self.frame)

    def as_typed(self) -> str:
        return f":frame {self.frame}"


class Aim(Message, frozen=True, kw_only=True):
    """A place for the arm. The page is told whether the arm can be there."""

    arm: int  # that the page showed as chosen, from 1
    only_looks: bool = False

    def trial(self, bench: Workbench) -> PlacingTrial:
        raise NotImplementedError


class Drag(Aim, frozen=True):
    position: _Vector
    rotation: tuple[_Number, _Number, _Number, _Number]

    def __post_init__(self) -> None:
        if abs(math.hypot(*self.rotation) - 1) > 1e-6:
            raise ValueError("the rotation is no unit quaternion")

    def trial(self, bench: Workbench) -> PlacingTrial:
        w, i, j, k = (part / math.hypot(*self.rotation) for part in self.rotation)
        return bench.placer.drag(Pose(self.position, (w, i, j, k)))


class Slide(Aim, frozen=True):
    axis: int  # from 0
    value: _Number

    def trial(self, bench: Workbench) -> PlacingTrial:
        axes = bench.jobs.arm.robot.axes
        if not 0 <= self.axis < len(axes):
            raise PdlError(f"there is no axis {self.axis + 1}")
        return bench.placer.set_axis(self.axis, self.value * axes[self.axis].unit)


class Surface(Aim, frozen=True):
    point: _Vector
    normal: _Vector
    stand_off_mm: _Number = 0.0

    def trial(self, bench: Workbench) -> PlacingTrial:
        return bench.placer.onto_surface(self.point, self.normal, self.stand_off_mm * MM)


class Position(Aim, frozen=True):
    """One of the six numbers of ARM_POS."""

    index: Annotated[int, Meta(ge=0, le=5)]
    value: _Number

    def trial(self, bench: Workbench) -> PlacingTrial:
        arm = bench.jobs.arm
        position = list(arm.position_at(arm.motion.joints))
        position[self.index] = self.value
        return bench.placer.at_target(tuple(position))


class Point(Aim, frozen=True):
    label: _Label

    def trial(self, bench: Workbench) -> PlacingTrial:
        bench.points.kind_of(self.label)  # raises if it is no point
        return bench.placer.at_target(complete(bench.console.reference(bench.points.target(self.label)).peek()))


class Home(Aim, frozen=True):
    def trial(self, bench: Workbench) -> PlacingTrial:
        return bench.placer.at_home()


class Flip(Aim, frozen=True):
    flag: Literal["S", "E", "W"]

    def trial(self, bench: Workbench) -> PlacingTrial:
        return bench.placer.flip(self.flag)


class StartJog(Message, frozen=True):
    """It lasts while KeepJog comes with the same `press`, which the page makes up."""

    press: _Label
    axis: _Axis
    is_forwards: bool
    frame: _Frame


class KeepJog(Message, frozen=True):
    press: _Label
    is_held: bool


_DECODER = msgspec.json.Decoder(
    Press | Jog | Teach | Delete | GoTo | Break | SetPort | Hand | Override | ChooseArm | ChooseFrame
    | Drag | Slide | Surface | Position | Point | Home | Flip
    | StartJog | KeepJog
)  # fmt: skip


def read_message(content: bytes) -> Message:
    try:
        message: Message = _DECODER.decode(content)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise PdlError(f"that is no command: {error}") from None
    return message
