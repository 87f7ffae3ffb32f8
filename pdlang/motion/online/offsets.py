"""Kernels that move the offsets towards their goals, as fast as the axes have room for."""

import math

from pdlang.geometry.algebra import (
    X_AXIS,
    Z_AXIS,
    ZERO,
    Array,
    Quaternion,
    Vector,
    add,
    cross,
    dot,
    multiply,
    rotate,
    scale,
    subtract,
)
from pdlang.geometry.pose import MM
from pdlang.geometry.scalars import length, store_vector, turn_onto, vector
from pdlang.kernels import Record
from pdlang.motion.online.headroom import (
    JOINING_BRAKING,
    OFFSET_ACCELERATION,
    OFFSET_BRAKING,
    OFFSET_SPEED,
    TOTAL_ACCELERATION,
)
from pdlang.motion.online.poses import quaternion, store_quaternion, turned
from pdlang.motion.online.records import BELT, BELT_LOST, FIXED_FRAME, NO_CAUSE, SHIFT, TOOL_FRAME, TURN

MOST_LAG = 10 * MM  # behind a belt that the arm had joined

_ARRIVED = 1e-9  # metres and radians
_JOINED = 0.02 * MM
_BELT_RESPONSE_S = 0.012  # in which a small lag shrinks to a third, so that an encoder's steps do not shake the arm
_BELT_ARRIVED = 1e-7
_CARTESIAN_BRAKING = 0.8  # of the top acceleration, that an offset counts on
_ALONG_Z = 1e-6  # the sine of the angle within which a heading lies along the tool's Z


def frame_axes(state: Record) -> tuple[Vector, Vector, Vector]:
    """Of the frame of the sensor's data."""
    rotation = quaternion(state["fixed_frame"])
    if state["frame"] != FIXED_FRAME:
        tool = multiply(quaternion(state["flange_rotation"]), quaternion(state["tool_in_flange"]))
        rotation = multiply(quaternion(state["origin_turn"]), tool)
    x, z = rotate(rotation, X_AXIS), rotate(rotation, Z_AXIS)
    heading = vector(state["heading"])
    if state["frame"] not in (FIXED_FRAME, TOOL_FRAME) and length(heading):
        square = subtract(z, scale(heading, dot(z, heading)))
        if length(square) < _ALONG_Z:  # the tool's own Y then stays
            square = cross(heading, cross(z, x))
        x, z = heading, scale(square, 1 / length(square))
    return x, cross(z, x), z


def sensor_goal(state: Record) -> tuple[Vector, Quaternion]:
    x, y, z = frame_axes(state)
    shift, by = vector(state["data"][0]), vector(state["data"][1])
    shift = add(add(scale(x, shift[0]), scale(y, shift[1])), scale(z, shift[2]))
    by = add(add(scale(x, by[0]), scale(y, by[1])), scale(z, by[2]))
    return add(vector(state["origin_shift"]), shift), turned(quaternion(state["origin_turn"]), by)


def sensor_gaps(state: Record) -> tuple[Vector, Vector]:
    """What is left of the shift and of the turn."""
    if not state["follows_sensor"]:
        return ZERO, ZERO
    shift, rotation = sensor_goal(state)
    return subtract(shift, vector(state["shift"])), turn_onto(quaternion(state["turn"]), rotation)


def move_offsets(limits: Record, state: Record, travels: tuple[float, float], push: Array) -> bool:
    """One tick, in which the belt goes from one travel to the other. Returns whether all stand, and will go on so.

    `push` receives the accelerations of the axes that come from the changes of velocity.
    """
    tick_s, velocities = state["tick_s"], state["velocities"]
    is_free = not state["is_held"] and state["cause"] == NO_CAUSE
    gaps = sensor_gaps(state) if is_free else (ZERO, ZERO)
    rides = is_free and state["follows_belt"]
    is_busy = (
        rides or length(vector(velocities[BELT])) > 0,
        length(gaps[0]) > _ARRIVED or length(vector(velocities[SHIFT])) > 0,
        length(gaps[1]) > _ARRIVED or length(vector(velocities[TURN])) > 0,
    )
    share = 1 / max(int(is_busy[BELT]) + int(is_busy[SHIFT]) + int(is_busy[TURN]), 1)
    push.fill(0.0)
    state["is_joined"] = state["is_joined"] and rides
    if is_busy[BELT]:
        speed = _speed_with_belt(limits, state, travels, share) if rides else 0.0
        _steer(limits, state, BELT, scale(vector(state["direction"]), speed), share, push)
        state["belt_shift"] += dot(vector(velocities[BELT]), vector(state["direction"])) * tick_s
    for offset in (SHIFT, TURN):
        if is_busy[offset]:
            gap = gaps[offset - SHIFT]
            speed = _closing_speed(limits, state, offset, gap, OFFSET_BRAKING * share, share)
            if state["tick"] < state["spread_until"]:
                speed = min(speed, state["spread_speeds"][offset])
            _steer(limits, state, offset, scale(gap, speed / length(gap) if speed else 0.0), share, push)
    if is_busy[SHIFT]:
        store_vector(state["shift"], add(vector(state["shift"]), scale(vector(velocities[SHIFT]), tick_s)))
    if is_busy[TURN]:
        store_quaternion(state["turn"], turned(quaternion(state["turn"]), scale(vector(velocities[TURN]), tick_s)))
    waits_with_belt = state["belt_is_still"] and state["is_joined"] and not length(vector(velocities[BELT]))
    return bool((waits_with_belt or not is_busy[BELT]) and not is_busy[SHIFT] and not is_busy[TURN])


def _speed_with_belt(limits: Record, state: Record, travels: tuple[float, float], share: float) -> float:
    direction, speed = vector(state["direction"]), (travels[1] - travels[0]) / state["tick_s"]
    lag = travels[0] - state["belt_origin"] - state["belt_shift"]
    slip = dot(vector(state["velocities"][BELT]), direction) - speed
    if state["is_joined"]:
        state["worst_lag"] = max(state["worst_lag"], abs(lag))
        if abs(lag) > MOST_LAG:
            state["cause"] = BELT_LOST
    else:
        state["is_joined"] = abs(lag) < _JOINED and abs(slip) * _BELT_RESPONSE_S < 2 * _JOINED
    if abs(lag) < _BELT_ARRIVED:
        return float(speed)
    braking = OFFSET_BRAKING if state["is_joined"] else JOINING_BRAKING
    closing = _closing_speed(limits, state, BELT, scale(direction, lag), braking * share, share)
    return float(speed + math.copysign(min(closing, abs(lag) / _BELT_RESPONSE_S), lag))


def _closing_speed(limits: Record, state: Record, offset: int, gap: Vector, braking: float, share: float) -> float:
    """The highest from which the offset can stop at the end of the gap, with this share of the axes' accelerations."""
    distance, tick_s = length(gap), state["tick_s"]
    if distance <= _ARRIVED:
        return 0.0
    top, deceleration = state["top_speeds"][offset], _CARTESIAN_BRAKING * state["top_accelerations"][offset]
    for axis in range(limits["axes"]):
        rate = abs(_rate(state, offset, axis, gap)) / distance
        if rate:
            top = min(top, OFFSET_SPEED * share * limits["speeds"][axis] / rate)
            deceleration = min(deceleration, braking * limits["accelerations"][axis] / rate)
    # Braking in whole ticks from v takes v * (v + a * tick) / (2 * a).
    half_step = deceleration * tick_s / 2
    return float(
        min(top, math.sqrt(half_step * half_step + 2 * deceleration * distance) - half_step, distance / tick_s)
    )


def _steer(limits: Record, state: Record, offset: int, wanted: Vector, share: float, push: Array) -> None:
    """Bring an offset's velocity towards the wanted one."""
    velocity, tick_s = state["velocities"][offset], state["tick_s"]
    change = subtract(wanted, vector(velocity))
    excess = max(length(change) / (state["top_accelerations"][offset] * tick_s), 1.0)
    for axis in range(limits["axes"]):
        limit, rate = limits["accelerations"][axis], _rate(state, offset, axis, change)
        used = max(math.copysign(1.0, rate) * state["other_acceleration"][axis], 0.0)
        room = max(TOTAL_ACCELERATION * limit - used, OFFSET_ACCELERATION * limit)
        excess = max(excess, abs(rate) / (room * share * tick_s))
    for axis in range(limits["axes"]):
        push[axis] += _rate(state, offset, axis, change) / (excess * tick_s)
    store_vector(velocity, wanted if excess == 1 else add(vector(velocity), scale(change, 1 / excess)))


def _rate(state: Record, offset: int, axis: int, along: Vector) -> float:
    """How far an axis moves if an offset changes by this much."""
    rates, row = state["rates"], 3 if offset == TURN else 0
    return float(rates[row, axis] * along[0] + rates[row + 1, axis] * along[1] + rates[row + 2, axis] * along[2])
