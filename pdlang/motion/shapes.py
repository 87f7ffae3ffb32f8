"""Lines and arcs of the tool, with the way it turns along them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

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
    norm,
    rotate,
    scale,
    subtract,
    wrap,
)
from pdlang.geometry.pose import Pose
from pdlang.geometry.rotations import about, to_axis_angle, to_zyz
from pdlang.geometry.tolerances import COLLINEAR, POLE, STANDSTILL
from pdlang.motion.move import Move, MoveError, Orientation


class Turning(NamedTuple):
    """A turn and then a swing about fixed axes, and a spin about the tool's Z. Each grows evenly."""

    turn_axis: Vector = Z_AXIS
    turn: float = 0.0
    swing_axis: Vector = Z_AXIS
    swing: float = 0.0
    spin: float = 0.0


class Arc(NamedTuple):
    radius: Vector = ZERO  # from the centre to the start
    onward: Vector = ZERO  # the same, a quarter turn later
    sweep: float = 0.0
    via: float = 0.0  # the share of the sweep at the via point


class Shape(NamedTuple):
    start: Pose
    chord: Vector  # zero on an arc
    arc: Arc
    turning: Turning
    length: float
    angle: float


def shape_of(move: Move, start: Pose, end: Pose, spins: int = 0) -> Shape:
    """`spins` are whole turns about the tool's Z, on top of the shortest way."""
    if move.via is None:
        arc, chord = _STRAIGHT, subtract(end.position, start.position)
        length = norm(chord)
    else:
        arc, chord = _arc_through(start.position, move.via, end.position), ZERO
        length = norm(arc.radius) * arc.sweep
    if start.rotation == end.rotation and move.turn is None and move.via is None and not spins:
        return Shape(start, chord, arc, _STEADY, length, 0.0)
    turning = _turning(move, start.rotation, end.rotation, arc)
    if spins:
        turning = turning._replace(spin=turning.spin + spins * math.tau)
    about_world = add(scale(turning.turn_axis, turning.turn), scale(turning.swing_axis, turning.swing))
    angle = norm(add(about_world, rotate(start.rotation, (0.0, 0.0, turning.spin))))
    return Shape(start, chord, arc, turning, length, max(angle, turning.swing))


def half_turns(angles: Array) -> Array:
    """Into how many parts, a power of two, to cut each turn so that sampling it cannot skip a revolution."""
    return np.asarray(2 ** np.ceil(np.log2((angles / math.pi).clip(1)) - 1e-9).astype(int))


_MOST_TURNS = 100
_STRAIGHT = Arc()
_STEADY = Turning()


def _arc_through(start: Vector, via: Vector, end: Vector) -> Arc:
    to_via, to_end = subtract(via, start), subtract(end, start)
    if min(norm(to_via), norm(to_end), norm(subtract(end, via))) < STANDSTILL:
        hint = "an arc needs three different points; make a full circle from two arcs"
        raise MoveError("two of the arc's start, VIA and end points are the same", hint)
    normal = cross(to_via, to_end)
    if norm(normal) < COLLINEAR * norm(to_via) * norm(to_end):
        raise MoveError("the arc's start, VIA and end points lie on one line", "move the VIA point, or use LINEAR")
    weighted = subtract(scale(to_end, dot(to_via, to_via)), scale(to_via, dot(to_end, to_end)))
    radius = scale(cross(normal, weighted), 0.5 / dot(normal, normal))
    onward = scale(cross(normal, radius), 1 / norm(normal))
    via_angle, sweep = (
        math.atan2(dot(chord, onward), dot(add(chord, radius), radius)) % math.tau for chord in (to_via, to_end)
    )
    return Arc(radius, onward, sweep, via_angle / sweep)


def _turning(move: Move, start: Quaternion, end: Quaternion, arc: Arc) -> Turning:
    if move.turn is not None:
        if abs(move.turn[1]) > _MOST_TURNS * math.tau:
            raise MoveError(f"one move can turn the tool {_MOST_TURNS} times at most", "the angle is in degrees")
        return Turning(*move.turn)
    if move.style.orientation is Orientation.EULER:
        (a, e, r), (end_a, end_e, end_r) = to_zyz(start), to_zyz(end)
        return Turning(Z_AXIS, wrap(end_a - a), rotate(about(Z_AXIS, a), Y_AXIS), end_e - e, wrap(end_r - r))
    turn_axis, turn = Z_AXIS, 0.0
    if move.style.orientation is Orientation.WITH_PATH and arc.sweep:
        normal = cross(arc.radius, arc.onward)
        turn_axis, turn = scale(normal, 1 / norm(normal)), arc.sweep
        end = multiply(about(turn_axis, -turn), end)
    change = multiply(conjugate(start), end)
    flipped = math.hypot(change[0], change[3]) < POLE
    # Off centre, so that rounding cannot choose the direction of an exact half turn.
    spin = 0.0 if flipped else wrap(2 * math.atan2(change[3], change[0]), POLE)
    swing_axis, swing = to_axis_angle(multiply(change, about(Z_AXIS, -spin)))
    return Turning(turn_axis, turn, rotate(start, swing_axis), swing, spin)


class Shapes:
    """Many shapes, evaluated together."""

    def __init__(self, shapes: Sequence[Shape]) -> None:
        self._places = np.array(
            [(*s.start.position, *s.chord, *s.arc.radius, *s.arc.onward, s.arc.sweep) for s in shapes]
        ).T
        turnings = [(s.start.rotation, s.turning) for s in shapes]
        self._turnings = np.array(
            [(*start, *t.turn_axis, t.turn, *t.swing_axis, t.swing, t.spin) for start, t in turnings]
        ).T

    def positions(self, which: Array, shares: Array) -> Array:
        """Rows of x, y and z, at a share of the way along each shape named."""
        points = self._places[:3, which] + self._places[3:6, which] * shares
        if self._places[12].any():
            angle = self._places[12, which] * shares
            points += self._places[9:12, which] * np.sin(angle)
            points -= self._places[6:9, which] * 2 * np.sin(angle / 2) ** 2
        return np.asarray(points)

    def rotations(self, which: Array, shares: Array) -> Quaternion:
        w, x, y, z = self._turnings[:4, which]
        rotation = (w, x, y, z)
        if self._turnings[12].any():
            rotation = multiply(rotation, about(Z_AXIS, self._turnings[12, which] * shares))
        for first_row in (8, 4):
            if self._turnings[first_row + 3].any():
                x, y, z, angle = self._turnings[first_row : first_row + 4, which]
                rotation = multiply(about((x, y, z), angle * shares), rotation)
        return rotation

    def poses(self, which: Array, shares: Array) -> Pose:
        x, y, z = self.positions(which, shares)
        return Pose((x, y, z), self.rotations(which, shares))
