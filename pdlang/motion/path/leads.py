"""Kernels that fit a segment together with the leads of its weave, which weaving.py describes."""

import math

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.geometry.scalars import length
from pdlang.kernels import Record
from pdlang.motion.path.fitting import check_ranges, fit
from pdlang.motion.path.records import OUT_OF_REACH, PLANNED, STOP, SWINGS_ALONG_TOOL, TOO_MANY_WAVES
from pdlang.motion.path.sampling import sample_segment
from pdlang.motion.path.splines import (
    JOINTS,
    POSITION,
    QUATERNION,
    SHARE,
    STOPS,
    Rows,
    polynomial_of,
    value_of,
    with_room,
    write_straight_row,
)
from pdlang.motion.path.weaving import LEAD_SHARE, MOST_WAVES, can_swing, offset_on, waves_in, weaves
from pdlang.robots.ik.inverse import branch_of, is_in_range

_ON_SEAM = 1e-9  # metres


def choose_phase(segments: Array, index: int) -> None:
    """The wave goes on from a move that flies into this one."""
    segment, earlier = segments[index], index - 1
    while earlier > 0 and not segments[earlier]["moves"] and segments[earlier]["request"]["corner"] != STOP:
        earlier -= 1
    previous = segments[earlier]
    segment["phase"] = segment["style"]["weave"]["first_phase"]
    if weaves(previous) and previous["request"]["corner"] != STOP:
        phase = previous["phase"] + waves_in(previous)
        segment["phase"] = phase - math.floor(phase)


def fit_with_leads(arm: Record, segments: Array, index: int, ends_in_curve: bool, seed: Array, rows: Rows) -> Rows:
    """Fit a segment from its first row on. One that weaves gets a lead where it begins or ends beside the seam."""
    segment = segments[index]
    first_row, weaving = segment["first_row"], weaves(segment)
    if weaving and (waves_in(segment) > MOST_WAVES or not can_swing(segment)):
        segment["failure"] = TOO_MANY_WAVES if waves_in(segment) > MOST_WAVES else SWINGS_ALONG_TOOL
        return rows
    starts_in_curve = segment["primitive"]["stretch"] > 0
    segment["leads_in"] = weaving and not starts_in_curve and length(offset_on(segment, 0.0)) > _ON_SEAM
    segment["leads_out"] = weaving and not ends_in_curve and length(offset_on(segment, 1.0)) > _ON_SEAM
    count = first_row + int(segment["leads_in"])
    rows, count = fit(arm, segments, index, False, seed, with_room(rows, first_row, 1), count)
    segment["end_row"] = count
    if segment["leads_in"] and count > first_row + 1:
        _write_lead(segment, rows, first_row, segment["start"], rows[first_row + 1, JOINTS:, 0].copy(), 0.0)
        rows[first_row + 1, SHARE, STOPS] = 1.0
        check_ranges(arm, segment, rows, first_row, first_row + 1)
    elif segment["leads_in"]:
        segment["end_row"] = first_row
    if segment["leads_out"] and segment["failure"] == PLANNED:
        rows, sample = with_room(rows, count, 1), np.empty(rows.shape[1])
        for channel in range(JOINTS, len(sample)):
            sample[channel] = value_of(polynomial_of(rows, count - 1, channel), 1.0)
        beside = sample[JOINTS:].copy()
        if sample_segment(arm, segment, rows, 1.0, branch_of(arm, beside), sample) and is_in_range(
            arm, sample[JOINTS:]
        ):
            _write_lead(segment, rows, count, beside, sample[JOINTS:], 1.0)
            rows[count, SHARE, STOPS], segment["end_row"] = 1.0, count + 1
        else:
            segment["failure"], segment["failed_share"] = OUT_OF_REACH, 1.0
    return rows


def _write_lead(segment: Record, rows: Rows, row: int, start: Array, end: Array, share: float) -> None:
    """At the start or the end of a segment. The tool's limits apply to it, as to a line."""
    write_straight_row(rows, row, start, end)
    rows[row, SHARE, 0], rows[row, SHARE, 1] = share * (1 - LEAD_SHARE), LEAD_SHARE
    rows[row, QUATERNION, 0], rows[row, POSITION, 1] = 1.0, length(offset_on(segment, share))
