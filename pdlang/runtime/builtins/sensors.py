"""Conveyor tracking and sensor offsets."""

import math
from functools import partial

from pdlang.errors import RunError
from pdlang.geometry.algebra import NO_ROTATION, conjugate, multiply
from pdlang.geometry.pose import DEGREE, MM
from pdlang.language.constants import CONSTANTS
from pdlang.runtime.builtins import machine_builtin
from pdlang.runtime.builtins.arms import check_free
from pdlang.runtime.machine import Machine
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.arrival import wait_for_tracker
from pdlang.runtime.moves.settings import frames_of
from pdlang.runtime.moves.tracking import tracking_of
from pdlang.runtime.vm.requests import Wait
from pdlang.runtime.vm.stores import check_allowed
from pdlang.runtime.vm.task import Task
from pdlang.runtime.vm.values import Reference

_MODES = ("CONV_INIT", "CONV_ON", "CONV_INIT_ON", "CONV_OFF")
_FIRST_RELATIVE, _FIRST_ABSOLUTE = 5, 9  # of $SENSOR_TYPE; each is followed by the other frames
_FRAMES = ("tool", "user", "world", "weave")
_UNITS = (MM, MM, MM, DEGREE, DEGREE, DEGREE)
_LARGEST_DATUM = 1e9  # beyond this the arithmetic could overflow


@machine_builtin("CONV_TRACK")
def track_conveyor(machine: Machine, task: Task, mode: int, conveyor: int, number: int | None = None) -> Wait | None:
    name = next((name for name in _MODES if CONSTANTS[name] == mode), None)
    if name is None:
        raise RunError(f"the mode of CONV_TRACK must be one of {', '.join(_MODES)}")
    arm, shifts = machine.arm_of(task, number), machine.belt_shifts
    shifts.belt(conveyor)
    if name in ("CONV_ON", "CONV_INIT_ON"):
        check_free(task, arm)
    if name in ("CONV_INIT", "CONV_INIT_ON"):
        for each in machine.arms:  # moves that are only planned ahead count from the old zero
            if each.tracker and each.tracker.motion:
                each.make_way()
        shifts.set_zero(conveyor)
    tracking = tracking_of(arm, shifts)
    if name in ("CONV_ON", "CONV_INIT_ON"):
        tracking.follow_belt(task, conveyor)
    elif name == "CONV_OFF" and tracking.wanted_belt == conveyor:
        tracking.follow_belt(task, 0)
        return wait_for_tracker(arm)
    return None


@machine_builtin("SENSOR_TRK")
def allow_tracking(machine: Machine, task: Task, is_allowed: bool, number: int | None = None) -> None:
    tracking = tracking_of(machine.arm_of(task, number), machine.belt_shifts)
    tracking.corrects_at_rest = is_allowed
    tracking.note_sensor_settings()


@machine_builtin("SENSOR_SET_DATA")
def set_data(machine: Machine, task: Task, data: list[float], number: int | None = None) -> None:
    from pdlang.motion.online.corrected import Correction  # a run that tracks nothing starts sooner without
    from pdlang.motion.online.records import FIXED_FRAME, PATH_FRAME, TOOL_FRAME

    arm = machine.arm_of(task, number)
    tracking, kind = tracking_of(arm, machine.belt_shifts), arm.variables["SENSOR_TYPE"]
    x, y, z, about_x, about_y, about_z = _scaled(arm, data)
    if not tracking.takes_data:
        if kind:
            reason = (
                "at rest without SENSOR_TRK(TRUE)" if arm.variables["SENSOR_ENBL"] else "unless $SENSOR_ENBL is TRUE"
            )
            machine.interpreter.remarks.warn(f"SENSOR_SET_DATA has no effect {reason}")
        return
    if kind < _FIRST_RELATIVE:
        raise RunError(f"$SENSOR_TYPE {kind} is not supported", "5 to 8 are relative, and 9 to 12 absolute")
    name, base = _FRAMES[(kind - _FIRST_RELATIVE) % len(_FRAMES)], frames_of(arm.variables.values)[0].base_in_world
    fixed = multiply(conjugate(base.rotation), arm.user_frame_in_world.rotation if name == "user" else NO_ROTATION)
    frame = {"tool": TOOL_FRAME, "weave": PATH_FRAME}.get(name, FIXED_FRAME)
    correction = Correction(
        (x, y, z), (about_x, about_y, about_z), frame, fixed, name == "user", kind < _FIRST_ABSOLUTE
    )
    tracking.correct(task, correction, arm.variables["SENSOR_TIME"] / 1000, partial(_check_limits, arm))


@machine_builtin("SENSOR_GET_OFST")
def get_offset(machine: Machine, task: Task, into: Reference, number: int | None = None) -> None:
    arm, values = machine.arm_of(task, number), into.peek()
    _check_size(values)
    motion = arm.tracker and arm.tracker.motion
    shift, turn = motion.sensor_offset() if motion else ((0.0,) * 3,) * 2
    values[: len(_UNITS)] = [round(value / unit, 6) + 0.0 for value, unit in zip((*shift, *turn), _UNITS, strict=True)]


def _check_size(values: list[float]) -> None:
    if len(values) < len(_UNITS):
        raise RunError(f"the array needs 6 elements, for X, Y, Z and the turns about them, and has {len(values)}")


def _scaled(arm: Arm, data: list[float]) -> list[float]:
    _check_size(data)
    scaled: list[float] = []
    for count, counts, gain, unit in zip(
        data, arm.variables["SENSOR_CNVRSN"], arm.variables["SENSOR_GAIN"], _UNITS, strict=False
    ):
        check_allowed("SENSOR_GAIN", gain)
        if gain and count != 0 and not counts:
            raise RunError(f"$SENSOR_CNVRSN[{len(scaled) + 1}] is 0", "it is the counts for each mm or degree")
        value = count / counts * gain / 100 if gain and count != 0 else 0.0
        if not abs(value) < _LARGEST_DATUM:
            raise RunError(f"element {len(scaled) + 1} of the sensor's data is {value:g}, far past $SENSOR_OFST_LIM")
        scaled.append(value * unit)
    return scaled


def _check_limits(arm: Arm, distance: float, angle: float) -> None:
    sizes = (distance / MM, "mm"), (angle / DEGREE, "degrees")
    for index, ((size, unit), limit) in enumerate(zip(sizes, arm.variables["SENSOR_OFST_LIM"], strict=True), 1):
        if size > limit and not math.isclose(size, limit, rel_tol=1e-6, abs_tol=1e-6):
            raise RunError(
                f"the sensor asks for an offset of {size:.4g} {unit}, and $SENSOR_OFST_LIM[{index}] is {limit:g}"
            )
