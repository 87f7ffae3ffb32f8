"""Inverse kinematics in closed form.

Each joint angle is a root of one kind of equation, a cos(q) + b sin(q) = c, as in the subproblems of Paden and Kahan.
The flags pick between its two roots. Where those are half a turn apart, a path takes the one nearer to its seed
instead, and so can cross the singularity between them.

Each solver returns what it reports and, for a target out of reach, by how much. Only success changes the joints.
"""

import math

from pdlang.geometry.algebra import (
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
from pdlang.geometry.lines import across
from pdlang.geometry.scalars import (
    Transform,
    apply,
    compose,
    length,
    nearest_multiple,
    transform,
    turn,
    vector,
    wrapped,
)
from pdlang.geometry.tolerances import COSINE_SLACK, ON_TARGET, POLE, SINGULAR
from pdlang.kernels import Record
from pdlang.robots.ik.model import (
    BEYOND_REACH,
    NEAR_FIRST_AXIS,
    NEAR_SHOULDER,
    NO_SOLUTION,
    OFFSET_WRIST,
    SOLVED,
    WRIST_CANNOT_BEND,
)

_S, _E, _W = 1, 2, 4
_PAST_ROUNDING = 1 + 2e-15  # acos would magnify the rounding in a cosine of 1
_ROUNDED_ANGLE = 2e-5  # radians; what three decimals of a degree leave of an orientation
_QUARTER = math.pi / 2


def solve_comau(comau: Record, flange: Transform, flags: int, on_path: bool, joints: Array) -> tuple[int, float]:
    """The spherical wrist again, in a few operations, for the DH table that all of Comau's six-axis arms share."""
    x, y, z = subtract(flange[0], rotate(flange[1], (0.0, 0.0, comau["d6"])))
    heading = math.atan2(-y, x) + (math.pi if flags & _S else 0.0)
    q1 = _of_two_headings(heading, math.sqrt(x * x + y * y), joints[0], on_path)
    sin1, cos1 = math.sin(q1 / 2), math.cos(q1 / 2)
    out, up = x * (cos1 * cos1 - sin1 * sin1) - y * 2 * sin1 * cos1 - comau["a1"], z - comau["d1"]
    upper, fore = comau["a2"], comau["forearm"]
    cosine = (out * out + up * up - upper * upper - fore * fore) / (2 * upper * fore)
    if abs(cosine) > 1:
        report, excess = _out_of_reach(math.sqrt(out * out + up * up), upper, fore)
        if excess > ON_TARGET:
            return report, excess
    bend = _spread(cosine) * _sign(flags, _E)
    q2 = math.atan2(out, up) - math.atan2(fore * math.sin(bend), upper + fore * math.cos(bend))
    q3 = comau["forearm_angle"] - bend - _QUARTER - comau["coupling"] * q2

    half_pitch = ((1 - comau["coupling"]) * q2 - q3) / 2
    sine, cosine = math.sin(half_pitch), math.cos(half_pitch)
    w, x, y, z = multiply((sin1 * cosine, -cos1 * sine, sin1 * sine, -cos1 * cosine), flange[1])
    half_sum, half_difference = math.atan2(z, w), math.atan2(-x, y)
    tilt = 2 * math.atan2(math.sqrt(x * x + y * y), math.sqrt(w * w + z * z))
    heading = math.pi - half_sum - half_difference
    q4 = _of_two_headings(heading + (math.pi if flags & _W else 0.0), tilt, joints[3], on_path)
    _take_six(joints, (q1, q2, q3), (q4, tilt * math.cos(q4 - heading), math.pi - 2 * half_sum - q4))
    return SOLVED, 0.0


def solve_six_axes(arm: Record, flange: Transform, flags: int, on_path: bool, joints: Array) -> tuple[int, float]:
    """Axes 2 and 3 are parallel. Either the last three meet, or else axis 4 is parallel to those two as well."""
    motion, directions = compose(flange, transform(arm["from_zero"])), arm["directions"]
    second, third, fourth = vector(directions[1]), vector(directions[2]), vector(directions[3])
    is_solved, q1, centre = _shoulder(arm["shoulder"], apply(motion, vector(arm["centre"])), flags, on_path, joints[0])
    if not is_solved:
        return NEAR_FIRST_AXIS, 0.0
    rest = multiply(turn(vector(directions[0]), -q1), motion[1])
    if arm["family"] == OFFSET_WRIST:
        sign2, sign3 = math.copysign(1.0, dot(second, fourth)), math.copysign(1.0, dot(third, fourth))
        seed = sign2 * joints[1] + sign3 * joints[2] + joints[3]
        is_solved, (pitch, q5, q6) = _wrist(arm["wrist"], rest, flags, on_path, seed)
        report, excess, q2, q3 = _elbow(arm["elbow"], _fourth_axis_at(arm, centre, pitch), flags)
        if report != SOLVED and not on_path and _is_nearly_straight(arm["wrist"], rest):
            pitch, q5, q6 = _wrist_after(arm["wrist"], rest, seed)  # since only rounding has chosen that pitch
            report, excess, q2, q3 = _elbow(arm["elbow"], _fourth_axis_at(arm, centre, pitch), flags)
        q4 = pitch - sign2 * q2 - sign3 * q3
    else:
        report, excess, q2, q3 = _elbow(arm["elbow"], centre, flags)
        rest = multiply(turn(third, -q3), multiply(turn(second, -q2), rest))
        is_solved, (q4, q5, q6) = _wrist(arm["wrist"], rest, flags, on_path, joints[3])
    if report == SOLVED and not is_solved:
        return WRIST_CANNOT_BEND, 0.0
    if report == SOLVED:
        _take_six(joints, (q1, q2, q3), (q4, q5, q6))
    return report, excess


def solve_planar(arm: Record, flange: Transform, flags: int, joints: Array) -> tuple[int, float]:
    """Two or three parallel axes that turn, and perhaps one that slides along them."""
    motion, at_zero = compose(flange, transform(arm["from_zero"])), vector(arm["centre"])
    point = apply(motion, at_zero)
    report, excess, shoulder, bend = _elbow(arm["elbow"], point, flags)
    if report != SOLVED:
        return report, excess
    turning = 0
    for axis in range(arm["arm_axes"]):
        direction = vector(arm["directions"][axis])
        if arm["slides"][axis]:
            joints[axis] = dot(subtract(point, at_zero), direction)
            continue
        if turning < 2:
            angle = bend if turning else shoulder
        else:
            angle = _twist(motion[1], direction)
            angle -= math.copysign(1.0, dot(vector(arm["elbow"]["shoulder_axis"]), direction)) * shoulder
            angle -= math.copysign(1.0, dot(vector(arm["elbow"]["axis"]), direction)) * bend
        joints[axis] = wrapped(angle, joints[axis])
        turning += 1
    return SOLVED, 0.0


def solve_cartesian(arm: Record, flange: Transform, joints: Array) -> tuple[int, float]:
    """Three axes that slide, and then perhaps one that turns the tool."""
    motion, at_zero, has_spindle = compose(flange, transform(arm["from_zero"])), vector(arm["centre"]), arm["links"] > 3
    shift = subtract(apply(motion, at_zero) if has_spindle else flange[0], at_zero)
    for axis in range(3):
        joints[axis] = dot(vector(arm["to_axes"][axis]), shift)
    if has_spindle:
        joints[3] = wrapped(_twist(motion[1], vector(arm["directions"][3])), joints[3])
    return SOLVED, 0.0


def solve_delta(delta: Record, flange: Transform, joints: Array) -> tuple[int, float]:
    angles = _delta_leg(delta, flange[0], 0), _delta_leg(delta, flange[0], 1), _delta_leg(delta, flange[0], 2)
    if math.isnan(angles[0] + angles[1] + angles[2]):
        return NO_SOLUTION, 0.0
    for leg in range(3):
        joints[leg] = wrapped(angles[leg], joints[leg])
    return SOLVED, 0.0


def _delta_leg(delta: Record, flange: Vector, leg: int) -> float:
    """The angle at which its knee points outwards, or NaN."""
    outward, target = vector(delta["outward"][leg]), subtract(flange, vector(delta["hips"][leg]))
    value = (dot(target, target) + delta["arm"] * delta["arm"] - delta["rod"] * delta["rod"]) / 2
    middle, cosine, _ = _equation(cross((0.0, 0.0, 1.0), outward), scale(outward, delta["arm"]), target, value)
    return middle - _spread(cosine) if abs(cosine) <= 1 + COSINE_SLACK else math.nan


def _shoulder(shoulder: Record, centre: Vector, flags: int, on_path: bool, seed: float) -> tuple[bool, float, Vector]:
    """The first axis's angle, and where the wrist centre would be with that axis turned back to zero."""
    point, axis = vector(shoulder["point"]), vector(shoulder["axis"])
    target = subtract(centre, point)
    equation = _equation(axis, vector(shoulder["second_axis"]), target, shoulder["offset"])
    is_solved, angle = _root(equation, shoulder["polarity"] * _sign(flags, _S), shoulder["crosses"], on_path, seed)
    return is_solved, angle, add(point, rotate(turn(axis, -angle), target))


def _elbow(elbow: Record, point: Vector, flags: int) -> tuple[int, float, float, float]:
    """What a solver reports, and then the angles of the two axes."""
    shoulder_axis, axis = vector(elbow["shoulder_axis"]), vector(elbow["axis"])
    upper, fore = vector(elbow["upper"]), vector(elbow["fore"])
    target = across(subtract(point, vector(elbow["point"])), shoulder_axis)
    middle, cosine, _ = _equation(axis, fore, upper, (dot(target, target) - dot(upper, upper) - dot(fore, fore)) / 2)
    if abs(cosine) > 1:
        report, excess = _out_of_reach(length(target), elbow["upper_length"], elbow["fore_length"])
        if excess > ON_TARGET:
            return report, excess, 0.0, 0.0
    bend = middle - elbow["polarity"] * _sign(flags, _E) * _spread(cosine)
    return SOLVED, 0.0, _angle_about(shoulder_axis, add(upper, rotate(turn(axis, bend), fore)), target), bend


def _wrist(wrist: Record, rotation: Quaternion, flags: int, on_path: bool, seed: float) -> tuple[bool, Vector]:
    """The three turns that make up a rotation."""
    first, middle, last = vector(wrist["first"]), vector(wrist["middle"]), vector(wrist["last"])
    equation = _equation(first, middle, rotate(rotation, last), dot(middle, last))
    is_solved, about_first = _root(equation, wrist["polarity"] * _sign(flags, _W), wrist["crosses"], on_path, seed)
    return is_solved, _wrist_after(wrist, rotation, about_first)


def _wrist_after(wrist: Record, rotation: Quaternion, about_first: float) -> Vector:
    """The same, with the first turn given."""
    middle, last = vector(wrist["middle"]), vector(wrist["last"])
    rest = multiply(turn(vector(wrist["first"]), -about_first), rotation)
    about_middle = _angle_about(middle, across(last, middle), rotate(rest, last))
    return about_first, about_middle, _twist(multiply(conjugate(turn(middle, about_middle)), rest), last)


def _is_nearly_straight(wrist: Record, rotation: Quaternion) -> bool:
    return length(cross(vector(wrist["first"]), rotate(rotation, vector(wrist["last"])))) < _ROUNDED_ANGLE


def _fourth_axis_at(arm: Record, centre: Vector, pitch: float) -> Vector:
    """For an offset wrist: the point that the elbow must place."""
    offset = subtract(vector(arm["points"][3]), vector(arm["centre"]))
    return add(centre, rotate(turn(vector(arm["directions"][3]), pitch), offset))


def _equation(axis: Vector, turned: Vector, target: Vector, value: float) -> Vector:
    """By which angle must a vector turn about `axis`, so that its dot product with `target` is `value`?

    Returns the middle between the two roots, the cosine of their distance from it, and an amplitude that is 0 if any
    angle will do.
    """
    fixed = dot(axis, turned) * dot(axis, target)
    a, b = dot(turned, target) - fixed, dot(target, cross(axis, turned))
    amplitude = math.sqrt(a * a + b * b)
    return math.atan2(b, a), (value - fixed) / max(amplitude, POLE), amplitude


def _root(equation: Vector, side: float, crosses: bool, on_path: bool, seed: float) -> tuple[bool, float]:
    """`crosses` says that the two roots are always half a turn apart."""
    middle, cosine, amplitude = equation
    if crosses:
        return True, _of_two_headings(middle - side * _QUARTER, amplitude, seed, on_path)
    return (abs(cosine) - 1) * max(amplitude, POLE) <= ON_TARGET, middle - side * _spread(cosine)


def _of_two_headings(flagged: float, amplitude: float, seed: float, on_path: bool) -> float:
    """The heading that the flags ask for, or on a path its opposite if that is nearer. In a singularity, the seed."""
    if on_path:
        return flagged - nearest_multiple(flagged - seed, math.pi) if amplitude > POLE else seed
    return flagged if amplitude >= SINGULAR else seed


def _spread(cosine: float) -> float:
    return math.acos(max(-1.0, min(1.0, cosine * _PAST_ROUNDING)))


def _sign(flags: int, flag: int) -> float:
    return -1.0 if flags & flag else 1.0


def _out_of_reach(distance: float, upper: float, fore: float) -> tuple[int, float]:
    if distance > max(upper, fore):
        return BEYOND_REACH, distance - upper - fore
    return NEAR_SHOULDER, abs(upper - fore) - distance


def _angle_about(axis: Vector, start: Vector, end: Vector) -> float:
    """The turn about a unit `axis` that brings `start` nearest to `end`."""
    return math.atan2(dot(axis, cross(start, end)), dot(across(start, axis), end))


def _twist(rotation: Quaternion, axis: Vector) -> float:
    """How far a rotation turns about a unit axis."""
    return 2 * math.atan2(dot((rotation[1], rotation[2], rotation[3]), axis), rotation[0])


def _take_six(joints: Array, arm: Vector, wrist: Vector) -> None:
    for axis in range(3):
        joints[axis] = wrapped(arm[axis], joints[axis])
        joints[3 + axis] = wrapped(wrist[axis], joints[3 + axis])
