"""The $variables and ports through which programs see the state of the controller and its arms."""

from collections.abc import Callable, Iterable
from typing import Any

from pdlang.geometry.algebra import Vector
from pdlang.geometry.pose import MM
from pdlang.language.unsimulated import Effect
from pdlang.runtime.io.ports import Ports
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.tool_speed import tool_speed_now
from pdlang.runtime.refusals import RefusalError
from pdlang.runtime.state import State
from pdlang.runtime.unsimulated import UnsimulatedVariables, Unsupported
from pdlang.runtime.vm.interpreter import Interpreter
from pdlang.runtime.vm.unmeasured import UNMEASURED, Unmeasured

_AUTO, _STARTED, _ALARM, _DRIVES_OFF = (1 << (bit - 1) for bit in (16, 26, 27, 31))

_DRIVES_ON, _NO_ALARM, _IN_ALARM = ("SDO", 1), ("GO", 4), ("GO", 59)
_AUTO_MODE, _NO_EMERGENCY_STOP = ("GO", 46), ("SDI", 17)
_SAFETY_CIRCUITS = [("SLI", number) for number in (9, 10, 12)]
_ON_WHEN_READY = [_DRIVES_ON, _NO_ALARM, _AUTO_MODE, _NO_EMERGENCY_STOP, *_SAFETY_CIRCUITS]

# Flags that a public ROS driver sets. They change only how a real controller works out the pose that it reports.
_COARSE_ANGLES = 0x400000  # of $CNTRL_INIT
_REPORTS_POSE = 0x8  # of $A_ALONG_1D[1]

_UNIT_VECTORS: tuple[Vector, ...] = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


class _StartingOn(dict[int, Any]):
    """The values of a bank in which some ports start ON. Like any other, it lists only those that have changed."""

    def __init__(self, indexes: Iterable[int]) -> None:
        super().__init__()
        self._on = set(indexes)

    def get(self, key: int, default: Any = None, /) -> Any:
        return super().get(key, key in self._on or default)


class _Partial(list[Any]):
    """An array whose elements are None where only a real controller knows them."""

    name = ""
    on_assign: Callable[[int, Any], None] | None = None

    def __setitem__(self, index: Any, value: Any) -> None:
        if self.on_assign:
            self.on_assign(index, value)
        super().__setitem__(index, value)

    def __getitem__(self, index: Any) -> Any:
        if (value := super().__getitem__(index)) is None:
            raise RefusalError(f"reading this element of ${self.name} is not supported")
        return value


def _partial(name: str, elements: Iterable[Any]) -> _Partial:
    array = _Partial(elements)
    array.name = name
    return array


def _fixed(arm: Arm, name: str, elements: list[Any], row: int = 0) -> _Partial:
    """An array that describes the arm. A change to it is not simulated, and so stops the next move."""

    def note(index: int, value: Any) -> None:
        if (name, index) == ("A_ALONG_1D", 0):
            value &= ~_REPORTS_POSE
        arm.unsimulated.switch(arm.number, name, Effect.MOVE, (row, index), value != (elements[index] or 0))

    array = _partial(name, elements)
    array.on_assign = note
    return array


def describe_controller(interpreter: Interpreter, ports: Ports, unsimulated: UnsimulatedVariables) -> None:
    variables, state = interpreter.variables, interpreter.state

    def refuse_flags() -> None:
        if variables["CNTRL_INIT"] & ~_COARSE_ANGLES:
            unsimulated.refuse([Unsupported("CNTRL_INIT", Effect.AT_ONCE)])

    for bank in {bank for bank, _ in _ON_WHEN_READY}:
        ports[bank].values = _StartingOn(number - 1 for name, number in _ON_WHEN_READY if name == bank)
    variables.on_change["CNTRL_INIT"] = refuse_flags
    variables.computed |= {
        "NET_L": lambda: [interpreter.host.devices.address],
        "SYS_STATE": lambda: _system_state(state),
        "SYS_ERROR": lambda: state.alarms[-1].error.number if state.alarms else 0,
    }


def show_alarms(state: State, ports: Ports) -> None:
    levels = {_DRIVES_ON: not state.drives_are_off, _NO_ALARM: not state.alarms, _IN_ALARM: bool(state.alarms)}
    for (bank, number), level in levels.items():
        ports[bank].take(number - 1, level)


def _system_state(state: State) -> int:
    bits = {_AUTO: True, _STARTED: not state.is_held, _ALARM: bool(state.alarms), _DRIVES_OFF: state.drives_are_off}
    return sum(bit for bit, is_set in bits.items() if is_set)


def describe_arm(arm: Arm) -> None:
    axes = arm.robot.axes
    rows: list[list[int | None]] = [[None] * max(len(axes), 10) for _ in range(14)]
    rows[1][: len(axes)] = [int(axis.unit == MM) for axis in axes]
    arm.unsimulated.add_arm(arm.number, arm.variables, lambda: bool(arm.queue.moves))
    arm.variables.values |= {
        **{name: _fixed(arm, name, arm.variables[name]) for name in ("STRK_END_N", "STRK_END_P")},
        "AX_INF": [0.0] * max(len(axes), 6),
        "A_ALONG_1D": _fixed(arm, "A_ALONG_1D", [0] * 12),
        "A_ALONG_2D": [_fixed(arm, "A_ALONG_2D", row, number) for number, row in enumerate(rows)],
    }
    arm.variables.computed |= {
        "RAD_IDL_QUO": lambda: [q / MM if axis.unit == MM else q for q, axis in zip(arm.joints, axes, strict=True)],
        "C_AREAL_1D": lambda: _partial("C_AREAL_1D", [*[None] * 18, *_tool_pose(arm)]),
        "HAND_CLOSED": lambda: [state == "closed" for state in arm.hands],
        "MOVE_STATE": lambda: _move_state(arm),
        "ARM_VEL": lambda: tool_speed_now(arm),
        "MTR_CURR": lambda: _currents(arm),
    }


def _tool_pose(arm: Arm) -> list[float]:
    """The location, and then the rotation matrix row by row."""
    position = arm.position_at(arm.joints)
    turn = position.pose._replace(position=(0.0, 0.0, 0.0))
    columns = [turn.transform(direction) for direction in _UNIT_VECTORS]
    return [*position[:3], *(float(column[row]) for row in range(3) for column in columns)]


def _move_state(arm: Arm) -> int:
    if arm.queue.moves:
        arm.interpreter.clock.note_change()
    return int(bool(arm.queue.moves))


def _currents(arm: Arm) -> list[Unmeasured]:
    arm.interpreter.remarks.warn("$MTR_CURR is not simulated, and is written as 0")
    return [UNMEASURED] * len(arm.robot.axes)
