"""Cut legs and blends into pieces so short that the limits hardly change across one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.motion.blends import Blends
from pdlang.motion.legs import Leg
from pdlang.motion.spans import NODES, Spans, basis, counting_within, join
from pdlang.robots.robot import Robot

SLIVER = 1e-12  # a share of a leg that is too short to keep

_CHANGE_PER_PIECE = 0.02  # of the joints' direction and rate along the path
_PIECES_AT_FULL_LOAD = 8
_MOST_PIECES = 32
_SLOPES_AT_NODES, _BENDS_AT_NODES = basis(NODES, 1), basis(NODES, 2)


class Course(NamedTuple):
    """Legs with their blends. The first leg has its cells already, up to the first corner."""

    robot: Robot
    legs: Sequence[Leg]
    leg_spans: Spans
    blends: Blends
    blend_spans: Spans | None
    stress: Array  # by corner


class Pieces(NamedTuple):
    """Parts of spans, in the order in which the arm passes them."""

    leg: Array  # a blend belongs to the leg that it enters
    in_blend: Array
    start: Array  # as a share of the leg or blend
    width: Array
    origin: Array  # the same two, within the span
    span_width: Array
    span: Array


def cut_into_pieces(course: Course, times: Array) -> tuple[Pieces, Array]:
    """Also returns the coefficients of each span. `times` are the legs' nominal ones."""
    pieces, coefficients = _whole_spans(course)
    return _split(pieces, _counts(course, pieces, coefficients, times)), coefficients


def with_common_edges(each: Sequence[Pieces]) -> list[Pieces]:
    """Cut the pieces of arms in step wherever any of them has an edge."""
    own_starts = [list(zip(p.leg.tolist(), (~p.in_blend).tolist(), p.start.tolist(), strict=True)) for p in each]
    starts = sorted({start for own in own_starts for start in own})
    numbers = {start: number for number, start in enumerate(starts)}
    holders = [np.searchsorted([numbers[s] for s in own], np.arange(len(starts)), "right") - 1 for own in own_starts]
    held = [Pieces(*(column[holder] for column in pieces)) for pieces, holder in zip(each, holders, strict=True)]
    start = np.array([share for *_, share in starts])
    width = np.min([pieces.start + pieces.width for pieces in held], axis=0) - start
    kept = width > 1e-15  # not an edge that two arms have merely rounded differently
    common = []
    for pieces in held:
        rate = pieces.span_width / pieces.width
        origin = pieces.origin + (start - pieces.start) * rate
        cut = pieces._replace(start=start, width=width, origin=origin, span_width=width * rate)
        common.append(Pieces(*(column[kept] for column in cut)))
    return common


def _whole_spans(course: Course) -> tuple[Pieces, Array]:
    """What the blends leave of the legs, with the blends in between."""
    spans = course.leg_spans.select(course.leg_spans.curve > 0)
    leg_spans = len(spans.curve)
    start = np.maximum(spans.start, course.blends.after[spans.curve - 1])
    end = np.minimum(spans.start + spans.width, 1 - np.append(course.blends.before, 0)[spans.curve])
    if (blend_spans := course.blend_spans) is not None:
        spans = join([spans, blend_spans._replace(curve=blend_spans.curve + 1)])
        start, end = np.append(start, blend_spans.start), np.append(end, blend_spans.start + blend_spans.width)
    span = np.arange(len(start))
    in_blend, width = span >= leg_spans, end - start
    pieces = Pieces(spans.curve, in_blend, start, width, (start - spans.start) / spans.width, width / spans.width, span)
    order = np.lexsort((start, ~in_blend, spans.curve))
    order = order[width[order] > np.minimum(SLIVER, spans.width[order] / 2)]
    return Pieces(*(column[order] for column in pieces)), spans.coefficients


def _counts(course: Course, pieces: Pieces, coefficients: Array, times: Array) -> Array:
    joints = coefficients[pieces.span, :, : len(course.robot.axes)] / course.robot.accelerations
    slopes = np.abs(_SLOPES_AT_NODES @ joints).max(axis=2)
    bend = np.abs(_BENDS_AT_NODES @ joints).max(axis=(1, 2))
    for_change = bend / slopes.min(axis=1).clip(1e-30) / _CHANGE_PER_PIECE
    corner = pieces.leg - 1
    blend_time = 2 * np.minimum(
        course.blends.before[corner] * times[corner], course.blends.after[corner] * times[pieces.leg]
    )
    span_time = np.where(pieces.in_blend, blend_time, times[pieces.leg]) * pieces.width / pieces.span_width
    for_load = _PIECES_AT_FULL_LOAD * np.sqrt(np.minimum(bend / span_time.clip(1e-30) ** 2, 1))
    counts = np.ceil(np.maximum(for_change, for_load).clip(max=_MOST_PIECES) * pieces.span_width).clip(1).astype(int)
    # The middle of a blend, where one leg's settings give way to the next's, must be an edge.
    return np.asarray(counts + (pieces.in_blend & (counts % 2 == 1)))


def _split(pieces: Pieces, counts: Array) -> Pieces:
    leg, in_blend, start, width, origin, span_width, span = (column.repeat(counts) for column in pieces)
    parts, index = counts.repeat(counts), counting_within(counts)
    width, span_width = width / parts, span_width / parts
    return Pieces(leg, in_blend, start + index * width, width, origin + index * span_width, span_width, span)
