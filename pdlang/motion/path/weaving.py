"""Kernels that swing the tool about the seam of a segment or a blend. The wave is a function of the distance.

A segment that starts or ends off the centre of its wave has a lead: a straight row of almost no share, between the seam
and the wave, with a stop. A blend replaces the lead along with the rest of that end, so the wave goes on across it.
"""

import math

from pdlang.geometry.algebra import Z_AXIS, ZERO, Vector, add, cross, dot, rotate, scale, subtract
from pdlang.geometry.scalars import length, turn
from pdlang.geometry.tolerances import STANDSTILL
from pdlang.kernels import Record
from pdlang.motion.path.primitives import direction_on, pose_on
from pdlang.motion.path.records import IN_PROPORTION
from pdlang.motion.path.superposition import shares_in_blend

LEAD_SHARE = 1e-7
MOST_WAVES = 5000  # in one move

_LEAST_SINE = 0.1  # between the path and the tool's Z; below it the direction of the swing means nothing
_SLIVER = 1e-9  # of a wave, or of a segment


def weaves(segment: Record) -> bool:
    is_cartesian = segment["request"]["way"] != IN_PROPORTION
    return bool(
        segment["style"]["weave"]["length"] > 0 and is_cartesian and segment["primitive"]["length"] > STANDSTILL
    )


def have_same_weave(style: Record, other: Record) -> bool:
    return bool(style["weave"]["identity"] == other["weave"]["identity"])


def waves_in(segment: Record) -> float:
    return float(segment["primitive"]["length"] / segment["style"]["weave"]["length"]) if weaves(segment) else 0.0


def can_swing(segment: Record) -> bool:
    """Whether the tool keeps clear of pointing along its path."""
    for step in range(17):
        along, tool_z = (
            direction_on(segment["primitive"], step / 16),
            rotate(pose_on(segment["primitive"], step / 16)[1], Z_AXIS),
        )
        if length(cross(along, tool_z)) < _LEAST_SINE:
            return False
    return True


def offset_on(segment: Record, share: float) -> Vector:
    return scale(
        _leftwards(segment, share), _swing(segment["style"]["weave"], segment["phase"] + waves_in(segment) * share)
    )


def offset_in_blend(first: Record, second: Record, progress: float) -> Vector:
    """The wave of the first segment gives way to that of the second, in its size and in its direction."""
    leaving, entering = shares_in_blend(second["join"], progress)
    waves = _waves_from_corner(first, second, progress)
    weight = progress * progress * progress * (10 + progress * (6 * progress - 15))
    old, new, swing = ZERO, ZERO, 0.0
    if weaves(first):
        old = _leftwards(first, leaving)
        swing += (1 - weight) * _swing(first["style"]["weave"], first["phase"] + waves_in(first) + waves)
    if weaves(second):
        new = _leftwards(second, entering)
        swing += weight * _swing(second["style"]["weave"], second["phase"] + waves)
    if not (weaves(first) and weaves(second)):
        return scale(add(old, new), swing)
    between = add(old, scale(subtract(new, old), weight))
    # Nearly a unit vector, except that it shrinks smoothly to nothing where the seam turns right back.
    lack_sq = (1 - dot(between, between)) * (1 - dot(between, between))
    return scale(between, swing / math.sqrt(dot(between, between) + lack_sq * lack_sq / 4))


def next_edge_on(segment: Record, share: float) -> float:
    """The next share at which the wave goes on with another polynomial."""
    waves = waves_in(segment)
    return share + _to_next_piece(segment["style"]["weave"], segment["phase"] + waves * share, waves * _SLIVER) / waves


def next_edge_in_blend(first: Record, second: Record, progress: float) -> float:
    """The same for a blend, by bisection. Its middle is an edge too."""
    now, ahead = _waves_from_corner(first, second, progress), math.inf
    if weaves(first):
        ahead = _to_next_piece(first["style"]["weave"], first["phase"] + waves_in(first) + now, 0.0)
    if weaves(second):
        ahead = min(ahead, _to_next_piece(second["style"]["weave"], second["phase"] + now, 0.0))
    low, high = progress, 0.5 if progress < 0.5 else 1.0
    if _waves_from_corner(first, second, high) <= now + ahead + _SLIVER:
        return high
    for _ in range(44):
        middle = (low + high) / 2
        low, high = (middle, high) if _waves_from_corner(first, second, middle) < now + ahead else (low, middle)
    return high


def _waves_from_corner(first: Record, second: Record, progress: float) -> float:
    leaving, entering = shares_in_blend(second["join"], progress)
    return waves_in(second) * entering - waves_in(first) * (1 - leaving)


def _leftwards(segment: Record, share: float) -> Vector:
    """At right angles to the path and to the tool's Z, and then turned about the path."""
    along = direction_on(segment["primitive"], share)
    left = cross(along, rotate(pose_on(segment["primitive"], share)[1], Z_AXIS))
    return rotate(turn(along, segment["style"]["weave"]["plane"]), scale(left, 1 / max(length(left), _LEAST_SINE / 2)))


def _piece_at(weave: Record, within: float) -> int:
    piece = weave["count"] - 1
    while piece > 0 and weave["pieces"][piece, 0] > within:
        piece -= 1
    return int(piece)


def _swing(weave: Record, phase: float) -> float:
    within = phase - math.floor(phase)
    piece = weave["pieces"][_piece_at(weave, within)]
    at = (within - piece[0]) / piece[1]
    return float(piece[2] + at * (piece[3] + at * (piece[4] + at * (piece[5] + at * piece[6]))))


def _to_next_piece(weave: Record, phase: float, least: float) -> float:
    """In waves. An edge that has all but been reached is passed over."""
    skipped = least + _SLIVER
    within = phase + skipped - math.floor(phase + skipped)
    piece = weave["pieces"][_piece_at(weave, within)]
    return float(max(piece[0] + piece[1] - within, 0.0) + skipped)
