"""Kernels for Cartesian primitives: the line, arc or curve of the tool, with the way that it turns along it."""

import math

from pdlang.geometry.algebra import (
    Y_AXIS,
    Z_AXIS,
    ZERO,
    Array,
    Quaternion,
    Vector,
    add,
    conjugate,
    cross,
    dot,
    multiply,
    rotate,
    scale,
    subtract,
)
from pdlang.geometry.scalars import (
    Transform,
    distance,
    length,
    rotation_vector,
    store_transform,
    store_vector,
    transform,
    turn,
    vector,
    wrapped,
)
from pdlang.geometry.tolerances import COLLINEAR, POLE, STANDSTILL, TINY
from pdlang.kernels import Record
from pdlang.motion.path.records import (
    ARC_IS_STRAIGHT,
    ARC_POINTS_COINCIDE,
    EULER,
    PLANNED,
    TOO_MANY_TURNS,
    WITH_PATH,
)

MOST_TURNS = 100


def make_primitive(segment: Record, start: Transform, end: Transform) -> int:
    """The line or arc of a move. Returns why there is none, or PLANNED."""
    primitive, request = segment["primitive"], segment["request"]
    store_transform(primitive["start"], start)
    store_transform(primitive["end"], end)
    primitive["is_curve"] = primitive["curves_axes"] = False
    primitive["stretch"] = primitive["miss"] = 0.0
    if request["has_via"]:
        failure = _make_arc(primitive, start[0], vector(request["via"]), end[0])
        if failure != PLANNED:
            return failure
    else:
        store_vector(primitive["chord"], subtract(end[0], start[0]))
        primitive["length"] = distance(start[0], end[0])
    if abs(request["turn"]) > MOST_TURNS * math.tau:
        return TOO_MANY_TURNS
    if request["has_turn"]:
        _set_rotation(primitive, vector(request["turn_axis"]), request["turn"], ZERO, 0.0)
    elif segment["style"]["orientation"] == EULER:
        _turn_by_euler_angles(primitive, start[1], end[1])
    else:
        _swing_and_spin(primitive, start[1], end[1], segment["style"]["orientation"] == WITH_PATH)
    primitive["spin"] += segment["extra_spins"] * math.tau
    turning = scale(vector(primitive["turn_axis"]), primitive["turn"])
    turning = add(turning, scale(vector(primitive["swing_axis"]), primitive["swing"]))
    primitive["angle"] = max(length(add(turning, rotate(start[1], (0.0, 0.0, primitive["spin"])))), primitive["swing"])
    return PLANNED


def pose_on(primitive: Record, share: float) -> Transform:
    if primitive["is_curve"]:
        return _pose_on_curve(primitive["curve"], share)
    position, rotation = transform(primitive["start"])
    if primitive["sweep"]:
        angle = primitive["sweep"] * share
        half_sine = math.sin(angle / 2)  # gives 1 - cos without the cancellation
        position = add(position, scale(vector(primitive["onward"]), math.sin(angle)))
        position = subtract(position, scale(vector(primitive["radius"]), 2 * half_sine * half_sine))
    else:
        position = add(position, scale(vector(primitive["chord"]), share))
    if primitive["spin"]:
        rotation = multiply(rotation, turn(Z_AXIS, primitive["spin"] * share))
    if primitive["swing"]:
        rotation = multiply(turn(vector(primitive["swing_axis"]), primitive["swing"] * share), rotation)
    if primitive["turn"]:
        rotation = multiply(turn(vector(primitive["turn_axis"]), primitive["turn"] * share), rotation)
    return position, rotation


def direction_on(primitive: Record, share: float) -> Vector:
    """The unit tangent of a primitive that has a length."""
    if primitive["is_curve"]:
        curve = primitive["curve"]
        tangent = _quintic_slope(curve, 0, share), _quintic_slope(curve, 1, share), _quintic_slope(curve, 2, share)
    elif primitive["sweep"]:
        onward, radius, angle = vector(primitive["onward"]), vector(primitive["radius"]), primitive["sweep"] * share
        tangent = subtract(scale(onward, math.cos(angle)), scale(radius, math.sin(angle)))
    else:
        tangent = vector(primitive["chord"])
    return scale(tangent, 1 / max(length(tangent), TINY))


def carried_axis_on(primitive: Record, number: int, share: float) -> float:
    """An auxiliary axis on a curve that moves them too."""
    return _quintic(primitive["curve"], 7 + number, share)


def half_turns(angle: float) -> int:
    """Into how many parts, a power of two, to cut a turn so that sampling it cannot skip a revolution."""
    parts = 1
    while angle > parts * math.pi * (1 + POLE):
        parts *= 2
    return parts


def _pose_on_curve(curve: Array, share: float) -> Transform:
    position = _quintic(curve, 0, share), _quintic(curve, 1, share), _quintic(curve, 2, share)
    w, x = _quintic(curve, 3, share), _quintic(curve, 4, share)
    y, z = _quintic(curve, 5, share), _quintic(curve, 6, share)
    unit = 1 / math.sqrt(w * w + x * x + y * y + z * z)
    return position, (w * unit, x * unit, y * unit, z * unit)


def _quintic(curve: Array, channel: int, at: float) -> float:
    value = curve[channel, 5]
    for order in range(4, -1, -1):
        value = value * at + curve[channel, order]
    return float(value)


def _quintic_slope(curve: Array, channel: int, at: float) -> float:
    slope = 0.0
    for order in range(5, 0, -1):
        slope = slope * at + order * curve[channel, order]
    return float(slope)


def _make_arc(primitive: Record, start: Vector, via: Vector, end: Vector) -> int:
    to_via, to_end = subtract(via, start), subtract(end, start)
    if min(length(to_via), length(to_end), distance(end, via)) < STANDSTILL:
        return ARC_POINTS_COINCIDE
    normal = cross(to_via, to_end)
    if length(normal) < COLLINEAR * length(to_via) * length(to_end):
        return ARC_IS_STRAIGHT
    # The circumcentre of 0, a and b is (|a|^2 b - |b|^2 a) x n / (2 |n|^2), with n = a x b.
    weighted = subtract(scale(to_end, dot(to_via, to_via)), scale(to_via, dot(to_end, to_end)))
    radius = scale(cross(normal, weighted), 0.5 / dot(normal, normal))
    onward = scale(cross(normal, radius), 1 / length(normal))
    store_vector(primitive["radius"], radius)
    store_vector(primitive["onward"], onward)
    primitive["sweep"] = sweep = _angle_on_arc(radius, onward, to_end)
    primitive["via_share"], primitive["length"] = _angle_on_arc(radius, onward, to_via) / sweep, length(radius) * sweep
    return PLANNED


def _angle_on_arc(radius: Vector, onward: Vector, chord: Vector) -> float:
    angle = math.atan2(dot(chord, onward), dot(add(chord, radius), radius))
    return angle if angle > 0 else angle + math.tau


def _swing_and_spin(primitive: Record, start: Quaternion, end: Quaternion, turns_with_path: bool) -> None:
    turn_axis, angle = Z_AXIS, 0.0
    if turns_with_path and primitive["sweep"]:
        normal = cross(vector(primitive["radius"]), vector(primitive["onward"]))
        turn_axis, angle = scale(normal, 1 / length(normal)), primitive["sweep"]
        end = multiply(turn(turn_axis, -angle), end)
    if start == end:
        _set_rotation(primitive, turn_axis, angle, ZERO, 0.0)
        return
    change = multiply(conjugate(start), end)
    is_flipped = math.sqrt(change[0] * change[0] + change[3] * change[3]) < POLE
    # Off centre, so that rounding cannot choose the direction of an exact half turn.
    spin = 0.0 if is_flipped else wrapped(2 * math.atan2(change[3], change[0]), POLE)
    swing = rotate(start, rotation_vector(multiply(change, turn(Z_AXIS, -spin))))
    _set_rotation(primitive, turn_axis, angle, swing, spin)


def _turn_by_euler_angles(primitive: Record, start: Quaternion, end: Quaternion) -> None:
    (a, e, r), (end_a, end_e, end_r) = _euler_angles(start), _euler_angles(end)
    swing = scale(rotate(turn(Z_AXIS, a), Y_AXIS), end_e - e)
    _set_rotation(primitive, Z_AXIS, wrapped(end_a - a, 0.0), swing, wrapped(end_r - r, 0.0))


def _euler_angles(rotation: Quaternion) -> Vector:
    """As rotations.to_zyz, in any turn."""
    w, x, y, z = rotation
    cosine, sine = math.sqrt(w * w + z * z), math.sqrt(x * x + y * y)
    total, difference = math.atan2(z, w), math.atan2(-x, y)
    if cosine < POLE:
        total = -difference
    if sine < POLE:
        difference = -total
    return total + difference, 2 * math.atan2(sine, cosine), total - difference


def _set_rotation(primitive: Record, turn_axis: Vector, angle: float, swing: Vector, spin: float) -> None:
    """`swing` is a rotation vector."""
    swing_angle = length(swing)
    store_vector(primitive["turn_axis"], turn_axis)
    store_vector(primitive["swing_axis"], scale(swing, 1 / swing_angle) if swing_angle else Z_AXIS)
    primitive["turn"], primitive["swing"], primitive["spin"] = angle, swing_angle, spin
