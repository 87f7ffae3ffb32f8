"""At-home signals: an output that is ON while an arm stands at, or passes, a point of $ON_POS_TBL."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pdlang.errors import RunError
from pdlang.geometry.algebra import Array, Number
from pdlang.geometry.frames import Frames
from pdlang.geometry.pose import DEGREE, MM
from pdlang.language.types import JOINTPOS, POSITION
from pdlang.runtime.monitors.monitor import Monitor
from pdlang.runtime.monitors.output import Output
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.settings import CARRIER
from pdlang.runtime.refusals import RefusalError
from pdlang.runtime.vm.interpreter import Interpreter
from pdlang.runtime.vm.tables import TableEntry
from pdlang.runtime.vm.values import KEEP, Position, Unset, assign, blank, first_unset, is_blank, offset

ENTRIES = 8

_POINTS = {"OP_POS": POSITION, "OP_JNT": JOINTPOS, "OP_TOOL": POSITION, "OP_UFRAME": POSITION}


class HomeSignals:
    """`monitors` are the machine's. An entry's monitor is among them while the entry is on."""

    def __init__(self, interpreter: Interpreter, monitors: list[Monitor]) -> None:
        self.table = [_new_entry(interpreter, number) for number in range(1, ENTRIES + 1)]
        self._monitors = monitors
        self._outputs: dict[int, Output] = {}  # by the index of the entry
        self._active: dict[int, _HomeMonitor] = {}

    def name_output(self, number: int, output: Output, joint_mask: int) -> None:
        """A mask of 0 compares the tool with OP_POS, and any other compares its axes with OP_JNT."""
        index = offset(self.table, number, "$ON_POS_TBL")
        was_on = self._active.get(index)
        self.switch_off(number)
        self._outputs[index] = output
        self.table[index].put("OP_JNT_MASK", joint_mask)
        if was_on:
            self.switch_on(number, was_on.arm)

    def switch_on(self, number: int, arm: Arm) -> None:
        index = offset(self.table, number, "$ON_POS_TBL")
        entry = self.table[index]
        _check_entry(entry, number, arm)
        uframe = Position.of(arm.user_frame_in_world) if arm.values_now[CARRIER] else arm.variables["UFRAME"]
        for field, frame in (("OP_TOOL", arm.variables["TOOL"]), ("OP_UFRAME", uframe)):
            if is_blank(entry.get(field)):
                assign(entry.get(field), frame)
        self._retire(index)
        monitor = self._active[index] = _HomeMonitor(arm, self, index)
        self._monitors.append(monitor)
        monitor.review()

    def switch_off(self, number: int) -> None:
        index = offset(self.table, number, "$ON_POS_TBL")
        if self._retire(index):
            self.show(index, is_reached=False)

    def show(self, index: int, is_reached: bool) -> None:
        """An output that several entries share is ON while any of them is reached."""
        self.table[index].put("OP_REACHED", is_reached)
        if output := self._outputs.get(index):
            sharing = (other for other, each in self._outputs.items() if each == output)
            output.set(any(self.table[other].get("OP_REACHED") for other in sharing))

    def _retire(self, index: int) -> bool:
        """Returns whether the entry was on."""
        if monitor := self._active.pop(index, None):
            monitor.stop()
            self._monitors.remove(monitor)
        return monitor is not None


def _new_entry(interpreter: Interpreter, number: int) -> TableEntry:
    axes_of = interpreter.equipment.axes_of
    points = {name: blank(type_, Unset(f"$ON_POS_TBL[{number}].{name}"), axes_of) for name, type_ in _POINTS.items()}
    return TableEntry("ON_POS_TBL", **points)


def _check_entry(entry: TableEntry, number: int, arm: Arm) -> None:
    name, mask, axes = f"$ON_POS_TBL[{number}]", entry.get("OP_JNT_MASK"), len(arm.robot.axes)
    if entry.get("OP_TOOL_DSBL"):
        raise RefusalError(f"{name}.OP_TOOL_DSBL is not supported", "leave it FALSE")
    if not mask:
        if first_unset(entry.get("OP_POS")) is not None:
            raise RunError(f"{name}.OP_POS is uninitialised", "assign it, or choose OP_JNT with ON_JNT_SET")
        return
    if mask >> axes:
        raise RunError(f"the joint mask of {name} names an axis that arm {arm.number} lacks: it has {axes}")
    if _masked_joints(entry) is None:
        raise RunError(f"{name}.OP_JNT lacks an axis that its joint mask names")


def _masked_joints(entry: TableEntry) -> dict[int, float] | None:
    """The values of OP_JNT that count, by axis from 0. None if one is missing."""
    mask, joints = entry.get("OP_JNT_MASK"), entry.get("OP_JNT")
    axes = [axis for axis in range(mask.bit_length()) if mask >> axis & 1]
    values: dict[int, Any] = {axis: joints[axis] if axis < len(joints) else KEEP for axis in axes}
    return None if any(type(value) is Unset for value in values.values()) else values


class _HomeMonitor(Monitor):
    def __init__(self, arm: Arm, signals: HomeSignals, index: int) -> None:
        super().__init__(arm)
        self._signals, self._index, self._entry = signals, index, signals.table[index]

    def present(self) -> bool:
        """A measured arm is home only while its set-points are too, so the signal goes off before it leaves."""
        arm = self.arm
        planned = arm.motion.sample(np.array([arm.queue.now_s])).positions[0].tolist()
        return bool(self._is_home(planned) and (arm.measured is None or self._is_home(arm.measured)))

    def forecast(self, times: Array) -> Array:
        return np.broadcast_to(self._is_home(list(self.arm.motion.sample(times).positions.T)), times.shape)

    def publish(self) -> None:
        self._signals.show(self._index, self.value)

    def _is_home(self, joints: Sequence[Number]) -> Any:
        """For one value of each axis, or an array of them."""
        variables = self.arm.variables
        distance, angle = variables["OP_TOL_DIST"] * MM, variables["OP_TOL_ORNT"] * DEGREE
        compare = self._axes_are_home if self._entry.get("OP_JNT_MASK") else self._tool_is_home
        return compare(joints, distance, angle)

    def _axes_are_home(self, joints: Sequence[Number], distance: float, angle: float) -> Any:
        if (wanted := _masked_joints(self._entry)) is None:
            return False
        units = [axis.unit for axis in self.arm.robot.axes]
        near = [abs(joints[i] - at * units[i]) <= (distance if units[i] == MM else angle) for i, at in wanted.items()]
        return np.all(near, axis=0)

    def _tool_is_home(self, joints: Sequence[Number], distance: float, angle: float) -> Any:
        entry = self._entry
        points = [self.arm.variables["BASE"], *map(entry.get, ("OP_TOOL", "OP_UFRAME", "OP_POS"))]
        if first_unset(points) is not None:
            return False
        base, tool, uframe, home = (point.pose for point in points)
        pose = Frames(base, tool, entry.get("OP_TOOL_RMT")).pose_at(self.arm.robot.flange(joints))
        home = uframe @ home
        squared_distance = sum((a - b) ** 2 for a, b in zip(pose.position, home.position, strict=True))
        # The dot product of two unit quaternions is the cosine of half the angle between them.
        half_cosine = abs(sum(a * b for a, b in zip(pose.rotation, home.rotation, strict=True)))
        return (squared_distance <= distance**2) & (half_cosine >= np.cos(min(angle, np.pi) / 2))
