"""The kernels that Python calls: the corrected motion tick by tick, and single corrected poses."""

import numpy as np

from pdlang.geometry.algebra import NO_ROTATION, Array, Vector, add, scale, subtract
from pdlang.geometry.pose import MM
from pdlang.geometry.scalars import Transform, apply, copy_values, length, vector
from pdlang.kernels import Floats, Matrix, Record
from pdlang.motion.axis_group import Limits
from pdlang.motion.online.monitor import (
    brake,
    braking_ticks,
    follow_wanted,
    range_passed_by_stop,
)
from pdlang.motion.online.offsets import move_offsets, sensor_gaps
from pdlang.motion.online.poses import (
    NO_BRANCH,
    corrected,
    displaced,
    heed_guide,
    measure_rates,
    note_nominal,
    solve_near,
    turned,
)
from pdlang.motion.online.records import (
    BELT,
    KERNELS,
    NO_CAUSE,
    OUT_OF_RANGE,
    OUT_OF_REACH,
    SHIFT,
    TOO_FAST,
    TOO_SUDDEN,
    TURN,
    States,
)
from pdlang.robots.ik.forward import flange_of
from pdlang.robots.ik.inverse import NO_RANGE, branch_of, joints_from, range_passed
from pdlang.robots.ik.model import Model

_RATES_TICKS = 16  # for which the rates of the axes are kept
_WARNING_S = 0.1  # the arm looks this much further ahead than it needs to brake
_ALARMING_SHARE = 0.85  # of an axis's limit, if the belt alone takes it
# An axis that is overtaxed is not the real cause if the edge of the reach lies within this distance and time.
_EDGE, _EDGE_S = 60 * MM, 0.25


@KERNELS.entry
def run_ticks(
    model: Model,
    limits: Limits,
    states: States,
    nominal: Matrix,
    guides: Matrix,
    travels: Floats,
    joints: Matrix,
    stops_for_news: bool,
) -> int:
    """Write a row of joints for each nominal one. `travels` of the belt begin a tick sooner. Returns how many it wrote.

    News is that the arm has given up, has joined the belt or left it, or that an offset or the arm has come to rest.
    """
    arm, group, state = model[0], limits[0], states[0]
    push, work = np.empty(group["axes"]), np.empty(group["axes"])
    for row in range(len(nominal)):
        before = _status(state)
        state["tick"] += 1
        heed_guide(state, guides[row])
        if state["is_braking"]:
            brake(group, state)
            state["is_still"] = not braking_ticks(group, state, state["step"])
        elif state["has_begun"]:
            _correct(arm, group, state, nominal[row], (travels[row], travels[row + 1]), push, work)
        else:
            _pass_on(arm, group, state, nominal[row])
        copy_values(joints[row], state["joints"], len(push))
        if stops_for_news and _status(state) & ~before:
            return row + 1
    return len(nominal)


@KERNELS.entry
def correct_joints(model: Model, states: States, joints: Floats) -> bool:
    """Turn nominal joints into those with the offsets of this state. Returns False if there are none."""
    arm, state = model[0], states[0]
    flange = corrected(state, flange_of(arm, joints))
    for axis in range(len(joints)):
        joints[axis] += state["wanted"][axis] - state["nominal"][axis]
    return solve_near(arm, flange, branch_of(arm, joints), joints) != NO_BRANCH


def _status(state: Record) -> int:
    velocities = state["velocities"]
    sensor_stands = not (length(vector(velocities[SHIFT])) or length(vector(velocities[TURN])))
    flags = state["cause"] != NO_CAUSE, state["is_joined"], state["is_still"], sensor_stands
    status = int(not length(vector(velocities[BELT])))
    for flag in flags:
        status = 2 * status + int(flag)
    return status


def _pass_on(arm: Record, limits: Record, state: Record, nominal: Array) -> None:
    """The monitor can take over only once it knows the axes' speeds, and could stop them in its own way."""
    for axis in range(len(nominal)):
        state["step"][axis] = state["wanted_step"][axis] = nominal[axis] - state["joints"][axis]
        state["joints"][axis] = state["wanted"][axis] = nominal[axis]
    flange = note_nominal(arm, state, nominal)
    state["passed_ticks"] += 1
    state["is_still"] = state["is_held"] and not braking_ticks(limits, state, state["step"])
    if state["passed_ticks"] >= 2 and state["may_begin"]:
        passed = range_passed_by_stop(arm, limits, state, state["step"], 0.0)
        if passed == NO_RANGE:
            state["has_begun"], state["branch"] = True, branch_of(arm, nominal)
            measure_rates(arm, state, flange)
        elif not braking_ticks(limits, state, state["step"]):
            state["cause"], state["culprit"], state["is_braking"] = OUT_OF_RANGE, passed, True


def _correct(
    arm: Record, limits: Record, state: Record, nominal: Array, travels: tuple[float, float], push: Array, work: Array
) -> None:
    axes, tick_s, nominal_stands = len(nominal), state["tick_s"], True
    for axis in range(axes):
        nominal_stands = nominal_stands and nominal[axis] == state["nominal"][axis]
        work[axis] = nominal[axis] + (state["wanted"][axis] - state["nominal"][axis])
    has_stood, state["standing_ticks"] = state["standing_ticks"] >= 2, (state["standing_ticks"] + 1) * nominal_stands
    nominal_flange = note_nominal(arm, state, nominal)
    offsets_stand = move_offsets(limits, state, travels, push)
    flange = corrected(state, nominal_flange)
    branch, cause, culprit = solve_near(arm, flange, state["branch"], work), OUT_OF_REACH, 0
    if branch != NO_BRANCH:
        state["branch"] = branch
        for axis in range(axes):
            step = work[axis] - state["wanted"][axis]
            state["other_acceleration"][axis] = (step - state["wanted_step"][axis]) / (tick_s * tick_s) - push[axis]
            state["wanted"][axis], state["wanted_step"][axis] = work[axis], step
        cause, culprit = follow_wanted(arm, limits, state, work)
    if cause != NO_CAUSE:
        _blame(arm, state, cause, culprit)
        state["is_braking"], state["is_still"] = True, False
        brake(limits, state)
        return
    state["is_still"] = nominal_stands and offsets_stand and not braking_ticks(limits, state, state["step"])
    if state["tick"] >= state["rates_tick"] + _RATES_TICKS and not state["is_still"]:
        measure_rates(arm, state, flange)
        if nominal_stands and has_stood and state["cause"] == NO_CAUSE and not state["is_held"]:
            _look_ahead(arm, limits, state, flange)


def _look_ahead(arm: Record, limits: Record, state: Record, flange: Transform) -> None:
    """Give up while the offsets can still brake along their own way, if that leads where the arm cannot go."""
    ahead_s = braking_ticks(limits, state, state["step"]) * state["tick_s"] + _WARNING_S
    velocities, gaps = state["velocities"], sensor_gaps(state)
    shift = _at_most(scale(vector(velocities[SHIFT]), ahead_s), length(gaps[0]))
    by = _at_most(scale(vector(velocities[TURN]), ahead_s), length(gaps[1]))
    if state["follows_belt"]:
        shift = add(shift, scale(vector(velocities[BELT]), ahead_s))
    joints = joints_from(state["wanted"], limits["axes"])
    ahead = displaced(state, flange, shift, turned(NO_ROTATION, by))
    if solve_near(arm, ahead, state["branch"], joints) == NO_BRANCH:
        state["cause"] = OUT_OF_REACH
    elif range_passed(arm, joints) != NO_RANGE:
        state["cause"], state["culprit"] = OUT_OF_RANGE, range_passed(arm, joints)
    for axis in range(len(joints) if state["follows_belt"] and state["cause"] == NO_CAUSE else 0):
        if abs(state["step"][axis]) > _ALARMING_SHARE * limits["speeds"][axis] * state["tick_s"]:
            _blame(arm, state, TOO_FAST, axis)
        elif abs(state["other_acceleration"][axis]) > _ALARMING_SHARE * limits["accelerations"][axis]:
            _blame(arm, state, TOO_SUDDEN, axis)


def _blame(arm: Record, state: Record, cause: int, culprit: int) -> None:
    if state["cause"] == NO_CAUSE:
        is_at_the_edge = cause != OUT_OF_RANGE and _runs_out_of_reach(arm, state)
        state["cause"], state["culprit"] = OUT_OF_REACH if is_at_the_edge else cause, culprit


def _runs_out_of_reach(arm: Record, state: Record) -> bool:
    joints, pivot = joints_from(state["joints"], arm["axes"]), vector(state["pivot"])
    before = joints.copy()
    for axis in range(len(joints)):
        before[axis] -= state["step"][axis]
    flange = flange_of(arm, joints)
    travel = subtract(apply(flange, pivot), apply(flange_of(arm, before), pivot))
    if not length(travel):
        return False
    ahead = add(flange[0], scale(travel, _EDGE / length(travel) + _EDGE_S / state["tick_s"])), flange[1]
    return solve_near(arm, ahead, state["branch"], joints) == NO_BRANCH


def _at_most(change: Vector, most: float) -> Vector:
    size = length(change)
    return scale(change, most / size) if size > most else change
