"""Moves as bytes, laid out as the records that the kernels read. The bytes also serve as keys of the plan cache."""

import hashlib
import math
import struct
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from pdlang.geometry.algebra import ZERO
from pdlang.geometry.pose import IDENTITY
from pdlang.motion.move import Move, Orientation, Style, Trajectory
from pdlang.motion.path.records import (
    BY_POSE,
    BY_POSITION,
    IN_PROPORTION,
    NO_FLAGS,
    SEGMENT,
    STOP,
    STYLE,
    Segments,
)
from pdlang.robots.configuration import Configuration
from pdlang.robots.ik.entries import pose_row
from pdlang.robots.ik.model import flag_bits
from pdlang.robots.robot import Robot

PackedMove: TypeAlias = tuple[bytes, bytes]  # its style and its request, which may end early

_USUAL_FIELDS = struct.Struct("3q 7d 5q q3d")  # of a request, up to `stress`
_RARE_FIELDS = struct.Struct("q3d q4d q")
_NO_FLY = (STOP, 0.0, 0.0, 1.0)
_NOTHING = memoryview(bytes(SEGMENT.itemsize))


def pack(robot: Robot, moves: Sequence[Move]) -> list[PackedMove]:
    """Neighbours share most of their settings, so those are looked up only when they change."""
    packed = []
    style: Any = None
    configuration: Any = ()
    for move in moves:
        if move.style is not style:
            style = move.style
            style_bytes = _packed_style(style)
            moves_wrist_joints = style.orientation is Orientation.WRIST_JOINTS and robot.arm_axes >= 5
        if move.configuration is not configuration:
            configuration = move.configuration
            flags_and_turns = _numbers_of(configuration)
        if move.trajectory is Trajectory.JOINT:
            way = IN_PROPORTION
        else:
            way = BY_POSITION if moves_wrist_joints and move.turn is None else BY_POSE
        pose = move.pose_in_world
        position, rotation = pose or IDENTITY
        fly = move.fly or _NO_FLY
        request = _USUAL_FIELDS.pack(move.line, way, pose is not None, *position, *rotation, *flags_and_turns, *fly)
        if move.via or move.turn or move.joints:
            request += _rare_fields(move)
        packed.append((style_bytes, request))
    return packed


def segments_of(first: bytes | None, packed: Sequence[PackedMove]) -> Segments:
    """`first` is the record of segment 0, or None for a blank one."""
    parts: list[bytes | memoryview] = [first or _NOTHING]
    rest = _NOTHING[STYLE.itemsize + _USUAL_FIELDS.size :]
    for style, request in packed:
        parts += (
            style,
            request,
            rest if len(request) == _USUAL_FIELDS.size else rest[len(request) - _USUAL_FIELDS.size :],
        )
    return np.frombuffer(bytearray().join(parts), SEGMENT)


@lru_cache(maxsize=256)
def _packed_style(style: Style) -> bytes:
    frames, speeds = style.frames, np.zeros(STYLE["axis_speeds"].shape)
    speeds[: len(style.axis_speeds)] = style.axis_speeds
    poses = pose_row(frames.base_in_world), pose_row(frames.tool)
    choices = frames.remote, style.paced_by_axes, style.check_flags, style.joint_turns, style.cartesian_turns
    packed = np.zeros(1, STYLE)  # so that the padding is the same each time
    own, links = packed[0], frames.carrier
    for name, value in zip(STYLE.names or (), (*style.speeds, *poses, style.orientation, *choices), strict=False):
        own[name] = value
    own["pacing_axis"], own["axis_speeds"], own["carrier_links"] = style.pacing_axis, speeds, len(links)
    for index, link in enumerate(links):
        own["carrier_axes"][index], own["carrier_slides"][index] = link.axis, link.slides
        own["carrier_origins"][index] = pose_row(link.origin)
    # An arm that carries the frame is the same carrier wherever it has got to.
    own["frames_identity"] = _identity((frames[:3], [link if link.axis >= 0 else "arm" for link in links]))
    if weave := style.weave:
        pieces = np.zeros(own["weave"]["pieces"].shape)
        pieces[: len(weave.pieces)] = weave.pieces
        own["weave"] = _identity(weave), *weave[:3], len(weave.pieces), pieces
    return packed.tobytes()


def _identity(values: object) -> int:
    """Kernels compare this in place of all the values."""
    return int.from_bytes(hashlib.sha256(repr(values).replace("-0.0,", "0.0,").encode()).digest()[:7])


@lru_cache(maxsize=256)
def _numbers_of(configuration: Configuration | None) -> tuple[int, ...]:
    return (flag_bits(configuration.flags), *configuration.turns) if configuration else (NO_FLAGS, 0, 0, 0, 0)


def _rare_fields(move: Move) -> bytes:
    via, turn = move.via_in_world, move.turn_in_world
    axis, angle = turn or (ZERO, 0.0)
    joints = [math.nan if value is None else value for value in move.joints]
    fields = _RARE_FIELDS.pack(via is not None, *(via or ZERO), turn is not None, *axis, angle, bool(joints))
    return fields + struct.pack(f"{len(joints)}d", *joints)
