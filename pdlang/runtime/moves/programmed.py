"""Work out the settings of a move from the $variables in force and from its WITH clause."""

from collections.abc import Sequence
from functools import partial
from operator import itemgetter
from typing import Any

from pdlang.errors import Place, RunError
from pdlang.geometry.frames import ReferenceFrame
from pdlang.geometry.pose import MM
from pdlang.language.checker.ignored_settings import NEEDS, SPEEDS, ignored_message
from pdlang.language.constants import CONSTANTS
from pdlang.language.system_variables import SYNONYMS, system_variables
from pdlang.language.unsimulated import (
    UNSUPPORTED_CHOICES,
    Effect,
    unsimulated_variables,
    unsupported_choice,
)
from pdlang.motion.move import Corner, Fly, Orientation, Speeds, Style, Trajectory
from pdlang.robots.payload import check_payload
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.settings import CARRIER, MoveSettings, Settling, frames_of, payload_of
from pdlang.runtime.moves.weaves import shape_in_force
from pdlang.runtime.unsimulated import IN_FORCE, Unsupported
from pdlang.runtime.vm.stores import Store, check_allowed
from pdlang.runtime.vm.task import Task
from pdlang.runtime.vm.values import Position, offset

TRAJECTORIES = {CONSTANTS[trajectory.name]: trajectory for trajectory in Trajectory}
_ORIENTATIONS = {
    CONSTANTS["RS_WORLD"]: Orientation.SWING_AND_SPIN,
    CONSTANTS["RS_TRAJ"]: Orientation.WITH_PATH,
    CONSTANTS["EUL_WORLD"]: Orientation.EULER,
    CONSTANTS["WRIST_JNT"]: Orientation.WRIST_JOINTS,
}
_CORNERS = {
    CONSTANTS["FLY_AUTO"]: Corner.AUTOMATIC,
    CONSTANTS["FLY_TOL"]: Corner.WITHIN,
    CONSTANTS["FLY_PASS"]: Corner.PASSING,
    CONSTANTS["FLY_FROM"]: Corner.LEAVING,
}
_PACING_AXES = {CONSTANTS[f"SPD_AUX{index + 1}"]: index for index in range(4)}
_TOLERANCES = {CONSTANTS[name]: f"TOL_{name}" for name in ("COARSE", "FINE", "JNT_COARSE", "JNT_FINE")}
_SCALARS = itemgetter(
    *"""PROG_SPD_OVR PROG_ACC_OVR PROG_DEC_OVR ARM_SPD_OVR ARM_ACC_OVR ARM_DEC_OVR SEG_OVR MOVE_TYPE SPD_OPT LIN_SPD
    ROT_SPD ORNT_TYPE FLY_TYPE FLY_PER FLY_TRAJ FLY_DIST STRESS_PER CNFG_CARE TURN_CARE JNT_MTURN TOOL_RMT
    TERM_TYPE TOL_COARSE TOL_FINE TOL_JNT_COARSE TOL_JNT_FINE SING_CARE WEAVE_NUM WEAVE_MODALITY""".split(),
    IN_FORCE,
    CARRIER,
)
_MOST_CACHED = 256
_SLOWEST = 1e-9
_SPEED_UNITS = {"LIN_SPD": "m/s", "ROT_SPD": "rad/s"}


def values_in_force(task: Task, arm: Arm, changes: Sequence[tuple[str, int | None, Any]] = ()) -> dict[str, Any]:
    """The values in force, with those of a WITH clause."""
    values = {**arm.variables.values, **task.variables.values, "SEG_OVR": 100}
    if arm.carried_by:
        values[CARRIER] = arm.carried_by.as_carrier(arm.carried_by.goal_joints)
    for spelling, index, value in changes:
        name = SYNONYMS.get(spelling, spelling)
        if name in unsimulated_variables():
            override_unsimulated(arm, values, name, index, value, "in the WITH of this move")
        elif index is not None:
            elements = values[name] = list(values[name])
            elements[offset(elements, index, f"${name}")] = value
        elif isinstance(value, tuple | list):
            values[name] = Position(value) if isinstance(value, tuple) else value
        else:
            check_allowed(name, value)
            values[name] = value
    return values


def values_for_any_program(arm: Arm) -> dict[str, Any]:
    """The arm's values, with those that a program starts with, and no payload. They serve to find joints."""
    return {**arm.variables.values, **Store("program").values, "SEG_OVR": 100, "TOOL_MASS": 0.0}


def override_unsimulated(
    arm: Arm, values: dict[str, Any], name: str, index: int | None, value: Any, origin: str
) -> None:
    """For one move. Giving one element a neutral value does not switch the others off."""
    others = [each for each in values[IN_FORCE] if each.name != name or index is not None]
    values[IN_FORCE] = (*others, *arm.unsimulated.for_one_statement(name, value, origin))


def check_settings(arm: Arm, settings: MoveSettings, trajectory: Trajectory) -> None:
    """Refuse a move that a real controller would make differently, and warn of a speed that it ignores."""
    for name in settings.capped:
        limit, unit = arm.variables[f"{name}_LIM"], _SPEED_UNITS[name]
        message = f"${name} is above this arm's limit of {limit:g} {unit}, which applies"
        arm.interpreter.remarks.warn(message, f"it is in {unit}")
    if (error := settings.weave_error) and trajectory is not Trajectory.JOINT:
        raise type(error)(error.message, error.hint)
    if settings.style.frames.carrier and any(
        each and each.tracker and each.tracker.wanted_belt for each in (arm, arm.carried_by)
    ):
        raise RunError("a belt cannot carry a frame that a positioner or another arm carries", "switch one of them off")
    if settings.unsupported:
        spared = (Effect.HAND, Effect.CARTESIAN) if trajectory is Trajectory.JOINT else (Effect.HAND,)
        arm.unsimulated.refuse(each for each in settings.unsupported if each.effect not in spared)
    for name, value, _ in settings.speeds:
        if arm.heeded_speeds.get(name) != value and trajectory is not Trajectory.JOINT:
            arm.interpreter.remarks.make(partial(_note_speeds, arm, settings))
            break


def _note_speeds(arm: Arm, settings: MoveSettings, place: Place | None) -> None:
    for name, value, counts in settings.speeds:
        if counts:
            arm.heeded_speeds[name] = value
        elif arm.heeded_speeds.get(name) != value:  # a speed that has served is merely left over
            arm.interpreter.remarks.warn(ignored_message(name), place=place)


def move_settings(arm: Arm, values: dict[str, Any]) -> MoveSettings:
    """A program makes many moves with the same values, so the result is kept."""
    own = arm.variables.values  # the settings say whether the move's load differs from the arm's
    key = (
        *_SCALARS(values),
        *values["BASE"],
        *values["TOOL"],
        *values["UFRAME"],
        *values["JNT_OVR"],
        *(values["TOOL_MASS"], *values["TOOL_CNTR"], *values["TOOL_INERTIA"]),
        *(own["TOOL_MASS"], *own["TOOL_CNTR"], *own["TOOL_INERTIA"]),
    )
    if number := values["WEAVE_NUM"]:
        key += tuple(arm.interpreter.variables["WEAVE_TBL"][number - 1])
    if arm.last_settings and arm.last_settings[0] == key:  # comparing is far quicker than hashing
        return arm.last_settings[1]
    if (settings := arm.settings_cache.get(key)) is None:
        if len(arm.settings_cache) == _MOST_CACHED:
            arm.settings_cache.clear()
        settings = arm.settings_cache[key] = _worked_out(arm, values)
    arm.last_settings = key, settings
    return settings


def _worked_out(arm: Arm, values: dict[str, Any]) -> MoveSettings:
    def share(kind: str) -> float:
        return float(values[f"ARM_{kind}_OVR"] * values[f"PROG_{kind}_OVR"] / 10_000)

    choices = {name: choice for name in UNSUPPORTED_CHOICES if (choice := unsupported_choice(name, values[name]))}
    unsupported = values[IN_FORCE] + tuple(
        Unsupported(name, Effect.CARTESIAN, spelling=f"${name} = {choice}") for name, choice in choices.items()
    )
    values = values | {name: system_variables()[name].start for name in choices}  # for a dry run
    limits, option, speed = arm.robot.cartesian, values["SPD_OPT"], share("SPD") * values["SEG_OVR"] / 100
    linear, angular = limits.linear_speed, limits.angular_speed
    capped: list[str] = []

    def within(limit: float, name: str) -> float:
        if values[name] < _SLOWEST:
            raise RunError(f"${name} is too low: the least is {_SLOWEST:g} {_SPEED_UNITS[name]}")
        if values[name] > limit:
            capped.append(name)
        return float(min(values[name], limit))

    if option == CONSTANTS["SPD_LIN"]:
        linear = within(linear, "LIN_SPD")
    if option in (CONSTANTS["SPD_LIN"], CONSTANTS["SPD_ROT"]):
        angular = within(angular, "ROT_SPD")
    for percent in values["JNT_OVR"]:
        check_allowed("JNT_OVR", percent)
    frames, uframe = frames_of(values)
    if frames.carrier and frames.remote:
        raise RunError("a remote tool cannot work in a frame that a positioner or another arm carries")
    pacing_axis = arm.robot.arm_axes + _PACING_AXES[option] if option in _PACING_AXES else -1
    if pacing_axis >= len(arm.robot.axes):
        raise RunError(
            f"$SPD_OPT is SPD_AUX{_PACING_AXES[option] + 1}, but {arm.robot.name} has no such auxiliary axis"
        )
    paced_by_axes = option == CONSTANTS["SPD_JNT"] or pacing_axis >= 0
    try:
        shape, weave_error = shape_in_force(arm.interpreter.variables["WEAVE_TBL"], values), None
        weave = shape.weave_at(linear * speed) if shape and not paced_by_axes else None
    except RunError as error:  # a joint move does not mind
        shape, weave, weave_error = None, None, error
    load = payload_of(values)
    check_payload(arm.robot, load, frames.base_in_world)
    accelerations = limits.linear_acceleration, limits.angular_acceleration, share("ACC"), share("DEC")
    style = Style(
        Speeds(linear * speed, angular * speed, *accelerations),
        tuple(axis.speed * speed * own / 100 for axis, own in zip(arm.robot.axes, values["JNT_OVR"], strict=True)),
        frames,
        _ORIENTATIONS[values["ORNT_TYPE"]],
        paced_by_axes=paced_by_axes,
        pacing_axis=pacing_axis,
        weave=weave,
        check_flags=values["CNFG_CARE"],
        joint_turns=values["JNT_MTURN"],
        cartesian_turns=values["TURN_CARE"],
        load=None if load == payload_of(arm.variables.values) else load,
    )
    tolerance = _TOLERANCES.get(values["TERM_TYPE"])
    settling = Settling(values[tolerance], "JNT" in tolerance) if tolerance else None
    return MoveSettings(
        style,
        ReferenceFrame("$UFRAME", uframe),
        TRAJECTORIES[values["MOVE_TYPE"]],
        _fly(values),
        settling,
        unsupported,
        _speeds(arm, values),
        values["SING_CARE"],
        weave_error,
        tuple(capped),
        shape if paced_by_axes else None,
    )


def _speeds(arm: Arm, values: dict[str, Any]) -> tuple[tuple[str, float, bool], ...]:
    return tuple(
        (name, values[name], values["SPD_OPT"] in map(CONSTANTS.get, NEEDS[name]["SPD_OPT"]))
        for name in SPEEDS
        if values[name] != arm.variables[f"{name}_LIM"]
    )


def _fly(values: dict[str, Any]) -> Fly | None:
    overlap, distance = values["FLY_PER"] / 100, values["FLY_DIST"] * MM
    if values["FLY_TYPE"] == CONSTANTS["FLY_NORM"]:
        return Fly(Corner.OVERLAP, overlap) if overlap else None
    corner = Corner.AUTOMATIC if distance < 0 else _CORNERS[values["FLY_TRAJ"]]
    return Fly(corner, overlap, distance, values["STRESS_PER"] / 100)
